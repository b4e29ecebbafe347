//===- Statuses.cpp - The statuses that calls return ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/Statuses.h"
#include "clang/AST/Decl.h"
#include "llvm/ADT/STLExtras.h"

namespace memshift::lowering {

static bool isStatusType(clang::QualType T) {
  const clang::EnumDecl *Enum = T->getAsEnumDecl();
  return Enum && any_of(Enum->enumerators(), [](const auto *Code) {
           return llvm::is_contained({"cudaSuccess", "hipSuccess"},
                                     Code->getName());
         });
}

const clang::Expr *statusCall(const UnitLowering &Unit, const clang::Expr *E) {
  E = E->IgnoreParenCasts();
  if (const auto *Stored = dyn_cast<clang::BinaryOperator>(E);
      Stored && Stored->getOpcode() == clang::BO_Assign)
    return statusCall(Unit, Stored->getRHS());
  const auto *Called = dyn_cast<clang::CallExpr>(E);
  const auto *Callee = Called ? Called->getDirectCallee() : nullptr;
  if (!Callee || !isStatusType(E->getType()) || !Callee->getIdentifier())
    return nullptr;
  if (Unit.isLibrary(Callee))
    return Callee->getName().ends_with("Query") || Callee->isInStdNamespace()
               ? nullptr
               : E;
  const clang::FunctionDecl *Helper = Callee->getDefinition();
  return Helper && verdictOnSuccess(*Helper) == false
             ? statusCall(Unit, Called->getArg(0))
             : nullptr;
}

std::pair<const clang::Expr *, bool> guardOf(const clang::Expr *Statement,
                                             const clang::ASTContext &Ctx) {
  const clang::Expr *E = Statement->IgnoreParenCasts();
  if (const auto *Choice = dyn_cast<clang::ConditionalOperator>(E)) {
    const bool Outcome = Choice->getTrueExpr()->HasSideEffects(Ctx);
    if (!Outcome || !Choice->getFalseExpr()->HasSideEffects(Ctx))
      return {Choice->getCond(), Outcome};
  } else if (const auto *Binary = dyn_cast<clang::BinaryOperator>(E)) {
    if (Binary->isLogicalOp())
      return {Binary->getLHS(), Binary->getOpcode() == clang::BO_LAnd};
    if (Binary->isCommaOp() && !Binary->getLHS()->HasSideEffects(Ctx))
      return guardOf(Binary->getRHS(), Ctx);
  } else if (const auto *Inner = dyn_cast<clang::StmtExpr>(E);
             Inner && Inner->getSubStmt()->size() == 1) {
    // In C, assert ends in `({ if (test) ; else fail(); })`.
    const auto *If = dyn_cast<clang::IfStmt>(Inner->getSubStmt()->body_front());
    if (If && !If->getInit() && !If->getConditionVariable() &&
        isa<clang::NullStmt>(If->getThen()))
      return {If->getCond(), false};
  }
  return {};
}

/// The truth of E where Status is zero.
static std::optional<bool> truthOf(const clang::Expr *E,
                                   const clang::ParmVarDecl *Status) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Name = dyn_cast<clang::DeclRefExpr>(E->IgnoreParenCasts());
      Name && Name->getDecl() == Status)
    return false;
  if (const auto *Not = dyn_cast<clang::UnaryOperator>(E);
      Not && Not->getOpcode() == clang::UO_LNot) {
    const std::optional<bool> Inner = truthOf(Not->getSubExpr(), Status);
    return Inner ? std::optional(!*Inner) : std::nullopt;
  }
  if (const auto *Test = dyn_cast<clang::BinaryOperator>(E);
      Test && Test->isEqualityOp()) {
    const std::optional<bool> Left = truthOf(Test->getLHS(), Status);
    const std::optional<bool> Right = truthOf(Test->getRHS(), Status);
    if (!Left || !Right || (*Left && *Right))
      return std::nullopt;
    return (Left == Right) == (Test->getOpcode() == clang::BO_EQ);
  }
  if (const auto *Choice = dyn_cast<clang::ConditionalOperator>(E))
    if (const std::optional<bool> Holds = truthOf(Choice->getCond(), Status))
      return truthOf(*Holds ? Choice->getTrueExpr() : Choice->getFalseExpr(),
                     Status);
  bool Constant = false;
  return E->EvaluateAsBooleanCondition(Constant, Status->getASTContext())
             ? std::optional(Constant)
             : std::nullopt;
}

/// Whether S neither jumps out of the function nor may change Status.
static bool canBeSkipped(const clang::Stmt *S,
                         const clang::ParmVarDecl *Status) {
  if (const auto *Read = dyn_cast_if_present<clang::ImplicitCastExpr>(S);
      !S || (Read && Read->getCastKind() == clang::CK_LValueToRValue &&
             isa<clang::DeclRefExpr>(Read->getSubExpr())))
    return true;
  const auto *Name = dyn_cast<clang::DeclRefExpr>(S);
  return !isa<clang::ReturnStmt, clang::GotoStmt>(S) &&
         !(Name && Name->getDecl() == Status) &&
         all_of(S->children(), [&](const clang::Stmt *Part) {
           return canBeSkipped(Part, Status);
         });
}

/// The first statement that cannot be skipped in S where Status is zero.
static const clang::Stmt *firstStop(const clang::Stmt *S,
                                    const clang::ParmVarDecl *Status) {
  if (canBeSkipped(S, Status))
    return nullptr;
  if (const auto *If = dyn_cast<clang::IfStmt>(S);
      If && If->getCond() && !If->getInit())
    if (const std::optional<bool> Holds = truthOf(If->getCond(), Status))
      return firstStop(*Holds ? If->getThen() : If->getElse(), Status);
  if (!isa<clang::CompoundStmt>(S))
    return S;
  for (const clang::Stmt *Part : S->children())
    if (const clang::Stmt *Found = firstStop(Part, Status))
      return Found;
  return nullptr;
}

std::optional<bool> verdictOnSuccess(const clang::FunctionDecl &Helper) {
  if (Helper.param_empty() || !isStatusType(Helper.getParamDecl(0)->getType()))
    return std::nullopt;
  const clang::ParmVarDecl *Status = Helper.getParamDecl(0);
  const auto *Return = dyn_cast_if_present<clang::ReturnStmt>(
      firstStop(Helper.getBody(), Status));
  return Return && Return->getRetValue()
             ? truthOf(Return->getRetValue(), Status)
             : std::nullopt;
}

} // namespace memshift::lowering
