// The program of finding.md: two threads import orders, and are slow for two reasons.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define STEP __attribute__((noinline))
enum {
	BATCHES = 8,
	ORDERS = 12000,
	IDLE_THREADS = 8
};

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t end;
static long total, revenue;

static int by_id(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

STEP static long import_batch(unsigned seed)
{
	int ids[ORDERS];
	long duplicates = 0;
	for (int i = 0; i < ORDERS; i++)
		ids[i] = rand_r(&seed) % 1000000;
	qsort(ids, ORDERS, sizeof *ids, by_id);
	for (int i = 1; i < ORDERS; i++) {
		int seen = 0;
		for (int j = 0; j < i; j++)
			seen |= ids[j] == ids[i];
		duplicates += seen;
	}
	return duplicates;
}

// This work is needed.
STEP static long price_batch(unsigned seed)
{
	long sum = 0;
	for (int i = 0; i < ORDERS * 150; i++)
		sum += rand_r(&seed) % 100;
	return sum;
}

// The sleep stands for a server's answer.
STEP static void notify_auditor(void)
{
	if (usleep(150000) != 0)
		perror("auditor");
}

STEP static void commit(long duplicates, long price)
{
	pthread_mutex_lock(&ledger);
	notify_auditor();
	total += duplicates;
	revenue += price;
	pthread_mutex_unlock(&ledger);
}

static void *importer(void *unused)
{
	for (unsigned batch = 0; batch < BATCHES; batch++)
		commit(import_batch(batch), price_batch(batch));
	pthread_barrier_wait(&end);
	return unused;
}

static void *spare(void *unused)
{
	pthread_barrier_wait(&end);
	return unused;
}

int main(void)
{
	pthread_t threads[2 + IDLE_THREADS];
	pthread_barrier_init(&end, NULL, 2 + IDLE_THREADS);
	for (int i = 0; i < 2 + IDLE_THREADS; i++)
		if (pthread_create(&threads[i], NULL, i < 2 ? importer : spare, NULL) != 0)
			return 1;
	for (int i = 0; i < 2 + IDLE_THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("%ld duplicates, revenue %ld\n", total, revenue);
	return 0;
}
