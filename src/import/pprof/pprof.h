// The reader of pprof's protobuf.
//
// pprof.c reads the sample types and the samples. A sample lists its stack as ids of what pprof
// calls locations. code.c keeps the tables that turn those ids into frames, and this header
// declares it.
#ifndef PFZ_IMPORT_PPROF_PPROF_H
#define PFZ_IMPORT_PPROF_PPROF_H

#include "base/proto.h"
#include "base/span.h"
#include "import/reader.h"

// Set the first two members and leave the rest zero. Add strings, then mappings, functions and
// locations, in that order: each refers to those before.
struct pfz_pprof_code {
	struct pfz_profile *profile;
	const struct pfz_read_options *options;
	uint32_t program; // the base name of the first mapping, or PFZ_NO_TEXT

	VEC(struct span) strings;
	VEC(struct pfz_pprof_mapping) mappings;
	VEC(struct pfz_pprof_function) functions;
	VEC(struct pfz_pprof_location) locations;
	VEC(uint32_t) frames; // of all locations, each from its innermost out
	struct pfz_map mapping_ids, function_ids, location_ids, frame_ids;
	uint64_t calls;
	struct pfz_resolver *resolver; // made when first needed
};

void pfz_pprof_code_fini(struct pfz_pprof_code *code);

// Each takes one message, whose bytes must outlive `code`.
typedef bool pfz_pprof_adder(struct pfz_pprof_code *code, struct cursor message,
			     struct pfz_error *err);
pfz_pprof_adder pfz_pprof_add_string, pfz_pprof_add_mapping, pfz_pprof_add_function,
	pfz_pprof_add_location;

bool pfz_pprof_string(const struct pfz_pprof_code *code, uint64_t index, struct span *text,
		      struct pfz_error *err);
// Extends the stack `*node` by the frames of a location.
bool pfz_pprof_call(struct pfz_pprof_code *code, uint64_t location, uint32_t *node,
		    struct pfz_error *err);

#endif
