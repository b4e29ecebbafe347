//===- BufferCoalescing.cpp - Two buffers that could be one ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToManaged/BufferCoalescing.h"
#include "Analysis/Dataflow/PersistentMap.h"
#include "Transform/ToManaged/Plan.h"
#include "Transform/ToManaged/Staleness.h"
#include "Transform/ToManaged/TwinFlow.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {
namespace {

struct Side {
  Staleness Holds;
  bool MayBeAbsent = true;
  bool MayBeLive = false;
  bool MayBeFreed = false;
  /// Unset if it differs from path to path.
  std::optional<Polynomial> Bytes;
  /// Its twin, whose block stays, is not yet known to be as large.
  bool MayNotFit = false;
  /// The value of its newest block. Null if that differs from path to path.
  const Expr *Block = nullptr;

  bool isNewest(const PlacedUse &Used) const {
    return Block && Block == Used.Block;
  }
  void join(const Side &Other) {
    if (Other.MayBeLive && MayBeLive) {
      Holds.join(Other.Holds);
      if (Bytes != Other.Bytes)
        Bytes.reset();
      if (Block != Other.Block)
        Block = nullptr;
    } else if (Other.MayBeLive) {
      Holds = Other.Holds;
      Bytes = Other.Bytes;
      Block = Other.Block;
    }
    MayBeAbsent |= Other.MayBeAbsent;
    MayBeLive |= Other.MayBeLive;
    MayBeFreed |= Other.MayBeFreed;
    MayNotFit |= Other.MayNotFit;
  }
  bool operator==(const Side &) const = default;
};

struct Pair {
  /// The host's, then the device's.
  std::array<Side, 2> Sides;
  bool MayBeReset = false;
  /// A side's free may have got a null pointer, as `free(previous)` does on a
  /// loop's first turn, and so left a block that Sides no longer describes.
  std::array<bool, 2> MayKeepOlder = {};

  bool operator==(const Pair &) const = default;
};

struct Pairs {
  /// By the index of the candidate.
  PersistentMap<Pair> All;
  /// The indices of those that have a side which may be live.
  IdSet Live;
  bool IsCapturing = false;
  const ContextPoint *Call = nullptr;

  void join(const Pairs &Other) {
    All.join(Other.All, [](Pair &Own, const Pair &Theirs) {
      for (const bool IsDevice : {false, true}) {
        Own.Sides[IsDevice].join(Theirs.Sides[IsDevice]);
        Own.MayKeepOlder[IsDevice] |= Theirs.MayKeepOlder[IsDevice];
      }
      Own.MayBeReset |= Theirs.MayBeReset;
    });
    Live |= Other.Live;
    IsCapturing |= Other.IsCapturing;
  }
  bool operator==(const Pairs &) const = default;
};

class CoalescingFlow : public TwinFlow<Pairs> {
public:
  /// With no candidates, it only finds the ends of copies.
  CoalescingFlow(Analysis &Facts, SoundValueNumbering &Proven,
                 std::vector<Twins> Candidates)
      : TwinFlow(Facts, Proven), Out{std::move(Candidates)} {
    for (const auto [Index, T] : enumerate(Out.Candidates))
      for (const BufferId Buffer : {T.Host, T.Device})
        ByBuffer[Buffer].set(Index);
  }

  Pairings find();

private:
  void giveUp(const Site &At, Pairs &Now) override;
  void transfer(const Site &At, Pairs &Now) override;
  void expire(Pairs &Now, ValueFilter IsRenewed) override;
  void apply(const UseList &Uses, const ContextPoint &When, Location Loc,
             Pairs &Now) override {
    apply(Uses, When, Loc, Now, /*Except=*/NoId);
  }

  IdSet candidatesWith(const BufferSet &Buffers) const;
  void apply(const UseList &Uses, const ContextPoint &When, Location Loc,
             Pairs &Now, unsigned Except);
  void copy(const ContextPoint &When, Pairs &Now);
  void allocate(Twins &T, Pair &P, bool IsDevice, const ContextPoint &When);
  void access(Twins &T, Pair &P, bool IsDevice, const BufferUse &U,
              const PlacedUse &Used, Location Loc);
  void checkAlive(Twins &T, const Pair &P, bool IsDevice, Location Loc);
  void checkUsable(Twins &T, const Pair &P, bool IsDevice,
                   const PlacedUse &Used, Location Loc);
  void checkNotKept(FunctionId Root, const Pairs &Exit);
  void checkRead(Twins &T, const Side &Own, bool IsDevice,
                 const std::optional<Range> &Part, Location Loc);

