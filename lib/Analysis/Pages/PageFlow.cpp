//===- PageFlow.cpp - The flow behind Migration.h -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Pages/PageFlow.h"
#include "Analysis/Streams/SyncEffect.h"
#include "Analysis/Uses/KernelFootprint.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

/// In a cudaMemLocation.
static constexpr int64_t TypeOffset = 0;
static constexpr int64_t IdOffset = 4;
static constexpr int64_t DeviceType = 1;

static constexpr size_t MaxBlocks = 64;

static bool isPrefetch(const Op &O) {
  return O.as<Hint>() && O.as<Hint>()->K == Hint::Prefetch;
}

static PlaceKey deviceKey(const Expr *Value) {
  if (const std::optional<int64_t> Number = constantValue(Value))
    return std::to_string(*Number);
  return anyPart(Value,
                 [](const Expr *Part) { return Part->K == Expr::Unknown; })
             ? AnyPlace
             : keyOf(Value).str();
}

static bool surelyDiffer(const PlaceKey &A, const PlaceKey &B) {
  return A != B && !A.empty() && !B.empty() && isDigit(A.front()) &&
         isDigit(B.front());
}

Migrations PageFlow::find(MoveObserver Observer) {
  OnMove = Observer;
  PageResidency Fresh{.Device = "0"};
  // Unseen code may call a function after anything has happened.
  PageResidency Open{.Device = Facts.SwitchesDevice ? "current" : "0"};
  for (const BufferId Buffer : Pointers.buffers()) {
    const Expr *Block = AnyBlock[Buffer] = Facts.Uses.pool().address(Buffer);
    const BlockResidency OnHost{Residency::allocated(), false, false};
    if (Prog.Variables[Buffer].Kind != Variable::Allocated)
      Fresh.Blocks[Block] = OnHost;
    BlockResidency &Anywhere = Open.Blocks[Block] = OnHost;
    Anywhere.OnHost = Anywhere.IsHintedBack = false;
    Anywhere.MayBeAbsent = true;
    if (Pointers.escapeOf(Buffer))
      Escaped.set(Buffer);
  }
  Open.settle();
  for (const Root &Start : Pointers.roots())
    if (Start.K == Root::Initializer)
      Fresh = run(Start.F, Fresh).value_or(Fresh);
    else if (Start.K == Root::Main)
      run(Start.F, Fresh);
    // The program's own calls tell more about a function than Open does.
    else if (Prog.Functions[Start.F].isEditable() &&
             Pointers.callers(Start.F).empty())
      run(Start.F, Open);
  // The flow does not see what comes between the calls from unseen code.
  Out.Returning |= Escaped;
  for (const Root &Start : Pointers.roots())
    if (Start.K != Root::Initializer && Start.K != Root::Main)
      Out.Returning |=
          buffersOf(Facts.Uses.ofFunction(Start.F), BufferUse::Touch);
  Out.Small = Out.UsedByDevice - Large;
  return std::move(Out);
}

std::optional<Polynomial> PageFlow::sizeOf(const Expr *Block) {
  if (const ContextPoint *Made = Facts.Values.allocationOf(Block))
    return Polynomial::of(
        Facts.Values.of(Made->At.Operation->as<Allocate>()->Bytes, *Made));
  const auto Found = Facts.Allocations.find(Block->Id);
  if (Found == Facts.Allocations.end())
    return int64_t(Prog.Variables[Block->Id].Managed.Bytes);
  return Polynomial::of(Facts.Values.of(
      Found->second.Operation->as<Allocate>()->Bytes, {Found->second}));
}

/// A margin or padding that the use leaves out does not count.
bool PageFlow::isAllOf(const Range &Part, const Expr *Block) {
  const std::optional<Polynomial> Size = sizeOf(Block);
  if (!Size)
    return false;
  const Polynomial Rest = *Size - Part.Count;
  if (const std::optional<int64_t> Bytes = Rest.constant())
    return *Bytes < MinBytes || *Bytes < Size->constant().value_or(0) / 8;
  return Rest.degree() < Size->degree() ||
         (Part.First == 0 && Size->anyFactor([](const Expr *Factor) {
           return Factor->K == Expr::Opaque;
         }));
}

