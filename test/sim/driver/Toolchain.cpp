//===- Toolchain.cpp - Where the tools and headers are --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Toolchain.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace memshift::sim {

static std::string twoFoldersUp(StringRef Path) {
  return sys::path::parent_path(sys::path::parent_path(Path)).str();
}

static std::string userFolder(StringRef Name) {
  SmallString<256> Path;
  sys::path::cache_directory(Path);
  return (Path + "/memshift/" + Name).str();
}

static Arguments rootsFromEnvironment(ArrayRef<StringRef> Variables,
                                      StringRef Compiler) {
  Arguments Roots;
  for (StringRef Variable : Variables)
    if (auto Root = sys::Process::GetEnv(Variable); Root && !Root->empty())
      Roots.push_back(*Root);
  SmallString<256> Real;
  if (auto Found = sys::findProgramByName(Compiler))
    if (!sys::fs::real_path(*Found, Real))
      Roots.push_back(twoFoldersUp(Real));
  return Roots;
}

static std::string findHeaders(const Arguments &Roots, StringRef Header) {
  for (const std::string &Root : Roots)
    for (const char *Folder : {"/include", "/targets/x86_64-linux/include",
                               "/targets/sbsa-linux/include"})
      if (sys::fs::exists(Root + Folder + "/" + Header))
        return Root + Folder;
  return "";
}

/// Naming this folder again would put it before the C++ library's wrappers.
static bool isSearchedAnyway(StringRef Folder) {
  return sys::fs::equivalent(Folder, "/usr/include");
}

Toolchain::Toolchain(const char *Argv0) {
  static int Anchor;
  std::string Build = twoFoldersUp(sys::fs::getMainExecutable(Argv0, &Anchor));
  Support = Build + "/lib/memshift-sim";

  Arguments Roots = rootsFromEnvironment({"CUDA_PATH", "CUDA_HOME"}, "nvcc");
  append_values(Roots, "/usr/local/cuda", Build + "/cuda", "/usr",
                userFolder("cuda"));
  CudaHeaders = findHeaders(Roots, "cuda_runtime.h");

  Roots = rootsFromEnvironment({"HIP_PATH", "ROCM_PATH"}, "hipcc");
  append_values(Roots, "/opt/rocm", "/usr");
  HipHeaders = findHeaders(Roots, "hip/hip_runtime.h");
}

std::string Toolchain::clang() const { return LLVM_TOOLS_FOLDER "/clang++"; }

std::string Toolchain::supportFile(StringRef Name) const {
  return Support + "/" + Name.str();
}

/// A build folder comes with one, and an installed copy does not.
std::string Toolchain::cacheFolder() const {
  const std::string Own = supportFile("cache");
  return sys::fs::exists(Own) ? Own : userFolder("sim");
}

bool Toolchain::hasHeaders(Dialect Api) const {
  return !(Api == Dialect::Hip ? HipHeaders : CudaHeaders).empty();
}

Error Toolchain::requireHeaders(Dialect Api) const {
  if (hasHeaders(Api))
    return Error::success();
  return createStringError(
      Api == Dialect::Hip
          ? "cannot find hip/hip_runtime.h: install libamdhip64-dev, or set "
            "ROCM_PATH"
          : "cannot find cuda_runtime.h: run 'memshift headers', or set "
            "CUDA_PATH");
}

Arguments Toolchain::headerFlags(Dialect Api) const {
  Arguments Flags{"-isystem", supportFile("include")};
  const std::string &Headers = Api == Dialect::Hip ? HipHeaders : CudaHeaders;
  if (!Headers.empty() && !isSearchedAnyway(Headers))
    append_values(Flags, "-isystem", Headers, "-isystem", Headers + "/cccl");
  if (Api == Dialect::Hip)
    append_values(Flags, "-D__HIP_PLATFORM_AMD__",
                  "-D__AMDGCN_WAVEFRONT_SIZE=64");
  append_values(Flags, "-idirafter", supportFile("fallback"));
  return Flags;
}

/// HIP too is compiled as CUDA, so that device code has one form to lower.
Arguments Toolchain::gpuFlags(Dialect Api, const Options &Opts) const {
  // The nearest whose intrinsics the simulator has.
  unsigned Architecture = 70;
  for (unsigned Known : {75U, 80U, 86U, 89U, 90U})
    if (Known <= Opts.architecture())
      Architecture = Known;
  Arguments Flags{
      "-nocudainc",
      "-nocudalib",
      "--cuda-path=" + Support,
      "--no-offload-new-driver",
      "--cuda-gpu-arch=sm_" + std::to_string(Architecture),
      "--cuda-feature=+ptx80",
      "-Xclang",
      "-target-sdk-version=12.9",
      "-isystem",
      LLVM_LIBRARY_FOLDER "/clang/" + std::to_string(LLVM_VERSION_MAJOR) +
          "/include/cuda_wrappers",
      "-include",
      Api == Dialect::Hip ? "sim_hip_prelude.h" : "sim_cuda_prelude.h"};
  if (Opts.Relocatable)
    Flags.emplace_back("-D__CUDACC_RDC__");
  // Clang's driver passes this on only for HIP.
  if (Opts.PerThreadStream)
    append_values(Flags, "-Xclang", "-fgpu-default-stream=per-thread");
  return Flags;
}

Arguments Toolchain::linkFlags(bool UsesOpenMp) const {
  Arguments Flags{"-pthread", "-Wl,--gc-sections", "-Qunused-arguments"};
  if (sys::fs::exists(LLVM_TOOLS_FOLDER "/ld.lld"))
    Flags.emplace_back("--ld-path=" LLVM_TOOLS_FOLDER "/ld.lld");
  if (UsesOpenMp)
    append_values(Flags, "-fopenmp", "-Wl,-rpath," LLVM_LIBRARY_FOLDER);
  return Flags;
}

} // namespace memshift::sim
