#include "cli/pfbundle/rescue.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include <pfz/bundle.h>
#include <pfz/output.h>

#include "base/buf.h"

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
		 const struct pfz_redaction *log, struct saved *saved)
{
	struct pfz_error ignored;
	if ((rescue->recipients && !pfz_bundle_encrypt(plain, rescue->recipients, rescue->armor,
						       &saved->sealed, &ignored)) ||
	    (log && !pfz_redaction_map(log, &saved->map, &ignored)))
		return false;
	const char *slash =
		pfz_starts_with(rescue->path, "/dev/") ? NULL : strrchr(rescue->path, '/');
	AUTO_FREE char *beside =
		slash ? pfz_require_memory(strndup(rescue->path, (size_t)(slash - rescue->path)))
		      : NULL;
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
		   const struct pfz_redaction *log, struct pfz_error *err)
{
	AUTO(saved_fini) struct saved saved = { 0 };
	if (save(rescue, plain, log, &saved))
		pfz_error_hint(err, "the recording was saved as %s instead%s%s", saved.bundle_path,
			       log ? ", and its map as " : "", log ? saved.map_path : "");
}

void rescue_profile(const struct rescue *rescue, const struct pfz_profile *raw,
		    const struct pfz_policy *policy, struct pfz_error *err)
{
	AUTO(saved_fini) struct saved saved = { 0 };
	AUTO(pfz_bytes_fini) struct pfz_bytes plain = { 0 };
	struct pfz_error ignored;
	struct pfz_redaction *log = NULL;
	struct pfz_safe_profile *safe = pfz_redact_to_rescue(raw, policy, &log, &ignored);
	if (safe && pfz_bundle_write(safe, &plain, &ignored) && save(rescue, &plain, log, &saved)) {
		struct pfz_error remedy = *err;
		pfz_error_hint(
			err,
			"%s%sthe recording was saved as %s, with pseudonyms for names; `pfopen --map %s` restores them. Both files are private: do not send them",
			remedy.hint, *remedy.hint ? "\n" : "", saved.bundle_path, saved.map_path);
	}
	pfz_redaction_free(log);
	pfz_safe_profile_free(safe);
}
