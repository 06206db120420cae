#include "profile/entry.h"

#include "base/span.h"

bool pfz_starts_thread(const char *name)
{
	static const char *const entries[] = {
		"main",
		"_start",
		"__libc_start_main",
		"__libc_start_main_impl",
		"__libc_start_call_main",
		"libc_start_main_stage2",
		"__libc_init",
		"_dl_start",
		"_dl_start_user",
		"start_thread",
		"__start_thread",
		"thread_start",
		"clone",
		"__clone",
		"clone3",
		"__clone3",
		"__GI___clone",
		"__GI___clone3",
		"__start_context",
		"runtime.goexit",
		"runtime.goexit.abi0",
		"runtime.main",
		"runtime.mstart",
		"runtime.mstart.abi0",
		"runtime.rt0_go",
		"runtime.rt0_go.abi0",
	};
	size_t len = strnlen(name, 32);
	const char *version = memchr(name, '@', len);
	if (version && strcmp(version, "@plt") != 0)
		len = (size_t)(version - name);
	for (size_t i = 0; i < PFZ_COUNT(entries); i++)
		if (entries[i][0] == name[0] && strncmp(entries[i], name, len) == 0 &&
		    !entries[i][len])
			return true;
	return false;
}

bool pfz_switches_stack(const char *name)
{
	static const char *const switches[] = { "mcall", "morestack", "systemstack", NULL };
	struct span rest = span_of(name);
	span_drop(&rest, ".abi0");
	return span_take(&rest, "runtime.") && span_among(rest, switches);
}
