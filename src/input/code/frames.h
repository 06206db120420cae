// Putting an object's functions into the profile, each once. Any thread may call these.
#ifndef PFZ_INPUT_CODE_FRAMES_H
#define PFZ_INPUT_CODE_FRAMES_H

#include "input/code/objects.h"

struct pfz_function {
	uint32_t frame;
	bool is_entry_point;
};

// `symbol` is told from others by its address, so it must stay where it is.
struct pfz_function pfz_frame_named(struct pfz_objects *objects, struct pfz_object *object,
				    const char *symbol, enum pfz_origin origin, uint32_t flags);
// `start` is as for pfz_profile_unnamed().
uint32_t pfz_frame_unnamed(struct pfz_objects *objects, struct pfz_object *object, uint64_t start);
// A stand-in for code of a JIT that is still writing its names.
uint32_t pfz_frame_pending(struct pfz_objects *objects, struct pfz_object *object, uint64_t address,
			   uint64_t time);
// Replaces every stand-in in the profile. Other threads must have ended.
bool pfz_frames_settle(struct pfz_objects *objects, struct pfz_error *err);

#endif
