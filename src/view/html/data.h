// The JSON object that the report's script reads. data.js describes each member.
#ifndef PFZ_VIEW_HTML_DATA_H
#define PFZ_VIEW_HTML_DATA_H

#include "view/view.h"

pfz_view_writer pfz_html_data;

#endif
