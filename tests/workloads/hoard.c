// Keeps large and small objects, and frees others.
#include <stdlib.h>

static void *volatile last;

static void keep_large(void)
{
	for (int i = 0; i < 100; i++)
		last = malloc(300000);
}

static void keep_small(void)
{
	for (int i = 0; i < 200000; i++)
		last = malloc(48);
}

static void churn(void)
{
	for (int i = 0; i < 1000; i++) {
		last = malloc(20000);
		free(last);
	}
}

int main(void)
{
	keep_large();
	keep_small();
	churn();
	return 0;
}
