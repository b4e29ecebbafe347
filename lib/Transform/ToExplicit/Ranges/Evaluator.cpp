//===- Evaluator.cpp - A kernel's integers and pointers -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Ranges/Evaluator.h"
#include "Transform/ToExplicit/Ranges/OtherBuilds.h"
#include "Transform/ToExplicit/Text.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

static constexpr size_t MaxTerms = 16;
static constexpr size_t MaxDegree = 6;

void Frame::forget(const ModSet &Changed) {
  for (const VariableId Var : make_first_range(Changed.Direct)) {
    Numbers.erase(Var);
    Addresses.erase(Var);
  }
}

static bool isUnsigned32(const Expr *E) {
  return E->Size == 4 && E->has(Expr::IsUnsigned);
}

/// Whether the type of E is `int`, or is promoted to that.
static bool isSigned32(const Expr *E) {
  return E->Size != 0 && E->Size <= 4 && !isUnsigned32(E);
}

static Number::Kind kindOf(const Expr *E) {
  if (isUnsigned32(E))
    return Number::Unsigned;
  return isSigned32(E) ? Number::Int : Number::Wide;
}

/// Large numbers are there to make the arithmetic wrap.
static bool isModest(const Polynomial &P) {
  return P.terms().size() <= MaxTerms && P.degree() <= MaxDegree &&
         all_of(make_second_range(P.terms()),
                [](int64_t Times) { return isInt<32>(Times); });
}

static bool fits(Number &Value, int64_t Low, int64_t High, const Frame &Here) {
  return Here.Known.require(Value.P - Low, Value.If) &&
         Here.Known.require(Polynomial(High) - Value.P, Value.If);
}

Evaluator::Evaluator(Analysis &Facts, const Site &Launched, bool IsGeneric)
    : Facts(Facts), At(Launched), IsGeneric(IsGeneric),
      InStatement(Facts.Mods.in(Launched.Statement->Ops)) {
  CanRepeat =
      At.Operation->call()->IsPure &&
      buffersOf(Facts.Uses.all(*At.Statement), BufferUse::Touch).empty() &&
      changesOnlyTemporaries(Facts, InStatement);
}

/// Where the model cannot spell a value of the host's, as for `counts[device]`
/// of a vector, makes Value a load that stands for its Text.
void Evaluator::quote(StringRef Text, Number &Value) {
  const bool IsNameless = Value.P.anyFactor([&](const Expr *Factor) {
    return anyPart(Factor, [&](const Expr *Part) {
      return Part->has(Expr::IsPrivate) ||
             (Part->K == Expr::Address &&
              Facts.Prog.Variables[Part->Id].Name.empty());
    });
  });
  if (!CanRepeat || Text.empty() || Text.contains('\n') ||
      !(IsNameless || hasSymbols(Value.P)))
    return;
  ExprPool &Pool = Facts.Uses.pool();
  Value = {{*Polynomial::of(
      Pool.make({.K = Expr::Load,
                 .Size = 8,
                 .Text = Text.str(),
                 .Operands = {Pool.make({.K = Expr::Null})}}))}};
}

StringRef Evaluator::textOfArgument(VariableId Parameter) const {
  const Program &Prog = Facts.Prog;
  const Call &C = *At.Operation->call();
  const std::vector<VariableId> &All =
      Prog.Functions[Prog.Variables[Parameter].Owner].Parameters;
  const size_t Index = find(All, Parameter) - All.begin();
  if (Index >= C.Spelled.size() || !C.Spelled[Index] ||
      C.Spelled[Index].In == Spelling::MacroBody)
    return "";
  return isPackPattern(Prog, C.Spelled[Index])
             ? ""
             : Prog.text(C.Spelled[Index].Range);
}

bool Evaluator::isFollowed(VariableId Var, const Frame &Here) const {
  return Var != NoId && Facts.Prog.Variables[Var].isAutomatic() &&
         !Facts.Mods.changesIndirectly(
             Facts.Mods.in(Facts.Prog.Functions[Here.In].Body), Var);
}

