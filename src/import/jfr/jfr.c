// Only the samples, the profiler's settings and the events that put samples right are looked into.
// The environment, arguments, messages and all other events are skipped by their lengths.
#include <inttypes.h>

#include "import/formats.h"
#include "import/imported.h"
#include "import/jfr/jfr.h"
#include "profile/quality.h"

#define MAGIC 0x464c5200 // "FLR"
#define VERSION 2
#define SMALL_WEIGHT (2U << 20)	     // bytes: an allocation buffer, which any sample may stand for
#define MAX_CHUNK_GAP_NS 1000000000U // between the chunks of one recording
#define TRUNCATED_PERCENT 5	     // from which it is worth a warning

static const struct kind {
	const char *type, *event;
	enum pfz_unit unit;
	const char *weight; // the field; a time is in ticks
} kinds[] = {
	{ "jdk.ExecutionSample", "cpu" },
	{ "profiler.WallClockSample", "wall" },
	{ "jdk.CPUTimeSample", "cpu-time" },
	{ "jdk.NativeMethodSample", "native" },
	{ "jdk.ObjectAllocationSample", "alloc_space", PFZ_UNIT_BYTES, "weight" },
	// These two measure the same again, and the JDK can entry both ways at once.
	{ "jdk.ObjectAllocationInNewTLAB", "alloc_tlab", PFZ_UNIT_BYTES, "tlabSize" },
	{ "jdk.ObjectAllocationOutsideTLAB", "alloc_tlab", PFZ_UNIT_BYTES, "allocationSize" },
	{ "profiler.LiveObject", "inuse_space", PFZ_UNIT_BYTES, "allocationSize" },
	{ "profiler.Malloc", "malloc", PFZ_UNIT_BYTES, "size" },
	{ "jdk.JavaMonitorEnter", "lock", PFZ_UNIT_NANOSECONDS, "duration" },
	{ "jdk.JavaMonitorWait", "monitor-wait", PFZ_UNIT_NANOSECONDS, "duration" },
	{ "jdk.ThreadPark", "park", PFZ_UNIT_NANOSECONDS, "duration" },
};
static const struct kind *const execution = &kinds[0], *const wall = &kinds[1],
				*const allocation = &kinds[4];

struct header {
	uint64_t size, start_ns, duration_ns, ticks_per_second;
	bool is_open; // the writer had not finished it
};

// The weight of a thread's first allocation sample is all that the thread has allocated since it
// began, which may be long before the recording did. Events come in no fixed order, so the
// earliest one so far is held back.
struct first_allocation {
	struct pfz_stack stack; // it has no samples until there is one
	uint64_t time;
	bool saw_start; // the thread began during the recording
};

struct recording {
	struct pfz_profile *profile;
	// async-profiler writes an execution sample for whatever it was told to sample.
	const char *sampled;
	bool also_wall;
	bool is_cut;
	uint64_t end_ns; // of the last chunk
	VEC(struct first_allocation) firsts;
	struct pfz_map first_ids; // by the id of a Java thread
};

static void recording_fini(struct recording *recording)
{
	free(recording->firsts.at);
	pfz_map_fini(&recording->first_ids);
}

bool pfz_jfr_sniff(struct cursor head)
{
	head.big = true;
	return cursor_u32(&head) == MAGIC;
}

static void read_settings(struct recording *recording, struct pfz_jfr_chunk *chunk)
{
	static const char *const clocks[] = { "",	"cpu",	  "cpu-clock", "itimer",
					      "ctimer", "cycles", NULL };
	const struct pfz_jfr_type *setting = pfz_jfr_type_named(chunk, "jdk.ActiveSetting");

	AUTO_BUF struct pfz_buf text = { 0 };
	struct pfz_jfr_value event;
	for (size_t at = 0; pfz_jfr_next_event(chunk, &at, &event);) {
		if (event.type != setting)
			continue;
		struct span name = pfz_jfr_text(chunk, event, "name", &text);
		recording->also_wall |= span_is(name, "wall");
		if (!span_is(name, "event"))
			continue;
		struct span value = pfz_jfr_text(chunk, event, "value", &text);
		recording->sampled = span_among(value, clocks) ? execution->event
				     : span_is(value, "wall")  ? wall->event
							       : PFZ_PLAIN_EVENT;
	}
}

static uint32_t event_of(const struct recording *recording, struct pfz_jfr_stacks *stacks,
			 const struct kind *kind, struct pfz_jfr_value value)
{
	const char *name = kind == execution ? recording->sampled : kind->event;
	// async-profiler may write samples of the wall clock as execution samples. Only those have
	// a
	// state, and no thread is asleep on a CPU.
	if (kind == execution) {
		struct span state = pfz_jfr_text(stacks->chunk, value, "state", &stacks->word);
		if (span_is(state, "STATE_SLEEPING") ||
		    (recording->also_wall && span_is(state, "STATE_RUNNABLE")))
			name = wall->event;
	}
	struct pfz_event event = { .unit = kind->unit,
				   .weighted = kind->weight != NULL,
				   .preferred = pfz_starts_with(name, "cpu") };
	return pfz_import_event(recording->profile, span_of(name), event);
}

