// Compiles a file into the program: PFZ_EMBED(strict_text, "policies/strict.policy") declares
// strict_text[], the file's bytes and a NUL. The path starts at the project's root, and the
// Makefile finds it in the source, so each use stands on one line.
#ifndef PFZ_BASE_EMBED_H
#define PFZ_BASE_EMBED_H

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here
#define PFZ_EMBED(name, path)                                                                      \
	__asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");   \
	extern const char name[] __attribute__((visibility("hidden")))
// NOLINTEND(bugprone-macro-parentheses)

#endif
