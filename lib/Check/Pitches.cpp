//===- Pitches.cpp - Steps through pitched arrays -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A step through a pitched array is a column, or a number of rows times the
// pitch. So it is a fault if an index counts whole rows in elements, as
// `y * w + x` does, and as `i` does under `i < w * h`.
//
//===----------------------------------------------------------------------===//

#include "Check/Checks.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace memshift::check {
namespace {

/// The arrays of which an integer may be the width, or may count whole rows.
struct Measure {
  ObjectSet WidthOf;
  ObjectSet RowsOf;
};

class PitchChecker {
public:
  explicit PitchChecker(Result &Checked)
      : Checked(Checked), Prog(Checked.Prog) {}

  void run();

private:
  void addArray(const Op &O);
  Measure measure(const Expr *Value) const;
  bool assign(const std::string &Name, const Measure &Value);
  bool propagate(const Site &At);
  void findBounds();
  ObjectSet arraysAt(const Expr *Pointer) const;
  void check(const Site &At);

  Result &Checked;
  const Program &Prog;
  ObjectSet Arrays;
  /// By the nameOf an integer.
  StringMap<Measure> Known;
  /// The integers that a test keeps below less than several rows.
  StringSet<> Bounded;
};

} // namespace

static const Expr *withoutIntegerCasts(const Expr *E) {
  return E->K == Expr::Opaque && E->Operands.size() == 1
             ? withoutIntegerCasts(E->base())
             : E;
}

/// Equal constants have one name, as has a field in all objects.
static std::string nameOfPlace(const Expr *Place) {
  return Place->K == Expr::Field ? '.' + Place->Text : keyOf(Place).str();
}

static std::string nameOf(const Expr *Value) {
  Value = withoutIntegerCasts(Value);
  if (const std::optional<int64_t> Constant = constantValue(Value))
    return std::to_string(*Constant);
  return Value->K == Expr::Load ? nameOfPlace(Value->base())
                                : keyOf(Value).str();
}

void PitchChecker::addArray(const Op &O) {
  const Allocate &Made = *O.as<Allocate>();
  Arrays.set(Made.Object);
  Checked.addObject(Made.Object, O);
  // The bytes of a row are written as `w * sizeof(*a)`.
  const Expr *Bytes = Made.RowBytes;
  if (Bytes->K == Expr::Multiply && Bytes->Operands[1]->has(Expr::IsSize) &&
      !anyPart(Bytes, [](const Expr *E) { return E->K == Expr::Unknown; }))
    Known[nameOf(Bytes->Operands[0])].WidthOf.set(Made.Object);
}

Measure PitchChecker::measure(const Expr *Value) const {
  Value = withoutIntegerCasts(Value);
  const std::string Name = nameOf(Value);
  Measure Found = Known.lookup(Name);
  if (Bounded.contains(Name)) {
    Found.RowsOf.clear();
  } else if (Value->K == Expr::Named && Found.WidthOf.empty()) {
    Found.RowsOf |= measure(Value->base()).RowsOf;
  } else if (Found.WidthOf.empty() &&
             (Value->K == Expr::Add || Value->K == Expr::Subtract ||
              Value->K == Expr::Multiply)) {
    const Measure Left = measure(Value->Operands[0]);
    const Measure Right = measure(Value->Operands[1]);
    // `i - y * w` is a column.
    if (Value->K != Expr::Subtract)
      Found.RowsOf |= Left.RowsOf | Right.RowsOf;
    else if (constantValue(Value->Operands[1]) || !Right.WidthOf.empty())
      Found.RowsOf |= Left.RowsOf;
    if (Value->K == Expr::Multiply && constantValue(Value) != 0)
      Found.RowsOf |= Left.WidthOf | Right.WidthOf;
  }
  return Found;
}

/// Gives whether more is known.
bool PitchChecker::assign(const std::string &Name, const Measure &Value) {
  if (Value.WidthOf.empty() && Value.RowsOf.empty())
    return false;
  Measure &Entry = Known[Name];
  const bool IsWider = Entry.WidthOf |= Value.WidthOf;
  return (Entry.RowsOf |= Value.RowsOf) || IsWider;
}

