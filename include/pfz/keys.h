/** The keys of the age format: those that a bundle is encrypted to, and those that open it. */
#ifndef PFZ_KEYS_H
#define PFZ_KEYS_H

#include <pfz/base.h>

#define PFZ_RECIPIENT_SIZE 63	 /**< Bytes in an "age1..." public key, with its NUL. */
#define PFZ_PASSPHRASE_SIZE 1024 /**< Bytes in the longest passphrase, with its NUL. */

struct pfz_recipients; /**< Public keys, or else one passphrase. */
struct pfz_identities; /**< Secret keys, in guarded memory. Use it on one thread at a time. */

/** @return An empty set, for pfz_recipients_free(); or NULL with @p err set. */
struct pfz_recipients *pfz_recipients_new(struct pfz_error *err);

/** Wipe and release @p recipients. NULL is fine. */
void pfz_recipients_free(struct pfz_recipients *recipients);

/**
 * Add one public key: "age1...", or an "ssh-ed25519 AAAA..." line. A key that is there already is
 * not added twice. An error never quotes @p text, which may be a secret given by mistake.
 */
bool pfz_recipients_add(struct pfz_recipients *recipients, const char *text, struct pfz_error *err);

/**
 * Add the public keys in a file, one a line; "-" is standard input. It may be an authorized_keys
 * file or a code host's key list: keys of other types are skipped with a warning. A file with no
 * usable key, or with a line that is not understood, is an error.
 */
bool pfz_recipients_add_file(struct pfz_recipients *recipients, const char *path,
			     struct pfz_error *err);

/** Encrypt to a copy of @p passphrase. The format allows no public key beside it. */
bool pfz_recipients_set_passphrase(struct pfz_recipients *recipients, const char *passphrase,
				   struct pfz_error *err);

/** The number of distinct public keys; 0 with a passphrase. */
size_t pfz_recipients_count(const struct pfz_recipients *recipients);

/** Whether @p some has no passphrase, and no key that @p all lacks. */
bool pfz_recipients_within(const struct pfz_recipients *some, const struct pfz_recipients *all);

/** @return Text that lives until @p recipients changes, or NULL when @p index is past the last. */
const char *pfz_recipients_warning(const struct pfz_recipients *recipients, size_t index);

/**
 * Fetch a passphrase into @p passphrase, which is guarded memory, and end it with a NUL.
 * @param key_file The key file that it unlocks, or NULL for an input's own passphrase.
 * @return false with @p err set, which then becomes the error of the read.
 */
typedef bool pfz_passphrase_fn(void *context, const char *key_file,
			       char passphrase[PFZ_PASSPHRASE_SIZE], struct pfz_error *err);

/**
 * @param ask Called only when an input needs a passphrase that is not known yet. It may be NULL.
 * @return An empty set, for pfz_identities_free(); or NULL with @p err set.
 */
struct pfz_identities *pfz_identities_new(pfz_passphrase_fn *ask, void *context,
					  struct pfz_error *err);

/** Wipe and release @p identities. NULL is fine. */
void pfz_identities_free(struct pfz_identities *identities);

/**
 * Add an age key file or an unprotected OpenSSH ed25519 key; "-" is standard input. An age key file
 * that is itself encrypted is unlocked only when no other key opens an input.
 */
bool pfz_identities_add_file(struct pfz_identities *identities, const char *path,
			     struct pfz_error *err);

/**
 * Also try $PFZ_IDENTITY, the file of pfz_identity_default_path() and ~/.ssh/id_ed25519. None is
 * read until an encrypted input needs it.
 */
bool pfz_identities_add_defaults(struct pfz_identities *identities, struct pfz_error *err);

/** @return A key file's path, which lives as long as @p identities; or NULL past the last. */
const char *pfz_identities_path(const struct pfz_identities *identities, size_t index);

/**
 * pfz/identity in $XDG_CONFIG_HOME, or else in ~/.config.
 * @return A path for free(); or NULL with @p err set.
 */
char *pfz_identity_default_path(struct pfz_error *err);

/**
 * Write a new secret key to @p path with mode 0600, and give its public key. "-" is standard
 * output. An existing file is never replaced, and a failure leaves no file.
 */
bool pfz_keygen(const char *path, char recipient[PFZ_RECIPIENT_SIZE], struct pfz_error *err);

#endif
