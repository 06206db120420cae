#include "profile/module.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/buf.h"

#define DELETED " (deleted)"

static bool matches_any(const char *text, const char *const *patterns, int flags)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, text, flags) == 0)
			return true;
	return false;
}

bool pfz_path_is_jit(const char *path)
{
	static const char *const paths[] = {
		"//anon*",  "/dev/zero*",   "/anon_hugepage*", "/SYSV*",    "/memfd:*",
		"memfd:*",  "/dev/ashmem*", "anon_inode:*",    "\\[stack*", "\\[heap]",
		"\\[anon*", "\\[JIT*",	    "\\[jit]",	       NULL
	};
	static const char *const names[] = { "perf-[0-9]*.map*",   "jit-[0-9]*.dump*",
					     "jitted-[0-9]*.so*",  "*jit_app_cache*",
					     "*jit_zygote_cache*", NULL };
	return matches_any(path, paths, 0) || matches_any(pfz_base_name(path), names, 0);
}

bool pfz_path_is_library(const char *path)
{
	static const char *const names[] = { "*.so", "*.so.[0-9]*", NULL };
	return matches_any(path, names, 0);
}

size_t pfz_path_length(const char *path)
{
	return strlen(path) - (pfz_ends_with(path, DELETED) ? strlen(DELETED) : 0);
}

static bool is_system(const char *path)
{
	static const char *const folders[] = { "/lib/*",
					       "/lib32/*",
					       "/lib64/*",
					       "/libx32/*",
					       "/bin/*",
					       "/sbin/*",
					       "/usr/lib/*",
					       "/usr/lib32/*",
					       "/usr/lib64/*",
					       "/usr/libx32/*",
					       "/usr/libexec/*",
					       "/usr/bin/*",
					       "/usr/sbin/*",
					       "/System/Library/*",
					       "/system/*",
					       "/apex/*",
					       NULL };
	return matches_any(path, folders, 0) && !strstr(path, "/../");
}

static bool is_core_kernel(const char *path)
{
	static const char *const names[] = { "\\[kernel]", "\\[kernel.*",  "\\[guest.kernel*",
					     "vmlinux",	   "vmlinux[-.]*", "no-vmlinux",
					     "kallsyms",   "kcore",	   NULL };
	return matches_any(pfz_base_name(path), names, 0);
}

static bool is_kernel_page(const char *path)
{
	static const char *const names[] = { "\\[vdso]",     "\\[vdso32]",  "\\[vdsox32]",
					     "\\[vsyscall]", "\\[vectors]", "\\[sigpage]",
					     "\\[uprobes]",  NULL };
	return matches_any(path, names, 0);
}

void pfz_profile_user_of_path(struct pfz_profile *profile, const char *path)
{
	static const char *const homes[] = { "/home/", "/Users/", "\\Users\\" };
	for (size_t i = 0; i < PFZ_COUNT(homes); i++) {
		const char *user = strstr(path, homes[i]);
		if (!user)
			continue;
		user += strlen(homes[i]);
		size_t len = strcspn(user, "/\\");
		if (user[len])
			pfz_profile_private_word(profile, user, len);
	}
}

static uint32_t fixed_module(struct pfz_profile *profile, const char *name, uint32_t build_id,
			     uint32_t flags)
{
	struct pfz_module module = { .name = pfz_profile_string(profile, name),
				     .build_id = build_id,
				     .flags = flags };
	return pfz_profile_module(profile, module);
}

uint32_t pfz_profile_module_at(struct pfz_profile *profile, const char *path, const char *build_id,
			       uint32_t flags)
{
	static const char *const nothing[] = { "",	    "\\[unknown]", "unknown", "\\?\\?\\?",
					       "//toolong", "//enomem",	   "*/",      NULL };
	static const char *const kernel_modules[] = { "*.ko", "*.ko.[gx]z", "*.ko.zst", "\\[*]",
						      NULL };
	const uint32_t kernel = PFZ_MODULE_KERNEL | PFZ_MODULE_SYSTEM;

	if ((flags & PFZ_MODULE_JIT) || pfz_path_is_jit(path))
		return fixed_module(profile, PFZ_MARK_JIT, PFZ_NO_TEXT, PFZ_MODULE_JIT);
	if (matches_any(path, nothing, 0))
		return PFZ_NO_MODULE;
	if (strcmp(path, PFZ_MARK_BPF) == 0 || pfz_starts_with(path, "bpf_prog_") ||
	    pfz_starts_with(path, "bpf_trampoline_"))
		return fixed_module(profile, PFZ_MARK_BPF, PFZ_NO_TEXT, kernel);
	uint32_t id = pfz_profile_string(profile, build_id ? build_id : "");
	if (is_core_kernel(path))
		return fixed_module(profile, PFZ_MARK_KERNEL, id, flags | kernel);
	if (is_kernel_page(path))
		return fixed_module(profile, path, id, flags | PFZ_MODULE_SYSTEM);

	pfz_profile_user_of_path(profile, path);
	size_t len = pfz_path_length(path);
	struct pfz_module module = { .path = pfz_profile_bytes(profile, path, len),
				     .build_id = id,
				     .flags = flags };
	path = pfz_text(profile, module.path);
	const char *name = pfz_base_name(path), *backslash = strrchr(name, '\\');
	module.name = pfz_profile_string(profile, backslash ? backslash + 1 : name);
	module.flags |= is_system(path) ? PFZ_MODULE_SYSTEM : 0;
	module.flags |= matches_any(path, kernel_modules, 0) ? PFZ_MODULE_KERNEL : 0;
	return pfz_profile_module(profile, module);
}

uint32_t pfz_profile_marker(struct pfz_profile *profile, const char *mark)
{
	uint32_t module = PFZ_NO_MODULE;
	if (strcmp(mark, PFZ_MARK_JIT) == 0 || strcmp(mark, PFZ_MARK_KERNEL) == 0 ||
	    strcmp(mark, PFZ_MARK_BPF) == 0)
		module = pfz_profile_module_at(profile, mark, NULL, 0);
	return pfz_profile_named(profile, mark, module, PFZ_ORIGIN_MARKER);
}

struct pfz_frame pfz_frame_without_name(struct pfz_profile *profile, uint32_t module,
					uint64_t start)
{
	bool is_jit = profile->modules.at[module].flags & PFZ_MODULE_JIT;
	const char *file = pfz_text(profile, profile->modules.at[module].name);
	if (is_jit || !*file) {
		uint32_t marker =
			pfz_profile_marker(profile, is_jit ? PFZ_MARK_JIT : PFZ_MARK_UNKNOWN);
		return profile->frames.at[marker];
	}
	AUTO_BUF struct pfz_buf name = { 0 };
	if (start != PFZ_NO_START)
		pfz_buf_printf(&name, "%s+0x%" PRIx64, file, start);
	else
		pfz_buf_printf(&name, file[0] == '[' ? "%s" : "[%s]", file);
	return (struct pfz_frame){ .name = pfz_profile_string(profile, pfz_buf_text(&name)),
				   .module = module,
				   .origin = PFZ_ORIGIN_UNNAMED,
				   .start = start };
}

uint32_t pfz_profile_unnamed(struct pfz_profile *profile, uint32_t module, uint64_t start)
{
	return pfz_profile_frame(profile, pfz_frame_without_name(profile, module, start));
}
