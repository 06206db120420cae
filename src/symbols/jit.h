// The names that a JIT compiler gives its code, from perf-PID.map and from jitdump files. A
// jitdump may also hold an unwind table for each function.
#ifndef PFZ_SYMBOLS_JIT_H
#define PFZ_SYMBOLS_JIT_H

#include "base/arena.h"
#include "base/source.h"
#include "base/vec.h"

struct pfz_jit_code {
	uint64_t start, end;
	uint64_t reach; // the highest end of this entry and those before it
	uint64_t time;	// when it was loaded, or 0
	const char *name;
	const uint8_t *eh_frame; // or NULL
	uint32_t eh_frame_size;
	uint32_t serial; // later entries win
};

struct pfz_jit {
	VEC(struct pfz_jit_code) all;
	struct pfz_arena names; // and tables
	uint16_t machine;	// of a jitdump, as in an ELF header
	bool big;
};

void pfz_jit_fini(struct pfz_jit *jit);
// Both keep what is whole and pass over the rest, for the writer may have been killed.
bool pfz_jit_read_map(struct pfz_jit *jit, struct pfz_source *source, struct pfz_error *err);
// `timed` says that the samples' clock is the dump's: CLOCK_MONOTONIC.
bool pfz_jit_read_dump(struct pfz_jit *jit, struct cursor dump, bool timed, struct pfz_error *err);
void pfz_jit_finish(struct pfz_jit *jit);
// The code that was at `address` at `time`, or NULL.
// `*changes` says whether another time would give another answer.
const struct pfz_jit_code *pfz_jit_find(const struct pfz_jit *jit, uint64_t address, uint64_t time,
					bool *changes);

#endif
