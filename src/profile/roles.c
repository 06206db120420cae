#include "profile/roles.h"

#include <fnmatch.h>

#include "profile/classify.h"
#include "profile/public.h"
#include "profile/runtime.h"

// A function of libc, under any of the names that its versions and debug symbols give it.
#define LIBC(names)                                                                                \
	"^(?:__GI_)?_*(?:libc_|new_)?(?:" names ")(?:64)?(?:_nocancel|_time64)?"                   \
	"(?:$|[@(]|\\.(?:part|cold|isra|constprop|llvm|lto_priv|localalias|\\d))"
// One of these words, in a name such as read_request, readRequest or Server::Read.
#define WORD(words) "(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:" words ")(?![a-z])"

static const char *const patterns[PFZ_TRAIT_COUNT] = {
	// For programs that link libc statically, and for inputs that name no modules.
	[PFZ_TRAIT_HELPER] =
		"^__(?!\\w+__\\b)|^_(?:IO|dl|int|Unwind|itoa)_|^pthread_|^lll_|^futex_|@plt$|"
		"^(?:_start|start_thread|clone3?|syscall|str(?:n?len|n?cmp|n?cpy|r?chr|str|tol|tod|ftime)|"
		"mem(?:cmp|chr|cpy|move|set)|v?[fs]?n?printf|v?[fs]?scanf|qsort(?:_r)?|p?(?:read|write)v?(?:64)?|"
		"f(?:read|write|flush|gets|puts|sync|datasync)|recv(?:from|msg)?|send(?:to|msg)?|p?poll|"
		"p?select|epoll_p?wait|accept4?|(?:clock_)?nanosleep|u?sleep|clock_gettime)$",
	[PFZ_TRAIT_RUNTIME] =
		// C++ and Rust
	"^(?:[\\w:]+[ *&]+)?[<&*]*(?:mut |dyn )?(?:std|core|alloc|hashbrown|__gnu_cxx|boost|absl|"
	"tokio|mio|futures\\w*|rayon\\w*|crossbeam\\w*|parking_lot\\w*)::|"
	"^<[^:]* as (?:std|core|alloc)::|^<(?:[\\[(]|&?(?:str|bool|char|[uif]\\d+|[ui]size|[A-Z])[ >])|"
	// Go
	"^(?:runtime|internal|sync|syscall|reflect|regexp|strings|bytes|strconv|sort|slices|maps|fmt|"
	"bufio|io|os|net|time|math|unicode|encoding|compress|crypto|hash|container|context|"
	"database|log|text|html|vendor)(?:/[\\w/.]+)?\\.[\\w(]|^runtime/cgo|^(?:aeshash|memeq|cmp|indexbyte)body$|"
	// The JVM and .NET
	"^L?(?:java|javax|jdk|(?:com.)?sun|kotlin|scala|System|Microsoft)[./]|^(?:StubRoutines|[iv]table|\\w+Blob$)|"
	// V8, CPython and Perl
	"^(?:v8|node)::|^Builtins?[_:]|^uv_|^\\((?:root|program|idle|garbage collector)\\)$|^_?Py[A-Z_]|^Perl_",
	[PFZ_TRAIT_GLUE] =
		"(?:^|[.:_ ])(?:main|run|call|invoke|start|loop|thread|worker|dispatch|operator\\(\\))(?:\\(.*)?$|"
		"[a-z](?:Main|Loop|Thread)$|(?i:(?:process|dispatch|handle|poll)_?events|(?:event|main|run)_?loop)|"
		"^(?:\\w+::)*main(?:\\(\\))?::|^main\\.main\\.|<module>|^_bootstrap(?:_inner)?$|^_?Py(?:Eval|_Run|_BytesMain|Run)|^pymain_|"
		"(?i:vectorcall)|^_?PyObject_(?:Call|MakeTpCall)|^cfunction_|^Builtins_(?:CEntry|JSEntry|Call|Interpreter)|"
		"^(?:StubRoutines|JavaCalls::)|^Perl_runops|^perl_run$|^\\(root\\)$|^runtime\\.(?:systemstack|mcall|goexit)|^(?:__restore_rt|_start)$|"
		"^(?:process(?:Immediate|Timers|TicksAndRejections)|listOnTimeout|Module\\.\\w+)",
	[PFZ_TRAIT_ENTERS_KERNEL] =
		"^(?:entry_SYSCALL|do_syscall_64|asm_(?:exc|sysvec)_|el0t?_(?:64_)?sync)",
	[PFZ_TRAIT_ALLOCATES] =
		"^(?:__GI_)?_*(?:libc_|int_|je_|rjem_|tc_|mi_|g_|[xz])?(?:malloc|calloc|realloc|c?free|memalign|"
		"posix_memalign|aligned_alloc)(?:$|[(@.])|^operator (?:new|delete)\\b|^tcmalloc::|"
		"__(?:rust|rdl)_(?:alloc|alloc_zeroed|realloc|dealloc)$|^_?Py(?:Object|Mem)_(?:Malloc|Calloc|Realloc|Free)\\b|"
		"^runtime\\.(?:mallocgc|newobject|gc[A-Z]|markroot|wbBufFlush|bgsweep|bgscavenge)|"
		"^gc_collect_main|^\\(garbage collector\\)$|^v8::internal::(?:Heap::CollectGarbage|ScavengerCollector|ConcurrentMarking)|"
		"^(?:G1\\w+(?:Task|Closure)::|G1CollectedHeap::|MemAllocator::|GenCollectedHeap::|PSScavenge::)",
	[PFZ_TRAIT_COPIES] =
		"^(?:__GI_)?_*mem(?:p?cpy|move)(?:$|[_@])|^runtime\\.(?:memmove|duffcopy)|"
		"_(?:dis|con)joint_arraycopy|^java.lang.System.arraycopy",
	[PFZ_TRAIT_THROWS] =
		"^(?:__cxa_(?:re)?throw|_Unwind_(?:RaiseException|Resume))\\b|Throwable.fillInStackTrace",
	// A condition variable takes its mutex again under another name.
	[PFZ_TRAIT_TAKES_LOCK] =
		"pthread_(?:mutex|rwlock|spin)_(?:timed|clock)?(?:rd|wr)?lock|lll_lock_wait|" LIBC(
			"flock|lockf|fcntl") "|"
					     "(?:Mutex|RwLock)(?:<.*>)?>?::(?:lock|read|write)|ObjectMonitor::[Ee]nter|"
					     "^(?:LWLockAcquire|ProcSleep|take_gil)$|sync\\.\\(\\*(?:RW)?Mutex\\)\\.R?[Ll]ock|"
					     "locks[./](?:Reentrant|Stamped)\\w*Lock(?:\\$\\w+)?\\W+(?:lock|readLock|writeLock)",
	[PFZ_TRAIT_TAKES_SCRIPT_LOCK] = "^(?:lock_PyThread_acquire_lock|rlock_acquire)",
	[PFZ_TRAIT_AWAITS_SIGNAL] =
		"pthread_(?:cond_(?:timed|clock)?wait|(?:clock|timed)?join|barrier_wait)|sem_(?:timed|clock)?wait|"
		"condition_variable(?:_any)?::wait|__atomic_futex_unsigned|__atomic_wait|Condvar>?::wait|"
		"(?:thread|Thread>?|Parker>?)::park|^(?:GOMP|gomp)_|^g_cond_wait|"
		"^runtime\\.(?:notet?sleep|futexsleep|semasleep|chanrecv|selectgo|gopark$)|^sync\\.\\(\\*(?:Cond|WaitGroup)\\)\\.Wait|"
		"(?:Object|Unsafe|LockSupport)\\W+(?:wait|park)|Reference\\W+waitForReferencePendingList",
	[PFZ_TRAIT_AWAITS_EVENT] = LIBC(
		"epoll_p?wait2?|kevent|accept4?|getchar|readline|pause|sig(?:suspend|wait|timedwait|waitinfo)|io_p?getevents") "|"
															       "^_*io_uring_|^runtime\\.(?:netpoll$|epollwait)|\\.[Aa]ccept0?$|^sock_accept|EPoll\\W+wait|^\\(idle\\)$|signal_recv$|"
															       // What a program does only in order to write a thread dump.
															       "^runtime/pprof\\.writeGoroutine|^net/http\\.\\(\\*connReader\\)\\.(?:startB|b)ackgroundRead|\\.ThreadDumper\\.",
	[PFZ_TRAIT_AWAITS_REPLY] = LIBC(
		"connect|getaddrinfo|gethostbyname2?(?:_r)?") "|^(?:curl_easy_perform|PQ(?:exec\\w*|getResult|connectdb\\w*)|"
							      "mysql_real_(?:query|connect)|redis(?:GetReply|v?Command)|sock_(?:recv|connect)\\w*)\\b|"
							      "HttpURLConnection\\W+getInputStream|^net/http\\.\\(\\*Client\\)\\.[Dd]o|^database/sql\\.|" WORD(
								      "(?:a?wait|read|recv|receive)_?(?:for_?)?(?:reply|response|ack)") "[^:.]*$",
	[PFZ_TRAIT_AWAITS_COMMAND] = LIBC("system|do_system|pclose"),
	[PFZ_TRAIT_POLLS] = LIBC("p?poll|p?select"),
	[PFZ_TRAIT_SLEEPS] =
		"(?:^|[_.:])(?i:u|m|nano)?[Ss]leep(?:0|_for|_until|Nanos0?)?(?:$|[@.<(])",
	[PFZ_TRAIT_USES_SOCKET] = LIBC(
		"recv(?:from|m?msg)?|send(?:to|m?msg)?") "|^SSL_(?:read|write)|"
							 "Socket(?:Impl|InputStream|Dispatcher)|^net\\.\\(\\*conn\\)|TcpStream",
	[PFZ_TRAIT_USES_DISK] = LIBC(
		"f(?:data)?sync|m?sync|syncfs|sync_file_range|p(?:read|write)v?2?|open(?:at)?|unlink(?:at)?|"
		"rename(?:at2?)?|mkdir(?:at)?|ftruncate|(?:posix_)?fallocate|[fl]?stat(?:at|x)?|getdents") "|"
													   "^syscall\\.F(?:data)?sync|FileDescriptor\\W+sync|\\.force0$",
	[PFZ_TRAIT_READS] = LIBC(
		"readv?") "|^syscall\\.[Rr]ead$|^internal/poll\\.\\(\\*FD\\)\\.Read|\\.read(?:0|Bytes)$",
	[PFZ_TRAIT_WRITES] = LIBC(
		"writev?") "|^syscall\\.[Ww]rite$|^internal/poll\\.\\(\\*FD\\)\\.Write|\\.write(?:0|Bytes)$",
	[PFZ_TRAIT_WRAPS_WAIT] =
		WORD("a?wait|[mu]?sleep|nap|pause|delay|e?poll|select|park|join") "[^:.]*$|" WORD(
			"(?:read|recv|receive|write|send)_?(?:line|all|exact|full|fully|bytes?|n|packet|message|msg|frame|data|some|until)?") "$",
	[PFZ_TRAIT_SEEKS_WORK] = WORD(
		"loop|idle|listen|listener|accept|events?|signals?|timers?|tick|heartbeat|watchdog|monitor|watch|stdin|console|"
		"(?:read|recv|receive|next|get|take|pop|for)_?(?:next_?)?(?:request|command|cmd|job|task|work|input)s?") "[^:.]*$",
	[PFZ_TRAIT_SEEKS_RESOURCE] = WORD(
		"acquire|borrow|checkout|lease|get_?conn(?:ection)?|enqueue|push|throttle") "[^:.]*$",
};

