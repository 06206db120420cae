// Checking the rules against what came out: a rule may have met nothing, or not met enough.
#include "base/ascii.h"
#include "profile/quality.h"
#include "redact/gate.h"

#define SHORTEST_TEXT 3
#define SHORTEST_CUT_TEXT 5
#define MAX_CANDIDATES 100 // for each rule, as each costs a search of all that it removed

// The names that one rule acted on, each followed by a line break.
static void gather_names(const struct pfz_redaction *record, const struct pfz_hit *hits,
			 size_t count, struct pfz_buf *names)
{
	for (size_t i = 0; i < count; i++)
		pfz_buf_printf(names, "%s\n", pfz_intern_text(&record->hit_names, hits[i].name));
}

// The pattern, with its anchors at the edges of words in place of the ends of a name; or NULL.
static struct pfz_regex *loosen(const char *pattern)
{
	AUTO_BUF struct pfz_buf loose = { 0 };
	bool in_class = false;
	for (const char *at = pattern; *at; at++) {
		in_class = (in_class || *at == '[') && *at != ']';
		if (*at == '\\' && at[1])
			pfz_buf_add(&loose, at++, 2);
		else if (*at == '^' && !in_class)
			pfz_buf_puts(&loose, "(?<![A-Za-z0-9])");
		else if (!in_class && (pfz_starts_with(at, ".*") || pfz_starts_with(at, ".+")))
			at += at[2] == '?' || at[2] == '+' ? 2 : 1;
		else if (*at == '$' && !in_class)
			pfz_buf_puts(&loose,
				     at > pattern && strchr("*+", at[-1]) ? "" : "(?![A-Za-z0-9])");
		else
			pfz_buf_putc(&loose, *at);
	}
	struct pfz_error ignored;
	return loose.failed ? NULL : pfz_regex_new(pfz_buf_text(&loose), &ignored);
}

static bool is_label(const char *text)
{
	return pfz_is_pseudonym(text) || (*text == '[' && pfz_is_own_word(text)) ||
	       pfz_starts_with(text, PFZ_THREAD_NUMBER) || pfz_starts_with(text, "[mod-");
}

static void warn_of_survivor(struct pfz_redactor *work, const struct pfz_rule *rule,
			     const char *text, size_t len, const char *survivor)
{
	pfz_redactor_warn(
		work,
		"%s: '%.*s', which this rule removed, survives in '%.200s'; widen the rule or add one, and check with --preview",
		rule->place, (int)PFZ_MIN(len, 100), text, survivor);
}

static bool find_matched_text(struct pfz_redactor *work, const struct pfz_rule *rule,
			      const struct pfz_buf *removed)
{
	struct pfz_regex *loose = loosen(rule->pattern);
	bool found = false;
	for (uint32_t i = 0, tries = 0;
	     loose && !found && tries < MAX_CANDIDATES && i < work->to->strings.items.len; i++) {
		const char *text = pfz_text(work->to, i);
		struct pfz_error ignored; // the rule itself did finish, and this is only advice
		size_t start, end;
		if (is_label(text) || i == work->to->about.policy)
			continue;
		enum pfz_match match = pfz_regex_find(loose, text, &ignored);
		tries += match == PFZ_MATCH_ERROR;
		if (match != PFZ_MATCH_YES)
			continue;
		pfz_regex_span(loose, &start, &end);
		if (end < start + SHORTEST_TEXT)
			continue;
		tries++;
		found = memmem(pfz_buf_text(removed), removed->len, text + start, end - start);
		if (found)
			warn_of_survivor(work, rule, text + start, end - start, text);
	}
	pfz_regex_free(loose);
	return found;
}

// Whether the end of `label`, which the kernel cut short, starts a name that the rule removed, or
// the part of it that the rule matched.
static bool find_cut_text_in(struct pfz_redactor *work, const struct pfz_rule *rule,
			     const char *label, const char *removed)
{
	size_t start = 0, end = 0;
	if (strlen(label) != PFZ_MAX_THREAD_NAME || is_label(label))
		return false;
	if (pfz_regex_find(rule->regex, removed, &(struct pfz_error){ 0 }) == PFZ_MATCH_YES)
		pfz_regex_span(rule->regex, &start, &end);
	for (const char *tail = label; strlen(tail) >= SHORTEST_CUT_TEXT; tail++) {
		if (pfz_starts_with(removed + start, tail) ||
		    (tail == label && strstr(removed, tail))) {
			warn_of_survivor(work, rule, tail, strlen(tail), label);
			return true;
		}
	}
	return false;
}

static bool find_cut_text(struct pfz_redactor *work, const struct pfz_rule *rule,
			  const struct pfz_hit *hits, size_t count)
{
	const struct pfz_profile *to = work->to;
	for (size_t i = 0; i < PFZ_MIN(count, MAX_CANDIDATES); i++) {
		const char *removed = pfz_intern_text(&work->record->hit_names, hits[i].name);
		for (size_t j = 0; j < to->threads.len; j++)
			if (find_cut_text_in(work, rule, pfz_text(to, to->threads.at[j].name),
					     removed) ||
			    find_cut_text_in(work, rule, pfz_text(to, to->threads.at[j].program),
					     removed))
				return true;
	}
	return false;
}

// The length of the namespace that `text` starts with, colons and all; or 0.
static size_t scope_length(const char *text)
{
	size_t len = pfz_match_range(text, PFZ_WORD);
	return len >= SHORTEST_TEXT && pfz_starts_with(text + len, "::") ? len + 2 : 0;
}

