// The proof that a function's name may leave the process's memory.
//
// A program can give a code object any name and any file, so neither is believed. The name is
// accepted only if the file is a regular one, the process itself may read it, and it defines that
// name. Everything else gets one label, and nothing of it is written to the stream.
#ifndef PFZ_RECORD_PYTHON_PROOF_H
#define PFZ_RECORD_PYTHON_PROOF_H

#include "base/intern.h"
#include "record/python/source.h"
#include "record/stream.h"

#define PFZ_PY_UNPROVEN 0U // the id of the label, as a function and as a location

// What a code object says about itself, and where its process is.
struct pfz_py_claim {
	const char *name, *file;
	uint32_t first_line;

	pid_t tid;
	unsigned minor;
	const char *binary; // the interpreter's path, near which the standard library is
	time_t started;	    // of the process
};

// Set `stream`, and leave the rest zero.
struct pfz_py_proofs {
	struct pfz_stream *stream;
	struct pfz_intern files; // by device, inode and time of change
	VEC(struct pfz_py_source) sources;
	struct pfz_intern functions, locations;
};

void pfz_py_proofs_fini(struct pfz_py_proofs *proofs);
// The id of the function, or PFZ_PY_UNPROVEN.
uint32_t pfz_py_prove(struct pfz_py_proofs *proofs, const struct pfz_py_claim *claim);
// The id by which a sample names a line of that function. The reader is told of each new one. A
// line outside the function's definition is left out.
uint32_t pfz_py_locate(struct pfz_py_proofs *proofs, uint32_t function, uint32_t line);

#endif
