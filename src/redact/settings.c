// The settings of a policy, and their words.
#include "redact/policy.h"

// The words are in the order of enum pfz_level, but the last is always the one that keeps least.
static const struct {
	const char *key, *words[PFZ_KEEP_LEAST + 1];
} settings[PFZ_KEY_COUNT] = {
	[PFZ_SET_SYMBOLS] = { "symbols", { "whole", "short", "bare" } },
	[PFZ_SET_PRIVATE_FUNCTIONS] = { "private-functions", { "names", "pseudonyms" } },
	[PFZ_SET_PRIVATE_MODULES] = { "private-modules", { "names", "pseudonyms" } },
	[PFZ_SET_TEMPORARY_MODULES] = { "temporary-modules", { "names", "pseudonyms" } },
	[PFZ_SET_IMPORTED_FUNCTIONS] = { "imported-functions", { "names", "pseudonyms" } },
	[PFZ_SET_GENERATED_FUNCTIONS] = { "generated-functions", { "names", "pseudonyms" } },
	[PFZ_SET_UNNAMED] = { "unnamed", { "starts", "modules" } },
	[PFZ_SET_BUILD_IDS] = { "build-ids", { "all", "unnamed", "none" } },
	[PFZ_SET_KERNEL] = { "kernel", { "names", "merged" } },
	[PFZ_SET_BPF] = { "bpf", { "names", "merged" } },
	[PFZ_SET_JIT] = { "jit", { "scripts", "names", "pseudonyms", "merged" } },
	[PFZ_SET_THREADS] = { "threads", { "names", "numbers", "merged" } },
	[PFZ_SET_SYSTEM_WIDE] = { "system-wide", { "all", "command", "named" } },
	[PFZ_SET_MIN_SAMPLES] = { "min-samples" },
	[PFZ_SET_RECURSION] = { "recursion", { "keep", "collapse" } },
	[PFZ_SET_EVENTS] = { "events", { "all", "standard" } },
	[PFZ_SET_WEIGHTS] = { "weights", { "periods", "amounts", "samples" } },
	[PFZ_SET_AMOUNTS] = { "amounts", { "exact", "rounded", "coarse" } },
	[PFZ_SET_ABOUT] = { "about", { "machine", "run", "minimal" } },
	[PFZ_SET_DETAIL] = { "detail", { "lines", "functions" } },
	[PFZ_SET_ALLOW_SYSTEM] = { "allow-system", { "yes", "no" } },
	[PFZ_SET_FATAL_WARNINGS] = { "fatal-warnings", { "no", "yes" } },
	[PFZ_SET_NOTES] = { "notes", { "allowed", "without-allow", "forbidden" } },
	[PFZ_SET_PTRACE] = { "ptrace", { "allowed", "forbidden" } },
	[PFZ_SET_INTERPRETER_FRAMES] = { "interpreter-frames", { "read", "forbidden" } },
	[PFZ_KEY_PROCESS] = { "process" },
	[PFZ_KEY_ALLOW] = { "allow" },
	[PFZ_KEY_ENCRYPT_TO] = { "encrypt-to" },
	[PFZ_KEY_EXTENDS] = { "extends" },
};

const char *pfz_policy_setting(size_t index)
{
	return index < PFZ_KEY_EXTENDS ? settings[index].key : NULL;
}

bool pfz_policy_keeps_lines(const struct pfz_policy *policy)
{
	return pfz_policy_keeps(policy, PFZ_SET_DETAIL);
}

bool pfz_policy_allows_ptrace(const struct pfz_policy *policy)
{
	return pfz_policy_keeps(policy, PFZ_SET_PTRACE);
}

bool pfz_policy_allows_interpreter_frames(const struct pfz_policy *policy)
{
	return pfz_policy_keeps(policy, PFZ_SET_INTERPRETER_FRAMES);
}

bool pfz_setting_find(const char *word, unsigned *key, struct pfz_error *err)
{
	const char *keys[PFZ_KEY_COUNT];
	for (size_t i = 0; i < PFZ_KEY_COUNT; i++)
		keys[i] = settings[i].key;
	return pfz_syntax_choose(word, keys, PFZ_KEY_COUNT, "key", key, err);
}

void pfz_policy_spell(const struct pfz_policy *policy, enum pfz_setting setting,
		      struct pfz_buf *out)
{
	const char *const *words = settings[setting].words;
	uint64_t value = policy->settings[setting];
	pfz_buf_printf(out, "%s = ", settings[setting].key);
	if (!words[0]) {
		pfz_buf_number(out, value);
		return;
	}
	while (!words[value])
		value--;
	pfz_buf_puts(out, words[value]);
}

bool pfz_setting_parse(enum pfz_setting key, const struct pfz_statement *setting, uint64_t *value,
		       struct pfz_error *err)
{
	const char *const *words = settings[key].words;
	unsigned choice;
	if (!words[0]) {
		if (!pfz_syntax_count(setting, value, err))
			return false;
		*value = PFZ_MAX(*value, 1);
		return true;
	}
	if (!pfz_syntax_choose(setting->value, words, PFZ_KEEP_LEAST + 1, "value", &choice, err))
		return pfz_within(err, "%s", settings[key].key);
	*value = choice < PFZ_KEEP_LEAST && words[choice + 1] ? choice : PFZ_KEEP_LEAST;
	return true;
}
