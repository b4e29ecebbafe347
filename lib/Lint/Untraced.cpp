//===- Untraced.cpp - Pointers that come from code not seen ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Untraced.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::lint {

static constexpr size_t MaxNotes = 5;

std::vector<UntracedPointer> findUntraced(const Analysis &Facts) {
  const PointsTo &Pointers = Facts.Pointers;
  std::vector<UntracedPointer> Found;
  // A template has a launch for each instantiation.
  std::set<Span> Seen;
  for (const Site &At : Facts.Sites) {
    if (!At.Operation->as<Launch>() && !At.Operation->as<LibraryCall>())
      continue;
    for (const Operand &Given : At.Operation->operands()) {
      const Expr *Base = basesOf(Given.Pointer).front();
      if (Base->has(Expr::IsPointer) && Base->Where &&
          Pointers.buffers(Given.Pointer).empty() &&
          (Pointers.targets(Given.Pointer).empty() ||
           Pointers.mayBeUnseen(Given.Pointer)) &&
          Seen.insert(Base->Where.Range).second)
        Found.push_back(
            {At, Base, '\'' + Facts.Prog.text(Base->Where.Range).str() + '\''});
    }
  }
  return Found;
}

/// Empty if there are no such callers.
static StringRef whyCallersAreUnseen(const Analysis &Facts) {
  if (!Facts.Pointers.hasOtherFiles())
    return "";
  if (none_of(Facts.Pointers.roots(),
              [](const Root &R) { return R.K == Root::Main; }))
    return "these files have no 'main'";
  for (const LinkTarget &Linked : Facts.Prog.Targets)
    if (!Linked.UnseenCallers.empty())
      return Linked.UnseenCallers;
  return "";
}

bool hasUnseenCallers(const Analysis &Facts) {
  return !whyCallersAreUnseen(Facts).empty();
}

std::optional<Diagnostic> noteUnseenCallers(const Analysis &Facts) {
  const StringRef Why = whyCallersAreUnseen(Facts);
  if (Why.empty())
    return std::nullopt;
  Diagnostic Told{.Message = Why.str() + ", so what callers pass and do "
                                         "between calls could not be traced",
                  .Level = Severity::Note};
  const std::vector<UntracedPointer> Untraced = findUntraced(Facts);
  if (!Untraced.empty())
    Told.Message += ", including " + std::to_string(Untraced.size()) +
                    (Untraced.size() == 1 ? " pointer" : " pointers") +
                    " that the device gets";
  Told.Message += "; add the files of a program that calls them";
  for (const UntracedPointer &Each : ArrayRef(Untraced).take_front(MaxNotes))
    Told.Notes.push_back({Each.Base->Where.Range.begin(),
                          Each.Name + " cannot be traced to an allocation"});
  return Told;
}

} // namespace memshift::lint
