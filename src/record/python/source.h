// What a file of Python source defines.
//
// The file is only cut into tokens and logical lines. That is enough to tell code from strings and
// comments, and to see how definitions nest.
#ifndef PFZ_RECORD_PYTHON_SOURCE_H
#define PFZ_RECORD_PYTHON_SOURCE_H

#include "base/span.h"
#include "base/vec.h"

enum pfz_py_kind {
	PFZ_PY_MODULE,
	PFZ_PY_FUNCTION,
	PFZ_PY_CLASS,
	PFZ_PY_LAMBDA,
	PFZ_PY_COMPREHENSION,
};

struct pfz_py_definition {
	enum pfz_py_kind kind;
	uint32_t name;	 // an offset in `names`, for a function or a class
	uint32_t parent; // an index
	// A function or class starts at its first decorator. A lambda or a comprehension has the
	// lines of its whole statement.
	uint32_t first_line, last_line;
};

// Starts zeroed.
struct pfz_py_source {
	VEC(struct pfz_py_definition) definitions; // the first is the module
	struct pfz_buf names;
};

void pfz_py_source_scan(struct pfz_py_source *source, struct span text);
void pfz_py_source_fini(struct pfz_py_source *source);
// The definition that a code object with this name and first line would have come from, or NULL.
// A `line` of 0 accepts a function or class at any line, if the file has only one of that name.
const struct pfz_py_definition *pfz_py_source_find(const struct pfz_py_source *source,
						   const char *name, uint32_t line);
// Appends the name of what was found for `name`, after those of the definitions around it.
void pfz_py_source_qualify(const struct pfz_py_source *source,
			   const struct pfz_py_definition *definition, const char *name,
			   struct pfz_buf *out);

#endif