HandleId PageFlow::queueOf(const Expr *Stream, const ContextPoint &When) {
  const HandleId Id = Streams.of(Stream, When);
  if (Id == StreamIdentity::DefaultStream)
    return Facts.defaultStreamOrdersAll() ? NoQueue : Id;
  return Streams.valueOf(Id)->K == Expr::Load ? Id : StreamIdentity::AnyHandle;
}

PageFlow::Located PageFlow::locate(const BufferUse &U, const ContextPoint &When,
                                   const PageResidency &Now) {
  Located Used{.Made = {.Buffers = U.Buffers}};
  const auto [Base, Offset] = displacementOf(
      U.Root ? Facts.Values.of(U.Root, When) : Facts.Uses.pool().unknown());
  if (Base->K != Expr::Unknown && Base->K != Expr::Select) {
    Used.Made.Pointer = keyOf(Base);
    if (const BufferSet Fewer = U.Buffers & Pointers.buffers(Base);
        !Fewer.empty())
      Used.Made.Buffers = Fewer;
  }
  const auto First =
      Footprints::likelyRange(U) && Offset
          ? Facts.Values.of(Footprints::likelyRange(U)->First, When)
          : std::nullopt;
  const auto Count =
      First ? Facts.Values.of(Footprints::likelyRange(U)->Count, When)
            : std::nullopt;
  if (Count)
    Used.Made.Part = Range{*First + *Offset, *Count};

  if (Now.Blocks.contains(Base))
    Used.Blocks = {Base};
  else
    for (const BufferId Buffer : Used.Made.Buffers)
      append_range(Used.Blocks, make_first_range(Now.Blocks.of(Buffer)));
  Budget.spend(Used.Blocks.size());
  Used.IsExact = Now.Blocks.contains(Base) ||
                 (Used.Blocks.size() == 1 &&
                  Facts.isOneAllocation(Used.Blocks.front()->Id));
  Used.IsWhole = !Footprints::likelyRange(U) ||
                 (Count && all_of(Used.Blocks, [&](const Expr *Block) {
                    return isAllOf(*Used.Made.Part, Block);
                  }));
  auto IsSmall = [&](const std::optional<Polynomial> &Bytes) {
    return Bytes && Bytes->constant().value_or(MinBytes) < MinBytes;
  };
  Used.IsSlight = all_of(
      Used.Blocks, [&](const Expr *Block) { return IsSmall(sizeOf(Block)); });
  if (U.K == BufferUse::Touch) {
    Used.IsSlight |= U.IsSparse || IsSmall(Count);
  } else {
    Used.IsSlight |= IsSmall(Count) && Used.Made.Part->First.literal();
    Used.Made.Device = Now.Device;
    Used.Made.Queue = queueOf(U.Queue, When);
  }
  if (Used.IsWhole)
    Used.Made.Part.reset();
  Used.OnEachTurn = overTurns(Facts, Used.Made, nullptr);
  Used.IsGuess = !Footprints::likelyRange(U);
  return Used;
}

