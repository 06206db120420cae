#include "engine/perfdata/perfdata.h"

#include <inttypes.h>

#include "engine/engine.h"

#define PROGRESS_BYTES ((uint64_t)4 << 20)

static void show_progress(const struct perf_container *container)
{
	const struct pfz_read_options *options = container->options;
	uint64_t done = 0, total = container->total_bytes;
	for (size_t i = 0; i < container->parts.len; i++)
		done += container->parts.at[i]->stream.offset;
	if (!total && container->input->size) { // a compressed file
		done = pfz_source_progress(container->input);
		total = container->input->size;
	}
	if (options->progress)
		options->progress(options->progress_context, done, total);
}

// The part that is furthest behind in time, or NULL when all have ended.
static struct perf_part *next_part(const struct perf_container *container)
{
	struct perf_part *next = NULL;
	for (size_t i = 0; i < container->parts.len; i++) {
		struct perf_part *part = container->parts.at[i];
		if (!part->ended && (!next || part->time < next->time))
			next = part;
	}
	return next;
}

static void warn_of_damage(struct perf_recording *recording, const char *name,
			   const struct perf_stream *stream)
{
	recording->damaged = true;
	pfz_profile_warn(recording->objects.profile,
			 "%s was killed or cut short, and is damaged at byte %" PRIu64
			 " (%s); the %" PRIu64 " bytes left, of %" PRIu64 ", were not read",
			 name, stream->damage_offset, stream->damage,
			 stream->offset - stream->damage_offset, stream->offset);
}

// Hands over about `most` bytes of the part's records.
static bool feed_part(const char *name, struct perf_part *part, uint64_t most,
		      struct perf_recording *recording, struct pfz_error *err)
{
	struct perf_record record;
	recording->dispatcher.record_time = part->time;
	for (uint64_t bytes = 0; bytes < most; bytes += RECORD_HEADER_BYTES + record.body.len) {
		part->ended = !perf_stream_next(&part->stream, &record, err);
		if (part->ended)
			break;
		if (!perf_take_record(&recording->dispatcher, &record, err))
			return false;
	}
	part->time = recording->dispatcher.record_time;
	recording->cut |= part->stream.cut;
	if (part->stream.damage)
		warn_of_damage(recording, name, &part->stream);
	return !part->stream.failed;
}

static bool feed(void *context, struct perf_recording *recording, struct pfz_error *err)
{
	struct perf_container *container = context;
	if (!perf_container_open(container, recording, err))
		return false;
	recording->dispatcher.interleaved = container->parts.len > 1;
	// The parts of a folder take short turns, so that their records meet in the queue.
	uint64_t turn = recording->dispatcher.interleaved
				? PFZ_MAX(MAX_INTERLEAVED_BYTES / 8 / container->parts.len, 1)
				: PROGRESS_BYTES;
	for (struct perf_part *part; (part = next_part(container)); show_progress(container))
		if (!feed_part(container->input->name, part, turn, recording, err))
			return false;
	return true;
}

// If a file shrinks, its lost pages read as zeros. So this error replaces any other that they
// caused.
static bool check_unchanged(const struct perf_container *container, struct pfz_error *err)
{
	struct stat status;
	const struct pfz_source *source = container->input;
	bool shrank = source->is_file && fstat(source->fd, &status) == 0 &&
		      (uint64_t)status.st_size < source->size;
	for (size_t i = 0; i < container->parts.len; i++)
		shrank |= pfz_mapping_shrank(&container->parts.at[i]->stream.mapping);
	if (!shrank)
		return true;
	pfz_error_set(err, PFZ_IO, "the file shrank while it was being read");
	return pfz_hint(err, "wait until nothing writes to it, and try again");
}

bool pfz_perf_read(struct pfz_source *input, const struct pfz_read_options *options,
		   struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(perf_container_fini)
	struct perf_container container = { .input = input, .options = options };
	struct perf_record_source source = { .name = input->name,
					     .feed = feed,
					     .context = &container };
	bool ok = perf_engine_run(&source, options, into, err);
	if (ok && options->bytes_read && input->is_folder)
		*options->bytes_read += container.total_bytes;
	return check_unchanged(&container, err) && ok;
}
