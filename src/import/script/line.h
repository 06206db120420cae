// The two kinds of line that `perf script` prints, under any choice of fields.
#ifndef PFZ_IMPORT_SCRIPT_LINE_H
#define PFZ_IMPORT_SCRIPT_LINE_H

#include "base/span.h"

// "comm pid/tid [cpu] time: period event: arguments ip symbol (module)". Any field may be absent.
struct pfz_script_head {
	struct span thread, event;
	struct span code; // the sampled place, from its address on, where no call chain follows

	uint32_t pid; // or PFZ_NONE
	uint64_t period;
	double seconds;
	bool has_tid, has_cpu, has_time, has_period;
	bool has_arguments; // text follows the event that is not the sampled place
	bool certain; // any text passes for a head with few fields; this has a time, or a tid and
		      // event
};

// `with_tid` is false once the text is known to have no such field.
void pfz_script_parse_head(struct span line, bool with_tid, struct pfz_script_head *head);

// Divides "address symbol+offset (module)" after its address. False if it starts with none.
bool pfz_script_split_frame(struct span line, struct span *address, struct span *place);

// Whether `place` ends in a module as perf prints one.
bool pfz_script_has_path(struct span place);

// Divides "symbol+offset (module)". Either part may come out empty.
void pfz_script_split_location(struct span place, struct span *symbol, struct span *module);

#endif
