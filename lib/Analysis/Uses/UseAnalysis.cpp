//===- UseAnalysis.cpp - Which side needs which bytes of which buffer -----===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Uses/UseAnalysis.h"
#include "Analysis/Uses/KernelFootprint.h"
#include "Analysis/Uses/StridedRange.h"
#include "Analysis/Uses/UseList.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

/// Bounds the paths that a recursive function could make up.
static constexpr size_t MaxRecursiveNodes = 12;

UseAnalysis::UseAnalysis(const Program &Prog, const PointsTo &Pointers,
                         ModAnalysis &Mods)
    : Prog(Prog), Pointers(Pointers), Mods(Mods),
      Summaries(Prog.Functions.size()) {
  for (const Function &F : Prog.Functions)
    ObservesStops |= F.Text && anyStmt(F.Body, [](const Stmt &S) {
                       return S.K == Stmt::Try;
                     });

  for (const Site &At : Pointers.sites()) {
    CapturesStreams |= At.Operation->is(Event::BeginCapture);
    if (At.Operation->call())
      UnitOf[At.Operation] = Prog.Functions[At.In].Unit.Index;
    const auto *Called = At.Operation->as<Call>();
    // The rest of the program goes on after `pthread_exit`.
    ObservesStops |=
        (Called && Called->IsSpawned) ||
        (At.Operation->is(Event::HiddenJump) && Prog.Functions[At.In].Text);
    // After `exit`, a static object's destructor sees what a handler would.
    if (Called && Called->IsDestructor &&
        (Prog.Functions[At.In].isInitializer() ||
         runsAtExit(Prog, *At.Operation)))
      for (const FunctionId Callee : Pointers.callees(*At.Operation))
        ObservesStops |= bool(Prog.Functions[Callee].Text);
  }

  // A caller in another file, or in a library, may have a handler.
  ObservesStops |= Pointers.hasOtherFiles() ||
                   any_of(Pointers.roots(), [](const Root &Start) {
                     return Start.K == Root::External;
                   });
  CellSet Globals;
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.Kind == Variable::DeviceGlobal)
      Globals.set(Pointers.cell(Id));
  HeldByDevice = Pointers.buffersIn(Globals) | Pointers.heldIn(Globals);

  findSuppliers();
  findCaptures();
  summarizeAll();
  if (findSharedLaunches())
    summarizeAll();
}

/// Callees come first. A cycle of calls is repeated until nothing grows.
void UseAnalysis::summarizeAll() {
  ByStmt.clear();
  ByOp.clear();
  KernelRanges.clear();
  for (const CallGraph::Component &Cycle : Pointers.components())
    for (bool Grew = true; Grew;) {
      Grew = false;
      for (const FunctionId F : Cycle.Members)
        Grew |= summarize(F, Cycle.IsRecursive) && Cycle.IsRecursive;
      if (Grew)
        for (const FunctionId F : Cycle.Members)
          forEachStmt(Prog.Functions[F].Body, [&](const Stmt &S) {
            ByStmt.erase(&S);
            for (const Op &O : S.Ops)
              ByOp.erase(&O);
          });
    }
}

bool UseAnalysis::summarize(FunctionId Id, bool IsRecursive) {
  const Function &F = Prog.Functions[Id];
  Summary &Out = Summaries[Id];
  auto Extent = [&] {
    return std::tuple(Out.MayStop, Out.Uses.size(),
                      Out.Returns ? Out.Returns->size() : ~size_t(0));
  };
  const auto Before = Extent();
  if (!IsRecursive)
    Out = {};

  Out.MayStop = mayStop(F.Body);
  UseAdder Adder(Out.Uses);
  for (BufferUse U : all(F.Body)) {
    if (U.Evaluation == BufferUse::IfLoopTurns)
      U.Evaluation = BufferUse::Speculative;
    U.IsUnserved &= std::exchange(U.IsCallers, false) || !F.takesHostAcquires();
    if (IsRecursive) {
      forgetPart(U);
      U.IsSparse = false;
      if (U.Root && isLargerThan(U.Root, MaxRecursiveNodes))
        U.Root = nullptr;
      if (U.Queue && U.Queue->loadedVariable() == NoId)
        U.Queue = Pool.unknown();
    }
    Adder.add(std::move(U));
  }
  if (!F.Text && !IsRecursive)
    boundByIterators(Out.Uses, Id, Pointers, *this);

  const Expr *Result =
      F.Result == NoId ? nullptr : Pool.loadPointer(Pool.address(F.Result));
  if (Result && Out.Returns) {
    const Candidates Found = origins(Result, Mods.in(F.Body));
    if (!Found || (IsRecursive && any_of(*Found, [](const Expr *Origin) {
                     return isLargerThan(basesOf(Origin).front(),
                                         MaxRecursiveNodes);
                   })))
      Out.Returns.reset();
    else
      for (const Expr *Origin : *Found) {
        if (IsRecursive || !Mods.isInvariant(Origin, Mods.in(F.Body)))
          Origin = somewhereIn(basesOf(Origin).front());
        if (none_of(*Out.Returns, [&](const Expr *Known) {
              return keyOf(Known) == keyOf(Origin);
            }))
          Out.Returns->push_back(Origin);
      }
  }
  return Extent() != Before;
}

