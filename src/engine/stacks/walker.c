#include "engine/stacks/walker.h"

#define MAX_SPACE_KEYS 4096

void perf_walker_fini(struct perf_walker *walker)
{
	pfz_sites_fini(&walker->sites);
	free(walker->frames.at);
	free(walker->recent);
	free(walker->trails);
	pfz_map_fini(&walker->python_parts);
	pfz_map_fini(&walker->space_keys);
}

static void forget_recent(struct perf_walker *walker)
{
	memset(walker->recent, 0, sizeof(*walker->recent) << RECENT_BITS);
}

// Keys are even and never 0, and an entry's key is one more for a return address.
void perf_walk_enter_space(struct perf_walker *walker, const struct perf_space *space)
{
	if (!walker->recent)
		walker->recent = pfz_array((size_t)1 << RECENT_BITS, sizeof(*walker->recent));
	if (walker->space_keys.len == MAX_SPACE_KEYS) {
		pfz_map_fini(&walker->space_keys);
		forget_recent(walker);
	}
	walker->space_key = pfz_map_get(&walker->space_keys, space->version);
	if (walker->space_key == PFZ_NONE) {
		walker->space_key = 2 * (uint32_t)walker->space_keys.len + 2;
		pfz_map_put(&walker->space_keys, space->version, walker->space_key);
	}
	walker->space_version = space->version;
}

const struct pfz_site *perf_walk_site_at(struct perf_walker *walker, const struct pfz_place *place)
{
	const struct pfz_site *site = pfz_sites_get(&walker->sites, place, walker->sample.time);
	if (walker->sites_version != walker->sites.version)
		forget_recent(walker);
	walker->sites_version = walker->sites.version;
	return site->count ? site : NULL;
}

static struct pfz_place place_in(const struct perf_walker *walker, const struct perf_map *map,
				 uint64_t address, bool returns)
{
	struct pfz_object *jit = walker->job->space->jit;
	return !map->object || pfz_is_jit_code(walker->sites.objects, map->object, jit,
					       address - returns)
		       ? (struct pfz_place){ jit, address - returns, returns }
		       : (struct pfz_place){ map->object, address - returns + map->bias, returns };
}

bool perf_walk_place(const struct perf_walker *walker, uint64_t address, bool returns,
		     struct pfz_place *place)
{
	const struct perf_map *map = perf_space_find(walker->job->space, address - returns);
	if (map)
		*place = place_in(walker, map, address, returns);
	return map;
}

const struct pfz_site *perf_walk_look_up(struct perf_walker *walker, uint64_t address, bool returns)
{
	const struct perf_map *map = perf_space_find(walker->job->space, address - returns);
	if (!map || (map->object && pfz_sites_skip(&walker->sites, map->object->loading)))
		return NULL;
	struct pfz_place place = place_in(walker, map, address, returns);
	const struct pfz_site *site = perf_walk_site_at(walker, &place);
	if (site && !(site->flags & PFZ_SITE_TIMED)) {
		struct pfz_site *recent = perf_walk_recent(walker, address);
		*recent = *site;
		recent->offset = address;
		recent->key = walker->space_key + returns;
	}
	return site;
}

void perf_walk_push_frames(struct perf_walker *walker, const uint32_t *frames, size_t count)
{
	VEC_RESERVE(&walker->frames, walker->frames.len + count);
	memcpy(walker->frames.at + walker->frames.len, frames, count * sizeof(*frames));
	walker->frames.len += count;
}

bool perf_walk_push_any(struct perf_walker *walker, const struct pfz_site *site)
{
	perf_walk_push_frames(
		walker, site ? pfz_site_frames(&walker->sites, site) : &walker->constants->unknown,
		site ? site->count : 1);
	walker->seen |= site ? site->flags : 0U;
	return walker->frames.len - walker->first < MAX_FRAMES;
}

uint64_t perf_walk_address_mask(const struct perf_walker *walker, const struct pfz_arch *arch)
{
	const struct perf_space *space = walker->job->space;
	uint64_t mask = arch->word == 4 ? UINT32_MAX : UINT64_MAX;
	// perf records no mask for pointer authentication, but a signature lies above every map.
	if (arch->signs_returns && space->maps)
		mask >>= __builtin_clzll((perf_space_end(space) - 1) | ((uint64_t)1 << 38));
	return mask & ~(uint64_t)arch->thumb;
}

bool perf_walk_may_start_thread(const struct perf_walker *walker, unsigned flags)
{
	return (flags & PFZ_SITE_C_LIBRARY) && (flags & PFZ_SITE_UNNAMED) &&
	       walker->sample.pid != walker->sample.tid;
}
