"""Work for CPython and the libraries under it, for as many seconds as the argument says."""
import ast
import hashlib
import json
import re
import sqlite3
import sys
import time
import typing
import zlib
from pathlib import Path

TEXT = Path(typing.__file__).read_text()


def compile_text() -> None:
    module = ast.parse(TEXT)
    compile(module, "text", "exec")
    json.loads(json.dumps([ast.dump(statement) for statement in module.body]))


def count_words(database: sqlite3.Connection) -> None:
    database.executemany("insert into seen values (?, ?)", enumerate(re.findall(r"[^\W\d]+", TEXT)))
    database.execute("select word, count(*), max(place) from seen group by 1 order by 2").fetchall()
    database.execute("delete from seen")


def pack_text() -> None:
    hashlib.sha256(zlib.compress(TEXT.encode())).hexdigest()


connection = sqlite3.connect(":memory:")
connection.execute("create table seen (place integer, word text)")
deadline = time.monotonic() + float(sys.argv[1])
while time.monotonic() < deadline:
    compile_text()
    count_words(connection)
    pack_text()
