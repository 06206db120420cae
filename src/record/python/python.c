#include "record/python/python.h"

#include <stdio.h>
#include <time.h>

#include "base/confined.h"
#include "record/python/exports.h"

#define MAX_IMAGES 4
#define FIRST_PAUSE (2 * PFZ_MS) // between searches of a process, which may load Python later
#define LONGEST_PAUSE (2 * PFZ_SECOND)
#define EARLY_PAUSE (32 * PFZ_MS) // the first few searches are followed by a shorter one
#define LISTING_REST_FACTOR 100	  // listing threads takes a hundredth of a CPU at most
#define NEAR_STACK_TOP 2048

// Where glibc and musl keep a thread's id in its pthread_t.
#ifdef __aarch64__
#define GLIBC_THREAD_ID 0xd0
#define MUSL_THREAD_ID 0x20
#else
#define GLIBC_THREAD_ID 0x2d0
#define MUSL_THREAD_ID 0x30
#endif

struct pfz_python {
	pid_t pid;
	enum pfz_py_presence presence;
	uint64_t next_search, pause;
	struct pfz_py_process process;
	struct pfz_buf binary;
	struct pfz_py_states states;
	uint64_t next_listing;
};

static bool starts_with_python(const char *folder, size_t len, const char *program)
{
	AUTO_BUF struct pfz_buf path = { 0 };
	pfz_buf_printf(&path, "%.*s%s%s", (int)len, folder, len ? "/" : "", program);
	char line[256];
	AUTO_CLOSE int fd = pfz_open_regular(PFZ_NO_ROOT, path.data, true, &(struct stat){ 0 });
	return pfz_proc_read(fd, line, sizeof(line)) && pfz_starts_with(line, "#!") &&
	       memmem(line, strcspn(line, "\n"), "python", strlen("python"));
}

bool pfz_python_is_command(const char *program)
{
	if (pfz_starts_with(pfz_base_name(program), "python"))
		return true;
	const char *folders = strchr(program, '/') ? "" : getenv("PATH");
	for (; folders; folders = strchr(folders, ':') ? strchr(folders, ':') + 1 : NULL)
		if (starts_with_python(folders, strcspn(folders, ":"), program))
			return true;
	return false;
}

