//===- KeptFindings.cpp - An unchanged program's findings -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/KeptFindings.h"
#include "Model/Serialize.h"
#include "Support/Members.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;

namespace memshift::lint {

KeptFindings::KeptFindings(Cache &Kept, const Program &Prog, bool IsWhole,
                           const RuleOptions &Options,
                           ArrayRef<const Rule *> Rules)
    : Kept(Kept), Name(Kept.key("findings")) {
  Name.add(digestOf(serialize(Prog, ""))).add(IsWhole ? "whole" : "");
  forEachMember(Options, [&](auto Value) { Name.add(std::to_string(Value)); });
  for (const Rule *Each : Rules)
    Name.add(Each->Name);
}

void KeptFindings::store(ArrayRef<Finding> Findings) const {
  std::string Bytes;
  raw_string_ostream OS(Bytes);
  auto WriteNote = [&](Location Loc, StringRef Text) {
    for (const uint64_t Number :
         {size_t(Loc.File), size_t(Loc.Offset), Text.size()})
      encodeULEB128(Number, OS);
    OS << Text;
  };
  for (const Finding &Found : Findings) {
    OS << Found.Rule << '\0' << char(Found.Level) << char(bool(Found.Fix));
    WriteNote(Found.Loc, Found.Message);
    encodeULEB128(Found.Notes.size(), OS);
    for (const Note &Each : Found.Notes)
      WriteNote(Each.Loc, Each.Message);
  }
  FileCache NoFiles;
  Kept.store(Name, {}, NoFiles, Bytes);
}

std::optional<std::vector<Finding>> KeptFindings::find() const {
  FileCache NoFiles;
  const std::optional<Cache::Hit> Entry = Kept.find(Name, NoFiles);
  if (!Entry)
    return std::nullopt;
  DataExtractor In(Entry->Payload, /*IsLittleEndian=*/true,
                   /*AddressSize=*/0);
  DataExtractor::Cursor At(0);
  auto ReadNote = [&](Location &Loc, std::string &Text) {
    Loc.File = In.getULEB128(At);
    Loc.Offset = In.getULEB128(At);
    Text = In.getBytes(At, In.getULEB128(At));
  };
  std::vector<Finding> Findings;
  while (At && !In.eof(At)) {
    Finding &Found = Findings.emplace_back();
    Found.Rule = In.getCStrRef(At);
    Found.Level = Severity(In.getU8(At));
    if (In.getU8(At) != 0)
      Found.Fix = [](EditSet &) { report_fatal_error("a fix was not kept"); };
    ReadNote(Found.Loc, Found.Message);
    for (uint64_t Left = In.getULEB128(At); At && Left > 0; --Left) {
      Note &Next = Found.Notes.emplace_back();
      ReadNote(Next.Loc, Next.Message);
    }
  }
  if (errorToBool(At.takeError()))
    return std::nullopt;
  return Findings;
}

} // namespace memshift::lint
