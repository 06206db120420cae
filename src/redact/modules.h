// What may leave of each module, and of the frames in it.
#ifndef PFZ_REDACT_MODULES_H
#define PFZ_REDACT_MODULES_H

#include "base/buf.h"
#include "profile/profile.h"
#include "redact/gate.h"

// Zeroed, it is not decided yet.
struct pfz_module_plan {
	bool has_starts;  // of unnamed functions, which its build-id would help to name
	bool has_offsets; // in functions, which its build-id would turn into lines
	bool judged, copied;
	enum pfz_owner owner;
	struct pfz_verdict verdict;
	bool is_unseen;	    // a function rule would judge its unnamed code, if that had names
	bool shows_build;   // its build-id may leave, if a setting asks for that
	bool shows_starts;  // and so may the starts of its unnamed functions
	bool shows_unseen;  // and lines of code whose name is not known
	bool shows_offsets; // and offsets, which name inlined functions too
	uint32_t module;    // in the new profile
};

// The plan for a raw module, judged.
const struct pfz_module_plan *pfz_module_plan(struct pfz_redactor *work,
					      struct pfz_module_plan *plans, uint32_t module);
// The new module for a raw one.
uint32_t pfz_module_copy(struct pfz_redactor *work, struct pfz_module_plan *plans, uint32_t module);

// The settings that may ask for a module's name to be a pseudonym, as bits.
static inline uint32_t pfz_module_settings(enum pfz_owner owner)
{
	return (owner <= PFZ_OWNER_TEMPORARY ? 1U << PFZ_SET_PRIVATE_MODULES : 0) |
	       (owner == PFZ_OWNER_TEMPORARY ? 1U << PFZ_SET_TEMPORARY_MODULES : 0);
}

// owners.c: the same for the name of a program, which is a raw string.
uint32_t pfz_program_settings(const struct pfz_redactor *work, uint32_t program);
// Whether the name of a function in the raw module `home` gives away that of a temporary module.
bool pfz_repeats_temporary_name(const struct pfz_redactor *work, const char *function,
				uint32_t home);

// locations.c: gives `frame`, the draft's function for `raw`, as much of the source location of
// `raw` as may leave. `home` is the plan of its module, which must have been copied.
void pfz_redact_location(struct pfz_redactor *work, const struct pfz_module_plan *home,
			 const struct pfz_frame *raw, bool is_renamed, struct pfz_frame *frame);

// origin.c: where a frame's name really came from. Imported text shows it only by its shape, and a
// bundle from a stranger can claim anything.

// Sets `name` to the frame's name without the tags that told its origin, and returns that. It is
// PFZ_ORIGIN_MARKER only for one of the PFZ_MARK_ names. A frame of a script counts as a JIT's,
// unless it may leave `with_locations`, as it came.
enum pfz_origin pfz_origin_of(const struct pfz_profile *profile, uint32_t frame,
			      bool with_locations, struct pfz_buf *name);

#endif
