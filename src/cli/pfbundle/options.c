#include "cli/pfbundle/options.h"

#include <pfz/input.h>
#include <pfz/redact.h>

static const struct cli_option options[OPT_COUNT] = {
	[OPT_OUTPUT] = { "output", 'o', "FILE", "write the bundle to FILE; - is standard output",
			 CLI_BRIEF, "Output",
			 .details =
				 "It appears whole or not at all, and never replaces an input." },
	[OPT_FORCE] = { "force", 'f', NULL, "replace an existing file", CLI_BRIEF },
	[OPT_QUIET] = { "quiet", 'q', NULL, "print only warnings and errors" },

	[OPT_REDACT] = { "redact", 0, NULL, "changes nothing: redaction is always on", 0,
			 "What leaves" },
	[OPT_PREVIEW] = { "preview", 0, NULL, "list all that would leave, and write nothing",
			  CLI_BRIEF,
			  .details =
				  "The list is made by decoding the finished bundle, and goes to "
				  "standard output. It ends with what was removed, and the names "
				  "that each rule acted on. With --record on a terminal, it then "
				  "asks whether to write. The preview of a bundle shows a second "
				  "redaction; --check shows the file itself." },
	[OPT_POLICY] = { "policy", 0, "NAME|FILE", "use strict, default, internal or a policy file",
			 CLI_BRIEF, .choice = pfz_policy_builtin },
	[OPT_LINES] = { "lines", 0, NULL, "keep source lines too, or offsets in stripped code",
			CLI_BRIEF,
			.details =
				"It is the setting detail=lines. A file leaves by its base name. "
				"Counts by line show which branches ran. The receiver's "
				"--debug-dir turns offsets into lines and inline frames." },
	[OPT_SET] = { "set", 0, "KEY=VALUE", "change one setting of the policy", CLI_REPEATS,
		      .choice = pfz_policy_setting },
	[OPT_RULE] = { "rule", 0, "'ACTION FIELD REGEX'", "add a rule to the policy", CLI_REPEATS,
		       .details =
			       "ACTION is keep, pseudonym, hide, fold or drop. FIELD is "
			       "function, module, thread or program. A rule that nearly matches a name stops the run; start REGEX with (?#exact) if it is meant as written." },
	[OPT_ALLOW] = { "allow", 0, "PATH", "keep only the names that are in PATH", CLI_REPEATS,
			.details =
				"PATH is an ELF file, a folder of them, or text with one name on "
				"each line, mangled or not. An ELF file gives its own name, its "
				"build-id and its functions; with DWARF, inlined ones too. "
				"Names are compared as the policy would show them. Symbols of "
				"well-known public code, such as libc and the kernel, stay too, unless allow-system=no is "
				"set. Every other name gets a pseudonym, whatever a keep rule "
				"says. Unnamed code keeps its start only if its build-id is "
				"listed." },
	[OPT_FATAL_WARNINGS] = { "fatal-warnings", 0, NULL,
				 "stop on any warning about the policy" },
	[OPT_PROCESS] = { "process", 0, "REGEX", "keep these programs of a system-wide recording",
			  CLI_BRIEF | CLI_REPEATS,
			  .details =
				  "It works on any input. Where an input has only thread names, it "
				  "matches those. Under strict, it also says which programs keep their names." },
	[OPT_PSEUDONYM_KEY] = { "pseudonym-key", 0, "FILE",
				"make pseudonyms with the secret in FILE",
				.details =
					"Bundles made with one secret can be compared. Without it, each "
					"run takes a fresh random key." },
	[OPT_MAP] = { "map", 0, "FILE", "save the private table of pseudonyms",
		      .details = "The file gets mode 0600. Keep it: pfopen --map restores the "
				 "names. With -f, a map that is there keeps its entries." },
	[OPT_NOTE] = { "note", 0, "TEXT", "add your own words to the bundle", CLI_REPEATS,
		       .details =
			       "They leave unchanged, with a warning if they look private. "
			       "Tightening a looser bundle to strict drops its note. With --allow, a note needs --set notes=allowed." },

	[OPT_CHECK] = { "check", 0, NULL, "judge a finished bundle by the policy", CLI_BRIEF,
			"Checking a bundle",
			.details =
				"It lists what the file holds, and then what offends. The exit "
				"status is 0 if the policy would remove nothing and the file "
				"holds nothing else, 3 if anything offends, and 1 if it cannot "
				"be read. The policy that the bundle names counts for nothing." },
	[OPT_JSON] = { "json", 0, NULL, "give the result of --check as JSON" },

	[OPT_RECIPIENT] = { "recipient", 'r', "KEY", "encrypt to an age1... or ssh-ed25519 key",
			    CLI_BRIEF | CLI_REPEATS, "Encryption" },
	[OPT_RECIPIENTS_FILE] = { "recipients-file", 'R', "FILE", "encrypt to each key in FILE",
				  CLI_BRIEF | CLI_REPEATS,
				  .details =
					  "It may be an authorized_keys file, or a code host's list of a "
					  "user's keys; - is standard input. Keys of other types, and "
					  "cert-authority keys, are skipped with a warning. A line that is "
					  "not understood stops the run. Each recipient can open the "
					  "bundle alone." },
	[OPT_PASSPHRASE] = { "passphrase", 0, NULL, "encrypt with a passphrase, asked for twice",
			     .details =
				     "It is read only from the terminal, so scripts should use keys. "
				     "It cannot be combined with them." },
	[OPT_ARMOR] = { "armor", 'a', NULL, "write the encrypted bundle as text to paste",
			CLI_BRIEF },

	[OPT_FROM] = { "from", 0, "FORMAT", "name the input's format, instead of detecting it", 0,
		       "Reading", .choice = pfz_input_format },
	[OPT_SYMFS] = { "symfs", 0, "DIR", "find recorded programs under DIR only",
			.details =
				"DIR stands for the recorded machine's root, with its "
				"/usr/lib/debug and /tmp. perf's cache is DIR/.debug. Neither .. "
				"nor a link leads out." },
	[OPT_DEBUG_DIR] = { "debug-dir", 0, "DIR", "look for debug files in DIR too", CLI_REPEATS,
			    .details =
				    "DIR is a build-id tree, a debuginfod cache, or any folder with "
				    "debug or unstripped files under any names." },
	[OPT_KALLSYMS] = { "kallsyms", 0, "FILE", "the recorded kernel's symbol list",
			   .details =
				   "A list from any boot names the core kernel. Modules need one "
				   "from the recorded boot. Where the recording's kernel addresses "
				   "were hidden, only this names them." },
	[OPT_NO_INLINE] = { "no-inline", 0, NULL, "leave out inlined functions, which is faster" },
	[OPT_JOBS] = { "jobs", 'j', "N", "use N threads; the default is one for each core",
		       .details = "At most 32 are started. The bundle is the same for any N." },
	[OPT_IDENTITY] = { "identity", 'i', "FILE", "the key for an input that is encrypted",
			   CLI_REPEATS },

	[OPT_RECORD] = { "record", 0, NULL, "record now, and keep no raw file", 0, "Recording",
			 .details =
				 "The samples pass through a pipe, so stack memory never reaches "
				 "the disk. See RECORDING." },
	[OPT_PID] = { "pid", 'p', "PID[,PID]",
		      "record running processes, but not the children that they have",
		      .details = "Children that they start later are recorded. A warning tells if "
				 "the present ones were busy." },
	[OPT_SERVICE] = { "service", 0, "PID[,PID]", "record a process and all its descendants",
			  .details = "That is those that run already, and those to come." },
	[OPT_WALL] = { "wall", 0, NULL, "sample blocked threads too, to see where they wait",
		       .details = "The bundle gains the event wall, at 199 samples a second unless "
				  "--frequency is given." },
	[OPT_PTRACE] = { "ptrace", 0, NULL, "stop running threads to sample them; it can lose data",
			 .details =
				 "It is the last resort where perf events are refused. Each running "
				 "thread is stopped for a moment, 99 times a second. A stop can cut a "
				 "read or write short, fail a call with EINTR, or cost a set-user-ID "
				 "program its rights. A site's policy can forbid it." },
	[OPT_PERFMAP] = { "perfmap", 0, NULL, "ask each JVM for its method names, through jcmd",
			  .details =
				  "It runs jcmd PID Compiler.perfmap as the recording ends. jcmd "
				  "wakes the JVM with SIGQUIT. The JVM writes /tmp/perf-PID.map, which "
				  "is removed once it has been read, unless it was there before. "
				  "A command starts with SIGINT ignored, so that it outlives "
				  "Ctrl-C until it has been asked. It then gets SIGTERM instead." },
	[OPT_DURATION] = { "duration", 0, "SECONDS", "end the recording after this long",
			   .details =
				   "A unit may follow, as in 500ms, 2m or 1h. A command runs on to "
				   "its own end." },
	[OPT_FREQUENCY] = { "frequency", 'F', "HZ", "samples a second: 999, or 499 with --wall" },
	[OPT_CALL_GRAPH] = { "call-graph", 0, "MODE", "dwarf, the default; dwarf,BYTES; fp; or lbr",
			     .details =
				     "dwarf copies 65528 bytes of the stack; half that if locked memory "
				     "is very short, and 16384 where perf records. fp is cheaper, but "
				     "needs frame pointers. lbr "
				     "needs Intel hardware." },
	[OPT_EVENT] = { "event", 'e', "EVENT", "the default is cpu-clock",
			.details =
				"That one, task-clock, cycles and page-faults are built in. Other "
				"events, and lbr, need perf." },
};

