#include "age/header.h"

#include <sodium.h>

#include "age/limits.h"

#define VERSION_LINE PFZ_AGE_MAGIC "v1\n"

static const char *const type_names[PFZ_STANZA_OTHER] = {
	[PFZ_STANZA_X25519] = "X25519",
	[PFZ_STANZA_SSH_ED25519] = "ssh-ed25519",
	[PFZ_STANZA_SCRYPT] = "scrypt",
	[PFZ_STANZA_SSH_RSA] = "ssh-rsa",
	[PFZ_STANZA_POST_QUANTUM] = "mlkem768x25519",
};

void pfz_age_header_fini(struct pfz_age_header *header)
{
	free(header->stanzas.at);
}

bool pfz_age_header_has(const struct pfz_age_header *header, enum pfz_stanza_type type)
{
	for (size_t i = 0; i < header->stanzas.len; i++)
		if (header->stanzas.at[i].type == type)
			return true;
	return false;
}

// Whether `line` is words of printable ASCII with single spaces between them.
static bool is_argument_list(struct cursor line)
{
	uint8_t last = ' ';
	for (size_t i = 0; i < line.len; last = line.base[i++])
		if (line.base[i] < ' ' || line.base[i] > '~' ||
		    (line.base[i] == ' ' && last == ' '))
			return false;
	return last != ' ';
}

static bool decode_exactly(struct cursor text, uint8_t *out, size_t size)
{
	size_t len;
	return pfz_base64_decode(text, PFZ_BASE64_BARE, out, size, &len) && len == size;
}

static bool parse_work_factor(struct cursor text, unsigned *factor)
{
	*factor = 0;
	for (size_t i = 0; i < text.len; i++) {
		if (text.base[i] < (i ? '0' : '1') || text.base[i] > '9')
			return false;
		*factor = PFZ_MIN(*factor * 10 + (text.base[i] - '0'), 1000U);
	}
	return *factor > 0;
}

static bool parse_arguments(struct cursor line, struct pfz_stanza *stanza)
{
	if (!is_argument_list(line))
		return false;
	struct cursor name = pfz_age_until(&line, ' ');
	while (stanza->type < PFZ_STANZA_OTHER && !pfz_age_is(name, type_names[stanza->type]))
		stanza->type++;
	switch (stanza->type) {
	case PFZ_STANZA_SSH_ED25519:
		if (!decode_exactly(pfz_age_until(&line, ' '), stanza->ssh_tag,
				    sizeof(stanza->ssh_tag)))
			return false;
		__attribute__((fallthrough));
	case PFZ_STANZA_X25519:
		return decode_exactly(cursor_split(&line, cursor_left(&line)), stanza->share,
				      sizeof(stanza->share));
	case PFZ_STANZA_SCRYPT:
		return decode_exactly(pfz_age_until(&line, ' '), stanza->salt,
				      sizeof(stanza->salt)) &&
		       parse_work_factor(cursor_split(&line, cursor_left(&line)),
					 &stanza->work_factor);
	default:
		return true;
	}
}

static bool parse_body(struct cursor *in, struct pfz_stanza *stanza)
{
	if (stanza->type <= PFZ_STANZA_SCRYPT)
		return decode_exactly(pfz_age_until(in, '\n'), stanza->body, sizeof(stanza->body));
	uint8_t ignored[PFZ_AGE_LINE_BYTES];
	for (size_t len = sizeof(ignored); len == sizeof(ignored);)
		if (!pfz_base64_decode(pfz_age_until(in, '\n'), PFZ_BASE64_BARE, ignored,
				       sizeof(ignored), &len))
			return false;
	return true;
}

static bool malformed(const struct cursor *in, size_t at, struct pfz_error *err)
{
	if (in->bad && in->len == PFZ_AGE_MAX_HEADER)
		return pfz_fail(err, PFZ_LIMIT,
				"the encryption header is larger than the limit of %zu MiB",
				PFZ_AGE_MAX_HEADER >> 20);
	return pfz_age_damaged(err, "byte %zu: the encryption header is %s", at,
			       in->bad ? "cut short" : "damaged");
}

static bool parse_version(struct cursor *in, const struct pfz_age_header *header,
			  struct pfz_error *err)
{
	if (pfz_age_skip(in, VERSION_LINE))
		return true;
	if (pfz_age_skip(in, PFZ_AGE_MAGIC "v1\r")) {
		pfz_error_set(err, PFZ_CORRUPT,
			      "the encryption header is damaged: its line ends were converted");
		return pfz_hint(err, "send the file as binary, or make it with --armor");
	}
	if (pfz_age_skip(in, PFZ_AGE_MAGIC "v") && cursor_left(in) && !pfz_age_skip(in, "1")) {
		pfz_error_set(err, PFZ_UNSUPPORTED,
			      "the encryption header is damaged, or of a version after age v1");
		return pfz_point_to_age(header, "decrypt it with a newer age", "KEY", err);
	}
	return pfz_age_damaged(err,
			       "the first line of the encryption header is damaged or cut short");
}

static bool check_scrypt(const struct pfz_age_header *header, struct pfz_error *err)
{
	if (!pfz_age_header_has(header, PFZ_STANZA_SCRYPT))
		return true;
	if (header->stanzas.len > 1)
		return pfz_age_damaged(err, "the encryption header has both a passphrase and "
					    "another recipient");
	if (header->stanzas.at[0].work_factor <= PFZ_AGE_MAX_WORK_FACTOR)
		return true;
	pfz_error_set(err, PFZ_LIMIT,
		      "the encryption header asks for an scrypt work factor over the limit of %u "
		      "(%u MiB of memory)",
		      PFZ_AGE_MAX_WORK_FACTOR, 1U << (PFZ_AGE_MAX_WORK_FACTOR - 10));
	return pfz_point_to_age(header, "if you trust the sender, try", NULL, err);
}

