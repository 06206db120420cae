// The recorded events, whose attrs say how their records are laid out.
#ifndef PFZ_ENGINE_RECORDS_ATTRS_H
#define PFZ_ENGINE_RECORDS_ATTRS_H

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"
#include "engine/records/format.h"

#define ATTR_NAME_BYTES 256

struct perf_attr {
	uint32_t index;
	uint32_t type;
	uint64_t config;
	uint64_t period; // or the frequency
	uint64_t sample_type, read_format, branch_options;
	uint64_t flags;
	uint64_t user_registers;
	int32_t clock;
	uint16_t max_stack;	    // entries of a call chain; 0 leaves it to the kernel
	char name[ATTR_NAME_BYTES]; // as the recording spells it, or ""; for the reading thread
				    // alone
};

struct perf_attrs {
	VEC(struct perf_attr *) all; // each stays where it is, for other threads read it
	struct pfz_map by_id;
};

static inline bool perf_attr_has(const struct perf_attr *attr, enum perf_attr_flag flag)
{
	return attr->flags >> flag & 1;
}

void perf_attrs_fini(struct perf_attrs *attrs);
// Adds an event. `attr` may be shorter or longer than we know; `ids` holds 64-bit ids.
bool perf_attrs_add(struct perf_attrs *attrs, struct cursor attr, struct cursor ids,
		    struct pfz_error *err);
// The event with that id, or NULL.
struct perf_attr *perf_attr_with_id(const struct perf_attrs *attrs, uint64_t id);
// The event that a record of the kernel's belongs to; NULL if it names none that was declared.
const struct perf_attr *perf_attr_of(const struct perf_attrs *attrs,
				     const struct perf_record *record);
// The record's time, or 0. For any record but a sample, also sets `*tid` if its trailing ids have
// one.
uint64_t perf_record_time(const struct perf_attr *attr, const struct perf_record *record,
			  uint32_t *tid);
// NULL is fine.
void perf_attr_name(struct perf_attr *attr, struct cursor name);

#endif
