#include "fuzz.h"
#include "import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_import("java-json", pfz_java_json_sniff, data, size);
	return 0;
}