static struct first_allocation *first_of(struct recording *recording, struct pfz_jfr_chunk *chunk,
					 struct pfz_jfr_value thread)
{
	uint64_t key = pfz_jfr_number(chunk, thread, "javaThreadId");
	uint32_t id = pfz_map_get(&recording->first_ids, key);
	if (id == PFZ_NONE) {
		id = (uint32_t)recording->firsts.len;
		pfz_map_put(&recording->first_ids, key, id);
		VEC_PUSH(&recording->firsts, (struct first_allocation){ 0 });
	}
	return &recording->firsts.at[id];
}

// Holds `stack` back if it is its thread's earliest, and returns the one to count now.
static struct pfz_stack hold_first(struct recording *recording, struct pfz_jfr_chunk *chunk,
				   struct pfz_jfr_value event, struct pfz_stack stack)
{
	struct pfz_jfr_value thread = pfz_jfr_get(chunk, event, "eventThread");
	// The JVM counts the bytes of a virtual thread on its carrier, which the event does not
	// name.
	if (pfz_jfr_number(chunk, thread, "virtual"))
		return stack;
	struct first_allocation *first = first_of(recording, chunk, thread);
	uint64_t time = pfz_jfr_number(chunk, event, "startTime");
	if (first->stack.samples && first->time <= time)
		return stack;
	struct pfz_stack later = first->stack;
	first->stack = stack;
	first->time = time;
	return later;
}

// A large weight that may be from before the recording is left out. Its sample still counts.
static void count_firsts(struct recording *recording)
{
	for (size_t i = 0; i < recording->firsts.len; i++) {
		struct first_allocation first = recording->firsts.at[i];
		if (!first.saw_start && first.stack.weight > SMALL_WEIGHT)
			first.stack.weight = 0;
		if (first.stack.samples)
			pfz_profile_count(recording->profile, first.stack);
	}
	recording->firsts.len = 0;
	pfz_map_fini(&recording->first_ids);
}

static void count_event(struct recording *recording, struct pfz_jfr_stacks *stacks,
			const struct header *header, const struct kind *kind,
			struct pfz_jfr_value event)
{
	// One event stands for all the samples of a thread that stayed asleep.
	uint64_t samples = kind->weight ? 1 : pfz_jfr_number(stacks->chunk, event, "samples");
	struct pfz_stack stack = { .samples = PFZ_MAX(samples, 1) };
	stack.event = event_of(recording, stacks, kind, event);
	stack.thread = pfz_jfr_thread(stacks, event);
	stack.node = pfz_jfr_stack(stacks, event);
	stack.weight = kind->weight ? pfz_jfr_number(stacks->chunk, event, kind->weight) : 0;
	if (kind->unit == PFZ_UNIT_NANOSECONDS)
		stack.weight = pfz_import_round((double)stack.weight * 1e9 /
						(double)header->ticks_per_second);
	if (kind == allocation)
		stack = hold_first(recording, stacks->chunk, event, stack);
	pfz_profile_count(recording->profile, stack);
}

static void count_events(struct recording *recording, struct pfz_jfr_chunk *chunk,
			 const struct header *header)
{
	const struct pfz_jfr_type *traces = pfz_jfr_type_named(chunk, "jdk.types.StackTrace");
	if (chunk->is_cut && !(traces && traces->constants.len))
		return;
	AUTO(pfz_jfr_stacks_fini) struct pfz_jfr_stacks stacks = { recording->profile, chunk };
	const struct pfz_jfr_type *types[PFZ_COUNT(kinds)];
	for (size_t i = 0; i < PFZ_COUNT(kinds); i++)
		types[i] = pfz_jfr_type_named(chunk, kinds[i].type);
	const struct pfz_jfr_type *start = pfz_jfr_type_named(chunk, "jdk.ThreadStart");
	const struct pfz_jfr_type *loss = pfz_jfr_type_named(chunk, "jdk.CPUTimeSamplesLost");
	uint64_t *lost = &recording->profile->about.figures[PFZ_FIGURE_LOST];
	// Recordings can be joined with cat.
	if (header->start_ns + MAX_CHUNK_GAP_NS - recording->end_ns > 2ULL * MAX_CHUNK_GAP_NS)
		count_firsts(recording);
	recording->end_ns = header->start_ns + header->duration_ns;
	read_settings(recording, chunk);
	struct pfz_jfr_value event;
	for (size_t at = 0; pfz_jfr_next_event(chunk, &at, &event);) {
		if (event.type == start)
			first_of(recording, chunk, pfz_jfr_get(chunk, event, "thread"))->saw_start =
				true;
		if (event.type == loss)
			*lost = pfz_add_saturating(*lost,
						   pfz_jfr_number(chunk, event, "lostSamples"));
		for (size_t i = 0; i < PFZ_COUNT(kinds); i++)
			if (event.type == types[i])
				count_event(recording, &stacks, header, &kinds[i], event);
	}
	uint64_t *duration = &recording->profile->about.duration_ns;
	*duration = pfz_add_saturating(*duration, header->duration_ns);
}

