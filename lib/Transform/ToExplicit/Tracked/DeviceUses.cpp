//===- DeviceUses.cpp - Arguments that go to the device -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/Layout.h"
#include "Transform/ToExplicit/Text.h"
#include "Transform/ToExplicit/Tracked/RewriteContext.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

/// The buffers that the host may touch after the device has used them. None if
/// another rewrite may have given their names to buffers of its own.
static BufferSet findRevisited(Analysis &Facts, const DeepCopies &Given) {
  if (is_contained(map_range(Facts.Pointers.roots(), std::mem_fn(&Root::K)),
                   Root::External) ||
      any_of(Facts.Sites, [](const Site &At) {
        const auto *Made = At.Operation->as<Allocate>();
        return Made && Made->Name.starts_with("memshift::allocate");
      }))
    return {};
  // One more download of a table of pointers is not worth a word.
  BufferSet Tables;
  for (const BufferId Buffer : make_first_range(Given.Held))
    Tables.set(Buffer);
  BufferSet Found;
  for (const Function &F : Facts.Prog.Functions)
    if (F.takesHostAcquires())
      forEachStmt(F.Body, [&](const Stmt &S) {
        BufferSet Sent;
        if (S.isLoop())
          Sent = buffersOf(Facts.Uses.all(S), BufferUse::Device);
        for (const Stmt &Child : S.Children) {
          Found |= Sent & buffersOf(Facts.Uses.all(Child), BufferUse::Touch);
          Sent |= buffersOf(Facts.Uses.all(Child), BufferUse::Device) - Tables;
        }
      });
  return Found;
}

namespace {

class ArgumentWriter {
public:
  explicit ArgumentWriter(RewriteContext &Out)
      : Out(Out), Facts(Out.Facts), Prog(Out.Prog) {
    for (const ArgumentClosure &Value : Out.Given.Closures)
      Deep[Value.Given] = &Value;
  }

  void run();

private:
  /// The edits of all that share one text must agree.
  struct Wrapped {
    DeviceNeed Need;
    const Function *In = nullptr;
    BufferSet For;
    Operand::Passing Way = Operand::Direct;
    bool IsConverted = false;
    /// Whether its text can be evaluated again.
    bool IsPure = false;
    /// The record to make of it, which the runtime would not see otherwise.
    std::string Type;
    /// The writes that Need allows for are in arms that are never taken.
    bool OnlyReads = false;
    /// What each body that has the text needs for itself.
    SmallVector<std::pair<const Function *, DeviceNeed>, 1> ByBody;
  };

  std::set<std::string> namesOnlyRead(const ArgumentClosure &Value) const;
  /// What one argument needs as a whole. For is empty if that is nothing.
  Wrapped needOf(const Site &At, unsigned Index, const Spelling &Where);
  std::string streamOf(const Site &At, const Spelling &Where,
                       const BufferSet &For);
  bool mayChangeStream(const Site &At) const;
  void checkSwitches(const Site &At, Location From, const BufferSet &For);
  void add(const Site &At, Span Where, const Wrapped &Argument);
  bool writeChoice(Span Where, const Wrapped &Argument);
  void translate(const Site &At, unsigned Index);
  void writeArray(const Site &At, const Launch &L);
  void writeDescriptor(const Site &At, const Operand &Given);
  bool onlyLaunches(const Stmt &S, const BufferSet &For) const;
  void writeVariable(const ArgumentClosure &Value);
  void writeResult(const Site &At, const LibraryCall &Work);

  RewriteContext &Out;
  Analysis &Facts;
  const Program &Prog;
  DenseMap<const Operand *, const ArgumentClosure *> Deep;
  std::map<Span, Wrapped> Wraps;
  /// Those that are worth naming, if a kernel leaves them valid on the host.
  const BufferSet Revisited = findRevisited(Facts, Out.Given);
  MayExecute Switches{
      Facts.Pointers, [this](const Op &O) {
        return (Facts.SwitchesDevice && O.is(Event::SetDevice)) ||
               O.is(Event::ResetDevice) || O.is(Event::BeginCapture) ||
               O.is(Event::EndCapture);
      }};
};

} // namespace

