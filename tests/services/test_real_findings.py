"""The findings on real programs with a known fault, recorded as the README says."""
import contextlib
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, folded, need, run
from made_bundles import data
from operator_account import need_attaching, new_operator, wait_until

WORKLOADS = ROOT / "tests" / "workloads"


@pytest.fixture(scope="module")
def user():
    need_attaching()
    with new_operator() as operator:
        operator.need_events()
        yield operator


def findings(user, *args):
    user.record("--wall", *args)
    return [f"{it['kind']}: {it['text']}" for it in data(user.out, "--findings")["findings"]]


@contextlib.contextmanager
def running(user, *command):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **user.options) as program:
        try:
            yield program
        finally:
            program.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def catalog(user):
    run("c++", "-O2", "-g", "-pthread", WORKLOADS / "catalog.cc", "-o", user.home / "catalog")
    return "./catalog"


@pytest.mark.parametrize("fault, first", [
    ("regex", r"\w+: shop::is_valid_sku takes .* std::\S*basic_regex"),
    ("search", r"cpu: shop::position_of takes "),
    ("allocation", r"allocation: .*shop::make_labels"),
    ("lock", r"lock: Threads waited for a lock in shop::post_entry.* Its holder was in shop::")])
def test_a_program_in_cpp(user, catalog, fault, first):
    found = findings(user, "--", catalog, fault)
    assert re.match(first, found[0].replace(" itself", "")), found
    assert not any("wait_for_job" in it or "join" in it for it in found)


@pytest.fixture(scope="module")
def ledger(user):
    need("rustc")
    run("rustc", "-O", "-g", "--edition", "2021", WORKLOADS / "ledger.rs", "-o",
        user.home / "ledger")
    return "./ledger"


@pytest.mark.parametrize("fault, first", [
    ("search", r"cpu: ledger::is_known_account takes "),
    ("clone", r"\w+: ledger::snapshot_accounts takes "),
    ("lock", r"lock: Threads waited for a lock in ledger::book_transfer")])
def test_a_program_in_rust(user, ledger, fault, first):
    found = findings(user, "--", ledger, fault)
    assert re.match(first, found[0]), found
    assert not any("ledger::main" in it for it in found)


def test_sqlite_that_syncs_each_row(user):
    need("sqlite3")
    rows = "".join(f"insert into t values({number});\n" for number in range(2000))
    (user.home / "rows.sql").write_text("create table t(a);\n" + rows)
    # /tmp may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as disk:
        Path(disk).chmod(0o777)
        found = findings(user, "--", "/usr/bin/sqlite3", f"{disk}/rows.db", ".read rows.sql")
    stacks = folded(user.out)
    on_disk = sum(count for stack, count in stacks.items() if stack.endswith("[blocked:io]"))
    told = any(re.match(r"wait: .*the disk in sqlite3_step.*f(data)?sync", it) for it in found)
    assert told or on_disk < sum(stacks.values()) / 5, found
    # On a quick disk, the time goes to the kernel, where an ordinary user sees no callers.
    assert "sqlite3_step" in found[0] or (on_disk < sum(stacks.values()) / 4 and
                                          found[0].startswith("cpu: The kernel takes")), found


def test_postgresql_with_a_missing_index_and_with_it(user):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user.run(programs / "initdb", "--no-sync", "--auth=trust", "--username=tester", "data",
             env={"PATH": "/usr/bin:/bin"})
    login = ["-h", user.home, "-U", "tester"]
    (user.home / "query.sql").write_text("select * from orders where id = 4711;\n")

    def answer(query):
        return user.run(programs / "psql", "-XAt", *login, "postgres", "-c", query, status=None).out

    def under_load():
        with running(user, programs / "pgbench", *login, "-n", "-f", "query.sql", "-T", "60",
                     "postgres"):
            return findings(user, "--service", server.pid, "--duration", "2")

    with running(user, programs / "postgres", "-D", "data", "-k", user.home, "-c",
                 "listen_addresses=", "-c", "max_parallel_workers_per_gather=0") as server:
        wait_until(lambda: answer("select 1") == "1\n")
        idle = findings(user, "--service", server.pid, "--duration", "1")
        assert re.match("cpu: The program was (mostly )?idle", idle[0]), idle
        answer("create table orders as select n as id, md5(n::text) "
               "from generate_series(1, 300000) n")
        answer("vacuum analyze orders")
        scan = "ExecScan|SeqNext|heap_getnext|heapget"
        slow = under_load()
        assert re.match(f"cpu: .*({scan})", slow[0]), slow
        answer("create index on orders (id)")
        mended = under_load()
        assert not re.search(scan, mended[0]) and not mended[0].startswith("wait"), mended
