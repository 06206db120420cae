#include "record/plan.h"

#include <time.h>

#include "record/proc.h"
#include "record/registers.h"
#include "record/stream.h"

#define WALL_FREQUENCY 199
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

static void use(struct pfz_plan *plan, const struct event *event)
{
	plan->event = event->name;
	plan->type = event->type;
	plan->config = event->config;
}

void pfz_plan_use_clock(struct pfz_plan *plan)
{
	use(plan, &events[0]);
}

bool pfz_plan_counts_time(const struct pfz_plan *plan)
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
	const char *name = options->event;
	plan->any_event = !name;
	if (!name)
		name = options->wall || has_several_kinds_of_core() ? "cpu-clock" : "cycles";
	plan->user_only = pfz_ends_with(name, ":u");
	size_t len = strlen(name) - (plan->user_only ? 2 : 0);
	for (size_t i = 0; i < PFZ_COUNT(events); i++)
		if (strlen(events[i].name) == len && pfz_starts_with(name, events[i].name))
			use(plan, &events[i]);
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
	if (options->wall && !PFZ_REGISTER_MASK)
		return pfz_fail(err, PFZ_UNSUPPORTED,
				"blocked threads can be sampled only on x86 and ARM");
	if (options->wall && (plan->needs_perf || !pfz_plan_counts_time(plan)))
		return pfz_fail(
			err, PFZ_USAGE,
			"wall-clock time goes only with the events cpu-clock and task-clock, "
			"and with dwarf or fp stacks");
	unsigned asked = options->frequency;
	long fastest = pfz_kernel_setting("perf_event_max_sample_rate", 100000);
	plan->frequency = (unsigned)PFZ_MIN(asked ? asked : PFZ_DEFAULT_FREQUENCY,
					    (unsigned long)PFZ_MAX(fastest, 1));
	asked = PFZ_MIN(asked, PFZ_DEFAULT_FREQUENCY);
	plan->trace_period = PFZ_SECOND / (asked ? asked : TRACE_FREQUENCY);
	if (options->wall)
		plan->wall_period =
			PFZ_SECOND / PFZ_MIN(asked ? asked : WALL_FREQUENCY, plan->frequency);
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
		.sample_id_all = 1,
		// A JIT dates its code by this clock.
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}
