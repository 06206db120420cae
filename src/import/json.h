// Reading the wanted parts of a JSON text of any size, as it streams past.
//
// The caller numbers the places that it cares for, and a table says how each is reached from
// another. All else is parsed and forgotten, so what a file holds there never meets the reader.
#ifndef PFZ_IMPORT_JSON_H
#define PFZ_IMPORT_JSON_H

#include "base/span.h"
#include "import/reader.h"

#define PFZ_JSON_TOP 0 // the place that holds the whole text

enum pfz_json_kind {
	PFZ_JSON_OBJECT,
	PFZ_JSON_ARRAY,
	PFZ_JSON_SCALAR,
};

// The rows of one `from` stand together, and a row of zeros ends the table. A member of another
// kind than its row's is passed over; in an array, that is damage. An array may have two rows, of
// which only the first can be for scalars.
struct pfz_json_step {
	uint8_t from;
	const char *key; // NULL for each item of an array
	enum pfz_json_kind kind;
	uint8_t to;
};

// An error of a function here gets the byte put before it.
struct pfz_json_reader {
	const struct pfz_json_step *steps;
	void *state;
	bool (*open)(void *state, unsigned place, struct pfz_error *err);
	bool (*close)(void *state, unsigned place, struct pfz_error *err);
	// A string's contents or a number's digits; empty for true, false and null.
	bool (*scalar)(void *state, unsigned place, struct span text, struct pfz_error *err);
};

// An array that is the whole text may lack its closing bracket.
bool pfz_json_read(struct pfz_source *source, const struct pfz_read_options *options,
		   const struct pfz_json_reader *reader, struct pfz_error *err);

// Appends `head` to `out` as UTF-8 without white space, for a sniffer.
void pfz_json_squeeze(struct cursor head, struct pfz_buf *out);

#endif
