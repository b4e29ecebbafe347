//===- SideEffects.cpp - What managed memory did in passing ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/SideEffects.h"
#include "Analysis/Streams/SyncEffect.h"
#include "Api/Api.h"
#include "Api/Effects.h"
#include "Transform/Common/StatusUse.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

/// Whether Last runs only after an operation of Tried, and then only on some
/// paths, with no operation of Released between them.
static bool isLastResort(const Analysis &Facts, const Site &Last,
                         MayExecute &Tried, MayExecute &Released) {
  bool IsOptional = Last.Operation->IsConditional;
  const auto Path = pathTo(*Last.Statement, Facts.Prog.Functions[Last.In].Body);
  const Stmt *Inner = nullptr;
  for (const Stmt *S : reverse(Path)) {
    const size_t Position = Inner ? Inner - S->Children.data() : 0;
    IsOptional |= Inner && S->K != Stmt::Block && S->K != Stmt::PPConditional &&
                  (S->K != Stmt::Loop || S->isLoop());
    // The arms of an `if` exclude each other.
    for (const Stmt &Earlier :
         reverse(ArrayRef(S->Children)
                     .take_front(S->K == Stmt::If ? 0 : Position))) {
      IsOptional |= mayLeave(Earlier);
      if (Tried.in(Earlier))
        return IsOptional && !Released.in(Earlier);
      if (Released.in(Earlier))
        return false;
    }
    if (IsOptional && any_of(S->Ops, [&](const Op &O) {
          return (Inner || &O < Last.Operation) && Tried.in(O);
        }))
      return true;
    Inner = S;
  }
  return false;
}

/// Whether F may choose an allocator by the memory that the device has.
static bool asksForRoom(const Analysis &Facts, const Function &F) {
  return (F.Text && Facts.Prog.text(F.Text).contains("totalGlobalMem")) ||
         Facts.mayRun(F.Body, [](const Op &O) {
           return O.is(Event::Other) &&
                  O.as<Event>()->Name.ends_with("MemGetInfo");
         });
}

void refuseFallbacks(Analysis &Facts, Refusals &Into) {
  const PointsTo &Pointers = Facts.Pointers;
  // The cudaMalloc calls whose pointer may be replaced by each buffer's.
  std::map<BufferId, SmallVector<Site, 1>> Rivals;
  Facts.forEach<Allocate>([&](const Site &At, const Allocate &A) {
    if (A.Kind == Memory::Device)
      for (const BufferId Buffer :
           Pointers.buffersIn(Pointers.contents(Pointers.targets(A.Target))))
        Rivals[Buffer].push_back(At);
  });
  for (const auto &[Buffer, Others] : Rivals) {
    const auto Made = Facts.Allocations.find(Buffer);
    if (Made == Facts.Allocations.end())
      continue;
    MayExecute Tried(Facts.Pointers, [&](const Op &O) {
      return any_of(Others, [&](const Site &At) { return At.Operation == &O; });
    });
    MayExecute Released(Facts.Pointers, [&](const Op &O) {
      return O.as<Free>() &&
             Pointers.buffers(O.as<Free>()->Pointer).test(Buffer);
    });
    // The choice is made in the first function that leads to both calls.
    SmallVector<Site> Work{Made->second};
    for (IdSet Seen; !Work.empty();) {
      const Site At = Work.pop_back_val();
      const Function &F = Facts.Prog.Functions[At.In];
      const bool HasBoth = Tried.in(F.Body);
      if (HasBoth &&
          (asksForRoom(Facts, F) || isLastResort(Facts, At, Tried, Released)))
        refuse(Into, setOf(Buffer), "not-modelled",
               {Pointers.locate(Made->second),
                "is the fallback for when the device has no room"});
      else if (!HasBoth && Seen.test_and_set(At.In))
        append_range(Work, Pointers.callers(At.In));
    }
  }
}

void refuseGatedUses(Analysis &Facts, const StreamActivity &Activities,
                     Refusals &Into) {
  for (const Site &At : Facts.Sites)
    if (Activities.before(*At.Operation).IsGated &&
        Facts.Prog.Functions[At.In].takesHostAcquires())
      for (const BufferUse &U : Facts.Uses.of(*At.Operation))
        // cudaFree waits in the original too.
        if (U.K != BufferUse::Free)
          refuse(Into, U.Buffers, "concurrent-use",
                 {Facts.Pointers.locate(At),
                  "is used while a stream may be waiting for the host, and a "
                  "copy would wait for that stream"});
}

void refuseFlushingUses(Analysis &Facts, const StreamActivity &Activities,
                        Refusals &Into) {
  auto Refuse = [&](const UseList &Uses, Location Loc) {
    refuse(Into, buffersOf(Uses, BufferUse::Touch), "concurrent-use",
           {Loc, "is used with no wait after a kernel that prints, and a copy "
                 "would put that kernel's output ahead of the host's"});
  };
  for (const Function &F : Facts.Prog.Functions)
    if (F.takesHostAcquires())
      // A need may move ahead of a whole loop or call.
      forEachStmt(F.Body, [&](const Stmt &S) {
        if ((S.isLoop() || S.IsMacro) && Activities.before(S).HoldsOutput)
          Refuse(Facts.Uses.all(S), S.Text.Range.begin());
        for (const Op &O : S.Ops)
          if (Activities.before(O).HoldsOutput)
            Refuse(Facts.Uses.of(O), O.Loc);
      });
}

bool waitsIfManaged(const Transfer &Moved) {
  const StringRef Name = Moved.Name;
  return Moved.Blocks ||
         (Name.starts_with("Memset") && !Name.ends_with("Async"));
}

bool mayObserveWaits(const Analysis &Facts, const BufferSet &Plain) {
  const PointsTo &Pointers = Facts.Pointers;
  if (Facts.HasPinnedMemory || Plain != Pointers.buffers() ||
      !Facts.defaultStreamOrdersAll() || Facts.SwitchesDevice ||
      Facts.HasOpaqueCalls || any_of(Pointers.roots(), [](const Root &Start) {
        return Start.K == Root::External;
      }))
    return true;
  return any_of(Facts.Sites, [&](const Site &At) {
    const Op &O = *At.Operation;
    if (Facts.Prog.Functions[At.In].Runs == Function::Host)
      return O.is(Event::Query) || O.is(Event::RecordEvent);
    // A kernel may print, or write to registered memory.
    return printsOnDevice(Pointers, O, ForeignCode::IsSilent) ||
           (O.Loc && O.as<Access>() &&
            Pointers.mayBeUnseen(O.as<Access>()->Pointer));
  });
}

bool keepWait(const Analysis &Facts, const Site &Copy, const BufferSet &For,
              function_ref<std::string(const std::string &)> Checked,
              EditSet &Edits) {
  const CallText &Text = *Copy.Operation->text();
  const std::string Wait = api::spell(Text.From, "StreamSynchronize(0)");
  const StatusUse Form = formOf(Facts, Copy, Text);
  if (Form.isWholeStatement() || Form.K == StatusUse::Assigned)
    Edits.insertAfter(*Form.Statement, Checked(Wait), For);
  else if (Text.Whole)
    Edits.wrap(Text.Whole.Range, "(",
               " == " + api::spell(Text.From, "Success ? ") + Wait + " : " +
                   api::spell(Text.From, "PeekAtLastError())"),
               For);
  return bool(Text.Whole);
}

} // namespace memshift::to_explicit
