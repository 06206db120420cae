#include "redact/gate.h"

#include "base/ascii.h"

#define SHORTEST_BUILD_ID 8 // digits
#define LONGEST_BUILD_ID 64

static const struct {
	enum pfz_shape shape;
	enum pfz_text_kind text, public_text;
	const char *prefix; // of its pseudonym; NULL if it names no code, and gets none
} kinds[] = {
	[PFZ_KIND_SYMBOL] = { PFZ_SHAPE_SYMBOL, PFZ_TEXT_SYMBOL, PFZ_TEXT_PUBLIC,
			      PFZ_PSEUDONYM_FUNCTION },
	[PFZ_KIND_KERNEL] = { PFZ_SHAPE_IMPORTED, PFZ_TEXT_PUBLIC, PFZ_TEXT_PUBLIC,
			      PFZ_PSEUDONYM_FUNCTION },
	[PFZ_KIND_IMPORTED] = { PFZ_SHAPE_IMPORTED, PFZ_TEXT_SCRIPT, PFZ_TEXT_PUBLIC,
				PFZ_PSEUDONYM_FUNCTION },
	[PFZ_KIND_JIT] = { PFZ_SHAPE_JIT, PFZ_TEXT_SCRIPT, PFZ_TEXT_SCRIPT,
			   PFZ_PSEUDONYM_FUNCTION },
	[PFZ_KIND_FILE] = { PFZ_SHAPE_PLAIN, PFZ_TEXT_FILE, PFZ_TEXT_FILE, PFZ_PSEUDONYM_MODULE },
	[PFZ_KIND_THREAD] = { PFZ_SHAPE_PLAIN, PFZ_TEXT_FREE, PFZ_TEXT_FREE, PFZ_PSEUDONYM_THREAD },
	[PFZ_KIND_ROOT] = { PFZ_SHAPE_ROOT, PFZ_TEXT_FREE, PFZ_TEXT_FREE, PFZ_PSEUDONYM_THREAD },
	[PFZ_KIND_EVENT] = { PFZ_SHAPE_PLAIN, PFZ_TEXT_FREE, PFZ_TEXT_PUBLIC },
	[PFZ_KIND_DETAIL] = { PFZ_SHAPE_PLAIN, PFZ_TEXT_FILE, PFZ_TEXT_FILE },
	[PFZ_KIND_SOURCE] = { PFZ_SHAPE_PLAIN, PFZ_TEXT_FILE, PFZ_TEXT_FILE },
};

static bool is_function(const struct pfz_name *name)
{
	return name->kind <= PFZ_KIND_JIT;
}

static void ask_rules(struct pfz_redactor *work, struct pfz_name *name, const char *text)
{
	if (is_function(name) && work->policy->rules.list.len)
		name->verdict = pfz_verdict_join(
			name->verdict, pfz_judge(&work->log->judge, PFZ_FIELD_FUNCTION, text));
}

// Rules see the name as it would be shown, and also what scrubbing or a JIT's shape took from it,
// so that a rule can drop the stacks that hold such text.
void pfz_gate_judge(struct pfz_redactor *work, struct pfz_name *name)
{
	name->is_pseudonym = name->is_pseudonym && pfz_is_pseudonym(name->given);
	name->clean = name->given;
	if (!name->is_pseudonym) {
		name->clean = pfz_clean(&work->cleaner, name->given, kinds[name->kind].shape,
					name->is_public ? kinds[name->kind].public_text
							: kinds[name->kind].text);
		name->removed |= work->cleaner.removed;
		ask_rules(work, name, pfz_buf_text(&work->cleaner.unscrubbed));
	}
	ask_rules(work, name, name->kind == PFZ_KIND_JIT ? name->given : "");
	ask_rules(work, name, name->clean);
}

bool pfz_gate_is_public(const struct pfz_redactor *work, const char *text, bool is_public)
{
	const struct pfz_policy *policy = work->policy;
	if (is_public && pfz_policy_keeps(policy, PFZ_SET_ALLOW_SYSTEM))
		return true;
	for (unsigned layer = 0; layer < policy->layer_count; layer++)
		if (policy->layers[layer].public_names.len &&
		    pfz_intern_find(&work->public_names[layer], text, strlen(text)) == PFZ_NONE)
			return false;
	return true;
}

