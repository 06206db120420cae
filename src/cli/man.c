// A program's man page, in roff.
#include <ctype.h>

#include "cli/options.h"

static const struct cli_section exit_status = {
	"EXIT STATUS",
	"0\tDone.\n"
	"1\tFailed. No output file was made or changed, but pfbundle --record may have saved its "
	"recording under another name.\n"
	"2\tWrong usage.\n"
	"3\tA limit given to pfopen's --fail-over was passed, or pfbundle's --check found an offence.",
};

// Keeps every character as it is typed, so that commands can be copied from the page.
static void add_span(struct pfz_buf *out, const char *text, size_t len)
{
	static const char special[] = "\\-'`^~\"";
	static const char *const escapes[] = { "\\e",	"\\-",	 "\\(aq", "\\(ga",
					       "\\(ha", "\\(ti", "\\(dq" };
	if (len && text[0] == '.')
		pfz_buf_puts(out, "\\&");
	for (size_t i = 0; i < len; i++) {
		const char *found = strchr(special, text[i]);
		if (found)
			pfz_buf_puts(out, escapes[found - special]);
		else
			pfz_buf_putc(out, text[i]);
	}
}

static void add_between(struct pfz_buf *out, const char *before, const char *text,
			const char *after)
{
	pfz_buf_puts(out, before);
	add_span(out, text, strlen(text));
	pfz_buf_puts(out, after);
}

static void add_sentence(struct pfz_buf *out, const char *phrase, const char *after)
{
	size_t start = out->len;
	add_between(out, "", phrase, after);
	out->data[start] = (char)toupper((unsigned char)out->data[start]);
}

static void add_section(struct pfz_buf *out, const struct cli_section *section)
{
	pfz_buf_printf(out, ".SH %s\n", section->title);
	for (const char *text = section->text; *text; text += *text == '\n') {
		size_t len = strcspn(text, "\t\n");
		if (text[len] == '\t') {
			pfz_buf_puts(out, ".TP\n.B ");
			add_span(out, text, len);
			pfz_buf_putc(out, '\n');
			text += len + 1;
			len = strcspn(text, "\n");
		} else if (text != section->text) {
			pfz_buf_puts(out, ".PP\n");
		}
		add_span(out, text, len);
		pfz_buf_putc(out, '\n');
		text += len;
	}
}

static void add_option(struct pfz_buf *out, const struct cli_option *option)
{
	if (option->heading)
		add_between(out, ".SS ", option->heading, "\n");
	pfz_buf_puts(out, ".TP\n");
	if (option->letter)
		pfz_buf_printf(out, "\\fB\\-%c\\fR, ", option->letter);
	add_between(out, "\\fB\\-\\-", option->name, "\\fR");
	if (option->alias)
		add_between(out, ", \\fB\\-\\-", option->alias, "\\fR");
	if (option->values)
		add_between(out, " \\fI", option->values, "\\fR");
	pfz_buf_putc(out, '\n');
	add_sentence(out, option->help, ".\n");
	if (option->details)
		add_between(out, "", option->details, "\n");
	for (size_t i = 0; option->choice && option->choice(i); i++)
		add_between(out, i ? "" : "Known names: ", option->choice(i),
			    option->choice(i + 1) ? ", " : ".\n");
	if (option->flags & CLI_REPEATS)
		pfz_buf_puts(out, "May be repeated.\n");
}

void cli_write_man_page(const struct cli_program *program, struct pfz_buf *out)
{
	pfz_buf_puts(out, ".TH ");
	for (const char *letter = program->name; *letter; letter++)
		pfz_buf_putc(out, (char)toupper((unsigned char)*letter));
	pfz_buf_printf(out, " 1 \"\" \"pfz " PFZ_VERSION "\" \"User Commands\"\n.nh\n.ad l\n");
	pfz_buf_printf(out, ".SH NAME\n%s ", program->name);
	add_between(out, "\\- ", program->summary, "\n.SH SYNOPSIS\n");
	for (size_t i = 0; program->usage[i]; i++) {
		pfz_buf_printf(out, "%s.B %s\n", i ? ".br\n" : "", program->name);
		add_between(out, "", program->usage[i], "\n");
	}
	if (program->description)
		add_section(out, &(struct cli_section){ "DESCRIPTION", program->description });
	pfz_buf_puts(out, ".SH EXAMPLES\n");
	for (const struct cli_example *example = program->examples; example->command; example++) {
		add_between(out, ".TP\n.B ", example->command, "\n");
		add_sentence(out, example->purpose, ".\n");
	}
	pfz_buf_puts(out, ".SH OPTIONS\nOptions may come before or after file names.\n");
	const struct cli_option *option;
	for (size_t i = 0; (option = cli_option_at(program, i)); i++)
		add_option(out, option);
	add_section(out, &exit_status);
	for (const struct cli_section *next = program->sections; next && next->title; next++)
		add_section(out, next);
}
