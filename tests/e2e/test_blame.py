"""The findings that say who is to blame, on live programs, each with a healthy look-alike."""
import json
import platform
import re

import pytest
from harness import contents, folded, info, need, parse_folded, pfbundle, pfopen
from operator_account import new_operator

pytestmark = [pytest.mark.live, pytest.mark.accuracy,
              pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")]
ALARMS = {"lock", "deadlock", "stall", "spawn", "memory"}


@pytest.fixture(scope="module")
def user():
    with new_operator() as operator:
        operator.need_events()
        operator.build("blame", "-fno-optimize-sibling-calls")
        yield operator


def findings(path, *args):
    """The text of the first finding of each kind, in the order of their ranks."""
    found = {}
    for finding in json.loads(pfopen(path, "--findings", "--json", *args).out)["findings"]:
        found.setdefault(finding["kind"], finding["text"])
    return found


def record(user, *words, options=(), **more):
    done = user.record("--wall", *options, "--", "./blame", *words, **more)
    pfbundle("--check", user.out, *options)
    return done, findings(user.out)


@pytest.mark.parametrize("lock, likely", [
    ("mutex", False), ("readers", False), ("writers", False), ("robust", False),
    ("inheriting", False), ("shared", False), ("plain", True), ("semaphore", True), ("file", True)])
def test_a_holder_that_sleeps_is_named_and_a_busy_bystander_is_not(user, lock, likely):
    text = record(user, "sleeper", lock)[1]["lock"]
    assert re.search("acquire.* holder was in sync_ledger", text) and "innocent" not in text
    assert ("likely" in text) == likely


@pytest.mark.parametrize("lock", ["mutex", "plain"])
def test_a_holder_that_computes(user, lock):
    text = record(user, "sorter", lock)[1]["lock"]
    assert re.search("holder was in .*sort_ledger.*, computing", text) and "innocent" not in text


def test_what_a_holder_did_just_before_it_took_the_lock_is_not_blamed(user):
    # A finding names a holder only from a large share of the waits, so this looks at the stacks.
    for _ in range(2):
        record(user, "briefly")
        if "lock-holder" in {event["name"] for event in info(user.out)["events"]}:
            assert "outside" not in pfopen(user.out, "--folded", "--event", "lock-holder").out


def test_a_holder_is_found_where_perf_events_are_refused(user):
    assert "holder was in sync_ledger" in record(user, "sleeper", refused="events")[1]["lock"]


def test_a_holder_is_found_in_a_container(user):
    need("unshare")
    inside = ["/usr/bin/unshare", "--map-root-user", "--pid", "--fork"]
    if user.run(*inside, "/bin/true", status=None).returncode:
        pytest.skip("users may not make mount namespaces here")
    user.record("--wall", "--", *inside, "./blame", "sleeper")
    assert "Its holder was in sync_ledger" in findings(user.out)["lock"]


def test_the_users_of_a_lock_that_take_turns(user):
    text = record(user, "turns", "plain")[1]["lock"]
    assert "likely holder was in sync_ledger" in text and "innocent" not in text


def test_with_no_evidence_nobody_is_blamed(user):
    record(user, "abandoned", "plain")
    assert "lock-holder" not in {event["name"] for event in info(user.out)["events"]}


@pytest.mark.parametrize("refused", [None, "events"])
def test_a_deadlock_of_three_comes_first_beside_a_busy_cpu(user, refused):
    done, found = record(user, "diners", refused=refused)
    assert list(found)[0] == "deadlock" and "lock" not in found
    members, victims = found["deadlock"].split(". ")
    assert re.search("3 threads.*first_diner, second_diner and third_diner", members)
    assert re.search("2 other threads.*late_guest", victims)
    assert re.search("deadlock.*Wrote", done.err, re.S)


def test_a_join_can_close_a_deadlock_and_strict_keeps_it(user):
    found = record(user, "join", options=["--policy", "strict"])[1]
    assert re.search("2 threads.*late_guest and stop_guest", found["deadlock"])


def test_a_circle_with_a_time_limit_is_no_deadlock(user):
    done, found = record(user, "diners", "timed")
    assert "lock" in found and "deadlock" not in found and "deadlock" not in done.err


@pytest.mark.parametrize("way", ["join", "mutex"])
def test_a_long_wait_that_ends_is_no_deadlock(user, way):
    assert "deadlock" not in record(user, "handover", way)[1]


@pytest.mark.parametrize("kind, culprit", [("computing", "rebuild_index.*, computing"),
                                           ("blocked", "resolve_name.*, asleep")])
def test_a_stall_has_its_function_count_and_length(user, kind, culprit):
    done, found = record(user, "loop", kind)
    count, seconds = map(float, done.out.split())
    times, ms = re.search(r"stalled (\d+) times, for about (\d+) ms", found["stall"]).groups()
    assert int(times) == count and int(ms) == pytest.approx(1000 * seconds / count, rel=0.25)
    assert re.search(culprit, found["stall"])
    rows = parse_folded(pfopen(user.out, "--folded", "--event", "stall").out)
    assert all(len(str(weight).rstrip("0")) <= 2 for weight in rows.values())


def test_spawns_are_counted_by_program_and_caller(user):
    found = record(user, "helpers", "317")[1]
    assert re.search("^true was started about 320 times, by blame, from run_helper", found["spawn"])
    assert list(found)[0] == "spawn"
    assert folded(user.out, "--event", "spawn") == {"true;[new-process]": 320}
    record(user, "helpers", "317", options=["--policy", "internal"])
    assert folded(user.out, "--event", "spawn") == {"true;[new-process]": 317}


def test_a_thread_for_each_request(user):
    user.build("brief")
    user.record("--wall", "--", "./brief", "threads")
    assert "started a thread about 800 times" in findings(user.out)["spawn"]


def test_growing_memory_has_its_rate_and_blames_no_function(user):
    done, found = record(user, "memory")
    rate = float(re.search(r"by about ([\d.]+) MB a second", found["memory"])[1])
    assert rate * 1e6 == pytest.approx(float(done.out), rel=0.25)
    rows = pfopen(user.out, "--folded", "--event", "memory-growth").out
    (stack, weight), = parse_folded(rows).items()
    assert stack == "blame;[growing]" and len(str(weight).rstrip("0")) <= 2


@pytest.mark.parametrize("words", ["queue semaphore", "loop steady", "batch", "timer", "helpers 9",
                                   "filter", "memory cache", "memory collected"])
def test_a_healthy_look_alike_gets_no_alarm(user, words):
    assert not ALARMS & set(record(user, *words.split())[1])


@pytest.mark.parametrize("lock", ["mutex", "plain"])
def test_no_address_id_or_word_beside_a_lock_leaves(user, lock):
    said = record(user, "sleeper", lock, options=["--policy", "internal"])[0].err
    secrets = re.search(r"lock at (\w+) (\d+), pid (\d+)", said).groups()
    held = contents(user.out).decode(errors="replace")
    assert "held-by]" in held and "beside" not in held
    assert not set(secrets) & set(re.findall(r"\w+", held.replace("0x", "")))
    assert all(word in pfbundle(user.out, "--preview").out for word in ("lock-holder", "held-by]"))


def test_a_thread_that_a_rule_drops_does_not_leave_as_a_holder(user):
    user.record("--wall", "--policy", "internal", "--", "./blame", "sleeper")
    assert b"sync_ledger" in contents(user.out)
    user.record("--wall", "--rule", "drop thread ^keeper$", "--", "./blame", "sleeper")
    assert b"sync_ledger" not in contents(user.out) and "acquire" in findings(user.out)["lock"]