static bool canRepeat(StringRef Text) {
  return Text.find_first_of("(+-{=") == StringRef::npos;
}

/// The operations of its statement that come before At's.
static ArrayRef<Op> earlierOps(const Site &At) {
  return {At.Statement->Ops.data(), At.Operation};
}

/// Whether the stream's text may have another value in the need than in the
/// work, as in `k<<<g, b, 0, streams[i]>>>(i++, p)`.
bool ArgumentWriter::mayChangeStream(const Site &At) const {
  const ModSet Earlier = Facts.Mods.in(earlierOps(At));
  // What an accessor such as `pool.current()` reads is not known here.
  return !changesOnlyTemporaries(Facts, Earlier) &&
         !Facts.Mods.isInvariant(At.Operation->stream()->Value, Earlier);
}

/// A need is for the device that is current, and the capture that is open, when
/// it runs. It may do so before all that its statement has from From on.
void ArgumentWriter::checkSwitches(const Site &At, Location From,
                                   const BufferSet &For) {
  for (const Op &O : earlierOps(At))
    if (!(O.Loc && O.Loc.File == From.File && O.Loc < From) && Switches.in(O))
      Out.fail(At, For,
               "goes to the device in a statement that also sets the device, "
               "or begins or ends a capture");
}

std::string ArgumentWriter::streamOf(const Site &At, const Spelling &Where,
                                     const BufferSet &For) {
  const Stream &On = *At.Operation->stream();
  if (On.IsDefault)
    return "";
  // A need before the statement is not behind the test of `q ? k<<<...,
  // q->s>>>`, nor behind the other statements of a macro.
  const Stmt *Around = statementAround(Facts, *At.Statement);
  const bool IsSpeculative =
      Around && Where.Range == Around->Text.Range &&
      (At.Operation->IsConditional || Around != At.Statement);
  if (On.Text && !IsSpeculative && !mayChangeStream(At) &&
      (On.Text.In == Spelling::MacroBody) == (Where.In == Spelling::MacroBody))
    return Out.text(On.Text.Range);
  Out.fail(At, For & Out.Recorded,
           "is used on a stream that may be captured, and cannot be named");
  return AnyStream.str();
}

std::set<std::string>
ArgumentWriter::namesOnlyRead(const ArgumentClosure &Value) const {
  std::set<std::string> Found;
  for (const BufferId Buffer : Value.Buffers &Revisited)
    if (Out.Names.contains(Buffer))
      Found.insert(Out.Names.at(Buffer));
  for (const BufferId Buffer : Value.Written)
    if (Out.Names.contains(Buffer))
      Found.erase(Out.Names.at(Buffer));
  return Found;
}

ArgumentWriter::Wrapped ArgumentWriter::needOf(const Site &At, unsigned Index,
                                               const Spelling &Where) {
  const Op &O = *At.Operation;
  const Operand &Given = O.operands()[Index];
  const ArgumentClosure *Value = Deep.lookup(&Given);
  Wrapped Found{
      .In = &Prog.Functions[At.In],
      .For = (Value ? Value->Buffers : Facts.Pointers.buffers(Given.Pointer)) &
             Out.Buffers,
      .Way = Given.Way};
  if (Found.For.empty())
    return Found;
  // What stands between `<<<` and `>>>` is evaluated before the arguments.
  const Spelling &First = O.operands().front().Text;
  const bool HasChevrons = O.as<Launch>() && !O.as<Launch>()->IsByArray &&
                           !O.as<Launch>()->IsFunctor;
  checkSwitches(At, HasChevrons && First ? First.Range.begin() : O.Loc,
                Found.For);
  std::string Stream = streamOf(At, Where, Found.For);
  if (Value)
    Found.Need = DeviceNeed::of(*Value, std::move(Stream));
  else
    Found.Need = {O.as<Launch>() ? Facts.Uses.ofArgument(O, Index).How
                                 : Given.How,
                  std::move(Stream)};
  if (Value)
    Found.Need.OnlyRead = namesOnlyRead(*Value);
  // The deep calls take any type, as the pattern of a pack needs.
  Found.Need.IsDeep |= isPackPattern(Prog, Given.Text);
  if (Value && Found.In->Unit.IsC)
    Out.fail(At, Found.For, "is reached through other memory from a C file");
  if (Given.IsImplicit)
    Found.Type = Prog.Types[Given.Type].Name;
  Found.IsPure = Given.Text && !Given.IsImplicit &&
                 !isPackPattern(Prog, Given.Text) &&
                 canRepeat(Prog.text(Given.Text.Range));
  return Found;
}

