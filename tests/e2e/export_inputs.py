"""Bundles for the tests of pictures and exports, light and heavy alike."""
from harness import bundle, bundle_of, contents, run

SHOP = """\
main;serve;parse;malloc 300
main;serve;parse 200
main;serve;render;malloc 100
main;walk;walk;walk;visit 250
main;walk;visit 100
main 50
"""

# Against SHOP: render grew, walk shrank, and backup is new.
SLOW_SHOP = """\
main;serve;parse;malloc 302
main;serve;parse 198
main;serve;render;malloc 100
main;serve;render 250
main;backup 50
main;walk;visit 50
main 50
"""

# Each name, and the text that every format must show for it.
HOSTILE = {name.encode(): name for name in (
    "</script><script>alert(1)</script>",
    "<!--<script>",
    "<img src=x onerror=alert(1)>",
    "]]>&amp<b>",
    "{{script}}",
    "say \"hi\" 'there'",
    "back\\slash\\",
    "x'), (0, 'y', 0) --",
    "$$ :name `id` \\! true",
    "__proto__",
    "naïve_函数_😀",
)} | {
    b"red\x1b[31m": "red\\x1b[31m",
    "rtl\u202etxt".encode(): "rtl\\xe2\\x80\\xaetxt",
    b"broken\xff\xc0": "broken\\xff\\xc0",
    "nonchar\uffff".encode(): "nonchar\\xef\\xbf\\xbf",
}


def hostile_bundle():
    """One sample in each of the HOSTILE names, under main."""
    # pfbundle drops colour codes and takes "/script" for a path. A stranger's bundle need not have
    # met it, so those two are put back afterwards.
    text = b"".join(b"main;%s 1\n" % name for name in HOSTILE)
    path = bundle_of(text.replace(b"</", b"<.").replace(b"[31m", b"~31m"), "--policy", "internal")
    tar = contents(path).replace(b"<.", b"</").replace(b"~31m", b"[31m")
    path.write_bytes(run("zstd", stdin=tar).stdout)
    return path


def deepest_bundle():
    frames = ";".join(f"f{depth % 7}" for depth in range(65535))
    return bundle_of(f"{frames};bottom 5\n")


# Thread, event, period, count, and the frames from the leaf outwards.
SAMPLES = (
    ("reader", "cpu-clock", 250_000, 60, ("memcpy", "parse", "main")),
    ("writer", "cpu-clock", 250_000, 20, ("render", "main")),
    ("writer", "page-faults", 3, 10, ("memcpy", "render", "main")),
)


def busy_bundle():
    """Two events, two threads and two modules, with periods: see SAMPLES."""
    text = ""
    for thread, event, period, count, frames in SAMPLES:
        sample = f"{thread} 10/{len(thread) + ord(thread[0])} 1.000000: {period} {event}:\n"
        for name in frames:
            module = "/usr/lib/libc.so.6" if name == "memcpy" else "/usr/bin/shop"
            sample += f"\t401000 {name}+0x10 ({module})\n"
        text += f"{sample}\n" * count
    return bundle("-", "--policy", "internal", stdin=text)
