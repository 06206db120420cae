// Failures say where, what and what next. Every function here returns false, so it can end another.
// People paste errors into bug reports: give an offset or a line, and never quote a recording.
#ifndef PFZ_BASE_ERROR_H
#define PFZ_BASE_ERROR_H

#include <pfz/base.h>

#define PFZ_PRINTF(text, args) __attribute__((format(printf, text, args)))

PFZ_PRINTF(3, 4)
void pfz_error_set(struct pfz_error *err, enum pfz_code code, const char *fmt, ...);
PFZ_PRINTF(3, 4) void pfz_error_set_errno(struct pfz_error *err, int number, const char *fmt, ...);
PFZ_PRINTF(2, 3) void pfz_error_prefix(struct pfz_error *err, const char *fmt, ...);
PFZ_PRINTF(2, 3) void pfz_error_hint(struct pfz_error *err, const char *fmt, ...);

static inline bool pfz_false(void)
{
	return false;
}

// These are macros so that compilers and analysers see the result, which a variadic call hides.

// pfz_fail(err, code, fmt, ...) starts a new error, with no hint.
#define pfz_fail(...) (pfz_error_set(__VA_ARGS__), pfz_false())
// pfz_fail_errno(err, errno, fmt, ...) appends the system's words, and a hint for the usual causes.
#define pfz_fail_errno(...) (pfz_error_set_errno(__VA_ARGS__), pfz_false())
// pfz_within(err, fmt, ...) puts "where: " before the text.
#define pfz_within(...) (pfz_error_prefix(__VA_ARGS__), pfz_false())
// pfz_hint(err, fmt, ...) gives the next step.
#define pfz_hint(...) (pfz_error_hint(__VA_ARGS__), pfz_false())

#endif
