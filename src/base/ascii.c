#include "base/ascii.h"

#define ALNUM (PFZ_WORD | PFZ_BASE64)

const uint8_t pfz_byte_classes[256] = {
	['0' ... '9'] = ALNUM | PFZ_DIGIT | PFZ_HEX,
	['a' ... 'f'] = ALNUM | PFZ_LOWER | PFZ_HEX,
	['g' ... 'z'] = ALNUM | PFZ_LOWER,
	['A' ... 'F'] = ALNUM | PFZ_UPPER | PFZ_HEX,
	['G' ... 'Z'] = ALNUM | PFZ_UPPER,
	['_'] = PFZ_WORD | PFZ_BASE64,
	['$'] = PFZ_WORD,
	['+'] = PFZ_BASE64,
	['-'] = PFZ_BASE64,
	['/'] = PFZ_BASE64,
	[0x80 ... 0xff] = PFZ_WORD,
};
