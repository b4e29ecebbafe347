//===- StatusUse.h - How a call's status is handled -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_COMMON_STATUSUSE_H
#define MEMSHIFT_TRANSFORM_COMMON_STATUSUSE_H

#include "Analysis/Analysis.h"
#include "llvm/ADT/Twine.h"

namespace memshift {

/// The ResultUse of a call to the CUDA or HIP runtime, if that use is a whole
/// statement, with what the analyses know of its check.
struct StatusUse {
  enum Kind : uint8_t {
    /// Any other use of the status.
    Nested,
    /// `call;`
    Bare,
    /// `CHECK(call);`, where CHECK is sure to make the call, and at most waits
    /// for the device when it succeeds.
    Checked,
    /// `status = call;`
    Assigned,
    /// `if (call != cudaSuccess)`
    Tested,
  };

  Kind K = Nested;
  const Stmt *Statement = nullptr;
  /// The statement's text on either side of the call.
  llvm::StringRef Prefix;
  llvm::StringRef Suffix;
  /// For Assigned, the variable. For Checked, the check.
  llvm::StringRef Name;
  /// The check says when it fails, and does not jump, so it fits anywhere.
  bool IsReusable = false;
  /// Another build may bring its own check, which may do more at each call.
  bool IsReplaceable = false;

  bool isWholeStatement() const { return K == Bare || K == Checked; }
  /// Another call, handled in the same way.
  std::string around(llvm::StringRef Call) const {
    return (Prefix + Call + Suffix).str();
  }
};

/// The values whose truth is known unless a runtime call has failed: the
/// statuses of such calls, tests of those, and the variables that are given
/// nothing else.
class StatusValues {
public:
  /// What any call within Trusted returns is taken for a status too.
  explicit StatusValues(Span Trusted = {}) : Trusted(Trusted) {}

  /// Follows the assignments in S, whichever of them may run.
  void assign(const Stmt &S);
  void pass(VariableId Parameter, const Expr *Argument);

  /// The truth of Value where no call has failed: false for a status.
  std::optional<bool> truthOf(const Expr *Value) const;
  /// The outcome of a Condition where no call has failed, if that decides it.
  std::optional<bool> outcome(const Expr *Condition) const;

private:
  const Span Trusted;
  std::map<VariableId, std::optional<bool>> Truths;
};

StatusUse formOf(const Analysis &Facts, const Site &At, const CallText &Text);

/// Whether the string that a macro makes of its argument may be used although
/// nothing has failed, so that an edit of the argument would show.
bool showsArgument(const Analysis &Facts, Span MacroCall);

/// Finds the user's checks that fit more calls. Only one that guards an
/// allocation is sure to make its call in every build.
class CheckFinder {
public:
  explicit CheckFinder(const Analysis &Facts) : Facts(Facts) {}

  /// The last in F, or else the first that its file has before it.
  std::optional<StatusUse> checkFor(FunctionId F);

private:
  const std::vector<StatusUse> &checksIn(FunctionId F);

  const Analysis &Facts;
  std::map<FunctionId, std::vector<StatusUse>> Within;
  std::map<FunctionId, std::optional<StatusUse>> Chosen;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_COMMON_STATUSUSE_H