Number Evaluator::unknown(const Expr *E, Frame &Here) {
  const Polynomial Symbol = makeSymbol(Facts.Uses.pool(), Symbols++);
  if (isUnsigned32(E))
    Here.Known.assume({Symbol});
  return {{Symbol}, kindOf(E)};
}

/// The model leaves out the conversions that keep all bits, so each shows only
/// in the type of what comes next.
Number Evaluator::convert(Number Value, const Expr *Type, Frame &Here) {
  if (isUnsigned32(Type)) {
    Value.K = Value.K == Number::Unsigned ? Value.K : Number::Wrapping;
    return Value;
  }
  if (!isSigned32(Type)) {
    if (Value.K == Number::Wrapping && !fits(Value, 0, UINT32_MAX, Here))
      return unknown(Type, Here);
    Value.K = Value.K == Number::Wrapping ? Number::Unsigned : Value.K;
    return Value;
  }
  if (Value.K != Number::Int && !fits(Value, INT32_MIN, INT32_MAX, Here))
    return unknown(Type, Here);
  Value.K = Number::Int;
  return Value;
}

Number Evaluator::exact(const Expr *E, Frame &Here) {
  Number Value = number(E, Here);
  if (Value.K != Number::Wrapping)
    return Value;
  if (fits(Value, 0, UINT32_MAX, Here)) {
    Value.K = Number::Unsigned;
    return Value;
  }
  // A test of `unsigned i = threadIdx.x - 1` bounds its later uses too.
  const Expr Type{.Flags = Expr::IsUnsigned, .Size = 4};
  Value = unknown(&Type, Here);
  if (Here.Numbers.contains(E->loadedVariable()))
    Here.Numbers[E->loadedVariable()] = Value;
  return Value;
}

Number Evaluator::hostValue(const Expr *E, Frame &Here) {
  // To read a buffer would take a need of its own.
  const bool IsStable =
      Facts.Mods.isInvariant(E, InStatement) &&
      !anyPart(E, [&](const Expr *Part) {
        return Part->has(Expr::IsSize) || Part->has(Expr::HasSize) ||
               (Part->K == Expr::Load &&
                !Facts.Pointers.buffers(Part->base()).empty());
      });
  if (!IsStable || E->Size == 0 || E->Size > 8)
    return unknown(E, Here);
  // A `size_t` may stand for a negative number.
  Expr Factor = *E;
  if (Factor.Size == 8 && Factor.K == Expr::Load)
    Factor.Flags &= ~Expr::IsUnsigned;
  return {{*Polynomial::of(Facts.Uses.pool().make(std::move(Factor)))},
          kindOf(E)};
}

Number Evaluator::load(const Expr *E, Frame &Here) {
  if (E->Size < 4)
    return unknown(E, Here);
  const VariableId Var = E->loadedVariable();
  if (isFollowed(Var, Here)) {
    const auto Found = Here.Numbers.find(Var);
    Number Value = Found == Here.Numbers.end()
                       ? unknown(E, Here)
                       : convert(Found->second, E, Here);
    return Here.Numbers[Var] = std::move(Value);
  }
  // A field of a record that the kernel takes by value, and leaves as it is.
  const Function &F = Facts.Prog.Functions[Here.In];
  const Expr *Holder = E->base();
  while (Holder->K == Expr::Field)
    Holder = Holder->base();
  if (F.Runs != Function::Kernel || !Holder->has(Expr::IsReference) ||
      !is_contained(F.Parameters, Holder->loadedVariable()) ||
      !Facts.Mods.isInvariant(E, Facts.Mods.in(F.Body)))
    return unknown(E, Here);
  return hostValue(Facts.Uses.bind(E, *At.Operation, Here.In), Here);
}

