// The rules of a view: reading them, and applying them to a profile.
#include "profile/copy.h"
#include "rules/reshape.h"
#include "rules/syntax.h"

bool pfz_rules_add(struct pfz_rules *rules, enum pfz_action action, enum pfz_field field,
		   const char *pattern, const char *where, struct pfz_error *err)
{
	struct pfz_statement rule = {
		.action = action, .field = field, .value = pattern, .where = where
	};
	return pfz_syntax_take_rule(&rule, rules, err) || pfz_within(err, "%s", where);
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
	pfz_source_from_memory(&source, text, strlen(text), name);
	return pfz_syntax_read(&source, take, rules, err);
}

static void plan_thread(struct pfz_reshape *plan, struct pfz_judge *judge, struct pfz_profile *to,
			uint32_t id)
{
	struct pfz_thread thread = plan->from->threads.at[id];
	const char *program = pfz_text(plan->from, thread.program);
	const char *name = pfz_text(plan->from, thread.name);
	struct pfz_thread_verdicts verdicts = pfz_judge_thread(judge, program, name, false);
	if (pfz_verdict_removes(&verdicts.program))
		program = PFZ_PROGRAM_UNKNOWN;
	thread.program = pfz_profile_string(to, program);
	thread.name = pfz_profile_string(to, pfz_verdict_removes(&verdicts.name) ? "" : name);
	plan->threads[id].thread = pfz_profile_thread(to, thread);
	if (pfz_verdict_says(&verdicts.stacks, PFZ_ACTION_DROP))
		plan->threads[id].instead = PFZ_MARK_REDACTED;
	else if (pfz_verdict_says(&verdicts.stacks, PFZ_ACTION_FOLD))
		plan->threads[id].instead = plan->emptied;
}

static void plan_frame(struct pfz_reshape *plan, struct pfz_judge *judge, struct pfz_profile *to,
		       uint32_t id)
{
	const struct pfz_profile *from = plan->from;
	const char *module = pfz_text(from, pfz_frame_module(from, id)->name);
	struct pfz_verdict verdict =
		pfz_verdict_join(pfz_judge(judge, PFZ_FIELD_FUNCTION, pfz_frame_name(from, id)),
				 pfz_judge(judge, PFZ_FIELD_MODULE, module));
	const char *alias = pfz_text(from, from->frames.at[id].alias);
	verdict = pfz_verdict_join(verdict, pfz_judge(judge, PFZ_FIELD_FUNCTION, alias));
	if (pfz_reshape_obey(&plan->frames[id], &verdict))
		plan->frames[id].frame = pfz_copy_frame(to, from, id);
}

struct pfz_profile *pfz_rules_apply(const struct pfz_rules *rules, const struct pfz_profile *from,
				    bool *matched, struct pfz_error *err)
{
	AUTO_JUDGE struct pfz_judge judge = { .rules = rules };
	AUTO_RESHAPE struct pfz_reshape plan = { 0 };
	AUTO_PROFILE struct pfz_profile *to = pfz_profile_new_like(from, err);
	if (!to)
		return NULL;
	pfz_reshape_init(&plan, from);
	judge.matched = matched;
	plan.emptied = PFZ_MARK_OTHER;
	plan.collapse_recursion = rules->collapse_recursion;
	for (uint32_t id = 0; id < from->threads.len; id++)
		plan_thread(&plan, &judge, to, id);
	pfz_reshape_reach(&plan);
	for (uint32_t id = 0; id < from->frames.len; id++)
		if (plan.frames[id].used)
			plan_frame(&plan, &judge, to, id);
	if (!pfz_judge_check(&judge, err) || !pfz_reshape_run(&plan, to, err) ||
	    !pfz_reshape_prune(&plan, &to, rules->min_samples, err))
		return NULL;
	return TAKE(to);
}
