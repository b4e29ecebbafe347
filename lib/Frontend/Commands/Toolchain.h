//===- Toolchain.h - Finds headers on this machine --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_COMMANDS_TOOLCHAIN_H
#define MEMSHIFT_FRONTEND_COMMANDS_TOOLCHAIN_H

#include "Frontend/Commands/CompilerFlags.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"
#include <optional>
#include <string>

namespace memshift {

/// The headers of CUDA or of HIP. No compiler or library is needed.
struct Toolkit {
  /// The folder of cuda_runtime.h, or of hip/, with symbolic links resolved.
  std::string Include;
};

/// Looks at the flags, the environment, PATH and the usual places, in that
/// order. A place that the user names and that has no headers is an error.
llvm::Expected<Toolkit> findCuda(const CompilerFlags &Flags);
llvm::Expected<Toolkit> findHip(const CompilerFlags &Flags);

/// Whether Folder holds the headers of a toolkit, or lies among them.
bool isToolkitFolder(
    llvm::StringRef Folder,
    llvm::vfs::FileSystem &Disk = *llvm::vfs::getRealFileSystem());

/// The major version of the GCC that compiles host code under these flags, or
/// nothing if that compiler is another or is not installed.
std::optional<unsigned> findGccVersion(const CompilerFlags &Flags);

/// The Clang whose library this program runs with, and its own headers.
llvm::StringRef clangPath();
llvm::Expected<std::string> clangResourceFolder();

/// Whether this machine has a driver for NVIDIA's GPUs, or for AMD's.
bool hasGpuDriver();
/// Fails if the simulator, or the Clang that it runs, is not installed.
llvm::Expected<std::string> findSimulator();

/// Where `memshift headers` puts CUDA's, and the script that does so.
std::string fetchedCudaFolder();
std::string fetchScript();

/// memshift's runtime, which is found from where this program lies.
std::string runtimeFolder();
std::string runtimeIncludeFolder();
/// Fails if this program was moved without the runtime.
llvm::Error checkRuntime();

/// Whether Path is the runtime's header or source, in any copy of its folder.
bool isRuntimeFile(llvm::StringRef Path, llvm::vfs::FileSystem &Disk =
                                             *llvm::vfs::getRealFileSystem());

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_COMMANDS_TOOLCHAIN_H
