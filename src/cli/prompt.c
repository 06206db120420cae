#include "cli/prompt.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <termios.h>

#include "base/escape.h"
#include "cli/message.h"

enum outcome {
	ANSWERED,
	TOO_LONG,
	NO_ANSWER,
	SIGNALLED,
};

// A signal shows on `signals` but stays pending, so that it acts once the terminal is restored.
static enum outcome read_line(int terminal, int signals, char *answer, size_t size)
{
	struct pollfd watch[] = { { .fd = terminal, .events = POLLIN },
				  { .fd = signals, .events = POLLIN } };
	for (size_t len = 0; len < size; len++) {
		if (TEMP_FAILURE_RETRY(poll(watch, PFZ_COUNT(watch), -1)) < 0)
			return NO_ANSWER;
		if (watch[1].revents)
			return SIGNALLED;
		if (TEMP_FAILURE_RETRY(read(terminal, answer + len, 1)) != 1)
			return NO_ANSWER;
		if (answer[len] == '\n') {
			answer[len] = '\0';
			return ANSWERED;
		}
	}
	return TOO_LONG;
}

static enum outcome ask(int terminal, const struct pfz_buf *prompt, char *answer, size_t size)
{
	struct termios usual;
	// In the background this waits until the terminal, and so its settings, are ours again.
	if (tcdrain(terminal) != 0 || tcgetattr(terminal, &usual) != 0)
		return NO_ANSWER;
	struct termios silent = usual;
	silent.c_lflag = (silent.c_lflag & ~(tcflag_t)(ECHO | ECHONL)) | ICANON;
	silent.c_iflag |= ICRNL;

	static const int watched[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP };
	sigset_t held, before;
	sigemptyset(&held);
	for (size_t i = 0; i < PFZ_COUNT(watched); i++)
		sigaddset(&held, watched[i]);
	pthread_sigmask(SIG_BLOCK, &held, &before);
	for (size_t i = 0; i < PFZ_COUNT(watched); i++)
		if (sigismember(&before, watched[i]))
			sigdelset(&held, watched[i]);
	AUTO_CLOSE int signals = signalfd(-1, &held, SFD_CLOEXEC);

	enum outcome outcome = NO_ANSWER;
	if (signals >= 0 && tcsetattr(terminal, TCSANOW, &silent) == 0 &&
	    write(terminal, prompt->data, prompt->len) >= 0)
		outcome = read_line(terminal, signals, answer, size);
	// What is left of a broken-off line must not reach the shell.
	tcsetattr(terminal, outcome == ANSWERED ? TCSANOW : TCSAFLUSH, &usual);
	if (write(terminal, "\n", 1) < 0)
		outcome = NO_ANSWER;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return outcome;
}

bool cli_prompt_secret(const char *prompt, char *answer, size_t size, struct pfz_error *err)
{
	AUTO_CLOSE int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
	if (terminal < 0) {
		pfz_error_set(err, PFZ_IO, "there is no terminal to ask for the passphrase on");
		return pfz_hint(err, "run it in a terminal (over ssh, with -t); for scripts, use a "
				     "key in place of a passphrase");
	}
	AUTO_BUF struct pfz_buf shown = { 0 };
	pfz_escape_visible(&shown, prompt);
	cli_progress_end();
	enum outcome outcome;
	do // a program that outlives its signal was only suspended
		outcome = ask(terminal, &shown, answer, size);
	while (outcome == SIGNALLED);
	if (outcome == TOO_LONG)
		return pfz_fail(err, PFZ_LIMIT,
				"the passphrase is longer than the limit of %zu bytes", size - 1);
	return outcome == ANSWERED || pfz_fail(err, PFZ_IO, "no passphrase was entered");
}

bool cli_prompt_yes(const char *question)
{
	char answer[64];
	for (;;) {
		tcflush(STDIN_FILENO, TCIFLUSH); // what was typed earlier answers nothing
		fprintf(stderr, "%s [y/n] ", question);
		ssize_t len = read(STDIN_FILENO, answer, sizeof(answer));
		if (len <= 0 || answer[0] == 'n' || answer[0] == 'N')
			return false;
		if (answer[0] == 'y' || answer[0] == 'Y')
			return true;
	}
}
