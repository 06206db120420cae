// From argv to cli_args.
#include "cli/options.h"

#include <getopt.h>

#include "base/nearest.h"
#include "base/vec.h"

#define NO_OPTION SIZE_MAX
#define OPERAND 1      // what getopt_long() returns for one
#define FIRST_LONG 256 // and for a long option, plus its index

static bool is_called(const char *name, const char *text, size_t len)
{
	return name && strlen(name) == len && memcmp(name, text, len) == 0;
}

static size_t find_name(const struct cli_program *program, const char *text, size_t len)
{
	const struct cli_option *option;
	for (size_t i = 0; (option = cli_option_at(program, i)); i++)
		if (is_called(option->name, text, len) || is_called(option->alias, text, len))
			return i;
	return NO_OPTION;
}

static size_t find_letter(const struct cli_program *program, int letter)
{
	const struct cli_option *option;
	for (size_t i = 0; (option = cli_option_at(program, i)); i++)
		if (option->letter == letter)
			return i;
	return NO_OPTION;
}

static bool is_option(const struct cli_program *program, const char *word)
{
	if (pfz_starts_with(word, "--"))
		return find_name(program, word + 2, strlen(word + 2)) != NO_OPTION;
	return word[0] == '-' && strlen(word) == 2 && find_letter(program, word[1]) != NO_OPTION;
}

// What follows "=" is left out, for it may be private.
static bool fail_unknown(const struct cli_program *program, const char *word, struct pfz_error *err)
{
	AUTO_FREE char *typed = pfz_require_memory(strndup(word, strcspn(word, "=")));
	struct pfz_nearest nearest = { .typed = typed + strspn(typed, "-") };
	const struct cli_option *option;
	for (size_t i = 0; (option = cli_option_at(program, i)); i++)
		pfz_nearest_offer(&nearest, option->name);
	pfz_error_set(err, PFZ_USAGE, "unknown option %s", typed);
	if (nearest.best)
		return pfz_hint(err, "did you mean --%s?", nearest.best);
	return pfz_hint(err, "'%s --help-all' lists every option", program->name);
}

// The table as getopt_long() wants it. Operands come in the order typed, and it prints nothing.
static void describe(const struct cli_program *program, struct option *names, char *letters)
{
	letters = stpcpy(letters, "-:");
	const struct cli_option *option;
	for (int i = 0; (option = cli_option_at(program, (size_t)i)); i++) {
		int takes = option->values ? required_argument : no_argument;
		*names++ = (struct option){ option->name, takes, NULL, FIRST_LONG + i };
		if (option->alias)
			*names++ = (struct option){ option->alias, takes, NULL, FIRST_LONG + i };
		if (option->letter)
			*letters++ = option->letter;
		if (option->letter && option->values)
			*letters++ = ':';
	}
}

// The option that getopt_long() found in `word`, if it is spelled in full: the next new option
// could change what an abbreviation means. And "-redact" does not name the recipient "edact".
static size_t find_found(const struct cli_program *program, const char *word, int found)
{
	const char *name = word + 1 + (word[1] == '-');
	size_t named = find_name(program, name, strcspn(name, "="));
	if (word[1] == '-')
		return named;
	return named == NO_OPTION ? find_letter(program, found) : NO_OPTION;
}

// Takes what getopt_long() returned for `word`, and a second value, which it does not know of.
static bool take_option(struct cli_args *args, char **argv, const char *word, int found,
			struct pfz_error *err)
{
	const struct cli_program *program = args->program;
	bool refused = found == '?' || found == ':';
	struct cli_given given = { find_found(program, word, refused ? optopt : found) };
	if (given.option == NO_OPTION)
		return fail_unknown(program, word, err);
	const struct cli_option *option = cli_option_at(program, given.option);
	if (found == '?')
		return pfz_fail(err, PFZ_USAGE, "--%s takes no value", option->name);
	for (size_t i = 0; i < cli_value_count(option); i++) {
		const char *value = i ? argv[optind++] : optarg;
		bool apart = value == argv[optind - 1];
		// In "-o --armor" the file's name was forgotten.
		if (!value || (apart && is_option(program, value)))
			return pfz_fail(err, PFZ_USAGE, "a value is missing: write --%s %s",
					option->name, option->values);
		given.values[i] =
			value + (!apart && found < FIRST_LONG && *value == '='); // -o=FILE
	}
	// If the last one won, "--policy strict ... --policy internal" would pass unnoticed.
	const char *earlier = option->flags & CLI_REPEATS ? NULL : cli_value(args, given.option);
	if (earlier && given.values[0] && strcmp(earlier, given.values[0]) != 0)
		return pfz_fail(err, PFZ_USAGE, "--%s can be given only once", option->name);
	args->given[args->given_count++] = given;
	return true;
}

// Lays out the values of each of the program's options in turn, with a NULL after each one's.
static void list_values(struct cli_args *args)
{
	size_t options = args->program->option_count;
	const char **next = args->lists = pfz_array(2 * args->given_count + options, sizeof(*next));
	for (size_t option = 0; option < options; option++, next++)
		for (size_t i = 0; i < args->given_count; i++)
			for (size_t j = 0; j < 2 && args->given[i].option == option; j++)
				if (args->given[i].values[j])
					*next++ = args->given[i].values[j];
}

bool cli_parse(struct cli_args *args, int argc, char **argv, struct pfz_error *err)
{
	size_t options = args->program->option_count + CLI_STANDARD_COUNT, most_given = 0;
	for (int i = 1; i < argc; i++)
		most_given += argv[i][0] == '-' ? strlen(argv[i]) : 0;
	AUTO_FREE struct option *names = pfz_array(2 * options + 1, sizeof(*names));
	AUTO_FREE char *letters = pfz_array(2 * options + sizeof("-:"), 1);
	args->given = pfz_array(most_given, sizeof(*args->given));
	args->operands = pfz_array((size_t)argc + 1, sizeof(*args->operands));
	describe(args->program, names, letters);
	while (optind < argc) {
		const char *word = argv[optind];
		int found = getopt_long(argc, argv, letters, names, NULL);
		if (found == -1)
			break;
		if (found == OPERAND)
			args->operands[args->operand_count++] = word;
		else if (!take_option(args, argv, word, found, err))
			return false;
	}
	args->before_dashes = args->operand_count;
	while (optind < argc)
		args->operands[args->operand_count++] = argv[optind++];
	list_values(args);
	return true;
}

void cli_args_fini(struct cli_args *args)
{
	free(args->given);
	free(args->operands);
	free(args->lists);
}
