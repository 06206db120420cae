// What the command line asks for, checked as far as can be without reading any input.
#ifndef PFZ_CLI_PFBUNDLE_REQUEST_H
#define PFZ_CLI_PFBUNDLE_REQUEST_H

#include <pfz/output.h>

#include "base/buf.h"
#include "base/vec.h"
#include "cli/pfbundle/options.h"
#include "cli/pfbundle/record.h"
#include <pfz/keys.h>
#include <pfz/redact.h>

// The map comes first, so that a bundle never exists without it.
#define MOST_OUTPUTS 2

struct request {
	const char *const *inputs; // ended by NULL; none for a recording
	struct pfz_read_options reading;
	bool records;
	struct cli_record_request recording;
	bool previews;
	bool asks; // after the preview of a recording, whether to write it

	struct pfz_output outputs[MOST_OUTPUTS];
	size_t output_count;
	struct pfz_output *bundle, *map; // among `outputs`, or NULL
	VEC(const char *) files_read;	 // ended by NULL
};

// `request` starts as zero, must not move, and is safe to release either way.
bool request_init(struct request *request, const struct cli_args *args, struct pfz_error *err);
// Adds a file that was read, and that no output may replace.
bool request_spare(struct request *request, const char *path, struct pfz_error *err);
void request_fini(struct request *request);

// summary.c: what pfbundle says when it is done.

// The request's outputs have their bytes. `recipients` may be NULL.
bool summary_write(const struct request *request, uint64_t bytes_read,
		   const struct pfz_redaction *log, const struct pfz_recipients *recipients,
		   struct pfz_buf *out, struct pfz_error *err);

#endif
