//===- HintPrinter.cpp - The arguments of a prefetch, as text -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Prefetch/HintPrinter.h"
#include "Analysis/Streams/StreamIdentity.h"
#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Analysis/Symbolic/Speculation.h"
#include "Analysis/Uses/KernelFootprint.h"
#include "Transform/Common/RuntimeText.h"
#include "Transform/Configurations/InactiveBranches.h"

using namespace llvm;

namespace memshift::prefetch {
namespace {

class Worder {
public:
  Worder(HintContext &Shared, const PageNeed &Need)
      : Shared(Shared), Facts(Shared.Facts), Prog(Facts.Prog), Need(Need),
        U(Need.What), Here(Need.At->Text.Range.begin()),
        Names(Facts, Need.In, Here) {}

  std::optional<Wording> run(bool HasRuntime);

private:
  /// The allocation that Pointer is sure to hold here, or NoId.
  VariableId blockOf(const Expr *Pointer) const {
    const Expr *Value = Facts.Values.of(Pointer, {{Need.In, Need.At}});
    return Facts.Values.allocationOf(Value) ? Value->Id : NoId;
  }
  /// No #error stops another build, so a hoist then trusts no count, pointer or
  /// stream.
  bool variesByBuild() const {
    return isCompiledTwice(Facts, Need.In) ||
           Shared.varying().intersects(U.Buffers);
  }
  bool isSpeculative() const;
  bool mayTrap(const Expr *Load) const;
  bool canRead(const Expr *E);
  bool canRead(const Polynomial &P) {
    return !P.anyFactor([&](const Expr *Factor) { return !canRead(Factor); });
  }
  std::optional<std::string> name(const Expr *E);
  std::optional<std::string> repeat(const Spelling &Text,
                                    const ModSet &Since) const;
  std::optional<std::string> repeatArgument(const Spelling &Text) const;
  std::optional<std::string> pointer();
  std::optional<std::string> handleStream();
  bool mayLackStream() const;
  std::optional<std::string> stream();
  std::optional<std::string> bytes(const Polynomial &Count, StringRef Pointer);
  std::optional<std::string> allocatedBytes(BufferId Buffer, StringRef Pointer);
  bool wordPart();
  bool wordWhole();

