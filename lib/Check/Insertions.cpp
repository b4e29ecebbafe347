//===- Insertions.cpp - What a rewrite may add, and where -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Check/Checks.h"
#include "Check/GenKill.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::check {

static bool isWait(const Op &O) {
  return O.is(Event::WaitForDevice) || O.is(Event::WaitForStream) ||
         O.is(Event::WaitForEvent);
}

/// Whether O uses the legacy stream or waits for all, which ends a capture. The
/// runtime's own calls and the hints ask first whether one is under way.
static bool spoilsCapture(const Op &O) {
  if (const auto *Moved = O.as<Transfer>())
    return !Moved->Name.empty() && Moved->On.IsDefault;
  return O.is(Event::WaitForDevice) ||
         (O.is(Event::WaitForStream) && O.stream()->IsDefault);
}

static void checkCaptures(Result &Checked) {
  const Program &Prog = Checked.Prog;
  auto IsSuspect = [&](const Site &At) {
    return spoilsCapture(*At.Operation) && Checked.isInserted(*At.Operation) &&
           !Checked.isInserted(Prog.Functions[At.In]);
  };
  bool Captures = false;
  bool HasSuspect = false;
  forEachSite(Prog, [&](const Site &At) {
    Captures |= At.Operation->is(Event::BeginCapture);
    HasSuspect |= IsSuspect(At);
  });
  if (!Captures || !HasSuspect)
    return;
  const FactSet IsCapturing = setOf(0);
  auto StepsOf = [&](Context &, const Site &At) -> Steps {
    if (At.Operation->is(Event::BeginCapture))
      return {{Step::Gen, IsCapturing}};
    if (At.Operation->is(Event::EndCapture))
      return {{Step::KillForBranch, IsCapturing}};
    if (IsSuspect(At))
      return {{Step::Forbid, IsCapturing,
               "would need a copy or a wait here, during a stream capture"}};
    return {};
  };
  Contexts Calls(Prog, Checked.pointers(), {});
  for (const Violation &Found : findViolations(Checked, Calls, {StepsOf}))
    Checked.addFault(Found.Loc, {}, Found.Reason);
}

/// The function that O has a stream run on the host, or null.
static const Expr *callbackOf(const Op &O) {
  const auto *Given = O.as<Escape>();
  const StringRef Reason = Given ? Given->Reason : StringRef();
  return Reason.contains("LaunchHostFunc") ||
                 Reason.contains("StreamAddCallback")
             ? Given->Pointer
             : nullptr;
}

/// A callback must not call CUDA. A need calls it only for a tracked buffer.
static void checkCallback(Result &Checked, Contexts &Calls, FunctionId F) {
  Calls.forEachOpFrom(Calls.external(F), [&](const Context &In, const Op &O) {
    if (!Checked.isInserted(O) ||
        Checked.isInserted(Checked.Prog.Functions[In.F]))
      return;
    const ObjectSet Needed = O.is(Event::RuntimeCall)
                                 ? Calls.objects(In, O.as<Event>()->Value)
                                 : ObjectSet();
    const bool CallsStandIn =
        any_of(Calls.Pointers.callees(O), [&](FunctionId Callee) {
          return Checked.isInserted(Checked.Prog.Functions[Callee]);
        });
    if (!Needed.empty() || CallsStandIn || O.as<Transfer>() || O.as<Hint>() ||
        isWait(O))
      Checked.addFault(O.Loc, Needed,
                       "would need a call of the GPU's runtime here, in a "
                       "stream's callback");
  });
}

static void checkCallbacks(Result &Checked) {
  const Program &Prog = Checked.Prog;
  CellSet Given;
  forEachSite(Prog, [&](const Site &At) {
    if (const Expr *Pointer = callbackOf(*At.Operation))
      Given |= Checked.pointers().targets(Pointer);
  });
  if (Given.empty())
    return;
  Contexts Calls(Prog, Checked.pointers(), Checked.objects());
  for (const auto [Id, F] : enumerate(Prog.Functions)) {
    const Expr Address{.K = Expr::Function, .Id = F.Symbol};
    if (!F.Unit.IsDevicePass &&
        Given.intersects(Checked.pointers().targets(&Address)))
      checkCallback(Checked, Calls, Id);
  }
}

void checkInsertedCalls(Result &Checked) {
  checkCaptures(Checked);
  checkCallbacks(Checked);
}

/// Whether O moves or computes data, or releases it.
static bool isWork(const Op &O, bool MayFill) {
  if (const auto *Moved = O.as<Transfer>())
    return !MayFill || Moved->Operands.size() != 1;
  return O.as<Launch>() || O.as<LibraryCall>() || (O.as<Free>() && !MayFill);
}

void checkOnlyHints(Result &Checked, bool MayFill) {
  const Change &Made = Checked.Made;
  forEachSite(Made.After, [&](const Site &At) {
    const Op &O = *At.Operation;
    if (isWork(O, MayFill) && Made.editThatWrote(O.Loc))
      Checked.addFault(O.Loc, {}, "would get more than a hint or a wait here");
  });
  forEachSite(Made.Before, [&](const Site &At) {
    const Op &O = *At.Operation;
    if ((isWait(O) || O.as<Transfer>() || isWork(O, MayFill)) &&
        Made.editThatReplaced(O.Loc))
      Checked.Faults.push_back({O.Loc, "would lose work or a wait here"});
  });
}

} // namespace memshift::check
