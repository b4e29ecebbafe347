"""Plays an editor's user: scenarios.py MEMSHIFT SCENARIO, in the test's folder."""

import json
import signal
import subprocess
import sys
from pathlib import Path

from client import Client, Json, offset_at

MEMSHIFT = sys.argv[1]
HERE = Path.cwd()
MODERN = {
    "textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}},
    "workspace": {
        "workspaceEdit": {"documentChanges": True},
        "didChangeWatchedFiles": {"dynamicRegistration": True},
    },
}
CANCELLED, MODIFIED = -32800, -32801


def expect(found: object, wanted: object) -> None:
    assert found == wanted, f"found {found!r}, wanted {wanted!r}"


def shown(editor: Client, path: Path) -> list[str]:
    """Each diagnostic's rule or message, and the text that it underlines."""
    text = editor.text_of(path)
    lines = []
    for each in editor.diagnostics(path):
        start, end = (offset_at(text, each["range"][k]) for k in ("start", "end"))
        lines.append(f"{each.get('code', each['message'])} @{text[start:end]}")
    return lines


def replace(editor: Client, path: Path, old: str, new: str) -> None:
    assert old in editor.texts[path]
    editor.put(path, editor.texts[path].replace(old, new))


def hover(editor: Client, path: Path, before: str) -> str:
    result = editor.call("textDocument/hover", **editor.cursor(path, before))
    return str(result["contents"]["value"]) if result else ""


def actions(editor: Client, path: Path, before: str) -> dict[str, Json]:
    offered = editor.call("textDocument/codeAction", **editor.cursor(path, before))
    return {each["title"]: each for each in offered}


def snapshot() -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in HERE.rglob("*") if path.is_file()}


def findings() -> None:
    """Unsaved text, headers, text that does not parse, and the settings."""
    main, header = HERE / "src/main.cu", HERE / "include/step.cuh"
    editor = Client([MEMSHIFT, "server"], HERE)
    editor.put(main)
    expect(shown(editor, main), [])
    expect(shown(editor, header), ["unprefetched-launch @twice"])

    replace(editor, main, "cudaFree(x);", "cudaFree(x); /* é😀 */ cudaFree(x);")
    expect(shown(editor, main), ["double-free @cudaFree"])
    expect(editor.diagnostics(main)[0]["range"]["start"]["character"], 25)
    assert editor.diagnostics(main)[0]["relatedInformation"]

    editor.put(header)
    replace(editor, header, "(p);", "(p); // NOLINT")
    expect(shown(editor, header), [])
    replace(editor, header, "p[0]", "q[0]")
    unread = "this file does not parse, so it is not checked: "
    expect(shown(editor, header), [unread + "use of undeclared identifier 'q' @q"])
    assert "step.cuh:1" in shown(editor, main)[0]
    expect(hover(editor, main, "x, "), "")
    editor.close(header)
    expect(shown(editor, header), ["unprefetched-launch @twice"])

    good = editor.texts[main]
    editor.put(main, "#pragma clang __debug parser_crash\n")
    assert "crashed" in shown(editor, main)[0]
    editor.put(main, good)
    expect(shown(editor, main), ["double-free @cudaFree"])

    # From the second edit on, the first headers are precompiled.
    for name in ("vector", "vector", "utility"):
        editor.put(main, f"// Top.\n#include <{name}>\nstd::vector<int> v;\n{good}")
        expect(shown(editor, main)[0].startswith(unread), name != "vector")
    editor.put(main, good)

    settings = HERE / ".memshift.yaml"
    for text, wanted in (("rules: 3\n", 1), ("rules: {double-free: false}\n", 0)):
        settings.write_text(text)
        editor.notify("textDocument/didSave", textDocument={"uri": main.as_uri()})
        expect(len(shown(editor, main)), wanted)
    settings.unlink()

    new = HERE / "src/new.cu"
    editor.put(new, "int main() { int *p; cudaMalloc(&p, 4); *p = 1; cudaFree(p); }")
    expect(shown(editor, new)[0].split()[0], "host-access-to-device-memory")
    assert "device memory, size 4 bytes" in hover(editor, new, "p; cudaMalloc")
    assert not new.exists()
    editor.close(new)

    # A program with no use for a GPU is not even parsed.
    plain = HERE / "host/only/plain.cpp"
    plain.parent.mkdir(parents=True)
    editor.put(plain, '#include "missing.h"')
    expect(shown(editor, plain), [])

    editor.close(main)
    expect(shown(editor, header), [])
    editor.shut_down()


