// Compressed sections of an ELF file: zlib and zstd behind a header, and the older .zdebug form.
#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/limits.h"
#include "symbols/elf_file.h"

#define METHOD_ZLIB 1
#define METHOD_ZSTD 2
#define HUGE_PAGE ((size_t)2 << 20)

// All of the room is about to be written, and small pages would add a third to the time.
static void ask_for_huge_pages(uint8_t *room, size_t len)
{
	size_t before = -(uintptr_t)room % HUGE_PAGE;
	if (len >= before + HUGE_PAGE)
		madvise(room + before, (len - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static enum pfz_inflate_result undo_zlib(struct cursor in, uint8_t *out, size_t len)
{
	struct libdeflate_decompressor *state = pfz_require_memory(libdeflate_alloc_decompressor());
	enum libdeflate_result result =
		libdeflate_zlib_decompress(state, in.base, in.len, out, len, NULL);
	libdeflate_free_decompressor(state);
	return result == LIBDEFLATE_SUCCESS ? PFZ_INFLATE_DONE : PFZ_INFLATE_DAMAGED;
}

static enum pfz_inflate_result undo_zstd(struct cursor in, uint8_t *out, size_t len)
{
	size_t result = ZSTD_decompress(out, len, in.base, in.len);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		pfz_out_of_memory();
	return result == len ? PFZ_INFLATE_DONE : PFZ_INFLATE_DAMAGED;
}

// `in` stands just after the header that gave `method` and `size`.
static struct pfz_inflated inflate_rest(struct cursor in, uint32_t method, uint64_t size)
{
	if (in.bad || !cursor_left(&in))
		return (struct pfz_inflated){ .result = PFZ_INFLATE_DAMAGED };
	if (method != METHOD_ZLIB && method != METHOD_ZSTD)
		return (struct pfz_inflated){ .result = PFZ_INFLATE_UNKNOWN_METHOD };
	uint64_t limit =
		PFZ_MAX((uint64_t)PFZ_SECTION_FREE_MIB << 20, (uint64_t)in.len * PFZ_SECTION_RATIO);
	if (size > PFZ_MIN(limit, SIZE_MAX / 2))
		return (struct pfz_inflated){ .result = PFZ_INFLATE_TOO_LARGE };
	size_t len = (size_t)size;
	AUTO_FREE uint8_t *data = malloc(len + 1);
	if (!data)
		return (struct pfz_inflated){ .result = PFZ_INFLATE_NO_MEMORY };
	ask_for_huge_pages(data, len);
	struct cursor packed = cursor_split(&in, cursor_left(&in));
	enum pfz_inflate_result result =
		method == METHOD_ZLIB ? undo_zlib(packed, data, len) : undo_zstd(packed, data, len);
	if (result != PFZ_INFLATE_DONE)
		return (struct pfz_inflated){ .result = result };
	return (struct pfz_inflated){ .data = TAKE(data), .len = len };
}

struct pfz_inflated pfz_inflate_section(struct cursor stored, unsigned word)
{
	uint32_t method = cursor_u32(&stored);
	cursor_take(&stored, word - 4);
	uint64_t size = cursor_word(&stored, word);
	cursor_take(&stored, word); // the alignment
	return inflate_rest(stored, method, size);
}

struct pfz_inflated pfz_inflate_zdebug(struct cursor stored)
{
	stored.big = true;
	const uint8_t *magic = cursor_take(&stored, 4);
	uint64_t size = cursor_u64(&stored);
	return inflate_rest(stored, magic && memcmp(magic, "ZLIB", 4) == 0 ? METHOD_ZLIB : 0, size);
}
