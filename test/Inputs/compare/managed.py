"""The checks of to-managed, and of the round trips through it."""

import shlex
from pathlib import Path

from trial import Report, Trial

SPELLINGS: dict[str, list[str]] = {
    "managed": [],
    "managed-bare-no-runtime": ["--no-prefetch"],
    "managed-system": ["--allocator=system"],
}

# Copies that touch managed memory may not wait, and a busy device may own it all.
STRICT = {"MEMSHIFT_SIM_MANAGED_WAITS": "0", "MEMSHIFT_SIM_CONCURRENT_MANAGED": "0"}


def check_results(trial: Trial, folder: Path, *machines: dict[str, str]) -> None:
    for scenario in trial.limits:
        for machine in machines:
            outcome = trial.run(folder, scenario, "simulated", **machine)
            trial.check_result(
                f"{scenario} {machine}", outcome, trial.expected[scenario]
            )


def check_way_back(trial: Trial, folder: Path) -> None:
    """Takes the output of to-explicit in the folder back to managed memory."""
    folder = trial.turn_back(folder)
    trial.rewrite(
        folder, "to-managed", "--no-prefetch", quiet=True, drops_comments=True
    )
    if trial.is_new(folder):
        trial.build_checked(folder)
        check_results(trial, folder, {})


def check_verdicts(trial: Trial, buffers: list[Report]) -> None:
    usual = "any" if trial.options.expect == "any" else "merged"
    for buffer in buffers:
        mark = trial.marks().get((buffer["file"], buffer["line"]), usual)
        if mark not in (buffer["style"] or buffer["verdict"], "any"):
            trial.fault(
                "{file}:{line}: '{name}' is {verdict} {style}: {reason}".format(
                    **buffer
                )
            )


def check(trial: Trial) -> None:
    folder = trial.copy_files()
    command = ["to-managed", *trial.options.option, *SPELLINGS[trial.step]]
    buffers = trial.rewrite(folder, *command, drops_comments=True)
    is_system = "--allocator=system" in command
    if not is_system:
        check_verdicts(trial, buffers)
    trial.check_settled(folder, *command)
    if trial.options.no_run:
        return
    trial.build_checked(folder)
    if is_system:
        check_results(trial, folder, {"MEMSHIFT_SIM_PAGEABLE": "1"})
        return
    check_results(trial, folder, STRICT)
    for scenario, given in trial.limits.items():
        outcome = trial.run(folder, scenario)
        if trial.check_result(scenario, outcome):
            trial.check_limits(scenario, outcome, {"copies": given.get("copies")})
    if trial.is_hip:
        trial.build(shlex.split(trial.options.hipcc), folder, "bin/amd")
    if trial.step == "managed":
        folder = trial.turn_back(folder)
        trial.rewrite(folder, "to-explicit", quiet=True)
        trial.build_checked(folder)
        check_results(trial, folder, {})
