#include "engine/code/sites.h"

// A cache that reaches this size starts again, so that memory does not follow distinct addresses.
#define MAX_SLOTS (1U << 18)

void pfz_sites_fini(struct pfz_sites *sites)
{
	free(sites->slots);
	free(sites->inlined.at);
	pfz_map_fini(&sites->functions);
	*sites = (struct pfz_sites){ .objects = sites->objects,
				     .version = sites->version + 1,
				     .no_wait = sites->no_wait,
				     .skipped = sites->skipped };
}

static void make_room(struct pfz_sites *sites)
{
	if (sites->len < sites->cap / 8 * 5)
		return;
	if (sites->cap == MAX_SLOTS)
		pfz_sites_fini(sites);
	size_t old_cap = sites->cap, cap = old_cap ? old_cap * 4 : MAX_SLOTS >> 8;
	struct pfz_site *slots = pfz_array(cap, sizeof(*slots));
	AUTO_FREE struct pfz_site *old = sites->slots;
	sites->slots = slots;
	sites->cap = cap;
	sites->shift = 64 - (unsigned)__builtin_ctzll(cap);
	for (size_t i = 0; i < old_cap; i++)
		if (old[i].key)
			*pfz_sites_probe(sites, old[i].key, old[i].offset) = old[i];
}

const struct pfz_site *pfz_sites_add(struct pfz_sites *sites, const struct pfz_place *place,
				     uint64_t time)
{
	make_room(sites);
	struct pfz_site *site = &sites->uncached;
	*site = (struct pfz_site){ .offset = place->offset, .key = pfz_site_key(place) };
	pfz_site_describe(sites, place, time, site);
	if (!(site->flags & PFZ_SITE_TIMED)) {
		*pfz_sites_probe(sites, site->key, site->offset) = *site;
		sites->len++;
	}
	return site;
}
