#include "engine/code/objects.h"

#include "engine/code/jit_files.h"
#include "symbols/vdso.h"
#include "unwind/arch.h"

#define MAX_OBJECTS (1U << 19)

static bool read_kallsyms(struct pfz_objects *objects, const char *path, struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source;
	if (!pfz_source_open(&source, path, err))
		return pfz_within(err, "--kallsyms");
	if (!pfz_kernel_give(&objects->kernel, &source, err))
		return pfz_within(err, "--kallsyms %s", path);
	if (objects->kernel.kallsyms.code.all.len)
		return true;
	if (objects->kernel.kallsyms.hidden) {
		pfz_profile_warn(
			objects->profile,
			"--kallsyms %s has only zeros for addresses, so it names nothing; copy /proc/kallsyms as root",
			path);
		return true;
	}
	pfz_error_set(err, PFZ_CORRUPT, "--kallsyms %s: it holds no kernel symbols", path);
	return pfz_hint(err, "give a copy of /proc/kallsyms from the machine that recorded");
}

bool pfz_objects_init(struct pfz_objects *objects, const struct pfz_read_options *options,
		      struct pfz_profile *profile, struct pfz_error *err)
{
	*objects = (struct pfz_objects){
		.no_inline = options->no_inline,
		.lines = options->lines,
		.kernel_facts = { .build_id = "", .release = "" },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.profile = profile,
	};
	if (!pfz_locator_init(&objects->locator, options->symfs, options->debug_dirs, err))
		return false;
	objects->kernel_object =
		pfz_objects_get(objects, &(struct pfz_object_facts){ .kind = PFZ_OBJECT_KERNEL });
	if (!objects->kernel_object)
		return pfz_fail_nomem(err);
	return !options->kallsyms || read_kallsyms(objects, options->kallsyms, err);
}

void pfz_objects_fini(struct pfz_objects *objects)
{
	for (size_t i = 0; i < objects->all.len; i++) {
		struct pfz_object *object = objects->all.at[i];
		pfz_inlines_free(object->inlines);
		pfz_unwind_tables_close(&object->tables);
		pfz_binary_close(&object->binary);
		pfz_jit_fini(&object->jit);
		pfz_drop_fd(&object->container);
		pfz_map_fini(&object->frames);
		free(object);
	}
	free(objects->all.at);
	free(objects->pending.at);
	pfz_kernel_close(&objects->kernel);
	pfz_intern_fini(&objects->keys);
	pfz_map_fini(&objects->last_of_path);
	pfz_arena_fini(&objects->strings);
	pfz_locator_fini(&objects->locator);
}

static const char *keep(struct pfz_objects *objects, const char *text)
{
	return text ? pfz_arena_copy(&objects->strings, text, strlen(text)) : "";
}

static struct pfz_object *add(struct pfz_objects *objects, const struct pfz_object_facts *facts)
{
	AUTO_FREE struct pfz_object *object = malloc(sizeof(*object));
	if (!object)
		return NULL;
	*object = (struct pfz_object){ .facts = *facts,
				       .id = (uint32_t)objects->all.len,
				       .opening = PTHREAD_MUTEX_INITIALIZER,
				       .container = PFZ_NO_ROOT,
				       .module = PFZ_NONE };
	object->facts.file.path = keep(objects, facts->file.path);
	object->facts.file.build_id = keep(objects, facts->file.build_id);
	if (!object->facts.file.path || !object->facts.file.build_id ||
	    !VEC_PUSH(&objects->all, object))
		return NULL;
	if (objects->streaming && facts->file.local && facts->file.pid)
		pfz_containers_hold(&objects->locator.containers, facts->file.pid);
	if (facts->kind == PFZ_OBJECT_JIT)
		pfz_jit_files_meet(objects, object);
	return TAKE(object);
}

