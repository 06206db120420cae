#include "record/python/trail.h"

#include "record/proc.h"

#define MAX_RECENT 32
#define MAX_KEPT_BYTES ((size_t)16 << 20) // of all threads
#define MAX_WEIGHT (250 * PFZ_MS)
// How far from `c_stack` the address may be: in the interpreter's C frame, or saved by its callees.
// Further off there are too many that were left behind by earlier calls.
#define REACH_OUTWARD 256
#define REACH_INWARD 1024
#define STEADY 3 // repeats, which show that the thread is in one long call

static size_t kept_bytes;

// Where the fields of a snapshot are.
struct parts {
	size_t registers, dump_size; // offsets; the second follows the last register
	uint64_t room, used;	     // of the dump, which follows its size
};

static struct parts parts_of(const struct pfz_snapshot *snapshot)
{
	const uint8_t *fields = snapshot->fields;
	struct parts parts = { .registers = 16 + 8 * (size_t)pfz_py_word(fields, 0) };
	parts.dump_size = parts.registers;
	if (pfz_py_word(fields, parts.registers - 8))
		parts.dump_size += 8 * (size_t)PFZ_REGISTER_COUNT;
	parts.room = pfz_py_word(fields, parts.dump_size);
	if (parts.room)
		parts.used = pfz_py_word(fields, parts.dump_size + 8 + (size_t)parts.room);
	return parts;
}

struct pfz_snapshot *pfz_snapshot_with_python(const struct pfz_snapshot *native,
					      const struct pfz_py_reading *reading)
{
	const uint32_t head[] = { (uint32_t)reading->frames.len, reading->flags };
	size_t added = sizeof(head) + (reading->frames.len + 1) / 2 * 8;
	struct parts parts = native ? parts_of(native) : (struct parts){ .dump_size = 16 };
	// A record has a greatest size, so the far end of the dump may have to make way.
	size_t fixed = parts.dump_size + 8 + added;
	uint64_t room =
		PFZ_MIN(parts.room, PFZ_MAX_RECORD - sizeof(struct pfz_sample_head) - fixed - 8);
	uint64_t used = PFZ_MIN(parts.used, room);
	struct pfz_snapshot *snapshot = pfz_snapshot_new(fixed + (room ? (size_t)room + 8 : 0));
	uint8_t *python = snapshot->fields + snapshot->len - added;
	snapshot->time = native ? native->time : pfz_now();
	memset(snapshot->fields, 0, parts.dump_size + 8);
	if (native) {
		snapshot->ip = native->ip;
		snapshot->mode = native->mode;
		memcpy(snapshot->fields, native->fields, parts.dump_size + 8 + (size_t)room);
	}
	if (room) {
		memcpy(snapshot->fields + parts.dump_size, &room, 8);
		memcpy(python - 8, &used, 8);
	}
	memset(python, 0, added);
	memcpy(mempcpy(python, head, sizeof(head)), reading->frames.at, 4 * reading->frames.len);
	return snapshot;
}

enum mention {
	OF_NOTHING,
	OF_READING,
	OF_RIVAL, // another function, which an earlier reading has found
};

// The interpreter may point just past the instruction that it is running.
static bool points_at(uint64_t word, struct pfz_py_point point)
{
	return word - point.instruction <=
	       PFZ_MIN(point.code_end - point.instruction, PFZ_PY_LONGEST_INSTRUCTION);
}

// Earlier calls leave addresses behind too, so the order of the search matters. A C frame that
// several functions share is full of theirs, and then the words that its callees have saved come
// first. Otherwise the leftovers are among those words, and the C frame comes first.
static enum mention find_mention(const struct pfz_trail *trail, const uint8_t *words, size_t len)
{
	struct pfz_py_point ours = trail->reading.point;
	for (size_t at = 0; at + 8 <= len; at += 8) {
		uint64_t word =
			pfz_py_word(words, trail->reading.shares_c_frame ? at : len - 8 - at);
		if (points_at(word, ours))
			return OF_READING;
		for (size_t i = 0; word && i < PFZ_COUNT(trail->points); i++)
			if (trail->points[i].code_end != ours.code_end &&
			    points_at(word, trail->points[i]))
				return OF_RIVAL;
	}
	return OF_NOTHING;
}

