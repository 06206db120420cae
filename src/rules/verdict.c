#include "rules/verdict.h"
#include "profile/shorten.h"

void pfz_judge_fini(struct pfz_judge *judge)
{
	for (size_t i = 0; i < PFZ_FIELD_COUNT; i++) {
		pfz_intern_fini(&judge->fields[i].names);
		free(judge->fields[i].verdicts.at);
	}
}

bool pfz_judge_check(const struct pfz_judge *judge, struct pfz_error *err)
{
	if (judge->fault.code == PFZ_OK)
		return true;
	*err = judge->fault;
	return false;
}

static uint16_t earlier(uint16_t one, uint16_t other)
{
	return one && (!other || one < other) ? one : other;
}

// Every rule runs, even after a `keep`, so that one that cannot finish always shows.
static struct pfz_verdict run_rules(struct pfz_judge *judge, enum pfz_field field, const char *name,
				    bool is_label)
{
	struct pfz_verdict verdict = { 0 };
	is_label = judge->spares_labels && (is_label || pfz_is_label(name));
	for (uint32_t i = 0; i < judge->rules->list.len; i++) {
		const struct pfz_rule *rule = &judge->rules->list.at[i];
		if (rule->field != field)
			continue;
		enum pfz_match match = pfz_regex_find(rule->regex, name,
						      judge->fails_closed ? &(struct pfz_error){ 0 }
									  : &judge->fault);
		if (match == PFZ_MATCH_ERROR && judge->fails_closed)
			match = rule->action == PFZ_ACTION_KEEP ? PFZ_MATCH_NO : PFZ_MATCH_YES;
		if (match == PFZ_MATCH_ERROR) {
			pfz_error_prefix(&judge->fault, "%s", rule->where);
			break;
		}
		if (match == PFZ_MATCH_NO || (is_label && !pfz_rule_means_label(rule, name)))
			continue;
		uint16_t *first = &verdict.first[rule->layer][rule->action];
		*first = earlier(*first, (uint16_t)(i + 1));
		if (judge->matched)
			judge->matched[i] = true;
	}
	return verdict;
}

struct pfz_verdict pfz_judge(struct pfz_judge *judge, enum pfz_field field, const char *name)
{
	if (!judge->rules->list.len || !*name || judge->fault.code != PFZ_OK)
		return (struct pfz_verdict){ 0 };
	struct pfz_judged *judged = &judge->fields[field];
	uint32_t id = pfz_intern_add(&judged->names, name, strlen(name));
	if (id < judged->verdicts.len)
		return judged->verdicts.at[id];
	struct pfz_verdict verdict = run_rules(judge, field, name, false);
	// A rule for `parse` also holds for the compiler's `parse.cold`.
	struct span written = pfz_symbol_as_written(span_of(name));
	if (field == PFZ_FIELD_FUNCTION && !span_is(written, name)) {
		AUTO_FREE char *plain = pfz_require_memory(strndup(written.at, written.len));
		verdict = pfz_verdict_join(verdict, run_rules(judge, field, plain, false));
	}
	VEC_PUSH(&judged->verdicts, verdict);
	return verdict;
}

struct pfz_thread_verdicts pfz_judge_thread(struct pfz_judge *judge, const char *program,
					    const char *name, bool is_label)
{
	struct pfz_thread_verdicts verdicts = {
		.program = pfz_judge(judge, PFZ_FIELD_PROGRAM, program),
		.name = is_label ? run_rules(judge, PFZ_FIELD_THREAD, name, true)
				 : pfz_judge(judge, PFZ_FIELD_THREAD, name),
	};
	verdicts.stacks = pfz_verdict_join(verdicts.program, verdicts.name);
	// A kept program shields its threads from later rules. A kept thread shields its stacks,
	// but not the program's name, which its other threads bear too.
	unsigned dropping = pfz_verdict_says(&verdicts.stacks, PFZ_ACTION_DROP) &
			    pfz_verdict_says(&verdicts.program, PFZ_ACTION_DROP);
	for (unsigned layer = 0; layer < PFZ_MAX_LAYERS; layer++) {
		uint16_t *first = verdicts.name.first[layer];
		first[PFZ_ACTION_KEEP] = verdicts.stacks.first[layer][PFZ_ACTION_KEEP];
		if (dropping >> layer & 1)
			first[PFZ_ACTION_DROP] = verdicts.stacks.first[layer][PFZ_ACTION_DROP];
	}
	return verdicts;
}

struct pfz_verdict pfz_verdict_join(struct pfz_verdict one, struct pfz_verdict other)
{
	for (size_t layer = 0; layer < PFZ_MAX_LAYERS; layer++)
		for (size_t i = 0; i < PFZ_ACTION_COUNT; i++)
			one.first[layer][i] = earlier(one.first[layer][i], other.first[layer][i]);
	return one;
}
