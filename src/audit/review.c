// Checking the rules against what came out: text may have survived a rule, or been unseen by it.
#include "audit/audit.h"
#include "base/ascii.h"
#include "profile/quality.h"

#define SHORTEST_TEXT 3
#define SHORTEST_CUT_TEXT 5
#define MAX_CANDIDATES 100 // for each rule, as each costs a search of all that it removed

// The review only reads the log. Its advice joins the log's warnings afterwards.
struct review {
	const struct pfz_redaction *log;
	struct pfz_buf advice; // each warning ends in a NUL
};

#define advise(review, ...)                                                                        \
	(pfz_buf_printf(&(review)->advice, __VA_ARGS__), pfz_buf_putc(&(review)->advice, '\0'))

// The names that one rule acted on, each followed by a line break.
static void gather_names(const struct review *review, const struct pfz_hit *hits, size_t count,
			 struct pfz_buf *names)
{
	for (size_t i = 0; i < count; i++)
		pfz_buf_printf(names, "%s\n",
			       pfz_intern_text(&review->log->hit_names, hits[i].name));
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
	return pfz_regex_new(pfz_buf_text(&loose), &ignored);
}

static bool is_label(const char *text)
{
	return pfz_is_pseudonym(text) || (*text == '[' && pfz_is_own_word(text)) ||
	       pfz_starts_with(text, PFZ_THREAD_NUMBER) || pfz_starts_with(text, "[mod-");
}

static void warn_of_survivor(struct review *review, const struct pfz_rule *rule, const char *text,
			     size_t len, const char *survivor)
{
	advise(review,
	       "%s: '%.*s', which this rule removed, survives in '%.200s'; widen the rule or add one, and check with --preview",
	       rule->where, (int)PFZ_MIN(len, 100), text, survivor);
}

static bool find_matched_text(struct review *review, const struct pfz_rule *rule,
			      const struct pfz_buf *removed)
{
	struct pfz_regex *loose = loosen(rule->pattern);
	bool found = false;
	for (uint32_t i = 0, tries = 0;
	     loose && !found && tries < MAX_CANDIDATES && i < review->log->safe->strings.items.len;
	     i++) {
		const char *text = pfz_text(review->log->safe, i);
		struct pfz_error ignored; // the rule itself did finish, and this is only advice
		size_t start, end;
		if (is_label(text) || i == review->log->safe->about.policy)
			continue;
		enum pfz_match match = pfz_regex_find(loose, text, &ignored);
		tries += match == PFZ_MATCH_ERROR;
		if (match != PFZ_MATCH_YES)
			continue;
		pfz_regex_match_range(loose, &start, &end);
		if (end < start + SHORTEST_TEXT)
			continue;
		tries++;
		found = memmem(pfz_buf_text(removed), removed->len, text + start, end - start);
		if (found)
			warn_of_survivor(review, rule, text + start, end - start, text);
	}
	pfz_regex_free(loose);
	return found;
}

// Whether the end of `label`, which the kernel cut short, starts a name that the rule removed, or
// the part of it that the rule matched.
static bool find_cut_text_in(struct review *review, const struct pfz_rule *rule, const char *label,
			     const char *removed)
{
	size_t start = 0, end = 0;
	if (strlen(label) != PFZ_MAX_THREAD_NAME || is_label(label))
		return false;
	if (pfz_regex_find(rule->regex, removed, &(struct pfz_error){ 0 }) == PFZ_MATCH_YES)
		pfz_regex_match_range(rule->regex, &start, &end);
	for (const char *tail = label; strlen(tail) >= SHORTEST_CUT_TEXT; tail++) {
		if (pfz_starts_with(removed + start, tail) ||
		    (tail == label && strstr(removed, tail))) {
			warn_of_survivor(review, rule, tail, strlen(tail), label);
			return true;
		}
	}
	return false;
}

