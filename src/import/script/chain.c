#include "import/script/script.h"

#include "import/imported.h"
#include "import/locations.h"
#include "import/vetting.h"
#include "profile/entry.h"
#include "profile/locations.h"

// Past this, the lines seen so far are forgotten, so that memory never follows the input's length.
#define MAX_CACHED_BYTES ((size_t)24 << 20)
#define MAX_CACHED_LINES (1U << 18)

#define SHORTCUT_BITS 15

struct pfz_script_shortcut {
	const char *text;
	uint32_t len, id;
};

static void forget_lines(struct pfz_script_chain *chain)
{
	pfz_intern_fini(&chain->lines);
	pfz_intern_fini(&chain->paths);
	free(TAKE(chain->shortcuts));
	chain->sites.len = chain->site_frames.len = chain->modules.len = 0;
}

// An input that makes these collide only loses the shortcut.
static size_t shortcut_of(struct span text)
{
	uint64_t hash = text.len, word;
	for (size_t at = 0; at + sizeof(word) <= text.len; at += sizeof(word)) {
		memcpy(&word, text.at + at, sizeof(word));
		hash = (hash << 7 | hash >> 57) + word;
	}
	return (size_t)(pfz_hash_u64(hash) >> (64 - SHORTCUT_BITS));
}

static const struct pfz_script_site *recall(const struct pfz_script_chain *chain, struct span text)
{
	const struct pfz_script_shortcut *shortcut =
		chain->shortcuts ? &chain->shortcuts[shortcut_of(text)] : NULL;
	if (shortcut && shortcut->text &&
	    span_equal(text, (struct span){ shortcut->text, shortcut->len }))
		return &chain->sites.at[shortcut->id];
	return NULL;
}

void pfz_script_chain_fini(struct pfz_script_chain *chain)
{
	free(chain->frames.at);
	free(chain->sites.at);
	free(chain->site_frames.at);
	free(chain->modules.at);
	forget_lines(chain);
	pfz_map_fini(&chain->adopted);
}

bool pfz_script_chain_knows(const struct pfz_script_chain *chain, struct span site)
{
	return recall(chain, site) != NULL;
}

// Java's map agent spells inlined calls "Louter;::f->Linner;::g".
static bool drop_inlined_method(struct span *symbol, struct span *inner)
{
	struct span outer;
	if (!span_split_last(*symbol, "->", &outer, inner) || span_ends(outer, "operator") ||
	    !span_find(*inner, "::") || span_find(*inner, " "))
		return false;
	*symbol = outer;
	return true;
}

static uint32_t module_at(struct pfz_script_chain *chain, struct span path)
{
	uint32_t id = pfz_intern_add(&chain->paths, path.at, path.len);
	if (id < chain->modules.len)
		return chain->modules.at[id];
	uint32_t module = pfz_unvetted_module(chain->profile, path, 0);
	VEC_PUSH(&chain->modules, module);
	return module;
}

static void learn_site(struct pfz_script_chain *chain, struct span text)
{
	struct pfz_profile *profile = chain->profile;
	struct pfz_script_site site = { .first = (uint32_t)chain->site_frames.len };
	struct span symbol, module, inner;
	pfz_script_split_site(text, &symbol, &module);
	site.inlined = span_is(module, "inlined");
	if (!site.inlined)
		site.module = module_at(chain, module);
	uint32_t kind = profile->modules.at[site.module].flags;
	bool jit = kind & PFZ_MODULE_JIT;
	bool own = site.module != PFZ_NO_MODULE &&
		   !(kind & (PFZ_MODULE_SYSTEM | PFZ_MODULE_KERNEL | PFZ_MODULE_JIT));
	site.at_start = own && span_ends(symbol, "+0x0");
	site.calls = !site.inlined && !(kind & PFZ_MODULE_KERNEL) &&
		     (own || !span_starts(symbol, "[unknown]")) && !span_find(symbol, "restore") &&
		     !span_find(symbol, "sigreturn") && !span_find(symbol, "sigaction") &&
		     !span_find(symbol, "sigtramp");
	while (jit && drop_inlined_method(&symbol, &inner))
		if (!chain->no_inline)
			VEC_PUSH(&chain->site_frames,
				 pfz_import_frame(profile, inner, site.module, PFZ_FRAME_INLINE));
	VEC_PUSH(&chain->site_frames, pfz_import_frame(profile, symbol, site.module, 0));
	site.count = (uint32_t)chain->site_frames.len - site.first;
	site.at_start &=
		!pfz_starts_thread(pfz_frame_name(profile, chain->site_frames.at[site.first]));
	VEC_PUSH(&chain->sites, site);
}

static const struct pfz_script_site *find_site(struct pfz_script_chain *chain, struct span text)
{
	const struct pfz_script_site *known = recall(chain, text);
	if (known)
		return known;
	if (chain->lines.bytes > MAX_CACHED_BYTES || chain->sites.len > MAX_CACHED_LINES)
		forget_lines(chain);
	if (!chain->shortcuts)
		chain->shortcuts = pfz_array((size_t)1 << SHORTCUT_BITS, sizeof(*chain->shortcuts));
	uint32_t id = pfz_intern_add(&chain->lines, text.at, text.len);
	if (id == chain->sites.len)
		learn_site(chain, text);
	chain->shortcuts[shortcut_of(text)] =
		(struct pfz_script_shortcut){ pfz_intern_text(&chain->lines, id),
					      (uint32_t)text.len, id };
	return &chain->sites.at[id];
}

