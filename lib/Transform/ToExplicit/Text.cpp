//===- Text.cpp - Pieces of text that both styles write -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Text.h"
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
