// What is left of each frame: first by its origin, then by the rules.
#include "profile/module.h"
#include "redact/modules.h"
#include "redact/origin.h"

// No file's code lies further in, so a larger start would be a run-time address.
#define MAX_START UINT32_MAX

struct framing {
	struct pfz_redactor *work;
	struct pfz_module_plan *modules;
	struct pfz_buf given;
};

// One raw frame on its way.
struct draft {
	const struct pfz_frame *raw;
	const struct pfz_module *module;
	enum pfz_origin origin;
	const char *name; // cleaned
	const char *mark; // the marker that it is merged into, or NULL
	bool is_pseudonym;
	uint64_t removed;
	struct pfz_verdict verdict;
};

static const char *clean_name(struct pfz_cleaner *cleaner, const struct draft *draft,
			      const char *given)
{
	bool is_public = draft->module->flags & PFZ_MODULE_SYSTEM;
	switch (draft->origin) {
	case PFZ_ORIGIN_JIT:
		return pfz_clean(cleaner, given, PFZ_SHAPE_JIT, PFZ_TEXT_SCRIPT);
	case PFZ_ORIGIN_SYMBOL:
		return pfz_clean(cleaner, given, PFZ_SHAPE_SYMBOL,
				 is_public ? PFZ_TEXT_PUBLIC : PFZ_TEXT_SYMBOL);
	case PFZ_ORIGIN_KERNEL:
		return pfz_clean(cleaner, given, PFZ_SHAPE_IMPORTED, PFZ_TEXT_PUBLIC);
	default:
		return pfz_clean(cleaner, given, PFZ_SHAPE_IMPORTED,
				 is_public ? PFZ_TEXT_PUBLIC : PFZ_TEXT_SCRIPT);
	}
}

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
		   (pfz_policy_keeps_least(policy, PFZ_SET_JIT) || !*draft->name)) {
		mark = PFZ_MARK_JIT;
		kind = pfz_policy_keeps_least(policy, PFZ_SET_JIT) ? PFZ_REMOVED_JIT_NAMES
								   : PFZ_REMOVED_JIT_SOURCES;
	}
	if (mark)
		draft->removed = strcmp(draft->name, mark) == 0 ? 0 : PFZ_REMOVAL_BIT(kind);
	return mark;
}

static void judge(struct pfz_redactor *work, struct draft *draft, enum pfz_field field,
		  const char *name)
{
	draft->verdict = pfz_verdict_join(draft->verdict, pfz_judge(&work->judge, field, name));
}

// Rules see what stands in for the frame too, as that is what the preview shows.
static void judge_stand_in(struct pfz_redactor *work, struct draft *draft)
{
	if (draft->mark)
		judge(work, draft, PFZ_FIELD_FUNCTION, draft->mark);
	if (draft->mark || draft->origin == PFZ_ORIGIN_JIT)
		judge(work, draft, PFZ_FIELD_MODULE, draft->mark ? draft->mark : PFZ_MARK_JIT);
	if (draft->raw->start == PFZ_NO_START || pfz_policy_keeps(work->policy, PFZ_SET_UNNAMED))
		return;
	AUTO_BUF struct pfz_buf name = { 0 };
	pfz_buf_printf(&name, "[%s]", pfz_text(work->raw, draft->module->name));
	if (name.failed)
		pfz_profile_out_of_memory(work->to);
	judge(work, draft, PFZ_FIELD_FUNCTION, pfz_buf_text(&name));
}

// Rules see the name as it would be shown, and also what the second net or a JIT's shape took
// from it, so that a rule can drop the stacks that hold such text.
static void draft_name(struct framing *framing, uint32_t id, struct draft *draft)
{
	struct pfz_redactor *work = framing->work;
	draft->verdict = *pfz_module_verdict(work, framing->modules, draft->raw->module);
	draft->origin = pfz_origin_of(work->raw, id, &framing->given);
	draft->name = pfz_buf_text(&framing->given);
	draft->is_pseudonym =
		(draft->raw->flags & PFZ_FRAME_PSEUDONYM) && pfz_is_pseudonym(draft->name);
	if (draft->origin == PFZ_ORIGIN_JIT)
		judge(work, draft, PFZ_FIELD_FUNCTION, draft->name);
	if (draft->origin > PFZ_ORIGIN_UNNAMED && !draft->is_pseudonym) {
		draft->name = clean_name(&work->cleaner, draft, draft->name);
		draft->removed |= work->cleaner.removed;
		judge(work, draft, PFZ_FIELD_FUNCTION, pfz_buf_text(&work->cleaner.unsifted));
	}
	judge(work, draft, PFZ_FIELD_FUNCTION, draft->name);
	judge(work, draft, PFZ_FIELD_FUNCTION, pfz_text(work->raw, draft->raw->alias));
	draft->mark = merged_into(work->policy, draft);
	if (work->policy->rules.list.len)
		judge_stand_in(work, draft);
	pfz_redactor_hit(work, &draft->verdict, *draft->name ? draft->name : PFZ_MARK_UNKNOWN);
}

