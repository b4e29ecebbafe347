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

/// Whether E calls a helper of the user's that may turn success into an error.
static bool mayRemap(const clang::Expr *E) {
  const auto *Called = dyn_cast<clang::CallExpr>(E);
  const clang::FunctionDecl *Helper =
      Called ? Called->getDirectCallee() : nullptr;
  Helper = Helper ? Helper->getDefinition() : nullptr;
  return Helper && !Helper->param_empty() &&
         isStatusType(Helper->getParamDecl(0)->getType()) &&
         verdictOnSuccess(*Helper) != false;
}

Expr describeResult(Expr::Kind K, const clang::Expr *E, Spelling Where) {
  return {.K = K,
          .Text = isStatusType(E->getType()) && !mayRemap(E) ? "status" : "",
          .Where = Where};
}

/// The truth of E where Status is zero.
static std::optional<bool> truthOf(const clang::Expr *E,
                                   const clang::ParmVarDecl *Status) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Name = dyn_cast<clang::DeclRefExpr>(E);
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
