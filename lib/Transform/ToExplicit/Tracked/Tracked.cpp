//===- Tracked.cpp - Calls that let the runtime decide --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Tracked/Tracked.h"
#include "Api/Api.h"
#include "Transform/Common/Selection.h"
#include "Transform/Configurations/OtherCode.h"
#include "Transform/ToExplicit/Offsets.h"
#include "Transform/ToExplicit/SideEffects.h"
#include "Transform/ToExplicit/Text.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

namespace {

class TrackedWriter {
public:
  TrackedWriter(RewriteContext &Out, bool UsesPool)
      : Out(Out), Facts(Out.Facts), Prog(Out.Prog), Buffers(Out.Buffers),
        UsesPool(UsesPool) {}

  void run();

private:
  /// A call in a header that C includes too must have the C spelling.
  const Function &spellerOf(const Site &At, const CallText &Text) const {
    const auto Found = CallsInC.find(Text.Callee.Range);
    return Prog.Functions[Found == CallsInC.end() ? At.In : Found->second];
  }
  void rename(const Site &At, const CallText &Text, StringRef Name,
              const BufferSet &For);
  void writeAllocation(const Site &At, const Allocate &Made,
                       const BufferSet &For);
  void writeEvent(const Site &At, const Event &E);
  void writeTransfer(const Site &At, const Transfer &T, const BufferSet &For);
  bool makesSoleArgument(const Op &Earlier, const Op &Work) const;
  bool evaluateAhead(const Op &Earlier, const Site &Work, const BufferSet &For);
  void checkStatement(const Site &At);

  RewriteContext &Out;
  Analysis &Facts;
  const Program &Prog;
  const BufferSet &Buffers;
  const bool UsesPool;
  /// The variable that takes the place of each argument of evaluateAhead.
  std::map<Span, std::string> Saved;
  std::set<std::string> SavedNames;
  /// By the text of the callee, a function of a C file that makes the call.
  std::map<Span, FunctionId> CallsInC;
};

} // namespace

void TrackedWriter::rename(const Site &At, const CallText &Text, StringRef Name,
                           const BufferSet &For) {
  if (!Text.Callee)
    return Out.fail(
        At, For,
        "is used by a call whose name is not spelled in the program's files");
  Out.Edits.replace(Text.Callee.Range,
                    runtimeName(Prog, spellerOf(At, Text), Name), For);
  includeRuntime(Text.Callee.Range.File, For, Out.Edits);
}

void TrackedWriter::writeAllocation(const Site &At, const Allocate &Made,
                                    const BufferSet &For) {
  CallText Text = Made.Text;
  if (const Span Defined = allocatorInDefinition(Facts, Text, Buffers))
    Text.Callee = {Defined, Spelling::MacroBody};
  rename(At, Text, UsesPool ? "allocatePooled" : "allocate", For);
  // The name is for the runtime's reports, and for needs that have no pointer.
  // A macro's parameter is none.
  const std::vector<Spelling> &Arguments = Text.Arguments;
  const std::string Name = targetOf(Facts, Made.Object);
  if (!spellerOf(At, Text).Unit.IsC && Text.Callee && Arguments.back() &&
      Text.Callee.In != Spelling::MacroBody &&
      Prog.text(Text.Callee.Range).ends_with("MallocManaged") &&
      Arguments.back().In == Text.Callee.In &&
      Name.find_first_of("\"\\\n") == std::string::npos)
    Out.Names[Made.Object] = Name;
}

/// Comes after the host's needs, which settle the names.
static void writeNames(RewriteContext &Out) {
  for (const auto &[Buffer, Name] : Out.Names)
    Out.Edits.wrap(Out.Facts.Allocations.at(Buffer)
                       .Operation->text()
                       ->Arguments.back()
                       .Range,
                   "", ", \"" + Name + '"', setOf(Buffer));
}

void TrackedWriter::writeEvent(const Site &At, const Event &E) {
  const BufferSet Recorded = Out.Recorded & Buffers;
  if (E.K == Event::ResetDevice && Prog.Functions[At.In].isEditable())
    rename(At, E.Text, "deviceReset", Buffers);
  else if (E.K == Event::BeginCapture && E.Value)
    Out.fail(At, Buffers, "is in a program that captures into a given graph");
  else if (E.K == Event::BeginCapture)
    rename(At, E.Text, "streamBeginCapture", Buffers);
  else if (E.K == Event::LaunchGraph && !Recorded.empty())
    rename(At, E.Text, "graphLaunch", Recorded);
  else if (E.K == Event::InstantiateGraph && !Recorded.empty())
    rename(At, E.Text,
           E.Text.Callee && Prog.text(E.Text.Callee.Range).ends_with("Flags")
               ? "graphInstantiateWithFlags"
               : "graphInstantiate",
           Recorded);
}