  HintContext &Shared;
  Analysis &Facts;
  const Program &Prog;
  const PageNeed &Need;
  BufferUse U;
  const Location Here;
  ExprMaterializer Names;
  Wording Out;
};

} // namespace

const BufferSet &HintContext::varying() {
  if (!Varying) {
    Varying.emplace();
    for (const HiddenUse &Use : findHiddenUses(Facts, Outlines(Facts.Prog)))
      *Varying |= Use.Buffers | Use.Doubted;
  }
  return *Varying;
}

bool HintContext::mayBeOnDevice(VariableId Object, FunctionId In) {
  const Program &Prog = Facts.Prog;
  const auto Made = Facts.Allocations.find(Object);
  if (Made == Facts.Allocations.end())
    return false;
  const Spelling &Callee = Made->second.Operation->text()->Callee;
  if (Callee && Prog.isConfigurable(Prog.text(Callee.Range)))
    return true;
  auto AllocatesOnDevice = [](const Op &O) {
    return O.as<Allocate>() && O.as<Allocate>()->Kind == Memory::Device;
  };
  auto NamesAllocator = [](const InactiveBranch &Branch) {
    return any_of(Branch.Identifiers, [](StringRef Word) {
      return Word.contains("Malloc") || Word.contains("MemAlloc");
    });
  };
  return (isCompiledTwice(Facts, In) || varying().test(Object)) &&
         (any_of(Prog.InactiveBranches, NamesAllocator) ||
          Facts.hasOp(AllocatesOnDevice));
}

/// Whether the use may not follow.
bool Worder::isSpeculative() const {
  const Stmt &S = *Need.At;
  if (!S.isLoop())
    return U.IsConditional || (S.K != Stmt::Simple && !S.IsMacro) ||
           !Need.isAtUse();
  const ContextPoint Start{{Need.In, &S}};
  const std::optional<int64_t> First =
      S.Counter ? Facts.Values.constant(S.Counter->First, Start) : std::nullopt;
  const bool MayHaveOtherCount =
      First && S.Counter->Limit->K != Expr::Literal && variesByBuild();
  return !First || MayHaveOtherCount ||
         Facts.Values.constant(S.Counter->Limit, Start) <= First ||
         anyStmt(S, [&](const Stmt &Part) {
           return Part.K != Stmt::Block && &Part != &S && !Part.IsMacro &&
                  !Part.Children.empty() &&
                  Part.Text.Range.contains(U.Source->Loc);
         });
}

bool Worder::mayTrap(const Expr *Load) const {
  const Expr *Address = Load->base();
  const Expr *Through = basesOf(Address).front();
  const bool MayBeSkipped =
      Need.At->isLoop()
          ? U.Evaluation == BufferUse::Speculative || isSpeculative()
          : U.Evaluation != BufferUse::Anticipated || U.IsConditional ||
                Need.IsAfter;
  if (MayBeSkipped &&
      anyPart(Address,
              [](const Expr *Part) { return Part->K == Expr::Index; }) &&
      !Speculation(Facts, Need.In, *Need.At).isSafe(Load))
    return true;
  if (Through->K != Expr::Load)
    return false;
  const VariableId Var = Through->loadedVariable();
  if (Var != NoId &&
      (Prog.Variables[Var].Name == "this" || Through->has(Expr::IsReference)))
    return false;
  if (MayBeSkipped && variesByBuild())
    return true;
  // What the use itself does not read through may have been freed.
  auto IsThrough = [&](const Expr *Part) {
    return keyOf(Part) == keyOf(Through);
  };
  const BufferUse &Own = Need.What;
  if ((Own.Root && anyPart(Own.Root, IsThrough)) ||
      (Own.Queue && anyPart(Own.Queue, IsThrough)) ||
      (Footprints::likelyRange(Own) && (Footprints::likelyRange(Own)->First +
                                        Footprints::likelyRange(Own)->Count)
                                           .anyFactor([&](const Expr *Factor) {
                                             return anyPart(Factor, IsThrough);
                                           })))
    return false;
  const CellSet Places = Facts.Pointers.widen(Facts.Pointers.targets(Through));
  return any_of(Facts.Sites, [&](const Site &At) {
    const auto *Freed = At.Operation->as<Free>();
    return Freed &&
           Facts.Pointers.widen(Facts.Pointers.targets(Freed->Pointer))
               .intersects(Places) &&
           (At.In != Need.In || At.Operation->Loc < Here);
  });
}

/// Whether the host can evaluate E.
bool Worder::canRead(const Expr *E) {
  return !anyPart(E, [&](const Expr *Part) {
    if (Part->K == Expr::Load && mayTrap(Part))
      return true;
    if (Part->K == Expr::Load)
      for (const CellId Cell : Facts.Pointers.targets(Part->base())) {
        const Variable *V = Facts.Pointers.variableOf(Cell);
        if (V &&
            (V->Space == Memory::Device ||
             (U.K == BufferUse::Device &&
              Shared.mayBeOnDevice(Facts.Pointers.objectOf(Cell), Need.In))))
          return true;
        Out.ReadsManaged |= V && V->Space == Memory::Managed;
      }
    return false;
  });
}

std::optional<std::string> Worder::name(const Expr *E) {
  if (!E)
    return std::nullopt;
  anyPart(E, [&](const Expr *Part) {
    if (Part->loadedVariable() != NoId && blockOf(Part) != NoId)
      Names.takeAsSet(Part->loadedVariable());
    return false;
  });
  ExprMaterializer Trial = Names;
  if (!Trial.pointer(E) || !canRead(E))
    return std::nullopt;
  return Names.pointer(E);
}

/// Text of the program's own, if it means the same here.
std::optional<std::string> Worder::repeat(const Spelling &Text,
                                          const ModSet &Since) const {
  if (!Text || Text.In == Spelling::MacroBody ||
      !Prog.Functions[Need.In].Text.contains(Text.Range.begin()))
    return std::nullopt;
  for (const VariableId Id : make_second_range(Facts.Index.readsIn(Text.Range)))
    if (const Variable &V = Prog.Variables[Id];
        V.Owner == Need.In && !V.Name.empty() &&
        (!Names.canName(Id) ||
         Facts.Mods.changes(Since, setOf(Facts.Pointers.cell(Id)))))
      return std::nullopt;
  if (!Names.canRepeat(Text.Range))
    return std::nullopt;
  // Ahead of a test or a loop, it might follow a pointer that is not valid.
  const StringRef Spelled = Prog.text(Text.Range);
  const bool IsOwn = Need.At->Text.Range.contains(Text.Range.begin()) &&
                     !Need.At->isLoop() && !U.IsConditional;
  if (Spelled.contains('\n') ||
      (!IsOwn && (Spelled.contains('[') || Spelled.contains("->") ||
                  Spelled.starts_with("*") || Spelled.contains('/') ||
                  Spelled.contains('%'))))
    return std::nullopt;
  return Spelled.str();
}

/// The same for an argument of the use, which may not have been evaluated yet.
std::optional<std::string> Worder::repeatArgument(const Spelling &Text) const {
  // Where the use may not follow, `streams.front()` may have no element.
  if (Text && isSpeculative() && !Need.isAtUse() &&
      Prog.text(Text.Range).contains('('))
    return std::nullopt;
  return repeat(Text, Facts.Mods.in(*Need.At));
}

std::optional<std::string> Worder::pointer() {
  // A pointer that may not have been set is read only where the program does.
  const VariableId Var = U.Root ? U.Root->loadedVariable() : NoId;
  const bool MayBeUnset =
      Var != NoId && !Prog.Variables[Var].HasInitializer && !Need.IsAllocated;
  if (MayBeUnset && U.IsConditional)
    return std::nullopt;
  if (U.Root && U.Root->K == Expr::Address &&
      Prog.Variables[U.Root->Id].IsArray && Names.canName(U.Root->Id))
    return Prog.Variables[U.Root->Id].Name;
  if (std::optional<std::string> Named = name(U.Root))
    return Named;
  if (U.Root || !Need.At->isLoop())
    if (std::optional<std::string> Spelled = repeatArgument(U.RootText))
      return Spelled;

  // The pointer that the buffer was allocated to serves as well.
  const auto Made = Facts.Allocations.find(U.Buffers.find_first());
  if (U.Buffers.count() != 1 || Made == Facts.Allocations.end() ||
      !Need.IsAllocated)
    return std::nullopt;
  U.Root = Facts.Uses.pool().loadPointer(
      Made->second.Operation->as<Allocate>()->Target);
  Footprints::likelyRange(U).reset();
  const bool HoldsIt = blockOf(U.Root) == Made->first ||
                       (Facts.isOneAllocation(Made->first) &&
                        Facts.Pointers.buffers(U.Root) == U.Buffers);
  return HoldsIt ? name(U.Root) : std::nullopt;
}

/// A variable that holds here the stream that a library's handle was given.
std::optional<std::string> Worder::handleStream() {
  const ContextPoint Now{{Need.In, Need.At}};
  const Expr *Wanted = Facts.Values.of(U.Queue, Now);
  std::optional<std::string> Found;
  if (U.Queue->K != Expr::Load || Wanted->K == Expr::Unknown)
    return Found;
  Facts.forEach<Assign>([&](const Site &At, const Assign &Set) {
    if (!Found && At.In == Need.In && Set.Value &&
        keyOf(Set.Target) == keyOf(U.Queue->base()) &&
        keyOf(Facts.Values.of(Set.Value, Now)) == keyOf(Wanted))
      Found = Set.Value->K == Expr::Null ? "" : name(Set.Value);
  });
  return Found;
}

/// Whether Place may hold a copy of any stream. A parameter may, and so may a
/// place that is assigned, unless it gets a stream that has just been made.
static bool mayHoldCopy(const Analysis &Facts, const Expr *Place) {
  const PointsTo &Pointers = Facts.Pointers;
  auto CreatesLocal = [&](const Op &O) {
    const Expr *Made =
        O.is(Event::CreateStream) ? O.as<Event>()->Created : nullptr;
    return Made && Made->K == Expr::Address &&
           Facts.Prog.Variables[Made->Id].isAutomatic();
  };
  auto ExplainsValue = [&](const Op &O) {
    return destroysStream(O) || O.is(Event::CreateStream) ||
           any_of(Pointers.callees(O),
                  [&](FunctionId F) { return Facts.mayRun(F, CreatesLocal); });
  };
  return any_of(Pointers.targets(Place), [&](CellId Cell) {
    const Variable *V = Pointers.variableOf(Cell);
    const std::vector<Site> OnVariable =
        Facts.Index.sitesOn(V ? setOf(Pointers.objectOf(Cell)) : IdSet());
    return (V && V->Kind == Variable::Parameter) ||
           any_of(V ? ArrayRef(OnVariable) : Facts.Sites, [&](const Site &At) {
             const auto *Set = At.Operation->as<Assign>();
             if (!Set || !Set->Value || Set->Value->K == Expr::Null ||
                 !Pointers.overlaps(Pointers.targets(Set->Target), Cell))
               return false;
             const VariableId From = Set->Value->loadedVariable();
             const bool IsResult =
                 Set->Value->K == Expr::Unknown ||
                 (From != NoId && Facts.Prog.Variables[From].Name.empty());
             return !IsResult || none_of(At.Statement->Ops, ExplainsValue);
           });
  });
}

/// Whether the use's stream may be yet to be made here, or have been destroyed,
/// as in a `flush` with nothing to do that comes after `close`.
bool Worder::mayLackStream() const {
  const Expr *Value = Facts.Values.of(U.Queue, {{Need.In, Need.At}});
  // It is made or destroyed on some paths.
  if (Value->Stamped == Stamp::Join && Value->loadedVariable() != NoId)
    return true;
  auto MayHoldIt = [&](const Expr *Place) {
    return Value->K != Expr::Load || mayHoldCopy(Facts, Value->base()) ||
           Facts.Pointers.targets(Place).intersects(
               Facts.Pointers.targets(Value->base()));
  };
  SmallVector<Site> Creations;
  bool IsNew = false;
  Facts.forEach<Event>([&](const Site &At, const Event &E) {
    if (E.K != Event::CreateStream)
      return;
    Creations.push_back(At);
    IsNew |= At.In == Need.In && Value->K == Expr::Load &&
             keyOf(Value->base()) == keyOf(Facts.Values.of(E.Created, {At})) &&
             keyOf(Value) == keyOf(Facts.Values.of(U.Queue, {At}));
  });
  SmallVector<Site> Ends;
  Facts.forEach<Event>([&](const Site &At, const Event &E) {
    if (E.K == Event::ResetDevice &&
        Speculation(Facts, At.In, *At.Statement).mayFollow(Creations))
      Ends.push_back(At);
    if (!destroysStream(*At.Operation))
      return;
    // The model has this call assign to the place of its handle, so that a
    // value straight from a creation has outlived none at that place.
    const Assign *Cleared = At.Operation == At.Statement->Ops.data()
                                ? nullptr
                                : At.Operation[-1].as<Assign>();
    if (!Cleared || mayHoldCopy(Facts, Cleared->Target) ||
        (!IsNew && MayHoldIt(Cleared->Target)))
      Ends.push_back(At);
  });
  return Speculation(Facts, Need.In, *Need.At).mayFollow(Ends);
}

std::optional<std::string> Worder::stream() {
  if (!U.Queue)
    return "";
  const bool IsOwn = Need.isAtUse();
  const std::optional<std::string> Default =
      Need.MayUseDefaultStream ? std::optional<std::string>("") : std::nullopt;
  if (isSpeculative() && !IsOwn && (mayLackStream() || variesByBuild()))
    return std::nullopt;
  if (U.Source->as<LibraryCall>() && !U.Source->stream()->Text) {
    const std::optional<std::string> Named = handleStream();
    return Named ? Named : Default;
  }
  if (U.Queue->K != Expr::Unknown || IsOwn)
    if (std::optional<std::string> Spelled =
            repeatArgument(U.Source->stream()->Text);
        Spelled && (IsOwn || Need.At->Text.Range.contains(U.Source->Loc)))
      return Spelled;
  if (std::optional<std::string> Named = name(U.Queue))
    return Named;
  return IsOwn ? Default : std::nullopt;
}

std::optional<std::string> Worder::bytes(const Polynomial &Count,
                                         StringRef Pointer) {
  const auto Size = int64_t(U.Root ? U.Root->Size : 0);
  const std::optional<Polynomial> Elements =
      Size > 1 ? Count.divide(Size) : std::nullopt;
  ExprMaterializer Trial = Names;
  if (!Trial.integer(Elements.value_or(Count)) || !canRead(Count))
    return std::nullopt;
  const std::string Text = *Names.integer(Elements.value_or(Count));
  return Elements ? inBytes(Text, Pointer) : Text;
}

std::optional<std::string> Worder::allocatedBytes(BufferId Buffer,
                                                  StringRef Pointer) {
  const auto Made = Facts.Allocations.find(Buffer);
  if (Made == Facts.Allocations.end())
    return "sizeof " + Pointer.ltrim('&').str();
  Site At = Made->second;
  const Allocate &Allocated = *At.Operation->as<Allocate>();
  const Expr *Bytes = Allocated.Bytes;
  // What a helper allocates is sized by its caller.
  for (unsigned Depth = 0;
       At.In != Need.In && Facts.Pointers.callers(At.In).size() == 1 &&
       Depth < 4;
       ++Depth) {
    const Site Caller = Facts.Pointers.callers(At.In).front();
    const ModSet &Inside = Facts.Mods.in(Prog.Functions[At.In].Body);
    Bytes = Facts.Uses.inlineDefinitions(Bytes, Inside);
    if (!Facts.Mods.isInvariant(Bytes, Inside))
      break;
    Bytes = Facts.Uses.bind(Bytes, *Caller.Operation, At.In);
    At = Caller;
  }
  const bool IsUnchanged = keyOf(Facts.Values.of(Bytes, {At})) ==
                           keyOf(Facts.Values.of(Bytes, {{Need.In, Need.At}}));
  if (!IsUnchanged ||
      anyPart(Bytes, [](const Expr *Part) { return Part->K == Expr::Unknown; }))
    return std::nullopt;
  if (Made->second.In == Need.In && Allocated.Text.IsPure &&
      Allocated.Text.Arguments.size() > 1 && canRead(Bytes))
    if (std::optional<std::string> Spelled =
            repeat(Allocated.Text.Arguments[1], {}))
      return Spelled;
  const std::optional<Polynomial> Count = Polynomial::of(Bytes);
  return Count ? bytes(*Count, Pointer) : std::nullopt;
}

bool Worder::wordWhole() {
  if (!U.Root || !Facts.Values.isAtStart(U.Root))
    return false;
  std::optional<std::string> Agreed;
  for (const BufferId Buffer : U.Buffers) {
    const std::optional<std::string> Size = allocatedBytes(Buffer, Out.Pointer);
    if (!Size || (Agreed && Agreed != Size))
      return false;
    Agreed = Size;
  }
  Out.Bytes = *Agreed;
  return true;
}

bool Worder::wordPart() {
  const auto Size =
      int64_t(U.Root && U.Root->K == Expr::Load ? U.Root->Size : 0);
  const std::optional<Range> Elements =
      Footprints::likelyRange(U) ? Footprints::likelyRange(U)->inElements(Size)
                                 : std::nullopt;
  if (!Elements || !canRead(Elements->First))
    return false;
  ExprMaterializer Trial = Names;
  const std::optional<std::string> Bytes =
      Trial.integer(Elements->First)
          ? bytes(Elements->Count * Size, Out.Pointer)
          : std::nullopt;
  if (!Bytes)
    return false;
  Out.Bytes = *Bytes;
  if (Elements->First != 0)
    Out.Pointer += " + " + *Names.integer(Elements->First);
  return true;
}

std::optional<Wording> Worder::run(bool HasRuntime) {
  const std::optional<std::string> Pointer = pointer();
  const std::optional<std::string> Stream = stream();
  if (!Pointer || !Stream)
    return std::nullopt;
  Out.Pointer = *Pointer;
  Out.Stream = *Stream;
  const bool IsSized =
      Need.IsWhole ? wordWhole() || wordPart() : wordPart() || wordWhole();
  if (!IsSized && !HasRuntime)
    return std::nullopt;
  Out.Guards = Names.guards();
  return std::move(Out);
}

std::optional<Wording> word(HintContext &Shared, const PageNeed &Need,
                            bool HasRuntime) {
  return Worder(Shared, Need).run(HasRuntime);
}

} // namespace memshift::prefetch
