// A program's completions for bash and zsh.
#include <ctype.h>

#include "cli/options.h"

enum completion {
	NOWHERE,
	FILES,
	FOLDERS
};

// Where the first value of `option` may be found.
static enum completion completion_of(const struct cli_option *option)
{
	if (strstr(option->values, "DIR"))
		return FOLDERS;
	return strstr(option->values, "FILE") || strchr(option->values, '.') ? FILES : NOWHERE;
}

// Appends the fixed words that the first value of `option` may be, each with a space after it.
static void add_choices(struct pfz_buf *out, const struct cli_option *option)
{
	for (size_t i = 0; option->choice && option->choice(i); i++)
		pfz_buf_printf(out, "%s ", option->choice(i));
	for (const char *word = option->values; *word; word += *word == '|') {
		size_t len = strcspn(word, "|");
		if (islower((unsigned char)*word))
			pfz_buf_printf(out, "%.*s ", (int)len, word);
		word += len;
	}
}

static void add_spellings(struct pfz_buf *out, const struct cli_option *option, char separator)
{
	if (option->letter)
		pfz_buf_printf(out, "-%c%c", option->letter, separator);
	if (option->alias)
		pfz_buf_printf(out, "--%s%c", option->alias, separator);
	pfz_buf_printf(out, "--%s", option->name);
}

void cli_write_bash_completion(const struct cli_program *program, struct pfz_buf *out)
{
	static const char *const actions[] = { [NOWHERE] = "", [FILES] = "-f", [FOLDERS] = "-d" };
	pfz_buf_printf(out,
		       "# shellcheck shell=bash\n"
		       "_%s() {\n"
		       "\tlocal word=$2 before=$3 words='' action=-f\n"
		       "\t[[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
		       "\tcase $before in\n",
		       program->name);
	const struct cli_option *option;
	for (size_t i = 0; (option = cli_option_at(program, i)); i++) {
		if (!option->values)
			continue;
		pfz_buf_putc(out, '\t');
		add_spellings(out, option, '|');
		pfz_buf_printf(out, ") action='%s' words='", actions[completion_of(option)]);
		add_choices(out, option);
		pfz_buf_puts(out, "' ;;\n");
	}
	pfz_buf_puts(out, "\t*) [[ $word == -* ]] && action='' words='");
	for (size_t i = 0; (option = cli_option_at(program, i)); i++) {
		pfz_buf_puts(out, "\n\t\t");
		add_spellings(out, option, ' ');
	}
	pfz_buf_printf(
		out,
		"' ;;\n"
		"\tesac\n"
		"\tmapfile -t COMPREPLY < <(compgen ${action:+\"$action\"} -W \"$words\" -- \"$word\")\n"
		"}\n"
		"complete -o filenames -F _%s %s\n",
		program->name, program->name);
}

// For text inside single quotes, in a specification for _arguments.
static void add_zsh_text(struct pfz_buf *out, const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if (text[i] == '\'')
			pfz_buf_puts(out, "'\\'");
		else if (strchr("[]:\\", text[i]))
			pfz_buf_putc(out, '\\');
		pfz_buf_putc(out, text[i]);
	}
}

static void add_zsh_values(struct pfz_buf *out, const struct cli_option *option)
{
	static const char *const actions[] = {
		[NOWHERE] = "", [FILES] = "_files", [FOLDERS] = "_files -/"
	};
	bool two = cli_value_count(option) == 2;
	size_t len = strcspn(option->values, two ? " " : "");
	pfz_buf_putc(out, ':');
	add_zsh_text(out, option->values, len);
	pfz_buf_puts(out, ":{compadd -- ");
	add_choices(out, option);
	pfz_buf_printf(out, "; %s}", actions[completion_of(option)]);
	if (two)
		pfz_buf_printf(out, ":%s: ", option->values + len + 1);
}

// `attach` is the mark for how a value may share the option's word.
static void add_zsh_option(struct pfz_buf *out, const struct cli_option *option, const char *dashes,
			   const char *name, const char *attach)
{
	pfz_buf_printf(out, "\t'%s%s%s%s[", option->flags & CLI_REPEATS ? "*" : "", dashes, name,
		       option->values ? attach : "");
	add_zsh_text(out, option->help, strlen(option->help));
	pfz_buf_putc(out, ']');
	if (option->values)
		add_zsh_values(out, option);
	pfz_buf_puts(out, "' \\\n");
}

void cli_write_zsh_completion(const struct cli_program *program, struct pfz_buf *out)
{
	pfz_buf_printf(out, "#compdef %s\n_arguments -s -S \\\n", program->name);
	const struct cli_option *option;
	for (size_t i = 0; (option = cli_option_at(program, i)); i++) {
		if (option->letter)
			add_zsh_option(out, option, "-", (char[]){ option->letter, '\0' }, "+");
		add_zsh_option(out, option, "--", option->name, "=");
		if (option->alias)
			add_zsh_option(out, option, "--", option->alias, "=");
	}
	pfz_buf_puts(out, "\t'*:file:_files'\n");
}
