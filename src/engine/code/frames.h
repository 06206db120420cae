// Putting an object's functions into the profile, each once. Any thread may call these.
#ifndef PFZ_ENGINE_CODE_FRAMES_H
#define PFZ_ENGINE_CODE_FRAMES_H

#include "engine/code/objects.h"

struct pfz_function {
	uint32_t frame;
	bool is_entry_point;
};

struct pfz_code_name {
	const char *text;
	const struct pfz_symbol
		*symbol; // where the text is that of a symbol of the object's binary
	enum pfz_origin origin;
	uint32_t flags;
};

// A name is told from others by where it is in memory, so it must stay there.
static inline uintptr_t pfz_code_name_key(const struct pfz_code_name *name)
{
	return name->symbol ? (uintptr_t)name->symbol : (uintptr_t)name->text;
}

struct pfz_function pfz_frame_named(struct pfz_objects *objects, struct pfz_object *object,
				    const struct pfz_code_name *name);
// `start` is as for pfz_profile_unnamed().
uint32_t pfz_frame_unnamed(struct pfz_objects *objects, struct pfz_object *object, uint64_t start);
// A stand-in for code of a JIT that is still writing its names.
uint32_t pfz_frame_pending(struct pfz_objects *objects, struct pfz_object *object, uint64_t address,
			   uint64_t time);
// Replaces every stand-in in the profile, and warns of missing inline frames. Other threads must
// have ended.
bool pfz_frames_settle(struct pfz_objects *objects, struct pfz_error *err);

#endif
