//===- Borrowing.cpp - Device buffers in the host's blocks ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToManaged/Borrowing.h"
#include "Analysis/Dataflow/PersistentMap.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/ToManaged/Plan.h"
#include "Transform/ToManaged/Staleness.h"
#include "Transform/ToManaged/TwinFlow.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {
namespace {

/// A host block that a device buffer is in, or has left out of date.
struct Loan {
  bool MayBeLive = false;
  /// The host's pointer. Null if it differs from path to path.
  ExprKey Lent;
  /// The block that the device buffer had, and its size.
  const Expr *Block = nullptr;
  std::optional<Polynomial> Bytes;
  /// The host's, then the device's.
  std::array<Staleness, 2> Holds;
  bool MayNotFit = false;
  bool MayDangle = false;

  bool isOver() const { return !MayBeLive && Holds[0].agreesIn(std::nullopt); }
  /// Unset if Part is all of the device buffer.
  std::optional<Range> unlessAll(const std::optional<Range> &Part) const {
    const bool IsAll =
        Part && Part->First == 0 && Bytes && covers(Part->Count, *Bytes);
    return IsAll ? std::nullopt : Part;
  }
  void join(const Loan &Other) {
    if (Other.isOver())
      return;
    if (isOver()) {
      *this = Other;
      return;
    }
    MayBeLive |= Other.MayBeLive;
    if (Lent != Other.Lent)
      Lent = {};
    if (Block != Other.Block)
      Block = nullptr;
    if (Bytes != Other.Bytes)
      Bytes.reset();
    for (auto [Own, Theirs] : zip_equal(Holds, Other.Holds))
      Own.join(Theirs);
    MayNotFit |= Other.MayNotFit;
    MayDangle |= Other.MayDangle;
  }
  bool operator==(const Loan &) const = default;
};

struct Loans {
  /// By the index of the borrow.
  PersistentMap<Loan> All;
  /// The indices of those that may not be over.
  IdSet Open;
  /// The host's blocks that are sure to exist, with their sizes.
  std::map<const Expr *, Polynomial> Sizes;
  BufferSet Allocated;
  /// Those that a reset of the device would have freed.
  BufferSet Lost;
  bool IsCapturing = false;
  const ContextPoint *Call = nullptr;

  void join(const Loans &Other) {
    All.join(Other.All,
             [](Loan &Own, const Loan &Theirs) { Own.join(Theirs); });
    Open |= Other.Open;
    std::erase_if(Sizes, [&](const auto &Size) {
      const auto Found = Other.Sizes.find(Size.first);
      return Found == Other.Sizes.end() || Found->second != Size.second;
    });
    Allocated |= Other.Allocated;
    Lost |= Other.Lost;
    IsCapturing |= Other.IsCapturing;
  }
  void close(unsigned Index) {
    All[Index] = {};
    Open.reset(Index);
  }
  bool operator==(const Loans &) const = default;
};

class BorrowFlow : public TwinFlow<Loans> {
public:
  BorrowFlow(Analysis &Facts, SoundValueNumbering &Proven,
             MutableArrayRef<Borrow> Borrows)
      : TwinFlow(Facts, Proven), Borrows(Borrows) {
    for (const auto [Index, B] : enumerate(Borrows))
      for (const BufferId Buffer : B.buffers())
        ByBuffer[Buffer].set(Index);
  }

  void prove();

private:
  void giveUp(const Site &At, Loans &Now) override;
  void transfer(const Site &At, Loans &Now) override;
  void expire(Loans &Now, ValueFilter IsRenewed) override;
  void apply(const UseList &Uses, const ContextPoint &When, Location Loc,
             Loans &Now) override {
    apply(Uses, When, Loc, Now, /*Except=*/NoId);
  }

