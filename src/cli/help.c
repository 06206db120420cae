// --help, --help-all and --version.
#include <pfz/bundle.h>

#include "cli/options.h"

#define WIDTH 80
#define HELP_COLUMN 30

// Goes on from `column` with `text`, which starts at `indent` and is wrapped to it.
static void add_wrapped(struct pfz_buf *out, size_t column, size_t indent, const char *text)
{
	bool fresh = column + 2 <= indent;
	if (fresh) {
		pfz_buf_repeat(out, ' ', indent - column);
		column = indent;
	} else {
		column = WIDTH;
	}
	for (size_t len; (len = strcspn(text, " ")); text += len + strspn(text + len, " ")) {
		if (!fresh && column + 1 + len > WIDTH) {
			pfz_buf_putc(out, '\n');
			pfz_buf_repeat(out, ' ', indent);
			column = indent;
		} else if (!fresh) {
			pfz_buf_putc(out, ' ');
			column++;
		}
		pfz_buf_add(out, text, len);
		column += len;
		fresh = false;
	}
	pfz_buf_putc(out, '\n');
}

static void add_option(struct pfz_buf *out, const struct cli_option *option)
{
	size_t start = out->len;
	if (option->letter)
		pfz_buf_printf(out, "  -%c, --%s", option->letter, option->name);
	else
		pfz_buf_printf(out, "      --%s", option->name);
	if (option->values)
		pfz_buf_printf(out, " %s", option->values);
	add_wrapped(out, out->len - start, HELP_COLUMN, option->help);
}

static void add_opening(const struct cli_program *program, size_t most_examples,
			struct pfz_buf *out)
{
	pfz_buf_printf(out, "%s: %s\n\nExamples:\n", program->name, program->summary);
	const struct cli_example *examples = program->examples;
	size_t count = 0, column = 0;
	for (; count < most_examples && examples[count].command; count++) {
		size_t len = strlen(examples[count].command) + 4;
		if (len > column && len <= WIDTH * 2 / 3)
			column = len;
	}
	for (size_t i = 0; i < count; i++) {
		pfz_buf_printf(out, "  %s", examples[i].command);
		add_wrapped(out, strlen(examples[i].command) + 2, column, examples[i].purpose);
	}
	pfz_buf_putc(out, '\n');
	for (size_t i = 0; program->usage[i]; i++)
		pfz_buf_printf(out, "%-6s %s %s\n", i ? "" : "Usage:", program->name,
			       program->usage[i]);
}

void cli_write_help(const struct cli_program *program, struct pfz_buf *out)
{
	add_opening(program, CLI_BRIEF_EXAMPLES, out);
	pfz_buf_putc(out, '\n');
	for (size_t i = 0; i < program->option_count; i++)
		if (program->options[i].flags & CLI_BRIEF)
			add_option(out, &program->options[i]);
	pfz_buf_printf(out, "\nEvery option: %s --help-all, or man %s\n", program->name,
		       program->name);
}

void cli_write_full_help(const struct cli_program *program, struct pfz_buf *out)
{
	add_opening(program, SIZE_MAX, out);
	const struct cli_option *option;
	for (size_t i = 0; (option = cli_option_at(program, i)); i++) {
		if (option->heading)
			pfz_buf_printf(out, "\n%s:\n", option->heading);
		add_option(out, option);
	}
}

void cli_write_version(const struct cli_program *program, struct pfz_buf *out)
{
	pfz_buf_printf(out, "%s " PFZ_VERSION " (bundle format %d)\n", program->name,
		       PFZ_BUNDLE_FORMAT);
}
