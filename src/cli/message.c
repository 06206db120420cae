#include "cli/message.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>

#include "base/escape.h"

#define RED "1;31"
#define YELLOW "1;33"
#define CYAN "36"

#define BAR_DELAY_MS 300
#define BAR_INTERVAL_MS 100
#define BAR_CELLS 24

static const char *program_name = "pfz";
static bool is_quiet;
static struct {
	uint64_t due_ms; // of the next drawing; 0 before work starts
	bool drawn;
} bar;

void cli_set_name(const char *name)
{
	program_name = name;
}

void cli_set_quiet(bool quiet)
{
	is_quiet = quiet;
}

static bool on_terminal(void)
{
	const char *term = getenv("TERM");
	return isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0);
}

static void wipe_bar(void)
{
	if (bar.drawn)
		fputs("\r\033[K", stderr);
	bar.drawn = false;
}

// A secret key typed where a file name belongs must not come back in a log or a bug report.
static void mask_secret_keys(char *text)
{
	static const char start[] = "AGE-SECRET-KEY-1";
	while ((text = strcasestr(text, start)))
		for (text += strlen(start); isalnum((unsigned char)*text); text++)
			*text = '*';
}

static void print(const char *label, const char *colour, const char *text)
{
	AUTO_BUF struct pfz_buf line = { 0 };
	const char *no_colour = getenv("NO_COLOR");
	if (label && on_terminal() && !(no_colour && *no_colour))
		pfz_buf_printf(&line, "%s: \033[%sm%s:\033[m ", program_name, colour, label);
	else if (label)
		pfz_buf_printf(&line, "%s: %s: ", program_name, label);
	pfz_escape_message(&line, text);
	if (!pfz_ends_with(pfz_buf_text(&line), "\n"))
		pfz_buf_putc(&line, '\n');
	wipe_bar();
	mask_secret_keys(line.data);
	fputs(line.data, stderr);
}

PFZ_PRINTF(3, 0)
static void print_formatted(const char *label, const char *colour, const char *fmt, va_list args)
{
	char *text;
	if (vasprintf(&text, fmt, args) < 0)
		pfz_out_of_memory();
	print(label, colour, text);
	free(text);
}

enum cli_status cli_report(const struct pfz_error *err)
{
	print("error", RED, err->text);
	if (err->hint[0])
		print("hint", CYAN, err->hint);
	else if (err->code == PFZ_USAGE)
		fprintf(stderr, "%s: hint: see '%s --help'\n", program_name, program_name);
	return err->code == PFZ_USAGE ? CLI_WRONG_USAGE : CLI_FAILED;
}

void cli_warn(const char *fmt, ...)
{
	va_list args;
	va_start(args, fmt);
	print_formatted("warning", YELLOW, fmt, args);
	va_end(args);
}

void cli_warn_all(const struct pfz_profile *profile)
{
	const char *warning;
	for (size_t i = 0; (warning = pfz_profile_warning(profile, i)); i++)
		print("warning", YELLOW, warning);
}

void cli_say_prepared(char *lines)
{
	if (is_quiet)
		return;
	wipe_bar();
	mask_secret_keys(lines);
	fputs(lines, stderr);
}

void cli_say(const char *fmt, ...)
{
	if (is_quiet)
		return;
	va_list args;
	va_start(args, fmt);
	print_formatted(NULL, NULL, fmt, args);
	va_end(args);
}

static void draw_bar(const char *label, uint64_t done, uint64_t total)
{
	AUTO_BUF struct pfz_buf line = { 0 };
	pfz_buf_printf(&line, "%s ", label);
	if (total) {
		double share = (double)PFZ_MIN(done, total) / (double)total;
		size_t filled = (size_t)(share * BAR_CELLS);
		pfz_buf_putc(&line, '[');
		pfz_buf_repeat(&line, '#', filled);
		pfz_buf_repeat(&line, '.', BAR_CELLS - filled);
		pfz_buf_printf(&line, "] %3d%% of %.0f MB", (int)(share * 100),
			       (double)total / 1e6);
	} else {
		pfz_buf_printf(&line, "%.0f MB", (double)done / 1e6);
	}
	// A line that wrapped could not be wiped.
	struct winsize size = { 0 };
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col && line.len >= size.ws_col)
		pfz_buf_cut(&line, size.ws_col - 1U);
	fprintf(stderr, "\r%s\033[K", pfz_buf_text(&line));
	bar.drawn = true;
}

void cli_progress(void *label, uint64_t done, uint64_t total)
{
	struct timespec now;
	if (is_quiet || clock_gettime(CLOCK_MONOTONIC, &now) != 0)
		return;
	uint64_t now_ms = (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
	if (!bar.due_ms)
		bar.due_ms = now_ms + BAR_DELAY_MS;
	if (now_ms < bar.due_ms)
		return;
	bar.due_ms = now_ms + BAR_INTERVAL_MS;
	if (on_terminal())
		draw_bar(label, done, total);
}

void cli_progress_end(void)
{
	wipe_bar();
	bar.due_ms = 0;
}
