//===- Waits.cpp - The waits of memory that has become managed ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Check/Checks.h"
#include "Check/GenKill.h"

using namespace llvm;

namespace memshift::check {
namespace {

enum Fact : uint8_t { DeviceIsUsing, DeviceIsWriting };

} // namespace

/// Streams are not told apart, so any wait counts for all the device's work.
static bool mayWait(const PointsTo &Pointers, const Op &O) {
  if (const auto *Moved = O.as<Transfer>())
    return Moved->Blocks;
  if (const auto *Work = O.as<LibraryCall>())
    return Work->Blocks;
  if (const auto *Freed = O.as<Free>())
    return Freed->Takes != Memory::Host;
  // What is captured does not run until its graph is launched.
  return O.is(Event::WaitForDevice) || O.is(Event::WaitForStream) ||
         O.is(Event::WaitForEvent) || O.is(Event::Query) ||
         O.is(Event::ResetDevice) || O.is(Event::EndCapture) ||
         (O.as<Event>() && O.as<Event>()->MayWait) ||
         (O.as<Call>() && Pointers.callees(O).empty());
}

void checkWaits(Result &Checked) {
  ObjectSet Managed;
  forEachSite(Checked.Prog, [&](const Site &At) {
    const auto *Made = At.Operation->as<Allocate>();
    if (Made && Checked.editThatWrote(*At.Operation)) {
      Managed.set(Made->Object);
      Checked.addObject(Made->Object, *At.Operation);
    }
  });
  if (Managed.empty())
    return;
  Contexts Calls(Checked.Prog, Checked.pointers(), Managed);
  const FactSet Busy = factsOf(Managed, {DeviceIsUsing, DeviceIsWriting});
  auto StepsOf = [&](Context &In, const Site &At) -> Steps {
    const Op &O = *At.Operation;
    if (mayWait(Calls.Pointers, O))
      return {{Step::Kill, Busy}};
    Steps Found;
    for (const auto &[Objects, How] : Calls.ownAccesses(In, O))
      Found.push_back(
          {Step::Forbid,
           factsOf(Objects, {writes(How) ? DeviceIsUsing : DeviceIsWriting}),
           "would be used by the host here with no wait for the device"});
    for (const auto &[Objects, How] : Calls.deviceAccesses(In, O))
      Found.push_back(
          {Step::Gen, writes(How)
                          ? factsOf(Objects, {DeviceIsUsing, DeviceIsWriting})
                          : factsOf(Objects, {DeviceIsUsing})});
    return Found;
  };
  for (const Violation &Found : findViolations(Checked, Calls, {StepsOf}))
    Checked.addFault(Found.Loc, Found.Objects, Found.Reason);
}

} // namespace memshift::check
