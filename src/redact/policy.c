// Reading a policy. It comes in layers: the command line, a file, what that extends, and last a
// built-in policy. They are read in that order, and the first to speak decides.
#include "redact/policy.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/embed.h"
#include "rules/syntax.h"

#define MAX_FILES 64 // in one chain of `extends`

PFZ_EMBED(pfz_strict_policy, "policies/strict.policy");
PFZ_EMBED(pfz_default_policy, "policies/default.policy");
PFZ_EMBED(pfz_internal_policy, "policies/internal.policy");

static const struct builtin {
	const char *name, *text;
} builtins[] = {
	{ "strict", pfz_strict_policy },
	{ "default", pfz_default_policy },
	{ "internal", pfz_internal_policy },
};

enum {
	KEY_PROCESS = PFZ_SET_COUNT,
	KEY_EXTENDS,
	KEY_COUNT
};

// The words are in the order of enum pfz_level; a setting with two has no middle one.
static const struct {
	const char *key, *words[3];
} settings[KEY_COUNT] = {
	[PFZ_SET_SYMBOLS] = { "symbols", { "whole", "short", "bare" } },
	[PFZ_SET_PRIVATE_FUNCTIONS] = { "private-functions", { "names", "pseudonyms" } },
	[PFZ_SET_PRIVATE_MODULES] = { "private-modules", { "names", "pseudonyms" } },
	[PFZ_SET_TEMPORARY_MODULES] = { "temporary-modules", { "names", "pseudonyms" } },
	[PFZ_SET_IMPORTED_FUNCTIONS] = { "imported-functions", { "names", "pseudonyms" } },
	[PFZ_SET_UNNAMED] = { "unnamed", { "starts", "modules" } },
	[PFZ_SET_BUILD_IDS] = { "build-ids", { "all", "unnamed", "none" } },
	[PFZ_SET_KERNEL] = { "kernel", { "names", "merged" } },
	[PFZ_SET_BPF] = { "bpf", { "names", "merged" } },
	[PFZ_SET_JIT] = { "jit", { "scripts", "names", "merged" } },
	[PFZ_SET_THREADS] = { "threads", { "names", "numbers", "merged" } },
	[PFZ_SET_SYSTEM_WIDE] = { "system-wide", { "all", "command", "named" } },
	[PFZ_SET_MIN_SAMPLES] = { "min-samples" },
	[PFZ_SET_RECURSION] = { "recursion", { "keep", "collapse" } },
	[PFZ_SET_EVENTS] = { "events", { "all", "standard" } },
	[PFZ_SET_WEIGHTS] = { "weights", { "periods", "samples" } },
	[PFZ_SET_ABOUT] = { "about", { "machine", "run", "minimal" } },
	[KEY_PROCESS] = { "process" },
	[KEY_EXTENDS] = { "extends" },
};

struct loading {
	struct pfz_policy *policy;
	uint32_t decided, spoken; // a bit for each key: by earlier layers, and by this one
	char *extends, *extends_place;
	struct stat files[MAX_FILES];
	size_t file_count, statement_count;
};

static void loading_fini(struct loading *loading)
{
	free(loading->extends);
	free(loading->extends_place);
}

const char *pfz_policy_builtin(size_t index)
{
	return index < PFZ_COUNT(builtins) ? builtins[index].name : NULL;
}

const char *pfz_policy_setting(size_t index)
{
	return index < KEY_EXTENDS ? settings[index].key : NULL;
}

void pfz_policy_spell(const struct pfz_policy *policy, enum pfz_setting setting,
		      struct pfz_buf *out)
{
	const char *const *words = settings[setting].words;
	uint64_t value = policy->settings[setting];
	pfz_buf_printf(out, "%s = ", settings[setting].key);
	if (words[0])
		pfz_buf_puts(out, words[value] ? words[value] : words[value - 1]);
	else
		pfz_buf_number(out, value);
}

static bool parse_value(unsigned key, const struct pfz_statement *setting, uint64_t *value,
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
	*value = choice && !words[PFZ_KEEP_LEAST] ? PFZ_KEEP_LEAST : choice;
	return true;
}

