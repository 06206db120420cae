#include "cli/options.h"

#include <errno.h>
#include <inttypes.h>

#define DIGITS "0123456789"

static const struct cli_option standard_options[CLI_STANDARD_COUNT] = {
	[CLI_HELP] = { "help", 'h', NULL, "show examples and the main options", 0, "Help" },
	[CLI_HELP_ALL] = { "help-all", 0, NULL, "show every option" },
	[CLI_VERSION] = { "version", 'V', NULL, "show the version" },
	[CLI_GENERATE] = { "generate", 0, "man|bash|zsh",
			   "print the man page, or a shell's completions" },
};

const struct cli_option *cli_option_at(const struct cli_program *program, size_t index)
{
	if (index < program->option_count)
		return &program->options[index];
	index -= program->option_count;
	return index < CLI_STANDARD_COUNT ? &standard_options[index] : NULL;
}

size_t cli_value_count(const struct cli_option *option)
{
	if (!option->values)
		return 0;
	// Quoted words make one value: 'ACTION FIELD REGEX'.
	return option->values[0] != '\'' && strchr(option->values, ' ') ? 2 : 1;
}

static const struct cli_given *first_given(const struct cli_args *args, size_t option)
{
	for (size_t i = 0; i < args->given_count; i++)
		if (args->given[i].option == option)
			return &args->given[i];
	return NULL;
}

bool cli_has(const struct cli_args *args, size_t option)
{
	return first_given(args, option) != NULL;
}

const char *cli_value(const struct cli_args *args, size_t option)
{
	const struct cli_given *given = first_given(args, option);
	return given ? given->values[0] : NULL;
}

const char *const *cli_values(const struct cli_args *args, size_t option)
{
	const char *const *list = args->lists;
	for (size_t passed = 0; passed < option; list++)
		passed += !*list;
	return list;
}

static const char *name_of(const struct cli_args *args, size_t option)
{
	return cli_option_at(args->program, option)->name;
}

bool cli_integer(const struct cli_args *args, size_t option, uint64_t least, uint64_t most,
		 uint64_t *out, struct pfz_error *err)
{
	const char *text = cli_value(args, option);
	if (!text)
		return true;
	errno = 0;
	uint64_t value = strtoull(text, NULL, 10);
	if (errno || !*text || text[strspn(text, DIGITS)] || value < least || value > most)
		return pfz_fail(err, PFZ_USAGE,
				"--%s takes a whole number from %" PRIu64 " to %" PRIu64
				", not '%s'",
				name_of(args, option), least, most, text);
	*out = value;
	return true;
}

bool cli_decimal(const struct cli_args *args, size_t option, double least, double most, double *out,
		 struct pfz_error *err)
{
	const char *text = cli_value(args, option);
	if (!text)
		return true;
	char *end;
	double value = strtod(text, &end);
	if (end == text || *end || text[strspn(text, DIGITS ".-")] || value < least || value > most)
		return pfz_fail(err, PFZ_USAGE, "--%s takes a number from %.10g to %.10g, not '%s'",
				name_of(args, option), least, most, text);
	*out = value;
	return true;
}

bool cli_choice(const struct cli_args *args, size_t option, size_t *out, struct pfz_error *err)
{
	const char *text = cli_value(args, option);
	if (!text)
		return true;
	const char *choices = cli_option_at(args->program, option)->values, *choice = choices;
	for (size_t i = 0; *choice; i++) {
		size_t len = strcspn(choice, "|");
		if (len == strlen(text) && strncasecmp(choice, text, len) == 0) {
			*out = i;
			return true;
		}
		choice += len + (choice[len] == '|');
	}
	return pfz_fail(err, PFZ_USAGE, "--%s takes %s, not '%s'", name_of(args, option), choices,
			text);
}

bool cli_excludes(const struct cli_args *args, size_t option, size_t other, struct pfz_error *err)
{
	return !cli_has(args, option) || !cli_has(args, other) ||
	       pfz_fail(err, PFZ_USAGE, "--%s and --%s cannot be used together",
			name_of(args, option), name_of(args, other));
}

bool cli_needs(const struct cli_args *args, size_t option, size_t other, struct pfz_error *err)
{
	return !cli_has(args, option) || cli_has(args, other) ||
	       pfz_fail(err, PFZ_USAGE, "--%s works only with --%s", name_of(args, option),
			name_of(args, other));
}
