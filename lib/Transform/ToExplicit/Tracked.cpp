//===- Tracked.cpp - Calls that let the runtime decide --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Tracked.h"
#include "Analysis/Placement.h"
#include "Transform/ToExplicit/Text.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace memshift::to_explicit {

namespace {

class TrackedWriter {
public:
  TrackedWriter(Analysis &Facts, const BufferSet &Buffers, EditSet &Edits)
      : Facts(Facts), Prog(Facts.Prog), Buffers(Buffers), Edits(Edits) {}

  Refusals run();

private:
  /// The edits of all that share one text must agree.
  struct DeviceUse {
    Mode How = Mode::None;
    std::string Stream;
    const Function *In = nullptr;
    const Expr *Pointer = nullptr;
    BufferSet For;
  };

  void rename(const Site &At, const CallText &Text, StringRef Name,
              const BufferSet &For);
  void translate(const Site &At, const Stream &On);
  void writeTransfer(const Site &At, const Transfer &T, const BufferSet &For);
  void checkStatement(const Site &At);
  bool mayPrecedeStart(const Polynomial &Offset, const Expr *Base) const;
  void checkOffsets(const Site &At);
  void write(const HostNeed &Need);
  void write(const InlineNeed &Need);
  void fail(const Site &At, const BufferSet &For, StringRef Reason) {
    refuse(Failed, For, "cannot-edit",
           {Facts.Pointers.locate(At), Reason.str()});
  }

  Analysis &Facts;
  const Program &Prog;
  const BufferSet &Buffers;
  EditSet &Edits;
  std::map<Span, DeviceUse> DeviceUses;
  Refusals Failed;
};

} // namespace

void TrackedWriter::rename(const Site &At, const CallText &Text, StringRef Name,
                           const BufferSet &For) {
  if (!Text.Callee)
    return fail(
        At, For,
        "is used by a call whose name is not spelled in the program's files");
  Edits.replace(Text.Callee.Range,
                runtimeName(Prog, Prog.Functions[At.In], Name), For);
  includeRuntime(Text.Callee.Range.File, For, Edits);
}

void TrackedWriter::translate(const Site &At, const Stream &On) {
  for (const Use &U : Facts.Uses.of(*At.Operation)) {
    const BufferSet For = U.Buffers & Buffers;
    if (For.empty())
      continue;
    if (!servesOnlyDevice(Facts, U.Root)) {
      fail(At, For,
           "goes to the device through a macro that also uses it in another "
           "way");
      continue;
    }
    const Spelling &Where = U.Root->Where;
    const bool CanRepeat = On.Text && (On.Text.In == Spelling::MacroBody) ==
                                          (Where.In == Spelling::MacroBody);
    const std::string Stream = On.IsDefault ? ""
                               : CanRepeat  ? Prog.text(On.Text.Range).str()
                                            : "memshift::anyStream";
    auto [Entry, IsNew] = DeviceUses.try_emplace(Where.Range);
    DeviceUse &Shared = Entry->second;
    Shared = {std::max(Shared.How, U.How),
              IsNew || Shared.Stream == Stream ? Stream : "memshift::anyStream",
              &Prog.Functions[At.In], U.Root, Shared.For | For};
  }
}

void TrackedWriter::writeTransfer(const Site &At, const Transfer &T,
                                  const BufferSet &For) {
  const StringRef DropIn = StringSwitch<StringRef>(T.Name)
                               .Case("Memcpy", "copy")
                               .Case("MemcpyAsync", "copyAsync")
                               .Case("Memset", "fill")
                               .Case("MemsetAsync", "fillAsync")
                               .Default("");
  if (!DropIn.empty())
    return rename(At, T.Text, DropIn, For);
  if (T.Name.empty())
    return;
  translate(At, T.On);
  if (!setDirection(Prog, T, "Default", For, Edits))
    fail(At, For, "is copied in a direction that cannot be restated");
}

