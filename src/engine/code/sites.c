#include "engine/code/sites.h"

#include "base/lock.h"

// A small table is quicker to search and to clear, so each is twice the last, up to a limit.
#define FIRST_SLOT_BITS 13
#define LAST_SLOT_BITS 18
#define INLINED_PER_SLOT 2

static size_t count_slots(const struct pfz_site_table *table)
{
	return (size_t)1 << table->slot_bits;
}

static bool has_room(const struct pfz_site_table *table)
{
	return table->site_count < count_slots(table) / 8 * 5 &&
	       table->inlined_count + PFZ_MAX_INLINES < INLINED_PER_SLOT * count_slots(table);
}

// The arrays have their full size from the start, so that they never move.
static struct pfz_site_table *new_table(unsigned slot_bits)
{
	struct pfz_site_table *table = pfz_array(1, sizeof(*table));
	table->slot_bits = slot_bits;
	size_t bytes = count_slots(table) * sizeof(*table->slots);
	table->slots = memset(pfz_require_memory(aligned_alloc(64, bytes)), 0, bytes);
	table->inlined = pfz_require_memory(
		reallocarray(NULL, INLINED_PER_SLOT * count_slots(table), sizeof(*table->inlined)));
	return table;
}

_Static_assert(offsetof(struct pfz_site, key) + sizeof(uint32_t) == sizeof(struct pfz_site),
	       "enter() copies all that comes before the key");

// The key is written last, because it tells the other threads that the site is there.
static void enter(struct pfz_site_table *table, size_t slot, const struct pfz_site *site)
{
	memcpy(&table->slots[slot], site, offsetof(struct pfz_site, key));
	__atomic_store_n(&table->slots[slot].key, site->key, __ATOMIC_RELEASE);
	table->site_count++;
}

// A larger table with the same sites or, after the largest, an empty one.
static struct pfz_site_table *successor_of(const struct pfz_site_table *full)
{
	if (full->slot_bits == LAST_SLOT_BITS)
		return new_table(LAST_SLOT_BITS);
	struct pfz_site_table *table = new_table(full->slot_bits + 1);
	table->inlined_count = full->inlined_count;
	memcpy(table->inlined, full->inlined, full->inlined_count * sizeof(*full->inlined));
	for (size_t i = 0, slot; i < count_slots(full); i++) {
		const struct pfz_site *site = &full->slots[i];
		if (site->key && !pfz_sites_probe(table, site->key, site->offset, &slot))
			enter(table, slot, site);
	}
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
	if (!table || !has_room(table))
		table = sites->cache->table =
			table ? successor_of(table) : new_table(FIRST_SLOT_BITS);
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
		enter(table, slot, site);
	}
	pthread_mutex_unlock(&sites->cache->lock);
	return known ? known : site;
}
