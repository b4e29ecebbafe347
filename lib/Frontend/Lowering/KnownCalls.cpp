//===- KnownCalls.cpp - Calls that the table describes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/AST/Attr.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using clang::QualType;
using llvm::StringRef;
using memshift::api::Role;

namespace memshift::lowering {

/// The name of Decl as the table has it.
static std::string tableName(const clang::FunctionDecl *Decl) {
  std::string Name = Decl->getNameAsString();
  const auto *Owner = dyn_cast<clang::CXXRecordDecl>(Decl->getParent());
  const StringRef Library = outermostName(Decl);
  if (Library == "thrust" || (Library == "cuda" && Name == "make_tuple")) {
    if (isa<clang::CXXConstructorDecl>(Decl))
      return "thrust::" + Owner->getName().str();
    return !Owner || Decl->isOverloadedOperator() ? "thrust::" + Name : "";
  }
  if (Owner)
    return (Library == "cub" || Library == "hipcub" ? "cub::" : "") +
           Owner->getName().str() + "::" + Name;
  if (Decl->isOverloadedOperator() && Decl->getNumParams() == 2)
    if (const auto *Class =
            Decl->getParamDecl(0)->getType()->getPointeeCXXRecordDecl())
      return Class->getName().str() + '&';
  // The runtime's C spelling is its C++ one, run together.
  if (StringRef Rest = Name; Rest.consume_front("memshift") && !Rest.empty())
    return "memshift::" + Rest.take_front().lower() + Rest.drop_front().str();
  if (StringRef(Decl->getQualifiedNameAsString()).starts_with("memshift::"))
    return "memshift::" + Name;
  const bool IsGlobal =
      Decl->getDeclContext()->getRedeclContext()->isTranslationUnit();
  return IsGlobal || isStandard(Decl) ? Name : "";
}

api::Match FunctionLowering::identify(const CallSite &Site) {
  std::string Name = tableName(Site.Callee);
  // The checker takes a mirror for its variable, and the stand-ins of
  // --no-runtime for the runtime's calls.
  if (Unit.Facts.IsConverted && Name == "memshift::mirror")
    Name = "memshift::address";
  else if (const llvm::StringRef Real = Unit.standsInFor(Site.Callee);
           !Real.empty())
    Name = Real;
  const api::Match Known = api::lookUp(Name);
  if (!Known.Found)
    return {};
  const size_t Count = Site.Arguments.size();
  bool Applies = true;
  switch (Known.Found->Does) {
  case Role::Identity: // std::move is also an algorithm.
    Applies = Count > 0 &&
              (Unit.isPointer(Site.ResultType) ||
               Known.Found->Name.starts_with("memshift")) &&
              !(Count > 1 && isStandard(Site.Callee));
    break;
  case Role::Swap:
    Applies = Count == 2 && Site.Arguments[0].Type->isReferenceType() &&
              Site.Arguments[0].Type->getPointeeType()->isPointerType();
    break;
  case Role::Algorithm:
  case Role::Adaptor:
    Applies = Out.Runs == Function::Host;
    break;
  case Role::Spawn:
    Applies = threadBody(Site, *Known.Found) != nullptr;
    break;
  case Role::Access:
  case Role::Element:
  case Role::Tokenize:
  case Role::Search: // A template may call the methods of the user's classes.
    Applies = Unit.userClassesIn(Site.Callee).empty() ||
              Known.Found->Name.starts_with("memshift");
    break;
  default:
    Applies = !Site.Callee->isOverloadedOperator() ||
              !Site.Callee->isReservedGlobalPlacementOperator();
  }
  return Applies ? Known : api::Match();
}

/// The index of the first argument that has the role, or NoId.
static unsigned indexOf(const api::Row &Row, api::Argument Role) {
  const auto *Found = llvm::find(Row.Arguments, Role);
  return Found == Row.Arguments.end() ? NoId : Found - Row.Arguments.begin();
}

const FunctionLowering::CallSite::Argument &
FunctionLowering::CallSite::with(const api::Row &Row,
                                 api::Argument Role) const {
  static const Argument Missing;
  const unsigned Index = indexOf(Row, Role);
  return Index < Arguments.size() ? Arguments[Index] : Missing;
}

const Expr *FunctionLowering::extent(const CallSite &Site,
                                     const api::Row &Row) {
  const Expr *Bytes = nullptr;
  for (const auto [Role, Argument] : zip(Row.Arguments, Site.Arguments))
    if (Role == api::Extent || Role == api::Limit)
      Bytes = Bytes ? Pool.make({.K = Expr::Multiply,
                                 .Size = 8,
                                 .Operands = {Bytes, Argument.Value}})
                    : Argument.Value;
  return Bytes;
}

/// What an argument points to, before any cast to `void *`.
static QualType pointeeOf(const clang::Expr *E, QualType Declared) {
  const QualType T = E ? E->IgnoreParenCasts()->getType() : Declared;
  if (E && Declared->isReferenceType())
    return T;
  if (const clang::ArrayType *Array = T->getAsArrayTypeUnsafe())
    return Array->getElementType();
  return T->isPointerType() ? T->getPointeeType() : Declared->getPointeeType();
}

void FunctionLowering::copyBytes(const CallSite::Argument &To,
                                 const CallSite::Argument &From,
                                 const Expr *Bytes,
                                 std::optional<TrackedMemory> CannotFollow) {
  const QualType ToType = pointeeOf(To.Source, To.Type);
  // A copy of `text.data()` cannot reach the members beside the string.
  if (const auto *Letters = dyn_cast_if_present<clang::CallExpr>(
          From.Source ? From.Source->IgnoreParenCasts() : nullptr);
      Letters && classNameOf(Letters->getDirectCallee()) == "basic_string")
    return exposeBytes(To.Value, ToType, Pool.unknown());
  if (!CannotFollow && isNewBlock(To.Source) &&
      pointeeOf(From.Source, From.Type)->isVoidType())
    return moveBlock(To.Value, From.Value);
  if (ToType->isVoidType() || ToType->isCharType() ||
      !Ctx.hasSameUnqualifiedType(ToType, pointeeOf(From.Source, From.Type)))
    return exposeBytes(To.Value, ToType, From.Value);
  copyPointers(To.Value, From.Value, ToType);
  exposeOverrun(From.Value, From.Source, ToType, Bytes);
  if (CannotFollow) {
    const llvm::SaveAndRestore Only(OnlyFor, CannotFollow);
    exposeCopied(From.Value);
  }
}

const Expr *FunctionLowering::searched(const CallSite &Site,
                                       const api::Row &Row) {
  Expr Either{.K = Expr::Select, .Operands = {Site.Arguments[0].Value}};
  if (indexOf(Row, api::Comparator) != NoId && Row.Arguments[1] == api::Read)
    Either.Operands.push_back(Site.Arguments[1].Value);
  if (Row.Does == Role::Tokenize)
    Either.Operands.push_back(
        Pool.loadPointer(Pool.address(Unit.hiddenState(Site.Callee))));
  // A short string lies in its object, and a long one in the library's memory.
  if (Row.Name == "basic_string::*")
    Either.Operands.push_back(Pool.make({.K = Expr::Outside}));
  return element(Pool.make(std::move(Either)), Pool.unknown(), Ctx.CharTy);
}

void FunctionLowering::accessArguments(const CallSite &Site,
                                       const api::Row &Row) {
  const Expr *Bytes = extent(Site, Row);
  for (const auto [I, Argument] : enumerate(Site.Arguments)) {
    const api::Argument Role = Row.roleOf(I);
    if (!Unit.isPointer(Argument.Type) || Argument.Value->K == Expr::Unknown)
      continue;
    const QualType T = pointeeOf(Argument.Source, Argument.Type);
    if ((Role == api::Written && !Unit.pointerSlots(T).empty()) ||
        (Role == api::Used && T->isPointerType() && !T.isConstQualified()))
      forgePointer();
    if (Role == api::Comparator) {
      const Expr *Any = searched(Site, Row);
      repeat([&] { emit(Call{Argument.Value, {Any, Any}}); });
    } else if (Role == api::Receiver) {
      const QualType Own = Argument.Type->getPointeeType();
      if (Argument.Value->K != Expr::Address)
        touch(Argument.Value, Own,
              Own.isConstQualified() ? Mode::Read : Mode::Write);
    } else if (Role == api::Cursor && Argument.Value->K != Expr::Null) {
      touch(Argument.Value, T, Mode::Write);
      emit(Assign{Argument.Value, searched(Site, Row)});
    } else if (Role == api::Used) {
      // A stream prints the address in a `void *`, and reads nothing.
      if (Argument.Type->isVoidPointerType())
        exposePrinted(Argument.Value);
      else
        assumeUsed(Argument);
    } else if (Role == api::Read || Role == api::Written ||
               Role == api::Overwritten) {
      // printf reads a string, but of any other pointer only the address.
      if (Role == api::Read && I >= Site.Declared && !T->isAnyCharacterType() &&
          !Argument.Type->getPointeeType()->isAnyCharacterType()) {
        exposePrinted(Argument.Value);
        continue;
      }
      Access Touched{Argument.Value, modeOf(Role), Bytes};
      const bool MovesPointers =
          Row.Does == Role::Copy || Role == api::Overwritten ||
          llvm::is_contained(Row.Arguments, api::Comparator);
      // `strncpy((char *)option->value, text, n)` reads no pointer.
      const bool WritesText = Role == api::Written && T->isVoidType() &&
                              Argument.Type->getPointeeType()->isCharType();
      if (T->isVoidType() || !Unit.pointerSlots(T).empty())
        Touched.Holds =
            MovesPointers || WritesText ? Access::Objects : Access::Raw;
      if (const uint64_t One = Unit.sizeOf(Argument.Type->getPointeeType());
          One && (Row.Does == Role::Element || Row.Does == Role::Atomic))
        Touched.Bytes = Pool.literal(int64_t(One));
      if (Row.Does == Role::Atomic) {
        const std::string Name = Site.Callee->getNameAsString();
        auto Has = [&](StringRef Word) {
          return StringRef(Name).contains(Word);
        };
        Touched.Order = Has("_system") ? Access::SystemWide : Access::Atomic;
        Touched.IsUpdate = !Has("Exch") && !Has("store") && !Has("init");
        Touched.IsFloatAtomic =
            Argument.Type->getPointeeType()->isFloatingType() &&
            Touched.IsUpdate && !Has("CAS") && !Name.starts_with("safe");
      }
      emit(Touched);
    }
  }
}

std::string FunctionLowering::asFactor(StringRef Text) const {
  return Text.find_first_of("+-<>=?&|^/%") == StringRef::npos &&
                 !Sources.mayHideOperator(Text)
             ? Text.str()
             : '(' + Text.str() + ')';
}

const Expr *FunctionLowering::allocate(const CallSite &Site, api::Match Known) {
  const api::Row &Row = *Known.Found;
  const VariableId Object = Unit.newVariable(Variable::Allocated, Self);
  Unit.Facts.Variables[Object].Space = Row.Gives;
  Unit.Facts.Variables[Object].Loc = Here;

  const Expr *Subject = Site.with(Row, api::Subject).Value;
  const bool Returns = !Subject || Row.Does == Role::Reallocate;
  const VariableId Result =
      Returns ? Unit.newVariable(Variable::Local, Self) : NoId;
  const Expr *Target = Returns ? Pool.address(Result) : Subject;
  Target = Target->withoutCasts();
  touch(Target, Ctx.VoidPtrTy, Mode::Write);
  Allocate Made{Row.Gives,
                Target,
                extent(Site, Row),
                Object,
                textOf(Site, Known.From),
                Row.Name.str(),
                Returns};
  Made.IsZeroed = Row.Name == "calloc" || Row.Name == "memshift::mallocHost";
  if (const CallSite::Argument &Result = Site.with(Row, api::Subject);
      Result.Source && !Returns)
    if (const QualType Pointer = pointeeOf(Result.Source, Result.Type);
        Pointer->isPointerType()) {
      QualType Element = Pointer->getPointeeType();
      for (; Element->isArrayType(); ++Made.Dimensions)
        Element = Ctx.getAsArrayType(Element)->getElementType();
      Made.ElementSize = int64_t(Unit.sizeOf(Element));
    }
  if (const clang::Expr *Given = Site.with(Row, api::Subject).Source;
      Given && !Returns) {
    Made.TargetText = spell(Given->IgnoreParenCasts());
    if (const auto *Taken =
            dyn_cast<clang::UnaryOperator>(Given->IgnoreParenCasts());
        Taken && Taken->getOpcode() == clang::UO_AddrOf)
      Made.PointerText = spell(Taken->getSubExpr()->IgnoreParens());
  }
  if (Row.Name == "gpuMallocPitch" || Row.Name == "memshift::malloc3D" ||
      Row.Name == "memshift::mallocPitched") {
    Made.Pitch = Site.Arguments[1].Value;
    Made.RowBytes = Site.Arguments[2].Value;
  }
  if (const Expr *Aligned = Site.with(Row, api::Alignment).Value)
    Made.Alignment = constantValue(Aligned).value_or(INT64_MAX);
  llvm::SmallVector<Spelling, 2> Factors;
  for (const auto [Role, Text] : llvm::zip(Row.Arguments, Made.Text.Arguments))
    if (Role == api::Extent)
      Factors.push_back(Text);
  if (all_of(Factors, [&](const Spelling &Text) {
        return Text && Text.In == Made.Text.Whole.In;
      }))
    for (const Spelling &Text : Factors)
      Made.SizeText += Factors.size() == 1
                           ? Unit.Facts.text(Text.Range).str()
                           : (Made.SizeText.empty() ? "" : " * ") +
                                 asFactor(Unit.Facts.text(Text.Range));
  // calloc multiplies in size_t.
  if (Factors.size() > 1 && !Made.SizeText.empty() &&
      !StringRef(Made.SizeText).contains("sizeof"))
    Made.SizeText.insert(0, "(size_t)");
  emit(std::move(Made));
  if (const CallSite::Argument &Place = Site.with(Row, api::Subject);
      !Returns && Place.Type->getPointeeType()->isIntegerType())
    emit(Escape{Pool.address(Object), "is held as an integer"});
  if (Row.Does == Role::Reallocate) {
    // It may also grow the old block.
    emit(Free{Subject});
    emit(Assign{Target, Subject});
  }
  return result(Site, Result);
}

static std::optional<Transfer::Kind> directionIn(StringRef Name) {
  Name.consume_back("Async");
  return llvm::StringSwitch<std::optional<Transfer::Kind>>(Name)
      .EndsWith("HtoD", Transfer::HostToDevice)
      .EndsWith("DtoH", Transfer::DeviceToHost)
      .EndsWith("DtoD", Transfer::DeviceToDevice)
      .Default(std::nullopt);
}

void FunctionLowering::transfer(const CallSite &Site, api::Match Known) {
  const api::Row &Row = *Known.Found;
  // hipMemcpyWithStream queues a copy, and then waits for that stream alone.
  const bool Blocks = Row.Does == Role::BlockingTransfer;
  const bool WaitsForStream = Blocks && indexOf(Row, api::OnStream) != NoId;
  Transfer Moved{.Name = Row.Name.substr(3).str(),
                 .Bytes = extent(Site, Row),
                 .Direction = Site.with(Row, api::Direction).Value,
                 .Filler = Site.with(Row, api::Value).Value,
                 .KindArgument = indexOf(Row, api::Direction),
                 .On = stream(Site.with(Row, api::OnStream)),
                 .Blocks = Blocks && !WaitsForStream,
                 .Text = textOf(Site, Known.From),
                 .Symbol = Site.with(Row, api::DeviceSymbol).Value};
  if (!Row.Name.starts_with("gpu"))
    Moved.Name.clear();
  // to-managed and pitch would have to restate the direction that a name gives.
  const llvm::SaveAndRestore Only(OnlyFor);
  if (const std::optional<Transfer::Kind> Way = directionIn(Row.Name)) {
    Moved.Name = Blocks ? "Memcpy" : "MemcpyAsync";
    Moved.Direction = Pool.literal(*Way);
    OnlyFor = TrackedMemory::Explicit;
    callUnseenLibrary(Site);
    OnlyFor = TrackedMemory::Managed;
  }
  llvm::SmallVector<const CallSite::Argument *, 2> Ends;
  for (const auto [Role, Argument] : zip(Row.Arguments, Site.Arguments)) {
    if (modeOf(Role) != Mode::None)
      Moved.Operands.push_back(operand(Argument, modeOf(Role)));
    if (modeOf(Role) != Mode::None || Role == api::DeviceSymbol)
      Ends.push_back(&Argument);
    if (Role == api::DeviceSymbol && Argument.Value->K == Expr::Address &&
        Unit.Facts.Variables[Argument.Value->Id].Space == Memory::Managed)
      emit(Escape{Argument.Value, "is copied as a symbol", /*IsShallow=*/true});
  }
  if (Ends.size() == 2)
    // The runtime translates the pointers only in what is copied in one piece.
    copyBytes(*Ends[0], *Ends[1], Moved.Bytes,
              Moved.Bytes ? std::nullopt
                          : std::optional(TrackedMemory::Managed));
  // To take the call out would lose its wait.
  Moved.Text.IsPure &= !WaitsForStream;
  const Stream On = Moved.On;
  emit(std::move(Moved));
  if (WaitsForStream)
    emit(Event{.K = Event::WaitForStream, .On = On});
}

void FunctionLowering::hint(const CallSite &Site, api::Match Known) {
  const api::Row &Row = *Known.Found;
  const CallSite::Argument &Place = Site.with(Row, api::Destination);
  Hint Given{.K = Row.Hints,
             .Pointer = Site.with(Row, api::Subject).Value,
             .Bytes = extent(Site, Row),
             .Place = Place.Original ? Place.Original : Place.Value,
             .Advised = Site.with(Row, api::Value).Value,
             .Text = textOf(Site, Known.From),
             .Name = Site.Callee->getNameAsString()};
  if (Place.Value)
    Given.Says = Place.Type->isReferenceType() ? Hint::Located : Hint::Numbered;
  else if (Row.Name.ends_with("ToHost"))
    Given.Place = Pool.literal(-1);
  Given.On = stream(Given.Says == Hint::Located && Given.K == Hint::Prefetch
                        ? Site.Arguments.back()
                        : Site.with(Row, api::OnStream));
  emit(std::move(Given));
}

const Expr *FunctionLowering::passOn(const CallSite &Site, api::Match Known) {
  const CallSite::Argument &Given = Site.Arguments.front();
  const QualType T = Given.Type.getNonReferenceType();
  const Expr *Value = Given.Value;
  // It may take a reference, and return a copy. std::addressof does not.
  if (Site.Destination) {
    copyObject(Site.Destination, Value, T, nullptr, Given.Source);
  } else if (T->isPointerType() && Given.Type->isReferenceType() &&
             !Site.ResultType->isReferenceType() &&
             !Known.Found->Name.ends_with("addressof")) {
    touch(Value, T, Mode::Read, Given.Source);
    Value = load(Value, T, Given.Source);
  }
  if (Known.Found->Name.starts_with("memshift")) {
    emit(Event{.K = Event::RuntimeCall,
               .Value = Value,
               .Text = textOf(Site, Known.From),
               .Name = tableName(Site.Callee)});
    // to-managed takes such calls out, and the checker judges them.
    if (!Unit.Facts.IsConverted)
      Ops->back().OnlyFor = TrackedMemory::Explicit;
  }
  return Value;
}

const Expr *FunctionLowering::callKnown(const CallSite &Site,
                                        api::Match Known) {
  const api::Row &Row = *Known.Found;
  const Expr *Subject = Site.with(Row, api::Subject).Value;
  for (const auto [I, Argument] : enumerate(Site.Arguments))
    if (Row.roleOf(I) == api::Unlisted && Unit.isPointer(Argument.Type))
      emit(Escape{Argument.Value, unknownEffect(Site)});
  if (Unit.Facts.IsConverted && Row.Name == "memshift::writing")
    for (const CallSite::Argument &Written : Site.Arguments)
      emit(Event{.K = Event::RuntimeCall,
                 .Value = Written.Value,
                 .Name = Row.Name.str()});
  if (Unit.Facts.IsConverted && Row.Name == "memshift::onlyReading")
    emit(Event{.K = Event::RuntimeCall,
               .Value = Site.Arguments.front().Value,
               .Text = textOf(Site, Known.From),
               .Name = Row.Name.str()});
  switch (Row.Does) {
  case Role::Identity:
    return passOn(Site, Known);
  case Role::Launch:
    return Row.Arguments[0] == api::Config ? launchByConfig(Site)
                                           : launchByArray(Site, Row);
  case Role::List:
    Listed = Site;
    return Pool.unknown();
  case Role::Step:
    return element(Site.Arguments[0].Value, Pool.unknown(),
                   Site.ResultType->getPointeeType());
  case Role::NeedsDevice:
    for (const CallSite::Argument &Argument : Site.Arguments)
      if (Unit.isPointer(Argument.Type))
        emit(needsDevice(Site, Argument));
    if (Row.Name != "gpuFreeAsync")
      return callUnseenLibrary(Site);
    callUnseenLibrary(Site);
    emit(Event{.K = Event::FreeOnStream,
               .Value = Site.Arguments.front().Value,
               .Text = textOf(Site, Known.From),
               .On = stream(Site.Arguments.back())});
    return Pool.unknown();
  case Role::Check: {
    const llvm::SaveAndRestore Perhaps(Conditions, Conditions + 1);
    emit(Event{.K = Event::Exit,
               .Value =
                   Site.Arguments.empty() ? nullptr : Site.Arguments[0].Value,
               .Name = "memshift::check"});
    return Pool.unknown();
  }
  case Role::Swap: {
    const QualType T = Site.Arguments[0].Type->getPointeeType();
    for (const unsigned I : {0U, 1U}) {
      touch(Site.Arguments[I].Value, T, Mode::Write, Site.Arguments[I].Source);
      store(Site.Arguments[I].Value, T, load(Site.Arguments[1 - I].Value, T));
    }
    return Pool.unknown();
  }
  case Role::Allocate:
  case Role::Reallocate:
    accessArguments(Site, Row);
    return allocate(Site, Known);
  case Role::Free: {
    const bool IsRuntimes =
        Row.Name == "gpuFree" || Row.Name == "memshift::release";
    emit(Free{Subject, IsRuntimes ? textOf(Site, Known.From) : CallText(),
              Row.Name.starts_with("memshift") ? std::nullopt
                                               : std::optional(Row.Gives),
              textOf(Site, Known.From)});
    return Pool.unknown();
  }
  case Role::Transfer:
  case Role::BlockingTransfer:
    transfer(Site, Known);
    return Pool.unknown();
  case Role::Hint:
    hint(Site, Known);
    return Pool.unknown();
  case Role::Event:
    if (const Expr *Handle = Site.with(Row, api::Handle).Value;
        Handle && Handle->K == Expr::Load)
      emit(Assign{Handle->base(), Pool.unknown()});
    accessArguments(Site, Row);
    emit(Event{
        Row.Happens, Site.with(Row, api::Value).Value, textOf(Site, Known.From),
        stream(Site.with(Row, api::OnStream)), /*MayWait=*/false,
        Row.Arguments[0] == api::Written ? Site.Arguments[0].Value : nullptr});
    std::get<Event>(Ops->back().What).Name = Site.Callee->getNameAsString();
    // To prefetch and to lint, a graph is work that is not seen.
    if (Row.Happens == Event::LaunchGraph)
      emit(Event{.MayQueue = true});
    return Pool.unknown();
  case Role::LibraryCall:
  case Role::BlockingOffload:
  case Role::Algorithm:
  case Role::Adaptor:
  case Role::Describe:
  case Role::SetStream:
  case Role::SwitchSide:
    return callLibrary(Site, Row);
  case Role::Spawn:
    spawn(Site, Row);
    return Pool.unknown();
  case Role::Copy: {
    // No assignment could be put beside it for a pointer's pitch or twin.
    const CallSite::Argument &To = Site.Arguments[0];
    const bool MovesPointers =
        !IsLibrarys &&
        Ctx.getBaseElementType(pointeeOf(To.Source, To.Type))->isPointerType();
    copyBytes(To, Site.Arguments[1], extent(Site, Row),
              MovesPointers ? std::optional(TrackedMemory::Explicit)
                            : std::nullopt);
    [[fallthrough]];
  }
  case Role::Access:
  case Role::Element:
  case Role::Atomic:
  case Role::Search:
    break;
  case Role::Tokenize: {
    const Expr *Kept = Pool.address(Unit.hiddenState(Site.Callee));
    const llvm::SaveAndRestore Perhaps(Conditions, Conditions + 1);
    emit(Assign{Kept, Site.Arguments.front().Value});
    if (const Expr *Rest = Site.with(Row, api::Cursor).Value)
      emit(Assign{Kept, Pool.loadPointer(Rest)});
    emit(Access{searched(Site, Row), Mode::Write});
    break;
  }
  case Role::AtExit: {
    const llvm::SaveAndRestore Later(Conditions, Conditions + 1);
    emitFor(TrackedMemory::Explicit, Escape{Subject, unknownEffect(Site)});
    emitFor(TrackedMemory::Managed,
            Call{.Callee = Subject, .IsDestructor = true});
    return Pool.unknown();
  }
  }
  accessArguments(Site, Row);
  emit(Event{.Text = {.Result = resultUse(Site.Source, spell(Site.Source))},
             .Name = Site.Callee->getQualifiedNameAsString()});
  // An iterator or a view of a string.
  if (Site.Destination && Row.Does == Role::Search &&
      Site.ResultType.isTriviallyCopyableType(Ctx))
    for (const int64_t Slot : Unit.pointerSlots(Site.ResultType))
      emit(Assign{slot(Site.Destination, Slot), searched(Site, Row)});
  if (!Unit.isPointer(Site.ResultType) || Row.Does == Role::Access ||
      Row.Does == Role::Element)
    return Pool.unknown();
  if (Row.Does == Role::Atomic)
    return Pool.make({.K = Expr::Outside});
  // A stream or a string returns itself.
  if (Site.ResultType->getPointeeType()->isRecordType())
    return searched(Site, Row);
  // The result is no mere offset from the argument: in `k<<<1, 1>>>(strchr(s,
  // ' '))`, the search must not be given the device's address.
  const VariableId Found = Unit.newVariable(Variable::Local, Self);
  emit(Assign{Pool.address(Found), searched(Site, Row)});
  return result(Site, Found);
}

} // namespace memshift::lowering
