// Writing JSON, value by value.
//
// Every function takes the value's `key`. It is NULL for an item of an array and for the outermost
// value. The writer supplies the commas. Keys are written as they are, so they must be plain text.
#ifndef PFZ_BASE_JSON_H
#define PFZ_BASE_JSON_H

#include "base/escape.h"

// Set the first three members as needed, and leave the rest zero.
struct pfz_json {
	struct pfz_buf *out;
	// One of base/escape.h, which turns any bytes into UTF-8. NULL is pfz_escape_visible().
	void (*escape)(struct pfz_buf *out, const char *text);
	// Each value gets a line of its own. Otherwise the text is compact, and is safe inside an
	// HTML script element.
	bool indented;

	unsigned depth;
	uint64_t in_array; // a bit for each level that is open, the innermost lowest
	bool has_value;	   // the innermost level needs a comma before its next value
	bool breaks_line;  // see pfz_json_break_line()
};

void pfz_json_object(struct pfz_json *json, const char *key);
void pfz_json_array(struct pfz_json *json, const char *key);
// Closes the innermost object or array.
void pfz_json_end(struct pfz_json *json);
// In compact text, starts a new line before the next value or closing bracket.
void pfz_json_break_line(struct pfz_json *json);

// A `text` of NULL is written as null.
void pfz_json_text(struct pfz_json *json, const char *key, const char *text);
void pfz_json_number(struct pfz_json *json, const char *key, uint64_t number);
// With six significant digits, and always a point or an exponent.
void pfz_json_real(struct pfz_json *json, const char *key, double number);
void pfz_json_flag(struct pfz_json *json, const char *key, bool flag);
// Starts a value that the caller appends to the returned buffer.
struct pfz_buf *pfz_json_value(struct pfz_json *json, const char *key);

#endif
