"""Go's pprof reads --pprof."""
import re
from pathlib import Path

from export_inputs import HOSTILE, SHOP, SLOW_SHOP, busy_bundle, hostile_bundle
from harness import bundle_of, info, pfopen, run
from lines import bundle_with_lines


def exported(path, *args):
    name = path.with_suffix(".pb.gz")
    pfopen(path, "--pprof", name, *args)
    return name


def pprof(*args):
    done = run("go", "tool", "pprof", *args)
    assert not done.err.replace("Main binary filename not available.\n", "")
    return done.out


def top(*args):
    """The heading, and the flat and cumulative figures of each function."""
    heading, table = pprof("-top", "-nodefraction=0", *args).split("cum%\n")
    rows = (line.split(maxsplit=5) for line in table.splitlines())
    return heading, {row[5]: (row[0], row[3]) for row in rows}


def test_self_and_total_weights():
    heading, rows = top(exported(bundle_of(SHOP)))
    assert "100% of 1000 total" in heading
    assert rows == {"malloc": ("400", "400"), "visit": ("350", "350"), "parse": ("200", "500"),
                    "main": ("50", "1000"), "serve": ("0", "600"), "walk": ("0", "350"),
                    "render": ("0", "100")}


def test_time_samples_modules_and_threads():
    path = busy_bundle()
    (event,) = (event for event in info(path)["events"] if event["name"] == "cpu-clock")
    profile = exported(path)
    heading, _ = top("-unit=ns", profile)
    assert "Type: cpu" in heading and f"of {event['weight']}ns total" in heading
    assert f"of {event['samples']} total" in top("-sample_index=samples", profile)[0]
    assert top("-sample_index=samples", "-tagfocus=thread=writer", profile)[1] == {
        "render": ("20", "20"), "main": ("0", "20")}
    assert re.search(r"^\d+: 0x0/0x0/0x0 libc\.so\.6 +\[FN\]", pprof("-raw", profile), re.MULTILINE)


def test_two_exports_compare():
    _, rows = top("-diff_base", exported(bundle_of(SHOP)), exported(bundle_of(SLOW_SHOP)))
    assert rows["render"] == ("250", "250") and rows["visit"] == ("-300", "-300")


def test_hostile_names():
    assert set(top(exported(hostile_bundle()))[1]) == {"main", *HOSTILE.values()}


def test_a_listing_has_the_weight_of_each_line():
    Path("src").mkdir()
    Path("src/app.c").write_text("one\ntwo\nthree\nfour\n")
    path = bundle_with_lines({"main app.c:1;work app.c:3": 7, "main app.c:1;work app.c:4": 2})
    listing = pprof("-list", "work", "-source_path", "src", exported(path))
    assert re.search(r" 7 +7 +3:three\n +2 +2 +4:four", listing), listing
