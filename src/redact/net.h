// The second net: what no string may hold, whatever its origin and the policy.
#ifndef PFZ_REDACT_NET_H
#define PFZ_REDACT_NET_H

#include "redact/patterns.h"
#include "redact/words.h"

struct pfz_net {
	struct pfz_patterns patterns;
	struct pfz_words words;
	struct pfz_buf spare;
};

// False when memory runs out; pfz_net_fini() is safe either way.
bool pfz_net_init(struct pfz_net *net, const struct pfz_profile *raw);
void pfz_net_fini(struct pfz_net *net);
// Removes directories, URLs, addresses, noise and private words from `text`. Returns what it
// caught first, in words for people, or NULL if it changed nothing.
const char *pfz_net_sift(struct pfz_net *net, struct pfz_buf *text, enum pfz_text_kind kind,
			 struct pfz_error *fault);

#endif
