/** Reading a recording, another profiler's output or a bundle into a profile. */
#ifndef PFZ_INPUT_H
#define PFZ_INPUT_H

#include <pfz/profile.h>

struct pfz_identities;

/** Zero gives every default. New members are added at the end, so initialise by name. */
struct pfz_read_options {
	const char *format;	       /**< A format's name; NULL detects it from the content. */
	const char *symfs;	       /**< Find recorded paths under this folder only. */
	const char *kallsyms;	       /**< The recorded kernel's symbol list. */
	const char *const *debug_dirs; /**< More folders with debug files, ended by NULL. */
	bool no_inline;		       /**< Leave out the frames of inlined functions. */
	unsigned jobs;		       /**< Threads to use; 0 is one for each core. */
	struct pfz_identities *identities; /**< Keys for an input that is an encrypted bundle. */
	/** Called now and then on the caller's thread. @p total is 0 where it is not known. */
	void (*progress)(void *context, uint64_t done, uint64_t total);
	void *progress_context;
	uint64_t *bytes_read; /**< If not NULL, the input's size is added to it. */
	bool lines; /**< Find the place of each frame too: see pfz_policy_keeps_lines(). */
};

/**
 * Read the file or perf.data folder at @p path; "-" is standard input. The input is never changed.
 * @return A profile with at least one sample, for pfz_profile_free(); or NULL with @p err set.
 */
struct pfz_profile *pfz_read_file(const char *path, const struct pfz_read_options *options,
				  struct pfz_error *err);

/** As pfz_read_file(), from @p fd, which stays open. Messages call the input @p name. */
struct pfz_profile *pfz_read_fd(int fd, const char *name, const struct pfz_read_options *options,
				struct pfz_error *err);

/** The name of a known input format, or NULL when @p index is past the last. */
const char *pfz_input_format(size_t index);

#endif
