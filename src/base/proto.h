// Protobuf's wire format, as far as pprof and simpleperf use it.
#ifndef PFZ_BASE_PROTO_H
#define PFZ_BASE_PROTO_H

#include "base/cursor.h"
#include "base/error.h"

struct pfz_proto_field {
	uint64_t number;
	bool has_bytes;
	uint64_t value;
	struct cursor bytes;
};

// False at the end, and on damage, which also spoils `message`.
bool pfz_proto_next(struct cursor *message, struct pfz_proto_field *field);

#define PFZ_PROTO_NUMBERS 8

// A small message's plain numbers, by field; those that are absent are 0.
struct pfz_proto_numbers {
	uint64_t of[PFZ_PROTO_NUMBERS];
};

bool pfz_proto_read_numbers(struct cursor message, struct pfz_proto_numbers *numbers);

struct pfz_proto_list {
	uint64_t *at;
	size_t len, cap;
};

// Replaces `list` with the numbers of a repeated field, packed or not.
bool pfz_proto_read_list(struct cursor message, uint64_t number, struct pfz_proto_list *list,
			 struct pfz_error *err);

#endif
