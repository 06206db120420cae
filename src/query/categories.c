#include "query/categories.h"

#include <inttypes.h>
#include <strings.h>

#include "base/escape.h"
#include "base/lines.h"
#include "query/shipped.h"

#define SYNTAX                                                                                     \
	"a rule is NAME = MATCHER, as in 'gc = {^collect}', or NAME = function|module|origin REGEX"

void pfz_categories_fini(struct pfz_categories *categories)
{
	for (size_t i = 0; i < categories->rules.len; i++) {
		pfz_regex_free(categories->rules.at[i].regex);
		pfz_matcher_fini(&categories->rules.at[i].matcher);
	}
	free(categories->rules.at);
	pfz_intern_fini(&categories->names);
	*categories = (struct pfz_categories){ 0 };
}

static bool bad_rule(struct pfz_error *err, const char *problem)
{
	pfz_error_set(err, PFZ_POLICY, "%s", problem);
	return pfz_hint(err, SYNTAX);
}

static bool parse_matcher(struct pfz_category_rule *rule, const char *text, struct pfz_error *err)
{
	struct pfz_matcher *matcher = &rule->matcher;
	if (!pfz_matcher_parse(matcher, text, err)) {
		if (err->code != PFZ_USAGE)
			return false;
		err->code = PFZ_POLICY; // the fault is the file's, and not the command line's
		return pfz_hint(err, SYNTAX);
	}
	bool one_pattern = matcher->terms.len == 1 && matcher->patterns.len == 1;
	rule->test = one_pattern ? PFZ_TEST_FUNCTION : PFZ_TEST_MATCHER;
	if (one_pattern)
		rule->regex = TAKE(matcher->patterns.at[0]);
	return true;
}

static bool parse_test(struct pfz_category_rule *rule, char *text, struct pfz_error *err)
{
	static const char *const fields[] = { [PFZ_TEST_FUNCTION] = "function",
					      [PFZ_TEST_MODULE] = "module",
					      [PFZ_TEST_ORIGIN] = "origin" };
	for (size_t test = 0; test < PFZ_COUNT(fields); test++) {
		size_t len = strlen(fields[test]);
		if (strncasecmp(text, fields[test], len) != 0)
			continue;
		const char *pattern = pfz_text_trim(text + len);
		if (pattern == text + len)
			return bad_rule(err, "the field needs a space and a pattern after it");
		rule->test = (enum pfz_category_test)test;
		rule->regex = pfz_regex_new(pattern, err);
		return rule->regex != NULL;
	}
	return parse_matcher(rule, text, err);
}

static bool tells(struct pfz_regex *regex, const char *yes, const char *no)
{
	struct pfz_error ignored;
	return pfz_regex_find(regex, yes, &ignored) == PFZ_MATCH_YES &&
	       pfz_regex_find(regex, no, &ignored) == PFZ_MATCH_NO;
}

static unsigned asks_for(const struct pfz_category_rule *rule, const char *text)
{
	if (rule->test == PFZ_TEST_ORIGIN)
		return tells(rule->regex, "kernel", "symbol") ? PFZ_UNSEEN_KERNEL : 0;
	return strstr(text, "\\[blocked") || strstr(text, "\\[runnable") ? PFZ_UNSEEN_WAITS : 0;
}

unsigned pfz_category_asks_for(const struct pfz_categories *categories, uint32_t category,
			       bool wholly)
{
	unsigned any = 0, all = ~0U;
	for (size_t i = 0; i < categories->rules.len; i++) {
		if (categories->rules.at[i].category != category)
			continue;
		any |= categories->rules.at[i].asks_for;
		all &= categories->rules.at[i].asks_for;
	}
	return wholly ? any & all : any;
}

static bool parse_line(struct pfz_categories *categories, struct pfz_lines *lines,
		       struct pfz_error *err)
{
	if (strlen(lines->text) != lines->len)
		return bad_rule(err, "this is not text");
	char *test = pfz_text_trim(lines->text);
	if (!*test || *test == '#')
		return true;
	const char *name = pfz_text_trim(strsep(&test, "="));
	if (!test || !*name || *name == '{')
		return bad_rule(err, "expected a category's name and '='");
	if (strcasecmp(name, PFZ_UNCLASSIFIED) == 0 || strcasecmp(name, PFZ_TOTAL) == 0) {
		pfz_error_set(err, PFZ_POLICY, "every table has a row called %s already", name);
		return pfz_hint(err, "give the category another name");
	}
	if (categories->rules.len == PFZ_MAX_CATEGORY_RULES)
		return pfz_fail(err, PFZ_LIMIT, "the file is past the limit of %d rules",
				PFZ_MAX_CATEGORY_RULES);
	AUTO_BUF struct pfz_buf visible = { 0 };
	pfz_escape_visible(&visible, name);
	struct pfz_category_rule rule = {
		.category = pfz_intern_add(&categories->names, pfz_buf_text(&visible), visible.len),
		.line = lines->number
	};
	VEC_PUSH(&categories->rules, rule);
	struct pfz_category_rule *added = &categories->rules.at[categories->rules.len - 1];
	if (!parse_test(added, pfz_text_trim(test), err))
		return false;
	added->asks_for = asks_for(added, test);
	return true;
}

bool pfz_categories_read(struct pfz_categories *categories, struct pfz_source *source,
			 struct pfz_error *err)
{
	AUTO_LINES struct pfz_lines lines = { .source = source };
	while (pfz_lines_next(&lines, err))
		if (!parse_line(categories, &lines, err))
			return pfz_within(err, "%s:%" PRIu64, source->name, lines.number);
	if (!lines.failed && categories->rules.len)
		return true;
	if (!lines.failed)
		bad_rule(err, "there are no rules in it");
	return pfz_within(err, "%s", source->name);
}

bool pfz_categories_open(struct pfz_categories *categories, const char *name, struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	const char *text = pfz_shipped_text(pfz_category_sets, name);
	if (text)
		pfz_source_from_memory(&source, text, strlen(text), name);
	else if (!pfz_source_open(&source, name, err))
		return pfz_shipped_hint(pfz_category_sets, name, err);
	return pfz_categories_read(categories, &source, err);
}
