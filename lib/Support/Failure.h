//===- Failure.h - Errors that end a run ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SUPPORT_FAILURE_H
#define MEMSHIFT_SUPPORT_FAILURE_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace memshift {

/// An error for the user. The message names the cause and then the cure.
inline llvm::Error failure(const llvm::Twine &Message) {
  return llvm::createStringError(Message);
}

} // namespace memshift

#endif // MEMSHIFT_SUPPORT_FAILURE_H
