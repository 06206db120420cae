// What a record of mapped memory does to a process's space, or to the kernel's.
#include <fnmatch.h>
#include <sys/sysmacros.h>

#include "engine/process/processes.h"
#include "profile/module.h"

#define LINUX_PROT_EXEC 4
#define LINUX_MAP_HUGETLB 0x40000
#define KSYMBOL_REMOVED 1

struct mmap_record {
	uint32_t pid;
	uint64_t start, end, offset;
	uint64_t time; // 0 for one that was there before the recording began
	struct pfz_wanted file;
	char build_id[PFZ_BUILD_ID_TEXT];
	bool executable, anonymous;
};

void perf_processes_init(struct perf_processes *processes, struct perf_description *description,
			 struct pfz_objects *objects)
{
	*processes = (struct perf_processes){ .description = description,
					      .objects = objects,
					      .kernel = perf_space_new() };
	uname(&processes->this_machine);
}

void perf_processes_fini(struct perf_processes *processes)
{
	perf_space_drop(processes->kernel);
	perf_tasks_fini(&processes->tasks);
}

static void read_identity(struct cursor *in, uint16_t misc, struct mmap_record *map)
{
	struct cursor identity = cursor_split(in, 24);
	if (misc & MISC_MMAP_BUILD_ID) {
		size_t len = cursor_u8(&identity);
		const uint8_t *bytes = cursor_take(&identity, 23);
		pfz_build_id_text(map->build_id, bytes ? bytes + 3 : NULL,
				  bytes ? PFZ_MIN(len, 20) : 0);
	} else {
		uint32_t major = cursor_u32(&identity);
		map->file.device = makedev(major, cursor_u32(&identity));
		map->file.inode = cursor_u64(&identity);
		map->file.generation = cursor_u64(&identity);
	}
	uint32_t protection = cursor_u32(in), flags = cursor_u32(in);
	// The first kernels with this record had neither field, and perf leaves them zero there.
	if (protection || flags)
		map->executable = protection & LINUX_PROT_EXEC;
	map->anonymous = (flags & LINUX_MAP_HUGETLB) != 0;
}

// `path` receives the file's path, which `map` then points to.
static bool decode(const struct perf_record *record, struct mmap_record *map, struct pfz_buf *path)
{
	struct cursor in = record->body;
	*map = (struct mmap_record){ .pid = cursor_u32(&in),
				     .executable = !(record->misc & MISC_MMAP_DATA) };
	cursor_u32(&in);
	map->start = cursor_u64(&in);
	map->end = pfz_add_saturating(map->start, cursor_u64(&in));
	map->offset = cursor_u64(&in);
	if (record->type == RECORD_MMAP2)
		read_identity(&in, record->misc, map);
	const char *name = cursor_string(&in);
	size_t len = pfz_path_length(name);
	pfz_buf_add(path, name, len);
	map->file.path = pfz_buf_text(path);
	map->file.deleted = name[len];
	return !in.bad;
}

static struct pfz_object *object_for(struct perf_processes *processes,
				     const struct mmap_record *map, struct pfz_object_facts *facts)
{
	facts->file = map->file;
	facts->file.build_id = map->build_id;
	facts->file.pid = map->pid;
	facts->map_length = map->end - map->start;
	return perf_file_object(processes, facts, map->time);
}

static void take_core_kernel(struct perf_processes *processes, const struct mmap_record *map)
{
	struct pfz_objects *objects = processes->objects;
	if (processes->kernel_is_settled)
		return;
	objects->kernel_object->facts.map_offset = map->start;
	objects->kernel_object->facts.map_length = map->offset ? map->end - map->start : 0;
	objects->kernel_facts.anchor = map->offset;
	objects->kernel_facts.anchor_is_stext = pfz_ends_with(map->file.path, "_stext");
	if (map->build_id[0])
		objects->kernel_facts.build_id =
			pfz_arena_copy(&objects->strings, map->build_id, strlen(map->build_id));
}

