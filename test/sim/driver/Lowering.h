//===- Lowering.h - From device IR to host IR -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Device code is optimized as the NVPTX code that it is. Then its intrinsics
/// become calls of the runtime, its accesses get checks, and it joins the host
/// module of the same source.
///
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_DRIVER_LOWERING_H
#define MEMSHIFT_SIM_DRIVER_LOWERING_H

#include "Options.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

#include <memory>

namespace memshift::sim {

inline constexpr unsigned SharedAddressSpace = 3;

/// Gives one module for the host, which registers its kernels and variables.
llvm::Expected<std::unique_ptr<llvm::Module>>
mergeSides(std::unique_ptr<llvm::Module> Host,
           std::unique_ptr<llvm::Module> Device, Dialect Api, bool Relocatable);

/// Replaces NVVM intrinsics and inline PTX. What has no replacement stops the
/// program if it is reached.
void lowerIntrinsics(llvm::Module &Device);
/// Returns false if the text is more than the few instructions known.
bool lowerInlinePtx(llvm::CallBase &Call);

/// The symbol that serves a call of an undefined device function.
std::string librarySymbol(llvm::StringRef Name);

/// Sends through the runtime's windows every access that may leave the stack,
/// shared memory, and the variables outside \p HostVisible.
void checkAccesses(llvm::Module &Device,
                   const llvm::SmallPtrSetImpl<llvm::Value *> &HostVisible);

/// Calls a function that the runtime defines with `SIM_DEVICE`.
llvm::Value *callRuntime(llvm::IRBuilderBase &Builder, const llvm::Twine &Name,
                         llvm::Type *Result,
                         llvm::ArrayRef<llvm::Value *> Operands = {});
/// Reads a register such as `tid.x` or `laneid`; null for an unknown one.
llvm::Value *readRegister(llvm::IRBuilderBase &Builder, llvm::StringRef Name,
                          llvm::Type *Result);
/// Takes the operation as PTX spells it; null for an unknown one.
llvm::Value *createAtomic(llvm::IRBuilderBase &Builder,
                          llvm::StringRef Operation, llvm::Value *Pointer,
                          llvm::Value *Operand);

/// Precedes each launch with a call that gives its file and line, as the line
/// tables have them.
void markLaunchSites(llvm::Module &Host);

} // namespace memshift::sim

#endif // MEMSHIFT_SIM_DRIVER_LOWERING_H
