"""Compressed inputs give all that was put in, or an error."""
import bz2
import gzip
import lzma
from pathlib import Path

import pytest
from harness import FIXTURES, pfbundle, run
from importing import refusal, stacks_of

PACKERS = {"gzip": gzip.compress, "xz": lzma.compress,
           "zstd": lambda data: run("zstd", stdin=data).stdout}
each_packer = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)


def test_a_changed_digit_fails_gzips_checksum():
    stored = gzip.compress(b"main;a 100\n", compresslevel=0)
    assert stacks_of(stored) == {"main;a": 100}
    assert "damaged" in refusal(stored.replace(b"100", b"900"))


@each_packer
def test_no_flipped_bit_changes_the_result(pack):
    packed = pack(b"main;a 100\nmain;b 7\n")
    for at in range(6, len(packed), 2):
        flipped = packed[:at] + bytes([packed[at] ^ 8]) + packed[at + 1:]
        if not pfbundle("-", "-o", "/dev/null", stdin=flipped, status=None).returncode:
            assert stacks_of(flipped) == {"main;a": 100, "main;b": 7}


@each_packer
def test_joined_padded_and_nested_streams_are_read_whole(pack):
    first, second = pack(b"main;a 1\n"), pack(b"main;b 2\n")
    for data in (first + second, first + pack(b"") + second + bytes(512), pack(first + second)):
        assert stacks_of(data) == {"main;a": 1, "main;b": 2}


@each_packer
def test_a_cut_or_other_bytes_at_the_end_are_damage(pack):
    packed = pack(b"main;a 1\n")
    for data in (packed[:-1], packed + b"main;b 2\n", packed + packed[:1], packed + packed[1:]):
        assert "damaged" in refusal(data)


def test_the_checksum_of_a_recording_is_checked():
    packed = bytearray(gzip.compress((FIXTURES / "perf" / "demo-dwarf.data").read_bytes(), 1))
    Path("sound.gz").write_bytes(packed)
    pfbundle("sound.gz", "-o", "out.pfz")
    packed[-8] ^= 1
    assert "damaged" in refusal(bytes(packed))


def test_a_long_window_is_a_limit_and_not_damage():
    said = refusal(run("zstd", "--long=31", stdin=b"main;a 1\n").stdout)
    assert "limit of 128 MiB" in said and "damaged" not in said


def test_other_compressors_are_named():
    assert "bzip2 -d" in refusal(bz2.compress(b"main;a 1\n"))
    assert "lz4 -d" in refusal(b"\x04\x22\x4d\x18\x64\x40\xa7\0\0\0\0\x05\x5d\xcc\x02")
