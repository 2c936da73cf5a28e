"""Writes start.ld, which has the linker put the functions that one turn runs side by side.

Linux maps a program in blocks of 64 KB, so scattered functions bring in most of the binary. A stale list only costs
memory. To renew it, as after a new compiler, install valgrind and run:

    cargo rustc --profile dist --bin qdsh -- -C strip=none
    python3 link/record.py target/dist/qdsh
"""

import bisect
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

CHOICE = {"delta": {"content": "done"}, "finish_reason": "stop"}
REPLY = {"choices": [CHOICE], "usage": {"prompt_tokens": 1, "completion_tokens": 1}}


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.send_header("connection", "keep-alive")
        self.end_headers()
        events = f"data: {json.dumps(REPLY)}\n\ndata: [DONE]\n\n"
        self.wfile.write(f"{len(events):x}\r\n{events}\r\n0\r\n\r\n".encode())


def without_hash(symbol: str) -> str:
    """The hash changes with any crate's version. Without it, all instances of a generic function share a name."""
    return re.sub(r"(17h[0-9a-f]{16}E|\.llvm\.|').*", "", symbol)


def called(binary: Path) -> set[str]:
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
        url, profile = f"http://127.0.0.1:{server.server_port}", Path(home, "profile")
        env = {"PATH": os.environ["PATH"], "HOME": home, "DEEPSEEK_API_KEY": "none", "DEEPSEEK_BASE_URL": url}
        flags = ["--tool=callgrind", "--demangle=no", "--compress-strings=no", f"--callgrind-out-file={profile}"]
        subprocess.run(["git", "init", "--quiet", project], check=True)
        subprocess.run(["valgrind", *flags, binary, "headless", "Say done."], cwd=project, env=env, check=True)
        return set(map(without_hash, re.findall(r"^c?fn=(.*)", profile.read_text(), re.MULTILINE)))


def shortest_prefix(name: str, uncalled: list[str]) -> str:
    """As much of `name` as tells it from the sorted `uncalled`. Its called neighbours often share that."""
    place = bisect.bisect(uncalled, name)
    neighbours = uncalled[max(place - 1, 0) : place + 1]
    return name[: 1 + max(len(os.path.commonprefix([name, other])) for other in neighbours)]


binary = Path(sys.argv[1]).resolve()
symbols = subprocess.check_output(["nm", "--defined-only", binary], text=True)
defined = set(map(without_hash, re.findall(r" [tT] (\S+)", symbols)))
hot = called(binary) & defined
if not hot:
    sys.exit(f"{binary} has no symbols; build it with -C strip=none")
cold = sorted(defined - hot)
# A name that begins a longer one is followed by its hash.
prefixes = {shortest_prefix(name + "17h" * name.startswith("_ZN"), cold) for name in hot}
# The compiler files some common functions, such as the growth of a vector, as unlikely.
patterns = "".join(f".text.{prefix}*\n" for prefix in ["unlikely.", *sorted(prefixes)])
script = f"/* Written by record.py. */\nSECTIONS {{ .text.start : {{ *(\n{patterns}) }} }} INSERT BEFORE .text;\n"
Path(__file__).with_name("start.ld").write_text(script)