// Whether the sample was taken at the reading's instruction. `otherwise` is the answer for a sample
// whose stack dump is too short to tell.
static bool fits(const struct pfz_trail *trail, const struct pfz_snapshot *sample, bool otherwise)
{
	const struct pfz_py_reading *reading = &trail->reading;
	struct parts parts = parts_of(sample);
	// The address of a call stays on the stack while the Python function that it called runs.
	if (reading->calls_python && !trail->repeats)
		return false;
	if (parts.dump_size == parts.registers)
		return otherwise;
	const uint8_t *registers = sample->fields + parts.registers;
	uint64_t sp = pfz_py_word(registers, 8 * (size_t)PFZ_REGISTER_SP);
	if (sp > reading->c_stack)
		return false;
	uint64_t depth = reading->c_stack - sp, end = PFZ_MIN(depth + REACH_OUTWARD, parts.used);
	uint64_t start = PFZ_MIN(depth - PFZ_MIN(depth, REACH_INWARD), end);
	enum mention mention = find_mention(trail, registers, parts.dump_size - parts.registers);
	if (!mention)
		mention = find_mention(trail, sample->fields + parts.dump_size + 8 + start,
				       (size_t)(end - start));
	return mention ? mention == OF_READING : depth > parts.used && otherwise;
}

static void drop_oldest(struct pfz_trail *trail)
{
	kept_bytes -= trail->recent.at[0]->len;
	free(trail->recent.at[0]);
	memmove(trail->recent.at, trail->recent.at + 1, --trail->recent.len * sizeof(void *));
}

void pfz_trail_fini(struct pfz_trail *trail)
{
	while (trail->recent.len)
		drop_oldest(trail);
	free(trail->recent.at);
	free(trail->joined);
	free(trail->reading.frames.at);
	*trail = (struct pfz_trail){ 0 };
}

void pfz_trail_advance(struct pfz_trail *trail)
{
	const struct pfz_py_reading *reading = &trail->reading;
	free(TAKE(trail->joined));
	trail->weight = 0;
	if (!reading->frames.len)
		return;
	bool repeats = reading->point.instruction == trail->points[trail->newest].instruction;
	trail->repeats = repeats ? trail->repeats + 1 : 0;
	trail->newest = (trail->newest + !repeats) % PFZ_COUNT(trail->points);
	trail->points[trail->newest] = reading->point;
	size_t at = trail->recent.len;
	while (at && !fits(trail, trail->recent.at[at - 1], false))
		at--;
	trail->joined = pfz_snapshot_with_python(at ? trail->recent.at[at - 1] : NULL, reading);
	trail->joined->time = pfz_now();
}

bool pfz_trail_spend(struct pfz_trail *trail, uint64_t weight)
{
	bool stands = trail->joined && trail->weight < MAX_WEIGHT;
	trail->weight += weight;
	return stands;
}

struct pfz_snapshot *pfz_trail_join(struct pfz_trail *trail, struct pfz_snapshot *sample)
{
	if (fits(trail, sample, trail->repeats >= STEADY)) {
		free(trail->joined);
		trail->joined = pfz_snapshot_with_python(sample, &trail->reading);
	}
	trail->joined->time = sample->time;
	while (trail->recent.len == MAX_RECENT ||
	       (trail->recent.len && kept_bytes > MAX_KEPT_BYTES))
		drop_oldest(trail);
	kept_bytes += sample->len;
	VEC_PUSH(&trail->recent, sample);
	return pfz_snapshot_copy(trail->joined);
}

// Python gives up the GIL around its system calls.
bool pfz_trail_may_be_in_kernel(const struct pfz_trail *trail)
{
	return trail->repeats || (trail->reading.flags & PFZ_PYTHON_WITHOUT_GIL);
}