// A stub is as public as the function that it leads to.
static bool is_listed(const struct pfz_redactor *work, const struct pfz_name *name,
		      const char *text)
{
	bool is_public = name->is_public && name->kind != PFZ_KIND_IMPORTED;
	if (pfz_gate_is_public(work, text, is_public) ||
	    (!pfz_is_word(*text) && pfz_is_own_word(text)))
		return true;
	AUTO_FREE char *target =
		pfz_ends_with(text, "@plt")
			? pfz_require_memory(strndup(text, strlen(text) - strlen("@plt")))
			: NULL;
	return target && pfz_gate_is_public(work, target, false);
}

static uint32_t let_through(struct pfz_redactor *work, const char *text)
{
	pfz_intern_add(&work->judged_texts, text, strlen(text));
	return pfz_profile_string(work->to, text);
}

// The first setting that does, or PFZ_SET_COUNT. A `keep` shields a name from the settings of its
// own layer, and from no other's.
static enum pfz_setting asks_for_pseudonym(const struct pfz_policy *policy,
					   const struct pfz_name *name)
{
	enum pfz_setting setting = 0;
	while (setting < PFZ_SET_COUNT &&
	       !((name->settings >> setting & 1) &&
		 (policy->tightest[setting] & ~pfz_verdict_says(&name->verdict, PFZ_ACTION_KEEP))))
		setting++;
	return setting;
}

uint32_t pfz_gate_pass(struct pfz_redactor *work, struct pfz_name *name)
{
	const char *prefix = kinds[name->kind].prefix;
	const char *clean = *name->clean || is_function(name) ? name->clean : PFZ_REMOVED_TEXT;
	if (pfz_verdict_removes(&name->verdict))
		return PFZ_NO_TEXT;
	if (name->is_pseudonym)
		return let_through(work, name->given);
	enum pfz_setting setting = asks_for_pseudonym(work->policy, name);
	bool by_setting = setting != PFZ_SET_COUNT;
	bool by_rule = work->purpose == PFZ_FOR_RESCUE || name->is_concealed ||
		       pfz_verdict_says(&name->verdict, PFZ_ACTION_PSEUDONYM);
	name->is_pseudonym = prefix && (by_rule || by_setting || !is_listed(work, name, clean));
	if (is_function(name) || !name->is_pseudonym)
		pfz_redactor_removed(work, name->removed);
	AUTO_BUF struct pfz_buf tagged = { 0 };
	if (*name->tag) {
		pfz_buf_printf(&tagged, "%s%s", clean, name->tag);
		clean = pfz_buf_text(&tagged);
	}
	if (!name->is_pseudonym)
		return let_through(work, clean);
	const char *meant = is_function(name) ? clean : name->given;
	struct pfz_pseudonym pseudonym = pfz_pseudonym_of(work->policy->key, prefix, meant);
	pfz_redactor_renamed(work, pseudonym.text, meant,
			     by_rule	  ? PFZ_SET_COUNT
			     : by_setting ? setting
					  : PFZ_SET_ALLOW_SYSTEM);
	return let_through(work, pseudonym.text);
}

uint32_t pfz_gate_name(struct pfz_redactor *work, struct pfz_name *name)
{
	pfz_gate_judge(work, name);
	return pfz_gate_pass(work, name);
}

static bool has_passed(const struct pfz_redactor *work, const char *text)
{
	return pfz_intern_find(&work->judged_texts, text, strlen(text)) != PFZ_NONE ||
	       pfz_is_own_word(text);
}

uint32_t pfz_gate_numbered(struct pfz_redactor *work, const char *stem, uint32_t number)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	pfz_buf_printf(&text, "%s-%u", has_passed(work, stem) ? stem : "", number);
	return let_through(work, pfz_buf_text(&text));
}

struct pfz_frame pfz_gate_unnamed(struct pfz_redactor *work, uint32_t module, uint64_t start)
{
	struct pfz_frame frame = pfz_frame_without_name(work->to, module, start);
	if (has_passed(work, pfz_text(work->to, work->to->modules.at[module].name)))
		let_through(work, pfz_text(work->to, frame.name));
	return frame;
}

