//===- Copies.cpp - Copies, and the waits in them -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Api/Api.h"
#include "Transform/Common/RuntimeText.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/ToManaged/Plan.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace memshift::to_managed {

/// What a blocking copy waits for, in its best-known spelling.
static std::string waitOfCopy(const Analysis &Facts) {
  return api::spell(Facts.Prog.ApiVendor, Facts.defaultStreamOrdersAll()
                                              ? "DeviceSynchronize()"
                                              : "StreamSynchronize(0)");
}

static std::string asStatement(const Analysis &Facts, FunctionId In,
                               const std::string &Call) {
  if (const std::optional<StatusUse> Check = CheckFinder(Facts).checkFor(In))
    return Check->around(Call);
  return api::unchecked(Facts.Prog.ApiVendor, Call) + ';';
}

static void writeRemoval(RewriteContext &Out, const Site &At) {
  const Op &O = *At.Operation;
  const auto *Freed = O.as<Free>();
  const CallText &Text = Freed ? Freed->Call : *O.text();
  BufferSet For;
  for (const BufferId Buffer :
       buffersOtherThan(Out.Facts.Uses.of(O), BufferUse::Touch))
    if (const Merge *M = Out.Planned.mergeOf(Buffer))
      For |= M->buffers();
    else if (Out.Planned.Borrows.contains(Buffer))
      For.set(Buffer);
  const bool IsHosts = Freed && Freed->Takes == Memory::Host;
  if (!Text.Whole || !Text.IsPure || Text.Whole.In == Spelling::MacroBody ||
      (IsHosts && formOf(Out.Facts, At, Text).K != StatusUse::Bare))
    return Out.fail(For, At,
                    "has a copy or a release here that cannot be taken out");
  if (!Out.Planned.Needed.InPlaceOf.contains(&O) || IsHosts) {
    Out.Remover.remove(At, Text, For);
    return;
  }
  Out.Edits.replace(
      Text.Whole.Range,
      Freed ? api::spell(Out.Facts.Prog.ApiVendor, "DeviceSynchronize()")
            : waitOfCopy(Out.Facts),
      For);
  Out.Edits.noteDropped(Text.Whole.Range, For);
}

void writeCopiesAndWaits(RewriteContext &Out) {
  Analysis &Facts = Out.Facts;
  const Plan &Planned = Out.Planned;
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    if (Planned.Changed.Removed.contains(&O)) {
      writeRemoval(Out, At);
      continue;
    }
    const auto *Copy = O.as<Transfer>();
    const BufferSet For = Copy
                              ? buffersOf(Facts.Uses.of(O), BufferUse::Device) &
                                    Planned.Changed.Managed
                              : BufferSet();
    // An end that was the host's no longer is, or one that was the device's.
    const bool ChangesSide = any_of(membersOf(For), [&](BufferId Buffer) {
      return (Facts.Prog.Variables[Buffer].Space == Memory::Device) ==
             (Planned.From == Allocator::System);
    });
    if (ChangesSide &&
        !setDirection(Facts.Prog, *Copy, "Default", For, Out.Edits))
      Out.fail(For, At, "is copied in a direction that cannot be restated");
  }
  for (const Site &At : Planned.Needed.After) {
    const StatusUse Form = formOf(Facts, At, *At.Operation->text());
    const std::string Wait = waitOfCopy(Facts);
    const Stmt *Test = testAfter(Facts, At, *At.Operation->text());
    Out.Edits.insertAfter(
        Test ? *Test : *At.Statement,
        Form.K == StatusUse::Checked && Form.IsReusable && !Form.IsReplaceable
            ? Form.around(Wait)
            : asStatement(Facts, At.In, Wait),
        buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Device) &
            Planned.Changed.Managed);
  }
  for (const Site &At : Planned.Needed.Before) {
    const UseList &Uses = Facts.Uses.all(*At.Statement);
    const BufferSet For = (buffersOf(Uses, BufferUse::Touch) |
                           buffersOtherThan(Uses, BufferUse::Touch)) &
                          Planned.Changed.Managed;
    if (!Facts.Prog.Functions[At.In].Unit.SeesRuntime)
      Out.Failed.push_back(
          {For,
           {At.Statement->Text.Range.begin(),
            "needs a wait in a file without the runtime's header"}});
    Out.Edits.insertBefore(
        *At.Statement,
        asStatement(Facts, At.In,
                    api::spell(Facts.Prog.ApiVendor, "DeviceSynchronize()")),
        For);
  }
  append_range(Out.Failed, Planned.Needed.Failures);
}

