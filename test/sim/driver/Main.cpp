//===- Main.cpp - A compiler driver whose GPU is the CPU ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "../runtime/Abi.h"
#include "Cache.h"
#include "Lowering.h"
#include "Toolchain.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

#include <future>
#include <set>

using namespace llvm;
using namespace memshift::sim;

constexpr StringRef Usage =
    R"(usage: memshift-sim SOURCES... [NVCC FLAGS] -o PROGRAM

Builds a CUDA or HIP program to run on the CPU, under stricter rules than a
GPU's. The program reads these from its environment:

  MEMSHIFT_SIM_STATS=FILE            write the counters there at exit, as JSON
  MEMSHIFT_SIM_FAULTS=FILE           append a JSON line for each launch that faults
  MEMSHIFT_SIM_DEVICES=N             pose as N devices
  MEMSHIFT_SIM_CONCURRENT_MANAGED=0  pose as a device without concurrent access
  MEMSHIFT_SIM_FAIL=CALL[:N],...     make the N-th, or every, such call fail;
                                     the CALL `kernel` gives a sticky error
  MEMSHIFT_SIM_MANAGED_WAITS=0       copies and fills to managed memory do not wait
  MEMSHIFT_SIM_STRAY_WRITES=1        forgive writes just outside an allocation
)";

namespace {
struct Outcome {
  bool Succeeded;
  std::string Messages;
  /// If not empty, the output must be linked with this object.
  std::string RuntimeObject;
};

/// The flags that make a compile use precompiled headers, if there are any.
struct Precompiled {
  Arguments Flags;
  std::string RuntimeObject;
};

class Build {
public:
  Build(Options Opts, const char *Argv0, std::string Scratch)
      : Opts(std::move(Opts)), Tools(Argv0), Scratch(std::move(Scratch)) {}
  Error run();

private:
  std::string scratchFile(StringRef Extension) {
    return Scratch + "/" + utostr(ScratchFiles++) + Extension.str();
  }
  std::future<Outcome> startClang(Arguments Words);
  Arguments languageFlags(const Source &S) const;
  Expected<Arguments> programFlags(const Source &S);
  std::optional<CachedFile> emitPch(const Arguments &Flags) const;
  void addRuntime(const RuntimeInclude &Include, const Arguments &Shared,
                  Precompiled &Chain) const;
  Precompiled precompile(const Source &S, const Arguments &Shared) const;
  std::future<Outcome> startSide(const Source &S, const Arguments &Own,
                                 const Arguments &Shared);
  Error compile(const Source &S, const std::string &Object);
  Error compileBothSides(const Source &S, const Arguments &Flags,
                         const std::string &Object);
  Error link(const Arguments &Objects, bool UsesHip);

  Options Opts;
  Toolchain Tools;
  std::string Scratch;
  unsigned ScratchFiles = 0;
  std::set<std::string> RuntimeObjects;
};
} // namespace

static Arguments operator+(Arguments Left, const Arguments &Right) {
  append_range(Left, Right);
  return Left;
}

static std::string readFile(const std::string &Path) {
  auto File = MemoryBuffer::getFile(Path);
  return File ? (*File)->getBuffer().str() : "";
}

static Error report(const Outcome &Done, const Twine &Action) {
  errs() << Done.Messages;
  return Done.Succeeded ? Error::success()
                        : createStringError("cannot " + Action);
}

static Outcome execute(const Arguments &Words, const std::string &Log) {
  std::string Problem;
  int Status = sys::ExecuteAndWait(Words[0], to_vector_of<StringRef>(Words),
                                   std::nullopt, {std::nullopt, {}, Log}, 0, 0,
                                   &Problem);
  return {Status == 0, readFile(Log) + (Problem.empty() ? "" : Problem + "\n")};
}

std::future<Outcome> Build::startClang(Arguments Words) {
  Words.insert(Words.begin(), Tools.clang());
  if (Opts.Verbose)
    errs() << join(Words, " ") << '\n';
  return std::async(std::launch::async, execute, Words, scratchFile(".log"));
}

/// Other flags may name files or write them, which the cache would not see.
static bool isCacheable(StringRef HostFlag) {
  return !HostFlag.contains(',') &&
         (HostFlag.starts_with("-W") || HostFlag.starts_with("-O") ||
          is_contained({"-g", "-fopenmp", "-fPIC", "-pthread"}, HostFlag));
}

static Arguments usePrecompiled(const CachedFile &Header) {
  return {"-Xclang", "-include-pch", "-Xclang", Header.Path};
}

