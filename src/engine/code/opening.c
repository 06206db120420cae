// Opening an object, the first time that a sample leads into it.
#include "engine/code/jit_files.h"
#include "unwind/arch.h"

static void open_file(struct pfz_objects *objects, struct pfz_object *object)
{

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
	pfz_unwind_tables_open(&object->tables, binary);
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
	if (!jit || object->facts.kind != PFZ_OBJECT_FILE)
		return false;
	pfz_object_open(objects, object);
	if (pfz_binary_any(&object->binary) || object->facts.embedded ||
	    !(object->binary.search.not_elf || pfz_ends_with(object->facts.file.path, ".dll")))
		return false;
	pfz_object_open(objects, jit);
	return jit->live || pfz_jit_find(pfz_jit_names(jit), address, 0, &(bool){ false });
}
