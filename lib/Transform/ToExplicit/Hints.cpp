//===- Hints.cpp - Removes prefetches and advice --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A prefetch or an attachment is work on a stream. On the default stream it
// orders all the blocking streams, and on one of those it follows the default
// stream's work. Where that could matter, a wait takes its place.
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Hints.h"
#include "Analysis/Streams/StreamIdentity.h"
#include "Analysis/Streams/SyncEffect.h"
#include "Api/Api.h"
#include "Transform/Common/Removal.h"
#include "Transform/Common/StatusUse.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

/// memshift's own hints may do nothing at all, so no program relies on them.
static bool isQueued(const Hint &H) {
  return H.K == Hint::Attachment ||
         (H.K == Hint::Prefetch && H.Says != Hint::Implied);
}

namespace {

class HintRemover {
public:
  HintRemover(Analysis &Facts, const StreamActivity &Activities,
              const BufferSet &Buffers, EditSet &Edits)
      : Facts(Facts), Activities(Activities), Buffers(Buffers), Edits(Edits),
        Remover(Facts, Edits), Streams(Facts),
        UsesStreams(Facts.Pointers,
                    [&](const Op &O) { return usesStreams(O); }) {}

  Refusals run();

private:
  /// The stream to wait for in place of a hint. A later one serves for more.
  enum Wait : uint8_t { NoWait, ForOwnStream, ForDefaultStream };

  bool usesStreams(const Op &O) const;
  const Op *nextStreamOp(const Site &At);
  Wait waitFor(const Site &At, const Hint &H);
  StringRef replace(ArrayRef<Site> Sharing, const BufferSet &For);

  Analysis &Facts;
  const StreamActivity &Activities;
  const BufferSet &Buffers;
  EditSet &Edits;
  CallRemover Remover;
  StreamIdentity Streams;
  MayExecute UsesStreams;
};

} // namespace

bool HintRemover::usesStreams(const Op &O) const {
  if (const auto *H = O.as<Hint>())
    return isQueued(*H);
  return queuesWork(O) || O.is(Event::WaitForDevice) ||
         O.is(Event::WaitForStream) || O.is(Event::Query) ||
         O.is(Event::SetDevice) || mayQueueUnseenWork(Facts.Pointers, O);
}

/// The operation on streams that is sure to come next, if there is one and the
/// hint's stream has the same value there.
const Op *HintRemover::nextStreamOp(const Site &At) {
  const Stmt *S = formOf(Facts, At, *At.Operation->text()).Statement;
  const Stmt *Block = S ? Facts.Values.parentOf(*S) : nullptr;
  if (!Block || Block->K != Stmt::Block)
    return nullptr;
  const Expr *Handle = At.Operation->stream()->Value;
  for (const Stmt &Next :
       ArrayRef(Block->Children).drop_front(S - Block->Children.data())) {
    if (Handle && !Facts.Mods.isInvariant(Handle, Facts.Mods.in(Next)))
      return nullptr;
    const Op *First = nullptr;
    const Stmt *Holder = nullptr;
    forEachStmt(Next, [&](const Stmt &Part) {
      for (const Op &O : Part.Ops)
        if (!First && &O != At.Operation && UsesStreams.in(O))
          std::tie(First, Holder) = std::pair(&O, &Part);
    });
    if (!First && !mayLeave(Next))
      continue;
    const bool IsSure =
        First && !First->IsConditional && !mayLeave(Next) &&
        all_of(drop_end(pathTo(*Holder, Next)), [](const Stmt *Outer) {
          return Outer->K == Stmt::Block ||
                 (Outer->K == Stmt::Loop && !Outer->isLoop());
        });
    return IsSure ? First : nullptr;
  }
  return nullptr;
}