bool PageFlow::isThere(const Located &Used, const PageResidency &Now) const {
  const ResidentRange &Wanted = Used.Made;
  // A kernel that is not understood is taken to keep to what an earlier one has
  // used of each record's array.
  auto CoversEachTurn = [&](ResidentRange Made) {
    if (Used.IsGuess && Made.Part && Made.Part->First == 0 &&
        !Made.Part->Count.literal())
      Made.Part.reset();
    return Made.covers(*Used.OnEachTurn);
  };
  return any_of(Now.Ranges,
                [&](const ResidentRange &Made) {
                  return Made.covers(Wanted) ||
                         (Used.OnEachTurn && CoversEachTurn(Made));
                }) ||
         all_of(Used.Blocks, [&](const Expr *Block) {
           const BlockResidency &Has = Now.Blocks.at(Block);
           if (Wanted.Device.empty())
             return Has.OnHost || Has.IsHintedBack;
           const bool IsHere =
               Has.Device == Wanted.Device && Has.Device != AnyPlace &&
               (Has.Queue == NoQueue || Wanted.Queue == NoQueue ||
                Has.Queue == Wanted.Queue);
           return (Has.OnDevice && IsHere) ||
                  (Has.IsHinted && !surelyDiffer(Has.Device, Wanted.Device));
         });
}

void PageFlow::moveToHost(const BufferUse &U, const Located &Used,
                          const ContextPoint &When, PageResidency &Now) {
  const bool Faults = !isThere(Used, Now);
  for (const Expr *Block : Used.Blocks) {
    BlockResidency &Has = Now.Blocks[Block];
    if (Has.MayHaveMetDevice && writes(U.How))
      Out.Rewritten.set(Block->Id);
    if (Has.MayHaveMetDevice && U.IsSparse)
      Out.Probed.set(Block->Id);
    if (Faults)
      noteMove(
          {When, U.Source, Block->Id, /*IsToDevice=*/false, Used.IsSlight});
    if (Used.IsSlight)
      continue;
    if (Faults)
      Out.FaultsOnHost[U.Source].set(Block->Id);
    Has.takeTo(/*IsDevice=*/false);
    if (Used.IsExact && Used.IsWhole)
      Has.bringTo(/*IsDevice=*/false);
    Has.IsSent = Has.IsHinted = false;
    Has.MayBeBack = Has.MayHaveMetDevice;
    Has.Device = "";
    Has.Queue = NoQueue;
    Has.LastHint = nullptr;
    if (writes(U.How) || Faults || !Has.LastHostUse)
      Has.LastHostUse = U.Source;
  }
}

void PageFlow::move(ArrayRef<BufferUse> Uses, const ContextPoint &When,
                    PageResidency &Now) {
  SmallVector<Located, 4> All(map_range(
      Uses, [&](const BufferUse &U) { return locate(U, When, Now); }));
  for (const auto [U, Used] : zip_equal(Uses, All)) {
    const bool IsDevice = U.K == BufferUse::Device;
    // If N pointers may each be any of the same N blocks, as two that swap may,
    // all the blocks are taken to be used.
    std::set<ExprKey> Names;
    for (const Located &Other : All)
      if (Other.Blocks == Used.Blocks && Other.IsWhole &&
          Other.Made.Device == Used.Made.Device)
        Names.insert(Other.Made.Pointer);
    Used.IsExact |=
        Used.Blocks.size() > 1 && Names.size() >= Used.Blocks.size();
    if (!IsDevice)
      moveToHost(U, Used, When, Now);
    if (Used.IsSlight)
      continue;
    const bool WasThere = isThere(Used, Now);
    for (const Expr *Block :
         IsDevice ? ArrayRef(Used.Blocks) : ArrayRef<const Expr *>()) {
      BlockResidency &Has = Now.Blocks[Block];
      if (Has.MayBeBack)
        Out.Returning.set(Block->Id);
      Has.takeTo(/*IsDevice=*/true);
      Has.IsHintedBack = Has.MayBeBack = false;
      Has.IsSent = Has.MayHaveMetDevice = true;
      if (Has.IsHinted && WasThere)
        continue;
      Has.IsHinted = false;
      Has.OnDevice = (Has.OnDevice && Has.Device == Now.Device) ||
                     (Used.IsExact && Used.IsWhole);
      Has.Device =
          Used.IsExact || Has.Device.empty() || Has.Device == Now.Device
              ? Now.Device
              : AnyPlace;
      if (!WasThere)
        Has.Queue = Used.Made.Queue;
    }
    Now.forget(Used.Made.Buffers, !IsDevice);
    if (Used.Made.Pointer.Node && !isThere(Used, Now))
      Now.Ranges.push_back(Used.Made);
  }
}

