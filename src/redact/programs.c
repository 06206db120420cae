// Choosing the programs that stay, so that a recording does not tell what else the machine runs.
//
// One rule holds for every format. The reader marks the threads that the input proves to be the
// recorded command's. If there are none, nothing is guessed: the run stops and lists the programs.
#include "profile/module.h"
#include "profile/quality.h"
#include "redact/redaction.h"

#define MAX_LISTED 16
// A command only waited if it has fewer samples than this, and less than this share of what ran.
#define STARTUP_SAMPLES 10
#define STARTUP_PERCENT 10.0

struct program {
	const char *name;
	uint64_t samples;
	bool is_kernel;
};

struct census {
	const struct pfz_profile *raw;
	struct program *programs; // by the string that identifies one
	uint64_t user_samples;
	uint64_t command_samples; // but for those of programs that do nothing but wait
};

static bool has_no_program(const struct pfz_profile *raw, const struct pfz_thread *thread)
{
	return thread->program == PFZ_NO_TEXT ||
	       strcmp(pfz_text(raw, thread->program), PFZ_PROGRAM_UNKNOWN) == 0;
}

// Where an input has only thread names, they are all that tells programs apart.
static uint32_t identity(const struct pfz_profile *raw, const struct pfz_thread *thread)
{
	return has_no_program(raw, thread) && thread->name != PFZ_NO_TEXT ? thread->name
									  : thread->program;
}

static bool is_other(const struct pfz_profile *raw, const struct pfz_thread *thread)
{
	return strcmp(pfz_text(raw, thread->program), PFZ_MARK_OTHER) == 0;
}

static bool only_waits(const char *name)
{
	static const char *const waiters[] = { "sleep", "usleep", "timeout", "perf", "perf-exec" };
	for (size_t i = 0; i < PFZ_COUNT(waiters); i++)
		if (strcmp(name, waiters[i]) == 0)
			return true;
	return false;
}

static void take_census(struct census *census)
{
	const struct pfz_profile *raw = census->raw;
	for (size_t i = 0; i < raw->stacks.len; i++) {
		const struct pfz_stack *stack = &raw->stacks.at[i];
		const struct pfz_thread *thread = &raw->threads.at[stack->thread];
		uint32_t id = identity(raw, thread);
		if (id == PFZ_NO_TEXT || is_other(raw, thread))
			continue;
		struct program *program = &census->programs[id];
		program->name = pfz_text(raw, id);
		program->samples = pfz_add_saturating(program->samples, stack->samples);
		program->is_kernel |= thread->flags & PFZ_THREAD_KERNEL;
		if (!(thread->flags & PFZ_THREAD_KERNEL))
			census->user_samples =
				pfz_add_saturating(census->user_samples, stack->samples);
		if ((thread->flags & PFZ_THREAD_COMMAND) && !only_waits(program->name) &&
		    !only_waits(pfz_text(raw, thread->name)))
			census->command_samples =
				pfz_add_saturating(census->command_samples, stack->samples);
	}
}

static bool command_only_waited(const struct census *census)
{
	return census->command_samples < STARTUP_SAMPLES &&
	       pfz_percent(census->command_samples, census->user_samples) < STARTUP_PERCENT;
}

// The busiest first, and the kernel's own last.
static int compare_programs(const void *left, const void *right)
{
	const struct program *one = left, *other = right;
	if (!one->name || !other->name)
		return PFZ_COMPARE(!one->name, !other->name);
	if (one->is_kernel != other->is_kernel)
		return PFZ_COMPARE(one->is_kernel, other->is_kernel);
	int order = PFZ_COMPARE(other->samples, one->samples);
	return order ? order : strcmp(one->name, other->name);
}

// Ends the error with the programs that there are.
static bool list_programs(const struct census *census, const char *problem, struct pfz_error *err)
{
	const struct program *programs = census->programs;
	AUTO_BUF struct pfz_buf list = { 0 };
	size_t count = 0;
	for (; programs[count].name; count++) {
		if (count >= MAX_LISTED)
			continue;
		pfz_buf_printf(
			&list, "\n  %5.1f%%  %.40s",
			pfz_percent(programs[count].samples, pfz_profile_samples(census->raw)),
			programs[count].name);
	}
	if (count > MAX_LISTED)
		pfz_buf_printf(&list, "\n  and %zu more", count - MAX_LISTED);
	if (!count) {
		pfz_error_set(err, PFZ_POLICY, "%s, for this input names no programs", problem);
		return pfz_hint(err,
				"choose stacks by a rule, such as --rule 'drop function ^sshd$'");
	}
	pfz_error_set(err, PFZ_POLICY, "%s; it holds:%s", problem, pfz_buf_text(&list));
	return pfz_hint(
		err, "name the programs to keep with --process REGEX; --process . keeps them all");
}

