//===- Buffers.cpp - The buffers under the cursor -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Server/Buffers.h"
#include "Edit/Diff.h"
#include "Explain/Explain.h"
#include "Model/Fields.h"
#include "Support/Paths.h"
#include "Transform/Common/Selection.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

/// The variables that Text declares or names.
static IdSet variablesIn(const Program &Prog, Span Text) {
  // Variable::Reads lacks the target of an assignment.
  std::set<Location> Declared;
  for (const Reference &Name : Prog.Names.referencesIn(Text))
    if (const Location Loc = Prog.Names.Entities[Name.Target].Loc;
        Loc && Text.contains(Name.Spelled))
      Declared.insert(Loc);
  auto IsInText = [&](Location Loc) { return Text.contains(Loc); };
  IdSet Found;
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.Kind == Variable::Allocated
            ? IsInText(V.Loc)
            : !V.Name.empty() && (IsInText(V.Loc) || Declared.contains(V.Loc) ||
                                  any_of(V.Reads, IsInText)))
      Found.set(Id);
  return Found;
}

/// The names of the fields that Text declares or names.
static StringSet<> fieldsIn(const Bindings &Names, Span Text) {
  StringSet<> Found;
  for (const Entity &Each : Names.Entities)
    if (Each.K == Entity::Field && Text.contains(Each.Loc))
      Found.insert(Each.Name);
  for (const Reference &Name : Names.referencesIn(Text))
    if (const Entity &Meant = Names.Entities[Name.Target];
        Meant.K == Entity::Field && Text.contains(Name.Spelled))
      Found.insert(Meant.Name);
  return Found;
}

/// What those fields may point to. Where Text loads none, as in `&grid->u`, any
/// field of such a name counts.
static BufferSet buffersOfFields(const Analysis &Facts, Span Text) {
  const StringSet<> Fields = fieldsIn(Facts.Prog.Names, Text);
  if (Fields.empty())
    return {};
  auto IsNamed = [&](const Expr *E) {
    return E->K == Expr::Field && Fields.contains(E->Text);
  };
  const PointsTo &Pointers = Facts.Pointers;
  std::optional<BufferSet> Loaded;
  BufferSet Anywhere;
  auto Visit = [&](const Expr *E) {
    if (IsNamed(E))
      Anywhere |= Pointers.buffersIn(Pointers.contents(Pointers.targets(E)));
    const Span Spelled = E->Where.Range;
    if (E->K == Expr::Load && IsNamed(E->base()) &&
        Text.contains({Spelled.File, Spelled.End - 1}))
      Loaded = Loaded.value_or(BufferSet()) | Pointers.buffers(E);
    return false;
  };
  for (const Site &At : Facts.Sites)
    forEachField(*At.Operation,
                 [&](const std::same_as<const Expr *> auto &Root) {
                   if (Root)
                     anyPart(Root, Visit);
                 });
  return Loaded.value_or(Anywhere);
}

BufferSet buffersIn(const Analysis &Facts, Span Text) {
  const IdSet Named = variablesIn(Facts.Prog, Text);
  BufferSet Found = buffersOfFields(Facts, Text);
  for (const BufferId Buffer : Facts.Pointers.buffers())
    if (Named.test(Buffer) ||
        any_of(Facts.Pointers.holders(Buffer),
               [&](VariableId Id) { return Named.test(Id); }) ||
        any_of(helperCallsOf(Facts, Buffer), [&](const Site &Call) {
          return Text.contains(Call.Operation->Loc);
        }))
      Found.set(Buffer);
  return Found;
}

/// Each buffer gets an equal share of the lines.
static std::string render(ArrayRef<Explanation> Buffers, const Program &Prog) {
  static constexpr size_t MaxLines = 48;
  static constexpr size_t MaxBuffers = 12;
  StringRef Folder = sys::path::parent_path(Prog.Files.front().Path);
  for (const SourceFile &File : Prog.Files)
    Folder = commonFolder(Folder, File.Path);
  const SourceMap Map(Prog.Files, Folder);

  const ArrayRef<Explanation> Shown = Buffers.take_front(MaxBuffers);
  const size_t Share = MaxLines / Shown.size();
  bool IsCut = Shown.size() < Buffers.size();
  std::string Markdown;
  for (const Explanation &Buffer : Shown) {
    std::string Text;
    raw_string_ostream Stream(Text);
    printExplanations(Buffer, Map, Stream);
    const std::vector<StringRef> Lines = splitLines(Text);
    IsCut |= Lines.size() > Share;
    Markdown +=
        "```text\n" + join(ArrayRef(Lines).take_front(Share), "") + "```\n";
  }
  return asUtf8(Markdown +
                (IsCut ? "\n`memshift explain` has the rest.\n" : ""));
}

std::optional<lsp::Hover> hoverAt(Project &Owner, StringRef Path,
                                  size_t Offset) {
  const StringRef Text = Owner.Editor.find(Path)->Text;
  const auto [Begin, End] = wordAround(Text, Offset);
  if (Begin == End)
    return std::nullopt;
  for (const bool IsManaged : {true, false}) {
    Analysis *Facts =
        IsManaged ? &Owner.result().Shared->Facts : Owner.explicitFacts();
    if (!Facts)
      break;
    const BufferSet Named = buffersIn(
        *Facts, {findFile(Facts->Prog, Path), unsigned(Begin), unsigned(End)});
    if (Named.empty())
      continue;
    const std::vector<Explanation> Buffers = describeBuffers(*Facts, Named);
    if (Buffers.empty())
      continue;
    lsp::Hover Shown({positionAt(Text, Begin), positionAt(Text, End)});
    Shown.contents.value = render(Buffers, Facts->Prog);
    return Shown;
  }
  return std::nullopt;
}

} // namespace memshift