/// Precompiles what Flags include. The source itself is empty.
std::optional<CachedFile> Build::emitPch(const Arguments &Flags) const {
  return compileOnce(
      Tools, Flags + Arguments{"-emit-llvm", "-Xclang", "-emit-pch", "-Xclang",
                               "-fpch-instantiate-templates", "-x", "cuda",
                               Tools.supportFile("Empty.cu")});
}

/// Extends the chain of precompiled headers by memshift's runtime.
void Build::addRuntime(const RuntimeInclude &Include, const Arguments &Shared,
                       Precompiled &Chain) const {
  // With -Werror, a header that gives warnings is not precompiled.
  Arguments Flags{"-Werror", "-include", Include.Header};
  // This leaves the header's inline functions to one object, which is made
  // next.
  const bool IsHost = is_contained(Shared, "--cuda-host-only");
  if (IsHost)
    append_values(Flags, "-Xclang", "-fmodules-codegen");
  const auto Runtime = emitPch(Shared + Chain.Flags + Flags);
  if (!Runtime || Runtime->names(macrosOf(Opts) + Include.EarlierMacros,
                                 sys::path::parent_path(Include.Header)))
    return;
  if (IsHost) {
    const auto Object = compileOnce(
        Tools, Shared + usePrecompiled(*Runtime) +
                   Arguments{"-Xclang", "-building-pch-with-obj", "-x", "cuda",
                             Tools.supportFile("Empty.cu")});
    if (!Object)
      return;
    Chain.RuntimeObject = Object->Path;
  }
  Chain.Flags = usePrecompiled(*Runtime);
}

/// Most of a side's time would go to the prelude, the runtime and the C++
/// library, so each is precompiled where the program cannot change what it
/// means. Shared is the flags that all programs have in common.
Precompiled Build::precompile(const Source &S, const Arguments &Shared) const {
  if (!all_of(Opts.HostFlags, isCacheable))
    return {};
  // System headers give no warnings, so one copy serves all -W flags.
  Arguments Quiet = Shared + Arguments{"-w"};
  erase_if(Quiet, [](StringRef Flag) { return Flag.starts_with("-W"); });
  const auto Prelude = emitPch(Quiet);
  if (!Prelude || Prelude->isAffectedBy(Opts))
    return {};
  Precompiled Chain{usePrecompiled(*Prelude)};
  if (is_contained(Opts.CompileFlags, "-include"))
    return Chain;
  // An object or a library must hold its own copy of the runtime.
  if (S.Runtime && !Opts.CompileOnly && !Opts.Shared)
    addRuntime(*S.Runtime, Shared, Chain);
  if (Opts.LibraryHeaders.empty())
    return Chain;
  for (const std::string &Header : Opts.LibraryHeaders)
    append_values(Quiet, "-include", Header);
  if (const auto Library = emitPch(Quiet + Chain.Flags);
      Library && !Library->names(macrosOf(Opts)))
    Chain.Flags = usePrecompiled(*Library);
  return Chain;
}

/// Starts to compile the host's or the device's side of S to bitcode.
std::future<Outcome> Build::startSide(const Source &S, const Arguments &Own,
                                      const Arguments &Shared) {
  Arguments Gpu = Tools.gpuFlags(S.Api, Opts);
  Arguments Words = Arguments{Tools.clang(), "-emit-llvm"} + Gpu + Own + Shared;
  if (Opts.Verbose)
    errs() << join(Words, " ") << '\n';
  return std::async(std::launch::async, [=, this, Log = scratchFile(".log"),
                                         SecondLog = scratchFile(".log")] {
    if (Precompiled Headers = precompile(S, Gpu + Shared);
        !Headers.Flags.empty()) {
      Outcome Done = execute(Words + Headers.Flags, Log);
      Done.RuntimeObject = Headers.RuntimeObject;
      // The fault may be the precompiled header's.
      if (Done.Succeeded)
        return Done;
    }
    return execute(Words, SecondLog);
  });
}

