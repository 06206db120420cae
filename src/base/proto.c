#include "base/proto.h"

#include "base/limits.h"
#include "base/vec.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5,
};

bool pfz_proto_next(struct cursor *message, struct pfz_proto_field *field)
{
	if (!cursor_left(message))
		return false;
	uint64_t tag = cursor_uleb(message);
	*field = (struct pfz_proto_field){ .number = tag >> 3, .bytes = cursor_of(NULL, 0, false) };
	switch (field->number ? tag & 7 : UINT64_MAX) {
	case WIRE_VARINT:
		field->value = cursor_uleb(message);
		break;
	case WIRE_FIXED64:
		field->value = cursor_u64(message);
		break;
	case WIRE_FIXED32:
		field->value = cursor_u32(message);
		break;
	case WIRE_BYTES:
		field->has_bytes = true;
		field->value = cursor_uleb(message);
		field->bytes = cursor_split(message, field->value);
		break;
	default:
		cursor_spoil(message);
	}
	return !message->bad;
}

bool pfz_proto_read_numbers(struct cursor message, struct pfz_proto_numbers *numbers)
{
	struct pfz_proto_field field;
	*numbers = (struct pfz_proto_numbers){ 0 };
	while (pfz_proto_next(&message, &field))
		if (field.number < PFZ_PROTO_NUMBERS && !field.has_bytes)
			numbers->of[field.number] = field.value;
	return !message.bad;
}

static bool append(struct pfz_proto_list *list, uint64_t value, struct pfz_error *err)
{
	if (list->len == PFZ_MAX_DEPTH)
		return pfz_fail(err, PFZ_LIMIT, "a list is past the limit of %u entries",
				PFZ_MAX_DEPTH);
	VEC_PUSH(list, value);
	return true;
}

bool pfz_proto_read_list(struct cursor message, uint64_t number, struct pfz_proto_list *list,
			 struct pfz_error *err)
{
	struct pfz_proto_field field;
	list->len = 0;
	while (pfz_proto_next(&message, &field)) {
		if (field.number != number)
			continue;
		if (!field.has_bytes && !append(list, field.value, err))
			return false;
		while (cursor_left(&field.bytes))
			if (!append(list, cursor_uleb(&field.bytes), err))
				return false;
		if (field.bytes.bad)
			cursor_spoil(&message);
	}
	if (!message.bad)
		return true;
	pfz_error_set(err, PFZ_CORRUPT, "a field is broken");
	return pfz_hint(err, "save the profiler's output again, whole and unedited");
}
