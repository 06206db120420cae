// Finding a rule that does not say what it was plainly meant to. Left alone, it would hide nothing.
#include "audit/audit.h"
#include <strings.h>

#include "base/ascii.h"
#include "base/span.h"
#include "profile/module.h"

#define SPECIAL "\\^$.|?*+()[]{}"
#define AS_WRITTEN "(?#exact)" // a comment to PCRE, by which the user says that a rule has no typo
#define SHORTEST_WORD 3	       // in a pattern, to be tried in another letter case
#define SHORTEST_SLIP 5	       // the same, to be tried with one letter changed
#define LONG_WORD 8 // such a word is not alike by chance, even in the middle of a longer one

struct trial {
	const struct pfz_redaction *log;
	const struct pfz_rule *rule;
	struct pfz_buf pattern;
	const char *met; // a name that `pattern` matches, and the rule does not
};

// Whether another rule does to the name what this one would, or keeps it on purpose.
static bool is_settled(const struct trial *trial, uint32_t name)
{
	const struct pfz_verdict *verdict =
		&trial->log->judge.fields[trial->rule->field].verdicts.at[name];
	return pfz_verdict_says(verdict, trial->rule->action) ||
	       (pfz_verdict_says(verdict, PFZ_ACTION_KEEP) >> trial->rule->layer & 1);
}

// Each name is tried as the rule saw it.
static bool meets_more(struct trial *trial)
{
	const struct pfz_intern *names = &trial->log->judge.fields[trial->rule->field].names;
	struct pfz_error ignored; // a guess that does not compile or finish is simply wrong
	if (!trial->pattern.len || strcmp(trial->pattern.data, trial->rule->pattern) == 0)
		return false;
	struct pfz_regex *regex = pfz_regex_new(trial->pattern.data, &ignored);
	enum pfz_match match = regex ? PFZ_MATCH_NO : PFZ_MATCH_ERROR;
	for (uint32_t i = 0; match != PFZ_MATCH_ERROR && !trial->met && i < names->items.len; i++) {
		const char *name = pfz_intern_text(names, i);
		match = pfz_regex_find(regex, name, &ignored);
		if (match == PFZ_MATCH_YES && !pfz_is_own_word(name) && !pfz_is_label(name) &&
		    !is_settled(trial, i) &&
		    pfz_regex_find(trial->rule->regex, name, &ignored) == PFZ_MATCH_NO)
			trial->met = name;
	}
	pfz_regex_free(regex);
	return trial->met;
}

static struct span without_comment(struct span text)
{
	struct span rest;
	span_split(text, " #", &text, &rest);
	span_split(text, "\t#", &text, &rest);
	return span_trim(text);
}

static struct span without_quotes(struct span text)
{
	static const char *const pairs[][2] = { { "\"", "\"" },		{ "'", "'" },
						{ "`", "`" },		{ "/", "/" },
						{ "\u201c", "\u201d" }, { "\u2018", "\u2019" } };
	for (size_t i = 0; i < PFZ_COUNT(pairs); i++) {
		struct span inside = text;
		if (span_take(&inside, pairs[i][0]) && span_drop(&inside, pairs[i][1]) &&
		    inside.len)
			return inside;
	}
	return text;
}

enum reading {
	AS_PATTERN,
	AS_GLOB,
	AS_TEXT,
	AS_FUNCTION,   // text, less a parameter list
	AS_CUT_THREAD, // text, of which the kernel keeps 15 bytes
	READING_COUNT,
};

// False if `text` cannot be read that way.
static bool spell(struct pfz_buf *out, struct span text, enum reading reading, enum pfz_field field)
{
	struct span rest;
	if (reading == AS_PATTERN) {
		pfz_buf_add(out, text.at, text.len);
		return true;
	}
	pfz_buf_puts(out, span_take(&text, "^") ? "^" : "");
	bool ends = span_drop(&text, "$");
	if (span_find(text, "\\") || span_find(text, ".*") || span_find(text, "|") ||
	    (reading == AS_FUNCTION &&
	     (field != PFZ_FIELD_FUNCTION || !span_split(text, "(", &text, &rest) || text.len < 3 ||
	      *rest.at == '?' || span_ends(text, "_") || span_ends(text, ":"))) ||
	    (reading == AS_CUT_THREAD &&
	     (field < PFZ_FIELD_THREAD || text.len <= PFZ_MAX_THREAD_NAME)))
		return false;
	text.len = reading == AS_CUT_THREAD ? PFZ_MAX_THREAD_NAME : text.len;
	for (size_t i = 0; i < text.len; i++) {
		char c = text.at[i];
		if (reading == AS_GLOB && is_one_of(c, "*?"))
			pfz_buf_puts(out, c == '*' ? ".*" : ".");
		else
			pfz_buf_printf(out, "%s%c", is_one_of(c, SPECIAL) ? "\\" : "", c);
	}
	pfz_buf_puts(out, ends || reading == AS_FUNCTION ? "$" : "");
	return true;
}

