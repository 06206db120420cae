#include "cli/pfopen/program.h"

#include <pfz/view.h>

#include "base/util.h"

static const struct cli_option options[] = {
	[OPT_FINDINGS] = { "findings", 0, NULL, "what is wrong, in words, best first", CLI_BRIEF,
			   "Views",
			   .details =
				   "Each finding comes with the command that shows its evidence. The findings "
				   "use every event, unless --event chooses one. With --diff, they are what changed." },
	[OPT_INFO] = { "info", 0, NULL, "the events, the policy and the quality", CLI_BRIEF },
	[OPT_COUNT] = { "count", 0, NULL, "only how many samples match" },
	[OPT_HIST] = { "hist", 0, NULL, "functions by total and self share", CLI_BRIEF,
		       .details = "Total is the share of the stacks that hold a function, counted "
				  "once however it recurses. Self is the share that ends in it. A "
				  "profile from perf report text also gets times, if it has a "
				  "duration." },
	[OPT_HIST_CALLERS] = { "hist-callers", 0, NULL, "the same, for the frames above the match",
			       .details = "Self is then the share of direct calls." },
	[OPT_HIST_CALLEES] = { "hist-callees", 0, NULL,
			       "the same, for the frames below the match" },
	[OPT_TREE] = { "tree", 0, NULL, "the call tree, heaviest call first", CLI_BRIEF,
		       .details = "A row whose calls were all cut ends in [...]. Where the indent "
				  "would leave no room on a terminal, or take over 256 MiB in a "
				  "file, it starts again after a mark such as +16." },
	[OPT_TREE_CALLERS] = { "tree-callers", 0, NULL, "the inverted tree of what calls the match",
			       .alias = "tree-caller",
			       .details =
				       "With no matcher, it starts from the sampled functions." },
	[OPT_TREE_CALLEES] = { "tree-callees", 0, NULL, "the tree of what the match calls",
			       .alias = "tree-callee" },
	[OPT_LINES] = { "lines", 0, NULL, "the hottest source lines, if the sender kept them",
			CLI_BRIEF,
			.details = "A line's total includes what it calls. ? is code with no line, "
				   "and util.c#2 is the second file of that name. libfoo.so+0x1a2b "
				   "is an offset in stripped code, which --debug-dir turns into "
				   "lines." },
	[OPT_SOURCE] = { "source", 0, "DIR", "the hot functions' source, with shares in the margin",
			 .details = "Files are found under DIR by name, and nothing outside it is "
				    "opened. Links and hidden folders are skipped. It says when a "
				    "name is ambiguous or a file is too short. It cannot tell any "
				    "other change, so give it the version that was built. With "
				    "--html, the source goes into the page instead." },
	[OPT_CATEGORIES] = { "categories", 0, "NAME|FILE",
			     "weight by category: general, pharo or a file",
			     .choice = pfz_category_set_name,
			     .details =
				     "There is a column for each bundle. Each line of a file is NAME "
				     "= MATCHER, NAME = function|module|origin REGEX, or a # comment. "
				     "An origin is kernel, jit, symbol, imported, unnamed or marker. "
				     "A matcher speaks for the last frame of each of its matches. "
				     "The matching frame that is nearest to the leaf decides, and "
				     "between rules the first." },
	[OPT_OUTLIERS] = { "outliers", 0, NULL, "the bundles that differ from the rest, and where",
			   .details =
				   "It takes three bundles or more, and lists five functions for "
				   "each unless --top-n says otherwise. It goes with no other view." },
	[OPT_PRINT_MATCH] = { "print-match", 0, NULL,
			      "each stack that matches, with the match marked" },
	[OPT_PRINT_MISS] = { "print-miss", 0, NULL, "each stack that does not match" },

	[OPT_FOLDED] = { "folded", 0, NULL, "folded stacks: program;root;leaf WEIGHT", 0, "Exports",
			 .details = "Lines are in byte order. A ; in a name becomes a colon. A "
				    "profile made from folded text has no program." },
	[OPT_SCRIPT_MATCH] = { "script-match", 0, NULL, "the matches, as perf script prints them",
			       .details =
				       "The pids, times and addresses are stand-ins. Past 100,000 "
				       "samples, each stack is one record, with all its weight as the "
				       "period." },
	[OPT_SCRIPT_MISS] = { "script-miss", 0, NULL, "the others, as perf script prints them" },
	[OPT_SQL] = { "sql", 0, NULL, "SQL that adds this run to a PostgreSQL table",
		      .details = "The rows are those of --categories, or else the top functions "
				 "by self weight." },
	[OPT_HTML] = { "html", 0, "FILE", "a page to explore, which needs no network", CLI_BRIEF },
	[OPT_FLAMEGRAPH] = { "flamegraph", 0, "FILE", "a flame graph, as SVG" },
	[OPT_GRAPH] = { "graph", 0, "FILE", "the call graph of the top functions, as DOT",
			.details = "The other functions are spliced out, so an edge may skip "
				   "frames. A node or an edge counts once for a stack. A name that "
				   "ends in .svg, .png or .pdf has it drawn by Graphviz's dot." },
	[OPT_GRAPH_CALLERS] = { "graph-callers", 0, "FILE",
				"the same, for the frames above the match" },
	[OPT_GRAPH_CALLEES] = { "graph-callees", 0, "FILE",
				"the same, for the frames below the match" },
	[OPT_PPROF] = { "pprof", 0, "FILE", "a profile for go tool pprof, Pyroscope or Parca" },
	[OPT_SPEEDSCOPE] = { "speedscope", 0, "FILE", "a profile for speedscope" },

	[OPT_MATCH] = { "match", 0, "MATCHER", "the matcher, where it could pass for a file", 0,
			"Choosing stacks" },
	[OPT_PROCESS_NAME] = { "process-name", 0, "REGEX", "only these programs or threads",
			       .details =
				       "It matches program, thread or program/thread. Shares are then "
				       "of what is left. A program bears the name that it was started "
				       "under or, where the policy is strict about names, that of its file." },
	[OPT_NO_IDLE] = { "no-idle", 0, NULL, "leave out threads that only wait for work",
			  .details =
				  "Those are the waits for events, connections, children and conditions, and "
				  "the sleep that paces a thread's loop. Waits for a lock, a read, a write or a "
				  "reply stay, however long. So does the sleep of a thread that may hold a lock." },
	[OPT_NO_WAITS] = { "no-waits", 0, NULL, "leave out all the time without a CPU" },
	[OPT_EVENT] = { "event", 0, "NAME", "this event, and not the one that is listed first",
			.details = "Events are never summed. cpu is any event that measures CPU "
				   "time. It is the default where the bundles name theirs "
				   "differently." },
	[OPT_WEIGHT] = { "weight", 0, "samples|period",
			 "what a stack weighs; by default its period" },

	[OPT_FOLD] = { "fold", 0, "REGEX", "leave out what these functions call", CLI_REPEATS,
		       "Simplifying stacks" },
	[OPT_HIDE] = { "hide", 0, "REGEX", "leave out these functions, but not their calls",
		       CLI_REPEATS },
	[OPT_RULES] = { "rules", 0, "NAME|FILE",
			"fold and hide by a preset, cpp or rust, or a file", CLI_REPEATS,
			.choice = pfz_preset_name,
			.details =
				"The presets hide a language's glue, and fold its allocators, "
				"containers, locks and I/O. Each line of a file is "
				"keep|hide|fold|drop FIELD REGEX, or the setting min-samples or "
				"recursion, as in a policy. The first rule that matches decides: "
				"--fold, then --hide, then each --rules in turn." },
	[OPT_MIN_SAMPLES] = { "min-samples", 0, "N", "fold rarer calls into their callers" },
	[OPT_COLLAPSE_RECURSION] = { "collapse-recursion", 0, NULL,
				     "make one of calls that repeat in a row",
				     .details =
					     "It turns a;b;a;b;c into a;b;c, for cycles of up to 32 calls." },
	[OPT_RENAME] = { "rename", 0, "REGEX REPLACEMENT",
			 "rewrite names after matching; $1 is a group", CLI_REPEATS,
			 .details = "Names that become equal are one function. A frame whose name "
				    "becomes empty is left out, and a stack with no frame left is "
				    "[other]." },
	[OPT_RUSTC_QUERY] = { "rustc-query", 0, NULL, "keep only the queries of the Rust compiler",
			      .details = "Each is shortened to its name, under one root." },

	[OPT_DIFF] = { "diff", 0, "FILE", "compare with this older bundle", CLI_BRIEF | CLI_REPEATS,
		       "Comparing",
		       .details =
			       "It goes with the summary, findings, histograms, trees, lines, categories, "
			       "--flamegraph and --html. Several are merged. A change that is "
			       "within sampling noise is marked with a tilde. To compare single "
			       "threads, bundle with --set threads=names." },
	[OPT_ABSOLUTE] = { "absolute", 0, NULL, "compare weights, and not shares",
			   .details = "Use it where both recordings cover the same work." },
	[OPT_FAIL_OVER] = { "fail-over", 0, "PERCENT", "exit 3 if a function's share grew by more",
			    .details =
				    "That is its total or self share, in percentage points, and the "
				    "growth must be beyond sampling noise. With --absolute it is its "
				    "weight, in percent of the old total. With no samples left to "
				    "compare, the status is 1." },

	[OPT_JSON] = { "json", 0, NULL, "a table or tree as JSON", CLI_BRIEF, "Output",
		       .details = "With no view, it is the summary's histogram." },
	[OPT_CSV] = { "csv", 0, NULL, "a table or tree as CSV" },
	[OPT_BY] = { "by", 0, "function|module|thread|program|bundle",
		     "what a row is, or what to break categories into", .alias = "group-by",
		     .details = "bundle is a view of its own: a row for each, with its note, "
				"samples, quality and the share that matches." },
	[OPT_SORT] = { "sort", 0, "total|self", "the order of a histogram" },
	[OPT_TOP_N] = { "top-n", 0, "N", "how many functions: 22 by default, 0 for all",
			.alias = "threshold" },
	[OPT_RELATIVE] = { "relative", 0, NULL, "shares of the matches, not of the whole profile" },
	[OPT_THREADS] = { "threads", 0, NULL, "keep threads apart: program/thread" },
	[OPT_TREE_MAX_DEPTH] = { "tree-max-depth", 0, "N", "cut a tree N calls below its roots" },
	[OPT_TREE_MIN_PERCENT] = { "tree-min-percent", 0, "PERCENT",
				   "leave out a tree's lighter rows" },
	[OPT_TREE_LEAF] = { "tree-leaf", 0, NULL, "keep only a tree's rows that have self weight",
			    .details = "The weight of a row that is cut moves to its caller." },
	[OPT_SQL_TABLE] = { "sql-table", 0, "NAME", "the table for --sql",
			    .details =
				    "The default is profiles. A schema and a dot may come first." },
	[OPT_SQL_DATE] = { "sql-date", 0, "DATE", "the run's date for --sql, as YYYY-MM-DD",
			   .details = "The default is the server's date." },
	[OPT_OUTPUT] = { "output", 'o', "FILE", "write here, and not to standard output" },
	[OPT_FORCE] = { "force", 'f', NULL, "replace an existing file" },
	[OPT_QUIET] = { "quiet", 'q', NULL, "print only warnings and errors, and no advice" },

	[OPT_IDENTITY] = { "identity", 'i', "FILE", "decrypt with this age or SSH key",
			   CLI_BRIEF | CLI_REPEATS, "Keys and names",
			   .details =
				   "It is an age key file, one that age -p has encrypted, or an "
				   "OpenSSH ed25519 key without a passphrase. A passphrase is asked "
				   "for on the terminal, once, and only if no other key fits. No "
				   "output replaces a key that is in use, even with -f." },
	[OPT_KEYGEN] = { "keygen", 0, NULL, "make a key, and print the public half to share",
			 CLI_BRIEF,
			 .details = "It is saved as ~/.config/pfz/identity, or where -o says, with "
				    "mode 0600. Nothing is ever replaced." },
	[OPT_DEBUG_DIR] = { "debug-dir", 0, "DIR", "name unnamed code from the debug files here",
			    CLI_REPEATS,
			    .details =
				    "/usr/lib/debug is always searched. --info gives a "
				    "debuginfod-find command for what is missing. Names are "
				    "shortened as the bundle's built-in policy has it. Inline frames "
				    "need a bundle that was made with --lines." },
	[OPT_MAP] = { "map", 0, "FILE", "turn pseudonyms back into names", CLI_REPEATS,
		      .details = "The file is the one that pfbundle --map wrote. Outputs then get "
				 "mode 0600." },
};

