//===- Results.cpp - What becomes of the value of a call ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/Basic/SourceManager.h"

namespace memshift::lowering {

/// Whether E is a name with no qualifier, object or template argument before
/// it.
static bool isPlainName(const clang::Expr *E) {
  const auto *Name = dyn_cast<clang::DeclRefExpr>(E);
  const auto *Member = dyn_cast<clang::MemberExpr>(E);
  return Name ? !Name->hasQualifier() : Member && Member->isImplicitAccess();
}

static llvm::StringRef enumeratorName(const clang::Expr *E) {
  const auto *Name = dyn_cast<clang::DeclRefExpr>(E->IgnoreImpCasts());
  return Name && isa<clang::EnumConstantDecl>(Name->getDecl())
             ? Name->getDecl()->getName()
             : "";
}

static bool isSuccess(const clang::Expr *E) {
  return llvm::is_contained({"cudaSuccess", "hipSuccess"}, enumeratorName(E));
}

static bool isAllocation(const clang::Expr *E) {
  const auto *Called = dyn_cast<clang::CallExpr>(E->IgnoreParenImpCasts());
  const auto *Callee = Called ? Called->getDirectCallee() : nullptr;
  return Callee && llvm::StringRef(Callee->getNameAsString()).contains("lloc");
}

/// The variable that Group declares, if `T name = call;` is all of it and
/// `name` can be assigned again.
static const clang::VarDecl *soleVariable(const clang::DeclStmt *Group,
                                          clang::QualType Result,
                                          const clang::SourceManager &SM) {
  const auto *Var = Group->isSingleDecl()
                        ? dyn_cast<clang::VarDecl>(Group->getSingleDecl())
                        : nullptr;
  if (!Var || !Var->hasLocalStorage() || Var->hasAttrs() || Var->isImplicit() ||
      Var->getInitStyle() != clang::VarDecl::CInit ||
      Var->getType().hasQualifiers())
    return nullptr;
  if (!Result->isPointerType())
    return clang::ASTContext::hasSameType(Var->getType(), Result) ? Var
                                                                  : nullptr;
  // The initializer cannot be replaced in `auto p`, nor cut off after the name
  // in `float (*p)[4]`.
  return Var->getType()->isPointerType() &&
                 !Var->getType()->getContainedAutoType() &&
                 SM.isBeforeInTranslationUnit(Var->getTypeSpecEndLoc(),
                                              Var->getLocation())
             ? Var
             : nullptr;
}

bool FunctionLowering::isRepeatableTarget(const clang::Expr *Left,
                                          bool TakesPointer) const {
  if (!TakesPointer || !Left->getType()->isPointerType())
    return !TakesPointer && isPlainName(Left);
  // `table[key]` finds the same place again.
  const auto *Operator = dyn_cast<clang::CXXOperatorCallExpr>(Left);
  return Operator && Operator->getOperator() == clang::OO_Subscript
             ? all_of(Operator->arguments(),
                      [&](const clang::Expr *Part) { return isPure(Part); })
             : isPure(Left);
}

ResultUse FunctionLowering::resultUse(const clang::Expr *E, Spelling Whole) {
  using namespace clang;
  if (!Whole || !Parents)
    return {};
  if (const auto [Name, Call] = Sources.macroAround(Whole.Range); Call)
    return {ResultUse::Passed, Sources.withSemicolon(Call), Name};

  // Top is E with the casts, the parentheses and the implicit nodes around it.
  const clang::Stmt *Top = E;
  const clang::Stmt *User = Parents->getParent(Top);
  while (llvm::isa_and_present<clang::Expr>(User) &&
         (isa<CastExpr, ParenExpr>(User) ||
          User->getSourceRange() == Top->getSourceRange()))
    Top = std::exchange(User, Parents->getParent(User));
  if (!User)
    return {};
  const bool IsDirect = Top->getSourceRange() == E->getSourceRange();
  const bool IsPointer = E->getType()->isPointerType();
  auto TextOf = [&](SourceRange Tokens) {
    const Spelling Text = Sources.spell(Tokens);
    return Text.In == Whole.In && Text.Range.File == Whole.Range.File
               ? Text.Range
               : Span();
  };
  // Use, if the text of Around holds the call.
  auto Spelled = [&](const clang::Stmt *Around, ResultUse Use) {
    const Span Text = TextOf(Around->getSourceRange());
    if (!Text.contains(Whole.Range.begin()))
      return ResultUse();
    Use.Text = Use.Text ? Use.Text : Sources.withSemicolon(Text);
    return Use;
  };

  if (const auto *Group = dyn_cast<DeclStmt>(User)) {
    const VarDecl *Var =
        soleVariable(Group, E->getType(), Ctx.getSourceManager());
    const Span Name = Var ? TextOf(Var->getLocation()) : Span();
    if (!Name || (!IsDirect && !IsPointer))
      return {};
    return Spelled(Group, {.K = ResultUse::Assigned,
                           .Name = Name,
                           .Target = Pool.address(Unit.variable(Var, In))});
  }
  if (!isa<clang::Expr>(User)) {
    const ResultUse Use = Spelled(Top, {ResultUse::Dropped});
    // Without a semicolon, each use of its macro may do something else.
    return Use.Text && Unit.Facts.text(Use.Text).ends_with(";") &&
                   !Parents->isConsumedExpr(cast<clang::Expr>(Top))
               ? Use
               : ResultUse();
  }
  if (const auto *Outer = dyn_cast<CallExpr>(User)) {
    const clang::Expr *Callee = Outer->getCallee()->IgnoreImpCasts();
    const auto *Name = dyn_cast<DeclRefExpr>(Callee);
    if (!IsDirect || isa<CXXOperatorCallExpr>(Outer) ||
        Outer->getNumArgs() == 0 || Outer->getArg(0) != Top ||
        (Name ? Name->hasExplicitTemplateArgs() : !isPlainName(Callee)))
      return {};
    // It hands the status on, and goes wherever the allocation does.
    if (Name &&
        Name->getDecl()->getQualifiedNameAsString() == "memshift::checkRoom")
      if (const ResultUse Use = resultUse(Outer, spell(Outer));
          Use.K == ResultUse::Passed)
        return Use;
    const Span Text = TextOf(Callee->getSourceRange());
    return Text ? Spelled(Outer, {.K = ResultUse::Passed, .Name = Text})
                : ResultUse();
  }
  if (const auto *Choice = dyn_cast<ConditionalOperator>(User)) {
    const auto *Test =
        dyn_cast<BinaryOperator>(Choice->getCond()->IgnoreImpCasts());
    if (!IsDirect || Choice->getTrueExpr() != Top || !Test ||
        Test->getOpcode() != BO_EQ || !isSuccess(Test->getRHS()) ||
        !isAllocation(Test->getLHS()) ||
        !llvm::is_contained(
            {"cudaErrorMemoryAllocation", "hipErrorOutOfMemory"},
            enumeratorName(Choice->getFalseExpr())))
      return {};
    const Span First = TextOf(Test->getLHS()->getSourceRange());
    const Span Last = TextOf(Choice->getFalseExpr()->getSourceRange());
    if (!First || !Last)
      return {};
    return Spelled(Choice,
                   {ResultUse::Chained, {First.File, First.End, Last.End}});
  }

  const auto *Binary = dyn_cast<BinaryOperator>(User);
  if (!Binary)
    return {};
  const bool IsLeft = Binary->getLHS() == Top;
  const Span Other =
      TextOf((IsLeft ? Binary->getRHS() : Binary->getLHS())->getSourceRange());
  if (Binary->getOpcode() == BO_Assign && Other && (IsDirect || IsPointer) &&
      isRepeatableTarget(Binary->getLHS(), IsPointer))
    return Spelled(Binary, {.K = ResultUse::Assigned,
                            .Name = Other,
                            .Target = peek(Binary->getLHS())});
  if (Binary->isCommaOp() && IsLeft && IsDirect && Other)
    return Spelled(Binary, {ResultUse::Sequenced,
                            {Other.File, Whole.Range.Begin, Other.Begin}});
  if (!Binary->isEqualityOp())
    return {};
  const auto *If = dyn_cast_if_present<IfStmt>(Parents->getParent(Binary));
  if (If && If->getCond() == Binary && !If->getInit() && IsLeft && IsDirect &&
      Binary->getOpcode() == BO_NE && isSuccess(Binary->getRHS()))
    if (const ResultUse Use = Spelled(If, {ResultUse::Tested}); Use.Text)
      return Use;
  return Spelled(Binary, {ResultUse::Compared});
}

} // namespace memshift::lowering