  void fail(unsigned Index, Location Loc, StringRef Reason) {
    if (!Borrows[Index].Failure)
      Borrows[Index].Failure = {Loc, Reason.str()};
  }
  IdSet borrowsWith(const BufferSet &Buffers) const;
  PlacedUse lentIn(unsigned Index, const Loan &L) const;
  bool mayBeLent(unsigned Index, const Loan &L, const PlacedUse &Used) const;
  void apply(const UseList &Uses, const ContextPoint &When, Location Loc,
             Loans &Now, unsigned Except);
  void allocateHost(const ContextPoint &When, Loans &Now);
  void lend(unsigned Index, const ContextPoint &When, Loans &Now);
  void release(unsigned Index, const BufferUse &U, const PlacedUse &Used,
               Location Loc, Loans &Now);
  void useHost(unsigned Index, const BufferUse &U, const PlacedUse &Used,
               Location Loc, Loans &Now);
  void useDevice(unsigned Index, const BufferUse &U, const PlacedUse &Used,
                 Location Loc, Loans &Now);
  void access(unsigned Index, Loan &L, bool IsDevice, const BufferUse &U,
              const std::optional<Range> &Part, Location Loc);
  void checkState(unsigned Index, const Loans &Now, Location Loc);
  void copy(const ContextPoint &When, Loans &Now);
  void copyTwins(unsigned Index, bool IsUpload, const Range &Part, Location Loc,
                 Loans &Now);

  const MutableArrayRef<Borrow> Borrows;
  DenseMap<BufferId, IdSet> ByBuffer;
  /// For each copy, the borrow whose twins it joins in each context, or NoId.
  std::map<const Op *, std::set<unsigned>> Joins;
  /// By the index of a borrow, where the device reads its host blocks in a call
  /// that does not wait.
  std::map<unsigned, Location> LateReads;
};

} // namespace

static constexpr StringLiteral Unequal = "may differ in size from its twin";
static constexpr StringLiteral Elsewhere =
    "is copied to or from a place in its twin that may be another";
static constexpr StringLiteral UsedOtherwise =
    "has a twin that the device also uses in another way";
static constexpr StringLiteral Unallocated =
    "is used where its allocation, or its twin's, is not seen";

IdSet BorrowFlow::borrowsWith(const BufferSet &Buffers) const {
  IdSet Indices;
  for (const BufferId Buffer : Buffers)
    Indices |= ByBuffer.lookup(Buffer);
  return Indices;
}

PlacedUse BorrowFlow::lentIn(unsigned Index, const Loan &L) const {
  if (!L.Lent.Node || !Values.allocationOf(L.Lent.Node))
    return {.Buffers = Borrows[Index].Hosts};
  return {.Buffers = setOf(L.Lent.Node->Id), .Block = L.Lent.Node};
}

bool BorrowFlow::mayBeLent(unsigned Index, const Loan &L,
                           const PlacedUse &Used) const {
  const PlacedUse Lent = lentIn(Index, L);
  return !L.isOver() && Lent.Buffers.intersects(Used.Buffers) &&
         (!Lent.Block || !Used.Block || Lent.Block == Used.Block);
}

void BorrowFlow::allocateHost(const ContextPoint &When, Loans &Now) {
  const Allocate &Made = *When.At.Operation->as<Allocate>();
  const Expr *Block = Values.blockFrom(When);
  Now.Allocated.set(Made.Object);
  Now.Sizes.erase(Block);
  if (const auto Bytes = Made.Bytes
                             ? Polynomial::of(Values.of(Made.Bytes, When))
                             : std::nullopt)
    Now.Sizes[Block] = *Bytes;
  // In a loop, that value now stands for a newer block.
  for (const unsigned Index : Now.Open)
    if (Now.All.lookup(Index).Lent == keyOf(Block))
      Now.All[Index].Lent = {};
}

