#include "bundle/compress.h"

#include <endian.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "bundle/tar.h"

#define CHUNK ((size_t)1 << 20)

static void drop_compressor(ZSTD_CCtx **context)
{
	ZSTD_freeCCtx(*context);
}

static void drop_decompressor(ZSTD_DCtx **context)
{
	ZSTD_freeDCtx(*context);
}

// A few milliseconds of effort at most, until the size alone takes more. Level 12 saves a fifth of
// what level 3 leaves, in ten times the time.
static int level_for(size_t size)
{
	return size <= (size_t)128 << 10 ? 9 : size <= (size_t)512 << 10 ? 5 : 3;
}

void pfz_zstd_compress(const struct pfz_buf *plain, struct pfz_buf *out)
{
	AUTO(drop_compressor) ZSTD_CCtx *context = pfz_require_memory(ZSTD_createCCtx());
	size_t bound = ZSTD_compressBound(plain->len);
	char *room = pfz_buf_room(out, bound);

	size_t result =
		ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level_for(plain->len));
	if (!ZSTD_isError(result))
		result = ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	if (!ZSTD_isError(result))
		result = ZSTD_compress2(context, room, bound, plain->data, plain->len);
	if (ZSTD_isError(result))
		pfz_out_of_memory();
	pfz_buf_cut(out, out->len + result);
}

static unsigned floor_log2(uint64_t value)
{
	return 63U - (unsigned)__builtin_clzll(value);
}

void pfz_zstd_pad(struct pfz_buf *frames)
{
	uint32_t header[2];
	size_t least = frames->len + sizeof(header);
	unsigned exponent = floor_log2(least);
	size_t mask = ((size_t)1 << (exponent - floor_log2(exponent) - 1)) - 1;
	size_t padding = ((least + mask) & ~mask) - least;
	header[0] = htole32(ZSTD_MAGIC_SKIPPABLE_START);
	header[1] = htole32((uint32_t)padding);
	pfz_buf_add(frames, header, sizeof(header));
	pfz_buf_repeat(frames, '\0', padding);
}

bool pfz_zstd_sniff(struct cursor head)
{
	uint32_t magic = cursor_u32(&head);
	return magic == ZSTD_MAGICNUMBER ||
	       (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

struct cursor pfz_zstd_frames(struct cursor file, bool *has_more)
{
	size_t len = 0, count = 0;
	while (len < file.len) {
		struct cursor rest = cursor_slice(file, len, file.len - len);
		size_t size = ZSTD_findFrameCompressedSize(rest.base, rest.len);
		if (ZSTD_isError(size) && !count)
			return file;
		uint32_t magic = cursor_u32(&rest);
		bool is_data = magic == ZSTD_MAGICNUMBER;
		*has_more |= ZSTD_isError(size) || (is_data ? count > 0
							    : magic != ZSTD_MAGIC_SKIPPABLE_START ||
								      len + size < file.len);
		if (ZSTD_isError(size))
			break;
		for (size_t i = 2 * sizeof(magic); !is_data && i < size; i++)
			*has_more |= rest.base[i] != 0;
		count += is_data;
		len += size;
	}
	return cursor_slice(file, 0, len);
}

static bool fail_decoding(size_t result, struct pfz_error *err)
{
	switch (ZSTD_getErrorCode(result)) {
	case ZSTD_error_memory_allocation:
		pfz_out_of_memory();
	case ZSTD_error_frameParameter_windowTooLarge:
		return pfz_fail(err, PFZ_LIMIT, "the zstd window is past the limit of %u MiB",
				1U << (PFZ_MAX_WINDOW_LOG - 20));
	default:
		return pfz_fail(err, PFZ_CORRUPT, "the compressed data is damaged (%s)",
				ZSTD_getErrorName(result));
	}
}

bool pfz_zstd_decompress(struct cursor frames, bool whole, struct pfz_buf *out,
			 struct pfz_error *err)
{
	AUTO(drop_decompressor) ZSTD_DCtx *context = pfz_require_memory(ZSTD_createDCtx());

	size_t result = ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, PFZ_MAX_WINDOW_LOG);
	// With room for all of a frame, zstd needs no window of its own.
	unsigned long long stated = ZSTD_getFrameContentSize(frames.base, frames.len);
	size_t step = !whole ? PFZ_TAR_BLOCK : stated <= PFZ_MAX_INFLATED ? stated + 1 : CHUNK;
	ZSTD_inBuffer input = { .src = frames.base, .size = frames.len };
	while (!ZSTD_isError(result)) {
		ZSTD_outBuffer output = { .dst = pfz_buf_room(out, step), .size = step };

		result = ZSTD_decompressStream(context, &output, &input);
		if (ZSTD_isError(result))
			break;
		pfz_buf_cut(out, out->len + output.pos);
		if (out->len > PFZ_MAX_INFLATED)
			return pfz_fail(err, PFZ_LIMIT,
					"decompressed, it is past the limit of %zu MiB",
					PFZ_MAX_INFLATED >> 20);
		if (!whole && out->len >= PFZ_TAR_BLOCK)
			return true;
		if (input.pos == input.size && (!result || output.pos < step))
			return !result || pfz_fail(err, PFZ_CORRUPT, "the file is cut short");
		// Padding, which yields nothing, should not make a full buffer grow.
		size_t spare = out->cap - out->len - 1;
		step = !whole ? PFZ_TAR_BLOCK : spare ? PFZ_MIN(spare, CHUNK) : 1;
	}
	return fail_decoding(result, err);
}
