//===- Plain.cpp - The copies of plain buffers ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Check/Checks.h"
#include "Check/GenKill.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::check {
namespace {

/// These are facts of a buffer's device copy, which every plain buffer has.
enum Fact : uint8_t {
  HostIsStale,
  DeviceIsStale,
  IsNotZero,
  /// It always holds, and is forbidden by a use of the other side's copy.
  Exists,
};

class PlainChecker {
public:
  explicit PlainChecker(Result &Checked)
      : Checked(Checked), Prog(Checked.Prog) {}

  void run();

private:
  void findBuffers(const Function &F);
  ObjectSet buffersOf(const ObjectSet &Copies) const;
  void addUse(const MemoryAccess &Use, bool IsDevices, Steps &Into) const;
  Steps stepsOfCopy(Contexts &Calls, Context &In, const Op &O) const;
  Steps stepsOf(Contexts &Calls, Context &In, const Op &O) const;

  Result &Checked;
  const Program &Prog;
  ObjectSet HostCopies;
  ObjectSet DeviceCopies;
  /// By a host copy, the device's.
  DenseMap<VariableId, VariableId> Twins;
  /// The device copies that have a host copy.
  ObjectSet Twinned;
  /// Those with none that are zeroed by the function that allocates them. A
  /// path that leaves it before the fill is that of a failed allocation.
  ObjectSet Zeroed;
};

} // namespace

/// A host copy is allocated just before its twin.
void PlainChecker::findBuffers(const Function &F) {
  const Op *Host = nullptr;
  ObjectSet Alone;
  forEachOp(F.Body, [&](const Op &O) {
    const auto *Made = O.as<Allocate>();
    const auto *Moved = O.as<Transfer>();
    if ((!Made && !Moved) || !Checked.editThatWrote(O))
      return;
    if (Moved) {
      for (const Operand &End : Moved->Operands)
        for (const CellId Cell : Checked.pointers().targets(End.Pointer))
          if (Alone.test(Checked.pointers().objectOf(Cell)))
            Zeroed.set(Checked.pointers().objectOf(Cell));
    } else if (Made->Name == "memshift::mallocHost") {
      Host = &O;
    } else if (Made->Kind == Memory::Device &&
               Made->Name != "memshift::mallocDevice") {
      DeviceCopies.set(Made->Object);
      (Host ? Twinned : Alone).set(Made->Object);
      Checked.addObject(Made->Object, Host ? *Host : O);
      if (Host) {
        HostCopies.set(Host->as<Allocate>()->Object);
        Twins[Host->as<Allocate>()->Object] = Made->Object;
      }
      Host = nullptr;
    }
  });
}

ObjectSet PlainChecker::buffersOf(const ObjectSet &Copies) const {
  ObjectSet Buffers;
  for (const VariableId Copy : Copies)
    Buffers.set(Twins.lookup_or(Copy, Copy));
  return Buffers;
}

void PlainChecker::addUse(const MemoryAccess &Use, bool IsDevices,
                          Steps &Into) const {
  const ObjectSet Buffers =
      buffersOf(Use.Objects & (IsDevices ? DeviceCopies : HostCopies));
  if (Buffers.empty())
    return Into.push_back(
        {Step::Forbid, factsOf(buffersOf(Use.Objects), {Exists}),
         IsDevices ? "would reach the device here by its host address"
                   : "would be used by the host here at its device address"});
  const FactSet Own =
      factsOf(Buffers, {IsDevices ? DeviceIsStale : HostIsStale});
  if (Use.How == Mode::Overwrite)
    Into.push_back({Step::KillForLoop, Own});
  else
    Into.push_back({Step::Forbid, Own,
                    IsDevices ? "would be used by the device here without the "
                                "host's newer bytes"
                              : "would be read by the host here without the "
                                "device's newer bytes"});
  if (writes(Use.How))
    Into.push_back({Step::Gen, factsOf(Buffers & Twinned,
                                       {IsDevices ? HostIsStale : DeviceIsStale,
                                        IsNotZero})});
}

/// An upload, a download or a fill with zeros that the rewrite has added.
Steps PlainChecker::stepsOfCopy(Contexts &Calls, Context &In,
                                const Op &O) const {
  const ArrayRef<Operand> Ends = O.operands();
  const ObjectSet To = Calls.objects(In, Ends.front().Pointer);
  const ObjectSet Buffers = buffersOf(To);
  const bool IsUp = To.intersects(DeviceCopies);
  const Step Refreshes{Step::Kill,
                       factsOf(Buffers, {IsUp ? DeviceIsStale : HostIsStale})};
  if (Ends.size() == 1)
    return {{Step::Forbid, factsOf(Buffers, {IsNotZero}),
             "would be zeroed here after it has been written"},
            Refreshes};
  const ObjectSet From = Calls.objects(In, Ends.back().Pointer);
  if (From.intersects(To) || buffersOf(From) != Buffers)
    return {{Step::Forbid, factsOf(Buffers | buffersOf(From), {Exists}),
             "would be copied here to or from other memory than its twin"}};
  return {{Step::Forbid, factsOf(Buffers, {IsUp ? HostIsStale : DeviceIsStale}),
           "would have newer bytes overwritten by a copy here"},
          Refreshes};
}

Steps PlainChecker::stepsOf(Contexts &Calls, Context &In, const Op &O) const {
  // The device's allocation may be conditional on the host's, so both count.
  const auto *Made = O.as<Allocate>();
  if (const ObjectSet New = Made ? buffersOf(setOf(Made->Object)) : ObjectSet();
      New.intersects(DeviceCopies) && !New.intersects(Zeroed))
    return {{Step::Kill, factsOf(New, {HostIsStale, IsNotZero})},
            {Step::Gen, factsOf(New, {DeviceIsStale})}};
  if (const auto *Freed = O.as<Free>())
    return {{Step::Kill, factsOf(buffersOf(Calls.objects(In, Freed->Pointer)),
                                 {HostIsStale, DeviceIsStale, IsNotZero})}};
  if (O.as<Transfer>() && Checked.isInserted(O) && !O.operands().empty())
    return stepsOfCopy(Calls, In, O);
  Steps Found;
  for (const MemoryAccess &Use : Calls.ownAccesses(In, O))
    addUse(Use, /*IsDevices=*/false, Found);
  // A copy reads its source before it overwrites anything.
  std::vector<MemoryAccess> Uses = Calls.deviceAccesses(In, O);
  std::ranges::stable_sort(Uses, {}, &MemoryAccess::How);
  for (const MemoryAccess &Use : Uses)
    addUse(Use, !O.as<Transfer>() || Use.Objects.intersects(DeviceCopies),
           Found);
  return Found;
}

void PlainChecker::run() {
  for (const Function &F : Prog.Functions)
    if (F.Text && !Checked.isInserted(F))
      findBuffers(F);
  if (DeviceCopies.empty())
    return;
  Contexts Calls(Prog, Checked.pointers(), HostCopies | DeviceCopies);
  auto StepsOf = [&](Context &In, const Site &At) {
    return stepsOf(Calls, In, *At.Operation);
  };
  const Problem Posed{
      StepsOf, factsOf(DeviceCopies, {Exists}),
      factsOf(Twinned, {HostIsStale, DeviceIsStale, IsNotZero})};
  for (const Violation &Found : findViolations(Checked, Calls, Posed))
    Checked.addFault(Found.Loc, Found.Objects, Found.Reason);
}

void checkPlain(Result &Checked) { PlainChecker(Checked).run(); }

} // namespace memshift::check