static enum pfz_role role_of_module(const struct pfz_profile *profile,
				    const struct pfz_module *module)
{
	static const char helpers[] =
		"@(lib@(c|m|dl|rt|pthread|resolv|gcc_s|c++|c++abi|stdc++|jemalloc|mimalloc)[.-]*|"
		"libtcmalloc*|libsystem_*|ld-*|?vdso*)";
	static const char runtimes[] =
		"@(lib@(java|jli|nio|net|uv|v8|gomp|perl|ruby|luajit)[.-]*|@(perl|ruby|php)*([0-9.]))";
	const char *name = pfz_text(profile, module->name);
	if ((module->flags & PFZ_MODULE_KERNEL) || fnmatch(helpers, name, FNM_EXTMATCH) == 0)
		return PFZ_ROLE_HELPER;
	if (pfz_runtime_of_file(name) != PFZ_RUNTIME_OTHER ||
	    strcmp(name, PFZ_PYTHON_LIBRARY) == 0 ||
	    (strstr(name, ".cpython-") && pfz_is_public_name(name)) ||
	    fnmatch(runtimes, name, FNM_EXTMATCH) == 0)
		return PFZ_ROLE_RUNTIME;
	return (module->flags & PFZ_MODULE_SYSTEM) && strstr(name, ".so") ? PFZ_ROLE_LIBRARY
									  : PFZ_ROLE_OWN;
}

