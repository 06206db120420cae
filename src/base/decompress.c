#include "base/source.h"

#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define MOST_AT_ONCE ((size_t)1 << 30) // zlib counts in 32 bits
#define ZSTD_WINDOW_MIB 128	       // the library's own limit

struct pfz_decompressor {
	const struct pfz_codec *codec;
	bool inside; // a stream has begun, and not ended
	z_stream gzip;
	lzma_stream xz;
	ZSTD_DCtx *zstd;
};

// Decodes as much of `in` as fits in `out`, and updates `inside`.
typedef bool decoder(struct pfz_decompressor *state, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
		     struct pfz_error *err);

static bool damaged(const char *cause, struct pfz_error *err)
{
	pfz_error_set(err, PFZ_CORRUPT, "the compressed data is damaged or cut short (%s)", cause);
	return pfz_hint(err, "copy or download the file again");
}

static bool decode_gzip(struct pfz_decompressor *state, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
			struct pfz_error *err)
{
	z_stream *gzip = &state->gzip;
	if (!state->inside &&
	    (gzip->state ? inflateReset(gzip) : inflateInit2(gzip, 16 + MAX_WBITS)) != Z_OK)
		pfz_out_of_memory();
	gzip->next_in = in->src;
	gzip->avail_in = (uInt)in->size;
	gzip->next_out = out->dst;
	gzip->avail_out = (uInt)out->size;
	int status = inflate(gzip, Z_NO_FLUSH);
	in->pos = in->size - gzip->avail_in;
	out->pos = out->size - gzip->avail_out;
	state->inside = status != Z_STREAM_END;
	if (status == Z_MEM_ERROR)
		pfz_out_of_memory();
	return status != Z_DATA_ERROR || damaged(gzip->msg, err);
}

static bool decode_xz(struct pfz_decompressor *state, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
		      struct pfz_error *err)
{
	lzma_stream *xz = &state->xz;
	if (!state->inside && lzma_stream_decoder(xz, UINT64_MAX, 0) != LZMA_OK)
		pfz_out_of_memory();
	xz->next_in = in->src;
	xz->avail_in = in->size;
	xz->next_out = out->dst;
	xz->avail_out = out->size;
	lzma_ret status = lzma_code(xz, LZMA_RUN);
	in->pos = in->size - xz->avail_in;
	out->pos = out->size - xz->avail_out;
	state->inside = status != LZMA_STREAM_END;
	if (status == LZMA_MEM_ERROR)
		pfz_out_of_memory();
	return status == LZMA_OK || !state->inside || damaged("xz cannot decode it", err);
}

static bool decode_zstd(struct pfz_decompressor *state, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
			struct pfz_error *err)
{
	if (!state->zstd && !(state->zstd = ZSTD_createDCtx()))
		pfz_out_of_memory();
	size_t result = ZSTD_decompressStream(state->zstd, out, in);
	state->inside = result != 0;
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		pfz_out_of_memory();
	if (ZSTD_getErrorCode(result) != ZSTD_error_frameParameter_windowTooLarge)
		return !ZSTD_isError(result) || damaged(ZSTD_getErrorName(result), err);
	pfz_error_set(err, PFZ_LIMIT, "the zstd window is past the limit of %d MiB",
		      ZSTD_WINDOW_MIB);
	return pfz_hint(err, "decompress it first: zstd -d --long=31");
}

static const struct pfz_codec {
	const char *name, *magic;
	decoder *decode; // NULL for one that is only recognised
} codecs[] = {
	{ "gzip", "\x1f\x8b\x08", decode_gzip },
	{ "xz", "\3757zXZ", decode_xz },
	{ "zstd", "\x28\xb5\x2f\xfd", decode_zstd },
	{ "zstd", "\x50\x2a\x4d\x18", decode_zstd }, // pzstd starts with a skippable frame
	{ "bzip2", "BZh91AY&SY" },
	{ "lz4", "\x04\x22\x4d\x18" },
};

const struct pfz_codec *pfz_codec_of(struct cursor head)
{
	for (const struct pfz_codec *row = codecs; row < codecs + PFZ_COUNT(codecs); row++)
		if (head.len >= strlen(row->magic) &&
		    memcmp(head.base, row->magic, strlen(row->magic)) == 0)
			return row;
	return NULL;
}

struct pfz_decompressor *pfz_decompressor_new(const struct pfz_codec *codec)
{
	struct pfz_decompressor *state = pfz_array(1, sizeof(*state));
	state->codec = codec;
	return state;
}

void pfz_decompressor_free(struct pfz_decompressor *state)
{
	if (!state)
		return;
	inflateEnd(&state->gzip);
	lzma_end(&state->xz);
	ZSTD_freeDCtx(state->zstd);
	free(state);
}

bool pfz_decompress(struct pfz_decompressor *state, struct pfz_source *stored, void *into,
		    size_t want, size_t *got, struct pfz_error *err)
{
	if (!state->codec->decode) {
		pfz_error_set(err, PFZ_UNSUPPORTED, "it is compressed with %s", state->codec->name);
		return pfz_hint(err, "decompress it first: %s -d", state->codec->name);
	}
	for (*got = 0; !*got;) {
		struct cursor next;
		if (!pfz_source_peek(stored, 1, &next, err))
			return false;
		ZSTD_inBuffer in = { next.base, PFZ_MIN(next.len, MOST_AT_ONCE) };
		ZSTD_outBuffer out = { into, PFZ_MIN(want, MOST_AT_ONCE) };
		if (!state->inside && !next.len)
			break;
		if (!state->inside && !next.base[0])
			in.pos = 1;
		else if (!state->codec->decode(state, &in, &out, err))
			return false;
		if (state->inside && !next.len && !out.pos)
			return damaged("it ends too early", err);
		pfz_source_pass(stored, in.pos);
		*got = out.pos;
	}
	return true;
}
