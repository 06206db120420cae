#include "engine/resolve.h"

#include "engine/code/sites.h"
#include "profile/module.h"
#include "profile/public.h"
#include "unwind/calls.h"

// What the distinct return addresses in one file say about it.
struct evidence {
	uint32_t after_call, elsewhere;
};

struct pfz_resolver {
	struct pfz_objects objects;
	struct pfz_site_cache cache;
	struct pfz_sites sites;
	struct pfz_map callers;	       // that were noted, by file and offset
	VEC(struct evidence) evidence; // by file
	struct pfz_map stand_ins;      // for a file that is another build, an object with no names
};

struct pfz_resolver *pfz_resolver_new(const struct pfz_read_options *options,
				      struct pfz_profile *into, struct pfz_error *err)
{
	struct pfz_resolver *resolver = pfz_array(1, sizeof(*resolver));
	resolver->sites =
		(struct pfz_sites){ .objects = &resolver->objects, .cache = &resolver->cache };
	if (pfz_objects_init(&resolver->objects, options, into, err))
		return resolver;
	pfz_resolver_free(resolver);
	return NULL;
}

void pfz_resolver_free(struct pfz_resolver *resolver)
{
	if (!resolver)
		return;
	struct pfz_profile *profile = resolver->objects.profile;
	pfz_objects_report(&resolver->objects);
	if (profile->fault.code == PFZ_OK)
		pfz_objects_check(&resolver->objects, &profile->fault);
	pfz_sites_fini(&resolver->sites);
	pfz_objects_fini(&resolver->objects);
	pfz_map_fini(&resolver->callers);
	pfz_map_fini(&resolver->stand_ins);
	free(resolver->evidence.at);
	free(resolver);
}

void pfz_resolver_date(struct pfz_resolver *resolver, const struct pfz_source *source)
{
	resolver->objects.started_by = pfz_source_date(source);
	if (!resolver->objects.started_by && resolver->objects.locator.symfs == PFZ_NO_ROOT)
		pfz_profile_warn(
			resolver->objects.profile,
			"%s has no date to show that the binaries are unchanged, so they give no names; name the profile's file, or vouch for them with --symfs /",
			source->name);
}

uint32_t pfz_resolver_mapped(struct pfz_resolver *resolver, const char *path, const char *build_id,
			     uint64_t inode, uint32_t flags)
{
	AUTO_BUF struct pfz_buf present = { 0 };
	struct pfz_object_facts facts = {
		.kind = PFZ_OBJECT_FILE,
		.module_flags = flags,
		.file = { .build_id = build_id, .inode = inode, .local = inode != 0 }
	};
	size_t len = pfz_path_length(path);
	pfz_buf_add(&present, path, len);
	facts.file.path = pfz_buf_text(&present);
	facts.file.deleted = path[len];
	const struct pfz_object *object = pfz_objects_get(&resolver->objects, &facts);
	if (!object && resolver->objects.profile->fault.code == PFZ_OK)
		pfz_objects_fail(&resolver->objects.profile->fault);
	return object ? object->id : 0;
}

void pfz_resolver_note_caller(struct pfz_resolver *resolver, uint32_t file, uint64_t offset)
{
	uint64_t key = pfz_pair(file, (uint32_t)offset), target;
	if (pfz_map_get(&resolver->callers, key) != PFZ_NONE)
		return;
	pfz_map_put(&resolver->callers, key, 0);
	struct pfz_object *object = resolver->objects.all.at[file];
	pfz_object_open(&resolver->objects, object);
	const struct pfz_elf *elf = object->binary.runtime;
	if (!object->binary.search.unverified || !elf || elf->header.e_machine != EM_X86_64)
		return;
	bool after_call = false;
	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.at[i];
		uint64_t within = offset - segment->p_offset;
		after_call |= segment->p_type == PT_LOAD && within < segment->p_filesz &&
			      pfz_call_before(elf, segment->p_vaddr + within + 1, &target) !=
				      PFZ_CALL_NONE;
	}
	while (resolver->evidence.len <= file)
		VEC_PUSH(&resolver->evidence, (struct evidence){ 0 });
	resolver->evidence.at[file].after_call += after_call;
	resolver->evidence.at[file].elsewhere += !after_call;
}

// Some other file must bear the addresses out, or they may be no return addresses at all. The C
// library is spared, because signals and coroutines return into it where it has no call.
void pfz_resolver_judge_files(struct pfz_resolver *resolver)
{
	const struct evidence *evidence = resolver->evidence.at;
	bool borne_out = false;
	for (size_t i = 0; i < resolver->evidence.len; i++)
		borne_out |= evidence[i].after_call > evidence[i].elsewhere;
	for (size_t i = 0; borne_out && i < resolver->evidence.len; i++) {
		struct pfz_object *object = resolver->objects.all.at[i];
		if (!evidence[i].elsewhere || evidence[i].after_call > evidence[i].elsewhere ||
		    pfz_is_public_path(object->facts.file.path))
			continue;
		struct pfz_object_facts facts = object->facts;
		facts.written_at = facts.file.mapped_by = 1; // earlier than any file's last change
		object->binary.search.unverified = false;
		const struct pfz_object *stand_in = pfz_objects_get(&resolver->objects, &facts);
		if (stand_in)
			pfz_map_put(&resolver->stand_ins, i, stand_in->id);
		else
			pfz_objects_fail(&resolver->objects.profile->fault);
	}
}

uint32_t pfz_resolver_call(struct pfz_resolver *resolver, uint32_t parent, uint32_t file,
			   uint64_t offset)
{
	struct pfz_profile *profile = resolver->objects.profile;
	uint32_t stand_in = pfz_map_get(&resolver->stand_ins, file);
	struct pfz_place place = {
		.object = resolver->objects.all.at[stand_in == PFZ_NONE ? file : stand_in],
		.offset = offset
	};
	const struct pfz_site *site = pfz_sites_get(&resolver->sites, &place, 0);
	if (!site->count)
		return pfz_profile_node(profile, parent,
					pfz_profile_marker(profile, PFZ_MARK_UNKNOWN));
	for (size_t i = site->count; i-- > 0;)
		parent = pfz_profile_node(profile, parent,
					  pfz_site_frames(&resolver->sites, site)[i]);
	return parent;
}
