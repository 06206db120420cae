// Saving a recording whose bundle could not be made or written as asked. A file can be read again,
// but the moment that was recorded does not come back.
#ifndef PFZ_CLI_PFBUNDLE_RESCUE_H
#define PFZ_CLI_PFBUNDLE_RESCUE_H

#include <pfz/keys.h>
#include <pfz/redact.h>

struct rescue {
	const char *path;			 // that was asked for
	const struct pfz_recipients *recipients; // or NULL
	bool armor;
};

// Both are for after a failure, and add to its `err` where they saved the recording.

// Saves a finished bundle under a free name; and its map, unless `log` is NULL.
void rescue_bundle(const struct rescue *rescue, const struct pfz_bytes *plain,
		   const struct pfz_redaction *log, struct pfz_error *err);
// Saves a profile that `policy` refused, with a pseudonym for each name, and their map.
void rescue_profile(const struct rescue *rescue, const struct pfz_profile *raw,
		    const struct pfz_policy *policy, struct pfz_error *err);

#endif