/// The runtime takes a launch to last until its statement ends. A write whose
/// need is served before the statement's device work would be lost.
void TrackedWriter::checkStatement(const Site &At) {
  const BufferSet Device =
      buffersOf(Facts.Uses.of(*At.Operation), Use::Device) & Buffers;
  if (Device.empty())
    return;
  for (const Op &Other : At.Statement->Ops) {
    const auto *Direct = Other.as<Access>();
    const bool IsSequenced = Direct && Direct->IsSequenced && Direct->Object;
    for (const Use &U : Facts.Uses.of(Other))
      if (&Other != At.Operation && U.K == Use::Touch &&
          (At.Operation->as<Launch>()
               ? writes(U.How) || &Other > At.Operation
               : writes(U.How) && U.IsUnserved && !IsSequenced))
        fail(At, U.Buffers & Device,
             "is used by the host in a statement that also gives it to the "
             "device");
  }
}

/// `i - 1` and `(i - 1) * w` are taken to lie inside, and so is `n - k` for a
/// buffer of n.
bool TrackedWriter::mayPrecedeStart(const Polynomial &Offset,
                                    const Expr *Base) const {
  if (const std::optional<int64_t> Value = Offset.constant())
    return *Value < 0;
  const bool SubtractsName = any_of(Offset.terms(), [&](const auto &Taken) {
    return Taken.second < 0 && !Taken.first.empty() &&
           none_of(
               Offset.terms(),
               [&](const auto &Added) {
                 return Added.second > 0 &&
                        std::ranges::includes(Added.first, Taken.first);
               });
  });
  for (const BufferId Buffer : Facts.Pointers.buffers(Base) & Buffers) {
    const std::optional<Polynomial> Bytes = Polynomial::of(
        Facts.Allocations.at(Buffer).Operation->as<Allocate>()->Bytes);
    const Polynomial FromEnd = Offset * int64_t(Base->Size) - Bytes.value_or(0);
    if (SubtractsName &&
        (!Bytes || FromEnd.terms().size() >= Offset.terms().size()))
      return true;
  }
  return false;
}

/// The runtime finds a buffer by a pointer into it, and `p - 1` is not one.
void TrackedWriter::checkOffsets(const Site &At) {
  const Op &O = *At.Operation;
  if (!O.as<Assign>() && !O.as<Call>())
    return;
  const auto Operands = O.pointers();
  for (const Expr *Base : drop_begin(Operands)) {
    if (Base->has(Expr::IsReference))
      continue;
    Polynomial Offset;
    for (; Base->K == Expr::Cast || Base->K == Expr::Index; Base = Base->base())
      if (Base->K == Expr::Index)
        Offset = Offset + Polynomial::of(Base->Operands[1]).value_or(0);
    if (Base->K == Expr::Load && mayPrecedeStart(Offset, Base) &&
        !Facts.mayBeOffset(Base))
      refuse(Failed, Facts.Pointers.buffers(Base) & Buffers, "not-modelled",
             {Facts.Pointers.locate(At),
              "is used through a pointer that may lie before its start"});
  }
}

/// A unary plus turns an object into the pointer that it converts to.
static std::string opening(const Expr *Pointer) {
  return Pointer->has(Expr::IsConverted) ? "(+" : "(";
}

static StringRef needName(Mode How) {
  if (How == Mode::Overwrite)
    return "hostOverwrite";
  return writes(How) ? "hostWrite" : "hostRead";
}

void TrackedWriter::write(const HostNeed &Need) {
  const Function &F = Prog.Functions[Need.In];
  const Use &U = Need.What;
  Namer Names(Facts, Need.In, Need.Before->Text.Range.begin());
  const std::string Pointer = *Names.pointer(U.Root);
  std::string Name = needName(U.How).str();
  std::string Arguments = Pointer;
  if (std::optional<Namer::RangeText> Part = Names.range(U)) {
    if (F.IsC && !Part->IsInBytes)
      for (std::string *Count : {&Part->First, &Part->Count})
        *Count = *Count == "0" ? *Count : inBytes(*Count, Pointer);
    if (F.IsC || Part->IsInBytes)
      Name += "Bytes";
    if (F.IsC || Part->First != "0")
      Arguments += ", " + Part->First;
    Arguments += ", " + Part->Count;
  }
  const std::string Guard = Names.guards().empty()
                                ? ""
                                : "if (" + join(Names.guards(), " && ") + ") ";
  Edits.insertBefore(
      *Need.Before, Guard + runtimeName(Prog, F, Name) + '(' + Arguments + ");",
      U.Buffers);
  includeRuntime(Need.Before->Text.Range.File, U.Buffers, Edits);
}

