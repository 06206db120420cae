#include "age/envelope.h"

#include <sodium.h>

#include "age/age.h"
#include "age/armor.h"
#include "age/recipients.h"

static bool is_binary(struct cursor head)
{
	return pfz_age_skip(&head, PFZ_AGE_MAGIC);
}

bool pfz_age_sniff(struct cursor head)
{
	return is_binary(head) || pfz_message_sniff(head);
}

bool pfz_age_is_bare(struct cursor input)
{
	AUTO_BUF struct pfz_buf binary = { 0 };
	return is_binary(input) || pfz_armor_decode(input, &binary, &(struct pfz_error){ 0 });
}

size_t pfz_age_count_keys(struct cursor input)
{
	struct pfz_error ignored; // the caller has opened the file, so it is sound
	AUTO_BUF struct pfz_buf binary = { 0 };
	AUTO(pfz_age_header_fini) struct pfz_age_header header = { 0 };
	if (!is_binary(input) && pfz_message_extract(input, &binary, &ignored))
		input = pfz_age_bytes(binary.data, binary.len);
	return pfz_age_header_parse(&input, &header, &ignored) &&
			       !pfz_age_header_has(&header, PFZ_STANZA_SCRYPT)
		       ? header.stanzas.len
		       : 0;
}

bool pfz_age_encrypt(struct cursor plain, const struct pfz_recipients *recipients, bool armor,
		     struct pfz_buf *out, struct pfz_error *err)
{
	AUTO_SECRET struct pfz_file_secrets *secrets = pfz_secret_new(sizeof(*secrets), err);
	if (!secrets)
		return false;
	randombytes_buf(secrets->file_key, sizeof(secrets->file_key));
	AUTO(pfz_age_header_fini) struct pfz_age_header header = { 0 };
	if (!pfz_recipients_wrap(recipients, secrets, &header, err))
		return false;
	AUTO_BUF struct pfz_buf unarmored = { 0 };
	struct pfz_buf *binary = armor ? &unarmored : out;
	pfz_age_header_write(&header, secrets->file_key, binary);
	pfz_payload_seal(secrets, plain, binary);
	if (armor)
		pfz_armor_encode(pfz_age_bytes(binary->data, binary->len), out);
	return true;
}

bool pfz_envelope_decrypt(struct cursor file, const char *path, pfz_unwrap_fn *unwrap,
			  void *context, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO_SECRET struct pfz_file_secrets *secrets = pfz_secret_new(sizeof(*secrets), err);
	AUTO(pfz_age_header_fini) struct pfz_age_header header = { .path = path };
	return secrets && pfz_age_header_parse(&file, &header, err) &&
	       unwrap(context, &header, secrets, err) &&
	       pfz_age_header_verify(&header, secrets->file_key, err) &&
	       pfz_payload_open(secrets, file, out, err);
}

bool pfz_envelope_open(struct cursor input, const char *path, pfz_unwrap_fn *unwrap, void *context,
		       struct pfz_buf *out, struct pfz_error *err)
{
	if (is_binary(input))
		return pfz_envelope_decrypt(input, path, unwrap, context, out, err);
	AUTO_BUF struct pfz_buf binary = { 0 };
	return pfz_message_extract(input, &binary, err) &&
	       pfz_envelope_decrypt(pfz_age_bytes(binary.data, binary.len), path, unwrap, context,
				    out, err);
}
