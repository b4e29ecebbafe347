//===- Numbers.h - Symbolic integers and path conditions --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_TRACE_NUMBERS_H
#define MEMSHIFT_LINT_TRACE_NUMBERS_H

#include "Analysis/Symbolic/Polynomial.h"

namespace memshift::lint {

/// Where the value of a symbol comes from.
enum class Origin : uint8_t {
  /// It is parsed from text, so it may be any number.
  Input,
  /// A root function has it, and may have chosen it with care.
  Setting,
  /// The model does not follow it. It may be a constant, or tied to another.
  Lost,
  /// It is the `size()` of a standard container.
  Count,
  /// It is a product or a conversion that does not fit in 32 bits.
  Overflow,
  /// A thread's coordinate or a loop's turn. It takes each value from 0 on that
  /// the guards allow.
  Index,
};

inline bool isSymbol(const Expr *E) {
  return E->K == Expr::Opaque && E->Operands.empty();
}
inline Origin originOf(const Expr *Symbol) { return Origin(Symbol->Id); }
bool hasSymbol(const Expr *E, Origin From);
/// Whether E has a symbol that may not be free to take several values.
bool isLost(const Expr *E);
/// Whether a sizeof went into E.
bool isScaled(const Expr *E);
bool areEqual(const Expr *A, const Expr *B);
/// The result of the arithmetic operation Like, unless that is undefined.
std::optional<int64_t> compute(const Expr &Like, int64_t Left, int64_t Right);

/// One test that a path has passed, and the head of the list of those before.
struct Guard {
  enum Kind : uint8_t { Opaque, NotNegative, Zero, NotZero };

  const Guard *Outer = nullptr;
  Kind K = Opaque;
  const Expr *Value = nullptr;
  Polynomial Form;
  /// Unless 0, the path guessed this outcome in a call that began at that time.
  /// The test may then be one that tells the kinds of older blocks apart.
  unsigned Doubt = 0;
  /// The latest Doubt in the list, and the list's length.
  unsigned LatestDoubt = 0;
  unsigned Depth = 0;
  /// It says that a block's index is within the grid.
  bool IsOfGrid = false;
};

/// The tail that two lists share.
const Guard *commonGuards(const Guard *A, const Guard *B);
/// Whether Predicate holds for each guard of Under that Other lacks.
bool allSince(const Guard *Under, const Guard *Other,
              llvm::function_ref<bool(const Guard &)> Predicate);
/// Whether a path that has passed Under passes Test too, if that follows.
std::optional<bool> decide(const Guard &Test, const Guard *Under);

/// Owns numbers and guards. A number is an expression of literals and symbols.
class Numbers {
public:
  const Expr *symbol(Origin From);
  const Expr *literal(int64_t Value, bool IsScaled = false);
  /// The operation Like on other operands. Constants are folded.
  const Expr *apply(const Expr &Like, llvm::ArrayRef<const Expr *> Operands);
  const Expr *apply(Expr::Kind K, const Expr *Left, const Expr *Right) {
    return apply({.K = K}, {Left, Right});
  }

  /// Test is a Condition whose leaves are numbers.
  std::optional<bool> decide(const Expr *Test, const Guard *Under);
  /// Under, and that Test has that Outcome. A null Test is opaque. Doubt counts
  /// only for the parts that are not understood.
  const Guard *assume(const Expr *Test, bool Outcome, const Guard *Under,
                      unsigned Doubt);
  /// Under, and that a new Index of a launch is below Count.
  const Guard *bound(const Expr *Index, const Expr *Count, const Guard *Under,
                     bool IsOfGrid);

private:
  Guard guardFor(const Expr *Comparison, bool Outcome);

  ExprPool Pool;
  std::deque<Guard> Guards;
  int64_t Symbols = 0;

public:
  const Expr *const Zero = Pool.literal(0);
};

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_TRACE_NUMBERS_H
