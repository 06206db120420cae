// Where the frames of "root;caller;leaf" end. No writer escapes a semicolon that is part of a name.
#ifndef PFZ_IMPORT_STACK_TEXT_H
#define PFZ_IMPORT_STACK_TEXT_H

#include "base/span.h"
#include "import/reader.h"

// So many bytes after a semicolon decide whether it separates frames.
#define PFZ_STACK_LOOKAHEAD 2

// Moves the first frame of `stack` to `frame`, and says whether a separator followed it.
bool pfz_stack_take_frame(struct span *stack, struct span *frame);

// py-spy starts a stack with 'process 12:"COMMAND LINE"' for each process from the first down.
// The command line may hold semicolons, quotes and line breaks. Zeroed, this has read nothing.
struct pfz_command_lines {
	struct pfz_buf stack; // the current one, without them
	bool open;	      // one goes on in the next line
	bool seen;
};

bool pfz_has_command_line(struct span line);

// Puts [process] in place of each command line in `*line`, which becomes empty while one is open.
// `counted` says that the line ends in a count.
bool pfz_command_lines_remove(struct pfz_command_lines *commands, struct span *line, bool counted,
			      struct pfz_error *err);

#endif
