#include "age/keyfile.h"

#include <inttypes.h>

#include "age/bech32.h"
#include "age/keytext.h"
#include "age/limits.h"
#include "age/ssh.h"

#define SHORTEST_KEY (sizeof(PFZ_AGE_IDENTITY_PREFIX) - 1 + PFZ_BECH32_TAIL)

void pfz_key_file_fini(struct pfz_key_file *file)
{
	pfz_secret_drop(&file->keys);
	*file = (struct pfz_key_file){ 0 };
}

static bool set_foreign(struct pfz_key_file *file, const char *what, enum pfz_stanza_type type)
{
	file->foreign = what;
	file->foreign_type = type;
	return true;
}

bool pfz_key_file_suits_age(const struct pfz_key_file *file, const struct pfz_age_header *header)
{
	for (size_t i = 0; file->foreign && i < header->stanzas.len; i++) {
		const struct pfz_stanza *stanza = &header->stanzas.at[i];
		if (stanza->type == file->foreign_type &&
		    memcmp(stanza->ssh_tag, file->foreign_tag, sizeof(stanza->ssh_tag)) == 0)
			return true;
	}
	return false;
}

static bool damaged(struct pfz_error *err)
{
	pfz_error_set(err, PFZ_CORRUPT, "the secret key is damaged or cut short");
	return pfz_hint(err, "restore the key file from a copy");
}

static bool useless_type(struct pfz_error *err)
{
	pfz_error_set(err, PFZ_UNSUPPORTED, "nothing can be encrypted to a key of this type");
	return pfz_hint(err,
			"use an age key or an OpenSSH ed25519 key; `pfopen --keygen` makes one");
}

static bool take_ssh_key(struct pfz_key_file *file, struct cursor decoded, struct pfz_error *err)
{
	struct pfz_secret_key *key = &file->keys[file->count];
	switch (pfz_ssh_parse_secret(decoded, key)) {
	case PFZ_SSH_USABLE:
		file->count++;
		return true;
	case PFZ_SSH_PROTECTED:
		memcpy(file->foreign_tag, key->public.ssh_tag, sizeof(file->foreign_tag));
		return set_foreign(file, "an SSH key protected by a passphrase",
				   PFZ_STANZA_SSH_ED25519);
	case PFZ_SSH_RSA:
		return set_foreign(file, "an RSA key", PFZ_STANZA_SSH_RSA);
	case PFZ_SSH_OTHER_TYPE:
		return useless_type(err);
	default:
		return damaged(err);
	}
}

// `lines` has just passed the BEGIN line, and has at most `size` bytes of base64 left.
static bool parse_ssh_key(struct pfz_key_file *file, struct pfz_key_lines *lines, size_t size,
			  struct pfz_error *err)
{
	AUTO_SECRET uint8_t *joined = pfz_secret_new(2 * size, err);
	if (!joined)
		return false;
	uint8_t *decoded = joined + size;
	size_t len = 0;
	const char *line;
	while ((line = pfz_key_lines_next(lines, err)) && strcmp(line, PFZ_SSH_END) != 0) {
		size_t more = strnlen(line, size - len);
		memcpy(joined + len, line, more);
		len += more;
	}
	if (!line ||
	    !pfz_base64_decode(pfz_age_bytes(joined, len), PFZ_BASE64_PADDED, decoded, size, &len))
		return damaged(err);
	return take_ssh_key(file, pfz_age_bytes(decoded, len), err);
}

static bool parse_age_key(struct pfz_key_file *file, const char *line, struct pfz_error *err)
{
	if (pfz_starts_with(line, "AGE-SECRET-KEY-PQ-"))
		return set_foreign(file, "a post-quantum key", PFZ_STANZA_POST_QUANTUM);
	if (pfz_starts_with(line, "AGE-PLUGIN-"))
		return set_foreign(file, "a key for an age plugin", PFZ_STANZA_OTHER);
	struct pfz_secret_key *key = &file->keys[file->count];
	if (pfz_bech32_decode(pfz_age_text(line), PFZ_AGE_IDENTITY_PREFIX, key->scalar)) {
		pfz_secret_key_complete(key);
		file->count++;
		return true;
	}
	if (pfz_key_text_is_secret(line))
		return damaged(err);
	if (pfz_key_text_is_public(line)) {
		pfz_error_set(err, PFZ_CORRUPT, "this is a public key, which cannot open anything");
		return pfz_hint(err, "name the secret key's file; for SSH, the one without .pub");
	}
	pfz_error_set(err, PFZ_CORRUPT, "this is not a secret key");
	return pfz_hint(err, "name an age key file, or an OpenSSH ed25519 private key");
}

// The PEM forms from before OpenSSH had its own. age reads RSA keys in them.
static bool parse_pem_key(struct pfz_key_file *file, const char *line, struct pfz_error *err)
{
	if (pfz_starts_with(line, "-----BEGIN RSA ") || pfz_starts_with(line, "-----BEGIN PRIV"))
		return set_foreign(file, "an RSA or PKCS #8 key", PFZ_STANZA_SSH_RSA);
	return useless_type(err);
}

bool pfz_key_file_parse(struct pfz_key_file *file, struct cursor text, struct pfz_error *err)
{
	size_t room = PFZ_MIN(text.len / SHORTEST_KEY, PFZ_AGE_MAX_IDENTITIES) + 1;
	AUTO_KEY_LINES struct pfz_key_lines keys = { 0 };
	file->keys = pfz_secret_new(room * sizeof(*file->keys), err);
	if (!file->keys)
		return false;
	pfz_key_lines_init(&keys, text);
	for (const char *line; (line = pfz_key_lines_next(&keys, err));) {
		if (strcmp(line, PFZ_SSH_BEGIN) == 0)
			return parse_ssh_key(file, &keys, text.len, err);
		if (pfz_starts_with(line, "-----BEGIN ") && pfz_key_text_is_secret(line))
			return parse_pem_key(file, line, err);
		if (!parse_age_key(file, line, err))
			return pfz_within(err, "line %" PRIu64, keys.lines.number);
		if (file->count == room)
			return pfz_fail(err, PFZ_LIMIT, "it has more than the limit of %u keys",
					PFZ_AGE_MAX_IDENTITIES);
	}
	if (keys.lines.failed)
		return false;
	if (file->count || file->foreign)
		return true;
	pfz_error_set(err, PFZ_CORRUPT, "there is no secret key in it");
	return pfz_hint(err, "name an age key file, or an OpenSSH ed25519 private key");
}
