// The reader of `perf script` text, which has a head line for each sample and then its call chain.
//
//   script    decides what each line is; perf may have printed any choice of fields
//   samples   puts each sample together from its head and its frames
//   line      takes a head or a frame line apart
//   chain     turns frame lines into frames, and works out each distinct line only once
//   deferred  joins a sample to user frames that the kernel wrote later
#ifndef PFZ_IMPORT_SCRIPT_SCRIPT_H
#define PFZ_IMPORT_SCRIPT_SCRIPT_H

#include "import/tasks.h"
#include "import/text.h"

// line.c

// "comm pid/tid [cpu] time: period event: arguments ip symbol (module)". Any field may be absent.
struct pfz_script_head {
	struct span thread, event;
	struct span code; // the sampled site, from its address on, where no call chain follows

	uint32_t pid; // or PFZ_NONE
	uint64_t period;
	double seconds;
	bool has_tid, has_cpu, has_time, has_period;
	bool has_arguments; // text follows the event that is not the sampled site
	bool certain; // it has a time, or a tid and an event. With fewer fields, any text passes.
};

// `with_tid` is false once the text is known to have no such field.
void pfz_script_parse_head(struct span line, bool with_tid, struct pfz_script_head *head);

// Divides "address symbol+offset (module)" after its address. False if it starts with none.
bool pfz_script_split_frame(struct span line, struct span *address, struct span *site);

// Whether `site` ends in a module as perf prints one.
bool pfz_script_has_path(struct span site);

// Divides "symbol+offset (module)". Either part may come out empty.
void pfz_script_split_site(struct span site, struct span *symbol, struct span *module);

// chain.c

// A site is the "symbol+offset (module)" of a frame line. This is what one stands for.
struct pfz_script_site {
	uint32_t first, count; // in `site_frames`, leaf first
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
	uint64_t address; // of the last line, if it is inlined, has no module or may get a location
	bool repeats;	  // the line before had that address too

	struct pfz_intern lines;	       // without their addresses
	struct pfz_script_shortcut *shortcuts; // to recent ones, by a quicker hash
	VEC(struct pfz_script_site) sites;
	VEC(uint32_t) site_frames;
	struct pfz_intern paths;
	VEC(uint32_t) modules;	// by path
	struct pfz_map adopted; // from (frame, module) to the inline frame in that module
};

void pfz_script_chain_fini(struct pfz_script_chain *chain);
// Whether a line with `site` after its address was added lately.
bool pfz_script_chain_knows(const struct pfz_script_chain *chain, struct span site);
// Adds the caller of the frames so far, from the two parts of its line.
void pfz_script_chain_add(struct pfz_script_chain *chain, struct span address, struct span text);
// Says that the last line was an inlined function.
void pfz_script_chain_mark_inlined(struct pfz_script_chain *chain);
// Gives the last line the source location that -F +srcline printed after it.
void pfz_script_chain_location(struct pfz_script_chain *chain, struct span text);
// Empties the chain.
void pfz_script_chain_clear(struct pfz_script_chain *chain);
// Returns the chain's node in the profile, and empties it.
uint32_t pfz_script_chain_finish(struct pfz_script_chain *chain);

// deferred.c: a kernel may write a sample's user frames later, in a record of their own. Where perf
// has not joined the two, the sample's chain ends in a cookie that the later record repeats.

// The samples that wait. Zeroed, it is empty. Failures are the profile's faults.
struct pfz_deferred {
	VEC(struct pfz_waiting_sample) samples;
	VEC(uint32_t) frames;
	struct pfz_map latest; // by cookie
	size_t waiting;
};

void pfz_deferred_fini(struct pfz_deferred *deferred);
// Holds back `sample`, whose `count` frames so far are listed from the leaf outwards.
void pfz_deferred_hold(struct pfz_deferred *deferred, struct pfz_tasks *tasks, uint64_t cookie,
		       struct pfz_stack sample, const uint32_t *frames, size_t count);
// Counts the samples that wait for `cookie`, below the stack `callers`.
void pfz_deferred_join(struct pfz_deferred *deferred, struct pfz_tasks *tasks, uint64_t cookie,
		       uint32_t callers);
// Counts all that still wait, with the frames that they have.
void pfz_deferred_flush(struct pfz_deferred *deferred, struct pfz_tasks *tasks);

// samples.c

enum pfz_script_layout {
	LAYOUT_UNSEEN,
	LAYOUT_VAGUE, // heads have too few fields to be told from other text, or none
	LAYOUT_CERTAIN,
};

enum pfz_script_part {
	PART_WHOLE,  // of a sample
	PART_KERNEL, // its user frames come later
	PART_USER,   // those frames
};

struct pfz_script {
	struct pfz_tasks tasks;
	struct pfz_script_chain chain;
	struct pfz_deferred deferred;
	enum pfz_script_layout layout;
	bool tabbed, without_tid;
	double earliest, latest;

	bool open;	       // a sample has begun
	bool ignored;	       // what has begun is some other record
	bool closed;	       // a blank line has followed it
	struct pfz_buf head;   // its line, where nothing has yet shown that to be a head
	struct pfz_buf code;   // the site in its head, which counts only where no chain follows
	struct pfz_buf source; // the line that -F +srcline printed for that
	uint64_t head_line, first_line; // of `head`; of the sample
	uint64_t vague_head; // the first line that was taken for a head only because frames follow
			     // it
	uint64_t stray; // the first line that was not understood, and directly followed a chain
	uint64_t last_fields; // the line of the fields that ended this sample's chain, or 0
	enum pfz_script_part part;
	uint64_t cookie;
	bool in_arguments;	// the next line may be more of them
	bool has_tid, has_time; // the head's fields
	struct pfz_stack sample;
	struct pfz_buf thread, event; // the next sample tends to share them
	uint32_t pid;
	bool weighted;
	bool named; // `sample` has their ids
};

void pfz_script_fini(struct pfz_script *script);
// Replaces the contents of `copy` with `text`.
void pfz_script_keep(struct pfz_buf *copy, struct span text);
// Counts the sample that has begun, if any.
void pfz_script_finish_sample(struct pfz_script *script);
void pfz_script_open_part(struct pfz_text_input *in, struct pfz_script *script,
			  enum pfz_script_part part);
void pfz_script_begin_sample(struct pfz_text_input *in, struct pfz_script *script,
			     const struct pfz_script_head *head);
// Takes the line that was held back, or none at all, as the head of a sample.
void pfz_script_begin_vague_sample(struct pfz_text_input *in, struct pfz_script *script);

#endif
