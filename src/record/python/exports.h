// Finding CPython in a process by the symbols that it exports.
//
// They are looked up in the process's own memory, as its dynamic linker would. So the interpreter
// may be stripped, be in a container, or have been upgraded since it was started.
#ifndef PFZ_RECORD_PYTHON_EXPORTS_H
#define PFZ_RECORD_PYTHON_EXPORTS_H

#include "record/python/layout.h"

enum pfz_py_presence {
	PFZ_PY_ABSENT,
	PFZ_PY_UNKNOWN, // it is CPython, of a version or a build that we cannot read
	PFZ_PY_KNOWN,
};

// Fills in a target that has its `read` and `tid`. `images` are the addresses at which ELF files
// start, with the program's first.
enum pfz_py_presence pfz_py_recognise(struct pfz_py_target *target, const uint64_t *images,
				      size_t count);

#endif
