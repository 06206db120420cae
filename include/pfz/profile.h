/** A profile in memory: call stacks and their weights, by event and thread. */
#ifndef PFZ_PROFILE_H
#define PFZ_PROFILE_H

#include <pfz/base.h>

struct pfz_profile;	 /**< Everything that was read, private names included. */
struct pfz_safe_profile; /**< What a policy let through; all that the bundle writer accepts. */

/** Release @p profile. NULL is fine. */
void pfz_profile_free(struct pfz_profile *profile);

/** Release @p safe. NULL is fine. */
void pfz_safe_profile_free(struct pfz_safe_profile *safe);

/**
 * Add everything in @p from to @p into. Events stay apart, and the order of a series of merges does
 * not change what they add up to.
 * @return false with @p err set, after which @p into can only be released.
 */
bool pfz_profile_merge(struct pfz_profile *into, const struct pfz_profile *from,
		       struct pfz_error *err);

/** The number of samples, over all events. */
uint64_t pfz_profile_samples(const struct pfz_profile *profile);

/**
 * A warning for the person who had @p profile read. Warnings never enter a bundle.
 * @return Text that lives as long as @p profile, or NULL when @p index is past the last.
 */
const char *pfz_profile_warning(const struct pfz_profile *profile, size_t index);

#endif
