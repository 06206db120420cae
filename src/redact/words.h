// Host and user names: those of the recording, and those of this machine.
#ifndef PFZ_REDACT_WORDS_H
#define PFZ_REDACT_WORDS_H

#include "profile/classify.h"
#include "profile/profile.h"

// What kind of string is being scrubbed. The later kinds are less likely to be a programmer's own
// words, so they are scrubbed more readily.
enum pfz_text_kind {
	PFZ_TEXT_PUBLIC, // a symbol of the kernel or of a system library
	PFZ_TEXT_SYMBOL, // any other compiled name
	PFZ_TEXT_SCRIPT, // a JIT's or an imported name
	PFZ_TEXT_FILE,	 // a module's or a program's name, or a version
	PFZ_TEXT_FREE,	 // a thread's or an event's name, or a note
};

// Zeroed, it has no words.
struct pfz_words {
	struct pfz_intern set; // in lower case
	uint64_t lengths[256]; // by a word's first byte in either case, a bit for each length
};

void pfz_words_fini(struct pfz_words *words);
// Gathers the words, but for those that `raw` shows to be the names of software.
void pfz_words_gather(struct pfz_words *words, const struct pfz_profile *raw);
// If `text` has any, sets `out` to `text` without them and returns true.
bool pfz_words_remove(const struct pfz_words *words, const char *text, enum pfz_text_kind kind,
		      struct pfz_buf *out);

// tokens.c: runs of hexadecimal or base64 digits, which may be keys, tokens or addresses.

// If `text` has any, sets `out` to `text` without them and returns true.
bool pfz_tokens_remove(const char *text, enum pfz_text_kind kind, struct pfz_buf *out);

#endif
