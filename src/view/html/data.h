// The HTML report: one page that holds its style, its script and the profile.
//
// page.c joins the page from the other files here. data.c, about.c and lines.c write the JSON
// object that the script reads, and data.js describes each member of it. main.js starts the script.
#ifndef PFZ_VIEW_HTML_DATA_H
#define PFZ_VIEW_HTML_DATA_H

#include "base/json.h"
#include "view/view.h"

#define PFZ_HTML_STATES (PFZ_STATE_IDLE + 1)

// Each of these writes members of the object.
void pfz_html_about(struct pfz_json *json, const struct pfz_view_input *in,
		    const struct pfz_side *side);
// The options and the warnings that bear on the figures.
void pfz_html_caveats(struct pfz_json *json, const struct pfz_view_input *in);
// The source lines of one side, if it has any.
bool pfz_html_lines(struct pfz_json *json, const struct pfz_view_input *in, size_t index,
		    struct pfz_error *err);

// The state of each stack of `profile`, for free(). That is either the side's source or its
// selected stacks, and both are judged in the source, so a matcher changes no verdict.
enum pfz_state *pfz_html_states(const struct pfz_side *side, const struct pfz_profile *profile);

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