  Pairings Out;
  DenseMap<BufferId, IdSet> ByBuffer;
};

} // namespace

static constexpr StringLiteral Unequal = "may differ in size from its twin";
static constexpr StringLiteral Several =
    "is, or has a twin that is, one of several blocks from one call";

static void fail(Twins &T, Location Loc, StringRef Reason) {
  if (!T.Failure)
    T.Failure = {Loc, Reason.str()};
}

static BufferId sideOf(const Twins &T, bool IsDevice) {
  return IsDevice ? T.Device : T.Host;
}

/// Unset if Part is all that the two have in common.
static std::optional<Range> unlessAll(const Range &Part, const Pair &P) {
  const bool IsAll =
      Part.First == 0 && any_of(P.Sides, [&](const Side &Some) {
        return Some.MayBeLive && Some.Bytes && covers(Part.Count, *Some.Bytes);
      });
  return IsAll ? std::nullopt : std::optional(Part);
}

void CoalescingFlow::checkAlive(Twins &T, const Pair &P, bool IsDevice,
                                Location Loc) {
  if (!P.Sides[IsDevice].MayBeLive)
    fail(T, Loc, "is used where its allocation, or its twin's, is not seen");
  if (P.MayBeReset)
    fail(T, Loc, "has a twin that is used after the device is reset");
  if (P.Sides[!IsDevice].MayBeFreed)
    (IsDevice ? T.CanEndWithHost : T.CanEndWithDevice) = false;
}

void CoalescingFlow::checkUsable(Twins &T, const Pair &P, bool IsDevice,
                                 const PlacedUse &Used, Location Loc) {
  checkAlive(T, P, IsDevice, Loc);
  if (P.MayKeepOlder[IsDevice] && !P.Sides[IsDevice].isNewest(Used))
    fail(T, Loc, Several);
}

void CoalescingFlow::checkRead(Twins &T, const Side &Own, bool IsDevice,
                               const std::optional<Range> &Part, Location Loc) {
  if (!Own.Holds.agreesIn(Part))
    fail(T, Loc,
         IsDevice ? "is read here after the host has changed its twin"
                  : "has a twin whose older contents are read here");
}

void CoalescingFlow::access(Twins &T, Pair &P, bool IsDevice,
                            const BufferUse &U, const PlacedUse &Used,
                            Location Loc) {
  Side &Own = P.Sides[IsDevice];
  Side &Other = P.Sides[!IsDevice];
  checkUsable(T, P, IsDevice, Used, Loc);
  if (Own.MayNotFit)
    fail(T, Loc, Unequal);
  if (IsDevice ? U.K == BufferUse::Touch : mayLag(Facts, U))
    fail(T, Loc, "has a twin that the device also uses in another way");

  const std::optional<Range> Part =
      Used.Part ? unlessAll(*Used.Part, P) : std::nullopt;
  const bool Replaces = U.How == Mode::Overwrite && Used.Part &&
                        Used.Buffers.count() == 1 && !U.IsConditional;
  // A store leaves the rest as stale as it was, for a later read to find.
  if (U.How != Mode::Overwrite && !U.IsStore) {
    checkRead(T, Own, IsDevice, Part, Loc);
    if (U.ReadsFirst && Own.Holds.isSoiled())
      fail(T, Loc,
           "is read here before it is written, and its twin holds other bytes");
  }
  if (!writes(U.How))
    return;
  const auto *Moved = U.Source->as<Transfer>();
  const bool Zeroes = Moved && Moved->Bytes && Moved->Filler &&
                      Moved->Name.starts_with("Memset") &&
                      Moved->Filler->K == Expr::Literal &&
                      Moved->Filler->Value == 0;
  if (Replaces)
    Own.Holds.replace(Part);
  else
    Own.Holds.write();
  if (!Zeroes || !Other.Holds.isZero() || !Other.Holds.agreesIn(std::nullopt))
    Other.Holds.fallBehind(Part);
}

