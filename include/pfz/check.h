/** Judging a finished bundle by its bytes, for a second person or a gateway. */
#ifndef PFZ_CHECK_H
#define PFZ_CHECK_H

#include <pfz/base.h>

struct pfz_check; /**< What a file holds, and what in it offends. */
struct pfz_identities;
struct pfz_policy;

/**
 * Read the bundle at @p path ("-" is standard input), and judge it by @p policy. What the bundle
 * says of its own policy counts for nothing.
 * @param identities Keys to try if it is encrypted, or NULL.
 * @return A result for pfz_check_free(), which @p policy must outlive; or NULL with @p err set, if
 *         the file cannot be read.
 */
struct pfz_check *pfz_check_file(const char *path, const struct pfz_policy *policy,
				 struct pfz_identities *identities, struct pfz_error *err);

/** Release @p check. NULL is fine. */
void pfz_check_free(struct pfz_check *check);

/** Whether the policy would remove nothing from the bundle, and the file holds nothing else. */
bool pfz_check_passed(const struct pfz_check *check);

/** Every string and figure in the file, then each offence: as lines for a terminal, or as JSON. */
bool pfz_check_report(const struct pfz_check *check, bool json, struct pfz_bytes *text,
		      struct pfz_error *err);

#endif
