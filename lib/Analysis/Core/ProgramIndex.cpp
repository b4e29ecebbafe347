//===- ProgramIndex.cpp - Finds what concerns one thing -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Core/ProgramIndex.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

static Span allocatorText(const Site &Allocation) {
  const CallText &Text = Allocation.Operation->as<Allocate>()->Text;
  return Text.Callee ? Text.Callee.Range : Text.Whole.Range;
}

ProgramIndex::ProgramIndex(const Program &Prog, ArrayRef<Site> Sites,
                           const PointsTo &Pointers, UseAnalysis &Uses)
    : Prog(Prog), Sites(Sites), ByObject(Prog.Variables.size()),
      Allocations(Prog.Functions.size()) {
  for (const auto [Index, At] : enumerate(Sites)) {
    const Op &O = *At.Operation;
    auto Add = [&](VariableId Object) {
      if (Object < ByObject.size() &&
          (ByObject[Object].empty() || ByObject[Object].back() != Index))
        ByObject[Object].push_back(Index);
    };
    auto AddTargets = [&](const Expr *Pointer) {
      for_each(Pointers.objects(Pointer), Add);
    };
    for (const Expr *Pointer : O.pointers()) {
      AddTargets(Pointer);
      anyPart(Pointer, [&](const Expr *Part) {
        if (Part->Where)
          BySpelling.emplace_back(Part->Where.Range, Index);
        return false;
      });
    }
    for (const Operand &Given : O.operands())
      AddTargets(Given.Pointer);
    if (O.stream())
      for (const BufferId Buffer : buffersOf(Uses.of(O), BufferUse::Device))
        Add(Buffer);
    if (const auto *Allocated = O.as<Allocate>()) {
      Add(Allocated->Object);
      Allocations[At.In].push_back(At);
      ByAllocated.try_emplace(Allocated->Object, &At);
      if (allocatorText(At) && Pointers.buffers().test(Allocated->Object))
        ByAllocator[allocatorText(At)].set(Allocated->Object);
    }
  }
  sort(BySpelling);
  BySpelling.erase(unique(BySpelling), BySpelling.end());

  for (const auto [Id, F] : enumerate(Prog.Functions))
    ByFile[F.Text.File].emplace_back(Id);
  for (const auto [Id, V] : enumerate(Prog.Variables)) {
    for (const Location Read : V.Reads)
      Reads.emplace_back(Read, Id);
    if (!V.isAutomatic())
      GlobalNames.insert(V.Name);
  }
  sort(Reads);
}

std::vector<Site> ProgramIndex::sitesOn(const IdSet &Objects) const {
  SmallVector<unsigned> Indices;
  for (const VariableId Object : Objects)
    append_range(Indices, ByObject[Object]);
  sort(Indices);
  std::vector<Site> Found;
  for (const unsigned Index : make_range(Indices.begin(), unique(Indices)))
    Found.push_back(Sites[Index]);
  return Found;
}

std::vector<Site> ProgramIndex::sitesSpelling(Span Text) const {
  std::vector<Site> Found;
  for (const auto &[Same, Index] : std::ranges::equal_range(
           BySpelling, Text, {}, &std::pair<Span, unsigned>::first))
    Found.push_back(Sites[Index]);
  return Found;
}

ArrayRef<FunctionId> ProgramIndex::functionsIn(FileId File) const {
  const auto Found = ByFile.find(File);
  if (Found == ByFile.end())
    return {};
  return Found->second;
}

bool ProgramIndex::isSpelled(StringRef Word) const {
  auto IsInWord = [](char C) { return isAlnum(C) || C == '_'; };
  if (Words.empty())
    for (const SourceFile &File : Prog.Files)
      for (StringRef Rest = File.Text; !Rest.empty();) {
        Rest = Rest.drop_until(IsInWord);
        const StringRef Next = Rest.take_while(IsInWord);
        Words.insert(Next);
        Rest = Rest.drop_front(Next.size());
      }
  return Words.contains(Word);
}

BufferSet ProgramIndex::allocatedAlike(const Site &Allocation) const {
  const auto Found = ByAllocator.find(allocatorText(Allocation));
  return Found == ByAllocator.end() ? BufferSet() : Found->second;
}

const Stmt *ProgramIndex::Body::statementAt(Location Loc) const {
  const auto Next = Starts.upper_bound(Loc);
  return Next == Starts.begin() ? nullptr : std::prev(Next)->second;
}

const ProgramIndex::Body &ProgramIndex::bodyOf(FunctionId F) const {
  const auto [Entry, IsNew] = Bodies.try_emplace(F);
  Body &Index = Entry->second;
  if (!IsNew)
    return Index;
  forEachStmt(Prog.Functions[F].Body, [&](const Stmt &S) {
    if (S.K == Stmt::PPConditional)
      Index.Conditionals.push_back(&S);
    const Span Text = S.Text.Range;
    if (S.Text.In != Spelling::File || !Text.contains(Text.begin()))
      return;
    // In pre-order, a statement overwrites a part of its parent's interval.
    auto &Starts = Index.Starts;
    const auto End =
        Starts.try_emplace(Text.end(), Index.statementAt(Text.end())).first;
    Starts.erase(Starts.lower_bound(Text.begin()), End);
    Starts[Text.begin()] = &S;
  });
  return Index;
}

const Stmt *ProgramIndex::statementAt(FunctionId F, Location Loc) const {
  return bodyOf(F).statementAt(Loc);
}

ArrayRef<std::pair<Location, VariableId>>
ProgramIndex::readsIn(Span Text) const {
  if (!Text)
    return {};
  const auto First = lower_bound(Reads, std::pair(Text.begin(), VariableId(0)));
  return ArrayRef(Reads)
      .drop_front(First - Reads.begin())
      .take_while([&](const auto &Read) { return Text.contains(Read.first); });
}

} // namespace memshift
