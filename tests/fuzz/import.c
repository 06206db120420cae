#include "import.h"

#include "import/imported.h"
#include "input/input.h"

static bool names_an_address(const struct pfz_profile *profile)
{
	for (uint32_t i = 0; i < profile->frames.len; i++) {
		const char *name = pfz_frame_name(profile, i);
		if (profile->frames.at[i].origin != PFZ_ORIGIN_UNNAMED &&
		    pfz_is_address(span_of(name)))
			return true;
	}
	return false;
}

void fuzz_import(const char *format, pfz_sniffer *sniff, const uint8_t *data, size_t size)
{
	// No file is found below this, so an input cannot make the reader open this machine's.
	struct pfz_read_options options = { .format = format,
					    .symfs = "/dev/null",
					    .no_inline = size % 2 };
	struct pfz_error err = { 0 };
	AUTO_SOURCE struct pfz_source source = { 0 };
	sniff(cursor_of(data, size, false));
	pfz_source_from_memory(&source, data, size, "input");
	AUTO_PROFILE struct pfz_profile *profile = pfz_read_source(&source, &options, &err);
	if (profile ? names_an_address(profile) : err.code == PFZ_OK)
		abort();
}
