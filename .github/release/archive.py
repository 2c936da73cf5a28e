"""Makes a release archive from each wheel in a folder, and lists the folder's checksums in SHA256SUMS.

The binary comes out of the wheel, so both packages hold the same bytes and nothing is built twice.
"""

import argparse
import hashlib
import shutil
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]["version"]

# A wheel's platform tag, and the Rust target that names its archive. A plain `linux` tag is left out, since that
# binary needs the glibc of the machine that built it.
TARGETS = {
    "manylinux_2_17_x86_64": "x86_64-unknown-linux-gnu",
    "manylinux_2_17_aarch64": "aarch64-unknown-linux-gnu",
    "macosx_*_x86_64": "x86_64-apple-darwin",
    "macosx_*_arm64": "aarch64-apple-darwin",
    "win_amd64": "x86_64-pc-windows-msvc",
}


def target_of(wheel: Path) -> str:
    platform = wheel.stem.rpartition("-")[2]
    for pattern, target in TARGETS.items():
        if any(fnmatch(tag, pattern) for tag in platform.split(".")):
            return target
    sys.exit(f"error: {wheel}: {platform} is not a platform of releases; build the wheel as docs/install.md says")


def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """Drops the builder's user and umask, which tar would restore when root unpacks."""
    entry.mode = 0o644 if Path(entry.name).name in ("LICENSE", "README.md") else 0o755
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = "root"
    return entry


def make_archive(wheel: Path, target: str) -> None:
    name = f"qdsh-{VERSION}-{target}"
    windows = "windows" in target
    binary = "qdsh.exe" if windows else "qdsh"
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(wheel) as contents:
        folder = Path(scratch, name)
        folder.mkdir()
        # A wheel spells a pre-release in its own way, so the member's folder is named after the wheel's file.
        data = "-".join(wheel.name.split("-")[:2]) + ".data"
        (folder / binary).write_bytes(contents.read(f"{data}/scripts/{binary}"))
        for document in ("LICENSE", "README.md"):
            shutil.copyfile(ROOT / document, folder / document)
        if windows:
            shutil.make_archive(str(wheel.with_name(name)), "zip", scratch, name)
        else:
            with tarfile.open(wheel.with_name(f"{name}.tar.gz"), "w:gz") as archive:
                archive.add(folder, name, filter=owned_by_root)


def write_checksums(folder: Path) -> None:
    lines = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in sorted(folder.glob("qdsh-*"))]
    (folder / "SHA256SUMS").write_text("".join(lines), encoding="utf-8", newline="\n")
    print(*lines, sep="", end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the wheels are, and where the archives go")
    folder = parser.parse_args().folder
    wheels = {}
    for wheel in sorted(folder.glob("qdsh-*.whl")):
        if (other := wheels.setdefault(target_of(wheel), wheel)) != wheel:
            sys.exit(f"error: {other} and {wheel} are for the same system; remove the older one")
    if not wheels:
        sys.exit(f"error: {folder} has no wheel of qdsh; build one as docs/install.md says")
    for target, wheel in wheels.items():
        make_archive(wheel, target)
    write_checksums(folder)


if __name__ == "__main__":
    main()