static bool try_readings(struct trial *trial, struct span text, size_t count)
{
	for (int any_case = 0; any_case < (count > 1 ? 2 : 1); any_case++) {
		for (enum reading reading = 0; reading < count; reading++) {
			pfz_buf_cut(&trial->pattern, 0);
			pfz_buf_puts(&trial->pattern, any_case ? "(?i)" : "");
			if (text.len && spell(&trial->pattern, text, reading, trial->rule->field) &&
			    meets_more(trial))
				return true;
		}
	}
	return false;
}

// Removes and returns the next run of letters, digits and punctuation that stands for itself.
static struct span take_word(const char **pattern)
{
	const char *at = *pattern;
	while (*at && !pfz_is_alnum(*at) && *at != '_') {
		if (*at == '\\' && at[1])
			at += 2;
		else if (*at == '[' || *at == '{')
			at += strcspn(at, "]}");
		else if (pfz_starts_with(at, "(?"))
			at += strcspn(at, ":=!>)");
		else
			at++;
	}
	const char *start = at;
	while (pfz_is_alnum(*at) || is_one_of(*at, "_:-"))
		at++;
	*pattern = at;
	return span_between(start, at > start && is_one_of(*at, "?*+{") ? at - 1 : at);
}

// Whether the two differ by one letter at most: added, dropped, changed, or swapped with the next.
static bool is_one_slip_from(struct span one, struct span other)
{
	while (one.len && other.len && pfz_to_lower(*one.at) == pfz_to_lower(*other.at)) {
		one = span_after(one, 1);
		other = span_after(other, 1);
	}
	while (one.len && other.len &&
	       pfz_to_lower(one.at[one.len - 1]) == pfz_to_lower(other.at[other.len - 1])) {
		one.len--;
		other.len--;
	}
	return (one.len < 2 && other.len < 2) ||
	       (one.len == 2 && other.len == 2 &&
		pfz_to_lower(one.at[0]) == pfz_to_lower(other.at[1]) &&
		pfz_to_lower(one.at[1]) == pfz_to_lower(other.at[0]));
}

static bool is_word_edge(const char *name, const char *at)
{
	return at == name || !pfz_is_alnum(at[-1]) || !pfz_is_alnum(*at) ||
	       (pfz_is_lower(at[-1]) && pfz_is_upper(*at)) ||
	       (at == name + 3 && pfz_starts_with(name, "lib"));
}

static bool has_text(const char *name, struct span text)
{
	for (; *name; name++)
		if (pfz_to_lower(*name) == pfz_to_lower(*text.at) &&
		    strncasecmp(name, text.at, text.len) == 0)
			return true;
	return false;
}

// Whether `part` of a name is what `word`, in the rule's pattern, may have been meant to say.
static bool is_near(const struct trial *trial, struct span word, struct span part)
{
	if (word.len == part.len && strncasecmp(word.at, part.at, word.len) == 0)
		return !strstr(trial->rule->pattern, "(?-i)");
	// A short word must have more of the pattern around it.
	return word.len + (strlen(trial->rule->pattern) > word.len + 1) >= SHORTEST_SLIP &&
	       is_one_slip_from(word, part);
}

