//===- CompileJob.cpp - From the user's inputs to Clang commands ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Commands/CompileJob.h"
#include "Frontend/Commands/CMakeTargets.h"
#include "Frontend/Commands/SourceList.h"
#include "Frontend/Commands/SourceScan.h"
#include "Frontend/Commands/Toolchain.h"
#include "Frontend/Parse/ParseContext.h"
#include "Frontend/Parse/Shims.h"
#include "Frontend/Parse/SystemHeaders.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;

namespace memshift {

using ArgumentList = std::vector<std::string>;

static constexpr StringLiteral ArchitectureFlag = "--offload-arch=";

static bool isGpu(std::optional<Language> Lang) {
  return Lang == Language::Cuda || Lang == Language::Hip;
}

/// The language by -x, or else by the file's name.
static std::optional<Language> statedLanguage(const SourceEntry &Entry) {
  if (Entry.Flags.Lang)
    return Entry.Flags.Lang;
  if (StringRef(Entry.Path).ends_with(".cuh"))
    return Language::Cuda;
  return languageOfName(Entry.Path);
}

static bool isBuiltAsHip(const SourceEntry &Entry) {
  return statedLanguage(Entry) == Language::Hip ||
         Entry.Flags.Driver == Compiler::Hipcc || !Entry.Flags.HipArch.empty();
}

static Language chooseLanguage(const SourceEntry &Entry, const SourceScan &Scan,
                               bool ProgramIsHip) {
  std::optional<Language> Stated = statedLanguage(Entry);
  if (Stated == Language::C)
    return Language::C;
  if (!isGpu(Stated)) {
    bool OnHostCompiler =
        Entry.Flags.Lang || Entry.Flags.Driver == Compiler::Host;
    // hipcc compiles a .cpp file as HIP, whether it has kernels or not.
    if (OnHostCompiler || !(Scan.HasDeviceCode || Scan.UsesHip))
      return Language::Cxx;
  }
  if (Scan.UsesHip || Scan.UsesCuda)
    return Scan.UsesHip ? Language::Hip : Language::Cuda;
  return ProgramIsHip || isBuiltAsHip(Entry) ? Language::Hip : Language::Cuda;
}

/// Adding these by hand would put them ahead of the C++ library's wrappers.
static bool isDefaultFolder(StringRef Folder) {
  return Folder == "/usr/include" || Folder == "/usr/local/include";
}

static void addSystemFolder(StringRef Folder, ArgumentList &Arguments) {
  if (!isDefaultFolder(Folder) && sys::fs::is_directory(Folder))
    append_values(Arguments, "-isystem", Folder.str());
}

/// The user's flags, less the folders of toolkits.
static void addUserFlags(const CompilerFlags &Flags, Language Lang,
                         ArgumentList &Arguments) {
  const std::string &Standard =
      Lang == Language::C ? Flags.CStandard : Flags.CxxStandard;
  if (!Standard.empty())
    Arguments.push_back("-std=" + Standard);
  for (const IncludeFolder &Folder : Flags.Includes)
    if (!isToolkitFolder(Folder.Path))
      append_values(Arguments, Folder.Flag, Folder.Path);
  // HIP is always read with AMD's headers: NVIDIA's need an older CUDA.
  for (StringRef Flag : Flags.Passed)
    if (!Flag.starts_with("-D__HIP_PLATFORM_NV"))
      Arguments.push_back(Flag.str());
}

/// As nvcc has it on both sides: "750,900".
static std::string architectureList(const CompilerFlags &Flags) {
  std::set<unsigned> Numbers;
  for (StringRef Name : Flags.Architectures)
    if (unsigned Number = 0;
        Name.consume_front("sm_") && !Name.consumeInteger(10, Number))
      Numbers.insert(10 * Number);
  return Numbers.empty()
             ? "800"
             : join(map_range(Numbers,
                              [](unsigned Number) { return utostr(Number); }),
                    ",");
}

/// Clang's own search for CUDA wants a whole toolkit. This needs only headers.
static void addCudaFlags(const CompilerFlags &Flags, ArgumentList &Arguments) {
  append_values(Arguments, "-x", "cuda", "-nogpuinc", "-nogpulib",
                "--no-cuda-version-check", "-include", CudaPrelude.str(),
                ArchitectureFlag.str() +
                    (Flags.CudaArch.empty() ? "sm_80" : Flags.CudaArch));
  // Any version from 9.2 on selects today's form of a launch.
  append_values(Arguments, "-Xclang", "-target-sdk-version=12.0");
  // Lets kernels launch kernels.
  append_values(Arguments, "-Xclang", "-fgpu-rdc");
  if (Flags.Driver != Compiler::Clang)
    append_values(Arguments, "-D__MEMSHIFT_AS_NVCC__",
                  "-D__CUDA_ARCH_LIST__=" + architectureList(Flags));
}

static void addCudaHeaders(const Toolkit &Cuda, ArgumentList &Arguments) {
  append_values(Arguments, "-isystem", ShimFolder.str());
  addSystemFolder(Cuda.Include, Arguments);
  addSystemFolder(joinPath(Cuda.Include, "cccl"), Arguments);
}

static void addHipFlags(const CompilerFlags &Flags, const Toolkit &Hip,
                        ArgumentList &Arguments) {
  append_values(Arguments, "-x", "hip", "-nogpulib",
                "--rocm-path=" + sys::path::parent_path(Hip.Include).str(),
                ArchitectureFlag.str() +
                    (Flags.HipArch.empty() ? "gfx90a" : Flags.HipArch));
  // Headers before ROCm 7 need this macro, which Clang no longer defines.
  Arguments.emplace_back("-D__AMDGCN_WAVEFRONT_SIZE=64");
  append_values(Arguments, "-isystem", (ShimRoot + "rocm").str());
}

static Error addToolkit(const CompilerFlags &Flags, Language Lang, bool UsesHip,
                        ArgumentList &Arguments) {
  if (!isGpu(Lang))
    append_values(Arguments, "-x", Lang == Language::C ? "c" : "c++");
  if (Lang == Language::Hip || UsesHip) {
    Expected<Toolkit> Hip = findHip(Flags);
    if (!Hip)
      return Hip.takeError();
    if (Lang == Language::Hip)
      addHipFlags(Flags, *Hip, Arguments);
    Arguments.emplace_back("-D__HIP_PLATFORM_AMD__");
    if (Flags.PerThreadStream)
      Arguments.emplace_back("-DHIP_API_PER_THREAD_DEFAULT_STREAM");
    addSystemFolder(Hip->Include, Arguments);
    return Error::success();
  }
  Expected<Toolkit> Cuda = findCuda(Flags);
  if (!Cuda) {
    if (Lang == Language::Cuda)
      return Cuda.takeError();
    // A host file may not need it. If it does, the parse says so.
    consumeError(Cuda.takeError());
    return Error::success();
  }
  if (Lang == Language::Cuda)
    addCudaFlags(Flags, Arguments);
  if (Flags.PerThreadStream)
    Arguments.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM");
  addCudaHeaders(*Cuda, Arguments);
  return Error::success();
}

/// A job for Entry that has no arguments yet.
static CompileJob startJob(const SourceEntry &Entry) {
  CompileJob Job{realPath(Entry.Path), Entry.Directory};
  if (Job.File != Entry.Path)
    Job.Link = Entry.Path;
  Job.LastIncludes = {sys::path::parent_path(Entry.Path).str(),
                      sys::path::parent_path(Job.File).str()};
  append_range(Job.LastIncludes, Entry.LastIncludes);
  return Job;
}

static SourceScan scanEntry(const SourceEntry &Entry, ParseContext &Context,
                            FileCache &Files) {
  CompileJob Job = startJob(Entry);
  std::optional<Language> Stated = statedLanguage(Entry);
  Job.Lang = Stated == Language::C ? Language::C : Language::Cxx;
  Job.Arguments = {"-x", Job.Lang == Language::C ? "c" : "c++"};
  if (isBuiltAsHip(Entry))
    append_values(Job.Arguments, "-D__HIPCC__", "-D__HIP__");
  else if (Stated == Language::Cuda)
    append_values(Job.Arguments, "-D__CUDACC__", "-D__NVCC__");
  addUserFlags(Entry.Flags, Job.Lang, Job.Arguments);
  return scanSource(Job, Context, Files);
}

std::vector<SourceScan> scanSources(ArrayRef<SourceEntry> Entries,
                                    ParseContext &Context, FileCache &Files) {
  std::vector<SourceScan> Scans(Entries.size());
  Context.forEach("Scanning", Scans.size(), [&](size_t Index) {
    if (!Context.IsCancelled)
      Scans[Index] = scanEntry(Entries[Index], Context, Files);
  });
  return Scans;
}

static Expected<CompileJob> planJob(const SourceEntry &Entry,
                                    const SourceScan &Scan, bool ProgramIsHip) {
  Expected<std::string> Resources = clangResourceFolder();
  if (!Resources)
    return Resources.takeError();
  CompileJob Job = startJob(Entry);
  Job.Outputs = Entry.Outputs;
  Job.Lang = chooseLanguage(Entry, Scan, ProgramIsHip);
  // Unlike -w, this also covers the warnings that are errors by default, such
  // as narrowing, which nvcc and GCC let pass.
  Job.Arguments = {"-resource-dir", *Resources, "-Wno-everything"};
  if (Error Err =
          addToolkit(Entry.Flags, Job.Lang, Scan.UsesHip, Job.Arguments))
    return Err;
  if (Job.Lang == Language::Cuda && !Scan.UsesTextures)
    Job.Arguments.push_back("-D" + TextureGuard.str());
  if (Job.Lang == Language::Cuda && !Scan.UsesSmallFloats)
    Job.Arguments.push_back("-D" + SmallFloatGuard.str());
  if (!isGpu(Job.Lang) && Entry.Flags.Driver == Compiler::Nvcc)
    Job.Arguments.emplace_back("-D__NVCC__");
  // HIP is compiled by Clang, unless the command says otherwise.
  const bool MayBeGcc = Entry.Flags.Driver == Compiler::Host ||
                        (Job.Lang != Language::Hip && !ProgramIsHip);
  if (const auto Version =
          MayBeGcc ? findGccVersion(Entry.Flags) : std::nullopt)
    append_range(Job.Arguments, poseAsGcc(*Version, Job.Lang != Language::C));
  for (const std::string &Name : Entry.Flags.Architectures)
    if (isGpu(Job.Lang) &&
        Name.starts_with(Job.Lang == Language::Hip ? "gfx" : "sm_") &&
        Name != Entry.Flags.CudaArch && Name != Entry.Flags.HipArch)
      Job.OtherArchitectures.push_back(Name);
  addUserFlags(Entry.Flags, Job.Lang, Job.Arguments);
  for (const IncludeFolder &Folder : Entry.Flags.Includes)
    if (isToolkitFolder(Folder.Path))
      addSystemFolder(realPath(Folder.Path), Job.Arguments);
  // Clang drops a -I of a folder that is also a system folder.
  addSystemFolder(runtimeIncludeFolder(), Job.Arguments);
  append_values(Job.Arguments, "-idirafter", FallbackFolder.str());

  if (!Job.Link.empty())
    Job.Aliases.push_back(Job.Link);
  for (const std::string &Name : Scan.Included)
    if (realPath(Name) != Name)
      Job.Aliases.push_back(Name);
  return Job;
}

std::vector<CompileJob> forEachArchitecture(const CompileJob &Job) {
  std::vector<CompileJob> Jobs = {Job};
  for (const std::string &Name : Job.OtherArchitectures)
    for (std::string &Argument : Jobs.emplace_back(Job).Arguments)
      if (StringRef(Argument).starts_with(ArchitectureFlag))
        Argument = ArchitectureFlag.str() + Name;
  return Jobs;
}

std::vector<CompileJob> debugBuildOf(ArrayRef<CompileJob> Jobs) {
  std::vector<CompileJob> Debug = Jobs;
  size_t Removed = 0;
  for (CompileJob &Job : Debug)
    Removed += std::erase_if(Job.Arguments, [](StringRef Argument) {
      return Argument.split('=').first == "-DNDEBUG";
    });
  return Removed ? Debug : std::vector<CompileJob>();
}

Error checkReadsCopies(ArrayRef<std::string> Command, StringRef Folder,
                       ArrayRef<std::string> Replaced) {
  if (Replaced.empty())
    return Error::success();
  SourceEntry Entry{.Directory = Folder.str(),
                    .Flags = {classifyCompiler(Command.front())}};
  if (Error Err = readFlags(Command.drop_front(), Folder, Entry.Flags))
    return Err;
  ParseContext Context(/*Threads=*/1, /*CacheFolder=*/"");
  FileCache Files;
  for (const StringRef Word : Command.drop_front()) {
    Entry.Path = joinPath(Folder, Word);
    if (!languageOfName(Word) || !sys::fs::is_regular_file(Entry.Path))
      continue;
    for (const std::string &Name : scanEntry(Entry, Context, Files).Included)
      if (is_contained(Replaced, realPath(Name)))
        return failure("the compiler would read the original of '" +
                       realPath(Name) +
                       "', not its rewritten copy; include it by a relative "
                       "name and -I, or by the two words '-include FILE'");
  }
  return Error::success();
}

Expected<std::vector<CompileJob>> planJobs(const Inputs &Given,
                                           ParseContext &Context) {
  Expected<std::vector<SourceEntry>> Entries = listSources(Given, Context);
  if (!Entries)
    return Entries.takeError();

  FileCache Files({}, Context.Unsaved);
  const std::vector<SourceScan> Scans = scanSources(*Entries, Context, Files);
  StringSet<> Included;
  for (const auto &[Entry, Scan] : zip_equal(*Entries, Scans))
    for (const std::string &Name : Scan.Included)
      if (const std::string &Path = Files.look(Name).RealPath;
          Path != Files.look(Entry.Path).RealPath)
        Included.insert(Path);
  bool ProgramIsHip = any_of(Scans, std::mem_fn(&SourceScan::UsesHip)) &&
                      none_of(Scans, std::mem_fn(&SourceScan::UsesCuda));

  std::vector<CompileJob> Jobs;
  for (const auto &[Entry, Scan] : zip_equal(*Entries, Scans)) {
    if (Entry.Discovered && Included.contains(realPath(Entry.Path)))
      continue;
    Expected<CompileJob> Job = planJob(Entry, Scan, ProgramIsHip);
    if (!Job)
      return Job.takeError();
    Jobs.push_back(std::move(*Job));
  }
  if (Jobs.empty())
    return failure("each source includes another; name the ones that the "
                   "build compiles");
  if (!Given.BuildDirectory.empty())
    assignCMakeTargets(Given.BuildDirectory, Jobs);
  return Jobs;
}

} // namespace memshift