static bool take_extends(const struct pfz_statement *setting, struct loading *loading,
			 struct pfz_error *err)
{
	if (!loading->file_count) {
		pfz_error_set(err, PFZ_POLICY, "only a policy file can extend another");
		return pfz_hint(err, "use --policy");
	}
	if (loading->extends)
		return pfz_fail(err, PFZ_POLICY, "a policy can extend only one other");
	loading->extends = strdup(setting->value);
	loading->extends_place = strdup(setting->place);
	return (loading->extends && loading->extends_place) || pfz_fail_nomem(err);
}

static bool take_process(const struct pfz_statement *setting, struct loading *loading, bool wanted,
			 struct pfz_error *err)
{
	AUTO_RULES struct pfz_rules overridden = { 0 };
	struct pfz_statement rule = { .action = PFZ_ACTION_KEEP,
				      .field = PFZ_FIELD_PROGRAM,
				      .value = setting->value,
				      .place = setting->place };
	return pfz_syntax_take_rule(&rule, wanted ? &loading->policy->processes : &overridden, err);
}

static bool take(const struct pfz_statement *statement, void *context, struct pfz_error *err)
{
	struct loading *loading = context;
	loading->statement_count++;
	if (!statement->key)
		return pfz_syntax_take_rule(statement, &loading->policy->rules, err);
	const char *keys[KEY_COUNT];
	for (size_t i = 0; i < KEY_COUNT; i++)
		keys[i] = settings[i].key;
	unsigned key;
	if (!pfz_syntax_choose(statement->key, keys, KEY_COUNT, "key", &key, err))
		return false;
	bool wanted = !(loading->decided >> key & 1);
	loading->spoken |= 1U << key;
	if (key == KEY_EXTENDS)
		return take_extends(statement, loading, err);
	if (key == KEY_PROCESS)
		return take_process(statement, loading, wanted, err);
	uint64_t overridden;
	return parse_value(key, statement, wanted ? &loading->policy->settings[key] : &overridden,
			   err);
}

static bool take_option_setting(const struct pfz_statement *statement, void *context,
				struct pfz_error *err)
{
	return statement->key ? take(statement, context, err)
			      : pfz_fail(err, PFZ_POLICY, "this is a rule; give it with --rule");
}

static bool take_option_rule(const struct pfz_statement *statement, void *context,
			     struct pfz_error *err)
{
	return statement->key ? pfz_fail(err, PFZ_POLICY, "this is a setting; give it with --set")
			      : take(statement, context, err);
}

static bool read_options(const struct pfz_policy_options *options, struct loading *loading,
			 struct pfz_error *err)
{
	for (const char *const *text = options->settings; text && *text; text++) {
		if (!strchr(*text, '='))
			return pfz_fail(err, PFZ_POLICY, "--set: '%.60s' is not KEY=VALUE", *text);
		if (!pfz_syntax_read_line(*text, "--set", take_option_setting, loading, err))
			return false;
	}
	for (const char *const *text = options->rules; text && *text; text++)
		if (!pfz_syntax_read_line(*text, "--rule", take_option_rule, loading, err))
			return false;
	for (const char *const *text = options->processes; text && *text; text++) {
		struct pfz_statement setting = { .key = settings[KEY_PROCESS].key,
						 .value = *text,
						 .place = "--process" };
		if (!**text)
			return pfz_fail(err, PFZ_POLICY, "--process: the pattern is empty");
		if (!take(&setting, loading, err))
			return pfz_within(err, "%s", setting.place);
	}
	return true;
}

static bool read_layer(struct pfz_source *source, struct loading *loading, struct pfz_error *err)
{
	loading->decided |= loading->spoken;
	return pfz_syntax_read(source, take, loading, err);
}

static bool read_builtin(const struct builtin *builtin, struct loading *loading,
			 struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	loading->policy->base = builtin->name;
	return pfz_source_from_memory(&source, builtin->text, strlen(builtin->text), builtin->name,
				      err) &&
	       read_layer(&source, loading, err);
}