Number Evaluator::arithmetic(const Expr *E, Frame &Here) {
  // What is right modulo 2^32 stays so.
  auto Operand = [&](const Expr *Part) {
    return isUnsigned32(E) ? number(Part, Here) : exact(Part, Here);
  };
  Number Result = Operand(E->Operands[0]);
  const Number Right = Operand(E->Operands[1]);
  Result.P = E->K == Expr::Multiply ? Result.P * Right.P
             : E->K == Expr::Add    ? Result.P + Right.P
                                    : Result.P - Right.P;
  addConditions(Right.If, Result.If);
  Result.K = isUnsigned32(E) ? Number::Wrapping : kindOf(E);
  return isModest(Result.P) ? Result : unknown(E, Here);
}

/// `a / b` is a symbol q, and `a % b` is `a - q * b`, so that the two agree.
Number Evaluator::division(const Expr *E, Frame &Here) {
  const bool IsQuotient = E->Text == "/" || E->Text == ">>";
  if (!IsQuotient && E->Text != "%" && E->Text != "&")
    return unknown(E, Here);
  Number Result = exact(E->Operands[0], Here);
  Number Divisor = exact(E->Operands[1], Here);
  const int64_t Bits = Divisor.P.literal().value_or(-1);
  if (E->Text == ">>")
    Divisor.P = Bits >= 0 && Bits < 31 ? 1 << Bits : 0;
  else if (E->Text == "&")
    Divisor.P = Bits >= 0 && isPowerOf2_64(Bits + 1) ? Bits + 1 : 0;
  addConditions(Divisor.If, Result.If);
  if (hasSymbols(Divisor.P) || !Here.Known.require(Divisor.P - 1, Result.If) ||
      !Here.Known.require(Result.P, Result.If))
    return unknown(E, Here);

  auto Found = find_if(Here.Divisions, [&](const Frame::Division &Earlier) {
    return Earlier.Dividend == Result.P && Earlier.Divisor == Divisor.P;
  });
  if (Found == Here.Divisions.end()) {
    const Polynomial Quotient =
        makeSymbol(Facts.Uses.pool(), Symbols++, !hasSymbols(Result.P));
    const Polynomial Rest = Result.P - Quotient * Divisor.P;
    for (const Polynomial &Fact : {Quotient, Rest, Divisor.P - 1 - Rest})
      Here.Known.assume({Fact, Result.If});
    Found = Here.Divisions.insert(Found, {Result.P, Divisor.P, Quotient});
  }
  Result.P =
      IsQuotient ? Found->Quotient : Result.P - Found->Quotient * Divisor.P;
  Result.K = kindOf(E);
  return Result;
}

Number Evaluator::number(const Expr *E, Frame &Here) {
  const Program &Prog = Facts.Prog;
  const bool IsHost = Here.In == NoId;
  auto Constant = [&](std::optional<int64_t> Value) {
    return Value && isInt<32>(*Value) ? Number{{*Value}, Number::Int}
                                      : unknown(E, Here);
  };
  // The caller has made sure that each build has the text that this one has.
  if (E->K == Expr::Unknown && E->AsBuilt && E->AsBuilt->has(Expr::IsTentative))
    return number(E->AsBuilt, Here);
  if (E->K == Expr::Literal) {
    const bool MayVary = (E->has(Expr::IsSize) || E->has(Expr::HasSize)) &&
                         (IsGeneric || !hasOneBuild(Prog));
    return Constant(MayVary ? std::nullopt : std::optional(E->Value));
  }
  if (E->K == Expr::Thread)
    return {{*Polynomial::of(E)}, Number::Int};
  if (E->K == Expr::Add || E->K == Expr::Subtract || E->K == Expr::Multiply)
    return arithmetic(E, Here);
  if (E->has(Expr::IsPointer) ||
      (E->K != Expr::Named && E->K != Expr::Load && E->K != Expr::Opaque))
    return unknown(Facts.Uses.pool().unknown(), Here);
  if (IsHost)
    return hostValue(E, Here);
  if (E->K == Expr::Named)
    return Constant(settledValue(Prog, E, IsGeneric));
  if (E->K == Expr::Load)
    return load(E, Here);
  return E->Operands.size() == 1 ? convert(number(E->base(), Here), E, Here)
                                 : division(E, Here);
}