void PageFlow::mismatch(const Mismatch &Found) {
  if (none_of(Out.Mismatches, [&](const Mismatch &Known) {
        return Known.Prefetch == Found.Prefetch && Known.K == Found.K;
      }))
    Out.Mismatches.push_back(Found);
}

/// For a launch in a helper such as `forall(n, body)`, the call that gives the
/// body. The helper cannot name the buffers, and its other calls have others.
Site PageFlow::whereWritten(const ContextPoint &Launched) const {
  auto IsGiven = [&](FunctionId Helper, uint64_t Type) {
    return Prog.Functions[Helper].IsTemplate &&
           any_of(Prog.Functions[Helper].Parameters, [&](VariableId Id) {
             return Prog.Variables[Id].PointeeType == Type &&
                    Prog.Variables[Id].Name != "this";
           });
  };
  const ContextPoint *When = &Launched;
  if (Launched.Caller && Prog.Functions[Launched.At.In].IsTemplate)
    for (const FunctionId Id :
         Pointers.closure(Pointers.callees(*Launched.At.Operation)))
      if (const Function &Body = Prog.Functions[Id];
          Body.Text && !Body.Parameters.empty() &&
          Prog.nameOf(Body).contains("operator()") &&
          !Facts.Uses.ofFunction(Id).empty())
        while (When->Caller &&
               IsGiven(When->At.In,
                       Prog.Variables[Body.Parameters.back()].PointeeType))
          When = When->Caller;
  return When->At;
}

void PageFlow::launching(const Site &At, const BufferUse &U,
                         const Located &Used, const PageResidency &Now) {
  auto IsKnown = [&](HandleId Queue) {
    return Queue != NoQueue && Streams.isUnique(Queue);
  };
  const bool IsServed = Now.serves(U.Buffers);
  const ContextPoint When = pointOf(At);
  const bool IsOptional =
      Values.isUnder(&When, [&](const Stmt &S) { return S.K == Stmt::If; });
  const Site Blamed = whereWritten(When);
  for (const Expr *Block : Used.Blocks) {
    const BlockResidency &Has = Now.Blocks.at(Block);
    const bool IsElsewhere =
        Used.IsExact && surelyDiffer(Has.Device, Now.Device);
    if (Has.IsHinted && IsElsewhere && Has.LastHint)
      mismatch({Mismatch::OtherDevice, Has.LastHint, Block->Id, At.Operation});
    else if (Has.IsHinted && Used.IsExact && Has.LastHint &&
             Has.Queue != Used.Made.Queue && IsKnown(Has.Queue) &&
             IsKnown(Used.Made.Queue))
      mismatch({Mismatch::OtherStream, Has.LastHint, Block->Id, At.Operation});
    if ((Has.IsSent && !IsElsewhere) || isThere(Used, Now) || IsServed)
      continue;
    noteMove({pointOf(At), At.Operation, Block->Id, /*IsToDevice=*/true});
    // Launches under conditions are taken to go together, so of those that
    // follow one use by the host, only the first faults.
    if (Has.MayHaveMetDevice && !Has.MayBeBack && !IsElsewhere && IsOptional &&
        !ColdAt.contains({Blamed.Operation, Block->Id}))
      continue;
    const ColdUse Found{Blamed, Block->Id, Has.LastHostUse,
                        Has.IsHintedBack ? Has.LastHint : nullptr, Has.IsSent};
    const auto [Known, IsNew] =
        ColdAt.try_emplace({Blamed.Operation, Block->Id}, Out.Cold.size());
    if (IsNew)
      Out.Cold.push_back(Found);
    else if (Found.LastHostUse)
      Out.Cold[Known->second] = Found;
  }
}

