"""Installs a wheel in a fresh environment away from the checkout, and runs the built-in audit with it."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

OFFLINE_MODEL = Path(__file__).resolve().parents[2] / "examples/offline"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("wheel", type=Path)
wheel = parser.parse_args().wheel.resolve()

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    environment, project = Path(scratch, "environment"), Path(scratch, "project")
    folder, suffix = ("Scripts", ".exe") if os.name == "nt" else ("bin", "")
    python, qdsh = (environment / folder / (name + suffix) for name in ("python", "qdsh"))
    venv.create(environment, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-index", wheel], check=True)

    shutil.copytree(OFFLINE_MODEL, project / "offline")
    (project / "a.js").write_text("const text = prompt()\neval(text)\n")

    def audit(*flags: str) -> dict:
        command = [qdsh, "workflow", "run", "audit", "--files", "a.js", *flags]
        variables = os.environ | {"DSH_HOME": str(Path(scratch, "home"))}
        return json.loads(subprocess.check_output(command, cwd=project, env=variables, timeout=120))

    # The dry run needs only the binary. The other loads a plugin, and reads the file through the tools.
    if (result := audit("--dry-run"))["audited"] != 1:
        sys.exit(f"error: the dry run did not audit the file: {result}")
    result = audit("--patch", "offline/cordis.patch.yml")
    if [(finding["file"], finding["line"]) for finding in result["findings"]] != [("a.js", 2)]:
        sys.exit(f"error: the audit did not find the eval on line 2: {result}")

print(f"{wheel.name} works")
