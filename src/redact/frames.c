// What is left of each frame: first by its origin, then by the rules.
#include "profile/module.h"
#include "profile/roots.h"
#include "profile/runtime.h"
#include "redact/jit.h"
#include "redact/modules.h"

// No file's code lies further in, so a larger start would be a run-time address.
#define MAX_START UINT32_MAX

struct framing {
	struct pfz_redactor *work;
	struct pfz_module_plan *modules;
	const bool *roots; // by frame: it starts a stack of folded text
	struct pfz_buf given;
};

// One raw frame while it is being judged.
struct draft {
	const struct pfz_frame *raw;
	const struct pfz_module *module;
	enum pfz_origin origin;
	struct pfz_name name;
	const char *mark; // the marker that it is merged into, or NULL
};

// The marker that stands for the frame because of where its code is, or NULL.
static const char *merged_into(const struct pfz_policy *policy, struct draft *draft)
{
	bool in_kernel = draft->origin == PFZ_ORIGIN_KERNEL || draft->origin == PFZ_ORIGIN_BPF ||
			 (draft->module->flags & PFZ_MODULE_KERNEL);
	const char *mark = NULL;
	enum pfz_removal kind;
	if (in_kernel && !pfz_policy_keeps(policy, PFZ_SET_KERNEL)) {
		mark = PFZ_MARK_KERNEL;
		kind = PFZ_REMOVED_KERNEL_NAMES;
	} else if (draft->origin == PFZ_ORIGIN_BPF && !pfz_policy_keeps(policy, PFZ_SET_BPF)) {
		mark = PFZ_MARK_BPF;
		kind = PFZ_REMOVED_BPF_NAMES;
	} else if (draft->origin == PFZ_ORIGIN_JIT &&
		   (pfz_policy_keeps_least(policy, PFZ_SET_JIT) || !*draft->name.clean)) {
		mark = PFZ_MARK_JIT;
		kind = pfz_policy_keeps_least(policy, PFZ_SET_JIT) ? PFZ_REMOVED_JIT_NAMES
								   : PFZ_REMOVED_JIT_SOURCES;
	}
	if (mark)
		draft->name.removed =
			strcmp(draft->name.clean, mark) == 0 ? 0 : PFZ_REMOVAL_BIT(kind);
	return mark;
}

static void judge(struct pfz_redactor *work, struct draft *draft, enum pfz_field field,
		  const char *name)
{
	draft->name.verdict =
		pfz_verdict_join(draft->name.verdict, pfz_judge(&work->log->judge, field, name));
}

// Rules see the frame's plain name too, and what stands in for it, as the preview shows that.
static void judge_other_names(struct pfz_redactor *work, struct draft *draft)
{
	judge(work, draft, PFZ_FIELD_FUNCTION, pfz_text(work->raw, draft->raw->alias));
	if (draft->mark)
		judge(work, draft, PFZ_FIELD_FUNCTION, draft->mark);
	if (draft->mark || draft->origin == PFZ_ORIGIN_JIT)
		judge(work, draft, PFZ_FIELD_MODULE, draft->mark ? draft->mark : PFZ_MARK_JIT);
	if (draft->raw->start == PFZ_NO_START)
		return;
	AUTO_BUF struct pfz_buf name = { 0 };
	pfz_buf_printf(&name, "[%s]", pfz_text(work->raw, draft->module->name));
	judge(work, draft, PFZ_FIELD_FUNCTION, pfz_buf_text(&name));
}

// Any root of folded text may be a thread's name, so thread rules see it. A root that is no
// identifier can only be a thread's name, and follows the `threads` setting.
static void draft_root(struct pfz_redactor *work, struct draft *draft)
{
	struct pfz_name *name = &draft->name;
	if (draft->origin != PFZ_ORIGIN_IMPORTED)
		return;
	struct pfz_verdict verdict = pfz_judge(&work->log->judge, PFZ_FIELD_THREAD, name->given);
	for (unsigned layer = 0; layer < PFZ_MAX_LAYERS; layer++) {
		uint16_t *first = verdict.first[layer];
		if (pfz_verdict_rule(&verdict, layer, PFZ_ACTION_FOLD) != PFZ_NONE)
			first[PFZ_ACTION_DROP] =
				first[PFZ_ACTION_FOLD]; // the root is of its stacks too
	}
	name->verdict = pfz_verdict_join(name->verdict, verdict);
	if (name->is_pseudonym || !pfz_names_thread(name->given))
		return;
	judge(work, draft, PFZ_FIELD_FUNCTION, name->given);
	if (pfz_policy_keeps(work->policy, PFZ_SET_THREADS)) {
		name->kind = PFZ_KIND_ROOT;
	} else {
		name->given = PFZ_LABEL_THREAD;
		name->removed = PFZ_REMOVAL_BIT(PFZ_REMOVED_THREAD_NAMES);
	}
}

