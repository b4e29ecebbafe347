//===- Variants.h - Code that other builds have instead ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_VARIANTS_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_VARIANTS_H

#include "Transform/Configurations/Outlines.h"

namespace memshift {

/// An inactive branch, as the place where its builds can be stopped.
struct OtherBuild {
  enum Kind : uint8_t {
    Written,
    /// The #else that an #if lacks.
    Implicit,
    /// The argument of an `assert` under the program's own NDEBUG.
    Assertion,
    /// Another value of a macro that only -D defines, which has no #if either.
    Flag,
    /// Any build but the given ones, by the macros in which those differ.
    Mixture,
  };

  Location Directive;
  /// The start of the line where an #error would go.
  Location Start;
  Kind K = Written;
  /// A release build, another architecture or the user's compiler takes it, or
  /// no #if could tell it from this build.
  bool MustBuild = false;
  /// For a Flag, this build's `NAME=VALUE`. For a Mixture, a macro whose other
  /// values bear on buffers, if there is one.
  llvm::StringRef Definition;
  /// Its index in the file's Outline, or the whole if no #if leads to it.
  unsigned Branch = Outline::Whole;
};

/// A place where another build has other tokens: an #if, or a call of a macro
/// that the build defines otherwise. The user's macros are expanded.
struct Variant {
  /// Stands for a macro's argument that both builds evaluate alike.
  static constexpr llvm::StringLiteral Argument = "$";
  /// Is all of Theirs where another header takes the place of the file.
  /// If none does, Ours is the file's code.
  static constexpr llvm::StringLiteral Header = "#include";
  /// Is all of Theirs for a name that the other build gives another meaning.
  /// Ours is then the macro's body, or the declaration of the name.
  static constexpr llvm::StringLiteral Setting = "#define";
  /// Stands for the text of a header that was not found.
  static constexpr llvm::StringLiteral Unread = "#unread";
  /// Stands for a pragma that moves the statement after it to a device.
  static constexpr llvm::StringLiteral Offload = "#pragma";

  OtherBuild Build;
  Span Where;
  /// Empty for an #if.
  llvm::StringRef Macro;
  Tokens Theirs;
  Tokens Ours;
  /// The rest of the statement, and at the end of After what closes that.
  TokenRange Before;
  TokenRange After;
};

/// The tokens of a Variant last until Visit returns.
void forEachVariant(const Program &Prog, const Outlines &Sources,
                    llvm::function_ref<void(const Variant &)> Visit);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_VARIANTS_H
