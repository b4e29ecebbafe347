//===- Text.cpp - Pieces of text that both styles write -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Text.h"
#include "Api/Api.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace memshift::to_explicit {

void includeRuntime(FileId File, const BufferSet &For, EditSet &Edits) {
  Edits.include(File, "<memshift/runtime.h>", For);
}

bool bindsTighterThanPrefix(const Program &Prog, Span Text) {
  const StringRef File = Prog.Files[Text.File].Text;
  const StringRef Next = File.drop_front(Text.End).ltrim();
  // `a/*p` would open a comment, and a macro's use may go on in any way.
  return File.take_front(Text.Begin).ends_with("/") || Next.starts_with("#") ||
         !(Next.starts_with("!=") ||
           StringRef(";,)]}=<>*/%&|^?:").contains(Next.front()) ||
           (StringRef("+-").contains(Next.front()) &&
            !StringRef("+->").contains(Next[1])));
}

bool setDirection(const Program &Prog, const Transfer &Copy,
                  StringRef Direction, const BufferSet &For, EditSet &Edits) {
  if (Copy.KindArgument == NoId)
    return true;
  const std::string Prefix = api::spell(Copy.Text.From, "Memcpy");
  const std::vector<Spelling> &Arguments = Copy.Text.Arguments;
  if (Copy.KindArgument < Arguments.size()) {
    const Spelling &Kind = Arguments[Copy.KindArgument];
    if (!Kind || !Prog.text(Kind.Range).starts_with(Prefix))
      return false;
    if (Prog.text(Kind.Range) != Prefix + "Default")
      Edits.replace(Kind.Range, Prefix + Direction.str(), For);
    return true;
  }
  // A copy to or from a symbol leaves its offset and its kind to defaults.
  const Span Call = Copy.Text.Whole.Range;
  if (!Call || !Copy.Text.Callee || Copy.Text.Callee.Range.Begin != Call.Begin)
    return false;
  const StringRef Offset = Arguments.size() < Copy.KindArgument ? ", 0" : "";
  Edits.replace({Call.File, Call.End - 1, Call.End},
                (Offset + ", " + Prefix + Direction + ")").str(), For);
  return true;
}

bool servesOnlyDevice(const Analysis &Facts, const Expr *Pointer) {
  if (!Pointer->Where || Pointer->Where.In == Spelling::File)
    return bool(Pointer->Where);
  auto Holds = [&](const Expr *E) {
    return anyPart(E, [&](const Expr *Part) {
      return Part->Where.Range == Pointer->Where.Range;
    });
  };
  unsigned ByDevice = 0;
  unsigned Others = 0;
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    if (!O.as<Escape>() && any_of(O.pointers(), Holds))
      ++(O.as<Launch>() || O.as<Transfer>() ? ByDevice : Others);
  }
  return Others == 0 || ByDevice + Others == 1;
}

} // namespace memshift::to_explicit