static bool choose_named(struct pfz_redactor *work, const struct census *census,
			 struct pfz_error *err)
{
	const struct pfz_profile *raw = work->raw;
	const struct pfz_rules *patterns = &work->policy->processes;
	AUTO_FREE bool *matched = pfz_array(patterns->list.len, sizeof(*matched));
	AUTO_JUDGE struct pfz_judge judge = { .rules = patterns, .matched = matched };
	unsigned layers = 0; // a program stays if each layer that names any names it
	for (size_t i = 0; i < patterns->list.len; i++)
		layers |= 1U << patterns->list.at[i].layer;
	bool any = work->purpose == PFZ_FOR_CHECK;
	for (size_t i = 0; i < raw->threads.len; i++) {
		const struct pfz_thread *thread = &raw->threads.at[i];
		const char *name = pfz_text(raw, identity(raw, thread));
		struct pfz_verdict verdict =
			pfz_judge(&judge, PFZ_FIELD_PROGRAM, *name ? name : PFZ_PROGRAM_UNKNOWN);
		verdict = pfz_verdict_join(verdict, pfz_judge(&judge, PFZ_FIELD_PROGRAM,
							      pfz_text(raw, work->links[i])));
		// In a finished bundle, a program may have no name left to match.
		bool nameless = pfz_is_pseudonym(name) || has_no_program(raw, thread);
		if (pfz_verdict_says(&verdict, PFZ_ACTION_KEEP) == layers ||
		    (work->purpose == PFZ_FOR_CHECK && nameless))
			any = true;
		else
			work->plan.threads[i].instead = PFZ_MARK_OTHER;
	}
	if (!pfz_judge_check(&judge, err))
		return false;
	// A recording holds only what its user started or named, so a rescue need not lose all of
	// it.
	for (size_t i = 0; !any && work->purpose == PFZ_FOR_RESCUE && i < raw->threads.len; i++)
		work->plan.threads[i].instead = NULL;
	if (!any && work->purpose != PFZ_FOR_RESCUE)
		return list_programs(census, "no program in the input matches", err) ||
		       pfz_within(err, "%s", patterns->list.at[0].where);
	for (size_t i = 0; i < patterns->list.len; i++)
		if (!matched[i] && work->purpose == PFZ_FOR_SENDING)
			pfz_redaction_warn(work->log, "%s: '%s' matched no program",
					   patterns->list.at[i].where,
					   patterns->list.at[i].pattern);
	work->log->choice = PFZ_CHOSE_NAMED;
	return true;
}

static void choose_command(struct pfz_redactor *work)
{
	const struct pfz_profile *raw = work->raw;
	uint32_t leaving =
		PFZ_THREAD_BYSTANDER |
		(pfz_policy_keeps_least(work->policy, PFZ_SET_SYSTEM_WIDE) ? PFZ_THREAD_COMMAND
									   : 0);
	work->log->choice = PFZ_CHOSE_COMMAND;
	// A thread with neither flag came from another input, which was not system-wide.
	for (size_t i = 0; i < raw->threads.len; i++)
		if (raw->threads.at[i].flags & leaving)
			work->plan.threads[i].instead = PFZ_MARK_OTHER;
}

static bool choose(struct pfz_redactor *work, struct pfz_error *err)
{
	const struct pfz_profile *raw = work->raw;
	// The empty string identifies no program, so the sorted list ends in an unnamed one.
	AUTO_FREE struct program *programs = pfz_array(raw->strings.items.len, sizeof(*programs));
	struct census census = { .raw = raw, .programs = programs };
	take_census(&census);
	pfz_sort(programs, raw->strings.items.len, sizeof(*programs), compare_programs);
	if (work->policy->processes.list.len)
		return choose_named(work, &census, err);
	if (pfz_policy_keeps_least(work->policy, PFZ_SET_SYSTEM_WIDE) &&
	    work->purpose == PFZ_FOR_SENDING)
		return list_programs(&census,
				     "the recording is system-wide, and this policy keeps only the "
				     "programs that you name",
				     err);
	if (programs[0].is_kernel && !programs[1].name)
		return true; // only the kernel ran, so there is nothing to choose
	if (command_only_waited(&census) && work->purpose == PFZ_FOR_SENDING)
		return list_programs(
			&census,
			"the input seems system-wide, and does not show which program it was taken for",
			err);
	choose_command(work);
	return true;
}

// A thread that has taken a name of its own goes by the link of its program's other threads, if
// they agree on one.
static uint32_t *find_links(const struct pfz_profile *raw)
{
	AUTO_FREE uint32_t *by_program = pfz_array(raw->strings.items.len, sizeof(*by_program));
	uint32_t *links = pfz_array(raw->threads.len, sizeof(*links));
	for (size_t i = 0; i < raw->threads.len; i++) {
		const struct pfz_thread *thread = &raw->threads.at[i];
		uint32_t *link = &by_program[thread->program];
		if (thread->flags & PFZ_THREAD_NAMED_BY_LINK)
			*link = !*link || *link == thread->name ? thread->name : PFZ_NONE;
	}
	for (size_t i = 0; i < raw->threads.len; i++) {
		const struct pfz_thread *thread = &raw->threads.at[i];
		if (thread->flags & PFZ_THREAD_NAMED_BY_LINK)
			links[i] = thread->name;
		else if (by_program[thread->program] != PFZ_NONE && thread->name != thread->program)
			links[i] = by_program[thread->program];
	}
	return links;
}

bool pfz_choose_programs(struct pfz_redactor *work, struct pfz_error *err)
{
	const struct pfz_profile *raw = work->raw;
	struct pfz_redaction *log = work->log;
	work->links = find_links(raw);
	for (size_t i = 0; i < raw->threads.len; i++)
		if (raw->threads.at[i].flags & (PFZ_THREAD_COMMAND | PFZ_THREAD_BYSTANDER))
			log->system_wide = true;
	if ((work->policy->processes.list.len ||
	     (log->system_wide && !pfz_policy_keeps(work->policy, PFZ_SET_SYSTEM_WIDE))) &&
	    !choose(work, err))
		return false;
	for (size_t i = 0; i < raw->stacks.len; i++) {
		const struct pfz_stack *stack = &raw->stacks.at[i];
		const char **instead = &work->plan.threads[stack->thread].instead;
		if (is_other(raw, &raw->threads.at[stack->thread])) {
			*instead = PFZ_MARK_OTHER;
		} else if (*instead) {
			log->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_OTHER_PROGRAMS);
			log->other_samples = pfz_add_saturating(log->other_samples, stack->samples);
		}
	}
	return true;
}
