#include "age/recipients.h"

#include <inttypes.h>

#include "age/keytext.h"
#include "age/limits.h"
#include "base/intern.h"

#define MAX_WARNINGS 20 // for each list; the rest are counted

// In guarded memory, for the passphrase.
struct pfz_recipients {
	VEC(struct pfz_public_key) keys;
	struct pfz_intern warnings;
	char passphrase[PFZ_PASSPHRASE_SIZE]; // or empty
};

struct pfz_recipients *pfz_recipients_new(struct pfz_error *err)
{
	return pfz_secret_new(sizeof(struct pfz_recipients), err);
}

void pfz_recipients_free(struct pfz_recipients *recipients)
{
	if (!recipients)
		return;
	free(recipients->keys.at);
	pfz_intern_fini(&recipients->warnings);
	pfz_secret_drop(&recipients);
}

size_t pfz_recipients_count(const struct pfz_recipients *recipients)
{
	return recipients->keys.len;
}

const char *pfz_recipients_warning(const struct pfz_recipients *recipients, size_t index)
{
	const struct pfz_intern *warnings = &recipients->warnings;
	return index < warnings->items.len ? pfz_intern_text(warnings, (uint32_t)index) : NULL;
}

static bool cannot_mix(struct pfz_error *err)
{
	return pfz_fail(err, PFZ_USAGE, "a passphrase cannot be combined with public keys");
}

bool pfz_recipients_set_passphrase(struct pfz_recipients *recipients, const char *passphrase,
				   struct pfz_error *err)
{
	size_t len = strlen(passphrase);
	if (recipients->keys.len)
		return cannot_mix(err);
	if (!len)
		return pfz_fail(err, PFZ_WRONG_KEY, "the passphrase is empty");
	if (len >= sizeof(recipients->passphrase))
		return pfz_fail(err, PFZ_LIMIT,
				"the passphrase is longer than the limit of %d bytes",
				PFZ_PASSPHRASE_SIZE - 1);
	memcpy(recipients->passphrase, passphrase, len + 1);
	return true;
}

static bool has_key(const struct pfz_recipients *recipients, const struct pfz_public_key *key)
{
	for (size_t i = 0; i < recipients->keys.len; i++)
		if (memcmp(&recipients->keys.at[i], key, sizeof(*key)) == 0)
			return true;
	return false;
}

bool pfz_recipients_within(const struct pfz_recipients *some, const struct pfz_recipients *all)
{
	for (size_t i = 0; i < some->keys.len; i++)
		if (!has_key(all, &some->keys.at[i]))
			return false;
	return !some->passphrase[0];
}

static bool add_line(struct pfz_recipients *recipients, const char *line, struct pfz_error *err)
{
	struct pfz_public_key key;
	if (recipients->passphrase[0])
		return cannot_mix(err);
	if (!pfz_public_key_parse(line, &key, err))
		return false;
	if (has_key(recipients, &key))
		return true;
	if (recipients->keys.len == PFZ_AGE_MAX_RECIPIENTS)
		return pfz_fail(err, PFZ_LIMIT, "there are more than the limit of %u recipients",
				PFZ_AGE_MAX_RECIPIENTS);
	VEC_PUSH(&recipients->keys, key);
	return true;
}

bool pfz_recipients_add(struct pfz_recipients *recipients, const char *text, struct pfz_error *err)
{
	AUTO_WIPED_BUF struct pfz_buf copy = { 0 };
	pfz_buf_puts(&copy, text);
	const char *line = pfz_text_trim(copy.data);
	// A second key would pass for the comment of the first, and its owner be left out.
	if (strpbrk(line, "\r\n") && !pfz_key_text_is_secret(line)) {
		pfz_error_set(err, PFZ_CORRUPT, "this is several lines, not one public key");
		return pfz_hint(err, "give a list of keys as a file, with -R");
	}
	return add_line(recipients, line, err);
}

static void warn(struct pfz_recipients *recipients, const struct pfz_error *warning)
{
	pfz_intern_add(&recipients->warnings, warning->text, strlen(warning->text));
}

bool pfz_recipients_add_list(struct pfz_recipients *recipients, struct cursor text,
			     const char *name, struct pfz_error *err)
{
	AUTO_KEY_LINES struct pfz_key_lines keys = { 0 };
	pfz_key_lines_init(&keys, text);
	struct pfz_error problem = { .text = "it is empty, or all comments",
				     .hint = "put one age1... or ssh-ed25519 key on each line" };
	size_t usable = 0, skipped = 0;
	for (const char *line; (line = pfz_key_lines_next(&keys, err));) {
		if (add_line(recipients, line, &problem)) {
			usable++;
			continue;
		}
		pfz_error_prefix(&problem, "line %" PRIu64, keys.lines.number);
		struct pfz_error warning = problem;
		if (problem.code != PFZ_UNSUPPORTED) {
			*err = problem;
			return pfz_within(err, "%s", name);
		}
		pfz_error_prefix(&warning, "%s: skipped a key", name);
		if (++skipped <= MAX_WARNINGS)
			warn(recipients, &warning);
	}
	if (keys.lines.failed)
		return pfz_within(err, "%s", name);
	if (!usable) {
		*err = problem;
		err->code = skipped ? PFZ_UNSUPPORTED : PFZ_CORRUPT;
		return pfz_within(err, "%s has no usable public key", name);
	}
	if (skipped <= MAX_WARNINGS)
		return true;
	pfz_error_set(&problem, PFZ_UNSUPPORTED, "%s: skipped %zu more keys of unsupported types",
		      name, skipped - MAX_WARNINGS);
	warn(recipients, &problem);
	return true;
}

bool pfz_recipients_add_file(struct pfz_recipients *recipients, const char *path,
			     struct pfz_error *err)
{
	size_t len = 0;
	AUTO_SECRET uint8_t *text = pfz_key_text_read(path, &len, err);
	return text && pfz_recipients_add_list(recipients, pfz_age_bytes(text, len),
					       pfz_key_text_name(path), err);
}

bool pfz_recipients_wrap(const struct pfz_recipients *recipients, struct pfz_file_secrets *secrets,
			 struct pfz_age_header *header, struct pfz_error *err)
{
	struct pfz_stanza stanza;
	if (recipients->passphrase[0]) {
		if (!pfz_wrap_for_passphrase(secrets, recipients->passphrase, &stanza, err))
			return false;
		VEC_PUSH(&header->stanzas, stanza);
		return true;
	}
	if (!recipients->keys.len)
		return pfz_fail(err, PFZ_USAGE, "there is no recipient to encrypt to");
	for (size_t i = 0; i < recipients->keys.len; i++) {
		if (!pfz_wrap_for_key(secrets, &recipients->keys.at[i], &stanza, err))
			return false;
		VEC_PUSH(&header->stanzas, stanza);
	}
	return true;
}