void ArgumentWriter::add(const Site &At, Span Where, const Wrapped &Argument) {
  const auto [Entry, IsNew] = Wraps.try_emplace(Where, Argument);
  if (Entry->second.Type != Argument.Type)
    Out.fail(At, Argument.For,
             "becomes another type in each instantiation of this launch");
  Entry->second.Need.join(Argument.Need);
  Entry->second.For |= Argument.For;
  DeviceNeed &Own =
      Entry->second.ByBody.emplace_back(Argument.In, Argument.Need).second;
  if (Argument.OnlyReads)
    Own.How = std::min(Own.How, Mode::Read);
}

/// Where a template's argument tells the instantiations that only read from
/// those that write, writes `(!Writes ? in(p) : inout(p))`.
bool ArgumentWriter::writeChoice(Span Where, const Wrapped &Argument) {
  const DeviceNeed &Joined = Argument.Need;
  if (!writes(Joined.How) || Joined.IsDeep || Argument.IsConverted ||
      Argument.Way != Operand::Direct || !canRepeat(Prog.text(Where)) ||
      Facts.areSmall(Argument.For) ||
      !Argument.For.intersects(Facts.TouchedByHost))
    return false;
  for (size_t Index = 0; Index < Argument.In->ArgumentTests.size(); ++Index) {
    // The readers come first.
    std::array<std::set<std::string>, 2> Tests;
    std::array<DeviceNeed, 2> Needs;
    for (DeviceNeed &Need : Needs)
      Need.Stream = Joined.Stream;
    for (const auto &[Body, Need] : Argument.ByBody) {
      const std::vector<std::string> &Own = Body->ArgumentTests;
      Tests[writes(Need.How)].insert(Index < Own.size() ? Own[Index] : "");
      Needs[writes(Need.How)].join(Need);
    }
    if (Tests[0].empty() || Tests[1].empty() || Tests[0].contains("") ||
        set_intersects(Tests[0], Tests[1]))
      continue;
    const auto [Open, Close] = Needs[0].around(Prog, *Argument.In, "");
    Out.Edits.wrap(Where, '(' + join(Tests[0], " || ") + " ? " + Open,
                   Close + " : " +
                       Needs[1].call(Prog, *Argument.In, Out.text(Where)) + ')',
                   Argument.For);
    return true;
  }
  return false;
}

void ArgumentWriter::translate(const Site &At, unsigned Index) {
  const Operand &Given = At.Operation->operands()[Index];
  const StringRef Shared =
      "goes to the device through a macro that also uses it in another way";
  const auto Bases = basesOf(Given.Pointer);
  // The pointer that an argument is an offset from is sure to be in its buffer.
  if (Deep.contains(&Given) || isPackPattern(Prog, Given.Text) ||
      any_of(Bases, [&](const Expr *Base) {
        const VariableId Var = Base->loadedVariable();
        return (Base->K == Expr::Address && Out.Buffers.test(Base->Id)) ||
               (Var != NoId && Prog.Variables[Var].Name == "this");
      })) {
    const Wrapped Whole = needOf(At, Index, Given.Text);
    if (Whole.For.empty())
      return;
    if (!Given.Text || !all_of(Bases, [&](const Expr *Base) {
          return !Base->Where || servesOnlyDevice(Facts, Base);
        }))
      return Out.fail(At, Whole.For, Shared);
    return add(At, Given.Text.Range, Whole);
  }
  for (const Expr *Base : Bases) {
    if (!Facts.Pointers.buffers(Base).intersects(Out.Buffers))
      continue;
    Wrapped Part = needOf(At, Index, Base->Where);
    Part.For &= Facts.Pointers.buffers(Base);
    Part.Way =
        Base->has(Expr::IsReference) ? Operand::Referred : Operand::Direct;
    Part.IsConverted = Base->has(Expr::IsConverted);
    Part.Need.Part = Out.Ranges.Texts.lookup(&Given);
    Part.OnlyReads = Out.Ranges.OnlyRead.contains(&Given);
    if (servesOnlyDevice(Facts, Base))
      add(At, Base->Where.Range, Part);
    else
      Out.fail(At, Part.For, Shared);
  }
}

