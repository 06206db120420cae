// Perl-compatible patterns over bytes. A pattern that cannot finish is an error, never a miss.
#ifndef PFZ_BASE_REGEX_H
#define PFZ_BASE_REGEX_H

#include "base/buf.h"

struct pfz_regex; // holds its own match state, so one thread uses it at a time

enum pfz_match {
	PFZ_MATCH_ERROR = -1,
	PFZ_MATCH_NO,
	PFZ_MATCH_YES
};

// NULL on failure. The error then shows the pattern with a caret under the fault.
struct pfz_regex *pfz_regex_new(const char *pattern, struct pfz_error *err);
// For a pattern inside a longer text: the error has the cause alone, and `*fault` is its offset.
struct pfz_regex *pfz_regex_compile(const char *pattern, size_t len, size_t *fault,
				    struct pfz_error *err);
void pfz_regex_free(struct pfz_regex *regex);
// Whether `text` contains a match.
enum pfz_match pfz_regex_find(struct pfz_regex *regex, const char *text, struct pfz_error *err);
// Where the last successful pfz_regex_find() matched.
void pfz_regex_match_range(const struct pfz_regex *regex, size_t *start, size_t *end);
// Appends `text` to `out`, with every match replaced; `$1` in `replacement` is a group.
enum pfz_match pfz_regex_replace(struct pfz_regex *regex, const char *text, const char *replacement,
				 struct pfz_buf *out, struct pfz_error *err);

// Adds two lines to the error: `text`, and a caret under its byte `fault`. Returns false.
bool pfz_point_at(struct pfz_error *err, const char *text, size_t fault);

#endif
