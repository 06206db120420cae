// Whatever the reader accepts must be written again, read again, and then come out the same.
// Most seeds are bare tar archives, for no mutation gets past zstd's checksum.
#include "bundle/read.h"
#include "fuzz.h"
#include "profile/safe.h"

static bool rewrite(const uint8_t *data, size_t size, struct pfz_bytes *out)
{
	struct pfz_error err = { 0 };
	AUTO_PROFILE struct pfz_profile *profile = pfz_bundle_read(data, size, NULL, &err);
	if (profile && !pfz_bundle_write(&(struct pfz_safe_profile){ profile }, out, &err) &&
	    err.code != PFZ_LIMIT)
		abort();
	return out->data != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(pfz_bytes_fini) struct pfz_bytes first = { 0 };
	AUTO(pfz_bytes_fini) struct pfz_bytes second = { 0 };
	pfz_bundle_sniff(cursor_of(data, size, false));
	if (rewrite(data, size, &first) &&
	    (!rewrite(first.data, first.len, &second) || first.len != second.len ||
	     memcmp(first.data, second.data, first.len) != 0))
		abort();
	return 0;
}
