"""Runs a command whose standard error is a terminal, and prints what that got.

The command is held up reading a pipe until its progress line shows.
"""

import os
import pty
import select
import subprocess
import sys
from pathlib import Path

pipe, *command = sys.argv[1:]
os.mkfifo(pipe)
screen, terminal = pty.openpty()
environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "1"}
with subprocess.Popen(command, stderr=terminal, env=environment):
    os.close(terminal)
    select.select([screen], [], [], 60)
    Path(pipe).write_text("version: 1\n")
    shown = b""
    try:
        while more := os.read(screen, 4096):
            shown += more
    except OSError:
        pass  # This is how a terminal tells that its other end has closed.
print(shown.decode().replace("\r\x1b[K", "\n<erase>").replace("\r", ""))
