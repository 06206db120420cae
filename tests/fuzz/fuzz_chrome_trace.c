#include "fuzz.h"
#include "import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_import("chrome-trace", pfz_chrome_trace_sniff, data, size);
	return 0;
}
