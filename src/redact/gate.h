// The gate: the one door through which text reaches a bundle.
//
// A name is first judged: it is cleaned by its kind, and shown to the rules. Then it is passed:
// what the policy lets out for it, be that the clean name or a pseudonym, is noted as judged and
// put in the draft. The rest of the redactor moves counts between such names. In the end the draft
// is sealed, and a string in it that was never judged stops the run.
#ifndef PFZ_REDACT_GATE_H
#define PFZ_REDACT_GATE_H

#include "profile/anonymous.h"
#include "profile/safe.h"
#include "redact/redaction.h"

enum pfz_name_kind {
	PFZ_KIND_SYMBOL,   // a function, from a symbol table
	PFZ_KIND_KERNEL,   // from the kernel's symbols, perhaps through text
	PFZ_KIND_IMPORTED, // from another profiler
	PFZ_KIND_JIT,
	PFZ_KIND_FILE, // a module's or a program's base name
	PFZ_KIND_THREAD,
	PFZ_KIND_ROOT, // a thread, as folded text names it
	PFZ_KIND_EVENT,
	PFZ_KIND_DETAIL, // of the machine
	PFZ_KIND_SOURCE, // a source file's base name
};

struct pfz_name {
	enum pfz_name_kind kind;
	const char *given;
	bool is_public;	   // it is well-known code: see owners.c
	bool is_pseudonym; // as the input claims; afterwards, as it is
	bool is_concealed; // it must have a pseudonym, whatever its own verdict
	struct pfz_verdict verdict;
	uint32_t settings;	     // a bit for each setting that may ask for its pseudonym
	char tag[PFZ_TAG_BYTES + 1]; // of an anonymous function, to follow the clean name; or ""

	// From pfz_gate_judge():
	const char *clean; // it may be empty, and lives until the next name is judged
	uint64_t removed;  // what cleaning took out: a bit for each enum pfz_removal
};

// Cleans `name`, and adds the rules' verdict on it if it is a function's.
void pfz_gate_judge(struct pfz_redactor *work, struct pfz_name *name);
// The draft's string for what may leave of a name that has just been judged.
uint32_t pfz_gate_pass(struct pfz_redactor *work, struct pfz_name *name);
// Both at once.
uint32_t pfz_gate_name(struct pfz_redactor *work, struct pfz_name *name);

// The draft's string for `stem`, which has passed, with a dash and a number after it.
uint32_t pfz_gate_numbered(struct pfz_redactor *work, const char *stem, uint32_t number);
// What pfz_profile_unnamed() would add to the draft.
struct pfz_frame pfz_gate_unnamed(struct pfz_redactor *work, uint32_t module, uint64_t start);
// The draft's string for `digits` if that is a build-id, and otherwise the empty one.
uint32_t pfz_gate_build_id(struct pfz_redactor *work, const char *digits);
// The draft's string for the sender's own words, which leave as they are.
uint32_t pfz_gate_note(struct pfz_redactor *work, const char *note);

// Whether each list of public names has `text`, if the policy has any such list.
bool pfz_gate_is_public(const struct pfz_redactor *work, const char *text, bool is_public);

// The safe profile that `work->to` is the draft of; or NULL.
struct pfz_safe_profile *pfz_gate_seal(const struct pfz_redactor *work, struct pfz_error *err);

#endif
