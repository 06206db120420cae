#include "query/shipped.h"

#include <pfz/view.h>

#include "base/embed.h"

PFZ_EMBED(pfz_cpp_preset, "policies/presets/cpp.rules");
PFZ_EMBED(pfz_rust_preset, "policies/presets/rust.rules");
PFZ_EMBED(pfz_general_categories, "policies/categories/general.categories");
PFZ_EMBED(pfz_pharo_categories, "policies/categories/pharo.categories");

const struct pfz_shipped pfz_presets[] = {
	{ "cpp", pfz_cpp_preset },
	{ "rust", pfz_rust_preset },
	{ 0 },
};

const struct pfz_shipped pfz_category_sets[] = {
	{ "general", pfz_general_categories },
	{ "pharo", pfz_pharo_categories },
	{ 0 },
};

const char *pfz_preset_name(size_t index)
{
	return index < PFZ_COUNT(pfz_presets) ? pfz_presets[index].name : NULL;
}

const char *pfz_category_set_name(size_t index)
{
	return index < PFZ_COUNT(pfz_category_sets) ? pfz_category_sets[index].name : NULL;
}

const char *pfz_shipped_text(const struct pfz_shipped *table, const char *name)
{
	while (table->name && strcmp(table->name, name) != 0)
		table++;
	return table->text;
}

bool pfz_shipped_hint(const struct pfz_shipped *table, const char *path, struct pfz_error *err)
{
	if (err->code != PFZ_IO || access(path, F_OK) == 0)
		return false;
	AUTO_BUF struct pfz_buf names = { 0 };
	for (; table->name; table++)
		pfz_buf_printf(&names, "%s%s", names.len ? ", " : "", table->name);
	return pfz_hint(err, "give a file's path, or one of these names: %s", pfz_buf_text(&names));
}
