//===- Libraries.cpp - Calls to libraries that use the device -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"

using clang::QualType;
using llvm::StringRef;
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

/// Whether the full name of the type of E has Word in it.
static bool hasInType(const clang::Expr *E, StringRef Word) {
  return E && StringRef(E->IgnoreParenImpCasts()
                            ->getType()
                            .getCanonicalType()
                            .getAsString())
                  .contains(Word);
}

/// The side that an iterator of type T is for, unless it suits either or is no
/// iterator.
static std::optional<Memory> sideOfIterator(QualType T) {
  const clang::CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition())
    return T->isObjectPointerType() ? std::optional(Memory::Host)
                                    : std::nullopt;
  if (const auto *Facade =
          dyn_cast<clang::ClassTemplateSpecializationDecl>(Class);
      Facade && Facade->getName() == "iterator_facade") {
    const std::string System =
        Facade->getTemplateArgs()[2].getAsType().getAsString();
    if (StringRef(System).contains("any_system"))
      return std::nullopt;
    return StringRef(System).contains("cuda_cub") ||
                   StringRef(System).contains("hip_rocprim")
               ? Memory::Device
               : Memory::Host;
  }
  for (const clang::CXXBaseSpecifier &Base : Class->bases())
    if (const std::optional<Memory> Side = sideOfIterator(Base.getType()))
      return Side;
  return isStandard(Class) && Class->getName().contains("iterator")
             ? std::optional(Memory::Host)
             : std::nullopt;
}

const Expr *FunctionLowering::streamOfHandle(const CallSite &Site,
                                             const api::Row &Row) {
  // It is kept beside the handle, in a field that no real object has.
  static constexpr int64_t Beside = 1 << 30;
  const Expr *Handle = Site.with(Row, api::Handle).Value;
  return Handle && Handle->K == Expr::Load ? slot(Handle->base(), Beside)
                                           : nullptr;
}

void FunctionLowering::giveObject(const CallSite &Site,
                                  const CallSite::Argument &Argument,
                                  bool IsDevices, Mode How, Offload &Work) {
  const clang::CXXRecordDecl *Class = Argument.Type->getPointeeCXXRecordDecl();
  const Operand Given = operand(Argument, How);
  const auto Operators = Sources.isUserCode(Class->getLocation())
                             ? callOperators(Class)
                             : llvm::SmallVector<const clang::FunctionDecl *>();
  for (const clang::FunctionDecl *Operator : Operators) {
    Call Run{Unit.function(Operator)};
    Run.Arguments.assign(Operator->getNumParams() +
                             Operator->getReturnType()->isRecordType(),
                         Pool.unknown());
    std::vector<Operand> Operands(Run.Arguments.size(), {Pool.unknown()});
    Run.Arguments.push_back(Argument.Value);
    Operands.push_back(Given);
    const Expr *Any = Pool.unknown();
    if (IsDevices)
      emit(Launch{.Kernel = std::move(Run),
                  .On = Work.On,
                  .Grid = {Any, Any, Any},
                  .Block = {Any, Any, Any},
                  .Operands = std::move(Operands),
                  .IsFunctor = true});
    else
      emit(std::move(Run));
  }
  if (!Operators.empty() || Given.Type == NoId)
    return;
  if (IsDevices && Unit.Facts.Types[Given.Type].K == DataType::Borrower)
    Work.Operands.push_back(Given);
  else
    for (const int64_t Slot :
         Unit.pointerSlots(Argument.Type->getPointeeType()))
      emit(Escape{Pool.loadPointer(slot(Argument.Value, Slot)),
                  unknownEffect(Site)});
}

