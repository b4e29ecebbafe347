//===- HostAcquires.cpp - Calls that bring data to the host ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Text.h"
#include "Transform/ToExplicit/Tracked/AcquirePlacement.h"
#include "Transform/ToExplicit/Tracked/RewriteContext.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

static StringRef needName(Mode How) {
  if (How == Mode::Overwrite)
    return "hostOverwrite";
  return writes(How) ? "hostWrite" : "hostRead";
}

static void write(RewriteContext &Out, const HostAcquire &Need) {
  const Program &Prog = Out.Prog;
  const Function &F = Prog.Functions[Need.In];
  const BufferUse &U = Need.What;
  ExprMaterializer Names(Out.Facts, Need.In, Need.Before->Text.Range.begin());
  Names.rename(Out.Mirrors);
  std::vector<std::string> Guards;
  if (Need.Turns) {
    ExprMaterializer Counter = Names;
    const std::string Turns = *Counter.integer(*Need.Turns, /*KeepSign=*/true);
    Guards = Counter.guards();
    Guards.push_back(asOperand(Turns) + " > 0");
  }
  const std::string Pointer = *Names.pointer(U.Root);
  Out.Roots.push_back(U.Root);
  std::string Name = needName(U.How).str();
  std::string Arguments = Pointer;
  if (std::optional<ExprMaterializer::RangeText> Part = Names.range(U)) {
    if (F.Unit.IsC && !Part->IsInBytes)
      for (std::string *Count : {&Part->First, &Part->Count})
        *Count = *Count == "0" ? *Count : inBytes(*Count, Pointer);
    if (F.Unit.IsC || Part->IsInBytes)
      Name += "Bytes";
    if (F.Unit.IsC || Part->First != "0")
      Arguments += ", " + Part->First;
    Arguments += ", " + Part->Count;
  }
  for (const std::string &NotNull : Names.guards())
    if (!is_contained(Guards, NotNull))
      Guards.push_back(NotNull);
  const std::string Guard =
      Guards.empty() ? "" : "if (" + join(Guards, " && ") + ") ";
  Out.Edits.insertBefore(
      *Need.Before, Guard + runtimeName(Prog, F, Name) + '(' + Arguments + ");",
      U.Buffers);
  includeHostRuntime(F, Need.Before->Text.Range.File, U.Buffers, Out.Edits);
}

static void write(RewriteContext &Out, const InlineAcquire &Need) {
  const Program &Prog = Out.Prog;
  const Function &F = Prog.Functions[Need.At.In];
  const BufferUse &U = Need.What;
  std::string Name = needName(keepingOldBytes(U.How)).str();
  if (!Need.IsObject)
    Out.Roots.push_back(U.Root);
  // A unary plus turns an object into the pointer that it converts to.
  std::string Open = Need.IsObject                    ? "(&"
                     : U.Root->has(Expr::IsConverted) ? "(+"
                                                      : "(";
  std::string Close = Need.IsOneObject ? ", 1)" : ")";
  std::string Cast;
  if (F.Unit.IsC) {
    // C has no templates to keep the type, and these do not evaluate the text.
    const std::string Text = Prog.text(Need.Around).str();
    Cast = "(__typeof__(" + (Need.IsObject ? '&' + Text : "&*(" + Text + ')') +
           "))";
    if (Need.IsOneObject) {
      Name += "Bytes";
      Close = ", 0, sizeof " + Text + ')';
    }
  }
  Open = (Need.IsObject ? "*" : "") + Cast + runtimeName(Prog, F, Name) + Open;
  if ((Need.IsObject || F.Unit.IsC) &&
      bindsTighterThanPrefix(Prog, Need.Around)) {
    Open.insert(0, "(");
    Close += ')';
  }
  Out.Edits.wrap(Need.Around, Open, Close, U.Buffers);
  includeHostRuntime(F, Need.Around.File, U.Buffers, Out.Edits);
}

/// A device's need that is a statement of its own holds until the next one
/// ends. In that one the host may only read what it has asked for before.
static void checkAnnounced(RewriteContext &Out,
                           const AcquirePlacement &Placed) {
  for (const auto &[At, For] : Out.Announced) {
    BufferSet Touched;
    for (const Op &O : At.Statement->Ops)
      for (const BufferUse &U : Out.Facts.Uses.of(O))
        // The runtime may serve a copy or a fill on the host.
        if (U.K == BufferUse::Touch
                ? !(O.as<Access>() && !writes(U.How) && &O < At.Operation)
                : U.K == BufferUse::Device && !U.IsKernel &&
                      U.How != Mode::None)
          Touched |= U.Buffers;
    for (const InlineAcquire &Need : Placed.InlineAcquires)
      if (At.Statement->Text.Range.contains(Need.Around.begin()) &&
          At.Statement->Children.empty())
        Touched |= Need.What.Buffers;
    Out.fail(At, For & Touched,
             "is used by the host in a statement that also gives it to the "
             "device");
  }
}

void writeHostNeeds(RewriteContext &Out) {
  AcquirePlacement Placed = placeHostAcquires(Out.Facts, Out.Buffers);
  writeNamedNeeds(Out, Placed);
  for (const HostAcquire &Need : Placed.Needs)
    write(Out, Need);
  for (const InlineAcquire &Need : Placed.InlineAcquires)
    write(Out, Need);
  checkAnnounced(Out, Placed);
}

} // namespace memshift::to_explicit
