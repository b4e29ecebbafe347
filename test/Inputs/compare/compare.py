"""Runs a program before and after a rewrite, and holds the two to one result.

    %compare [options] FILE... [-- COMPILER FLAGS]

The files and Scenarios.h are copied into one scratch folder for each spelling.
The warnings and the changed files are printed without comments, for FileCheck.
In silence, the result of either conversion is also converted back, and a
program that is given to to-explicit is given to prefetch too.

A comment on the line of an allocation, such as `// @plain`, gives the verdict
on its buffers in place of --expect. Each `SCENARIO(name);` runs as a process of
its own, and a comment after it, as in `// at most 512 bytes, 2 prefetches`,
limits that process's counters.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import explicit
import managed
import pitch
import prefetch
from trial import Failure, Trial

CHECKS: dict[str, Callable[[Trial], None]] = {
    **dict.fromkeys(explicit.SPELLINGS, explicit.check),
    **dict.fromkeys(managed.SPELLINGS, managed.check),
    **dict.fromkeys(pitch.SPELLINGS, pitch.check),
    **dict.fromkeys(prefetch.SPELLINGS, prefetch.check),
}


def parse_options(arguments: list[str]) -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("files", nargs="+", type=path, help="the sources and their headers")
    add("--spellings", default="default,tracked", help=f"of {','.join(CHECKS)}")
    add("--expect", choices=explicit.VERDICTS, default="converted")
    add("--max-bytes", type=int, help="the usual limit on bytes_copied")
    add("--max-copies", type=int, help="the limit on the number of copies")
    add("--status", type=int, default=0, help="the program's exit status")
    add("--option", action="append", default=[], help="an option for memshift")
    add("--unseen", action="append", default=[], type=path, help="only link this")
    add("--no-run", action="store_true", help="for what the simulator lacks")
    tools = parser.add_argument_group("given by lit").add_argument
    tools("--memshift", required=True)
    tools("--sim", required=True)
    tools("--hipcc", required=True)
    tools("--gpu-compiler")
    tools("--cuda-compiler", action="append", default=[])
    tools("--runtime", required=True, type=path)
    tools("--work", required=True, type=path, help="emptied first, and kept")
    return parser.parse_intermixed_args(arguments)


def main(arguments: list[str]) -> int:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = parse_options(arguments[:split])
    try:
        trial = Trial(options, arguments[split + 1 :])
    except Failure as failure:
        print(f"error: {failure}", file=sys.stderr)
        return 1
    steps = {spelling: CHECKS[spelling] for spelling in options.spellings.split(",")}
    if explicit.check in steps.values():
        steps["prefetch"] = lambda trial: prefetch.check(trial, is_subject=False)
    for step, check in steps.items():
        trial.step = step
        try:
            check(trial)
        except Failure as failure:
            trial.fault(str(failure))
    for fault in trial.faults:
        print(fault, file=sys.stderr)
    return 1 if trial.faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
