// The order in which a profile is written. It follows from content alone, so that a bundle says
// nothing of when something was first seen. Whatever no stack refers to is left out.
#ifndef PFZ_BUNDLE_ORDER_H
#define PFZ_BUNDLE_ORDER_H

#include "bundle/format.h"
#include "profile/safe.h"

struct pfz_numbering {
	uint32_t *ids; // row by row
	size_t len;
	uint32_t *numbers; // by id: its row, counted from 1; or 0
};

struct pfz_order {
	struct pfz_numbering events, threads, modules, frames;
	struct pfz_stack *stacks; // by event, thread, and frames from the root
	struct pfz_bundle_events periods;
};

void pfz_order_init(struct pfz_order *order, const struct pfz_safe_profile *profile);
void pfz_order_fini(struct pfz_order *order);

#endif
