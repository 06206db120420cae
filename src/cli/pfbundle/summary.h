// What pfbundle says when it is done.
#ifndef PFZ_CLI_PFBUNDLE_SUMMARY_H
#define PFZ_CLI_PFBUNDLE_SUMMARY_H

#include <pfz/keys.h>
#include <pfz/redact.h>

#include "base/buf.h"
#include "cli/pfbundle/request.h"

// The request's outputs have their bytes. `recipients` may be NULL.
bool summary_write(const struct request *request, uint64_t bytes_read,
		   const struct pfz_redaction *record, const struct pfz_recipients *recipients,
		   struct pfz_buf *out, struct pfz_error *err);

#endif