void PageFlow::checkSize(const Hint &H, const ContextPoint &When) {
  const auto [Block, Offset] = displacementOf(Facts.Values.of(H.Pointer, When));
  if (!H.Bytes || !Offset || !Facts.Values.allocationOf(Block))
    return;
  const std::optional<Polynomial> Size = sizeOf(Block);
  const std::optional<Polynomial> Bytes =
      Polynomial::of(Facts.Values.of(H.Bytes, When));
  if (!Size || !Bytes)
    return;
  const Polynomial Excess = *Offset + *Bytes - *Size;
  const auto Element = int64_t(basesOf(H.Pointer).front()->Size);
  const bool IsCount = Element > 1 && *Bytes * Element == *Size;
  const bool IsOneValue = H.Bytes->has(Expr::IsSize) &&
                          Size->constant().value_or(MinBytes) >= MinBytes &&
                          Bytes->constant() <= int64_t(sizeof(void *));
  // A part of the right size has been counted in bytes.
  const bool HasSizeof = anyPart(
      H.Bytes, [](const Expr *Part) { return Part->has(Expr::IsSize); });
  if (Excess != 0 &&
      all_of(make_second_range(Excess.terms()),
             [](int64_t Coefficient) { return Coefficient > 0; }) &&
      (Excess.constant() || *Offset == 0))
    mismatch({Mismatch::TooLong, When.At.Operation, Block->Id});
  else if (*Offset == 0 &&
           ((IsCount && !HasSizeof && H.Bytes->K != Expr::Opaque) ||
            IsOneValue))
    mismatch({Mismatch::TooShort, When.At.Operation, Block->Id});
}

/// Notes a prefetch of a part that is known by its numbers. Any other is taken
/// to be enough.
bool PageFlow::addsUpToAll(const Located &Hinted, PageResidency &Now) {
  ResidentRange Made = Hinted.Made;
  if (!Hinted.IsExact || !Made.Part || !Made.Part->First.literal() ||
      !Made.Part->Count.literal() || !Made.Pointer.Node)
    return true;
  Made.Queue = NoQueue;
  for (const ResidentRange &Earlier : Now.Ranges)
    if (const auto Both = Earlier.Part && Earlier.Pointer == Made.Pointer &&
                                  !Earlier.Device.empty()
                              ? Earlier.Part->hull(*Made.Part)
                              : std::nullopt;
        Both &&
        (Both->Count - Earlier.Part->Count - Made.Part->Count).literal() <= 0)
      Made.Part = Both;
  const Expr *Block = Hinted.Blocks.front();
  if (isAllOf(*Made.Part, Block) || !sizeOf(Block).value_or(0).literal())
    return true;
  Now.Blocks[Block].takeTo(/*IsDevice=*/true);
  Now.Blocks[Block].IsHintedBack = false;
  Now.forget(Made.Buffers, /*IsDevice=*/false);
  if (!is_contained(Now.Ranges, Made))
    Now.Ranges.push_back(Made);
  return false;
}

