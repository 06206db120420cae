"""Names for the kernel: KASLR, modules, hidden addresses, and other machines' kernels."""
import gzip
import os
from pathlib import Path

import pytest

from binaries import compiled, demo, stacks_of
from harness import pfbundle, run
from perfwriter import KERNEL, KERNEL_TEXT, NOBODY, Recording, padded

MODULE = 0xFFFFFFFFC0400000
BUILD_ID = "c0de" * 10
SLIDE = 0x1E00000


def kallsyms(path="kallsyms", text=KERNEL_TEXT):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"{text:x} T _text\n{text + 0x100:x} T do_syscall\n"
                          f"{text + 0x200:x} t copy_page\n{text + 0x300:x} T _etext\n"
                          f"{text + 0x400:x} D secret_table\n{MODULE:x} t nv_poll\t[nv_me]\n")
    return path


def in_kernel(*addresses, start=KERNEL_TEXT, module="[nv_me]", **options):
    program, data = demo(), Recording(**options)
    data.kernel(start, size=0x1000 if start else 0, build_id=BUILD_ID)
    data.mmap(NOBODY, MODULE, 0x1000, module, time=0)
    program.start(data)
    data.sample(100, [KERNEL, *addresses, *program.chain("main")])
    return data


@pytest.mark.parametrize("slide", [0, SLIDE])
def test_a_list_from_any_boot_names_the_core_kernel(slide):
    data = in_kernel(KERNEL_TEXT + slide + 0x200, KERNEL_TEXT + slide + 0x200,
                     start=KERNEL_TEXT + slide)
    assert stacks_of(data, "--kallsyms", kallsyms()) == {"shapes-fp;main;do_syscall;copy_page": 1}


def test_only_a_list_from_the_same_boot_names_a_module():
    data = in_kernel(MODULE + 8)
    assert stacks_of(data, "--kallsyms", kallsyms()) == {"shapes-fp;main;nv_poll": 1}
    assert stacks_of(data, "--kallsyms", kallsyms(text=KERNEL_TEXT + SLIDE)) == {
        "shapes-fp;main;[nv_me]": 1}


def test_a_module_is_named_from_its_compressed_file():
    Path("root/lib").mkdir(parents=True)
    run("cc", "-c", "-x", "c", "-", "-o", "root/lib/nv-me.ko", stdin="void nv_probe(void) {}")
    run("xz", "root/lib/nv-me.ko")
    demo().copy_to("root/opt/demo/shapes-fp")
    data = in_kernel(MODULE + 1, module="/lib/nv-me.ko.xz")
    assert stacks_of(data, root="root") == {"shapes-fp;main;nv_probe": 1}


def test_the_list_in_perfs_cache_and_a_compressed_one():
    data, named = in_kernel(KERNEL_TEXT + 0x208), {"shapes-fp;main;copy_page": 1}
    demo().copy_to("root/opt/demo/shapes-fp")
    cached = kallsyms(f"root/.debug/.build-id/{BUILD_ID[:2]}/{BUILD_ID[2:]}/kallsyms")
    assert stacks_of(data, root="root") == named
    Path("list.gz").write_bytes(gzip.compress(Path(cached).read_bytes()))
    assert stacks_of(data, "--kallsyms", "list.gz") == named


def test_vmlinux_names_the_kernel_where_there_is_no_list():
    image = compiled("void _text(void) {} void do_exit(void) {} int main(void) {}",
                     "root/boot/vmlinux-6.1.0-test", f"-Wl,--build-id=0x{BUILD_ID}")
    demo().copy_to("root/opt/demo/shapes-fp")
    data = in_kernel(KERNEL_TEXT + image.at("do_exit") - image.at("_text", into=0))
    assert stacks_of(data, root="root") == {"shapes-fp;main;do_exit": 1}


def test_this_machines_list_never_names_another_kernel():
    here = os.uname()
    data = in_kernel(KERNEL_TEXT + 0x208, host=here.nodename, release=here.release)
    if not os.access("/sys/kernel/notes", os.R_OK):
        data = in_kernel(KERNEL_TEXT + 0x208)
    assert stacks_of(data) == {"shapes-fp;main;[kernel]": 1}


def test_hidden_addresses_are_named_only_from_a_list_that_is_given():
    data = in_kernel(KERNEL_TEXT + 0x208, start=0)
    assert stacks_of(data) == {"shapes-fp;main;[kernel]": 1}
    assert stacks_of(data, "--kallsyms", kallsyms()) == {"shapes-fp;main;copy_page": 1}
    Path("zeros").write_text("0000000000000000 T _text\n0000000000000000 T do_syscall\n")
    assert "only zeros" in pfbundle("--kallsyms", "zeros", "--preview").err


def test_a_kernel_word_that_is_not_code_ends_the_kernels_frames():
    data = in_kernel(KERNEL_TEXT + 0x208, 0xFFFF888000001234, KERNEL_TEXT + 0x108)
    assert stacks_of(data, "--kallsyms", kallsyms()) == {"shapes-fp;main;[unknown];copy_page": 1}


def test_bpf_programs_come_and_go():
    data, at = in_kernel(), MODULE + 0x100000
    for name in ("bpf_prog_first", "bpf_prog_second"):
        for removed in (0, 1):
            data.timed(17, data.pack("QIHH", at, 64, 1, removed) + padded(name), 0, 0, None)
            data.sample(100, [KERNEL, at + 4, *demo().chain("main")])
    assert stacks_of(data) == {"shapes-fp;main": 1, "shapes-fp;main;bpf_prog_first": 1,
                               "shapes-fp;main;bpf_prog_second": 1, "shapes-fp;main;[unknown]": 2}