bool PitchChecker::propagate(const Site &At) {
  const Op &O = *At.Operation;
  if (const auto *Assigned = O.as<Assign>())
    return Assigned->Value && !Assigned->Value->has(Expr::IsPointer) &&
           assign(nameOfPlace(Assigned->Target), measure(Assigned->Value));
  bool Grew = false;
  for (const FunctionId F : Checked.pointers().callees(O))
    for (const auto [Parameter, Argument] :
         zip(Prog.Functions[F].Parameters, O.call()->Arguments)) {
      const Expr Place{.K = Expr::Address, .Id = Parameter};
      Grew |= assign(nameOfPlace(&Place), measure(Argument));
    }
  return Grew;
}

void PitchChecker::findBounds() {
  std::vector<Inequality> Tests;
  for (const Function &F : Prog.Functions)
    forEachStmt(F.Body, [&](const Stmt &S) {
      append_range(Tests, S.IfTrue);
      append_range(Tests, S.IfFalse);
      for (const Op &O : S.Ops)
        append_range(Tests, O.Given);
    });
  erase_if(Tests, [](const Inequality &Test) {
    return withoutIntegerCasts(Test.Less)->loadedVariable() == NoId;
  });
  for (const Inequality &Test : Tests)
    if (measure(Test.Greater).RowsOf.empty())
      Bounded.insert(nameOf(Test.Less));
  for (const Inequality &Test : Tests)
    assign(nameOf(Test.Less), {{}, measure(Test.Greater).RowsOf});
}

ObjectSet PitchChecker::arraysAt(const Expr *Pointer) const {
  const PointsTo &Pointers = Checked.pointers();
  ObjectSet Found;
  for (const CellId Cell : Pointers.targets(Pointer))
    if (Arrays.test(Pointers.objectOf(Cell)))
      Found.set(Pointers.objectOf(Cell));
  return Found;
}

void PitchChecker::check(const Site &At) {
  const Op &O = *At.Operation;
  auto Reject = [&](const ObjectSet &Objects, StringRef Reason) {
    if (!Objects.empty())
      Checked.addFault(Checked.pointers().locate(At), Objects, Reason);
  };
  for (const Expr *Pointer : O.pointers())
    anyPart(Pointer, [&](const Expr *Part) {
      if (Part->K != Expr::Index)
        return false;
      const Expr *Index = Part->Operands[1];
      const ObjectSet Indexed = arraysAt(Part);
      // An element of `float (*a)[W]` is a row, and only the runtime's
      // accessors give it no index.
      const bool StepsByRows =
          Part->has(Expr::IsArray) && Part->Where && constantValue(Index) != 0;
      if (!Indexed.empty())
        Reject(StepsByRows ? Indexed : Indexed & measure(Index).RowsOf,
               "would be indexed here without its pitch");
      return false;
    });
  const auto *Moved = O.as<Transfer>();
  for (const Operand &End : O.operands())
    if (O.as<LibraryCall>())
      Reject(arraysAt(End.Pointer),
             "would be given here to a library that takes it to be dense");
    else if (Moved && Moved->Bytes)
      Reject(arraysAt(End.Pointer) & measure(Moved->Bytes).RowsOf,
             "would be copied here without its pitch");
}

void PitchChecker::run() {
  forEachSite(Prog, [&](const Site &At) {
    const auto *Made = At.Operation->as<Allocate>();
    if (Made && Made->Pitch && Checked.editThatWrote(*At.Operation))
      addArray(*At.Operation);
  });
  if (Arrays.empty())
    return;
  for (bool Grew = true; Grew;) {
    Grew = false;
    forEachSite(Prog, [&](const Site &At) { Grew |= propagate(At); });
  }
  findBounds();
  forEachSite(Prog, [&](const Site &At) { check(At); });
}

void checkPitches(Result &Checked) { PitchChecker(Checked).run(); }

} // namespace memshift::check
