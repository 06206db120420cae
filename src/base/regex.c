#include "base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

#include "base/util.h"

#define MATCH_LIMIT 10000000
#define HEAP_LIMIT_KIB 65536

struct pfz_regex {
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *limits;
	PCRE2_SIZE last_end; // of a match that was replaced
};

void pfz_regex_free(struct pfz_regex *regex)
{
	if (!regex)
		return;
	pcre2_match_context_free(regex->limits);
	pcre2_match_data_free(regex->match);
	pcre2_code_free(regex->code);
	free(regex);
}

static void explain(struct pfz_error *err, const char *what, int code)
{
	PCRE2_UCHAR words[160];
	pcre2_get_error_message(code, words, sizeof(words));
	if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED)
		pfz_out_of_memory();
	pfz_error_set(err, PFZ_POLICY, "%s: %s", what, (const char *)words);
}

struct pfz_regex *pfz_regex_compile(const char *pattern, size_t len, size_t *fault,
				    struct pfz_error *err)
{
	int cause;
	*fault = 0;
	pcre2_code *code =
		pcre2_compile((PCRE2_SPTR)pattern, len, PCRE2_DOTALL, &cause, fault, NULL);
	if (!code) {
		explain(err, "bad regular expression", cause);
		return NULL;
	}
	struct pfz_regex *regex = pfz_array(1, sizeof(*regex));
	regex->code = code;
	regex->match = pfz_require_memory(pcre2_match_data_create_from_pattern(code, NULL));
	regex->limits = pfz_require_memory(pcre2_match_context_create(NULL));
	pcre2_set_match_limit(regex->limits, MATCH_LIMIT);
	pcre2_set_heap_limit(regex->limits, HEAP_LIMIT_KIB);
	// Where there is no compiler, or no executable memory, the interpreter does the work.
	pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
	return regex;
}

struct pfz_regex *pfz_regex_new(const char *pattern, struct pfz_error *err)
{
	size_t fault;
	struct pfz_regex *regex = pfz_regex_compile(pattern, strlen(pattern), &fault, err);
	if (!regex)
		pfz_point_at(err, pattern, fault);
	return regex;
}

bool pfz_point_at(struct pfz_error *err, const char *text, size_t fault)
{
	size_t len = strlen(text);
	fault = PFZ_MIN(fault, len);
	size_t start = fault > 60 ? fault - 60 : 0;
	int column = 0;
	for (size_t i = start; i < fault; i++)
		column += ((uint8_t)text[i] & 0xc0) != 0x80;
	size_t used = strlen(err->text);
	snprintf(err->text + used, sizeof(err->text) - used, "\n    %.90s\n    %*s^", text + start,
		 column, "");
	return false;
}

static enum pfz_match unfinished(struct pfz_error *err, int code)
{
	explain(err, "the regular expression could not finish", code);
	pfz_error_hint(err, "simplify it; nested repeats such as (a+)+ are the usual cause");
	return PFZ_MATCH_ERROR;
}

enum pfz_match pfz_regex_find(struct pfz_regex *regex, const char *text, struct pfz_error *err)
{
	int found = PCRE2_ERROR_JIT_STACKLIMIT;
	// Compiled code has a small stack, which an honest pattern can fill on a long name.
	for (int tries = 0; tries < 2 && found == PCRE2_ERROR_JIT_STACKLIMIT; tries++)
		found = pcre2_match(regex->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0,
				    tries ? PCRE2_NO_JIT : 0, regex->match, regex->limits);
	if (found == PCRE2_ERROR_NOMATCH)
		return PFZ_MATCH_NO;
	return found < 0 ? unfinished(err, found) : PFZ_MATCH_YES;
}

void pfz_regex_match_range(const struct pfz_regex *regex, size_t *start, size_t *end)
{
	const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->match);
	*start = offsets[0];
	*end = offsets[1];
}

// Perl replaces an empty match right after another, so ".*" twice. sed and perf-focus do not.
static int skip_trailing_match(pcre2_substitute_callout_block *match, void *context)
{
	PCRE2_SIZE *last_end = context;
	bool skipped = match->subscount > 1 && match->ovector[1] == *last_end;
	*last_end = match->ovector[1];
	return skipped;
}

enum pfz_match pfz_regex_replace(struct pfz_regex *regex, const char *text, const char *replacement,
				 struct pfz_buf *out, struct pfz_error *err)
{
	const uint32_t options = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH |
				 PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_NO_JIT;
	PCRE2_SIZE size = strlen(text) + 64;
	int count = PCRE2_ERROR_NOMEMORY;
	pcre2_set_substitute_callout(regex->limits, skip_trailing_match, &regex->last_end);
	// A first try that is too small gives the size that the second needs.
	for (int tries = 0; tries < 2 && count == PCRE2_ERROR_NOMEMORY; tries++) {
		char *room = pfz_buf_room(out, size);

		count = pcre2_substitute(regex->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0,
					 options, regex->match, regex->limits,
					 (PCRE2_SPTR)replacement, PCRE2_ZERO_TERMINATED,
					 (PCRE2_UCHAR *)room, &size);
	}
	pfz_buf_cut(out, out->len + (count < 0 ? 0 : size));
	if (count == PCRE2_ERROR_MATCHLIMIT || count == PCRE2_ERROR_HEAPLIMIT)
		return unfinished(err, count);
	if (count < 0) {
		explain(err, "cannot apply the replacement", count);
		return PFZ_MATCH_ERROR;
	}
	return count ? PFZ_MATCH_YES : PFZ_MATCH_NO;
}
