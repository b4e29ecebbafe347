//===- ThrustSystems.h - Where and what Thrust runs -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Thrust picks a back end by the bases of a policy's class, and so does this.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_THRUSTSYSTEMS_H
#define MEMSHIFT_FRONTEND_LOWERING_THRUSTSYSTEMS_H

#include "Frontend/Lowering/SourceMap.h"
#include "Model/Op.h"
#include "clang/AST/DeclCXX.h"
#include <optional>

namespace memshift::lowering {

/// The execution policy that an algorithm runs under.
struct ThrustPolicy {
  /// The class that Thrust dispatches on. Null if none was found.
  const clang::CXXRecordDecl *Class = nullptr;
  /// Host or Device. Unset for a back end that is not Thrust's own.
  std::optional<Memory> Side;
  /// It is the first argument. Otherwise Thrust took it from the iterators.
  bool IsArgument = false;
  bool UsesDefaultStream = false;
  bool Blocks = true;
};

ThrustPolicy policyOf(const clang::FunctionDecl *Algorithm);

/// The user's functions that Thrust may call in place of its own, as in
/// `for_each(MyPolicy, ...)`.
llvm::SmallVector<const clang::FunctionDecl *>
overridesFor(const ThrustPolicy &Policy, const clang::FunctionDecl *Algorithm,
             const SourceMap &Sources);

/// The operators that a library's template may apply to objects of the user's
/// Class, such as `<` or a constructor, other than the call operators that
/// Class itself is seen to use.
llvm::SmallVector<const clang::FunctionDecl *>
impliedOperators(const clang::CXXRecordDecl *Class, const SourceMap &Sources);

/// Whether T is one of Thrust's iterators, and is for the device alone.
bool isDeviceIterator(clang::QualType T);
/// Whether T is what `*first` gives for such an iterator, or a base of that.
bool isDeviceReference(clang::QualType T);

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_THRUSTSYSTEMS_H
