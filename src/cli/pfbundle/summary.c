// What pfbundle says when it is done.
#include "cli/pfbundle/request.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/grouped.h"

#define LABEL "%-10s" // as in the redactor's lines

static void add_file(struct pfz_buf *out, const char *path, const char *standard_name)
{
	pfz_escape_visible(out, strcmp(path, "-") == 0 ? standard_name : path);
}

static void add_size(struct pfz_buf *out, uint64_t bytes)
{
	static const char *const units[] = { "kB", "MB", "GB", "TB" };
	if (bytes < 1000) {
		pfz_buf_printf(out, " (%" PRIu64 " bytes)", bytes);
		return;
	}
	double size = (double)bytes / 1000;
	size_t unit = 0;
	for (; size >= 999.5 && unit + 1 < PFZ_COUNT(units); unit++)
		size /= 1000;
	pfz_buf_printf(out, " (%.*f %s)", size < 99.95, size, units[unit]);
}

static void add_inputs(struct pfz_buf *out, const struct request *request, uint64_t bytes_read)
{
	size_t count = 0;
	while (request->inputs[count])
		count++;
	pfz_buf_printf(out, LABEL, "Read");
	if (count == 1)
		add_file(out, request->inputs[0], "standard input");
	else if (count)
		pfz_buf_printf(out, "%zu inputs", count);
	else
		pfz_buf_puts(out, "the samples, through a pipe");
	if (bytes_read)
		add_size(out, bytes_read);
	pfz_buf_putc(out, '\n');
}

static void add_bundle(struct pfz_buf *out, const struct pfz_output *bundle, uint64_t bytes_read)
{
	pfz_buf_printf(out, LABEL, "Wrote");
	add_file(out, bundle->path, "standard output");
	add_size(out, bundle->len);
	if (bytes_read / bundle->len >= 2) {
		pfz_buf_puts(out, ", ");
		pfz_buf_grouped(out, bytes_read / bundle->len);
		pfz_buf_puts(out, " times smaller");
	}
	pfz_buf_putc(out, '\n');
}

static void add_encryption(struct pfz_buf *out, const struct pfz_recipients *recipients)
{
	size_t keys = recipients ? pfz_recipients_count(recipients) : 0;
	pfz_buf_printf(out, LABEL, "");
	if (!recipients)
		pfz_buf_puts(out, "not encrypted: whoever gets it can read it (-r KEY encrypts)\n");
	else if (keys)
		pfz_buf_printf(out, "encrypted to %zu key%s\n", keys, keys == 1 ? "" : "s");
	else
		pfz_buf_puts(out, "encrypted with a passphrase: send that by another way\n");
}

bool summary_write(const struct request *request, uint64_t bytes_read,
		   const struct pfz_redaction *log, const struct pfz_recipients *recipients,
		   struct pfz_buf *out, struct pfz_error *err)
{
	AUTO(pfz_bytes_fini) struct pfz_bytes redaction = { 0 };
	if (!pfz_redaction_summary(log, &redaction, err))
		return false;
	add_inputs(out, request, bytes_read);
	pfz_buf_add(out, redaction.data, redaction.len);
	if (request->map) {
		pfz_buf_printf(out, LABEL, "Map");
		add_file(out, request->map->path, "standard output");
		pfz_buf_puts(out, " turns pseudonyms back into names: keep it to yourself\n");
	}
	add_bundle(out, request->bundle, bytes_read);
	add_encryption(out, recipients);
	return true;
}
