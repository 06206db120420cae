// Any bytes as an age file, as strict armor and as a saved message; and as a plaintext, which must
// come back.
#include "age/age.h"
#include "age/armor.h"
#include "age/identities.h"
#include "fuzz.h"

// The pair that make-key-seeds encrypts to.
#define IDENTITY "AGE-SECRET-KEY-1GFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPQ4EGAEX"
#define RECIPIENT "age1zvkyg2lqzraa2lnjvqej32nkuu0ues2s82hzrye869xeexvn73equnujwj"

static void round_trip(struct cursor plain, struct pfz_identities *identities)
{
	struct pfz_error err;
	struct pfz_recipients *recipients = pfz_recipients_new(&err);
	AUTO_BUF struct pfz_buf sealed = { 0 }, opened = { 0 };
	if (!recipients || !pfz_recipients_add(recipients, RECIPIENT, &err) ||
	    !pfz_age_encrypt(plain, recipients, true, &sealed, &err) ||
	    !pfz_age_open(pfz_age_bytes(sealed.data, sealed.len), NULL, identities, &opened,
			  &err) ||
	    opened.len != plain.len || memcmp(opened.data, plain.base, plain.len) != 0)
		abort();
	pfz_recipients_free(recipients);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pfz_error err = { 0 };
	struct pfz_identities *identities = pfz_identities_new(NULL, NULL, &err);
	if (!identities ||
	    !pfz_identities_add_text(identities, pfz_age_text(IDENTITY), "key", &err))
		abort();
	struct cursor input = pfz_age_bytes(data, size);
	AUTO_BUF struct pfz_buf plain = { 0 }, binary = { 0 };
	if (pfz_age_open(input, NULL, identities, &plain, &err) ? !pfz_age_sniff(input)
								: plain.len || !err.text[0])
		abort();
	pfz_armor_decode(input, &binary, &err);
	if (size % 16 == 0) // it is slow, and its course depends on the size alone
		round_trip(input, identities);
	pfz_identities_free(identities);
	return 0;
}
