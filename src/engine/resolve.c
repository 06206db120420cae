#include "engine/resolve.h"

#include "engine/code/sites.h"
#include "profile/module.h"

struct pfz_resolver {
	struct pfz_objects objects;
	struct pfz_site_cache cache;
	struct pfz_sites sites;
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

uint32_t pfz_resolver_call(struct pfz_resolver *resolver, uint32_t parent, uint32_t file,
			   uint64_t offset)
{
	struct pfz_profile *profile = resolver->objects.profile;
	struct pfz_place place = { .object = resolver->objects.all.at[file], .offset = offset };
	const struct pfz_site *site = pfz_sites_get(&resolver->sites, &place, 0);
	if (!site->count)
		return pfz_profile_node(profile, parent,
					pfz_profile_marker(profile, PFZ_MARK_UNKNOWN));
	for (size_t i = site->count; i-- > 0;)
		parent = pfz_profile_node(profile, parent,
					  pfz_site_frames(&resolver->sites, site)[i]);
	return parent;
}
