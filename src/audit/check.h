// Telling people what leaves: the summary, the preview, and the check of a finished file.
//
// Nothing here decides what goes into a bundle. A check asks the redactor what the policy would
// make of the file, and each difference between the two is an offence. So it cannot fall behind the
// gate.
#ifndef PFZ_AUDIT_CHECK_H
#define PFZ_AUDIT_CHECK_H

#include <pfz/check.h>

#include "redact/redaction.h"

struct pfz_offence {
	const char *kind; // a word for programs
	const char *text; // not escaped
};

struct pfz_check {
	struct pfz_profile *held;
	struct pfz_redaction *record;
	VEC(struct pfz_offence) offences;
	struct pfz_intern texts;
	bool failed;
};

// preview.c: appends every string and figure of `bundle`, as lines for a terminal.
void pfz_list_contents(struct pfz_buf *out, const struct pfz_profile *bundle);

#endif
