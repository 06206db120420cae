#include <pfz/keys.h>
#include <pfz/output.h>

#include <sodium.h>
#include <stdio.h>

#include "age/bech32.h"
#include "age/wrap.h"

struct new_key {
	struct pfz_secret_key key;
	char file[256];
};

bool pfz_keygen(const char *path, char recipient[PFZ_RECIPIENT_SIZE], struct pfz_error *err)
{
	AUTO_SECRET struct new_key *made = pfz_secret_new(sizeof(*made), err);
	if (!made)
		return false;
	randombytes_buf(made->key.scalar, sizeof(made->key.scalar));
	pfz_secret_key_complete(&made->key);
	pfz_bech32_encode(recipient, PFZ_AGE_RECIPIENT_PREFIX, made->key.public.point);

	int len = snprintf(made->file, sizeof(made->file), "# public key: %s\n", recipient);
	pfz_bech32_encode(made->file + len, PFZ_AGE_IDENTITY_PREFIX, made->key.scalar);
	made->file[strlen(made->file)] = '\n';
	struct pfz_output output = {
		.path = path,
		.flags = PFZ_OUTPUT_NEVER_REPLACE | PFZ_OUTPUT_PRIVATE,
		.data = made->file,
		.len = strlen(made->file),
	};
	return pfz_output_publish(&output, 1, NULL, err);
}
