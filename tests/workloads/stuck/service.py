"""A service in the state that its argument names. It prints "ready" once it is in that state."""
import ctypes
import queue
import socket
import sys
import threading
import time
from typing import Callable

PR_SET_PTRACER = 0x59616d61
catalog, ledger = threading.Lock(), threading.Lock()


def start(count: int, job: Callable[[], object]) -> None:
    for _ in range(count):
        threading.Thread(target=job, name='GET https://shop.example/?u="canaryThread"').start()


def reload_catalog() -> None:
    with catalog:
        time.sleep(600)


def look_up_price(query: str = "canaryArgument") -> None:
    memo = "a\n    canaryLocal (notes.py:3)\nb"
    time.sleep(0.1)
    with catalog:
        print(query, memo)


def post_entry() -> None:
    with catalog:
        time.sleep(0.1)
        ledger.acquire()


def write_audit() -> None:
    with ledger:
        time.sleep(0.1)
        catalog.acquire()


def next_job() -> None:
    queue.Queue[int]().get()


state = sys.argv[1]
ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_long(-1))
start(4, next_job)
start(1, socket.create_server(("127.0.0.1", 0)).accept)
start(state == "contended", reload_catalog)
start(5 * (state == "contended"), look_up_price)
start(state == "deadlocked", post_entry)
start(state == "deadlocked", write_audit)
time.sleep(0.4)
print("ready", flush=True)
threading.Event().wait()