/// The array holds the addresses of the host's pointers, so another is made.
void ArgumentWriter::writeArray(const Site &At, const Launch &L) {
  const Function &F = Prog.Functions[At.In];
  BufferSet For;
  SmallVector<std::string> Items;
  bool CanRepeat = L.Array && L.Array.In != Spelling::MacroBody && !F.Unit.IsC;
  for (const auto [Index, Given] : enumerate(L.Operands)) {
    const Wrapped Argument = needOf(At, Index, L.Array);
    For |= Argument.For;
    CanRepeat &= Given.Text && Given.Text.In != Spelling::MacroBody;
    if (!CanRepeat)
      continue;
    const std::string Text = Out.text(Given.Text.Range);
    Items.push_back(Argument.For.empty() ? Text
                                         : Argument.Need.call(Prog, F, Text));
    CanRepeat = none_of(Facts.localsOf(At.In), [&](VariableId Id) {
      const Variable &V = Prog.Variables[Id];
      return V.Scope.contains(L.Array.Range.begin()) &&
             Given.Text.Range.begin() < V.Loc &&
             findWord(Text, V.Name) != StringRef::npos;
    });
  }
  if (For.empty())
    return;
  if (!CanRepeat)
    return Out.fail(At, For,
                    "reaches a kernel through an array of arguments that "
                    "cannot be written out at the launch");
  Out.Edits.replace(
      L.Array.Range,
      runtimeName(Prog, F, "arguments") + '(' + join(Items, ", ") + ')', For);
  Out.Edits.noteDropped(L.Array.Range, For);
  for (const Operand &Given : L.Operands)
    Out.Edits.noteRepeated(Given.Text.Range);
  includeRuntime(L.Array.Range.File, For, Out.Edits);
}

void ArgumentWriter::writeDescriptor(const Site &At, const Operand &Given) {
  const Function &F = Prog.Functions[At.In];
  const BufferSet For = Facts.Pointers.buffers(Given.Pointer) & Out.Buffers;
  if (For.empty() ||
      (Given.Way == Operand::Described && Given.How == Mode::None))
    return;
  if (!Given.Text || Given.Text.In == Spelling::MacroBody || F.Unit.IsC)
    return Out.fail(At, For,
                    "is kept by a descriptor that cannot be named here");
  includeRuntime(Given.Text.Range.File, For, Out.Edits);
  if (Given.Way == Operand::Described)
    return Out.Edits.wrap(
        Given.Text.Range,
        runtimeName(Prog, F, writes(Given.How) ? "inoutKept" : "inKept") + '(',
        (", " + AnyStream + ")").str(), For);
  for (const Expr *Base : basesOf(Given.Pointer))
    if (!Facts.Pointers.buffers(Base).intersects(For))
      continue;
    else if (servesOnlyDevice(Facts, Base) && !Base->has(Expr::IsReference))
      Out.Edits.wrap(Base->Where.Range,
                     runtimeName(Prog, F, "kept") +
                         (Base->has(Expr::IsConverted) ? "(+" : "("),
                     ", " + Out.text(Given.Text.Range) + ')', For);
    else
      Out.fail(At, For,
               "is kept by a descriptor in a way that cannot be edited");
}

/// Whether a need before the macro call S still holds at each launch in it.
bool ArgumentWriter::onlyLaunches(const Stmt &S, const BufferSet &For) const {
  return !S.IsParallel && !mayEnter(S) && !Switches.in(S) &&
         !anyStmt(S, [&](const Stmt &Part) {
           return any_of(Part.Ops, [&](const Op &O) {
             return any_of(Facts.Uses.of(O), [&](const BufferUse &U) {
               return U.Buffers.intersects(For) &&
                      (!O.as<Launch>() || U.K != BufferUse::Device);
             });
           });
         });
}

