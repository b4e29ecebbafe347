//===- Wording.cpp - The arguments of a prefetch, as text -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Prefetch/Wording.h"
#include "Analysis/Naming.h"
#include "Edit/Layout.h"
#include "Transform/RuntimeText.h"

using namespace llvm;

namespace memshift::prefetch {
namespace {

class Worder {
public:
  Worder(Analysis &Facts, const PageNeed &Need)
      : Facts(Facts), Prog(Facts.Prog), Need(Need), U(Need.What),
        Here(Need.At->Text.Range.begin()), Names(Facts, Need.In, Here) {}

  std::optional<Wording> run(bool HasRuntime);

private:
  /// The allocation that Pointer is sure to hold here, or NoId.
  VariableId blockOf(const Expr *Pointer) const {
    const Expr *Value = Facts.Worth.of(Pointer, {{Need.In, Need.At}});
    return Facts.Worth.allocationOf(Value) ? Value->Id : NoId;
  }
  bool isSpeculative() const;
  bool mayTrap(const Expr *Load) const;
  bool canRead(const Expr *E);
  bool canRead(const Polynomial &P) {
    return !P.anyFactor([&](const Expr *Factor) { return !canRead(Factor); });
  }
  std::optional<std::string> name(const Expr *E);
  std::optional<std::string> repeat(const Spelling &Text,
                                    const Changes &Since) const;
  std::optional<std::string> pointer();
  std::optional<std::string> stream();
  std::optional<std::string> bytes(const Polynomial &Count, StringRef Pointer);
  std::optional<std::string> allocatedBytes(BufferId Buffer, StringRef Pointer);
  bool wordPart();
  bool wordWhole();

