// Opening the three layouts in which perf writes a recording: a file, a pipe and a folder.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "engine/engine.h"
#include "engine/perfdata/perfdata.h"

#define PIPE_HEADER_BYTES 16
#define FILE_HEADER_BYTES 104
#define OLD_HEADER_BYTES 72 // before there were features
#define MAX_PARTS 8192
#define MAX_SPOOL ((size_t)768 << 20)

struct extent {
	uint64_t offset, size;
};

struct header {
	bool big;
	uint64_t size, attr_size;
	struct extent attrs, data;
	bool features[FEATURE_COUNT];
};

// All of a file but perhaps its records.
struct outline {
	struct cursor head, tail;
	uint64_t tail_offset;
};

bool pfz_perf_sniff(struct cursor head)
{
	const uint8_t *magic = cursor_take(&head, 8);
	return magic && (memcmp(magic, "PERFILE2", 8) == 0 || memcmp(magic, "2ELIFREP", 8) == 0 ||
			 memcmp(magic, "PERFFILE", 8) == 0);
}

static struct extent read_extent(struct cursor *in)
{
	uint64_t offset = cursor_u64(in);
	return (struct extent){ offset, cursor_u64(in) };
}

static struct cursor bytes_at(const struct outline *file, struct extent extent)
{
	if (file->tail.len && extent.offset >= file->tail_offset)
		return cursor_slice(file->tail, extent.offset - file->tail_offset, extent.size);
	return cursor_slice(file->head, extent.offset, extent.size);
}

// The map is an array of the writer's longs, whose size the file does not state. The bit for the
// host name is always set, and its position shows the size.
static void read_feature_map(struct cursor in, struct header *header)
{
	struct cursor first = in;
	unsigned word = cursor_u64(&first) >> FEATURE_HOSTNAME & 1 ? 8 : 4;
	for (unsigned base = 0; base < FEATURE_COUNT; base += 8 * word) {
		uint64_t bits = cursor_word(&in, word);
		for (unsigned bit = 0; bit < 8 * word; bit++)
			header->features[base + bit] = bits >> bit & 1;
	}
}

static bool damaged_header(struct pfz_error *err, const char *what)
{
	pfz_error_set(err, PFZ_CORRUPT, "the recording's header is damaged: %s", what);
	return pfz_hint(err, "copy the file again, or record anew");
}

static bool read_header(struct pfz_source *source, struct header *header, struct pfz_error *err)
{
	struct cursor in;
	if (!pfz_source_peek(source, FILE_HEADER_BYTES, &in, err))
		return false;
	if (!pfz_perf_sniff(in))
		return pfz_fail(err, PFZ_CORRUPT,
				"not a perf.data file: it does not start with PERFILE2");
	*header = (struct header){ .big = in.base[0] != 'P' };
	in.big = header->big;
	cursor_u64(&in);
	header->size = cursor_u64(&in);
	if (header->size == PIPE_HEADER_BYTES)
		return true;
	header->attr_size = cursor_u64(&in);
	header->attrs = read_extent(&in);
	header->data = read_extent(&in);
	read_extent(&in);
	if (header->size >= FILE_HEADER_BYTES)
		read_feature_map(cursor_split(&in, FEATURE_COUNT / 8), header);
	if (in.bad)
		return damaged_header(err, "the file ends inside it");
	if (header->size < OLD_HEADER_BYTES || header->size > header->data.offset ||
	    header->attr_size < 64 + 16 || header->data.size > INT64_MAX ||
	    header->data.offset > INT64_MAX)
		return damaged_header(err, "its sizes are impossible");
	return true;
}

static bool read_attrs(struct perf_recording *recording, const struct header *header,
		       const struct outline *file, struct pfz_error *err)
{
	struct cursor all = bytes_at(file, header->attrs);
	if (all.bad || all.len < header->attr_size)
		return damaged_header(err, "the list of events is missing or cut short");
	while (cursor_left(&all) >= header->attr_size) {
		struct cursor attr = cursor_split(&all, header->attr_size - 16);
		if (!perf_attrs_add(&recording->description.attrs, attr,
				    bytes_at(file, read_extent(&all)), err))
			return false;
	}
	return true;
}

