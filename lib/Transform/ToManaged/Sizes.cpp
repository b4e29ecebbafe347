//===- Sizes.cpp - Allocations of no bytes, and those that may fail -------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// For 0 bytes, malloc gives a pointer; cudaMalloc, hipMalloc and
// cudaMallocManaged give null; hipMallocManaged fails. And a managed allocation
// does not fail when the device is full.
//
//===----------------------------------------------------------------------===//

#include "Edit/Layout.h"
#include "Transform/Common/Selection.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/ToManaged/Plan.h"

using namespace llvm;

namespace memshift::to_managed {

/// Whether the test that is S decides only whether to free or to allocate.
static bool guardsLifetime(Analysis &Facts, const Stmt &S,
                           const BufferSet &Tested) {
  if (S.K != Stmt::If || S.Children.size() != 1)
    return false;
  const UseList &Uses = Facts.Uses.all(S.Children.front());
  return buffersOf(Uses, BufferUse::Allocate).intersects(Tested) ||
         (!Uses.empty() && buffersOtherThan(Uses, BufferUse::Free).empty() &&
          buffersOf(Uses, BufferUse::Free).intersects(Tested) && !mayLeave(S) &&
          !Facts.mayRun(S, [](const Op &O) {
            const auto *Assigned = O.as<Assign>();
            return O.as<Event>() ||
                   (Assigned && !Assigned->IsDeclaration && Assigned->Value &&
                    Assigned->Value->K != Expr::Null);
          }));
}

bool isTestedForNull(Analysis &Facts, const BufferSet &Buffers) {
  return any_of(Facts.Index.sitesOn(Buffers), [&](const Site &At) {
    const auto *Compared = At.Operation->as<Compare>();
    if (!Compared || !Compared->isNullTest())
      return false;
    const BufferSet Tested = Facts.Pointers.buffers(Compared->Left) & Buffers;
    return !Tested.empty() && !guardsLifetime(Facts, *At.Statement, Tested);
  });
}

bool needsOneByte(RewriteContext &Out, BufferId Buffer, BufferSet Sharing) {
  Analysis &Facts = Out.Facts;
  const Site &At = Facts.Allocations.at(Buffer);
  auto HasBytes = [&](BufferId Some) {
    return Out.Proven.constant(allocationOf(Facts, Some).Bytes,
                               {Facts.Allocations.at(Some)}) > 0;
  };
  // One edit serves all that a helper or a template allocates.
  const BufferSet Family = sharingText(Facts, Buffer);
  if (Out.Planned.From == Allocator::System || isTracked(Facts, Buffer) ||
      all_of(membersOf(Family), HasBytes))
    return false;
  Sharing |= Family;
  BufferSet Pageable;
  for (const BufferId Member : Sharing)
    if (Facts.Prog.Variables[Member].Space == Memory::Host)
      Pageable.set(Member);
  if (Facts.Prog.ApiVendor != Vendor::Hip && !isTestedForNull(Facts, Pageable))
    return false;
  if (isTestedForNull(Facts, Sharing - Pageable))
    Out.fail(Sharing, At,
             "may have no bytes, and is tested for the null pointer that it "
             "would no longer get then");
  return true;
}

const Stmt *statusTestOf(const Analysis &Facts, const Site &At) {
  const CallText &Text = *At.Operation->text();
  const StatusUse Form = Text.Whole ? formOf(Facts, At, Text) : StatusUse();
  const Stmt *Block = Facts.Values.parentOf(*At.Statement);
  if (Form.K != StatusUse::Assigned || Block->K != Stmt::Block ||
      At.Statement == &Block->Children.back() || !At.Statement[1].Text)
    return At.Statement;
  // `return status;` leaves the test to the caller.
  const Stmt &Next = At.Statement[1];
  if (Next.K == Stmt::Block || (Next.K == Stmt::Return && Next.Ops.empty()))
    return At.Statement;
  // A name at the start of Next is being assigned.
  const Bindings &Names = Facts.Prog.Names;
  const bool Takes =
      any_of(Names.referencesIn(Next.Text.Range), [&](const Reference &Use) {
        return Names.Entities[Use.Target].Name == Form.Name &&
               Use.Loc != Next.Text.Range.begin() &&
               (Next.IsMacro ||
                Facts.Index.statementAt(At.In, Use.Loc) == &Next);
      });
  return Takes ? &Next : At.Statement;
}

/// Whether Code is `0` or `EXIT_SUCCESS`.
static bool isSuccess(const Expr *Code) {
  return Code && constantValue(Code) == 0 &&
         (Code->K == Expr::Literal || Code->Text == "EXIT_SUCCESS");
}

bool exitsWithSuccess(const Stmt &S) {
  return anyStmt(S, [](const Stmt &Part) {
    return Part.Text && !Part.IsMacro && any_of(Part.Ops, [](const Op &O) {
             return O.is(Event::Exit) && isSuccess(O.as<Event>()->Value);
           });
  });
}

/// With IsVoidToo, a bare `return;` counts.
static bool returnsSuccess(const Stmt &S, bool IsVoidToo) {
  return anyStmt(S, [&](const Stmt &Part) {
    return Part.K == Stmt::Return && Part.Text && !Part.IsMacro &&
           (Part.Returned ? isSuccess(Part.Returned) : IsVoidToo);
  });
}

bool returnsQuietly(const Stmt &S) {
  return returnsSuccess(S, /*IsVoidToo=*/true);
}

static const Stmt &checkOf(const Analysis &Facts, BufferId Buffer) {
  const Site &At = Facts.Allocations.at(Buffer);
  const StatusUse Form = formOf(Facts, At, *At.Operation->text());
  return Form.isWholeStatement() ? *Form.Statement : *statusTestOf(Facts, At);
}

static bool mayEnd(Analysis &Facts, const Stmt &S) {
  return Facts.mayRun(S, [](const Op &O) {
    return O.is(Event::Exit) || (O.is(Event::Throw) && !O.IsConditional);
  });
}

bool stopsOnFailure(Analysis &Facts, BufferId Buffer) {
  const Stmt &Check = checkOf(Facts, Buffer);
  return mayLeave(Check) || mayEnd(Facts, Check);
}

std::optional<Cause> findHostRecovery(Analysis &Facts, const Twins &Pair) {
  if (!Pair.IsHostFirst || allocationOf(Facts, Pair.Host).Throws ||
      Facts.Prog.Variables[Pair.Host].Space != Memory::Host ||
      !stopsOnFailure(Facts, Pair.Device))
    return std::nullopt;
  const Site &Made = Facts.Allocations.at(Pair.Host);
  const Site &Twin = Facts.Allocations.at(Pair.Device);
  const bool CheckEnds = mayEnd(Facts, checkOf(Facts, Pair.Device));
  for (const Site &At : Facts.Index.sitesOn(setOf(Pair.Host))) {
    const auto *Compared = At.Operation->as<Compare>();
    // A test after the device's check never sees a failure by itself.
    if (!Compared || !Compared->isNullTest() ||
        !Facts.Pointers.buffers(Compared->Left).test(Pair.Host) ||
        (At.In == Twin.In ? Twin.Operation->Loc < At.Operation->Loc
                          : At.In != Made.In) ||
        guardsLifetime(Facts, *At.Statement, setOf(Pair.Host)))
      continue;
    const Stmt &Test = *At.Statement;
    const bool Fails =
        (mayEnd(Facts, Test) ||
         (mayLeave(Test) &&
          (!CheckEnds || Facts.Prog.Functions[At.In].isMain()))) &&
        !exitsWithSuccess(Test) && !returnsSuccess(Test, /*IsVoidToo=*/false);
    if (!Fails)
      return Cause{Facts.Pointers.locate(At),
                   "has a twin whose allocation may fail here without ending "
                   "the program, unlike its own"};
  }
  return std::nullopt;
}

std::optional<Cause> findRecovery(Analysis &Facts, BufferId Buffer) {
  const Site &At = Facts.Allocations.at(Buffer);
  const CallText &Text = allocationOf(Facts, Buffer).Text;
  const StatusUse Form = Text.Whole ? formOf(Facts, At, Text) : StatusUse();
  if (Form.isWholeStatement())
    return std::nullopt;
  const Stmt *Test = statusTestOf(Facts, At);
  const Stmt *Outer = Facts.Values.parentOf(*Test);

  auto Works = [&](const Stmt &Arm) {
    return Facts.mayRun(Arm, [](const Op &O) {
      return O.as<Launch>() || O.as<Transfer>() ||
             (O.as<Allocate>() && O.as<Allocate>()->Kind != Memory::Host);
    });
  };
  auto EndsTurn = [](const Stmt &Arm) {
    return mayLeave(Arm) && anyStmt(Arm, [](const Stmt &S) {
             return S.K == Stmt::Break || S.K == Stmt::Continue;
           });
  };
  bool IsInLoop = false;
  for (const Stmt *S = Outer; S; S = Facts.Values.parentOf(*S))
    IsInLoop |= S->isLoop();
  const bool IsLoopTest =
      Outer->isLoop() && Test == &Outer->Children[Stmt::Test];
  const bool TestsFailure =
      Form.K == StatusUse::Tested || (Text.Whole && testAfter(Facts, At, Text));
  const bool Branches = Test->K == Stmt::If &&
                        ((IsInLoop && any_of(Test->Children, EndsTurn)) ||
                         (TestsFailure ? Works(Test->Children.front())
                                       : Test->Children.size() > 1 &&
                                             all_of(Test->Children, Works)));
  if (!IsLoopTest && !Branches && !Test->isLoop())
    return std::nullopt;
  return Cause{Facts.Pointers.locate(At),
               "has an allocation whose failure makes the program try another "
               "way, and a managed one does not fail on a full device"};
}

} // namespace memshift::to_managed