/// The `i` of `p + i` or `p[i]`, or nothing.
static StringRef textOfIndex(const Program &Prog, const Expr *Moved) {
  const Spelling &Whole = Moved->Where;
  const Spelling &Base = Moved->base()->Where;
  if (!Whole || !Base || Whole.In == Spelling::MacroBody ||
      Base.In != Whole.In || Base.Range.begin() != Whole.Range.begin() ||
      Base.Range.End >= Whole.Range.End)
    return "";
  StringRef Rest =
      Prog.text({Whole.Range.File, Base.Range.End, Whole.Range.End}).ltrim();
  const bool IsIndex = Rest.consume_front("+") ||
                       (Rest.consume_front("[") && Rest.consume_back("]"));
  return IsIndex ? Rest.trim() : "";
}

Address Evaluator::address(const Expr *E, Frame &Here) {
  if (!E->isDerived()) {
    if (Here.In == NoId) {
      const std::vector<const Expr *> &All = At.Operation->call()->Arguments;
      const auto Found = find_if(All, [&](const Expr *Argument) {
        return basesOf(Argument).front() == E;
      });
      return {Found == All.end() ? unsigned(NoId)
                                 : unsigned(Found - All.begin())};
    }
    const auto Found = Here.Addresses.find(E->loadedVariable());
    return Found == Here.Addresses.end() ? Address() : Found->second;
  }
  Address Found = address(E->base(), Here);
  Found.IsCast |= E->K == Expr::Cast;
  if (Found.Argument == NoId || E->K == Expr::Cast)
    return Found;
  if (E->K == Expr::Field && E->Value != Expr::AnyOffset) {
    Found.Offset.P = Found.Offset.P + E->Value;
    return Found;
  }
  if (E->K != Expr::Index || !isInt<24>(E->Value))
    return {};
  Number Index = exact(E->Operands[1], Here);
  if (Here.In == NoId)
    quote(textOfIndex(Facts.Prog, E), Index);
  Found.Offset.P = Found.Offset.P + Index.P * E->Value;
  addConditions(Index.If, Found.Offset.If);
  return Found;
}

void Evaluator::assign(VariableId Var, const Expr *E, Frame &From,
                       Frame &Into) {
  const bool IsKnown =
      E && isFollowed(Var, Into) &&
      (E->K != Expr::Unknown || E->AsBuilt != nullptr || From.In == NoId);
  const bool IsPointer = IsKnown && (E->isDerived() || E->has(Expr::IsPointer));
  if (IsPointer) {
    Into.Addresses[Var] = address(E, From);
    return;
  }
  Into.Addresses.erase(Var);
  if (!IsKnown) {
    Into.Numbers.erase(Var);
    return;
  }
  Number Value = number(E, From);
  if (From.In == NoId)
    quote(textOfArgument(Var), Value);
  // The model gives `i += step` no sign, although it may be unsigned and wrap.
  if (E->Operands.size() == 2 && E->base()->loadedVariable() == Var &&
      E->Size == 4)
    Value.K = Number::Wrapping;
  Into.Numbers[Var] = std::move(Value);
}

void Evaluator::assume(const Inequality &Test, Frame &Here) {
  // `a <= b` comes as `a < b + 1`, with a sum that has no type.
  const bool IsWeak = Test.Greater->K == Expr::Add && Test.Greater->Size == 0;
  const Number Less = exact(Test.Less, Here);
  const Number Greater =
      exact(IsWeak ? Test.Greater->base() : Test.Greater, Here);
  Provided Fact{Greater.P - Less.P - (IsWeak ? 0 : 1), Less.If};
  addConditions(Greater.If, Fact.If);
  // An unsigned test takes a negative limit for a large one.
  if (!Test.IsUnsigned || Here.Known.require(Greater.P, Fact.If))
    Here.Known.assume(std::move(Fact));
}

} // namespace memshift::to_explicit