static const struct cli_example examples[] = {
	{ "pfopen safe.pfz", "what is wrong, and the top functions" },
	{ "pfopen safe.pfz '{^malloc$}' --tree-callers", "who calls malloc" },
	{ "pfopen new.pfz --diff old.pfz", "what changed" },
	{ "pfopen safe.pfz --html report.html", "a page to explore" },
	{ "pfopen --keygen", "make a key, and print what senders encrypt to" },
	{ "pfopen safe.pfz --rules cpp --tree --tree-min-percent 1",
	  "a C++ program without its libraries' insides" },
	{ "pfopen monday.pfz friday.pfz --categories general",
	  "kernel, allocation, locking and more, side by side" },
	{ "pfopen *.pfz --outliers", "which senders differ from the rest" },
	{ "pfopen new.pfz --diff old.pfz --fail-over 5",
	  "fail a build in which a function grew by 5 points" },
	{ 0 },
};

static const struct cli_section sections[] = {
	{ "MATCHERS",
	  "A stack is read from root to leaf. The matcher is tried at each frame in turn, "
	  "and the first success is the match. The program and the thread are not "
	  "frames. Quote the matcher for the shell.\n"
	  "{regex}\tOne frame whose name contains a match of the Perl-compatible pattern. "
	  "Braces inside must pair up, or follow a backslash. The plain exported name "
	  "counts too, so {^free$} matches cfree@GLIBC_2.2.5.\n"
	  ".\tAny one frame.\n"
	  "A,B\tA, then B directly.\n"
	  "A..B\tA, then B anywhere below it.\n"
	  "A..!B\tA, with no B anywhere below it.\n"
	  "!A..B\tB, reached from the root without passing A.\n"
	  "!A\tSucceeds, using no frame, where A does not match.\n"
	  "A/B\tEither. It binds more tightly than the comma and the dots.\n"
	  "(A)\tGrouping.\n"
	  "Once a .. has been reached and fails, or a negated .. finds what it excludes, "
	  "the stack is a miss. The other side of a / is still tried, but later frames "
	  "are not. So {a}..{b} and {a}..!{b} split the stacks that hold an a.\n"
	  "All the rest of the matcher follows a comma or the dots: {a}..{b},{c} looks "
	  "below a for a b that calls c.\n"
	  "Nobody can tell what a [truncated] stack lacks. When a matcher has a !, a "
	  "warning gives the share of such stacks." },
	{ "ENVIRONMENT", "PFZ_IDENTITY\tThe key file to try first, when there is no -i.\n"
			 "XDG_CONFIG_HOME\tTakes the place of ~/.config.\n"
			 "NO_COLOR\tTurns colour off.\n"
			 "COLUMNS\tThe width to fit, when the output is a terminal." },
	{ "FILES", "~/.config/pfz/identity\tThe key that --keygen writes, which is tried next.\n"
		   "~/.ssh/id_ed25519\tThe key that is tried last." },
	{ "SEE ALSO", "pfbundle(1), perf-report(1), age(1), and the guides and reference in "
		      "share/doc/pfz." },
	{ 0 },
};

const struct cli_program pfopen_program = {
	.name = "pfopen",
	.summary = "show, query and compare the profiles that pfbundle makes",
	.usage = (const char *const[]){ "BUNDLE... [MATCHER] [VIEW] [OPTION...]",
					"--keygen [-o KEY]", NULL },
	.examples = examples,
	.description =
		"pfopen reads bundles, plain or encrypted, and shows where the time went. "
		"Several bundles are merged, and - is standard input. With no view it gives a "
		"summary: the findings, what was recorded, and the top functions.\n"
		"Every view and export obeys the matcher and the rules. Several views may be "
		"asked for at once. On a terminal, text fits the width and has bars and colour; "
		"anywhere else it is plain, and no name is cut.",
	.sections = sections,
	.options = options,
	.option_count = PFZ_COUNT(options),
};