void CoalescingFlow::allocate(Twins &T, Pair &P, bool IsDevice,
                              const ContextPoint &When) {
  const Op &O = *When.At.Operation;
  const Allocate &Made = *O.as<Allocate>();
  Side &Own = P.Sides[IsDevice];
  Side &Other = P.Sides[!IsDevice];
  if (Own.MayBeLive)
    fail(T, O.Loc, Several);
  const bool IsFirst = !Other.MayBeLive;
  if (!IsFirst)
    checkAlive(T, P, !IsDevice, O.Loc);
  Own = {Made.IsZeroed ? Staleness::zeros() : Staleness(), false, true, false,
         Made.Bytes ? Polynomial::of(Values.of(Made.Bytes, When))
                    : std::nullopt};
  Own.Block = Values.blockFrom(When);
  const char *Unordered = "and its twin are not always allocated in one order";
  if (IsFirst) {
    (IsDevice ? T.IsDeviceFirst : T.IsHostFirst) = true;
    if (T.IsDeviceFirst && T.IsHostFirst)
      fail(T, O.Loc, Unordered);
    Other = {};
    P.MayBeReset = false;
    return;
  }
  // The one that came first would get a new block, and leave its twin the old.
  if (Other.MayBeAbsent || Other.MayBeFreed ||
      (IsDevice ? T.IsDeviceFirst : T.IsHostFirst))
    fail(T, O.Loc, Unordered);
  // The first must have room for the second. Where the sizes do not tell, a
  // copy may: one past the end of pageable memory has no defined result. But a
  // size that is found at run time may be one at which the device's allocation
  // fails, so that no such copy is made.
  const std::optional<int64_t> Spare =
      Own.Bytes && Other.Bytes ? (*Other.Bytes - *Own.Bytes).literal()
                               : std::nullopt;
  Own.MayNotFit =
      !Spare && Own.Bytes && IsDevice &&
      Prog.Variables[T.Host].Space == Memory::Host &&
      isUInt<32>(constantValue(Facts.Values.of(Made.Bytes, When)).value_or(-1));
  if (!Own.MayNotFit && Spare.value_or(-1) < 0)
    fail(T, O.Loc, Unequal);
  // For no bytes the device gives a null pointer, and a larger twin has none.
  if (IsDevice && Spare != 0 && Own.Bytes && Own.Bytes->literal() <= 0 &&
      to_managed::isTestedForNull(Facts, setOf(T.Device)))
    fail(T, O.Loc,
         "may have no bytes, unlike its twin, and is tested for null");
  // A copy of all of the second would not mend the rest of the first.
  if (Own.Bytes != Other.Bytes && !Other.Holds.agreesIn(std::nullopt))
    fail(T, O.Loc, "differs in size from a twin that is out of date");
  if (Made.IsZeroed && !Other.Holds.isBlank())
    fail(T, O.Loc, "has a twin that starts as zeros after it has been written");
  if (!Other.Holds.isBlank() && !Other.Holds.isZero())
    Own.Holds.fallBehind(std::nullopt);
}

IdSet CoalescingFlow::candidatesWith(const BufferSet &Buffers) const {
  IdSet Indices;
  for (const BufferId Buffer : Buffers)
    Indices |= ByBuffer.lookup(Buffer);
  return Indices;
}

/// Leaves out the candidate whose index is Except.
void CoalescingFlow::apply(const UseList &Uses, const ContextPoint &When,
                           Location Loc, Pairs &Now, unsigned Except) {
  if (Out.Candidates.empty())
    return;
  for (const BufferUse &U : readsFirst(Uses)) {
    const PlacedUse Used = see(U, When);
    const Location Where = U.Source->Loc ? U.Source->Loc : Loc;
    for (const unsigned Index : candidatesWith(Used.Buffers))
      for (const bool IsDevice : {false, true}) {
        Twins &T = Out.Candidates[Index];
        if (Index == Except || T.Failure ||
            !Used.Buffers.test(sideOf(T, IsDevice)))
          continue;
        Pair &P = Now.All[Index];
        if (Now.IsCapturing)
          fail(T, Where, "is used while a stream is being captured");
        if (U.K != BufferUse::Touch && U.Source != When.At.Operation) {
          fail(T, Where, "is used in a call that cannot be followed");
        } else if (U.K == BufferUse::Allocate) {
          allocate(T, P, IsDevice, When);
          Now.Live.set(Index);
        } else if (U.K == BufferUse::Free) {
          if (Used.Buffers.count() > 1)
            fail(T, Where,
                 "is freed, or has a twin that is, through a pointer that may "
                 "be another's");
          T.CanEndWithHost &= IsDevice || !P.MayBeReset;
          Side &Own = P.Sides[IsDevice];
          P.MayKeepOlder[IsDevice] |= Own.MayBeLive && !Own.isNewest(Used);
          Own.MayBeLive = false;
          Own.MayBeFreed = true;
          if (!P.Sides[!IsDevice].MayBeLive)
            Now.Live.reset(Index);
        } else if (U.How != Mode::None) {
          access(T, P, IsDevice, U, Used, Where);
        }
      }
  }
}

