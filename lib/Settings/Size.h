//===- Size.h - A number of bytes, as a user writes it ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SETTINGS_SIZE_H
#define MEMSHIFT_SETTINGS_SIZE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <cstdint>

namespace memshift {

/// A smaller buffer is not worth a prefetch.
constexpr int64_t DefaultMinBytes = 65536;

/// Reads 65536, 64K, 64KB or 64KiB, and likewise M and G. All count in 1024s.
llvm::Expected<int64_t> parseSize(llvm::StringRef Text);

} // namespace memshift

#endif // MEMSHIFT_SETTINGS_SIZE_H
