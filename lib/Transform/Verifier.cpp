//===- Verifier.cpp - Edits, tried before they are kept -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Verifier.h"
#include "Transform/CallForm.h"

using namespace llvm;

namespace memshift {

static const EditSet::Placed &nearest(const Program &Prog,
                                      ArrayRef<EditSet::Placed> Edits,
                                      const ParseError &Error) {
  auto Distance = [&](const EditSet::Placed &Edit) {
    if (Prog.Files[Edit.Old.File].Path != Error.Path)
      return UINT_MAX;
    return Error.Offset < Edit.Begin
               ? Edit.Begin - Error.Offset
               : Error.Offset - std::min(Error.Offset, Edit.End);
  };
  return *std::ranges::min_element(Edits, {}, Distance);
}

std::optional<Verifier::Rejections>
Verifier::accept(const EditSet &Edits, std::vector<RewrittenFile> &Files) {
  const Program &Prog = Facts.Prog;
  EditSet::Applied Result = Edits.apply();
  Rejections Faults;
  for (const auto &[Loc, For] : Result.Conflicts)
    Faults.push_back(
        {For, {Loc, "needs two different edits of the same text"}});
  if (!Faults.empty())
    return Faults;
  for (const Span Call : Prog.Quotations)
    if (const auto Edit = std::ranges::upper_bound(Result.Edits, Call.begin(),
                                                   {}, &EditSet::Placed::Old);
        Edit != Result.Edits.end() && Call.contains(Edit->Old) &&
        showsArgument(Facts, Call))
      return {
          {{Edit->For,
            {Edit->Old,
             "is used in a macro argument whose text the program prints"}}}};
  const std::vector<ParseError> Errors =
      Result.Files.empty() ? std::vector<ParseError>() : Check(Result.Files);
  if (Errors.empty()) {
    Files = std::move(Result.Files);
    return std::nullopt;
  }

  // Later errors may only follow from the first. If it is in a header that was
  // added, one of the user's macros is in the way.
  const ParseError &First = Errors.front();
  if (none_of(
          Prog.Files,
          [&](const SourceFile &File) { return File.Path == First.Path; }) &&
      !std::exchange(IncludeFirst, true))
    return Faults;
  const EditSet::Placed &Culprit = nearest(Prog, Result.Edits, First);
  return {{{Culprit.For,
            {Culprit.Old, "would need an edit that does not compile (" +
                              First.Message + ')'}}}};
}

} // namespace memshift
