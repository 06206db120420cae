#include "record/plan.h"

#include <time.h>

#include "record/proc.h"
#include "record/registers.h"
#include "record/stream.h"

#define WALL_FREQUENCY 199
// In a virtual machine a sample can cost its thread 40 microseconds, and the rounds cost some more.
#define FREQUENCY_BESIDE_WALL 499
#define TRACE_FREQUENCY 99 // each such sample stops a thread for a moment

static const struct event {
	const char *name;
	uint32_t type;
	uint64_t config;
} events[] = {
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
};

static bool counts_time(const struct pfz_plan *plan)
{
	return plan->type == PERF_TYPE_SOFTWARE && plan->config != PERF_COUNT_SW_PAGE_FAULTS;
}

// Each kind of core has counters of its own, and plain `cycles` would miss all but one kind.
static bool has_several_kinds_of_core(void)
{
	return access("/sys/bus/event_source/devices/cpu_atom", F_OK) == 0;
}

static bool take_event(struct pfz_plan *plan, const struct pfz_record_options *options)
{
	const char *name = options->event ? options->event : "cpu-clock";
	plan->user_only = plan->kernel_unwanted = pfz_ends_with(name, ":u");
	size_t len = strlen(name) - (plan->user_only ? 2 : 0);
	for (size_t i = 0; i < PFZ_COUNT(events); i++) {
		if (strlen(events[i].name) != len || !pfz_starts_with(name, events[i].name))
			continue;
		plan->event = events[i].name;
		plan->type = events[i].type;
		plan->config = events[i].config;
	}
	return plan->event && !(plan->type == PERF_TYPE_HARDWARE && has_several_kinds_of_core());
}

static bool take_call_graph(struct pfz_plan *plan, const char *mode, struct pfz_error *err)
{
	size_t len = strcspn(mode, ",");
	plan->dwarf = len == strlen("dwarf") && pfz_starts_with(mode, "dwarf");
	plan->needs_perf |= !plan->dwarf && !(len == strlen("fp") && pfz_starts_with(mode, "fp"));
	if (plan->needs_perf || !mode[len])
		return true;
	char *end;
	unsigned long number = strtoul(mode + len + 1, &end, 0);
	if (*end || !number || number > PFZ_MAX_DUMP)
		return pfz_fail(err, PFZ_USAGE, "the number after %s must be from 1 to %d",
				plan->dwarf ? "dwarf" : "fp", PFZ_MAX_DUMP);
	unsigned long deepest = (unsigned long)pfz_kernel_setting("perf_event_max_stack", 0);
	if (plan->dwarf)
		plan->dump = (uint32_t)(number + 7) & ~7U;
	else
		plan->depth = (uint16_t)PFZ_MIN(number, deepest);
	return true;
}

bool pfz_plan_make(struct pfz_plan *plan, const struct pfz_record_options *options,
		   struct pfz_error *err)
{
	*plan = (struct pfz_plan){ 0 };
	plan->needs_perf = !take_event(plan, options);
	const char *usual = PFZ_REGISTER_MASK ? "dwarf" : "fp";
	if (!take_call_graph(plan, options->call_graph ? options->call_graph : usual, err))
		return false;
	plan->needs_perf |= plan->dwarf && !PFZ_REGISTER_MASK;
	const char *option = options->wall ? "--wall" : options->ptrace ? "--ptrace" : NULL;
	if (option && !PFZ_REGISTER_MASK)
		return pfz_fail(err, PFZ_UNSUPPORTED, "%s works only on x86 and ARM", option);
	if (option && (plan->needs_perf || !counts_time(plan)))
		return pfz_fail(
			err, PFZ_USAGE,
			"%s goes only with the events cpu-clock and task-clock, and with dwarf or fp stacks",
			option);
	plan->traces = options->ptrace;
	unsigned asked = options->frequency;
	long fastest = plan->traces ? PFZ_DEFAULT_FREQUENCY
				    : pfz_kernel_setting("perf_event_max_sample_rate", 100000);
	unsigned usual_frequency = plan->traces	   ? TRACE_FREQUENCY
				   : options->wall ? FREQUENCY_BESIDE_WALL
						   : PFZ_DEFAULT_FREQUENCY;
	plan->frequency = (unsigned)PFZ_MIN(asked ? asked : usual_frequency,
					    (unsigned long)PFZ_MAX(fastest, 1));
	if (counts_time(plan))
		plan->cpu_period = PFZ_SECOND / plan->frequency;
	uint64_t wall_period =
		PFZ_SECOND / (asked ? PFZ_MIN(asked, PFZ_DEFAULT_FREQUENCY) : WALL_FREQUENCY);
	plan->wall_period = options->wall ? wall_period : 0;
	plan->round_period = plan->traces && !options->wall ? plan->cpu_period : wall_period;
	plan->reads_python = plan->cpu_period && PFZ_REGISTER_MASK != 0 &&
			     !options->interpreter_frames_forbidden;
	return true;
}

struct perf_event_attr pfz_plan_attr(const struct pfz_plan *plan)
{
	bool registers = plan->dwarf || PFZ_CHAINS_NEED_REGISTERS;
	return (struct perf_event_attr){
		.type = plan->type,
		.size = sizeof(struct perf_event_attr),
		.config = plan->config,
		.freq = 1,
		.sample_freq = plan->frequency,
		.sample_type = PFZ_SAMPLE_FIELDS | (registers ? PERF_SAMPLE_REGS_USER : 0) |
			       (plan->dwarf ? PERF_SAMPLE_STACK_USER : 0),
		.sample_regs_user = registers ? PFZ_REGISTER_MASK : 0,
		.sample_stack_user = plan->dump,
		.sample_max_stack = plan->depth,
		.exclude_callchain_user = plan->dwarf,
		.exclude_kernel = plan->user_only,
		.exclude_callchain_kernel = plan->user_only,
		.exclude_hv = plan->user_only,
		.disabled = 1,
		.inherit = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.context_switch = plan->cpu_period != 0,
		.sample_id_all = 1,
		// A JIT dates its code by this clock.
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}
