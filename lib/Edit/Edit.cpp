//===- Edit.cpp - Changes to source text ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/Edit.h"
#include "Edit/Layout.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

static Span at(FileId File, size_t Offset) {
  return {File, unsigned(Offset), unsigned(Offset)};
}

/// Larger for a text that holds another, with room to rank those of one text.
static int64_t nestingOf(Span Text) {
  return int64_t(Text.End - Text.Begin) << 16;
}

static void addOnce(std::vector<std::string> &List, std::string Text) {
  if (!is_contained(List, Text))
    List.push_back(std::move(Text));
}

void EditSet::replace(Span Old, std::string New, const Owners &For) {
  if (Prog.text(Old) != New)
    Direct[{Old, Replacement, 0, std::move(New)}] |= For;
}

void EditSet::wrap(Span Inner, std::string Open, std::string Close,
                   const Owners &For) {
  // Of two around one text, the later is the outer.
  std::vector<std::string> &Earlier = Wraps[Inner];
  addOnce(Earlier, Open + Close);
  const int64_t Nesting =
      nestingOf(Inner) + (find(Earlier, Open + Close) - Earlier.begin());
  Direct[{at(Inner.File, Inner.Begin), Opener, -Nesting, std::move(Open)}] |=
      For;
  Direct[{at(Inner.File, Inner.End), Closer, Nesting, std::move(Close)}] |= For;
}

EditSet::Neighbours &EditSet::neighboursOf(const Stmt &S, const Owners &For) {
  Neighbours &Added = Beside[S.Text.Range];
  Added.Lead = S.Lead;
  Added.IsBare |= S.IsBare;
  Added.For |= For;
  return Added;
}

void EditSet::insertBefore(const Stmt &S, std::string Statement,
                           const Owners &For) {
  addOnce(neighboursOf(S, For).Before, std::move(Statement));
}

void EditSet::insertJustBefore(const Stmt &S, std::string Statement,
                               const Owners &For) {
  addOnce(neighboursOf(S, For).JustBefore, std::move(Statement));
}

void EditSet::insertAfter(const Stmt &S, std::string Statement,
                          const Owners &For) {
  addOnce(neighboursOf(S, For).After, std::move(Statement));
}

void EditSet::remove(Span Statement, bool IsBare, const Owners &For) {
  noteDropped(Statement, For);
  if (IsBare)
    return replace(Statement, "{}", For);
  const Layout Text(Prog.Files[Statement.File].Text);
  const StringRef Rest = Prog.text(
      {Statement.File, Statement.End, unsigned(Text.lineEnd(Statement.End))});
  if (Text.startsLine(Statement.Begin) && Rest.trim().empty()) {
    Statement.Begin = Text.lineStart(Statement.Begin);
    Statement.End = Text.nextLine(Statement.End);
  } else {
    Statement.End += Rest.size() - Rest.ltrim().size();
  }
  replace(Statement, "", For);
}

void EditSet::insertLines(Location At, StringRef Lines, const Owners &For) {
  const Layout Text(Prog.Files[At.File].Text);
  Direct[{at(At.File, At.Offset), Line, INT64_MIN, Text.terminate(Lines)}] |=
      For;
}

void EditSet::declareAfter(Span Declaration, const std::string &Type,
                           std::string Declarator, const Owners &For) {
  Neighbours &Added =
      Beside.try_emplace(Declaration, Neighbours{Declaration.Begin})
          .first->second;
  Added.For |= For;
  if (Type.empty())
    addOnce(Added.After, Declarator + ';');
  else
    addOnce(Added.Declarators[Type], std::move(Declarator));
}

void EditSet::include(FileId File, StringRef Header, const Owners &For) {
  // One that is there may be too far down, or under an #if; a second does no
  // harm.
  const StringRef Text = Prog.Files[File].Text;
  const StringRef Top = Text.split('{').first.split("#if").first;
  if (Top.starts_with("#include " + Header.str()) ||
      Top.contains("\n#include " + Header.str()))
    return;
  Preambles[File].Headers.insert(Header.str());
  Preambles[File].For |= For;
}

void EditSet::define(FileId File, std::string Definition, const Owners &For) {
  addOnce(Preambles[File].Definitions, std::move(Definition));
  Preambles[File].For |= For;
}

bool EditSet::isReplaced(Span Text) const {
  const auto Earlier = make_range(
      Direct.lower_bound({at(Text.File, 0), Closer, INT64_MIN}),
      Direct.lower_bound({at(Text.File, Text.Begin + 1), Closer, INT64_MIN}));
  return any_of(make_first_range(Earlier), [&](const Edit &Other) {
    return Other.Where.contains(Text.begin()) && Text.End <= Other.Where.End;
  });
}

const Owners *EditSet::droppedFor(Location Loc) const {
  if (any_of(Repeated, [&](Span Text) { return Text.contains(Loc); }))
    return nullptr;
  const unsigned From = Loc.Offset - std::min(Loc.Offset, LongestDropped);
  for (auto Entry = Dropped.lower_bound(at(Loc.File, From));
       Entry != Dropped.end() && Entry->first.begin() <= Loc; ++Entry)
    if (Entry->first.contains(Loc))
      return &Entry->second;
  return nullptr;
}

