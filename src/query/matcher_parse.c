// From a matcher's text to its terms.
//
//     sequence = choice [ "," sequence | ".." "!" sequence | ".." sequence ]
//     choice   = unit [ "/" choice ]
//     unit     = "{" regex "}" | "." | "(" sequence ")" | "!" unit | ".." sequence
#include "query/matcher.h"

struct parser {
	struct pfz_matcher *matcher;
	const char *text, *at;
	unsigned nesting; // of calls, which this limits
	bool skipping;	  // inside the operand of a "..", with no parenthesis since
	struct pfz_error *err;
};

// These return the term's id, or PFZ_NONE on failure.
static uint32_t parse_sequence(struct parser *parser);

static uint32_t fail_at(struct parser *parser, const char *at, const char *problem)
{
	pfz_error_set(parser->err, PFZ_USAGE, "bad matcher: %s", problem);
	pfz_point_at(parser->err, parser->text, (size_t)(at - parser->text));
	pfz_error_hint(parser->err, "a matcher looks like '{^parse}..{malloc}': {regex} is a "
				    "function, A,B a direct call, and A..B any call below A");
	return PFZ_NONE;
}

static uint32_t fail_limit(struct parser *parser, int limit, const char *what)
{
	pfz_error_set(parser->err, PFZ_LIMIT, "the matcher is past the limit of %d %s", limit,
		      what);
	return PFZ_NONE;
}

static const char *past_spaces(const char *at)
{
	return at + strspn(at, " \t\r\n");
}