void TrackedWriter::write(const InlineNeed &Need) {
  const Function &F = Prog.Functions[Need.In];
  const Use &U = Need.What;
  std::string Name = needName(keepingOldBytes(U.How)).str();
  std::string Open = Need.IsObject ? "(&" : opening(U.Root);
  std::string Close = Need.IsOneObject ? ", 1)" : ")";
  std::string Cast;
  if (F.IsC) {
    // C has no templates to keep the type, and these do not evaluate the text.
    const std::string Text = Prog.text(Need.Around).str();
    Cast = "(__typeof__(" + (Need.IsObject ? '&' + Text : "&*(" + Text + ')') +
           "))";
    if (Need.IsOneObject) {
      Name += "Bytes";
      Close = ", 0, sizeof " + Text + ')';
    }
  }
  Open = (Need.IsObject ? "*" : "") + Cast + runtimeName(Prog, F, Name) + Open;
  if ((Need.IsObject || F.IsC) && bindsTighterThanPrefix(Prog, Need.Around)) {
    Open.insert(0, "(");
    Close += ')';
  }
  Edits.wrap(Need.Around, Open, Close, U.Buffers);
  includeRuntime(Need.Around.File, U.Buffers, Edits);
}

Refusals TrackedWriter::run() {
  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    if (O.is(Event::ResetDevice) && Prog.Functions[At.In].isEditable())
      rename(At, O.as<Event>()->Text, "deviceReset", Buffers);
    checkOffsets(At);
    const BufferSet For =
        buffersOtherThan(Facts.Uses.of(O), Use::Touch) & Buffers;
    if (For.empty() || !Prog.Functions[At.In].isEditable())
      continue;
    checkStatement(At);
    if (const auto *Allocated = O.as<Allocate>())
      rename(At, Allocated->Text, "allocate", For);
    else if (const auto *Freed = O.as<Free>();
             Freed && !Freed->Text.Arguments.empty())
      rename(At, Freed->Text, "release", For);
    else if (const auto *Launched = O.as<Launch>())
      translate(At, Launched->On);
    else if (const auto *Moved = O.as<Transfer>())
      writeTransfer(At, *Moved, For);
  }

  for (const auto &[Where, Shared] : DeviceUses) {
    const StringRef Name = Shared.How == Mode::None ? "address"
                           : writes(Shared.How)     ? "inout"
                                                    : "in";
    const bool TakesStream =
        !Shared.Stream.empty() && Shared.How != Mode::None && !Shared.In->IsC;
    const std::string Call = runtimeName(Prog, *Shared.In, Name);
    const std::string Close = TakesStream ? ", " + Shared.Stream + ')' : ")";
    if (Shared.Pointer->has(Expr::IsReference))
      Edits.wrap(Where, "(*" + Call + "(&", Close + ')', Shared.For);
    else
      Edits.wrap(Where, Call + opening(Shared.Pointer), Close, Shared.For);
    includeRuntime(Where.File, Shared.For, Edits);
  }

  const Placement Placed = placeHostNeeds(Facts, Buffers);
  for (const HostNeed &Need : Placed.Needs)
    write(Need);
  for (const InlineNeed &Need : Placed.InlineNeeds)
    write(Need);
  for (const auto &[For, Why] : Placed.Failures)
    refuse(Failed, For, "cannot-edit", Why);
  return std::move(Failed);
}

Refusals writeTracked(Analysis &Facts, const BufferSet &Buffers,
                      EditSet &Edits) {
  return Buffers.empty() ? Refusals()
                         : TrackedWriter(Facts, Buffers, Edits).run();
}

} // namespace memshift::to_explicit
