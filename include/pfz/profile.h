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

/** A frame of a stack. New members are added at the end. */
struct pfz_frame_info {
	const char *name;   /**< A function, or a marker such as "[unknown]". */
	const char *module; /**< The base name of its program or library, or empty. */
	bool inlined;	    /**< It was inlined into the frame before it. */
	const char *file;   /**< Its source file, or empty. A bundle holds only base names. */
	unsigned line;	    /**< In that file, or 0. */
};

/** What was sampled with exactly one stack. New members are added at the end. */
struct pfz_stack_info {
	const char *event;
	const char *program, *thread;		    /**< Either is empty where it is not known. */
	const struct pfz_frame_info *const *frames; /**< From the outermost caller to the leaf. */
	size_t depth;				    /**< The number of frames, which may be 0. */
	uint64_t samples;
	uint64_t weight; /**< The sum of the periods; or @c samples, if the event has none. */
};

/**
 * @param stack Lives until the call returns; its strings live until the profile changes. A name may
 *              hold any bytes, so escape it before showing it.
 * @return false with @p err set, to end the walk.
 */
typedef bool pfz_stack_fn(void *context, const struct pfz_stack_info *stack, struct pfz_error *err);

/**
 * Call @p visit for each stack, in no fixed order. Two stacks may bear the same names. Nothing is
 * redacted here: to see only what may leave, walk a bundle that was read back.
 * @return false with @p err set, if @p visit failed or memory ran out.
 */
bool pfz_profile_walk(const struct pfz_profile *profile, pfz_stack_fn *visit, void *context,
		      struct pfz_error *err);

/**
 * A warning for the person who had @p profile read. Warnings never enter a bundle.
 * @return Text that lives as long as @p profile, or NULL when @p index is past the last.
 */
const char *pfz_profile_warning(const struct pfz_profile *profile, size_t index);

#endif
