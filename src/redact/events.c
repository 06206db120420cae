// What is left of the events. A probe's name tells what someone was looking for, and where.
#include "redact/gate.h"

#define MODIFIERS "[ukhIGHpPSDWebR]{1,8}"
#define COUNTER                                                                                     \
	"(?:(?:cpu-|ref-|bus-)?cycles|instructions|branch(?:es|-instructions|-misses)|"             \
	"cache-(?:references|misses)|(?:stalled|idle)-cycles-(?:front|back)end|(?:cpu|task)-clock|" \
	"(?:page-|minor-|major-|alignment-|emulation-)?faults|(?:context|cgroup)-switches|cs|"      \
	"(?:cpu-)?migrations|dummy|bpf-output|offcpu-time|intel_pt|cs-etm|mem-(?:loads|stores)|"    \
	"(?:L1-[di]cache|LLC|[di]TLB|branch|node)-(?:load|store|prefetch)(?:e?s|-misses))"
#define UNIT "(?:cpu|cpu_core|cpu_atom|armv[789]_\\w{1,16})"
#define IMPORTED                                                                                   \
	"(?:samples?|cpu|wall|time|(?:alloc|inuse)_(?:space|objects)|space|objects|contentions|"   \
	"cpu-time|native|alloc_tlab|malloc|lock|park|monitor-wait|"                                \
	"lock-holder|deadlock|stall(?:-count)?|spawn(?:-origin)?|memory-growth|"                   \
	"delay|goroutines?|threads|threadcreate|time-profile|CPU_CLK_UNHALTED|CPU_CYCLES)"
// The kernel's own tracepoints. A probe can take any other group's name.
#define TRACEPOINT                                                                                 \
	"(?:(?:raw_)?syscalls:sys_(?:enter|exit)(?:_[a-z0-9_]{1,32})?|"                            \
	"(?<group>sched|block|signal|task|workqueue|writeback|tcp|ext4|xfs|kvm):\\k<group>_"       \
	"[a-z_]{1,32}|irq:(?:irq_handler|softirq)_(?:entry|exit|raise)|"                           \
	"kmem:(?:kmalloc|kfree|kmem_cache_(?:alloc|free)|mm_page_(?:alloc|free))|"                 \
	"exceptions:page_fault_(?:user|kernel)|skb:(?:kfree|consume)_skb|"                         \
	"net:(?:net_dev_(?:xmit|queue)|netif_(?:rx|receive_skb))|power:cpu_(?:idle|frequency))"

enum row {
	STANDARD,
	NUMBERED,
	WITH_TERMS,
	PROBE,
};

static const struct pfz_rewrite shapes[] = {
	[STANDARD] = { "^(?:(?:" COUNTER "|" TRACEPOINT ")(?::" MODIFIERS ")?|" UNIT "/" COUNTER
		       "(?::" MODIFIERS ")?/(?:" MODIFIERS ")?|" IMPORTED ")\\z",
		       "$0" },
	// These three give the kind after which an event is renamed.
	[NUMBERED] = { "^(probe|event|" COUNTER "|" IMPORTED ")-\\d{1,4}\\z", "$1" },
	[WITH_TERMS] = { "^(?:" UNIT "/)?(" COUNTER ")[/,:].*", "$1" },
	[PROBE] = { "^\\w++:(?!" MODIFIERS "\\z).*", "probe" },
};

struct naming {
	struct pfz_redactor *work;
	struct pfz_patterns shapes;
	struct pfz_buf text;
	struct pfz_map numbers; // by kind, the last that was handed out
};

static bool matches(struct naming *naming, enum row row, const char *name)
{
	return pfz_patterns_rewrite(&naming->shapes, row, name, &naming->text,
				    &naming->work->cleaner.fault);
}

static bool keeps_name(struct naming *naming, const char *name)
{
	struct pfz_redactor *work = naming->work;
	if (!pfz_policy_keeps(work->policy, PFZ_SET_EVENTS))
		return matches(naming, STANDARD, name);
	return *name &&
	       strcmp(pfz_clean(&work->cleaner, name, PFZ_SHAPE_PLAIN, PFZ_TEXT_FREE), name) == 0;
}

