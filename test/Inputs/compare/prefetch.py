"""The checks of prefetch, which every program with managed memory gets."""

import json
import shlex
from pathlib import Path

from trial import Report, Trial, succeed

SPELLINGS: dict[str, list[str]] = {
    "prefetch": [],
    "prefetch-no-runtime": ["--no-runtime"],
    "prefetch-advise": ["--advise"],
    "prefetch-advise-no-runtime": ["--advise", "--no-runtime"],
}

LARGE_BYTES = 65536
PAGE_BYTES = 4096
OTHER_MACHINES = (
    {"MEMSHIFT_SIM_CONCURRENT_MANAGED": "0"},
    {"MEMSHIFT_SIM_DEVICES": "2"},
)


def check_lint(trial: Trial, folder: Path, refused: list[Report]) -> None:
    result = trial.memshift(folder, "lint", "--rules=unprefetched-launch")
    for finding in json.loads(result.stdout)["findings"]:
        if not any(f"'{buffer['name']}'" in finding["message"] for buffer in refused):
            trial.fault("{file}:{line}: {message}".format(**finding))


def check_scenario(trial: Trial, folder: Path, scenario: str, is_whole: bool) -> None:
    given = trial.limits[scenario]
    log = folder / "bin/faults.json"
    log.write_text("")
    outcome = trial.run(folder, scenario, MEMSHIFT_SIM_FAULTS=str(log))
    if not trial.check_result(scenario, outcome):
        return
    outcome.counters["large_pages_faulted"] = sum(
        allocation["bytes"] // PAGE_BYTES
        for line in log.read_text().splitlines()
        for allocation in json.loads(line)["allocations"]
        if allocation["size"] >= LARGE_BYTES
    )
    if is_whole:
        limits = {
            "large_pages_faulted": given.get("device faults", 0),
            "pages_faulted_to_host": given.get("host faults"),
            "prefetches": given.get("prefetches"),
            "bytes_prefetched": given.get("bytes prefetched"),
        }
        trial.check_limits(scenario, outcome, limits)
    # Some programs cannot run on such a machine as they are written.
    for machine in OTHER_MACHINES:
        before = trial.run(trial.home, scenario, "simulated", **machine)
        if before.status == trial.options.status:
            after = trial.run(folder, scenario, "simulated", **machine)
            trial.check_result(f"{scenario} with {machine}", after, before)


def check(trial: Trial, is_subject: bool = True) -> None:
    """Unless is_subject, the test's options and marks are for another command."""
    folder = trial.copy_files()
    options = trial.options.option if is_subject else []
    command = ["prefetch", *options, *SPELLINGS[trial.step]]
    buffers = trial.rewrite(folder, *command, quiet=not is_subject)
    # A buffer that has a prefetch for only some of its uses has a reason too.
    refused = [b for b in buffers if b["verdict"] != "unchanged" and b["reason"]]
    usual = "any" if trial.options.expect == "any" else "converted"
    for buffer in buffers if is_subject else []:
        mark = trial.marks().get((buffer["file"], buffer["line"]), usual)
        if mark == "runtime" and "--no-runtime" not in command:
            mark = "converted"
        outcomes = {buffer["verdict"]}
        if buffer in refused:
            outcomes = {"runtime", buffer["verdict"].replace("converted", "partly")}
        if mark not in {*outcomes, "any"}:
            trial.fault(
                "{file}:{line}: '{name}' is {verdict}: {reason}".format(**buffer)
            )
    check_lint(trial, folder, refused)
    if not trial.is_new(folder):
        return
    trial.check_settled(folder, *command)
    if trial.options.no_run:
        return
    # A prefetch does not make up for a wait that is missing.
    trial.build_checked(folder, "-DREFERENCE")
    for scenario in trial.limits:
        check_scenario(trial, folder, scenario, is_whole=not refused)
    if is_subject and trial.is_hip:
        trial.build(shlex.split(trial.options.hipcc), folder, "bin/amd")
    elif is_subject:
        for compiler in trial.options.cuda_compiler:
            succeed([*shlex.split(compiler), *trial.sources, *trial.flags], folder)