static uint32_t adopt(struct pfz_script_chain *chain, uint32_t frame, uint32_t module)
{
	struct pfz_profile *profile = chain->profile;
	uint32_t adopted = pfz_map_get(&chain->adopted, pfz_pair(frame, module));
	if (adopted != PFZ_NONE)
		return adopted;
	adopted = pfz_import_frame(profile, span_of(pfz_frame_name(profile, frame)), module,
				   PFZ_FRAME_INLINE);
	adopted = pfz_frame_at(profile, adopted, profile->frames.at[frame].location,
			       profile->frames.at[frame].flags & PFZ_LOCATION_FLAGS);
	pfz_map_put(&chain->adopted, pfz_pair(frame, module), adopted);
	return adopted;
}

// perf prints no module for an inlined function. It has that of the next line with its address.
static void settle_inlined(struct pfz_script_chain *chain, uint32_t module)
{
	size_t first = chain->frames.len - chain->inlined;
	if (chain->no_inline)
		chain->frames.len = first;
	for (size_t i = first; i < chain->frames.len; i++)
		chain->frames.at[i] = adopt(chain, chain->frames.at[i], module);
	chain->inlined = 0;
}

// Where no such line follows, the outermost one was the function itself under another name.
static void release_inlined(struct pfz_script_chain *chain)
{
	if (!chain->inlined)
		return;
	uint32_t outermost = chain->frames.at[--chain->frames.len];
	chain->inlined--;
	settle_inlined(chain, PFZ_NO_MODULE);
	chain->frames.at[chain->frames.len++] = outermost;
}

void pfz_script_chain_add(struct pfz_script_chain *chain, struct span address, struct span text)
{
	const struct pfz_script_site *site = find_site(chain, text);
	VEC_RESERVE(&chain->frames, chain->frames.len + site->count);
	if (chain->inlined || site->module == PFZ_NO_MODULE || chain->with_locations) {
		uint64_t previous = chain->address;
		span_hexadecimal(address, &chain->address);
		chain->repeats = chain->frames.len && chain->address == previous;
		if (chain->address != previous)
			release_inlined(chain);
		else if (site->module != PFZ_NO_MODULE)
			settle_inlined(chain, site->module);
	}
	for (uint32_t i = 0; i < site->count; i++)
		chain->frames.at[chain->frames.len++] = chain->site_frames.at[site->first + i];
	// What points at the very start of a symbol is data: the address of a variable, say.
	if (site->at_start && chain->expects_return)
		chain->frames.at[chain->frames.len - 1] =
			pfz_profile_marker(chain->profile, PFZ_MARK_UNKNOWN);
	chain->expects_return = site->calls;
	chain->inlined += site->inlined || chain->inlined;
	chain->may_be_inlined = site->module == PFZ_NO_MODULE;
}

void pfz_script_chain_mark_inlined(struct pfz_script_chain *chain)
{
	if (chain->may_be_inlined && !chain->inlined)
		chain->inlined = 1;
}

// perf gives inlined code that has no linkage name the name of its host. So one address comes twice
// with one name, and the first of its lines is that of a function which the text does not name.
static void doubt_callee(struct pfz_profile *profile, uint32_t *callee, uint32_t caller)
{
	struct pfz_frame inner = profile->frames.at[*callee];
	if (*callee != caller && inner.name == profile->frames.at[caller].name &&
	    inner.location.file != PFZ_NO_TEXT)
		*callee = pfz_frame_at(profile, *callee, inner.location, PFZ_FRAME_MAYBE_INLINED);
}

void pfz_script_chain_location(struct pfz_script_chain *chain, struct span text)
{
	if (!chain->with_locations || !chain->frames.len)
		return;
	struct span inside;
	text = span_trim(text);
	while (span_ends(text, ")") &&
	       span_drop_group(&text, &inside)) // "inlined", or a discriminator
		text = span_trim(text);
	uint32_t *frame = &chain->frames.at[chain->frames.len - 1];
	struct pfz_source_location location = pfz_import_location(chain->profile, text);
	if (location.file != PFZ_NO_TEXT && !pfz_has_location(&chain->profile->frames.at[*frame]))
		*frame = pfz_frame_at(chain->profile, *frame, location, 0);
	if (chain->repeats && chain->frames.len > 1)
		doubt_callee(chain->profile, frame - 1, *frame);
}

void pfz_script_chain_clear(struct pfz_script_chain *chain)
{
	chain->frames.len = chain->inlined = 0;
	chain->may_be_inlined = chain->expects_return = false;
}

uint32_t pfz_script_chain_finish(struct pfz_script_chain *chain)
{
	release_inlined(chain);
	uint32_t node = pfz_import_chain(chain->profile, chain->frames.at, chain->frames.len);
	pfz_script_chain_clear(chain);
	return node;
}
