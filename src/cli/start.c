// What both programs do before and after their own work.
#include <pfz/output.h>

#include "cli/message.h"
#include "cli/options.h"
#include "cli/process.h"

// Leaves `*writer` alone unless a standard option asks for a text.
static bool choose_text(const struct cli_args *args, cli_text_writer **writer,
			struct pfz_error *err)
{
	static cli_text_writer *const writers[] = {
		[CLI_HELP] = cli_write_help,	   [CLI_HELP_ALL] = cli_write_full_help,
		[CLI_VERSION] = cli_write_version, [CLI_GENERATE] = cli_write_man_page,
		cli_write_bash_completion,	   cli_write_zsh_completion,
	};
	size_t first = args->program->option_count, choice = 0;
	for (size_t i = 0; i < CLI_STANDARD_COUNT && !*writer; i++) {
		if (!cli_has(args, first + i))
			continue;
		if (!cli_choice(args, first + i, &choice, err))
			return false;
		*writer = writers[i + choice];
	}
	return true;
}

static bool print_text(const struct cli_program *program, cli_text_writer *writer,
		       struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	writer(program, &text);
	struct pfz_output output = { .path = "-", .data = text.data, .len = text.len };
	return pfz_output_publish(&output, 1, NULL, err);
}

int cli_main(const struct cli_program *program, int argc, char **argv, cli_runner *run)
{
	cli_harden_process();
	cli_set_name(program->name);
	AUTO(cli_args_fini) struct cli_args args = { .program = program };
	struct pfz_error err = { 0 };
	cli_text_writer *writer = NULL;
	int status = CLI_DONE;
	bool done = cli_parse(&args, argc, argv, &err) && choose_text(&args, &writer, &err) &&
		    (writer ? print_text(program, writer, &err) : run(&args, &status, &err));
	cli_progress_end();
	return done ? status : (int)cli_report(&err);
}