struct pfz_roles pfz_roles_of(const struct pfz_profile *profile)
{
	struct pfz_roles roles = { .profile = profile };
	roles.frames = pfz_array(profile->frames.len, sizeof(*roles.frames));
	roles.modules = pfz_array(profile->modules.len, sizeof(*roles.modules));
	for (size_t i = 0; i < profile->modules.len; i++)
		roles.modules[i] = (uint8_t)role_of_module(profile, &profile->modules.at[i]);
	return roles;
}

void pfz_roles_fini(struct pfz_roles *roles)
{
	for (size_t i = 0; i < PFZ_TRAIT_COUNT; i++)
		pfz_regex_free(roles->patterns[i]);
	free(roles->frames);
	free(roles->modules);
}

// A name so odd that a pattern cannot finish on it is not a well-known one.
bool pfz_frame_has(struct pfz_roles *roles, uint32_t frame, enum pfz_trait trait)
{
	struct pfz_known_traits *known = &roles->frames[frame];
	uint32_t bit = 1U << trait;
	if (known->asked & bit)
		return known->held & bit;
	struct pfz_error ignored;
	if (!roles->patterns[trait])
		roles->patterns[trait] =
			pfz_require_memory(pfz_regex_new(patterns[trait], &ignored));
	const struct pfz_frame *it = &roles->profile->frames.at[frame];
	const uint32_t names[] = { it->name, it->alias };
	known->asked |= bit;
	for (size_t i = 0; i < PFZ_COUNT(names) && names[i] != PFZ_NO_TEXT; i++)
		if (pfz_regex_find(roles->patterns[trait], pfz_text(roles->profile, names[i]),
				   &ignored) == PFZ_MATCH_YES)
			known->held |= bit;
	return known->held & bit;
}

