// Where a user's secret keys are kept. pfz_identity_default_path() is public.
#include "age/identities.h"

#include "base/buf.h"

static char *path_in(const char *folder, const char *rest, struct pfz_error *err)
{
	if (!folder || !*folder) {
		pfz_error_set(err, PFZ_IO,
			      "there is no usual folder for a key, as HOME is not set");
		pfz_error_hint(err, "name the key file");
		return NULL;
	}
	AUTO_BUF struct pfz_buf path = { 0 };
	pfz_buf_printf(&path, "%s%s%s", folder, pfz_ends_with(folder, "/") ? "" : "/", rest);
	return TAKE(path.data);
}

char *pfz_identity_default_path(struct pfz_error *err)
{
	// The XDG rules say to ignore a relative path.
	const char *config = getenv("XDG_CONFIG_HOME");
	if (config && config[0] == '/')
		return path_in(config, "pfz/identity", err);
	return path_in(getenv("HOME"), ".config/pfz/identity", err);
}

char *pfz_identity_ssh_path(struct pfz_error *err)
{
	return path_in(getenv("HOME"), ".ssh/id_ed25519", err);
}
