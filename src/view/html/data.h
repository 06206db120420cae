// The HTML report: one page that holds its style, its script and the profile.
//
// page.c joins the page from the other files here. data.c, about.c and lines.c write the JSON
// object that the script reads, and data.js describes each member of it. main.js starts the script.
#ifndef PFZ_VIEW_HTML_DATA_H
#define PFZ_VIEW_HTML_DATA_H

#include "base/json.h"
#include "view/view.h"

// Each of these writes one member of the object.
void pfz_html_about(struct pfz_json *json, const struct pfz_view_input *in,
		    const struct pfz_side *side);
// What was done to make the sides comparable.
void pfz_html_reductions(struct pfz_json *json, const struct pfz_view_input *in);
bool pfz_html_passages(struct pfz_json *json, const struct pfz_view_input *in,
		       struct pfz_error *err);

// An array of two texts.
static inline void pfz_html_pair(struct pfz_json *json, const char *key, const char *first,
				 const char *second)
{
	pfz_json_array(json, key);
	pfz_json_text(json, NULL, first);
	pfz_json_text(json, NULL, second);
	pfz_json_end(json);
}

#endif