static bool take(struct parser *parser, const char *token)
{
	parser->at = past_spaces(parser->at);
	if (!pfz_starts_with(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static uint32_t add(struct parser *parser, enum pfz_term_kind kind, uint32_t left, uint32_t right)
{
	struct pfz_matcher *matcher = parser->matcher;
	// An operand that failed is PFZ_NONE.
	if ((kind == PFZ_TERM_NOT ? left : right) == PFZ_NONE)
		return PFZ_NONE;
	if (matcher->terms.len == PFZ_MAX_MATCHER_TERMS)
		return fail_limit(parser, PFZ_MAX_MATCHER_TERMS, "terms");
	VEC_PUSH(&matcher->terms, (struct pfz_term){ kind, left, right });
	matcher->negates |= kind == PFZ_TERM_NOT;
	return (uint32_t)matcher->terms.len - 1;
}

static uint32_t parse_pattern(struct parser *parser)
{
	struct pfz_matcher *matcher = parser->matcher;
	const char *start = parser->at, *end = start;
	for (size_t open = 1; *end != '}' || --open; end++) {
		if (!*end)
			return fail_at(parser, start - 1, "this { has no }");
		open += *end == '{';
		end += *end == '\\' && end[1];
	}
	parser->at = end + 1;
	if (matcher->patterns.len == PFZ_MAX_MATCHER_PATTERNS)
		return fail_limit(parser, PFZ_MAX_MATCHER_PATTERNS, "patterns");
	size_t fault;
	struct pfz_regex *regex =
		pfz_regex_compile(start, (size_t)(end - start), &fault, parser->err);
	if (!regex) {
		if (parser->err->code == PFZ_POLICY) {
			parser->err->code = PFZ_USAGE;
			pfz_point_at(parser->err, parser->text,
				     (size_t)(start - parser->text) + fault);
		}
		return PFZ_NONE;
	}
	VEC_PUSH(&matcher->patterns, regex);
	return add(parser, PFZ_TERM_FRAME, (uint32_t)matcher->patterns.len - 1, 0);
}

// NOLINTBEGIN(misc-no-recursion): `nesting` limits the depth

static uint32_t parse_nested(struct parser *parser, uint32_t (*parse)(struct parser *),
			     bool skipping)
{
	if (parser->nesting == PFZ_MAX_MATCHER_TERMS)
		return fail_limit(parser, PFZ_MAX_MATCHER_TERMS, "terms");
	bool outer = parser->skipping;
	parser->skipping = skipping;
	parser->nesting++;
	uint32_t term = parse(parser);
	parser->nesting--;
	parser->skipping = outer;
	return term;
}

static uint32_t parse_skip(struct parser *parser, uint32_t barrier)
{
	return add(parser, PFZ_TERM_SKIP, barrier, parse_nested(parser, parse_sequence, false));
}

static uint32_t parse_unit(struct parser *parser)
{
	if (take(parser, "{"))
		return parse_pattern(parser);
	if (take(parser, ".."))
		return add(parser, PFZ_TERM_SKIP, PFZ_NONE,
			   parse_nested(parser, parse_sequence, true));
	if (take(parser, "."))
		return add(parser, PFZ_TERM_ANY, 0, 0);
	if (take(parser, "!"))
		return add(parser, PFZ_TERM_NOT, parse_nested(parser, parse_unit, parser->skipping),
			   0);
	if (!take(parser, "("))
		return fail_at(parser, parser->at, "expected {regex}, '.', '..', '!' or '(' here");
	uint32_t term = parse_nested(parser, parse_sequence, false);
	if (term != PFZ_NONE && !take(parser, ")"))
		return fail_at(parser, parser->at, "expected ',', '..', '/' or ')' here");
	return term;
}

static uint32_t parse_choice(struct parser *parser)
{
	uint32_t left = parse_unit(parser);
	const char *after = parser->at;
	if (left == PFZ_NONE || !take(parser, "/"))
		return left;
	// "..A/..B" is a choice between two searches, so the first one's operand ends here.
	if (parser->skipping && pfz_starts_with(past_spaces(parser->at), "..")) {
		parser->at = after;
		return left;
	}
	return add(parser, PFZ_TERM_EITHER, left,
		   parse_nested(parser, parse_choice, parser->skipping));
}

// In "!A..B" the "!" is no test of its own, and covers the whole of a choice: returns the A.
static uint32_t without_negation(struct pfz_term *terms, uint32_t term)
{
	if (terms[term].kind == PFZ_TERM_NOT)
		return terms[term].left;
	terms[term].left = terms[terms[term].left].left;
	return term;
}

static uint32_t parse_sequence(struct parser *parser)
{
	bool negated = *past_spaces(parser->at) == '!';
	uint32_t left = parse_choice(parser);
	if (left == PFZ_NONE)
		return left;
	if (take(parser, ","))
		return add(parser, PFZ_TERM_THEN, left,
			   parse_nested(parser, parse_sequence, parser->skipping));
	const char *dots = parser->at;
	if (!take(parser, ".."))
		return left;
	if (take(parser, "!"))
		return add(parser, PFZ_TERM_THEN, left,
			   add(parser, PFZ_TERM_NOT, parse_skip(parser, PFZ_NONE), 0));
	if (negated)
		return parse_skip(parser, without_negation(parser->matcher->terms.at, left));
	parser->at = dots; // "A..B" is "A,..B"
	return add(parser, PFZ_TERM_THEN, left,
		   parse_nested(parser, parse_sequence, parser->skipping));
}

// NOLINTEND(misc-no-recursion)

bool pfz_matcher_parse(struct pfz_matcher *matcher, const char *text, struct pfz_error *err)
{
	struct parser parser = { .matcher = matcher, .text = text, .at = text, .err = err };
	uint32_t term = parse_sequence(&parser);
	if (term != PFZ_NONE && *past_spaces(parser.at))
		term = fail_at(&parser, past_spaces(parser.at),
			       "expected ',', '..', '/' or the end here");
	return term != PFZ_NONE;
}

void pfz_matcher_fini(struct pfz_matcher *matcher)
{
	for (size_t i = 0; i < matcher->patterns.len; i++)
		pfz_regex_free(matcher->patterns.at[i]);
	free(matcher->patterns.at);
	free(matcher->terms.at);
	*matcher = (struct pfz_matcher){ 0 };
}
