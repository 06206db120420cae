// Whatever the reader accepts must be written again, read again, and then come out the same.
// Few mutations get past the checksums of zstd and tar, so an input that starts with "{" is taken
// for the bare members, with form feeds between them.
#include <stdio.h>
#include <sys/mman.h>

#include <pfz/check.h>

#include "../unit/unjudged.h"
#include "bundle/read.h"
#include "bundle/tar.h"
#include "fuzz.h"

static bool rewrite(const uint8_t *data, size_t size, struct pfz_bytes *out)
{
	struct pfz_error err = { 0 };
	AUTO_PROFILE struct pfz_profile *profile = pfz_bundle_read(data, size, NULL, &err);
	if (profile && !write_unjudged(profile, out, &err) && err.code != PFZ_LIMIT)
		abort();
	return out->data != NULL;
}

static void wrap(const uint8_t *data, size_t size, struct pfz_buf *tar)
{
	struct pfz_buf members[PFZ_MEMBER_COUNT] = { 0 };
	for (size_t i = 0, member = 0; i < size && member < PFZ_MEMBER_COUNT; i++) {
		if (data[i] == '\f')
			member++;
		else
			pfz_buf_putc(&members[member], (char)data[i]);
	}
	pfz_tar_write(members, tar);
	for (size_t i = 0; i < PFZ_MEMBER_COUNT; i++)
		pfz_buf_fini(&members[i]);
}

static void check(const uint8_t *data, size_t size)
{
	static struct pfz_policy *policy;
	struct pfz_error err;
	char path[32];
	AUTO_CLOSE int fd = memfd_create("bundle", MFD_CLOEXEC);
	if (!policy)
		policy = pfz_policy_new(&(struct pfz_policy_options){ 0 }, &err);
	if (!policy || fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	struct pfz_check *result = pfz_check_file(path, policy, NULL, &err);
	AUTO(pfz_bytes_fini) struct pfz_bytes text = { 0 };
	if (result ? !pfz_check_report(result, size % 3, &text, &err)
		   : strstr(err.text, "unjudged") != NULL)
		abort();
	pfz_check_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(pfz_bytes_fini) struct pfz_bytes first = { 0 };
	AUTO(pfz_bytes_fini) struct pfz_bytes second = { 0 };
	AUTO_BUF struct pfz_buf tar = { 0 };
	if (size && data[0] == '{') {
		wrap(data, size, &tar);
		data = (const uint8_t *)tar.data;
		size = tar.len;
	}
	check(data, size);
	pfz_bundle_sniff(cursor_of(data, size, false));
	if (rewrite(data, size, &first) &&
	    (!rewrite(first.data, first.len, &second) || first.len != second.len ||
	     memcmp(first.data, second.data, first.len) != 0))
		abort();
	return 0;
}