void BorrowFlow::lend(unsigned Index, const ContextPoint &When, Loans &Now) {
  const Op &O = *When.At.Operation;
  Borrow &B = Borrows[Index];
  if (const Loan &Old = Now.All.lookup(Index); !Old.isOver())
    fail(Index, O.Loc,
         Old.MayBeLive
             ? "is one of several blocks from one call"
             : "has left other contents in the twin of an earlier call");
  const Expr *Lent = Values.of(B.Lender, When);
  Loan New{.MayBeLive = true,
           .Lent = keyOf(Lent),
           .Block = Values.blockFrom(When),
           .Bytes = Polynomial::of(Values.of(O.as<Allocate>()->Bytes, When))};
  New.Holds[0].write();
  New.Holds[1].fallBehind(std::nullopt);
  for (const unsigned Other : Now.Open)
    if (const Loan &Theirs = Now.All.lookup(Other);
        !Borrows[Other].Failure && Theirs.MayBeLive &&
        mayBeLent(Other, Theirs, lentIn(Index, New)))
      fail(Index, O.Loc, "may have the same twin as another device buffer");

  const auto Room = Now.Sizes.find(Lent);
  const std::optional<int64_t> Spare =
      Room != Now.Sizes.end() && New.Bytes
          ? (Room->second - *New.Bytes).literal()
          : std::nullopt;
  // A copy past the end of pageable memory has no defined result. One past the
  // end of pinned memory fails.
  New.MayNotFit = !Spare;
  B.TrustsUpload |= New.MayNotFit;
  if (Spare ? *Spare < 0
            : any_of(
                  lentIn(Index, New).Buffers,
                  [&](BufferId Host) {
                    return Prog.Variables[Host].Space != Memory::Host;
                  }))
    fail(Index, O.Loc, Unequal);
  Now.All[Index] = std::move(New);
  Now.Open.set(Index);
}

void BorrowFlow::release(unsigned Index, const BufferUse &U,
                         const PlacedUse &Used, Location Loc, Loans &Now) {
  const std::optional<Memory> Takes = U.Source->as<Free>()->Takes;
  const Loan &L = Now.All.lookup(Index);
  if (Takes == Memory::Device && Used.Buffers.test(Borrows[Index].Device)) {
    // Any other value may be null, and leave the block.
    if (!L.Block || L.Block != Used.Block)
      return;
    Now.All[Index].MayBeLive = false;
    if (Now.All.lookup(Index).isOver())
      Now.close(Index);
    return;
  }
  if (Takes == Memory::Device || !Takes)
    fail(Index, Loc, "has a twin that may be freed here as device memory");
  if (!mayBeLent(Index, L, Used))
    return;
  if (!L.MayBeLive && L.Lent.Node && L.Lent == Used.Base)
    Now.close(Index);
  else
    Now.All[Index].MayDangle = true;
}

/// Part is unset unless the use is sure to be of that side's block.
void BorrowFlow::access(unsigned Index, Loan &L, bool IsDevice,
                        const BufferUse &U, const std::optional<Range> &Part,
                        Location Loc) {
  Staleness &Own = L.Holds[IsDevice];
  const std::optional<Range> Bytes = L.unlessAll(Part);
  if (U.How != Mode::Overwrite && !U.IsStore) {
    if (!Own.agreesIn(Bytes))
      fail(Index, Loc,
           IsDevice ? "is read here after the host has changed its twin"
                    : "has a twin whose older contents are read here");
    if (U.ReadsFirst && Own.isSoiled())
      fail(Index, Loc,
           "is read here before it is written, and its twin holds other bytes");
  }
  if (!writes(U.How))
    return;
  if (U.How == Mode::Overwrite && Part && !U.IsConditional)
    Own.replace(Bytes);
  else
    Own.write();
  L.Holds[!IsDevice].fallBehind(Bytes);
}

void BorrowFlow::useHost(unsigned Index, const BufferUse &U,
                         const PlacedUse &Used, Location Loc, Loans &Now) {
  if (!Used.Buffers.intersects(Now.Allocated))
    fail(Index, Loc, Unallocated);
  // Such a use may overlap a loan that starts later.
  if (mayLag(Facts, U) && writes(U.How))
    fail(Index, Loc, UsedOtherwise);
  else if (mayLag(Facts, U))
    LateReads.try_emplace(Index, Loc);
  if (!mayBeLent(Index, Now.All.lookup(Index), Used))
    return;
  Loan &L = Now.All[Index];
  access(Index, L, /*IsDevice=*/false, U,
         L.Lent.Node && L.Lent == Used.Base ? Used.Part : std::nullopt, Loc);
}

