// Whose code each module is. The settings for private and temporary code act on the answer.
//
// A bundle from a stranger can carry any flag, so no flag is enough to keep a name. Public code
// must have a well-known name, and an executable must be the program that the samples are of.
#include <fnmatch.h>

#include "base/ascii.h"
#include "profile/module.h"
#include "profile/public.h"
#include "redact/modules.h"

// Shorter parts of a file's name turn up in honest names by chance.
#define SHORTEST_WORD 4
#define SHORTEST_STEM 6

static bool names_program(const struct pfz_profile *raw, const struct pfz_thread *thread)
{
	return !pfz_is_own_word(pfz_text(raw, thread->program));
}

static bool is_executable(const struct pfz_profile *raw, const struct pfz_module *module)
{
	return (module->flags & PFZ_MODULE_PROGRAM) &&
	       !pfz_path_is_library(pfz_text(raw, module->name));
}

// For each string, whether it is a program that a bundle calls by the name of a link: its stacks
// pass through an executable that is no thread's program, and no module has its name. For free().
static bool *find_aliases(const struct pfz_profile *raw)
{
	bool *aliases = pfz_array(raw->strings.items.len, sizeof(*aliases));
	if (raw->about.policy == PFZ_NO_TEXT)
		return aliases;
	AUTO_FREE bool *is_program = pfz_array(raw->strings.items.len, sizeof(*is_program));
	for (size_t i = 0; i < raw->threads.len; i++)
		is_program[raw->threads.at[i].program] = true;
	AUTO_FREE bool *in_executable = pfz_array(raw->tree.nodes.len, sizeof(*in_executable));
	for (size_t i = PFZ_ROOT + 1; i < raw->tree.nodes.len; i++) {
		const struct pfz_module *module = pfz_frame_module(raw, raw->tree.nodes.at[i].key);
		in_executable[i] = in_executable[raw->tree.nodes.at[i].parent] ||
				   (is_executable(raw, module) && !is_program[module->name] &&
				    !(module->flags & PFZ_MODULE_PSEUDONYM));
	}
	for (size_t i = 0; i < raw->stacks.len; i++)
		aliases[raw->threads.at[raw->stacks.at[i].thread].program] |=
			in_executable[raw->stacks.at[i].node];
	for (size_t i = 0; i < raw->modules.len; i++)
		aliases[raw->modules.at[i].name] = false;
	return aliases;
}

// Marks the programs of the threads that stay. Where a thread names none, as in most text, or names
// only a link, the executables in its stacks stand for it.
static void mark_candidates(struct pfz_redactor *work)
{
	const struct pfz_profile *raw = work->raw;
	AUTO_FREE bool *reached = pfz_array(raw->tree.nodes.len, sizeof(*reached));
	AUTO_FREE bool *aliases = find_aliases(raw);
	for (size_t i = 0; i < raw->stacks.len; i++) {
		const struct pfz_stack *stack = &raw->stacks.at[i];
		const struct pfz_thread *thread = &raw->threads.at[stack->thread];
		if (work->plan.threads[stack->thread].instead ||
		    ((thread->flags & PFZ_THREAD_HELPER) && !work->policy->processes.list.len))
			continue;
		if (names_program(raw, thread) && !aliases[thread->program])
			work->subjects[thread->program] = true;
		else
			reached[stack->node] = true;
	}
	for (size_t i = raw->tree.nodes.len - 1; i > PFZ_ROOT; i--) {
		if (!reached[i])
			continue;
		const struct pfz_module *module = pfz_frame_module(raw, raw->tree.nodes.at[i].key);
		reached[raw->tree.nodes.at[i].parent] = true;
		work->subjects[module->name] |= is_executable(raw, module);
	}
}

// Whether the program would need to be the subject in order to keep its name.
static bool competes(struct pfz_judge *judge, const char *program)
{
	struct pfz_verdict verdict = pfz_verdict_join(pfz_judge(judge, PFZ_FIELD_PROGRAM, program),
						      pfz_judge(judge, PFZ_FIELD_MODULE, program));
	return !pfz_is_pseudonym(program) && !pfz_is_public_name(program) &&
	       !pfz_verdict_says(&verdict, PFZ_ACTION_KEEP);
}

// The subjects are the programs that the profile was taken of. If several could be, and --process
// does not say, none is. Returns whether there is one that is not public.
static bool find_subjects(struct pfz_redactor *work)
{
	const struct pfz_profile *raw = work->raw;
	AUTO_JUDGE struct pfz_judge judge = { .rules = &work->policy->rules, .fails_closed = true };
	work->subjects = pfz_array(raw->strings.items.len, sizeof(*work->subjects));
	mark_candidates(work);
	size_t count = 0;
	for (uint32_t i = 0; i < raw->strings.items.len; i++)
		count += work->subjects[i] && competes(&judge, pfz_text(raw, i));
	// Where helpers keep their own names, a finished bundle cannot show which program is no
	// helper.
	bool may_be_helpers = work->purpose == PFZ_FOR_CHECK &&
			      pfz_policy_keeps(work->policy, PFZ_SET_PRIVATE_MODULES);
	if (count < 2 || work->policy->processes.list.len || may_be_helpers)
		return count > 0;
	memset(work->subjects, 0, raw->strings.items.len * sizeof(*work->subjects));
	return false;
}