void EditSet::layOut(Span Statement, const Neighbours &Added,
                     EditMap &Into) const {
  const Layout Text(Prog.Files[Statement.File].Text);
  const std::string Newline = Text.newline().str();
  const std::string Indent = Text.indentation(Statement.Begin).str();
  const std::string Outer =
      Added.IsBare ? Text.outerIndentation(Statement.Begin).str() : "";
  const bool OwnsLine = Text.startsLine(Added.Lead);
  auto Insert = [&](size_t Offset, Order Rank, std::string New) {
    // A statement holds any expression that begins or ends where it does.
    const int64_t Length = nestingOf(Statement) + UINT16_MAX;
    if (!New.empty())
      Into[{at(Statement.File, Offset), Rank, Rank == Closer ? Length : -Length,
            std::move(New)}] |= Added.For;
  };

  std::string Open;
  size_t Begin =
      OwnsLine ? Text.aboveComments(Text.lineStart(Added.Lead)) : Added.Lead;
  if (Added.IsBare && !OwnsLine)
    Open = "{ ";
  else if (Added.IsBare && Text.mayExtendLineBefore(Begin))
    Insert(Text.lineEnd(Begin - 1), Opener, " {");
  else if (Added.IsBare)
    Open = Outer + '{' + Newline;
  for (const std::string &New :
       concat<const std::string>(Added.Before, Added.JustBefore))
    Open += OwnsLine ? Indent + New + Newline : New + ' ';
  Insert(Begin, OwnsLine ? Line : Opener, std::move(Open));

  const bool OnNewLines =
      Text.endsLine(Statement.End) && (OwnsLine || !Added.IsBare);
  std::string Close;
  for (const auto &[Type, Declarators] : Added.Declarators)
    Close += (OnNewLines ? Newline + Indent : " ") + Type + ' ' +
             join(Declarators, ", ") + ';';
  for (const std::string &New : Added.After)
    Close += (OnNewLines ? Newline + Indent : " ") + New;
  if (Added.IsBare)
    Close += (OnNewLines ? Newline + Outer : " ") + '}';
  Insert(OnNewLines ? Text.lineEnd(Statement.End) : Statement.End, Closer,
         std::move(Close));
}

void EditSet::layOut(FileId File, const Preamble &Added, EditMap &Into) const {
  size_t First = StringRef::npos;
  size_t Last = 0;
  std::vector<size_t> Uses;
  for (const Edit &Other : make_first_range(make_range(
           Into.lower_bound({at(File, 0), Closer, INT64_MIN}),
           Into.lower_bound({at(File + 1, 0), Closer, INT64_MIN})))) {
    First = std::min<size_t>(First, Other.Where.Begin);
    Last = Other.Where.End;
    Uses.push_back(Other.Where.Begin);
  }
  if (First == StringRef::npos)
    return;
  const Layout Text(Prog.Files[File].Text);
  size_t Usual = Text.afterGuardedRuntime(Uses);
  if (Usual == StringRef::npos)
    Usual = Text.afterIncludes(First, Last);
  std::map<size_t, std::string> Lines;
  for (const std::string &Header : Added.Headers)
    Lines[IncludeFirst ? Text.lineStart(0) : Usual] +=
        Text.terminate("#include " + Header);
  for (const std::string &Definition : Added.Definitions)
    Lines[Usual] += Text.terminate(Definition);
  for (auto &[Offset, New] : Lines) {
    if (!Text.followsDirective(Offset))
      New += Text.newline();
    Into[{at(File, Offset), Line, INT64_MIN, std::move(New)}] |= Added.For;
  }
}

EditSet::Applied EditSet::apply() const {
  EditMap All = Direct;
  for (const auto &[Statement, Added] : Beside)
    layOut(Statement, Added, All);
  for (const auto &[File, Added] : Preambles)
    layOut(File, Added, All);

  Applied Out;
  size_t Done = 0;
  const Owners *Last = nullptr;
  auto Finish = [&] {
    if (!Out.Files.empty())
      Out.Files.back().Text +=
          Prog.Files[Out.Files.back().File].Text.substr(Done);
  };
  for (const auto &[Change, For] : All) {
    const FileId File = Change.Where.File;
    if (Out.Files.empty() || Out.Files.back().File != File) {
      Finish();
      Out.Files.push_back({File});
      Done = 0;
    }
    if (Change.Where.Begin < Done) {
      Out.Conflicts.emplace_back(Change.Where.begin(), For | *Last);
      continue;
    }
    std::string &Text = Out.Files.back().Text;
    Text += Prog.Files[File].Text.substr(Done, Change.Where.Begin - Done);
    Out.Edits.push_back({Change.Where.begin(), unsigned(Text.size()),
                         unsigned(Text.size() + Change.Text.size()), For,
                         Change.Where.End});
    Text += Change.Text;
    Done = Change.Where.End;
    Last = &For;
  }
  Finish();
  return Out;
}

Location EditSet::Applied::moved(Location Old) const {
  Location New = Old;
  for (const Placed &Edit : Edits)
    if (Edit.Old.File == Old.File && Edit.Old.Offset <= Old.Offset)
      New.Offset = Old.Offset < Edit.OldEnd
                       ? Edit.Begin
                       : Edit.End + (Old.Offset - Edit.OldEnd);
  return New;
}

} // namespace memshift
