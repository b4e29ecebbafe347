//===- Naming.cpp - Expressions as source text ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Naming.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

Namer::Namer(const Analysis &Facts, FunctionId In, Location At)
    : Facts(Facts), In(In), At(At) {}

bool Namer::mentions(const Expr *E) const {
  auto Holds = [&](const Expr *Whole) {
    return Whole && anyPart(Whole, [&](const Expr *Part) {
             return Part->K == E->K && Part->Text == E->Text &&
                    Part->Value == E->Value && Part->Size == E->Size;
           });
  };
  return anyStmt(Facts.Prog.Functions[In].Body, [&](const Stmt &S) {
    if (S.Counter && (Holds(S.Counter->First) || Holds(S.Counter->Limit)))
      return true;
    return any_of(S.Ops, [&](const Op &O) {
      return any_of(O.pointers(), Holds) ||
             std::visit(
                 [&](const auto &What) {
                   if constexpr (requires { What.Bytes; })
                     return Holds(What.Bytes);
                   return false;
                 },
                 O.What);
    });
  });
}

bool Namer::canName(VariableId Var) const {
  const Variable &V = Facts.Prog.Variables[Var];
  const Function &F = Facts.Prog.Functions[In];
  if (V.Name.empty())
    return false;
  const bool IsVisible =
      V.Owner != NoId || V.isAutomatic()
          ? V.Owner == In && V.Scope.contains(At)
          : V.Scope.contains(At) || any_of(V.Reads, [&](Location Read) {
              return F.Text.contains(Read);
            });
  return IsVisible && none_of(Facts.localsOf(In), [&](VariableId Id) {
           const Variable &Other = Facts.Prog.Variables[Id];
           return Id != Var && Other.Name == V.Name &&
                  Other.Scope.contains(At) &&
                  (V.Owner != In || Other.Scope.Begin > V.Scope.Begin);
         });
}

/// The place of E, which is about to be read through.
std::optional<Namer::Place> Namer::dereferenceable(const Expr *E) {
  std::optional<Place> Found = place(E);
  if (!Found || Found->IsObject || Found->Text == "this")
    return Found;
  const VariableId Var = E->loadedVariable();
  if (Var != NoId && !Facts.Prog.Variables[Var].HasInitializer)
    return std::nullopt;
  if (Facts.Pointers.mayBeNull(E) && !is_contained(Guards, Found->Text))
    Guards.push_back(Found->Text);
  return Found;
}

std::optional<Namer::Place> Namer::place(const Expr *E) {
  if (E->K == Expr::Address)
    return canName(E->Id)
               ? std::optional(Place{Facts.Prog.Variables[E->Id].Name, true})
               : std::nullopt;
  if (E->has(Expr::IsPrivate) && (E->Text.empty() || !mentions(E)))
    return std::nullopt;
  if (E->has(Expr::IsCapture))
    return Place{E->Text, true};
  if (E->K != Expr::Load && E->K != Expr::Field && E->K != Expr::Index)
    return std::nullopt;

  const std::optional<Place> Base = dereferenceable(E->base());
  if (!Base)
    return std::nullopt;
  const std::string Postfix =
      Base->Text.starts_with('*') ? '(' + Base->Text + ')' : Base->Text;
  if (E->K == Expr::Load)
    return Place{Base->IsObject ? Base->Text : '*' + Base->Text,
                 E->has(Expr::IsReference)};
  if (E->K == Expr::Index) {
    const std::optional<Polynomial> Index = Polynomial::of(E->Operands[1]);
    const std::optional<std::string> Text =
        Index ? integer(*Index) : std::nullopt;
    // An object is indexed only if it is an array, and `(&a[i])[j]` is not.
    if (!Text || (E->base()->K == Expr::Index && E->base()->Value == E->Value))
      return std::nullopt;
    return Place{Postfix + '[' + *Text + ']', true};
  }
  if (E->Text.empty())
    return Base;
  const bool IsHidden = any_of(Facts.localsOf(In), [&](VariableId Id) {
    return Facts.Prog.Variables[Id].Name == E->Text;
  });
  if (Base->Text == "this" && !IsHidden && !Facts.Prog.Functions[In].IsTemplate)
    return Place{E->Text, true};
  return Place{Postfix + (Base->IsObject ? "." : "->") + E->Text, true};
}

std::optional<std::string> Namer::pointer(const Expr *E) {
  const std::optional<Place> Found = place(E);
  if (!Found)
    return std::nullopt;
  return Found->IsObject ? '&' + Found->Text : Found->Text;
}