static bool take_kernel_map(struct perf_processes *processes, struct mmap_record *map)
{
	const char *path = map->file.path;
	if (pfz_starts_with(path, "[kernel.") || pfz_starts_with(pfz_base_name(path), "vmlinux")) {
		take_core_kernel(processes, map);
		return true;
	}
	// Hidden modules are all at address 0; and entry trampolines are the core kernel's.
	if (!map->start || (path[0] != '/' && path[0] != '[') || !map->executable)
		return true;
	const struct perf_embedded *embedded =
		perf_simpleperf_find(&processes->description->simpleperf, path);
	struct pfz_object_facts facts = { .kind = PFZ_OBJECT_KERNEL_MODULE,
					  .map_offset = map->start,
					  .module_flags = PFZ_MODULE_KERNEL,
					  .embedded = embedded ? &embedded->names : NULL };
	map->pid = 0;
	struct pfz_object *object = object_for(processes, map, &facts);
	if (object)
		perf_space_map(&processes->kernel,
			       (struct perf_map){ map->start, map->end, -map->start, object });
	return object;
}

bool perf_take_kernel_symbol(struct perf_processes *processes, const struct perf_record *record)
{
	struct cursor in = record->body;
	uint64_t start = cursor_u64(&in), end = pfz_add_saturating(start, cursor_u32(&in));
	cursor_u16(&in); // BPF or a trampoline, whose names are made up alike
	bool removed = cursor_u16(&in) & KSYMBOL_REMOVED;
	struct pfz_object_facts facts = { .kind = PFZ_OBJECT_BPF, .file.path = cursor_string(&in) };
	if (in.bad)
		return true;
	if (removed) {
		perf_space_cut(&processes->kernel, start, end, false);
		return true;
	}
	struct pfz_object *object = pfz_objects_get(processes->objects, &facts);
	if (object)
		perf_space_map(&processes->kernel, (struct perf_map){ start, end, 0, object });
	return object;
}

static bool set_jit(struct perf_processes *processes, struct perf_process *process, uint32_t pid,
		    const char *dump, struct pfz_object *ancestor)
{
	struct pfz_object_facts facts = {
		.kind = PFZ_OBJECT_JIT,
		.ancestor = ancestor,
		.file = { .path = dump, .pid = pid, .local = perf_is_local(processes) }
	};
	struct pfz_object *jit = pfz_objects_get(processes->objects, &facts);
	if (!jit)
		return false;
	perf_space_unshare(&process->space);
	process->space->jit = jit;
	return true;
}

bool perf_fork_jit(struct perf_processes *processes, uint32_t pid)
{
	struct perf_process *process = perf_tasks_process(&processes->tasks, pid);
	if (!process->space->jit)
		return true;
	struct pfz_object *parent = process->space->jit;
	return set_jit(processes, process, pid, parent->facts.file.path,
		       parent->facts.ancestor ? parent->facts.ancestor : parent);
}

static void describe_vdso(const struct perf_processes *processes, struct mmap_record *map,
			  struct pfz_object_facts *facts)
{
	const struct pfz_arch *arch = pfz_arch_named(processes->description->facts.arch);
	bool narrow =
		map->end <= (uint64_t)1 << 32 && (arch ? arch->word == 8 : sizeof(void *) == 8);
	if (narrow)
		map->file.path = "[vdso32]";
	map->offset = 0;
	facts->is_vdso = true;
	facts->machine = !arch ? 0 : narrow ? arch->narrow_machine : arch->machine;
}

// The kernel maps a program's own file first, but perf lists a running one's maps by address.
static bool looks_like_program(const char *path)
{
	return path[0] == '/' && !pfz_path_is_library(path) && !pfz_starts_with(path, "//") &&
	       !pfz_path_is_jit(path);
}

// Notes where the program's code is. In a process that was running already, anonymous code between
// two pieces of it is the part that was moved, and `map` grows to cover that.
static void note_text(struct perf_image *image, const struct perf_space *space,
		      struct perf_map *map)
{
	struct perf_map *text = &image->text;
	if (!text->object)
		*text = *map;
	if (text->object != map->object || text->bias != map->bias || map->end <= text->end)
		return;
	const struct perf_map *between = perf_space_find(space, text->end);
	if (between && !between->object && between->end == map->start)
		map->start = text->end;
	if (map->start <= text->end)
		text->end = map->end;
}

