//===- Calls.cpp - Calls to functions -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"
#include "llvm/Support/SaveAndRestore.h"

using clang::QualType;
using llvm::SaveAndRestore;

namespace memshift::lowering {

const Expr *FunctionLowering::spill(const Expr *Value, size_t Since,
                                    bool WithCalls) {
  auto MayChange = [&](const Op &O) {
    return anyPart(Value, [&](const Expr *Part) {
      if (Part->K != Expr::Load)
        return false;
      const Expr *Base = basesOf(Part->base()).front();
      auto IsIn = [&](const Expr *Pointer) {
        return keyOf(basesOf(Pointer).front()) == keyOf(Base);
      };
      if (const auto *Stored = O.as<Assign>())
        return Base->K == Expr::Address
                   ? IsIn(Stored->Target)
                   : keyOf(Stored->Target) == keyOf(Part->base());
      return WithCalls && O.as<Call>() &&
             (Base->K != Expr::Address ||
              !Unit.Facts.Variables[Base->Id].isAutomatic() ||
              llvm::any_of(O.call()->Arguments, IsIn));
    });
  };
  if (none_of(llvm::drop_begin(*Ops, Since), MayChange))
    return Value;
  const bool IsPointer = Value->has(Expr::IsPointer) || Value->isDerived() ||
                         Value->K == Expr::Select;
  if (!IsPointer)
    return Pool.unknown();
  const Expr *Saved = temporary();
  Ops->insert(Ops->begin() + ptrdiff_t(Since),
              {Assign{Saved, Value, /*IsDeclaration=*/true}, Here,
               Conditions > 0, Given});
  return Pool.loadPointer(Saved);
}

/// The `p` of `printf("%lx", (uintptr_t)p)`, if Argument is such a cast.
static const clang::Expr *addressPrintedBy(const clang::FunctionDecl *Callee,
                                           const clang::Expr *Argument) {
  const auto *Cast = dyn_cast<clang::CastExpr>(Argument->IgnoreParenImpCasts());
  while (Cast && Cast->getCastKind() != clang::CK_PointerToIntegral &&
         Cast->getType()->isIntegerType())
    Cast = dyn_cast<clang::CastExpr>(Cast->getSubExpr()->IgnoreParens());
  unsigned Format = 0;
  bool HasList = false;
  return Cast && Cast->getCastKind() == clang::CK_PointerToIntegral && Callee &&
                 Callee->getBuiltinID() != 0 &&
                 Callee->getASTContext().BuiltinInfo.isPrintfLike(
                     Callee->getBuiltinID(), Format, HasList)
             ? Cast->getSubExpr()
             : nullptr;
}

void FunctionLowering::addArguments(
    CallSite &Site, const clang::FunctionProtoType *Prototype,
    llvm::ArrayRef<const clang::Expr *> Arguments, bool IsOrdered) {
  const SaveAndRestore Siblings(Beside, Arguments);
  // Where the operations of each operand end. The object comes first.
  llvm::SmallVector<size_t, 8> Ends(Site.Arguments.size(), Ops->size());
  Site.Declared = Site.Arguments.size() +
                  (Prototype ? Prototype->getNumParams() : Arguments.size());
  for (const auto [I, Argument] : enumerate(Arguments)) {
    QualType T = Prototype && I < Prototype->getNumParams()
                     ? Prototype->getParamType(I)
                     : Argument->getType();
    // The __sync builtins take pointers where their prototypes say integers.
    if (T->isIntegerType() && Argument->getType()->isPointerType())
      T = Argument->getType();
    if (T->isRecordType())
      T = Ctx.getLValueReferenceType(T.withConst());
    const clang::Expr *Printed = Site.Arguments.size() >= Site.Declared
                                     ? addressPrintedBy(Site.Callee, Argument)
                                     : nullptr;
    const Expr *Value =
        Printed ? exposePrinted(evaluate(Printed)) : evaluate(Argument);
    Site.Arguments.push_back(
        {Value, T, Argument,
         Argument->isPRValue() ? Originals.lookup(Value) : nullptr});
    Ends.push_back(Ops->size());
  }
  for (size_t I = Ends.size(); I-- > 0;)
    Site.Arguments[I].Value =
        spill(Site.Arguments[I].Value, Ends[I],
              IsOrdered && Out.Text && I >= Site.HasObject);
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
  const auto *Trivial = dyn_cast<clang::CXXPseudoDestructorExpr>(Named);
  if (Trivial)
    evaluate(Trivial->getBase());
  if (Trivial || E->isUnevaluatedBuiltinCall(Ctx))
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

  launch(Site, Callee, Kernel->getConfig());
  return Pool.unknown();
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
      Unit.isLibrary(Definition) ||
      Return->getRetValue()->HasSideEffects(Ctx) ||
      clang::isLambdaCallOperator(Definition))
    return Pool.unknown();
  // Another build may return another number. Configurations judges only a host
  // function's `return` that is itself under an #if.
  if (Sources.hasConditional(Body->getSourceRange()) &&
      (Out.Runs != Function::Host ||
       !Sources.branchAround(Sources.locate(Return->getBeginLoc()),
                             Sources.cover(Body->getSourceRange()))))
    return Pool.unknown();
  const SaveAndRestore Implicit(InImplicitCode, true);
  const SaveAndRestore Own(This, Site.HasObject ? Site.Arguments.front().Value
                                                : nullptr);
  const SaveAndRestore Outer(Inlined);
  for (const auto [Parameter, Argument] :
       zip(Definition->parameters(),
           llvm::drop_begin(Site.Arguments, Site.HasObject)))
    Inlined[Parameter] = Argument.Value;
  const SaveAndRestore Inside(IsInlining, true);
  const Expr *Value = peek(Return->getRetValue());
  const bool MayRunOnHost =
      Out.Runs == Function::Host || Out.Runs == Function::HostAndDevice;
  return MayRunOnHost && !callsSettable(Site.Source) ? Value : tentative(Value);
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

/// Whether Decl is a method that objects of unrelated types have in common.
/// With one body, each tree would seem to link its nodes to those of all
/// others, and each std::function to run the functors of all others.
static bool servesAllTypes(const clang::FunctionDecl *Decl, bool IsUsersCall) {
  auto IsLink = [](const clang::ParmVarDecl *Parameter) {
    const clang::CXXRecordDecl *Node =
        Parameter->getType().getNonReferenceType()->getPointeeCXXRecordDecl();
    return Node && Node->getName() == "_Rb_tree_node_base";
  };
  const llvm::StringRef Class = classNameOf(Decl);
  return isStandard(Decl) &&
         (llvm::is_contained({"_Rb_tree_header", "_Rb_tree_node_base",
                              "_List_node_header", "_Scratch_list",
                              "_Function_base"},
                             Class) ||
          (Class == "pair" && any_of(Decl->parameters(), IsLink)) ||
          (Class == "function" && IsUsersCall));
}

Call FunctionLowering::makeCall(const CallSite &Site, const Expr *Callee) {
  Call Made{Callee};
  if (Site.IsVirtual) {
    const Expr *Object = Site.Arguments[0].Value;
    // A stream's constructor is described, and stores no table of methods.
    if (classNameOf(Site.Callee) == "basic_streambuf")
      Object =
          Pool.make({.K = Expr::Select,
                     .Operands = {Object, Pool.make({.K = Expr::Outside})}});
    Made.Callee = Pool.loadPointer(slot(Object, Expr::AnyOffset));
    Made.Method = methodKey(cast<clang::CXXMethodDecl>(Site.Callee));
  } else if (!Callee) {
    // An algorithm is called on many buffers that have nothing else in common.
    const bool TakesPointer = any_of(
        llvm::drop_begin(Site.Arguments, Site.HasObject),
        [](const CallSite::Argument &Argument) {
          return Argument.Type.getNonReferenceType()->isObjectPointerType() &&
                 Argument.Value->K != Expr::Unknown;
        });
    // With one body, each launch would seem to write the sizes of all others.
    const bool MakesSizes = isa<clang::CXXConstructorDecl>(Site.Callee) &&
                            outermostName(Site.Callee) == "dim3";
    const bool IsApart =
        ((TakesPointer || MakesSizes) && (Out.Text || passesOn(Site.Callee))) ||
        servesAllTypes(Site.Callee, bool(Out.Text));
    Made.Callee =
        Unit.function(Site.Callee, !Unit.isLibrary(Site.Callee)
                                       ? Unit.contextFor(Site.Callee, In)
                                   : IsApart ? Unit.newContext()
                                             : In);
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
  if (Site.Callee && Unit.isLibrary(Site.Callee) && !IsLibrarys)
    addStorage(Site, Made);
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
  // The implicit call for an array stands for one on each of its elements.
  if (llvm::isa_and_present<clang::CXXDestructorDecl>(Site.Callee) &&
      !Site.Source && Site.Arguments[0].Value->K == Expr::Index &&
      Site.Arguments[0].Value->Operands[1]->K == Expr::Unknown) {
    repeat([&] { dispatch(Site, Callee); });
    return Pool.unknown();
  }
  const Expr *Returned = dispatch(Site, Callee);
  if (Returned->K == Expr::Unknown && Unit.isPointer(Site.ResultType))
    Returned = Pool.make({.K = Expr::Outside});
  if (Site.Callee && Site.Callee->isNoReturn())
    emit(Event{Event::Exit,
               Site.Arguments.empty() ? nullptr : Site.Arguments[0].Value});
  return Returned;
}

/// Whether Class is what `memshift::captureIn` makes of a variable, or its
/// base.
static bool marksCapture(const clang::CXXRecordDecl *Class) {
  return (Class->getName() == "Captured" ||
          Class->getName() == "CaptureHook") &&
         outermostName(Class) == "memshift";
}

/// Constructor, or null if it only copies bytes. The mark of a capture does
/// nothing that the program can see, so it stands for what it holds.
static const clang::CXXConstructorDecl *
withoutMarks(const clang::CXXConstructorDecl *Constructor) {
  const clang::CXXRecordDecl *Class = Constructor->getParent();
  const auto *Defined = dyn_cast_if_present<clang::CXXConstructorDecl>(
      Constructor->getDefinition());
  if (Constructor->isTrivial())
    return nullptr;
  if (!Defined || !Defined->isCopyOrMoveConstructor() ||
      Class->isDynamicClass() ||
      !(Defined->isDefaulted() || marksCapture(Class)))
    return Constructor;
  for (const clang::CXXCtorInitializer *Init : Defined->inits()) {
    const clang::Expr *Part = Init->getInit()->IgnoreImplicit();
    while (const auto *Each = dyn_cast<clang::ArrayInitLoopExpr>(Part))
      Part = Each->getSubExpr()->IgnoreImplicit();
    const auto *Made = dyn_cast<clang::CXXConstructExpr>(Part);
    if (const auto *Own = Made ? withoutMarks(Made->getConstructor()) : nullptr)
      return marksCapture(Class) ? Own : Constructor;
  }
  return nullptr;
}

const Expr *FunctionLowering::dispatch(const CallSite &Site,
                                       const Expr *Callee) {
  const clang::FunctionDecl *Decl = Site.Callee;
  if (llvm::isa_and_present<clang::CXXDestructorDecl>(Decl) &&
      Decl->isTrivial())
    return Pool.unknown();
  if (const auto *Destructor =
          dyn_cast_if_present<clang::CXXDestructorDecl>(Decl);
      Destructor && marksCapture(Destructor->getParent())) {
    destroy(Site.Arguments[0].Value,
            Destructor->getParent()->field_begin()->getType());
    return Pool.unknown();
  }
  if (const auto *Written =
          dyn_cast_if_present<clang::CXXConstructorDecl>(Decl);
      Written && !Written->isTrivial() && withoutMarks(Written) != Written) {
    CallSite Inner = Site;
    Inner.Callee = withoutMarks(Written);
    if (Inner.Callee)
      return dispatch(Inner, Callee);
    copyObject(Site.Arguments[0].Value, Site.Arguments[1].Value,
               Written->getFunctionObjectParameterType(), nullptr,
               Site.Arguments[1].Source);
    return Pool.unknown();
  }
  if (Decl && !Site.IsVirtual && Unit.isLibrary(Decl)) {
    auto CheckThrow = [&] {
      const auto *Prototype =
          Decl->getType()->getAs<clang::FunctionProtoType>();
      if (!Decl->isExternC() && Prototype && !Prototype->isNothrow() &&
          Out.Runs == Function::Host && targetOf(Decl) != Function::Device)
        mayThrow();
    };
    if (const auto *Roles = Unit.descriptionOf(Decl);
        Roles && !Site.HasObject) {
      CheckThrow();
      return callDescribed(Site, *Roles);
    }
    if (const Expr *Described = describeStandard(Site))
      return Described;
    if (const api::Match Known = identify(Site); Known.Found) {
      // The vendors' wrappers and the runtime report by their status.
      if (!Known.Found->Name.starts_with("gpu") &&
          !Known.Found->Name.starts_with("memshift"))
        CheckThrow();
      return callKnown(Site, Known);
    }
    if (!Decl->hasBody())
      CheckThrow();
    const bool CarriesPointers =
        !Unit.pointerSlots(Site.ResultType).empty() ||
        any_of(Site.Arguments, [&](const CallSite::Argument &Argument) {
          return Unit.isPointer(Argument.Type) &&
                 Argument.Value->K != Expr::Unknown;
        });
    if (!CarriesPointers && Unit.userClassesIn(Decl).empty()) {
      if (Decl->hasBody() && targetOf(Decl) == Function::Host)
        CheckThrow();
      if (Decl->isConstexpr() || Decl->hasAttr<clang::ConstAttr>())
        return Pool.unknown();
      // An inline function of an unknown library shows what it does.
      if (Event Effects = Unit.effectsOf(Decl);
          !Effects.IsOpaque || !Unit.hasReadableBody(Decl)) {
        emit(std::move(Effects));
        return Pool.unknown();
      }
    }
    if (!Unit.hasReadableBody(Decl)) {
      const Expr *Node = linkNodes(Site);
      return Node ? Node : callUnseenLibrary(Site);
    }
    // What it does under __CUDA_ARCH__ is missing from its body.
    if (targetOf(Decl) != Function::Host && Out.Text && !isStandard(Decl) &&
        !isPortableStandard(Decl))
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
  else if (T->isCharType() || T->isStdByteType())
    emit(Access{Argument.Value, How, nullptr, Access::Numbers});
  else
    emit(Access{Argument.Value, How, nullptr, Access::Objects});
  if (Argument.Type->isReferenceType() && T->isIntegerType() && writes(How))
    store(Argument.Value, T, Pool.unknown());
  for (const int64_t Slot : Unit.pointerSlots(T))
    emit(Access{Pool.loadPointer(slot(Argument.Value, Slot)), Mode::Write,
                nullptr, Access::Objects});
}

llvm::SmallVector<const clang::FunctionDecl *>
usedMethods(const clang::CXXRecordDecl *Class) {
  llvm::SmallVector<const clang::FunctionDecl *> Methods;
  for (const clang::Decl *Member : Class->decls())
    if (const auto *Generic = dyn_cast<clang::FunctionTemplateDecl>(Member))
      append_range(Methods, Generic->specializations());
    else if (const auto *Method = dyn_cast<clang::FunctionDecl>(Member))
      Methods.push_back(Method);
  erase_if(Methods, [](const clang::FunctionDecl *Method) {
    return !Method->isUsed() || Method->isTrivial();
  });
  return Methods;
}

std::string FunctionLowering::unknownEffect(const CallSite &Site) {
  return "is passed to '" + Site.Callee->getNameAsString() +
         "', whose effect is not known";
}

Escape FunctionLowering::needsDevice(const CallSite &Site,
                                     const CallSite::Argument &Argument) {
  return {.Pointer = Argument.Value,
          .Reason = "is passed to '" + Site.Callee->getNameAsString() +
                    "', which is made for device memory",
          .IsShallow = true,
          .NeedsDeviceMemory = true};
}

const Expr *FunctionLowering::callUnseenLibrary(const CallSite &Site) {
  emit(Unit.effectsOf(Site.Callee));
  const std::string Reason = unknownEffect(Site);
  for (const clang::CXXRecordDecl *Class : Unit.userClassesIn(Site.Callee))
    for (const clang::FunctionDecl *Method : usedMethods(Class))
      emit(Escape{Unit.function(Method), Reason});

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
      emit(Escape{.Pointer = Argument.Value,
                  .Reason = Reason,
                  .IsShallow = IsFlat,
                  .SuggestedConfig =
                      IsOnDevice ? "" : Unit.remedyFor(Site.Callee)});
    if (!IsKept || IsFlat)
      assumeUsed(Argument);
  }
  const Expr *Outside = Pool.make({.K = Expr::Outside});
  if (Site.Destination)
    for (const int64_t Slot : Unit.pointerSlots(Site.ResultType))
      emit(Assign{slot(Site.Destination, Slot), Outside});
  return Unit.isPointer(Site.ResultType) ? Outside : Pool.unknown();
}

} // namespace memshift::lowering