  Analysis &Facts;
  const Program &Prog;
  const PageNeed &Need;
  Use U;
  const Location Here;
  Namer Names;
  Wording Out;
};

} // namespace

/// Whether the use may not follow.
bool Worder::isSpeculative() const {
  const Stmt &S = *Need.At;
  if (!S.isLoop())
    return U.IsConditional || Need.IsAfter ||
           (S.K != Stmt::Simple && !S.IsMacro) ||
           !S.Text.Range.contains(U.Source->Loc);
  const Moment Start{{Need.In, &S}};
  const std::optional<int64_t> First =
      S.Counter ? Facts.Worth.constant(S.Counter->First, Start) : std::nullopt;
  return !First || Facts.Worth.constant(S.Counter->Limit, Start) <= First ||
         anyStmt(S, [&](const Stmt &Part) {
           return Part.K != Stmt::Block && &Part != &S && !Part.IsMacro &&
                  !Part.Children.empty() &&
                  Part.Text.Range.contains(U.Source->Loc);
         });
}

bool Worder::mayTrap(const Expr *Load) const {
  const Expr *Address = Load->base();
  const Expr *Through = basesOf(Address).front();
  if (Through->K != Expr::Load)
    return false;
  if (isSpeculative() && anyPart(Address, [](const Expr *Part) {
        return Part->K == Expr::Index && !constantValue(Part->Operands[1]);
      }))
    return true;
  // What the use itself does not read through may have been freed.
  const VariableId Var = Through->loadedVariable();
  auto IsThrough = [&](const Expr *Part) {
    return keyOf(Part) == keyOf(Through);
  };
  const Use &Own = Need.What;
  if ((Var != NoId && (Prog.Variables[Var].Name == "this" ||
                       Through->has(Expr::IsReference))) ||
      (Own.Root && anyPart(Own.Root, IsThrough)) ||
      (Own.Queue && anyPart(Own.Queue, IsThrough)) ||
      (Own.Part &&
       (Own.Part->First + Own.Part->Count).anyFactor([&](const Expr *Factor) {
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
        if (V && V->Space == Memory::Device)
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
  Namer Trial = Names;
  if (!Trial.pointer(E) || !canRead(E))
    return std::nullopt;
  return Names.pointer(E);
}

/// Text of the program's own, if it means the same here.
std::optional<std::string> Worder::repeat(const Spelling &Text,
                                          const Changes &Since) const {
  if (!Text || Text.In == Spelling::MacroBody ||
      !Prog.Functions[Need.In].Text.contains(Text.Range.begin()))
    return std::nullopt;
  ExprPool &Pool = Facts.Uses.pool();
  for (const VariableId Id : Facts.localsOf(Need.In))
    if (any_of(Prog.Variables[Id].Reads,
               [&](Location Read) { return Text.Range.contains(Read); }) &&
        (!Names.canName(Id) || Since.Direct.contains(Id) ||
         Facts.Pointers.overlaps(
             Since.Indirect,
             Facts.Pointers.targets(Pool.address(Id)).find_first())))
      return std::nullopt;
  // A name in it may be another variable's here.
  for (const VariableId Id : Facts.localsOf(Need.In))
    if (const Variable &V = Prog.Variables[Id];
        V.Scope.contains(Here) && !V.Scope.contains(Text.Range.begin()) &&
        findWord(Prog.text(Text.Range), V.Name) != StringRef::npos)
      return std::nullopt;
  // Ahead of a test or a loop, it might follow a pointer that is not valid.
  const StringRef Spelled = Prog.text(Text.Range);
  const bool IsOwn = Need.At->Text.Range.contains(Text.Range.begin()) &&
                     !Need.At->isLoop() && !U.IsConditional;
  if (Spelled.contains('\n') ||
      (!IsOwn && (Spelled.contains('[') || Spelled.contains("->") ||
                  Spelled.starts_with("*") || Spelled.contains('/'))))
    return std::nullopt;
  return Spelled.str();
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
    if (std::optional<std::string> Spelled =
            repeat(U.RootText, Facts.Changed.in(*Need.At)))
      return Spelled;

  // The pointer that the buffer was allocated to serves as well.
  const auto Made = Facts.Allocations.find(U.Buffers.find_first());
  if (U.Buffers.count() != 1 || Made == Facts.Allocations.end() ||
      !Need.IsAllocated)
    return std::nullopt;
  U.Root = Facts.Uses.pool().loadPointer(
      Made->second.Operation->as<Allocate>()->Target);
  U.Part.reset();
  const bool HoldsIt = blockOf(U.Root) == Made->first ||
                       (Facts.isOneAllocation(Made->first) &&
                        Facts.Pointers.buffers(U.Root) == U.Buffers);
  return HoldsIt ? name(U.Root) : std::nullopt;
}

std::optional<std::string> Worder::stream() {
  if (!U.Queue)
    return "";
  const bool IsOwn =
      !Need.At->isLoop() && Need.At->Text.Range.contains(U.Source->Loc);
  // A stream that is made or destroyed on some paths may be none.
  const Expr *Value = Facts.Worth.of(U.Queue, {{Need.In, Need.At}});
  if (isSpeculative() && !IsOwn && StringRef(Value->Text).starts_with("@a") &&
      Value->loadedVariable() != NoId)
    return std::nullopt;
  if (U.Source->as<Offload>()) {
    // The stream that the handle was given, if it can still be named.
    std::string Given;
    Facts.forEach<Assign>([&](const Site &At, const Assign &Set) {
      if (At.In == Need.In && At.Operation->Loc < Here &&
          U.Queue->K == Expr::Load &&
          keyOf(Set.Target) == keyOf(U.Queue->base()))
        Given = name(Set.Value).value_or("");
    });
    return Given;
  }
  if (U.Queue->K != Expr::Unknown || IsOwn)
    if (std::optional<std::string> Spelled =
            repeat(U.Source->stream()->Text, Facts.Changed.in(*Need.At));
        Spelled && (IsOwn || Need.At->Text.Range.contains(U.Source->Loc)))
      return Spelled;
  if (std::optional<std::string> Named = name(U.Queue))
    return Named;
  // Any stream is better than none.
  return IsOwn ? std::optional<std::string>("") : std::nullopt;
}

std::optional<std::string> Worder::bytes(const Polynomial &Count,
                                         StringRef Pointer) {
  const auto Size = int64_t(U.Root ? U.Root->Size : 0);
  const std::optional<Polynomial> Elements =
      Size > 1 ? Count.divide(Size) : std::nullopt;
  Namer Trial = Names;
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
    const Changes &Inside = Facts.Changed.in(Prog.Functions[At.In].Body);
    Bytes = Facts.Uses.inlineDefinitions(Bytes, Inside);
    if (!Facts.Changed.isInvariant(Bytes, Inside))
      break;
    Bytes = Facts.Uses.bind(Bytes, *Caller.Operation, At.In);
    At = Caller;
  }
  const bool IsUnchanged = keyOf(Facts.Worth.of(Bytes, {At})) ==
                           keyOf(Facts.Worth.of(Bytes, {{Need.In, Need.At}}));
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
  if (!U.Root || !Facts.Worth.isAtStart(U.Root))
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
      U.Part ? U.Part->inElements(Size) : std::nullopt;
  if (!Elements || !canRead(Elements->First))
    return false;
  Namer Trial = Names;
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

std::optional<Wording> word(Analysis &Facts, const PageNeed &Need,
                            bool HasRuntime) {
  return Worder(Facts, Need).run(HasRuntime);
}

} // namespace memshift::prefetch
