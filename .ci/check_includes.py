"""Check that each folder of src/ includes and names only what the architecture allows, and that
no files include each other in a cycle.

Usage: check_includes.py [ROOT]
"""
import graphlib
import re
import sys
from pathlib import Path
from typing import Iterator

# Besides itself and base.
MAY_INCLUDE: dict[str, set[str]] = {
    "base": set(),
    "profile": set(),
    "symbols": set(),
    "unwind": {"symbols"},
    "engine": {"profile", "symbols", "unwind"},
    "import": {"profile", "symbols", "engine"},
    "input": {"profile", "engine", "import", "bundle"},
    "rules": {"profile"},
    "redact": {"profile", "rules", "symbols", "age"},
    "audit": {"profile", "rules", "redact", "bundle"},
    "age": set(),
    "record": {"symbols"},
    "bundle": {"profile", "age"},
    "query": {"profile"},
    "view": {"profile", "query"},
    "receiver": {"profile", "rules", "symbols", "query", "view"},
    "cli": set(),
}
# A public header counts as the folder that it is named after, but for these. cli may use them all.
PUBLIC_FOLDERS = {"output": "base", "keys": "age", "input": "engine", "view": "query",
                  "check": "audit"}
# All that the programs may borrow from base. The library's work they reach through include/pfz.
CLI_HELPERS = {f"base/{name}.h" for name in (
    "ascii", "buf", "error", "escape", "grouped", "limits", "nearest", "util", "vec")}


INCLUDE = re.compile(r'\s*#\s*include\s*(?:"(?P<private>[^"]+)"|<(?P<public>[^>]+)>)')
# Only the gate notes a text as judged, and only it makes a safe text or a safe profile.
GATE = {"redact/gate.c"}
GATE_ONLY = re.compile(r"(?<!VEC)\(\s*(const\s+)?struct\s+pfz_safe_\w+\s*\*?\s*\)"
                       r"|struct\s+pfz_safe_text\s*\{|(->|\.)judged_texts\b(?!\);)")
# Who may call each door of the gate. The threat model names the same files.
GATE_CALLERS: dict[str, set[str]] = {
    "pfz_gate_(judge|pass|name|numbered|unnamed|build_id)": {
        f"redact/{name}.c" for name in (
            "frames", "locations", "modules", "threads", "events", "about")},
    "pfz_gate_note": {"redact/about.c"},
    "pfz_gate_seal": {"redact/redact.c"},
}
# These see nothing but the safe profile.
WRITERS = re.compile(r"bundle/(\w*write|order)\.[ch]")
RAW_TYPE = re.compile(r"struct\s+pfz_(profile|frame|module|thread|event|about)\b")


def folder_of(include: re.Match[str]) -> str | None:
    """The folder that an include reaches into, or None for a system header."""
    if include["private"]:
        return ".." if ".." in include["private"] else include["private"].split("/")[0]
    first, _, rest = include["public"].partition("/")
    if first == "pfz":
        return PUBLIC_FOLDERS.get(Path(rest).stem, Path(rest).stem)
    return first if first in MAY_INCLUDE else None


def line_fault(name: str, line: str) -> str | None:
    """What is wrong with a line of the file `name`, which is a path below src/."""
    folder = name.split("/")[0]
    include = INCLUDE.match(line)
    if not include:
        if GATE_ONLY.search(line) and name not in GATE:
            return "only src/redact/gate.c may make a safe profile"
        for door, callers in GATE_CALLERS.items():
            if re.search(rf"\b{door}\b", line) and name not in {"redact/gate.h", *GATE, *callers}:
                return "this file may not call that function of the gate"
        if RAW_TYPE.search(line) and WRITERS.fullmatch(name):
            return "the bundle's writers take only the safe profile"
        return None
    header = include["private"] or include["public"]
    if folder == "cli" and header.startswith("pfz/"):
        return None
    if folder == "cli" and header.startswith("base/") and header not in CLI_HELPERS:
        return f"src/cli may not include {header}: use a public header"
    if folder_of(include) not in {None, "base", folder, *MAY_INCLUDE[folder]}:
        return f"src/{folder} may not include {header}"
    return None


def cycle_in(folder: Path, src: Path) -> list[str]:
    """Modules that include each other in a circle, if any do. A module is x.c together with x.h."""
    uses: dict[str, set[str]] = {}
    for path in sorted(folder.rglob("*.[ch]")):
        module = path.relative_to(src).with_suffix("").as_posix()
        headers = re.findall(r'^\s*#\s*include\s*"([^"]+)\.h"', path.read_text(), re.MULTILINE)
        uses.setdefault(module, set()).update(set(headers) - {module})
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []


def faults(root: Path) -> Iterator[str]:
    for folder in sorted(MAY_INCLUDE):
        if cycle := cycle_in(root / "src" / folder, root / "src"):
            yield f"src/{folder} has an include cycle: {' includes '.join(cycle)}"
    for path in sorted((root / "src").rglob("*.[ch]")):
        name = path.relative_to(root / "src").as_posix()
        if name.split("/")[0] not in MAY_INCLUDE:
            yield f"src/{name}: its folder is not in the table of {Path(__file__).name}"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if fault := line_fault(name, line):
                yield f"src/{name}:{number}: {fault}"
    for path in sorted((root / "include").rglob("*.h")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if (include := INCLUDE.match(line)) and include["private"]:
                yield f"{path.relative_to(root)}:{number}: a public header includes a private one"


def main() -> int:
    found = list(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1]))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
