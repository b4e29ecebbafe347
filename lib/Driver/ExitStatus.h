//===- ExitStatus.h - How a run ends ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DRIVER_EXITSTATUS_H
#define MEMSHIFT_DRIVER_EXITSTATUS_H

#include "Support/Failure.h"
#include "llvm/Support/raw_ostream.h"
#include <cstdint>

namespace memshift {

enum class ExitStatus : uint8_t { Done = 0, Findings = 1, Failed = 2 };

/// Fails if standard output was cut short, so that it cannot pass for whole.
inline llvm::Error flushOutput() {
  llvm::outs().flush();
  const std::error_code Problem = llvm::outs().error();
  llvm::outs().clear_error();
  if (Problem)
    return failure("cannot write to standard output: " + Problem.message());
  return llvm::Error::success();
}

} // namespace memshift

#endif // MEMSHIFT_DRIVER_EXITSTATUS_H
