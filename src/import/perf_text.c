#include "import/perf_text.h"

#include "import/imported.h"

struct record_command {
	bool whole_system, attached;
	struct span program;
};

// These two note what an option of `perf record` says, and tell whether the next word is its value.
static bool read_long_option(struct span name, struct record_command *command)
{
	static const char *const valued[] = { "affinity", "branch-filter", "call-graph", "cgroup",
					      "clockid",  "control",	   "count",	 "cpu",
					      "delay",	  "event",	   "filter",	 "freq",
					      "max-size", "mmap-pages",	   "output",	 "pid",
					      "realtime", "tid",	   "uid",	 NULL };
	static const char *const wide[] = { "all-cpus", "cpu", "uid", "cgroup", NULL };
	struct span value;
	bool joined = span_split(name, "=", &name, &value);
	command->whole_system |= span_among(name, wide);
	command->attached |= span_is(name, "pid") || span_is(name, "tid");
	return !joined && span_among(name, valued);
}

static bool read_short_options(struct span letters, struct record_command *command)
{
	for (size_t i = 0; i < letters.len; i++) {
		command->whole_system |= is_one_of(letters.at[i], "aCuG");
		command->attached |= is_one_of(letters.at[i], "pt");
		if (is_one_of(letters.at[i], "cCDeFGjkmoprtu"))
			return i + 1 == letters.len;
		if (is_one_of(letters.at[i], "ISz")) // the rest is an optional value
			break;
	}
	return false;
}

static void read_command_line(struct pfz_tasks *tasks, struct span words)
{
	struct record_command command = { 0 };
	pfz_import_note_paths(tasks->profile, words);
	while (!span_is(span_take_word(&words), "record"))
		if (!words.len)
			return;
	while (words.len && !command.program.len) {
		struct span word = span_take_word(&words);
		if (span_is(word, "--"))
			command.program = span_take_word(&words);
		else if (!span_take(&word, "-"))
			command.program = word;
		else if (span_take(&word, "-") ? read_long_option(word, &command)
					       : read_short_options(word, &command))
			span_take_word(&words);
	}
	tasks->system_wide |= !command.attached && (command.whole_system || !command.program.len);
	tasks->attached = command.attached;
	struct span name = span_base_name(command.attached ? span_of("") : command.program);
	tasks->command =
		pfz_profile_bytes(tasks->profile, name.at, PFZ_MIN(name.len, PFZ_MAX_THREAD_NAME));
}

bool pfz_perf_text_header(struct pfz_tasks *tasks, struct span comment)
{
	struct pfz_profile *profile = tasks->profile;
	struct span key, value;
	double milliseconds;
	if (!span_split(comment, " : ", &key, &value))
		return false;
	key = span_trim(key);
	value = span_trim(value);
	if (span_is(key, "hostname"))
		pfz_profile_private_word(profile, value.at, value.len);
	else if (span_is(key, "cmdline"))
		read_command_line(tasks, value);
	else if (span_is(key, "event")) // chains from stack dumps are checked as they are unwound
		tasks->data_mapped |=
			span_find(value, "mmap_data = 1") && !span_find(value, "sample_stack_user");
	else if (span_is(key, "arch"))
		profile->about.arch = pfz_profile_bytes(profile, value.at, value.len);
	else if (span_is(key, "os release"))
		profile->about.kernel_release = pfz_profile_bytes(profile, value.at, value.len);
	else if (span_is(key, "cpudesc"))
		profile->about.cpu_model = pfz_profile_bytes(profile, value.at, value.len);
	else if (span_is(key, "sample duration") && span_drop(&value, " ms") &&
		 span_real(value, &milliseconds))
		profile->about.duration_ns = pfz_import_round(milliseconds * 1e6);
	return true;
}

uint32_t pfz_perf_text_event(struct pfz_profile *profile, struct span name, bool weighted)
{
	bool clock = span_starts(name, "cpu-clock") || span_starts(name, "task-clock");
	struct pfz_event event = { .unit = clock && weighted ? PFZ_UNIT_NANOSECONDS
							     : PFZ_UNIT_COUNT,
				   .weighted = weighted };
	return pfz_import_event(profile, name.len ? name : span_of(PFZ_PLAIN_EVENT), event);
}

uint32_t pfz_perf_text_task(struct pfz_tasks *tasks, struct span name, uint32_t pid)
{
	struct span tid = name;
	if (span_take(&tid, ":") && (span_is(tid, "-1") || span_all(tid, is_digit)))
		name.len = 0;
	struct pfz_task task = { .name = pfz_profile_bytes(tasks->profile, name.at, name.len),
				 .pid = pid };
	return pfz_tasks_add(tasks, task);
}
