"""--service on real nginx and PostgreSQL, which an ordinary user starts on a private socket."""
import contextlib
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import folded, pfbundle
from operator_account import need_attaching, new_operator, wait_until

either_way = pytest.mark.parametrize("way", [[], ["--ptrace"]], ids=["events", "ptrace"])
NGINX = """daemon off; worker_processes 2; pid nginx.pid; events {{}}
http {{
    access_log off; gzip on; gzip_comp_level 9; gzip_types *;
    client_body_temp_path spool; proxy_temp_path spool; fastcgi_temp_path spool;
    uwsgi_temp_path spool; scgi_temp_path spool;
    server {{ listen unix:{home}/web; root {home}; }}
}}"""


@pytest.fixture(scope="module")
def user():
    need_attaching()
    with new_operator() as operator:
        yield operator


@contextlib.contextmanager
def serving(user, *command):
    with subprocess.Popen(command, **user.options) as server:
        try:
            yield server
        finally:
            server.send_signal(signal.SIGINT)  # both servers drop their clients and end


def samples(user, module):
    """Of the stacks that pass through a function, or unnamed code, with that in its name."""
    return sum(count for stack, count in folded(user.out).items() if module in stack)


def fetch(path):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        client.sendall(b"GET /page HTTP/1.1\r\nHost: web\r\nAccept-Encoding: gzip\r\n"
                       b"Connection: close\r\n\r\n")
        assert b"Content-Encoding: gzip" in client.makefile("rb").read()


@either_way
def test_the_workers_of_nginx(user, way):
    (user.home / "page").write_text(os.urandom(1 << 18).hex())
    (user.home / "nginx.conf").write_text(NGINX.format(home=user.home))
    command = ["/usr/sbin/nginx", "-p", user.home, "-c", "nginx.conf", "-e", "stderr"]
    with serving(user, *command) as master, ThreadPoolExecutor() as pool:
        wait_until((user.home / "web").exists)
        fetch(user.home / "web")

        def under_load(*args, **options):
            recording = pool.submit(user.record, *args, master.pid, "--duration", "1",
                                    *way, **options)
            while not recording.done():
                fetch(user.home / "web")
            return recording.result().err

        assert "use --service" in under_load("-p", status=None)
        under_load("--service")
    assert samples(user, ";deflate") > samples(user, "nginx") / 2 > 2
    pfbundle("--check", user.out)


@pytest.fixture(scope="module")
def postgres(user):
    """The postmaster's pid, while one query runs away and another waits for its lock."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user.run(programs / "initdb", "--no-sync", "--auth=trust", "--username=tester", "data",
             env={"PATH": "/usr/bin:/bin"})
    psql = [programs / "psql", "-XAt", "-h", user.home, "-U", "tester", "postgres", "-c"]

    def answer(query):
        return user.run(*psql, query, status=None).out.strip()

    with contextlib.ExitStack() as running:
        server = running.enter_context(serving(user, programs / "postgres", "-D", "data", "-k",
                                               user.home, "-c", "listen_addresses="))
        wait_until(lambda: answer("select 1") == "1")
        runaway = "do $$ begin loop perform sqrt(2.0 + random()::numeric); end loop; end $$"
        for number, query in enumerate([runaway, "select 1"], 1):
            running.enter_context(serving(user, *psql, f"select pg_advisory_lock(1); {query}"))
            wait_until(lambda: answer("select count(*) from pg_locks where locktype = 'advisory'")
                       == str(number))
        yield server.pid


@either_way
def test_a_runaway_query_of_postgresql(user, postgres, way):
    said = user.record("-p", postgres, "--duration", "0.5", *way, status=None).err
    assert "use --service" in said
    user.record("--service", postgres, "--duration", "1", *way)
    assert samples(user, "plpgsql_exec_function") > 0.8 * samples(user, "postgres") > 2


@either_way
def test_a_query_of_postgresql_that_is_stuck(user, postgres, way):
    user.record("--service", postgres, "--wall", "--duration", "1", *way)
    left = folded(user.out, "--no-idle")
    stuck = [stack for stack in left if "ProcSleep" in stack and "[blocked" in stack]
    assert stuck and all(";PostmasterMain;" in stack for stack in stuck)
    assert not any("CheckpointerMain" in stack and "[blocked:poll]" in stack for stack in left)
    assert samples(user, "CheckpointerMain")
