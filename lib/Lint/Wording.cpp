//===- Wording.cpp - What several rules say or write ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Wording.h"
#include "Api/Api.h"
#include "Transform/Common/Selection.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift::lint {

std::string eitherName(const Analysis &Facts, const BufferSet &Buffers) {
  std::set<std::string> Names;
  for (const BufferId Buffer : Buffers)
    Names.insert(Facts.Prog.Variables[Buffer].Loc ||
                         Facts.Prog.Variables[Buffer].Space != Memory::Host
                     ? "'" + nameOf(Facts, Buffer) + "'"
                     : "a container");
  return join(Names, " or ");
}

void noteAllocations(const Analysis &Facts, const BufferSet &Buffers,
                     Finding &Found) {
  std::set<std::tuple<StringRef, Location, std::string>> Sorted;
  for (const BufferId Buffer : Buffers)
    if (const Variable &V = Facts.Prog.Variables[Buffer]; V.Loc)
      Sorted.emplace(Facts.Prog.Files[V.Loc.File].Path, V.Loc,
                     "'" + nameOf(Facts, Buffer) + "' is " +
                         (V.Kind == Variable::Allocated ? "allocated here"
                                                        : "declared here"));
  for (const auto &[Path, Loc, Message] : Sorted)
    Found.Notes.push_back({Loc, Message});
}

Finding describe(const Analysis &Facts, const MissingWait &Missing,
                 std::string Message, StringRef OfWork) {
  const Location Call =
      Missing.At.Operation ? Facts.Pointers.locate(Missing.At) : Missing.Loc;
  Finding Found{
      {.Loc = Missing.Loc ? Missing.Loc : Call, .Message = std::move(Message)}};
  if (Call != Found.Loc)
    Found.Notes.push_back({Call, "in this call"});
  for (const Site &Outer : Missing.Calls)
    if (Outer.Operation->Loc)
      Found.Notes.push_back({Outer.Operation->Loc, "in this call"});
  if (Missing.Bypass && Missing.Bypass->Text)
    Found.Notes.push_back(
        {Missing.Bypass->Text.Range.begin(), "this branch may skip a wait"});
  Found.Notes.push_back({Facts.Pointers.locate(Missing.Work), OfWork.str()});
  noteAllocations(Facts, Missing.Buffers, Found);
  return Found;
}

Vendor vendorOf(const Analysis &Facts, BufferId Buffer) {
  const auto Found = Facts.Allocations.find(Buffer);
  if (Found != Facts.Allocations.end() &&
      Found->second.Operation->text()->From == Vendor::Hip)
    return Vendor::Hip;
  // A variable and memshift's own allocator go by the rest of the program.
  const bool IsHip = Facts.hasOp(
      [](const Op &O) { return O.text() && O.text()->From == Vendor::Hip; });
  return IsHip ? Vendor::Hip : Vendor::Cuda;
}

std::string uncheckedCall(Vendor From, StringRef Name) {
  return api::unchecked(From, api::spell(From, Name));
}

} // namespace memshift::lint
