"""A PostgreSQL server of the test's own, on a private socket and no port, takes --sql."""
import json
import os
import pwd
import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from export_inputs import HOSTILE, SHOP, SLOW_SHOP, busy_bundle, hostile_bundle
from harness import ROOT, bundle_of, info, pfopen, run


def server_programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return debian[-1].parent if debian else Path(shutil.which("initdb")).parent


@pytest.fixture(scope="module")
def server():
    """The environment that leads psql to a new server."""
    programs = server_programs()
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        env = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "PGDATA": f"{folder}/data",
               "PGHOST": folder, "PGUSER": "tester", "PGDATABASE": "postgres"}
        options = {"env": env, "cwd": folder}
        if os.geteuid() == 0:  # the server refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
        run(programs / "initdb", "--no-sync", "--auth=trust", "--username=tester", **options)
        run(programs / "pg_ctl", "start", "--wait", "--log=log", "-o",
            f"-c listen_addresses= -c unix_socket_directories={folder} -c fsync=off", **options)
        yield env
        run(programs / "pg_ctl", "stop", "--wait", "--mode=immediate", **options)


class Database:
    def __init__(self, env):
        self.env = env

    def run(self, text, status=0, **env):
        return run("psql", "-X", "-q", "-At", "-v", "ON_ERROR_STOP=1", stdin=text, status=status,
                   env=self.env | env)

    def add(self, path, *args, **env):
        done = self.run(pfopen(path, "--sql", *args).stdout, **env)
        assert not done.out and not done.err

    def rows(self, query):
        found = json.loads(self.run(f"SELECT json_agg(found) FROM ({query}) found").out)
        return [tuple(row.values()) for row in found]


@pytest.fixture
def database(server):
    empty = Database(server)
    empty.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return empty


def documented_query():
    page = (ROOT / "docs/reference/exports.md").read_text()
    (query,) = re.findall(r"```sql\n(SELECT.*?)```", page, re.S)
    # What Grafana makes of its macro.
    return re.sub(r"\$__timeFilter\((.*?)\)",
                  r"\1 BETWEEN '2026-01-01T00:00:00Z' AND '2026-12-31T00:00:00Z'", query)


def test_two_runs_answer_the_documented_query(database):
    database.add(bundle_of(SHOP), "--top-n", 1, "--sql-date", "2026-03-01")
    database.add(bundle_of(SLOW_SHOP), "--top-n", 2, "--sql-date", "2026-03-02")
    assert sorted((time[:10], *rest) for time, *rest in database.rows(documented_query())) == [
        ("2026-03-01", "[rest]", 60), ("2026-03-01", "malloc", 40), ("2026-03-02", "[rest]", 34.8),
        ("2026-03-02", "malloc", 40.2), ("2026-03-02", "render", 25)]
    assert database.rows("SELECT id, bench_id FROM profiles ORDER BY id") == [
        (1, 1), (2, 1), (3, 1), (4, 2), (5, 2), (6, 2), (7, 2)]


def test_categories_add_up_to_the_bundle(database):
    path = busy_bundle()
    database.add(path, "--categories", "general", "--sql-table", "public.Order")
    weight = max(event["weight"] for event in info(path)["events"])
    assert database.rows("""SELECT profile = 'Total', sum(value), bool_and(timestamp = CURRENT_DATE)
                            AS today FROM "order" GROUP BY 1 ORDER BY 1""") == [
        (False, weight, True), (True, weight, True)]


@pytest.mark.parametrize("env", [
    {}, {"PGOPTIONS": "-c standard_conforming_strings=off"}, {"PGCLIENTENCODING": "SJIS"}])
def test_hostile_names(database, env):
    database.add(hostile_bundle(), **env)
    assert dict(database.rows("SELECT profile, value FROM profiles")) == {
        "Total": len(HOSTILE), **dict.fromkeys(HOSTILE.values(), 1)}


def test_a_long_name_fits_a_table_that_was_made_for_short_ones(database):
    database.run("""CREATE TABLE profiles (id int, bench_id int, timestamp date,
                                           profile varchar(30), value real);
                    INSERT INTO profiles VALUES (1, 41, '2020-01-01', 'gc', 7)""")
    name = "very_" * 2000 + "long"
    database.add(bundle_of(f"{name} 9\n"))
    assert database.rows("SELECT bench_id, profile, value FROM profiles ORDER BY id") == [
        (41, "gc", 7), (42, name, 9), (42, "Total", 9)]


def test_runs_that_arrive_together_get_a_number_each(database):
    path = bundle_of(SHOP)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(database.add, [path] * 6))
    assert database.rows("SELECT bench_id FROM profiles WHERE profile = 'Total' ORDER BY 1") == [
        (number,) for number in range(1, 7)]


def test_output_that_is_cut_short_adds_nothing(database):
    database.run(pfopen(bundle_of(SHOP), "--sql").out.removesuffix("COMMIT;\n"))
    assert database.rows("SELECT to_regclass('profiles')") == [(None,)]
