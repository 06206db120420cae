// The reader of JavaScript profiles in JSON: .cpuprofile and .heapprofile files, and Chrome traces.
//
//   v8    says which members are wanted, and gathers them into parts of profiles
//   tree  puts the parts together, in whatever order they come
//   json  streams the text through jansson
//
// A .cpuprofile has one profile. A trace has one for each thread, sent in many parts. Samples are
// summed by node as each part ends, so memory grows with the nodes and not with the samples.
#ifndef PFZ_IMPORT_V8_V8_H
#define PFZ_IMPORT_V8_V8_H

#include "base/span.h"
#include "import/reader.h"

// json.c

#define PFZ_JSON_TOP 0 // the place that holds the whole text

enum pfz_json_kind {
	PFZ_JSON_OBJECT,
	PFZ_JSON_ARRAY,
	PFZ_JSON_SCALAR,
};

// The rows of one `from` stand together, and a row of zeros ends the table. A member of another
// kind than its row's is passed over; in an array, that is damage. An array may have two rows, of
// which only the first can be for scalars.
struct pfz_json_step {
	uint8_t from;
	const char *key; // NULL for each item of an array
	enum pfz_json_kind kind;
	uint8_t to;
};

// An error of a function here gets the byte put before it.
struct pfz_json_reader {
	const struct pfz_json_step *steps;
	void *state;
	bool (*open)(void *state, unsigned place, struct pfz_error *err);
	bool (*close)(void *state, unsigned place, struct pfz_error *err);
	// A string's contents or a number's digits; empty for true, false and null.
	bool (*scalar)(void *state, unsigned place, struct span text, struct pfz_error *err);
};

// An array that is the whole text may lack its closing bracket.
bool pfz_json_read(struct pfz_source *source, const struct pfz_read_options *options,
		   const struct pfz_json_reader *reader, struct pfz_error *err);

// Appends `head` to `out` as UTF-8 without white space, for a sniffer.
void pfz_json_squeeze(struct cursor head, struct pfz_buf *out);

// tree.c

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