void CoalescingFlow::copy(const ContextPoint &When, Pairs &Now) {
  const Op &O = *When.At.Operation;
  const UseList &Uses = Facts.Uses.of(O);
  const auto [To, From] =
      placeCopy(Facts, Values, When).value_or(std::array<PlacedUse, 2>());
  std::pair<BufferId, BufferId> Ends{NoId, NoId};
  if (To.Buffers.count() == 1 && From.Buffers.count() == 1)
    Ends = {To.Buffers.find_first(), From.Buffers.find_first()};
  const std::optional<Range> &Part = To.Part;
  Out.Ends[&O].insert(Ends);

  // For any pair but the one that it joins, it is a read and a write.
  const BufferSet Used = buffersOf(Uses, BufferUse::Device);
  unsigned Joined = NoId;
  for (const unsigned Index : candidatesWith(Used))
    if (const Twins &T = Out.Candidates[Index];
        Ends == std::pair(T.Device, T.Host) ||
        Ends == std::pair(T.Host, T.Device))
      Joined = Index;
  apply(Uses, When, O.Loc, Now, /*Except=*/Joined);
  for (const unsigned Index : candidatesWith(Used))
    if (Twins &T = Out.Candidates[Index];
        Ends.first == NoId && Used.test(T.Host) && Used.test(T.Device))
      fail(T, O.Loc,
           "is copied to or from a place in its twin that may be another");
  if (Joined == NoId)
    return;

  Twins &T = Out.Candidates[Joined];
  Pair &P = Now.All[Joined];
  const bool IsUpload = Ends.first == T.Device;
  if (Now.IsCapturing)
    fail(T, O.Loc, "is used while a stream is being captured");
  for (const bool IsDevice : {false, true})
    checkUsable(T, P, IsDevice, IsDevice == IsUpload ? To : From, O.Loc);
  if (any_of(P.Sides, [&](const Side &End) {
        return End.Bytes &&
               (Part->First + Part->Count - *End.Bytes).literal() > 0;
      }))
    fail(T, O.Loc, "has a copy here that is too long, and may fail");
  if (Side &Device = P.Sides[1]; std::exchange(Device.MayNotFit, false) &&
                                 (Part->First != 0 || !Device.Bytes ||
                                  !covers(Part->Count, *Device.Bytes)))
    fail(T, O.Loc, Unequal);
  const Side &Source = P.Sides[!IsUpload];
  const std::optional<Range> Copied = unlessAll(*Part, P);
  if (!Source.Holds.agreesIn(Copied))
    fail(T, O.Loc,
         IsUpload ? "is reset here to the older contents of its twin"
                  : "is copied back here over what the host has written since");
  if (Copied || !Source.Holds.isBlank())
    P.Sides[IsUpload].Holds.replace(Copied);
  else
    P.Sides[IsUpload].Holds = Source.Holds;
  if (none_of(T.Copies,
              [&](const Site &Known) { return Known.Operation == &O; }))
    T.Copies.push_back(When.At);
}

void CoalescingFlow::expire(Pairs &Now, ValueFilter IsRenewed) {
  for (const unsigned Index : Now.Live) {
    Pair Kept = Now.All.lookup(Index);
    for (Side &Some : Kept.Sides) {
      Some.Holds.forget(IsRenewed);
      if (Some.Bytes && Some.Bytes->anyFactor(IsRenewed))
        Some.Bytes.reset();
    }
    // To write a pair that has not changed would end its sharing.
    if (Kept != Now.All.lookup(Index))
      Now.All[Index] = std::move(Kept);
  }
}

