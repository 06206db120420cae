// The names and units of a recording's events.
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "engine/records/description.h"

#define NANOSECONDS 1000000000U
#define SOFTWARE_CLOCKS 2 // cpu-clock and task-clock come first

static const char *from_table(const char *const *names, size_t count, uint64_t index)
{
	return index < count ? names[index] : NULL;
}

static void cache_name(char name[ATTR_NAME_BYTES], uint64_t config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const counts[] = { "loads", "stores", "prefetches" };
	static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };
	const char *cache = from_table(caches, PFZ_COUNT(caches), config & 0xff);
	const char *what = from_table(config >> 16 & 0xff ? misses : counts, PFZ_COUNT(counts),
				      config >> 8 & 0xff);
	if (cache && what)
		snprintf(name, ATTR_NAME_BYTES, "%s-%s", cache, what);
}

// The name that perf gives an event of that type and number, or "".
static void generic_name(char name[ATTR_NAME_BYTES], const struct perf_attr *attr)
{
	static const char *const hardware[] = { "cycles",
						"instructions",
						"cache-references",
						"cache-misses",
						"branches",
						"branch-misses",
						"bus-cycles",
						"stalled-cycles-frontend",
						"stalled-cycles-backend",
						"ref-cycles" };
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches"
	};
	// On a hybrid CPU the upper half of the number says which kind of core counts.
	uint32_t number = (uint32_t)attr->config;
	const char *found = attr->type == TYPE_HARDWARE
				    ? from_table(hardware, PFZ_COUNT(hardware), number)
			    : attr->type == TYPE_SOFTWARE
				    ? from_table(software, PFZ_COUNT(software), attr->config)
				    : NULL;
	snprintf(name, ATTR_NAME_BYTES, "%s", found ? found : "");
	if (attr->type == TYPE_CACHE)
		cache_name(name, number);
}

// "cpu_core/cycles/P" and "cpu_atom/cycles:P/" are both "cycles:P".
static bool drop_core_type(char name[ATTR_NAME_BYTES])
{
	static const char *const cores[] = { "cpu_core/*/*", "cpu_atom/*/*", "cpu_lowpower/*/*",
					     "armv[789]_*/*/*", "apple_*_pmu/*/*" };
	for (size_t i = 0; i < PFZ_COUNT(cores); i++) {
		if (fnmatch(cores[i], name, FNM_PATHNAME) != 0)
			continue;
		const char *event = strchr(name, '/') + 1, *modifiers = strrchr(name, '/') + 1;
		char joined[ATTR_NAME_BYTES];
		snprintf(joined, sizeof(joined), "%.*s%s%s", (int)(modifiers - 1 - event), event,
			 *modifiers && *modifiers != ':' ? ":" : "", modifiers);
		memcpy(name, joined, sizeof(joined));
		return true;
	}
	return false;
}

static struct pfz_event describe(struct pfz_profile *profile, const struct perf_attr *attr,
				 bool *per_core_type)
{
	char name[ATTR_NAME_BYTES], generic[ATTR_NAME_BYTES];
	generic_name(generic, attr);
	if (attr->name[0] || generic[0])
		memcpy(name, attr->name[0] ? attr->name : generic, sizeof(name));
	else
		snprintf(name, sizeof(name), "type%" PRIu32 "/config%" PRIu64, attr->type,
			 attr->config);
	*per_core_type =
		drop_core_type(name) ||
		((attr->type == TYPE_HARDWARE || attr->type == TYPE_CACHE) && attr->config >> 32);
	bool ours = attr->type == PFZ_SAMPLER_EVENT;
	bool clock = (ours && attr->config <= PFZ_SAMPLED_TIME) ||
		     (attr->type == TYPE_SOFTWARE && attr->config < SOFTWARE_CLOCKS),
	     off_cpu = pfz_starts_with(name, "offcpu-time");
	uint64_t rate = perf_attr_has(attr, ATTR_FREQ) ? attr->period
			: clock && attr->period	       ? NANOSECONDS / attr->period
						       : 0;
	return (struct pfz_event){
		.name = pfz_profile_string(profile, name),
		.generic = pfz_profile_string(profile, off_cpu ? "offcpu-time" : generic),
		.unit = clock || off_cpu			    ? PFZ_UNIT_NANOSECONDS
			: ours && attr->config == PFZ_SAMPLED_BYTES ? PFZ_UNIT_BYTES
								    : PFZ_UNIT_COUNT,
		.weighted = true,
		.preferred = ours && attr->config == PFZ_SAMPLED_WALL,
		.rate = off_cpu ? 0 : PFZ_MIN(rate, NANOSECONDS),
	};
}

void perf_name_events(const struct perf_attrs *attrs, const bool *sampled,
		      struct pfz_profile *profile, uint32_t *events)
{
	for (size_t i = 0; i < attrs->all.len; i++) {
		if (!sampled[i])
			continue;
		bool per_core_type;
		struct pfz_event event = describe(profile, attrs->all.at[i], &per_core_type);
		// Two events that only share a name must not be summed.
		if (!per_core_type && pfz_map_get(&profile->event_ids, event.name) != PFZ_NONE) {
			char numbered[ATTR_NAME_BYTES + 24];
			snprintf(numbered, sizeof(numbered), "%s#%zu",
				 pfz_text(profile, event.name), i + 1);
			event.name = pfz_profile_string(profile, numbered);
		}
		events[i] = pfz_profile_event(profile, event);
	}
}
