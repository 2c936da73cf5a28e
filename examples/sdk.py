"""Asks qdsh two things about the current folder."""

import os
import shutil

from deepseek_harness import DeepSeekHarness


def show(notification):
    event = notification.payload.get("event", {})
    if event.get("type") == "tool/call":
        print("calls", event["data"]["name"])


home = os.environ.get("DSH_HOME", "~/.dsh")
with DeepSeekHarness(dsh_bin=shutil.which("qdsh") or "qdsh", dsh_home=home) as harness:
    session = harness.start_session()
    print(session.run("What is in this folder?", on_notification=show).final_response)
    print(session.run("Which file should I read first?").final_response)
