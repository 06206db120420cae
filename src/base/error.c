#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/util.h"

static void append(struct pfz_error *err, const char *tail)
{
	size_t used = strlen(err->text);
	if (snprintf(err->text + used, sizeof(err->text) - used, ": %s", tail) < 0)
		err->text[used] = '\0';
}

void pfz_error_set(struct pfz_error *err, enum pfz_code code, const char *fmt, ...)
{
	va_list args;
	va_start(args, fmt);
	vsnprintf(err->text, sizeof(err->text), fmt, args);
	va_end(args);
	err->code = code;
	err->hint[0] = '\0';
}

static const char *errno_hint(int number)
{
	switch (number) {
	case ENOENT:
	case ENOTDIR:
		return "check the name and the current folder";
	case EACCES:
	case EPERM:
		return "check its owner and mode; a file made with sudo belongs to root";
	case ENOSPC:
	case EDQUOT:
	case EFBIG:
		return "free some space, or write to another disk";
	case EISDIR:
		return "name a file, not a folder";
	case EROFS:
		return "write to another folder";
	default:
		return "";
	}
}

void pfz_error_set_errno(struct pfz_error *err, int number, const char *fmt, ...)
{
	va_list args;
	va_start(args, fmt);
	vsnprintf(err->text, sizeof(err->text), fmt, args);
	va_end(args);
	char words[128];
	append(err, strerror_r(number, words, sizeof(words)));
	err->code = number == ENOMEM ? PFZ_NOMEM : PFZ_IO;
	pfz_error_hint(err, "%s", errno_hint(number));
}

void pfz_error_prefix(struct pfz_error *err, const char *fmt, ...)
{
	char inner[sizeof(err->text)];
	memcpy(inner, err->text, sizeof(inner));
	va_list args;
	va_start(args, fmt);
	// Half the room at most, so that a long file name cannot push the cause out.
	vsnprintf(err->text, sizeof(err->text) / 2, fmt, args);
	va_end(args);
	append(err, inner);
}

void pfz_error_hint(struct pfz_error *err, const char *fmt, ...)
{
	va_list args;
	va_start(args, fmt);
	vsnprintf(err->hint, sizeof(err->hint), fmt, args);
	va_end(args);
}

// It may be called on any thread, so it runs no exit handler. No output is in place by then.
_Noreturn void pfz_out_of_memory(void)
{
	fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
	_exit(EXIT_FAILURE);
}
