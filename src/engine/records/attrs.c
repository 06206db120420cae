#include "engine/records/attrs.h"

#include "base/limits.h"

#define KNOWN_ATTR_BYTES 112
#define MAX_IDS (4U << 20)

void perf_attrs_fini(struct perf_attrs *attrs)
{
	for (size_t i = 0; i < attrs->all.len; i++)
		free(attrs->all.at[i]);
	free(attrs->all.at);
	pfz_map_fini(&attrs->by_id);
}

// The flags are a C bit-field, which a big-endian compiler fills from each byte's top bit down.
static uint64_t read_flags(struct cursor *in)
{
	uint64_t flags = 0;
	for (unsigned first = 0; first < 64; first += 8) {
		uint64_t byte = cursor_u8(in);
		for (unsigned bit = 0; bit < 8; bit++)
			flags |= (byte >> (in->big ? 7 - bit : bit) & 1) << (first + bit);
	}
	return flags;
}

static void decode(struct perf_attr *attr, struct cursor stored)
{
	uint8_t padded[KNOWN_ATTR_BYTES] = { 0 };
	memcpy(padded, stored.base, PFZ_MIN(stored.len, sizeof(padded)));
	struct cursor in = cursor_of(padded, sizeof(padded), stored.big);
	attr->type = cursor_u32(&in);
	cursor_u32(&in); // its size
	attr->config = cursor_u64(&in);
	attr->period = cursor_u64(&in);
	attr->sample_type = cursor_u64(&in);
	attr->read_format = cursor_u64(&in);
	attr->flags = read_flags(&in);
	cursor_seek(&in, 72);
	attr->branch_options = cursor_u64(&in);
	attr->user_registers = cursor_u64(&in);
	cursor_u32(&in); // the size of the stack dump, which each sample repeats
	attr->clock = (int32_t)cursor_u32(&in);
	cursor_seek(&in, 108);
	attr->max_stack = cursor_u16(&in);
}

bool perf_attrs_add(struct perf_attrs *attrs, struct cursor attr, struct cursor ids,
		    struct pfz_error *err)
{
	if (attr.bad || attr.len < 64)
		return pfz_fail(err, PFZ_CORRUPT, "the description of event %zu is cut short",
				attrs->all.len + 1);
	if (attrs->all.len >= PFZ_MAX_EVENTS || attrs->by_id.len + cursor_left(&ids) / 8 > MAX_IDS)
		return pfz_fail(err, PFZ_LIMIT, "past the limit of %u events or of %u event ids",
				PFZ_MAX_EVENTS, MAX_IDS);
	struct perf_attr *added = pfz_array(1, sizeof(*added));
	VEC_PUSH(&attrs->all, added);
	added->index = (uint32_t)attrs->all.len - 1;
	decode(added, attr);
	if (added->sample_type >> SAMPLE_KNOWN_BITS) {
		pfz_error_set(
			err, PFZ_UNSUPPORTED,
			"the samples of event %zu have fields that this version does not know",
			attrs->all.len);
		return pfz_hint(err, "upgrade pfz, or bundle the text that `perf script` prints");
	}
	while (cursor_left(&ids) >= 8)
		pfz_map_put(&attrs->by_id, cursor_u64(&ids), added->index);
	return true;
}

struct perf_attr *perf_attr_with_id(const struct perf_attrs *attrs, uint64_t id)
{
	uint32_t index = pfz_map_get(&attrs->by_id, id);
	return index < attrs->all.len ? attrs->all.at[index] : NULL;
}

// The bytes of those `fields` that the event has, at a word each.
static size_t bytes_of(const struct perf_attr *attr, uint64_t fields)
{
	size_t bytes = 0;
	for (fields &= attr->sample_type; fields; fields &= fields - 1)
		bytes += 8;
	return bytes;
}

const struct perf_attr *perf_attr_of(const struct perf_attrs *attrs,
				     const struct perf_record *record)
{
	if (attrs->all.len <= 1)
		return attrs->all.len ? attrs->all.at[0] : NULL;
	// All the events of a file keep their ids in the same place.
	const struct perf_attr *first = attrs->all.at[0];
	bool is_sample = record->type == RECORD_SAMPLE,
	     identified = first->sample_type & SAMPLE_IDENTIFIER;
	if (!(first->sample_type & (SAMPLE_ID | SAMPLE_IDENTIFIER)) ||
	    (!is_sample && !perf_attr_has(first, ATTR_SAMPLE_ID_ALL)))
		return first;
	struct cursor in = record->body;
	if (is_sample)
		cursor_seek(&in, identified ? 0
					    : bytes_of(first, SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME |
								      SAMPLE_ADDR));
	else
		cursor_seek(
			&in,
			in.len - 8 -
				(identified ? 0 : bytes_of(first, SAMPLE_CPU | SAMPLE_STREAM_ID)));
	uint64_t id = cursor_u64(&in);
	const struct perf_attr *attr = perf_attr_with_id(attrs, id);
	return attr || (is_sample && id) ? attr : first;
}

uint64_t perf_record_time(const struct perf_attr *attr, const struct perf_record *record,
			  uint32_t *tid)
{
	struct cursor in = record->body;
	if (!perf_attr_has(attr, ATTR_SAMPLE_ID_ALL))
		return 0;
	if (record->type == RECORD_SAMPLE) {
		cursor_seek(&in, bytes_of(attr, SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID));
	} else {
		cursor_seek(&in, in.len - bytes_of(attr, SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID |
								 SAMPLE_STREAM_ID | SAMPLE_CPU |
								 SAMPLE_IDENTIFIER));
		if (attr->sample_type & SAMPLE_TID) {
			cursor_u32(&in);
			*tid = cursor_u32(&in);
		}
	}
	uint64_t time = attr->sample_type & SAMPLE_TIME ? cursor_u64(&in) : 0;
	return time == UINT64_MAX ? 0 : time;
}

void perf_attr_name(struct perf_attr *attr, struct cursor name)
{
	if (!attr)
		return;
	const char *text = (const char *)name.base + name.pos;
	size_t len = strnlen(text, PFZ_MIN(cursor_left(&name), sizeof(attr->name) - 1));
	memcpy(attr->name, text, len);
	attr->name[len] = '\0';
}
