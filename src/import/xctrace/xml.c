#include "import/xctrace/xctrace.h"

#include <expat.h>
#include <inttypes.h>

#include "base/escape.h"
#include "import/text.h"

struct document {
	const struct pfz_xml_handlers *handlers;
	void *state;
	struct pfz_error *err;
	XML_Parser parser;
	struct pfz_buf line;
	uint64_t last_line;
	size_t depth;
	bool failed, ended;
};

static void document_fini(struct document *document)
{
	XML_ParserFree(document->parser);
	pfz_buf_fini(&document->line);
}

static void stop_unless(struct document *document, bool ok)
{
	document->failed = !ok;
	if (!ok || document->ended)
		XML_StopParser(document->parser, XML_FALSE);
}

static void on_start(void *context, const char *tag, const char **attributes)
{
	struct document *document = context;
	document->depth++;
	if (!document->failed)
		stop_unless(document, document->handlers->begin(document->state, tag, attributes,
								document->err));
}

static void on_end(void *context, const char *tag PFZ_UNUSED)
{
	struct document *document = context;
	document->ended = !--document->depth;
	if (!document->failed)
		stop_unless(document, document->handlers->end(document->state, document->err));
}

static void on_text(void *context, const char *text, int len)
{
	struct document *document = context;
	document->handlers->text(document->state, (struct span){ text, (size_t)len });
}

static void on_doctype(void *context, const char *name PFZ_UNUSED, const char *system PFZ_UNUSED,
		       const char *public PFZ_UNUSED, int internal PFZ_UNUSED)
{
	struct document *document = context;
	stop_unless(document,
		    pfz_damaged(document->err, "a DOCTYPE is refused; profilers write none"));
}

// XML must be well-formed UTF-8, while names are bytes: one that is not becomes "?".
static void mend(struct span line, struct pfz_buf *mended)
{
	pfz_buf_cut(mended, 0);
	pfz_buf_add(mended, line.at, line.len);
	for (size_t at = 0, size; at < mended->len; at += size) {
		uint32_t point = (uint8_t)mended->data[at];
		size = point < 0x80 ? 1
				    : pfz_utf8_decode(mended->data + at, mended->len - at, &point);
		if (!size || (point < ' ' && point != '\t')) {
			mended->data[at] = '?';
			size = 1;
		}
	}
	pfz_buf_putc(mended, '\n');
}

static bool read_line(struct pfz_text_input *in, void *state, struct pfz_error *err)
{
	struct document *document = state;
	struct span line = span_trim(in->line);
	in->started |= span_starts(line, "<");
	document->last_line = in->lines.number;
	if (document->ended && span_starts(line, "<"))
		return pfz_text_refuse(in, in->lines.number, err);
	if (!in->started || document->ended)
		return !line.len || pfz_text_skip(in);
	// Only a weight is read from the text between tags.
	if (line.len && !span_find(line, "<") && !span_find(line, ">") && !span_find(line, "=\"") &&
	    !span_all(line, is_digit))
		pfz_text_skip(in);
	mend(line, &document->line);

	if (XML_Parse(document->parser, document->line.data, (int)document->line.len, XML_FALSE) ==
		    XML_STATUS_OK ||
	    document->failed || document->ended)
		return !document->failed;
	if (XML_GetErrorCode(document->parser) == XML_ERROR_NO_MEMORY)
		pfz_out_of_memory();
	pfz_damaged(err, XML_ErrorString(XML_GetErrorCode(document->parser)));
	return pfz_within(err, "the XML is damaged");
}

static bool finish_document(struct document *document, struct pfz_error *err)
{
	if (!document->ended)
		XML_Parse(document->parser, "", 0,
			  XML_TRUE); // expat may have put off the last tags
	if (!document->failed && !document->ended)
		pfz_damaged(err, "the XML is cut short");
	if (document->failed || !document->ended)
		return pfz_within(err, "line %" PRIu64, document->last_line);
	return true;
}

bool pfz_xml_read(struct pfz_source *source, const struct pfz_read_options *options,
		  struct pfz_profile *into, const struct pfz_xml_handlers *handlers, void *state,
		  struct pfz_error *err)
{
	AUTO(document_fini)
	struct document document = { handlers, state, err,
				     pfz_require_memory(XML_ParserCreate("UTF-8")) };

	XML_SetUserData(document.parser, &document);
	XML_SetElementHandler(document.parser, on_start, on_end);
	XML_SetCharacterDataHandler(document.parser, on_text);
	XML_SetStartDoctypeDeclHandler(document.parser, on_doctype);
	return pfz_text_read(source, options, into, "XML", read_line, &document, err) &&
	       finish_document(&document, err);
}
