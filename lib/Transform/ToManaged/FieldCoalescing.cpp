//===- FieldCoalescing.cpp - Twins in the fields of many records ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A function may make many pairs of twins, each in two fields of a record:
//
//   cudaMallocHost(&b.host, b.bytes);
//   cudaMalloc(&b.device, b.bytes);
//
// If those fields change only together, a copy between them joins two twins,
// whichever record that is. The flow cannot tell the pairs apart. It keeps the
// pointers through which each side has written, until a copy from the same
// pointer, and lets neither side read while the other has any.
//
//===----------------------------------------------------------------------===//

#include "Transform/ToManaged/BufferCoalescing.h"
#include "Transform/ToManaged/TwinFields.h"
#include "Transform/ToManaged/TwinFlow.h"

using namespace llvm;

namespace memshift {
namespace {

struct Unsent {
  /// For the host and the device, the pointers through which it has written
  /// what the other lacks. A null key stands for any.
  std::array<std::set<ExprKey>, 2> Writes;
  bool MayBeAllocated = false;
  bool MayBeFreed = false;
  bool MayBeReset = false;
  const ContextPoint *Call = nullptr;

  void join(const Unsent &Other) {
    for (auto [Own, Theirs] : zip_equal(Writes, Other.Writes))
      Own.insert(Theirs.begin(), Theirs.end());
    MayBeAllocated |= Other.MayBeAllocated;
    MayBeFreed |= Other.MayBeFreed;
    MayBeReset |= Other.MayBeReset;
  }
  bool operator==(const Unsent &) const = default;
};

class UnsentFlow : public TwinFlow<Unsent> {
public:
  /// Copies are those between twins, each with whether it is of all of them.
  UnsentFlow(Analysis &Facts, SoundValueNumbering &Proven,
             const TwinFields &Fields, const std::map<const Op *, bool> &Copies)
      : TwinFlow(Facts, Proven), Buffers(Fields.Buffers), Copies(Copies) {}

  /// Whether each side only ever reads what it would in a block of its own.
  bool prove();

private:
  void giveUp(const Site &At, Unsent &) override {
    Fails |= any_of(Pointers.callees(*At.Operation), [&](FunctionId F) {
      return Facts.mayRun(F,
                          [](const Op &O) { return O.is(Event::ResetDevice); });
    });
  }
  bool isTooVague(const UseList &Uses) const override {
    return any_of(Uses, [&](const BufferUse &U) {
      return writes(U.How) && !U.Root && U.Buffers.intersects(Buffers[0]);
    });
  }
  void transfer(const Site &At, Unsent &Now) override;
  void expire(Unsent &Now, ValueFilter IsRenewed) override;
  void apply(const UseList &Uses, const ContextPoint &When, Location Loc,
             Unsent &Now) override;

  void access(const BufferUse &U, bool IsDevice, const ContextPoint &When,
              Unsent &Now);

