//===- Calls.cpp - Calls, launches and object lifetimes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "llvm/Support/SaveAndRestore.h"

using clang::QualType;
using llvm::SaveAndRestore;

namespace memshift::lowering {

void FunctionLowering::addArguments(
    CallSite &Site, const clang::FunctionProtoType *Prototype,
    llvm::ArrayRef<const clang::Expr *> Arguments) {
  Site.Declared = Site.Arguments.size() +
                  (Prototype ? Prototype->getNumParams() : Arguments.size());
  for (const auto [I, Argument] : enumerate(Arguments)) {
    QualType T = Prototype && I < Prototype->getNumParams()
                     ? Prototype->getParamType(I)
                     : Argument->getType();
    if (T->isRecordType())
      T = Ctx.getLValueReferenceType(T.withConst());
    const Expr *Value = evaluate(Argument);
    Site.Arguments.push_back(
        {Value, T, Argument,
         Argument->isPRValue() ? Originals.lookup(Value) : nullptr});
  }
}

static const clang::FunctionProtoType *prototypeOf(const clang::CallExpr *E) {
  QualType T = E->getDirectCallee() ? E->getDirectCallee()->getType()
                                    : E->getCallee()->getType();
  if (T->isSpecificPlaceholderType(clang::BuiltinType::BoundMember))
    T = clang::Expr::findBoundMemberType(E->getCallee());
  if (T.isNull())
    return nullptr;
  if (T->isPointerType())
    T = T->getPointeeType();
  return T->getAs<clang::FunctionProtoType>();
}

const Expr *FunctionLowering::call(const clang::CallExpr *E,
                                   const Expr *Destination) {
  const clang::Expr *Named = E->getCallee()->IgnoreParens();
  if (isa<clang::CXXPseudoDestructorExpr>(Named) ||
      E->isUnevaluatedBuiltinCall(Ctx))
    return Pool.unknown();
  CallSite Site{E->getDirectCallee(), E, E->getCallReturnType(Ctx)};
  Site.Destination = Destination;
  const Location Loc = Sources.locate(E->getBeginLoc());
  const SaveAndRestore Place(Here, Loc ? Loc : Here);

  const Expr *Callee = nullptr;
  llvm::ArrayRef<const clang::Expr *> Arguments(E->getArgs(), E->getNumArgs());
  const auto *Method = dyn_cast_if_present<clang::CXXMethodDecl>(Site.Callee);
  const clang::Expr *Receiver = nullptr;
  if (const auto *Member = dyn_cast<clang::CXXMemberCallExpr>(E))
    Receiver = Member->getImplicitObjectArgument();
  else if (isa<clang::CXXOperatorCallExpr>(E) && Method &&
           !Method->isExplicitObjectMemberFunction())
    Receiver = Arguments.consume_front();
  if (const auto *Bound = dyn_cast<clang::BinaryOperator>(Named);
      Bound && Bound->isPtrMemOp()) {
    Site.Callee = nullptr;
    Callee = value(Bound->getRHS());
  } else if (!Site.Callee ||
             (!Receiver && isa<clang::MemberExpr>(Named->IgnoreImpCasts()))) {
    Callee = evaluate(E->getCallee());
  }

  if (Receiver) {
    const Expr *Object = evaluate(Receiver);
    Site.HasObject = !Method || Method->isInstance();
    if (Site.HasObject)
      Site.Arguments.push_back(
          {Object, Method ? Method->getFunctionObjectParameterReferenceType()
                          : Ctx.VoidPtrTy});
    const auto *Member = dyn_cast<clang::MemberExpr>(Named);
    Site.IsVirtual =
        Method && Method->isVirtual() && !(Member && Member->hasQualifier());
  }
  addArguments(Site, prototypeOf(E), Arguments);

  if (Method && Method->isTrivial() && Site.Arguments.size() == 2) {
    copyObject(Site.Arguments[0].Value, Site.Arguments[1].Value,
               Method->getFunctionObjectParameterType(), Receiver,
               Arguments[0]);
    return Site.Arguments[0].Value;
  }
  const auto *Kernel = dyn_cast<clang::CUDAKernelCallExpr>(E);
  if (!Kernel) {
    const Expr *Returned = invoke(Site, Callee);
    return Site.ResultType->isIntegerType() ? inlineIndex(Site) : Returned;
  }

  launch(makeCall(Site, Callee), Kernel->getConfig());
  return Pool.unknown();
}

std::array<const Expr *, 3> FunctionLowering::dimensions(const clang::Expr *E) {
  std::array<const Expr *, 3> Sizes;
  Sizes.fill(Pool.unknown());
  E = E->IgnoreParens()->IgnoreImplicit()->IgnoreParenCasts();
  const auto *Made = dyn_cast<clang::CXXConstructExpr>(E);
  if (Made && Made->getConstructor()->isCopyOrMoveConstructor())
    return dimensions(Made->getArg(0));
  const clang::RecordDecl *Record = E->getType()->getAsRecordDecl();
  if (Made && Made->getNumArgs() == Sizes.size())
    for (auto [Size, Argument] : zip(Sizes, Made->arguments()))
      Size = peek(Argument);
  else if (!Made && Record && E->isLValue() && isPure(E))
    for (auto [Size, Field] : zip(Sizes, Record->fields()))
      Size = load(member(peek(E), Field), Field->getType());
  return Sizes;
}

void FunctionLowering::launch(Call Kernel, const clang::CallExpr *Settings) {
  CallSite::Argument Last;
  for (const clang::Expr *Setting : Settings->arguments())
    Last = {evaluate(Setting), Setting->getType(), Setting};
  if (Out.Runs == Function::Device || Out.Runs == Function::Kernel)
    return emit(std::move(Kernel));
  emit(Launch{std::move(Kernel), stream(Last), dimensions(Settings->getArg(0)),
              dimensions(Settings->getArg(1))});
}

const Expr *FunctionLowering::inlineIndex(const CallSite &Site) {
  const clang::FunctionDecl *Definition =
      Site.Callee ? Site.Callee->getDefinition() : nullptr;
  const auto *Body = dyn_cast_if_present<clang::CompoundStmt>(
      Definition ? Definition->getBody() : nullptr);
  const auto *Return = Body && Body->size() == 1
                           ? dyn_cast<clang::ReturnStmt>(Body->body_front())
                           : nullptr;
  if (!Return || !Return->getRetValue() || Site.IsVirtual ||
      Unit.isLibrary(Definition) || Unit.Facts.Tracks != Focus::Explicit ||
      Return->getRetValue()->HasSideEffects(Ctx) ||
      clang::isLambdaCallOperator(Definition))
    return Pool.unknown();
  const SaveAndRestore Implicit(InImplicitCode, true);
  const SaveAndRestore Own(This, Site.HasObject ? Site.Arguments.front().Value
                                                : nullptr);
  const SaveAndRestore Outer(Inlined);
  for (const auto [Parameter, Argument] :
       zip(Definition->parameters(),
           llvm::drop_begin(Site.Arguments, Site.HasObject)))
    Inlined[Parameter] = Argument.Value;
  return peek(Return->getRetValue());
}

/// Whether Decl only returns a parameter. The standard algorithms send both
/// their input and their output through such functions.
static bool passesOn(const clang::FunctionDecl *Decl) {
  const auto *Body = dyn_cast_if_present<clang::CompoundStmt>(Decl->getBody());
  const auto *Return = Body && Body->size() == 1
                           ? dyn_cast<clang::ReturnStmt>(Body->body_front())
                           : nullptr;
  return Return && Return->getRetValue() &&
         isa<clang::DeclRefExpr>(Return->getRetValue()->IgnoreParenImpCasts());
}

Call FunctionLowering::makeCall(const CallSite &Site, const Expr *Callee) {
  Call Made{Callee};
  if (Site.IsVirtual) {
    Made.Callee =
        Pool.loadPointer(slot(Site.Arguments[0].Value, Expr::AnyOffset));
    Made.Method = methodKey(cast<clang::CXXMethodDecl>(Site.Callee));
  } else if (!Callee) {
    // An algorithm is called on many buffers that have nothing else in common.
    const bool TakesPointer = any_of(
        llvm::drop_begin(Site.Arguments, Site.HasObject),
        [](const CallSite::Argument &Argument) {
          return Argument.Type.getNonReferenceType()->isObjectPointerType() &&
                 Argument.Value->K != Expr::Unknown;
        });
    // A helper that calls a helper stays in its context, so recursion ends.
    const bool IsApart =
        Unit.isLibrary(Site.Callee)
            ? TakesPointer && (Out.Text || passesOn(Site.Callee))
            : In == 0;
    Made.Callee = Unit.function(Site.Callee, IsApart ? Unit.newContext() : In);
  }
  Made.IsPure = !InImplicitCode;
  for (size_t I = Site.HasObject; I < Site.Arguments.size(); ++I) {
    const CallSite::Argument &Argument = Site.Arguments[I];
    if (!InImplicitCode && Argument.Source &&
        !isa<clang::CXXDefaultArgExpr>(Argument.Source)) {
      Made.Spelled.push_back(spell(Argument.Source));
      Made.IsPure &= !Argument.Type->isScalarType() || isPure(Argument.Source);
    }
    if (I < Site.Declared && Argument.Original)
      Made.Originals.emplace_back(Made.Arguments.size(), Argument.Original);
    if (I < Site.Declared)
      Made.Arguments.push_back(Argument.Value);
    else if (Unit.isPointer(Argument.Type))
      emit(Escape{Argument.Value, "is passed to a variadic function"});
  }
  if (Site.ResultType->isRecordType())
    Made.Arguments.push_back(Site.Destination ? Site.Destination : temporary());
  if (Site.HasObject)
    Made.Arguments.push_back(Site.Arguments[0].Value);
  if (Unit.isPointer(Site.ResultType))
    Made.Result = Unit.newVariable(Variable::Local, Self);
  Made.IsDestructor =
      llvm::isa_and_present<clang::CXXDestructorDecl>(Site.Callee);
  return Made;
}

const Expr *FunctionLowering::result(const CallSite &Site, VariableId Var) {
  if (Var == NoId)
    return Pool.unknown();
  Expr Loaded = *load(Pool.address(Var), Site.ResultType, Site.Source);
  if (llvm::isa_and_present<clang::CXXConversionDecl>(Site.Callee) &&
      Site.ResultType->isPointerType())
    Loaded.Flags |= Expr::IsConverted;
  return Pool.make(std::move(Loaded));
}

const Expr *FunctionLowering::invoke(const CallSite &Site, const Expr *Callee) {
  const Expr *Returned = dispatch(Site, Callee);
  if (Site.Callee && Site.Callee->isNoReturn())
    emit(Event{Event::Exit});
  return Returned;
}

/// A call to a library function that the table does not describe.
static Event otherCall(const clang::FunctionDecl *Decl) {
  const std::string Name = Decl->getQualifiedNameAsString();
  const bool IsVendors = Name.starts_with("cu") || Name.starts_with("hip");
  static constexpr llvm::StringLiteral Waiting[] = {"Synchronize", "Memcpy",
                                                    "etVector", "etMatrix"};
  static constexpr llvm::StringLiteral Idle[] = {
      "Get",      "Create",   "Destroy",  "SetFlags",
      "SetCache", "SetLimit", "Profiler", "Register"};
  const bool MayQueue =
      Name.starts_with("thrust::") || Name.starts_with("roc") ||
      Name.starts_with("nccl") ||
      (IsVendors && (llvm::StringRef(Name).contains("etMatrix") ||
                     llvm::StringRef(Name).contains("etVector") ||
                     none_of(Idle, [&](llvm::StringRef Word) {
                       return llvm::StringRef(Name).contains(Word);
                     })));
  return {.MayWait = Name.starts_with("thrust::") ||
                     (IsVendors &&
                      any_of(Waiting,
                             [&](llvm::StringRef Word) {
                               return llvm::StringRef(Name).contains(Word);
                             })),
          .MayQueue = MayQueue};
}

const Expr *FunctionLowering::dispatch(const CallSite &Site,
                                       const Expr *Callee) {
  const clang::FunctionDecl *Decl = Site.Callee;
  if (llvm::isa_and_present<clang::CXXDestructorDecl>(Decl) &&
      Decl->isTrivial())
    return Pool.unknown();
  if (Decl && !Site.IsVirtual && Unit.isLibrary(Decl)) {
    if (const api::Match Known = identify(Site); Known.Found)
      return callKnown(Site, Known);
    const auto *Prototype = Decl->getType()->getAs<clang::FunctionProtoType>();
    if (!Decl->hasBody() && !Decl->isExternC() && Prototype &&
        !Prototype->isNothrow() && targetOf(Decl) == Function::Host) {
      const SaveAndRestore Perhaps(Conditions, Conditions + 1);
      emit(Event{Event::Throw});
    }
    const bool CarriesPointers =
        !Unit.pointerSlots(Site.ResultType).empty() ||
        any_of(Site.Arguments, [&](const CallSite::Argument &Argument) {
          return Unit.isPointer(Argument.Type) &&
                 Argument.Value->K != Expr::Unknown;
        });
    if (!CarriesPointers && Unit.userClassesIn(Decl).empty()) {
      if (!Decl->isConstexpr() && !Decl->hasAttr<clang::ConstAttr>())
        emit(otherCall(Decl));
      return Pool.unknown();
    }
    if (!Unit.hasReadableBody(Decl))
      return callUnseenLibrary(Site);
    // What it does under __CUDA_ARCH__ is missing from its body.
    if (targetOf(Decl) != Function::Host && Out.Text && !isStandard(Decl))
      for (const CallSite::Argument &Argument : Site.Arguments)
        assumeUsed(Argument);
  }
  Call Made = makeCall(Site, Callee);
  const VariableId Result = Made.Result;
  emit(std::move(Made));
  return result(Site, Result);
}

void FunctionLowering::assumeUsed(const CallSite::Argument &Argument) {
  if (!Unit.isPointer(Argument.Type))
    return;
  const QualType T = Argument.Type->getPointeeType();
  const Mode How = T.isConstQualified() ? Mode::Read : Mode::Write;
  if (T->isFunctionType())
    return;
  if (Argument.Type->isReferenceType())
    touch(Argument.Value, T, How, Argument.Source);
  else
    emit(Access{Argument.Value, How, nullptr, Access::Objects});
  if (Argument.Type->isReferenceType() && T->isIntegerType() && writes(How))
    store(Argument.Value, T, Pool.unknown());
  for (const int64_t Slot : Unit.pointerSlots(T))
    emit(Access{Pool.loadPointer(slot(Argument.Value, Slot)), Mode::Write,
                nullptr, Access::Objects});
}

const Expr *FunctionLowering::callUnseenLibrary(const CallSite &Site) {
  emit(otherCall(Site.Callee));
  const std::string Reason = "is passed to '" + Site.Callee->getNameAsString() +
                             "', whose effect is not known";
  for (const clang::CXXRecordDecl *Class : Unit.userClassesIn(Site.Callee))
    for (const clang::Decl *Member : Class->decls()) {
      llvm::SmallVector<const clang::FunctionDecl *> Methods;
      if (const auto *Generic = dyn_cast<clang::FunctionTemplateDecl>(Member))
        append_range(Methods, Generic->specializations());
      else if (const auto *Method = dyn_cast<clang::FunctionDecl>(Member))
        Methods.push_back(Method);
      for (const clang::FunctionDecl *Method : Methods)
        if (Method->isUsed() && !Method->isTrivial())
          emit(Escape{Unit.function(Method), Reason});
    }

  // Device code has no library that could keep a pointer for later.
  const bool IsOnDevice =
      Out.Runs == Function::Device || Out.Runs == Function::Kernel ||
      (targetOf(Site.Callee) == Function::Device) ||
      (Out.Runs == Function::HostAndDevice && Site.Callee->getBuiltinID());
  const bool ReturnsPointer = !Unit.pointerSlots(Site.ResultType).empty();
  for (const CallSite::Argument &Argument : Site.Arguments) {
    if (!Unit.isPointer(Argument.Type))
      continue;
    const QualType T = Argument.Type->getPointeeType();
    const bool IsFlat = !T->isIncompleteType() && !T->isFunctionType() &&
                        Unit.pointerSlots(T).empty();
    const bool IsKept = !IsOnDevice || ReturnsPointer ||
                        isa<clang::CXXConstructorDecl>(Site.Callee);
    if (IsKept)
      emit(Escape{Argument.Value, Reason, IsFlat});
    if (!IsKept || IsFlat)
      assumeUsed(Argument);
  }
  const Expr *Outside = Pool.make({.K = Expr::Outside});
  if (Site.Destination)
    for (const int64_t Slot : Unit.pointerSlots(Site.ResultType))
      emit(Assign{slot(Site.Destination, Slot), Outside});
  return Unit.isPointer(Site.ResultType) ? Outside : Pool.unknown();
}

void FunctionLowering::construct(const Expr *Target,
                                 const clang::CXXConstructExpr *E) {
  const clang::CXXConstructorDecl *Constructor = E->getConstructor();
  const QualType T = E->getType();
  if (T->isArrayType())
    Target = element(Target, Pool.unknown(), Ctx.getBaseElementType(T));
  if (E->requiresZeroInitialization())
    touch(Target, T, Mode::Write);
  if (Constructor->isTrivial()) {
    if (E->getNumArgs() == 1)
      copyObject(Target, address(E->getArg(0)), T, nullptr, E->getArg(0));
    return;
  }
  CallSite Site{Constructor, nullptr, Ctx.VoidTy};
  Site.HasObject = true;
  Site.Arguments.push_back({Target, Constructor->getThisType()});
  addArguments(Site, Constructor->getType()->getAs<clang::FunctionProtoType>(),
               {E->getArgs(), E->getNumArgs()});
  invoke(Site);
}

void FunctionLowering::constructParts(
    const clang::CXXConstructorDecl *Constructor) {
  const clang::CXXRecordDecl *Class = Constructor->getParent();
  for (const clang::CXXCtorInitializer *Init : Constructor->inits()) {
    const Expr *Part = This;
    QualType T = Init->getInit()->getType();
    if (Init->isBaseInitializer())
      Part = baseOf(This, Class, QualType(Init->getBaseClass(), 0));
    if (const auto *Nested = Init->getIndirectMember())
      for (const clang::NamedDecl *Step : llvm::drop_end(Nested->chain()))
        Part = member(Part, cast<clang::FieldDecl>(Step));
    if (const clang::FieldDecl *Field = Init->getAnyMember()) {
      Part = member(Part, Field);
      T = Field->getType();
    }
    Here = Sources.locate(Init->getSourceLocation());
    initialize(Part, T, Init->getInit());
  }
  // The table of virtual methods is a pointer to each of them.
  for (const clang::CXXMethodDecl *Method : Class->methods())
    if (Method->isVirtual() && !Method->isPureVirtual() && !Method->isDeleted())
      emit(Assign{slot(This, 0), Unit.function(Method)});
  if (Class->isDynamicClass())
    emit(Access{This, Mode::Write, Pool.literal(1), Access::Objects});
}

void FunctionLowering::destroy(const Expr *Object, QualType T, bool IsVirtual) {
  const clang::CXXRecordDecl *Class =
      Ctx.getBaseElementType(T)->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->hasTrivialDestructor() ||
      !Class->getDestructor())
    return;
  const clang::CXXDestructorDecl *Destructor = Class->getDestructor();
  if (T->isArrayType())
    Object = element(Object, Pool.unknown(), Ctx.getBaseElementType(T));
  CallSite Site{Destructor, nullptr, Ctx.VoidTy};
  Site.HasObject = true;
  Site.IsVirtual = IsVirtual && Destructor->isVirtual();
  Site.Arguments.push_back({Object, Destructor->getThisType()});
  invoke(Site);
}

