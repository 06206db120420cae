// A workload whose stacks are known. Each phase runs for a share of the milliseconds in argv[1].
//
//   main;recursion;descend (six times);bottom      main;signals;send_signal;...;on_signal;handle
//   main;sorting;sort_numbers;...;compare          main;clocks;read_clock;...
//   main;growing;with_alloca;checksum              main;forking;child_main;checksum
//   main;inlining;outer_inline;inner_inline        ...;worker_main;worker_step;checksum
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION static __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
// After a last call, this keeps it from becoming a jump.
#define STAY() __asm__ volatile("" ::: "memory")
#define SPIN(count)                                                                                \
	for (unsigned spin = 0; spin < (count); spin++)                                            \
	__asm__ volatile("nop")
#define FOR_SHARE(parts) for (long end = used_ms() + share_ms * (parts); used_ms() < end;)

static long share_ms = 20;

FUNCTION long used_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

FUNCTION void checksum(volatile char *bytes)
{
	SPIN(400000);
	*bytes = 1;
}

FUNCTION void bottom(void)
{
	SPIN(500000);
}

// NOLINTNEXTLINE(misc-no-recursion): recursion is the shape
FUNCTION void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		bottom();
	STAY();
}

FUNCTION void recursion(void)
{
	FOR_SHARE(3) descend(6);
}

FUNCTION int compare(const void *left, const void *right)
{
	SPIN(5000);
	return *(const int *)left - *(const int *)right;
}

FUNCTION void sort_numbers(void)
{
	int numbers[32];
	for (int i = 0; i < 32; i++)
		numbers[i] = i * 11 % 32;
	qsort(numbers, 32, sizeof(*numbers), compare);
	STAY();
}

FUNCTION void sorting(void)
{
	FOR_SHARE(5) sort_numbers();
}

FUNCTION void with_alloca(size_t size)
{
	checksum(__builtin_alloca(size));
	STAY();
}

FUNCTION void growing(void)
{
	size_t round = 0;
	FOR_SHARE(2) with_alloca(16 + round++ % 8 * 32);
}

INLINED void inner_inline(void)
{
	SPIN(600000);
}

INLINED void outer_inline(void)
{
	inner_inline();
	SPIN(200000);
}

FUNCTION void inlining(void)
{
	FOR_SHARE(2) outer_inline();
}

FUNCTION void handle(void)
{
	SPIN(2000000);
}

FUNCTION void on_signal(int number __attribute__((unused)))
{
	handle();
	STAY();
}

FUNCTION void send_signal(void)
{
	raise(SIGUSR1);
	STAY();
}

FUNCTION void signals(void)
{
	struct sigaction action = { .sa_handler = on_signal };
	sigaction(SIGUSR1, &action, NULL);
	FOR_SHARE(2) send_signal();
}

FUNCTION void read_clock(void)
{
	struct timespec now;
	for (int i = 0; i < 1000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

FUNCTION void clocks(void)
{
	FOR_SHARE(1) read_clock();
}

FUNCTION void child_main(void)
{
	char byte;
	FOR_SHARE(2) checksum(&byte);
}

FUNCTION void forking(void)
{
	pid_t child = fork();
	if (child == 0) {
		child_main();
		_exit(0);
	}
	waitpid(child, NULL, 0);
	STAY();
}

FUNCTION void worker_step(void)
{
	char byte;
	checksum(&byte);
	STAY();
}

FUNCTION void *worker_main(void *result)
{
	prctl(PR_SET_NAME, "worker");
	FOR_SHARE(3) worker_step();
	return result;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		share_ms = strtol(argv[1], NULL, 10) / 20;
	forking();
	pthread_t worker;
	if (pthread_create(&worker, NULL, worker_main, NULL) != 0)
		return 1;
	recursion();
	sorting();
	growing();
	inlining();
	signals();
	clocks();
	return pthread_join(worker, NULL);
}