// A module's types live on in the templates of other modules. Its own namespaces are those that no
// function which stays is in.
static void find_scopes(struct pfz_redactor *work, const struct pfz_rule *rule,
			const struct pfz_buf *removed)
{
	const struct pfz_profile *to = work->to;
	AUTO(pfz_intern_fini) struct pfz_intern gone = { 0 }, staying = { 0 };
	bool ok = true;
	for (const char *name = pfz_buf_text(removed); *name; name = strchr(name, '\n') + 1)
		ok &= pfz_intern_add(&gone, name, scope_length(name)) != PFZ_NONE;
	for (uint32_t i = 0; i < to->frames.len; i++)
		ok &= pfz_intern_add(&staying, pfz_frame_name(to, i),
				     scope_length(pfz_frame_name(to, i))) != PFZ_NONE;
	if (!ok)
		pfz_profile_out_of_memory(work->to);
	for (uint32_t i = 0; i < to->frames.len; i++) {
		const char *name = pfz_frame_name(to, i);
		for (const char *at = name; *at; at++) {
			size_t len = pfz_is_word(*at) || at[1] == ':' || *at == ':'
					     ? 0
					     : scope_length(at + 1);
			if (len && pfz_intern_find(&gone, at + 1, len) != PFZ_NONE &&
			    pfz_intern_find(&staying, at + 1, len) == PFZ_NONE) {
				warn_of_survivor(work, rule, at + 1, len, name);
				return;
			}
		}
	}
}

static void review_rule(struct pfz_redactor *work, uint32_t index, const struct pfz_hit *hits,
			size_t count)
{
	const struct pfz_rule *rule = &work->policy->rules.list.at[index];
	if (!work->judge.matched[index]) {
		pfz_redactor_warn(work, "%s: the rule '%s %s %s' matched nothing; is it a typo?",
				  rule->place, pfz_action_words[rule->action],
				  pfz_field_words[rule->field], rule->pattern);
		return;
	}
	if (!count || rule->action == PFZ_ACTION_KEEP || rule->action == PFZ_ACTION_FOLD)
		return;
	AUTO_BUF struct pfz_buf removed = { 0 };
	gather_names(work->record, hits, count, &removed);
	if (removed.failed)
		pfz_profile_out_of_memory(work->to);
	else if (!find_matched_text(work, rule, &removed) &&
		 !find_cut_text(work, rule, hits, count) && rule->field == PFZ_FIELD_MODULE)
		find_scopes(work, rule, &removed);
}

// A system library's unnamed callers are left out of the count: one starts nearly every thread.
static void review_unseen(struct pfz_redactor *work)
{
	const struct pfz_profile *raw = work->raw;
	if (!memchr(work->unseen, 1, raw->frames.len))
		return;
	AUTO_FREE uint32_t *homes =
		pfz_array(raw->tree.nodes.len, sizeof(*homes)); // a module, or 0
	AUTO_FREE uint64_t *samples = pfz_array(raw->modules.len, sizeof(*samples));
	if (!homes || !samples) {
		pfz_profile_out_of_memory(work->to);
		return;
	}
	for (size_t i = 1; i < raw->tree.nodes.len; i++) {
		const struct pfz_node *node = &raw->tree.nodes.at[i];
		uint32_t kind = pfz_frame_module(raw, node->key)->flags &
				(PFZ_MODULE_SYSTEM | PFZ_MODULE_PROGRAM);
		homes[i] = work->unseen[node->key] && kind != PFZ_MODULE_SYSTEM
				   ? raw->frames.at[node->key].module
				   : homes[node->parent];
	}
	uint64_t total = 0;
	uint32_t most = PFZ_NO_MODULE;
	for (const struct pfz_stack *stack = raw->stacks.at;
	     stack < raw->stacks.at + raw->stacks.len; stack++) {
		uint32_t leaf = raw->tree.nodes.at[stack->node].key, home = homes[stack->node];
		home = stack->node != PFZ_ROOT && work->unseen[leaf] ? raw->frames.at[leaf].module
								     : home;
		if (home == PFZ_NO_MODULE || work->plan.threads[stack->thread].instead)
			continue;
		total = pfz_add_saturating(total, stack->samples);
		samples[home] = pfz_add_saturating(samples[home], stack->samples);
		most = samples[home] > samples[most] ? home : most;
	}
	if (total)
		pfz_redactor_warn(
			work,
			"function rules could not see %.1f%% of the samples, which ran in or under code without names, most in %.100s. That code leaves as its module alone. Give its debug files with --debug-dir, or add a 'keep module' rule if all of it may be named",
			PFZ_MAX(0.1, pfz_percent(total, pfz_profile_samples(raw))),
			pfz_text(raw, raw->modules.at[most].name));
}

static int compare_hits(const void *left, const void *right)
{
	const struct pfz_hit *one = left, *other = right;
	return PFZ_COMPARE(pfz_pair(one->rule, one->name), pfz_pair(other->rule, other->name));
}

bool pfz_review_rules(struct pfz_redactor *work, struct pfz_error *err)
{
	struct pfz_redaction *record = work->record;
	VEC_SORT(&record->hits, compare_hits);
	size_t distinct = 0;
	for (size_t i = 0; i < record->hits.len; i++)
		if (!distinct || compare_hits(&record->hits.at[distinct - 1], &record->hits.at[i]))
			record->hits.at[distinct++] = record->hits.at[i];
	record->hits.len = distinct;
	if (work->checks)
		return true;
	review_unseen(work);
	size_t end = 0;
	for (uint32_t rule = 0; rule < work->policy->rules.list.len; rule++) {
		size_t start = end;
		while (end < distinct && record->hits.at[end].rule == rule)
			end++;
		review_rule(work, rule, end > start ? &record->hits.at[start] : NULL, end - start);
		if (!pfz_check_spelling(work, rule, err))
			return false;
	}
	return true;
}
