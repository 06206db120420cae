// A function's lines in the order of its source, with their text where the user gave a folder.
#ifndef PFZ_VIEW_PASSAGES_H
#define PFZ_VIEW_PASSAGES_H

#include "view/lines.h"

// What the user's folder has under one base name.
struct pfz_source_file {
	VEC(char *) paths;   // below the folder, sorted
	VEC(char *) lines;   // visible text, if there is one path and it could be read
	const char *failure; // why it could not be read, or NULL
};

struct pfz_sources {
	struct pfz_intern names; // visible text
	struct pfz_source_file *files;
	struct pfz_arena texts;
};

// The bins of one function in one file, by line.
struct pfz_passage {
	const struct pfz_hot_lines *lines;
	const struct pfz_bin *bins;
	size_t count;
	const struct pfz_hot_line *last;
	uint64_t self, heaviest; // of all its lines, and the largest total of one
};

typedef VEC(struct pfz_passage) pfz_passages;

// Sorts the bins of `lines`, which the passages then point into.
void pfz_passages_find(pfz_passages *passages, struct pfz_hot_lines *lines);
// Its source, or NULL. Appends to `remark` why there is none, or why it may be the wrong one.
// `sources` may be NULL, and then needs no remark.
const struct pfz_source_file *pfz_passage_source(const struct pfz_passage *passage,
						 const struct pfz_sources *sources,
						 struct pfz_buf *remark);
// Appends what to call its file. Here and below, `file` is its source, or NULL.
void pfz_put_passage_file(struct pfz_buf *out, const struct pfz_passage *passage,
			  const struct pfz_source_file *file);

struct pfz_passage_line {
	uint32_t number; // or 0
	uint64_t total, self;
	const char *text;
	bool after_gap;
};

typedef void pfz_passage_visitor(void *context, const struct pfz_passage_line *line);

// Visits each line that has weight and, where there is source, a few around it.
void pfz_passage_walk(const struct pfz_passage *passage, const struct pfz_source_file *file,
		      pfz_passage_visitor *visit, void *context);

#endif
