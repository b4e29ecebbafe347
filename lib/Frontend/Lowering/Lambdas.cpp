//===- Lambdas.cpp - What a lambda captures -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "llvm/Support/SaveAndRestore.h"

using clang::QualType;

namespace memshift::lowering {
namespace {

/// Finds where a lambda's body names one variable, or with none, `this`.
class MentionFinder : public clang::ConstDynamicRecursiveASTVisitor {
public:
  explicit MentionFinder(const clang::ValueDecl *Wanted) : Wanted(Wanted) {}

  bool VisitDeclRefExpr(const clang::DeclRefExpr *E) override {
    if (E->getDecl() == Wanted)
      Found.push_back(E->getLocation());
    return true;
  }
  bool VisitCXXThisExpr(const clang::CXXThisExpr *E) override {
    if (!Wanted)
      Found.push_back(E->getLocation());
    return true;
  }
  /// The implied `this` of `Base::field` comes before the qualifier.
  bool TraverseMemberExpr(const clang::MemberExpr *E) override {
    if (Wanted || !E->isImplicitAccess())
      return DynamicRecursiveASTVisitorBase::TraverseMemberExpr(E);
    Found.push_back(E->getBeginLoc());
    return true;
  }
  bool VisitDecltypeType(const clang::DecltypeType *T) override {
    const auto *Name = dyn_cast<clang::DeclRefExpr>(T->getUnderlyingExpr());
    IsReplaceable &= !Name || Name->getDecl() != Wanted;
    return true;
  }
  bool VisitLambdaExpr(const clang::LambdaExpr *E) override {
    IsReplaceable &= Wanted || none_of(E->captures(), [](const auto &Inner) {
                       return Inner.capturesThis();
                     });
    return true;
  }
  /// A local class has a `this` of its own.
  bool TraverseCXXRecordDecl(const clang::CXXRecordDecl *) override {
    return true;
  }

  std::vector<clang::SourceLocation> Found;
  /// A reference to the captured copy would mean the same everywhere.
  bool IsReplaceable = true;

private:
  const clang::ValueDecl *Wanted;
};

} // namespace

/// The text that names Captured in its list. For `[=, *this]`, where no other
/// name may stand, that begins at the comma. Unset in a macro's body.
static Span listedText(const UnitLowering &Unit,
                       const clang::LambdaExpr *Lambda,
                       const clang::LambdaCapture &Captured) {
  const Spelling First = Unit.Sources.spell(Captured.getLocation());
  if (!First || First.In == Spelling::MacroBody)
    return {};
  Span Text = First.Range;
  if (!Captured.capturesThis())
    return Text;
  const llvm::StringRef File = Unit.Facts.Files[Text.File].Text;
  const llvm::StringRef Keyword = "this";
  Text.End = File.find(Keyword, Text.Begin) + Keyword.size();
  if (Lambda->getCaptureDefault() == clang::LCD_ByCopy)
    Text.Begin = File.rfind(',', Text.Begin);
  return Text;
}

/// Fills in the text of a capture that Init initializes. Gives whether a
/// rewrite can have the lambda capture something else in its place.
static bool describeText(const UnitLowering &Unit,
                         const clang::LambdaExpr *Lambda,
                         const clang::LambdaCapture &Captured,
                         const clang::Expr *Init, CaptureOp &Into) {
  const SourceMap &Sources = Unit.Sources;
  const clang::ValueDecl *Var =
      Captured.capturesVariable() ? Captured.getCapturedVar() : nullptr;
  const bool IsCopy = Captured.getCaptureKind() == clang::LCK_StarThis;
  Into.Name = Var ? Var->getNameAsString() : IsCopy ? "*this" : "this";
  Into.Declared = Var ? Sources.locate(Var->getLocation()) : Location();
  Into.Opening = Sources.spell(Lambda->getBody()->getBeginLoc());
  if (Captured.isExplicit())
    Into.Listed = listedText(Unit, Lambda, Captured);
  MentionFinder Finder(Var);
  Finder.TraverseStmt(Lambda->getBody());
  for (const clang::SourceLocation Loc : Finder.Found)
    Into.Mentions.push_back(Sources.spell(Loc));

  auto IsEditable = [](const Spelling &Text) {
    return Text && Text.In != Spelling::MacroBody;
  };
  const bool IsPlain = Init->getType().isTriviallyCopyableType(Unit.Ctx);
  if (Lambda->isInitCapture(&Captured)) {
    // The text must be the object that is copied, with no conversion between.
    const clang::Expr *Value = Init->IgnoreUnlessSpelledInSource();
    Into.Value.Text = Sources.spell(Value->getSourceRange());
    if (!IsEditable(Into.Value.Text) || (Value->isPRValue() && !IsPlain) ||
        !Unit.Ctx.hasSameUnqualifiedType(Value->getType(), Init->getType()))
      return false;
  }
  // With `[=]`, a `*this` that stays in the list only makes an unused copy.
  const bool CopiesAll = Lambda->getCaptureDefault() == clang::LCD_ByCopy;
  if (!Into.Listed &&
      !(CopiesAll && (Captured.isImplicit() || (!Var && IsPlain))))
    return false;
  // A generic body has calls whose `this` is not yet an expression.
  if (!Finder.IsReplaceable || !Into.Opening ||
      (!Var && Lambda->isGenericLambda()))
    return false;
  // Otherwise each mention is edited, and the name is left to the original.
  return (Var && IsEditable(Into.Opening)) ||
         (llvm::all_of(Into.Mentions, IsEditable) &&
          (!Var || !Lambda->isMutable()));
}

void FunctionLowering::capture(const Expr *Closure,
                               const clang::LambdaExpr *Lambda) {
  const Location Loc = Sources.locate(Lambda->getBeginLoc());
  const llvm::SaveAndRestore At(Here, Loc ? Loc : Here);
  for (const auto [Field, Captured, Init] :
       zip(Lambda->getLambdaClass()->fields(), Lambda->captures(),
           Lambda->capture_inits())) {
    if (!Init)
      continue;
    const QualType T = Field->getType();
    const Expr *Place = member(Closure, Field);
    initialize(Place, T, Init);
    if (Out.Runs != Function::Host || InImplicitCode || T->isReferenceType() ||
        Unit.pointerSlots(T).empty())
      continue;
    CaptureOp Made{.Value = {Place}, .Closure = Unit.typeOf(Lambda->getType())};
    const clang::Expr *Value = Init->IgnoreUnlessSpelledInSource();
    if (Value->isLValue() && Ctx.hasSameUnqualifiedType(Value->getType(), T) &&
        !Value->HasSideEffects(Ctx) && T.isTriviallyCopyableType(Ctx) &&
        !Lambda->isMutable() && !Lambda->getLambdaClass()->hasMutableFields())
      Made.Source = peek(Value);
    if (!describeText(Unit, Lambda, Captured, Init, Made))
      Made.Obstacle = "is captured as '" + Made.Name +
                      "' by a lambda whose text cannot be edited for that";
    emitFor(TrackedMemory::Managed, std::move(Made));
  }
}

} // namespace memshift::lowering
