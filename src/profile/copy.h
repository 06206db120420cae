// Moving parts of one profile into another. Each function returns the id in `to`.
#ifndef PFZ_PROFILE_COPY_H
#define PFZ_PROFILE_COPY_H

#include "profile/profile.h"

uint32_t pfz_copy_string(struct pfz_profile *to, const struct pfz_profile *from, uint32_t string);
uint32_t pfz_copy_module(struct pfz_profile *to, const struct pfz_profile *from, uint32_t module);
// Every frame that moves between profiles goes through here. Each string of it is copied, and it is
// put in `module` of `to`. Change the result if need be, and add it with pfz_profile_frame().
struct pfz_frame pfz_frame_copy(struct pfz_profile *to, const struct pfz_profile *from,
				uint32_t frame, uint32_t module);
uint32_t pfz_copy_frame(struct pfz_profile *to, const struct pfz_profile *from, uint32_t frame);
uint32_t pfz_copy_thread(struct pfz_profile *to, const struct pfz_profile *from, uint32_t thread);
uint32_t pfz_copy_event(struct pfz_profile *to, const struct pfz_profile *from, uint32_t event);
// Adds the warnings, merged notes and private words.
void pfz_copy_remarks(struct pfz_profile *to, const struct pfz_profile *from);

// A new profile with the events (under the same ids), `about` and remarks of `from`, and no stacks.
struct pfz_profile *pfz_profile_new_like(const struct pfz_profile *from, struct pfz_error *err);

// Gives the frame in `to` that stands for `frame`, or PFZ_NONE to leave it out of its stacks.
typedef uint32_t pfz_frame_mapper(struct pfz_profile *to, const struct pfz_profile *from,
				  uint32_t frame, void *context);

// Adds every stack of `from`. `map` is asked once for each frame of the tree; NULL copies them.
bool pfz_copy_stacks(struct pfz_profile *to, const struct pfz_profile *from, pfz_frame_mapper *map,
		     void *context, struct pfz_error *err);

// pfz_profile_new_like(), then pfz_copy_stacks().
struct pfz_profile *pfz_profile_map(const struct pfz_profile *from, pfz_frame_mapper *map,
				    void *context, struct pfz_error *err);

// pfz_profile_map() in place. On failure `profile` is unchanged.
bool pfz_profile_remap(struct pfz_profile *profile, pfz_frame_mapper *map, void *context,
		       struct pfz_error *err);

#endif
