// The safe profile: all that a bundle can hold.
//
// It has no field for a path, a private word or an address, and the bundle's writers take nothing
// else. Its strings have a type of their own, which only admit() in redact/gate.c makes.
#ifndef PFZ_PROFILE_SAFE_H
#define PFZ_PROFILE_SAFE_H

#include "profile/profile.h"

// Never defined, so no string, and no id of one, can be taken for it. NULL is the empty text.
struct pfz_safe_text;

static inline const char *pfz_safe_chars(const struct pfz_safe_text *text)
{
	return text ? (const char *)text : "";
}

// Each member means what it does in profile.h.
struct pfz_safe_module {
	const struct pfz_safe_text *name, *build_id;
	uint32_t flags;
};

struct pfz_safe_frame {
	const struct pfz_safe_text *name, *alias;
	uint32_t module;
	enum pfz_origin origin;
	uint32_t flags;
	uint64_t start;
	const struct pfz_safe_text *file;
	uint32_t file_number, line, offset;
};

struct pfz_safe_thread {
	const struct pfz_safe_text *program, *name;
	uint32_t flags;
};

struct pfz_safe_event {
	const struct pfz_safe_text *name;
	enum pfz_unit unit;
	bool weighted, preferred;
	uint64_t rate;
};

struct pfz_safe_about {
	const struct pfz_safe_text *arch, *kernel_release, *cpu_model, *policy, *note;
	uint64_t duration_ns, removed;
	uint64_t figures[PFZ_FIGURE_COUNT];
	bool approximate, imported, policy_changed;
};

struct pfz_safe_profile {
	VEC(struct pfz_safe_module) modules;
	VEC(struct pfz_safe_frame) frames;
	VEC(struct pfz_safe_thread) threads;
	VEC(struct pfz_safe_event) events;
	VEC(struct pfz_node) nodes; // the call tree; a node's key is its frame
	VEC(struct pfz_stack) stacks;
	struct pfz_safe_about about;
	struct pfz_arena texts;
};

#endif
