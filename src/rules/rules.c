// Gathering the rules of a view.
#include "rules/rules.h"

#include "rules/syntax.h"

void pfz_rules_fini(struct pfz_rules *rules)
{
	for (size_t i = 0; i < rules->list.len; i++) {
		pfz_regex_free(rules->list.at[i].regex);
		free(rules->list.at[i].pattern);
		free(rules->list.at[i].place);
	}
	free(rules->list.at);
	*rules = (struct pfz_rules){ 0 };
}

bool pfz_rules_add(struct pfz_rules *rules, enum pfz_action action, enum pfz_field field,
		   const char *pattern, const char *place, struct pfz_error *err)
{
	struct pfz_statement rule = {
		.action = action, .field = field, .value = pattern, .place = place
	};
	return pfz_syntax_take_rule(&rule, rules, err) || pfz_within(err, "%s", place);
}

static bool take_setting(const struct pfz_statement *setting, struct pfz_rules *rules,
			 struct pfz_error *err)
{
	static const char *const keys[] = { "min-samples", "recursion" };
	static const char *const ways[] = { "keep", "collapse" };
	unsigned key, way;
	if (!pfz_syntax_choose(setting->key, keys, PFZ_COUNT(keys), "key", &key, err))
		return false;
	if (key == 0)
		return pfz_syntax_count(setting, &rules->min_samples, err);
	if (!pfz_syntax_choose(setting->value, ways, PFZ_COUNT(ways), "value", &way, err))
		return false;
	rules->collapse_recursion = way == 1;
	return true;
}

static bool take(const struct pfz_statement *statement, void *rules, struct pfz_error *err)
{
	if (statement->key)
		return take_setting(statement, rules, err);
	if (statement->action != PFZ_ACTION_PSEUDONYM)
		return pfz_syntax_take_rule(statement, rules, err);
	pfz_error_set(err, PFZ_POLICY, "a view makes no pseudonyms");
	return pfz_hint(err, "to tighten a bundle, give it and this rule to pfbundle");
}

bool pfz_rules_read_file(struct pfz_rules *rules, const char *path, struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	return pfz_source_open(&source, path, err) && pfz_syntax_read(&source, take, rules, err);
}

bool pfz_rules_read_text(struct pfz_rules *rules, const char *name, const char *text,
			 struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	return pfz_source_from_memory(&source, text, strlen(text), name, err) &&
	       pfz_syntax_read(&source, take, rules, err);
}