void PageFlow::prefetch(const Hint &H, const ContextPoint &When,
                        PageResidency &Now) {
  const Expr *Number = H.Place ? Facts.Values.of(H.Place, When) : nullptr;
  bool IsToHost = Number && constantValue(Number) == -1;
  if (H.Says == Hint::Located) {
    IsToHost = constantValue(Facts.Values.field(H.Place, TypeOffset, When))
                   .value_or(DeviceType) > DeviceType;
    Number = Facts.Values.field(H.Place, IdOffset, When);
  }
  BufferUse Given{.K = BufferUse::Device,
                  .Buffers = Pointers.buffers(H.Pointer),
                  .Root = H.Pointer,
                  .Queue = H.On.Value};
  if (const auto Bytes = H.Bytes ? Polynomial::of(H.Bytes) : std::nullopt)
    Given.Part = Range{0, *Bytes};
  // As for a use, a pointer that unseen code may change stands for any of its
  // blocks.
  if (!Facts.Mods.isInvariant(basesOf(H.Pointer).front(), {}))
    Given.Root = nullptr;
  const Located Hinted = locate(Given, When, Now);
  checkSize(H, When);
  for (const Expr *Block : Hinted.Blocks)
    noteMove({When, When.At.Operation, Block->Id, !IsToHost});
  if (!IsToHost && !addsUpToAll(Hinted, Now))
    return;
  for (const Expr *Block : Hinted.Blocks) {
    BlockResidency &Has = Now.Blocks[Block];
    const PlaceKey Device = Number ? deviceKey(Number) : Now.Device;
    // A buffer that goes out in parts may be on several devices and streams.
    const bool IsFirst =
        !Has.IsHinted || !Has.LastHint ||
        (Hinted.IsExact && displacementOf(H.Pointer).Offset == Polynomial());
    Has.takeTo(!IsToHost);
    Has.IsHintedBack = Has.MayBeBack = IsToHost;
    Has.IsHinted = Has.IsSent = !IsToHost;
    Has.Device = IsToHost                          ? ""
                 : IsFirst || Has.Device == Device ? Device
                                                   : AnyPlace;
    Has.Queue = IsToHost ? NoQueue
                : Has.Queue == NoQueue || Has.Queue == Hinted.Made.Queue
                    ? Hinted.Made.Queue
                    : StreamIdentity::AnyHandle;
    Has.LastHint = When.At.Operation;
  }
  Now.forget(Hinted.Made.Buffers, IsToHost);
}

static bool hasBulk(const UseList &Uses) {
  return any_of(Uses, [](const BufferUse &U) {
    return U.K == BufferUse::Touch && !U.IsSparse;
  });
}

bool PageFlow::steers(const Op &O) {
  const auto *Allocated = O.as<Allocate>();
  return (Allocated && Allocated->Kind == Memory::Managed) || O.as<Launch>() ||
         O.as<LibraryCall>() || O.as<Transfer>() || isPrefetch(O) ||
         isOrdering(O) || O.is(Event::SetDevice);
}

bool PageFlow::prefetchesBuffer(const Op &O) const {
  return isPrefetch(O) && !Pointers.buffers(O.as<Hint>()->Pointer).empty();
}

bool PageFlow::isEntered(const Site &At) {
  const Op &O = *At.Operation;
  return O.as<Call>() &&
         (Steers.in(O) || (hasBulk(Facts.Uses.of(O)) &&
                           all_of(Pointers.callees(O),
                                  [&](FunctionId F) {
                                    return Prog.Functions[F].isEditable();
                                  }))) &&
         requestEntry(At);
}

bool PageFlow::matters(const Stmt &Loop) {
  return Steers.in(Loop) || hasBulk(Facts.Uses.all(Loop.Children[Stmt::Body]));
}

bool PageFlow::mayHint(const Stmt &S, const BufferSet &Buffers) {
  return Hints.in(S) && Facts.mayRun(S, [&](const Op &O) {
    return isPrefetch(O) &&
           Pointers.buffers(O.as<Hint>()->Pointer).intersects(Buffers);
  });
}

/// A prefetch that is skipped only where it cannot work is taken to be made.
bool PageFlow::takes(const Stmt &If, unsigned Arm) {
  auto HasHint = [&](unsigned Index) {
    return Index < If.Children.size() && Hints.in(If.Children[Index]);
  };
  const bool Leaves = Arm < If.Children.size() && mayLeave(If.Children[Arm]);
  if (HasHint(Arm) || !(HasHint(1 - Arm) || (Leaves && Hints.in(current()))))
    return true;
  if (Tests.isTest(If))
    return false;
  const bool IsFlag = If.Ops.empty() && If.IfTrue.empty() && If.IfFalse.empty();
  if (Facts.Uses.ofFunction(current()).empty() && !IsFlag)
    return false;
  if (!HasHint(1 - Arm) || !Facts.Uses.all(If).empty())
    return true;
  const bool TestsPointer = !If.Ops.empty() && If.Ops.back().as<Compare>() &&
                            If.Ops.back().as<Compare>()->isNullTest();
  // A buffer that is managed only at times is prefetched only at those times.
  return !TestsPointer && !Facts.mayRun(If, [&](const Op &O) {
    return isPrefetch(O) &&
           any_of(membersOf(Pointers.targets(O.as<Hint>()->Pointer)),
                  [&](CellId Cell) {
                    const Variable *V = Pointers.variableOf(Cell);
                    return V && V->Space != Memory::Managed;
                  });
  });
}

