// Running Graphviz. Its three streams are files in memory, so neither side can block the other.
#include "receiver/stages.h"

#include <errno.h>
#include <spawn.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/escape.h"

#define READ_SIZE 65536

enum {
	STREAMS = 3
};

// The option that makes the format which `path` asks for, or NULL.
static const char *format_option(const char *path)
{
	static const char *const options[] = { "-Tsvg", "-Tpng", "-Tpdf" };
	const char *dot = path ? strrchr(path, '.') : NULL;
	for (size_t i = 0; dot && i < PFZ_COUNT(options); i++)
		if (strcasecmp(dot + 1, options[i] + strlen("-T")) == 0)
			return options[i];
	return NULL;
}

// Leaves the file's offset at its start, where Graphviz will read.
static bool store(int fd, const struct pfz_buf *bytes, struct pfz_error *err)
{
	for (size_t done = 0; done < bytes->len;) {
		ssize_t step = pwrite(fd, bytes->data + done, bytes->len - done, (off_t)done);
		if (step < 0)
			return pfz_fail_errno(err, errno, "cannot hand the graph to Graphviz");
		done += (size_t)step;
	}
	return true;
}

static bool load(int fd, struct pfz_buf *bytes, struct pfz_error *err)
{
	pfz_buf_cut(bytes, 0);
	for (;;) {
		ssize_t step =
			pread(fd, pfz_buf_room(bytes, READ_SIZE), READ_SIZE, (off_t)bytes->len);
		if (step < 0)
			return pfz_fail_errno(err, errno, "cannot read what Graphviz wrote");
		if (step == 0)
			return true;
		pfz_buf_cut(bytes, bytes->len + (size_t)step);
	}
}

// Returns 0 or an error number.
static int start_dot(const char *option, const int streams[STREAMS], pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int number = posix_spawn_file_actions_init(&actions);
	if (number)
		return number;
	for (int i = 0; i < STREAMS && !number; i++)
		number = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
	char *const argv[] = { (char *)"dot", (char *)option, NULL };
	if (!number)
		number = posix_spawnp(child, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return number;
}

static bool fail_as_dot_did(int status, int messages, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf said = { 0 }, shown = { 0 };
	if (!load(messages, &said, err))
		return false;
	pfz_buf_cut(&said, strcspn(pfz_buf_text(&said), "\n"));
	pfz_escape_visible(&shown, pfz_buf_text(&said));
	if (WIFSIGNALED(status))
		pfz_error_set(err, PFZ_IO, "Graphviz's dot was ended by signal %d",
			      WTERMSIG(status));
	else
		pfz_error_set(err, PFZ_IO, "Graphviz's dot failed: %.300s",
			      shown.len ? shown.data : "it gave no reason");
	return pfz_hint(err, "a name that ends in .dot gives the graph as text");
}

static bool run_dot(const char *option, const int streams[STREAMS], struct pfz_error *err)
{
	pid_t child = 0;
	int number = start_dot(option, streams, &child);
	if (number == ENOENT) {
		pfz_error_set(err, PFZ_UNSUPPORTED,
			      "drawing a graph needs Graphviz, and its dot is not on the PATH");
		return pfz_hint(
			err,
			"install it (apt install graphviz, or dnf install graphviz), or use a name that ends in .dot");
	}
	if (number)
		return pfz_fail_errno(err, number, "cannot start Graphviz's dot");
	int status;
	if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return pfz_fail_errno(err, errno, "cannot wait for Graphviz's dot");
	return status == 0 || fail_as_dot_did(status, streams[STDERR_FILENO], err);
}

bool pfz_graphviz_render(const char *path, struct pfz_buf *graph, struct pfz_error *err)
{
	const char *option = format_option(path);
	if (!option)
		return true;
	AUTO_CLOSE int text = memfd_create("graph", MFD_CLOEXEC);
	AUTO_CLOSE int picture = memfd_create("picture", MFD_CLOEXEC);
	AUTO_CLOSE int messages = memfd_create("messages", MFD_CLOEXEC);
	if (text < 0 || picture < 0 || messages < 0)
		return pfz_fail_errno(err, errno, "cannot make the files for Graphviz");
	return store(text, graph, err) &&
	       run_dot(option, (const int[STREAMS]){ text, picture, messages }, err) &&
	       load(picture, graph, err);
}
