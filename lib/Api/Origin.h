//===- Origin.h - What an undescribed library call may do -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_API_ORIGIN_H
#define MEMSHIFT_API_ORIGIN_H

#include "Model/Op.h"
#include "llvm/ADT/StringRef.h"

namespace memshift::api {

/// Whether the header at Path belongs to the C library, to POSIX or to OpenMP,
/// none of which uses the GPU.
bool isHostOnlyHeader(llvm::StringRef Path);

/// The effects of calling a host function that has no row in the table and that
/// is no part of the C or C++ library. Unless its vendor is known to do less,
/// it may do anything.
Event effectsOf(llvm::StringRef QualifiedName);

} // namespace memshift::api

#endif // MEMSHIFT_API_ORIGIN_H