static void read_features(struct perf_recording *recording, const struct header *header,
			  const struct outline *file)
{
	// Nothing follows the records of a recording that was killed.
	recording->cut = !header->data.size;
	struct extent entry = { header->data.offset + header->data.size, 16 };
	for (unsigned feature = 0; feature < FEATURE_COUNT && header->data.size; feature++) {
		if (!header->features[feature])
			continue;
		struct cursor listed = bytes_at(file, entry);
		struct extent extent = read_extent(&listed);
		struct cursor bytes = bytes_at(file, extent);
		entry.offset += entry.size;
		recording->cut |= listed.bad || (bytes.bad && extent.size);
		perf_facts_feature(&recording->description.facts, &recording->description.attrs,
				   feature, bytes);
		perf_simpleperf_feature(&recording->description.simpleperf,
					&recording->description.facts,
					&recording->description.attrs, feature, bytes);
	}
}

static bool read_outline(struct perf_recording *recording, const struct header *header,
			 const struct outline *file, struct pfz_error *err)
{
	if (!read_attrs(recording, header, file, err))
		return false;
	read_features(recording, header, file);
	return true;
}

static struct perf_part *add_part(struct perf_container *container, bool big)
{
	struct perf_part *part = pfz_array(1, sizeof(*part));
	VEC_PUSH(&container->parts, part);
	part->stream.big = big;
	part->stream.end = UINT64_MAX;
	return part;
}

// Packs the next `size` bytes, or as many as there are, into `out`.
static bool spool(struct pfz_source *source, uint64_t size, ZSTD_CCtx *zstd, struct pfz_buf *out,
		  struct pfz_error *err)
{
	for (bool last = false; !last;) {
		struct cursor bytes;
		if (!pfz_source_peek(source, 1, &bytes, err))
			return false;
		ZSTD_inBuffer in = { .src = bytes.base, .size = (size_t)PFZ_MIN(bytes.len, size) };
		last = !in.size;
		for (size_t owed = last; in.pos < in.size || (last && owed);) {
			ZSTD_outBuffer room = { .dst = pfz_buf_room(out, CHUNK_BYTES),
						.size = CHUNK_BYTES };
			owed = ZSTD_compressStream2(zstd, &room, &in,
						    last ? ZSTD_e_end : ZSTD_e_continue);
			if (ZSTD_isError(owed))
				pfz_out_of_memory();
			pfz_buf_cut(out, out->len + room.pos);
		}
		pfz_source_pass(source, in.size);
		size -= in.size;
		if (out->len > MAX_SPOOL) {
			pfz_error_set(err, PFZ_LIMIT,
				      "held in memory, the recording is past the limit of %zu MiB",
				      MAX_SPOOL >> 20);
			return pfz_hint(err, "give it as a plain file, which has no such limit");
		}
	}
	return true;
}

static void drop_packer(ZSTD_CCtx **zstd)
{
	ZSTD_freeCCtx(*zstd);
}

// A file keeps its build-ids after its records. Where it cannot be mapped, the records must wait
// somewhere: compressed in memory, for they hold stack bytes and so may not go to a temporary file.
static bool open_unmapped(struct perf_container *container, struct perf_recording *recording,
			  const struct header *header, struct pfz_source *source,
			  struct perf_part *part, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf head = { 0 };
	AUTO_BUF struct pfz_buf packed = { 0 };
	AUTO_BUF struct pfz_buf tail = { 0 };
	AUTO(drop_packer) ZSTD_CCtx *zstd = pfz_require_memory(ZSTD_createCCtx());
	if (header->data.offset > PFZ_MAX_INFLATED)
		return damaged_header(err, "its sizes are impossible");
	char *room = pfz_buf_room(&head, header->data.offset);
	size_t got;
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
	if (!pfz_source_read(source, room, header->data.offset, &got, err) ||
	    !spool(source, header->data.size ? header->data.size : UINT64_MAX, zstd, &packed,
		   err) ||
	    !pfz_source_read_all(source, PFZ_MAX_INFLATED, &tail, err))
		return false;
	struct outline file = { cursor_of(room, got, header->big),
				cursor_of(tail.data, tail.len, header->big), part->stream.end };
	pfz_source_from_buf(&part->source, &packed, source->name);
	part->stream.source = &part->source;
	container->total_bytes = source->offset;
	return read_outline(recording, header, &file, err) && pfz_source_unwrap(&part->source, err);
}

