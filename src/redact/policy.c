// Reading a policy. A layer has several sources: the command line, a file, what that extends, and
// last a built-in policy. They are read in that order, and the first one to set a key decides it.
//
// The user's choices make the first layer, and each policy of the site makes another. Between
// layers the tightest decides, so nothing that the user gives can loosen the site's.
#include "redact/policy.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/embed.h"

#define SITE_POLICY "/etc/pfz/site.policy"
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

struct loading {
	struct pfz_policy *policy;
	struct pfz_layer *layer;
	const char *base;
	uint64_t settings[PFZ_SET_COUNT];
	uint32_t decided, spoken; // a bit for each key: by earlier sources, and by this one
	struct pfz_buf path;	  // of the file that is being read
	char *extends, *extends_where;
	struct stat files[MAX_FILES];
	size_t file_count, statement_count;
};

static void loading_fini(struct loading *loading)
{
	pfz_buf_fini(&loading->path);
	free(loading->extends);
	free(loading->extends_where);
}

const char *pfz_policy_builtin(size_t index)
{
	return index < PFZ_COUNT(builtins) ? builtins[index].name : NULL;
}

const char *pfz_policy_file(const struct pfz_policy *policy, size_t index)
{
	return index < policy->files.items.len ? policy->files.items.at[index].data : NULL;
}

static void remember_file(struct pfz_policy *policy, const struct pfz_buf *path)
{
	pfz_intern_add(&policy->files, pfz_buf_text(path), path->len);
}

// Makes `path` that of `name`, which is relative to the file that holds it.
static void resolve(struct pfz_buf *path, const char *name)
{
	const char *last = pfz_buf_text(path);
	pfz_buf_cut(path, *name == '/' ? 0 : (size_t)(pfz_base_name(last) - last));
	pfz_buf_puts(path, name);
}

static void resolve_from_policy(struct pfz_buf *path, const char *name,
				const struct loading *loading)
{
	pfz_buf_puts(path, pfz_buf_text(&loading->path));
	resolve(path, name);
}

static bool take_allow(const char *name, struct loading *loading, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf path = { 0 };
	resolve_from_policy(&path, name, loading);
	remember_file(loading->policy, &path);
	return pfz_allow_read(&loading->layer->public_names, pfz_buf_text(&path), err);
}

static bool take_recipient(const char *value, struct loading *loading, struct pfz_error *err)
{
	struct pfz_recipients **recipients = &loading->layer->recipients;
	if (!*recipients && !(*recipients = pfz_recipients_new(err)))
		return false;
	AUTO_BUF struct pfz_buf path = { 0 };
	resolve_from_policy(&path, value, loading);
	if (pfz_starts_with(value, "age1") || pfz_starts_with(value, "AGE-") ||
	    (strchr(value, ' ') && access(path.data, F_OK) != 0))
		return pfz_recipients_add(*recipients, value, err);
	remember_file(loading->policy, &path);
	return pfz_recipients_add_file(*recipients, path.data, err);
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
	loading->extends = pfz_require_memory(strdup(setting->value));
	loading->extends_where = pfz_require_memory(strdup(setting->where));
	return true;
}

static bool take_process(const struct pfz_statement *setting, struct loading *loading, bool wanted,
			 struct pfz_error *err)
{
	AUTO_RULES struct pfz_rules overridden = { 0 };
	struct pfz_statement rule = { .action = PFZ_ACTION_KEEP,
				      .field = PFZ_FIELD_PROGRAM,
				      .value = setting->value,
				      .where = setting->where };
	return pfz_syntax_take_rule(&rule, wanted ? &loading->policy->processes : &overridden, err);
}

