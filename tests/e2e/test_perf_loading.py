"""DWARF is read only as far as samples need it, and by whichever thread comes first."""
import pytest

from binaries import compiled
from harness import bundle, contents, folded, run
from perfwriter import USER, Recording

INNER = """
volatile long sink;
static inline __attribute__((always_inline)) void inner(void) { sink++; sink *= 3; }
"""
NESTING = {
    "c": "int main(void) { __attribute__((noinline)) void local(void) { inner(); } local(); }",
    "c++": """int main() {
        struct Local { static __attribute__((noinline)) void local() { inner(); } };
        Local::local();
    }""",
}


def sampled_at_every_byte(program, function, times=1):
    program.copy_to("root/opt/app")
    data = Recording()
    program.start(data)
    for into in times * list(range(program.functions[function][1])):
        data.sample(100, [USER, program.at(function, into), program.at("main")])
    return data.write()


@pytest.mark.parametrize("language", NESTING)
def test_a_function_that_is_defined_inside_another_has_its_inline_frames(language):
    program = compiled(INNER + NESTING[language], "app", "-O1", "-g", language=language,
                       recorded_as="/opt/app")
    local = next(name for name in program.functions if "local" in name)
    stacks = folded(bundle(sampled_at_every_byte(program, local), "--symfs", "root"))
    assert any(stack.endswith(";inner") for stack in stacks)


def test_no_inline_frame_is_lost_while_other_jobs_wait_for_the_dwarf():
    ballast = "".join(f"struct s{number} {{ int m{number}; }};" for number in range(20000))
    source = INNER + ballast + """
        __attribute__((noinline)) void hot(void) { inner(); }
        int main(void) { hot(); return 0; }"""
    program = compiled(source, "app", "-O1", "-g", "-fno-eliminate-unused-debug-types",
                       recorded_as="/opt/app")
    run("objcopy", "--compress-debug-sections=zlib", program.path)
    recording = sampled_at_every_byte(program, "hot", times=200)
    alone = bundle(recording, "--symfs", "root", "--jobs", 1)
    assert "app;main;hot;inner" in folded(alone)
    expected = contents(alone)
    for jobs in (2, 8):
        assert contents(bundle(recording, "--symfs", "root", "--jobs", jobs)) == expected


@pytest.mark.parametrize("jobs", [1, 4])
def test_jobs_keep_their_frames_when_the_cache_of_addresses_is_replaced(jobs):
    addresses, depth = 600_000, 100  # the cache holds 163,840
    source = INNER + f"""
        __attribute__((noinline)) void hot(void) {{ inner(); }}
        int main(void) {{ hot(); __asm__(".fill {addresses + 8}"); }}"""
    program = compiled(source, "root/opt/app", "-O1", "-g", recorded_as="/opt/app")
    data = Recording()
    program.start(data)
    for first in range(1, addresses, depth):
        callers = [program.at("main", into) for into in range(first + 8, first + 8 + depth)]
        data.sample(100, [USER, program.at("hot"), *callers])
    assert folded(bundle(data.write(), "--symfs", "root", "--jobs", jobs)) == {
        "app;" + depth * "main;" + "hot;inner": addresses // depth}
