// Saying why no key opens a file, and what would.
#include "age/identities.h"

#include "age/keytext.h"

static void explain_foreign_key(const struct pfz_identity *source,
				const struct pfz_age_header *header, struct pfz_error *err)
{
	pfz_error_set(err, PFZ_UNSUPPORTED,
		      "it is encrypted, and %s is %s, which pfopen cannot use",
		      pfz_key_text_name(source->path), source->file.foreign);
	pfz_point_to_age(header, "the age program can", source->path, err);
}

static const char *foreign_recipient(const struct pfz_age_header *header)
{
	if (pfz_age_header_has(header, PFZ_STANZA_SSH_RSA))
		return "an RSA key";
	if (pfz_age_header_has(header, PFZ_STANZA_POST_QUANTUM))
		return "a post-quantum key";
	// Beside a known type, an unknown one is mostly the filler that some writers add.
	if (pfz_age_header_has(header, PFZ_STANZA_X25519) ||
	    pfz_age_header_has(header, PFZ_STANZA_SSH_ED25519))
		return NULL;
	return "the key of an age plugin or hardware token";
}

static void list_sources(const struct pfz_identities *identities, enum pfz_identity_state state,
			 struct pfz_buf *names)
{
	for (size_t i = 0; i < identities->sources.len; i++) {
		const struct pfz_identity *source = &identities->sources.at[i];
		if (source->state == state)
			pfz_buf_printf(names, "%s%s", names->len ? ", " : "",
				       pfz_key_text_name(source->path));
	}
}

static void explain_search(const struct pfz_identities *identities,
			   const struct pfz_age_header *header, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf text = { 0 }, tried = { 0 }, absent = { 0 };
	list_sources(identities, PFZ_IDENTITY_READY, &tried);
	list_sources(identities, PFZ_IDENTITY_ABSENT, &absent);
	if (tried.len)
		pfz_buf_printf(&text, "it is encrypted to another key than %s", tried.data);
	else if (absent.len)
		pfz_buf_printf(&text, "it is encrypted, and there is no key at %s", absent.data);
	else
		pfz_buf_puts(&text, "it is encrypted, and no key was given");
	const char *foreign = foreign_recipient(header);
	if (foreign)
		pfz_buf_printf(&text, "; it is for %s, which pfopen cannot use", foreign);
	pfz_error_set(err, PFZ_WRONG_KEY, "%s", pfz_buf_text(&text));
	if (foreign)
		pfz_point_to_age(header, "the age program can", "KEY", err);
	else
		pfz_error_hint(
			err,
			"name the right %s key file with -i, or have the bundle made again for your public key",
			pfz_age_header_has(header, PFZ_STANZA_X25519) ? "secret" : "SSH");
}

void pfz_explain_mismatch(const struct pfz_identities *identities,
			  const struct pfz_age_header *header, struct pfz_error *err)
{
	// The likeliest cause goes first: a key that fits but that we cannot use, then one that
	// could not be read, then one that was asked for by name and that we cannot use.
	const struct pfz_identity *broken = NULL, *foreign = NULL;
	for (size_t i = 0; i < identities->sources.len; i++) {
		const struct pfz_identity *source = &identities->sources.at[i];
		if (source->state == PFZ_IDENTITY_BROKEN) {
			broken = broken ? broken : source;
		} else if (pfz_key_file_suits_age(&source->file, header)) {
			explain_foreign_key(source, header, err);
			return;
		} else if (source->file.foreign && !source->file.count && !source->optional) {
			foreign = source;
		}
	}
	if (broken) {
		*err = broken->problem;
		pfz_error_prefix(err, "it is encrypted, and a key could not be used");
	} else if (foreign) {
		explain_foreign_key(foreign, header, err);
	} else {
		explain_search(identities, header, err);
	}
}