// The setting that asks for the function's name to be a pseudonym, or PFZ_SET_COUNT.
static enum pfz_setting veiling_setting(const struct pfz_policy *policy, const struct draft *draft)
{
	if ((draft->origin != PFZ_ORIGIN_SYMBOL && draft->origin != PFZ_ORIGIN_IMPORTED) ||
	    !pfz_module_is_private(draft->module) ||
	    pfz_verdict_says(&draft->verdict, PFZ_ACTION_KEEP))
		return PFZ_SET_COUNT;
	enum pfz_setting setting = draft->module->name == PFZ_NO_TEXT ? PFZ_SET_IMPORTED_FUNCTIONS
								      : PFZ_SET_PRIVATE_FUNCTIONS;
	return pfz_policy_keeps(policy, setting) ? PFZ_SET_COUNT : setting;
}

static uint32_t copy_unnamed(struct framing *framing, struct draft *draft)
{
	struct pfz_redactor *work = framing->work;
	uint64_t start = draft->raw->start;
	const char *file = pfz_text(work->raw, draft->module->name);
	if (start != PFZ_NO_START &&
	    (start > MAX_START || !pfz_policy_keeps(work->policy, PFZ_SET_UNNAMED) ||
	     pfz_verdict_says(&draft->verdict, PFZ_ACTION_PSEUDONYM) ||
	     pfz_intern_find(&work->veiled_files, file, strlen(file)) != PFZ_NONE)) {
		start = PFZ_NO_START;
		draft->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_FUNCTION_STARTS);
	}
	return pfz_profile_unnamed(
		work->to, pfz_module_copy(work, framing->modules, draft->raw->module), start);
}

static uint32_t copy_named(struct framing *framing, const struct draft *draft)
{
	struct pfz_redactor *work = framing->work;
	struct pfz_frame frame = { .origin = draft->origin,
				   .flags = draft->raw->flags & PFZ_FRAME_INLINE };
	bool by_rule = pfz_verdict_says(&draft->verdict, PFZ_ACTION_PSEUDONYM);
	enum pfz_setting setting = by_rule ? PFZ_SET_COUNT : veiling_setting(work->policy, draft);
	bool veiled = !draft->is_pseudonym && (by_rule || setting != PFZ_SET_COUNT);
	frame.name =
		veiled ? pfz_redactor_pseudonym(work, PFZ_PSEUDONYM_FUNCTION, draft->name, setting)
		       : pfz_profile_string(work->to, draft->name);
	frame.flags |= veiled || draft->is_pseudonym ? PFZ_FRAME_PSEUDONYM : 0;
	const char *alias = pfz_text(work->raw, draft->raw->alias);
	if (*alias && !frame.flags &&
	    ((draft->module->flags & PFZ_MODULE_SYSTEM) || strstr(draft->name, alias)))
		frame.alias =
			pfz_profile_string(work->to, clean_name(&work->cleaner, draft, alias));
	// Last, for cleaning a module's name overwrites the function's.
	frame.module = draft->origin == PFZ_ORIGIN_JIT
			       ? pfz_profile_module_at(work->to, PFZ_MARK_JIT, NULL, 0)
			       : pfz_module_copy(work, framing->modules, draft->raw->module);
	return pfz_profile_frame(work->to, frame);
}

static void plan_frame(struct framing *framing, uint32_t id)
{
	struct pfz_redactor *work = framing->work;
	struct pfz_frame_plan *plan = &work->plan.frames[id];
	struct draft draft = { .raw = &work->raw->frames.at[id],
			       .module = pfz_frame_module(work->raw, id) };
	draft_name(framing, id, &draft);
	if (!pfz_reshape_obey(plan, &draft.verdict))
		return;
	const char *mark = draft.mark;
	plan->once = mark && strcmp(mark, PFZ_MARK_KERNEL) == 0;
	if (mark || pfz_is_marker(draft.name))
		plan->frame = pfz_profile_marker(work->to, mark ? mark : draft.name);
	else if (draft.origin == PFZ_ORIGIN_UNNAMED || !*draft.name)
		plan->frame = copy_unnamed(framing, &draft);
	else
		plan->frame = copy_named(framing, &draft);
	pfz_redactor_removed(work, draft.removed);
}

void pfz_plan_frames(struct pfz_redactor *work)
{
	const struct pfz_profile *raw = work->raw;

	AUTO_FREE struct pfz_module_plan *modules = pfz_array(raw->modules.len, sizeof(*modules));
	if (!modules) {
		pfz_profile_out_of_memory(work->to);
		return;
	}
	struct framing framing = { work, modules };
	bool keeps_starts = pfz_policy_keeps(work->policy, PFZ_SET_UNNAMED);
	for (uint32_t id = 0; id < raw->frames.len; id++)
		if (keeps_starts && work->plan.frames[id].used &&
		    raw->frames.at[id].start <= MAX_START)
			modules[raw->frames.at[id].module].has_starts = true;
	for (uint32_t id = 0; id < raw->frames.len; id++)
		if (work->plan.frames[id].used)
			plan_frame(&framing, id);
	if (framing.given.failed)
		pfz_profile_out_of_memory(work->to);

	pfz_buf_fini(&framing.given);
}
