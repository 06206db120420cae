#include "engine/records/simpleperf.h"

#include "base/proto.h"
#include "profile/module.h"

#define NO_OFFSET UINT64_MAX

enum file_type {
	FILE_KERNEL,
	FILE_KERNEL_MODULE,
	FILE_ELF,
	FILE_DEX,
	FILE_SYMBOL_MAP
};

void perf_simpleperf_fini(struct perf_simpleperf *simpleperf)
{
	for (size_t i = 0; i < simpleperf->files.len; i++) {
		pfz_symbols_fini(&simpleperf->files.at[i]->names.symbols);
		free(simpleperf->files.at[i]);
	}
	free(simpleperf->files.at);
	pfz_intern_fini(&simpleperf->paths);
	pfz_map_fini(&simpleperf->by_number);
	pfz_buf_fini(&simpleperf->joined);
}

// The index of the file at `path`, which is added if it is new.
static uint32_t file_at(struct perf_simpleperf *simpleperf, const char *path, size_t len)
{
	uint32_t index = pfz_intern_add(&simpleperf->paths, path, strnlen(path, len));
	if (index == simpleperf->files.len)
		VEC_PUSH(&simpleperf->files, pfz_array(1, sizeof(struct perf_embedded)));
	return index;
}

// `offset` is where in the file, or in a kernel module's map, the lowest address of code is.
static void set_layout(struct perf_simpleperf *simpleperf, uint32_t index, uint64_t type,
		       uint64_t lowest, uint64_t offset)
{
	struct perf_embedded *file = simpleperf->files.at[index];
	file->interpreted = type == FILE_DEX;
	file->absolute =
		type == FILE_SYMBOL_MAP ||
		(type == FILE_ELF && pfz_path_is_jit(pfz_intern_text(&simpleperf->paths, index)));
	file->from_map_start = type == FILE_ELF && offset == NO_OFFSET;
	if (!file->absolute && (type == FILE_ELF || type == FILE_KERNEL_MODULE))
		file->names.bias = lowest - (offset == NO_OFFSET ? 0 : offset);
}

static void read_packed_file(struct perf_simpleperf *simpleperf, struct cursor in)
{
	const char *path = cursor_string(&in);
	uint32_t index = file_at(simpleperf, path, strlen(path)), type = cursor_u32(&in);
	uint64_t lowest = cursor_u64(&in);

	for (uint32_t count = cursor_u32(&in); count && !in.bad; count--) {
		uint64_t address = cursor_u64(&in), size = cursor_u32(&in);
		const char *name = cursor_string(&in);
		if (!in.bad)
			pfz_symbols_add_copy(&simpleperf->files.at[index]->names.symbols, address,
					     size, name, strlen(name));
	}
	set_layout(simpleperf, index, type, lowest,
		   cursor_left(&in) >= 8 ? cursor_u64(&in) : NO_OFFSET);
}

static struct cursor bytes_of(struct cursor message, uint64_t number)
{
	for (struct pfz_proto_field field; pfz_proto_next(&message, &field);)
		if (field.number == number)
			return field.bytes;
	return cursor_of(NULL, 0, false);
}

// Fields: 1 path, 2 type, 3 lowest address, 4 symbols (1 address, 2 size, 3 name), and for an ELF
// file 6 or a kernel module 7 (1 offset).
static void read_protobuf_file(struct perf_simpleperf *simpleperf, struct cursor in)
{
	struct cursor path = bytes_of(in, 1);
	uint32_t index = file_at(simpleperf, (const char *)path.base, path.len);

	struct pfz_proto_numbers file, inner;
	pfz_proto_read_numbers(in, &file);
	pfz_proto_read_numbers(bytes_of(in, file.of[2] == FILE_ELF ? 6 : 7), &inner);
	set_layout(simpleperf, index, file.of[2], file.of[3], inner.of[1]);
	for (struct pfz_proto_field field; pfz_proto_next(&in, &field);) {
		struct cursor name = bytes_of(field.bytes, 3);
		if (field.number == 4 && pfz_proto_read_numbers(field.bytes, &inner))
			pfz_symbols_add_copy(&simpleperf->files.at[index]->names.symbols,
					     inner.of[1], inner.of[2], (const char *)name.base,
					     name.len);
	}
}

// Lines of "name,type,config".
static void read_event_types(struct perf_attrs *attrs, const char *text)
{
	for (size_t len, lines = 0; *text && lines < PFZ_MAX_EVENTS;
	     text += len + (text[len] == '\n'), lines++) {
		len = strcspn(text, "\n");
		size_t name_len = strcspn(text, ",\n");
		char *end;
		uint64_t type =
			name_len < len ? strtoull(text + name_len + 1, &end, 10) : UINT64_MAX;
		uint64_t config =
			name_len < len && *end == ',' ? strtoull(end + 1, NULL, 10) : UINT64_MAX;
		for (size_t i = 0; i < attrs->all.len; i++)
			if (attrs->all.at[i]->type == type && attrs->all.at[i]->config == config)
				perf_attr_name(attrs->all.at[i], cursor_of(text, name_len, false));
	}
}

