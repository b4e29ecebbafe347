//===- FieldMarkers.cpp - What is added to the user's classes -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Edit/Layout.h"
#include "Transform/ToExplicit/Tracked/RewriteContext.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace memshift::to_explicit {
namespace {

/// The instantiations of a template, and the units, share one.
struct Marker {
  const DataType *Record = nullptr;
  std::vector<std::pair<int64_t, std::string>> Members;
  BufferSet For;
};

} // namespace

/// Puts Members at the end of a class, after Label if that is given.
static void appendMembers(RewriteContext &Out, Span Body, StringRef Label,
                          ArrayRef<std::string> Members, const BufferSet &For) {
  const Layout Text(Out.Prog.Files[Body.File].Text);
  const unsigned Close = Body.End - 1;
  if (!Text.startsLine(Close))
    return Out.Edits.replace(
        {Body.File, Close, Close},
        (Label + (Label.empty() ? "" : " ") + join(Members, " ") + " ").str(),
        For);
  // They line up with the last line that is no label and no directive.
  size_t Line = Text.lineStart(Close);
  while (Line > Body.Begin &&
         Text.indentation(Line).size() <= Text.indentation(Close).size())
    Line = Text.lineStart(Line - 1);
  SmallVector<std::string> Lines;
  if (!Label.empty())
    Lines.push_back((Text.indentation(Close) + Label).str());
  for (const std::string &Member : Members)
    Lines.push_back(Text.indentation(Line).str() + Member);
  Out.Edits.insertLines({Body.File, unsigned(Text.lineStart(Close))},
                        join(Lines, "\n"), For);
}

static void write(RewriteContext &Out, Marker &Needed) {
  const Span Body = Needed.Record->Body;
  std::ranges::sort(Needed.Members);
  const std::string Call = "MEMSHIFT_POINTERS(" +
                           join(make_second_range(Needed.Members), ", ") + ");";
  const StringRef File = Out.Prog.Files[Body.File].Text;
  if (Out.Prog.text(Body).contains("MEMSHIFT_POINTERS("))
    return refuse(
        Out.Failed, Needed.For, "cannot-edit",
        {Body.begin(),
         "is held by a record that has been marked for other buffers"});
  appendMembers(Out, Body, "", Call, Needed.For);
  // A struct that only a typedef names can have no methods.
  if (!Needed.Record->Alias.empty()) {
    const unsigned Keyword = File.take_front(Body.Begin).rtrim().size();
    Out.Edits.replace({Body.File, Keyword, Keyword}, ' ' + Needed.Record->Alias,
                      Needed.For);
  }
  Out.Edits.include(Body.File, "<memshift/pointers.h>", Needed.For);
}

void writeMarkers(RewriteContext &Out) {
  std::map<Span, Marker> Markers;
  auto Add = [&](const ArgumentClosure &Value) {
    if (!Value.Buffers.intersects(Out.Buffers))
      return;
    for (const auto &[Type, Index] : Value.Members) {
      const DataType &Record = Out.Prog.Types[Type];
      const DataType::Member &Part = Record.Members[Index];
      Marker &Needed = Markers[Record.Body];
      Needed.Record = &Record;
      Needed.For |= Value.Buffers & Out.Buffers;
      if (!is_contained(make_second_range(Needed.Members), Part.Text))
        Needed.Members.emplace_back(Part.Offset, Part.Text);
    }
  };
  for_each(Out.Given.Closures, Add);
  for (const CapturedPointer &Lent : Out.Given.CapturedPointers)
    Add(Lent.Value);
  for (Marker &Needed : make_second_range(Markers))
    write(Out, Needed);
}

void writeGetters(RewriteContext &Out) {
  std::map<Span, std::pair<std::vector<std::string>, BufferSet>> ByClass;
  for (const auto &[Field, For] : Out.AddedGetters)
    for (const Span Body :
         make_first_range(Out.Prog.Names.PrivateFields.at(Field))) {
      const std::string &Name = Field.first;
      auto &[Methods, Buffers] = ByClass[Body];
      // An earlier rewrite may have added it.
      if (!Out.Prog.text(Body).contains('&' + addedGetterOf(Name) + '('))
        Methods.push_back(
            formatv("const decltype({0}) &{1}() const {{ return {0}; }", Name,
                    addedGetterOf(Name)));
      Buffers |= For;
    }
  for (const auto &[Body, Added] : ByClass)
    if (!Added.first.empty())
      appendMembers(Out, Body, "public:", Added.first, Added.second);
}

} // namespace memshift::to_explicit