// Tries the pattern with `word` replaced by each part of the name that is near to it.
static bool try_name(struct trial *trial, struct span word, const char *name)
{
	// One slip leaves one half of the word whole, which is quick to look for.
	if (!has_text(name, (struct span){ word.at, word.len / 2 }) &&
	    !has_text(name, span_after(word, word.len / 2 + 1)))
		return false;
	const size_t lengths[] = { word.len, word.len + 1, word.len - 1 }, whole = strlen(name);
	for (size_t i = 0; i < PFZ_COUNT(lengths); i++) {
		for (size_t at = 0; at + lengths[i] <= whole; at++) {
			struct span part = { name + at, lengths[i] };
			bool is_whole =
				is_word_edge(name, part.at) && is_word_edge(name, span_end(part));
			if ((!is_whole && word.len < LONG_WORD) || !is_near(trial, word, part))
				continue;
			pfz_buf_cut(&trial->pattern, 0);
			pfz_buf_add(&trial->pattern, trial->rule->pattern,
				    (size_t)(word.at - trial->rule->pattern));
			if (!spell(&trial->pattern, part, AS_TEXT, trial->rule->field))
				continue;
			pfz_buf_puts(&trial->pattern, span_end(word));
			struct pfz_error ignored;
			struct pfz_regex *regex = pfz_regex_new(trial->pattern.data, &ignored);
			bool met = regex && pfz_regex_find(regex, name, &ignored) == PFZ_MATCH_YES;
			pfz_regex_free(regex);
			if (met)
				return true;
		}
	}
	return false;
}

static bool matches(const struct trial *trial, const char *name)
{
	return pfz_regex_find(trial->rule->regex, name, &(struct pfz_error){ 0 }) != PFZ_MATCH_NO;
}

// A word of the pattern is suspect if it is in no name that the rule matched. So one misspelt
// choice is found even while the others match.
static bool try_word(struct trial *trial, struct span word)
{
	const struct pfz_intern *names = &trial->log->judge.fields[trial->rule->field].names;
	for (uint32_t i = 0; i < names->items.len; i++)
		if (has_text(pfz_intern_text(names, i), word) &&
		    matches(trial, pfz_intern_text(names, i)))
			return false;
	for (uint32_t i = 0; !trial->met && i < names->items.len; i++) {
		const char *name = pfz_intern_text(names, i);
		if (!is_settled(trial, i) && try_name(trial, word, name) && !matches(trial, name) &&
		    !pfz_is_own_word(name) && !pfz_is_label(name))
			trial->met = name;
	}
	return trial->met;
}

static bool try_slips(struct trial *trial)
{
	for (const char *rest = trial->rule->pattern; *rest;) {
		struct span word = take_word(&rest);
		if (word.len >= SHORTEST_WORD && try_word(trial, word))
			return true;
	}
	return false;
}

// A rule sees a file's base name, and never its directory.
static bool try_paths(struct trial *trial, struct span text)
{
	const struct pfz_profile *raw = trial->log->raw;
	if (!span_find(text, "/") ||
	    (trial->rule->field != PFZ_FIELD_MODULE && trial->rule->field != PFZ_FIELD_PROGRAM))
		return false;
	for (size_t i = 0; i < raw->modules.len; i++) {
		const struct pfz_module *module = &raw->modules.at[i];
		if (pfz_regex_find(trial->rule->regex, pfz_text(raw, module->path),
				   &(struct pfz_error){ 0 }) != PFZ_MATCH_YES)
			continue;
		pfz_buf_cut(&trial->pattern, 0);
		if (spell(&trial->pattern, span_of(pfz_text(raw, module->name)), AS_TEXT,
			  PFZ_FIELD_MODULE) &&
		    meets_more(trial))
			return true;
	}
	struct span base = span_base_name(text);
	return !span_is(base, "*") && !span_is(base, ".*") &&
	       try_readings(trial, base, READING_COUNT);
}

// Whether `rule` matches a name that was judged in `field`, and that no rule for that field met.
static bool would_meet(const struct pfz_redaction *log, const struct pfz_rule *rule,
		       enum pfz_field field, const char *name)
{
	const struct pfz_judged *judged = &log->judge.fields[field];
	uint32_t id = pfz_intern_find(&judged->names, name, strlen(name));
	return id < judged->verdicts.len && !pfz_is_label(name) &&
	       memcmp(&judged->verdicts.at[id], &(struct pfz_verdict){ 0 },
		      sizeof(struct pfz_verdict)) == 0 &&
	       pfz_regex_find(rule->regex, name, &(struct pfz_error){ 0 }) == PFZ_MATCH_YES;
}