std::optional<std::string> Namer::factor(const Expr *E) {
  if (E->K == Expr::Load)
    return pointer(E);
  if (E->K == Expr::Named) {
    if (E->Id != NoId ? canName(E->Id)
                      : mentions(E) && !Facts.Prog.isRedefined(E->Text))
      return E->Text;
    return std::nullopt;
  }
  SmallVector<std::string, 2> Parts;
  for (const Expr *Operand : E->Operands) {
    // The operand's own type decides what the operator does.
    const std::optional<Polynomial> Value = Polynomial::of(Operand);
    const std::optional<std::string> Text =
        Value ? integer(*Value) : std::nullopt;
    if (!Text || (Operand->Size > 4 && !Value->isWide() &&
                  !Value->anyFactor([](const Expr *F) { return F->Size > 4; })))
      return std::nullopt;
    Parts.push_back(StringRef(*Text).contains(' ') ? '(' + *Text + ')' : *Text);
  }
  if (Parts.size() == 1)
    return '(' + E->Text + ')' + Parts[0];
  const bool Divides = E->Text == "/" || E->Text == "%";
  if (Divides && constantValue(E->Operands[1]).value_or(0) <= 0)
    return std::nullopt;
  return '(' + Parts[0] + ' ' + E->Text + ' ' + Parts[1] + ')';
}

std::optional<std::string> Namer::integer(const Polynomial &P) {
  // Sums come before differences, and the literal comes last.
  SmallVector<std::pair<Polynomial::Product, int64_t>> Terms(P.terms().begin(),
                                                             P.terms().end());
  std::ranges::stable_sort(Terms, [](const auto &A, const auto &B) {
    return std::pair(A.second < 0, A.first.empty()) <
           std::pair(B.second < 0, B.first.empty());
  });

  std::string Sum;
  for (const auto &[Keys, Coefficient] : Terms) {
    SmallVector<std::string, 3> Factors;
    if (Keys.empty() || std::abs(Coefficient) != 1)
      Factors.push_back(std::to_string(std::abs(Coefficient)));
    for (const std::string &Key : Keys) {
      const std::optional<std::string> Text = factor(P.factor(Key));
      if (!Text)
        return std::nullopt;
      Factors.push_back(*Text);
    }
    if (P.isWide() && Factors.size() > 1 &&
        (Factors.size() > 2 ||
         none_of(Keys, [&](auto &Key) { return P.factor(Key)->Size > 4; })))
      Factors.front().insert(0, "(long long)");
    if (!Sum.empty())
      Sum += Coefficient < 0 ? " - " : " + ";
    else if (Coefficient < 0)
      Sum += '-';
    Sum += join(Factors, " * ");
  }
  // One operator needs no parentheses of its own.
  if (Terms.size() == 1 && Terms[0].second == 1 && Terms[0].first.size() == 1 &&
      P.factor(Terms[0].first[0])->Operands.size() == 2)
    return Sum.substr(1, Sum.size() - 2);
  return Sum.empty() ? "0" : Sum;
}

/// Whether P, worked out in its own types, could wrap where it is negative.
static bool mayWrap(const Polynomial &P) {
  auto IsNarrowUnsigned = [](const Expr *E) {
    return E->has(Expr::IsUnsigned) && E->Size < 8;
  };
  auto MayBeNegative = [](const Expr *E) {
    return !E->has(Expr::IsUnsigned) && constantValue(E).value_or(-1) < 0;
  };
  return P.anyFactor(IsNarrowUnsigned) &&
         (any_of(P.terms(), [](const auto &Term) { return Term.second < 0; }) ||
          (P.terms().size() > 1 && P.anyFactor(MayBeNegative)));
}

std::optional<Namer::RangeText> Namer::range(const Use &U) {
  if (!U.Part || (!U.IsCertain && mayWrap(U.Part->First)))
    return std::nullopt;
  const auto Size = int64_t(U.Root->Size);
  const std::optional<Range> Elements = U.Part->inElements(Size);
  // Offsets and sizes in bytes would go stale when a type changes.
  const bool IsPlainCount = U.Part->First == 0 && !U.Part->Count.literal() &&
                            all_of(U.Part->Count.terms(), [](const auto &Term) {
                              return std::abs(Term.second) == 1;
                            });
  if (!Elements && !IsPlainCount)
    return std::nullopt;
  const Range &Chosen = Elements ? *Elements : *U.Part;
  const std::optional<std::string> First = integer(Chosen.First);
  const std::optional<std::string> Count = integer(Chosen.Count);
  if (!First || !Count)
    return std::nullopt;
  return RangeText{*First, *Count, !Elements,
                   !Elements || Elements->Count * Size == U.Part->Count};
}

} // namespace memshift