void TrackedWriter::writeTransfer(const Site &At, const Transfer &T,
                                  const BufferSet &For) {
  if (const StringRef DropIn = dropInFor(T); !DropIn.empty()) {
    // hipMemcpyHtoD and its kin take no kind after the size.
    if (T.Direction && T.KindArgument == NoId) {
      const Spelling &Size = T.Text.Arguments[2];
      if (!Size || Size.In != T.Text.Callee.In)
        return Out.fail(At, For,
                        "is copied in a direction that cannot be restated");
      Out.Edits.wrap(Size.Range, "",
                     ", " + api::spell(T.Text.From, "MemcpyDefault"), For);
    }
    return rename(At, T.Text, DropIn, For);
  }
  if (T.Name.empty())
    return;
  if (!setDirection(Prog, T, "Default", For, Out.Edits))
    Out.fail(At, For, "is copied in a direction that cannot be restated");
  const bool HasHostEnd = any_of(T.Operands, [&](const Operand &End) {
    return Facts.Pointers.spaceOf(End.Pointer) == Memory::Host;
  });
  auto Checked = [&](const std::string &Call) {
    includeRuntime(T.Text.Whole.Range.File, For, Out.Edits);
    return runtimeName(Prog, Prog.Functions[At.In], "check") + '(' + Call +
           ");";
  };
  if (waitsIfManaged(T) && !HasHostEnd && mayObserveWaits(Facts, Buffers) &&
      !keepWait(Facts, At, For, Checked, Out.Edits))
    Out.fail(At, For, "is copied inside a macro by a call that also waits");
}

/// Whether Earlier constructs the one argument of Work that has any buffers.
/// That is done before the runtime sees the argument.
bool TrackedWriter::makesSoleArgument(const Op &Earlier, const Op &Work) const {
  const PointsTo &Pointers = Facts.Pointers;
  const auto *Called = Earlier.as<Call>();
  return Called && !Called->Arguments.empty() && Work.as<Launch>() &&
         all_of(Work.operands(),
                [&](const Operand &Given) {
                  return (Given.Pointer == Called->Arguments.back()) !=
                         Pointers
                             .buffersIn(Pointers.reachable(
                                 Pointers.targets(Given.Pointer)))
                             .empty();
                }) &&
         is_contained(Work.call()->Arguments, Called->Arguments.back());
}

/// Whether the arguments of the launch at Work may be evaluated before what
/// stands between its `<<<` and `>>>`.
static bool hasInertSettings(Analysis &Facts, const Site &Work) {
  const Launch &L = *Work.Operation->as<Launch>();
  const ArrayRef<Op> Earlier(Work.Statement->Ops.data(), Work.Operation);
  const ModSet Changed = Facts.Mods.in(Earlier);
  auto IsKept = [&](const Expr *E) {
    return Facts.Mods.isInvariant(E, Changed);
  };
  auto IsCall = [&](const Op &O) {
    return O.as<Call>() && Work.Operation->Loc < O.Loc &&
           O.Loc < L.Kernel.Spelled.front().Range.begin();
  };
  return none_of(Earlier, IsCall) && all_of(Work.Statement->Inputs, IsKept) &&
         all_of(L.Grid, IsKept) && all_of(L.Block, IsKept) &&
         (L.On.IsDefault || IsKept(L.On.Value));
}

/// Whether O destroys a std::string, which no program can see.
static bool destroysString(const Program &Prog, const Op &O) {
  if (const auto *Happened = O.as<Event>())
    return Happened->Name == "std::basic_string<char>::~basic_string";
  const auto *Called = O.as<Call>();
  return Called && Called->Callee->K == Expr::Function &&
         Prog.Symbols[Called->Callee->Id].IsLibrary &&
         Prog.Symbols[Called->Callee->Id].Name == "~allocator";
}

