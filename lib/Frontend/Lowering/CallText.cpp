//===- CallText.cpp - The text of a call, and whether it can be repeated --===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"

using llvm::StringRef;

namespace memshift::lowering {

/// Clang takes any call to have effects, `v.size()` and `streams[i]` too.
static bool callsGetter(const clang::CallExpr &Called,
                        const clang::ASTContext &Ctx, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 4;
  const clang::FunctionDecl *Callee = Called.getDirectCallee();
  if (!Callee || Depth == MaxDepth)
    return false;
  const auto *Method = dyn_cast<clang::CXXMethodDecl>(Callee);
  const StringRef Class = Method ? Method->getParent()->getName() : "";
  if (isStandard(Callee) &&
      (Class == "vector" || Class == "array" || Class.ends_with("_ptr")) &&
      (Method->isConst() || Method->getNameAsString() == "data" ||
       Method->getOverloadedOperator() == clang::OO_Subscript))
    return true;
  const auto *Body =
      dyn_cast_if_present<clang::CompoundStmt>(Callee->getBody());
  const auto *Return = Body && Body->size() == 1
                           ? dyn_cast<clang::ReturnStmt>(Body->body_front())
                           : nullptr;
  const clang::Expr *Value = Return ? Return->getRetValue() : nullptr;
  if (!Value || (Method && Method->isVirtual()))
    return false;
  // `operator cudaStream_t() const { return Handle.get(); }`
  const auto *Next =
      dyn_cast<clang::CXXMemberCallExpr>(Value->IgnoreParenImpCasts());
  return Next ? Next->getNumArgs() == 0 &&
                    !Next->getCallee()->HasSideEffects(Ctx) &&
                    callsGetter(*Next, Ctx, Depth + 1)
              : !Value->HasSideEffects(Ctx);
}

bool FunctionLowering::isPure(const clang::Stmt *S) const {
  const auto *E = dyn_cast_if_present<clang::Expr>(S);
  if (!E || !E->HasSideEffects(Ctx) || coordinate(E))
    return E && !expandsFrom(E, "__COUNTER__");
  if (const auto *Called = dyn_cast<clang::CallExpr>(E)) {
    if (!callsGetter(*Called, Ctx))
      return false;
  } else if (!E->HasSideEffects(Ctx, /*IncludePossibleEffects=*/false)) {
    if (!isa<clang::CastExpr, clang::ParenExpr, clang::BinaryOperator,
             clang::UnaryOperator, clang::MemberExpr, clang::FullExpr,
             clang::ArraySubscriptExpr, clang::ConditionalOperator>(E))
      return false;
  } else {
    return false;
  }
  return all_of(E->children(),
                [&](const clang::Stmt *Part) { return isPure(Part); });
}

CallText FunctionLowering::textOf(const CallSite &Site, Vendor From) {
  CallText Text{From, spell(Site.Source)};
  if (!Site.Source)
    return Text;
  const auto *Name = dyn_cast<clang::DeclRefExpr>(
      Site.Source->getCallee()->IgnoreParenImpCasts());
  if (Name && !InImplicitCode)
    Text.Callee =
        Sources.spell({Name->getBeginLoc(), Name->getNameInfo().getEndLoc()});
  // A macro that only repeats its argument is no part of the call.
  if (const Spelling Close = Sources.spell(Site.Source->getRParenLoc());
      Text.Callee.In == Spelling::MacroArgument && Close.In == Text.Callee.In &&
      Text.Whole.Range.contains(Close.Range.begin()))
    Text.Whole = {{Close.Range.File, Text.Callee.Range.Begin, Close.Range.End},
                  Close.In};
  Text.IsAlias = Name && !Sources.innermostMacro(Name->getLocation()).empty();
  Text.Result = resultUse(Site.Source, Text.Whole);
  Text.IsPure = true;
  for (const clang::Expr *Argument : Site.Source->arguments())
    if (!isa<clang::CXXDefaultArgExpr>(Argument)) {
      Text.Arguments.push_back(spell(Argument));
      Text.IsPure &= isPure(Argument);
    }
  return Text;
}

Stream FunctionLowering::stream(const CallSite::Argument &Given) const {
  const clang::Expr *E = Given.Source;
  if (!E || isa<clang::CXXDefaultArgExpr>(E) ||
      E->IgnoreParenCasts()->isNullPointerConstant(
          Ctx, clang::Expr::NPC_NeverValueDependent))
    return {};
  Stream On{.IsDefault = false, .Value = Given.Value->withoutCasts()};
  // A launch macro may add parentheses.
  if (isPure(E))
    On.Text = spell(E->IgnoreParenImpCasts());
  return On;
}

} // namespace memshift::lowering
