//===- Toolchain.cpp - Finds headers on this machine ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Commands/Toolchain.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "clang/Basic/Version.h"
#include "clang/Options/OptionUtils.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include <array>
#include <dlfcn.h>

using namespace llvm;

namespace memshift {
namespace {

/// What tells one vendor's toolkit from the other's.
struct ToolkitKind {
  StringLiteral Name;
  StringLiteral Header;
  /// A project can have a stand-in named like Header, but hardly this one too.
  StringLiteral SecondHeader;
  StringLiteral Flag;
  std::array<StringLiteral, 2> Variables;
  Compiler Driver;
  StringLiteral DriverName;
  StringLiteral UsualRoot;
  StringLiteral Install;
};

constexpr ToolkitKind Cuda = {
    "CUDA",        "cuda_runtime_api.h",       "vector_types.h",
    "--cuda-path", {"CUDA_PATH", "CUDA_HOME"}, Compiler::Nvcc,
    "nvcc",        "/usr/local/cuda",          "run 'memshift headers'"};
constexpr ToolkitKind Hip = {"HIP",
                             "hip/hip_runtime_api.h",
                             "hip/hip_version.h",
                             "--rocm-path",
                             {"HIP_PATH", "ROCM_PATH"},
                             Compiler::Hipcc,
                             "hipcc",
                             "/opt/rocm",
                             "install ROCm or the package libamdhip64-dev"};

} // namespace

static bool holds(StringRef Folder, const ToolkitKind &Kind,
                  vfs::FileSystem &Disk = *vfs::getRealFileSystem()) {
  return Disk.exists(joinPath(Folder, Kind.Header)) &&
         Disk.exists(joinPath(Folder, Kind.SecondHeader));
}

static std::optional<Toolkit> toolkitAt(StringRef Root,
                                        const ToolkitKind &Kind) {
  // conda keeps CUDA's headers under targets/ only.
  for (StringRef Folder : {"include", "targets/x86_64-linux/include",
                           "targets/sbsa-linux/include"})
    if (std::string Path = joinPath(Root, Folder); holds(Path, Kind))
      return Toolkit{realPath(Path)};
  return std::nullopt;
}

static Expected<Toolkit> namedToolkit(StringRef Root, StringRef NamedBy,
                                      const ToolkitKind &Kind) {
  if (std::optional<Toolkit> Found = toolkitAt(Root, Kind))
    return *Found;
  return failure("no " + Kind.Name + " toolkit in '" + Root + "', which " +
                 NamedBy + " names; point it at the folder that holds " +
                 "include/" + Kind.Header + ", or leave it out");
}

/// The folder above the one that holds Program.
static std::string rootOf(StringRef Program) {
  return realPath(joinPath(sys::path::parent_path(realPath(Program)), ".."));
}

/// Where this program is installed, or its build folder.
static std::string ownRoot() {
  return rootOf(sys::fs::getMainExecutable("memshift", nullptr));
}

static Expected<Toolkit> findToolkit(const CompilerFlags &Flags,
                                     StringRef NamedRoot,
                                     const ToolkitKind &Kind) {
  if (!NamedRoot.empty())
    return namedToolkit(NamedRoot, Kind.Flag, Kind);
  if (Flags.Driver == Kind.Driver && sys::path::is_absolute(Flags.DriverPath))
    if (std::optional<Toolkit> Found =
            toolkitAt(rootOf(Flags.DriverPath), Kind))
      return *Found;
  for (const IncludeFolder &Folder : Flags.Includes)
    if (holds(Folder.Path, Kind))
      return Toolkit{realPath(Folder.Path)};
  for (StringRef Variable : Kind.Variables)
    if (std::string Root = sys::Process::GetEnv(Variable).value_or("");
        !Root.empty())
      return namedToolkit(Root, Variable, Kind);

  std::vector<std::string> Roots;
  if (ErrorOr<std::string> Driver = sys::findProgramByName(Kind.DriverName))
    Roots.push_back(rootOf(*Driver));
  append_values(Roots, Kind.UsualRoot.str(), "/usr",
                joinPath(ownRoot(), Kind.Name.lower()), fetchedCudaFolder());
  for (const std::string &Root : Roots)
    if (std::optional<Toolkit> Found = toolkitAt(Root, Kind))
      return *Found;
  return failure("cannot find the " + Kind.Name + " headers; " + Kind.Install +
                 ", or name a toolkit with " + Kind.Variables[0] + " or '-- " +
                 Kind.Flag + "=DIR'");
}

Expected<Toolkit> findCuda(const CompilerFlags &Flags) {
  return findToolkit(Flags, Flags.CudaPath, Cuda);
}

Expected<Toolkit> findHip(const CompilerFlags &Flags) {
  return findToolkit(Flags, Flags.HipPath, Hip);
}

bool isToolkitFolder(StringRef Folder, vfs::FileSystem &Disk) {
  SmallString<256> Real;
  if (Disk.getRealPath(Folder, Real))
    Real = realPath(Folder);
  for (StringRef Path = Real; !Path.empty();
       Path = sys::path::parent_path(Path))
    if (holds(Path, Cuda, Disk) || holds(Path, Hip, Disk))
      return true;
  return false;
}

static bool hasResources(StringRef Clang) {
  return sys::fs::exists(
      joinPath(clang::GetResourcesPath(Clang), "include/stddef.h"));
}

/// The archive brings Clang's headers. Otherwise LLVM may lie elsewhere than on
/// the machine that built this program, and Debian keeps the library apart from
/// the rest, in the system's folder.
static std::string findClang() {
  if (std::string Bundled = joinPath(ownRoot(), "lib/memshift/bin/clang");
      hasResources(Bundled))
    return Bundled;
  Dl_info Library;
  if (dladdr(reinterpret_cast<void *>(&clang::getClangFullVersion), &Library)) {
    StringRef Folder = sys::path::parent_path(Library.dli_fname);
    if (std::string Beside =
            joinPath(realPath(joinPath(Folder, "..")), "bin/clang");
        hasResources(Beside))
      return Beside;
  }
  constexpr StringLiteral Debian =
      "/usr/lib/llvm-" CLANG_VERSION_MAJOR_STRING "/bin/clang";
  return hasResources(MEMSHIFT_CLANG_PATH) ? MEMSHIFT_CLANG_PATH : Debian.str();
}

/// The compiler is not run: a compilation database may name any program.
std::optional<unsigned> findGccVersion(const CompilerFlags &Flags) {
  if (Flags.Driver == Compiler::Clang || Flags.Driver == Compiler::Hipcc)
    return std::nullopt;
  std::string Name =
      Flags.Driver == Compiler::Host ? Flags.DriverPath : Flags.HostCompiler;
  if (Name.empty() || sys::fs::is_directory(Name))
    Name = Name.empty() ? "gcc" : joinPath(Name, "gcc");
  const ErrorOr<std::string> Found = sys::findProgramByName(Name);
  const std::string Path = Found ? realPath(*Found) : Name;
  if (classifyCompiler(Path) != Compiler::Host)
    return std::nullopt;
  unsigned Version = 0;
  if (StringRef Suffix = StringRef(Path).rsplit('-').second;
      !Suffix.consumeInteger(10, Version))
    return Version;

  // GCC keeps its own files in PREFIX/lib/gcc/TARGET/VERSION.
  const StringRef Prefix =
      Found ? sys::path::parent_path(sys::path::parent_path(Path)) : "/usr";
  std::optional<unsigned> Newest;
  std::error_code Problem;
  for (sys::fs::recursive_directory_iterator
           It(joinPath(Prefix, "lib/gcc"), Problem),
       End;
       It != End && !Problem; It.increment(Problem)) {
    if (It.level() == 0)
      continue;
    It.no_push();
    if (StringRef Folder = sys::path::filename(It->path());
        !Folder.consumeInteger(10, Version))
      Newest = std::max(Newest.value_or(0), Version);
  }
  return Newest;
}

StringRef clangPath() {
  static const std::string Path = findClang();
  return Path;
}

Expected<std::string> clangResourceFolder() {
  std::string Folder = clang::GetResourcesPath(clangPath());
  if (!hasResources(clangPath()))
    return failure("Clang's own headers are missing from '" + Folder +
                   "'; install the package clang-22");
  return Folder;
}

bool hasGpuDriver() {
  // NVIDIA's own, those of its Jetson boards, WSL's and AMD's.
  return any_of(std::array{"/dev/nvidiactl", "/dev/nvgpu", "/dev/nvhost-ctrl",
                           "/dev/dxg", "/dev/kfd"},
                [](StringRef Device) { return sys::fs::exists(Device); });
}

Expected<std::string> findSimulator() {
  std::string Path = joinPath(ownRoot(), "bin/memshift-sim");
  if (!sys::fs::can_execute(Path))
    return failure("there is no GPU, and the simulator is missing from '" +
                   Path + "'; install memshift again, or give --compiler");
  if (!sys::fs::can_execute(MEMSHIFT_CLANG_PATH))
    return failure("there is no GPU, and the simulator needs the package "
                   "clang-" CLANG_VERSION_MAJOR_STRING
                   "; install it, or give --compiler");
  return Path;
}

std::string fetchedCudaFolder() {
  SmallString<256> Cache;
  sys::path::cache_directory(Cache);
  return joinPath(Cache, "memshift/cuda");
}

std::string fetchScript() {
  return joinPath(ownRoot(), "share/memshift/scripts/fetch-headers");
}

std::string runtimeFolder() {
  return realPath(joinPath(ownRoot(), "share/memshift/runtime"));
}

std::string runtimeIncludeFolder() {
  return joinPath(runtimeFolder(), "include");
}

Error checkRuntime() {
  if (sys::fs::exists(joinPath(runtimeIncludeFolder(), "memshift/runtime.h")))
    return Error::success();
  return failure("memshift's runtime is missing from '" + runtimeFolder() +
                 "'; move bin/ and share/ together, or use a symbolic link");
}

bool isRuntimeFile(StringRef Path, vfs::FileSystem &Disk) {
  return Path.ends_with("/memshift/runtime.h") ||
         (Path.consume_back("/src/runtime.cpp") &&
          Disk.exists(joinPath(Path, "include/memshift/runtime.h")));
}

} // namespace memshift