uint32_t pfz_frame_traits(struct pfz_roles *roles, uint32_t frame, uint32_t wanted)
{
	for (uint32_t left = wanted & ~roles->frames[frame].asked; left; left &= left - 1)
		pfz_frame_has(roles, frame, (enum pfz_trait)__builtin_ctz(left));
	return roles->frames[frame].held & wanted;
}

static enum pfz_role find_role(struct pfz_roles *roles, uint32_t frame)
{
	const struct pfz_frame *it = &roles->profile->frames.at[frame];
	const char *name = pfz_text(roles->profile, it->name);
	enum pfz_role role = roles->modules[it->module];
	if (role == PFZ_ROLE_HELPER || it->origin == PFZ_ORIGIN_KERNEL)
		return PFZ_ROLE_HELPER;
	if (it->origin == PFZ_ORIGIN_MARKER)
		return strcmp(name, PFZ_MARK_JIT) == 0 || strcmp(name, PFZ_MARK_PYTHON) == 0 ||
				       strcmp(name, PFZ_MARK_REDACTED) == 0
			       ? PFZ_ROLE_UNNAMED
			       : PFZ_ROLE_MARKER;
	if (strcmp(name, PFZ_LABEL_PROCESS) == 0 || strcmp(name, PFZ_LABEL_THREAD) == 0)
		return PFZ_ROLE_MARKER;
	// The JVM gives one name to all the methods that it has not compiled.
	if (it->origin == PFZ_ORIGIN_UNNAMED || strcmp(name, "Interpreter") == 0)
		return PFZ_ROLE_UNNAMED;
	if (role == PFZ_ROLE_RUNTIME || pfz_frame_has(roles, frame, PFZ_TRAIT_RUNTIME))
		return PFZ_ROLE_RUNTIME;
	return !pfz_frame_is_script(roles->profile, frame) &&
			       pfz_frame_has(roles, frame, PFZ_TRAIT_HELPER)
		       ? PFZ_ROLE_HELPER
		       : role;
}

enum pfz_role pfz_frame_role(struct pfz_roles *roles, uint32_t frame)
{
	struct pfz_known_traits *known = &roles->frames[frame];
	if (!known->has_role)
		known->role = (uint8_t)find_role(roles, frame);
	known->has_role = true;
	return known->role;
}
