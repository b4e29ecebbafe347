//===- Values.cpp - Pointers and integers that are computed ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "Frontend/Lowering/Statuses.h"
#include "llvm/Support/SaveAndRestore.h"

using clang::QualType;
using llvm::SaveAndRestore;

namespace memshift::lowering {

static std::optional<int64_t> fold(const clang::Expr *E,
                                   const clang::ASTContext &Ctx) {
  clang::Expr::EvalResult Folded;
  if (!E->getType()->isIntegralOrEnumerationType() ||
      !E->EvaluateAsInt(Folded, Ctx))
    return std::nullopt;
  return Folded.Val.getInt().tryExtValue();
}

bool FunctionLowering::expandsFrom(const clang::Stmt *S,
                                   llvm::StringRef Macro) const {
  if (!S)
    return false;
  if (isa<clang::IntegerLiteral>(S))
    return Sources.innermostMacro(S->getBeginLoc()) == Macro;
  return any_of(S->children(), [&](const clang::Stmt *Part) {
    return expandsFrom(Part, Macro);
  });
}

/// Constants keep their names, so that the text made from them stays right
/// when their values change.
const Expr *FunctionLowering::namedConstant(const clang::Expr *E) {
  if (!E->getType()->isIntegralOrEnumerationType())
    return nullptr;
  const clang::Expr *Default = nullptr;
  if (const auto *Argument = dyn_cast<clang::CXXDefaultArgExpr>(E))
    Default = Argument->getExpr();
  else if (const auto *Member = dyn_cast<clang::CXXDefaultInitExpr>(E))
    Default = Member->getExpr();
  if (Default && Sources.isUserCode(Default->getBeginLoc()))
    return namedConstant(Default);
  const clang::Expr *Bare = E->IgnoreImpCasts();
  const auto *Name = dyn_cast<clang::DeclRefExpr>(Bare);
  const llvm::StringRef Macro =
      isa<clang::ParenExpr, clang::IntegerLiteral, clang::CharacterLiteral,
          clang::CXXBoolLiteralExpr, clang::DeclRefExpr>(Bare)
          ? Sources.macroFor(Bare->getSourceRange())
          : "";
  const auto *Parameter = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(Bare);
  if (Parameter && (!Out.Text || Parameter->getPackIndex()))
    Parameter = nullptr;
  const std::optional<int64_t> Value =
      Name || Parameter || !Macro.empty() ? fold(E, Ctx) : std::nullopt;
  if (!Value || expandsFrom(Bare, "__COUNTER__") ||
      expandsFrom(Bare, "__LINE__"))
    return nullptr;
  // The name does not spell what is left of it in `(char)N`.
  if (Unit.sizeOf(E->getType()) < Unit.sizeOf(Bare->getType()) &&
      !E->getType()->isBooleanType() && fold(Bare, Ctx) != Value)
    return nullptr;

  const std::string Spelled = Name ? Name->getNameInfo().getAsString() : "";
  if (Spelled.ends_with("ConcurrentManagedAccess") ||
      Spelled == "CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS")
    emit(Event{Event::QueryConcurrentAccess});
  Expr Named{.K = Expr::Named,
             .Size = Unit.sizeOf(Bare->getType()),
             .Value = *Value,
             .Text = Macro.str()};
  if (Bare->getType()->isUnsignedIntegerType())
    Named.Flags = Expr::IsUnsigned;
  if (IsInlining)
    Named.Flags |= Expr::IsInlined;
  const clang::Expr *Definition = Name ? nullptr : Bare->IgnoreParens();
  if (Parameter)
    Named.Text = Parameter->getParameter()->getNameAsString();
  if (Name) {
    const auto *Var = dyn_cast<clang::VarDecl>(Name->getDecl());
    Definition = Var ? Var->getAnyInitializer() : nullptr;
    if (Var && callsSettable(Definition))
      Unit.Facts.Configurable.emplace(Var->getName());
    if (Var && Macro.empty())
      Named.Id = Unit.variable(Var, In);
    if (Macro.empty())
      Named.Text = Var ? Unit.Facts.Variables[Named.Id].Name
                       : Name->getDecl()->getQualifiedNameAsString();
  }
  collect(Stmt::Simple, [&] {
    const bool IsLeaf = !Definition || Definition == Bare;
    Named.Operands = {IsLeaf ? Pool.literal(*Value) : value(Definition)};
  });
  return Pool.make(std::move(Named));
}

const Expr *FunctionLowering::offset(const clang::Expr *E, const Expr *Value) {
  return Out.Runs != Function::Host && !isPure(E) ? Pool.unknown() : Value;
}

const Expr *FunctionLowering::peek(const clang::Expr *E) {
  const Expr *Value = Pool.unknown();
  if (isPure(E) || isa<clang::CXXDefaultArgExpr>(E))
    collect(Stmt::Simple, [&] { Value = evaluate(E); });
  return Value;
}

const Expr *FunctionLowering::peekUnconverted(const clang::Expr *E) {
  const Expr *Value = Pool.unknown();
  E = E->IgnoreImpCasts();
  if (isPure(E) && E->getType()->isScalarType())
    collect(Stmt::Simple, [&] { Value = value(E); });
  return Value;
}

std::optional<Coordinate>
FunctionLowering::coordinate(const clang::Expr *E) const {
  // An axis is a property of a global object, or a member that converts itself.
  const clang::Expr *Base = nullptr;
  const clang::NamedDecl *Axis = nullptr;
  if (const auto *Pseudo = dyn_cast<clang::PseudoObjectExpr>(E))
    E = Pseudo->getSyntacticForm();
  else if (const auto *Called = dyn_cast<clang::CXXMemberCallExpr>(E))
    E = Called->getImplicitObjectArgument();
  E = E->IgnoreParenImpCasts();
  if (const auto *Property = dyn_cast<clang::MSPropertyRefExpr>(E))
    std::tie(Base, Axis) =
        std::pair(Property->getBaseExpr(), Property->getPropertyDecl());
  else if (const auto *Member = dyn_cast<clang::MemberExpr>(E))
    std::tie(Base, Axis) =
        std::pair(Member->getBase(), Member->getMemberDecl());
  if (const auto *Opaque = dyn_cast_if_present<clang::OpaqueValueExpr>(Base))
    Base = Opaque->getSourceExpr();
  const auto *Name = dyn_cast_if_present<clang::DeclRefExpr>(
      Base ? Base->IgnoreParenImpCasts() : nullptr);
  if (!Name || Sources.isUserCode(Name->getDecl()->getLocation()))
    return std::nullopt;
  static constexpr llvm::StringLiteral Names[] = {"threadIdx", "blockIdx",
                                                  "blockDim", "gridDim"};
  const auto *Found = llvm::find(Names, Name->getDecl()->getNameAsString());
  if (Found == std::end(Names) || Axis->getNameAsString().size() != 1)
    return std::nullopt;
  return Coordinate{Coordinate::Kind(Found - Names),
                    unsigned(Axis->getName().front() - 'x')};
}

const Expr *FunctionLowering::value(const clang::Expr *Wrapped) {
  const Expr *Named = namedConstant(Wrapped);
  const Expr *Value = Named ? Named : unnamedValue(Wrapped);
  const QualType T = Wrapped->getType();
  return T->isIntegerType() && (isFromOpenMacro(Wrapped) ||
                                (isa<clang::ExplicitCastExpr>(Wrapped) &&
                                 mayBeNarrow(T, Wrapped)))
             ? unsettled(Value)
             : Value;
}

const Expr *FunctionLowering::unnamedValue(const clang::Expr *Wrapped) {
  const clang::Expr *E = unwrap(Wrapped);
  if (!E)
    return Pool.unknown();
  if (const auto *Name = dyn_cast<clang::DeclRefExpr>(E);
      Name && Inlined.contains(Name->getDecl()) &&
      !Name->getDecl()->getType()->isReferenceType())
    return Inlined.at(Name->getDecl());
  if (const std::optional<Coordinate> Which = coordinate(E))
    return Pool.make({.K = Expr::Thread,
                      .Flags = Expr::IsUnsigned,
                      .Size = 4,
                      .Value = Which->encode()});
  if (E->isGLValue()) {
    const Expr *From = address(E);
    // The value of `a[i] = v` is at hand.
    if (const auto *Binary = dyn_cast<clang::BinaryOperator>(E);
        !Binary || !Binary->isAssignmentOp())
      touch(From, E->getType(), Mode::Read, E);
    const Expr *Loaded = load(From, E->getType(), E);
    if (Out.Text && Loaded->K == Expr::Load && E->getType()->isIntegerType())
      Inputs->push_back(Loaded);
    return Loaded;
  }
  if (isa<clang::IntegerLiteral, clang::CharacterLiteral, clang::DeclRefExpr,
          clang::UnaryExprOrTypeTraitExpr, clang::SizeOfPackExpr,
          clang::OffsetOfExpr, clang::CXXBoolLiteralExpr>(E)) {
    const auto *Size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(E);
    if (Size && Size->isArgumentType())
      evaluateBounds(Size->getArgumentType());
    const auto *Offset = dyn_cast<clang::OffsetOfExpr>(E);
    const std::optional<int64_t> Value = fold(E, Ctx);
    if (!Value || Sources.isPartOfSetting(E->getBeginLoc()) ||
        expandsFrom(E, "__COUNTER__") || expandsFrom(E, "__LINE__") ||
        (Offset && hasSettableSize(Offset->getTypeSourceInfo()->getType())))
      return Pool.unknown();
    return Size ? size(Size, *Value) : Pool.literal(*Value);
  }
  if (isa<clang::CXXScalarValueInitExpr, clang::ImplicitValueInitExpr,
          clang::InitListExpr>(E) &&
      E->children().empty())
    return E->getType()->isPointerType() ? Pool.make({.K = Expr::Null})
                                         : Pool.literal(0);
  if (isa<clang::CXXThisExpr>(E))
    return This ? This : Pool.unknown();
  if (const auto *Cast = dyn_cast<clang::CastExpr>(E))
    return castValue(Cast);
  if (const auto *Binary = dyn_cast<clang::BinaryOperator>(E))
    return binaryValue(Binary);
  if (const auto *Unary = dyn_cast<clang::UnaryOperator>(E))
    return unaryValue(Unary);
  if (const auto *Choice = dyn_cast<clang::AbstractConditionalOperator>(E)) {
    const Expr *Either =
        choose(Choice, [&](const clang::Expr *Arm) { return evaluate(Arm); });
    return Unit.isPointer(E->getType()) ? Either : Pool.unknown();
  }
  if (const auto *Called = dyn_cast<clang::CallExpr>(E)) {
    const Expr *Result = call(Called, nullptr);
    if (Result->K != Expr::Unknown || !Out.Text ||
        !E->getType()->isIntegralOrEnumerationType())
      return Result;
    return Pool.make(
        {.Text = statusCall(Unit, E) ? "status" : "", .Where = spell(E)});
  }
  if (const auto *New = dyn_cast<clang::CXXNewExpr>(E))
    return newObject(New);
  if (const auto *Opaque = dyn_cast<clang::OpaqueValueExpr>(E))
    return Opaques.contains(Opaque) ? Opaques.at(Opaque) : Pool.unknown();

  if (const auto *Delete = dyn_cast<clang::CXXDeleteExpr>(E)) {
    deleteObject(Delete);
  } else if (const auto *Throw = dyn_cast<clang::CXXThrowExpr>(E)) {
    if (const clang::Expr *Thrown = Throw->getSubExpr()) {
      emit(Escape{evaluate(Thrown), "is thrown"});
      exposeException(Thrown->getType());
    }
    emit(Event{Event::Throw});
  } else if (const auto *Atomic = dyn_cast<clang::AtomicExpr>(E)) {
    return atomicValue(Atomic);
  } else if (const auto *Property = dyn_cast<clang::PseudoObjectExpr>(E)) {
    return propertyValue(Property);
  } else if (!isa<clang::CXXNoexceptExpr>(E)) {
    return unmodelled(E);
  }
  return Pool.unknown();
}

const Expr *FunctionLowering::propertyValue(const clang::PseudoObjectExpr *E) {
  const Expr *Result = Pool.unknown();
  for (const clang::Expr *Step : E->semantics()) {
    const auto *Opaque = dyn_cast<clang::OpaqueValueExpr>(Step);
    const Expr *Value = evaluate(Opaque ? Opaque->getSourceExpr() : Step);
    if (Opaque)
      Opaques[Opaque] = Value;
    if (Step == E->getResultExpr())
      Result = Value;
  }
  return Result;
}

const Expr *FunctionLowering::atomicValue(const clang::AtomicExpr *E) {
  for (const clang::Stmt *Child : E->children()) {
    const auto *Part = cast<clang::Expr>(Child);
    const Expr *Operand = evaluate(Part);
    if (Part == E->getPtr())
      emit(Access{Operand, Mode::Write, nullptr, Access::Numbers,
                  Access::Atomic});
    else
      emit(Escape{Operand, "is passed to an atomic operation"});
  }
  return Pool.make(
      {.K = Unit.isPointer(E->getType()) ? Expr::Outside : Expr::Unknown});
}

const Expr *FunctionLowering::unaryValue(const clang::UnaryOperator *E) {
  if (E->isIncrementDecrementOp()) {
    const Expr *Target = update(E);
    return Unit.isPointer(E->getType()) ? load(Target, E->getType(), E)
                                        : Pool.unknown();
  }
  if (E->getOpcode() == clang::UO_AddrOf) {
    const auto *Name = dyn_cast<clang::DeclRefExpr>(E->getSubExpr());
    const Expr *Taken =
        Name ? addressOfDecl(Name->getDecl(), Name) : address(E->getSubExpr());
    if (Taken->K != Expr::Index)
      return Taken;
    Expr Pointer = *Taken;
    Pointer.Flags &= ~Expr::IsReference;
    return Pool.make(std::move(Pointer));
  }
  const Expr *Operand = evaluate(E->getSubExpr());
  // C has no cast to bool here.
  if (E->getOpcode() == clang::UO_LNot &&
      E->getSubExpr()->getType()->isPointerType())
    emit(Compare{Operand, Pool.make({.K = Expr::Null})});
  if (E->getOpcode() == clang::UO_Minus && E->getType()->isSignedIntegerType())
    return Pool.make(
        {.K = Expr::Subtract, .Operands = {Pool.literal(0), Operand}});
  return E->getOpcode() == clang::UO_Plus ? Operand : Pool.unknown();
}

const Expr *FunctionLowering::castValue(const clang::CastExpr *E) {
  const clang::Expr *From = E->getSubExpr();
  const QualType T = E->getType();
  if (E->getCastKind() == clang::CK_LValueToRValue) {
    // Each arm of `c ? a[i] : a[j]` is read under its own condition.
    const auto *Choice =
        dyn_cast<clang::ConditionalOperator>(From->IgnoreParens());
    if (!Choice || !T->isArithmeticType())
      return value(From);
    choose(Choice, [&](const clang::Expr *Arm) { return value(Arm); });
    return Pool.unknown();
  }
  if (isa<clang::ExplicitCastExpr>(E))
    evaluateBounds(T);
  if (const Expr *Aligned = alignPointer(E))
    return Aligned;
  const Expr *Operand = evaluate(From);
  switch (E->getCastKind()) {
  case clang::CK_NoOp:
  case clang::CK_UserDefinedConversion:
  case clang::CK_ArrayToPointerDecay:
  case clang::CK_FunctionToPointerDecay:
  case clang::CK_AtomicToNonAtomic:
  case clang::CK_NonAtomicToAtomic:
  case clang::CK_AddressSpaceConversion:
    return Operand;
  case clang::CK_BaseToDerivedMemberPointer:
  case clang::CK_DerivedToBaseMemberPointer:
  case clang::CK_ReinterpretMemberPointer:
    return Unit.isPointer(T) ? crossClasses(E, Operand) : Pool.unknown();
  case clang::CK_NullToPointer:
    return Pool.make({.K = Expr::Null});
  case clang::CK_PointerToBoolean:
    emit(Compare{Operand, Pool.make({.K = Expr::Null})});
    return Pool.unknown();
  case clang::CK_IntegralToPointer:
    // A constant such as MAP_FAILED or cudaStreamPerThread is no address.
    return fold(From, Ctx) ? Pool.make({.K = Expr::Outside}) : forgePointer();
  case clang::CK_PointerToIntegral:
  case clang::CK_LValueToRValueBitCast: {
    const SaveAndRestore Place(Here, Sources.locate(E->getBeginLoc()));
    emit(Escape{Operand, "is converted to an integer"});
    return Unit.isPointer(T) ? forgePointer() : Pool.unknown();
  }
  case clang::CK_IntegralCast: {
    const uint64_t Size = Unit.sizeOf(T);
    if (Size < 4)
      return Pool.unknown();
    if (mayBeNarrow(T, E))
      Operand = unsettled(Operand);
    // What cannot change an index that is in use is left out.
    const bool GainsSign = Size == 4 && T->isSignedIntegerType() &&
                           Unit.sizeOf(From->getType()) == 4 &&
                           From->getType()->isUnsignedIntegerType();
    const int64_t Constant = constantValue(Operand).value_or(-1);
    // `(long)(unsigned)i` is not negative where `i` is.
    if (Size > 4 && Constant < 0 && Operand->K != Expr::Unknown &&
        !Operand->has(Expr::IsUnsigned) && Unit.sizeOf(From->getType()) == 4 &&
        From->getType()->isUnsignedIntegerType())
      return Pool.make({.K = Expr::Opaque,
                        .Flags = uint16_t(Expr::IsUnsigned |
                                          (Operand->Flags & Expr::IsTentative)),
                        .Size = 4,
                        .Text = "unsigned",
                        .Operands = {Operand}});
    if (Operand->K == Expr::Unknown ||
        (Size >= Unit.sizeOf(From->getType()) && !GainsSign) ||
        (Operand->K == Expr::Literal && Constant >= 0 && Constant <= INT32_MAX))
      return Operand;
    return Pool.make(
        {.K = Expr::Opaque,
         .Flags = uint16_t((T->isUnsignedIntegerType() ? Expr::IsUnsigned : 0) |
                           (Operand->Flags & Expr::IsTentative)),
         .Size = Size,
         .Text = T->isUnsignedIntegerType() ? "unsigned" : "int",
         .Operands = {Operand}});
  }
  default:
    if (T->isPointerType() && From->getType()->isPointerType() &&
        Unit.isPointer(T) != Unit.isPointer(From->getType()))
      return crossHandle(E, Operand);
    return Unit.isPointer(T) ? changeType(E, Operand) : Pool.unknown();
  }
}

/// In `(uintptr_t)p % 16`, p. Both copies of a buffer are aligned alike, so
/// such an integer gives nothing away.
static const clang::Expr *alignmentTest(const clang::BinaryOperator *E,
                                        const clang::ASTContext &Ctx) {
  const auto *Cast = dyn_cast<clang::CastExpr>(E->getLHS()->IgnoreParens());
  if (!Cast || Cast->getCastKind() != clang::CK_PointerToIntegral)
    return nullptr;
  const int64_t Constant = fold(E->getRHS(), Ctx).value_or(-1);
  const bool IsLow =
      E->getOpcode() == clang::BO_Rem
          ? Constant > 0 && 256 % Constant == 0
          : E->getOpcode() == clang::BO_And && Constant >= 0 && Constant < 256;
  return IsLow ? Cast->getSubExpr() : nullptr;
}

const Expr *FunctionLowering::binaryValue(const clang::BinaryOperator *E) {
  const QualType T = E->getType();
  if (E->isAssignmentOp())
    return load(update(E), T, E);
  if (const clang::Expr *Pointer = alignmentTest(E, Ctx)) {
    evaluate(Pointer);
    return Pool.unknown();
  }
  const Expr *Left = evaluate(E->getLHS());
  const SaveAndRestore Guarded(Conditions, Conditions + E->isLogicalOp());
  const SaveAndRestore Tested(Given);
  if (E->isLogicalOp() && Out.Runs != Function::Host && Out.Text && isPure(E))
    assume(E->getLHS(), E->getOpcode() == clang::BO_LAnd, Given);
  const Expr *Right = evaluate(E->getRHS());

  const bool IsLeftPointer = Unit.isPointer(E->getLHS()->getType());
  const bool IsRightPointer = Unit.isPointer(E->getRHS()->getType());
  const bool Subtracts = E->getOpcode() == clang::BO_Sub;
  if (IsLeftPointer && IsRightPointer && !E->isLogicalOp()) {
    if (Left->K == Expr::Null)
      std::swap(Left, Right);
    emit(Compare{Left, Right, Subtracts});
    return Pool.unknown();
  }
  if (T->isPointerType()) {
    if (IsRightPointer)
      std::swap(Left, Right);
    const clang::Expr *Distance = IsRightPointer ? E->getLHS() : E->getRHS();
    Right = offset(Distance, Right);
    // `std::end` and a range-based loop add the length of an array, which
    // another build may change.
    if (Right->K == Expr::Literal &&
        (isa<clang::SubstNonTypeTemplateParmExpr>(Distance->IgnoreImpCasts()) ||
         (InImplicitCode && !IsInlining)))
      Right = tentative(Right);
    if (Subtracts)
      Right = Pool.make(
          {.K = Expr::Subtract, .Operands = {Pool.literal(0), Right}});
    Expr Moved = *element(Left, Right, T->getPointeeType());
    if (Moved.base() == Left && Left->K == Expr::Index && Left->Where &&
        !Left->has(Expr::IsSubscript) && Left->Value == Moved.Value)
      Moved.Flags |= Expr::IsContinued;
    Moved.Where = spell(E);
    return Pool.make(std::move(Moved));
  }
  if (!T->isIntegerType() || E->isComparisonOp() || E->isLogicalOp() ||
      Left->K == Expr::Unknown || Right->K == Expr::Unknown)
    return Pool.unknown();
  const uint16_t Inherited = (Left->Flags | Right->Flags) & Expr::IsTentative;
  if (Left->K == Expr::Literal && Right->K == Expr::Literal &&
      Left->Text.empty() && Right->Text.empty())
    if (const std::optional<int64_t> Value = fold(E, Ctx)) {
      Expr Folded{.K = Expr::Literal, .Flags = Inherited, .Value = *Value};
      if ((Left->Flags | Right->Flags) & (Expr::IsSize | Expr::HasSize))
        Folded.Flags |= Expr::HasSize;
      return Pool.make(std::move(Folded));
    }

  Expr Result{.K = Expr::Opaque,
              .Flags = Inherited,
              .Size = Unit.sizeOf(T),
              .Operands = {Left, Right}};
  if (T->isUnsignedIntegerType())
    Result.Flags |= Expr::IsUnsigned;
  if (E->isAdditiveOp())
    Result.K = Subtracts ? Expr::Subtract : Expr::Add;
  else if (E->getOpcode() == clang::BO_Mul)
    Result.K = Expr::Multiply;
  else
    Result.Text = E->getOpcodeStr();
  // Such a constant is there to make the arithmetic wrap.
  const bool Wraps =
      Result.Size == 4 && any_of(Result.Operands, [](const Expr *Operand) {
        return constantValue(Operand) > INT32_MAX;
      });
  return Wraps ? Pool.unknown() : Pool.make(std::move(Result));
}

} // namespace memshift::lowering