/// A kernel finds a __managed__ variable by its name, so the need has no
/// argument to go around.
void ArgumentWriter::writeVariable(const ArgumentClosure &Value) {
  const auto Mirror = Out.Mirrors.find(Value.Variable);
  if (Mirror == Out.Mirrors.end())
    return;
  const Site &At = Value.At;
  const Function &F = Prog.Functions[At.In];
  const BufferSet For = Value.Buffers & Out.Buffers;
  const Stmt *Around = statementAround(Facts, *At.Statement);
  if (!Around || !F.isEditable() ||
      (Around != At.Statement && !onlyLaunches(*Around, For)))
    return Out.fail(At, For,
                    "is used by a launch that no statement can be put before");
  const Stmt &S = *Around;
  checkSwitches(At, S.Text.Range.begin(), For);
  const std::string Pointer =
      (Prog.Variables[Value.Variable].IsArray ? "" : "&") + Mirror->second;
  Out.Edits.insertJustBefore(
      S,
      DeviceNeed::of(Value, streamOf(At, S.Text, For)).call(Prog, F, Pointer) +
          ';',
      For);
  includeRuntime(S.Text.Range.File, For, Out.Edits);
  Out.Announced.emplace_back(At, For);
}

void ArgumentWriter::writeResult(const Site &At, const LibraryCall &Work) {
  const BufferSet For =
      buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Device) & Out.Buffers;
  if (Work.Returning && !For.empty())
    Out.Edits.wrap(Work.Returning.Range,
                   runtimeName(Prog, Prog.Functions[At.In], "hostAddress") +
                       '(',
                   ")", For);
}

void ArgumentWriter::run() {
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    const auto *Launched = O.as<Launch>();
    const auto *Moved = O.as<Transfer>();
    if (!Prog.Functions[At.In].isEditable() ||
        (Moved && (Moved->Name.empty() || !dropInFor(*Moved).empty())))
      continue;
    if (Launched && Launched->IsByArray) {
      writeArray(At, *Launched);
      continue;
    }
    for (const auto [Index, Given] : enumerate(O.operands()))
      if (Given.Way == Operand::Kept || Given.Way == Operand::Described)
        writeDescriptor(At, Given);
      else
        translate(At, Index);
    if (const auto *Work = O.as<LibraryCall>())
      writeResult(At, *Work);
  }
  // The runtime trusts no link once it is told that a kernel will store some.
  for (const bool StoresPointers : {false, true})
    for (const ArgumentClosure &Value : Out.Given.Closures)
      if (Value.Variable != NoId && Value.StoresPointers == StoresPointers)
        writeVariable(Value);

  // One instantiation may need all of an argument, and another a part of it.
  for (auto &[Outer, Whole] : Wraps)
    for (auto &[Inner, Part] : Wraps)
      if (Whole.Need.IsDeep && Inner != Outer && !Part.Need.IsDeep &&
          Outer.contains(Inner.begin()) && Inner.End <= Outer.End) {
        Whole.Need.join(Part.Need);
        Whole.For |= std::exchange(Part.For, {});
      }
  for (const auto &[Where, Argument] : Wraps) {
    if (Argument.For.empty())
      continue;
    includeRuntime(Where.File, Argument.For, Out.Edits);
    if (writeChoice(Where, Argument))
      continue;
    const auto [Open, Close] = Argument.Need.around(
        Prog, *Argument.In, Argument.IsPure ? Out.text(Where) : "");
    // A unary plus turns an object into the pointer that it converts to.
    if (Argument.Way == Operand::Referred)
      Out.Edits.wrap(Where, "(*" + Open + '&', Close + ')', Argument.For);
    else if (!Argument.Type.empty() && Prog.text(Where).starts_with("{"))
      Out.Edits.wrap(Where, Open + Argument.Type, Close, Argument.For);
    else if (!Argument.Type.empty())
      Out.Edits.wrap(Where, Open + Argument.Type + '(', ')' + Close,
                     Argument.For);
    else
      Out.Edits.wrap(Where, Open + (Argument.IsConverted ? "+" : ""), Close,
                     Argument.For);
  }
}

void writeDeviceUses(RewriteContext &Out) { ArgumentWriter(Out).run(); }

} // namespace memshift::to_explicit
