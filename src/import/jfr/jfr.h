// The reader of Java Flight Recorder files, which are a row of self-contained chunks.
//
//   jfr     reads the chunks in turn, and counts the events that are samples
//   stacks  decodes each stack trace and each thread of a chunk once
//   chunk   finds the entries of a chunk, and the values in them
//
// A chunk describes its own types, and neither their ids nor their fields are fixed. So a value is
// a type and an offset, and is decoded only when someone asks for one of its fields by name. A
// field that refers to a constant leads on to that constant. An absent value has no type. Its
// fields are absent too, its number is 0 and its text is empty.
#ifndef PFZ_IMPORT_JFR_JFR_H
#define PFZ_IMPORT_JFR_JFR_H

#include "base/span.h"
#include "import/reader.h"

#define PFZ_JFR_HEADER 68

struct pfz_jfr_type {
	struct span name;
	unsigned encoding;
	size_t first, fields;
	struct pfz_map constants; // from a key to an offset
};

struct pfz_jfr_value {
	const struct pfz_jfr_type *type;
	size_t at;
	bool is_array;
};

// Set the first two members, and leave the rest zero.
struct pfz_jfr_chunk {
	struct cursor bytes; // from its header on
	bool is_cut;	     // so it may end inside a entry

	struct pfz_intern words; // of the metadata
	VEC(uint32_t) word_ids;
	VEC(struct pfz_jfr_type) types;
	VEC(struct pfz_jfr_field) fields;
	struct pfz_map type_ids;
	uint64_t steps;
	const char *problem; // the first damage, after which all is absent
	size_t problem_at;
};

void pfz_jfr_chunk_fini(struct pfz_jfr_chunk *chunk);
// Reads the types, and finds the constants. A chunk that is cut may have no types.
void pfz_jfr_chunk_index(struct pfz_jfr_chunk *chunk);
const struct pfz_jfr_type *pfz_jfr_type_named(const struct pfz_jfr_chunk *chunk, const char *name);

// Gives the next event at or after `*at`, and moves past it. False at the end.
bool pfz_jfr_next_event(struct pfz_jfr_chunk *chunk, size_t *at, struct pfz_jfr_value *event);

struct pfz_jfr_value pfz_jfr_get(struct pfz_jfr_chunk *chunk, struct pfz_jfr_value object,
				 const char *field);
// A field's number; 0 for one below zero.
uint64_t pfz_jfr_number(struct pfz_jfr_chunk *chunk, struct pfz_jfr_value object,
			const char *field);
// A field that is a string, or only wraps one. The result lives in `out`.
struct span pfz_jfr_text(struct pfz_jfr_chunk *chunk, struct pfz_jfr_value object,
			 const char *field, struct pfz_buf *out);
// Turns an array into its first item, and returns how many there are.
uint64_t pfz_jfr_first(struct pfz_jfr_chunk *chunk, struct pfz_jfr_value *array);
// Turns an item into the next.
void pfz_jfr_advance(struct pfz_jfr_chunk *chunk, struct pfz_jfr_value *item);

// stacks.c

// Set the first two members, and leave the rest zero.
struct pfz_jfr_stacks {
	struct pfz_profile *profile;
	struct pfz_jfr_chunk *chunk;
	struct pfz_map nodes, frames, threads; // by offset in the chunk
	VEC(uint32_t) chain;
	struct pfz_buf holder, name, word;
};

void pfz_jfr_stacks_fini(struct pfz_jfr_stacks *stacks);
// The profile's node and thread for an event. Failures are faults of the profile or the chunk.
uint32_t pfz_jfr_stack(struct pfz_jfr_stacks *stacks, struct pfz_jfr_value event);
uint32_t pfz_jfr_thread(struct pfz_jfr_stacks *stacks, struct pfz_jfr_value event);

#endif
