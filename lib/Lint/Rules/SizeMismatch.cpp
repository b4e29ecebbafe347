//===- SizeMismatch.cpp - A number of bytes that cannot be meant ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Trace/Bounds.h"
#include "Lint/Trace/Faults.h"

using namespace llvm;

namespace memshift::lint {

namespace {

class Checker {
public:
  Checker(const Program &Prog, const Trace &Run)
      : Found(Prog, Run), Prog(Prog) {}

  void check(const Copy &C);
  void check(const Use &U);

  Faults Found;

private:
  bool checkFill(const Copy &C);
  bool checkUnit(const Copy &C, ArrayRef<const Use *> Ends, int64_t Element);
  void blameAllocation(const Use &Later);

  const Program &Prog;
};

} // namespace

/// The size of the elements that a copy's types give, or 0 if they give none or
/// disagree.
static int64_t elementOf(const Transfer &T) {
  int64_t Element = 0;
  for (const Operand &End : T.Operands) {
    if (End.ElementSize && Element && End.ElementSize != Element)
      return 0;
    Element = std::max(Element, End.ElementSize);
  }
  return Element;
}

void Checker::blameAllocation(const Use &Later) {
  const Use &Made = *Later.In->Allocation;
  Finding &New = Found.add(Made, nameOf(Prog, Made) + " is allocated with " +
                                     (Made.Bytes->has(Expr::IsPointerSize)
                                          ? "the size of a pointer"
                                          : "its number of elements") +
                                     " for its number of bytes");
  New.Notes.push_back({locate(Later.When), "its elements are used here"});
}

/// `cudaMemset(p, bytes, 0)`
bool Checker::checkFill(const Copy &C) {
  if (!C.Filler || !C.What->Bytes || !constantValue(C.What->Bytes) ||
      isScaled(C.To->Bytes) ||
      !(isScaled(C.Filler) ||
        (constantValue(C.To->Bytes) == 0 && constantValue(C.Filler) != 0)))
    return false;
  Finding &New = Found.add(
      *C.To, "this fill has its value and its number of bytes swapped");
  const ArrayRef<Spelling> Given = C.What->Text.Arguments;
  if (Given.size() >= 3 && all_of(Given.slice(1, 2), [](const Spelling &S) {
        return S && S.In != Spelling::MacroBody;
      }))
    New.Fix = [&Prog = Prog, Given](EditSet &Edits) {
      for (const unsigned Index : {1, 2})
        Edits.replace(Given[Index].Range,
                      Prog.text(Given[3 - Index].Range).str(), {});
    };
  return true;
}

/// Whether the size of C is that of a pointer, or a number of elements.
bool Checker::checkUnit(const Copy &C, ArrayRef<const Use *> Ends,
                        int64_t Element) {
  const Expr *Bytes = C.To->Bytes;
  const bool IsPointers = Bytes->has(Expr::IsPointerSize);
  const bool IsCount = isSymbol(Bytes) && originOf(Bytes) == Origin::Count;
  const std::optional<Polynomial> Form = Polynomial::of(Bytes);
  auto FillsAll = [&](const Use *End) {
    return End->IsSure && End->In->Bytes && constantValue(End->Offset) == 0 &&
           Polynomial::of(End->In->Bytes) == *Form * Element &&
           (isScaled(End->In->Bytes) || !Form->literal());
  };
  auto IsSmall = [&](const Use *End) {
    return End->In && End->In->Bytes && End->In->Bytes != Bytes &&
           !End->In->Bytes->has(Expr::IsPointerSize) &&
           constantValue(End->In->Bytes).value_or(INT64_MAX) <= Bytes->Value;
  };
  auto HoldsPointers = [&](const Operand &End) {
    return End.Type != NoId && Prog.Types[End.Type].Pointee != NoId;
  };
  if (!Element || !Form)
    return false;
  // `cudaMemcpy(&first, d, 4, kind)` takes one int, and `4 * n` is in bytes.
  const bool MayBeBytes = isScaled(Bytes) || Element == 1 ||
                          (Form->literal() ? Form->literal() == Element
                                           : Form->divide(Element).has_value());
  if (IsPointers
          ? any_of(C.What->Operands, HoldsPointers) || any_of(Ends, IsSmall)
          : MayBeBytes || !(IsCount || any_of(Ends, FillsAll)))
    return false;
  const auto *Whole = find_if(Ends, FillsAll);
  Found.add(Whole != Ends.end() ? **Whole : *C.To,
            IsPointers ? "the size of this call is that of a pointer or a "
                         "container, and not of its elements"
                       : "the size of this call is a number of elements, each "
                         "of which has " +
                             std::to_string(Element) + " bytes");
  for (const Use *End : Ends)
    if (End->IsSure && End->In->Allocation && End->In->Bytes)
      if (const Expr *Own = End->In->Bytes;
          isScaled(Own) == IsPointers &&
          (areEqual(Own, Bytes) ||
           (IsCount && isSymbol(Own) && originOf(Own) == Origin::Count)))
        blameAllocation(*End);
  return true;
}

void Checker::check(const Copy &C) {
  if (!C.To->Bytes || checkFill(C))
    return;
  SmallVector<const Use *, 2> Ends{C.To};
  if (C.From)
    Ends.push_back(C.From);
  const int64_t Element = elementOf(*C.What);
  if (checkUnit(C, Ends, Element))
    return;
  for (const Use *End : Ends) {
    const std::optional<Overrun> Past = overrunOf(*End);
    if (Past && lacksSizeof(*End->In, *Past, Element))
      blameAllocation(*End);
    else if (Past)
      Found.add(*End, "this call runs past the end of " + nameOf(Prog, *End) +
                          ": " + describe(*Past));
  }
}

void Checker::check(const Use &U) {
  if ((U.K == Use::Transfer || (U.K == Use::Allocate && U.In->isOfGpu())) &&
      U.Bytes && hasSymbol(U.Bytes, Origin::Overflow))
    Found.add(U,
              "the size of this call overflows 32 bits; compute it in size_t");
  if ((U.K != Use::Kernel && U.K != Use::Host) || !U.IsSure ||
      !(U.In->isOfGpu() || U.In->IsCopied) || !U.In->Bytes ||
      (isScaled(U.In->Bytes) && !U.In->Bytes->has(Expr::IsPointerSize)))
    return;
  if (const std::optional<Overrun> Past = overrunOf(U);
      Past && lacksSizeof(*U.In, *Past, constantValue(U.Bytes).value_or(0)))
    blameAllocation(U);
}

static std::vector<Finding> check(Context &Shared) {
  const Trace &Run = Shared.trace();
  Checker Sizes(Shared.Facts.Prog, Run);
  for (const Copy &C : Run.Copies)
    Sizes.check(C);
  for (const Use &U : Run.Uses)
    Sizes.check(U);
  return Sizes.Found.take();
}

extern const Rule SizeMismatch{
    "size-mismatch", "An allocation, a copy or a fill has the wrong size",
    "These calls count in bytes. With too few, part of the data stays behind; "
    "with too many, the call fails or overwrites other memory. Multiply the "
    "number of elements by their size, in size_t.",
    check};

} // namespace memshift::lint
