#!/usr/bin/env python3
"""Times `memshift server` from an edit to its findings. See docs/editor.md."""

import argparse
import os
import statistics
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
sys.path.append(str(ROOT / "test/Server/Inputs"))

from client import Client


def cpu_seconds(editor: Client) -> float:
    fields = Path(f"/proc/{editor.process.pid}/stat").read_text().split(")")[-1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(editor: Client, path: Path, text: str) -> tuple[float, float]:
    """The wall and CPU times until the findings for that text have come."""
    wall, cpu = time.perf_counter(), cpu_seconds(editor)
    editor.put(path, text)
    editor.wait_for(path)
    return time.perf_counter() - wall, cpu_seconds(editor) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memshift", type=Path, default=ROOT / "build/bin/memshift")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("file", type=Path, help="is edited in memory only")
    parser.add_argument("server", nargs=argparse.REMAINDER, help="its arguments")
    options = parser.parse_args()

    path = options.file.resolve()
    text = path.read_text()
    editor = Client([options.memshift, "server", *options.server], Path.cwd())
    opening = measure(editor, path, text)
    # The new line moves all that is in the file.
    edits = [
        measure(editor, path, f"int added{n};\n{text}") for n in range(options.runs)
    ]
    found = [each for last in editor.published.values() for each in last["diagnostics"]]
    if errors := [each["message"] for each in found if each["severity"] == 1]:
        sys.exit(errors[0])
    status = Path(f"/proc/{editor.process.pid}/status").read_text()
    editor.shut_down()

    print("| Step | Wall | CPU |\n|---|--:|--:|")
    print("| Opening | {:.2f} | {:.2f} |".format(*opening))
    medians = map(statistics.median, zip(*edits, strict=True))
    print("| An edit | {:.2f} | {:.2f} |".format(*medians))
    peak_mib = int(status.split("VmHWM:")[1].split()[0]) // 1024
    print(f"\n{len(found)} findings, {peak_mib} MiB")


if __name__ == "__main__":
    main()