// On the calendar's clock, as the times of files are.
static time_t start_of(pid_t pid)
{
	struct pfz_stat stat;
	struct timespec uptime;
	if (!pfz_proc_stat(pid, 0, &stat) || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
		return 0;
	const time_t rounding = 2;
	return time(NULL) - uptime.tv_sec - rounding +
	       (time_t)(stat.started / (uint64_t)sysconf(_SC_CLK_TCK));
}

// The interpreter is in the program, which is the first file in memory, or in a file that is named
// after it.
static void search(struct pfz_python *python, pid_t tid)
{
	AUTO_BUF struct pfz_buf maps = { 0 };
	AUTO_CLOSE int fd = pfz_proc_open("%d/maps", tid);
	python->presence = PFZ_PY_ABSENT;
	if (!pfz_proc_read_all(fd, &maps))
		return;
	struct pfz_py_target *target = &python->process.target;
	*target = (struct pfz_py_target){ .read = pfz_proc_memory, .tid = tid };
	target->pthread_id = strstr(maps.data, "/ld-musl-") ? MUSL_THREAD_ID : GLIBC_THREAD_ID;
	uint64_t images[MAX_IMAGES];
	size_t count = 0;
	for (char *rest = maps.data, *line; count < MAX_IMAGES && (line = strsep(&rest, "\n"));) {
		const char *path = strchr(line, '/'), *name = path ? pfz_base_name(path) : "";
		if (!path || !strstr(line, "p 00000000 ") ||
		    (count && !pfz_starts_with(name, "libpython") &&
		     !pfz_starts_with(name, "python")))
			continue;
		images[count++] = strtoull(line, NULL, 16);
		pfz_buf_cut(&python->binary, 0);
		pfz_buf_puts(&python->binary, path);
	}
	python->presence = pfz_py_recognise(target, images, count);
	python->process.binary = python->binary.data;
	python->process.started = python->presence == PFZ_PY_KNOWN ? start_of(python->pid) : 0;
}

static struct pfz_python *find(const struct pfz_pythons *pythons, pid_t pid)
{
	uint32_t index = pfz_map_get(&pythons->by_pid, (uint64_t)pid);
	return index < pythons->all.len ? pythons->all.at[index] : NULL;
}

bool pfz_python_runs_in(struct pfz_pythons *pythons, pid_t pid, pid_t tid)
{
	if (!pythons->is_wanted)
		return false;
	struct pfz_python *python = find(pythons, pid);
	if (!python) {
		python = pfz_array(1, sizeof(*python));
		python->pid = pid;
		pfz_map_put(&pythons->by_pid, (uint64_t)pid, (uint32_t)pythons->all.len);
		VEC_PUSH(&pythons->all, python);
	}
	if (python->presence != PFZ_PY_KNOWN && pfz_now() >= python->next_search) {
		uint64_t before = pfz_cpu_now();
		search(python, tid);
		python->process.salt = pfz_hash_u64(++pythons->searches);
		python->pause = PFZ_MIN(PFZ_MAX(2 * python->pause, FIRST_PAUSE), LONGEST_PAUSE);
		python->next_search =
			pfz_now() +
			PFZ_MAX(python->pause, LISTING_REST_FACTOR * (pfz_cpu_now() - before));
		pythons->has_any |= python->presence == PFZ_PY_KNOWN;
		pythons->has_unknown |= python->presence == PFZ_PY_UNKNOWN;
	}
	return python->presence == PFZ_PY_KNOWN;
}

void pfz_python_hurry(struct pfz_pythons *pythons, pid_t pid)
{
	struct pfz_python *python = find(pythons, pid);
	if (python && python->presence != PFZ_PY_KNOWN && python->pause < EARLY_PAUSE)
		python->next_search = python->next_listing = 0;
}

void pfz_python_forget(struct pfz_pythons *pythons, pid_t pid)
{
	struct pfz_python *python = find(pythons, pid);
	if (!python)
		return;
	python->presence = PFZ_PY_ABSENT;
	python->next_search = python->pause = python->next_listing = 0;
	python->states.all.len = 0;
}

void pfz_python_prune(struct pfz_pythons *pythons, const struct pfz_family *family)
{
	size_t kept = 0;
	pfz_map_fini(&pythons->by_pid);
	pythons->has_any = false;
	for (size_t i = 0; i < pythons->all.len; i++) {
		struct pfz_python *python = pythons->all.at[i];
		if (pfz_family_find(family, python->pid)) {
			pfz_map_put(&pythons->by_pid, (uint64_t)python->pid, (uint32_t)kept);
			pythons->all.at[kept++] = python;
			pythons->has_any |= python->presence == PFZ_PY_KNOWN;
			continue;
		}
		pfz_buf_fini(&python->binary);
		free(python->states.all.at);
		free(python);
	}
	pythons->all.len = kept;
}

// A thread has several states if it has used several interpreters. The newest comes first.
static const struct pfz_py_state *read_listed(struct pfz_pythons *pythons,
					      struct pfz_python *python, pid_t id, bool is_still,
					      struct pfz_py_reading *reading)
{
	for (size_t i = 0; i < python->states.all.len; i++) {
		const struct pfz_py_state *state = &python->states.all.at[i];
		if (state->id == id &&
		    pfz_py_read_frames(&pythons->codes, &python->process, state, is_still, reading))
			return state;
	}
	return NULL;
}

// The address of the state that holds the GIL, or 0.
static uint64_t holder_of(const struct pfz_python *python, uint64_t gil)
{
	uint8_t copy[PFZ_PY_GIL_LOCKED + 4];
	return pfz_py_read(&python->process.target, gil, copy, sizeof(copy)) &&
			       pfz_py_int(copy, PFZ_PY_GIL_LOCKED) == 1
		       ? pfz_py_word(copy, PFZ_PY_GIL_HOLDER)
		       : 0;
}

static bool is_listed(const struct pfz_python *python, pid_t id)
{
	for (size_t i = 0; i < python->states.all.len; i++)
		if (python->states.all.at[i].id == id)
			return true;
	return false;
}

bool pfz_python_read(struct pfz_pythons *pythons, struct pfz_python_thread thread, bool is_still,
		     struct pfz_py_reading *reading)
{
	struct pfz_python *python = find(pythons, thread.pid);
	python->process.target.tid = thread.tid;
	reading->frames.len = 0;
	const struct pfz_py_state *state =
		read_listed(pythons, python, thread.inner_tid, is_still, reading);
	// A wait is read only once, so a new thread that is blocked cannot be left for later.
	if (!state && (pfz_now() >= python->next_listing ||
		       (is_still && !is_listed(python, thread.inner_tid)))) {
		uint64_t before = pfz_cpu_now();
		pfz_py_list_states(&python->process.target, &python->states);
		python->next_listing = pfz_now() + LISTING_REST_FACTOR * (pfz_cpu_now() - before);
		// It may have made an exec, of which nothing tells where there are no perf events.
		if (!python->states.all.len)
			python->presence = PFZ_PY_ABSENT;
		state = read_listed(pythons, python, thread.inner_tid, is_still, reading);
		// A thread that Python does not know is listed as such, to spare the next listing.
		if (!is_listed(python, thread.inner_tid))
			VEC_PUSH(&python->states.all,
				 (struct pfz_py_state){ .id = thread.inner_tid });
	}
	if (state && !is_still && holder_of(python, state->gil) != state->address)
		reading->flags |= PFZ_PYTHON_WITHOUT_GIL;
	return state;
}

void pfz_python_identify_lock(struct pfz_pythons *pythons, pid_t pid, pid_t tid,
			      const struct pfz_call *call, struct pfz_awaited *lock)
{
	struct pfz_python *python = find(pythons, pid);
	uint64_t salt = pfz_hash_u64((uint64_t)pid);
	python->process.target.tid = tid;
	if (!python->states.all.len)
		pfz_py_list_states(&python->process.target, &python->states);
	for (size_t i = 0; lock->address && i < python->states.all.len; i++) {
		uint64_t gil = python->states.all.at[i].gil;
		if (gil && lock->address - gil < PFZ_PY_GIL_BYTES) {
			*lock = (struct pfz_awaited){ .sort = PFZ_LOCK_GIL,
						      .address = gil,
						      .key = gil ^ salt,
						      .timed = true };
			return;
		}
	}
	// From 3.13 on, each waiter for a PyMutex sleeps on a semaphore of its own. That is on its
	// stack, just after the address of the mutex.
	if (python->process.target.layout.minor >= 13 && lock->sort == PFZ_LOCK_SEMAPHORE &&
	    lock->address - call->sp < NEAR_STACK_TOP)
		lock->key = pfz_py_follow(&python->process.target, lock->address - 8) ^ salt;
}

pid_t pfz_python_gil_holder(const struct pfz_pythons *pythons, pid_t pid, uint64_t address)
{
	const struct pfz_python *python = find(pythons, pid);
	uint64_t holder = python && python->states.all.len ? holder_of(python, address) : 0;
	for (size_t i = 0; holder && i < python->states.all.len; i++)
		if (python->states.all.at[i].address == holder)
			return python->states.all.at[i].id;
	return 0;
}
