// What is left of the names of programs and threads.
#include "base/ascii.h"
#include "profile/module.h"
#include "redact/redaction.h"

// Numbers are handed out here as threads come, and again by weight when that is known.
struct numbers {
	struct pfz_intern groups; // a new program, and a thread's name without its digits
	VEC(uint32_t) labels;	  // for each group
	struct pfz_map counts;	  // of groups, by new program
};

static bool is_thread_number(const char *name)
{
	if (!pfz_starts_with(name, PFZ_THREAD_NUMBER))
		return false;
	name += strlen(PFZ_THREAD_NUMBER);
	size_t digits = strspn(name, "0123456789");
	return digits && digits < 8 && !name[digits];
}

static bool is_veiled(const struct pfz_redactor *work, const char *file)
{
	return pfz_intern_find(&work->veiled_files, file, strlen(file)) != PFZ_NONE;
}

// A program's name is also its executable's, so a rule that veils the one veils the other.
static void find_veiled_files(struct pfz_redactor *work)
{
	const struct pfz_profile *raw = work->raw;
	AUTO_JUDGE struct pfz_judge judge = { .rules = &work->policy->rules };
	for (size_t i = 0; i < raw->threads.len + raw->modules.len; i++) {
		bool is_module = i >= raw->threads.len;
		const char *name =
			pfz_text(raw, is_module ? raw->modules.at[i - raw->threads.len].name
						: raw->threads.at[i].program);
		struct pfz_verdict verdict =
			pfz_judge(&judge, is_module ? PFZ_FIELD_MODULE : PFZ_FIELD_PROGRAM, name);
		bool veiled = pfz_verdict_says(&verdict, PFZ_ACTION_PSEUDONYM) ||
			      (!is_module && pfz_verdict_removes(&verdict));
		if (veiled && pfz_intern_add(&work->veiled_files, name, strlen(name)) == PFZ_NONE)
			pfz_profile_out_of_memory(work->to);
	}
	pfz_judge_check(&judge, &work->judge.fault);
}

static void name_program(struct pfz_redactor *work, const struct pfz_thread *raw,
			 const struct pfz_verdict *verdict, struct pfz_thread *thread)
{
	const char *name = pfz_text(work->raw, raw->program);
	bool is_mark = pfz_is_marker(name) || strcmp(name, PFZ_PROGRAM_UNKNOWN) == 0 ||
		       strcmp(name, PFZ_PROGRAM_IDLE) == 0;
	bool is_pseudonym = (raw->flags & PFZ_THREAD_PROGRAM_PSEUDONYM) && pfz_is_pseudonym(name);
	pfz_redactor_hit(work, verdict, name);
	if (pfz_verdict_removes(verdict)) {
		if (strcmp(name, PFZ_PROGRAM_UNKNOWN) != 0)
			pfz_redactor_removed(work, PFZ_REMOVAL_BIT(PFZ_REMOVED_PROGRAM_NAMES));
		thread->program = pfz_profile_string(work->to, PFZ_PROGRAM_UNKNOWN);
	} else if (!*name || is_mark || is_pseudonym) {
		thread->program = pfz_profile_string(work->to, name);
		thread->flags |= is_pseudonym ? PFZ_THREAD_PROGRAM_PSEUDONYM : 0;
	} else if (pfz_path_is_jit(name)) { // a memfd's name is any text
		thread->program = pfz_profile_string(work->to, PFZ_PROGRAM_UNKNOWN);
	} else if (is_veiled(work, name)) {
		thread->program = pfz_redactor_pseudonym(work, PFZ_PSEUDONYM_MODULE,
							 pfz_base_name(name), PFZ_SET_COUNT);
		thread->flags |= PFZ_THREAD_PROGRAM_PSEUDONYM;
	} else {
		thread->program = pfz_profile_string(
			work->to, pfz_redactor_clean(work, pfz_base_name(name), PFZ_TEXT_FILE));
	}
}

static uint32_t number_thread(struct pfz_redactor *work, struct numbers *numbers, uint32_t program,
			      const char *name, bool is_number)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	pfz_buf_add(&text, &program, sizeof(program));
	for (; *name; name++)
		if (is_number || !pfz_is_digit(*name))
			pfz_buf_putc(&text, *name);
	uint32_t group =
		text.failed ? PFZ_NONE : pfz_intern_add(&numbers->groups, text.data, text.len);
	if (group < numbers->labels.len)
		return numbers->labels.at[group];
	uint32_t count = pfz_map_get(&numbers->counts, program);
	count = count == PFZ_NONE ? 1 : count + 1;
	pfz_buf_cut(&text, 0);
	pfz_buf_printf(&text, PFZ_THREAD_NUMBER "%u", count);
	uint32_t label = pfz_profile_string(work->to, pfz_buf_text(&text));
	if (group == PFZ_NONE || text.failed || !pfz_map_put(&numbers->counts, program, count) ||
	    !VEC_PUSH(&numbers->labels, label))
		pfz_profile_out_of_memory(work->to);
	return label;
}

