// Writing and reading bundles, in format 1, which docs/reference/format.md specifies.
//
// A bundle is a JSON manifest and four tables of text. They are the members of a tar archive, which
// is compressed with zstd and may be encrypted with age. write.c and read.c go through these
// layers.
//
//   order     sorts and numbers the rows, so that their order depends on their contents alone
//   members   the text of the manifest and of the tables, in both directions
//   tar       the archive
//   compress  the zstd layer and its padding
//   strays    whatever a file holds that is no part of a bundle
//
// The writers accept only a safe profile. The readers trust nothing, because anyone can make a
// file. This header has the format's words and limits. A word may be added, but never changed.
#ifndef PFZ_BUNDLE_FORMAT_H
#define PFZ_BUNDLE_FORMAT_H

#include "profile/profile.h"

#define PFZ_MAX_BUNDLE ((size_t)128 << 20) // bytes in a file, or in the message around it
#define PFZ_MAX_MANIFEST ((size_t)4 << 20) // bytes
#define PFZ_MAX_MEMBERS 1024U		   // of the tar archive
#define PFZ_MAX_WINDOW_LOG 27		   // zstd's window is 2 to this power at most

#define PFZ_DAMAGE_HINT "copy or download the file again, or ask the sender for another"

// In the order written.
enum pfz_member {
	PFZ_MEMBER_MANIFEST,
	PFZ_MEMBER_THREADS,
	PFZ_MEMBER_MODULES,
	PFZ_MEMBER_FRAMES,
	PFZ_MEMBER_STACKS,
	PFZ_MEMBER_COUNT,
};

#define PFZ_MAX_OPTIONAL 5

struct pfz_member_format {
	const char *name;
	const char *columns; // how a table's first line starts
	// Columns that may follow, ended by NULL. Each is written only if some row has a value.
	const char *optional[PFZ_MAX_OPTIONAL + 1];
};

// The optional columns of frames.tsv.
enum {
	PFZ_COLUMN_ALIAS,
	PFZ_COLUMN_FILE,
	PFZ_COLUMN_FILE_NUMBER,
	PFZ_COLUMN_LINE,
	PFZ_COLUMN_OFFSET,
};

extern const struct pfz_member_format pfz_members[PFZ_MEMBER_COUNT];

// Each list ends with NULL. A word's index in it is the enum's value, or the flag's bit.
extern const char *const pfz_origin_words[], *const pfz_unit_words[];
extern const char *const pfz_thread_flag_words[], *const pfz_module_flag_words[];
extern const char *const pfz_frame_flag_words[];

// The index of `text` in `words`, or PFZ_NONE.
uint32_t pfz_word_index(const char *const *words, const char *text, size_t len);

// An event of the manifest, as the stacks refer to it.
struct pfz_bundle_event {
	uint32_t id;	 // in the profile
	uint64_t period; // the weight of each sample in a row that gives no weight
	uint64_t samples, weight;
};

struct pfz_bundle_events {
	struct pfz_bundle_event *at;
	size_t len;
};

// A build-id is looked up as a path, so it must be nothing but hexadecimal.
static inline bool pfz_is_build_id(const char *text)
{
	return !text[strspn(text, "0123456789abcdef")];
}

#endif
