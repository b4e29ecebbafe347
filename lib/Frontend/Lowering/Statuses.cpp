//===- Statuses.cpp - The statuses that calls return ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/Statuses.h"
#include "Api/Api.h"
#include "clang/AST/Decl.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"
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

static bool mentionsStatus(const clang::Stmt *S) {
  const auto *E = dyn_cast_if_present<clang::Expr>(S);
  return E &&
         (isStatusType(E->getType()) || any_of(E->children(), mentionsStatus));
}

bool isStatusTest(const clang::Expr *E) {
  return E->isKnownToHaveBooleanValue() && mentionsStatus(E);
}

/// Whether S does nothing but call the runtime, and surely does that. Unlike
/// `on && (last = call)`, it then hides no effect among a guard's conditional
/// operations.
static bool isPlain(const clang::Stmt *S, const clang::ASTContext &Ctx) {
  using namespace clang;
  auto IsPlain = [&](const clang::Stmt *Part) { return isPlain(Part, Ctx); };
  if (const auto *Group = dyn_cast<DeclStmt>(S))
    return all_of(Group->decls(),
                  [](const Decl *D) {
                    const auto *Var = dyn_cast<VarDecl>(D);
                    return Var && Var->hasLocalStorage() &&
                           Var->getType()->isScalarType();
                  }) &&
           all_of(S->children(), IsPlain);
  const auto *E = dyn_cast<clang::Expr>(S);
  if (!E || !E->HasSideEffects(Ctx))
    return E || isa<NullStmt>(S);
  if (const auto *Called = dyn_cast<CallExpr>(E)) {
    const FunctionDecl *Callee = Called->getDirectCallee();
    if (Called->getBuiltinCallee() == Builtin::BI__builtin_expect)
      return all_of(Called->arguments(), IsPlain);
    return Callee && isStatusType(E->getType()) &&
           api::lookUp(Callee->getNameAsString()).Found;
  }
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return !Binary->isAssignmentOp() &&
           !(Binary->isLogicalOp() && Binary->getRHS()->HasSideEffects(Ctx)) &&
           all_of(E->children(), IsPlain);
  const auto *Unary = dyn_cast<UnaryOperator>(E);
  return (Unary ? Unary->getOpcode() == UO_LNot
                : isa<ParenExpr, CastExpr>(E)) &&
         all_of(E->children(), IsPlain);
}

/// For `({ ... })` with one `if` that has one arm. In C, assert ends in
/// `({ if (test) ; else fail(); })`.
static std::pair<const clang::Expr *, bool>
guardIn(const clang::CompoundStmt *Body, const clang::ASTContext &Ctx) {
  const clang::IfStmt *If = nullptr;
  for (const clang::Stmt *Part : Body->body())
    if (!If && isa<clang::IfStmt>(Part))
      If = cast<clang::IfStmt>(Part);
    else if (!isPlain(Part, Ctx))
      return {};
  if (!If || !If->getCond() || If->getInit() || If->getConditionVariable() ||
      (If->getElse() && !isa<clang::NullStmt>(If->getThen())))
    return {};
  return {If->getCond(), !If->getElse()};
}

std::pair<const clang::Expr *, bool> guardOf(const clang::Expr *Statement,
                                             const clang::ASTContext &Ctx) {
  const clang::Expr *E = Statement->IgnoreParenCasts();
  std::pair<const clang::Expr *, bool> Guard;
  if (const auto *Choice = dyn_cast<clang::ConditionalOperator>(E)) {
    const bool Outcome = Choice->getTrueExpr()->HasSideEffects(Ctx);
    if (!Outcome || !Choice->getFalseExpr()->HasSideEffects(Ctx))
      Guard = {Choice->getCond(), Outcome};
  } else if (const auto *Binary = dyn_cast<clang::BinaryOperator>(E)) {
    if (Binary->isLogicalOp())
      Guard = {Binary->getLHS(), Binary->getOpcode() == clang::BO_LAnd};
    else if (Binary->isCommaOp() && !Binary->getLHS()->HasSideEffects(Ctx))
      Guard = guardOf(Binary->getRHS(), Ctx);
  } else if (const auto *Inner = dyn_cast<clang::StmtExpr>(E)) {
    Guard = guardIn(Inner->getSubStmt(), Ctx);
  }
  if (Guard.first && isPlain(Guard.first, Ctx))
    return Guard;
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