void FunctionLowering::give(const CallSite &Site,
                            const CallSite::Argument &Argument,
                            api::Argument Role, Offload &Work) {
  if (!Unit.isPointer(Argument.Type) || Role == api::Ignored ||
      Role == api::Handle)
    return;
  const bool IsDevices = Role >= api::DeviceRead && Role <= api::DeviceUsed;
  QualType T = Argument.Type->getPointeeType();
  const bool IsDescriptor = api::isDescriptor(Argument.Type.getAsString());
  const bool IsTable = T->isPointerType() && !IsDescriptor;
  Mode How = modeOf(Role);
  if (How == Mode::None)
    How = (IsTable ? T->getPointeeType() : T).isConstQualified() ? Mode::Read
                                                                 : Mode::Write;
  if (Argument.Source && Argument.Source->isPRValue() &&
      Argument.Source->getType()->isRecordType())
    return giveObject(Site, Argument, IsDevices,
                      Role == api::DeviceRead ? Mode::Read : Mode::Write, Work);
  if (IsDescriptor && IsDevices && Unit.Facts.Tracks == Focus::Managed)
    return Work.Operands.push_back({Pool.loadPointer(slot(Argument.Value, 0)),
                                    How, NoId, spell(Argument.Source),
                                    Operand::Described});

  // A library may follow a table of pointers, but cannot be shown a record's.
  if (IsDescriptor || T->isFunctionType() ||
      (!Unit.pointerSlots(T).empty() &&
       !(IsTable && IsDevices && T.isConstQualified() &&
         Unit.Facts.Tracks == Focus::Managed)))
    emit(Escape{Argument.Value, unknownEffect(Site)});
  if (Argument.Type->isReferenceType())
    assumeUsed(Argument);
  else if (IsDevices)
    Work.Operands.push_back(operand(Argument, How));
  else
    emit(Access{Argument.Value, How, nullptr,
                T->isVoidType() ? Access::Raw : Access::Numbers});
}

const Expr *FunctionLowering::finish(const CallSite &Site, Offload Work) {
  Work.Name = Site.Callee->getNameAsString();
  Work.IsPure = textOf(Site, Vendor::Cuda).IsPure;
  // A call that asks for the size of its workspace touches no array.
  if (StringRef(Work.Name).contains("ufferSize"))
    for (Operand &Given : Work.Operands)
      Given.How = Mode::None;
  emit(Event{});
  const bool UsesDevice = !Work.Operands.empty() || Work.On.Value;
  if (UsesDevice)
    emit(std::move(Work));
  return Pool.unknown();
}

const Expr *
FunctionLowering::callDescribed(const CallSite &Site,
                                llvm::ArrayRef<api::Argument> Roles) {
  Offload Work{.On = {.IsDefault = false}};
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
  Offload Work{.Blocks = Row.Does == Role::BlockingOffload};
  const std::string Name = Site.Callee->getNameAsString();
  if (llvm::is_contained(Row.Arguments, api::Handle)) {
    const Expr *Kept = streamOfHandle(Site, Row);
    Work.On = {.IsDefault = false,
               .Value = Kept ? load(Kept, Ctx.getSizeType()) : Pool.unknown()};
  }
  for (const CallSite::Argument &Argument : Site.Arguments)
    if (StringRef(Argument.Type.getAsString()).ends_with("Stream_t"))
      Work.On = stream(Argument);

  for (const auto [I, Argument, Parameter] :
       enumerate(Site.Arguments, Site.Callee->parameters())) {
    api::Argument Role =
        I < Row.Arguments.size() ? Row.Arguments[I] : api::Ignored;
    const bool IsScalar = api::isHostParameter(Name, Parameter->getName());
    if (Role == api::Ignored && Row.Rest == api::DeviceUsed)
      Role = IsScalar                                ? api::Used
             : Parameter->getName().ends_with("_in") ? api::DeviceRead
                                                     : api::DeviceUsed;
    give(Site, Argument, Role == api::Ignored ? Row.Rest : Role, Work);
    const StringRef Library = api::libraryOf(Name);
    if (Unit.isPointer(Argument.Type) && (IsScalar || Library == "rand") &&
        !Library.empty())
      emit(Escape{.Pointer = Argument.Value,
                  .Reason = "is passed to '" + Name +
                            "', which the program may tell to look for it on "
                            "either side",
                  .IsShallow = true,
                  .Library = Library.str()});
  }
  return finish(Site, std::move(Work));
}

