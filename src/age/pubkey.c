// One line that should be a public key: in age's form, a .pub file's, or authorized_keys'.
#include "age/recipients.h"

#include <strings.h>

#include "age/bech32.h"
#include "age/keytext.h"
#include "age/ssh.h"

// The first match wins.
static const struct foreign_type {
	const char *prefix, *description;
	bool age_takes_it;
} foreign_types[] = {
	{ "age1pq1", "a post-quantum key", true },
	{ "ssh-rsa-cert", "an SSH certificate", false },
	{ "ssh-ed25519-cert", "an SSH certificate", false },
	{ "ssh-rsa", "an ssh-rsa key", true },
	{ "ssh-dss", "an ssh-dss key", false },
	{ "ecdsa-", "an ecdsa key", false },
	{ "sk-", "an SSH key on a security token (sk-)", false },
	{ "ssh-", "an SSH key of an unknown type", false },
};

static bool unsupported(const char *description, bool age_takes_it, struct pfz_error *err)
{
	pfz_error_set(err, PFZ_UNSUPPORTED, "%s is not supported", description);
	return pfz_hint(
		err, "%s",
		age_takes_it
			? "ask for an age1... or ssh-ed25519 key, or let age encrypt: pfbundle perf.data -o - | age -r KEY -o safe.pfz"
			: "ask for an age1... or ssh-ed25519 key; `pfopen --keygen` makes one");
}

static bool damaged(const char *type, struct pfz_error *err)
{
	pfz_error_set(err, PFZ_CORRUPT, "the %s public key is mistyped or cut short", type);
	return pfz_hint(err, "copy it again, whole; on a command line, put it in quotes");
}

// Passes a word and the blanks after it. The options of authorized_keys may have blanks in quotes.
static struct cursor next_word(const char **line)
{
	const char *start = *line, *end = start;
	for (bool quoted = false; *end && (quoted || (*end != ' ' && *end != '\t')); end++) {
		if (end[0] == '\\' && end[1] == '"')
			end++;
		else if (*end == '"')
			quoted = !quoted;
	}
	*line = end + strspn(end, " \t");
	return pfz_age_bytes(start, (size_t)(end - start));
}

static const struct foreign_type *foreign_type_of(const char *line)
{
	for (size_t i = 0; i < PFZ_COUNT(foreign_types); i++)
		if (pfz_starts_with(line, foreign_types[i].prefix))
			return &foreign_types[i];
	return NULL;
}

// "age1NAME1" and then Bech32, whose alphabet has no '1'. A typing slip in a plain key can look the
// same, but then has a plain key's length.
static bool is_for_plugin(struct cursor word)
{
	cursor_take(&word, strlen(PFZ_AGE_RECIPIENT_PREFIX));
	size_t tail = cursor_left(&word);
	pfz_age_until(&word, '1');
	return !word.bad && cursor_left(&word) >= 6 &&
	       (tail < PFZ_BECH32_TAIL - 1 || tail > PFZ_BECH32_TAIL + 1);
}

static bool parse_age(const char *line, struct pfz_public_key *key, struct pfz_error *err)
{
	*key = (struct pfz_public_key){ .type = PFZ_STANZA_X25519 };
	const struct foreign_type *foreign = foreign_type_of(line);
	struct cursor word = next_word(&line);
	if (*line && *line != '#') {
		pfz_error_set(err, PFZ_CORRUPT, "other text follows the public key");
		return pfz_hint(err, "give each key by itself, and start a comment with #");
	}
	if (foreign)
		return unsupported(foreign->description, foreign->age_takes_it, err);
	if (pfz_bech32_decode(word, PFZ_AGE_RECIPIENT_PREFIX, key->point))
		return pfz_public_key_is_sound(key) ||
		       pfz_fail(err, PFZ_CORRUPT, "the age public key is not safe to use");
	if (is_for_plugin(word))
		return unsupported("a key for an age plugin or hardware token", true, err);
	return damaged("age", err);
}

static bool names_authority(struct cursor options)
{
	while (cursor_left(&options))
		if (pfz_age_is(pfz_age_until(&options, ','), "cert-authority"))
			return true;
	return false;
}

static bool parse_ssh(const char *line, struct pfz_public_key *key, struct pfz_error *err)
{
	struct cursor options = foreign_type_of(line) ? pfz_age_text("") : next_word(&line);
	const struct foreign_type *foreign = foreign_type_of(line);
	struct cursor type = next_word(&line);
	struct cursor blob = next_word(&line);
	if (pfz_age_is(type, PFZ_SSH_ED25519)) {
		if (names_authority(options))
			return unsupported("the key of a certificate authority", false, err);
		return pfz_ssh_parse_public(blob, key) || damaged(PFZ_SSH_ED25519, err);
	}
	if (foreign && pfz_age_skip(&blob, "AAAA"))
		return unsupported(foreign->description, foreign->age_takes_it, err);
	pfz_error_set(err, PFZ_CORRUPT, "this is not a public key");
	return pfz_hint(err, "one starts with age1 or with ssh-ed25519");
}

bool pfz_public_key_parse(const char *line, struct pfz_public_key *key, struct pfz_error *err)
{
	if (pfz_key_text_is_secret(line)) {
		pfz_error_set(err, PFZ_CORRUPT, "this is a secret key, not a public one");
		return pfz_hint(err, "use its public half: the age1... line of an age key file, or "
				     "an SSH key's .pub file. If the secret was sent to you, tell "
				     "its owner to replace it");
	}
	if (strncasecmp(line, PFZ_AGE_RECIPIENT_PREFIX, strlen(PFZ_AGE_RECIPIENT_PREFIX)) == 0)
		return parse_age(line, key, err);
	return parse_ssh(line, key, err);
}