static bool read_header(struct cursor in, struct header *header, struct pfz_error *err)
{
	in.big = true;
	if (cursor_u32(&in) != MAGIC)
		return pfz_damaged(err, "this is not the start of a Flight Recorder chunk");
	if (cursor_u16(&in) != VERSION)
		return pfz_fail(err, PFZ_UNSUPPORTED,
				"only version %d of the format is read, as from JDK 11 or 8u262 on",
				VERSION);
	cursor_u16(&in);
	header->size = cursor_u64(&in);
	uint64_t constants = cursor_u64(&in), metadata = cursor_u64(&in);
	header->start_ns = cursor_u64(&in);
	header->duration_ns = cursor_u64(&in);
	cursor_u64(&in);
	header->ticks_per_second = cursor_u64(&in);
	header->is_open = cursor_u8(&in) || !constants || !metadata;
	if (!constants || !metadata)
		header->size = UINT64_MAX; // all that follows
	return (header->size >= PFZ_JFR_HEADER && header->ticks_per_second) ||
	       pfz_damaged(err, "the header of a chunk is damaged");
}

// `start` has the whole header.
static bool read_chunk(struct recording *recording, struct pfz_source *source, struct cursor start,
		       struct pfz_error *err)
{
	struct header header;
	struct cursor bytes;
	if (!read_header(start, &header, err))
		return pfz_within(err, "byte %" PRIu64, source->offset);
	if (!pfz_source_peek(source, PFZ_MIN(header.size, PFZ_MAX_INFLATED + 1), &bytes, err))
		return false;
	bytes.len = PFZ_MIN(bytes.len, header.size);
	if (bytes.len > PFZ_MAX_INFLATED)
		return pfz_fail(err, PFZ_LIMIT,
				"byte %" PRIu64 ": a chunk is past the limit of %zu MiB",
				source->offset, PFZ_MAX_INFLATED >> 20);
	AUTO(pfz_jfr_chunk_fini) struct pfz_jfr_chunk chunk = { bytes, bytes.len < header.size };
	recording->is_cut |= chunk.is_cut || header.is_open;
	pfz_jfr_chunk_index(&chunk);
	count_events(recording, &chunk, &header);

	if (chunk.problem) {
		pfz_damaged(err, chunk.problem);
		return pfz_within(err, "byte %" PRIu64, source->offset + chunk.problem_at);
	}
	pfz_source_pass(source, bytes.len);
	return pfz_profile_check(recording->profile, err);
}

static bool report_cut(struct pfz_profile *profile, const char *name, uint64_t end,
		       struct pfz_error *err)
{
	if (!pfz_profile_samples(profile)) {
		pfz_damaged(err, "the recording is cut short, before the stacks of any samples");
		return pfz_within(err, "byte %" PRIu64, end);
	}
	profile->about.figures[PFZ_FIGURE_CUT_INPUTS]++;
	pfz_profile_warn(profile,
			 "%s: the recording is cut short at byte %" PRIu64
			 "; its last samples are missing, or have no names",
			 name, end);
	return true;
}

static void report_depth(struct pfz_profile *profile, const char *name)
{
	struct pfz_quality quality = pfz_quality_of(profile);
	double share = pfz_percent(quality.truncated, quality.samples);
	if (share >= TRUNCATED_PERCENT)
		pfz_profile_warn(
			profile,
			"%s: %.0f%% of the stacks were too deep for the recorder; start the JVM with -XX:FlightRecorderOptions:stackdepth=1024",
			name, share);
}

bool pfz_jfr_read(struct pfz_source *source, const struct pfz_read_options *options,
		  struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(recording_fini)
	struct recording recording = { .profile = into, .sampled = execution->event };
	struct cursor rest;
	for (;; pfz_report_progress(source, options)) {
		if (!pfz_source_peek(source, PFZ_JFR_HEADER, &rest, err))
			return false;
		// After an open chunk come the events that its header does not count yet.
		if (rest.len < PFZ_JFR_HEADER || (recording.is_cut && !pfz_jfr_sniff(rest)))
			break;
		if (!read_chunk(&recording, source, rest, err))
			return false;
	}
	count_firsts(&recording);
	if ((recording.is_cut || rest.len) && !report_cut(into, source->name, source->offset, err))
		return false;
	report_depth(into, source->name);
	return true;
}