bool UseAnalysis::mayStop(const Op &O) const {
  // Many library calls may throw, and one that nothing catches is a crash.
  return O.is(Event::Exit) || O.is(Event::HiddenJump) ||
         (O.is(Event::Throw) && (ObservesStops || !O.IsConditional)) ||
         (O.as<Call>() && (Pointers.callees(O).empty() ||
                           any_of(Pointers.callees(O), [&](FunctionId F) {
                             return Summaries[F].MayStop;
                           })));
}

bool UseAnalysis::mayStop(const Stmt &S) const {
  return anyStmt(S, [&](const Stmt &Part) {
    return any_of(Part.Ops, [&](const Op &O) { return mayStop(O); });
  });
}

const Expr *UseAnalysis::somewhereIn(const Expr *Pointer) {
  return Pool.make(
      {.K = Expr::Index, .Value = 1, .Operands = {Pointer, Pool.unknown()}});
}

/// Adds U as a use of Pointer, from which its Part is measured.
void UseAnalysis::addAt(BufferUse U, const Expr *Pointer, UseList &Into) const {
  const auto [Base, Offset] = displacementOf(Pointer);
  std::optional<Range> &Bytes = Footprints::likelyRange(U);
  if (!Offset)
    forgetPart(U);
  if (Bytes)
    Bytes->First = Bytes->First + *Offset;
  if (U.Rows && Base != Pointer) {
    StridedRange Moved = *U.Rows;
    Moved.Row.First = Moved.Row.First + *Offset;
    setRows(U, std::move(Moved));
  }
  if (U.K == BufferUse::Touch)
    extendPath(U, Pointer);
  Pointer = Base;
  if (Pointer->K == Expr::Select) {
    makeUncertain(U);
    U.Evaluation = BufferUse::Speculative;
    for (const Expr *Choice : Pointer->Operands)
      addAt(U, Choice, Into);
    return;
  }
  U.Buffers &= Pointers.buffers(Pointer);
  U.Root = Pointer;
  if (U.Buffers.empty())
    return;
  if (!Bytes && !U.Rows)
    forgetPart(U);
  Into.push_back(std::move(U));
}

/// Whether Field is a member of the object whose method O calls by its name.
static bool isOfReceiver(const Program &Prog, const Expr *Field, const Op &O) {
  const VariableId Var = Field->base()->loadedVariable();
  return Var != NoId && Prog.Variables[Var].Name == "this" &&
         O.call()->Callee->K == Expr::Function;
}

