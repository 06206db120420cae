// The JSON object that the report's script reads. data.js describes each member.
#ifndef PFZ_VIEW_HTML_DATA_H
#define PFZ_VIEW_HTML_DATA_H

#include "view/view.h"

pfz_view_writer pfz_html_data;
// Its member "about" for one side, with a comma after it.
bool pfz_html_about(const struct pfz_view_input *in, const struct pfz_side *side,
		    struct pfz_buf *out, struct pfz_error *err);
// Its member "reductions", likewise: what was done to make the sides comparable.
void pfz_html_reductions(const struct pfz_view_input *in, struct pfz_buf *out);

#endif
