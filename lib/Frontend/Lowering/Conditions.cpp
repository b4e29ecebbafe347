//===- Conditions.cpp - What the test of a branch or a loop shows ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/Conditions.h"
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

namespace {

/// `for (...; Var < Limit; Var += Amount)`, with any operator for the `<`.
struct LoopHead {
  const clang::BinaryOperator *Test = nullptr;
  const clang::VarDecl *Var = nullptr;
  /// Null for `++` and `--`.
  const clang::Expr *Amount = nullptr;
  bool GoesDown = false;
};

} // namespace

static const clang::VarDecl *variableOf(const clang::Expr *E) {
  const auto *Name = dyn_cast<clang::DeclRefExpr>(E->IgnoreParenImpCasts());
  return Name ? dyn_cast<clang::VarDecl>(Name->getDecl()) : nullptr;
}

static std::optional<LoopHead> headOf(const clang::ForStmt *For,
                                      const UnitLowering &Unit) {
  const auto *Test = dyn_cast_if_present<clang::BinaryOperator>(
      For->getCond() ? For->getCond()->IgnoreParens() : nullptr);
  const clang::VarDecl *Var = Test ? variableOf(Test->getLHS()) : nullptr;
  if (!Var || !For->getInit())
    return std::nullopt;
  const clang::QualType T = Var->getType();
  const clang::QualType Limit = Test->getRHS()->getType();
  // A narrow counter may wrap before it reaches its limit.
  if (T->isPointerType() ? !Limit->isPointerType()
                         : !T->isIntegerType() || Unit.sizeOf(T) < 4 ||
                               !Limit->isIntegerType())
    return std::nullopt;
  if (const auto *Unary =
          dyn_cast_if_present<clang::UnaryOperator>(For->getInc());
      Unary && Unary->isIncrementDecrementOp() &&
      variableOf(Unary->getSubExpr()) == Var)
    return LoopHead{Test, Var, nullptr, Unary->isDecrementOp()};
  if (const auto *Add =
          dyn_cast_if_present<clang::BinaryOperator>(For->getInc());
      Add && Add->getOpcode() == clang::BO_AddAssign &&
      variableOf(Add->getLHS()) == Var)
    return LoopHead{Test, Var, Add->getRHS()};
  return std::nullopt;
}

static const Expr *plusOne(const Expr *Value, ExprPool &Pool) {
  return Pool.make({.K = Expr::Add, .Operands = {Value, Pool.literal(1)}});
}

std::optional<Induction> FunctionLowering::induction(const clang::ForStmt *For,
                                                     llvm::ArrayRef<Op> Init) {
  const std::optional<LoopHead> Head = headOf(For, Unit);
  if (!Head || Head->GoesDown || Head->Var->getType()->isPointerType() ||
      !isPure(Head->Test) ||
      (Out.Runs == Function::Host && isFromOpenMacro(Head->Test)))
    return std::nullopt;
  const std::optional<llvm::APSInt> Step =
      Head->Amount ? Head->Amount->getIntegerConstantExpr(Ctx)
                   : llvm::APSInt::get(1);
  const Expr *Amount = Head->Amount ? peek(Head->Amount) : Pool.literal(1);
  // Another build may give a named step another value.
  const bool IsNamed =
      Amount->K != Expr::Literal ||
      (Out.Runs == Function::Host && Amount->has(Expr::IsTentative));
  const clang::BinaryOperatorKind Relation = Head->Test->getOpcode();
  if (!Step || !Step->isStrictlyPositive() ||
      (Relation != clang::BO_LT && Relation != clang::BO_LE &&
       Relation != clang::BO_NE))
    return std::nullopt;

  const VariableId Id = Unit.variable(Head->Var, In);
  Induction Counter{.Var = Id,
                    .First = firstValue(Id, Init),
                    .HasUnitStep = Step->isOne() && !IsNamed,
                    .Step = Amount};
  if (!Counter.First)
    return std::nullopt;
  collect(Stmt::Simple, [&] { Counter.Limit = value(Head->Test->getRHS()); });
  if (isFromOpenMacro(Head->Test))
    Counter.Limit = tentative(Counter.Limit);
  if (Relation == clang::BO_LE)
    Counter.Limit = plusOne(Counter.Limit, Pool);
  return Counter;
}

