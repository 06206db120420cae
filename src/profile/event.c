// What an event's name says about it. This is the only file that reads meaning from that name.
#include "base/span.h"
#include "profile/profile.h"

// A name as perf spells it, "cycles:u" or "cpu/cycles/u", taken apart.
struct spelling {
	struct span stem;
	const char *modifiers;
};

// The tail of "sched:sched_switch" is not a list of modifiers.
static struct spelling take_apart(const char *name)
{
	const char *first = strchr(name, '/'), *last = strrchr(name, '/');
	bool in_unit = first != last && !first[1 + strcspn(first + 1, ",=")];
	const char *stem = in_unit ? first + 1 : name, *end = in_unit ? last : strrchr(name, ':');
	if (!end || end[1 + strspn(end + 1, ":ukhIGHpPSDWebR")])
		return (struct spelling){ span_of(name), "" };
	const char *colon = in_unit ? memchr(stem, ':', (size_t)(end - stem)) : NULL;
	end = colon ? colon : end;
	return (struct spelling){ span_between(stem, end), end + 1 };
}

bool pfz_event_names_alike(const char *left, const char *right)
{
	return span_equal(take_apart(left).stem, take_apart(right).stem);
}

// The name without a tracepoint's own part, and without the number that a policy gives to the
// second event of one name: "sched" for "sched:sched_switch", and "wall" for "wall-2".
static struct span family_of(const char *name)
{
	struct span family = span_of(name), stem, rest;
	span_split(family, ":", &family, &rest);
	return span_split_last(family, "-", &stem, &rest) && span_all(rest, is_digit) ? stem
										      : family;
}

static enum pfz_event_kind kind_of(const char *name, struct spelling spelling)
{
	static const char *const clocks[] = {
		PFZ_CPU_EVENT_NAME, "cpu-clock",    "task-clock",	"cycles",     "cpu-cycles",
		"ref-cycles",	    "time-profile", "CPU_CLK_UNHALTED", "CPU_CYCLES", NULL
	};
	static const struct {
		const char *family;
		enum pfz_event_kind kind;
	} families[] = {
		{ "wall", PFZ_EVENT_WALL },
		{ "offcpu-time", PFZ_EVENT_OFF_CPU },
		{ "delay", PFZ_EVENT_WAIT },
		{ "lock", PFZ_EVENT_WAIT },
		{ "park", PFZ_EVENT_WAIT },
		{ "sched", PFZ_EVENT_WAIT },
		{ "monitor-wait", PFZ_EVENT_WAIT },
		{ "goroutine", PFZ_EVENT_THREADS },
		{ "goroutines", PFZ_EVENT_THREADS },
		{ "threads", PFZ_EVENT_THREADS },
		{ "alloc_space", PFZ_EVENT_ALLOCATED },
		{ "alloc_objects", PFZ_EVENT_ALLOCATED },
		{ "alloc_tlab", PFZ_EVENT_ALLOCATED },
		{ "malloc", PFZ_EVENT_ALLOCATED },
		{ "inuse_space", PFZ_EVENT_IN_USE },
		{ "inuse_objects", PFZ_EVENT_IN_USE },
		{ "native", PFZ_EVENT_NATIVE },
		{ "lock-holder", PFZ_EVENT_LOCK_HOLDER },
		{ "deadlock", PFZ_EVENT_DEADLOCK },
		{ "stall", PFZ_EVENT_STALL },
		{ "stall-count", PFZ_EVENT_STALL_COUNT },
		{ "spawn", PFZ_EVENT_SPAWN },
		{ "spawn-origin", PFZ_EVENT_SPAWN_ORIGIN },
		{ "memory-growth", PFZ_EVENT_MEMORY_GROWTH },
	};
	bool kernel_only = strchr(spelling.modifiers, 'k') && !strchr(spelling.modifiers, 'u');
	if (span_among(spelling.stem, clocks) && !kernel_only)
		return PFZ_EVENT_CPU;
	for (size_t i = 0; i < PFZ_COUNT(families); i++)
		if (span_is(family_of(name), families[i].family))
			return families[i].kind;
	return PFZ_EVENT_OTHER;
}

void pfz_event_classify(struct pfz_event *event, const char *name)
{
	struct spelling spelling = take_apart(name);
	event->kind = kind_of(name, spelling);
	event->skips_kernel = strchr(spelling.modifiers, 'u') && !strchr(spelling.modifiers, 'k');
}