// Text often names no programs. What a rule for one was meant for is then a thread, a root of
// folded text or an executable, and `*field` becomes the one that would see it. NULL if there is
// none.
static const char *find_lost_program(const struct pfz_redaction *log, uint32_t index,
				     enum pfz_field *field)
{
	const struct pfz_profile *raw = log->raw;
	const struct pfz_rule *rule = &log->policy->rules.list.at[index];
	const struct pfz_intern *roots = &log->judge.fields[PFZ_FIELD_THREAD].names;
	bool any = false;
	*field = PFZ_FIELD_THREAD;
	for (size_t i = 0; i < raw->threads.len; i++) {
		const char *program = pfz_text(raw, raw->threads.at[i].program);
		const char *name = pfz_text(raw, raw->threads.at[i].name);
		if (log->left_out[i] || (*program && (strcmp(program, PFZ_PROGRAM_UNKNOWN) != 0 ||
						      pfz_rule_means_label(rule, program))))
			continue;
		if (would_meet(log, rule, *field, name))
			return name;
		any = true;
	}
	if (!any || log->judge.matched[index])
		return NULL;
	for (uint32_t i = 0; i < roots->items.len; i++)
		if (would_meet(log, rule, *field, pfz_intern_text(roots, i)))
			return pfz_intern_text(roots, i);
	*field = PFZ_FIELD_MODULE;
	for (const struct pfz_module *it = raw->modules.at; it < raw->modules.at + raw->modules.len;
	     it++)
		if (!pfz_path_is_library(pfz_text(raw, it->name)) &&
		    would_meet(log, rule, *field, pfz_text(raw, it->name)))
			return pfz_text(raw, it->name);
	return NULL;
}

static bool check_field(const struct pfz_redaction *log, uint32_t index, struct pfz_error *err)
{
	const struct pfz_rule *rule = &log->policy->rules.list.at[index];
	enum pfz_field field;
	const char *name = rule->field == PFZ_FIELD_PROGRAM && rule->action != PFZ_ACTION_KEEP
				   ? find_lost_program(log, index, &field)
				   : NULL;
	if (!name)
		return true;
	const char *action = pfz_action_words[rule->action];
	pfz_error_set(
		err, PFZ_POLICY,
		"%s: the input does not say which program ran, so the rule '%s program %s' misses the %s '%.200s'",
		rule->where, action, rule->pattern, pfz_field_words[field], name);
	bool renames = field == PFZ_FIELD_MODULE && rule->action == PFZ_ACTION_HIDE;
	return pfz_hint(err, "add: %s %s %s",
			renames ? pfz_action_words[PFZ_ACTION_PSEUDONYM] : action,
			pfz_field_words[field], rule->pattern);
}

bool pfz_check_spelling(const struct pfz_redaction *log, uint32_t index, struct pfz_error *err)
{
	const struct pfz_rule *rule = &log->policy->rules.list.at[index];
	struct trial trial = { .log = log, .rule = rule };
	if (pfz_starts_with(rule->pattern, AS_WRITTEN))
		return check_field(log, index, err);
	struct span text = without_quotes(without_comment(span_of(rule->pattern)));
	// A comment or quotes can spoil one choice of a pattern, while another still matches.
	bool misspelt = log->judge.matched[index] ? try_readings(&trial, text, 1)
						  : try_readings(&trial, text, READING_COUNT) ||
							    try_paths(&trial, text);
	misspelt = misspelt || try_slips(&trial);
	const char *action = pfz_action_words[rule->action], *field = pfz_field_words[rule->field];
	if (misspelt) {
		pfz_error_set(err, PFZ_POLICY,
			      "%s: as it is written, the rule '%s %s %s' misses '%.200s'",
			      rule->where, action, field, rule->pattern, trial.met);
		pfz_error_hint(
			err,
			"write: %s %s %s\n%sor, if the rule is meant as it is, start its pattern with " AS_WRITTEN,
			action, field, trial.pattern.data,
			strchr(rule->pattern, '#') ? "a comment needs a line of its own;\n" : "");
	}
	pfz_buf_fini(&trial.pattern);
	return !misspelt && check_field(log, index, err);
}