static void name_thread(struct pfz_redactor *work, struct numbers *numbers,
			const struct pfz_thread *raw, const struct pfz_verdict *verdict,
			struct pfz_thread *thread)
{
	const char *name = pfz_text(work->raw, raw->name);
	bool labelled = raw->flags & PFZ_THREAD_LABELLED;
	bool is_number = labelled && is_thread_number(name);
	bool is_pseudonym = labelled && pfz_is_pseudonym(name);
	bool keeps_names = pfz_policy_keeps(work->policy, PFZ_SET_THREADS);
	if (!*name)
		return;
	pfz_redactor_hit(work, verdict, name);
	if (pfz_verdict_removes(verdict) || pfz_policy_keeps_least(work->policy, PFZ_SET_THREADS)) {
		pfz_redactor_removed(work, PFZ_REMOVAL_BIT(PFZ_REMOVED_THREAD_NAMES));
		return;
	}
	thread->flags |= PFZ_THREAD_LABELLED;
	if (is_pseudonym) {
		thread->name = pfz_profile_string(work->to, name);
	} else if (!is_number && pfz_verdict_says(verdict, PFZ_ACTION_PSEUDONYM)) {
		thread->name =
			pfz_redactor_pseudonym(work, PFZ_PSEUDONYM_THREAD, name, PFZ_SET_COUNT);
	} else if (is_number || !keeps_names) {
		thread->name = number_thread(work, numbers, thread->program, name, is_number);
		if (!is_number)
			pfz_redactor_removed(work, PFZ_REMOVAL_BIT(PFZ_REMOVED_THREAD_NAMES));
	} else {
		thread->name =
			pfz_profile_string(work->to, pfz_redactor_clean(work, name, PFZ_TEXT_FREE));
		thread->flags &= ~PFZ_THREAD_LABELLED;
	}
}

static void plan_thread(struct pfz_redactor *work, struct numbers *numbers, uint32_t id)
{
	const struct pfz_thread *raw = &work->raw->threads.at[id];
	struct pfz_thread_plan *plan = &work->plan.threads[id];
	struct pfz_thread thread = { 0 };
	if (plan->instead) {
		thread.program = pfz_profile_string(work->to, PFZ_MARK_OTHER);
		plan->thread = pfz_profile_thread(work->to, thread);
		return;
	}
	// Until programs are chosen, a later redaction must know how they ran.
	if (work->record->choice == PFZ_CHOSE_ALL)
		thread.flags = raw->flags &
			       (PFZ_THREAD_COMMAND | PFZ_THREAD_BYSTANDER | PFZ_THREAD_KERNEL);
	struct pfz_thread_verdicts verdicts = pfz_judge_thread(
		&work->judge, pfz_text(work->raw, raw->program), pfz_text(work->raw, raw->name));
	name_program(work, raw, &verdicts.program, &thread);
	name_thread(work, numbers, raw, &verdicts.name, &thread);
	plan->thread = pfz_profile_thread(work->to, thread);
	if (pfz_verdict_says(&verdicts.stacks, PFZ_ACTION_DROP)) {
		plan->instead = PFZ_MARK_REDACTED;
		work->plan.removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_DROPPED_STACKS);
	} else if (pfz_verdict_says(&verdicts.stacks, PFZ_ACTION_FOLD)) {
		plan->instead = work->plan.emptied;
		work->plan.removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_FOLDED_CALLS);
	}
}

void pfz_plan_threads(struct pfz_redactor *work)
{
	const struct pfz_profile *raw = work->raw;
	AUTO_FREE bool *planned = pfz_array(raw->threads.len, sizeof(*planned));
	struct numbers numbers = { 0 };
	if (!planned) {
		pfz_profile_out_of_memory(work->to);
		return;
	}
	find_veiled_files(work);
	// By stack, so that a thread with no samples leaves no trace.
	for (size_t i = 0; i < raw->stacks.len; i++) {
		uint32_t id = raw->stacks.at[i].thread;
		if (!planned[id])
			plan_thread(work, &numbers, id);
		planned[id] = true;
	}
	pfz_intern_fini(&numbers.groups);
	pfz_map_fini(&numbers.counts);
	free(numbers.labels.at);
}
