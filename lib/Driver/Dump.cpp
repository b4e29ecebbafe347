//===- Dump.cpp - What the shared analyses find, as text ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Driver/Dump.h"
#include "Analysis/Pages/Migration.h"
#include "Analysis/Streams/ConcurrentAccess.h"
#include "Analysis/Streams/StreamActivity.h"
#include "Analysis/Streams/StreamIdentity.h"
#include "Analysis/Streams/SyncEffect.h"
#include "Analysis/Streams/Threads.h"
#include "Analysis/Uses/KernelFootprint.h"
#include "Model/Print.h"
#include "Report/SourceMap.h"
#include "Settings/Size.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Transform/Common/Selection.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {
namespace {

/// Each line starts with a place. Code in system headers is left out.
class Dumper {
public:
  Dumper(const Program &Prog, bool IsWhole, raw_ostream &OS)
      : Prog(Prog), Facts(Prog, IsWhole), OS(OS) {}

  void callGraph();
  void pointsTo();
  void mods();
  void uses();
  void values();
  void streams();
  void races();
  void threads();
  void migration();

private:
  raw_ostream &at(Location Loc) {
    const Position Place = Map.position(Loc);
    return OS << Place.Path << ':' << Place.Line << ": ";
  }
  raw_ostream &at(const Function &F) {
    return at(F.Text.begin()) << Prog.nameOf(F);
  }
  std::string names(const BufferSet &Buffers) const {
    return '{' + quotedNames(Facts, Buffers) + '}';
  }
  void printCells(const CellSet &Cells);
  void printSum(const Polynomial &P);

  const Program &Prog;
  Analysis Facts;
  const PointsTo &Pointers = Facts.Pointers;
  const SourceMap Map{Prog.Files, workingFolder()};
  raw_ostream &OS;
};

} // namespace

/// The variable `s` is `s`, its field at byte 8 is `s+8`, and the memory that
/// is allocated for `p` is `*p`.
void Dumper::printCells(const CellSet &Cells) {
  std::set<std::string> Names;
  for (const CellId Cell : Cells)
    if (const Variable *V = Pointers.variableOf(Cell);
        V && (V->Kind == Variable::Allocated || !V->Name.empty())) {
      const int64_t Offset = Pointers.offsetOf(Cell);
      Names.insert((V->Kind == Variable::Allocated
                        ? '*' + nameOf(Facts, Pointers.objectOf(Cell))
                        : V->Name) +
                   (Offset == 0                 ? ""
                    : Offset == Expr::AnyOffset ? "+any"
                                                : '+' + itostr(Offset)));
    }
  OS << '{' << join(Names, ", ") << "}\n";
}

void Dumper::printSum(const Polynomial &P) {
  ListSeparator Plus(" + ");
  for (const auto &[Factors, Coefficient] : P.terms()) {
    OS << Plus << Coefficient;
    for (const ExprKey Factor : Factors)
      print(Prog, Factor.Node, OS << '*');
  }
  OS << (P.terms().empty() ? "0" : "");
}

void Dumper::callGraph() {
  static constexpr StringLiteral Kinds[] = {"initializer", "main", "external",
                                            "unreached"};
  for (const Root &Start : Pointers.roots())
    if (const Function &F = Prog.Functions[Start.F]; F.Text)
      at(F) << " is a root: " << Kinds[Start.K] << '\n';
  for (const Site &At : Facts.Sites)
    if (const Op &O = *At.Operation; O.Loc && O.call()) {
      at(O.Loc) << "calls" << (Pointers.isOpaque(O) ? " unseen code" : "");
      for (const FunctionId F : Pointers.callees(O))
        OS << ' ' << Prog.nameOf(Prog.Functions[F])
           << (Pointers.componentOf(F) == Pointers.componentOf(At.In)
                   ? " (recursive)"
                   : "");
      OS << '\n';
    }
}

void Dumper::pointsTo() {
  for (const auto [Id, V] : enumerate(Prog.Variables)) {
    const CellSet Held =
        Pointers.contents(Pointers.widen(setOf(Pointers.cell(Id))));
    if (V.Loc && !V.Name.empty() && any_of(membersOf(Held), [&](CellId Cell) {
          return Pointers.variableOf(Cell);
        })) {
      at(V.Loc) << V.Name << " -> ";
      printCells(Held);
    }
  }
  for (const BufferId Buffer : Pointers.buffers())
    if (const Cause *Why = Pointers.escapeOf(Buffer))
      at(Why->Loc) << names(setOf(Buffer)) << " escapes: it " << Why->Reason
                   << '\n';
}

void Dumper::mods() {
  for (const Function &F : Prog.Functions)
    if (F.Text) {
      const ModSet &Region = Facts.Mods.in(F.Body);
      CellSet Cells = Region.Indirect;
      for (const VariableId Var : make_first_range(Region.Direct))
        Cells.set(Pointers.cell(Var));
      at(F) << " may change ";
      printCells(Cells);
    }
}

