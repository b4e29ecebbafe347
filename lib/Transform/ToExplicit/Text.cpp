//===- Text.cpp - Pieces of text that both styles write -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Text.h"
#include "Edit/Layout.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace memshift::to_explicit {

void includeRuntime(FileId File, const BufferSet &For, EditSet &Edits) {
  Edits.include(File, "<memshift/runtime.h>", For);
}

void includeHostRuntime(const Function &F, FileId File, const BufferSet &For,
                        EditSet &Edits) {
  if (F.Unit.SeesRuntime)
    includeRuntime(File, For, Edits);
  else
    Edits.include(File, "<memshift/host.h>", For);
}

StringRef dropInFor(const Transfer &Copy) {
  return StringSwitch<StringRef>(Copy.Name)
      .Case("Memcpy", "copy")
      .Case("MemcpyAsync", "copyAsync")
      .Case("Memset", "fill")
      .Case("MemsetAsync", "fillAsync")
      .Default("");
}

std::string unusedName(const Analysis &Facts, StringRef Stem,
                       std::set<std::string> &Taken) {
  std::string Name = Stem.str();
  for (unsigned Number = 2;
       Facts.Index.isSpelled(Name) || !Taken.insert(Name).second; ++Number)
    Name = (Stem + "_" + Twine(Number)).str();
  return Name;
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
  // Each use of the text is an expression of its own.
  SmallPtrSet<const Expr *, 2> ByDevice;
  SmallPtrSet<const Expr *, 2> Others;
  for (const Site &At : Facts.Index.sitesSpelling(Pointer->Where.Range))
    if (const Op &O = *At.Operation; !O.as<Escape>())
      for (const Expr *Whole : O.pointers())
        anyPart(Whole, [&](const Expr *Part) {
          if (Part->Where.Range == Pointer->Where.Range)
            (O.operands().empty() ? Others : ByDevice).insert(Part);
          return false;
        });
  return set_is_subset(Others, ByDevice) ||
         Others.size() + ByDevice.size() == 1;
}

const Stmt *statementAround(const Analysis &Facts, const Stmt &S) {
  const Stmt *Around = &S;
  while (Around && !Around->Text)
    Around = Facts.Values.parentOf(*Around);
  return Around;
}

bool isPackPattern(const Program &Prog, const Spelling &Text) {
  return Text && StringRef(Prog.Files[Text.Range.File].Text)
                     .substr(Text.Range.End)
                     .ltrim()
                     .starts_with("...");
}

bool changesOnlyTemporaries(const Analysis &Facts, const ModSet &Changed) {
  auto IsTemporary = [](const Variable *V) {
    return V && V->isAutomatic() && V->Name.empty();
  };
  return all_of(make_first_range(Changed.Direct),
                [&](VariableId Id) {
                  return IsTemporary(&Facts.Prog.Variables[Id]);
                }) &&
         all_of(membersOf(Changed.Indirect), [&](CellId Cell) {
           return IsTemporary(Facts.Pointers.variableOf(Cell));
         });
}

} // namespace memshift::to_explicit