void BorrowFlow::useDevice(unsigned Index, const BufferUse &U,
                           const PlacedUse &Used, Location Loc, Loans &Now) {
  Loan &L = Now.All[Index];
  if (!L.MayBeLive)
    return fail(Index, Loc, Unallocated);
  if (U.K == BufferUse::Touch)
    fail(Index, Loc, UsedOtherwise);
  if (L.MayNotFit)
    fail(Index, Loc, Unequal);
  if (L.MayDangle)
    fail(Index, Loc, "is used here after its twin is freed");
  Borrows[Index].IsWritten |= writes(U.How);
  access(Index, L, /*IsDevice=*/true, U,
         Used.Buffers.count() == 1 ? Used.Part : std::nullopt, Loc);
}

void BorrowFlow::checkState(unsigned Index, const Loans &Now, Location Loc) {
  if (Now.IsCapturing)
    fail(Index, Loc, "is used while a stream is being captured");
  if (Now.Lost.intersects(Borrows[Index].Hosts))
    fail(Index, Loc, "has a twin that is used after the device is reset");
}

/// Leaves out the borrow whose index is Except.
void BorrowFlow::apply(const UseList &Uses, const ContextPoint &When,
                       Location Loc, Loans &Now, unsigned Except) {
  for (const BufferUse &U : readsFirst(Uses)) {
    if (borrowsWith(U.Buffers).empty())
      continue;
    const PlacedUse Used = see(U, When);
    const Location Where = U.Source->Loc ? U.Source->Loc : Loc;
    const bool IsFollowed =
        U.K == BufferUse::Touch || U.Source == When.At.Operation;
    if (IsFollowed && U.K == BufferUse::Allocate &&
        U.Source->as<Allocate>()->Kind != Memory::Device)
      allocateHost(When, Now);
    if (U.K == BufferUse::Free)
      std::erase_if(Now.Sizes, [&](const auto &Size) {
        return Used.Block ? Used.Block == Size.first
                          : Used.Buffers.test(Size.first->Id);
      });
    for (const unsigned Index : borrowsWith(Used.Buffers)) {
      if (Index == Except || Borrows[Index].Failure)
        continue;
      const bool MayBeHosts = Used.Buffers.intersects(Borrows[Index].Hosts);
      // A record's field may have held both twins, but the host cannot touch
      // the device's.
      const bool MayBeDevices = Used.Buffers.test(Borrows[Index].Device) &&
                                !(U.K == BufferUse::Touch && MayBeHosts);
      checkState(Index, Now, Where);
      if (!IsFollowed) {
        fail(Index, Where, "is used in a call that cannot be followed");
      } else if (U.K == BufferUse::Allocate) {
        if (MayBeDevices)
          lend(Index, When, Now);
      } else if (U.K == BufferUse::Free) {
        release(Index, U, Used, Where, Now);
      } else if (U.How != Mode::None) {
        if (MayBeDevices)
          useDevice(Index, U, Used, Where, Now);
        if (MayBeHosts)
          useHost(Index, U, Used, Where, Now);
      }
    }
  }
}

void BorrowFlow::copyTwins(unsigned Index, bool IsUpload, const Range &Part,
                           Location Loc, Loans &Now) {
  checkState(Index, Now, Loc);
  Loan &L = Now.All[Index];
  const std::optional<Range> Copied = L.unlessAll(Part);
  if (L.MayDangle)
    fail(Index, Loc, "is used here after its twin is freed");
  if (L.Bytes && (Part.First + Part.Count - *L.Bytes).literal() > 0)
    fail(Index, Loc, "has a copy here that is too long, and may fail");
  if (std::exchange(L.MayNotFit, false) && (!IsUpload || Copied))
    fail(Index, Loc, Unequal);
  const Staleness &Source = L.Holds[!IsUpload];
  if (!Source.agreesIn(Copied) || Source.isBlank())
    fail(Index, Loc,
         IsUpload ? "is reset here to the older contents of its twin"
                  : "is copied back here over what the host has written since");
  L.Holds[IsUpload].replace(Copied);
}

