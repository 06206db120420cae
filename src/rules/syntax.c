#include "rules/syntax.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/lines.h"

const char *const pfz_action_words[PFZ_ACTION_COUNT] = { "keep", "pseudonym", "hide", "fold",
							 "drop" };
const char *const pfz_field_words[PFZ_FIELD_COUNT] = { "function", "module", "thread", "program" };

#define COMMENT_HINT "; a comment needs a line of its own"

void pfz_rules_fini(struct pfz_rules *rules)
{
	for (size_t i = 0; i < rules->list.len; i++) {
		pfz_regex_free(rules->list.at[i].regex);
		free(rules->list.at[i].pattern);
		free(rules->list.at[i].where);
	}
	free(rules->list.at);
	*rules = (struct pfz_rules){ 0 };
}

bool pfz_syntax_choose(const char *word, const char *const *words, size_t count, const char *what,
		       unsigned *choice, struct pfz_error *err)
{
	for (*choice = 0; *choice < count && words[*choice]; ++*choice)
		if (strcasecmp(word, words[*choice]) == 0)
			return true;
	AUTO_BUF struct pfz_buf list = { 0 };
	for (size_t i = 0; i < *choice; i++)
		pfz_buf_printf(&list, "%s%s", i ? ", " : "", words[i]);
	pfz_error_set(err, PFZ_POLICY, "unknown %s '%.60s'", what, word);
	return pfz_hint(err, "use one of: %s%s", pfz_buf_text(&list),
			strchr(word, '#') ? COMMENT_HINT : "");
}

bool pfz_syntax_count(const struct pfz_statement *setting, uint64_t *count, struct pfz_error *err)
{
	size_t digits = strspn(setting->value, "0123456789");
	if (setting->value[digits] || digits > 18) {
		pfz_error_set(err, PFZ_POLICY, "%s cannot be '%.60s'", setting->key,
			      setting->value);
		return pfz_hint(err, "give a whole number, such as 5%s",
				strchr(setting->value, '#') ? COMMENT_HINT : "");
	}
	*count = strtoull(setting->value, NULL, 10);
	return true;
}

bool pfz_syntax_take_rule(const struct pfz_statement *rule, struct pfz_rules *rules,
			  struct pfz_error *err)
{
	if (rules->list.len == PFZ_MAX_RULES)
		return pfz_fail(err, PFZ_LIMIT, "past the limit of %u rules", PFZ_MAX_RULES);
	VEC_PUSH(&rules->list, (struct pfz_rule){ rule->action, rule->field, rules->layer });
	struct pfz_rule *added = &rules->list.at[rules->list.len - 1];
	added->pattern = pfz_require_memory(strdup(rule->value));
	added->where = pfz_require_memory(strdup(rule->where));
	added->regex = pfz_regex_new(rule->value, err);
	return added->regex != NULL;
}

// The length of the word at `text`, which ends at white space or at one of `stops`.
static size_t word_length(const char *text, const char *stops)
{
	size_t len = 0;
	while (!strchr(" \t", text[len]) && !strchr(stops, text[len]) &&
	       !pfz_starts_with(text + len, "\xc2\xa0"))
		len++;
	return len;
}

// Ends the first word of `text` in place, and returns what follows it.
static char *split_word(char *text)
{
	char *end = text + word_length(text, "");
	char *rest = pfz_text_trim(end);
	*end = '\0';
	return rest;
}

static bool parse_rule(char *line, struct pfz_statement *rule, struct pfz_error *err)
{
	char *field_word = split_word(line);
	unsigned action, field;
	if (!pfz_syntax_choose(line, pfz_action_words, PFZ_ACTION_COUNT, "action", &action, err)) {
		size_t used = strlen(err->hint);
		snprintf(err->hint + used, sizeof(err->hint) - used,
			 "; or write a setting as KEY = VALUE");
		return false;
	}
	rule->value = split_word(field_word);
	if (*field_word &&
	    !pfz_syntax_choose(field_word, pfz_field_words, PFZ_FIELD_COUNT, "field", &field, err))
		return false;
	if (!*field_word || !*rule->value) {
		pfz_error_set(err, PFZ_POLICY, "the rule has no pattern");
		return pfz_hint(err, "write ACTION FIELD REGEX, such as: hide function ^acme::");
	}
	rule->action = action;
	rule->field = field;
	return true;
}

static bool parse(char *line, struct pfz_statement *statement, struct pfz_error *err)
{
	char *key_end = line + word_length(line, "=");
	char *equals = pfz_text_trim(key_end);
	if (*equals != '=')
		return parse_rule(line, statement, err);
	*key_end = '\0';
	statement->key = line;
	statement->value = pfz_text_trim(equals + 1);
	return *statement->value || pfz_fail(err, PFZ_POLICY, "'%.60s' has no value", line);
}

bool pfz_syntax_read_line(const char *line, const char *where, pfz_statement_handler *handle,
			  void *context, struct pfz_error *err)
{
	AUTO_FREE char *copy = pfz_require_memory(strdup(line));
	char *text = pfz_text_trim(copy);
	// What follows a stray break would pass for part of a pattern, and its rule would be lost.
	if (strpbrk(text, "\r\n"))
		return pfz_fail(err, PFZ_POLICY, "%s: a line break stands inside the line", where);
	struct pfz_statement statement = { .where = where };
	return (parse(text, &statement, err) && handle(&statement, context, err)) ||
	       pfz_within(err, "%s", where);
}

bool pfz_syntax_read(struct pfz_source *source, pfz_statement_handler *handle, void *context,
		     struct pfz_error *err)
{
	AUTO_LINES struct pfz_lines lines = { .source = source };
	AUTO_BUF struct pfz_buf where = { 0 };
	while (pfz_lines_next(&lines, err)) {
		pfz_buf_cut(&where, 0);
		pfz_buf_printf(&where, "%s:%" PRIu64, source->name, lines.number);
		if (strlen(lines.text) != lines.len)
			return pfz_fail(err, PFZ_POLICY, "%s: this is not text", where.data);
		const char *line = pfz_text_trim(lines.text);
		bool is_comment = *line == '#' && !strchr(line, '\r');
		if (*line && !is_comment &&
		    !pfz_syntax_read_line(line, where.data, handle, context, err))
			return false;
	}
	return !lines.failed || pfz_within(err, "%s", source->name);
}