const Expr *UseAnalysis::bind(const Expr *E, const Op &O, FunctionId Callee) {
  const Function &F = Prog.Functions[Callee];
  return Pool.rewrite(E, [&](const Expr *Part) -> const Expr * {
    const size_t Index =
        find(F.Parameters, Part->loadedVariable()) - F.Parameters.begin();
    if (Index < std::min(F.Parameters.size(), O.call()->Arguments.size()))
      return O.call()->Arguments[Index];
    // What a copy holds can be named in its original.
    if (Part->K == Expr::Load && Part->base()->isDerived())
      for (const auto &[Copied, Original] : O.call()->Originals)
        if (const Expr *Copy = basesOf(Part->base()).front();
            Copied < F.Parameters.size() &&
            Copy->loadedVariable() == F.Parameters[Copied] &&
            !Prog.Variables[F.Parameters[Copied]].Name.empty()) {
          Expr Loaded = *Part;
          Loaded.Where = {};
          Loaded.Operands = {Pool.rewrite(
              bind(Part->base(), O, Callee), [&](const Expr *Inner) {
                return Inner == O.call()->Arguments[Copied] ? Original
                                                            : nullptr;
              })};
          return Pool.make(std::move(Loaded));
        }
    // The caller's file may not know the record.
    if (Part->K == Expr::Field && !Part->Text.empty() &&
        UnitOf.at(&O) != F.Unit.Index && !isOfReceiver(Prog, Part, O)) {
      Expr Hidden = *Part;
      Hidden.Flags |= Expr::IsPrivate;
      Hidden.Operands = {bind(Part->base(), O, Callee)};
      return Pool.make(std::move(Hidden));
    }
    // Only the lambda itself can name what it captured.
    if (Part->has(Expr::IsCapture))
      return Pool.make({.K = Expr::Field,
                        .Flags = Expr::IsPrivate,
                        .Value = Part->Value,
                        .Operands = {bind(Part->base(), O, Callee)}});
    const bool IsCallees =
        Part->K == Expr::Address && Prog.Variables[Part->Id].isAutomatic();
    return IsCallees ? Pool.unknown() : nullptr;
  });
}

/// A library has a buffer only from its arguments. If it gets this one through
/// no other memory, U is a use of those that point into it.
bool UseAnalysis::addAtArguments(const BufferUse &U, const Call &C,
                                 UseList &Into) const {
  BufferSet Direct;
  for (const Expr *Argument : C.Arguments) {
    if (Pointers.heldIn(Pointers.targets(Argument)).intersects(U.Buffers))
      return false;
    Direct |= Pointers.buffers(Argument);
  }
  if (!Direct.contains(U.Buffers))
    return false;
  for (const Expr *Argument : C.Arguments)
    addAt(U, Argument, Into);
  return true;
}

void UseAnalysis::addCall(const Op &O, FunctionId Callee, UseList &Into) {
  for (BufferUse U : Summaries[Callee].Uses) {
    U.IsInDestructor |= O.call()->IsDestructor;
    if (!U.Source->Loc)
      U.Source = &O;
    if (Pointers.callees(O).size() > 1 || Pointers.isOpaque(O))
      makeConditional(U);
    U.RootText = {};
    if (U.Queue)
      U.Queue = bind(U.Queue, O, Callee);
    if (U.Queue && U.Queue->K == Expr::Null)
      U.Queue = nullptr;
    // As the source of `std::copy(p, p + n, v.begin())` is.
    const bool IsByIterator =
        U.Rows && is_contained(Prog.Functions[Callee].Parameters,
                               U.Root->loadedVariable());
    if (U.K == BufferUse::Touch && U.IsUnserved && !O.call()->Storage.empty() &&
        !IsByIterator && addAtStorage(U, O, Callee, Into))
      continue;
    auto Bind = [&](const Expr *Part) { return bind(Part, O, Callee); };
    if (U.Rows)
      setRows(U, U.Rows->rewrite(Pool, Bind));
    transform(U.Path, U.Path.begin(), Bind);
    if (std::optional<Range> &Bytes = Footprints::likelyRange(U)) {
      const std::optional<Polynomial> First = Bytes->First.rewrite(Bind);
      const std::optional<Polynomial> Count = Bytes->Count.rewrite(Bind);
      Bytes =
          First && Count ? std::optional(Range{*First, *Count}) : std::nullopt;
    }
    if (U.Root) {
      const Expr *Root = bind(U.Root, O, Callee);
      const bool IsLost = Root->K == Expr::Load &&
                          U.Root->loadedVariable() == NoId &&
                          basesOf(Root->base()).front()->K == Expr::Unknown;
      if (!IsLost) {
        addAt(U, Root, Into);
        continue;
      }
    }
    U.Root = nullptr;
    forgetPart(U);
    if (Prog.Functions[Callee].Text || !U.IsUnserved ||
        !addAtArguments(U, *O.call(), Into))
      Into.push_back(std::move(U));
  }
}