Arguments Build::languageFlags(const Source &S) const {
  Arguments Flags =
      Tools.headerFlags(S.Api) + Arguments{"-c", "-fPIC", "-Qunused-arguments",
                                           "-Wno-unknown-warning-option",
                                           "-Wno-unknown-cuda-version"};
  if (Opts.PerThreadStream)
    Flags.emplace_back(S.Api == Dialect::Hip
                           ? "-DHIP_API_PER_THREAD_DEFAULT_STREAM=1"
                           : "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
  // What follows the standard is what nvcc and GCC accept and Clang does not.
  if (S.Kind == Language::C) {
    append_values(Flags, "-Wno-error=implicit-function-declaration",
                  "-Wno-error=implicit-int", "-Wno-error=int-conversion",
                  "-Wno-error=incompatible-pointer-types");
    if (!Opts.CStandard.empty())
      Flags.push_back("-std=" + Opts.CStandard);
  } else {
    append_values(Flags, "-std=" + Opts.CxxStandard, "-Wno-c++11-narrowing",
                  "-Wno-register", "-Wno-reserved-user-defined-literal",
                  "-Wno-vla-cxx-extension");
  }
  return Flags;
}

Expected<Arguments> Build::programFlags(const Source &S) {
  Arguments Flags = compilerMacros(S) + Opts.CompileFlags;
  for (const auto &[Path, Text] : S.Repairs) {
    std::string Repaired = scratchFile(".txt");
    if (Error Failure = writeToOutput(Repaired, [&](raw_ostream &Out) {
          Out << Text;
          return Error::success();
        }))
      return Failure;
    append_values(Flags, "-Xclang", "-remap-file", "-Xclang",
                  Path + ";" + Repaired);
  }
  return Flags;
}

Error Build::compileBothSides(const Source &S, const Arguments &Flags,
                              const std::string &Object) {
  if (Error Missing = Tools.requireHeaders(S.Api))
    return Missing;
  Arguments Shared = languageFlags(S);
  Arguments Own = Flags + Arguments{"-x", "cuda", S.Path, "-o"};
  std::string HostFile = scratchFile(".bc");
  std::string DeviceFile = scratchFile(".bc");
  // The line tables say where launches are. Clang registers kernels only if it
  // has a binary to embed; any file serves.
  auto HostJob = startSide(
      S, Own + Arguments{HostFile},
      Shared + Arguments{"-gline-tables-only"} + Opts.HostFlags +
          Arguments{"--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary",
                    "-Xclang", "/dev/null"});
  auto DeviceJob =
      startSide(S, Own + Arguments{DeviceFile},
                Shared + Arguments{"--cuda-device-only", "-w", "-O1",
                                   "-fno-strict-aliasing", "-Xclang",
                                   "-disable-llvm-passes"});
  const Outcome HostDone = HostJob.get();
  if (Error Failure = report(HostDone, "compile " + S.Path))
    return Failure;
  if (!HostDone.RuntimeObject.empty())
    RuntimeObjects.insert(HostDone.RuntimeObject);
  if (Error Failure =
          report(DeviceJob.get(), "compile the device code of " + S.Path))
    return Failure;

  LLVMContext Context;
  SMDiagnostic Problem;
  std::unique_ptr<Module> Host = parseIRFile(HostFile, Problem, Context);
  std::unique_ptr<Module> Device = parseIRFile(DeviceFile, Problem, Context);
  if (!Host || !Device)
    return createStringError(Problem.getMessage());
  auto Merged =
      mergeSides(std::move(Host), std::move(Device), S.Api, Opts.Relocatable);
  if (!Merged)
    return Merged.takeError();
  std::string MergedFile = scratchFile(".bc");
  if (Error Failure = writeToOutput(MergedFile, [&](raw_ostream &Out) {
        WriteBitcodeToFile(**Merged, Out);
        return Error::success();
      }))
    return Failure;
  const bool Optimizes = any_of(Opts.HostFlags, [](StringRef Flag) {
    return Flag.starts_with("-O") && Flag != "-O0";
  });
  return report(startClang({"-c", Optimizes ? "-O1" : "-O0", "-fPIC",
                            "-ffunction-sections", "-Xclang",
                            "-disable-llvm-passes", MergedFile, "-o", Object})
                    .get(),
                "generate code for " + S.Path);
}

Error Build::compile(const Source &S, const std::string &Object) {
  Expected<Arguments> Flags = programFlags(S);
  if (!Flags)
    return Flags.takeError();
  if (S.Kind == Language::Gpu)
    return compileBothSides(S, *Flags, Object);
  Arguments Input{"-x", S.Kind == Language::C ? "c" : "c++", S.Path, "-o",
                  Object};
  return report(
      startClang(*Flags + languageFlags(S) + Opts.HostFlags + Input).get(),
      "compile " + S.Path);
}

/// Says which undefined symbols are the simulator's fault.
static std::string explainUndefined(StringRef Messages) {
  std::string Notes;
  Regex Undefined("undefined (symbol: |hidden symbol: |reference to .)"
                  "([A-Za-z0-9_.]+)");
  for (StringRef Line : split(Messages, '\n')) {
    SmallVector<StringRef> Match;
    if (!Undefined.match(Line, &Match))
      continue;
    StringRef Name = Match[2];
    if (Name.consume_front(SIM_DEVICE_PREFIX))
      Notes += "memshift-sim: note: no source defines the device symbol '" +
               demangle(Name) + "', and the simulator lacks it\n";
    else if (Regex("^(cu(da|blas|fft|rand|sparse)?|hip)[A-Z]").match(Name))
      Notes += "memshift-sim: note: the simulator lacks " + Name.str() + "\n";
  }
  return Notes;
}

Error Build::link(const Arguments &Objects, bool UsesHip) {
  bool UsesOpenMp = is_contained(Opts.HostFlags, "-fopenmp");
  for (const std::string &Input : Opts.LinkInputs) {
    std::string Bytes = readFile(Input);
    UsesHip |= StringRef(Bytes).contains("hipM") ||
               StringRef(Bytes).contains("hipGet");
    UsesOpenMp |= StringRef(Bytes).contains("__kmpc_");
  }
  Arguments Words = Objects + Opts.LinkInputs;
  append_range(Words, RuntimeObjects);
  for (const std::string &Flag : Opts.LinkFlags)
    if (Flag == "-lgomp")
      UsesOpenMp = true;
    else
      Words.push_back(Flag);

  // A shared library finds the one simulator in the program that loads it.
  if (Opts.Shared) {
    Words.emplace_back("-shared");
  } else {
    for (Dialect Api : {Dialect::Cuda, Dialect::Hip}) {
      if (!Tools.hasHeaders(Api) || (Api == Dialect::Hip && !UsesHip))
        continue;
      Arguments Glue =
          Tools.headerFlags(Api) + Arguments{"-std=c++17", "-w", "-fPIC", "-c",
                                             Tools.supportFile("Glue.cpp")};
      if (std::optional<CachedFile> Object = compileOnce(Tools, Glue)) {
        Words.push_back(Object->Path);
        continue;
      }
      Words.push_back(scratchFile(".o"));
      if (Error Failure =
              report(startClang(Glue + Arguments{"-o", Words.back()}).get(),
                     "compile the simulator for these headers"))
        return Failure;
    }
    append_values(Words, "-Wl,--whole-archive",
                  Tools.supportFile("libmemshift-sim-runtime.a"),
                  "-Wl,--no-whole-archive", "-rdynamic", "-ldl");
  }
  append_values(Words, "-o", Opts.Output.empty() ? "a.out" : Opts.Output);
  Outcome Linked =
      startClang(Words + Opts.HostFlags + Tools.linkFlags(UsesOpenMp)).get();
  Linked.Messages += explainUndefined(Linked.Messages);
  return report(Linked, "link the program");
}

Error Build::run() {
  if (!sys::fs::can_execute(Tools.clang()))
    return createStringError("cannot find " + Tools.clang() +
                             "; install the package clang-22");
  Expected<std::vector<Source>> Sources = readSources(Opts);
  if (!Sources)
    return Sources.takeError();
  Arguments Objects;
  bool UsesHip = Opts.ChosenDialect == Dialect::Hip;
  for (const Source &S : *Sources) {
    UsesHip |= S.Api == Dialect::Hip;
    Objects.push_back(!Opts.CompileOnly ? scratchFile(".o")
                      : Opts.Output.empty()
                          ? sys::path::stem(S.Path).str() + ".o"
                          : Opts.Output);
    if (Error Failure = compile(S, Objects.back()))
      return Failure;
  }
  return Opts.CompileOnly ? Error::success() : link(Objects, UsesHip);
}

static Error runDriver(ArrayRef<const char *> Words) {
  Expected<Options> Opts = parseOptions(Words.drop_front());
  if (!Opts)
    return Opts.takeError();
  if (Opts->Help) {
    outs() << Usage;
    return Error::success();
  }
  SmallString<128> Scratch;
  if (auto Code = sys::fs::createUniqueDirectory("memshift-sim", Scratch))
    return createFileError(Scratch, Code);
  scope_exit Cleanup(
      [&] { std::ignore = sys::fs::remove_directories(Scratch); });
  return Build(std::move(*Opts), Words[0], Scratch.str().str()).run();
}

int main(int Argc, const char **Argv) {
  InitLLVM Init(Argc, Argv);
  if (Error Failure = runDriver({Argv, Argv + Argc})) {
    WithColor::error(errs(), "memshift-sim")
        << toString(std::move(Failure)) << '\n';
    return 1;
  }
  return 0;
}
