"""The archives have the names and the layout that Cargo.toml tells `cargo binstall` to look for."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import unittest
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGE = tomllib.loads((HERE.parents[1] / "Cargo.toml").read_text(encoding="utf-8"))["package"]

# The tag that maturin gives each target's wheel.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": "manylinux2014_x86_64.manylinux_2_17_x86_64",
    "aarch64-unknown-linux-gnu": "manylinux2014_aarch64.manylinux_2_17_aarch64",
    "x86_64-apple-darwin": "macosx_10_12_x86_64",
    "aarch64-apple-darwin": "macosx_11_0_arm64",
    "x86_64-pc-windows-msvc": "win_amd64",
}


def binstall(key: str, target: str) -> str:
    """A setting of binstall for a target, with its template filled in."""
    settings = PACKAGE["metadata"]["binstall"]
    template = (settings | settings["overrides"].get(target, {}))[key]
    extension = ".exe" if "windows" in target else ""
    values = PACKAGE | {"repo": "REPOSITORY", "target": target, "bin": "qdsh", "binary-ext": extension}
    return re.sub(r"\{ (\S+) \}", lambda found: values[found[1]], template)


class Archives(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def add_wheel(self, platform: str, version: str = "1.0"):
        binary = "qdsh.exe" if platform.startswith("win") else "qdsh"
        with zipfile.ZipFile(self.folder / f"qdsh-{version}-py3-none-{platform}.whl", "w") as wheel:
            wheel.writestr(f"qdsh-{version}.data/scripts/{binary}", platform)

    def run_script(self):
        return subprocess.run([sys.executable, HERE / "archive.py", self.folder], capture_output=True, text=True)

    def make_archives(self):
        run = self.run_script()
        self.assertEqual(run.returncode, 0, run.stderr)

    def assert_refused(self, cause: str):
        run = self.run_script()
        self.assertEqual(run.returncode, 1)
        self.assertIn(cause, run.stderr)
        self.assertEqual([file for file in self.folder.iterdir() if file.suffix != ".whl"], [])

    def test_binstall_finds_the_binary_of_each_target_that_is_released(self):
        workflow = (HERE.parent / "workflows/release.yml").read_text(encoding="utf-8")
        self.assertCountEqual(re.findall(r"target: ([\w-]+)", workflow), PLATFORMS)
        for platform in PLATFORMS.values():
            self.add_wheel(platform)
        self.make_archives()
        for target, platform in PLATFORMS.items():
            with self.subTest(target), tempfile.TemporaryDirectory() as unpacked:
                release, _, name = binstall("pkg-url", target).rpartition("/")
                self.assertEqual(release, f"REPOSITORY/releases/download/v{PACKAGE['version']}")
                kind = {"tgz": "gztar", "zip": "zip"}[binstall("pkg-fmt", target)]
                shutil.unpack_archive(self.folder / name, unpacked, kind)
                binary = Path(unpacked, binstall("bin-dir", target))
                self.assertEqual(binary.read_text(), platform)
                self.assertTrue(kind == "zip" or os.access(binary, os.X_OK))
                self.assertCountEqual(os.listdir(binary.parent), [binary.name, "LICENSE", "README.md"])

    def test_checksums_cover_every_other_file_after_a_second_run(self):
        self.add_wheel("win_amd64")
        for _ in range(2):
            self.make_archives()
        files = [file for file in self.folder.iterdir() if file.name != "SHA256SUMS"]
        expected = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}" for file in files]
        self.assertCountEqual((self.folder / "SHA256SUMS").read_text().splitlines(), expected)

    def test_an_empty_folder_is_refused(self):
        self.assert_refused("has no wheel")

    def test_a_wheel_that_needs_a_newer_glibc_is_refused(self):
        self.add_wheel("manylinux_2_34_x86_64")
        self.assert_refused("not a platform of releases")

    def test_two_wheels_for_one_system_are_refused(self):
        self.add_wheel("win_amd64", "1.0")
        self.add_wheel("win_amd64", "1.1")
        self.assert_refused("for the same system")


if __name__ == "__main__":
    unittest.main()
