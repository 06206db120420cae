"""The released programs, built from the repository's history, to compare the present ones with."""
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Optional

RELEASE = "97d3749"
ROOT = Path(__file__).resolve().parents[2]


def released_build() -> Optional[Path]:
    """The folder of the programs, below the working folder; or None without that history."""
    folder = Path(f"release-{RELEASE}").resolve()
    if not all((folder / "build" / name).exists() for name in ("pfbundle", "pfopen")):
        source = shutil.which("git") and subprocess.run(["git", "-C", ROOT, "archive", RELEASE],
                                                        capture_output=True).stdout
        if not source:
            return None
        print(f"bench: building {RELEASE}", file=sys.stderr)
        folder.mkdir(exist_ok=True)
        subprocess.run(["tar", "-x", "-C", folder], input=source, check=True)
        subprocess.run(["make", "-j4", "-C", folder, "BUILD=build", "WERROR=", "build/pfbundle",
                        "build/pfopen"], check=True, stdout=subprocess.DEVNULL)
    return folder / "build"
