#include "engine/code/objects.h"

#include <stdio.h>

#include "base/lines.h"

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
	free(objects->python_frames.at);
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

static void read_status(struct pfz_object *object, const char *path)
{
	AUTO_SOURCE struct pfz_source source;
	AUTO_LINES struct pfz_lines lines = { .source = &source };
	struct pfz_error err;
	if (!pfz_source_open(&source, path, &err))
		return;
	object->live = true;
	while (pfz_lines_next(&lines, &err)) {
		const char *last = strrchr(lines.text, '\t');
		if (last && pfz_starts_with(lines.text, "Uid:"))
			object->owner = (uid_t)strtoul(last, NULL, 10);
		else if (last && pfz_starts_with(lines.text, "NSpid:"))
			object->inner_pid = (uint32_t)strtoul(last, NULL, 10);
	}
}

// Notes what can be learnt only while the process runs: its user, container and inner pid.
static void meet_process(struct pfz_objects *objects, struct pfz_object *object)
{
	uint32_t pid = object->facts.file.pid;
	object->inner_pid = pid;
	if (!object->facts.file.local || objects->locator.symfs != PFZ_NO_ROOT)
		return;
	char path[48];
	snprintf(path, sizeof(path), "/proc/%u/status", pid);
	read_status(object, path);
	if (object->live)
		object->container = pfz_containers_open(&objects->locator.containers, pid);
	object->live &= objects->streaming;
	object->live |= object->facts.ancestor && object->facts.ancestor->live;
}

static struct pfz_object *add(struct pfz_objects *objects, const struct pfz_object_facts *facts)
{
	struct pfz_object *object = pfz_array(1, sizeof(*object));
	*object = (struct pfz_object){ .facts = *facts,
				       .id = (uint32_t)objects->all.len,
				       .opening = PTHREAD_MUTEX_INITIALIZER,
				       .container = PFZ_NO_ROOT,
				       .module = PFZ_NONE };
	object->facts.file.path = keep(objects, facts->file.path);
	object->facts.file.build_id = keep(objects, facts->file.build_id);
	VEC_PUSH(&objects->all, object);
	if (objects->streaming && facts->file.local && facts->file.pid)
		pfz_containers_hold(&objects->locator.containers, facts->file.pid);
	if (facts->kind == PFZ_OBJECT_JIT)
		meet_process(objects, object);
	return object;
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
	uint32_t id = pfz_intern_add(&objects->keys, key.data, key.len);
	if (id < objects->all.len)
		return objects->all.at[id];
	return id < MAX_OBJECTS ? add(objects, facts) : NULL;
}

bool pfz_objects_fail(struct pfz_error *err)
{
	return pfz_fail(err, PFZ_LIMIT, "the recording maps more files than the limit of %u",
			MAX_OBJECTS);
}

void pfz_object_identify(struct pfz_objects *objects, struct pfz_object *object,
			 const char *build_id)
{
	pthread_mutex_lock(&object->opening);
	if (!object->open && !object->facts.file.build_id[0]) {
		object->facts.file.build_id = keep(objects, build_id);
		object->facts.file.listed = object->facts.kind == PFZ_OBJECT_FILE;
	}
	pthread_mutex_unlock(&object->opening);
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
		pfz_map_put(&counted, path, 0);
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
	struct pfz_trouble trouble = { objects->locator.trouble.too_large,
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
