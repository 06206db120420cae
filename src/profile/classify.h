// What kind of name a text is, as far as its shape shows.
//
// Readers ask so that an address never enters a profile. The gate asks again, for a bundle from a
// stranger can claim anything. Both get their answers here, so they cannot differ.
#ifndef PFZ_PROFILE_CLASSIFY_H
#define PFZ_PROFILE_CLASSIFY_H

#include "base/span.h"

#define PFZ_REMOVED_TEXT "[removed]" // what stands for private text inside a name
// Frames of folded text that stand for a process or a thread, without its name.
#define PFZ_LABEL_PROCESS "[process]"
#define PFZ_LABEL_THREAD "[thread]"

enum pfz_name_class {
	PFZ_NAME_OTHER,	  // an identifier, or other text: see pfz_identifier_length()
	PFZ_NAME_ADDRESS, // in any spelling. It may be a word of the process's memory.
	PFZ_NAME_BPF,	  // a BPF program, and not one of the kernel's own bpf_ functions
	PFZ_NAME_JIT,	  // as V8, CPython or LuaJIT name their code
	PFZ_NAME_SCRIPT,  // a function with its location in a script: "f (FILE:LINE)"
};

enum pfz_name_class pfz_classify(struct span name);
// Whether it is of one class, which is quicker to tell.
bool pfz_is_address(struct span name);
bool pfz_is_bpf(struct span name);

// Whether `text` is a word of pfz's own, such as a marker, and so tells nothing.
bool pfz_is_own_word(const char *text);

// Removes "+0x1a", "+0x1a/0x80" or " + 26".
struct span pfz_without_offset(struct span name);

// How much of the start of `name` has the shape of an identifier in some language.
size_t pfz_identifier_length(const char *name);

// Whether `root`, the first frame of folded text, names a thread and no function.
bool pfz_names_thread(const char *root);

// Sets `out` to `name` without relative directories, if it has any that are no package's. A data
// file's own name stays only `with_files`.
bool pfz_drop_directories(const char *name, bool with_files, struct pfz_buf *out);

#endif
