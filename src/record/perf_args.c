#include "record/perf_args.h"

#include <stdio.h>
#include <sys/resource.h>

#include "record/plan.h"

#define DEFAULT_CALL_GRAPH "dwarf,16384" // twice perf's copy of the stack, as none of it is stored

#define MAX_BUFFER ((uint64_t)16 << 20)	  // for one CPU: a second's samples at the defaults
#define MAX_BUFFERS ((uint64_t)256 << 20) // for all of them
#define FREE_BUFFER ((uint64_t)512 << 10) // for each CPU, which is not counted as locked memory

// The largest ring buffer that the kernel is likely to allow, in pages.
static uint64_t buffer_pages(void)
{
	uint64_t cpus = (uint64_t)PFZ_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1), all = MAX_BUFFERS;
	struct rlimit locked;
	if (geteuid() != 0 && getrlimit(RLIMIT_MEMLOCK, &locked) == 0)
		all = PFZ_MIN(all, locked.rlim_cur);
	uint64_t size = MAX_BUFFER;
	while (size > FREE_BUFFER && (size - FREE_BUFFER) * cpus > all)
		size /= 2;
	return size / (uint64_t)sysconf(_SC_PAGESIZE);
}

static void add(struct pfz_perf_args *args, const char *flag, const char *value)
{
	args->words[args->count++] = flag;
	if (value)
		args->words[args->count++] = value;
}

void pfz_perf_args_build(struct pfz_perf_args *args, const struct pfz_record_options *options,
			 unsigned extras, const struct pfz_family *family)
{
	snprintf(args->frequency, sizeof(args->frequency), "%u",
		 options->frequency ? options->frequency : PFZ_DEFAULT_FREQUENCY);
	snprintf(args->pages, sizeof(args->pages), "%u", (unsigned)buffer_pages());
	for (size_t i = 0; i < family->members.len; i++)
		if (family->members.at[i].recorded)
			pfz_buf_printf(&args->pids, "%s%d", i ? "," : "",
				       family->members.at[i].pid);

	args->words[args->count++] = "perf";
	args->words[args->count++] = "record";
	add(args, "-o", "-");
	add(args, "--no-buildid-cache", NULL);
	add(args, "--no-buildid", NULL);
	add(args, "--no-buffering", NULL); // or all that it holds is lost if it is killed
	add(args, "-F", args->frequency);
	add(args, "--call-graph", options->call_graph ? options->call_graph : DEFAULT_CALL_GRAPH);
	if (options->event)
		add(args, "-e", options->event);
	if (extras & PFZ_EXTRA_BUILD_IDS)
		add(args, "--buildid-mmap", NULL);
	if (extras & PFZ_EXTRA_NO_BPF)
		add(args, "--no-bpf-event", NULL);
	if (extras & PFZ_EXTRA_LARGE_BUFFER)
		add(args, "-m", args->pages);
	if (!(extras & PFZ_EXTRA_KERNEL_CHAINS))
		add(args, "--user-callchains", NULL);
	add(args, "-p", pfz_buf_text(&args->pids));
	// Every version of perf starts its workload once the events are on, and stops when that
	// ends. So cat tells the supervisor of the one, and lets it bring about the other.
	add(args, "--", access("/bin/cat", X_OK) == 0 ? "/bin/cat" : "cat");
}
