//===- Lambdas.cpp - The marks on a lambda's captures ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A deep argument reaches a lambda's buffers only through the captures that are
// marked, and writes them only through those that are marked for that.
//
//===----------------------------------------------------------------------===//

#include "Check/Checks.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::check {
namespace {

/// What the captures of some lambdas lead to.
struct Captured {
  ObjectSet All;
  ObjectSet Marked;
  ObjectSet Writable;
};

} // namespace

/// The text that gives the capture its value, up to the end of its file.
static StringRef valueOf(const Program &Prog, const CaptureOp &Capture) {
  const Location From =
      Capture.Value.Text ? Capture.Value.Text.Range.begin() : Capture.Declared;
  if (!From)
    return "";
  StringRef Text = StringRef(Prog.Files[From.File].Text).substr(From.Offset);
  if (!Capture.Value.Text)
    Text.consume_front(Capture.Name + " = ");
  return Text;
}

/// By the body of each lambda that the host makes and the device may run.
static std::map<FunctionId, Captured> findCaptures(const Contexts &Calls) {
  const Program &Prog = Calls.Prog;
  std::map<Location, Captured> ByPlace;
  FunctionSet OnDevice;
  forEachSite(Prog, [&](const Site &At) {
    if (At.Operation->as<Launch>())
      OnDevice |= Calls.Pointers.closure(Calls.Pointers.callees(*At.Operation));
    const auto *Capture = At.Operation->as<CaptureOp>();
    if (!Capture || Capture->Closure == NoId)
      return;
    const ObjectSet Objects =
        Calls.reachable(Context(), Capture->Value.Pointer);
    const StringRef Value = valueOf(Prog, *Capture);
    const Spelling &Brace = Capture->Opening;
    Captured &Own =
        ByPlace[Brace.In == Spelling::MacroBody ? At.Operation->Loc
                                                : Brace.Range.begin()];
    Own.All |= Objects;
    if (Value.starts_with("memshift::captureIn"))
      Own.Marked |= Objects;
    if (Value.starts_with("memshift::captureInout"))
      Own.Writable |= Objects;
  });
  std::map<FunctionId, Captured> Found;
  for (const FunctionId Id : OnDevice)
    if (const Function &F = Prog.Functions[Id];
        F.Text && Prog.nameOf(F) == "operator()")
      if (const auto Next = ByPlace.lower_bound(F.Text.begin());
          Next != ByPlace.end() && F.Text.contains(Next->first))
        Found[Id] = Next->second;
  return Found;
}

void checkLambdas(Result &Checked) {
  if (Checked.objects().empty())
    return;
  const Program &Prog = Checked.Prog;
  const PointsTo &Pointers = Checked.pointers();
  Contexts Calls(Prog, Pointers, Checked.objects());
  const std::map<FunctionId, Captured> Lambdas = findCaptures(Calls);
  for (const auto &[Id, Own] : Lambdas) {
    // A lambda may run others that it holds, and those have their own marks.
    Captured Usable;
    for (const FunctionId Inner : Pointers.closure(Id))
      if (const auto Found = Lambdas.find(Inner); Found != Lambdas.end()) {
        Usable.Marked |= Found->second.Marked;
        Usable.Writable |= Found->second.Writable;
      }
    // The last parameter is the lambda itself.
    ObjectSet Passed;
    for (const VariableId Parameter : drop_end(Prog.Functions[Id].Parameters))
      for (const CellId Cell :
           Pointers.reachable(setOf(Pointers.cell(Parameter))))
        Passed.set(Pointers.objectOf(Cell));
    Calls.forEachOpFrom(Calls.merged(Id), [&](const Context &In, const Op &O) {
      for (const auto &[Objects, How] : Calls.ownAccesses(In, O))
        if (const ObjectSet Unmarked =
                (Objects & Own.All) - Passed -
                (writes(How) ? Usable.Writable : Usable.Marked);
            !Unmarked.empty())
          Checked.addFault(Prog.Functions[Id].Text.begin(), Unmarked,
                           "would be used by the device here through a capture "
                           "that is not marked for that");
    });
  }
}

} // namespace memshift::check
