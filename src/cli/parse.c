#include "cli/parse.h"

#include "base/nearest.h"
#include "base/vec.h"
#include "cli/manual.h"

#define NO_OPTION SIZE_MAX

struct parser {
	struct cli_args *args;
	char **next; // the words not yet read, ended by NULL
	size_t given_cap;
};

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

static size_t find_letter(const struct cli_program *program, char letter)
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
	AUTO_FREE char *typed = strndup(word, strcspn(word, "="));
	if (!typed)
		return pfz_fail_nomem(err);
	struct pfz_nearest nearest = { .typed = typed + strspn(typed, "-") };
	const struct cli_option *option;
	for (size_t i = 0; (option = cli_option_at(program, i)); i++)
		pfz_nearest_offer(&nearest, option->name);
	pfz_error_set(err, PFZ_USAGE, "unknown option %s", typed);
	if (nearest.best)
		return pfz_hint(err, "did you mean --%s?", nearest.best);
	return pfz_hint(err, "'%s --help-all' lists every option", program->name);
}

// `attached` is a value that came in the option's own word, or NULL.
static bool take_values(struct parser *parser, struct cli_given *given, const char *attached,
			struct pfz_error *err)
{
	const struct cli_program *program = parser->args->program;
	const struct cli_option *option = cli_option_at(program, given->option);
	if (attached && !option->values)
		return pfz_fail(err, PFZ_USAGE, "--%s takes no value", option->name);
	given->values[0] = attached;
	for (size_t i = attached ? 1 : 0; i < cli_value_count(option); i++) {
		const char *word = *parser->next;
		// In "-o --armor" the file's name was forgotten.
		if (!word || is_option(program, word))
			return pfz_fail(err, PFZ_USAGE, "a value is missing: write --%s %s",
					option->name, option->values);
		given->values[i] = *parser->next++;
	}
	return true;
}

static bool take_option(struct parser *parser, size_t index, const char *attached,
			struct pfz_error *err)
{
	struct cli_args *args = parser->args;
	const struct cli_option *option = cli_option_at(args->program, index);
	struct cli_given given = { .option = index };
	if (!take_values(parser, &given, attached, err))
		return false;
	// If the last one won, "--policy strict ... --policy internal" would pass unnoticed.
	const char *earlier = option->flags & CLI_REPEATS ? NULL : cli_value(args, index);
	if (earlier && given.values[0] && strcmp(earlier, given.values[0]) != 0)
		return pfz_fail(err, PFZ_USAGE, "--%s can be given only once", option->name);
	if (args->given_count == parser->given_cap &&
	    !pfz_vec_grow(&args->given, &parser->given_cap, args->given_count + 1, sizeof(given)))
		return pfz_fail_nomem(err);
	args->given[args->given_count++] = given;
	return true;
}

static bool take_name(struct parser *parser, const char *word, struct pfz_error *err)
{
	const char *name = word + 2, *end = strchrnul(name, '=');
	size_t index = find_name(parser->args->program, name, (size_t)(end - name));
	if (index == NO_OPTION)
		return fail_unknown(parser->args->program, word, err);
	return take_option(parser, index, *end ? end + 1 : NULL, err);
}

static bool take_letters(struct parser *parser, const char *word, struct pfz_error *err)
{
	const struct cli_program *program = parser->args->program;
	// "-redact" lacks a dash; it does not name the recipient "edact".
	if (find_name(program, word + 1, strcspn(word + 1, "=")) != NO_OPTION)
		return fail_unknown(program, word, err);
	for (const char *letter = word + 1; *letter; letter++) {
		size_t index = find_letter(program, *letter);
		if (index == NO_OPTION)
			return fail_unknown(program, word, err);
		const char *value = letter + 1 + (letter[1] == '=');
		if (cli_option_at(program, index)->values)
			return take_option(parser, index, letter[1] ? value : NULL, err);
		if (!take_option(parser, index, NULL, err))
			return false;
	}
	return true;
}

// Lays out the values of each of the program's options in turn, with a NULL after each one's.
static bool list_values(struct cli_args *args, struct pfz_error *err)
{
	size_t options = args->program->option_count;
	const char **next = args->lists = pfz_array(2 * args->given_count + options, sizeof(*next));
	if (!next)
		return pfz_fail_nomem(err);
	for (size_t option = 0; option < options; option++, next++)
		for (size_t i = 0; i < args->given_count; i++)
			for (size_t j = 0; j < 2 && args->given[i].option == option; j++)
				if (args->given[i].values[j])
					*next++ = args->given[i].values[j];
	return true;
}

bool cli_parse(struct cli_args *args, int argc, char **argv, struct pfz_error *err)
{
	args->operands = pfz_array((size_t)argc + 1, sizeof(*args->operands));
	if (!args->operands)
		return pfz_fail_nomem(err);
	struct parser parser = { .args = args, .next = argc ? argv + 1 : argv };
	while (*parser.next) {
		const char *word = *parser.next++;
		if (strcmp(word, "--") == 0)
			break;
		if (word[0] != '-' || !word[1])
			args->operands[args->operand_count++] = word;
		else if (!(word[1] == '-' ? take_name : take_letters)(&parser, word, err))
			return false;
	}
	args->before_dashes = args->operand_count;
	while (*parser.next)
		args->operands[args->operand_count++] = *parser.next++;
	return list_values(args, err);
}

void cli_args_fini(struct cli_args *args)
{
	free(args->given);
	free(args->operands);
	free(args->lists);
}