struct pfz_object *pfz_objects_get(struct pfz_objects *objects,
				   const struct pfz_object_facts *facts)
{
	const struct pfz_wanted *file = &facts->file;
	bool identified = file->build_id && file->build_id[0];
	bool by_inode = !identified || file->listed;
	AUTO_BUF struct pfz_buf key = { 0 };
	const uint64_t numbers[] = {
		facts->kind,
		facts->module_flags | (uint64_t)file->deleted << 32 |
			(uint64_t)facts->machine << 33,
		by_inode ? file->inode : 0,
		(uint64_t)facts->written_at,
		facts->ancestor ? facts->ancestor->id : 0,
		facts->kind == PFZ_OBJECT_JIT ? file->pid : 0,
		facts->kind == PFZ_OBJECT_KERNEL_MODULE ? facts->map_offset : 0,
		// A map that perf made up has no generation; the kernel's own tell a rebuilt file
		// apart.
		by_inode ? file->generation : 0,
	};
	pfz_buf_add(&key, numbers, sizeof(numbers));
	pfz_buf_printf(&key, "%s %s", identified ? file->build_id : "",
		       file->path ? file->path : "");
	uint32_t id = key.failed ? PFZ_NONE : pfz_intern_add(&objects->keys, key.data, key.len);
	if (id < objects->all.len)
		return objects->all.at[id];
	return id == objects->all.len && id < MAX_OBJECTS ? add(objects, facts) : NULL;
}

bool pfz_objects_fail(const struct pfz_objects *objects, struct pfz_error *err)
{
	if (objects->keys.items.len <= MAX_OBJECTS)
		return pfz_fail_nomem(err);
	return pfz_fail(err, PFZ_LIMIT, "the recording maps more files than the limit of %u",
			MAX_OBJECTS);
}

void pfz_object_identify(struct pfz_objects *objects, struct pfz_object *object,
			 const char *build_id)
{
	pthread_mutex_lock(&object->opening);
	if (!object->open && !object->facts.file.build_id[0]) {
		const char *copy = keep(objects, build_id);
		if (pfz_allocated(&objects->locator.trouble, copy))
			object->facts.file.build_id = copy;
		object->facts.file.listed = object->facts.kind == PFZ_OBJECT_FILE;
	}
	pthread_mutex_unlock(&object->opening);
}

static void open_file(struct pfz_objects *objects, struct pfz_object *object)
{
	struct pfz_trouble *trouble = &objects->locator.trouble;
	struct pfz_wanted *file = &object->facts.file;
	struct pfz_binary *binary = &object->binary;
	if (!file->mapped_by) {
		file->mapped_by = objects->started_by;
		file->dated = objects->start_is_dated;
	}
	struct pfz_elf *vdso =
		object->facts.is_vdso
			? pfz_locate_vdso(&objects->locator, file, objects->kernel_facts.release,
					  object->facts.machine)
			: NULL;
	pfz_binary_open(binary, &objects->locator, file, vdso);
	if (binary->search.wrongly_listed)
		file->build_id = "";
	if (!pfz_binary_any(binary) || object->facts.kind != PFZ_OBJECT_FILE)
		return;
	object->arch = pfz_arch_of_machine(pfz_binary_any(binary)->header.e_machine);
	struct pfz_error err;
	pfz_allocated(trouble, pfz_unwind_tables_open(&object->tables, binary, &err));
	if (objects->lines)
		object->go = pfz_golang_find(binary->runtime);
	if (!objects->no_inline || objects->lines)
		object->inlines = pfz_inlines_new(&objects->locator, pfz_binary_dwarf(binary),
						  objects->lines);
}

// The kernel's list names a module best. The module's own file is for when it cannot.
static void open_kernel_module(struct pfz_objects *objects, struct pfz_object *object)
{
	const struct pfz_object_facts *facts = &object->facts;
	if (!pfz_kernel_module_symbol(&objects->kernel, facts->map_offset) &&
	    facts->file.path[0] == '/')
		open_file(objects, object);
}