static const char *const usage[] = {
	"[OPTION...] [INPUT...] -o OUT.pfz",
	"[OPTION...] --record -o OUT.pfz (--service PID | -- COMMAND...)",
	"--check FILE [--policy NAME|FILE] [--allow PATH] [-i KEY]",
	NULL,
};

static const struct cli_example examples[] = {
	{ "pfbundle perf.data --preview", "see what would leave" },
	{ "pfbundle perf.data -o safe.pfz -r age1...", "redact and encrypt" },
	{ "pfbundle --policy strict -o public.pfz", "fit to post in public" },
	{ "pfbundle --record -o safe.pfz -- ./my-program", "record, with no raw file" },
	{ "pfbundle --record --service PID --wall -o s.pfz", "see where a server waits" },
	{ "pfbundle -R developer.keys --armor -o -", "text to paste into a ticket" },
	{ "pfbundle old.pfz --policy strict -o new.pfz", "tighten a bundle" },
	{ 0 },
};

static const struct cli_section sections[] = {
	{ "POLICIES",
	  "strict\tFor posting in public. Only the recorded program and well-known public code "
	  "keep their names; threads are merged, and rare stacks are folded into their "
	  "callers.\n"
	  "default\tFor a developer outside your team. Function names stay, without "
	  "parameters or literal template arguments; threads are numbered.\n"
	  "internal\tFor your own team. Whole names, thread names and every program "
	  "stay.\n"
	  "A policy file has KEY = VALUE settings and ACTION FIELD REGEX rules, one a "
	  "line. A line that is not understood stops the run, and nothing is written." },
	{ "RECORDING",
	  "Keys, policy and output path are checked, and a passphrase is asked for, "
	  "before anything starts. If the bundle cannot be written as asked afterwards, "
	  "what is safe is saved under a free name, and a message says where. A recording that the policy refused is private: do not send it or its map.\n"
	  "Once samples are being taken, a line that starts with 'pfbundle: recording' "
	  "goes to standard error, unless -q is given.\n"
	  "SIGINT, SIGTERM, SIGHUP and SIGQUIT end the recording, and the bundle is still "
	  "written. Each is passed on to COMMAND, unless it went to the whole process group, "
	  "as Ctrl-C does. A process that was running already is never signalled.\n"
	  "No shell reads COMMAND. It keeps its standard input, output and error; with -o "
	  "-, its output goes to standard error. If it fails, there is a warning, and "
	  "not another exit status.\n"
	  "When the recording ends first, pfbundle writes the bundle, and then waits for "
	  "COMMAND. If pfbundle is killed, COMMAND runs on.\n"
	  "Where the kernel refuses perf events, a hint gives the command that allows them. "
	  "With --wall the recording goes on, and its CPU time has no stacks." },
	{ "FILES",
	  "/etc/pfz/site.policy\tThe site's policy. It applies on top of every other, and "
	  "so does the file that PFZ_SITE_POLICY names. No option loosens either. They can require encryption to given keys, and forbid notes." },
	{ "SEE ALSO", "pfopen(1), perf-record(1), age(1), and the guides and reference in "
		      "share/doc/pfz." },
	{ 0 },
};

const struct cli_program pfbundle_program = {
	.name = "pfbundle",
	.summary = "reduce a profile to a small bundle that is safe to send",
	.usage = usage,
	.examples = examples,
	.description =
		"pfbundle reads each INPUT, which is a perf.data, another profiler's output or "
		"a bundle, and writes one bundle for pfopen. The default INPUT is perf.data, "
		"and - is standard input. Several inputs are merged.\n"
		"A bundle holds names of code and counts. Under every policy it has no place "
		"for stack bytes, registers, run-time addresses, pids, timestamps, command "
		"lines, the environment, host or user names, or directories. It does show which "
		"code ran, and how often.\n"
		"A bundle is plain text in a tar archive, compressed with zstd, and encrypted "
		"with age when a recipient or a passphrase is given. 'tar --zstd -xOf OUT.pfz' "
		"shows one that is not encrypted.",
	.sections = sections,
	.options = options,
	.option_count = OPT_COUNT,
};