/// `memshift::in(p, s)` becomes `p`, and `*memshift::hostRead(&a[i], 1)`
/// becomes `a[i]`.
static void unwrap(const CallText &Text, const BufferSet &For,
                   RewriteContext &Out) {
  const StringRef File = Out.Facts.Prog.Files[Text.Whole.Range.File].Text;
  Span Whole = Text.Whole.Range;
  Span Inner = Text.Arguments.front().Range;
  if (File[Inner.Begin] == '&' && File[Whole.Begin - 1] == '*') {
    --Whole.Begin;
    ++Inner.Begin;
  } else if (File[Inner.Begin] == '+') {
    ++Inner.Begin;
  }
  Out.Edits.replace({Whole.File, Whole.Begin, Inner.Begin}, "", For);
  Out.Edits.replace({Whole.File, Inner.End, Whole.End}, "", For);
  Out.Edits.noteDropped({Whole.File, Inner.End, Whole.End}, For);
}

void writeUntracking(RewriteContext &Out) {
  Analysis &Facts = Out.Facts;
  BufferSet Tracked;
  for (const BufferId Buffer : make_first_range(Facts.Allocations))
    if (isTracked(Facts, Buffer))
      Tracked.set(Buffer);
  const BufferSet Left = Tracked - Out.Planned.Converted;
  const BufferSet For = Tracked - Left;
  if (For.empty())
    return;
  const bool HasMirrors = any_of(Facts.Prog.Files, [](const SourceFile &File) {
    return StringRef(File.Text).contains("memshift::mirror(");
  });
  const bool IsLast = Left.empty() && !HasMirrors;
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    const CallText *Text = O.text();
    if (!Text || !Text->Callee ||
        !Facts.Prog.text(Text->Callee.Range).contains("memshift"))
      continue;
    if (O.is(Event::RuntimeCall)) {
      // Its allocator may be one of those that stay tracked.
      if (O.as<Event>()->Name == "memshift::stayManaged" && !Left.empty())
        continue;
      // The mirror of a variable is made by the runtime, and stays.
      const CellSet Reached = Facts.Pointers.reachable(
          Facts.Pointers.targets(O.as<Event>()->Value));
      const bool GoesByName = O.as<Event>()->Name.ends_with("All");
      if (Facts.Pointers.buffersIn(Reached).intersects(Left) ||
          (GoesByName && !Left.empty()) ||
          (HasMirrors && Facts.Pointers.mayBeUnseen(O.as<Event>()->Value)) ||
          !Text->Whole || !Text->Arguments.front())
        continue;
      // In a macro's argument too, a need may be a statement of its own.
      const bool IsStatement =
          At.Statement->Text.Range.begin() == Text->Whole.Range.begin() &&
          At.Statement->Text.Range.End == Text->Whole.Range.End + 1;
      if (IsStatement && Text->IsPure)
        Out.Remover.remove(At.In, *At.Statement, For);
      else
        unwrap(*Text, For, Out);
      continue;
    }
    const StringRef Name = Facts.Prog.text(Text->Callee.Range)
                               .drop_front(StringRef("memshift").size())
                               .ltrim(':');
    const StringRef Vendors =
        StringSwitch<StringRef>(Name)
            .CaseLower("copy", "Memcpy")
            .CaseLower("copyAsync", "MemcpyAsync")
            .CaseLower("fill", "Memset")
            .CaseLower("fillAsync", "MemsetAsync")
            .CaseLower("deviceReset", IsLast ? "DeviceReset" : "")
            .CaseLower("streamBeginCapture", IsLast ? "StreamBeginCapture" : "")
            .Case("graphLaunch", IsLast ? "GraphLaunch" : "")
            .Case("graphInstantiate", IsLast ? "GraphInstantiate" : "")
            .Case("graphInstantiateWithFlags",
                  IsLast ? "GraphInstantiateWithFlags" : "")
            .Default("");
    if (!Vendors.empty() &&
        !buffersOf(Facts.Uses.of(O), BufferUse::Device).intersects(Left) &&
        !(HasMirrors && any_of(O.pointers(), [&](const Expr *Pointer) {
            return Facts.Pointers.mayBeUnseen(Pointer);
          })))
      Out.Edits.replace(Text->Callee.Range,
                        api::spell(Facts.Prog.ApiVendor, Vendors), For);
  }
}

} // namespace memshift::to_managed
