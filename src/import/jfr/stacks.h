// The stack traces and threads of one chunk, each decoded once.
#ifndef PFZ_IMPORT_JFR_STACKS_H
#define PFZ_IMPORT_JFR_STACKS_H

#include "import/jfr/chunk.h"

// Set the first two members, and leave the rest zero.
struct pfz_jfr_stacks {
	struct pfz_profile *profile;
	struct pfz_jfr_chunk *chunk;
	struct pfz_map nodes, frames, threads; // by place in the chunk
	VEC(uint32_t) chain;
	struct pfz_buf holder, name, word;
};

void pfz_jfr_stacks_fini(struct pfz_jfr_stacks *stacks);
// The profile's node and thread for an event. Failures are faults of the profile or the chunk.
uint32_t pfz_jfr_stack(struct pfz_jfr_stacks *stacks, struct pfz_jfr_value event);
uint32_t pfz_jfr_thread(struct pfz_jfr_stacks *stacks, struct pfz_jfr_value event);

#endif
