// What is left of the names of programs and threads.
#include "base/ascii.h"
#include "profile/module.h"
#include "profile/public.h"
#include "redact/modules.h"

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

// A program's name is also its executable's, so a rule that conceals the one conceals both.
static void find_concealed_files(struct pfz_redactor *work)
{
	const struct pfz_profile *raw = work->raw;
	AUTO_JUDGE struct pfz_judge judge = { .rules = &work->policy->rules,
					      .spares_labels = true,
					      .fails_closed = work->log->judge.fails_closed };
	for (size_t i = 0; i < raw->threads.len + raw->modules.len; i++) {
		bool is_module = i >= raw->threads.len;
		const char *name =
			pfz_text(raw, is_module ? raw->modules.at[i - raw->threads.len].name
						: raw->threads.at[i].program);
		struct pfz_verdict verdict =
			pfz_judge(&judge, is_module ? PFZ_FIELD_MODULE : PFZ_FIELD_PROGRAM, name);
		if (!is_module && work->links[i] != PFZ_NO_TEXT)
			verdict =
				pfz_verdict_join(verdict, pfz_judge(&judge, PFZ_FIELD_PROGRAM,
								    pfz_text(raw, work->links[i])));
		bool concealed = pfz_verdict_says(&verdict, PFZ_ACTION_PSEUDONYM) ||
				 (!is_module && pfz_verdict_removes(&verdict));
		if (concealed)
			pfz_intern_add(&work->concealed_files, name, strlen(name));
	}
	pfz_judge_check(&judge, &work->log->judge.fault);
}

// A program goes by the name of the link through which it was started. But the rest of the policy
// knows a program by its file, so that is done only if the policy has nothing against either name.
static bool may_go_by(struct pfz_redactor *work, const char *file, const char *link)
{
	static const enum pfz_field fields[] = { PFZ_FIELD_PROGRAM, PFZ_FIELD_MODULE,
						 PFZ_FIELD_THREAD };
	const struct pfz_policy *policy = work->policy;
	AUTO_JUDGE struct pfz_judge judge = { .rules = &policy->rules },
				    chooser = { .rules = &policy->processes };
	bool allowed = *link && !pfz_is_concealed(work, file) &&
		       pfz_gate_is_public(work, file, false) &&
		       pfz_gate_is_public(work, link, false);
	for (enum pfz_setting setting = 0; setting < PFZ_SET_COUNT; setting++)
		allowed &= !((pfz_module_settings(PFZ_OWNER_PRIVATE) >> setting & 1) &&
			     policy->tightest[setting]);
	for (size_t i = 0; i < 2 * PFZ_COUNT(fields); i++) {
		struct pfz_verdict verdict = pfz_judge(&judge, fields[i / 2], i % 2 ? link : file);
		allowed &= memcmp(&verdict, &(struct pfz_verdict){ 0 }, sizeof(verdict)) == 0;
	}
	struct pfz_verdict chosen = pfz_judge(&chooser, PFZ_FIELD_PROGRAM, link);
	return allowed && judge.fault.code == PFZ_OK &&
	       (!policy->processes.list.len || pfz_verdict_says(&chosen, PFZ_ACTION_KEEP));
}

static void name_program(struct pfz_redactor *work, const struct pfz_thread *raw, const char *link,
			 const struct pfz_verdict *verdict, struct pfz_thread *thread)
{
	const char *file = pfz_text(work->raw, raw->program);
	pfz_redactor_hit(work, verdict, file);
	if (pfz_verdict_removes(verdict) ||
	    (pfz_path_is_jit(file) && !pfz_is_marker(file))) { // a memfd's name is any text
		if (strcmp(file, PFZ_PROGRAM_UNKNOWN) != 0)
			pfz_redactor_removed(work, PFZ_REMOVAL_BIT(PFZ_REMOVED_PROGRAM_NAMES));
		file = PFZ_PROGRAM_UNKNOWN;
	}
	if (*link && !pfz_is_marker(file) && *file != '[' && may_go_by(work, file, link))
		file = link;
	if (!*file || (*file == '[' && pfz_is_own_word(file))) {
		thread->program = pfz_profile_string(work->to, file);
		return;
	}
	struct pfz_name name = { .kind = PFZ_KIND_FILE,
				 .given = pfz_base_name(file),
				 .is_public = pfz_is_public_name(pfz_base_name(file)),
				 .verdict = *verdict,
				 .settings = pfz_program_settings(work, raw->program),
				 .is_pseudonym = raw->flags & PFZ_THREAD_PROGRAM_PSEUDONYM,
				 .is_concealed = pfz_is_concealed(work, file) };
	thread->program = pfz_gate_name(work, &name);
	thread->flags |=
		name.is_pseudonym ? PFZ_THREAD_PROGRAM_PSEUDONYM : raw->flags & PFZ_THREAD_SYSTEM;
}