HintRemover::Wait HintRemover::waitFor(const Site &At, const Hint &H) {
  if (!isQueued(H))
    return NoWait;
  const Activity Now = Activities.before(*At.Operation);
  bool OrdersOthers = Streams.mayBeDefault(H.On, {At}) && Now.OnCreated;
  // A wait for the hint's stream then covered the default stream's work. That
  // shows only in memory that both sides still share.
  bool FollowsDefault =
      !H.On.IsDefault && Now.OnDefault &&
      (Facts.HasPinnedMemory || Buffers != Facts.Pointers.buffers());
  if (const Op *Next =
          OrdersOthers || FollowsDefault ? nextStreamOp(At) : nullptr) {
    const Stream *On = Next->stream();
    const bool IsOnSame =
        On && On->IsDefault == H.On.IsDefault &&
        (On->IsDefault || (On->Value && keyOf(On->Value) == keyOf(H.On.Value)));
    const bool Inherits = IsOnSame && (queuesWork(*Next) || Next->as<Hint>());
    if (Inherits || Next->is(Event::WaitForDevice))
      return NoWait;
    OrdersOthers &= !(IsOnSame && Next->is(Event::WaitForStream));
  }
  if (FollowsDefault || (OrdersOthers && !H.On.Text))
    return ForDefaultStream;
  return OrdersOthers ? ForOwnStream : NoWait;
}

/// Takes out the one text that stands for all of Sharing. Gives why it cannot.
StringRef HintRemover::replace(ArrayRef<Site> Sharing, const BufferSet &For) {
  static constexpr StringRef Stuck =
      "has a prefetch or advice that cannot be removed";
  Wait Needed = NoWait;
  bool MayBlock = true;
  for (const Site &At : Sharing) {
    const Hint &H = *At.Operation->as<Hint>();
    // Without concurrent access, the host may not touch what is not attached.
    if (H.K == Hint::Attachment &&
        (!Buffers.contains(Facts.Pointers.buffers(H.Pointer)) ||
         Facts.Pointers.mayBeUnseen(H.Pointer)))
      return "is attached to a stream by a call that also serves memory that "
             "stays managed";
    Needed = std::max(Needed, waitFor(At, H));
    MayBlock &= !Activities.before(*At.Operation).forbidsBlocking();
  }
  if (Needed == NoWait) {
    const bool AreGone = all_of(Sharing, [&](const Site &At) {
      return Remover.remove(At, *At.Operation->text(), For);
    });
    return AreGone ? StringRef() : Stuck;
  }
  if (!MayBlock)
    return "has a prefetch that also orders streams, where no wait can take "
           "its place";
  const Hint &H = *Sharing.front().Operation->as<Hint>();
  if (!H.Text.Whole || !H.Text.IsPure)
    return Stuck;
  const Span Call = H.Text.Whole.Range;
  const bool NamesStream =
      Needed == ForOwnStream && Call.contains(H.On.Text.Range.begin());
  Edits.replace(
      Call,
      api::spell(H.Text.From, "StreamSynchronize(") +
          (NamesStream ? Facts.Prog.text(H.On.Text.Range).str() : "0") + ')',
      For);
  Edits.noteDropped(Call, For);
  if (NamesStream)
    Edits.noteRepeated(H.On.Text.Range);
  return {};
}

Refusals HintRemover::run() {
  // A hint with no text of its own shares it with none.
  std::map<std::pair<Span, const Op *>, SmallVector<Site, 1>> ByText;
  Facts.forEach<Hint>([&](const Site &At, const Hint &H) {
    ByText[{H.Text.Whole.Range, H.Text.Whole ? nullptr : At.Operation}]
        .push_back(At);
  });
  Refusals Failed;
  for (const auto &Sharing : make_second_range(ByText)) {
    BufferSet For;
    for (const Site &At : Sharing)
      For |=
          Facts.Pointers.buffers(At.Operation->as<Hint>()->Pointer) & Buffers;
    if (For.empty())
      continue;
    if (const StringRef Why = replace(Sharing, For); !Why.empty())
      refuse(Failed, For, "cannot-edit",
             {Facts.Pointers.locate(Sharing.front()), Why.str()});
  }
  Remover.finish(/*DropsComments=*/false);
  return Failed;
}

Refusals removeHints(Analysis &Facts, const StreamActivity &Activities,
                     const BufferSet &Buffers, EditSet &Edits) {
  return HintRemover(Facts, Activities, Buffers, Edits).run();
}

} // namespace memshift::to_explicit
