#include "audit/audit.h"

#include <stdarg.h>
#include <stdio.h>

#include "bundle/members.h"
#include "bundle/read.h"

PFZ_PRINTF(3, 4) static void offend(struct pfz_check *check, const char *kind, const char *fmt, ...)
{
	char text[1024];
	va_list args;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	size_t known = check->texts.items.len;
	uint32_t id = pfz_intern_add(&check->texts, text, strlen(text));
	if (id == known)
		VEC_PUSH(&check->offences,
			 (struct pfz_offence){ kind, pfz_intern_text(&check->texts, id) });
}

void pfz_check_refuse(struct pfz_check *check, const char *what, const char *text)
{
	offend(check, "name", "the policy would not let out the %s '%s'", what, text);
}

static void find_strays(struct pfz_check *check, const struct pfz_strays *strays)
{
	static const char *const kinds[PFZ_STRAY_KINDS] = { "member", "key", "column", "flag",
							    "bytes" };
	for (size_t kind = 0; kind < PFZ_STRAY_KINDS; kind++)
		for (uint32_t i = 0; i < strays->texts[kind].items.len; i++)
			offend(check, kinds[kind], "%s", pfz_intern_text(&strays->texts[kind], i));
}

// Rows that some stack reaches, by their ids.
struct reach {
	bool *nodes, *frames, *modules, *threads;
};

static void reach_fini(struct reach *reach)
{
	free(reach->nodes);
	free(reach->frames);
	free(reach->modules);
	free(reach->threads);
}

static void reach_init(struct reach *reach, const struct pfz_profile *held)
{
	*reach = (struct reach){ pfz_array(held->tree.nodes.len, sizeof(bool)),
				 pfz_array(held->frames.len, sizeof(bool)),
				 pfz_array(held->modules.len, sizeof(bool)),
				 pfz_array(held->threads.len, sizeof(bool)) };
	for (size_t i = 0; i < held->stacks.len; i++)
		reach->nodes[held->stacks.at[i].node] = reach->threads[held->stacks.at[i].thread] =
			true;
	for (size_t i = held->tree.nodes.len - 1; i > PFZ_ROOT; i--) {
		const struct pfz_node *node = &held->tree.nodes.at[i];
		if (reach->nodes[i])
			reach->nodes[node->parent] = reach->frames[node->key] =
				reach->modules[held->frames.at[node->key].module] = true;
	}
	reach->modules[PFZ_NO_MODULE] = true;
}

// A string offends if its row is unreachable, or if the policy would not leave it in the bundle.
static void judge_text(struct pfz_check *check, const char *what, uint32_t string, bool reached)
{
	const char *text = pfz_text(check->held, string);
	if (!reached)
		offend(check, "row", "no stack reaches the %s '%s'", what, text);
	else if (pfz_intern_find(&check->log->safe->strings, text, strlen(text)) == PFZ_NONE)
		pfz_check_refuse(check, what, text);
}

static void find_names(struct pfz_check *check)
{
	const struct pfz_profile *held = check->held;
	AUTO(reach_fini) struct reach reach;
	reach_init(&reach, held);
	for (size_t i = 0; i < held->events.len; i++)
		judge_text(check, "event", held->events.at[i].name,
			   held->events.at[i].samples | held->events.at[i].weight);
	for (size_t i = 0; i < held->threads.len; i++) {
		judge_text(check, "program", held->threads.at[i].program, true);
		judge_text(check, "thread", held->threads.at[i].name, reach.threads[i]);
	}
	for (size_t i = 0; i < held->modules.len; i++) {
		judge_text(check, "module", held->modules.at[i].name, reach.modules[i]);
		judge_text(check, "build-id", held->modules.at[i].build_id, true);
	}
	for (size_t i = 0; i < held->frames.len; i++) {
		judge_text(check, "function", held->frames.at[i].name, reach.frames[i]);
		judge_text(check, "function", held->frames.at[i].alias, true);
		judge_text(check, "source file", held->frames.at[i].location.file, true);
	}
	judge_text(check, "architecture", held->about.arch, true);
	judge_text(check, "kernel release", held->about.kernel_release, true);
	judge_text(check, "CPU model", held->about.cpu_model, true);
	judge_text(check, "note", held->about.note, true);
}

