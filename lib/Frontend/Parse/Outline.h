//===- Outline.h - A file before preprocessing ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_OUTLINE_H
#define MEMSHIFT_FRONTEND_PARSE_OUTLINE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/StringSet.h"
#include <string>
#include <utility>
#include <vector>

namespace memshift {

using Tokens = std::vector<llvm::StringRef>;
using TokenRange = llvm::ArrayRef<llvm::StringRef>;

bool isIdentifier(llvm::StringRef Token);
/// The index of the bracket that closes the one at Open, or the size of Code.
size_t closerOf(TokenRange Code, size_t Open);
/// The constants and the names of types that Code declares, each with the
/// tokens of its declaration.
std::vector<std::pair<llvm::StringRef, TokenRange>>
constantsIn(TokenRange Code);

/// The tokens and directives of a file in all its configurations. The tokens
/// point into its text.
struct Outline {
  explicit Outline(const std::string &Source);

  /// The index of the branch that is all of the file.
  static constexpr unsigned Whole = 0;

  struct Macro {
    llvm::StringRef Name;
    bool IsFunctionLike = false;
    /// The last may be variadic.
    Tokens Parameters;
    bool IsVariadic = false;
    Tokens Body;
  };

  /// One branch of an #if. What it holds does not include nested branches.
  struct Branch {
    unsigned Parent = Whole;
    /// The first branch of the same #if.
    unsigned First = Whole;
    /// The offsets of its directive, of the line after that, and of the next
    /// directive of the same #if.
    unsigned Directive = 0;
    unsigned Begin = 0;
    unsigned End = 0;
    /// The offsets of the #endif, and of the token after it.
    unsigned Endif = 0;
    unsigned Next = 0;
    /// From the directive's name on.
    Tokens Condition;
    Tokens Code;
    /// The tokens of the directives in it.
    Tokens Directives;
    std::vector<Macro> Macros;
    Tokens Undefined;
    /// The names after `#include "`.
    Tokens Includes;
    /// Those after `#include <`, which may be the user's or the system's.
    Tokens AngledIncludes;
    /// It stands for an #else that is not written, and is empty.
    bool IsImplicit = false;
    /// No configuration has it: it is under `#if 0`, or holds an #error.
    bool IsDead = false;

    /// The macro that it defines if that is not defined yet, or null.
    const Macro *fallback() const;
  };

  /// Whether B only keeps its text from being read twice. Mentioned holds the
  /// tokens of the program's code and of its macros' bodies.
  bool isIncludeGuard(const Branch &B,
                      const llvm::StringSet<> &Mentioned) const;
  void addMentioned(llvm::StringSet<> &Mentioned) const;
  /// Adds the tokens of each definition of each macro, less its parameters.
  void addBodies(llvm::StringMap<Tokens> &Bodies) const;

  unsigned offsetOf(llvm::StringRef Token) const {
    return Token.data() - Text.data();
  }

  llvm::StringRef Text;
  /// In the order of their directives.
  std::vector<Branch> Branches;
};

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_OUTLINE_H
