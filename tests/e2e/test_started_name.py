"""A program goes by the name that it was started under, where the policy has nothing against it."""
from pathlib import Path

import pytest
from harness import bundle, contents, folded, pfbundle, record, run

SOURCE = """#include <sys/prctl.h>
int main(int argc, char **argv)
{
    if (argc > 1)
        prctl(PR_SET_NAME, argv[1]);
    for (volatile long i = 0; i < 100000000; i++)
        continue;
}"""


def recorded(*args):
    run("cc", "-x", "c", "-", "-o", "multitool", stdin=SOURCE)
    Path("quince-server").symlink_to("multitool")
    return record("./quince-server", *args)


def programs(path):
    return {stack.split(";")[0] for stack in folded(path)}


def test_the_name_of_a_link_leaves_only_if_the_policy_lets_it():
    recording = recorded()
    Path("names.txt").write_text("main\nmultitool\n")
    for options in [], ["--process", "quince"]:
        path = bundle(recording, *options)
        assert "quince-server" in programs(path) and "multitool" not in programs(path)
        pfbundle("--check", path, *options)
    for options in (["--policy", "strict"], ["--allow", "names.txt"], ["--process", "multitool"],
                    ["--rule", "hide thread quince"], ["--rule", "hide program quince"],
                    ["--rule", "pseudonym program quince"], ["--rule", "hide program multitool"],
                    ["--rule", "pseudonym module multitool"]):
        path = bundle(recording, *options)
        assert b"quince" not in contents(path), options
        pfbundle("--check", path, *options, status=0)


def test_a_program_with_two_names_is_one_program():
    recording = recorded()
    assert b"multitool" not in contents(bundle(recording, "--rule", "pseudonym program quince"))
    options = "--set", "private-functions=pseudonyms"
    pfbundle("--check", bundle(recording, *options), *options)
    tightened = contents(bundle(bundle(recording), "--policy", "strict"))
    assert b"quince" not in tightened and b"\nmain\t" in tightened


@pytest.mark.parametrize("taken", ["customer-17", "sh"])
def test_a_name_that_a_thread_takes_is_not_the_programs(taken):
    assert not programs(bundle(recorded(taken))) & {taken}
