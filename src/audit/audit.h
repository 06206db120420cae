// Telling people what leaves, and advising them. Nothing here decides what goes into a bundle.
//
// summary.c and preview.c describe a redaction from its log. review.c and spelling.c look in the
// same log for rules that missed their aim; pfz_redact() is the redactor followed by that review.
//
// check.c judges a finished file. It asks the redactor what the policy would make of the file, and
// each difference between the two is an offence. So the check cannot fall behind the gate.
// listed.c checks a list of public names once more, without the redactor.
#ifndef PFZ_AUDIT_AUDIT_H
#define PFZ_AUDIT_AUDIT_H

#include <pfz/check.h>

#include "base/buf.h"
#include "profile/anonymous.h"
#include "redact/policy.h"
#include "redact/redaction.h"

struct pfz_offence {
	const char *kind; // a word for programs
	const char *text; // not escaped
};

struct pfz_check {
	struct pfz_profile *held;
	struct pfz_redaction *log;
	VEC(struct pfz_offence) offences;
	struct pfz_intern texts;
};

// check.c: adds the offence that `text`, which is a `what` such as "function", may not leave.
void pfz_check_refuse(struct pfz_check *check, const char *what, const char *text);
// listed.c: refuses each name that `public_names`, one list of `policy`, does not admit.
void pfz_check_listed(struct pfz_check *check, const struct pfz_policy *policy,
		      const struct pfz_buf *public_names);

// spelling.c: fails, with the right spelling, if a rule misses what it was plainly meant for.
bool pfz_check_spelling(const struct pfz_redaction *log, uint32_t index, struct pfz_error *err);

// preview.c: appends every string and figure of `bundle`, as lines for a terminal.
void pfz_list_contents(struct pfz_buf *out, const struct pfz_profile *bundle);

// listing.c: sorted lists of names, as the summary and the preview show them.

// Zeroed, it is empty. It holds each name once, and does not own it.
struct pfz_listing {
	VEC(const char *) names;
};

#define AUTO_LISTING AUTO_VEC

void pfz_listing_add(struct pfz_listing *listing, const char *name);
// Sorts it and drops repeats. Returns the number of names.
size_t pfz_listing_sort(struct pfz_listing *listing);

// Appends a number with commas, and `noun`, in the plural if need be.
void pfz_listing_count(struct pfz_buf *out, uint64_t count, const char *noun);
// Appends `indent`, `text` made fit for a terminal, and a line break.
void pfz_listing_line(struct pfz_buf *out, const char *indent, const char *text);
// The same for the path of each of the site's policies.
void pfz_listing_sites(struct pfz_buf *out, const struct pfz_policy *policy, const char *indent);

#endif
