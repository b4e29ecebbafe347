//===- Suggestion.h - Guessing what a misspelled name meant -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SUPPORT_SUGGESTION_H
#define MEMSHIFT_SUPPORT_SUGGESTION_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <string>

namespace memshift {

/// "did you mean 'NAME'?" if one of Names is close to Typed, or else Otherwise.
std::string suggest(llvm::StringRef Typed,
                    llvm::ArrayRef<llvm::StringRef> Names,
                    llvm::StringRef Otherwise);

} // namespace memshift

#endif // MEMSHIFT_SUPPORT_SUGGESTION_H
