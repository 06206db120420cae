/** Writing and reading bundles. docs/reference/format.md specifies them. */
#ifndef PFZ_BUNDLE_H
#define PFZ_BUNDLE_H

#include <pfz/profile.h>

/** The format that this version writes, and the newest that it reads. */
#define PFZ_BUNDLE_FORMAT 1

struct pfz_identities;
struct pfz_recipients;

/**
 * Make a bundle that is not encrypted. Its bytes depend on what @p safe holds, and not on the order
 * in which that was added.
 * @return true with @p out for pfz_bytes_fini(); or false with @p err set.
 */
bool pfz_bundle_write(const struct pfz_safe_profile *safe, struct pfz_bytes *out,
		      struct pfz_error *err);

/**
 * Pad the bundle @p plain, so that its length says little, and encrypt it. @p armor gives text.
 * @return true with @p out for pfz_bytes_fini(); or false with @p err set.
 */
bool pfz_bundle_encrypt(const struct pfz_bytes *plain, const struct pfz_recipients *recipients,
			bool armor, struct pfz_bytes *out, struct pfz_error *err);

/**
 * Read a bundle: plain, encrypted, or armored inside a message. All of it is checked first.
 * @param identities Keys to try if it is encrypted, or NULL.
 * @return A profile for pfz_profile_free(); or NULL with @p err set.
 */
struct pfz_profile *pfz_bundle_read(const void *data, size_t len, struct pfz_identities *identities,
				    struct pfz_error *err);

/** What a bundle's file says of itself. */
struct pfz_bundle_file {
	uint64_t size;
	bool encrypted;
};

/**
 * As pfz_bundle_read(), from the file at @p path, which errors name; "-" is standard input.
 * @param file Filled in unless it is NULL.
 */
struct pfz_profile *pfz_bundle_open(const char *path, struct pfz_identities *identities,
				    struct pfz_bundle_file *file, struct pfz_error *err);

#endif
