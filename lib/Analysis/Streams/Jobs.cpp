//===- Jobs.cpp - Device work, and the bytes that it shares ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/Jobs.h"

using namespace llvm;

namespace memshift {

bool varies(const Expr *Value) {
  return anyPart(Value, [](const Expr *Part) {
    return Part->K == Expr::Unknown || Part->Stamped == Stamp::Turn;
  });
}

bool varies(const BaseAndOffset &Pointer) {
  return !Pointer.Base || !Pointer.Offset || varies(Pointer.Base) ||
         Pointer.Offset->anyFactor([](const Expr *E) { return varies(E); });
}

DenseSet<const Stmt *> findReaders(const Analysis &Facts) {
  DenseSet<const Stmt *> Readers;
  for (const Function &F : Facts.Prog.Functions)
    if (F.isEditable() && Facts.Pointers.tracks() == TrackedMemory::All)
      forEachStmt(F.Body, [&](const Stmt &S) {
        for (const DirectRead &Read : S.DirectReads)
          if (!Facts.Pointers.buffers(Read.Address).empty())
            for (const Stmt *Outer = &S; Outer && Readers.insert(Outer).second;)
              Outer = Facts.Values.parentOf(*Outer);
      });
  return Readers;
}

/// Widens U over the loops around it, so that it has a range. Moves When to the
/// start of the outermost.
BufferUse JobComparer::widen(BufferUse U, ContextPoint &When) {
  for (const Stmt *S = When.At.Statement; S; S = Facts.Values.parentOf(*S)) {
    if (!S->isLoop())
      continue;
    const UseList &Uses = Facts.Uses.all(*S);
    auto IsSame = [&](const BufferUse &Other) {
      return Other.Source == U.Source && Other.Buffers == U.Buffers;
    };
    if (!buffersOf(Uses, BufferUse::Device).empty() ||
        count_if(Uses, IsSame) != 1)
      break;
    const BufferUse &Whole = *find_if(Uses, IsSame);
    if (!Whole.Part)
      break;
    U = Whole;
    When.At = {When.At.In, S};
  }
  return U;
}

Job JobComparer::describe(const BufferUse &Given, const ContextPoint &When) {
  ContextPoint Start = When;
  const BufferUse U = Given.K == BufferUse::Touch ? widen(Given, Start) : Given;
  Job Made{Facts.Values.keep(When), U.Source, U.Buffers, writes(U.How),
           U.Order};
  if (!U.Root)
    return Made;
  const Expr *Root = Facts.Values.of(U.Root, Start);
  if (Facts.Pointers.buffers(Root).intersects(U.Buffers))
    Made.Buffers &= Facts.Pointers.buffers(Root);
  else if (!Facts.Pointers.targets(Root).empty())
    Made.Buffers.clear();
  Made.Pointer = displacementOf(Root);
  std::optional<Polynomial> &Offset = Made.Pointer.Offset;
  if (U.Part || U.K == BufferUse::Touch) {
    const auto First =
        U.Part ? Facts.Values.of(U.Part->First, Start) : std::nullopt;
    Offset = Offset && First ? std::optional(*Offset + *First) : std::nullopt;
    Made.Bytes = U.Part ? Facts.Values.of(U.Part->Count, Start) : std::nullopt;
    return Made;
  }
  // A root has lost the offset of its argument.
  for (const Expr *Argument : When.At.Operation->pointers())
    if (displacementOf(Argument).Base == U.Root)
      Made.Pointer = displacementOf(Facts.Values.of(Argument, When));
  return Made;
}

CellSet JobComparer::cellsOf(const Access &A) const {
  const PointsTo &Pointers = Facts.Pointers;
  const CellSet &Cells = Pointers.targets(A.Pointer);
  const int64_t Bytes = A.Bytes ? constantValue(A.Bytes).value_or(-1) : -1;
  const bool IsOneValue =
      A.Order != Access::Plain ||
      (A.Pointer->K == Expr::Field && A.Object &&
       (A.Holds == Access::Numbers ||
        (Bytes == sizeof(void *) && !Pointers.contents(Cells).empty())));
  return IsOneValue ? Cells : Pointers.widen(Cells);
}

const JobComparer::KernelCells &JobComparer::cellsOf(FunctionId Kernel) {
  const auto [Entry, IsNew] = ByKernel.try_emplace(Kernel);
  KernelCells &Cells = Entry->second;
  if (!IsNew)
    return Cells;
  for (const FunctionId F : Facts.Pointers.closure(Kernel))
    forEachOp(Facts.Prog.Functions[F].Body, [&](const Op &O) {
      if (const auto *Device = O.as<Access>()) {
        Cells.Used |= cellsOf(*Device);
        if (writes(Device->How))
          Cells.Written |= cellsOf(*Device);
      }
    });
  return Cells;
}

static const Access *accessOf(const Job &Touch) {
  return Touch.Source ? Touch.Source->as<Access>() : nullptr;
}

/// False if Touch is of one field of a record, which the kernel leaves alone.
bool JobComparer::usesField(const Job &Work, const Job &Touch) {
  const auto *Host = accessOf(Touch);
  if (!Host || Host->Pointer->K != Expr::Field ||
      !Work.operation().as<Launch>())
    return true;
  for (const CellId Cell : cellsOf(*Host))
    for (const FunctionId Kernel : Facts.Pointers.callees(Work.operation()))
      if (const KernelCells &Theirs = cellsOf(Kernel); Facts.Pointers.overlaps(
              Touch.Writes ? Theirs.Used : Theirs.Written, Cell))
        return true;
  return false;
}

/// Whether a copy or a fill is of all its block, as far as that is known.
bool JobComparer::isWhole(const Job &Work) {
  const ContextPoint *Made = Facts.Values.allocationOf(Work.Pointer.Base);
  const Expr *Size = Made ? Made->At.Operation->as<Allocate>()->Bytes : nullptr;
  return Work.Pointer.Offset == Polynomial() &&
         (!Size || Polynomial::of(Facts.Values.of(Size, *Made)) == Work.Bytes);
}

bool JobComparer::areInOneLoop(const Job &A, const Job &B) const {
  return Facts.Values.isUnder(A.queuedAt(), [&](const Stmt &S) {
    return S.isLoop() && isInside(B, S);
  });
}

/// A pipeline copies one part while the host works on another, so where the
/// copy is of a part, only a touch that is known to meet it counts.
bool JobComparer::isOutsideCopy(const Job &Work, const Job &Touch) {
  const std::optional<Polynomial> &Ours = Touch.Pointer.Offset;
  const std::optional<Polynomial> &Theirs = Work.Pointer.Offset;
  if (Ours && Ours == Theirs)
    return false;
  if (varies(Work.Pointer) && Theirs != Polynomial())
    return areInOneLoop(Work, Touch);
  if (!Work.Bytes)
    return Theirs != Polynomial() || !varies(Touch.Pointer);
  return Ours && Touch.Bytes
             ? seemApart({*Theirs, *Work.Bytes}, {*Ours, *Touch.Bytes})
             : !isWhole(Work);
}

/// Whether Touch seems to be of other bytes of the block than a kernel uses.
bool JobComparer::isOutsideSlice(const Job &Work, const Job &Touch) {
  if (!Touch.Pointer.Offset || !Touch.Bytes || !Work.Pointer.Offset)
    return false;
  const Range Part{*Touch.Pointer.Offset, *Touch.Bytes};
  // Where the kernel's indices are not understood, its slice is taken to begin
  // at its pointer, and to end at a count that it is given.
  const Polynomial First = Part.First - *Work.Pointer.Offset;
  if ((First + Part.Count).literal().value_or(1) <= 0)
    return true;
  const auto *Launched = Work.operation().as<Launch>();
  const auto *Host = accessOf(Touch);
  const int64_t Element =
      Host ? int64_t(basesOf(Host->Pointer).front()->Size) : 0;
  if (Launched && First != Polynomial() && Part.Count != Element &&
      any_of(Launched->Kernel.Arguments, [&](const Expr *Argument) {
        const auto Count =
            Polynomial::of(Facts.Values.of(Argument, *Work.Start));
        return Count && *Count * Element == First && Count->literal() != 1;
      }))
    return true;
  return Slices.spares(Work.Start, Touch.Buffers, Touch.Pointer.Base, Part,
                       /*OnlyWrites=*/!Touch.Writes);
}

static bool haveSameBase(const Job &A, const Job &B) {
  return A.Pointer.Base && keyOf(A.Pointer.Base) == keyOf(B.Pointer.Base);
}

/// Whether Next, whose turn of a loop is a later one, has moved on from Work.
static bool hasMovedOn(const Job &Work, const Job &Next) {
  return varies(Next.Pointer) ||
         (haveSameBase(Work, Next) && Next.Pointer.Base->K == Expr::Load);
}

bool JobComparer::shareBlock(const Job &Work, const Job &Next,
                             bool IsOfEarlierTurn) const {
  if (!Work.Buffers.intersects(Next.Buffers) ||
      (IsOfEarlierTurn && hasMovedOn(Work, Next)))
    return false;
  const Expr *Ours = Next.Pointer.Base;
  const Expr *Theirs = Work.Pointer.Base;
  return haveSameBase(Work, Next) ||
         (Work.Buffers.count() == 1 && Next.Buffers == Work.Buffers &&
          Facts.isOneAllocation(Next.Buffers.find_first()) &&
          !(Facts.Values.allocationOf(Ours) &&
            Facts.Values.allocationOf(Theirs)));
}

/// Two places that are read at one time are taken to hold different pointers:
/// `from` and `to`, `rows[0]` and `rows[1]`, or in one turn of a loop
/// `slots[now]` and `slots[next]`.
bool JobComparer::areOtherPlaces(const Job &Work, const Job &Touch) const {
  const Expr *Ours = Touch.Pointer.Base;
  const Expr *Theirs = Work.Pointer.Base;
  if (Ours->K != Expr::Load || Theirs->K != Expr::Load)
    return false;
  const BaseAndOffset A = displacementOf(Ours->base());
  const BaseAndOffset B = displacementOf(Theirs->base());
  if (Ours->Stamped == Theirs->Stamped &&
      Facts.Values.originOf(Ours) == Facts.Values.originOf(Theirs) &&
      A.Offset && B.Offset && (*A.Offset - *B.Offset).literal())
    return true;
  return keyOf(A.Base) == keyOf(B.Base) && varies(A) && varies(B) &&
         (!A.Offset || A.Offset != B.Offset) && areInOneLoop(Work, Touch);
}

bool JobComparer::sweepAlike(const Job &Work, const Job &Touch) const {
  auto IsElement = [](const Expr *Base) {
    return Base && Base->K == Expr::Load && varies(Base->base());
  };
  return IsElement(Work.Pointer.Base) && IsElement(Touch.Pointer.Base) &&
         Facts.Pointers.targets(Work.Pointer.Base->base()) ==
             Facts.Pointers.targets(Touch.Pointer.Base->base()) &&
         !areInOneLoop(Work, Touch);
}

Overlap JobComparer::withHost(const Job &Work, const Job &Touch,
                              bool IsOfEarlierTurn) {
  if (!usesField(Work, Touch) || (IsOfEarlierTurn && hasMovedOn(Work, Touch)))
    return Overlap::None;
  if (shareBlock(Work, Touch, IsOfEarlierTurn))
    return (Work.operation().as<Transfer>() ? isOutsideCopy(Work, Touch)
                                            : isOutsideSlice(Work, Touch))
               ? Overlap::None
               : Overlap::Certain;
  if (!Touch.Pointer.Base || !Work.Pointer.Base)
    return Overlap::Possible;
  return (Facts.Values.allocationOf(Touch.Pointer.Base) &&
          Facts.Values.allocationOf(Work.Pointer.Base)) ||
                 areOtherPlaces(Work, Touch)
             ? Overlap::None
             : Overlap::Possible;
}

/// Whether Work uses the byte at that offset. Of a kernel's or a library's,
/// only the one at its pointer is ever known.
bool JobComparer::reaches(const Job &Work, const Polynomial &Byte,
                          bool MustWrite) {
  if (MustWrite && !Work.Writes)
    return false;
  const Polynomial Distance = Byte - *Work.Pointer.Offset;
  if (!Work.Bytes)
    return Distance == 0 &&
           !Slices.spares(Work.Start, Work.Buffers, Work.Pointer.Base,
                          {Byte, 1}, MustWrite);
  return Distance == 0 ||
         (Distance.literal() > 0 && (*Work.Bytes - Distance).literal() > 0) ||
         (Facts.Values.allocationOf(Work.Pointer.Base) && isWhole(Work));
}

/// Whether two launches of one kernel get the same integers.
bool JobComparer::haveSameNumbers(const Job &A, const Job &B) {
  return all_of(
      zip(A.operation().call()->Arguments, B.operation().call()->Arguments),
      [&](const auto &Pair) {
        const auto [Ours, Theirs] = Pair;
        return !Facts.Pointers.targets(Ours).empty() ||
               keyOf(Facts.Values.of(Ours, *A.Start)) ==
                   keyOf(Facts.Values.of(Theirs, *B.Start));
      });
}

bool JobComparer::collide(const Job &Work, const Job &Next,
                          bool IsOfEarlierTurn) {
  if (!Work.Pointer.Offset || !Next.Pointer.Offset ||
      (Work.Order != Access::Plain && Next.Order != Access::Plain) ||
      !shareBlock(Work, Next, IsOfEarlierTurn))
    return false;
  // Two launches of one kernel with other numbers share out its work.
  const Op &First = Work.operation();
  const Op &Second = Next.operation();
  if (First.as<Launch>() && Second.as<Launch>() &&
      Facts.Pointers.callees(First) == Facts.Pointers.callees(Second) &&
      !haveSameNumbers(Work, Next))
    return false;
  for (const Polynomial &Byte : {*Work.Pointer.Offset, *Next.Pointer.Offset})
    for (const bool FirstWrites : {true, false})
      if (reaches(Work, Byte, FirstWrites) && reaches(Next, Byte, !FirstWrites))
        return true;
  return false;
}

} // namespace memshift
