"""Many threads under `ulimit -v`, where a heap for each would take all the addresses."""
import resource
import sys

import pytest

from harness import bundle, folded, record
from machine import limited, need_plain_build


@pytest.mark.live
def test_many_threads_fit_under_a_limit_on_addresses():
    need_plain_build()
    recording = record(sys.executable, "-c", "sum(i * i for i in range(3_000_000))",
                       options=("--call-graph", "dwarf", "-F", "8000"))
    limit = limited(resource.RLIMIT_AS, 300 << 20)
    assert folded(bundle(recording, "--jobs", "8", **limit)) == folded(bundle(recording))