static struct pfz_name name_of(const struct pfz_redactor *work, const struct draft *draft,
			       const char *given)
{
	return (struct pfz_name){
		.kind = draft->origin == PFZ_ORIGIN_JIT	     ? PFZ_KIND_JIT
			: draft->origin == PFZ_ORIGIN_SYMBOL ? PFZ_KIND_SYMBOL
			: draft->origin == PFZ_ORIGIN_KERNEL ? PFZ_KIND_KERNEL
							     : PFZ_KIND_IMPORTED,
		.given = given,
		.is_public = work->owners[draft->raw->module] == PFZ_OWNER_PUBLIC &&
			     draft->origin != PFZ_ORIGIN_JIT,
		.is_pseudonym = draft->raw->flags & PFZ_FRAME_PSEUDONYM,
		.clean = given,
	};
}

// The settings that may ask for a pseudonym in place of the function's name, which has been judged.
static uint32_t settings_for(struct pfz_redactor *work, const struct draft *draft)
{
	const struct pfz_name *name = &draft->name;
	enum pfz_owner owner = work->owners[draft->raw->module];
	uint32_t settings = 0;
	// A stub in the program bears the name of a library's function, which may be a private one.
	if (draft->origin == PFZ_ORIGIN_JIT)
		settings = 1U << PFZ_SET_JIT;
	else if (draft->origin != PFZ_ORIGIN_BPF &&
		 (owner < PFZ_OWNER_SUBJECT ||
		  (owner == PFZ_OWNER_SUBJECT &&
		   (pfz_ends_with(name->clean, "@plt") || pfz_ends_with(name->clean, "$plt")))))
		settings = 1U << (draft->module->name == PFZ_NO_TEXT ? PFZ_SET_IMPORTED_FUNCTIONS
								     : PFZ_SET_PRIVATE_FUNCTIONS);
	// A policy that hides the names of scripts means Python's too, however they were found.
	if (pfz_frame_is_python(work->raw, (uint32_t)(draft->raw - work->raw->frames.at)))
		settings |= 1U << PFZ_SET_JIT;
	if (pfz_repeats_temporary_name(work, name->clean, draft->raw->module))
		settings |= 1U << PFZ_SET_TEMPORARY_MODULES;
	if (draft->origin >= PFZ_ORIGIN_JIT &&
	    pfz_is_generated(&work->cleaner, name->given, name->clean))
		settings |= 1U << PFZ_SET_GENERATED_FUNCTIONS;
	return settings;
}

// A tag from an earlier redaction stays as it is, and is no part of the name that is judged.
static void keep_tag(struct framing *framing, struct draft *draft)
{
	const char *tag = pfz_anonymous_tag(draft->name.given);
	if (!tag || draft->origin != PFZ_ORIGIN_JIT || !framing->work->log->again)
		return;
	memcpy(draft->name.tag, tag, sizeof(draft->name.tag));
	pfz_buf_cut(&framing->given, framing->given.len - PFZ_TAG_BYTES);
}

static void draft_name(struct framing *framing, uint32_t id, struct draft *draft)
{
	struct pfz_redactor *work = framing->work;
	const struct pfz_policy *policy = work->policy;
	bool with_locations = pfz_policy_keeps_odd_text(policy);
	draft->origin = pfz_origin_of(work->raw, id, with_locations, &framing->given);
	draft->name = name_of(work, draft, pfz_buf_text(&framing->given));
	draft->name.verdict = pfz_module_plan(work, framing->modules, draft->raw->module)->verdict;
	keep_tag(framing, draft);
	if (framing->roots[id])
		draft_root(work, draft);
	if (draft->origin > PFZ_ORIGIN_UNNAMED)
		pfz_gate_judge(work, &draft->name);
	else
		judge(work, draft, PFZ_FIELD_FUNCTION, draft->name.given);
	draft->name.settings = settings_for(work, draft);
	if (draft->origin == PFZ_ORIGIN_JIT)
		pfz_jit_tag(policy->key, draft->name.given, draft->name.clean, draft->name.tag);
	draft->mark = merged_into(policy, draft);
	if (policy->rules.list.len)
		judge_other_names(work, draft);
	pfz_redactor_hit(work, &draft->name.verdict,
			 *draft->name.clean ? draft->name.clean : PFZ_MARK_UNKNOWN);
}

static struct pfz_frame copy_unnamed(struct framing *framing, uint32_t id, struct draft *draft)
{
	struct pfz_redactor *work = framing->work;
	const struct pfz_module_plan *home = &framing->modules[draft->raw->module];
	uint64_t start = draft->raw->start;
	work->log->unseen[id] = home->is_unseen && draft->origin == PFZ_ORIGIN_UNNAMED;
	if (start != PFZ_NO_START &&
	    (start > MAX_START || !home->shows_starts ||
	     pfz_verdict_says(&draft->name.verdict, PFZ_ACTION_PSEUDONYM))) {
		start = PFZ_NO_START;
		draft->name.removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_FUNCTION_STARTS);
	}
	return pfz_gate_unnamed(work, pfz_module_copy(work, framing->modules, draft->raw->module),
				start);
}