// The start of `path` up to the end of its first part inside a temporary folder, as
// /tmp/_MEIa8Xk2q. It is empty if the path leads through no such folder.
static struct span temporary_entry(const char *path)
{
	static const char *const folders[] = {
		"*/tmp/",    "*/[Tt]emp/",   "*\\\\Temp\\\\",	    "/dev/shm/",
		"/run/shm/", "/run/user/*/", "*/var/folders/*/*/T/"
	};
	// PyInstaller, mktemp and Python give these names, wherever TMPDIR is.
	static const char *const entries[] = { "_MEI*", "tmp.??????*", "tmp????????",
					       "tmp????????.*", "*.tmp" };
	AUTO_BUF struct pfz_buf start = { 0 }, entry = { 0 };
	for (const char *at = path; *(at += strcspn(at, "/\\")); at++) {
		pfz_buf_cut(&start, 0);
		pfz_buf_add(&start, path, (size_t)(at + 1 - path));
		pfz_buf_cut(&entry, 0);
		pfz_buf_add(&entry, at + 1, strcspn(at + 1, "/\\"));
		bool found = false;
		for (size_t i = 0; i < PFZ_COUNT(entries); i++)
			found |= fnmatch(entries[i], pfz_buf_text(&entry), 0) == 0;
		for (size_t i = 0; i < PFZ_COUNT(folders); i++)
			found |= fnmatch(folders[i], start.data, 0) == 0;
		if (found)
			return span_between(path, at + 1 + entry.len);
	}
	return span_of("");
}

// A program that was built or unpacked in a temporary folder has its ordinary libraries beside it.
static bool is_temporary(const struct pfz_redactor *work, const struct pfz_module *module,
			 const struct pfz_intern *homes)
{
	struct span entry = temporary_entry(pfz_text(work->raw, module->path));
	if (pfz_is_public_name(pfz_text(work->raw, module->name)))
		return false;
	return entry.len ? pfz_intern_find(homes, entry.at, entry.len) == PFZ_NONE
			 : (module->flags & PFZ_MODULE_TEMPORARY) != 0;
}

static bool is_public(const struct pfz_redactor *work, const struct pfz_module *module)
{
	const char *name = pfz_text(work->raw, module->name);
	return (module->flags & (PFZ_MODULE_SYSTEM | PFZ_MODULE_KERNEL)) &&
	       (module->path == PFZ_NO_TEXT
			? pfz_is_public_name(name)
			: pfz_is_public_path(pfz_text(work->raw, module->path))) &&
	       pfz_gate_is_public(work, name, true);
}

void pfz_find_owners(struct pfz_redactor *work)
{
	const struct pfz_profile *raw = work->raw;
	AUTO(pfz_intern_fini) struct pfz_intern homes = { 0 };
	bool has_subject = find_subjects(work);
	for (size_t i = 0; i < raw->modules.len; i++) {
		const struct pfz_module *module = &raw->modules.at[i];
		struct span entry = temporary_entry(pfz_text(raw, module->path));
		if (is_executable(raw, module) && (!has_subject || work->subjects[module->name]))
			pfz_intern_add(&homes, entry.at, entry.len);
	}
	work->owners = pfz_array(raw->modules.len, sizeof(*work->owners));
	for (uint32_t i = 0; i < raw->modules.len; i++) {
		const struct pfz_module *module = &raw->modules.at[i];
		if (is_public(work, module)) {
			work->owners[i] = PFZ_OWNER_PUBLIC;
		} else if ((module->flags & PFZ_MODULE_PROGRAM) && work->subjects[module->name]) {
			work->owners[i] = PFZ_OWNER_SUBJECT;
		} else if (is_temporary(work, module, &homes)) {
			work->owners[i] = PFZ_OWNER_TEMPORARY;
			if (!(module->flags & PFZ_MODULE_PSEUDONYM))
				VEC_PUSH(&work->temporary_modules, i);
		}
	}
}

uint32_t pfz_program_settings(const struct pfz_redactor *work, uint32_t program)
{
	if (work->subjects[program] || pfz_is_public_name(pfz_text(work->raw, program)))
		return 0;
	for (size_t i = 0; i < work->temporary_modules.len; i++)
		if (work->raw->modules.at[work->temporary_modules.at[i]].name == program)
			return pfz_module_settings(PFZ_OWNER_TEMPORARY);
	return pfz_module_settings(PFZ_OWNER_PRIVATE);
}

// Keeps only the letters and digits, because loaders spell a file's name in their own ways.
static void squeeze(struct pfz_buf *out, struct span text)
{
	pfz_buf_cut(out, 0);
	for (size_t i = 0; i < text.len; i++)
		if (pfz_is_alnum(text.at[i]))
			pfz_buf_putc(out, pfz_to_lower(text.at[i]));
}

bool pfz_repeats_temporary_name(const struct pfz_redactor *work, const char *function,
				uint32_t home)
{
	AUTO_BUF struct pfz_buf name = { 0 }, part = { 0 };
	if (!work->temporary_modules.len || work->owners[home] == PFZ_OWNER_PUBLIC)
		return false;
	squeeze(&name, span_of(function));
	for (size_t i = 0; i < work->temporary_modules.len; i++) {
		uint32_t module = work->temporary_modules.at[i];
		const char *file = pfz_text(work->raw, work->raw->modules.at[module].name);
		file += pfz_starts_with(file, "lib") ? strlen("lib") : 0;
		const char *end = file + strcspn(file, ".");
		squeeze(&part, span_between(file, end));
		if (part.len >= SHORTEST_STEM && strstr(pfz_buf_text(&name), part.data))
			return true;
		// The library's own functions may repeat just one word of its name.
		for (const char *word = file; module == home && word < end; word += part.len + 1) {
			squeeze(&part,
				(struct span){ word, pfz_match_range(word, PFZ_LOWER | PFZ_UPPER |
										   PFZ_DIGIT) });
			if (part.len >= SHORTEST_WORD && strstr(pfz_buf_text(&name), part.data))
				return true;
		}
	}
	return false;
}