/// One element's access moves nothing, but a loop of them moves the range.
void PageFlow::after(const Stmt &S, PageResidency &Now) {
  if (!S.isLoop())
    return;
  if (!mayLeave(S.Children[Stmt::Body]))
    for (ResidentRange &Made : Now.Ranges)
      Made = overTurns(Facts, Made, &S).value_or(Made);
  UseList Touches = Facts.Uses.all(S);
  const BufferSet Others = buffersOtherThan(Touches, BufferUse::Touch);
  erase_if(Touches, [&](const BufferUse &U) {
    return U.Buffers.intersects(Others) || mayHint(S, U.Buffers);
  });
  move(Touches, startOf(S), Now);
}

/// A use whose block is not known costs as much as its buffer has blocks. So
/// one block stands for all that an allocation gives after its first contexts.
const Expr *PageFlow::blockFor(const ContextPoint &When) {
  const Expr *Block = Facts.Values.blockFrom(When);
  auto &Distinct = DistinctBlocks[Block->Id];
  if (Distinct.size() < MaxBlocks)
    Distinct.insert(Block);
  return Distinct.contains(Block) ? Block
                                  : AnyBlock.lookup_or(Block->Id, Block);
}

bool PageFlow::step(const Site &At, PageResidency &Now) {
  const Op &O = *At.Operation;
  const ContextPoint When = pointOf(At);
  if (isEntered(At))
    return true;
  if (const auto *Allocated = O.as<Allocate>();
      Allocated && Allocated->Kind == Memory::Managed)
    Now.Blocks[blockFor(When)] = {Residency::allocated(), false, false};
  else if (isPrefetch(O))
    prefetch(*O.as<Hint>(), When, Now);
  else if (O.is(Event::SetDevice))
    Now.Device = deviceKey(Facts.Values.of(O.as<Event>()->Value, When));
  else if (isOrdering(O))
    Now.settle();

  // A library may be using what it was given earlier, inside a descriptor.
  if (O.as<LibraryCall>())
    for (const BufferId Buffer :
         Escaped - buffersOf(Facts.Uses.of(O), BufferUse::Device))
      for (const Expr *Block :
           to_vector(make_first_range(Now.Blocks.of(Buffer))))
        Now.Blocks[Block].IsSent = true;

  UseList Moving;
  for (const BufferUse &U : Facts.Uses.of(O)) {
    if (U.K == BufferUse::Allocate || U.How == Mode::None)
      continue;
    if (U.K == BufferUse::Touch || U.IsKernel)
      Moving.push_back(U);
    if (U.K != BufferUse::Device)
      continue;
    const Located Used = locate(U, When, Now);
    // The driver chooses the side of a copy or a fill.
    for (const Expr *Block : Used.Blocks)
      if (!U.IsKernel && writes(U.How))
        Now.Blocks[Block].takeTo(/*IsDevice=*/true);
    if (!U.IsKernel || O.as<Call>())
      continue;
    // `|=` would walk these long sets from their start.
    for (const BufferId Buffer : Used.Made.Buffers) {
      Out.UsedByDevice.set(Buffer);
      if (!Used.IsSlight)
        Large.set(Buffer);
    }
    if (!Used.IsSlight)
      launching(At, U, Used, Now);
  }
  move(Moving, When, Now);
  return false;
}

} // namespace memshift
