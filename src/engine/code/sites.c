#include "engine/code/sites.h"

#include "base/lock.h"

#define MAX_SITES (1U << (PFZ_SITE_SLOT_BITS - 1))
#define MAX_INLINED (1U << 20)

// The arrays have their full size from the start, so that they never move. The part that is not
// used is never touched.
static struct pfz_site_table *new_table(void)
{
	struct pfz_site_table *table = pfz_array(1, sizeof(*table));
	table->site_count = 1;
	table->slots = pfz_array(1U << PFZ_SITE_SLOT_BITS, sizeof(*table->slots));
	table->sites = pfz_require_memory(aligned_alloc(64, MAX_SITES * sizeof(*table->sites)));
	table->inlined = pfz_require_memory(malloc(MAX_INLINED * sizeof(*table->inlined)));
	return table;
}

// The cache's lock must be held.
static void leave_table(struct pfz_sites *sites)
{
	struct pfz_site_table *table = TAKE(sites->table);
	if (!table || --table->users)
		return;
	if (sites->cache->table == table)
		sites->cache->table = NULL;
	free(table->slots);
	free(table->sites);
	free(table->inlined);
	free(table);
}

void pfz_sites_fini(struct pfz_sites *sites)
{
	pthread_mutex_lock(&sites->cache->lock);
	leave_table(sites);
	pthread_mutex_unlock(&sites->cache->lock);
	pfz_map_fini(&sites->functions);
}

// Moves the thread to the newest table, which then has room for any site.
static struct pfz_site_table *table_with_room(struct pfz_sites *sites)
{
	struct pfz_site_table *table = sites->cache->table;
	if (!table || table->site_count == MAX_SITES ||
	    table->inlined_count + PFZ_MAX_INLINES >= MAX_INLINED)
		table = sites->cache->table = new_table();
	if (table != sites->table) {
		leave_table(sites);
		sites->table = table;
		sites->version++;
		table->users++;
	}
	return table;
}

const struct pfz_site *pfz_sites_add(struct pfz_sites *sites, const struct pfz_place *place,
				     uint64_t time)
{
	uint32_t frames[PFZ_MAX_INLINES + 1];
	struct pfz_site *site = &sites->uncached;
	*site = (struct pfz_site){ .offset = place->offset, .key = pfz_site_key(place) };
	pfz_site_describe(sites, place, time, site, frames);
	if (site->flags & PFZ_SITE_TIMED)
		return site;
	pfz_lock_soon(&sites->cache->lock);
	struct pfz_site_table *table = table_with_room(sites);
	size_t slot;
	// Another thread may have added it meanwhile.
	const struct pfz_site *known = pfz_sites_probe(table, site->key, site->offset, &slot);
	if (!known) {
		if (site->count > 1) {
			site->frames = table->inlined_count;
			memcpy(&table->inlined[site->frames], frames,
			       site->count * sizeof(*frames));
			table->inlined_count += site->count;
		}
		table->sites[table->site_count] = *site;
		atomic_store_explicit(&table->slots[slot], table->site_count++,
				      memory_order_release);
	}
	pthread_mutex_unlock(&sites->cache->lock);
	return known ? known : site;
}
