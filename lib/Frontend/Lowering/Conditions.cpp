//===- Conditions.cpp - What the test of a branch or a loop shows ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "Frontend/Lowering/Statuses.h"

namespace memshift::lowering {

/// The value that the operations of a loop's head leave in Var, or null.
static const Expr *firstValue(VariableId Var, llvm::ArrayRef<Op> Init) {
  auto IsVar = [&](const Expr *Place) {
    return Place->K == Expr::Address && Place->Id == Var;
  };
  const Assign *Last = nullptr;
  for (const Op &O : Init) {
    const auto *Assigned = O.as<Assign>();
    if (Assigned && IsVar(Assigned->Target)) {
      Last = O.IsConditional ? nullptr : Assigned;
      continue;
    }
    // A new variable has no other name until its address is taken.
    const bool IsNamed = any_of(O.pointers(), [&](const Expr *Pointer) {
      return any_of(basesOf(Pointer), IsVar);
    });
    const bool IsDirect = Assigned && Assigned->Target->K == Expr::Address;
    if (Last && (IsNamed || (!Last->IsDeclaration && !IsDirect)))
      Last = nullptr;
  }
  return Last ? Last->Value : nullptr;
}

std::optional<Induction> FunctionLowering::induction(const clang::ForStmt *For,
                                                     llvm::ArrayRef<Op> Init) {
  const auto *Test = dyn_cast_if_present<clang::BinaryOperator>(
      For->getCond() ? For->getCond()->IgnoreParens() : nullptr);
  if (!Test || !For->getInc() || !For->getInit() || !isPure(Test) ||
      (Out.Runs == Function::Host && isFromOpenMacro(Test)))
    return std::nullopt;
  auto VariableOf = [](const clang::Expr *E) {
    const auto *Name = dyn_cast<clang::DeclRefExpr>(E->IgnoreParenImpCasts());
    return Name ? dyn_cast<clang::VarDecl>(Name->getDecl()) : nullptr;
  };
  const clang::VarDecl *Var = VariableOf(Test->getLHS());
  // A narrow counter may wrap before it reaches its limit.
  if (!Var || !Var->getType()->isIntegerType() ||
      Unit.sizeOf(Var->getType()) < 4 ||
      !Test->getRHS()->getType()->isIntegerType())
    return std::nullopt;

  std::optional<llvm::APSInt> Step;
  // Another build may give a named step another value.
  bool IsNamed = false;
  if (const auto *Unary = dyn_cast<clang::UnaryOperator>(For->getInc())) {
    if (Unary->isIncrementOp() && VariableOf(Unary->getSubExpr()) == Var)
      Step = llvm::APSInt::get(1);
  } else if (const auto *Add = dyn_cast<clang::BinaryOperator>(For->getInc())) {
    if (Add->getOpcode() == clang::BO_AddAssign &&
        VariableOf(Add->getLHS()) == Var) {
      Step = Add->getRHS()->getIntegerConstantExpr(Ctx);
      const Expr *Amount = peek(Add->getRHS());
      IsNamed = Amount->K != Expr::Literal ||
                (Out.Runs == Function::Host && Amount->has(Expr::IsTentative));
    }
  }
  const clang::BinaryOperatorKind Relation = Test->getOpcode();
  if (!Step || !Step->isStrictlyPositive() ||
      (Relation != clang::BO_LT && Relation != clang::BO_LE &&
       Relation != clang::BO_NE))
    return std::nullopt;

  const VariableId Id = Unit.variable(Var, In);
  Induction Counter{.Var = Id,
                    .First = firstValue(Id, Init),
                    .HasUnitStep = Step->isOne() && !IsNamed};
  if (!Counter.First)
    return std::nullopt;
  collect(Stmt::Simple, [&] { Counter.Limit = value(Test->getRHS()); });
  if (isFromOpenMacro(Test))
    Counter.Limit = tentative(Counter.Limit);
  if (Relation == clang::BO_LE)
    Counter.Limit = Pool.make(
        {.K = Expr::Add, .Operands = {Counter.Limit, Pool.literal(1)}});
  return Counter;
}

/// The kind of a logical operator or a comparison, or else Unknown.
static Expr::Kind kindOf(clang::BinaryOperatorKind Operator) {
  switch (Operator) {
  case clang::BO_LAnd:
    return Expr::And;
  case clang::BO_LOr:
    return Expr::Or;
  case clang::BO_EQ:
    return Expr::Equal;
  case clang::BO_NE:
    return Expr::NotEqual;
  case clang::BO_LT:
  case clang::BO_GT:
    return Expr::Less;
  case clang::BO_LE:
  case clang::BO_GE:
    return Expr::LessOrEqual;
  default:
    return Expr::Unknown;
  }
}

const Expr *FunctionLowering::conditionPart(const clang::Expr *E) {
  const clang::Expr *Bare = E->IgnoreParenImpCasts();
  if (const auto *Called = dyn_cast<clang::CallExpr>(Bare);
      Called && Called->getBuiltinCallee() && Called->getNumArgs() == 2 &&
      Called->getDirectCallee()->getName() == "__builtin_expect")
    return conditionPart(Called->getArg(0));
  if (const auto *Cast = dyn_cast<clang::ExplicitCastExpr>(Bare);
      Cast && Cast->getType()->isBooleanType())
    return conditionPart(Cast->getSubExpr());
  // `failed(status)` is `status && unknown`, and `succeeded(status)` is the
  // opposite.
  if (const auto *Called = dyn_cast<clang::CallExpr>(Bare);
      Called && Called->getStmtClass() == clang::Stmt::CallExprClass &&
      Called->getDirectCallee())
    if (const auto *Helper = Called->getDirectCallee()->getDefinition();
        Helper && !Sources.mayDiffer(Helper->getSourceRange()))
      if (const std::optional<bool> Verdict = verdictOnSuccess(*Helper)) {
        const Expr *Fails = Pool.make(
            {.K = Expr::And,
             .Operands = {conditionPart(Called->getArg(0)), Pool.unknown()}});
        return *Verdict ? Pool.make({.K = Expr::Not, .Operands = {Fails}})
                        : Fails;
      }
  if (const auto *Not = dyn_cast<clang::UnaryOperator>(Bare);
      Not && Not->getOpcode() == clang::UO_LNot)
    return Pool.make(
        {.K = Expr::Not, .Operands = {conditionPart(Not->getSubExpr())}});
  if (const auto *Binary = dyn_cast<clang::BinaryOperator>(Bare);
      Binary && kindOf(Binary->getOpcode()) != Expr::Unknown) {
    // As in `assert(test && "message")`.
    if (Binary->getOpcode() == clang::BO_LAnd &&
        isa<clang::StringLiteral>(Binary->getRHS()->IgnoreParenImpCasts()))
      return conditionPart(Binary->getLHS());
    Expr Made{.K = kindOf(Binary->getOpcode()),
              .Operands = {conditionPart(Binary->getLHS()),
                           conditionPart(Binary->getRHS())}};
    if (llvm::is_contained({clang::BO_GT, clang::BO_GE}, Binary->getOpcode()))
      std::swap(Made.Operands[0], Made.Operands[1]);
    return Pool.make(std::move(Made));
  }
  if (const clang::Expr *Called = statusCall(Unit, Bare))
    return Pool.make(
        {.K = Expr::Status, .Text = "status", .Where = spell(Called)});
  if (isa<clang::CXXNullPtrLiteralExpr, clang::GNUNullExpr>(Bare))
    return Pool.make({.AsBuilt = Pool.make({.K = Expr::Null})});
  const Expr *Value = peekUnconverted(E);
  return Value->K == Expr::Unknown && Bare->getType()->isEnumeralType()
             ? Pool.make({.K = Expr::Status, .Where = spell(Bare)})
             : Value;
}

const Expr *FunctionLowering::condition(const clang::Expr *Test) {
  // `if consteval` has no test.
  if (!Test)
    return Pool.unknown();
  if (Out.Runs != Function::Host)
    return Pool.make({.AsBuilt = Out.Text ? conditionPart(Test) : nullptr});
  Expr Whole = *conditionPart(Test);
  Whole.Where = spell(Test);
  return Pool.make(std::move(Whole));
}

void FunctionLowering::assume(const clang::Expr *Test, bool Outcome,
                              std::vector<Inequality> &Known) {
  Test = Test ? Test->IgnoreParenImpCasts() : nullptr;
  if (const auto *Not = dyn_cast_if_present<clang::UnaryOperator>(Test);
      Not && Not->getOpcode() == clang::UO_LNot)
    return assume(Not->getSubExpr(), !Outcome, Known);
  const auto *Binary = dyn_cast_if_present<clang::BinaryOperator>(Test);
  if (!Binary)
    return;
  if (Binary->getOpcode() == (Outcome ? clang::BO_LAnd : clang::BO_LOr)) {
    assume(Binary->getLHS(), Outcome, Known);
    return assume(Binary->getRHS(), Outcome, Known);
  }
  if (!Binary->isComparisonOp() || Binary->getOpcode() == clang::BO_Cmp ||
      !Binary->getLHS()->getType()->isIntegerType())
    return;
  const clang::BinaryOperatorKind Relation =
      Outcome ? Binary->getOpcode()
              : clang::BinaryOperator::negateComparisonOp(Binary->getOpcode());
  auto Add = [&](const clang::Expr *Less, const clang::Expr *Greater) {
    const Expr *Limit = peek(Greater);
    if (Relation != clang::BO_LT && Relation != clang::BO_GT)
      Limit = Pool.make({.K = Expr::Add, .Operands = {Limit, Pool.literal(1)}});
    Known.push_back(
        {peek(Less), Limit, Less->getType()->isUnsignedIntegerType()});
  };
  if (llvm::is_contained({clang::BO_LT, clang::BO_LE, clang::BO_EQ}, Relation))
    Add(Binary->getLHS(), Binary->getRHS());
  if (llvm::is_contained({clang::BO_GT, clang::BO_GE, clang::BO_EQ}, Relation))
    Add(Binary->getRHS(), Binary->getLHS());
}

} // namespace memshift::lowering