/// `apply` refuses the twins that the call itself uses. Here its copies gain a
/// context in which they must stay.
void CoalescingFlow::giveUp(const Site &At, Pairs &Now) {
  for (const FunctionId F : Pointers.closure(Pointers.callees(*At.Operation)))
    forEachOp(Prog.Functions[F].Body, [&](const Op &O) {
      if (O.as<Transfer>())
        Out.Ends[&O].insert({NoId, NoId});
      Now.IsCapturing |= O.is(Event::BeginCapture);
      if (O.is(Event::ResetDevice))
        for (const unsigned Index : Now.Live)
          Now.All[Index].MayBeReset = true;
    });
}

void CoalescingFlow::transfer(const Site &At, Pairs &Now) {
  const Op &O = *At.Operation;
  if (O.as<LibraryCall>())
    for (Twins &T : Out.Candidates)
      if (givesLibraryBoth(Facts, At, setOf(T.Host), setOf(T.Device)))
        fail(T, O.Loc, "is passed to a library together with its twin");
  if (O.as<Transfer>())
    copy(pointOf(At), Now);
  else
    apply(Facts.Uses.of(O), pointOf(At), Pointers.locate(At), Now);
  if (O.is(Event::BeginCapture) || O.is(Event::EndCapture))
    Now.IsCapturing = O.is(Event::BeginCapture);
  if (O.is(Event::ResetDevice))
    for (const unsigned Index : membersOf(Now.Live)) {
      Pair &P = Now.All[Index];
      P.MayBeReset = true;
      P.Sides[1].MayBeLive = false;
      if (!P.Sides[0].MayBeLive)
        Now.Live.reset(Index);
    }
}

/// A root other than main may run again, and would find the twins that it left
/// in a global.
void CoalescingFlow::checkNotKept(FunctionId Root, const Pairs &Exit) {
  for (const unsigned Index : Exit.Live)
    for (Twins &T = Out.Candidates[Index]; const bool IsDevice : {false, true})
      if (const BufferId Buffer = sideOf(T, IsDevice);
          Exit.All.lookup(Index).Sides[IsDevice].MayBeLive &&
          buffersOf(Facts.Uses.ofFunction(Root), BufferUse::Allocate)
              .test(Buffer) &&
          any_of(Pointers.holders(Buffer), [&](VariableId Holder) {
            return Prog.Variables[Holder].Kind == Variable::Global;
          }))
        fail(T, Prog.Functions[Root].Text.begin(),
             "is kept from one call of this function to the next, and its "
             "callers are not seen");
}

Pairings CoalescingFlow::find() {
  runRoots(
      {}, [](const Pairs &Initialized) { return Initialized; },
      [&](FunctionId Root, const Pairs &Exit) { checkNotKept(Root, Exit); });
  for (Twins &T : Out.Candidates)
    if (!T.CanEndWithHost && !T.CanEndWithDevice)
      fail(T, Prog.Variables[T.Device].Loc,
           "and its twin each outlive the other at times");
  return std::move(Out);
}

Pairings findTwins(Analysis &Facts, SoundValueNumbering &Proven) {
  const TimeTraceScope Timed("BufferCoalescing");
  const Pairings Copies = CoalescingFlow(Facts, Proven, {}).find();
  std::map<std::pair<BufferId, BufferId>, unsigned> Counts;
  auto IsDevice = [&](BufferId Buffer) {
    return Facts.Prog.Variables[Buffer].Space == Memory::Device;
  };
  for (const auto &Contexts : make_second_range(Copies.Ends))
    for (const auto &[To, From] : Contexts)
      if (To != NoId && IsDevice(To) != IsDevice(From))
        ++Counts[IsDevice(To) ? std::pair(From, To) : std::pair(To, From)];
  std::vector<Twins> Candidates;
  for (const auto &[Host, Device] : make_first_range(Counts))
    Candidates.push_back({Host, Device});
  std::ranges::stable_sort(Candidates, std::greater(), [&](const Twins &T) {
    return Counts.at({T.Host, T.Device});
  });
  Pairings Found = CoalescingFlow(Facts, Proven, std::move(Candidates)).find();
  coalesceFields(Facts, Proven, Found);
  return Found;
}

} // namespace memshift