static bool find_cut_text(struct review *review, const struct pfz_rule *rule,
			  const struct pfz_hit *hits, size_t count)
{
	const struct pfz_profile *to = review->log->safe;
	for (size_t i = 0; i < PFZ_MIN(count, MAX_CANDIDATES); i++) {
		const char *removed = pfz_intern_text(&review->log->hit_names, hits[i].name);
		for (size_t j = 0; j < to->threads.len; j++)
			if (find_cut_text_in(review, rule, pfz_text(to, to->threads.at[j].name),
					     removed) ||
			    find_cut_text_in(review, rule, pfz_text(to, to->threads.at[j].program),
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

// A hidden module's types can survive as template arguments in other modules. A namespace counts as
// the hidden module's if none of the functions that stay is in it.
static void find_scopes(struct review *review, const struct pfz_rule *rule,
			const struct pfz_buf *removed)
{
	const struct pfz_profile *to = review->log->safe;
	AUTO(pfz_intern_fini) struct pfz_intern gone = { 0 }, staying = { 0 };
	for (const char *name = pfz_buf_text(removed); *name; name = strchr(name, '\n') + 1)
		pfz_intern_add(&gone, name, scope_length(name));
	for (uint32_t i = 0; i < to->frames.len; i++)
		pfz_intern_add(&staying, pfz_frame_name(to, i),
			       scope_length(pfz_frame_name(to, i)));
	for (uint32_t i = 0; i < to->frames.len; i++) {
		const char *name = pfz_frame_name(to, i);
		for (const char *at = name; *at; at++) {
			size_t len = pfz_is_word(*at) || at[1] == ':' || *at == ':'
					     ? 0
					     : scope_length(at + 1);
			if (len && pfz_intern_find(&gone, at + 1, len) != PFZ_NONE &&
			    pfz_intern_find(&staying, at + 1, len) == PFZ_NONE) {
				warn_of_survivor(review, rule, at + 1, len, name);
				return;
			}
		}
	}
}

static void review_rule(struct review *review, uint32_t index, const struct pfz_hit *hits,
			size_t count)
{
	const struct pfz_rule *rule = &review->log->policy->rules.list.at[index];
	if (!count || rule->action == PFZ_ACTION_KEEP || rule->action == PFZ_ACTION_FOLD)
		return;
	AUTO_BUF struct pfz_buf removed = { 0 };
	gather_names(review, hits, count, &removed);
	if (!find_matched_text(review, rule, &removed) &&
	    !find_cut_text(review, rule, hits, count) && rule->field == PFZ_FIELD_MODULE)
		find_scopes(review, rule, &removed);
}

// A system library's unnamed callers are left out of the count: one starts nearly every thread.
static void review_unseen(struct review *review)
{
	const struct pfz_profile *raw = review->log->raw;
	if (!memchr(review->log->unseen, 1, raw->frames.len))
		return;
	AUTO_FREE uint32_t *homes =
		pfz_array(raw->tree.nodes.len, sizeof(*homes)); // a module, or 0
	AUTO_FREE uint64_t *samples = pfz_array(raw->modules.len, sizeof(*samples));
	for (size_t i = 1; i < raw->tree.nodes.len; i++) {
		const struct pfz_node *node = &raw->tree.nodes.at[i];
		uint32_t kind = pfz_frame_module(raw, node->key)->flags &
				(PFZ_MODULE_SYSTEM | PFZ_MODULE_PROGRAM);
		homes[i] = review->log->unseen[node->key] && kind != PFZ_MODULE_SYSTEM
				   ? raw->frames.at[node->key].module
				   : homes[node->parent];
	}
	uint64_t total = 0;
	uint32_t most = PFZ_NO_MODULE;
	for (const struct pfz_stack *stack = raw->stacks.at;
	     stack < raw->stacks.at + raw->stacks.len; stack++) {
		uint32_t leaf = raw->tree.nodes.at[stack->node].key, home = homes[stack->node];
		home = stack->node != PFZ_ROOT && review->log->unseen[leaf]
			       ? raw->frames.at[leaf].module
			       : home;
		if (home == PFZ_NO_MODULE || review->log->left_out[stack->thread])
			continue;
		total = pfz_add_saturating(total, stack->samples);
		samples[home] = pfz_add_saturating(samples[home], stack->samples);
		most = samples[home] > samples[most] ? home : most;
	}
	if (total)
		advise(review,
		       "function rules could not see %.1f%% of the samples, which ran in or under code without names, most in %.100s. That code leaves as its module alone. Give its debug files with --debug-dir, or add a 'keep module' rule if all of it may be named",
		       PFZ_MAX(0.1, pfz_percent(total, pfz_profile_samples(raw))),
		       pfz_text(raw, raw->modules.at[most].name));
}

static bool review_rules(struct review *review, struct pfz_error *err)
{
	const struct pfz_redaction *log = review->log;
	review_unseen(review);
	size_t end = 0;
	for (uint32_t rule = 0; rule < log->policy->rules.list.len; rule++) {
		size_t start = end;
		while (end < log->hits.len && log->hits.at[end].rule == rule)
			end++;
		review_rule(review, rule, end > start ? &log->hits.at[start] : NULL, end - start);
		if (!pfz_check_spelling(log, rule, err))
			return false;
	}
	return true;
}

struct pfz_safe_profile *pfz_redact(const struct pfz_profile *raw, const struct pfz_policy *policy,
				    struct pfz_redaction **log, struct pfz_error *err)
{
	struct pfz_redaction *made = NULL;
	struct pfz_safe_profile *safe = pfz_redact_for(raw, policy, PFZ_FOR_SENDING, &made, err);
	if (!safe)
		return NULL;
	struct review review = { .log = made };
	bool sound = review_rules(&review, err);
	for (size_t at = 0; at < review.advice.len; at += strlen(review.advice.data + at) + 1)
		pfz_redaction_warn(made, "%s", review.advice.data + at);
	pfz_buf_fini(&review.advice);
	if (!sound || !pfz_policy_bears(policy, &made->warnings, err))
		pfz_safe_profile_free(TAKE(safe));
	if (safe && log)
		*log = made;
	else
		pfz_redaction_free(made);
	return safe;
}
