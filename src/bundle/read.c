#include "bundle/read.h"

#include "age/age.h"
#include "bundle/compress.h"
#include "bundle/members.h"
#include "bundle/tar.h"

static struct cursor contents(const struct pfz_buf *buf)
{
	return cursor_of(buf->data, buf->len, false);
}

static bool starts_with(struct cursor head, const char *magic)
{
	return head.len >= strlen(magic) && memcmp(head.base, magic, strlen(magic)) == 0;
}

static bool is_recording(struct cursor head)
{
	return starts_with(head, "PERFILE2") || starts_with(head, "2ELIFREP") ||
	       starts_with(head, "PERFFILE");
}

// Refuses a file that is not a bundle, and says what it is instead.
static bool refuse_other_file(struct cursor head, struct pfz_error *err)
{
	if (!head.len) {
		pfz_error_set(err, PFZ_CORRUPT, "it is empty");
		return pfz_hint(err, PFZ_DAMAGE_HINT);
	}
	if (is_recording(head)) {
		pfz_error_set(err, PFZ_CORRUPT, "this is a raw perf recording, not a bundle");
		return pfz_hint(err, "make a bundle of it first: pfbundle FILE -o safe.pfz");
	}
	size_t len = PFZ_MIN(head.len, 1024);
	if (memmem(head.base, len, "AGE-SECRET-KEY-", 15) ||
	    memmem(head.base, len, "PRIVATE KEY-----", 16)) {
		pfz_error_set(err, PFZ_CORRUPT, "this is a secret key, not a bundle");
		return pfz_hint(err, "give a key with -i: pfopen -i KEY BUNDLE");
	}
	pfz_error_set(err, PFZ_CORRUPT, "this is not a bundle");
	return pfz_hint(
		err,
		"if it is a profiler's output, make a bundle of it first: pfbundle FILE -o safe.pfz");
}

static bool read_tar(struct pfz_bundle_parts *parts, struct pfz_profile *into,
		     struct pfz_error *err)
{
	struct cursor tar = contents(&parts->data), *members = parts->members;
	struct pfz_strays *strays = &parts->strays;
	if (!pfz_tar_sniff(tar))
		return refuse_other_file(tar, err);
	if (!pfz_tar_read(tar, members, strays, err))
		return false;
	for (uint32_t i = 0; i < strays->texts[PFZ_STRAY_MEMBER].items.len; i++)
		pfz_profile_warn(
			into,
			"%s, which was not read: the file is not just a bundle, or is from a later pfz",
			pfz_intern_text(&strays->texts[PFZ_STRAY_MEMBER], i));
	struct cursor manifest = members[PFZ_MEMBER_MANIFEST];
	if (manifest.bad)
		return refuse_other_file(tar, err);
	if (manifest.len > PFZ_MAX_MANIFEST)
		return pfz_fail(err, PFZ_LIMIT, "the manifest is past the limit of %zu MiB",
				PFZ_MAX_MANIFEST >> 20);
	AUTO_VEC struct pfz_bundle_events events = { 0 };
	if (!pfz_manifest_read(manifest, into, &events, strays, err)) {
		if (err->code == PFZ_CORRUPT)
			pfz_error_prefix(err, "%s", pfz_members[PFZ_MEMBER_MANIFEST].name);
		return false;
	}
	return pfz_tables_read(members, &events, into, strays, err) &&

	       (pfz_profile_samples(into) || pfz_fail(err, PFZ_EMPTY, "it holds no samples"));
}

static bool is_plain(struct cursor head)
{
	return pfz_zstd_sniff(head) || pfz_tar_sniff(head);
}

// Each layer replaces the one around it, so that memory holds two at most.
static void replace(struct pfz_buf *outer, struct pfz_buf *inner)
{
	pfz_buf_fini(outer);
	*outer = *inner;
	*inner = (struct pfz_buf){ 0 };
}

static bool read_layers(struct pfz_bundle_parts *parts, const char *path,
			struct pfz_identities *identities, struct pfz_profile *into,
			struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf inner = { 0 };
	struct pfz_buf *data = &parts->data;
	struct pfz_bundle_file *file = &parts->file;
	file->size = data->len;
	file->encrypted = !is_plain(contents(data)) && pfz_age_sniff(contents(data));
	if (file->encrypted) {
		if (!pfz_age_open(contents(data), path, identities, &inner, err))
			return false;
		parts->keys = pfz_age_count_keys(contents(data));
		if (!pfz_age_is_bare(contents(data)))
			pfz_stray(&parts->strays, PFZ_STRAY_BYTES,
				  "there is text besides the encrypted block");
		replace(data, &inner);
	}
	if (pfz_zstd_sniff(contents(data))) {
		bool has_more = false;
		struct cursor frames = parts->lenient ? pfz_zstd_frames(contents(data), &has_more)
						      : contents(data);
		if (has_more)
			pfz_stray(&parts->strays, PFZ_STRAY_BYTES,
				  "there are bytes besides the compressed archive");
		if (!pfz_zstd_decompress(frames, true, &inner, err))
			return false;
		replace(data, &inner);
	}
	return read_tar(parts, into, err);
}