std::optional<Induction> FunctionLowering::sweep(const clang::ForStmt *For,
                                                 llvm::ArrayRef<Op> Init) {
  const std::optional<LoopHead> Head = headOf(For, Unit);
  if (!Head || Out.Runs != Function::Host || !isPure(Head->Test) ||
      isFromOpenMacro(Head->Test) ||
      (Head->Amount && !Head->Amount->getType()->isIntegerType()))
    return std::nullopt;
  const VariableId Id = Unit.variable(Head->Var, In);
  const Expr *Start = firstValue(Id, Init);
  const bool IsSigned = Head->Var->getType()->isSignedIntegerType();
  // A test with no sign takes a negative counter for a large one.
  if (!Start ||
      (IsSigned && !Head->Test->getLHS()->getType()->isSignedIntegerType()))
    return std::nullopt;
  const Expr *End = peek(Head->Test->getRHS());
  const clang::BinaryOperatorKind Relation = Head->Test->getOpcode();
  if (const clang::QualType Element = Head->Var->getType()->getPointeeType();
      !Element.isNull()) {
    const auto Size = int64_t(Unit.sizeOf(Element));
    if (Head->GoesDown || Size == 0 ||
        (Relation != clang::BO_LT && Relation != clang::BO_NE))
      return std::nullopt;
    const Expr *Amount = Head->Amount ? peek(Head->Amount) : Pool.literal(1);
    return Induction{Id, Start, End, /*HasUnitStep=*/!Head->Amount,
                     Pool.make({.K = Expr::Multiply,
                                .Operands = {Amount, Pool.literal(Size)}})};
  }
  if (Head->Amount && (Relation == clang::BO_LT || Relation == clang::BO_LE))
    return Induction{.Var = Id,
                     .First = Start,
                     .Limit =
                         Relation == clang::BO_LE ? plusOne(End, Pool) : End,
                     .Step = peek(Head->Amount)};
  if (Head->GoesDown &&
      (Relation == clang::BO_GT || (Relation == clang::BO_GE && IsSigned)))
    return Induction{.Var = Id,
                     .First =
                         Relation == clang::BO_GT ? plusOne(End, Pool) : End,
                     .Limit = plusOne(Start, Pool),
                     .HasUnitStep = true,
                     .Step = Pool.literal(1)};
  return std::nullopt;
}

std::optional<Induction> sweepOfRange(const Stmt &Loop, ExprPool &Pool) {
  const std::vector<Op> &Test = Loop.Children[Stmt::Test].Ops;
  const std::vector<Op> &Step = Loop.Children[Stmt::Step].Ops;
  const auto *Ends = Test.empty() ? nullptr : Test.front().as<Compare>();
  const auto *Moved = Step.empty() ? nullptr : Step.front().as<Assign>();
  if (!Ends || !Moved || Moved->Value->K != Expr::Index)
    return std::nullopt;
  const VariableId Var = Ends->Left->loadedVariable();
  const Expr *First = firstValue(Var, Loop.Children[Stmt::Init].Ops);
  if (!First || Moved->Value->Value == 0)
    return std::nullopt;
  return Induction{Var, First, Ends->Right, /*HasUnitStep=*/true,
                   Pool.literal(Moved->Value->Value)};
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

static bool isCastToBool(const clang::Expr *E) {
  return isa<clang::ExplicitCastExpr>(E) && E->getType()->isBooleanType();
}

const Expr *FunctionLowering::conditionPart(const clang::Expr *E) {
  auto Negate = [&](const Expr *Part) {
    return Pool.make({.K = Expr::Not, .Operands = {Part}});
  };
  const clang::Expr *Bare = E->IgnoreParenImpCasts();
  if (const auto *Called = dyn_cast<clang::CallExpr>(Bare);
      Called && Called->getBuiltinCallee() && Called->getNumArgs() == 2 &&
      Called->getDirectCallee()->getName() == "__builtin_expect")
    return conditionPart(Called->getArg(0));
  if (isCastToBool(Bare))
    return conditionPart(cast<clang::CastExpr>(Bare)->getSubExpr());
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
        return *Verdict ? Negate(Fails) : Fails;
      }
  if (const auto *Not = dyn_cast<clang::UnaryOperator>(Bare);
      Not && Not->getOpcode() == clang::UO_LNot)
    return Negate(conditionPart(Not->getSubExpr()));
  if (const auto *Binary = dyn_cast<clang::BinaryOperator>(Bare);
      Binary && kindOf(Binary->getOpcode()) != Expr::Unknown) {
    // As in `assert(test && "message")`.
    if (Binary->getOpcode() == clang::BO_LAnd &&
        isa<clang::StringLiteral>(Binary->getRHS()->IgnoreParenImpCasts()))
      return conditionPart(Binary->getLHS());
    Expr Made{.K = kindOf(Binary->getOpcode())};
    for (const clang::Expr *Side : {Binary->getLHS(), Binary->getRHS()}) {
      const Expr *Part = conditionPart(Side);
      // `(bool)mode == true` compares `!!mode`.
      if (Binary->isComparisonOp() && isCastToBool(Side->IgnoreParenImpCasts()))
        Part = Negate(Negate(Part));
      Made.Operands.push_back(Part);
    }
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
