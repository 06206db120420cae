// Code objects: what each is called, and which line each of its instructions is on.
#ifndef PFZ_RECORD_PYTHON_CODE_H
#define PFZ_RECORD_PYTHON_CODE_H

#include "base/map.h"
#include "record/python/layout.h"
#include "record/python/proof.h"

struct pfz_py_code {
	uint64_t identity;   // a hash of the fields that tell it from a later object at its address
	uint64_t checked_at; // the last reading in which that was compared
	uint64_t start;	     // the address of its instructions
	struct pfz_buf instructions, line_table;
	uint32_t first_line;
	uint32_t function; // as pfz_py_prove() gives it
	bool is_generator; // or a coroutine
	bool is_shim;	   // the interpreter made it for its own use

	// For frames.c:
	bool *calls_python;    // by instruction
	uint64_t known_caller; // the address of an instruction

	uint32_t last_offset, last_location; // what pfz_py_location() was last asked, plus one
};

// The code objects of all processes. Set the stream of `proofs`, and leave the rest zero.
struct pfz_py_codes {
	struct pfz_py_proofs proofs;
	VEC(struct pfz_py_code *) all;
	struct pfz_map by_address;
	size_t bytes;
	uint64_t reading;
};

// One process, as its code objects need to know it.
struct pfz_py_process {
	struct pfz_py_target target;
	uint64_t salt; // sets its addresses apart from those of other processes
	const char *binary;
	time_t started;
};

void pfz_py_codes_fini(struct pfz_py_codes *codes);
// Starts a reading, after which each code object is checked again. Earlier results become void.
void pfz_py_codes_begin(struct pfz_py_codes *codes);
// NULL if there is no sound code object at that address.
struct pfz_py_code *pfz_py_code_at(struct pfz_py_codes *codes, const struct pfz_py_process *process,
				   uint64_t address);
// The id of the source location of the instruction at `offset`, in bytes.
uint32_t pfz_py_location(struct pfz_py_codes *codes, struct pfz_py_code *code, unsigned minor,
			 uint32_t offset);

#endif
