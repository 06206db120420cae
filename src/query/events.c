#include "query/events.h"

#include <inttypes.h>

#include "base/buf.h"

static const char *name_of(const struct pfz_profile *profile, uint32_t event)
{
	return pfz_text(profile, profile->events.at[event].name);
}

static int compare_events(const void *left, const void *right, void *context)
{
	const struct pfz_profile *profile = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct pfz_event *events = profile->events.at;
	int order = PFZ_COMPARE(events[b].preferred, events[a].preferred);
	order = order ? order : pfz_event_is_derived(&events[a]) - pfz_event_is_derived(&events[b]);
	order = order ? order
		      : (events[a].kind == PFZ_EVENT_NATIVE) - (events[b].kind == PFZ_EVENT_NATIVE);
	order = order ? order : PFZ_COMPARE(events[b].samples, events[a].samples);
	return order ? order : strcmp(name_of(profile, a), name_of(profile, b));
}

uint32_t *pfz_events_ranked(const struct pfz_profile *profile)
{
	uint32_t *ids = pfz_array(profile->events.len, sizeof(*ids));
	for (uint32_t i = 0; i < profile->events.len; i++)
		ids[i] = i;
	qsort_r(ids, profile->events.len, sizeof(*ids), compare_events, (void *)profile);
	return ids;
}

static bool list_events(const struct pfz_profile *profile, const uint32_t *ranked,
			struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf list = { 0 };
	for (size_t i = 0; i < profile->events.len; i++) {
		uint64_t samples = profile->events.at[ranked[i]].samples;
		pfz_buf_printf(&list, "%s%s (%" PRIu64 " sample%s)", i ? ", " : "",
			       name_of(profile, ranked[i]), samples, samples == 1 ? "" : "s");
	}
	return pfz_hint(err, "its events are %s", pfz_buf_text(&list));
}

bool pfz_event_find(const struct pfz_profile *profile, const char *name, uint32_t *event,
		    struct pfz_error *err)
{
	if (!profile->events.len)
		return pfz_fail(err, PFZ_EMPTY, "there are no samples in it");
	AUTO_FREE uint32_t *ranked = pfz_events_ranked(profile);
	size_t alike = 0;
	for (size_t i = 0; i < profile->events.len; i++) {
		uint32_t id = ranked[i];
		if (!name || strcmp(name_of(profile, id), name) == 0) {
			*event = id;
			return true;
		}
		if (pfz_event_names_alike(name_of(profile, id), name) ||
		    (*name && pfz_event_names_alike(
				      pfz_text(profile, profile->events.at[id].generic), name))) {
			*event = id;
			alike++;
		}
	}
	if (alike == 1)
		return true;
	pfz_error_set(err, PFZ_EMPTY,
		      alike ? "several events could be meant by '%s'" : "there is no event '%s'",
		      name);
	return list_events(profile, ranked, err);
}
