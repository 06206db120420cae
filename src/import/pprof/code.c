#include "import/pprof/pprof.h"

#include "engine/resolve.h"
#include "import/imported.h"
#include "import/locations.h"
#include "profile/locations.h"

#define MAX_ENTRIES (4U << 20) // in each table
#define MAX_CALLS (512U << 20) // frames in all samples, since one byte can name thousands
#define MAX_MAPPINGS 65536U
#define MAX_BUILD_ID 128

enum {
	ID = 1,
	MAPPING_START = 2,
	MAPPING_LIMIT = 3,
	MAPPING_OFFSET = 4,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	FUNCTION_NAME = 2,
	FUNCTION_SYSTEM_NAME = 3,
	FUNCTION_FILE = 4,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,
};

struct pfz_pprof_function {
	uint32_t name; // in `strings`
	uint32_t file; // the profile's string, where lines are wanted
};

struct pfz_pprof_mapping {
	uint64_t start, limit, offset;
	struct span build_id;
	uint32_t module;
	uint32_t file; // the resolver's, or PFZ_NONE until it is needed
};

struct pfz_pprof_location {
	uint32_t first, count; // in `frames`; with none, `file` and `offset` give its code
	uint32_t file;
	uint64_t offset;
};

void pfz_pprof_code_fini(struct pfz_pprof_code *code)
{
	free(code->strings.at);
	free(code->mappings.at);
	free(code->functions.at);
	free(code->locations.at);
	free(code->frames.at);
	pfz_map_fini(&code->mapping_ids);
	pfz_map_fini(&code->function_ids);
	pfz_map_fini(&code->location_ids);
	pfz_map_fini(&code->frame_ids);
	pfz_resolver_free(code->resolver);
}

static bool has_room(size_t len, struct pfz_error *err)
{
	return len < MAX_ENTRIES ||
	       pfz_fail(err, PFZ_LIMIT, "a table is past the limit of %u entries", MAX_ENTRIES);
}

// Reads the numbers of the message that becomes entry `index` of a table.
static bool enter(struct pfz_map *ids, size_t index, struct cursor message,
		  struct pfz_proto_numbers *fields, struct pfz_error *err)
{
	if (!pfz_proto_read_numbers(message, fields))
		return pfz_damaged(err, "a field is broken");
	if (pfz_map_get(ids, fields->of[ID]) != PFZ_NONE)
		return pfz_damaged(err, "an id is given twice");
	pfz_map_put(ids, fields->of[ID], (uint32_t)index);
	return has_room(index, err);
}

bool pfz_pprof_add_string(struct pfz_pprof_code *code, struct cursor message, struct pfz_error *err)
{
	struct span text = { (const char *)message.base, message.len };
	if (text.len > PFZ_MAX_NAME_LENGTH)
		return pfz_fail(err, PFZ_LIMIT, "a string is past the limit of %u bytes",
				PFZ_MAX_NAME_LENGTH);
	pfz_import_note_paths(code->profile, text);
	VEC_PUSH(&code->strings, text);
	return has_room(code->strings.len - 1, err);
}

bool pfz_pprof_string(const struct pfz_pprof_code *code, uint64_t index, struct span *text,
		      struct pfz_error *err)
{
	if (index >= code->strings.len)
		return pfz_damaged(err, "a string is missing");
	*text = code->strings.at[index];
	return true;
}

bool pfz_pprof_add_mapping(struct pfz_pprof_code *code, struct cursor message,
			   struct pfz_error *err)
{
	struct pfz_proto_numbers fields;
	struct pfz_pprof_mapping mapping = { .file = PFZ_NONE };
	struct span path;
	if (code->mappings.len == MAX_MAPPINGS)
		return pfz_fail(err, PFZ_LIMIT, "the mappings are past the limit of %u",
				MAX_MAPPINGS);
	if (!enter(&code->mapping_ids, code->mappings.len, message, &fields, err) ||
	    !pfz_pprof_string(code, fields.of[MAPPING_FILE], &path, err) ||
	    !pfz_pprof_string(code, fields.of[MAPPING_BUILD_ID], &mapping.build_id, err))
		return false;
	mapping.start = fields.of[MAPPING_START];
	mapping.limit = fields.of[MAPPING_LIMIT];
	mapping.offset = fields.of[MAPPING_OFFSET];
	if (code->mappings.len) {
		mapping.module = pfz_import_module(code->profile, path, 0);
	} else {
		mapping.module = pfz_import_unix_module(code->profile, path);
		struct pfz_module first = code->profile->modules.at[mapping.module];
		code->program = first.flags & PFZ_MODULE_PROGRAM ? first.name : PFZ_NO_TEXT;
	}
	VEC_PUSH(&code->mappings, mapping);
	return true;
}

bool pfz_pprof_add_function(struct pfz_pprof_code *code, struct cursor message,
			    struct pfz_error *err)
{
	struct pfz_proto_numbers fields;
	struct span name;
	if (!enter(&code->function_ids, code->functions.len, message, &fields, err))
		return false;
	uint64_t index = fields.of[fields.of[FUNCTION_NAME] ? FUNCTION_NAME : FUNCTION_SYSTEM_NAME];
	struct pfz_pprof_function function = { .name = (uint32_t)index };
	if (code->options->lines && fields.of[FUNCTION_FILE] < code->strings.len)
		function.file =
			pfz_location_in_file(
				code->profile,
				pfz_import_source_path(code->strings.at[fields.of[FUNCTION_FILE]]),
				0)
				.file;
	VEC_PUSH(&code->functions, function);
	return pfz_pprof_string(code, index, &name, err);
}

