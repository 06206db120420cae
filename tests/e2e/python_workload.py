"""Programs for the tests of CPython's frames. The first argument names one, and the second gives
the seconds for which it runs."""
import functools
import os
import sys
import threading
import time
import zlib

SECONDS = float(sys.argv[2])
DATA = bytes(range(256)) * 400
lock = threading.Lock()


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(20000):
            pass


def in_threads(*functions):
    threads = [threading.Thread(target=function) for function in functions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def until_the_end(*functions):
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        for function in functions:
            function()


def nap():
    time.sleep(SECONDS)  # the line of the nap


def traced(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)
    return wrapper


class Shop:
    """
    def in_a_string(): pass
    """

    class Till:
        @traced
        @traced
        def total(self,
                  price=f"{'('}"):
            def größe():
                yield (lambda: list(nap() for _ in "x"))()
            return next(größe())


async def serve():
    nap()


def recurse(depth):
    return recurse(depth - 1) if depth else nap()


class Made:
    def __init__(self, waits):
        if waits:
            nap()


def make_many():
    for number in range(100):
        Made(number == 99)


class Path:
    def __fspath__(self):
        nap()
        return ""


def kinds():
    import asyncio
    in_threads(Shop.Till().total, lambda: asyncio.run(serve()), lambda: recurse(900), make_many,
               lambda: os.path.basename(Path()))


def add_up():
    total = 0
    for number in range(5000):
        total += number


def checksum():
    zlib.crc32(DATA)


def squares():
    for number in range(3000):
        yield number * number


def consume():
    return sum(squares())


def tiny_left():
    return 1


def tiny_right():
    return 2


def left():
    for _ in range(500):
        tiny_left()


def right():
    for _ in range(500):
        tiny_right()


def mixed():
    """Each function runs for a fraction of a millisecond."""
    print(flush=True)
    until_the_end(add_up, checksum, consume, left, right)


def copies():
    import ast
    import copy
    with open(__file__, "rb") as source:
        tree = ast.parse(source.read())
    print(flush=True)
    until_the_end(lambda: ast.unparse(copy.deepcopy(tree)))


def first_job():
    spin(SECONDS * 0.7)


def second_job():
    spin(SECONDS * 0.3)


def jobs():
    first_job()
    second_job()


def forks():
    if not os.fork():
        first_job()
        os._exit(0)
    os.wait()


def crunch():
    until_the_end(add_up)


def gil():
    in_threads(crunch, crunch)


def refresh_cache():
    with lock:
        time.sleep(0.02)


def look_up():
    with lock:
        pass


def locks():
    def writer():
        until_the_end(refresh_cache, lambda: time.sleep(0.015))

    def reader():
        until_the_end(look_up, lambda: time.sleep(0.002))
    in_threads(writer, reader, reader)


def render_report():
    time.sleep(0.25)


def stalls():
    import asyncio

    async def tick():
        for number in range(1, 241):
            await asyncio.sleep(0.003)
            if number % 100 == 0:
                render_report()
    asyncio.run(tick())


def idle():
    import concurrent.futures
    import queue
    for wait in queue.Queue().get, threading.Event().wait:
        threading.Thread(target=lambda wait=wait: wait(), daemon=True).start()
    concurrent.futures.ThreadPoolExecutor(1).submit(int).result()
    print(flush=True)
    sys.stdin.read()


def holds(argument):
    local = argument + "Local"
    nap()
    return local


def forged():
    """The secret is the third argument, so no source file defines a function of that name."""
    secret = sys.argv[3]

    def renamed(**changes):
        function = type(holds)(holds.__code__.replace(**changes), globals())
        return lambda: function("")

    def compiled(file, name=secret):
        names = {"nap": nap}
        return lambda: exec(compile(f"def {name}():\n nap()\n{name}()", file, "exec"), names)

    qualified = {"co_qualname": secret} if sys.version_info >= (3, 11) else {}
    in_threads(lambda: holds(secret), renamed(**qualified), renamed(co_name=secret),
               renamed(co_name="nap"), renamed(co_filename=f"{secret}.py"), compiled("<string>"),
               compiled(__file__), compiled(__file__, "in_a_string"),
               *map(compiled, sys.argv[4:]))


globals()[sys.argv[1]]()