def rewrites() -> None:
    """Each action gives what its command does, in all the files."""
    # A name that needs escapes, reached through a link. One file is not open,
    # and has a byte order mark, CRLF and no last line end.
    real, folder = HERE / "a b#%é", HERE / "link"
    (HERE / "project").rename(real)
    folder.symlink_to(real)
    main, grid = folder / "main.cu", folder / "grid.cu"
    grid.write_bytes(
        b"\xef\xbb\xbf" + grid.read_bytes().strip().replace(b"\n", b"\r\n")
    )
    (real / "build").mkdir()
    entries = [
        {"directory": str(real), "file": name, "command": f"nvcc -DN=65536 {name}"}
        for name in ("main.cu", "grid.cu")
    ]
    (real / "build/compile_commands.json").write_text(json.dumps(entries))
    before = snapshot()

    editor = Client([MEMSHIFT, "server", "--whole-program"], folder, MODERN)
    editor.put(main)
    for word in ("cells[0]", "grid;", "create("):
        text = hover(editor, main, word)
        assert "written by   main (host), fill (device)" in text, text
    expect(hover(editor, main, "printf"), "")

    offered = actions(editor, main, "cells[0]")
    for title, command in (
        ("Convert 'grid.cells' to explicit memory", "to-explicit"),
        ("Prefetch 'grid.cells'", "prefetch"),
    ):
        assert title in offered, offered
        editor.apply(editor.call("codeAction/resolve", **offered[title])["edit"])
        assert "memshift config --cflags" in editor.messages.pop()
        out = HERE.with_name(f"{HERE.name}.{command}")
        flags = ["--whole-program", "--only=cells", "-o", str(out), "-p", "build"]
        subprocess.run([MEMSHIFT, command, *flags], cwd=real, check=True)
        for path in (main, grid):
            wanted = (out / path.name).read_bytes().decode("utf-8-sig")
            expect(editor.text_of(path), wanted)
        if command == "to-explicit":
            editor.close(grid)
        editor.put(main, main.read_text())

    refused = actions(editor, main, "kept);")["Convert 'kept' to explicit memory"]
    error = editor.reply(editor.ask("codeAction/resolve", **refused))["error"]
    assert "'kept' stays managed" in error["message"], error
    editor.put(main, "\n" + editor.texts[main])
    error = editor.reply(editor.ask("codeAction/resolve", **refused))["error"]
    expect(error["code"], MODIFIED)
    editor.shut_down()
    expect(snapshot(), before)


def protocol() -> None:
    """A client with no capabilities, and one that is hasty or wrong."""
    main = HERE / "src/main.cu"
    editor = Client([MEMSHIFT, "server", "--stdio", "src", "--", "-Iinclude"], HERE)
    editor.put(main)
    first, second = (
        editor.ask("textDocument/hover", **editor.cursor(main, "x, ")) for _ in range(2)
    )
    editor.notify("$/cancelRequest", id=first)
    replace(editor, main, "cudaDeviceSynchronize();", "")
    expect(editor.reply(first)["error"]["code"], CANCELLED)
    expect(editor.reply(second)["error"]["code"], MODIFIED)
    expect(shown(editor, main)[0].split()[0], "unsynchronized-host-access")

    request = editor.cursor(main, "int result")
    request["context"]["only"] = ["quickfix"]
    (fix,) = editor.call("textDocument/codeAction", **request)
    expect(fix["diagnostics"], editor.diagnostics(main))
    editor.apply(fix["edit"])
    expect(shown(editor, main), [])

    editor.send_bytes(b"{not json")
    editor.notify("textDocument/didOpen", textDocument={"uri": "untitled:1"})
    for method, code in (("textDocument/hover", -32602), ("no/such", -32601)):
        expect(editor.reply(editor.ask(method))["error"]["code"], code)
    far = {**editor.cursor(main, "int"), "position": {"line": 99, "character": -1}}
    expect(editor.call("textDocument/hover", **far), None)

    assert editor.process.stdin
    editor.process.stdin.close()
    expect(editor.process.wait(), 1)


if __name__ == "__main__":
    signal.alarm(300)
    {each.__name__: each for each in (findings, rewrites, protocol)}[sys.argv[2]]()
