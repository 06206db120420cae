#include "fuzz.h"
#include "import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_import("thread-dump", pfz_thread_dump_sniff, data, size);
	return 0;
}
