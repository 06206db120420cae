// One PostgreSQL transaction that adds a run to a table for Grafana.
#include "view/text_views.h"

#include <time.h>

#include "view/quote.h"

#define DEFAULT_TABLE "profiles"
#define TOTAL_ROW "Total"
#define REST_ROW "[rest]"
#define MAX_IDENTIFIER 63 // PostgreSQL silently cuts longer ones
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

struct row {
	const char *name;
	uint64_t weight;
	bool unmeasured; // its value is NULL
};

// Writes NAME or SCHEMA.NAME. Quotes let it be a keyword, and lower case keeps it the table that a
// query without quotes means.
static bool quote_table(struct pfz_buf *out, const char *name, struct pfz_error *err)
{
	for (int part = 0; part < 2; part++) {
		size_t len = strspn(name, LETTERS DIGITS);
		if (len == 0 || len > MAX_IDENTIFIER || strchr(DIGITS, *name))
			break;
		pfz_buf_putc(out, '"');
		for (; len > 0; len--, name++)
			pfz_buf_putc(out,
				     (char)(*name >= 'A' && *name <= 'Z' ? *name | 0x20 : *name));
		pfz_buf_putc(out, '"');
		if (*name == '\0')
			return true;
		if (*name++ != '.')
			break;
		pfz_buf_putc(out, '.');
	}
	pfz_error_set(err, PFZ_USAGE, "--sql-table takes NAME or SCHEMA.NAME");
	return pfz_hint(err, "use up to %d letters, digits and underscores, with no digit first",
			MAX_IDENTIFIER);
}

// A day that the calendar has, as YYYY-MM-DD.
static bool is_date(const char *text)
{
	struct tm day = { 0 };
	char again[sizeof("YYYY-MM-DD")];
	if (strlen(text) != sizeof(again) - 1 || !strptime(text, "%F", &day))
		return false;
	timegm(&day); // turns 30 February into a day in March
	return strftime(again, sizeof(again), "%F", &day) && strcmp(again, text) == 0;
}

// The lock makes runs that arrive together take turns, and needs no right on the table.
static void write_setup(struct pfz_buf *out, const char *table)
{
	pfz_buf_printf(
		out,
		"BEGIN ISOLATION LEVEL READ COMMITTED;\nSET LOCAL client_encoding = 'UTF8';\nDO $$ BEGIN\n  PERFORM pg_advisory_xact_lock(hashtext('pfopen --sql'));\n  IF to_regclass('%s') IS NULL THEN\n    CREATE TABLE IF NOT EXISTS %s\n      (id int, bench_id int, \"timestamp\" date, profile text, value double precision);\n  ELSIF EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('%s')\n                AND attname = 'profile' AND atttypmod > 0) THEN\n    ALTER TABLE %s ALTER profile TYPE text;\n  END IF;\nEND $$;\n",
		table, table, table, table);
}

static void write_row(struct pfz_buf *out, size_t position, struct row row)
{
	pfz_buf_printf(out, "%s\n  (%zu, ", position > 1 ? "," : "", position);
	pfz_quote_sql(out, row.name);
	pfz_buf_puts(out, ", ");
	if (row.unmeasured)
		pfz_buf_puts(out, "NULL");
	else
		pfz_buf_number(out, row.weight);
	pfz_buf_putc(out, ')');
}

static void write_rows(struct pfz_buf *out, const struct row *rows, size_t count, uint64_t total)
{
	uint64_t rest = total;
	size_t position = 0;
	for (size_t i = 0; i < count; i++) {
		// Queries divide by the Total row, so no function may pass for it.
		const char *name = strcmp(rows[i].name, TOTAL_ROW) ? rows[i].name : TOTAL_ROW "()";
		write_row(out, ++position,
			  (struct row){ name, rows[i].weight, rows[i].unmeasured });
		rest -= PFZ_MIN(rest, rows[i].weight);
	}
	if (rest)
		write_row(out, ++position, (struct row){ REST_ROW, rest });
	write_row(out, ++position, (struct row){ TOTAL_ROW, total });
}

// One transaction that adds a run: `rows`, which do not overlap, a row for what they leave of
// `total`, and a Total row.
static bool write_run(const struct pfz_view_input *in, const struct row *rows, size_t count,
		      uint64_t total, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf table = { 0 };
	if (!quote_table(&table, in->options->sql_table ? in->options->sql_table : DEFAULT_TABLE,
			 err))
		return false;
	if (in->options->sql_date && !is_date(in->options->sql_date)) {
		pfz_error_set(err, PFZ_USAGE, "--sql-date is not a day of the calendar");
		return pfz_hint(err, "write it as YYYY-MM-DD, such as 2026-01-31");
	}
	write_setup(out, table.data);
	pfz_buf_printf(out,
		       "INSERT INTO %s (id, bench_id, \"timestamp\", profile, value)\n"
		       "SELECT last_id + place, last_run + 1, ",
		       table.data);
	if (in->options->sql_date)
		pfz_buf_printf(out, "DATE '%s'", in->options->sql_date);
	else
		pfz_buf_puts(out, "CURRENT_DATE");
	pfz_buf_printf(out,
		       ", name, weight\n"
		       "FROM (SELECT coalesce(max(id), 0), coalesce(max(bench_id), 0) FROM %s)\n"
		       "  AS so_far (last_id, last_run), (VALUES",
		       table.data);
	write_rows(out, rows, count, total);
	pfz_buf_puts(out, "\n) AS run (place, name, weight);\nCOMMIT;\n");
	return true;
}

// The rows are the categories or, without any, the top functions by self weight.
bool pfz_view_sql(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	const struct pfz_breakdown *breakdown = in->breakdown;
	AUTO_HISTOGRAM struct pfz_histogram histogram = { 0 };
	struct pfz_labeling labeling = pfz_labeling_by(in->options->by);
	labeling.extent = PFZ_EXTENT_LEAF;
	if (!breakdown && !pfz_histogram_build(&histogram, in->sides, 1, labeling, err))
		return false;
	pfz_histogram_sort(&histogram, PFZ_SORT_SELF);
	// A breakdown's last row is its total.
	size_t count = breakdown ? breakdown->rows.len - 1
				 : PFZ_MIN(histogram.bins.len, in->options->top_n);
	AUTO_FREE struct row *rows = pfz_array(count, sizeof(*rows));
	for (size_t i = 0; i < count; i++)
		rows[i] = breakdown ? (struct row){ breakdown->rows.at[i].name,
						    breakdown->rows.at[i].weight,
						    !pfz_breakdown_measured(
							    breakdown, &breakdown->rows.at[i], 0) }
				    : (struct row){ histogram.bins.at[i].name,
						    histogram.bins.at[i].self[PFZ_AFTER].weight };
	return write_run(in, rows, count, pfz_shown(in)->matched.weight, out, err);
}