static bool open_main(struct perf_container *container, struct perf_recording *recording,
		      struct pfz_source *source, struct pfz_error *err)
{
	struct header header;
	if (!read_header(source, &header, err))
		return false;
	recording->description.facts.big = header.big;
	struct perf_part *part = add_part(container, recording->description.facts.big);
	struct perf_stream *stream = &part->stream;
	struct stat status;
	recording->description.facts.recorded_at = pfz_source_date(source);
	if (source->is_file && fstat(source->fd, &status) == 0) {
		recording->objects.recording_owner = status.st_uid;
		container->total_bytes = source->size;
	}
	bool mapped =
		source->is_file && pfz_mapping_open(&stream->mapping, source->fd, source->size);
	if (header.size == PIPE_HEADER_BYTES) {
		pfz_source_pass(source, PIPE_HEADER_BYTES);
		stream->offset = PIPE_HEADER_BYTES;
		stream->source = mapped ? NULL : source;
		recording->objects.streaming = !source->size;
		return true;
	}
	stream->offset = header.data.offset;
	stream->unfinished = !header.data.size;
	stream->end = header.data.size ? header.data.offset + header.data.size : UINT64_MAX;
	if (!mapped)
		return open_unmapped(container, recording, &header, source, part, err);
	struct outline file = { .head = cursor_of(stream->mapping.data, stream->mapping.len,
						  header.big) };
	return read_outline(recording, &header, &file, err);
}

static bool open_threads_files(struct perf_container *container, struct perf_recording *recording,
			       int folder, struct pfz_error *err)
{
	for (unsigned i = 0; i < MAX_PARTS; i++) {
		char name[24];
		snprintf(name, sizeof(name), "data.%u", i);
		struct stat status;
		AUTO_CLOSE int fd = pfz_open_regular(folder, name, true, &status);
		if (fd < 0)
			return errno == ENOENT || pfz_fail_errno(err, errno, "%s", name);
		struct perf_part *part = add_part(container, recording->description.facts.big);
		if (!pfz_mapping_open(&part->stream.mapping, fd, (uint64_t)status.st_size))
			return pfz_fail_errno(err, errno, "%s", name);
		container->total_bytes += (uint64_t)status.st_size;
		recording->description.facts.recorded_at = PFZ_MAX(
			recording->description.facts.recorded_at, pfz_date_of(status.st_mtim));
	}
	return pfz_fail(err, PFZ_LIMIT, "the folder has more files than the limit of %u",
			MAX_PARTS);
}

// `perf record --kcore` keeps the kernel's symbols in the folder.
static bool read_kept_kallsyms(struct perf_recording *recording, int folder, struct pfz_error *err)
{
	struct stat status;
	AUTO_CLOSE int fd = recording->objects.kernel.given
				    ? -1
				    : pfz_open_regular(folder, "kcore_dir/kallsyms", true, &status);
	if (fd < 0)
		return true;
	AUTO_SOURCE struct pfz_source source;
	pfz_source_from_fd(&source, fd, "");
	return pfz_kernel_give(&recording->objects.kernel, &source, err) ||
	       pfz_within(err, "kcore_dir/kallsyms");
}

static bool open_folder(struct perf_container *container, struct perf_recording *recording,
			int folder, struct pfz_error *err)
{
	struct stat status;
	AUTO_CLOSE int fd = pfz_open_regular(folder, "data", true, &status);
	if (fd < 0 && errno == EACCES)
		return pfz_fail_errno(err, errno, "data");
	if (fd < 0) {
		pfz_error_set(err, PFZ_CORRUPT,
			      "this folder is not a recording: it has no file named data");
		return pfz_hint(
			err,
			"name the perf.data file itself, or the folder that `perf record --threads` wrote");
	}
	AUTO_SOURCE struct pfz_source source;
	pfz_source_from_fd(&source, fd, "data");
	if (!open_main(container, recording, &source, err))
		return pfz_within(err, "data");
	if (container->parts.at[0]->stream.source == &source)
		return pfz_fail(err, PFZ_IO, "data: cannot map the file into memory");
	return open_threads_files(container, recording, folder, err) &&
	       read_kept_kallsyms(recording, folder, err);
}

bool perf_container_open(struct perf_container *container, struct perf_recording *recording,
			 struct pfz_error *err)
{
	if (container->input->is_folder)
		return open_folder(container, recording, container->input->fd, err);
	if (!open_main(container, recording, container->input, err))
		return false;
	if (!recording->description.facts.has_threads_files)
		return true;
	pfz_error_set(
		err, PFZ_USAGE,
		"this is one file of a recording made with --threads, and its samples are in the others");
	return pfz_hint(err, "name the folder that holds it");
}

void perf_container_fini(struct perf_container *container)
{
	for (size_t i = 0; i < container->parts.len; i++) {
		perf_stream_fini(&container->parts.at[i]->stream);
		pfz_source_close(&container->parts.at[i]->source);
		free(container->parts.at[i]);
	}
	free(container->parts.at);
}