void FunctionLowering::destroyParts(const clang::CXXRecordDecl *Class) {
  if (Class->isUnion())
    return;
  for (const clang::FieldDecl *Field : Class->fields())
    destroy(member(This, Field), Field->getType());
  for (const clang::CXXBaseSpecifier &Base : Class->bases())
    destroy(baseOf(This, Class, Base.getType()), Base.getType());
}

/// An array of plain values could come from any allocator.
void FunctionLowering::describeNew(const clang::CXXNewExpr *E,
                                   const Expr *Count, Allocate &Made) {
  const QualType T = E->getAllocatedType();
  const clang::Expr *Init = E->getInitializer();
  const auto *Constructed = dyn_cast_if_present<clang::CXXConstructExpr>(Init);
  const auto *List = dyn_cast_if_present<clang::InitListExpr>(Init);
  Made.IsZeroed =
      Constructed ? Constructed->requiresZeroInitialization() : Init != nullptr;
  const bool IsPlain =
      T.isTrivialType(Ctx) && !T->isArrayType() &&
      (!Init || Constructed || isa<clang::ImplicitValueInitExpr>(Init) ||
       (List && List->getNumInits() == 0));
  if (!Count)
    return;
  Made.Bytes =
      Pool.make({.K = Expr::Multiply,
                 .Size = 8,
                 .Operands = {Count, Pool.literal(int64_t(Unit.sizeOf(T)))}});
  const Spelling Length = spell(*E->getArraySize());
  const Spelling Type = Sources.spell(
      E->getAllocatedTypeSourceInfo()->getTypeLoc().getSourceRange());
  if (!IsPlain || !Length || !Type || InImplicitCode)
    return;
  Made.Text = {.Whole = spell(E), .IsPure = isPure(*E->getArraySize())};
  Made.Alignment = Ctx.getTypeAlignInChars(T).getQuantity();
  Made.TypeText = Unit.Facts.text(Type.Range);
  Made.SizeText = asFactor(Unit.Facts.text(Length.Range)) + " * sizeof(" +
                  Made.TypeText + ')';
}