static void read_meta(struct perf_facts *facts, struct perf_attrs *attrs, struct cursor in)
{
	for (bool named = false; cursor_left(&in);) {
		const char *key = cursor_string(&in), *value = cursor_string(&in);
		if (strcmp(key, "event_type_info") == 0 && !named) {
			read_event_types(attrs, value);
			named = true;
		} else if (strcmp(key, "system_wide_collection") == 0) {
			facts->says_narrow = strcmp(value, "false") == 0;
			facts->says_wide |= !facts->says_narrow;
		}
	}
}

void perf_simpleperf_feature(struct perf_simpleperf *simpleperf, struct perf_facts *facts,
			     struct perf_attrs *attrs, unsigned feature, struct cursor in)
{
	if (feature != FEATURE_SIMPLEPERF_FILES && feature != FEATURE_SIMPLEPERF_FILES2 &&
	    feature != FEATURE_SIMPLEPERF_META)
		return;
	facts->simpleperf = true;
	if (feature == FEATURE_SIMPLEPERF_META) {
		read_meta(facts, attrs, in);
		return;
	}
	while (cursor_left(&in)) {
		struct cursor file = cursor_split(&in, cursor_u32(&in));
		if (feature == FEATURE_SIMPLEPERF_FILES)
			read_packed_file(simpleperf, file);
		else
			read_protobuf_file(simpleperf, file);
	}
}

static void take_numbered(struct perf_simpleperf *simpleperf, uint32_t type, struct cursor in)
{
	uint64_t first = cursor_u64(&in), second = cursor_u64(&in), third = cursor_u64(&in);
	const char *name = cursor_string(&in);
	if (in.bad)
		return;
	if (type == RECORD_SYMBOL) { // address, size and the file's number
		uint32_t index = pfz_map_get(&simpleperf->by_number, third);
		if (index != PFZ_NONE)
			pfz_symbols_add_copy(&simpleperf->files.at[index]->names.symbols, first,
					     second, name, strlen(name));
		return;
	}
	uint32_t index = file_at(simpleperf, name, strlen(name)); // type, number and lowest address
	set_layout(simpleperf, index, first, third, NO_OFFSET);
	pfz_map_put(&simpleperf->by_number, second, index);
}

static bool take_whole(struct perf_simpleperf *simpleperf, struct perf_attrs *attrs,
		       struct pfz_kernel *kernel, uint32_t type, struct cursor in,
		       struct pfz_error *err)
{
	if (type == RECORD_DSO || type == RECORD_SYMBOL)
		take_numbered(simpleperf, type, in);
	if (type == RECORD_KERNEL_SYMBOLS && !kernel->given) {
		struct cursor text = cursor_split(&in, cursor_u32(&in));
		AUTO_SOURCE struct pfz_source source;
		pfz_source_from_memory(&source, text.base, text.len, "");
		return pfz_kernel_give(kernel, &source, err);
	}
	for (uint64_t count = type == RECORD_EVENT_ID ? cursor_u64(&in) : 0;
	     count && cursor_left(&in) >= 16; count--) {
		uint64_t index = cursor_u64(&in), id = cursor_u64(&in);
		if (index < attrs->all.len)
			pfz_map_put(&attrs->by_id, id, (uint32_t)index);
	}
	return true;
}

bool perf_simpleperf_record(struct perf_simpleperf *simpleperf, struct perf_attrs *attrs,
			    struct pfz_kernel *kernel, const struct perf_record *record,
			    struct pfz_error *err)
{
	struct pfz_buf *joined = &simpleperf->joined;
	if (record->type == RECORD_SPLIT) {
		if (joined->len < PFZ_MAX_INFLATED)
			pfz_buf_add(joined, record->body.base, record->body.len);
		return true;
	}
	if (record->type != RECORD_SPLIT_END)
		return take_whole(simpleperf, attrs, kernel, record->type, record->body, err);
	struct cursor in = cursor_of(joined->data, joined->len, record->body.big);
	uint32_t type = cursor_u32(&in);
	cursor_u32(&in); // its size
	bool ok = take_whole(simpleperf, attrs, kernel, type, in, err);
	pfz_buf_fini(joined);
	return ok;
}

void perf_simpleperf_finish(struct perf_simpleperf *simpleperf)
{
	for (size_t i = 0; i < simpleperf->files.len; i++)
		pfz_symbols_finish(&simpleperf->files.at[i]->names.symbols);
}

const struct perf_embedded *perf_simpleperf_find(const struct perf_simpleperf *simpleperf,
						 const char *path)
{
	uint32_t index = pfz_intern_find(&simpleperf->paths, path, strlen(path));
	// Each piece of a JIT's cache is mapped as "path:offset-end", and listed under the path.
	const char *colon = strrchr(path, ':');
	if (index == PFZ_NONE && colon && pfz_path_is_jit(path))
		index = pfz_intern_find(&simpleperf->paths, path, (size_t)(colon - path));
	return index < simpleperf->files.len && simpleperf->files.at[index]->names.symbols.all.len
		       ? simpleperf->files.at[index]
		       : NULL;
}