static bool take_file(struct perf_processes *processes, struct perf_process *process,
		      struct mmap_record *map, const struct perf_embedded *embedded)
{
	struct perf_image *image = &processes->tasks.images.at[process->image];
	bool is_program = !image->program && map->executable && looks_like_program(map->file.path);
	struct pfz_object_facts facts = { .kind = PFZ_OBJECT_FILE,
					  .embedded = embedded ? &embedded->names : NULL };
	if (strcmp(map->file.path, "[vdso]") == 0)
		describe_vdso(processes, map, &facts);
	if (is_program ||
	    (image->program && strcmp(image->program->facts.file.path, map->file.path) == 0))
		facts.module_flags = PFZ_MODULE_PROGRAM;
	if (pfz_path_is_jit(map->file.path) || (embedded && embedded->absolute))
		facts.module_flags = PFZ_MODULE_JIT;
	facts.map_offset = map->offset;
	struct pfz_object *object = object_for(processes, map, &facts);
	if (!object)
		return false;
	if (is_program)
		perf_tasks_set_program(&processes->tasks, process->image, object);
	// What is neither the program nor a library may be a runtime's precompiled code.
	if (!facts.module_flags && !process->space->jit && !facts.file.build_id[0] &&
	    looks_like_program(map->file.path) &&
	    !set_jit(processes, process, map->pid, NULL, NULL))
		return false;
	uint64_t bias = embedded && embedded->absolute	       ? 0
			: embedded && embedded->from_map_start ? -map->start
							       : map->offset - map->start;
	struct perf_map placed = { map->start, map->end, bias, object };
	if (facts.module_flags == PFZ_MODULE_PROGRAM)
		note_text(image, process->space, &placed);
	perf_space_map(&process->space, placed);
	return true;
}

static bool take_anonymous_part(struct perf_processes *processes, struct perf_process *process,
				const struct mmap_record *map, uint64_t start, uint64_t end)
{
	if (start >= end)
		return true;
	// A JIT makes its pages writable for a moment, while frames that return into them are live.
	if (!map->executable) {
		perf_space_cut(&process->space, start, end, true);
		return true;
	}
	if (!process->space->jit && !set_jit(processes, process, map->pid, NULL, NULL))
		return false;
	perf_space_map(&process->space, (struct perf_map){ .start = start, .end = end });
	return true;
}

// A program never unloads its own code, so anonymous memory in its place is a copy, as on huge
// pages. A library may have been unloaded, which no record shows.
static bool take_anonymous(struct perf_processes *processes, struct perf_process *process,
			   const struct mmap_record *map)
{
	const struct perf_map *text = &processes->tasks.images.at[process->image].text;
	return take_anonymous_part(processes, process, map, map->start,
				   PFZ_MIN(map->end, text->start)) &&
	       take_anonymous_part(processes, process, map, PFZ_MAX(map->start, text->end),
				   map->end);
}

static bool take_user_map(struct perf_processes *processes, struct mmap_record *map)
{
	struct perf_process *process = perf_tasks_process(&processes->tasks, map->pid);
	perf_learn_origin(processes, &map->file);
	processes->tasks.images.at[process->image].has_maps = true;
	const char *name = pfz_base_name(map->file.path);
	const struct perf_embedded *embedded =
		perf_simpleperf_find(&processes->description->simpleperf, map->file.path);
	if (embedded && (map->executable || embedded->interpreted))
		return take_file(processes, process, map, embedded);
	if (fnmatch("jit-[0-9]*.dump", name, 0) == 0)
		return set_jit(processes, process, map->pid, map->file.path, NULL);
	bool anonymous = map->anonymous || !map->file.path[0] ||
			 (pfz_path_is_jit(map->file.path) && !pfz_starts_with(name, "jitted-"));
	// An executable stack is still data, and saved frame pointers lead there.
	if (map->executable ? pfz_starts_with(map->file.path, "[stack") : !anonymous) {
		perf_space_cut(&process->space, map->start, map->end, false);
		return true;
	}
	return anonymous ? take_anonymous(processes, process, map)
			 : take_file(processes, process, map, NULL);
}

bool perf_take_map(struct perf_processes *processes, const struct perf_record *record,
		   const struct perf_attr *attr)
{
	struct mmap_record map;
	AUTO_BUF struct pfz_buf path = { 0 };
	unsigned mode = record->misc & MISC_MODE;
	if (!decode(record, &map, &path) || mode > MISC_USER)
		return true;
	map.time = perf_record_time(attr, record, &(uint32_t){ 0 });
	return mode == MISC_KERNEL ? take_kernel_map(processes, &map)
				   : take_user_map(processes, &map);
}
