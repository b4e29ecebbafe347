//===- Limits.h - Programs that are too large to analyse --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Lowering and the analyses are recursive, and some take time that grows
/// steeply with nesting. Within these limits they end, and fit on the stack.
///
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_LIMITS_H
#define MEMSHIFT_FRONTEND_PARSE_LIMITS_H

#include "llvm/ADT/StringRef.h"
#include <functional>

namespace clang {
class ASTContext;
class Preprocessor;
class Token;
} // namespace clang

namespace memshift {

namespace limits {
inline constexpr size_t FileMiB = 64;
/// As in Clang's tree, where each `+` of a sum and each `else if` is a level.
inline constexpr size_t CodeNesting = 10'000;
inline constexpr size_t BranchNesting = 2'000;
inline constexpr size_t LoopNesting = 64;
/// Those of its bases and members count too.
inline constexpr size_t FieldsOfClass = 100'000;
inline constexpr size_t CallDepth = 12'000;
} // namespace limits

/// Ends the message about each limit.
inline constexpr llvm::StringLiteral IsOverLimit =
    ", which is memshift's limit";

/// Gives this thread, and those that start later, a stack for these limits.
void enlargeStacks();

/// Ends the parse, with an error, where its tokens show that it is far over a
/// limit. Clang itself would take minutes there, or overflow its stack. PP has
/// room for one watcher of tokens, so they are handed on to Next.
void watchLimits(clang::Preprocessor &PP,
                 std::function<void(const clang::Token &)> Next);

/// Reports the first place in the user's code that is over a limit, as an
/// error of the parse.
void checkLimits(clang::ASTContext &Context);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_LIMITS_H
