"""Lays out generated C++ with a statement on each line, as people write it.

The braces of a block have a space inside them, and those of an initialiser none.
"""

import re

TOKEN = re.compile(r"\{ |[(){};]|[^(){};]+")
CONTINUATION = re.compile(r"[;)]| (catch|else)\b")


def flatten(text: str) -> str:
    """Joins the lines that a table indents. The others are directives or near one."""
    return "\n" * text.startswith("#if") + text.replace("\n  ", " ")


def as_statement(text: str) -> str:
    is_one = text.count(";") == (3 if text.startswith("for (") else 1)
    is_simple = not re.search(r"{ |#|\bif\b|MAYBE", text)
    return text if is_one and is_simple else f"{{ {text} }}"


def lay_out(text: str) -> str:
    lines: list[str] = []
    # The open parentheses and braces, where "{ " starts a block.
    opened: list[str] = []
    line = ""

    def end_line() -> None:
        nonlocal line
        if line.strip():
            lines.append("  " * opened.count("{ ") + " ".join(line.split()) + "\n")
        line = ""

    for piece in text.split("\n"):
        if piece.startswith("#"):
            lines.append(piece + "\n")
            continue
        for token in TOKEN.findall(piece + " "):
            if line == "}" and not CONTINUATION.match(token):
                end_line()
            if token in ("}", ")"):
                if opened[-1] == "{ ":
                    end_line()
                opened.pop()
            line += token
            if token == "{ " or (token == ";" and opened[-1:] != ["("]):
                end_line()
            if token in ("{ ", "{", "("):
                opened.append(token)
        end_line()
    return "".join(lines)
