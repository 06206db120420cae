"""ELF files for made-up recordings: building them, and finding their functions."""
import re
import shutil
from pathlib import Path

from harness import FIXTURES, folded, bundle, run
from perfwriter import TEXT, USER

DEMO_ROOT = FIXTURES / "perf/root"


class Binary:
    def __init__(self, path, recorded_as=None):
        """`recorded_as` is its path in a recording, where that is another."""
        self.path = Path(path).resolve()
        self.recorded_as = recorded_as or str(self.path)
        facts = run("readelf", "--wide", "--notes", "--segments", "--symbols", path).out
        self.build_id = "".join(re.findall(r"Build ID: (\w+)", facts))
        self.functions = {name: (int(value, 16), int(size, 0)) for value, size, name in re.findall(
            r": (\w+) +(\w+) FUNC +\w+ +\w+ +\d+ (\S+)", facts)}
        self.offset, self.address = (int(number, 16) for number in re.search(
            r"LOAD +(\w+) (\w+) \w+ \w+ \w+ R.E", facts).groups())

    def at(self, function, into=1):
        """The run-time address of a byte in a function, once the file is mapped at TEXT."""
        return TEXT + self.functions[function][0] - self.address + self.offset + into

    def chain(self, *functions):
        """A call chain for functions that are given root first."""
        return [USER, *(self.at(function) for function in reversed(functions))]

    def start(self, data, pid=100, **mapping):
        data.start(pid, self.recorded_as, **{"build_id": self.build_id, **mapping})

    def copy_to(self, path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(self.path, path))


def demo():
    """The committed x86-64 program, which is found under DEMO_ROOT."""
    return Binary(DEMO_ROOT / "opt/demo/shapes-fp", "/opt/demo/shapes-fp")


def compiled(source, path, *flags, language="c", recorded_as=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    run("g++" if language == "c++" else "cc", "-x", language, "-", "-Wl,--build-id", *flags,
        "-o", path, stdin=source)
    return Binary(path, recorded_as)


def stacks_of(data, *options, root=DEMO_ROOT, view=()):
    """The stacks of a made-up recording, with every name that the policy `internal` keeps."""
    symfs = ("--symfs", root) if root else ()
    return folded(bundle(data.write(), *symfs, "--no-inline", "--policy", "internal", *options),
                  *view)
