// The call chain of one `perf script` sample. Each distinct line is worked out only once.
#ifndef PFZ_IMPORT_SCRIPT_CHAIN_H
#define PFZ_IMPORT_SCRIPT_CHAIN_H

#include "base/span.h"
#include "profile/profile.h"

// What a line stands for.
struct pfz_script_location {
	uint32_t first, count; // in `location_frames`, leaf first
	uint32_t module;
	bool inlined;
	bool at_start; // of a private symbol, where no call returns to
	bool calls;    // its caller made a call; a signal or the kernel interrupts one anywhere
};

// Set the first three members and leave the rest zero. Failures are the profile's faults.
struct pfz_script_chain {
	struct pfz_profile *profile;
	bool no_inline, with_locations;

	VEC(uint32_t) frames; // leaf first
	bool expects_return;  // the next line is a return address
	bool may_be_inlined;  // the last line has no module
	size_t inlined;	      // how many at the end wait for the function that they are part of
	uint64_t address; // of the last line, if it is inlined, has no module or may get a place
	bool repeats;	  // the line before had that address too

	struct pfz_intern lines;	       // without their addresses
	struct pfz_script_shortcut *shortcuts; // to recent ones, by a quicker hash
	VEC(struct pfz_script_location) places;
	VEC(uint32_t) location_frames;
	struct pfz_intern paths;
	VEC(uint32_t) modules;	// by path
	struct pfz_map adopted; // from (frame, module) to the inline frame in that module
};

void pfz_script_chain_fini(struct pfz_script_chain *chain);
// Whether a line with `place` after its address was added lately.
bool pfz_script_chain_knows(const struct pfz_script_chain *chain, struct span place);
// Adds the caller of the frames so far, from the two parts of its line.
void pfz_script_chain_add(struct pfz_script_chain *chain, struct span address, struct span text);
// Says that the last line was an inlined function.
void pfz_script_chain_mark_inlined(struct pfz_script_chain *chain);
// Gives the last line the place that -F +srcline printed after it.
void pfz_script_chain_location(struct pfz_script_chain *chain, struct span text);
// Empties the chain.
void pfz_script_chain_clear(struct pfz_script_chain *chain);
// Returns the chain's node in the profile, and empties it.
uint32_t pfz_script_chain_finish(struct pfz_script_chain *chain);

#endif