// An age file does not say which keys it is for, so only their number can be compared.
static void find_readers(struct pfz_check *check, const struct pfz_policy *policy,
			 const struct pfz_bundle_parts *parts)
{
	const struct pfz_recipients *required = pfz_policy_recipients(policy);
	if (required && parts->keys != pfz_recipients_count(required))
		offend(check, "policy",
		       "the policy requires encryption to its %zu key(s), and the file is encrypted to %zu",
		       pfz_recipients_count(required), parts->keys);
}

static void find_removals(struct pfz_check *check)
{
	const struct pfz_redaction *log = check->log;
	const char *label = pfz_text(check->held, check->held->about.policy);
	for (uint64_t left = log->removed; left; left &= left - 1)
		offend(check, "policy", "the policy would remove %s",
		       pfz_removals[__builtin_ctzll(left)].words);
	if (log->safe->about.duration_ns &&
	    log->safe->about.duration_ns != check->held->about.duration_ns)
		offend(check, "policy", "the policy would round the duration");
	bool is_builtin = !*label;
	for (size_t i = 0; pfz_policy_builtin(i); i++)
		is_builtin |= strcmp(label, pfz_policy_builtin(i)) == 0;
	if (!is_builtin)
		offend(check, "key", "manifest.json: no policy is called '%s'", label);
}

// If there is nothing to remove, each table must be exactly what pfz would write. That rules out
// repeated rows, an order that reveals what came first, or a value where none belongs.
static void compare_tables(struct pfz_check *check, const struct pfz_safe_profile *safe,
			   const struct pfz_bundle_parts *parts)
{
	AUTO(pfz_order_fini) struct pfz_order order = { 0 };
	struct pfz_buf own[PFZ_MEMBER_COUNT] = { 0 };
	pfz_order_init(&order, safe);
	pfz_tables_write(safe, &order, own);
	for (size_t i = PFZ_MEMBER_THREADS; i < PFZ_MEMBER_COUNT; i++) {
		struct cursor text = parts->members[i];
		size_t at = 0, line = 1;
		for (; at < PFZ_MIN(text.len, own[i].len) &&
		       text.base[at] == (uint8_t)own[i].data[at];
		     at++)
			line += text.base[at] == '\n';
		if (at < PFZ_MAX(text.len, own[i].len))
			offend(check, "row",
			       "%s: from line %zu on, it is not as pfz would write it",
			       pfz_members[i].name, line);
		pfz_buf_fini(&own[i]);
	}
}

static bool judge(struct pfz_check *check, const char *path, const struct pfz_policy *policy,
		  struct pfz_identities *identities, struct pfz_error *err)
{
	AUTO(pfz_bundle_parts_fini) struct pfz_bundle_parts parts = { .lenient = true };
	check->held = pfz_bundle_take_apart(path, identities, &parts, err);
	struct pfz_safe_profile *safe =
		check->held ? pfz_redact_for(check->held, policy, PFZ_FOR_CHECK, &check->log, err)
			    : NULL;
	if (!safe)
		return false;
	find_strays(check, &parts.strays);
	find_readers(check, policy, &parts);
	find_removals(check);
	for (unsigned i = 0; i < policy->layer_count; i++)
		if (policy->layers[i].public_names.len)
			pfz_check_listed(check, policy, &policy->layers[i].public_names);
	find_names(check);
	if (!check->offences.len)
		compare_tables(check, safe, &parts);
	pfz_safe_profile_free(safe);
	return true;
}

struct pfz_check *pfz_check_file(const char *path, const struct pfz_policy *policy,
				 struct pfz_identities *identities, struct pfz_error *err)
{
	struct pfz_check *check = pfz_array(1, sizeof(*check));
	if (judge(check, path, policy, identities, err))
		return check;
	pfz_check_free(check);
	return NULL;
}

void pfz_check_free(struct pfz_check *check)
{
	if (!check)
		return;
	pfz_redaction_free(check->log);
	pfz_profile_free(check->held);
	pfz_intern_fini(&check->texts);
	free(check->offences.at);
	free(check);
}

bool pfz_check_passed(const struct pfz_check *check)
{
	return !check->offences.len;
}
