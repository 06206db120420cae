#include "cli/process.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/util.h"

#define HUGE_HEAP (256 << 20)
#define OWN_MAPPING (16 << 20) // from this size, a block grows without being copied

static struct rlimit usual_core_limit;

static void restore_core_limit(void)
{
	setrlimit(RLIMIT_CORE, &usual_core_limit);
}

// A core dump would hold stack memory or keys. The limit alone does not stop one that the kernel
// pipes to a collector.
static void forbid_core_dumps(void)
{
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
	if (getrlimit(RLIMIT_CORE, &usual_core_limit) == 0 &&
	    pthread_atfork(NULL, NULL, restore_core_limit) == 0)
		setrlimit(RLIMIT_CORE, &(struct rlimit){ .rlim_max = usual_core_limit.rlim_max });
}

// Otherwise a file that we open could become standard error. Each stand-in is open the wrong way
// round, so using it still fails.
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
			return;
}

static void do_nothing(int number PFZ_UNUSED)
{
}

void cli_harden_process(void)
{
	forbid_core_dumps();
	fill_standard_descriptors();
#ifdef M_ARENA_MAX
	// A heap for each thread reserves 64 MiB of addresses, and a few would use up a `ulimit
	// -v`.
	mallopt(M_ARENA_MAX, 1);
#endif
	sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	// Unlike SIG_IGN, a handler is not passed on to a command that we start.
	sigaction(SIGXFSZ, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
}

static bool is_limited(int resource)
{
	struct rlimit limit;
	return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

// Page faults on fresh memory are otherwise a tenth of the time for a recording. The heap is
// grown once and advised; what is never touched costs only addresses.
void cli_use_huge_pages(void)
{
#ifdef M_TOP_PAD
	if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
		return;
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP);
	mallopt(M_TOP_PAD, HUGE_HEAP);
	char *volatile block = malloc(OWN_MAPPING / 2);
	if (block)
		madvise(block - (uintptr_t)block % (size_t)getpagesize(), HUGE_HEAP, MADV_HUGEPAGE);
	free(block);
	mallopt(M_TOP_PAD, 1 << 20);
#endif
}
