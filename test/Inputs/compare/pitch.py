"""The checks of pitch."""

import shlex

from trial import Trial

SPELLINGS: dict[str, list[str]] = {
    "pitch": ["pitch"],
    "pitch-no-runtime": ["pitch", "--no-runtime"],
    "explicit-pitch": ["to-explicit", "--pitch"],
}


def check(trial: Trial) -> None:
    folder = trial.copy_files()
    command = [*SPELLINGS[trial.step], *trial.options.option]
    for buffer in trial.rewrite(folder, *command):
        mark = trial.marks().get((buffer["file"], buffer["line"]), trial.options.expect)
        allowed = {"converted": ["proved", "checked", "plain"]}.get(mark, [mark])
        # Without the runtime, what is not proved may be refused.
        if mark == "checked" and "--no-runtime" in command:
            allowed.append("refused")
        if mark != "any" and (buffer["style"] or buffer["verdict"]) not in allowed:
            trial.fault(
                "{file}:{line}: '{name}' is {verdict} {style}: {reason}".format(
                    **buffer
                )
            )
    trial.check_settled(folder, *command)
    trial.build_checked(folder)
    for scenario in trial.limits:
        trial.check_result(scenario, trial.run(folder, scenario))
    if trial.is_hip:
        trial.build(shlex.split(trial.options.hipcc), folder, "bin/amd")
    if trial.options.gpu_compiler and not trial.faults:
        trial.check_on_gpu(folder)
