// Putting samples together from the heads and frames that script.c finds among the lines.
#ifndef PFZ_IMPORT_SCRIPT_SAMPLES_H
#define PFZ_IMPORT_SCRIPT_SAMPLES_H

#include "import/script/chain.h"
#include "import/script/deferred.h"
#include "import/script/line.h"
#include "import/text.h"

enum pfz_script_layout {
	LAYOUT_UNSEEN,
	LAYOUT_VAGUE, // heads have too few fields to be told from other text, or none
	LAYOUT_CERTAIN,
};

enum pfz_script_part {
	PART_WHOLE,  // of a sample
	PART_KERNEL, // its user frames come later
	PART_USER,   // those frames
};

struct pfz_script {
	struct pfz_tasks tasks;
	struct pfz_script_chain chain;
	struct pfz_deferred deferred;
	enum pfz_script_layout layout;
	bool tabbed, without_tid;
	double earliest, latest;

	bool open;	       // a sample has begun
	bool ignored;	       // what has begun is some other record
	bool closed;	       // a blank line has followed it
	struct pfz_buf head;   // its line, where nothing has yet shown that to be a head
	struct pfz_buf code;   // the place in its head, which counts only where no chain follows
	struct pfz_buf source; // the line that -F +srcline printed for that
	uint64_t head_line, first_line; // of `head`; of the sample
	enum pfz_script_part part;
	uint64_t cookie;
	bool in_arguments;	// the next line may be more of them
	bool has_tid, has_time; // the head's fields
	struct pfz_stack sample;
	struct pfz_buf thread, event; // the next sample tends to share them
	uint32_t pid;
	bool weighted;
	bool named; // `sample` has their ids
};

void pfz_script_fini(struct pfz_script *script);
// Sets `copy`, which is one of the script's texts.
void pfz_script_keep(struct pfz_script *script, struct pfz_buf *copy, struct span text);
// Counts the sample that has begun, if any.
void pfz_script_finish_sample(struct pfz_script *script);
void pfz_script_open_part(struct pfz_text_input *in, struct pfz_script *script,
			  enum pfz_script_part part);
void pfz_script_begin_sample(struct pfz_text_input *in, struct pfz_script *script,
			     const struct pfz_script_head *head);
// Takes the line that was held back, or none at all, as the head of a sample.
void pfz_script_begin_vague_sample(struct pfz_text_input *in, struct pfz_script *script);

#endif
