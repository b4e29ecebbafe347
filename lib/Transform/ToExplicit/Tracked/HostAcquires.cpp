//===- HostAcquires.cpp - Calls that bring data to the host ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Text.h"
#include "Transform/ToExplicit/Tracked/AcquirePlacement.h"
#include "Transform/ToExplicit/Tracked/RewriteContext.h"
#include "Transform/ToExplicit/Tracked/RowsText.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

static StringRef needName(Mode How) {
  if (How == Mode::Overwrite)
    return "hostOverwrite";
  return writes(How) ? "hostWrite" : "hostRead";
}

static std::string callFor(RewriteContext &Out, const Function &F,
                           const BufferUse &U, ExprMaterializer &Names) {
  const bool IsC = F.Unit.IsC;
  RowsText Text = U.Rows ? *spellRows(U, Names, Out.Facts.Uses.pool(), IsC)
                         : RowsText{.Pointer = *Names.pointer(U.Root)};
  std::optional<ExprMaterializer::RangeText> Part =
      U.Rows ? Text.Row : Names.range(U);
  std::string Name = needName(U.How).str();
  SmallVector<std::string, 5> Arguments{Text.Pointer};
  if (Part) {
    if (IsC && !Part->IsInBytes)
      for (std::string *Count : {&Part->First, &Part->Count})
        *Count = *Count == "0" ? *Count : inBytes(*Count, Text.Pointer);
    const bool HasRows = !Text.Rows.empty();
    if (HasRows || IsC || Part->IsInBytes)
      Name += HasRows ? "Rows" : "Bytes";
    if (HasRows || IsC || Part->First != "0")
      Arguments.push_back(Part->First);
    Arguments.push_back(Part->Count);
    if (HasRows)
      append_values(Arguments, Text.Pitch, Text.Rows);
  }
  return runtimeName(Out.Prog, F, Name) + '(' + join(Arguments, ", ") + ')';
}

static void write(RewriteContext &Out, const HostAcquire &Need) {
  const Function &F = Out.Prog.Functions[Need.In];
  const BufferUse &U = Need.What;
  ExprMaterializer Names(Out.Facts, Need.In, Need.Before->Text.Range.begin());
  Names.rename(Out.Mirrors);
  Names.allowGetters();
  std::vector<std::string> Guards;
  if (Need.Turns) {
    const std::string Turns = *Names.integer(*Need.Turns, /*KeepSign=*/true);
    Guards = Names.guards();
    Guards.push_back(asOperand(Turns) + " > 0");
  }
  Out.Roots.push_back(U.Root);
  const std::string Call = callFor(Out, F, U, Names);
  for (const auto &[Field, IsAdded] : Names.getters())
    if (IsAdded)
      Out.AddedGetters[{Field->Text, Field->Size}] |= U.Buffers;
  if (U.Rows || !Names.getters().empty())
    Out.Refined |= U.Buffers;
  for (const std::string &NotNull : Names.guards())
    if (!is_contained(Guards, NotNull))
      Guards.push_back(NotNull);
  const std::string Guard =
      Guards.empty() ? "" : "if (" + join(Guards, " && ") + ") ";
  Out.Edits.insertBefore(*Need.Before, Guard + Call + ';', U.Buffers);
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
  AcquirePlacement Placed =
      placeHostAcquires(Out.Facts, Out.Buffers, Out.Simple);
  Out.Bounding = Placed.Bounding;
  writeNamedNeeds(Out, Placed);
  for (const HostAcquire &Need : Placed.Needs)
    write(Out, Need);
  // In a macro, one expansion may read `a->p` and another use what that points
  // to. The call around the object must be the inner one.
  std::ranges::stable_partition(Placed.InlineAcquires,
                                &InlineAcquire::IsObject);
  for (const InlineAcquire &Need : Placed.InlineAcquires)
    write(Out, Need);
  writeGetters(Out);
  checkAnnounced(Out, Placed);
}

} // namespace memshift::to_explicit