uint32_t pfz_gate_build_id(struct pfz_redactor *work, const char *digits)
{
	size_t len = strspn(digits, "0123456789abcdef");
	return !digits[len] && len >= SHORTEST_BUILD_ID && len <= LONGEST_BUILD_ID
		       ? let_through(work, digits)
		       : PFZ_NO_TEXT;
}

uint32_t pfz_gate_note(struct pfz_redactor *work, const char *note)
{
	return let_through(work, note);
}

struct sealing {
	const struct pfz_redactor *work;
	struct pfz_safe_profile *safe;
	bool unjudged;
};

// Every string of a bundle passes here. Nothing else makes a safe text.
static const struct pfz_safe_text *admit(struct sealing *sealing, uint32_t string)
{
	const char *text = pfz_text(sealing->work->to, string);
	if (!*text)
		return NULL;
	if (!has_passed(sealing->work, text)) {
		sealing->unjudged = true;
		return NULL;
	}
	return (const struct pfz_safe_text *)pfz_arena_copy(&sealing->safe->texts, text,
							    strlen(text));
}

static void seal_about(struct sealing *sealing, const struct pfz_about *about)
{
	sealing->safe->about = (struct pfz_safe_about){ admit(sealing, about->arch),
							admit(sealing, about->kernel_release),
							admit(sealing, about->cpu_model),
							admit(sealing, about->policy),
							admit(sealing, about->note),
							about->duration_ns,
							about->removed,
							{ 0 },
							about->approximate,
							about->imported,
							about->policy_changed };
	memcpy(sealing->safe->about.figures, about->figures, sizeof(about->figures));
}

static void seal_tables(struct sealing *sealing, const struct pfz_profile *draft)
{
	struct pfz_safe_profile *safe = sealing->safe;
	for (size_t i = 0; i < draft->modules.len; i++) {
		const struct pfz_module *it = &draft->modules.at[i];
		VEC_PUSH(&safe->modules,
			 (struct pfz_safe_module){ admit(sealing, it->name),
						   admit(sealing, it->build_id), it->flags });
	}
	for (size_t i = 0; i < draft->frames.len; i++) {
		const struct pfz_frame *it = &draft->frames.at[i];
		VEC_PUSH(&safe->frames,
			 (struct pfz_safe_frame){
				 admit(sealing, it->name), admit(sealing, it->alias), it->module,
				 it->origin, it->flags, it->start,
				 admit(sealing, it->location.file), it->location.file_number,
				 it->location.line, it->location.offset });
	}
	for (size_t i = 0; i < draft->threads.len; i++) {
		const struct pfz_thread *it = &draft->threads.at[i];
		VEC_PUSH(&safe->threads,
			 (struct pfz_safe_thread){ admit(sealing, it->program),
						   admit(sealing, it->name), it->flags });
	}
	for (size_t i = 0; i < draft->events.len; i++) {
		const struct pfz_event *it = &draft->events.at[i];
		VEC_PUSH(&safe->events,
			 (struct pfz_safe_event){ admit(sealing, it->name), it->unit, it->weighted,
						  it->preferred, it->rate });
	}
	VEC_RESERVE(&safe->nodes, draft->tree.nodes.len);
	for (size_t i = 0; i < draft->tree.nodes.len; i++)
		VEC_PUSH(&safe->nodes, draft->tree.nodes.at[i]);
	VEC_RESERVE(&safe->stacks, draft->stacks.len);
	for (size_t i = 0; i < draft->stacks.len; i++)
		VEC_PUSH(&safe->stacks, draft->stacks.at[i]);
}

struct pfz_safe_profile *pfz_gate_seal(const struct pfz_redactor *work, struct pfz_error *err)
{
	struct sealing sealing = { .work = work, .safe = pfz_array(1, sizeof(*sealing.safe)) };
	seal_tables(&sealing, work->to);
	seal_about(&sealing, &work->to->about);
	if (!sealing.unjudged)
		return sealing.safe;
	pfz_error_set(err, PFZ_POLICY, "a name reached the gate unjudged, which is a fault in pfz");
	pfz_safe_profile_free(sealing.safe);
	return NULL;
}
