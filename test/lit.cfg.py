"""Configures lit. Run it on build/test, or through scripts/test."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import lit.formats

# lit runs this file with these two names defined.
config = globals()["config"]
lit_config = globals()["lit_config"]

if not hasattr(config, "build_root"):
    lit_config.fatal("run lit on the build folder, as in 'lit build/test/Driver'")


def words(*arguments: object) -> str:
    return shlex.join(str(argument) for argument in arguments)


def hip_compiler() -> str:
    """The command that builds and links a HIP program for an AMD card."""
    # Debian 12 keeps the device libraries under the triple, later ones under Clang.
    places = ("*/amdgcn/bitcode", "llvm-*/lib/clang/*/amdgcn/bitcode")
    libraries = [path for place in places for path in Path("/usr/lib").glob(place)]
    return words(
        Path(config.llvm_tools) / "clang++",
        "--offload-arch=gfx90a",
        "--rocm-path=/usr",
        *(f"--rocm-device-lib-path={folder}" for folder in libraries[:1]),
        "-D__AMDGCN_WAVEFRONT_SIZE=64",
        "-mcode-object-version=4",
        "-Wno-unused-command-line-argument",
        "-lamdhip64",
        "-xhip",
    )


def cuda_compiler(toolkit: Path) -> str:
    """The command that checks a file's host side against a toolkit's headers."""
    return words(
        Path(config.llvm_tools) / "clang",
        *("-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-Qunused-arguments"),
        *("--cuda-host-only", "-nocudalib", f"--cuda-path={toolkit}"),
        # Clang knows __managed__ only in HIP.
        *("-Wno-unknown-cuda-version", "-Wno-ignored-attributes"),
        f"-I{project / 'runtime/include'}",
        f"-isystem{toolkit / 'include'}",
        f"-isystem{toolkit / 'include/cccl'}",
        f"-idirafter{project / 'test/sim/support/fallback'}",
    )


project = Path(config.project_root)
build = Path(config.build_root)
# scripts/sanitize tests another build of the tool.
memshift = lit_config.params.get("memshift", build / "bin/memshift")

config.name = "memshift"
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = str(project / "test")
config.test_exec_root = str(build / "test")
config.suffixes = [".cu", ".hip", ".cpp", ".c", ".test"]
config.excludes = ["Inputs", "fuzz", "mutate", "sim", "tidy", "unit"]

config.environment["PATH"] = os.pathsep.join([config.llvm_tools, os.environ["PATH"]])
# A buffer that the checker moves down a step would hide a planner's bug.
config.environment["MEMSHIFT_FATAL_CHECKS"] = "1"
# Parsing the toolkit's headers is most of a small run, so all tests share the
# precompiled ones. A test of how files are parsed says `unset MEMSHIFT_CACHE`.
config.environment["MEMSHIFT_CACHE"] = str(build / "test/cache")
for name in ("CUDA_PATH", "CUDA_HOME", "HIP_PATH", "ROCM_PATH"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

config.substitutions += [
    ("%memshift", words(memshift)),
    ("%sim", words(build / "bin/memshift-sim")),
    ("%runtime_include", words(project / "runtime/include")),
    ("%runtime_src", words(*sorted(project.glob("runtime/src/*.cpp")))),
    ("%hipcc", hip_compiler()),
]

cuda_compilers: list[str] = []
# Without the headers the command fails, so a test says REQUIRES or %if.
for name, version in (("cuda12", "12.1"), ("cuda13", "13.0")):
    toolkit = build / f"cuda-{version}"
    if toolkit.is_dir():
        config.available_features.add(name)
        command = cuda_compiler(toolkit)
        cuda_compilers.append(command)
    else:
        missing = f"{toolkit} is missing: run scripts/test with micromamba on PATH"
        command = words("sh", "-c", 'echo "$0" >&2; exit 2', missing)
    config.substitutions.append((f"%{name}_compile", command))
    config.substitutions.append((f"%{name}_path", words(toolkit)))

for tool in ("bear", "dpkg-shlibdeps", "make", "nvcc", "nvim", "pre-commit", "strace"):
    if shutil.which(tool):
        config.available_features.add(tool)

if gpu_compiler := os.environ.get("MEMSHIFT_GPU_COMPILER"):
    config.available_features.add("gpu")
    config.substitutions.append(("%gpucc", gpu_compiler))

compare = words(
    sys.executable,
    "-B",
    project / "test/Inputs/compare/compare.py",
    f"--memshift={memshift}",
    f"--sim={build / 'bin/memshift-sim'}",
    f"--runtime={project / 'runtime'}",
    f"--hipcc={hip_compiler()}",
    f"--gpu-compiler={gpu_compiler or ''}",
    *(f"--cuda-compiler={command}" for command in cuda_compilers),
)
config.substitutions.append(("%compare", f"{compare} --work=%t.work"))

bites = words(
    project / "test/Check/Inputs/bites.sh",
    *(build / "bin/memshift-mutate", build / "bin/memshift-sim"),
    project / "runtime/include",
)
config.substitutions.append(("%bites", bites))
