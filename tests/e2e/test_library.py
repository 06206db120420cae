"""What a program gets from libpfz.a, and how the build treats a packager."""
import os
import re
import shlex
from collections import Counter
from pathlib import Path

from harness import BUILD, FIXTURES, PFOPEN, ROOT, folded, info, run
from machine import need_plain_build

WALKER = r"""
#include <inttypes.h>
#include <stdio.h>
#include <pfz/bundle.h>

// The library has a function of this name too.
int pfz_error_set;

static bool show(void *stop, const struct pfz_stack_info *stack, struct pfz_error *err)
{
    printf("%s\t%" PRIu64 "\t%" PRIu64 "\t%s", stack->event, stack->samples, stack->weight,
           stack->program);
    for (size_t i = 0; i < stack->depth; i++)
        printf(";%s", stack->frames[i]->name);
    putchar('\n');
    return !stop;
}

int main(int argc, char **argv)
{
    struct pfz_error err;
    struct pfz_profile *profile = pfz_bundle_open(argv[1], NULL, NULL, &err);
    return !profile || !pfz_profile_walk(profile, show, argv[2], &err);
}
"""


def dry_run(*args):
    env = {name: value for name, value in os.environ.items() if "MAKE" not in name}
    return run("make", "-C", ROOT, "--dry-run", f"BUILD={Path.cwd()}/b", *args, env=env).out


def test_a_program_walks_the_stacks_and_takes_only_what_it_calls():
    need_plain_build()
    libraries = run("pkg-config", "--libs", "libsodium", "libarchive", "liblzma", "libzstd",
                    "jansson", "zlib", "libpcre2-8").out
    Path("walk.c").write_text(WALKER)
    run("cc", "-I", ROOT / "include", "walk.c", BUILD / "libpfz.a", *shlex.split(libraries),
        "-liberty", "-lm", "-pthread", "-Wl,--gc-sections", "-o", "walk")
    assert not re.search(r"pfz_(read_file|redact|query_new)\b", run("nm", "walk").out)
    golden = FIXTURES / "bundle/plain.pfz"
    rows = [line.split("\t") for line in run("./walk", golden).out.splitlines()]
    for event in info(golden)["events"]:
        ours = [row for row in rows if row[0] == event["name"]]
        assert sum(int(row[2]) for row in ours) == event["weight"]
        stacks = sum((Counter({row[3]: int(row[1])}) for row in ours), Counter())
        assert stacks == folded(golden, "--event", event["name"])
    assert run("./walk", golden, "stop", status=1).out.count("\n") == 1


def test_pfopen_holds_no_reader_of_recordings():
    symbols = run("nm", PFOPEN).out
    assert "pfz_bundle_open" in symbols
    assert not re.search(r"pfz_(read_fd|perf_)", symbols)


def test_only_a_native_program_writes_the_manuals():
    Path("cross-cc").write_text("#!/bin/sh\necho elsewhere-linux-gnu\n")
    os.chmod("cross-cc", 0o755)
    for compiler, folder in (("cc", "b"), (Path("cross-cc").resolve(), "native")):
        commands = dry_run("manuals", f"CC={compiler}")
        assert set(re.findall(r"(\w+)/pf\w+ --generate", commands)) == {folder}
