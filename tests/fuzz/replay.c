// Runs a fuzz target once on each file that is named, with any compiler and no libFuzzer.
#include <stdio.h>

#include "base/source.h"
#include "fuzz.h"

#pragma weak LLVMFuzzerInitialize

static bool replay(const char *path, struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	AUTO_BUF struct pfz_buf seed = { 0 };
	if (!pfz_source_open(&source, path, err) ||
	    !pfz_source_read_all(&source, SIZE_MAX, &seed, err))
		return false;
	// With no NUL after it, so that AddressSanitizer sees a read past the end.
	AUTO_FREE uint8_t *exact = pfz_array(seed.len, 1);
	memcpy(exact, seed.data, seed.len);
	LLVMFuzzerTestOneInput(exact, seed.len);
	return true;
}

int main(int argc, char **argv)
{
	if (LLVMFuzzerInitialize)
		LLVMFuzzerInitialize(&argc, &argv);
	struct pfz_error err = { .text = "there are no seeds" };
	bool ok = argc > 1;
	for (int i = 1; ok && i < argc; i++)
		ok = replay(argv[i], &err);
	if (ok)
		printf("%s: %d passed, 0 failed\n", pfz_base_name(argv[0]), argc - 1);
	else
		fprintf(stderr, "%s: %s\n", argv[0], err.text);
	return !ok;
}
