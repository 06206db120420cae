// A program with fixed shares, for comparisons. With an argument, store() does four times the work.
// The functions take short turns of random length at one and the same loop, so that neither the
// machine's load nor the beat of the sampling timer favours any of them.
#include <stdint.h>
#include <time.h>

#define KEEP __attribute__((noinline))
#define CPU_NANOSECONDS 400000000L

static volatile uint32_t sink;

// Each function needs a frame of its own for the call chain, so each makes a call.
KEEP static uint32_t turn_length(void)
{
	static uint32_t state = 1;
	state = state * 1664525 + 1013904223;
	return 2000 + (state >> 20);
}

__attribute__((always_inline)) static inline void work(uint32_t turns)
{
	uint32_t value = sink;
	for (uint32_t left = turns * turn_length(); left > 0; left--)
		value = value * value + left;
	sink = value;
}

KEEP static void descend(int depth) // NOLINT(misc-no-recursion)
{
	work(1);
	if (depth > 0)
		descend(depth - 1);
}

KEEP static void parse(void)
{
	work(1);
	descend(2);
}

KEEP static void draw(void)
{
	work(4);
}

KEEP static void store(uint32_t turns)
{
	work(turns);
}

int main(int argc, char **argv __attribute__((unused)))
{
	struct timespec used = { 0 };
	while (!used.tv_sec && used.tv_nsec < CPU_NANOSECONDS) {
		for (int i = 0; i < 20; i++) {
			parse();
			draw();
			store(argc > 1 ? 8 : 2);
		}
		if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) != 0)
			return 1;
	}
	return 0;
}
