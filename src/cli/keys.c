#include "cli/keys.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/message.h"
#include "cli/prompt.h"

static size_t list_length(const char *const *list)
{
	size_t count = 0;
	while (list && list[count])
		count++;
	return count;
}

static void drop_guarded(char **memory)
{
	sodium_free(*memory);
}

static bool choose_passphrase(struct pfz_recipients *recipients, struct pfz_error *err)
{
	AUTO(drop_guarded)
	char *first = pfz_require_memory(sodium_allocarray(2, PFZ_PASSPHRASE_SIZE));
	char *second = first + PFZ_PASSPHRASE_SIZE;
	if (!cli_prompt_secret("Passphrase for the bundle: ", first, PFZ_PASSPHRASE_SIZE, err) ||
	    !pfz_recipients_set_passphrase(recipients, first, err) ||
	    !cli_prompt_secret("The same passphrase again: ", second, PFZ_PASSPHRASE_SIZE, err))
		return false;
	if (strcmp(first, second) == 0)
		return true;
	pfz_error_set(err, PFZ_WRONG_KEY, "the two passphrases do not match");
	return pfz_hint(err, "run the command again");
}

static bool add_keys(struct pfz_recipients *recipients, const char *const *keys,
		     struct pfz_error *err)
{
	size_t count = list_length(keys);
	for (size_t i = 0; i < count; i++) {
		if (pfz_recipients_add(recipients, keys[i], err))
			continue;
		if (access(keys[i], F_OK) == 0)
			pfz_error_hint(err, "that is a file's name, which goes after -R");
		return count > 1 ? pfz_within(err, "-r number %zu", i + 1) : pfz_within(err, "-r");
	}
	return true;
}

static bool add_key_files(struct pfz_recipients *recipients, const char *const *files,
			  struct pfz_error *err)
{
	for (; files && *files; files++) {
		if (pfz_recipients_add_file(recipients, *files, err))
			continue;
		if (pfz_starts_with(*files, "https://"))
			return pfz_hint(err, "pfbundle never uses the network; fetch the keys "
					     "first, or pipe them to -R -");
		if (err->code == PFZ_IO &&
		    pfz_recipients_add(recipients, *files, &(struct pfz_error){ 0 }))
			return pfz_hint(err, "that is a public key, which goes after -r");
		return false;
	}
	return true;
}

bool cli_recipients(const char *const *keys, const char *const *files, bool passphrase,
		    struct pfz_recipients **out, struct pfz_error *err)
{
	*out = NULL;
	if (!list_length(keys) && !list_length(files) && !passphrase)
		return true;
	AUTO_RECIPIENTS struct pfz_recipients *recipients = pfz_recipients_new(err);
	if (!recipients || !add_keys(recipients, keys, err) ||
	    !add_key_files(recipients, files, err) ||
	    (passphrase && !choose_passphrase(recipients, err)))
		return false;
	const char *warning;
	for (size_t i = 0; (warning = pfz_recipients_warning(recipients, i)); i++)
		cli_warn("%s", warning);
	*out = TAKE(recipients);
	return true;
}

static bool ask_passphrase(void *context PFZ_UNUSED, const char *key_file,
			   char passphrase[PFZ_PASSPHRASE_SIZE], struct pfz_error *err)
{
	char prompt[512];
	snprintf(prompt, sizeof(prompt),
		 "Passphrase for %.400s: ", key_file ? key_file : "the bundle");
	return cli_prompt_secret(prompt, passphrase, PFZ_PASSPHRASE_SIZE, err);
}

struct pfz_identities *cli_identities(const char *const *files, struct pfz_error *err)
{
	AUTO_IDENTITIES struct pfz_identities *identities =
		pfz_identities_new(ask_passphrase, NULL, err);
	if (!identities || (!list_length(files) && !pfz_identities_add_defaults(identities, err)))
		return NULL;
	for (; files && *files; files++)
		if (!pfz_identities_add_file(identities, *files, err))
			return NULL;
	return TAKE(identities);
}

bool cli_spare_keys(const struct pfz_output *outputs, size_t count, struct pfz_error *err)
{
	AUTO_IDENTITIES struct pfz_identities *defaults = cli_identities(NULL, err);
	const char *key[2] = { 0 };
	for (size_t i = 0; defaults && (key[0] = pfz_identities_path(defaults, i)); i++)
		if (!pfz_output_check(outputs, count, key, err))
			return false;
	return defaults != NULL;
}

// Makes the folders that lead to `path`, which is changed along the way and then restored.
static bool make_private_folders(char *path, struct pfz_error *err)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (access(path, F_OK) != 0 && mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
			return pfz_fail_errno(err, errno, "cannot make the folder %s", path);
		*slash = '/';
	}
	return true;
}

bool cli_keygen(const char *path, struct pfz_error *err)
{
	AUTO_FREE char *usual = NULL;
	if (!path) {
		path = usual = pfz_identity_default_path(err);
		if (!usual || !make_private_folders(usual, err))
			return false;
	}
	bool to_stdout = strcmp(path, "-") == 0;
	char line[PFZ_RECIPIENT_SIZE];
	if (!pfz_keygen(path, line, err)) {
		struct stat status;
		if (!to_stdout && stat(path, &status) == 0 && S_ISREG(status.st_mode))
			pfz_error_hint(err,
				       "a key is never replaced: use the age1... public key on "
				       "its comment line, or name another file with -o");
		return false;
	}
	if (to_stdout) // the secret key's file has the public key as a comment
		return true;
	cli_say("Wrote the secret key to %s. Keep it private, and keep a copy.\n"
		"Senders need only the public key:",
		path);
	line[sizeof(line) - 1] = '\n';
	struct pfz_output output = { .path = "-", .data = line, .len = sizeof(line) };
	return pfz_output_publish(&output, 1, NULL, err);
}
