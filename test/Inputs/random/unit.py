"""Puts many programs into one set of files, since a file costs more than a program.

Some shapes bear on all the code round them: one thread or one capture anywhere makes
a rewrite more careful everywhere. These are *traits*. Each run of SIZE seeds has a
few, and one rewrite, and its programs draw only rows that those allow.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from program import Program
from table import Draws, Facts

SIZE = 100

# The kind of memory, the command, and the machine that runs the result.
LATE_COPIES = {"MEMSHIFT_SIM_MANAGED_WAITS": "0"}
TURNS: list[tuple[str, str, dict[str, str]]] = [
    ("managed", "to-explicit", {}),
    ("twins", "to-managed", LATE_COPIES),
    ("twins", "pitch", {}),
    ("managed", "prefetch", {}),
    ("managed", "to-explicit --style=tracked", {}),
    ("twins", "to-managed --no-prefetch", {"MEMSHIFT_SIM_CONCURRENT_MANAGED": "0"}),
    ("managed", "to-explicit", {}),
    ("twins", "pitch --no-runtime", {}),
    ("managed", "to-explicit --no-runtime", {}),
    ("twins", "to-managed --no-runtime", LATE_COPIES),
    ("managed", "to-explicit", {}),
    ("managed", "prefetch --advise --no-runtime", {}),
    ("managed", "to-explicit --pitch", {}),
]

# The share of units that have each trait.
TRAITS = {
    "callbacks": 0.2,
    "capture": 0.2,
    "containers": 0.25,
    "devices": 0.15,
    "fork": 0.15,
    "hip": 0.1,
    "hooks": 0.2,
    "indirect": 0.3,
    "jumps": 0.03,
    "library": 0.15,
    "non-blocking": 0.2,
    "several": 0.2,
    "streams": 0.4,
    "switch": 0.3,
    "threads": 0.2,
    "two-mains": 0.07,
    "unseen": 0.07,
    "variables": 0.2,
}
IMPLIED = {"capture": "streams", "devices": "threads", "unseen": "several"}
# With one of these, to-managed merges nothing in the whole unit.
AGAINST_MERGING = {"devices", "hooks", "jumps", "threads"}

HEADERS = {
    "assert(": "cassert",
    "dlsym": "dlfcn.h",
    "fork(": "unistd.h",
    "pthread_": "pthread.h",
    "raise(": "csignal",
    "setjmp": "csetjmp",
    "std::atomic": "atomic",
    "std::enable_if": "type_traits",
    "std::for_each": "algorithm",
    "std::function": "functional",
    "std::pair": "utility",
    "std::string": "string",
    "std::thread": "thread",
    "std::unique_ptr": "memory",
    "std::vector": "vector",
    "wait(nullptr)": "sys/wait.h",
}

COMMON = """\
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <new>
#define CHECK(call) do { if ((call) != cudaSuccess) abort(); } while (0)
inline void check(cudaError_t status, int) { if (status != cudaSuccess) abort(); }
inline unsigned sum;
inline int zero;
inline void note(unsigned v) { sum = (sum ^ sum >> 15) * 2654435761u + v; }
inline bool noted(unsigned v) { note(v); return true; }
inline bool coin() { note(1); return sum >> 13 & 1; }
inline int input(int v) { return v + zero; }
inline void report() { printf("%u\\n", sum); fflush(stdout); }
"""

# A program runs several times, so that its branches go both ways. No path leads from
# one program to another, or what one leaves pending would bear on the rest.
MAIN = """\
static bool another_turn() {
  static unsigned turn;
  note(cudaGetLastError());
  report();
  sum = ++turn * 2654435761u;
  return turn <= 5;
}
int main(int argc, char **argv) {
  zero = argc - 2;
  switch (atoi(argv[1])) {
%s  default: return 3;
  }
}
"""

HIP_NAMES = {"cuda_runtime.h": "hip/hip_runtime.h", "cudaHostAlloc": "hipHostMalloc"}
HIP_NAMES |= {"cudaFreeHost": "hipHostFree", "cuda": "hip"}


class Unit:
    """What the programs of a run of seeds share."""

    def __init__(self, seed: int) -> None:
        index = seed // SIZE
        self.memory, command, machine = TURNS[index % len(TURNS)]
        self.command = command.split()
        dice = random.Random(f"unit {index}")
        traits = {name for name, share in TRAITS.items() if dice.random() < share}
        traits |= {IMPLIED[name] for name in traits & IMPLIED.keys()}
        if self.command[0] == "to-managed" and dice.random() < 0.7:
            traits -= AGAINST_MERGING
        if traits & {"several", "library"}:
            traits.discard("two-mains")
        self.traits = frozenset(traits)
        self.machine = machine | {
            "MEMSHIFT_SIM_DEVICES": str(1 + ("devices" in traits))
        }

        # memshift is given the first of the configurations, and never sees the other.
        self.switch = dice.choice(["SECOND_BUILD", "SECOND_BUILD", "NDEBUG"])
        flags = ["-x", "hip"] if "hip" in traits else []
        self.configurations = [flags]
        if "switch" in traits:
            self.configurations.insert(dice.randrange(2), [*flags, f"-D{self.switch}"])

    def program(self, seed: int, kept: Facts | None, number: int) -> Program:
        facts = self.traits | {self.memory, self.command[0]}
        if {"hip", "managed"} <= facts:
            facts |= {"no-empty"}
        return Program(number, Draws(seed, self.traits, kept), facts, self.switch)

    def write(self, programs: Iterable[Program], folder: Path) -> None:
        texts: dict[str, str] = defaultdict(str)
        cases: dict[str, str] = defaultdict(str)
        for program in programs:
            number = program.number
            cases[program.main] += (
                f"  case {number}: while (another_turn()) p{number}::run(); break;\n"
            )
            for file, text in program.files.items():
                texts[file] += text

        everything = "".join(texts.values())
        common = [
            f"#include <{h}>\n" for use, h in HEADERS.items() if use in everything
        ]
        files = {"common.h": "".join(common) + COMMON}
        for file, text in texts.items():
            headers = ["common.h", "shared.h"] * file.endswith(".cu")
            headers += ["local.h", "library.h"] * (file in cases)
            start = "#pragma GCC system_header\n" * (file == "library.h")
            start += "".join(f'#include "{h}"\n' for h in headers if h in files | texts)
            files[file] = start + text + (MAIN % cases[file] if file in cases else "")

        folder.mkdir(parents=True)
        # The buffers are small, so that the simulator is quick.
        (folder / ".memshift.yaml").write_text("min-bytes: 128\n")
        for file, text in files.items():
            if "hip" in self.traits:
                text = re.sub("|".join(HIP_NAMES), lambda x: HIP_NAMES[x[0]], text)
            (folder / file).write_text(text)