// A bundle that names a helper says that it is one. Otherwise a tighter policy would later take it
// for the recorded program.
static bool shows_helper(const struct pfz_redactor *work, const struct pfz_thread *raw,
			 const struct pfz_thread *thread)
{
	if (work->purpose == PFZ_FOR_CHECK)
		return raw->flags & PFZ_THREAD_HELPER;
	return (raw->flags & PFZ_THREAD_HELPER) && !work->policy->processes.list.len &&
	       !work->subjects[raw->program] &&
	       !pfz_is_public_name(pfz_text(work->to, thread->program)) &&
	       (pfz_policy_keeps(work->policy, PFZ_SET_PRIVATE_MODULES) ||
		pfz_policy_keeps(work->policy, PFZ_SET_PRIVATE_FUNCTIONS));
}

static uint32_t number_thread(struct pfz_redactor *work, struct numbers *numbers, uint32_t program,
			      const char *name, bool is_number)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	pfz_buf_add(&text, &program, sizeof(program));
	for (; *name; name++)
		if (is_number || !pfz_is_digit(*name))
			pfz_buf_putc(&text, *name);
	uint32_t group = pfz_intern_add(&numbers->groups, text.data, text.len);
	if (group < numbers->labels.len)
		return numbers->labels.at[group];
	uint32_t count = pfz_map_get(&numbers->counts, program);
	count = count == PFZ_NONE ? 1 : count + 1;
	uint32_t label = pfz_gate_numbered(work, "thread", count);
	pfz_map_put(&numbers->counts, program, count);
	VEC_PUSH(&numbers->labels, label);
	return label;
}

static bool has_number(const struct pfz_profile *raw, const struct pfz_thread *thread)
{
	return (thread->flags & PFZ_THREAD_LABELLED) &&
	       is_thread_number(pfz_text(raw, thread->name));
}

static void name_thread(struct pfz_redactor *work, struct numbers *numbers,
			const struct pfz_thread *raw, const struct pfz_verdict *verdict,
			struct pfz_thread *thread)
{
	const char *name = pfz_text(work->raw, raw->name);
	bool is_number = has_number(work->raw, raw);
	bool is_pseudonym = (raw->flags & PFZ_THREAD_LABELLED) && pfz_is_pseudonym(name);
	bool keeps_names = pfz_policy_keeps(work->policy, PFZ_SET_THREADS);
	if (!*name || (raw->flags & PFZ_THREAD_KEY))
		return;
	pfz_redactor_hit(work, verdict, name);
	if (pfz_verdict_removes(verdict) || pfz_policy_keeps_least(work->policy, PFZ_SET_THREADS)) {
		pfz_redactor_removed(work, PFZ_REMOVAL_BIT(PFZ_REMOVED_THREAD_NAMES));
		return;
	}
	if (is_number ||
	    !(is_pseudonym || keeps_names || pfz_verdict_says(verdict, PFZ_ACTION_PSEUDONYM))) {
		thread->name = number_thread(work, numbers, thread->program, name, is_number);
		thread->flags |= PFZ_THREAD_LABELLED;
		if (!is_number)
			pfz_redactor_removed(work, PFZ_REMOVAL_BIT(PFZ_REMOVED_THREAD_NAMES));
		return;
	}
	struct pfz_name judged = { .kind = raw->program == PFZ_NO_TEXT ? PFZ_KIND_ROOT
								       : PFZ_KIND_THREAD,
				   .given = name,
				   .is_pseudonym = is_pseudonym,
				   .verdict = *verdict };
	thread->name = pfz_gate_name(work, &judged);
	thread->flags |= judged.is_pseudonym ? PFZ_THREAD_LABELLED : 0;
}

