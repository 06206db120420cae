#include "redact/gate.h"

#include "base/ascii.h"

#define SHORTEST_BUILD_ID 8 // digits
#define LONGEST_BUILD_ID 64

static const struct {
	enum pfz_shape shape;
	enum pfz_text_kind text, system_text;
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
		name->verdict = pfz_verdict_join(name->verdict,
						 pfz_judge(&work->judge, PFZ_FIELD_FUNCTION, text));
}

// Rules see the name as it would be shown, and also what scrubbing or a JIT's shape took from it,
// so that a rule can drop the stacks that hold such text.
void pfz_gate_judge(struct pfz_redactor *work, struct pfz_name *name)
{
	name->is_pseudonym = name->is_pseudonym && pfz_is_pseudonym(name->given);
	name->clean = name->given;
	if (!name->is_pseudonym) {
		name->clean = pfz_clean(&work->cleaner, name->given, kinds[name->kind].shape,
					name->is_system ? kinds[name->kind].system_text
							: kinds[name->kind].text);
		name->removed |= work->cleaner.removed;
		ask_rules(work, name, pfz_buf_text(&work->cleaner.unscrubbed));
	}
	ask_rules(work, name, name->kind == PFZ_KIND_JIT ? name->given : "");
	ask_rules(work, name, name->clean);
}

bool pfz_is_own_word(const char *text)
{
	static const char *const words[] = { "",
					     PFZ_PROGRAM_UNKNOWN,
					     PFZ_PROGRAM_IDLE,
					     PFZ_LABEL_PROCESS,
					     PFZ_LABEL_THREAD,
					     PFZ_REMOVED_TEXT,
					     PFZ_ANONYMOUS,
					     "(eval)",
					     "(regexp)",
					     "thread",
					     "event",
					     "probe",
					     "strict",
					     "default",
					     "internal",
					     NULL };
	return pfz_is_marker(text) || span_among(span_of(text), words);
}

bool pfz_gate_is_public(const struct pfz_redactor *work, const char *text, bool is_system)
{
	const struct pfz_policy *policy = work->policy;
	if (is_system && pfz_policy_keeps(policy, PFZ_SET_ALLOW_SYSTEM))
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
	bool is_system = name->is_system && name->kind != PFZ_KIND_IMPORTED;
	if (pfz_gate_is_public(work, text, is_system) ||
	    (!pfz_is_word(*text) && pfz_is_own_word(text)))
		return true;
	AUTO_FREE char *target =
		pfz_ends_with(text, "@plt") ? strndup(text, strlen(text) - strlen("@plt")) : NULL;
	return target && pfz_gate_is_public(work, target, false);
}

static uint32_t let_through(struct pfz_redactor *work, const char *text)
{
	if (pfz_intern_add(&work->judged_texts, text, strlen(text)) == PFZ_NONE)
		pfz_profile_out_of_memory(work->to);
	return pfz_profile_string(work->to, text);
}

