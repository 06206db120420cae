"""Bundles written straight from the specification, so that a test can put anything in one."""
import io
import itertools
import json
import tarfile
from collections import Counter, namedtuple
from pathlib import Path

from harness import parse_folded, pfopen, run

Frame = namedtuple("Frame", "name module build_id origin start alias",
                   defaults=("", "", "symbol", "", ""))
Stack = namedtuple("Stack", "frames samples weight program thread event",
                   defaults=(None, "", "", "cpu-clock"))
_serial = itertools.count()


def unnamed(module, start, build_id):
    return Frame(f"{module}+{start}", module, build_id, "unnamed", start)


def _frame(frame):
    if isinstance(frame, Frame):
        return frame
    return Frame(frame, origin="marker" if frame in ("[truncated]", "[jit]") else "symbol")


def _table(heading, rows):
    def escaped(value):
        data = str(value).encode(errors="surrogateescape")
        return "".join(chr(c) if 32 <= c < 127 and c != 92 else f"\\x{c:02x}" for c in data)
    return "".join("\t".join(map(escaped, row)) + "\n" for row in [heading.split(), *rows])


def made(stacks, name=None, event_facts=None, **manifest):
    """A bundle of folded text, or of Stacks whose frames are lists or "a;b". Returns its path."""
    if isinstance(stacks, str):
        stacks = [Stack(frames, count) for frames, count in parse_folded(stacks).items()]
    events, threads, modules, frames, rows, before = {}, {}, {}, {}, [], []
    samples, weights = Counter(), Counter()

    def number(table, key):
        return table.setdefault(key, len(table) + 1)

    for stack in stacks:
        path = stack.frames.split(";") if isinstance(stack.frames, str) else stack.frames
        ids = [number(frames, _frame(frame)) for frame in path]
        same = len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], zip(before, ids))))
        weight = stack.samples if stack.weight is None else stack.weight
        samples[stack.event] += stack.samples
        weights[stack.event] += weight
        rows.append((number(events, stack.event), number(threads, (stack.program, stack.thread)),
                     len(before) - same, " ".join(map(str, ids[same:])), stack.samples, weight))
        before = ids
    frame_rows = [(f.name, number(modules, (f.module, f.build_id)) if f.module else 0, f.origin, "",
                   f.start, f.alias) for f in frames]
    weighted = any(stack.weight is not None for stack in stacks)
    members = {
        "manifest.json": json.dumps({"pfz_format": 1, **manifest, "events": [
            {"name": event, "unit": "count", "weighted": weighted, "samples": samples[event],
             "weight": weights[event], **(event_facts or {})} for event in events]}),
        "threads.tsv": _table("program name flags", [(*thread, "") for thread in threads]),
        "modules.tsv": _table("name build_id flags", [(*module, "") for module in modules]),
        "frames.tsv": _table("name module origin flags start alias", frame_rows),
        "stacks.tsv": _table("event thread pop push samples weight", rows),
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for member, text in members.items():
            entry = tarfile.TarInfo(member)
            entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text.encode()))
    path = Path(name or f"made-{next(_serial)}.pfz")
    path.write_bytes(run("zstd", "-1", stdin=archive.getvalue()).stdout)
    return path


def data(*args, **options):
    return json.loads(pfopen(*args, "--json", **options).stdout.decode())


def weights(*args):
    """The rows of a histogram, as {name: (total, self)}."""
    return {row["name"]: (row["total_weight"], row["self_weight"]) for row in data(*args)["rows"]}
