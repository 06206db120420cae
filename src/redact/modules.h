// What is left of each module.
#ifndef PFZ_REDACT_MODULES_H
#define PFZ_REDACT_MODULES_H

#include "redact/gate.h"

// Zeroed, it is not decided yet.
struct pfz_module_plan {
	bool has_starts;  // of unnamed functions, which its build-id would help to name
	bool has_offsets; // in functions, which its build-id would turn into lines
	bool judged, copied;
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

// Whether it is neither a program nor a part of the system.
static inline bool pfz_module_is_private(const struct pfz_module *module)
{
	return !(module->flags & (PFZ_MODULE_SYSTEM | PFZ_MODULE_PROGRAM));
}

#endif
