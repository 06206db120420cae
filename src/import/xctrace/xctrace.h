// The reader of the XML that `xctrace export` writes on macOS.
//
// xctrace.c turns the elements into samples. xml.c streams the text through expat, and accepts the
// encodings and shell prompts that any other text may have. This header declares it.
#ifndef PFZ_IMPORT_XCTRACE_XCTRACE_H
#define PFZ_IMPORT_XCTRACE_XCTRACE_H

#include "base/span.h"
#include "import/reader.h"

// `attributes` holds names and values in turn, and ends with NULL. Errors get their line number.
struct pfz_xml_handlers {
	bool (*begin)(void *state, const char *tag, const char **attributes, struct pfz_error *err);
	bool (*end)(void *state, struct pfz_error *err);
	void (*text)(void *state, struct span text);
};

// Reads one whole document. A DOCTYPE is refused, and with it all entities of the input's own.
bool pfz_xml_read(struct pfz_source *source, const struct pfz_read_options *options,
		  struct pfz_profile *into, const struct pfz_xml_handlers *handlers, void *state,
		  struct pfz_error *err);

#endif
