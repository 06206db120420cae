// Just enough of a C library, for Linux on x86-64, to link shapes.c into a file of a few kilobytes
// that needs no other. Only what shapes.c asks of each function works.
#include <linux/futex.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define HAS_RESTORER 0x04000000

void restore_signal(void);
void clone_thread(long flags, void *stack, volatile int *running);
void start_thread(void);

// The signal frame is described by expressions, as a real C library's is: 0x77 is DW_OP_breg7, and
// the kernel's context has rbp at 120, rbx at 128, rsp at 160 and rip at 168 from the stack
// pointer.
__asm__(".globl _start\n.type _start,@function\n_start: .cfi_startproc\n.cfi_undefined rip\n"
	"xor %ebp,%ebp\nmov (%rsp),%edi\nlea 8(%rsp),%rsi\ncall main\nmov %eax,%edi\ncall _exit\n"
	".cfi_endproc\n.size _start,.-_start\n"

	".cfi_startproc simple\n.cfi_signal_frame\n.cfi_escape 0x0f,4,0x77,0xa0,1,0x06\n"
	".cfi_escape 0x10,6,3,0x77,0xf8,0\n.cfi_escape 0x10,3,3,0x77,0x80,1\n"
	".cfi_escape 0x10,16,3,0x77,0xa8,1\nnop\n.type restore_signal,@function\n"
	"restore_signal: mov $15,%eax\nsyscall\n.cfi_endproc\n.size restore_signal,.-restore_signal\n"

	".type clone_thread,@function\nclone_thread: .cfi_startproc\nmov %rdx,%r10\nmov $56,%eax\n"
	"syscall\ntest %eax,%eax\njz 1f\nret\n1: .cfi_undefined rip\nxor %ebp,%ebp\ncall start_thread\n"
	"mov $60,%eax\nsyscall\n.cfi_endproc\n.size clone_thread,.-clone_thread\n");

static inline __attribute__((always_inline)) long kernel(long number, long a, long b, long c,
							 long d)
{
	register long r10 __asm__("r10") = d;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10)
			 : "rcx", "r11", "memory");
	return number;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers' names are reserved

void _exit(int status)
{
	for (;;)
		kernel(SYS_exit_group, status, 0, 0, 0);
}

pid_t fork(void)
{
	return (pid_t)kernel(SYS_fork, 0, 0, 0, 0);
}

pid_t waitpid(pid_t pid, int *status, int options)
{
	return (pid_t)kernel(SYS_wait4, pid, (long)status, options, 0);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
	return (int)kernel(SYS_clock_gettime, clock, (long)now, 0, 0);
}

int prctl(int option, ...)
{
	va_list args;
	va_start(args, option);
	long value = va_arg(args, long);
	va_end(args);
	return (int)kernel(SYS_prctl, option, value, 0, 0);
}

int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	long fields[] = { (long)action->sa_handler, HAS_RESTORER, (long)restore_signal, 0 };
	return (int)kernel(SYS_rt_sigaction, number, (long)fields, (long)old, 8);
}

int raise(int number)
{
	return (int)kernel(SYS_tkill, kernel(SYS_gettid, 0, 0, 0, 0), number, 0, 0);
}

long strtol(const char *text, char **end __attribute__((unused)), int base)
{
	long value = 0;
	while (*text)
		value = value * base + *text++ - '0';
	return value;
}

void qsort(void *items, size_t count, size_t size __attribute__((unused)),
	   int (*compare)(const void *, const void *))
{
	int *numbers = items;
	for (size_t i = 1; i < count; i++) {
		for (size_t j = i; j > 0 && compare(&numbers[j - 1], &numbers[j]) > 0; j--) {
			int moved = numbers[j];
			numbers[j] = numbers[j - 1];
			numbers[j - 1] = moved;
		}
	}
}

static void *(*thread_function)(void *);
static volatile int thread_running;

void start_thread(void)
{
	thread_function(NULL);
	__asm__ volatile(""); // keeps the call from becoming a jump
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes __attribute__((unused)),
		   void *(*function)(void *), void *argument __attribute__((unused)))
{
	static _Alignas(16) char stack[65536];
	*thread = 0;
	thread_function = function;
	thread_running = 1;
	clone_thread(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
			     CLONE_CHILD_CLEARTID,
		     stack + sizeof(stack) - 64, &thread_running);
	return 0;
}

int pthread_join(pthread_t thread __attribute__((unused)), void **result __attribute__((unused)))
{
	while (thread_running)
		kernel(SYS_futex, (long)&thread_running, FUTEX_WAIT, 1, 0);
	return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
