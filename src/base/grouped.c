#include "base/grouped.h"

void pfz_buf_grouped(struct pfz_buf *buf, uint64_t value)
{
	uint64_t scale = 1;
	while (value / scale >= 1000)
		scale *= 1000;
	pfz_buf_number(buf, value / scale);
	while (scale /= 1000)
		pfz_buf_printf(buf, ",%03u", (unsigned)(value / scale % 1000));
}
