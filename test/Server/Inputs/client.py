"""A small client of the Language Server Protocol, for tests and benchmarks."""

import json
import re
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

Json = Any


def position_at(text: str, offset: int) -> Json:
    lines = re.split("\r\n|\r|\n", text[:offset])
    columns = len(lines[-1].encode("utf-16-le")) // 2
    return {"line": len(lines) - 1, "character": columns}


def offset_at(text: str, place: Json) -> int:
    starts = [0, *(end.end() for end in re.finditer("\r\n|\r|\n", text))]
    start: int = starts[place["line"]]
    units = text[start:].encode("utf-16-le")[: 2 * place["character"]]
    return start + len(units.decode("utf-16-le"))


def path_of(uri: str) -> Path:
    return Path(unquote(uri.removeprefix("file://")))


class Client:
    def __init__(
        self, command: Sequence[object], root: Path, capabilities: Json = None
    ) -> None:
        self.process = subprocess.Popen(
            [str(word) for word in command],
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.last_id = 0
        self.texts: dict[Path, str] = {}
        self.versions: dict[Path, int] = {}
        self.replies: dict[int, Json] = {}
        # The last diagnostics of each file, with their version.
        self.published: dict[Path, Json] = {}
        self.messages: list[str] = []
        self.call("initialize", rootUri=root.as_uri(), capabilities=capabilities or {})
        self.notify("initialized")

    def send_bytes(self, body: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def send(self, **message: Json) -> None:
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def notify(self, method: str, **params: Json) -> None:
        self.send(method=method, params=params)

    def ask(self, method: str, **params: Json) -> int:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        return self.last_id

    def read_until(self, is_done: Callable[[], bool]) -> None:
        stream = self.process.stdout
        assert stream
        while not is_done():
            header = stream.readline()
            assert header.startswith(b"Content-Length: "), header
            stream.readline()
            message = json.loads(stream.read(int(header.split()[1])).decode())
            if "method" not in message:
                assert message["id"] not in self.replies
                self.replies[message["id"]] = message
            elif "id" in message:
                self.send(id=message["id"], result=None)
            elif message["method"] == "window/showMessage":
                self.messages.append(message["params"]["message"])
            else:
                self.published[path_of(message["params"]["uri"])] = message["params"]

    def reply(self, number: int) -> Json:
        self.read_until(lambda: number in self.replies)
        return self.replies[number]

    def call(self, method: str, **params: Json) -> Json:
        reply = self.reply(self.ask(method, **params))
        assert "result" in reply, reply
        return reply["result"]

    def text_of(self, path: Path) -> str:
        if path in self.texts:
            return self.texts[path]
        return path.read_bytes().decode("utf-8-sig")

    def put(self, path: Path, text: str | None = None) -> None:
        """Opens a file, or changes it."""
        is_open = path in self.texts
        self.texts[path] = self.text_of(path) if text is None else text
        self.versions[path] = self.versions.get(path, 0) + 1
        name: Json = {"uri": path.as_uri(), "version": self.versions[path]}
        whole: Json = {"text": self.texts[path]}
        if is_open:
            self.notify(
                "textDocument/didChange", textDocument=name, contentChanges=[whole]
            )
        else:
            item = {**name, **whole, "languageId": "cuda"}
            self.notify("textDocument/didOpen", textDocument=item)

    def close(self, path: Path) -> None:
        del self.texts[path]
        self.notify("textDocument/didClose", textDocument={"uri": path.as_uri()})

    def wait_for(self, path: Path) -> None:
        """Returns when the diagnostics for the file's present text have come."""

        def has_come() -> bool:
            version: int | None = self.published.get(path, {}).get("version")
            return version == self.versions[path]

        self.read_until(has_come)

    def diagnostics(self, path: Path) -> Json:
        # The server publishes all that is due before it answers a request.
        start = {"line": 0, "character": 0}
        self.call(
            "textDocument/hover", textDocument={"uri": "file:///"}, position=start
        )
        return self.published.get(path, {}).get("diagnostics", [])

    def cursor(self, path: Path, before: str) -> Json:
        """The parameters of a request at the start of that text."""
        place = position_at(self.texts[path], self.texts[path].index(before))
        return {
            "textDocument": {"uri": path.as_uri()},
            "position": place,
            "range": {"start": place, "end": place},
            "context": {"diagnostics": []},
        }

    def apply(self, edit: Json) -> None:
        changes = edit.get("changes", {})
        for change in edit.get("documentChanges", []):
            uri = change["textDocument"]["uri"]
            version = (
                self.versions[path_of(uri)] if path_of(uri) in self.texts else None
            )
            assert change["textDocument"]["version"] == version
            changes[uri] = change["edits"]
        for uri, edits in changes.items():
            text = self.text_of(path_of(uri))
            for each in reversed(edits):
                start, end = (
                    offset_at(text, each["range"][k]) for k in ("start", "end")
                )
                text = text[:start] + each["newText"] + text[end:]
            self.put(path_of(uri), text)

    def shut_down(self) -> None:
        self.call("shutdown")
        self.notify("exit")
        assert self.process.wait() == 0
