//===- Evaluator.h - A kernel's integers and pointers -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The value of an expression is a polynomial, which is exact under conditions.
// A value that may have wrapped, or that is not followed, is a new symbol.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_EVALUATOR_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_EVALUATOR_H

#include "Transform/ToExplicit/Ranges/Bounds.h"

namespace memshift::to_explicit {

struct Number : Provided {
  enum Kind : uint8_t {
    /// These three are exact. The first two are known to fit their types.
    Int,
    Unsigned,
    Wide,
    /// It is an `unsigned`, which equals the polynomial only modulo 2^32.
    Wrapping,
  };
  Kind K = Wide;
};

/// A place in the memory that an argument of the launch points into.
struct Address {
  unsigned Argument = NoId;
  /// In bytes, from the pointer that the argument is an offset from.
  Provided Offset;
  bool IsCast = false;
};

/// What holds at one place of a function, in one call.
struct Frame {
  /// NoId for the host, whose loads stand for themselves.
  FunctionId In = NoId;
  Bounds Known;
  std::map<VariableId, Number> Numbers;
  std::map<VariableId, Address> Addresses;
  struct Division {
    Polynomial Dividend;
    Polynomial Divisor;
    Polynomial Quotient;
  };
  std::vector<Division> Divisions;

  void forget(const ModSet &Changed);
};

class Evaluator {
public:
  Evaluator(Analysis &Facts, const Site &Launched, bool IsGeneric);

  /// The value as the expression's own type has it.
  Number exact(const Expr *E, Frame &Here);
  Address address(const Expr *E, Frame &Here);
  /// Gives Var in Into the value that E has in From.
  void assign(VariableId Var, const Expr *E, Frame &From, Frame &Into);
  void assume(const Inequality &Test, Frame &Here);
  /// A symbol with the type of E.
  Number unknown(const Expr *E, Frame &Here);
  /// Whether only the assignments of Here's function change Var.
  bool isFollowed(VariableId Var, const Frame &Here) const;

private:
  Number number(const Expr *E, Frame &Here);
  Number load(const Expr *E, Frame &Here);
  void quote(llvm::StringRef Text, Number &Value);
  llvm::StringRef textOfArgument(VariableId Parameter) const;
  Number hostValue(const Expr *E, Frame &Here);
  Number arithmetic(const Expr *E, Frame &Here);
  Number division(const Expr *E, Frame &Here);
  Number convert(Number Value, const Expr *Type, Frame &Here);

  Analysis &Facts;
  const Site At;
  /// A template's parameters may have other values.
  const bool IsGeneric;
  /// What the launch's statement assigns, in an order that is not specified.
  const ModSet InStatement;
  /// Its arguments can be evaluated again, and read no buffer.
  bool CanRepeat = false;
  unsigned Symbols = 0;
};

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_EVALUATOR_H
