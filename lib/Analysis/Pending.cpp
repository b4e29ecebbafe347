//===- Pending.cpp - The waits that managed memory needs ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Pending.h"
#include "Analysis/CallFlow.h"

using namespace llvm;

namespace memshift {
namespace {

/// The keys of streams. Work on a stream that is not known has a key that no
/// wait has.
using Queues = std::set<std::string>;
constexpr StringLiteral DefaultQueue = "default";
constexpr StringLiteral UnknownQueue = "?";

struct Busy {
  Queues Working;
  /// The events that come after all that their streams were given.
  std::map<std::string, std::string> Marks;
  /// The work may be on a device that is no longer the current one.
  bool MayBeElsewhere = false;
  bool IsCapturing = false;
  /// A wait would flush a kernel's output sooner, or before HIP 7 clear a
  /// launch's error.
  bool MayPrint = false;
  bool MayHoldError = false;
  const Moment *Call = nullptr;

  void join(const Busy &Other) {
    Working.insert(Other.Working.begin(), Other.Working.end());
    std::erase_if(Marks, [&](const auto &Mark) {
      const auto Found = Other.Marks.find(Mark.first);
      return Found == Other.Marks.end() || Found->second != Mark.second;
    });
    MayBeElsewhere |= Other.MayBeElsewhere;
    IsCapturing |= Other.IsCapturing;
    MayPrint |= Other.MayPrint;
    MayHoldError |= Other.MayHoldError;
  }
  bool operator==(const Busy &) const = default;
};

class WaitPlacer : public CallFlow<Busy> {
public:
  WaitPlacer(Analysis &Facts, const Conversion &Planned)
      : CallFlow(Facts), Planned(Planned),
        IsOrdered(!Facts.HasUnorderedStreams &&
                  !Facts.Prog.HasPerThreadStreams) {}

  PlacedWaits find();

private:
  bool step(const Site &At, Busy &Now) override;
  void before(const Stmt &S, Busy &Now) override;
  void after(const Stmt &S, Busy &Now) override;
  bool matters(const Stmt &Loop) override {
    return Orders.in(Loop) || !touched(Facts.Uses.all(Loop)).empty();
  }
  bool makesATurn(const Stmt &) override { return false; }

  bool queues(const Op &O) const;
  bool orders(const Op &O) const;
  BufferSet touched(const UseList &Uses) const;
  std::string keyAt(const Expr *Handle, const Site &At);
  void waitFor(const std::string &Queue, Busy &Now) const;
  void keepCopy(const Site &At, Busy &Now);
  bool isAwaitedSoon(const Stmt &S, const Transfer &Copy);
  void fail(const BufferSet &Buffers, Location Loc, StringRef Reason) {
    if (!Buffers.empty())
      Out.Failures.push_back({Buffers, {Loc, Reason.str()}});
  }

