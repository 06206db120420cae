#include "age/identities.h"

#include <errno.h>

#include "age/age.h"
#include "age/envelope.h"
#include "age/keytext.h"

struct pfz_identities *pfz_identities_new(pfz_passphrase_fn *ask, void *context,
					  struct pfz_error *err)
{
	struct pfz_identities *identities = pfz_secret_new(sizeof(*identities), err);
	if (identities) {
		identities->ask = ask;
		identities->context = context;
	}
	return identities;
}

static void source_fini(struct pfz_identity *source)
{
	free(source->path);
	pfz_key_file_fini(&source->file);
	pfz_buf_fini(&source->locked);
}

void pfz_identities_free(struct pfz_identities *identities)
{
	if (!identities)
		return;
	for (size_t i = 0; i < identities->sources.len; i++)
		source_fini(&identities->sources.at[i]);
	free(identities->sources.at);
	pfz_secret_drop(&identities);
}

static struct pfz_identity *add_source(struct pfz_identities *identities, const char *path,
				       bool optional)
{
	VEC_PUSH(&identities->sources,
		 (struct pfz_identity){ .path = pfz_require_memory(strdup(path)),
					.optional = optional });
	return &identities->sources.at[identities->sources.len - 1];
}

static void parse_source(struct pfz_identity *source, struct cursor text)
{
	bool locked = source->state != PFZ_IDENTITY_LOCKED && pfz_age_sniff(text);
	if (locked)
		pfz_buf_add(&source->locked, text.base, text.len);
	source->state = locked ? PFZ_IDENTITY_LOCKED : PFZ_IDENTITY_READY;
	if (!locked && !pfz_key_file_parse(&source->file, text, &source->problem)) {
		pfz_error_prefix(&source->problem, "%s", pfz_key_text_name(source->path));
		source->state = PFZ_IDENTITY_BROKEN;
	}
}

static void read_source(struct pfz_identity *source)
{
	if (source->optional && access(source->path, F_OK) != 0 && errno != EACCES) {
		source->state = PFZ_IDENTITY_ABSENT;
		return;
	}
	size_t len = 0;
	AUTO_SECRET uint8_t *text = pfz_key_text_read(source->path, &len, &source->problem);
	if (text)
		parse_source(source, pfz_age_bytes(text, len));
	else
		source->state = PFZ_IDENTITY_BROKEN;
}

bool pfz_identities_add_text(struct pfz_identities *identities, struct cursor text,
			     const char *path, struct pfz_error *err)
{
	struct pfz_identity *source = add_source(identities, path, false);
	parse_source(source, text);
	if (source->state != PFZ_IDENTITY_BROKEN)
		return true;
	*err = source->problem;
	source_fini(source);
	identities->sources.len--;
	return false;
}

bool pfz_identities_add_file(struct pfz_identities *identities, const char *path,
			     struct pfz_error *err)
{
	size_t len = 0;
	AUTO_SECRET uint8_t *text = pfz_key_text_read(path, &len, err);
	return text && pfz_identities_add_text(identities, pfz_age_bytes(text, len), path, err);
}

bool pfz_identities_add_defaults(struct pfz_identities *identities,
				 struct pfz_error *err PFZ_UNUSED)
{
	struct pfz_error no_home; // then there is simply nowhere to look
	const char *named = getenv("PFZ_IDENTITY");
	AUTO_FREE char *own = pfz_identity_default_path(&no_home);
	AUTO_FREE char *ssh = pfz_identity_ssh_path(&no_home);
	if (named && *named)
		add_source(identities, named, false);
	if (own)
		add_source(identities, own, true);
	if (ssh)
		add_source(identities, ssh, true);
	return true;
}

const char *pfz_identities_path(const struct pfz_identities *identities, size_t index)
{
	return index < identities->sources.len ? identities->sources.at[index].path : NULL;
}

