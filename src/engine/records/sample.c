#include "engine/records/sample.h"

static uint64_t field(const struct perf_attr *attr, enum perf_sample_field which, struct cursor *in,
		      uint64_t absent)
{
	return attr->sample_type & which ? cursor_u64(in) : absent;
}

void perf_sample_head(const struct perf_attr *attr, struct cursor *in, struct perf_sample *sample)
{
	field(attr, SAMPLE_IDENTIFIER, in, 0);
	sample->ip = field(attr, SAMPLE_IP, in, 0);
	sample->pid = attr->sample_type & SAMPLE_TID ? cursor_u32(in) : UINT32_MAX;
	sample->tid = attr->sample_type & SAMPLE_TID ? cursor_u32(in) : UINT32_MAX;
	sample->time = field(attr, SAMPLE_TIME, in, 0);
	field(attr, SAMPLE_ADDR, in, 0);
	field(attr, SAMPLE_ID, in, 0);
	field(attr, SAMPLE_STREAM_ID, in, 0);
	field(attr, SAMPLE_CPU, in, 0);
	sample->period = field(attr, SAMPLE_PERIOD, in,
			       perf_attr_has(attr, ATTR_FREQ) || !attr->period ? 1 : attr->period);
}

static inline struct cursor items(struct cursor *in, uint64_t count, size_t size)
{
	const uint8_t *start = cursor_take_items(in, count, size);
	return cursor_of(start, start ? count * size : 0, in->big);
}

static size_t words_in(uint64_t mask)
{
	return (size_t)__builtin_popcountll(mask);
}

static struct cursor read_counters(const struct perf_attr *attr, struct cursor *in)
{
	size_t times = words_in(attr->read_format & (READ_ENABLED | READ_RUNNING));
	size_t each = 1 + words_in(attr->read_format & (READ_ID | READ_LOST));
	if (!(attr->read_format & READ_GROUP))
		return items(in, each + times, 8);
	uint64_t count = cursor_u64(in);
	cursor_take_items(in, times, 8);
	return items(in, count, each * 8);
}

static struct cursor read_branches(const struct perf_attr *attr, struct cursor *in)
{
	uint64_t count = cursor_u64(in);
	// With no branch data at all the kernel leaves out the index too. It is then followed by
	// nothing, or by an ABI of 1 or 2, while an index with no branches is 0 or -1.
	struct cursor ahead = *in;
	uint64_t next = cursor_u64(&ahead);
	if ((attr->branch_options & BRANCH_HW_INDEX) &&
	    (count || (!ahead.bad && next != ABI_32 && next != ABI_64)))
		*in = ahead;
	struct cursor branches = items(in, count, 24);
	if (attr->branch_options & BRANCH_COUNTERS)
		cursor_take_items(in, count, 8);
	return branches;
}

// Member by member: gcc builds a whole cursor in memory, and then stalls on copying it.
static void set(struct cursor *field, struct cursor value)
{
	field->base = value.base;
	field->len = value.len;
	field->pos = 0;
	field->big = value.big;
	field->bad = false;
}

void perf_sample_rest(const struct perf_attr *attr, struct cursor *in, struct perf_sample *sample)
{
	const struct cursor none = cursor_of(NULL, 0, in->big);
	uint64_t type = attr->sample_type;
	set(&sample->counters, type & SAMPLE_READ ? read_counters(attr, in) : none);
	set(&sample->chain, type & SAMPLE_CALLCHAIN ? items(in, cursor_u64(in), 8) : none);
	set(&sample->raw, type & SAMPLE_RAW ? items(in, cursor_u32(in), 1) : none);
	set(&sample->branches, type & SAMPLE_BRANCH_STACK ? read_branches(attr, in) : none);
	sample->abi = field(attr, SAMPLE_REGS_USER, in, ABI_NONE);
	set(&sample->registers, sample->abi ? items(in, words_in(attr->user_registers), 8) : none);
	uint64_t size = field(attr, SAMPLE_STACK_USER, in, 0);
	set(&sample->stack, items(in, size, 1));
	uint64_t valid = size ? cursor_u64(in) : 0;
	sample->stack.len = (size_t)PFZ_MIN(sample->stack.len, valid);
	sample->stack_is_full = size && valid >= size;
}

struct cursor perf_sample_register_bytes(const struct perf_attr *attr,
					 const struct perf_sample *sample, unsigned number)
{
	struct cursor in = sample->registers;
	if (number < 64 && (attr->user_registers >> number & 1))
		cursor_seek(&in,
			    8 * words_in(attr->user_registers & (((uint64_t)1 << number) - 1)));
	else
		cursor_spoil(&in);
	return in;
}

bool perf_sample_register(const struct perf_attr *attr, const struct perf_sample *sample,
			  unsigned number, uint64_t *value)
{
	struct cursor in = perf_sample_register_bytes(attr, sample, number);
	*value = cursor_u64(&in);
	return !in.bad;
}
