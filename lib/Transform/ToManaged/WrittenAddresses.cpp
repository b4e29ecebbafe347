//===- WrittenAddresses.cpp - Pointers that go out to a file --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// `fwrite(&tables, sizeof tables, 1, file)` writes the record's pointers too,
// so their buffers escape. That does no harm if the run cannot read them back.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Dataflow/SoundFlow.h"
#include "Api/Effects.h"
#include "Transform/ToManaged/Plan.h"

using namespace llvm;

namespace memshift::to_managed {
namespace {

struct Addresses {
  bool MayExist = false;
  bool MayBeWritten = false;
  const ContextPoint *Call = nullptr;

  void join(const Addresses &Other) {
    MayExist |= Other.MayExist;
    MayBeWritten |= Other.MayBeWritten;
  }
  bool operator==(const Addresses &) const = default;
};

class AddressFlow : public SoundFlow<Addresses> {
public:
  AddressFlow(Analysis &Facts, SoundValueNumbering &Proven,
              const BufferSet &Buffers)
      : SoundFlow(Facts, Proven), Buffers(Buffers) {}

  bool mayComeBack();

private:
  bool follows(const Op &Call, const Addresses &) override {
    return Matters.in(Call);
  }
  bool matters(const Stmt &Loop) override { return Matters.in(Loop); }
  void giveUp(const Site &, Addresses &) override { ComesBack = true; }
  void transfer(const Site &At, Addresses &Now) override;

  bool allocates(const Op &O) const {
    return O.as<Allocate>() && Buffers.test(O.as<Allocate>()->Object);
  }
  bool exposes(const Op &O) const {
    const auto *Touched = O.as<Access>();
    return Touched && Touched->Holds == Access::Raw &&
           Pointers.heldIn(Pointers.targets(Touched->Pointer))
               .intersects(Buffers);
  }
  bool mayBringInput(const Op &O) const;

  const BufferSet &Buffers;
  bool IsInMain = true;
  bool ComesBack = false;
  MayExecute Matters{Pointers, [this](const Op &O) {
                       return allocates(O) || exposes(O) || mayBringInput(O);
                     }};
};

} // namespace

static bool isOutput(const Op &O) {
  return is_contained({api::SideEffect::Prints, api::SideEffect::WritesOutput},
                      api::sideEffectOf(O));
}

/// Any call of unseen code may, but for those that are known not to.
bool AddressFlow::mayBringInput(const Op &O) const {
  const auto *Called = O.as<Event>();
  if (!Called)
    return Pointers.isOpaque(O);
  static constexpr StringLiteral Closed[] = {
      "fclose",        "fflush", "close",        "exit",  "abort",
      "__assert_fail", "strlen", "strcmp",       "clock", "clock_gettime",
      "gettimeofday",  "time",   "omp_get_wtime"};
  const StringRef Name = Called->Name;
  return !Name.empty() && !isOutput(O) && !Name.starts_with("cuda") &&
         !Name.starts_with("hip") && !Name.starts_with("std::chrono::") &&
         !is_contained(Closed, Name);
}

void AddressFlow::transfer(const Site &At, Addresses &Now) {
  const Op &O = *At.Operation;
  Now.MayExist |= allocates(O);
  ComesBack |= Now.MayBeWritten && mayBringInput(O);
  if (!Now.MayExist || !exposes(O))
    return;
  // The call's own event follows its accesses.
  const ArrayRef<Op> Rest =
      ArrayRef(&O, At.Statement->Ops.data() + At.Statement->Ops.size())
          .drop_while([](const Op &Next) { return Next.as<Access>(); });
  ComesBack |= !IsInMain || writes(O.as<Access>()->How) || Rest.empty() ||
               !isOutput(Rest.front());
  Now.MayBeWritten = true;
}

bool AddressFlow::mayComeBack() {
  // The flow enters no kernel, and runs the handlers of the exit too early.
  for (const Site &At : Facts.Sites)
    if (const Op &O = *At.Operation;
        (exposes(O) && Prog.Functions[At.In].Runs != Function::Host) ||
        (runsAtExit(Prog, O) && Matters.in(O)))
      return true;
  runRoots({}, [&](const Addresses &) {
    IsInMain = false;
    return Addresses{.MayExist = true, .MayBeWritten = true};
  });
  return ComesBack;
}

BufferSet findOnlyWrittenOut(Analysis &Facts, SoundValueNumbering &Proven) {
  BufferSet Buffers;
  for (const BufferId Buffer : make_first_range(Facts.Allocations))
    if (const Cause *Why = Facts.Pointers.escapeOf(Buffer);
        Why && Why->IsOnlyAsBytes)
      Buffers.set(Buffer);
  return Buffers.empty() || AddressFlow(Facts, Proven, Buffers).mayComeBack()
             ? BufferSet()
             : Buffers;
}

} // namespace memshift::to_managed
