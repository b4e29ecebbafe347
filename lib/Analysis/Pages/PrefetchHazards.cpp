//===- PrefetchHazards.cpp - Where a prefetch could do harm ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Pages/PrefetchHazards.h"
#include "Analysis/Streams/SpinLoops.h"
#include "Analysis/Streams/SyncEffect.h"
#include "Api/Effects.h"

using namespace llvm;

namespace memshift {

static bool callsRuntime(const Op &O) {
  const auto *Allocated = O.as<Allocate>();
  return O.as<Launch>() || O.as<LibraryCall>() || O.as<Transfer>() ||
         isOrdering(O) || (Allocated && Allocated->Kind != Memory::Host);
}

/// The functions that the program names other than to call them.
static FunctionSet addressTaken(const Analysis &Facts) {
  FunctionSet Taken;
  for (const Site &At : Facts.Sites) {
    const Call *Called = At.Operation->call();
    SmallVector<const Expr *, 4> Values = At.Operation->pointers();
    if (Called)
      Values.assign(Called->Arguments.begin(), Called->Arguments.end());
    for (const Expr *Value : Values)
      anyPart(Value, [&](const Expr *Part) {
        if (Part->K == Expr::Function)
          for (const FunctionId Body : Facts.Prog.Symbols[Part->Id].Bodies)
            Taken.set(Body);
        return false;
      });
  }
  return Taken;
}

static bool holdsUpStream(const Op &O) {
  const api::SideEffect Does = api::sideEffectOf(O);
  return Does == api::SideEffect::GatesStream ||
         Does == api::SideEffect::QueuesCallback;
}

PrefetchHazards::PrefetchHazards(Analysis &Facts)
    : Synchronizes(Facts.Pointers, [](const Op &O) {
        return isOrdering(O) || O.is(Event::RecordEvent);
      }) {
  const Program &Prog = Facts.Prog;
  const FunctionSet Taken = addressTaken(Facts);
  SmallVector<FunctionId> Callbacks;
  for (const Root &Start : Facts.Pointers.roots()) {
    if (Start.K == Root::Main || Start.K == Root::Initializer ||
        mustRun(Prog.Functions[Start.F].Body, callsRuntime))
      continue;
    if (Taken.test(Start.F) || !Facts.mayRun(Start.F, callsRuntime))
      Callbacks.push_back(Start.F);
  }
  InCallback = Facts.Pointers.closure(Callbacks);

  const bool Blocks =
      Facts.hasOp(holdsUpStream) ||
      any_of(Prog.Functions, [&](const Function &F) {
        return F.Runs != Function::Host && maySpin(Facts, F, anyAccess);
      });
  const bool HasStreams =
      Prog.HasPerThreadStreams || Facts.hasOp([](const Op &O) {
        const auto *Launched = O.as<Launch>();
        return O.is(Event::CreateStream) ||
               (Launched && !Launched->IsFunctor && !Launched->On.IsDefault);
      });
  MayHaveUnseenStreams = Facts.HasOpaqueCalls || Facts.Pointers.hasOtherFiles();
  MayStall = Blocks && HasStreams;
}

bool PrefetchHazards::forbids(const PageNeed &Need) {
  // Right before a launch, on its stream, a prefetch adds nothing new.
  if (Need.What.K == BufferUse::Device && Need.isAtUse() &&
      !Need.What.IsConditional)
    return false;
  if (InCallback.test(Need.In))
    return true;
  // A prefetch to the host has a stream of its own.
  return MayStall && Need.What.K == BufferUse::Device &&
         (!Need.What.Queue || Need.IsAfter ||
          Need.What.Source->as<LibraryCall>() || Synchronizes.in(*Need.At));
}

} // namespace memshift
