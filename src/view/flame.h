// What both flame graphs draw: a call tree by name, with each stack under its program, for both
// sides of a comparison.
#ifndef PFZ_VIEW_FLAME_H
#define PFZ_VIEW_FLAME_H

#include "view/view.h"

// What a frame's colour says. The report's script knows these numbers.
enum pfz_flame_kind {
	PFZ_FLAME_PROCESS, // a program or thread at the root, and no function
	PFZ_FLAME_PROGRAM,
	PFZ_FLAME_LIBRARY,
	PFZ_FLAME_KERNEL,
	PFZ_FLAME_JIT,
	PFZ_FLAME_WAITING,
	PFZ_FLAME_OTHER,
	// A comparison colours by these instead.
	PFZ_FLAME_GREW,
	PFZ_FLAME_SHRANK,
	PFZ_FLAME_UNCHANGED,
	PFZ_FLAME_KINDS,
};

struct pfz_flame_style {
	const char *legend;
	double hue, saturation; // degrees, and percent
};

extern const struct pfz_flame_style pfz_flame_styles[PFZ_FLAME_KINDS];

struct pfz_flame_function {
	const char *name;
	const char *module; // lives as long as its profile; "" if none, or if several have the name
	enum pfz_flame_kind kind;
	const char *file; // NULL unless the frame has a line, which then keeps it apart
	uint32_t line;
};

struct pfz_flame {
	struct pfz_trie tree; // a node's key is its function
	VEC(struct pfz_flame_function) functions;
	struct pfz_intern names;
};

#define AUTO_FLAME AUTO(pfz_flame_fini)

// Zeroed, a flame is empty.
void pfz_flame_fini(struct pfz_flame *flame);
// Adds the stacks of `event`, or of every event for PFZ_NONE. Returns each stack's leaf in the
// flame (PFZ_NONE for another event's) for the caller to free, or NULL.
uint32_t *pfz_flame_add(struct pfz_flame *flame, const struct pfz_profile *profile, uint32_t event,
			bool threads, struct pfz_error *err);

#endif