void Dumper::uses() {
  static constexpr StringLiteral Kinds[] = {"touch", "device", "allocate",
                                            "free"};
  static constexpr StringLiteral Modes[] = {"", " read", " write",
                                            " overwrite"};
  for (const auto [Id, F] : enumerate(Prog.Functions))
    for (const BufferUse &U : Facts.Uses.ofFunction(Id)) {
      if (!F.Text)
        break;
      at(F) << ": " << Kinds[U.K] << Modes[unsigned(U.How)] << ' '
            << names(U.Buffers) << (U.IsConditional ? " maybe" : "");
      if (U.Root)
        print(Prog, U.Root, OS << " at ");
      if (const std::optional<Range> &Bytes = Footprints::likelyRange(U)) {
        OS << (U.Part ? ", from " : ", likely from ");
        printSum(Bytes->First);
        OS << " for ";
        printSum(Bytes->Count);
      }
      OS << '\n';
    }
}

/// Of each launch's arguments. A load that is traced no further ends in a
/// Stamp.
void Dumper::values() {
  for (const Site &At : Facts.Sites)
    if (const Op &O = *At.Operation; O.Loc && O.as<Launch>())
      for (const auto [Index, Argument] : enumerate(O.call()->Arguments)) {
        const Expr *Value = Facts.Values.of(Argument, {At});
        at(O.Loc) << "argument " << Index << " is ";
        if (const ContextPoint *Made = Facts.Values.allocationOf(Value))
          OS << "the block from line "
             << Map.position(Pointers.locate(Made->At)).Line;
        else
          print(Prog, Value, OS);
        OS << '\n';
      }
}

void Dumper::streams() {
  static constexpr StringLiteral Scopes[] = {"nothing", "event", "stream",
                                             "device"};
  StreamIdentity Handles(Facts);
  const StreamActivity Activities(Facts, /*Polled=*/{});
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    const auto [Must, May] = syncEffectOf(O);
    if (!O.Loc || (!queuesWork(O) && May == SyncEffect::Nothing))
      continue;
    at(O.Loc) << "must await " << Scopes[Must] << ", may await " << Scopes[May];
    if (queuesWork(O) || May == SyncEffect::OfStream) {
      const HandleId Id = Handles.of(O.stream()->Value, {At});
      OS << ", stream " << Id << (Handles.isUnique(Id) ? "" : " (not unique)");
    }
    const Activity Now = Activities.before(O);
    OS << (Now.Captures != 0 ? ", in a capture" : "")
       << (Now.IsGated ? ", gated" : "")
       << (Now.HoldsOutput ? ", output pending" : "") << '\n';
  }
}

void Dumper::races() {
  static constexpr StringLiteral Kinds[] = {"missing wait",
                                            "possible missing wait", "polling",
                                            "recorded", "captured"};
  for (const Race &R : findRaces(Facts))
    at(R.Loc) << Kinds[R.K] << ' ' << names(R.Buffers) << '\n';
}

void Dumper::threads() {
  for (const ThreadUse &Use : findThreadUses(Facts))
    at(Use.Loc) << "uses " << names(Use.Buffers) << ", on the device "
                << names(Use.GivenToDevice) << ", contested "
                << names(Use.Contested) << '\n';
}

void Dumper::migration() {
  for (const ColdUse &Use : findMigrations(Facts, DefaultMinBytes).Cold)
    at(Pointers.locate(Use.At))
        << "faults in " << names(setOf(Use.Buffer)) << '\n';
  auto Anywhere = [](const PageNeed &) { return true; };
  for (const PageNeed &Need :
       placePrefetches(Facts, DefaultMinBytes, Anywhere).Needs)
    at(Need.At->Text.Range.begin())
        << "prefetch " << names(Need.What.Buffers) << " to the "
        << (Need.What.K == BufferUse::Touch ? "host" : "device")
        << (Need.IsAfter ? " afterwards\n" : "\n");
}

Error dumpAnalysis(StringRef Name, const Program &Prog, bool IsWhole,
                   raw_ostream &OS) {
  static const std::map<StringRef, void (Dumper::*)()> Dumps{
      {"call-graph", &Dumper::callGraph},
      {"points-to", &Dumper::pointsTo},
      {"mods", &Dumper::mods},
      {"uses", &Dumper::uses},
      {"values", &Dumper::values},

      {"streams", &Dumper::streams},
      {"races", &Dumper::races},
      {"threads", &Dumper::threads},
      {"migration", &Dumper::migration}};
  if (!Dumps.contains(Name))
    return failure("'" + Name + "' is not an analysis; name one of " +
                   join(make_first_range(Dumps), ", "));
  std::invoke(Dumps.at(Name), Dumper(Prog, IsWhole, OS));
  return Error::success();
}

} // namespace memshift
