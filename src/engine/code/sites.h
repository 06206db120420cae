// What is at a place in an object: its frames, and how to unwind from it.
//
// All threads share one table of sites, so each place is worked out once. A site never changes once
// it is in the table, and so finding one takes no lock. Places are offsets in objects, so all the
// processes that map a library share its entries too. A full table is replaced by a larger one.
// The largest is replaced by an empty one, which bounds the memory however many addresses a
// recording has.
#ifndef PFZ_ENGINE_CODE_SITES_H
#define PFZ_ENGINE_CODE_SITES_H

#include "engine/code/objects.h"
#include "unwind/unwind.h"

enum pfz_site_flag {
	PFZ_SITE_ENTRY_POINT = 1 << 0,
	PFZ_SITE_UNNAMED = 1 << 1,
	PFZ_SITE_NO_FILE = 1 << 2, // nothing is known of the code here
	PFZ_SITE_C_LIBRARY = 1 << 3,
	PFZ_SITE_VDSO = 1 << 4,
	PFZ_SITE_TIMED = 1 << 5,       // other code was here at another time
	PFZ_SITE_EXACT_TABLE = 1 << 6, // the rule comes from a row that pfz_place_row() gives
	PFZ_SITE_JIT = 1 << 7,
	PFZ_SITE_PYTHON_EVAL = 1 << 8,
};

struct pfz_place {
	struct pfz_object *object;
	uint64_t offset; // for a return address, of the byte before it
	bool returns;	 // it is a return address
};

struct pfz_site {
	uint64_t offset;
	struct pfz_unwind_rule rule;
	uint32_t frames; // the frame or, where there are more, the index in `inlined` of the
			 // innermost
	uint16_t count;	 // 0 where the place is not code
	uint16_t flags;
	uint32_t key; // from the object and `returns`; never 0
};

struct pfz_site_table {
	// Under the cache's lock:
	unsigned users;
	uint32_t site_count, inlined_count;

	unsigned slot_bits;
	struct pfz_site *slots; // a hash table, in which an empty slot has the key 0
	uint32_t *inlined;	// the frames of the sites that have several
};

// What the threads share. Zeroed, it is empty. It needs no freeing once its users are finished.
struct pfz_site_cache {
	pthread_mutex_t lock;
	struct pfz_site_table *table; // the one to add to
};

// One thread's view of the cache. Set the first two members, and leave the rest zero.
struct pfz_sites {
	struct pfz_objects *objects;
	struct pfz_site_cache *cache;

	struct pfz_site_table *table;
	uint64_t version; // goes up with each new table, after which copies of its sites are void
	struct pfz_site uncached;
	// The frames of the functions that this thread has met, so that it need not take a lock.
	struct pfz_map functions;

	// With `no_wait`, skip a binary that another thread is loading, and all DWARF that is not
	// loaded yet. That sets `skipped`, and the sample must be walked again.
	bool no_wait, skipped;
	struct pfz_inlines *wanted; // the largest DWARF that was skipped and that nobody is loading
};

void pfz_sites_fini(struct pfz_sites *sites);
const struct pfz_site *pfz_sites_add(struct pfz_sites *sites, const struct pfz_place *place,
				     uint64_t time);
// Works out all of `site` but its key. If it has several frames, they go to `frames`.
void pfz_site_describe(struct pfz_sites *sites, const struct pfz_place *place, uint64_t time,
		       struct pfz_site *site, uint32_t frames[PFZ_MAX_INLINES + 1]);
// The load address of a place whose site has been seen; false where its file is not at hand.
bool pfz_place_address(const struct pfz_place *place, uint64_t *address);
// The whole row of a place whose site has been seen.
bool pfz_place_row(const struct pfz_place *place, uint64_t time, struct pfz_row *row);

static inline bool pfz_sites_skip(struct pfz_sites *sites, bool is_loading)
{
	sites->skipped |= sites->no_wait && is_loading;
	return sites->no_wait && is_loading;
}

static inline uint32_t pfz_site_key(const struct pfz_place *place)
{
	return 2 * place->object->id + place->returns + 1;
}

// The site with that key and offset; or else NULL, with `*slot` where it belongs.
static inline const struct pfz_site *pfz_sites_probe(const struct pfz_site_table *table,
						     uint32_t key, uint64_t offset, size_t *slot)
{
	*slot = (size_t)(pfz_hash_u64(offset + key * pfz_hash_key[3]) >> (64 - table->slot_bits));
	for (uint32_t met; (met = __atomic_load_n(&table->slots[*slot].key, __ATOMIC_ACQUIRE));
	     *slot = (*slot + 1) & (((size_t)1 << table->slot_bits) - 1))
		if (met == key && table->slots[*slot].offset == offset)
			return &table->slots[*slot];
	return NULL;
}

// The result is good until the next call.
static inline const struct pfz_site *pfz_sites_get(struct pfz_sites *sites,
						   const struct pfz_place *place, uint64_t time)
{
	size_t slot;
	const struct pfz_site *site =
		sites->table
			? pfz_sites_probe(sites->table, pfz_site_key(place), place->offset, &slot)
			: NULL;
	return site ? site : pfz_sites_add(sites, place, time);
}

// The site's `count` frames, innermost first.
static inline const uint32_t *pfz_site_frames(const struct pfz_sites *sites,
					      const struct pfz_site *site)
{
	return site->count > 1 ? &sites->table->inlined[site->frames] : &site->frames;
}

#endif