void BorrowFlow::copy(const ContextPoint &When, Loans &Now) {
  const Op &O = *When.At.Operation;
  const UseList &Uses = Facts.Uses.of(O);
  const IdSet Concerned = borrowsWith(buffersOf(Uses, BufferUse::Device));
  const auto Ends =
      Concerned.empty() ? std::nullopt : placeCopy(Facts, Values, When);
  unsigned Joined = NoId;
  for (const unsigned Index : Concerned) {
    const BufferId Device = Borrows[Index].Device;
    const Loan L = Now.All.lookup(Index);
    for (const bool IsUpload : {false, true})
      if (Ends && L.MayBeLive && L.Lent.Node &&
          (*Ends)[!IsUpload].Buffers == setOf(Device) &&
          (*Ends)[IsUpload].Base == L.Lent) {
        Joined = Index;
        copyTwins(Index, IsUpload, *Ends->front().Part, O.Loc, Now);
      }
    // The ends of any other copy must not come to overlap.
    if (Joined != Index && buffersOf(Uses, BufferUse::Device).test(Device) &&
        any_of(Uses, [&](const BufferUse &U) {
          return mayBeLent(Index, L, see(U, When));
        }))
      fail(Index, O.Loc, Elsewhere);
  }
  Joins[&O].insert(Joined);
  apply(Uses, When, O.Loc, Now, /*Except=*/Joined);
}

void BorrowFlow::expire(Loans &Now, ValueFilter IsRenewed) {
  std::erase_if(Now.Sizes, [&](const auto &Size) {
    return Size.second.anyFactor(IsRenewed);
  });
  for (const unsigned Index : Now.Open) {
    Loan &L = Now.All[Index];
    if (L.Lent.Node && IsRenewed(L.Lent.Node))
      L.Lent = {};
    if (L.Bytes && L.Bytes->anyFactor(IsRenewed))
      L.Bytes.reset();
    for (Staleness &Side : L.Holds)
      Side.forget(IsRenewed);
  }
}

/// `apply` refuses the buffers that the call gives to the device.
void BorrowFlow::giveUp(const Site &At, Loans &Now) {
  for (const FunctionId F : Pointers.closure(Pointers.callees(*At.Operation)))
    forEachOp(Prog.Functions[F].Body, [&](const Op &O) {
      if (O.as<Transfer>())
        Joins[&O].insert(NoId);
      Now.IsCapturing |= O.is(Event::BeginCapture);
      if (O.is(Event::ResetDevice))
        Now.Lost |= Now.Allocated;
    });
}

void BorrowFlow::transfer(const Site &At, Loans &Now) {
  const Op &O = *At.Operation;
  if (O.as<LibraryCall>())
    for (const auto [Index, B] : enumerate(Borrows))
      if (givesLibraryBoth(Facts, At, B.Hosts, setOf(B.Device)))
        fail(Index, O.Loc, "is passed to a library together with its twin");
  if (O.as<Transfer>())
    copy(pointOf(At), Now);
  else
    apply(Facts.Uses.of(O), pointOf(At), Pointers.locate(At), Now);
  if (O.is(Event::BeginCapture) || O.is(Event::EndCapture))
    Now.IsCapturing = O.is(Event::BeginCapture);
  if (O.is(Event::ResetDevice))
    Now.Lost |= Now.Allocated;
}

