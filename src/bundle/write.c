#include <pfz/bundle.h>

#include "age/age.h"
#include "bundle/compress.h"
#include "bundle/members.h"
#include "bundle/tar.h"

struct members {
	struct pfz_buf text[PFZ_MEMBER_COUNT];
};

static void members_fini(struct members *members)
{
	for (size_t i = 0; i < PFZ_MEMBER_COUNT; i++)
		pfz_buf_fini(&members->text[i]);
}

// No bundle is written that a reader would refuse.
static bool fits(const struct pfz_buf *part, size_t limit, const char *what, struct pfz_error *err)
{
	if (part->len <= limit)
		return true;
	pfz_error_set(err, PFZ_LIMIT, "%s would be past the limit of %zu MiB", what, limit >> 20);
	return pfz_hint(err, "bundle fewer inputs, or fold rare stacks with --set min-samples=2");
}

static bool write_tar(const struct pfz_safe_profile *profile, struct pfz_buf *tar,
		      struct pfz_error *err)
{
	AUTO(pfz_order_fini) struct pfz_order order = { 0 };
	AUTO(members_fini) struct members members = { 0 };
	struct pfz_buf *manifest = &members.text[PFZ_MEMBER_MANIFEST];
	pfz_order_init(&order, profile);
	pfz_manifest_write(profile, &order.periods, manifest);
	if (!fits(manifest, PFZ_MAX_MANIFEST, "the manifest", err))
		return false;
	pfz_tables_write(profile, &order, members.text);
	pfz_tar_write(members.text, tar);
	return fits(tar, PFZ_MAX_INFLATED, "the bundle's text", err);
}

bool pfz_bundle_write(const struct pfz_safe_profile *safe, struct pfz_bytes *out,
		      struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf tar = { 0 };
	AUTO_BUF struct pfz_buf bundle = { 0 };
	if (!write_tar(safe, &tar, err))
		return false;
	pfz_zstd_compress(&tar, &bundle);
	if (!fits(&bundle, PFZ_MAX_BUNDLE, "the bundle", err))
		return false;
	pfz_buf_finish(&bundle, out);
	return true;
}

bool pfz_bundle_encrypt(const struct pfz_bytes *plain, const struct pfz_recipients *recipients,
			bool armor, struct pfz_bytes *out, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf padded = { 0 };
	AUTO_BUF struct pfz_buf sealed = { 0 };
	pfz_buf_add(&padded, plain->data, plain->len);
	pfz_zstd_pad(&padded);
	if (!pfz_age_encrypt(cursor_of(padded.data, padded.len, false), recipients, armor, &sealed,
			     err) ||
	    !fits(&sealed, PFZ_MAX_BUNDLE, "the bundle", err))
		return false;
	pfz_buf_finish(&sealed, out);
	return true;
}
