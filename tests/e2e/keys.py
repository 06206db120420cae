"""Keys from the stock tools. Each function writes a secret key and returns its public one."""
from pathlib import Path

from harness import need, run


def age_key(path):
    need("age")
    run("age-keygen", "-o", path)
    return run("age-keygen", "-y", path).out.strip()


def ssh_key(path, kind="ed25519", passphrase="", options=()):
    need("age")
    need("ssh-keygen")
    size = ["-b", "2048"] if kind == "rsa" else []
    run("ssh-keygen", "-q", "-t", kind, *size, "-N", passphrase, "-C", "a comment", *options,
        "-f", path)
    return Path(f"{path}.pub").read_text().strip()