static bool take(const struct pfz_statement *statement, void *context, struct pfz_error *err)
{
	struct loading *loading = context;
	loading->statement_count++;
	if (!statement->key)
		return pfz_syntax_take_rule(statement, &loading->policy->rules, err);
	unsigned key;
	if (!pfz_setting_find(statement->key, &key, err))
		return false;
	bool wanted = !(loading->decided >> key & 1), again = loading->spoken >> key & 1;
	loading->spoken |= 1U << key;
	if (key == PFZ_KEY_EXTENDS)
		return take_extends(statement, loading, err);
	if (key == PFZ_KEY_PROCESS)
		return take_process(statement, loading, wanted, err);
	if (key == PFZ_KEY_ALLOW)
		return take_allow(statement->value, loading, err);
	if (key == PFZ_KEY_ENCRYPT_TO)
		return take_recipient(statement->value, loading, err);
	uint64_t value;
	if (!pfz_setting_parse(key, statement, &value, err))
		return false;
	if (wanted && again && value < loading->settings[key]) {
		pfz_error_set(err, PFZ_POLICY, "%s is set twice, and this one lets more out",
			      pfz_policy_setting(key));
		return pfz_hint(err, "remove one of the two");
	}
	if (wanted)
		loading->settings[key] = value;
	return true;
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
	if (options->lines && !pfz_syntax_read_line("detail=lines", "--set", take, loading, err))
		return false;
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
		struct pfz_statement setting = { .key = pfz_policy_setting(PFZ_KEY_PROCESS),
						 .value = *text,
						 .where = "--process" };
		if (!**text)
			return pfz_fail(err, PFZ_POLICY, "--process: the pattern is empty");
		if (!take(&setting, loading, err))
			return pfz_within(err, "%s", setting.where);
	}
	for (const char *const *path = options->allow; path && *path; path++)
		if (!take_allow(*path, loading, err))
			return false;
	return true;
}

static bool read_source(struct pfz_source *source, struct loading *loading, struct pfz_error *err)
{
	loading->decided |= loading->spoken;
	loading->spoken = 0;
	return pfz_syntax_read(source, take, loading, err);
}

static bool read_builtin(const struct builtin *builtin, struct loading *loading,
			 struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	loading->base = builtin->name;
	pfz_source_from_memory(&source, builtin->text, strlen(builtin->text), builtin->name);
	return read_source(&source, loading, err);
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
	struct pfz_buf *path = &loading->path;
	while (!find_builtin(name)) {
		AUTO_SOURCE struct pfz_source source = { 0 };
		AUTO_FREE char *where = TAKE(loading->extends_where);
		resolve(path, name);
		free(TAKE(loading->extends));
		remember_file(loading->policy, path);
		if (!open_file(&source, pfz_buf_text(path), loading, err))
			return where ? pfz_within(err, "%s", where) : false;
		size_t before = loading->statement_count;
		if (!read_source(&source, loading, err))
			return false;
		// A failed download leaves such a file.
		if (loading->statement_count == before) {
			pfz_error_set(err, PFZ_POLICY,
				      "%s: this policy file has no setting or rule", source.name);
			return pfz_hint(err,
					"if the default policy is meant, write: extends = default");
		}
		name = loading->extends ? loading->extends : "default";
	}
	return read_builtin(find_builtin(name), loading, err);
}

static bool read_layer(struct pfz_policy *policy, const struct pfz_policy_options *options,
		       struct pfz_error *err)
{
	unsigned layer = policy->rules.layer = policy->processes.layer = policy->layer_count++;
	AUTO(loading_fini)
	struct loading loading = { .policy = policy, .layer = &policy->layers[layer] };
	if (!read_options(options, &loading, err) ||
	    !read_chain(options->policy ? options->policy : "default", &loading, err))
		return false;
	// A bundle names the tightest built-in policy that any layer extends.
	if (!layer || find_builtin(loading.base) < find_builtin(policy->base))
		policy->base = loading.base;
	// Whoever asked for lines would otherwise send a bundle in the belief that it has them.
	if (layer && pfz_policy_keeps_lines(policy) && loading.settings[PFZ_SET_DETAIL]) {
		AUTO_BUF struct pfz_buf text = { 0 };
		pfz_buf_printf(
			&text,
			"%s: the site's policy does not say detail = lines, so no lines leave",
			loading.layer->site);
		pfz_intern_add(&policy->warnings, text.data, text.len);
	}
	// Each layer settles this by its own list, so that a site with none leaves the choice to
	// the user.
	if (loading.settings[PFZ_SET_NOTES] == PFZ_KEEP_SOME)
		loading.settings[PFZ_SET_NOTES] =
			loading.layer->public_names.len ? PFZ_KEEP_LEAST : PFZ_KEEP_ALL;
	for (size_t i = 0; i < PFZ_SET_COUNT; i++) {
		policy->settings[i] = PFZ_MAX(policy->settings[i], loading.settings[i]);
		policy->tightest[i] |= (unsigned)(loading.settings[i] >= PFZ_KEEP_PSEUDONYMS)
				       << layer;
	}
	return true;
}

