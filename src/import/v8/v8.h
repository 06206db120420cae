// The reader of JavaScript profiles in JSON: .cpuprofile and .heapprofile files, and Chrome traces.
// V8 defined these formats, and Bun and Hermes write them too.
//
//   v8      says which members are wanted, and gathers them into parts of profiles
//   json    streams the text through jansson
//   frames  names a function
//   tree    puts the parts together, in whatever order they come
//   clock   works out how long each sample lasted
//
// A .cpuprofile has one profile. A trace has one for each thread, sent in many parts. Samples are
// summed by node as each part ends, so memory grows with the nodes and not with the samples.
#ifndef PFZ_IMPORT_V8_V8_H
#define PFZ_IMPORT_V8_V8_H

#include "base/span.h"
#include "import/reader.h"

// json.c: the caller gives a number, called a role, to each kind of value that it wants. A table of
// steps says how each role is reached from another. All other values never reach the caller.

#define PFZ_JSON_TOP 0 // the role that holds the whole text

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
	// NULL for each item of an array. "*" takes any key, and gives it as a scalar of role
	// `from`.
	const char *key;
	enum pfz_json_kind kind;
	uint8_t to;
};

// All of it is empty for true, false and null.
struct pfz_json_scalar {
	struct span text; // of a string
	bool is_number;
	double number;
};

// An error of a function here gets the byte put before it.
struct pfz_json_reader {
	const struct pfz_json_step *steps;
	void *state;
	bool (*open)(void *state, unsigned role, struct pfz_error *err);
	bool (*close)(void *state, unsigned role, struct pfz_error *err);
	bool (*scalar)(void *state, unsigned role, struct pfz_json_scalar value,
		       struct pfz_error *err);
};

// An array that is the whole text may lack its closing bracket.
bool pfz_json_read(struct pfz_source *source, const struct pfz_read_options *options,
		   const struct pfz_json_reader *reader, struct pfz_error *err);

// Appends `head` to `out` as UTF-8 without white space, for a sniffer.
void pfz_json_squeeze(struct cursor head, struct pfz_buf *out);

// frames.c

#define PFZ_V8_ROOT (PFZ_NONE - 1) // stands for the root of a tree, which is no function

// The frame of a function, spelt as V8 spells it for perf. Lines and columns count from 1.
uint32_t pfz_v8_frame(struct pfz_profile *profile, struct span name, struct span url, uint64_t line,
		      uint64_t column);
// The frame for the same function at `line` of its script.
uint32_t pfz_v8_frame_at(struct pfz_profile *profile, uint32_t frame, uint32_t line);
// Whether `frame` is (program) or (idle), which V8 samples while no script runs.
bool pfz_v8_runs_no_script(const struct pfz_profile *profile, uint32_t frame);

// clock.c: a sample lasts until the next one, unless the profiler took none for a long while. How
// long is long is known only at the end, so until then durations are summed by their power of two.

#define PFZ_V8_SCALES 33

struct pfz_v8_time {
	uint64_t count, microseconds;
};

struct pfz_v8_clock {
	struct pfz_v8_time scales[PFZ_V8_SCALES];
	bool samples_idle_time; // as V8 does; other engines take no sample while they wait
	// Set by pfz_v8_clock_settle(), in microseconds:
	uint64_t interval; // the usual time between two samples
	uint64_t longest;  // that one sample may last
};

// Notes a duration, and returns the index of its power of two.
unsigned pfz_v8_clock_add(struct pfz_v8_clock *clock, uint32_t microseconds);
void pfz_v8_clock_settle(struct pfz_v8_clock *clock);
// How much of `time`, which sums durations of one scale, belongs to the samples.
uint64_t pfz_v8_clock_charge(const struct pfz_v8_clock *clock, struct pfz_v8_time time);
// The mean of what is charged to each sample.
uint64_t pfz_v8_clock_mean(const struct pfz_v8_clock *clock);

// tree.c

// The tree that holds the "stackFrames" of a trace, which all its threads share.
#define PFZ_V8_SHARED_TREE PFZ_NONE

struct pfz_v8_node {
	uint32_t id, frame;
	uint64_t hits, bytes;
};

struct pfz_v8_link {
	uint32_t parent, child;
};

// So many of a node's own samples were on this line of its script.
struct pfz_v8_ticks {
	uint32_t node, line;
	uint64_t count;
};

typedef VEC(int32_t) pfz_v8_deltas; // for each sample, the microseconds since the one before

// Nodes are known here by the file's ids.
struct pfz_v8_part {
	VEC(struct pfz_v8_node) nodes;
	VEC(struct pfz_v8_link) links;
	VEC(struct pfz_v8_ticks) ticks;
	VEC(uint32_t) samples;
	VEC(uint32_t) lines; // a trace gives one for each sample, instead of ticks
	pfz_v8_deltas deltas;
	pfz_v8_deltas outer_deltas; // a trace has them beside the profile; some writers in both
	uint64_t time;		    // which orders the parts of a profile
	bool is_heap;
};

// Set the first two members, and leave the rest zero.
struct pfz_v8_trees {
	struct pfz_profile *profile;
	bool is_trace; // whose buffer may have lost parts
	VEC(struct pfz_v8_tree) trees;
	VEC(struct pfz_v8_tally) tallies;
	VEC(struct pfz_v8_durations) durations;
	VEC(struct pfz_v8_ticks) ticks; // their nodes are tallies
	struct pfz_map tally_ids, duration_ids, tick_ids;
	bool is_heap, untimed, lacks_nodes;
};

void pfz_v8_part_fini(struct pfz_v8_part *part);
void pfz_v8_part_clear(struct pfz_v8_part *part);
void pfz_v8_trees_fini(struct pfz_v8_trees *trees);

// Adds `part` to the tree numbered `tree`.
bool pfz_v8_add(struct pfz_v8_trees *trees, uint32_t tree, const struct pfz_v8_part *part,
		struct pfz_error *err);
// Adds `count` samples of the node `id` of the shared tree, taken at `time` microseconds.
bool pfz_v8_add_sample(struct pfz_v8_trees *trees, uint32_t tree, uint32_t id, uint64_t time,
		       uint64_t count, struct pfz_error *err);
// Moves all the samples into the profile. `threads` has the profile's thread for each tree.
bool pfz_v8_count(struct pfz_v8_trees *trees, const uint32_t *threads, struct pfz_error *err);

#endif
