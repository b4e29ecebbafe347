//===- Coverage.cpp - Whether a run reaches the rewritten code ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Verify/Coverage.h"
#include "Edit/Diff.h"
#include "Edit/LineDirectives.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Verify/Scratch.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace memshift {

/// It is C too, includes nothing, and leaves errno alone. A pause spins, so
/// that a clock of CPU time sees it. It comes at a few of a mark's first turns,
/// since programs warm up before they measure.
static constexpr const char *Prelude = R"(#ifndef MEMSHIFT_MARK
#define MEMSHIFT_MARK memshiftMark
extern int memshiftTruncate(const char *, long) __asm__("truncate");
extern char *memshiftGetenv(const char *) __asm__("getenv");
extern long memshiftAtol(const char *) __asm__("atol");
extern long memshiftClock(void) __asm__("clock");
static void memshiftVisit(long memshiftTurn, const char *memshiftFile) {{
  const long memshiftPause = memshiftAtol(memshiftGetenv("{1}") ? memshiftGetenv("{1}") : "0");
  const long memshiftEnd = memshiftClock() + memshiftPause;
  if (memshiftTurn == 1)
    memshiftTruncate(memshiftFile, 1);
  if ((memshiftTurn & (memshiftTurn - 1)) == 0 && (memshiftTurn - 1) * memshiftPause < 500000)
    while (memshiftClock() < memshiftEnd) {{}
}
__attribute__((__unused__)) static __inline__ void memshiftMark(int memshiftIndex, const char *memshiftFile) {{
  static long memshiftTurns[{0}];
  if (__atomic_load_n(&memshiftTurns[memshiftIndex], __ATOMIC_RELAXED) < 16)
    memshiftVisit(__atomic_add_fetch(&memshiftTurns[memshiftIndex], 1, __ATOMIC_RELAXED), memshiftFile);
}
#endif
)";

static bool isLeaf(const Stmt &S) { return S.Children.empty(); }

static bool isDeviceWork(const Op &Operation) {
  return Operation.as<Launch>() || Operation.as<LibraryCall>();
}

Coverage::Coverage(const Program &Prog, ArrayRef<RewrittenFile> Changed,
                   ArrayRef<BufferReport> Buffers, std::string Folder)
    : Prog(Prog), Folder(std::move(Folder)) {
  for (const Function &F : Prog.Functions)
    if (F.isEditable() && !F.IsConstexpr)
      collect(F.Body, /*Holder=*/nullptr);

  for (const RewrittenFile &File : Changed) {
    const StringRef Text = Prog.Files[File.File].Text;
    const std::vector<StringRef> Old = splitLines(Text);
    auto StartOf = [&](size_t Line) -> unsigned {
      return Line < Old.size() ? Old[Line].data() - Text.data() : Text.size();
    };
    for (const LineChange &Step : findChanges(Old, splitLines(File.Text)))
      markEdit({File.File, StartOf(Step.OldBegin), StartOf(Step.OldEnd)});
  }

  for (const BufferReport &Buffer : Buffers) {
    if (Buffer.Result != Verdict::Converted)
      continue;
    const Stmt *Allocating = innermostAt(Buffer.Loc);
    // No statement allocates a variable, so each run has it.
    if (!Allocating) {
      Allocations.clear();
      break;
    }
    Allocations.insert(Allocating->Text.Range);
  }
}

/// Holder is the nearest statement around S that can take a mark.
void Coverage::collect(const Stmt &S, const Stmt *Holder) {
  if (S.Text && !is_contained({Stmt::Block, Stmt::PPConditional, Stmt::Case,
                               Stmt::Default, Stmt::Label},
                              S.K)) {
    Holder = &S;
    Statements.try_emplace(S.Text.Range, &S);
  }
  if (Holder && any_of(S.Ops, isDeviceWork))
    DeviceWork.insert(Holder->Text.Range);
  for (const Stmt &Child : S.Children)
    collect(Child, Holder);
}

const Stmt *Coverage::innermostAt(Location Loc) const {
  for (const auto &[Text, S] : reverse(
           make_range(Statements.lower_bound({Loc.File, 0, 0}),
                      Statements.lower_bound({Loc.File, Loc.Offset + 1, 0}))))
    if (Text.contains(Loc))
      return S;
  return nullptr;
}

/// Marks the statements on the lines Old, or else one that is beside them.
void Coverage::markEdit(Span Old) {
  const auto First = Statements.lower_bound({Old.File, Old.Begin, 0});
  const auto Last = Statements.lower_bound({Old.File, Old.End, 0});
  bool IsMarked = false;
  auto Mark = [&](Span Text) {
    Edits.insert(Text);
    IsMarked = true;
  };
  if (const Stmt *Around = innermostAt(Old.begin()); Around && isLeaf(*Around))
    Mark(Around->Text.Range);
  // The first on a line stands for it: `if (failed(call)) throw` seldom throws.
  size_t LineEnd = 0;
  for (const auto &[Text, S] : make_range(First, Last)) {
    if (S->Ops.empty() || Text.Begin < LineEnd)
      continue;
    Mark(Text);
    LineEnd = Prog.Files[Old.File].Text.find('\n', Text.Begin);
  }
  if (IsMarked)
    return;
  // A brace would put the neighbour in another block, or function.
  auto IsBeside = [&](unsigned From, unsigned To) {
    return From <= To && Prog.text({Old.File, From, To}).find_first_of("{}") ==
                             StringRef::npos;
  };
  if (First != Statements.end() && First->first.File == Old.File &&
      IsBeside(Old.Begin, First->first.Begin))
    return Mark(First->first);
  if (First != Statements.begin())
    if (const Span Before = std::prev(First)->first;
        Before.File == Old.File && IsBeside(Before.End, Old.Begin))
      Mark(Before);
}

std::string Coverage::fileOf(Span Mark) const {
  return joinPath(
      Folder, formatv("{0}-{1}-{2}", Mark.File, Mark.Begin, Mark.End).str());
}

Expected<std::vector<SourceFile>> Coverage::instrument() const {
  Marks All = Edits;
  All.insert(Allocations.begin(), Allocations.end());
  All.insert(DeviceWork.begin(), DeviceWork.end());
  EditSet Marked(Prog);
  for (const auto [Index, Mark] : enumerate(All)) {
    if (Error Err = makeFile(fileOf(Mark), ""))
      return Err;
    std::string Call;
    raw_string_ostream OS(Call);
    OS << "MEMSHIFT_MARK(" << Index << ", \"";
    OS.write_escaped(fileOf(Mark)) << "\");";
    Marked.insertBefore(*Statements.at(Mark), Call, {});
  }

  const std::string Head = formatv(Prelude, All.size() + 1, PauseVariable);
  std::vector<SourceFile> Files = Prog.Files;
  for (RewrittenFile &File :
       withLineDirectives(Prog.Files, Marked.apply().Files))
    Files[File.File].Text = File.Text.insert(File.Text.find("#line"), Head);
  return Files;
}

bool Coverage::wasReached(Span Mark) const {
  uint64_t Bytes = 0;
  return !sys::fs::file_size(fileOf(Mark), Bytes) && Bytes != 0;
}

Error Coverage::check() const {
  if (Edits.empty() && Allocations.empty())
    return failure("no rewritten statement of the host can be marked, so a run "
                   "would not show that any ran, and nothing was verified");
  const std::pair<const Marks &, StringRef> Conditions[] = {
      {Edits, "reached no rewritten statement"},
      {Allocations, "allocated no buffer that the rewrite changes"},
      {DeviceWork, "gave the device no work"}};
  for (const auto &[Wanted, Lack] : Conditions)
    if (!Wanted.empty() &&
        none_of(Wanted, [&](Span Mark) { return wasReached(Mark); }))
      return failure("the run " + Lack +
                     ", so nothing was verified; give the program what it "
                     "needs with --args, --stdin and --input");
  return Error::success();
}

std::vector<Location> Coverage::missedEdits() const {
  std::vector<Location> Missed;
  for (const Span Mark : Edits)
    if (!wasReached(Mark))
      Missed.push_back(Mark.begin());
  return Missed;
}

} // namespace memshift
