#include "profile/runtime.h"

#include <fnmatch.h>

#include "profile/entry.h"

enum pfz_runtime pfz_runtime_of_file(const char *name)
{
	static const struct {
		const char *pattern;
		enum pfz_runtime runtime;
	} files[] = {
		{ "java", PFZ_RUNTIME_JVM },
		{ "libjvm.so", PFZ_RUNTIME_JVM },
		{ "libcoreclr.so", PFZ_RUNTIME_DOTNET },
		{ "node", PFZ_RUNTIME_NODE },
		{ "nodejs", PFZ_RUNTIME_NODE },
		{ "libnode.so*", PFZ_RUNTIME_NODE },
		{ "?(lib)python@(2.[0-9]|3.[0-9]|3.1[01])?([!0-9]*)", PFZ_RUNTIME_OLD_PYTHON },
		{ "?(lib)python?(3|3.[0-9]*)", PFZ_RUNTIME_PYTHON },
	};
	for (size_t i = 0; i < PFZ_COUNT(files); i++)
		if (fnmatch(files[i].pattern, name, FNM_EXTMATCH) == 0)
			return files[i].runtime;
	return PFZ_RUNTIME_OTHER;
}

bool pfz_is_c_library(const char *file)
{
	return pfz_starts_with(file, "libc.so") || pfz_starts_with(file, "libc-2") ||
	       pfz_starts_with(file, "libpthread") || pfz_starts_with(file, "ld-");
}

bool pfz_frame_is_python(const struct pfz_profile *profile, uint32_t frame)
{
	const char *module = pfz_text(profile, pfz_frame_module(profile, frame)->name);
	return strcmp(module, PFZ_PYTHON_CODE) == 0 || strcmp(module, PFZ_PYTHON_LIBRARY) == 0 ||
	       strcmp(pfz_frame_name(profile, frame), PFZ_MARK_PYTHON) == 0;
}

// The runtime that each node or one of its callers belongs to. Go's has no file of its own, and is
// known by its functions.
static uint8_t *runtimes_of_nodes(const struct pfz_profile *profile)
{
	AUTO_FREE uint8_t *modules = pfz_array(profile->modules.len, 1);
	AUTO_FREE uint8_t *frames = pfz_array(profile->frames.len, 1);
	uint8_t *nodes = pfz_array(profile->tree.nodes.len, 1);
	for (size_t i = 0; i < profile->modules.len; i++)
		modules[i] = (uint8_t)pfz_runtime_of_file(
			pfz_text(profile, profile->modules.at[i].name));
	for (uint32_t i = 0; i < profile->frames.len; i++) {
		const char *name = pfz_frame_name(profile, i);
		bool is_go = pfz_starts_with(name, "runtime.") &&
			     (pfz_starts_thread(name) || pfz_switches_stack(name));
		frames[i] = is_go ? PFZ_RUNTIME_GO : modules[profile->frames.at[i].module];
	}
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		nodes[i] = PFZ_MAX(frames[node->key], nodes[node->parent]);
	}
	return nodes;
}

uint8_t *pfz_runtimes_of_programs(const struct pfz_profile *profile)
{
	AUTO_FREE uint8_t *nodes = runtimes_of_nodes(profile);
	uint8_t *programs = pfz_array(profile->strings.items.len, 1);
	const struct pfz_thread *threads = profile->threads.at;
	for (size_t i = 0; i < profile->threads.len; i++)
		programs[threads[i].program] =
			(uint8_t)pfz_runtime_of_file(pfz_text(profile, threads[i].program));
	for (size_t i = 0; i < profile->stacks.len; i++) {
		uint8_t *program = &programs[threads[profile->stacks.at[i].thread].program];
		*program = PFZ_MAX(*program, nodes[profile->stacks.at[i].node]);
	}
	// A runtime may have been mapped and never sampled, or a policy may have hidden its name.
	// If there is just one such runtime, it is given to the programs that show none.
	unsigned unseen = profile->about.mapped_runtimes & ~(1U << PFZ_RUNTIME_OTHER);
	if (unseen & 1U << PFZ_RUNTIME_OLD_PYTHON)
		unseen &= ~(1U << PFZ_RUNTIME_PYTHON);
	for (size_t i = 0; i < profile->threads.len; i++)
		unseen &= ~(1U << programs[threads[i].program]);
	for (size_t i = 0; __builtin_popcount(unseen) == 1 && i < profile->threads.len; i++)
		if (programs[threads[i].program] == PFZ_RUNTIME_OTHER)
			programs[threads[i].program] = (uint8_t)__builtin_ctz(unseen);
	return programs;
}