  const std::array<BufferSet, 2> &Buffers;
  const std::map<const Op *, bool> &Copies;
  bool Fails = false;
};

} // namespace

void UnsentFlow::access(const BufferUse &U, bool IsDevice,
                        const ContextPoint &When, Unsent &Now) {
  Fails |= !Now.MayBeAllocated || Now.MayBeFreed || Now.MayBeReset;
  const auto Copy = Copies.find(When.At.Operation);
  const bool IsSent = Copy != Copies.end();
  if (IsSent && writes(U.How))
    return;
  Fails |= !IsSent && (IsDevice ? U.K == BufferUse::Touch : mayLag(Facts, U));
  Fails |=
      U.How != Mode::Overwrite && !U.IsStore && !Now.Writes[!IsDevice].empty();
  const ExprKey Base = see(U, When).Base;
  if (writes(U.How))
    Now.Writes[IsDevice].insert(Base);
  else if (IsSent && Copy->second && Base.Node)
    Now.Writes[IsDevice].erase(Base);
}

void UnsentFlow::apply(const UseList &Uses, const ContextPoint &When, Location,
                       Unsent &Now) {
  for (const BufferUse &U : readsFirst(Uses))
    for (const bool IsDevice : {false, true}) {
      if (!U.Buffers.intersects(Buffers[IsDevice]))
        continue;
      if (U.K != BufferUse::Touch && U.Source != When.At.Operation) {
        Fails = true;
      } else if (U.K == BufferUse::Free) {
        Fails |= !Buffers[IsDevice].contains(U.Buffers) || Now.MayBeReset;
        Now.MayBeFreed = true;
      } else if (U.K == BufferUse::Allocate) {
        // In a loop, that value now stands for a newer block.
        const ExprKey Block = keyOf(Values.blockFrom(When));
        expire(Now, [&](const Expr *Value) {
          return anyPart(
              Value, [&](const Expr *Part) { return keyOf(Part) == Block; });
        });
        Now.MayBeAllocated = true;
      } else if (U.How != Mode::None) {
        access(U, IsDevice, When, Now);
      }
    }
}

void UnsentFlow::expire(Unsent &Now, ValueFilter IsRenewed) {
  for (std::set<ExprKey> &Keys : Now.Writes)
    if (std::erase_if(Keys, [&](ExprKey Key) {
          return Key.Node && IsRenewed(Key.Node);
        }) > 0)
      Keys.emplace();
}

void UnsentFlow::transfer(const Site &At, Unsent &Now) {
  const Op &O = *At.Operation;
  const BufferSet Used = buffersOf(Facts.Uses.of(O), BufferUse::Device);
  Fails |= givesLibraryBoth(Facts, At, Buffers[0], Buffers[1]) ||
           (!Copies.contains(&O) && Used.intersects(Buffers[0]) &&
            Used.intersects(Buffers[1]));
  apply(Facts.Uses.of(O), pointOf(At), Pointers.locate(At), Now);
  Now.MayBeReset |= O.is(Event::ResetDevice) && Now.MayBeAllocated;
}

bool UnsentFlow::prove() {
  // A root other than main may run again.
  runRoots(
      {}, [](const Unsent &Initialized) { return Initialized; },
      [&](FunctionId, const Unsent &Exit) {
        Fails |= !Exit.Writes[0].empty() || !Exit.Writes[1].empty();
      });
  return !Fails;
}

/// Puts the pairs of Fields in place of the candidates that have their buffers.
static void replaceCandidates(const Analysis &Facts, const TwinFields &Fields,
                              ArrayRef<const Op *> Copies, Pairings &Paired) {
  erase_if(Paired.Candidates, [&](const Twins &T) {
    return Fields.Buffers[0].test(T.Host) && Fields.Buffers[1].test(T.Device);
  });
  for (const Op *Copy : Copies)
    Paired.Ends[Copy].clear();
  for (const TwinFields::Pair &Made : Fields.Pairs) {
    const auto [Host, Device] = Made.Buffers;
    Paired.Candidates.insert(Paired.Candidates.begin(),
                             {.Host = Host,
                              .Device = Device,
                              .IsHostFirst = Made.isHostFirst(),
                              .IsDeviceFirst = !Made.isHostFirst()});
    for (const Op *Copy : Copies)
      if (any_of(Copy->operands(), [&](const Operand &End) {
            return Facts.Pointers.buffers(End.Pointer).test(Device);
          }))
        Paired.Ends[Copy].insert({Device, Host});
  }
}

void coalesceFields(Analysis &Facts, SoundValueNumbering &Proven,
                    Pairings &Paired) {
  if (Facts.hasOp([](const Op &O) { return O.is(Event::BeginCapture); }))
    return;
  BufferSet Proved;
  for (const Twins &T : Paired.Candidates)
    if (!T.Failure)
      Proved.set(T.Device);
  for (TwinFields &Fields : findTwinFields(Facts, Proven)) {
    if (Proved.contains(Fields.Buffers[1]))
      continue;
    std::map<const Op *, bool> Copies;
    for (const Site &At : Facts.Index.sitesOn(Fields.Buffers[1]))
      if (Fields.joinsTwins(At))
        Copies[At.Operation] = Fields.isWhole(At);
    if (!Copies.empty() && UnsentFlow(Facts, Proven, Fields, Copies).prove())
      replaceCandidates(Facts, Fields, to_vector(make_first_range(Copies)),
                        Paired);
  }
}

} // namespace memshift
