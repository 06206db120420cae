"""Searching bytes for secrets, however they are spelled.

A secret is text (str or bytes), or a number such as a pid, a time or an address. A piece of a text
is a leak too: perf prints memory as eight-byte words, in hexadecimal, backwards and less one.
"""
import base64
import re

from harness import contents

PIECE = 8  # bytes of a text that count as a leak
_HEX = re.compile(rb"[0-9a-fA-F]{8,}")
_DECIMAL = re.compile(rb"(?<![0-9])[0-9]{9,20}(?![0-9])")
_NUMBER_LIST = re.compile(rb"(?:(?<![0-9])[0-9]{2,3}[^0-9\n]{1,24}){5,}[0-9]{2,3}")
_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{12,}")


def _words(numbers):
    """What numbers say if each is a word of memory. A return address is printed less one."""
    for order in ("little", "big"):
        for step in (0, 1, -1):
            yield b"".join(((number + step) % 2**64).to_bytes(8, order) for number in numbers)


def _readings(data):
    """Each way to read `data`, as (name, bytes)."""
    yield "plain", data
    yield "backwards", data[::-1]
    runs = set(_HEX.findall(data))
    for skip in (0, 1):
        even = (run[skip:len(run) - (len(run) - skip) % 2] for run in runs)
        yield "hex", b"\n".join(bytes.fromhex(run.decode()) for run in even)
    for reading in _words([int(run, 16) for run in runs if len(run) <= 16]):
        yield "hex word", reading
    for reading in _words([int(run) for run in set(_DECIMAL.findall(data))]):
        yield "decimal word", reading
    lists = (re.findall(rb"[0-9]+", run) for run in set(_NUMBER_LIST.findall(data)))
    yield "decimal bytes", b"\n".join(bytes(int(n) % 256 for n in run) for run in lists)
    runs = {run.translate(bytes.maketrans(b"-_", b"+/")) for run in _BASE64.findall(data)}
    for skip in range(4):
        whole = (run[skip:len(run) - (len(run) - skip) % 4] for run in runs)
        yield "base64", b"\n".join(base64.b64decode(run) for run in whole)


def _pieces(secret):
    text = (secret.encode() if isinstance(secret, str) else secret).lower()
    return {text[i:i + PIECE] for i in range(max(1, len(text) - PIECE + 1))}


def _number_spellings(secret):
    for number in (secret, secret - 1, secret + 1):
        yield "decimal", rb"(?<![0-9])%d(?![0-9])" % number
        yield "hex", rb"(?i)(?<![1-9a-f])%x(?![0-9a-f])" % number
        size = 4 if number < 2**32 else 8
        for order in ("little", "big"):
            yield f"{order}-endian", re.escape(number.to_bytes(size, order))


def leaks(data, secrets):
    """The secrets that are in `data`, as a list of (secret, how it was spelled).

    Choose texts that share no eight bytes with an honest name, and numbers of six digits or more.
    """
    readings = None
    found = []
    for secret in secrets:
        if isinstance(secret, int):
            ways = (way for way, pattern in _number_spellings(secret) if re.search(pattern, data))
        else:
            readings = readings or [(way, text.lower()) for way, text in _readings(data)]
            pieces = _pieces(secret)
            ways = (way for way, text in readings if any(piece in text for piece in pieces))
        way = next(ways, None)
        if way:
            found.append((secret, way))
    return found


def assert_found(data, secrets):
    """The control: the search finds each secret in the input, so it could find it in a bundle."""
    found = {secret for secret, _ in leaks(data, secrets)}
    missed = [secret for secret in secrets if secret not in found]
    assert not missed, f"not in the input: {missed}"


def assert_clean(bundle_path, secrets, honest=()):
    """No secret is in the plain bundle at `bundle_path`, and each honest name is."""
    data = contents(bundle_path)
    found = leaks(data, secrets)
    assert not found, f"leaked: {found}"
    lost = [name for name in honest if name.encode() not in data]
    assert not lost, f"honest names were lost: {lost}"