void BorrowFlow::prove() {
  runRoots(
      {}, [](const Loans &Initialized) { return Initialized; },
      [&](FunctionId Root, const Loans &Exit) {
        for (const unsigned Index : Exit.Open)
          fail(Index, Prog.Functions[Root].Text.begin(),
               "outlives a call of this function, whose callers are not seen");
      });
  for (const auto &[Copy, Indices] : Joins)
    for (const unsigned Index : Indices)
      if (Index != NoId && Indices.size() > 1)
        fail(Index, Copy->Loc, Elsewhere);
      else if (Index != NoId)
        Borrows[Index].Copies.insert(Copy);
  for (const auto [Index, B] : enumerate(Borrows)) {
    if (!B.Copies.contains(B.FirstCopy.Operation))
      fail(Index, B.FirstCopy.Operation->Loc, Elsewhere);
    if (B.IsWritten && LateReads.contains(Index))
      fail(Index, LateReads.at(Index), UsedOtherwise);
  }
}

/// Whether Pointer, which Copy reads, can be read at Made without a trap. A
/// test between the two may guard it, as `if (!table) return;` does.
static bool canReadEarly(Analysis &Facts, const Expr *Pointer, const Site &Made,
                         const Site &Copy) {
  const Expr *Object = Pointer->base();
  while (Object->K == Expr::Field)
    Object = Object->base();
  if (Object->K == Expr::Address ||
      (Object->loadedVariable() != NoId && Object->has(Expr::IsReference)))
    return true;
  const Stmt *First = formOf(Facts, Made, *Made.Operation->text()).Statement;
  const Stmt *Last = formOf(Facts, Copy, *Copy.Operation->text()).Statement;
  if (!First || !Last || Copy.Operation->IsConditional ||
      Facts.Values.parentOf(*First) != Facts.Values.parentOf(*Last) ||
      Facts.Values.parentOf(*First)->K != Stmt::Block || Last <= First)
    return false;
  return none_of(ArrayRef(First + 1, Last), [&](const Stmt &S) {
    return (S.K == Stmt::If && !S.IsMacro) ||
           Facts.mayRun(S, [](const Op &O) { return O.as<Compare>(); });
  });
}

/// Whether Pointer is always at the start of a block that the host allocates.
static bool canLend(const Analysis &Facts, SoundValueNumbering &Proven,
                    const Expr *Pointer) {
  const PointsTo &Pointers = Facts.Pointers;
  return Pointer->K == Expr::Load && !Pointers.buffers(Pointer).empty() &&
         !Pointers.mayBeUnseen(Pointer) && Proven.isAtStart(Pointer) &&
         all_of(Pointers.targets(Pointer), [&](CellId Cell) {
           const Variable *V = Pointers.variableOf(Cell);
           const VariableId Object = Pointers.objectOf(Cell);
           return !V ||
                  (Facts.Allocations.contains(Object) &&
                   (V->Space == Memory::Host || V->Space == Memory::Pinned) &&
                   !to_managed::isTracked(Facts, Object));
         });
}

std::vector<Borrow> findLenders(Analysis &Facts, SoundValueNumbering &Proven) {
  std::vector<Borrow> Found;
  for (const auto &[Device, Made] : Facts.Allocations) {
    if (Facts.Prog.Variables[Device].Space != Memory::Device ||
        !Made.Operation->as<Allocate>()->Bytes)
      continue;
    for (const Site &At : Facts.Index.sitesOn(setOf(Device))) {
      const ArrayRef<Operand> Ends = At.Operation->operands();
      if (At.In != Made.In || !At.Operation->as<Transfer>() || Ends.size() != 2)
        continue;
      const bool IsUpload =
          Facts.Pointers.buffers(Ends[0].Pointer).test(Device);
      const Expr *Lender = displacementOf(Ends[IsUpload].Pointer).Base;
      if (!canLend(Facts, Proven, Lender) ||
          !canReadEarly(Facts, Lender, Made, At))
        continue;
      Found.push_back({Device, At, Lender, Facts.Pointers.buffers(Lender)});
      break;
    }
  }
  return Found;
}

void proveBorrows(Analysis &Facts, SoundValueNumbering &Proven,
                  MutableArrayRef<Borrow> Borrows) {
  const TimeTraceScope Timed("Borrowing");
  BorrowFlow(Facts, Proven, Borrows).prove();
}

} // namespace memshift
