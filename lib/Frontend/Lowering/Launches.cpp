//===- Launches.cpp - Work for the device and for other threads -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"

using clang::QualType;

namespace memshift::lowering {

std::array<const Expr *, 3> FunctionLowering::dimensions(const clang::Expr *E) {
  std::array<const Expr *, 3> Sizes;
  Sizes.fill(Pool.unknown());
  E = E->IgnoreParens()->IgnoreImplicit()->IgnoreParenCasts();
  const auto *Made = dyn_cast<clang::CXXConstructExpr>(E);
  if (Made && Made->getConstructor()->isCopyOrMoveConstructor())
    return dimensions(Made->getArg(0));
  // A derived class has fields and constructors of its own.
  const clang::RecordDecl *Record = E->getType()->getAsRecordDecl();
  if (!Record || Record->getName() != "dim3")
    return Sizes;
  if (Made && Made->getNumArgs() == Sizes.size())
    for (auto [Size, Argument] : zip(Sizes, Made->arguments()))
      Size = peek(Argument);
  else if (!Made && E->isLValue() && isPure(E))
    for (auto [Size, Field] : zip(Sizes, Record->fields()))
      Size = load(member(peek(E), Field), Field->getType());
  return Sizes;
}

/// Whether the source spells E as braces with no type before them.
static bool isBareList(const clang::Expr *E) {
  E = E->IgnoreImplicit();
  const auto *Made = dyn_cast<clang::CXXConstructExpr>(E);
  return isa<clang::InitListExpr>(E) ||
         (Made && Made->isListInitialization() &&
          !isa<clang::CXXTemporaryObjectExpr>(Made));
}

Operand FunctionLowering::operand(const CallSite::Argument &Argument,
                                  Mode How) {
  Operand Given{Argument.Value, How};
  const clang::Expr *E = Argument.Source;
  if (!E || !Unit.isPointer(Argument.Type) || isa<clang::CXXDefaultArgExpr>(E))
    return Given;
  QualType T = E->getType();
  if (E->isPRValue() && T->isPointerType()) {
    // The runtime is to see the type that the pointer had before any cast.
    for (const clang::Expr *Inner = E;
         Inner && (Inner->getType()->isPointerType() ||
                   Inner->getType()->isArrayType());) {
      E = Inner;
      const auto *Cast = dyn_cast<clang::CastExpr>(Inner->IgnoreParens());
      Inner = Cast && Cast->path_empty() ? Cast->getSubExpr() : nullptr;
    }
    T = E->getType()->isArrayType() ? Ctx.getArrayDecayedType(E->getType())
                                    : E->getType();
  } else if (E->isGLValue()) {
    const auto *Unary =
        dyn_cast<clang::UnaryOperator>(E->IgnoreParenImpCasts());
    if (Unary && Unary->getOpcode() == clang::UO_Deref)
      E = Unary->getSubExpr();
    else
      Given.Way = Operand::Referred;
    T = Ctx.getPointerType(T);
  }
  Given.Type = Unit.typeOf(T);
  if (T->isPointerType())
    Given.ElementSize =
        int64_t(Unit.sizeOf(Ctx.getBaseElementType(T->getPointeeType())));
  Given.IsImplicit = T->isRecordType() &&
                     (!Ctx.hasSameUnqualifiedType(
                          E->IgnoreUnlessSpelledInSource()->getType(), T) ||
                      isBareList(E));
  Given.Text = spell(E);
  return Given;
}

void FunctionLowering::launch(const CallSite &Site, const Expr *Callee,
                              const clang::CallExpr *Settings) {
  Call Kernel = makeCall(Site, Callee);
  CallSite::Argument Last;
  for (const clang::Expr *Setting : Settings->arguments()) {
    // The call that Clang makes of <<<>>> takes the stream as a `void *`.
    if (const auto *Cast = dyn_cast<clang::ImplicitCastExpr>(Setting);
        Cast && Cast->getCastKind() == clang::CK_BitCast)
      Setting = Cast->getSubExpr();
    Last = {evaluate(Setting), Setting->getType(), Setting};
  }
  if (Out.Runs == Function::Device || Out.Runs == Function::Kernel)
    return emit(std::move(Kernel));
  Launch Made{std::move(Kernel), stream(Last), dimensions(Settings->getArg(0)),
              dimensions(Settings->getArg(1))};
  for (const CallSite::Argument &Argument : Site.Arguments)
    Made.Operands.push_back(operand(Argument, Mode::None));
  emit(std::move(Made));
}

/// The objects that an array of arguments has the addresses of. They are known
/// if it is initialised with them, and is named for nothing but launches.
static std::optional<llvm::SmallVector<const clang::Expr *>>
listedIn(const clang::Expr *E, UnitLowering &Unit) {
  llvm::SmallVector<const clang::Expr *> Objects;
  const auto *Name = dyn_cast<clang::DeclRefExpr>(E->IgnoreParenCasts());
  const auto *Array =
      dyn_cast_if_present<clang::VarDecl>(Name ? Name->getDecl() : nullptr);
  const auto *List = dyn_cast_if_present<clang::InitListExpr>(
      Array ? Array->getInit() : nullptr);
  // In a lambda the objects' names may mean copies of them.
  if (!List || Name->refersToEnclosingVariableOrCapture() ||
      !Unit.servesOnlyLaunches(Array))
    return std::nullopt;
  for (const clang::Expr *Item : List->inits()) {
    const auto *Taken =
        dyn_cast<clang::UnaryOperator>(Item->IgnoreParenCasts());
    if (!Taken || Taken->getOpcode() != clang::UO_AddrOf)
      return std::nullopt;
    Objects.push_back(Taken->getSubExpr()->IgnoreParens());
    // Any other place might be another by the time of the launch.
    const clang::Expr *Base = Objects.back();
    while (const auto *Member = dyn_cast<clang::MemberExpr>(Base)) {
      Base = Member->getBase()->IgnoreParenImpCasts();
      if (Member->isArrow() && !isa<clang::CXXThisExpr>(Base))
        return std::nullopt;
    }
    if (!isa<clang::DeclRefExpr, clang::CXXThisExpr>(Base))
      return std::nullopt;
  }
  return Objects;
}

const Expr *FunctionLowering::launchByArray(const CallSite &Site,
                                            const api::Row &Row) {
  const clang::Expr *Array = Site.Arguments[3].Source;
  Launch Made{.Kernel = {Site.Arguments[0].Value->withoutCasts()},
              .On = stream(Site.with(Row, api::OnStream)),
              .Grid = dimensions(Site.Arguments[1].Source),
              .Block = dimensions(Site.Arguments[2].Source),
              .IsByArray = true,
              .Array = spell(Array)};
  auto Add = [&](const Expr *Address, const clang::Expr *Object) {
    const QualType T = Object->getType();
    touch(Address, T, Mode::Read);
    Made.Kernel.Arguments.push_back(
        T->isRecordType() || T->isArrayType() ? Address : load(Address, T));
    Made.Operands.push_back({Made.Kernel.Arguments.back(), Mode::None,
                             Unit.typeOf(T), spell(Object)});
  };
  if (const auto Objects = listedIn(Array, Unit))
    for (const clang::Expr *Object : *Objects)
      Add(peek(Object), Object);
  else if (Listed.Source &&
           Listed.Source == Array->IgnoreUnlessSpelledInSource())
    for (const CallSite::Argument &Argument : Listed.Arguments)
      Add(Argument.Value, Argument.Source);
  else
    return callUnseenLibrary(Site);
  emit(std::move(Made));
  return Pool.unknown();
}

/// Whether a kernel's parameter of type Taken is a plain copy of a Given.
static bool isCopiedAsItIs(QualType Given, QualType Taken,
                           clang::ASTContext &Ctx) {
  if (Given->isRecordType() || Taken->isRecordType())
    return Ctx.hasSameUnqualifiedType(Given, Taken) &&
           Given.isTriviallyCopyableType(Ctx);
  const clang::CXXRecordDecl *Base = Taken->getPointeeCXXRecordDecl();
  return !Taken->isReferenceType() &&
         (!Base || Given->isNullPtrType() ||
          Base == Given->getPointeeOrArrayElementType()->getAsCXXRecordDecl());
}

const Expr *FunctionLowering::launchByConfig(const CallSite &Site) {
  const CallSite::Argument &Config = Site.Arguments[0];
  const CallSite::Argument &Kernel = Site.Arguments[1];
  const auto Arguments = llvm::ArrayRef(Site.Arguments).drop_front(2);
  const auto *Prototype =
      Kernel.Type->getPointeeType()->getAs<clang::FunctionProtoType>();
  if (!Prototype ||
      !llvm::equal(Arguments, Prototype->param_types(),
                   [&](const CallSite::Argument &Given, QualType Taken) {
                     return isCopiedAsItIs(Given.Type.getNonReferenceType(),
                                           Taken, Ctx);
                   }))
    return callUnseenLibrary(Site);

  Launch Made{.Kernel = {Kernel.Value->withoutCasts()},
              .On = {.IsDefault = false, .Value = Pool.unknown()}};
  Made.Grid = Made.Block = {Pool.unknown(), Pool.unknown(), Pool.unknown()};
  const QualType Settings = Config.Type->getPointeeType();
  touch(Config.Value, Settings, Mode::Read);
  for (const clang::FieldDecl *Field : Settings->getAsRecordDecl()->fields()) {
    const Expr *Value = load(member(Config.Value, Field), Field->getType());
    if (Field->getName() == "stream")
      Made.On.Value = Value;
    else if (Field->getName() == "attrs")
      exposeHeld(slot(Value, Expr::AnyOffset), /*Bytes=*/1,
                 "is named by an attribute of a launch");
  }
  for (const CallSite::Argument &Given : Arguments) {
    const QualType T = Given.Type.getNonReferenceType();
    if (!T->isArrayType() && !T->isFunctionType())
      touch(Given.Value, T, Mode::Read, Given.Source);
    Made.Kernel.Arguments.push_back(isAggregate(T) || T->isFunctionType()
                                        ? Given.Value
                                        : load(Given.Value, T, Given.Source));
    Made.Operands.push_back(
        {Made.Kernel.Arguments.back(), Mode::None,
         Unit.typeOf(T->isArrayType() ? Ctx.getArrayDecayedType(T) : T),
         spell(Given.Source)});
  }
  emit(std::move(Made));
  return Pool.unknown();
}

void FunctionLowering::lend(CaptureOp Loan) {
  if (Out.Runs != Function::Host)
    return;
  Loan.Token = Unit.newVariable(Variable::Token, NoId);
  emitFor(TrackedMemory::Managed, std::move(Loan));
}

/// The parameters of what a thread runs, with a method's object first. Unset
/// if Body does not say, or if it returns a record.
static std::optional<llvm::SmallVector<QualType>>
threadParameters(QualType Body, clang::ASTContext &Ctx) {
  llvm::SmallVector<QualType> Parameters;
  if (const clang::CXXRecordDecl *Class = Body->getAsCXXRecordDecl()) {
    const auto Operators = callOperators(Class);
    if (Operators.size() != 1)
      return std::nullopt;
    Body = Operators.front()->getType();
  } else if (const auto *Method = Body->getAs<clang::MemberPointerType>()) {
    Parameters.push_back(Ctx.getPointerType(
        Ctx.getCanonicalTagType(Method->getMostRecentCXXRecordDecl())));
  }
  if (!Body->getPointeeType().isNull())
    Body = Body->getPointeeType();
  const auto *Prototype = Body->getAs<clang::FunctionProtoType>();
  if (!Body->isFunctionType() ||
      (Prototype && Prototype->getReturnType()->isRecordType()))
    return std::nullopt;
  // Old C leaves out the parameter of a function for pthread_create.
  if (Prototype)
    append_range(Parameters, Prototype->param_types());
  else
    Parameters.push_back(Ctx.VoidPtrTy);
  return Parameters;
}

/// What a std::reference_wrapper refers to, or null.
static QualType wrappedBy(QualType T) {
  const auto *Class =
      dyn_cast_if_present<clang::ClassTemplateSpecializationDecl>(
          T->getAsCXXRecordDecl());
  return Class && isStandard(Class) && Class->getName() == "reference_wrapper"
             ? Class->getTemplateArgs()[0].getAsType()
             : QualType();
}

/// Whether a Given reaches a parameter of type Taken with no code of the user's
/// in between, and with no change of address.
static bool arrivesAsItIs(QualType Given, QualType Taken,
                          const UnitLowering &Unit) {
  const bool IsCopied = !Given->isRValueReferenceType();
  const bool IsReferred = Taken->isReferenceType();
  Given = Given.getNonReferenceType();
  Taken = Taken.getNonReferenceType();
  if (const QualType Wrapped = wrappedBy(Given); !Wrapped.isNull())
    return (IsReferred || Taken->isRecordType()) &&
           clang::ASTContext::hasSameUnqualifiedType(Wrapped, Taken);
  if (const clang::CXXRecordDecl *Class = Given->getAsCXXRecordDecl()) {
    const bool CopyRunsUserCode =
        IsCopied && Class->hasNonTrivialCopyConstructor() &&
        !Class->getName().ends_with("_ptr") &&
        (isStandard(Class)
             ? Class->getDestructor() &&
                   !Unit.userClassesIn(Class->getDestructor()).empty()
             : Class->hasUserDeclaredCopyConstructor());
    return !CopyRunsUserCode &&
           clang::ASTContext::hasSameUnqualifiedType(Given, Taken);
  }
  if (!Given->isPointerType() && !Given->isArrayType())
    return !Taken->isRecordType();
  // A string that is made from an array of characters begins with a pointer.
  if (Taken->isRecordType())
    return Given->isArrayType() && isStandard(Taken->getAsRecordDecl()) &&
           Taken->getAsRecordDecl()->getName() == "basic_string";
  const clang::CXXRecordDecl *Base = Taken->getPointeeCXXRecordDecl();
  return !Base ||
         Base == Given->getPointeeOrArrayElementType()->getAsCXXRecordDecl();
}

const Expr *FunctionLowering::threadBody(const CallSite &Site,
                                         const api::Row &Row) {
  const CallSite::Argument &Body = Site.with(Row, api::Subject);
  if (!Body.Source)
    return nullptr;
  const QualType T = Body.Type.getNonReferenceType();
  const auto Parameters = threadParameters(T, Ctx);
  const llvm::ArrayRef Arguments(&Body + 1, Site.Arguments.end());
  if (!Parameters || Parameters->size() != Arguments.size())
    return nullptr;
  for (const auto [Argument, Parameter] : zip(Arguments, *Parameters))
    if (!arrivesAsItIs(Argument.Type, Parameter, Unit))
      return nullptr;
  if (const clang::CXXRecordDecl *Class = T->getAsCXXRecordDecl())
    return Unit.function(callOperators(Class).front());
  return !T->isFunctionType() && Body.Type->isReferenceType()
             ? load(Body.Value, T)
             : Body.Value;
}

void FunctionLowering::spawn(const CallSite &Site, const api::Row &Row) {
  const CallSite::Argument &Body = Site.with(Row, api::Subject);
  Call Started{.Callee = threadBody(Site, Row), .IsSpawned = true};
  const auto Parameters = threadParameters(Body.Type.getNonReferenceType(), Ctx)
                              .value_or(llvm::SmallVector<QualType>());
  for (const auto [Argument, Parameter] :
       zip(llvm::ArrayRef(&Body + 1, Site.Arguments.end()), Parameters)) {
    // std::thread takes references, and copies what they refer to.
    const QualType T = Argument.Type.getNonReferenceType();
    const Expr *Value = Argument.Value;
    if (Argument.Type->isReferenceType() && !T->isArrayType()) {
      touch(Value, T, Mode::Read, Argument.Source);
      if (!T->isRecordType())
        Value = load(Value, T);
      else if (!wrappedBy(T).isNull())
        Value = Pool.loadPointer(slot(Value, 0));
    }
    if (!T->isRecordType() &&
        (Parameter->isReferenceType() || Parameter->isRecordType())) {
      const Expr *Copy = temporary();
      emit(Assign{Copy, Value, /*IsDeclaration=*/true});
      Value = Copy;
    }
    Started.Arguments.push_back(Value);
  }
  if (Body.Type.getNonReferenceType()->isRecordType())
    Started.Arguments.push_back(Body.Value);
  else if (Body.Type.getNonReferenceType()->isMemberFunctionPointerType())
    std::ranges::rotate(Started.Arguments, Started.Arguments.begin() + 1);
  // What the thread returns goes to a join that is not told from the others.
  Started.Result = Unit.newVariable(Variable::Local, Self);
  const Expr *Returned = Pool.loadPointer(Pool.address(Started.Result));
  emit(Event{});
  // to-managed and pitch follow one thread, and take the others as unseen code.
  emitFor(TrackedMemory::Explicit, Escape{Started.Callee, unknownEffect(Site)});
  for (const Expr *Argument : Started.Arguments)
    emitFor(TrackedMemory::Explicit, Escape{Argument, unknownEffect(Site)});
  emitFor(TrackedMemory::Managed, std::move(Started));
  emit(Escape{Returned, "is returned by a thread"});
}

} // namespace memshift::lowering
