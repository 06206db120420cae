// The call trees of V8's profiles, put together from parts that may come in any order.
//
// A file has one profile, and a trace one for each thread, sent in many parts. Samples are summed
// by node as each part ends, so memory follows the nodes and not the length of the recording.
#ifndef PFZ_IMPORT_V8_TREE_H
#define PFZ_IMPORT_V8_TREE_H

#include "base/span.h"
#include "import/reader.h"

#define PFZ_V8_ROOT (PFZ_NONE - 1) // in place of a frame: V8's (root), which is none

struct pfz_v8_node {
	uint32_t id, frame;
	uint64_t hits, bytes;
};

struct pfz_v8_link {
	uint32_t parent, child;
};

// Nodes are known here by the file's ids.
struct pfz_v8_part {
	VEC(struct pfz_v8_node) nodes;
	VEC(struct pfz_v8_link) links;
	VEC(uint32_t) samples;
	VEC(int32_t) deltas; // microseconds since the sample before
	uint64_t time;	     // which orders the parts of a profile
	bool is_heap;
};

// Set the first two members, and leave the rest zero.
struct pfz_v8_trees {
	struct pfz_profile *profile;
	bool is_trace; // whose buffer may have lost parts
	VEC(struct pfz_v8_tree) trees;
	VEC(struct pfz_v8_tally) tallies;
	struct pfz_map tally_ids;
	bool is_heap, untimed, lacks_nodes;
};

void pfz_v8_part_fini(struct pfz_v8_part *part);
void pfz_v8_part_clear(struct pfz_v8_part *part);
void pfz_v8_trees_fini(struct pfz_v8_trees *trees);

// The frame of a function, spelt as V8 spells it for perf. Lines and columns count from 1.
uint32_t pfz_v8_frame(struct pfz_profile *profile, struct span name, struct span url, uint64_t line,
		      uint64_t column);

// Adds `part` to the tree numbered `tree`.
bool pfz_v8_add(struct pfz_v8_trees *trees, uint32_t tree, const struct pfz_v8_part *part,
		struct pfz_error *err);
// Moves all into the profile. `threads` has the profile's thread for each tree.
bool pfz_v8_count(struct pfz_v8_trees *trees, const uint32_t *threads, struct pfz_error *err);

#endif