// A function's exported alias leaves only if it reveals nothing more: it is public, or a part of
// the name that leaves.
static uint32_t copy_alias(struct pfz_redactor *work, const struct draft *draft, uint32_t name)
{
	const char *shown = pfz_text(work->to, name), *tag = pfz_anonymous_tag(shown);
	uint32_t untagged = tag ? pfz_profile_bytes(work->to, shown, (size_t)(tag - shown)) : 0;
	struct pfz_name alias = name_of(work, draft,
					tag ? pfz_text(work->to, untagged)
					    : pfz_text(work->raw, draft->raw->alias));
	if (!*alias.given || draft->name.is_pseudonym)
		return PFZ_NO_TEXT;
	alias.verdict = draft->name.verdict;
	alias.settings = draft->name.settings;
	pfz_gate_judge(work, &alias);
	if (!(alias.is_public || strstr(shown, alias.clean)) || strcmp(shown, alias.clean) == 0 ||
	    !pfz_gate_is_public(work, alias.clean, alias.is_public))
		return PFZ_NO_TEXT;
	return pfz_gate_pass(work, &alias);
}

static struct pfz_frame copy_named(struct framing *framing, struct draft *draft)
{
	struct pfz_redactor *work = framing->work;
	struct pfz_frame frame = { .name = pfz_gate_pass(work, &draft->name),
				   .origin = draft->origin };
	frame.flags = (draft->raw->flags & PFZ_FRAME_INLINE) |
		      (draft->name.is_pseudonym ? PFZ_FRAME_PSEUDONYM : 0);
	frame.alias = copy_alias(work, draft, frame.name);
	frame.module = draft->origin == PFZ_ORIGIN_JIT
			       ? pfz_profile_module_at(work->to, PFZ_MARK_JIT, NULL, 0)
			       : pfz_module_copy(work, framing->modules, draft->raw->module);
	return frame;
}

static bool has_thread_rule(const struct pfz_rules *rules)
{
	for (size_t i = 0; i < rules->list.len; i++)
		if (rules->list.at[i].field == PFZ_FIELD_THREAD)
			return true;
	return false;
}

// Thread rules see every root of folded text. If a hidden root simply went, its callee would be the
// root of the bundle's stack, and a later check would take that function for a thread.
static void label_hidden_root(struct pfz_redactor *work, const struct draft *draft,
			      struct pfz_frame_plan *plan)
{
	if (strcmp(pfz_text(work->raw, draft->raw->name), PFZ_LABEL_THREAD) != 0)
		pfz_redactor_removed(work, PFZ_REMOVAL_BIT(PFZ_REMOVED_HIDDEN_FRAMES));
	plan->frame =
		pfz_profile_named(work->to, PFZ_LABEL_THREAD, PFZ_NO_MODULE, PFZ_ORIGIN_IMPORTED);
}

static void plan_frame(struct framing *framing, uint32_t id)
{
	struct pfz_redactor *work = framing->work;
	struct pfz_frame_plan *plan = &work->plan.frames[id];
	struct draft draft = { .raw = &work->raw->frames.at[id],
			       .module = pfz_frame_module(work->raw, id) };
	draft_name(framing, id, &draft);
	if (!pfz_reshape_obey(plan, &draft.name.verdict)) {
		if (framing->roots[id] && !plan->drop && has_thread_rule(&work->policy->rules))
			label_hidden_root(work, &draft, plan);
		return;
	}
	const char *mark = draft.mark, *name = draft.name.clean;
	plan->once = mark && strcmp(mark, PFZ_MARK_KERNEL) == 0;
	bool is_mark = mark || pfz_is_marker(name);
	bool is_named = !is_mark && draft.origin != PFZ_ORIGIN_UNNAMED && *name;
	if (is_mark) {
		plan->frame = pfz_profile_marker(work->to, mark ? mark : name);
	} else {
		struct pfz_frame frame =
			is_named ? copy_named(framing, &draft) : copy_unnamed(framing, id, &draft);
		// A name that was cleaned away to nothing was renamed too.
		bool is_renamed = draft.name.is_pseudonym ||
				  pfz_verdict_says(&draft.name.verdict, PFZ_ACTION_PSEUDONYM) ||
				  frame.origin != draft.origin;
		pfz_redact_location(work, &framing->modules[draft.raw->module], draft.raw,
				    is_renamed, &frame);
		plan->frame = pfz_profile_frame(work->to, frame);
	}
	if (!is_named)
		pfz_redactor_removed(work, draft.name.removed);
}

void pfz_plan_frames(struct pfz_redactor *work)
{
	const struct pfz_profile *raw = work->raw;
	AUTO_FREE struct pfz_module_plan *modules = pfz_array(raw->modules.len, sizeof(*modules));
	AUTO_FREE bool *roots = pfz_profile_folded_roots(raw);
	struct framing framing = { work, modules, roots };
	for (uint32_t id = 0; id < raw->frames.len; id++) {
		const struct pfz_frame *frame = &raw->frames.at[id];
		modules[frame->module].has_starts |=
			work->plan.frames[id].used && frame->start <= MAX_START;
		modules[frame->module].has_offsets |=
			work->plan.frames[id].used && frame->location.offset;
	}
	for (uint32_t id = 0; id < raw->frames.len; id++)
		if (work->plan.frames[id].used)
			plan_frame(&framing, id);
	pfz_buf_fini(&framing.given);
}
