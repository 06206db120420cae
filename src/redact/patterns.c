#include "redact/patterns.h"

void pfz_patterns_fini(struct pfz_patterns *patterns)
{
	for (size_t i = 0; i < PFZ_MAX_REWRITES; i++)
		pfz_regex_free(patterns->compiled[i]);
}

bool pfz_patterns_rewrite(struct pfz_patterns *patterns, size_t row, const char *text,
			  struct pfz_buf *out, struct pfz_error *fault)
{
	const char *marks = patterns->table[row].marks;
	if (fault->code != PFZ_OK || (marks && !strpbrk(text, marks)))
		return false;
	struct pfz_regex **regex = &patterns->compiled[row];
	if (!*regex)
		*regex = pfz_regex_new(patterns->table[row].pattern, fault);
	enum pfz_match match = *regex ? pfz_regex_find(*regex, text, fault) : PFZ_MATCH_ERROR;
	if (match == PFZ_MATCH_YES) {
		pfz_buf_cut(out, 0);
		match = pfz_regex_replace(*regex, text, patterns->table[row].replacement, out,
					  fault);
	}
	if (match == PFZ_MATCH_ERROR)
		pfz_error_set(fault, PFZ_LIMIT,
			      "a name is too long or tangled to be checked for private text");
	return match == PFZ_MATCH_YES;
}