  const Conversion &Planned;
  /// Whether a wait for the default stream is one for all.
  const bool IsOrdered;
  const bool AsksHipForErrors =
      Prog.Speaks == Vendor::Hip && any_of(Facts.Sites, [](const Site &At) {
        return At.Operation->is(Event::GetLastError);
      });
  Effect Prints{Facts, [this](const Op &O) {
                  return O.is(Event::Other) && O.Loc &&
                         StringRef(Prog.Files[O.Loc.File].Text)
                             .substr(O.Loc.Offset)
                             .starts_with("printf");
                }};
  PlacedWaits Out;
  Effect Orders{Facts, [this](const Op &O) { return orders(O); }};
  std::set<const Stmt *> Followed;
};

} // namespace

static void addOnce(std::vector<Site> &List, const Site &At) {
  if (none_of(List, [&](const Site &Known) {
        return Known.Statement == At.Statement;
      }))
    List.push_back(At);
}

static bool isBlockingCopy(const Op &O) {
  return O.as<Transfer>() && O.as<Transfer>()->Blocks;
}

static bool isWait(const Op &O) {
  return O.is(Event::WaitForDevice) || O.is(Event::WaitForStream) ||
         O.is(Event::WaitForEvent) || O.is(Event::ResetDevice);
}

bool WaitPlacer::queues(const Op &O) const {
  return O.as<Launch>() || O.as<Offload>() || O.as<Transfer>() ||
         (O.as<Event>() && O.as<Event>()->MayQueue) ||
         (O.as<Call>() && Pointers.callees(O).empty() && O.Loc);
}

bool WaitPlacer::orders(const Op &O) const {
  return queues(O) || isWait(O) || Planned.Removed.contains(&O) ||
         O.is(Event::RecordEvent) || O.is(Event::SetDevice) ||
         O.is(Event::BeginCapture) || O.is(Event::EndCapture) ||
         (AsksHipForErrors && O.is(Event::GetLastError));
}

BufferSet WaitPlacer::touched(const UseList &Uses) const {
  BufferSet Found = buffersOf(Uses, Use::Touch);
  // Zeros are written by the host, and its free does not wait.
  for (const Use &U : Uses)
    if (U.K == Use::Allocate
            ? U.Source->as<Allocate>() && U.Source->as<Allocate>()->IsZeroed
            : U.K == Use::Free && U.Source->as<Free>() &&
                  U.Source->as<Free>()->Takes == Memory::Host &&
                  !Planned.Removed.contains(U.Source))
      Found |= U.Buffers;
  return Found & Planned.Managed;
}

std::string WaitPlacer::keyAt(const Expr *Handle, const Site &At) {
  const Expr *Value = Handle ? Facts.Worth.of(Handle, momentOf(At)) : nullptr;
  if (!Value || Value->K == Expr::Null)
    return DefaultQueue.str();
  // One that changes in a loop stands for another handle on each turn.
  const bool IsOneHandle =
      Value->K == Expr::Load && StringRef(Value->Text).starts_with("@ ") &&
      displacementOf(Value->base()).Base->K == Expr::Address &&
      displacementOf(Value->base()).Offset.value_or(0).literal();
  return IsOneHandle ? keyOf(Value) : UnknownQueue.str();
}

void WaitPlacer::waitFor(const std::string &Queue, Busy &Now) const {
  if (Now.MayBeElsewhere || Queue == UnknownQueue)
    return;
  if (Queue == DefaultQueue && IsOrdered)
    Now.Working.clear();
  Now.Working.erase(Queue);
}

/// Whether a later statement waits before the host could notice that Copy has
/// not.
bool WaitPlacer::isAwaitedSoon(const Stmt &S, const Transfer &Copy) {
  const Stmt *Block = Facts.Worth.parentOf(S);
  if (!Block || Block->K != Stmt::Block)
    return false;
  auto IsHosts = [&](const Operand &End) {
    return Pointers.spaceOf(End.Pointer) != Memory::Device;
  };
  const bool IsDownload = any_of(Copy.Operands, [&](const Operand &End) {
    return writes(End.How) && IsHosts(End);
  });
  CellSet Sources;
  for (const Operand &End : Copy.Operands)
    if (IsHosts(End))
      Sources |= Pointers.widen(Pointers.targets(End.Pointer));
  for (const Stmt &Next :
       ArrayRef(Block->Children).drop_front(&S - Block->Children.data() + 1)) {
    auto Surely = [&](function_ref<bool(const Op &)> Predicate) {
      return (Next.K == Stmt::Simple || Next.IsMacro) &&
             Facts.mayRun(Next, [&](const Op &O) {
               return Predicate(O) && !O.IsConditional &&
                      Next.Text.Range.contains(O.Loc);
             });
    };
    // That one is waited for, or leaves it to a later one in its turn.
    const bool IsNextCopy = Surely([&](const Op &O) {
      return isBlockingCopy(O) && !Planned.Removed.contains(&O) &&
             buffersOf(Facts.Uses.of(O), Use::Device)
                 .intersects(Planned.Managed) &&
             any_of(O.as<Transfer>()->Operands, [&](const Operand &End) {
               return writes(End.How) && IsHosts(End);
             });
    });
    const Changes &Region = Facts.Changed.in(Next);
    const bool Disturbs = any_of(membersOf(Sources), [&](CellId Cell) {
      return Pointers.overlaps(Region.Indirect, Cell) ||
             Region.Direct.contains(Pointers.objectOf(Cell));
    });
    if (Surely([](const Op &O) { return O.is(Event::WaitForDevice); }) ||
        (IsNextCopy && IsDownload && !Disturbs))
      return true;
    if (IsDownload || !IsOrdered || mayLeave(Next) || mayEnter(Next))
      return false;
    if (IsNextCopy || Surely([&](const Op &O) {
          return isBlockingCopy(O) && Planned.Removed.contains(&O);
        }))
      return true;
    if (Disturbs ||
        Facts.mayRun(Next,
                     [](const Op &O) {
                       return O.as<Free>() || O.is(Event::SetDevice);
                     }) ||
        (Next.K == Stmt::Simple && !Next.Text))
      return false;
  }
  return false;
}

void WaitPlacer::keepCopy(const Site &At, Busy &Now) {
  const Op &O = *At.Operation;
  const Transfer &Copy = *O.as<Transfer>();
  const BufferSet Managed =
      buffersOf(Facts.Uses.of(O), Use::Device) & Planned.Managed;
  const bool IsWithinDevice =
      Copy.Operands.size() == 2 &&
      all_of(Copy.Operands, [&](const Operand &End) {
        return Pointers.spaceOf(End.Pointer) == Memory::Device;
      });

  if (Copy.Blocks && Managed.empty() && !IsWithinDevice)
    return waitFor(DefaultQueue.str(), Now);
  Now.Working.insert(keyAt(Copy.On.Value, At));
  Now.Marks.clear();
  if (!Copy.Blocks || IsWithinDevice)
    return;

  const Stmt *Holder = At.Statement;
  while (Holder && !(Holder->Text && Holder->Text.In == Spelling::File))
    Holder = Facts.Worth.parentOf(*Holder);
  // An `if` that tests the status has the host go on only in its handler.
  const bool Fits = Holder && Prog.Functions[At.In].isEditable() &&
                    (Holder->K == Stmt::Simple || Holder->IsMacro ||
                     (Holder->K == Stmt::If && Holder == At.Statement &&
                      Holder->Children.size() == 1 &&
                      Prog.text(Holder->Text.Range).contains("!=")));
  if (!Fits)
    return fail(
        Managed, Pointers.locate(At),
        "has a copy here that no wait can follow, and would not wait itself");
  if (!isAwaitedSoon(*Holder, Copy)) {
    addOnce(Out.After, {At.In, Holder, &O});
    Followed.insert(Holder);
  }
}

void WaitPlacer::before(const Stmt &S, Busy &Now) {
  if (Now.Working.empty() || !S.Text ||
      !Prog.Functions[current()].isEditable() || mayEnter(S))
    return;
  BufferSet Touched;
  if ((S.isLoop() || S.IsMacro) && !Orders.in(S))
    Touched = touched(Facts.Uses.all(S));
  for (const Op &O : S.Ops) {
    if (Orders.in(O))
      break;
    Touched |= touched(Facts.Uses.of(O));
  }
  if (Touched.empty() || Now.IsCapturing || Now.MayBeElsewhere ||
      Now.MayPrint || Now.MayHoldError)
    return;
  addOnce(Out.Before, {current(), &S});
  Now.Working.clear();
}

void WaitPlacer::after(const Stmt &S, Busy &Now) {
  if (Followed.contains(&S))
    waitFor(DefaultQueue.str(), Now);
}

bool WaitPlacer::step(const Site &At, Busy &Now) {
  const Op &O = *At.Operation;
  if (canEnter(At) && Orders.in(O))
    return true;
  if (!Now.Working.empty() || (O.as<Call>() && Orders.in(O)))
    fail(touched(Facts.Uses.of(O)), Pointers.locate(At),
         "has a twin that the host uses here while the device may be busy, and "
         "no wait can be put");

  const auto *Happened = O.as<Event>();
  Now.MayPrint = (Now.MayPrint && !Now.Working.empty()) ||
                 (O.as<Launch>() && Prints.in(O));
  if (O.as<Launch>() ||
      (O.text() && O.text()->From == Vendor::Hip && O.text()->Callee))
    Now.MayHoldError = O.as<Launch>() && AsksHipForErrors;
  if (Planned.Removed.contains(&O)) {
    // Even a copy that does not block holds back other streams, if it is on the
    // default one.
    const bool Waited =
        !O.as<Transfer>() || O.as<Transfer>()->Blocks ||
        (O.stream()->IsDefault && Now.Working != Queues{DefaultQueue.str()});
    if (Waited && !Now.Working.empty())
      Out.InPlaceOf.insert(&O);
    const auto *Freed = O.as<Free>();
    if (Freed && Freed->Takes == Memory::Host)
      return false;
    if (Freed && !Now.MayBeElsewhere)
      Now.Working.clear();
    if (Waited)
      waitFor(DefaultQueue.str(), Now);
  } else if (O.as<Transfer>()) {
    keepCopy(At, Now);
  } else if (queues(O) || (O.as<Call>() && Orders.in(O))) {
    Now.Working.insert(O.as<Launch>() ? keyAt(O.stream()->Value, At)
                                      : UnknownQueue.str());
    Now.Marks.clear();
  } else if (O.is(Event::WaitForDevice) || O.is(Event::ResetDevice)) {
    if (!Now.MayBeElsewhere)
      Now.Working.clear();
  } else if (O.is(Event::WaitForStream)) {
    waitFor(keyAt(Happened->On.Value, At), Now);
  } else if (O.is(Event::RecordEvent)) {
    if (const std::string Mark = keyAt(Happened->Value, At);
        Mark != UnknownQueue)
      Now.Marks[Mark] = keyAt(Happened->On.Value, At);
  } else if (O.is(Event::WaitForEvent)) {
    if (const auto Found = Now.Marks.find(keyAt(Happened->Value, At));
        Found != Now.Marks.end())
      waitFor(Found->second, Now);
  } else if (O.is(Event::SetDevice)) {
    Now.MayBeElsewhere |= Facts.SwitchesDevice && !Now.Working.empty();
  } else if (O.is(Event::BeginCapture) || O.is(Event::EndCapture)) {
    Now.IsCapturing = O.is(Event::BeginCapture);
  }
  return false;
}

PlacedWaits WaitPlacer::find() {
  // What unseen code calls may find the device at work.
  for (const auto [Id, F] : enumerate(Prog.Functions))
    if (F.IsMain || F.IsInitializer)
      run(Id, {});
    else if (F.isEditable() && Pointers.callers(Id).empty())
      run(Id, {{UnknownQueue.str()}});
  return std::move(Out);
}

PlacedWaits placeWaits(Analysis &Facts, const Conversion &Planned) {
  return WaitPlacer(Facts, Planned).find();
}

} // namespace memshift
