// Scrubbing: what no string may hold, whatever its origin and the policy.
#ifndef PFZ_REDACT_SCRUB_H
#define PFZ_REDACT_SCRUB_H

#include "redact/patterns.h"
#include "redact/words.h"

struct pfz_scrubber {
	struct pfz_patterns patterns;
	struct pfz_words words;
	struct pfz_buf spare;
};

void pfz_scrubber_init(struct pfz_scrubber *scrubber, const struct pfz_profile *raw);
void pfz_scrubber_fini(struct pfz_scrubber *scrubber);
// Removes directories, URLs, addresses, tokens and private words from `text`. Returns what it
// caught first, in words for people, or NULL if it changed nothing.
const char *pfz_scrub(struct pfz_scrubber *scrubber, struct pfz_buf *text, enum pfz_text_kind kind,
		      struct pfz_error *fault);

#endif
