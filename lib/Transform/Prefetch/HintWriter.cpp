//===- HintWriter.cpp - Hints, as edits -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Prefetch/HintWriter.h"
#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Transform/Common/RuntimeText.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/Prefetch/InlineFallbacks.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift::prefetch {

/// A size can be recorded only where the allocating call is spelled.
static bool canRecord(const Analysis &Facts, const BufferSet &Buffers) {
  return all_of(membersOf(Buffers), [&](BufferId Buffer) {
    const auto Made = Facts.Allocations.find(Buffer);
    return Made != Facts.Allocations.end() &&
           Made->second.Operation->text()->Callee &&
           Facts.Prog.Functions[Made->second.In].isEditable();
  });
}

/// The arguments of a hint for all that Made has just allocated.
static std::optional<Wording> wordAllocation(Analysis &Facts,
                                             const Site &Made) {
  const Allocate &Allocated = *Made.Operation->as<Allocate>();
  const StatusUse Form = formOf(Facts, Made, Allocated.Text);
  if (Form.K == StatusUse::Nested ||
      !Facts.Prog.Functions[Made.In].isEditable() || !Allocated.Text.IsPure ||
      Allocated.Text.Arguments.size() < 2 || !Allocated.Text.Arguments[1])
    return std::nullopt;
  const std::optional<std::string> Pointer =
      ExprMaterializer(Facts, Made.In, Form.Statement->Text.Range.begin())
          .pointer(Facts.Uses.pool().loadPointer(Allocated.Target));
  if (!Pointer)
    return std::nullopt;
  return Wording{.Pointer = *Pointer,
                 .Bytes =
                     Facts.Prog.text(Allocated.Text.Arguments[1].Range).str()};
}

static std::optional<Wording> wordNeed(HintContext &Shared,
                                       const PageNeed &Need, bool HasRuntime) {
  if (!Need.What.Source->as<Allocate>())
    return word(Shared, Need, HasRuntime);
  return wordAllocation(Shared.Facts, {Need.In, Need.At, Need.What.Source});
}

bool canWrite(HintContext &Shared, const PageNeed &Need, bool HasRuntime) {
  const Analysis &Facts = Shared.Facts;
  // The build may have no header of the vendor's for that file.
  if (!Facts.Prog.Functions[Need.In].Unit.SeesRuntime)
    return false;
  // An argument that a macro prints must stay as it is.
  return !(Need.At->Text.In == Spelling::MacroArgument &&
           Facts.Prog.isStringified(Need.At->Text.Range.begin())) &&
         wordNeed(Shared, Need,
                  HasRuntime && canRecord(Facts, Need.What.Buffers));
}

std::string HintWriter::callee(StringRef Name, FunctionId In,
                               const BufferSet &For) {
  const Function &F = Facts.Prog.Functions[In];
  if (HasRuntime) {
    Edits.include(F.Text.File, "<memshift/prefetch.h>", For);
    return runtimeName(Facts.Prog, F, Name);
  }
  return defineStandIn(Facts.Prog, F.Text.File, Name, Facts.Prog.ApiVendor, For,
                       Edits);
}

bool HintWriter::write(const PageNeed &Need) {
  if (!canWrite(Shared, Need, HasRuntime))
    return false;
  Wording Text = *wordNeed(Shared, Need, HasRuntime);
  const BufferSet &For = Need.What.Buffers;
  const bool IsToHost = Need.What.K == BufferUse::Touch;
  std::string Arguments = Text.Pointer;
  const bool IsOnce = Need.IsOnce && HasRuntime && canRecord(Facts, For);
  if (Text.Bytes.empty() || IsOnce)
    for (const BufferId Buffer : For) {
      const Site &Made = Facts.Allocations.at(Buffer);
      const Span Name = Made.Operation->text()->Callee.Range;
      if (!Facts.Prog.text(Name).contains("memshift")) {
        Edits.replace(Name,
                      runtimeName(Facts.Prog, Facts.Prog.Functions[Made.In],
                                  "mallocManaged"),
                      For);
        Edits.include(Name.File, "<memshift/prefetch.h>", For);
      }
    }
  if (!Text.Bytes.empty())
    Arguments += ", " + Text.Bytes;
  const bool HasDefaults =
      HasRuntime && !Facts.Prog.Functions[Need.In].Unit.IsC;
  if (!IsToHost && (!Text.Stream.empty() || !HasDefaults))
    Arguments += ", " + (Text.Stream.empty() ? "0" : Text.Stream);

  if (Text.ReadsManaged)
    Text.Guards.insert(Text.Guards.begin(),
                       callee("canPrefetch", Need.In, For) + "()");
  const std::string Name = std::string("prefetch") +
                           (Text.Bytes.empty() ? "All" : "") +
                           (IsToHost ? "ToHost" : "") + (IsOnce ? "Once" : "");
  const std::string Statement =
      (Text.Guards.empty() ? "" : "if (" + join(Text.Guards, " && ") + ") ") +
      callee(Name, Need.In, For) + '(' + Arguments + ");";
  if (Need.IsAfter)
    Edits.insertAfter(*Need.At, Statement, For);
  else
    Edits.insertBefore(*Need.At, Statement, For);
  return true;
}

bool HintWriter::advise(BufferId Buffer, Advice Given) {
  static constexpr StringLiteral Names[] = {
      "adviseReadMostly", "advisePreferDevice", "adviseAccessedByHost"};
  const Site &Made = Facts.Allocations.at(Buffer);
  const std::optional<Wording> Text = wordAllocation(Facts, Made);
  if (!Text)
    return false;
  const BufferSet For = setOf(Buffer);
  Edits.insertAfter(*formOf(Facts, Made, *Made.Operation->text()).Statement,
                    callee(Names[unsigned(Given)], Made.In, For) + '(' +
                        Text->Pointer + ", " + Text->Bytes + ");",
                    For);
  return true;
}

} // namespace memshift::prefetch
