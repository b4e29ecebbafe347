//===- Libraries.cpp - Calls to libraries that use the device -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "Frontend/Lowering/ThrustSystems.h"

using clang::QualType;
using memshift::api::Role;

namespace memshift::lowering {

llvm::SmallVector<const clang::FunctionDecl *>
callOperators(const clang::CXXRecordDecl *Class) {
  llvm::SmallVector<const clang::FunctionDecl *> Found = usedMethods(Class);
  erase_if(Found, [](const clang::FunctionDecl *Method) {
    return Method->getOverloadedOperator() != clang::OO_Call;
  });
  return Found;
}

/// Whether a functor of the call takes a reference, and so may write the input.
static bool mayWriteInput(const UnitLowering &Unit,
                          const clang::FunctionDecl *Callee) {
  for (const clang::CXXRecordDecl *Class : Unit.userClassesIn(Callee))
    for (const clang::FunctionDecl *Run : callOperators(Class))
      for (const clang::ParmVarDecl *Taken : Run->parameters())
        if (Taken->getType()->isReferenceType() &&
            !Taken->getType()->getPointeeType().isConstQualified())
          return true;
  return false;
}

/// A library's call of one of the user's operators, with unknown arguments.
static Call callOf(UnitLowering &Unit, const clang::FunctionDecl *Operator) {
  Call Run{Unit.function(Operator)};
  Run.Arguments.assign(Operator->getNumParams() +
                           Operator->getReturnType()->isRecordType() +
                           Operator->isCXXInstanceMember(),
                       Unit.Pool.unknown());
  return Run;
}

static Launch launchOf(ExprPool &Pool, Call Run, const Stream &On) {
  const Expr *Any = Pool.unknown();
  std::vector<Operand> Operands(Run.Arguments.size(), {Any});
  return {.Kernel = std::move(Run),
          .On = On,
          .Grid = {Any, Any, Any},
          .Block = {Any, Any, Any},
          .Operands = std::move(Operands),
          .IsFunctor = true};
}

/// The calls that a template may make on one side to the operators of its
/// elements. No argument leads to these, but they may use global buffers.
static std::vector<Call> impliedCalls(UnitLowering &Unit,
                                      const clang::FunctionDecl *Callee,
                                      bool IsDevices) {
  std::vector<Call> Calls;
  for (const clang::CXXRecordDecl *Class : Unit.userClassesIn(Callee))
    for (const clang::FunctionDecl *Operator :
         impliedOperators(Class, Unit.Sources))
      if (targetOf(Operator) != (IsDevices ? Function::Host : Function::Device))
        Calls.push_back(callOf(Unit, Operator));
  return Calls;
}

static bool isObject(const clang::Expr *E) {
  return E && E->isPRValue() && E->getType()->isRecordType();
}

/// Whether an argument of type T can have the role. A handle is an integer in
/// one library and a `void *` in another.
static bool canHave(const UnitLowering &Unit, QualType T, api::Argument Role) {
  if (Role == api::OnStream)
    return T->isPointerType();
  return Role == api::Unlisted || Role == api::Ignored || Role == api::Handle ||
         Unit.isPointer(T);
}

/// The overload of Row that Callee is. Another release of the library may have
/// one that the row does not know.
static std::optional<api::Signature>
signatureOf(const UnitLowering &Unit, const clang::FunctionDecl *Callee,
            const api::Row &Row) {
  llvm::ArrayRef<clang::ParmVarDecl *> Parameters = Callee->parameters();
  // hipCUB and the older CUB end each call with a flag for debugging.
  if (!Parameters.empty() && Parameters.back()->getType()->isBooleanType())
    Parameters.consume_back();
  if (Row.Signatures.empty())
    return api::Signature(Parameters.size(), Row.Rest);
  std::optional<api::Signature> Roles = Row.signature(Parameters.size());
  if (Roles && !all_of(zip_equal(Parameters, *Roles), [&](const auto &Pair) {
        const QualType T = std::get<0>(Pair)->getType();
        return T->isRecordType() ? std::get<1>(Pair) != api::OnStream
                                 : canHave(Unit, T, std::get<1>(Pair));
      }))
    return std::nullopt;
  return Roles;
}

/// Whether a call that sets something in a library may set the pointer mode to
/// the device's. Mode and Attribute are null if the call has no such argument.
static bool maySwitch(const Expr *Mode, const clang::Expr *Attribute) {
  // 0 is the mode in which scalars are on the host.
  if (Mode)
    return constantValue(Mode) != 0;
  // The attribute's number differs between vendors and kinds of descriptor.
  const auto *Name = dyn_cast_if_present<clang::DeclRefExpr>(
      Attribute ? Attribute->IgnoreParenImpCasts() : nullptr);
  return !Name || !isa<clang::EnumConstantDecl>(Name->getDecl()) ||
         Name->getDecl()->getName().ends_with("_DESC_POINTER_MODE");
}

const Expr *FunctionLowering::streamOfHandle(const CallSite &Site,
                                             const api::Row &Row) {
  // It is kept beside the handle.
  const Expr *Handle = Row.Signatures.empty()
                           ? Site.with(Row, api::Handle).Value
                           : Site.Arguments.front().Value;
  return Handle && Handle->K == Expr::Load ? slot(Handle->base(), FarOffset)
                                           : nullptr;
}

void FunctionLowering::giveObject(const CallSite &Site,
                                  const CallSite::Argument &Argument,
                                  bool IsDevices, Mode How, LibraryCall &Work) {
  const clang::CXXRecordDecl *Class = Argument.Type->getPointeeCXXRecordDecl();
  const Operand Given = operand(Argument, How);
  const auto Operators = Sources.isUserCode(Class->getLocation())
                             ? callOperators(Class)
                             : llvm::SmallVector<const clang::FunctionDecl *>();
  for (const clang::FunctionDecl *Operator : Operators) {
    Call Run = callOf(Unit, Operator);
    const bool HasObject = Operator->isCXXInstanceMember();
    if (HasObject)
      Run.Arguments.back() = Argument.Value;
    if (!IsDevices) {
      emit(std::move(Run));
      continue;
    }
    Launch Started = launchOf(Pool, std::move(Run), Work.On);
    if (HasObject)
      Started.Operands.back() = Given;
    emit(std::move(Started));
  }
  if (!Operators.empty() || Given.Type == NoId)
    return;
  if (IsDevices && Unit.Facts.Types[Given.Type].K == DataType::OpaqueWrapper)
    Work.Operands.push_back(Given);
  else
    for (const int64_t Slot :
         Unit.pointerSlots(Argument.Type->getPointeeType()))
      emit(Escape{Pool.loadPointer(slot(Argument.Value, Slot)),
                  unknownEffect(Site)});
}

void FunctionLowering::give(const CallSite &Site,
                            const CallSite::Argument &Argument,
                            api::Argument Role, LibraryCall &Work) {
  if (!Unit.isPointer(Argument.Type) || Role == api::Ignored ||
      Role == api::Handle || Role == api::OnStream)
    return;
  if (Role == api::Unlisted)
    return emit(Escape{Argument.Value, unknownEffect(Site)});
  const bool IsDevices = isOnDevice(Role);
  if (isObject(Argument.Source))
    return giveObject(Site, Argument, IsDevices,
                      Role == api::DeviceRead ? Mode::Read : Mode::Write, Work);

  const QualType T = Argument.Type->getPointeeType();
  Mode How = modeOf(Role);
  if (Role == api::Used || Role == api::DeviceUsed)
    How = T.isConstQualified() ? Mode::Read : Mode::Write;
  const bool IsDescriptor =
      Role == api::DescriptorRead || Role == api::DescriptorWritten;
  const bool IsTable = Role == api::TableRead || Role == api::TableWritten;
  // Only a table is known to be followed and not copied or changed, and only
  // the tracked runtime follows it.
  const Escape Unknown{Argument.Value, unknownEffect(Site)};
  if (IsDescriptor || (IsTable && !Unit.pointerSlots(T).empty()))
    emitFor(TrackedMemory::Explicit, Unknown);
  else if (T->isFunctionType() || !Unit.pointerSlots(T).empty())
    emit(Unknown);
  if (IsDescriptor)
    return Work.Operands.push_back({Pool.loadPointer(slot(Argument.Value, 0)),
                                    How, NoId, spell(Argument.Source),
                                    Operand::Described});
  if (Argument.Type->isReferenceType())
    assumeUsed(Argument);
  else if (IsDevices)
    Work.Operands.push_back(operand(Argument, How));
  else
    emit(Access{Argument.Value, How, nullptr,
                T->isVoidType() ? Access::Raw : Access::Numbers});
}

const Expr *FunctionLowering::finish(const CallSite &Site, LibraryCall Work) {
  Work.Name = Site.Callee->getNameAsString();
  Work.IsPure = textOf(Site, Vendor::Cuda).IsPure;
  emit(Event{.LibraryName = Work.Name});
  const bool UsesDevice = !Work.Operands.empty() || Work.On.Value;
  if (UsesDevice)
    emit(std::move(Work));
  return Pool.unknown();
}

const Expr *
FunctionLowering::callDescribed(const CallSite &Site,
                                llvm::ArrayRef<api::Argument> Roles) {
  LibraryCall Work{.On = {.IsDefault = false}};
  for (const auto [Argument, Role] : zip(Site.Arguments, Roles))
    give(Site, Argument, Role, Work);
  if (!Work.Operands.empty())
    Work.On.Value = Pool.unknown();
  finish(Site, std::move(Work));
  emit(Event{.MayWait = true});
  if (Unit.pointerSlots(Site.ResultType).empty())
    return Pool.unknown();
  // The description does not say where the result points.
  return callUnseenLibrary(Site);
}

const Expr *FunctionLowering::offload(const CallSite &Site,
                                      const api::Row &Row) {
  const std::optional<api::Signature> Roles =
      signatureOf(Unit, Site.Callee, Row);
  if (!Roles)
    return callUnseenLibrary(Site);
  LibraryCall Work{.Blocks = Row.Does == Role::BlockingOffload};
  if (any_of(*Roles, api::isOnDevice) && !Row.UsesDefaultStream)
    Work.On = {.IsDefault = false, .Value = Pool.unknown()};
  for (const auto [Argument, Role] : zip(Site.Arguments, *Roles))
    if (Role == api::OnStream)
      Work.On = stream(Argument);
    else if (Role == api::Handle && Work.On.Value)
      if (const Expr *Kept = streamOfHandle(Site, Row))
        Work.On.Value = load(Kept, Ctx.getSizeType());

  const std::string Name = Site.Callee->getNameAsString();
  const bool MayWriteInput = mayWriteInput(Unit, Site.Callee);
  for (const auto [Argument, Role] : zip(Site.Arguments, *Roles)) {
    const bool IsWritten =
        (Role == api::Unlisted && isObject(Argument.Source)) ||
        (Role == api::DeviceRead && MayWriteInput);
    give(Site, Argument, IsWritten ? api::DeviceUsed : Role, Work);
    if (Role == api::ScalarRead || Role == api::ScalarWritten ||
        Role == api::Generated)
      emit(Escape{.Pointer = Argument.Value,
                  .Reason = "is passed to '" + Name +
                            "', which the program may tell to look for it on "
                            "either side",
                  .IsShallow = true,
                  .Library = api::libraryOf(Name).str()});
    if (Name.starts_with("nccl") && Unit.isPointer(Argument.Type))
      emitFor(TrackedMemory::Explicit, needsDevice(Site, Argument));
    // Only MPI's rows have no signature.
    if (Row.Signatures.empty() && Unit.isPointer(Argument.Type))
      emitFor(TrackedMemory::Explicit,
              Escape{Argument.Value,
                     "is passed to '" + Name +
                         "', which may not take managed memory",
                     /*IsShallow=*/true});
  }
  for (Call &Run : impliedCalls(Unit, Site.Callee, /*IsDevices=*/true))
    emit(launchOf(Pool, std::move(Run), Work.On));
  return finish(Site, std::move(Work));
}

const Expr *FunctionLowering::algorithm(const CallSite &Site,
                                        const api::Row &Row) {
  const ThrustPolicy Chosen = policyOf(Site.Callee);
  const auto Overrides = overridesFor(Chosen, Site.Callee, Sources);
  for (const clang::FunctionDecl *Override : Overrides)
    emit(Escape{Unit.function(Override), unknownEffect(Site)});
  if (!Chosen.Side || !Overrides.empty())
    return callUnseenLibrary(Site);

  llvm::ArrayRef<CallSite::Argument> Arguments = Site.Arguments;
  const bool HasPolicy = Chosen.IsArgument;
  if (HasPolicy)
    Arguments.consume_front();
  auto IsDeviceIterator = [](const CallSite::Argument &Argument) {
    return isDeviceIterator(Argument.Type.getNonReferenceType());
  };
  // With no policy, a copy may have one end on each side.
  const bool IsDevices = Chosen.Side == Memory::Device ||
                         (!HasPolicy && any_of(Arguments, IsDeviceIterator));
  LibraryCall Work{.Blocks = Chosen.Blocks};
  if (IsDevices && HasPolicy && !Chosen.UsesDefaultStream)
    Work.On = {.IsDefault = false, .Value = Pool.unknown()};
  const bool MayWriteInput = mayWriteInput(Unit, Site.Callee);

  Expr Returned{.K = Expr::Select};
  for (const auto [I, Argument] : enumerate(Arguments)) {
    const bool IsRaw = Argument.Type->isPointerType();
    const bool IsInput = I < Row.Arguments.size() &&
                         Row.Arguments[I] == api::Read && !MayWriteInput;
    const bool IsFunctor =
        Argument.Type->getPointeeCXXRecordDecl() &&
        Sources.isUserCode(
            Argument.Type->getPointeeCXXRecordDecl()->getLocation());
    if (IsDevices && (HasPolicy || IsFunctor || IsDeviceIterator(Argument)))
      give(Site, Argument, IsInput ? api::DeviceRead : api::DeviceUsed, Work);
    else
      give(Site, Argument, IsInput ? api::Read : api::Used, Work);
    if (IsRaw)
      Returned.Operands.push_back(Argument.Value);
  }
  for (Call &Run : impliedCalls(Unit, Site.Callee, IsDevices))
    if (IsDevices)
      emit(launchOf(Pool, std::move(Run), Work.On));
    else
      emit(std::move(Run));
  const bool IsUsed = Site.Source != Discarded;
  if (IsUsed && Site.ResultType->isPointerType() && HasPolicy && IsDevices)
    Work.Returning = spell(Site.Source);
  const bool IsLost = IsUsed && HasPolicy && IsDevices && !Work.Returning &&
                      !Unit.pointerSlots(Site.ResultType).empty();
  const bool Waits = Work.Blocks && IsDevices;
  finish(Site, std::move(Work));
  emit(Event{.MayWait = Waits});

  const Expr *Inside =
      element(Pool.make(std::move(Returned)), Pool.unknown(), Ctx.CharTy);
  if (IsLost)
    emit(Escape{Inside, "is passed to '" + Site.Callee->getNameAsString() +
                            "', which returns pointers into it"});
  if (Site.Destination) {
    adapt(Site, Site.Destination, /*Lends=*/false);
    emit(Assign{slot(Site.Destination, Expr::AnyOffset), Inside});
  }
  return Unit.isPointer(Site.ResultType) ? Inside : Pool.unknown();
}

void FunctionLowering::adapt(const CallSite &Site, const Expr *Result,
                             bool Lends) {
  const Expr *Slot = slot(Result, Expr::AnyOffset);
  for (const CallSite::Argument &Argument : Site.Arguments) {
    if (!Unit.isPointer(Argument.Type) || Argument.Value == Result)
      continue;
    const QualType T = Argument.Type.getNonReferenceType();
    const TypeId Type = Unit.typeOf(T);
    // `first + n` takes its iterator by a base class that has no fields.
    const clang::CXXRecordDecl *Class = T->getAsCXXRecordDecl();
    if (Type != NoId ? Unit.Facts.Types[Type].K == DataType::OpaqueWrapper
                     : Class && Class->hasDefinition() && Class->isEmpty()) {
      emit(Assign{Slot,
                  Pool.loadPointer(slot(Argument.Value, Expr::AnyOffset))});
    } else if (Lends && Argument.Type->isPointerType() &&
               Unit.pointerSlots(T->getPointeeType()).empty()) {
      emit(Assign{Slot, Argument.Value});
      lend({operand(Argument, Mode::None), {Slot}});
    } else if (Lends && Argument.Source && T->isPointerType()) {
      const Expr *Value = load(Argument.Value, T);
      touch(Argument.Value, T, Mode::Read, Argument.Source);
      emit(Assign{Slot, Value});
      lend({{Value, Mode::None, Type, spell(Argument.Source)}, {Slot}});
    } else if (Lends && Type != NoId) {
      emit(Escape{Argument.Value, unknownEffect(Site)});
    } else if (Lends && Argument.Type->isReferenceType()) {
      touch(Argument.Value, T, Mode::Read, Argument.Source);
    }
  }
  if (Lends)
    for (const clang::CXXRecordDecl *Class : Unit.userClassesIn(Site.Callee))
      for (const clang::FunctionDecl *Operator : callOperators(Class))
        emit(Escape{Unit.function(Operator), unknownEffect(Site)});
}

/// A descriptor is taken to be an object that holds pointers to its arrays.
void FunctionLowering::describe(const CallSite &Site) {
  const CallSite::Argument &First = Site.Arguments.front();
  const Expr *Descriptor = First.Value;
  if (First.Type->getPointeeType()->isPointerType()) {
    Descriptor = Pool.address(Unit.newVariable(Variable::Allocated, Self));
    emit(Assign{First.Value, Descriptor});
  }
  LibraryCall Work;
  for (const CallSite::Argument &Argument : llvm::drop_begin(Site.Arguments))
    if (Unit.isPointer(Argument.Type)) {
      emit(Assign{slot(Descriptor, 0), Argument.Value});
      Work.Operands.push_back(
          {Argument.Value, Mode::None, NoId,
           isPure(First.Source) ? spell(First.Source) : Spelling(),
           Operand::Kept});
    }
  finish(Site, std::move(Work));
}

const Expr *FunctionLowering::callLibrary(const CallSite &Site,
                                          const api::Row &Row) {
  // to-managed and pitch do not follow a pointer into an iterator, a functor or
  // a descriptor.
  if (llvm::is_contained({Role::Algorithm, Role::Adaptor, Role::Describe},
                         Row.Does)) {
    auto Expose = [&](const Expr *Pointer) {
      emitFor(TrackedMemory::Explicit, Escape{Pointer, unknownEffect(Site)});
    };
    for (const clang::CXXRecordDecl *Class : Unit.userClassesIn(Site.Callee))
      for (const clang::FunctionDecl *Method : usedMethods(Class))
        Expose(Unit.function(Method));
    for (const CallSite::Argument &Argument : Site.Arguments)
      if (Unit.isPointer(Argument.Type) &&
          (Row.Does != Role::Algorithm || !Argument.Type->isPointerType() ||
           isObject(Argument.Source)))
        Expose(Argument.Value);
  }
  switch (Row.Does) {
  case Role::Algorithm:
    return algorithm(Site, Row);
  case Role::Adaptor:
    if (isa<clang::CXXConstructorDecl>(Site.Callee))
      adapt(Site, Site.Arguments.front().Value, /*Lends=*/true);
    else if (Site.Destination)
      adapt(Site, Site.Destination, /*Lends=*/true);
    else if (Unit.isPointer(Site.ResultType))
      return callUnseenLibrary(Site);
    break;
  case Role::Describe:
    if (!signatureOf(Unit, Site.Callee, Row))
      return callUnseenLibrary(Site);
    describe(Site);
    break;
  case Role::SetStream:
    if (const Expr *Kept = streamOfHandle(Site, Row))
      emit(Assign{Kept, Site.with(Row, api::OnStream).Value});
    break;
  case Role::SwitchSide:
    if (maySwitch(Site.with(Row, api::Value).Value,
                  Site.with(Row, api::Attribute).Source))
      Unit.Facts.Switched.emplace(api::libraryOf(Site.Callee->getName()));
    accessArguments(Site, Row);
    emit(Event{.Value = Site.with(Row, api::Value).Value,
               .LibraryName = Site.Callee->getNameAsString()});
    break;
  default:
    return offload(Site, Row);
  }
  return Pool.unknown();
}

} // namespace memshift::lowering
