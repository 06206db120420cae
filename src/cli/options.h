// What the two programs share. They turn options into calls of include/pfz/, and results into
// messages. start.c has their common main(), message.h prints, prompt.h asks at the terminal, and
// keys.h loads keys. Each program's own code is in the folder that bears its name.
//
// One table for each program drives its parsing, its help, its man page and its completions.
//
//	enum { OPT_OUTPUT, OPT_FORCE };
//	static const struct cli_option options[] = {
//		[OPT_OUTPUT] = { "output", 'o', "FILE", "where to write", CLI_BRIEF, "Output" },
//		[OPT_FORCE] = { "force", 'f', NULL, "replace an existing file" },
//	};
//
// Every program also gets -h, --help, --help-all, -V, --version and --generate.
#ifndef PFZ_CLI_OPTIONS_H
#define PFZ_CLI_OPTIONS_H

#include "base/buf.h"
#include <pfz/base.h>

enum cli_option_flag {
	CLI_BRIEF = 1 << 0,   // --help shows it; --help-all and the man page show every option
	CLI_REPEATS = 1 << 1, // it may be given again with other values
};

struct cli_option {
	const char *name; // without dashes
	char letter;	  // or 0
	// One word for each value that it takes, two at most; or NULL. Shells complete a word with
	// DIR in it as a folder, one with FILE in it as a file, and "one|two" as those choices.
	const char *values;
	const char *help; // lower case, no full stop; up to 50 columns stay on one line
	unsigned flags;
	const char *heading;		     // starts a group of options
	const char *alias;		     // another long name, or NULL
	const char *details;		     // more sentences for the man page, or NULL
	const char *(*choice)(size_t index); // values for shells to offer, until it returns NULL
};

struct cli_example {
	const char *command, *purpose;
};

struct cli_section {
	const char *title, *text;
};

// Lists end with a zeroed entry. In man-page text a line break starts a paragraph, and a paragraph
// "term\tmeaning" is an item of a list.
struct cli_program {
	const char *name;
	const char *summary;		    // lower case, no full stop
	const char *const *usage;	    // each without the program's name
	const struct cli_example *examples; // --help leads with the first CLI_BRIEF_EXAMPLES
	const char *description;	    // for the man page
	const struct cli_section *sections; // for the man page, after the options; or NULL
	const struct cli_option *options;
	size_t option_count;
};

#define CLI_BRIEF_EXAMPLES 4

struct cli_given {
	size_t option; // its index in the table
	const char *values[2];
};

struct cli_args {
	const struct cli_program *program;
	struct cli_given *given; // in the order typed
	size_t given_count;
	const char **operands; // ended by NULL
	size_t operand_count;
	size_t before_dashes; // how many operands came before "--"; all of them if there was none

	const char **lists;
};

// A program's own work. After success it may set `*status`, to exit with another than 0.
typedef bool cli_runner(const struct cli_args *args, int *status, struct pfz_error *err);

// All of main(): hardens the process, parses its arguments, answers the standard options or calls
// `run`, and prints any error. PFZ_USAGE gives the exit status 2, and other failures 1.
int cli_main(const struct cli_program *program, int argc, char **argv, cli_runner *run);

bool cli_has(const struct cli_args *args, size_t option);
// The first value of `option`, or NULL if it was not given.
const char *cli_value(const struct cli_args *args, size_t option);
// All values of `option` in the order typed, ended by NULL. Pairs follow one another.
const char *const *cli_values(const struct cli_args *args, size_t option);

// These leave `*out` alone if `option` was not given. A wrong value is a PFZ_USAGE error.
bool cli_integer(const struct cli_args *args, size_t option, uint64_t least, uint64_t most,
		 uint64_t *out, struct pfz_error *err);
bool cli_decimal(const struct cli_args *args, size_t option, double least, double most, double *out,
		 struct pfz_error *err);
// The index of the value among the option's "one|two".
bool cli_choice(const struct cli_args *args, size_t option, size_t *out, struct pfz_error *err);

// PFZ_USAGE errors for two options that exclude each other, and for one that needs another.
bool cli_excludes(const struct cli_args *args, size_t option, size_t other, struct pfz_error *err);
bool cli_needs(const struct cli_args *args, size_t option, size_t other, struct pfz_error *err);

// parse.c: from argv to cli_args.

// Call it once. `args` has its program and is otherwise zero. It is safe to release either way.
bool cli_parse(struct cli_args *args, int argc, char **argv, struct pfz_error *err);
void cli_args_fini(struct cli_args *args);

// manual.c: the texts that are made from a program's table, and the options that ask for them.

// These follow a program's own options.
enum cli_standard_option {
	CLI_HELP,
	CLI_HELP_ALL,
	CLI_VERSION,
	CLI_GENERATE,
	CLI_STANDARD_COUNT,
};

// One of the program's options or, past those, a standard one; NULL past the last.
const struct cli_option *cli_option_at(const struct cli_program *program, size_t index);
size_t cli_value_count(const struct cli_option *option);

typedef void cli_text_writer(const struct cli_program *program, struct pfz_buf *out);
cli_text_writer cli_write_help, cli_write_full_help, cli_write_version;
cli_text_writer cli_write_man_page, cli_write_bash_completion, cli_write_zsh_completion;

#endif
