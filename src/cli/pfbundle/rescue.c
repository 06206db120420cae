#include "cli/pfbundle/rescue.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include <pfz/bundle.h>
#include <pfz/output.h>

#include "base/buf.h"
#include "base/vec.h"

#define MAX_NUMBER 1000

struct saved {
	struct pfz_bytes sealed, map;
	char bundle_path[PATH_MAX], map_path[PATH_MAX];
};

static void saved_fini(struct saved *saved)
{
	pfz_bytes_fini(&saved->sealed);
	pfz_bytes_fini(&saved->map);
}

static bool is_free(const char *path)
{
	struct stat status;
	return lstat(path, &status) != 0;
}

// The folder may be one that others can read, so both files are private.
static bool save_in(const char *folder, const struct pfz_bytes *bundle, struct saved *saved)
{
	const unsigned flags = PFZ_OUTPUT_NEVER_REPLACE | PFZ_OUTPUT_PRIVATE;
	const struct pfz_output outputs[] = {
		{ saved->map_path, flags, saved->map.data, saved->map.len },
		{ saved->bundle_path, flags, bundle->data, bundle->len },
	};
	for (unsigned number = 1; number <= MAX_NUMBER; number++) {
		snprintf(saved->bundle_path, PATH_MAX, "%s/recording-%u.pfz", folder, number);
		snprintf(saved->map_path, PATH_MAX, "%s/recording-%u.map", folder, number);
		struct pfz_error ignored;
		size_t skipped = !saved->map.data;
		if (is_free(saved->bundle_path) && is_free(saved->map_path))
			return pfz_output_publish(outputs + skipped, 2 - skipped, NULL, &ignored);
	}
	return false;
}

static bool save(const struct rescue *rescue, const struct pfz_bytes *plain,
		 const struct pfz_redaction *record, struct saved *saved)
{
	struct pfz_error ignored;
	if ((rescue->recipients && !pfz_bundle_encrypt(plain, rescue->recipients, rescue->armor,
						       &saved->sealed, &ignored)) ||
	    (record && !pfz_redaction_map(record, &saved->map, &ignored)))
		return false;
	const char *slash =
		pfz_starts_with(rescue->path, "/dev/") ? NULL : strrchr(rescue->path, '/');
	AUTO_FREE char *beside =
		slash ? strndup(rescue->path, (size_t)(slash - rescue->path)) : NULL;
	const char *folders[] = {
		beside, ".", getenv("HOME"), getenv("TMPDIR"), "/var/tmp", "/tmp"
	};
	for (size_t i = 0; i < PFZ_COUNT(folders); i++)
		if (folders[i] && *folders[i] &&
		    save_in(folders[i], rescue->recipients ? &saved->sealed : plain, saved))
			return true;
	return false;
}

void rescue_bundle(const struct rescue *rescue, const struct pfz_bytes *plain,
		   const struct pfz_redaction *record, struct pfz_error *err)
{
	AUTO(saved_fini) struct saved saved = { 0 };
	if (save(rescue, plain, record, &saved))
		pfz_error_hint(err, "the recording was saved as %s instead%s%s", saved.bundle_path,
			       record ? ", and its map as " : "", record ? saved.map_path : "");
}

static bool save_under(const struct rescue *rescue, const struct pfz_profile *raw,
		       struct pfz_policy_options options, struct saved *saved)
{
	static const char *const hiding[] = { "pseudonym function .", "pseudonym module .",
					      "pseudonym program .", "pseudonym thread .", NULL };
	AUTO_VEC VEC(const char *) rules = { 0 };
	for (const char *const *rule = options.rules; rule && *rule; rule++)
		if (!VEC_PUSH(&rules, *rule))
			return false;
	for (size_t i = 0; i < PFZ_COUNT(hiding); i++)
		if (!VEC_PUSH(&rules, hiding[i]))
			return false;
	options.rules = rules.at;
	struct pfz_error ignored;
	struct pfz_redaction *record = NULL;
	AUTO(pfz_bytes_fini) struct pfz_bytes plain = { 0 };
	struct pfz_policy *policy = pfz_policy_new(&options, &ignored);
	struct pfz_safe_profile *safe = policy ? pfz_redact(raw, policy, &record, &ignored) : NULL;
	bool ok = safe && pfz_bundle_write(safe, &plain, &ignored) &&
		  save(rescue, &plain, record, saved);
	pfz_redaction_free(record);
	pfz_safe_profile_free(safe);
	pfz_policy_free(policy);
	return ok;
}

// The sender's own settings and rules stay if they can, for they may be tighter than strict.
void rescue_profile(const struct rescue *rescue, const struct pfz_profile *raw,
		    const struct pfz_policy_options *asked, struct pfz_error *err)
{
	const struct pfz_policy_options own = { .policy = asked->policy,
						.settings = asked->settings,
						.rules = asked->rules,
						.notes = asked->notes,
						.allow = asked->allow };
	AUTO(saved_fini) struct saved saved = { 0 };
	if (save_under(rescue, raw, own, &saved) ||
	    save_under(rescue, raw, (struct pfz_policy_options){ .policy = "strict" }, &saved))
		pfz_error_hint(err,
			       "the recording was saved as %s, with pseudonyms for names; "
			       "`pfopen --map %s` restores them, so keep that file to yourself",
			       saved.bundle_path, saved.map_path);
}
