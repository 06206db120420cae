// A name as text inside another language. Each function first makes it visible (base/escape.h).
#ifndef PFZ_VIEW_QUOTE_H
#define PFZ_VIEW_QUOTE_H

#include "base/buf.h"

// Text for an XML or HTML element. Past `columns` of a monospaced font, it ends in an ellipsis.
void pfz_quote_xml(struct pfz_buf *out, const char *text, size_t columns);
// A PostgreSQL literal that reads the same whatever standard_conforming_strings says.
void pfz_quote_sql(struct pfz_buf *out, const char *text);

#endif