const Expr *FunctionLowering::algorithm(const CallSite &Site,
                                        const api::Row &Row) {
  llvm::ArrayRef<CallSite::Argument> Arguments = Site.Arguments;
  const clang::Expr *Policy = StringRef(Arguments.front().Type.getAsString())
                                      .contains("execution_policy")
                                  ? Arguments.consume_front().Source
                                  : nullptr;
  auto IsFor = [](const CallSite::Argument &Argument, Memory Side) {
    return sideOfIterator(Argument.Type.getNonReferenceType()) == Side;
  };
  auto AnyFor = [&](Memory Side) {
    return any_of(Arguments, [&](const CallSite::Argument &Argument) {
      return IsFor(Argument, Side);
    });
  };
  // With no policy, the iterators choose: a raw pointer means the host.
  const bool IsDevices =
      Policy ? hasInType(Policy, "cuda_cub") || hasInType(Policy, "hip_rocprim")
             : AnyFor(Memory::Device) || !AnyFor(Memory::Host);
  Offload Work{.Blocks = !hasInType(Policy, "nosync")};
  if (hasInType(Policy, "stream"))
    Work.On = {.IsDefault = false, .Value = Pool.unknown()};
  // A functor that takes a reference may write the input.
  const bool MayWriteInput = any_of(
      Unit.userClassesIn(Site.Callee), [](const clang::CXXRecordDecl *Class) {
        return any_of(callOperators(Class), [](const clang::FunctionDecl *Run) {
          return any_of(Run->parameters(), [](const clang::ParmVarDecl *Taken) {
            return Taken->getType()->isReferenceType() &&
                   !Taken->getType()->getPointeeType().isConstQualified();
          });
        });
      });

  Expr Returned{.K = Expr::Select};
  for (const auto [I, Argument] : enumerate(Arguments)) {
    const bool IsRaw = Argument.Type->isPointerType();
    const bool IsInput = I < Row.Arguments.size() &&
                         Row.Arguments[I] == api::Read && !MayWriteInput;
    const bool IsFunctor =
        Argument.Type->getPointeeCXXRecordDecl() &&
        Sources.isUserCode(
            Argument.Type->getPointeeCXXRecordDecl()->getLocation());
    if (IsDevices && (Policy || IsFunctor || IsFor(Argument, Memory::Device)))
      give(Site, Argument, IsInput ? api::DeviceRead : api::DeviceUsed, Work);
    else
      give(Site, Argument, IsInput ? api::Read : api::Used, Work);
    if (IsRaw)
      Returned.Operands.push_back(Argument.Value);
  }
  const bool IsUsed = Site.Source != Discarded;
  if (IsUsed && Site.ResultType->isPointerType() && Policy && IsDevices)
    Work.Returning = spell(Site.Source);
  const bool IsLost = IsUsed && Policy && IsDevices && !Work.Returning &&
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
    if (Type != NoId && Unit.Facts.Types[Type].K == DataType::Borrower &&
        !T->getAsCXXRecordDecl()->isLambda()) {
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
  Offload Work;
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
    describe(Site);
    break;
  case Role::SetStream:
    if (const Expr *Kept = streamOfHandle(Site, Row))
      emit(Assign{Kept, Site.with(Row, api::OnStream).Value});
    break;
  case Role::SwitchSide:
    // 0 is the mode in which scalars are on the host.
    if (const Expr *Chosen = Site.with(Row, api::Value).Value;
        !Chosen || constantValue(Chosen) != 0)
      Unit.Facts.Switched.emplace(api::libraryOf(Site.Callee->getName()));
    accessArguments(Site, Row);
    emit(Event{});
    break;
  default:
    return offload(Site, Row);
  }
  return Pool.unknown();
}

} // namespace memshift::lowering