BufferUse UseAnalysis::ofArgument(const Op &Launched, unsigned Index) {
  BufferUse Given{.K = BufferUse::Device,
                  .Buffers =
                      Pointers.buffers(Launched.call()->Arguments[Index]),
                  .Source = &Launched,
                  .Queue = Launched.stream()->Value,
                  .IsKernel = true};
  for (const FunctionId Kernel : Pointers.callees(Launched)) {
    const std::vector<VariableId> &Parameters =
        Prog.Functions[Kernel].Parameters;
    for (const BufferUse &U : Summaries[Kernel].Uses) {
      // A use that is traced to no parameter may be of any of them.
      const auto Named =
          find(Parameters, U.Root ? U.Root->loadedVariable() : NoId);
      if (U.Buffers.intersects(Given.Buffers) &&
          (Named == Parameters.end() || Named - Parameters.begin() == Index)) {
        if (Given.How == Mode::None)
          Given.ReadsFirst = U.ReadsFirst;
        Given.How = std::min(std::max(Given.How, U.How), Mode::Write);
        Given.Order = std::max(Given.Order, U.Order);
      }
    }
  }
  if (Given.How != Mode::None)
    Footprints::likelyRange(Given) = footprintOf(Launched, Index);
  makeUncertain(Given);
  if (const auto Bases = basesOf(Launched.call()->Arguments[Index]);
      Bases.size() == 1 && Launched.call()->IsPure)
    Given.RootText = Bases.front()->Where;
  return Given;
}

void UseAnalysis::addLaunch(const Op &O, UseList &Into) {
  BufferSet Direct;
  BufferSet Held;
  for (const auto [Index, Argument] : enumerate(O.call()->Arguments)) {
    addAt(ofArgument(O, Index), Argument, Into);
    Direct |= Pointers.buffers(Argument);
    Held |= Pointers.heldIn(Pointers.targets(Argument));
  }
  // The rest is found through fields and globals.
  UseList Reached;
  for (const FunctionId Kernel : Pointers.callees(O))
    addCall(O, Kernel, Reached);
  UseList Merged;
  BufferUse Claim{.K = BufferUse::Device,
                  .Buffers = Held,
                  .Source = &O,
                  .Queue = O.stream()->Value,
                  .Claimed = Mode::Read};
  Held |= HeldByDevice;
  for (const BufferUse &U : Reached)
    for (const BufferId Buffer : U.Buffers &HeldByDevice)
      Claim.Buffers |= Pointers.heldIn(setOf(Pointers.cell(Buffer)));
  for (BufferUse &U : Reached) {
    if (writes(U.How) &&
        (U.Buffers.intersects(Claim.Buffers | Direct | HeldByDevice)))
      Claim.Claimed = Mode::Write;
    const bool IsParameter =
        U.Root && is_contained(O.call()->Arguments, U.Root);
    if (U.K != BufferUse::Touch || IsParameter)
      continue;
    add({.K = BufferUse::Device,
         .How = keepingOldBytes(U.How),
         .Buffers = (U.Buffers & Held) - Direct,
         .Root = U.Root,
         .Order = U.Order,
         .Source = &O,
         .Queue = O.stream()->Value,
         .IsKernel = true,
         .ReadsFirst = U.ReadsFirst},
        Merged);
  }
  append_range(Into, Merged);
  if (const auto Shared = UsedBySiblings.find(&O);
      Shared != UsedBySiblings.end()) {
    Claim.Buffers |= Shared->second;
    Claim.Claimed = Mode::Write;
  }
  if (Claim.Buffers.empty() || Pointers.tracks() != TrackedMemory::Managed)
    return;
  Claim.Buffers |= Direct;
  add(std::move(Claim), Into);
}

/// A kernel finds a __managed__ variable by its name, so the need is a
/// statement that runs in every instantiation or expansion of the launch's
/// text. Gives whether that is so for any launch that does not use the variable
/// itself.
bool UseAnalysis::findSharedLaunches() {
  if (HeldByDevice.empty() || Pointers.tracks() != TrackedMemory::Managed)
    return false;
  auto UsedBy = [&](const Op &O) {
    return buffersOf(of(O), BufferUse::Device) & HeldByDevice;
  };
  // In a macro, the text is that of the statement around the launch.
  std::map<Span, SmallVector<const Op *, 1>> ByText;
  forEachSite(Prog, [&](const Site &At) {
    if (!At.Operation->as<Launch>())
      return;
    Span Text;
    for (const Stmt *S : pathTo(*At.Statement, Prog.Functions[At.In].Body))
      Text = S->Text ? S->Text.Range : Text;
    if (Text)
      ByText[Text].push_back(At.Operation);
  });
  for (const auto &Launches : make_second_range(ByText)) {
    BufferSet ByAny;
    for (const Op *O : Launches)
      ByAny |= UsedBy(*O);
    for (const Op *O : Launches)
      if (BufferSet Rest = ByAny - UsedBy(*O); !Rest.empty())
        UsedBySiblings[O] = std::move(Rest);
  }
  return !UsedBySiblings.empty();
}

