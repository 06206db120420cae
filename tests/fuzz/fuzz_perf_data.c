// Any bytes as a recording, mapped or streamed. The fixtures' binaries are at hand, so its stack
// dumps are unwound.
#include <sys/mman.h>

#include "fuzz.h"
#include "input/input.h"
#include "profile/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pfz_read_options options = { .format = "perf-data",
					    .symfs = "tests/fixtures/unwind/root",
					    .jobs = 1 };
	struct pfz_error err = { 0 };
	AUTO_CLOSE int fd = size % 2 ? -1 : memfd_create("recording", MFD_CLOEXEC);
	AUTO_SOURCE struct pfz_source source = { 0 };
	if (fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size)
		pfz_source_from_fd(&source, fd, "input");
	else
		pfz_source_from_memory(&source, data, size, "input");
	AUTO_PROFILE struct pfz_profile *profile = pfz_read_source(&source, &options, &err);
	if (!profile && (err.code == PFZ_OK || strstr(err.text, "--symfs")))
		abort();
	return 0;
}