// Returns what is removed from a stack of the thread, as a set of bits.
static uint64_t plan_thread(struct pfz_redactor *work, struct numbers *numbers, uint32_t id)
{
	const struct pfz_thread *raw = &work->raw->threads.at[id];
	struct pfz_thread_plan *plan = &work->plan.threads[id];
	struct pfz_thread thread = { 0 };
	if (plan->instead) {
		thread.program = pfz_profile_string(work->to, PFZ_MARK_OTHER);
		plan->thread = pfz_profile_thread(work->to, thread);
		return 0;
	}
	// Until programs are chosen, a later redaction must know how they ran.
	if (work->log->choice == PFZ_CHOSE_ALL)
		thread.flags = raw->flags &
			       (PFZ_THREAD_COMMAND | PFZ_THREAD_BYSTANDER | PFZ_THREAD_KERNEL);
	struct pfz_thread_verdicts verdicts =
		pfz_judge_thread(&work->log->judge, pfz_text(work->raw, raw->program),
				 pfz_text(work->raw, raw->name), has_number(work->raw, raw));
	// A rule applies under either name of the program.
	const char *link = pfz_text(work->raw, work->links[id]);
	if (*link) {
		struct pfz_thread_verdicts more =
			pfz_judge_thread(&work->log->judge, link, pfz_text(work->raw, raw->name),
					 has_number(work->raw, raw));
		verdicts = (struct pfz_thread_verdicts){
			.program = pfz_verdict_join(verdicts.program, more.program),
			.name = pfz_verdict_join(verdicts.name, more.name),
			.stacks = pfz_verdict_join(verdicts.stacks, more.stacks)
		};
	}
	name_program(work, raw, link, &verdicts.program, &thread);
	name_thread(work, numbers, raw, &verdicts.name, &thread);
	thread.flags |= shows_helper(work, raw, &thread) ? PFZ_THREAD_HELPER : 0;
	plan->thread = pfz_profile_thread(work->to, thread);
	bool drops = pfz_verdict_says(&verdicts.stacks, PFZ_ACTION_DROP);
	if (!drops && !pfz_verdict_says(&verdicts.stacks, PFZ_ACTION_FOLD))
		return 0;
	plan->instead = PFZ_MARK_REDACTED;
	return PFZ_REMOVAL_BIT(drops ? PFZ_REMOVED_DROPPED_STACKS : PFZ_REMOVED_FOLDED_CALLS);
}

static bool is_redacted(const struct pfz_profile *raw, const struct pfz_stack *stack)
{
	const struct pfz_node *node = &raw->tree.nodes.at[stack->node];
	return node->depth == 1 && strcmp(pfz_frame_name(raw, node->key), PFZ_MARK_REDACTED) == 0;
}

void pfz_plan_threads(struct pfz_redactor *work)
{
	const struct pfz_profile *raw = work->raw;
	AUTO_FREE bool *planned = pfz_array(raw->threads.len, sizeof(*planned));
	AUTO_FREE uint64_t *losses = pfz_array(raw->threads.len, sizeof(*losses));
	struct numbers numbers = { 0 };
	find_concealed_files(work);
	// By stack, so that a thread with no samples leaves no trace.
	for (size_t i = 0; i < raw->stacks.len; i++) {
		uint32_t id = raw->stacks.at[i].thread;
		if (!planned[id])
			losses[id] = plan_thread(work, &numbers, id);
		planned[id] = true;
		if (losses[id] && !is_redacted(raw, &raw->stacks.at[i]))
			work->plan.removed |= losses[id];
	}
	pfz_intern_fini(&numbers.groups);
	pfz_map_fini(&numbers.counts);
	free(numbers.labels.at);
}