static bool read_stored(struct pfz_source *source, struct pfz_buf *data, struct pfz_error *err)
{
	if (source->is_folder) {
		pfz_error_set(err, PFZ_IO, "this is a folder, not a bundle");
		return pfz_hint(
			err,
			"if it is a perf recording, make a bundle of it first: pfbundle FILE -o safe.pfz");
	}
	struct cursor head;
	if (!pfz_source_peek(source, PFZ_TAR_BLOCK, &head, err))
		return false;
	if (is_recording(head))
		return refuse_other_file(head, err);
	// A tar archive is what is left of a bundle after `zstd -d`.
	size_t limit = pfz_tar_sniff(head) ? PFZ_MAX_INFLATED : PFZ_MAX_BUNDLE;
	if (source->size > limit)
		pfz_error_set(err, PFZ_LIMIT, "it is past the limit of %zu MiB for a bundle",
			      limit >> 20);
	else if (pfz_source_read_all(source, limit, data, err))
		return true;
	if (err->code == PFZ_LIMIT)
		pfz_error_hint(
			err,
			"if it is a profiler's output, make a bundle of it first: pfbundle FILE -o safe.pfz");
	return false;
}

static bool read_bundle(struct pfz_source *source, struct pfz_identities *identities,
			struct pfz_profile *into, struct pfz_bundle_parts *parts,
			struct pfz_error *err)
{
	const char *path = source->owns_fd ? source->name : NULL;
	if (read_stored(source, &parts->data, err) &&
	    read_layers(parts, path, identities, into, err))
		return true;
	if (err->code == PFZ_CORRUPT && !err->hint[0])
		pfz_error_hint(err, PFZ_DAMAGE_HINT);
	return false;
}

bool pfz_bundle_sniff(struct cursor head)
{
	AUTO_BUF struct pfz_buf start = { 0 };
	if (!is_plain(head))
		return pfz_age_sniff(head);
	if (pfz_zstd_sniff(head)) {
		pfz_zstd_decompress(head, false, &start, &(struct pfz_error){ 0 });
		head = contents(&start);
	}
	if (!pfz_tar_sniff(head))
		return false;
	char path[32] = "";
	memcpy(path, head.base, sizeof(path) - 1);
	return pfz_tar_member(path) != PFZ_MEMBER_COUNT || strcmp(path, "./") == 0;
}

bool pfz_bundle_read_source(struct pfz_source *source, struct pfz_identities *identities,
			    struct pfz_profile *into, struct pfz_error *err)
{
	AUTO(pfz_bundle_parts_fini) struct pfz_bundle_parts parts = { 0 };
	return read_bundle(source, identities, into, &parts, err);
}

struct pfz_profile *pfz_bundle_read(const void *data, size_t len, struct pfz_identities *identities,
				    struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	AUTO_PROFILE struct pfz_profile *profile = pfz_profile_new();
	pfz_source_from_memory(&source, data, len, "the bundle");
	bool ok = pfz_bundle_read_source(&source, identities, profile, err);
	return ok ? TAKE(profile) : NULL;
}

void pfz_bundle_parts_fini(struct pfz_bundle_parts *parts)
{
	pfz_buf_fini(&parts->data);
	pfz_strays_fini(&parts->strays);
}

struct pfz_profile *pfz_bundle_take_apart(const char *path, struct pfz_identities *identities,
					  struct pfz_bundle_parts *parts, struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	AUTO_PROFILE struct pfz_profile *profile = pfz_profile_new();
	if (!pfz_source_open(&source, path, err))
		return NULL;
	if (read_bundle(&source, identities, profile, parts, err))
		return TAKE(profile);
	pfz_error_prefix(err, "%s", source.name);
	return NULL;
}

struct pfz_profile *pfz_bundle_open(const char *path, struct pfz_identities *identities,
				    struct pfz_bundle_file *file, struct pfz_error *err)
{
	AUTO(pfz_bundle_parts_fini) struct pfz_bundle_parts parts = { 0 };
	struct pfz_profile *profile = pfz_bundle_take_apart(path, identities, &parts, err);
	if (file)
		*file = parts.file;
	return profile;
}