static const struct builtin *find_builtin(const char *name)
{
	for (size_t i = 0; i < PFZ_COUNT(builtins); i++)
		if (strcasecmp(name, builtins[i].name) == 0)
			return &builtins[i];
	return NULL;
}

static bool open_file(struct pfz_source *source, const char *path, struct loading *loading,
		      struct pfz_error *err)
{
	if (loading->file_count == MAX_FILES)
		return pfz_fail(err, PFZ_LIMIT, "extends is past the limit of %d files", MAX_FILES);
	if (!pfz_source_open(source, path, err))
		return pfz_hint(err, "give strict, default, internal or the path of a policy file");
	struct stat *file = &loading->files[loading->file_count++];
	if (fstat(source->fd, file) != 0)
		return pfz_fail_errno(err, errno, "%s", path);
	for (const struct stat *seen = loading->files; seen < file; seen++)
		if (seen->st_dev == file->st_dev && seen->st_ino == file->st_ino)
			return pfz_fail(err, PFZ_POLICY, "extends makes a cycle, back to %s", path);
	return true;
}

// Reads the policy `name` and all that it extends.
static bool read_chain(const char *name, struct loading *loading, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf path = { 0 };
	while (!find_builtin(name)) {
		AUTO_SOURCE struct pfz_source source = { 0 };
		AUTO_FREE char *place = TAKE(loading->extends_place);
		// A path is relative to the file that holds it.
		const char *last = pfz_buf_text(&path);
		pfz_buf_cut(&path, *name == '/' ? 0 : (size_t)(pfz_base_name(last) - last));
		pfz_buf_puts(&path, name);
		free(TAKE(loading->extends));
		if (!pfz_buf_check(&path, err) ||
		    !open_file(&source, pfz_buf_text(&path), loading, err))
			return place ? pfz_within(err, "%s", place) : false;
		size_t before = loading->statement_count;
		if (!read_layer(&source, loading, err))
			return false;
		loading->policy->has_empty_file |= loading->statement_count == before;
		name = loading->extends ? loading->extends : "default";
	}
	return read_builtin(find_builtin(name), loading, err);
}

// A bundle says which built-in policy it follows, so that goes by effect and not by spelling.
static bool find_changes(struct pfz_policy *policy, struct pfz_error *err)
{
	policy->changed = true;
	for (size_t i = 0; i < PFZ_COUNT(builtins) && !policy->rules.list.len; i++) {
		struct pfz_policy plain = { 0 };
		if (!read_builtin(&builtins[i], &(struct loading){ .policy = &plain }, err))
			return false;
		if (memcmp(plain.settings, policy->settings, sizeof(plain.settings)) == 0) {
			policy->base = plain.base;
			policy->changed = false;
		}
	}
	return true;
}

struct pfz_policy *pfz_policy_new(const struct pfz_policy_options *options, struct pfz_error *err)
{
	struct pfz_policy *policy = calloc(1, sizeof(*policy));
	AUTO(loading_fini) struct loading loading = { .policy = policy };
	if (!policy) {
		pfz_error_set(err, PFZ_NOMEM, "out of memory");
		return NULL;
	}
	for (const char *const *note = options->notes; note && *note; note++)
		pfz_buf_printf(&policy->note, "%s\n", *note);
	if (pfz_buf_check(&policy->note, err) && read_options(options, &loading, err) &&
	    read_chain(options->policy ? options->policy : "default", &loading, err) &&
	    find_changes(policy, err))
		policy->key = pfz_pseudonym_key_new(options->pseudonym_key, err);
	if (policy->key)
		return policy;
	pfz_policy_free(policy);
	return NULL;
}

void pfz_policy_free(struct pfz_policy *policy)
{
	if (!policy)
		return;
	pfz_rules_fini(&policy->rules);
	pfz_rules_fini(&policy->processes);
	pfz_buf_fini(&policy->note);
	pfz_pseudonym_key_free(policy->key);
	free(policy);
}
