// Any text as a map file. What is accepted must be written and read back the same.
#include "fuzz.h"
#include "rules/pseudonyms.h"

static bool rewrite(const void *data, size_t size, struct pfz_buf *out)
{
	struct pfz_error err;
	AUTO_SOURCE struct pfz_source source = { 0 };
	AUTO_PSEUDONYMS struct pfz_pseudonyms table = { 0 };
	pfz_source_from_memory(&source, data, size, "map");
	if (!pfz_pseudonyms_read(&table, &source, &err))
		return false;
	pfz_pseudonyms_write(&table, out);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BUF struct pfz_buf once = { 0 }, twice = { 0 };
	if (rewrite(data, size, &once) && (!rewrite(once.data, once.len, &twice) ||
					   strcmp(pfz_buf_text(&once), pfz_buf_text(&twice)) != 0))
		abort();
	return 0;
}
