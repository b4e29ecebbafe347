"""The checks of to-explicit."""

import shlex
from pathlib import Path

import managed
from trial import Report, Trial

SPELLINGS: dict[str, list[str]] = {
    "default": [],
    "tracked": ["--style=tracked"],
    "no-runtime": ["--no-runtime"],
}

# The outcomes that each verdict allows under each of SPELLINGS.
VERDICTS = {
    "plain": ("plain", "tracked", "plain"),
    "tracked": ("tracked", "tracked", "refused"),
    "converted": ("plain tracked", "tracked", "plain refused"),
    "refused": ("refused", "refused", "refused"),
    "unchanged": ("unchanged", "unchanged", "unchanged"),
    "any": ("plain tracked refused", "tracked refused", "plain refused"),
}


def check_verdicts(trial: Trial, buffers: list[Report]) -> None:
    marks = trial.marks()
    if not buffers:
        trial.fault("no buffer is reported")
    for name, number in marks.keys() - {(b["file"], b["line"]) for b in buffers}:
        trial.fault(f"{name}:{number}: no buffer is reported here")
    for buffer in buffers:
        verdict = marks.get((buffer["file"], buffer["line"]), trial.options.expect)
        allowed = VERDICTS[verdict][list(SPELLINGS).index(trial.step)].split()
        outcome = buffer["style"] or buffer["verdict"]
        if outcome not in allowed:
            trial.fault(
                "{file}:{line}: '{name}' ".format(**buffer)
                + f"is {outcome}, not {' or '.join(allowed)}: {buffer['reason']}"
            )


def check_program(trial: Trial, folder: Path, is_whole: bool) -> None:
    trial.build_checked(folder)
    for scenario, given in trial.limits.items():
        outcome = trial.run(folder, scenario)
        # The program may have pinned memory of its own.
        pinned = "host_pages_touched_by_kernels"
        limits = {
            pinned: trial.expected[scenario].counters[pinned],
            "managed_allocations": 0 if is_whole else None,
            "bytes_copied": given.get("bytes", trial.options.max_bytes),
            "copies": given.get("copies", trial.options.max_copies),
        }
        if trial.check_result(scenario, outcome):
            trial.check_limits(scenario, outcome, limits)
    if trial.is_hip:
        trial.build(shlex.split(trial.options.hipcc), folder, "bin/amd")
    # With no fault, the simulator has just shown that nothing is managed.
    if trial.options.gpu_compiler and is_whole and not trial.faults:
        trial.check_on_gpu(folder)


def check(trial: Trial) -> None:
    folder = trial.copy_files()
    command = ["to-explicit", *trial.options.option, *SPELLINGS[trial.step]]
    buffers = trial.rewrite(folder, *command)
    check_verdicts(trial, buffers)
    if not trial.is_new(folder):
        return
    trial.check_settled(folder, *command)
    if not trial.options.no_run:
        is_whole = all(buffer["verdict"] == "converted" for buffer in buffers)
        check_program(trial, folder, is_whole)
        managed.check_way_back(trial, folder)