// A site's policy that cannot be read stops the run: only /etc/pfz/site.policy may be absent.
static bool read_site(struct pfz_policy *policy, struct pfz_error *err)
{
	struct stat status;
	bool absent = lstat(SITE_POLICY, &status) != 0 && errno == ENOENT;
	const char *paths[] = { absent ? NULL : SITE_POLICY, getenv("PFZ_SITE_POLICY") };
	for (size_t i = 0; i < PFZ_COUNT(paths); i++) {
		if (!paths[i] || !*paths[i])
			continue;
		policy->layers[policy->layer_count].site = pfz_require_memory(strdup(paths[i]));
		;
		if (!read_layer(policy, &(struct pfz_policy_options){ .policy = paths[i] }, err))
			return pfz_within(err, "the site's policy");
	}
	return true;
}

// A bundle names the built-in policy that it follows. That is found by comparing the settings, so
// it does not matter how the user spelled them.
static bool find_changes(struct pfz_policy *policy, struct pfz_error *err)
{
	bool only_settings = !policy->rules.list.len && !pfz_policy_lists_names(policy);
	policy->changed = true;
	for (size_t i = 0; i < PFZ_COUNT(builtins) && only_settings; i++) {
		struct loading plain = { .policy = &(struct pfz_policy){ 0 } };
		if (!read_builtin(&builtins[i], &plain, err))
			return false;
		if (memcmp(plain.settings, policy->settings,
			   PFZ_SET_ALLOW_SYSTEM * sizeof(*plain.settings)) == 0) {
			policy->base = plain.base;
			policy->changed = false;
		}
	}
	return true;
}

bool pfz_policy_bears(const struct pfz_policy *policy, const struct pfz_intern *warnings,
		      struct pfz_error *err)
{
	if (!warnings->items.len || pfz_policy_keeps(policy, PFZ_SET_FATAL_WARNINGS))
		return true;
	AUTO_BUF struct pfz_buf list = { 0 };
	for (uint32_t i = 0; i < warnings->items.len; i++)
		pfz_buf_printf(&list, "\n  %s", pfz_intern_text(warnings, i));
	return pfz_fail(err, PFZ_POLICY,
			"warnings about the policy are fatal, so nothing was written:%s",
			pfz_buf_text(&list));
}

// The machine's own site policy comes first, for a user can set the environment.
const struct pfz_recipients *pfz_policy_recipients(const struct pfz_policy *policy)
{
	for (unsigned i = 1; i < policy->layer_count; i++)
		if (policy->layers[i].recipients)
			return policy->layers[i].recipients;
	return policy->layers[0].recipients;
}

static bool check_demands(const struct pfz_policy *policy, struct pfz_error *err)
{
	for (unsigned i = 0; i < policy->layer_count; i++)
		if (policy->layers[i].recipients &&
		    !pfz_recipients_within(policy->layers[i].recipients,
					   pfz_policy_recipients(policy)))
			return pfz_fail(err, PFZ_POLICY,
					"encrypt-to names a key that the site's policy does not");
	if (!policy->note.len || pfz_policy_keeps(policy, PFZ_SET_NOTES))
		return true;
	pfz_error_set(err, PFZ_POLICY, "the policy admits no note");
	return pfz_hint(
		err,
		"leave out --note. With a list of public names, a note needs --set notes=allowed, which cannot overrule a site's policy");
}

static bool read_policy(struct pfz_policy *policy, const struct pfz_policy_options *options,
			struct pfz_error *err)
{
	for (const char *const *note = options->notes; note && *note; note++)
		pfz_buf_printf(&policy->note, "%s\n", *note);
	policy->settings[PFZ_SET_FATAL_WARNINGS] =
		options->fatal_warnings ? PFZ_KEEP_LEAST : PFZ_KEEP_ALL;
	return read_layer(policy, options, err) && read_site(policy, err) &&
	       check_demands(policy, err) && find_changes(policy, err) &&
	       pfz_policy_bears(policy, &policy->warnings, err) &&
	       (policy->key = pfz_pseudonym_key_new(options->pseudonym_key, err));
}

struct pfz_policy *pfz_policy_new(const struct pfz_policy_options *options, struct pfz_error *err)
{
	struct pfz_policy *policy = pfz_array(1, sizeof(*policy));
	if (read_policy(policy, options, err))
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
	for (size_t i = 0; i < PFZ_MAX_LAYERS; i++) {
		free(policy->layers[i].site);
		pfz_recipients_free(policy->layers[i].recipients);
		pfz_buf_fini(&policy->layers[i].public_names);
	}
	pfz_intern_fini(&policy->warnings);
	pfz_intern_fini(&policy->files);
	pfz_buf_fini(&policy->note);
	pfz_pseudonym_key_free(policy->key);
	free(policy);
}