bool pfz_age_header_parse(struct cursor *file, struct pfz_age_header *header, struct pfz_error *err)
{
	struct cursor in =
		cursor_slice(*file, file->pos, PFZ_MIN(cursor_left(file), PFZ_AGE_MAX_HEADER));
	if (!parse_version(&in, header, err))
		return false;
	size_t start = in.pos;
	for (; pfz_age_skip(&in, "-> "); start = in.pos) {
		struct pfz_stanza stanza = { 0 };
		if (!parse_arguments(pfz_age_until(&in, '\n'), &stanza) ||
		    !parse_body(&in, &stanza) || in.bad)
			return malformed(&in, start, err);
		if (header->stanzas.len == PFZ_AGE_MAX_RECIPIENTS)
			return pfz_fail(err, PFZ_LIMIT,
					"the encryption header has more than the limit of %u "
					"recipients",
					PFZ_AGE_MAX_RECIPIENTS);
		VEC_PUSH(&header->stanzas, stanza);
	}
	header->covered = cursor_slice(in, 0, start + strlen("---"));
	struct cursor last = pfz_age_until(&in, '\n');
	if (in.bad || !header->stanzas.len || !pfz_age_skip(&last, "--- ") ||
	    !decode_exactly(cursor_split(&last, cursor_left(&last)), header->mac,
			    sizeof(header->mac)))
		return malformed(&in, start, err);
	cursor_take(file, in.pos);
	return check_scrypt(header, err);
}

static void compute_mac(uint8_t mac[PFZ_AGE_KEY_BYTES], const uint8_t *file_key,
			struct cursor covered)
{
	pfz_age_hkdf(mac, pfz_age_bytes(file_key, PFZ_AGE_FILE_KEY_BYTES), pfz_age_text(""),
		     "header");
	pfz_age_hmac(mac, pfz_age_bytes(mac, PFZ_AGE_KEY_BYTES), covered);
}

bool pfz_age_header_verify(const struct pfz_age_header *header, const uint8_t *file_key,
			   struct pfz_error *err)
{
	uint8_t mac[PFZ_AGE_KEY_BYTES];
	compute_mac(mac, file_key, header->covered);
	return crypto_verify_32(mac, header->mac) == 0 ||
	       pfz_age_damaged(err, "the encryption header is damaged: its MAC does not match");
}

static void write_field(struct pfz_buf *out, char before, const uint8_t *data, size_t len)
{
	pfz_buf_putc(out, before);
	pfz_base64_encode(out, data, len, PFZ_BASE64_BARE);
}

static void write_stanza(const struct pfz_stanza *stanza, struct pfz_buf *out)
{
	pfz_buf_printf(out, "-> %s", type_names[stanza->type]);
	if (stanza->type == PFZ_STANZA_SSH_ED25519)
		write_field(out, ' ', stanza->ssh_tag, sizeof(stanza->ssh_tag));
	if (stanza->type == PFZ_STANZA_SCRYPT) {
		write_field(out, ' ', stanza->salt, sizeof(stanza->salt));
		pfz_buf_printf(out, " %u", stanza->work_factor);
	} else {
		write_field(out, ' ', stanza->share, sizeof(stanza->share));
	}
	write_field(out, '\n', stanza->body, sizeof(stanza->body));
	pfz_buf_putc(out, '\n');
}

void pfz_age_header_write(const struct pfz_age_header *header, const uint8_t *file_key,
			  struct pfz_buf *out)
{
	size_t start = out->len;
	pfz_buf_puts(out, VERSION_LINE);
	for (size_t i = 0; i < header->stanzas.len; i++)
		write_stanza(&header->stanzas.at[i], out);
	pfz_buf_puts(out, "---");
	uint8_t mac[PFZ_AGE_KEY_BYTES];
	compute_mac(mac, file_key, pfz_age_bytes(pfz_buf_text(out) + start, out->len - start));
	write_field(out, ' ', mac, sizeof(mac));
	pfz_buf_putc(out, '\n');
}

static void quote_for_shell(struct pfz_buf *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+./:@,";
	if (word[0] == '-' && word[1])
		pfz_buf_puts(out, "./");
	if (!word[strspn(word, plain)]) {
		pfz_buf_puts(out, word);
		return;
	}
	pfz_buf_putc(out, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			pfz_buf_puts(out, "'\\'");
		pfz_buf_putc(out, *word);
	}
	pfz_buf_putc(out, '\'');
}

bool pfz_point_to_age(const struct pfz_age_header *header, const char *why, const char *key,
		      struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf hint = { 0 }, path = { 0 };
	pfz_buf_printf(&hint, "%s: age -d ", why);
	if (key) {
		pfz_buf_puts(&hint, "-i ");
		quote_for_shell(&hint, key);
		pfz_buf_putc(&hint, ' ');
	}
	if (header->path)
		quote_for_shell(&path, header->path);
	const char *end = " | pfopen -";
	bool fits = path.len && hint.len + path.len + strlen(end) < sizeof(err->hint);
	return pfz_hint(err, "%s%s%s", pfz_buf_text(&hint), fits ? path.data : "FILE", end);
}