// Many lines name one function, whose name may be long, so its frame is worked out once.
static uint32_t frame_of(struct pfz_pprof_code *code, uint32_t function, uint32_t module,
			 bool inlined)
{
	uint32_t name = code->functions.at[function].name;
	uint64_t key = pfz_pair(name * 2 + inlined, module);
	uint32_t frame = pfz_map_get(&code->frame_ids, key);
	if (frame != PFZ_NONE)
		return frame;
	frame = pfz_import_frame(code->profile, code->strings.at[name], module,
				 inlined ? PFZ_FRAME_INLINE : 0);
	pfz_map_put(&code->frame_ids, key, frame);
	return frame;
}

static uint32_t frame_at(struct pfz_pprof_code *code, uint32_t function, uint64_t line,
			 uint32_t module, bool inlined)
{
	uint32_t frame = frame_of(code, function, module, inlined);
	struct pfz_source_location source = { .file = code->functions.at[function].file,
					      .line = line <= PFZ_MAX_SOURCE_LINE ? (uint32_t)line
										  : 0 };
	return source.file == PFZ_NO_TEXT ? frame : pfz_frame_at(code->profile, frame, source, 0);
}

// All the lines of a location but its last are inlined.
static bool add_lines(struct pfz_pprof_code *code, struct cursor message, uint32_t module,
		      struct pfz_error *err)
{
	struct pfz_proto_field field;
	struct pfz_proto_numbers line = { 0 };
	uint32_t function = PFZ_NONE;
	while (pfz_proto_next(&message, &field)) {
		if (field.number != LOCATION_LINE)
			continue;
		if (function != PFZ_NONE && !code->options->no_inline)
			VEC_PUSH(&code->frames,
				 frame_at(code, function, line.of[LINE_NUMBER], module, true));
		if (!pfz_proto_read_numbers(field.bytes, &line))
			return pfz_damaged(err, "a field is broken");
		function = pfz_map_get(&code->function_ids, line.of[LINE_FUNCTION]);
		if (function == PFZ_NONE && line.of[LINE_FUNCTION])
			return pfz_damaged(err, "a function is missing");
	}
	if (function != PFZ_NONE)
		VEC_PUSH(&code->frames,
			 frame_at(code, function, line.of[LINE_NUMBER], module, false));
	return true;
}

static bool open_mapping(struct pfz_pprof_code *code, struct pfz_pprof_mapping *mapping,
			 struct pfz_error *err)
{
	if (mapping->file != PFZ_NONE)
		return true;
	if (!code->resolver)
		code->resolver = pfz_resolver_new(code->options, code->profile, err);
	if (!code->resolver)
		return false;
	char build_id[MAX_BUILD_ID + 1] = "";
	if (span_all(mapping->build_id, is_hex) && mapping->build_id.len <= MAX_BUILD_ID)
		for (size_t i = 0; i < mapping->build_id.len; i++)
			build_id[i] = (char)(mapping->build_id.at[i] | 0x20);
	struct pfz_module module = code->profile->modules.at[mapping->module];
	mapping->file = pfz_resolver_mapped(code->resolver, pfz_text(code->profile, module.path),
					    *build_id ? build_id : NULL, 0,
					    module.flags & PFZ_MODULE_PROGRAM);
	return true;
}

// An address is looked up only where it lies in a file's mapping.
static bool add_address(struct pfz_pprof_code *code, struct pfz_pprof_mapping *mapping,
			uint64_t address, struct pfz_pprof_location *location,
			struct pfz_error *err)
{
	bool inside = mapping && address >= mapping->start && address < mapping->limit;
	uint32_t module = inside ? mapping->module : PFZ_NO_MODULE;
	const struct pfz_module *file = &code->profile->modules.at[module];
	if (inside && file->path != PFZ_NO_TEXT && !(file->flags & PFZ_MODULE_KERNEL)) {
		if (!open_mapping(code, mapping, err))
			return false;
		location->file = mapping->file;
		location->offset = address - mapping->start + mapping->offset;
		return true;
	}
	VEC_PUSH(&code->frames, pfz_profile_unnamed(code->profile, module, PFZ_NO_START));
	return true;
}

bool pfz_pprof_add_location(struct pfz_pprof_code *code, struct cursor message,
			    struct pfz_error *err)
{
	struct pfz_proto_numbers fields;
	struct pfz_pprof_location location = { .first = (uint32_t)code->frames.len };
	if (!enter(&code->location_ids, code->locations.len, message, &fields, err))
		return false;
	uint32_t index = pfz_map_get(&code->mapping_ids, fields.of[LOCATION_MAPPING]);
	struct pfz_pprof_mapping *mapping = index == PFZ_NONE ? NULL : &code->mappings.at[index];
	if (!add_lines(code, message, mapping ? mapping->module : PFZ_NO_MODULE, err))
		return false;
	if (code->frames.len == location.first &&
	    !add_address(code, mapping, fields.of[LOCATION_ADDRESS], &location, err))
		return false;
	location.count = (uint32_t)code->frames.len - location.first;
	VEC_PUSH(&code->locations, location);
	return true;
}

bool pfz_pprof_call(struct pfz_pprof_code *code, uint64_t location, uint32_t *node,
		    struct pfz_error *err)
{
	uint32_t index = pfz_map_get(&code->location_ids, location);
	if (index == PFZ_NONE)
		return pfz_damaged(err, "a location is missing");
	const struct pfz_pprof_location *entry = &code->locations.at[index];
	code->calls += entry->count;
	if (code->calls > MAX_CALLS)
		return pfz_fail(err, PFZ_LIMIT, "the samples are past the limit of %u frames",
				MAX_CALLS);
	if (!entry->count)
		*node = pfz_resolver_call(code->resolver, *node, entry->file, entry->offset);
	for (uint32_t i = entry->count; i--;)
		*node = pfz_profile_node(code->profile, *node, code->frames.at[entry->first + i]);
	return true;
}