// The stem of the new name for an event that cannot keep its own, such as "probe".
static const char *kind_of(struct naming *naming, const struct pfz_event *event)
{
	struct pfz_redactor *work = naming->work;
	const char *name = pfz_text(work->raw, event->name);
	if (*name && pfz_policy_keeps(work->policy, PFZ_SET_EVENTS))
		return name;
	if (matches(naming, NUMBERED, name))
		return pfz_buf_text(&naming->text);
	pfz_redactor_removed(work, PFZ_REMOVAL_BIT(PFZ_REMOVED_EVENT_NAMES));
	if (matches(naming, STANDARD, pfz_text(work->raw, event->generic)) ||
	    matches(naming, WITH_TERMS, name) || matches(naming, PROBE, name))
		return pfz_buf_text(&naming->text);
	return "event";
}

// Events are never summed, so each gets a name of its own: cycles, cycles-2; probe-1, probe-2.
static uint32_t free_name(struct naming *naming, uint32_t kind)
{
	struct pfz_profile *to = naming->work->to;
	const char *text = pfz_text(to, kind);
	bool always_numbered = strcmp(text, "probe") == 0 || strcmp(text, "event") == 0;
	uint32_t last = pfz_map_get(&naming->numbers, kind);
	for (uint32_t number = last == PFZ_NONE ? 1 : last + 1;; number++) {
		pfz_map_put(&naming->numbers, kind, number);
		uint32_t id = number > 1 || always_numbered
				      ? pfz_gate_numbered(naming->work, text, number)
				      : kind;
		if (to->fault.code != PFZ_OK || pfz_map_get(&to->event_ids, id) == PFZ_NONE)
			return id;
	}
}

static uint32_t copy_event(struct pfz_redactor *work, const struct pfz_event *raw, uint32_t name)
{
	struct pfz_event event = { .name = name,
				   .unit = raw->unit,
				   .weighted = raw->weighted,
				   .preferred = raw->preferred };
	if (pfz_policy_keeps_least(work->policy, PFZ_SET_WEIGHTS) ||
	    !(pfz_policy_keeps(work->policy, PFZ_SET_WEIGHTS) || pfz_is_amount(work->to, &event))) {
		work->log->removed |= raw->weighted ? PFZ_REMOVAL_BIT(PFZ_REMOVED_PERIODS) : 0;
		event.weighted = false;
		event.unit = PFZ_UNIT_COUNT;
	}
	if (!pfz_policy_keeps_least(work->policy, PFZ_SET_ABOUT))
		event.rate = raw->rate;
	else if (raw->rate)
		work->log->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_RUN_DETAILS);
	return pfz_profile_event(work->to, event);
}

static void plan_event(struct naming *naming, uint32_t id, bool renamed)
{
	struct pfz_redactor *work = naming->work;
	const struct pfz_event *raw = &work->raw->events.at[id];
	const char *name = pfz_text(work->raw, raw->name);
	if (!(raw->samples | raw->weight) || keeps_name(naming, name) == renamed)
		return;
	struct pfz_name judged = { .kind = PFZ_KIND_EVENT,
				   .given = renamed ? kind_of(naming, raw) : name,
				   .is_public = !pfz_policy_keeps(work->policy, PFZ_SET_EVENTS) };
	uint32_t kind = pfz_gate_name(work, &judged);
	work->plan.events[id] = copy_event(work, raw, renamed ? free_name(naming, kind) : kind);
	VEC_PUSH(&work->event_kinds, renamed ? kind : PFZ_NONE);
}

void pfz_plan_events(struct pfz_redactor *work)
{
	struct naming naming = { .work = work, .shapes.table = shapes };
	// Those that keep their names go first, so that no other takes one of them.
	for (int renamed = 0; renamed < 2; renamed++)
		for (uint32_t id = 0; id < work->raw->events.len; id++)
			plan_event(&naming, id, renamed);
	pfz_patterns_fini(&naming.shapes);
	pfz_buf_fini(&naming.text);
	pfz_map_fini(&naming.numbers);
}
