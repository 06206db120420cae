#include "symbols/jit.h"

#include "base/lines.h"
#include "base/map.h"

#define MAX_ENTRIES (8U << 20)
#define MAX_NAME_BYTES ((uint64_t)512 << 20)
#define MAX_NAME 65536
#define MAX_OVERLAPS 4096
#define DUMP_MAGIC 0x4A695444U
#define DUMP_RAW_CLOCK 1U
#define DUMP_LOAD 0
#define DUMP_MOVE 1
#define DUMP_UNWINDING 4
#define MAX_EH_FRAME 65536

void pfz_jit_fini(struct pfz_jit *jit)
{
	free(jit->all.at);
	pfz_arena_fini(&jit->names);
	*jit = (struct pfz_jit){ 0 };
}

static bool add(struct pfz_jit *jit, struct pfz_jit_code code, struct pfz_error *err)
{
	if (jit->all.len >= MAX_ENTRIES)
		return pfz_fail(err, PFZ_LIMIT, "more entries than the limit of %u", MAX_ENTRIES);
	code.serial = (uint32_t)jit->all.len;
	VEC_PUSH(&jit->all, code);
	return true;
}

static const char *copy_name(struct pfz_jit *jit, const char *name)
{
	return pfz_arena_copy(&jit->names, name, strnlen(name, MAX_NAME));
}

// A hexadecimal number and the blanks after it.
static bool read_number(char **text, uint64_t *value)
{
	char *end = *text;
	if (pfz_hex_digit(**text) >= 0)
		*value = strtoull(*text, &end, 16);
	size_t blanks = end == *text ? 0 : strspn(end, " \t");
	*text = end + blanks;
	return blanks;
}

bool pfz_jit_read_map(struct pfz_jit *jit, struct pfz_source *source, struct pfz_error *err)
{
	AUTO_LINES struct pfz_lines lines = { .source = source };
	while (pfz_lines_next(&lines, err)) {
		if (source->offset > MAX_NAME_BYTES)
			return pfz_fail(err, PFZ_LIMIT, "larger than the limit of %u MiB",
					(unsigned)(MAX_NAME_BYTES >> 20));
		char *text = pfz_text_trim(lines.text);
		uint64_t start = 0, size = 0;
		if (!read_number(&text, &start) || !read_number(&text, &size) || !size)
			continue;
		struct pfz_jit_code code = { .start = start,
					     .end = pfz_add_saturating(start, size),
					     .name = copy_name(jit, text) };
		if (!add(jit, code, err))
			return false;
	}
	return !lines.failed;
}

struct dump_reader {
	struct pfz_map loads;	// from a load's index in the dump to its entry, for a move to find
	struct cursor eh_frame; // for the next load
};

static void dump_reader_fini(struct dump_reader *reader)
{
	pfz_map_fini(&reader->loads);
}

// The entry holds .eh_frame, and after it a header that is of no use for one function.
static struct cursor read_eh_frame(struct cursor body)
{
	uint64_t size = cursor_u64(&body), header_size = cursor_u64(&body);
	cursor_u64(&body); // how much of it is in memory
	return cursor_split(&body, size - header_size <= MAX_EH_FRAME ? size - header_size : 0);
}

static bool read_dump_entry(struct pfz_jit *jit, uint32_t kind, struct cursor body, uint64_t time,
			    struct dump_reader *reader, struct pfz_error *err)
{
	cursor_take(&body, kind == DUMP_MOVE ? 24 : 16); // pid, tid, vma, and a move's old address
	uint64_t start = cursor_u64(&body), size = cursor_u64(&body), index = cursor_u64(&body);
	const char *name = kind == DUMP_LOAD ? cursor_string(&body) : "";
	uint32_t loaded = pfz_map_get(&reader->loads, index);
	if (body.bad || (kind == DUMP_MOVE ? loaded == PFZ_NONE : !*name))
		return true;
	struct pfz_jit_code code = kind == DUMP_MOVE
					   ? jit->all.at[loaded]
					   : (struct pfz_jit_code){ .name = copy_name(jit, name) };
	code.start = start;
	code.end = pfz_add_saturating(start, size);
	code.time = time;
	if (kind == DUMP_LOAD && reader->eh_frame.len) {
		code.eh_frame_size = (uint32_t)reader->eh_frame.len;
		code.eh_frame = (const uint8_t *)pfz_arena_copy(&jit->names, reader->eh_frame.base,
								code.eh_frame_size);
	}
	pfz_map_put(&reader->loads, index, (uint32_t)jit->all.len);
	return add(jit, code, err);
}

bool pfz_jit_read_dump(struct pfz_jit *jit, struct cursor dump, bool timed, struct pfz_error *err)
{
	dump.big = dump.len && dump.base[0] == DUMP_MAGIC >> 24;
	uint32_t magic = cursor_u32(&dump);
	cursor_u32(&dump); // the version
	uint32_t header_size = cursor_u32(&dump);
	jit->machine = (uint16_t)cursor_u32(&dump);
	jit->big = dump.big;
	cursor_take(&dump, 16);
	timed &= !(cursor_u64(&dump) & DUMP_RAW_CLOCK);
	cursor_seek(&dump, header_size);
	if (dump.bad || magic != DUMP_MAGIC)
		return pfz_fail(err, PFZ_CORRUPT, "not a jitdump file");
	AUTO(dump_reader_fini) struct dump_reader reader = { 0 };
	for (;;) {
		uint32_t kind = cursor_u32(&dump), size = cursor_u32(&dump);
		uint64_t time = cursor_u64(&dump);
		struct cursor body = cursor_split(&dump, (uint64_t)size - 16);
		if (dump.bad)
			return true;
		if (kind <= DUMP_MOVE &&
		    !read_dump_entry(jit, kind, body, timed ? time : 0, &reader, err))
			return false;
		if (kind == DUMP_UNWINDING)
			reader.eh_frame = read_eh_frame(body);
		else if (kind == DUMP_LOAD)
			reader.eh_frame.len = 0;
	}
}

static int compare_code(const void *left, const void *right)
{
	const struct pfz_jit_code *a = left, *b = right;
	return a->start != b->start ? PFZ_COMPARE(a->start, b->start)
				    : PFZ_COMPARE(a->serial, b->serial);
}

void pfz_jit_finish(struct pfz_jit *jit)
{
	VEC_SORT(&jit->all, compare_code);
	uint64_t reach = 0;
	for (size_t i = 0; i < jit->all.len; i++) {
		reach = PFZ_MAX(reach, jit->all.at[i].end);
		jit->all.at[i].reach = reach;
	}
}

// The last that was loaded by `time`; where none was, the first that came after.
static bool is_better(const struct pfz_jit_code *next, const struct pfz_jit_code *best,
		      uint64_t time)
{
	if ((next->time <= time) != (best->time <= time))
		return next->time <= time;
	return (next->serial > best->serial) == (next->time <= time);
}

const struct pfz_jit_code *pfz_jit_find(const struct pfz_jit *jit, uint64_t address, uint64_t time,
					bool *changes)
{
	const struct pfz_jit_code *best = NULL;
	size_t after;
	PFZ_COUNT_UP_TO(after, jit->all.len, i, jit->all.at[i].start <= address);
	*changes = false;
	for (size_t i = after;
	     i-- > 0 && after - i <= MAX_OVERLAPS && jit->all.at[i].reach > address;) {
		const struct pfz_jit_code *code = &jit->all.at[i];
		if (code->end <= address)
			continue;
		*changes |= best && (best->time || code->time);
		if (!best || is_better(code, best, time))
			best = code;
	}
	return best;
}
