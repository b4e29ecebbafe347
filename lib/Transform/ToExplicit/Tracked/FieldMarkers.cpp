//===- FieldMarkers.cpp - What is added to the user's classes -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Edit/Layout.h"
#include "Support/Paths.h"
#include "Transform/ToExplicit/Tracked/RewriteContext.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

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

/// The marked classes that Root leads to past a pointer to a class which its
/// unit only declares. That unit may lack the definition of any of them.
static std::set<Span> findUndefined(const Program &Prog, TypeId Root,
                                    const std::map<Span, Marker> &Markers) {
  std::set<Span> Found;
  std::set<std::pair<TypeId, bool>> Seen;
  for (SmallVector<std::pair<TypeId, bool>> Work{{Root, false}};
       !Work.empty();) {
    const auto [Type, IsPast] = Work.pop_back_val();
    if (Type == NoId || !Seen.emplace(Type, IsPast).second)
      continue;
    const DataType &T = Prog.Types[Type];
    const auto Marked = Markers.find(T.Body);
    if (IsPast && Marked != Markers.end())
      Found.insert(T.Body);
    Work.emplace_back(T.Pointee, IsPast || !T.IncompletePointee.empty());
    for (const DataType::Member &Part : T.Members)
      if (T.K == DataType::Lambda ||
          (Marked != Markers.end() &&
           is_contained(make_second_range(Marked->second.Members), Part.Text)))
        Work.emplace_back(Part.Type, IsPast);
  }
  return Found;
}

/// The runtime finds a marker only where its class is defined.
static void includeDefinitions(RewriteContext &Out,
                               const ArgumentClosure &Value,
                               const std::map<Span, Marker> &Markers) {
  const Program &Prog = Out.Prog;
  const TypeId Root = Value.Given ? Value.Given->Type
                                  : Prog.Variables[Value.Variable].Managed.Type;
  const FileId File = Out.Facts.Pointers.locate(Value.At).File;
  for (const Span Body : findUndefined(Prog, Root, Markers)) {
    const StringRef Header = Prog.Files[Body.File].Path;
    const BufferSet For = Markers.at(Body).For | (Value.Buffers & Out.Buffers);
    if (Body.File == File)
      continue;
    if (!sys::path::extension(Header).contains_insensitive('h') ||
        Header.ends_with(".hip"))
      Out.fail(Value.At, For,
               "is held by '" + Markers.at(Body).Record->Name +
                   "', which this file only declares and no header defines");
    else
      Out.Edits.include(File,
                        '"' +
                            relativePath(Header, sys::path::parent_path(
                                                     Prog.Files[File].Path)) +
                            '"',
                        For);
  }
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
  for (const ArgumentClosure &Value : Out.Given.Closures)
    if (Value.Buffers.intersects(Out.Buffers))
      includeDefinitions(Out, Value, Markers);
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