static void open_jit(struct pfz_objects *objects, struct pfz_object *object)
{
	pfz_jit_files_read(objects, object);
	// Not every jitdump says what it is for.
	const struct pfz_arch *own = pfz_arch_of_machine(pfz_jit_names(object)->machine);
	object->arch = own ? own : objects->arch;
}

static void open_once(struct pfz_objects *objects, struct pfz_object *object)
{
	pthread_mutex_lock(&object->opening);
	enum pfz_object_kind kind = object->facts.kind;
	if (!object->open && !object->facts.embedded) {
		object->loading = true;
		if (kind == PFZ_OBJECT_FILE)
			open_file(objects, object);
		else if (kind == PFZ_OBJECT_KERNEL_MODULE)
			open_kernel_module(objects, object);
		else if (kind == PFZ_OBJECT_KERNEL)
			pfz_kernel_open(&objects->kernel, &objects->locator,
					&objects->kernel_facts);
		else if (kind == PFZ_OBJECT_JIT && !object->live)
			open_jit(objects, object);
	}
	object->open = true;
	object->loading = false;
	pthread_mutex_unlock(&object->opening);
}

void pfz_object_open(struct pfz_objects *objects, struct pfz_object *object)
{
	if (object->open)
		return;
	if (object->facts.kind == PFZ_OBJECT_KERNEL_MODULE)
		open_once(objects, objects->kernel_object);
	if (object->facts.ancestor)
		open_once(objects, object->facts.ancestor);
	open_once(objects, object);
}

// A runtime such as .NET maps precompiled code from files that are not ELF, and lists it in its
// map.
bool pfz_is_jit_code(struct pfz_objects *objects, struct pfz_object *object, struct pfz_object *jit,
		     uint64_t address)
{
	if (!object || !jit || object->facts.kind != PFZ_OBJECT_FILE)
		return !object;
	pfz_object_open(objects, object);
	if (pfz_binary_any(&object->binary) || object->facts.embedded ||
	    !(object->binary.search.not_elf || pfz_ends_with(object->facts.file.path, ".dll")))
		return false;
	pfz_object_open(objects, jit);
	return jit->live || pfz_jit_find(pfz_jit_names(jit), address, 0, &(bool){ false });
}

void pfz_objects_report(const struct pfz_objects *objects)
{
	uint64_t *figures = objects->profile->about.figures;
	AUTO(pfz_map_fini) struct pfz_map counted = { 0 };
	for (size_t i = 0; i < objects->all.len; i++) {
		const struct pfz_object *object = objects->all.at[i];
		const struct pfz_located *search = &object->binary.search;
		bool unreadable = search->error && !pfz_binary_any(&object->binary);
		if (!unreadable && !search->unverified)
			continue;
		uint64_t path =
			pfz_hash_bytes(object->facts.file.path, strlen(object->facts.file.path));
		if (pfz_map_get(&counted, path) != PFZ_NONE)
			continue;
		if (!pfz_map_put(&counted, path, 0))
			pfz_profile_out_of_memory(objects->profile);
		figures[unreadable ? PFZ_FIGURE_UNREADABLE_FILES : PFZ_FIGURE_UNVERIFIED_FILES]++;
		if (unreadable)
			pfz_profile_warn(
				objects->profile,
				"a binary could not be opened, so its code has no names: %s",
				strerror(search->error));
	}
}

bool pfz_objects_check(const struct pfz_objects *objects, struct pfz_error *err)
{
	struct pfz_trouble trouble = { objects->locator.trouble.no_memory,
				       objects->locator.trouble.shrank,
				       objects->locator.trouble.no_descriptors };
	for (size_t i = 0; i < objects->all.len; i++) {
		const struct pfz_binary *binary = &objects->all.at[i]->binary;
		if ((binary->runtime && pfz_mapping_shrank(&binary->runtime->mapping)) ||
		    (binary->debug && pfz_mapping_shrank(&binary->debug->mapping)))
			trouble.shrank = true;
	}
	return pfz_trouble_check(&trouble, err);
}