const Expr *FunctionLowering::newObject(const clang::CXXNewExpr *E) {
  const clang::FunctionDecl *Allocator = E->getOperatorNew();
  const Expr *Count =
      E->getArraySize() ? evaluate(*E->getArraySize()) : nullptr;
  CallSite Site{Allocator, nullptr, E->getType()};
  const Expr *Size = Pool.literal(int64_t(Unit.sizeOf(E->getAllocatedType())));
  Site.Arguments.push_back(
      {E->isArray() ? Pool.unknown() : Size, Ctx.getSizeType()});
  if (E->passAlignment())
    Site.Arguments.push_back(Site.Arguments.back());
  addArguments(Site, nullptr,
               {const_cast<clang::CXXNewExpr *>(E)->getPlacementArgs(),
                E->getNumPlacementArgs()});
  const Expr *Object = Allocator->isReservedGlobalPlacementOperator()
                           ? Site.Arguments.back().Value
                           : invoke(Site);
  if (auto *Made =
          Ops->empty() ? nullptr : std::get_if<Allocate>(&Ops->back().What);
      Made && Object->K == Expr::Load && Object->base()->Id == Made->Target->Id)
    describeNew(E, Count, *Made);
  if (const clang::Expr *Init = E->getInitializer()) {
    const QualType T = E->isArray() ? Init->getType() : E->getAllocatedType();
    initialize(E->isArray()
                   ? element(Object, Pool.unknown(), E->getAllocatedType())
                   : Object,
               T, Init);
  }
  return Object;
}

void FunctionLowering::deleteObject(const clang::CXXDeleteExpr *E) {
  const Location Loc = Sources.locate(E->getBeginLoc());
  const SaveAndRestore Place(Here, Loc ? Loc : Here);
  const Expr *Object = value(E->getArgument());
  const QualType T = E->getDestroyedType();
  destroy(E->isArrayForm() ? element(Object, Pool.unknown(), T) : Object, T,
          /*IsVirtual=*/true);
  CallSite Site{E->getOperatorDelete(), nullptr, Ctx.VoidTy};
  Site.Arguments.push_back({Object, Ctx.VoidPtrTy});
  Site.Declared = 1;
  invoke(Site);
  if (auto *Freed = std::get_if<Free>(&Ops->back().What);
      Freed && !T.isDestructedType() && spell(E->getArgument()))
    Freed->Call = {.Whole = spell(E),
                   .Arguments = {spell(E->getArgument())},
                   .IsPure = isPure(E->getArgument())};
}

} // namespace memshift::lowering
