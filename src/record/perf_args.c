#include "record/perf_args.h"

#include <stdio.h>
#include <sys/resource.h>

#include "base/hints.h"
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

static void add(struct pfz_perf_args *args, enum pfz_reason flag, const char *value)
{
	args->words[args->count++] = pfz_wording(flag);
	if (value)
		args->words[args->count++] = value;
}

bool pfz_perf_args_build(struct pfz_perf_args *args, const struct pfz_record_options *options,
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
	add(args, PFZ_PERF_OUTPUT, "-");
	add(args, PFZ_PERF_NO_CACHE, NULL);
	add(args, PFZ_PERF_NO_BUILD_ID_TABLE, NULL);
	add(args, PFZ_PERF_NO_BUFFERING, NULL); // or all that it holds is lost if it is killed
	add(args, PFZ_PERF_FREQUENCY, args->frequency);
	add(args, PFZ_PERF_CALL_GRAPH,
	    options->call_graph ? options->call_graph : DEFAULT_CALL_GRAPH);
	if (options->event)
		add(args, PFZ_PERF_EVENT, options->event);
	if (extras & PFZ_EXTRA_BUILD_IDS)
		add(args, PFZ_PERF_BUILD_IDS, NULL);
	if (extras & PFZ_EXTRA_NO_BPF)
		add(args, PFZ_PERF_NO_BPF, NULL);
	if (extras & PFZ_EXTRA_LARGE_BUFFER)
		add(args, PFZ_PERF_PAGES, args->pages);
	if (!(extras & PFZ_EXTRA_KERNEL_CHAINS))
		add(args, PFZ_PERF_USER_CHAINS, NULL);
	add(args, PFZ_PERF_PIDS, pfz_buf_text(&args->pids));
	// Every version of perf starts its workload once the events are on, and stops when that
	// ends. So cat tells the supervisor of the one, and lets it bring about the other.
	add(args, PFZ_PERF_COMMAND, access("/bin/cat", X_OK) == 0 ? "/bin/cat" : "cat");
	return !args->pids.failed;
}