void UseAnalysis::addLibraryCall(const Op &O, UseList &Into) const {
  for (const Operand &Given : O.operands()) {
    BufferUse U{.K = BufferUse::Device,
                .How = Given.How,
                .Buffers = Pointers.buffers(Given.Pointer),
                .Source = &O,
                .Queue = O.stream()->Value,
                .IsKernel = true,
                .ReadsFirst = Given.How == Mode::Read};
    if (const auto Bases = basesOf(Given.Pointer);
        O.as<LibraryCall>()->IsPure && Bases.size() == 1)
      U.RootText = Bases.front()->Where;
    addAt(U, Given.Pointer, Into);
    // A table of pointers, or an iterator.
    U.Buffers = Pointers.heldIn(Pointers.targets(Given.Pointer));
    U.RootText = {};
    if (Given.Type != NoId)
      add(std::move(U), Into);
  }
}

const UseList &UseAnalysis::of(const Op &O) {
  if (O.as<Hint>() || O.as<Escape>() || O.as<Compare>() || O.as<CaptureOp>() ||
      (O.as<Assign>() && !SupplierReturns.contains(&O)) ||
      (O.as<Access>() && Pointers.buffers(O.as<Access>()->Pointer).empty()))
    return NoUses;
  const auto [Entry, IsNew] = ByOp.try_emplace(&O);
  UseList &Found = Entry->second;
  if (!IsNew)
    return Found;
  auto AddPlain = [&](BufferUse::Kind K, Mode How, const Expr *Pointer,
                      const Expr *Bytes,
                      Access::Ordering Order = Access::Plain) {
    BufferUse U{K, How, Pointers.buffers(Pointer)};
    if (U.Buffers.empty())
      return;
    if (const auto Count = Bytes ? Polynomial::of(Bytes) : std::nullopt) {
      U.Part = Range{0, *Count};
      U.IsSparse = Count->constant().value_or(SparseBytes + 1) <= SparseBytes;
    }
    U.Order = Order;
    U.Source = &O;
    U.IsUnserved = K == BufferUse::Touch;
    U.Queue = O.stream() ? O.stream()->Value : nullptr;
    const auto *Direct = O.as<Access>();
    U.IsStore = Direct && How == Mode::Overwrite;
    U.ReadsFirst = How == Mode::Read || (Direct && Direct->IsUpdate);
    addAt(U, Pointer, Found);
  };
  std::visit(Overloaded{
                 [&](const Access &A) {
                   AddPlain(BufferUse::Touch, A.How, A.Pointer, A.Bytes,
                            A.Order);
                 },
                 [&](const Call &) {
                   for (const FunctionId Callee : Pointers.callees(O))
                     addCall(O, Callee, Found);
                 },
                 [&](const Launch &) { addLaunch(O, Found); },
                 [&](const LibraryCall &) { addLibraryCall(O, Found); },
                 [&](const Event &E) {
                   if (E.K == Event::LaunchGraph && CapturesStreams &&
                       Pointers.tracks() == TrackedMemory::Managed)
                     add({.K = BufferUse::Device,
                          .Buffers = Pointers.buffers(),
                          .Source = &O,
                          .Claimed = Mode::Write},
                         Found);
                 },
                 [&](const Transfer &T) {
                   for (const Operand &End : T.Operands)
                     AddPlain(BufferUse::Device, End.How, End.Pointer, T.Bytes);
                 },
                 [&](const Allocate &A) {
                   if (!Pointers.buffers().test(A.Object))
                     return;
                   Found.push_back({.K = BufferUse::Allocate, .Source = &O});
                   Found.back().Buffers.set(A.Object);
                 },
                 [&](const Free &F) {
                   AddPlain(BufferUse::Free, Mode::None, F.Pointer, nullptr);
                 },
                 [&](const Assign &A) {
                   AddPlain(BufferUse::Touch, Mode::Write, A.Value, nullptr);
                 },
                 [](const auto &) {},
             },
             O.What);
  for (BufferUse &U : Found)
    U.IsUnserved = U.IsUnserved && !isClaimed(U, O);
  if (O.IsConditional)
    for_each(Found, makeConditional);
  return Found;
}

} // namespace memshift