// Tries the passphrase that `known` holds from last time, and then asks for one.
static bool unwrap_scrypt(struct pfz_identities *identities, const char *key_file,
			  const struct pfz_stanza *stanza, struct pfz_file_secrets *secrets,
			  struct pfz_error *err)
{
	char *known = key_file ? identities->key_passphrase : identities->input_passphrase;
	enum pfz_unwrapped result = PFZ_UNWRAP_NO_MATCH;
	if (known[0])
		result = pfz_unwrap_with_passphrase(secrets, known, stanza, err);
	if (result == PFZ_UNWRAP_NO_MATCH) {
		if (!identities->ask)
			return pfz_fail(err, PFZ_WRONG_KEY, "it needs a passphrase");
		bool answered = identities->ask(identities->context, key_file, known, err);
		known[answered ? PFZ_PASSPHRASE_SIZE - 1 : 0] = '\0';
		if (!answered)
			return false;
		result = pfz_unwrap_with_passphrase(secrets, known, stanza, err);
	}
	if (result != PFZ_UNWRAP_NO_MATCH)
		return result == PFZ_UNWRAP_OPENED;
	pfz_error_set(err, PFZ_WRONG_KEY, "wrong passphrase");
	return pfz_hint(err, "try again, minding capitals, spaces and the keyboard layout");
}

struct unlocking {
	struct pfz_identities *identities;
	const char *name;
};

static bool unwrap_key_file(void *context, const struct pfz_age_header *header,
			    struct pfz_file_secrets *secrets, struct pfz_error *err)
{
	const struct unlocking *unlocking = context;
	if (pfz_age_header_has(header, PFZ_STANZA_SCRYPT))
		return unwrap_scrypt(unlocking->identities, unlocking->name, header->stanzas.at,
				     secrets, err);
	pfz_error_set(err, PFZ_WRONG_KEY, "this key file is encrypted, but not with a passphrase");
	return pfz_hint(err, "if it is a bundle, -i takes the key that opens it instead");
}

static void unlock_source(struct pfz_identities *identities, struct pfz_identity *source)
{
	struct unlocking unlocking = { identities, pfz_key_text_name(source->path) };
	AUTO_WIPED_BUF struct pfz_buf text = { 0 };
	if (pfz_envelope_open(pfz_age_bytes(source->locked.data, source->locked.len), NULL,
			      unwrap_key_file, &unlocking, &text, &source->problem)) {
		parse_source(source, pfz_age_bytes(text.data, text.len));
	} else {
		pfz_error_prefix(&source->problem, "%s", unlocking.name);
		source->state = PFZ_IDENTITY_BROKEN;
	}
}

static enum pfz_unwrapped try_source(const struct pfz_identity *source,
				     const struct pfz_age_header *header,
				     struct pfz_file_secrets *secrets, struct pfz_error *err)
{
	for (size_t k = 0; source->state == PFZ_IDENTITY_READY && k < source->file.count; k++) {
		for (size_t i = 0; i < header->stanzas.len; i++) {
			enum pfz_unwrapped result = pfz_unwrap_with_key(
				secrets, &source->file.keys[k], &header->stanzas.at[i], err);
			if (result != PFZ_UNWRAP_NO_MATCH)
				return result;
		}
	}
	return PFZ_UNWRAP_NO_MATCH;
}

bool pfz_identities_unwrap(void *context, const struct pfz_age_header *header,
			   struct pfz_file_secrets *secrets, struct pfz_error *err)
{
	struct pfz_identities *identities = context;
	if (pfz_age_header_has(header, PFZ_STANZA_SCRYPT))
		return unwrap_scrypt(identities, NULL, header->stanzas.at, secrets, err);
	enum pfz_unwrapped result = PFZ_UNWRAP_NO_MATCH;
	size_t count = identities->sources.len;
	for (size_t i = 0; i < count && result == PFZ_UNWRAP_NO_MATCH; i++) {
		struct pfz_identity *source = &identities->sources.at[i];
		if (source->state == PFZ_IDENTITY_UNREAD)
			read_source(source);
		result = try_source(source, header, secrets, err);
	}
	// Nobody is asked for a passphrase while a key without one would do.
	for (size_t i = 0; i < count && result == PFZ_UNWRAP_NO_MATCH; i++) {
		struct pfz_identity *source = &identities->sources.at[i];
		if (source->state != PFZ_IDENTITY_LOCKED)
			continue;
		unlock_source(identities, source);
		result = try_source(source, header, secrets, err);
	}
	if (result == PFZ_UNWRAP_NO_MATCH)
		pfz_explain_mismatch(identities, header, err);
	return result == PFZ_UNWRAP_OPENED;
}

bool pfz_age_open(struct cursor input, const char *path, struct pfz_identities *identities,
		  struct pfz_buf *out, struct pfz_error *err)
{
	struct pfz_identities none = { 0 };
	return pfz_envelope_open(input, path, pfz_identities_unwrap,
				 identities ? identities : &none, out, err);
}
