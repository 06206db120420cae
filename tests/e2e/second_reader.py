"""A reader of bundles that follows docs/reference/format.md, and shares no code with pfz."""
import io
import json
import re
import subprocess
import tarfile
from typing import Any, NamedTuple


class Frame(NamedTuple):
    name: bytes
    module: bytes
    origin: str
    flags: frozenset[str]
    start: int | None
    file: bytes = b""
    file_number: int = 0
    line: int = 0
    offset: int = 0


class Stack(NamedTuple):
    event: bytes
    program: bytes
    thread: bytes
    frames: tuple[Frame, ...]
    samples: int
    weight: int


def text(stored: str) -> bytes:
    return re.sub(rb"\\x(..)", lambda found: bytes.fromhex(found[1].decode()), stored.encode())


def through(data: bytes, *command: str) -> bytes:
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def members(data: bytes, key_file: str = "") -> dict[str, str]:
    armor = re.search(rb"-----BEGIN AGE ENCRYPTED FILE-----.*?-----END AGE ENCRYPTED FILE-----",
                      data, re.DOTALL)
    if armor or data.startswith(b"age-encryption.org/v1"):
        data = through(armor[0] + b"\n" if armor else data, "age", "-d", "-i", key_file)
    found = {}
    with tarfile.open(fileobj=io.BytesIO(through(data, "zstd", "-dc"))) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                found[member.name.removeprefix("./")] = file.read().decode()
    return found


def table(stored: str) -> dict[int, dict[str, str]]:
    columns, *rows = (line.split("\t") for line in stored.split("\n")[:-1])
    return {number: dict(zip(columns, row)) for number, row in enumerate(rows, 1)}


def frames_of(files: dict[str, str]) -> dict[int, Frame]:
    modules = {0: {"name": ""}, **table(files["modules.tsv"])}
    return {
        number: Frame(text(row["name"]), text(modules[int(row["module"])]["name"]), row["origin"],
                      frozenset(row["flags"].split(",")) - {""},
                      int(row["start"], 16) if row["start"] else None,
                      text(row.get("file", "")), int(row.get("file_number") or 0),
                      int(row.get("line") or 0), int(row.get("offset") or "0", 16))
        for number, row in table(files["frames.tsv"]).items()
    }


def read(data: bytes, key_file: str = "") -> tuple[dict[str, Any], list[Stack]]:
    files = members(data, key_file)
    manifest = json.loads(files["manifest.json"])
    if manifest["pfz_format"] > 1:
        raise ValueError("the format is too new")
    threads, frames = table(files["threads.tsv"]), frames_of(files)
    stacks = []
    path: list[Frame] = []
    for row in table(files["stacks.tsv"]).values():
        del path[len(path) - int(row["pop"]):]
        path += (frames[int(number)] for number in row["push"].split())
        event, thread = manifest["events"][int(row["event"]) - 1], threads[int(row["thread"])]
        samples = int(row["samples"])
        weight = int(row["weight"] or samples * event.get("period", 0))
        stacks.append(Stack(text(event["name"]), text(thread["program"]), text(thread["name"]),
                            tuple(path), samples, weight if event.get("weighted") else samples))
    for event in manifest["events"]:
        own = [stack for stack in stacks if stack.event == text(event["name"])]
        for key in ("samples", "weight"):
            if sum(getattr(stack, key) for stack in own) != event.get(key, 0):
                raise ValueError(f"the {key} do not add up")
    return manifest, stacks
