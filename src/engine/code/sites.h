// What is at a place in an object: its frames, and how to unwind from it. Each thread keeps a cache
// of its own, so that the work for a sample is on integers alone and takes no lock. Places are
// offsets in objects, so all the processes that map a library share its entries.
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
	uint32_t key; // from the object and `returns`; 0 in an empty slot
	struct pfz_unwind_rule rule;
	uint32_t frames; // the frame or, where there are more, the index in `inlined` of the
			 // innermost
	uint16_t count;	 // 0 where the place is not code
	uint16_t flags;
};

// Set `objects`, and leave the rest zero.
struct pfz_sites {
	struct pfz_objects *objects;
	struct pfz_site *slots;
	size_t len, cap;
	unsigned shift;
	VEC(uint32_t) inlined;
	struct pfz_site uncached;
	// With `no_wait`, skip a binary that another thread is still loading, and set `skipped`.
	// The sample is then walked again.
	bool no_wait, skipped;
	uint64_t version; // goes up when it starts again, after which copies of its sites are void
	struct pfz_map
		functions; // those that this thread has met, so that it need not take the lock
};

void pfz_sites_fini(struct pfz_sites *sites);
const struct pfz_site *pfz_sites_add(struct pfz_sites *sites, const struct pfz_place *place,
				     uint64_t time);
// Works out all of `site` but its key.
void pfz_site_describe(struct pfz_sites *sites, const struct pfz_place *place, uint64_t time,
		       struct pfz_site *site);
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

static inline struct pfz_site *pfz_sites_probe(const struct pfz_sites *sites, uint32_t key,
					       uint64_t offset)
{
	size_t at = (size_t)(pfz_hash_u64(offset + key * pfz_hash_key[3]) >> sites->shift);
	while (sites->slots[at].key &&
	       (sites->slots[at].offset != offset || sites->slots[at].key != key))
		at = (at + 1) & (sites->cap - 1);
	return &sites->slots[at];
}

// The result is good until the next call.
static inline const struct pfz_site *pfz_sites_get(struct pfz_sites *sites,
						   const struct pfz_place *place, uint64_t time)
{
	const struct pfz_site *site =
		sites->cap ? pfz_sites_probe(sites, pfz_site_key(place), place->offset) : NULL;
	return site && site->key ? site : pfz_sites_add(sites, place, time);
}

// The site's `count` frames, innermost first.
static inline const uint32_t *pfz_site_frames(const struct pfz_sites *sites,
					      const struct pfz_site *site)
{
	return site->count > 1 ? &sites->inlined.at[site->frames] : &site->frames;
}

#endif
