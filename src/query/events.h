// Which event a query shows.
#ifndef PFZ_QUERY_EVENTS_H
#define PFZ_QUERY_EVENTS_H

#include "profile/profile.h"

// The ids of the profile's events, with most samples first, for free().
uint32_t *pfz_events_ranked(const struct pfz_profile *profile);
// The event called `name`, which may lack its modifiers or have others ("cycles" for "cycles:u").
// NULL takes the one with most samples. The error lists the events that there are.
bool pfz_event_find(const struct pfz_profile *profile, const char *name, uint32_t *event,
		    struct pfz_error *err);

#endif