uint32_t pfz_gate_pass(struct pfz_redactor *work, struct pfz_name *name)
{
	const char *prefix = kinds[name->kind].prefix;
	const char *clean = *name->clean || is_function(name) ? name->clean : PFZ_REMOVED_TEXT;
	if (pfz_verdict_removes(&name->verdict))
		return PFZ_NO_TEXT;
	if (name->is_pseudonym)
		return let_through(work, name->given);
	// A `keep` shields a name from the settings of its own layer, and from no other's.
	bool by_setting = name->setting != PFZ_SET_SYMBOLS &&
			  (work->policy->tightest[name->setting] &
			   ~pfz_verdict_says(&name->verdict, PFZ_ACTION_KEEP));
	bool by_rule = name->is_concealed || pfz_verdict_says(&name->verdict, PFZ_ACTION_PSEUDONYM);
	name->is_pseudonym = prefix && (by_rule || by_setting || !is_listed(work, name, clean));
	if (is_function(name) || !name->is_pseudonym)
		pfz_redactor_removed(work, name->removed);
	AUTO_BUF struct pfz_buf tagged = { 0 };
	if (*name->tag) {
		pfz_buf_printf(&tagged, "%s%s", clean, name->tag);
		if (tagged.failed)
			pfz_profile_out_of_memory(work->to);
		clean = pfz_buf_text(&tagged);
	}
	if (!name->is_pseudonym)
		return let_through(work, clean);
	const char *meant = is_function(name) ? clean : name->given;
	struct pfz_pseudonym pseudonym = pfz_pseudonym_of(work->policy->key, prefix, meant);
	pfz_redactor_renamed(work, pseudonym.text, meant,
			     by_rule	  ? PFZ_SET_COUNT
			     : by_setting ? name->setting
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
	if (text.failed)
		pfz_profile_out_of_memory(work->to);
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
	bool unjudged, no_memory;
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
	char *copy = pfz_arena_copy(&sealing->safe->texts, text, strlen(text));
	sealing->no_memory |= !copy;
	return (const struct pfz_safe_text *)copy;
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

static bool seal_tables(struct sealing *sealing, const struct pfz_profile *draft)
{
	struct pfz_safe_profile *safe = sealing->safe;
	if (!VEC_RESERVE(&safe->modules, draft->modules.len) ||
	    !VEC_RESERVE(&safe->frames, draft->frames.len) ||
	    !VEC_RESERVE(&safe->threads, draft->threads.len) ||
	    !VEC_RESERVE(&safe->events, draft->events.len) ||
	    !VEC_RESERVE(&safe->nodes, draft->tree.nodes.len) ||
	    !VEC_RESERVE(&safe->stacks, draft->stacks.len))
		return false;
	for (const struct pfz_module *it = draft->modules.at;
	     safe->modules.len < draft->modules.len; it++)
		safe->modules.at[safe->modules.len++] =
			(struct pfz_safe_module){ admit(sealing, it->name),
						  admit(sealing, it->build_id), it->flags };
	for (const struct pfz_frame *it = draft->frames.at; safe->frames.len < draft->frames.len;
	     it++)
		safe->frames.at[safe->frames.len++] =
			(struct pfz_safe_frame){ admit(sealing, it->name),
						 admit(sealing, it->alias),
						 it->module,
						 it->origin,
						 it->flags,
						 it->start,
						 admit(sealing, it->location.file),
						 it->location.file_number,
						 it->location.line,
						 it->location.offset };
	for (const struct pfz_thread *it = draft->threads.at;
	     safe->threads.len < draft->threads.len; it++)
		safe->threads.at[safe->threads.len++] =
			(struct pfz_safe_thread){ admit(sealing, it->program),
						  admit(sealing, it->name), it->flags };
	for (const struct pfz_event *it = draft->events.at; safe->events.len < draft->events.len;
	     it++)
		safe->events.at[safe->events.len++] =
			(struct pfz_safe_event){ admit(sealing, it->name), it->unit, it->weighted,
						 it->preferred, it->rate };
	for (; safe->nodes.len < draft->tree.nodes.len; safe->nodes.len++)
		safe->nodes.at[safe->nodes.len] = draft->tree.nodes.at[safe->nodes.len];
	for (; safe->stacks.len < draft->stacks.len; safe->stacks.len++)
		safe->stacks.at[safe->stacks.len] = draft->stacks.at[safe->stacks.len];
	seal_about(sealing, &draft->about);
	return !sealing->no_memory;
}

struct pfz_safe_profile *pfz_gate_seal(const struct pfz_redactor *work, struct pfz_error *err)
{
	struct sealing sealing = { .work = work, .safe = calloc(1, sizeof(*sealing.safe)) };
	if (!sealing.safe || !seal_tables(&sealing, work->to))
		pfz_error_set(err, PFZ_NOMEM, "out of memory");
	else if (sealing.unjudged)
		pfz_error_set(err, PFZ_POLICY,
			      "a name reached the gate unjudged, which is a fault in pfz");
	else
		return sealing.safe;
	pfz_safe_profile_free(sealing.safe);
	return NULL;
}
