// Any bytes as a list of public keys, and as a file of secret ones.
#include "age/identities.h"
#include "age/recipients.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor text = pfz_age_bytes(data, size);
	struct pfz_error err;
	struct pfz_recipients *recipients = pfz_recipients_new(&err);
	if (recipients && pfz_recipients_add_list(recipients, text, "list", &err) &&
	    !pfz_recipients_count(recipients))
		abort();
	pfz_recipients_free(recipients);

	struct pfz_identities *identities = pfz_identities_new(NULL, NULL, &err);
	if (identities)
		pfz_identities_add_text(identities, text, "key", &err);
	pfz_identities_free(identities);
	return 0;
}