/// If Earlier is part of a number that a launch takes, as in `k<<<1, 1>>>(p,
/// p->sizes["x"])`, gives that argument a statement of its own. The order of
/// arguments is unspecified.
bool TrackedWriter::evaluateAhead(const Op &Earlier, const Site &Work,
                                  const BufferSet &For) {
  const auto *Launched = Work.Operation->as<Launch>();
  const Stmt &S = *Work.Statement;
  // The argument's temporaries would be destroyed before the launch.
  const bool EndsTemporary =
      !std::all_of(Work.Operation + 1, S.Ops.data() + S.Ops.size(),
                   [&](const Op &O) { return destroysString(Facts.Prog, O); });
  if (!Launched || &Earlier > Work.Operation || S.K != Stmt::Simple ||
      EndsTemporary || S.IsMacro || S.Text.In != Spelling::File ||
      Work.Operation->Loc != S.Text.Range.begin())
    return false;
  for (const auto [Text, Given] :
       zip(Launched->Kernel.Spelled, Launched->Operands)) {
    if (!Text.Range.contains(Earlier.Loc) || Given.Text ||
        Text.In != Spelling::File || !hasInertSettings(Facts, Work))
      continue;
    std::string &Name = Saved[Text.Range];
    if (Name.empty())
      Name = unusedName(Facts, "argument", SavedNames);
    Out.Edits.insertJustBefore(
        S, "auto " + Name + " = " + Out.text(Text.Range) + ';', For);
    Out.Edits.replace(Text.Range, Name, For);
    Out.Edits.noteDropped(Text.Range, For);
    Out.Edits.noteRepeated(Text.Range);
    return true;
  }
  return false;
}

/// The runtime takes a launch to last until its statement ends. A write whose
/// need is served before the statement's device work would be lost.
void TrackedWriter::checkStatement(const Site &At) {
  const BufferSet Device =
      buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Device) & Buffers;
  if (Device.empty())
    return;
  for (const Op &Other : At.Statement->Ops) {
    if (&Other < At.Operation && makesSoleArgument(Other, *At.Operation))
      continue;
    const auto *Direct = Other.as<Access>();
    const bool IsSequenced = Direct && Direct->IsSequenced && Direct->Object;
    for (const BufferUse &U : Facts.Uses.of(Other))
      if (&Other != At.Operation && U.K == BufferUse::Touch &&
          (At.Operation->as<Launch>() || At.Operation->as<LibraryCall>()
               ? writes(U.How) || &Other > At.Operation
               : writes(U.How) && U.IsUnserved && !IsSequenced) &&
          U.Buffers.intersects(Device) &&
          !evaluateAhead(Other, At, U.Buffers & Device))
        Out.fail(At, U.Buffers & Device,
                 "is used by the host in a statement that also gives it to the "
                 "device");
  }
}

void TrackedWriter::run() {
  for (const Site &At : Facts.Sites)
    if (const CallText *Text = At.Operation->text();
        Text && Text->Callee && Prog.Functions[At.In].Unit.IsC)
      CallsInC.try_emplace(Text->Callee.Range, At.In);
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    if (const auto *Happened = O.as<Event>()) {
      writeEvent(At, *Happened);
      continue;
    }
    const BufferSet For =
        buffersOtherThan(Facts.Uses.of(O), BufferUse::Touch) & Buffers;
    if (For.empty() || !isHostCall(Prog, At))
      continue;
    checkStatement(At);
    if (const auto *Allocated = O.as<Allocate>())
      writeAllocation(At, *Allocated, For);
    else if (const auto *Freed = O.as<Free>();
             Freed && !Freed->Text.Arguments.empty())
      rename(At, Freed->Text, "release", For);
    else if (const auto *Moved = O.as<Transfer>())
      writeTransfer(At, *Moved, For);
  }
}

void writeTracked(RewriteContext &Out, bool UsesPool) {
  if (Out.Buffers.empty())
    return;
  Out.Failed.merge(findPointersBeforeStart(Out.Facts, Out.Buffers));
  nameMirrors(Out);
  TrackedWriter(Out, UsesPool).run();
  writeDeviceUses(Out);
  writeIterators(Out);
  writeLambdas(Out);
  writeMarkers(Out);
  writeHostNeeds(Out);
  writeDerivedPointers(Out);
  writeMirrors(Out);
  writeNames(Out);
}

} // namespace memshift::to_explicit
