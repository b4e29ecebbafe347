//===- Accesses.cpp - Subscripts that step rows in bytes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// `a[y * w + x]` becomes `row(a, pitch, y)[x]` if x is proved to lie in its
// row. If not, it becomes `at(a, pitch, w, y, x)`, which is right for any x,
// and a subscript that shows no row becomes `at(a, pitch, w, i)`.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Transform/Common/RuntimeText.h"
#include "Transform/Pitch/RewriteContext.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace memshift::pitch {
namespace {

/// From the best to the one that always holds.
enum class Form : uint8_t { Proved, Checked, Flat };

struct Reading {
  Form How = Form::Flat;
  Split Parts;
  /// Of the pointer that the step gives, as a value.
  std::optional<Polynomial> Column;
};

class AccessWriter {
public:
  explicit AccessWriter(RewriteContext &Out)
      : Out(Out), Facts(Out.Arrays.Facts), Prog(Facts.Prog),
        Steps(Out.Arrays.Steps) {}

  void run();

private:
  std::optional<Reading> read(const Subscript &Step);
  std::optional<std::string> name(ExprMaterializer &Names, const Polynomial &P,
                                  bool KeepSign = false);
  std::set<Span> findDenseSubscripts() const;
  bool walksDownColumn(const Subscript &Step, const Split &Parts);
  bool writeByRow(const Subscript &Step, const Reading &Read,
                  const BufferSet &For);
  void writeFlat(const Subscript &Step, const BufferSet &For);
  std::string rowPointer(const Subscript &Step, StringRef Base, StringRef Pitch,
                         StringRef Row, const BufferSet &For);

  RewriteContext &Out;
  Analysis &Facts;
  const Program &Prog;
  Subscripts &Steps;
  std::map<const Subscript *, Reading> Readings;
};

} // namespace

std::optional<Reading> AccessWriter::read(const Subscript &Step) {
  const std::optional<Polynomial> Width =
      Out.Arrays.widthOf(Step.Buffers, Step.Origin);
  const std::optional<Polynomial> Index =
      Polynomial::of(Step.Node->Operands[1]);
  const std::optional<Polynomial> Start =
      Step.Previous ? Readings[Step.Previous].Column : Polynomial();
  if (Index && Width &&
      !Out.Arrays.Builds.affectsSubscript(Step.When.At.In,
                                          Step.Node->Where.Range) &&
      all_of(membersOf(Step.Buffers & Out.Pitched), [&](BufferId Buffer) {
        return Out.Arrays.stepsWholeRows(Step, Buffer);
      }))
    return Reading{Form::Proved, {*Index, 0, *Width}, 0};
  if (any_of(membersOf(Step.Buffers & Out.Pitched), [&](BufferId Buffer) {
        return Out.Arrays.Of.at(Buffer).Element != Step.Node->Value;
      }))
    return std::nullopt;

  if (Out.Arrays.Builds.affectsSubscript(Step.When.At.In,
                                         Step.Node->Where.Range))
    return Step.Previous ? std::nullopt : std::optional(Reading());

  std::vector<Split> Ways =
      Width ? Out.Arrays.splits(Step, *Width) : std::vector<Split>();
  if (Index && Width)
    Ways.push_back({0, *Index, 0});
  for (const Split &Way : Ways) {
    const std::optional<Polynomial> Own = Steps.valueOf(Way.Column, Step.When);
    // A width is positive, or nothing was allocated.
    auto Holds = [&](Prover Known) {
      Known.assume(*Width - 1);
      Known.describeFacts();
      return Known.isBelow(*Start + *Own, *Width);
    };
    if (Own && Start && all_of(Step.Accesses, Holds))
      return Reading{Form::Proved, Way, *Start + *Own};
  }
  if (Step.Previous)
    return std::nullopt;
  // A prepared width makes a division cheaper than one that is shared.
  return Ways.size() > 1 && !Out.Beside.isPrepared(Step.Node->base())
             ? Reading{Form::Checked, Ways.front()}
             : Reading();
}

std::optional<std::string> AccessWriter::name(ExprMaterializer &Names,
                                              const Polynomial &P,
                                              bool KeepSign) {
  Out.noteNames(P);
  // What a pitched array holds is read through an edit of its own.
  const bool ReadsPitched = P.anyFactor([&](const Expr *Factor) {
    return anyPart(Factor, [&](const Expr *Part) {
      return Part->K == Expr::Load &&
             Facts.Pointers.buffers(Part->base()).intersects(Out.Pitched);
    });
  });
  return ReadsPitched ? std::nullopt : Names.integer(P, KeepSign);
}

std::string AccessWriter::rowPointer(const Subscript &Step, StringRef Base,
                                     StringRef Pitch, StringRef Row,
                                     const BufferSet &For) {
  if (Out.HasRuntime)
    return (Out.runtime("row", Step.When.At, For) + "(" + Base + ", " + Pitch +
            ", " + Row + ")")
        .str();
  const VariableId Var = Step.Node->base()->loadedVariable();
  const auto [Before, After] =
      (Var == NoId ? StringRef() : StringRef(Prog.Variables[Var].Declarator))
          .split('@');
  const bool IsSpelled =
      !Before.empty() && !Prog.Functions[Step.When.At.In].IsTemplate;
  const std::string Type =
      IsSpelled ? (Before + After).str() : ("decltype(&*" + Base + ")").str();
  const StringRef Bytes =
      IsSpelled && Before.starts_with("const ") ? "(const char *)" : "(char *)";
  return ("((" + Type + ")(" + Bytes + Base + " + " + asOperand(Row) + " * " +
          Pitch + "))")
      .str();
}

/// Whether the nearest loop changes the row and not the column.
bool AccessWriter::walksDownColumn(const Subscript &Step, const Split &Parts) {
  const auto Loops = Steps.loopsAround(Step.When.At);
  return !Loops.empty() && Out.Beside.isPrepared(Step.Node->base()) &&
         Steps.isSteady(Parts.Column, *Loops.front()) &&
         !Steps.isSteady(Parts.Row, *Loops.front());
}

bool AccessWriter::writeByRow(const Subscript &Step, const Reading &Read,
                              const BufferSet &For) {
  const Expr &Node = *Step.Node;
  const Site &At = Step.When.At;
  ExprMaterializer Names(Facts, At.In, Node.Where.Range.begin());
  const bool IsChecked = Read.How == Form::Checked;
  const auto Base =
      Node.base()->K == Expr::Load ? Names.pointer(Node.base()) : std::nullopt;
  const auto Row = name(Names, Read.Parts.Row, IsChecked);
  const auto Column =
      name(Names, Read.Parts.Column, /*KeepSign=*/IsChecked || Step.Previous);
  const auto Width = IsChecked ? name(Names, Read.Parts.Width) : "";
  if (!Base || !Row || !Column || !Width || (IsChecked && !Out.HasRuntime))
    return false;
  const std::string Pitch = Out.Beside.of(Node.base(), At, Shadowed::Pitch);
  const bool IsSubscript = Node.has(Expr::IsSubscript);
  std::string Text;
  if (IsChecked) {
    Text = Out.runtime("at", At, For) + '(' + *Base + ", " + Pitch + ", " +
           *Width + ", " + *Row + ", " + *Column + ')';
    Text = IsSubscript ? Text : "(&" + Text + ')';
  } else if (IsSubscript && walksDownColumn(Step, Read.Parts)) {
    Text = Out.runtime("column", At, For) + '(' + *Base + ", " + Pitch + ", " +
           *Column + ")[" + *Row + ']';
  } else {
    Text = rowPointer(Step, *Base, Pitch, *Row, For);
    if (IsSubscript)
      Text += '[' + *Column + ']';
    else if (*Column != "0")
      Text = '(' + Text + " + " + asOperand(*Column) + ')';
  }
  Out.Edits.replace(Node.Where.Range, Text, For);
  Out.Edits.noteDropped(Node.Where.Range, For);
  Out.Named.insert(basesOf(Node.base()->base()).front()->loadedVariable());
  Out.Named.insert(Node.base()->loadedVariable());
  return true;
}

void AccessWriter::writeFlat(const Subscript &Step, const BufferSet &For) {
  const Expr &Node = *Step.Node;
  const Site &At = Step.When.At;
  const Span Whole = Node.Where.Range;
  const Span Base = Node.base()->Where.Range;
  const StringRef Rest = Base.begin() == Whole.begin()
                             ? Prog.text({Whole.File, Base.End, Whole.End})
                             : "";
  const StringRef Index = Rest.ltrim().drop_front(!Rest.empty()).ltrim();
  const bool IsSubscript = Node.has(Expr::IsSubscript);
  if (!Rest.ltrim().starts_with(IsSubscript ? "[" : "+") || Step.Previous)
    return Out.fail(For, At,
                    "has a subscript here that is not proved to stay in its "
                    "row, and cannot be wrapped");
  const std::string Pitch = Out.Beside.of(Node.base(), At, Shadowed::Pitch);
  const std::string Width = Out.Beside.of(Node.base(), At, Shadowed::Width);
  const std::string Pointer = Prog.text(Base).str();
  if (!Out.HasRuntime) {
    const std::string Flat = asOperand(Index.drop_back(IsSubscript));
    if (!IsSubscript || !Polynomial::of(Node.Operands[1]))
      return Out.fail(For, At,
                      "has a subscript here that is not proved to stay in its "
                      "row, so it needs the runtime");
    Out.Edits.replace(
        Whole,
        rowPointer(Step, Pointer, Pitch, Flat + " / " + Width, For) + '[' +
            Flat + " % " + Width + ']',
        For);
    return;
  }
  Out.Edits.replace(
      {Whole.File, Whole.Begin, unsigned(Whole.End - Index.size())},
      (IsSubscript ? "" : "(&") + Out.runtime("at", At, For) + '(' + Pointer +
          ", " + Pitch + ", " + Width + ", ",
      For);
  Out.Edits.replace({Whole.File, Whole.End - IsSubscript, Whole.End},
                    IsSubscript ? ")" : "))", For);
}

/// The texts that, in some instantiation or expansion, index other memory.
std::set<Span> AccessWriter::findDenseSubscripts() const {
  const PointsTo &Pointers = Facts.Pointers;
  auto IsDense = [&](CellId Cell) {
    return Pointers.variableOf(Cell) &&
           !Out.Pitched.test(Pointers.objectOf(Cell));
  };
  std::set<Span> Found;
  for (const Site &At : Facts.Sites)
    for (const Expr *Pointer : At.Operation->pointers())
      anyPart(Pointer, [&](const Expr *Part) {
        if (Part->K == Expr::Index && Part->Where &&
            (Pointers.mayBeUnseen(Part) ||
             any_of(membersOf(Pointers.targets(Part)), IsDense)))
          Found.insert(Part->Where.Range);
        return false;
      });
  return Found;
}

static StringRef whyNotRead(const Subscript &Step) {
  if (!Step.Previous || Step.Node->has(Expr::IsArray))
    return "is indexed here with elements of another size";
  return Step.Previous->Node->has(Expr::IsArray)
             ? "has a column here that is not proved to stay in its row"
             : "is indexed here from an offset pointer, and may leave its row";
}

void AccessWriter::run() {
  // All that share a text take the weakest form that any of them needs.
  std::map<Span, std::vector<const Subscript *>> ByText;
  for (const Subscript &Step : Steps.All) {
    if (Step.Node->Where)
      ByText[Step.Node->Where.Range].push_back(&Step);
    if (!Step.Buffers.intersects(Out.Pitched))
      continue;
    if (const std::optional<Reading> Read = read(Step))
      Readings[&Step] = *Read;
    else
      Out.fail(Step.Buffers & Out.Pitched, Step.When.At, whyNotRead(Step));
    const Reading &Read = Readings[&Step];
    if (!Step.Node->Where && (Read.How != Form::Proved || Read.Parts.Row != 0))
      Out.fail(Step.Buffers & Out.Pitched, Step.When.At,
               "is indexed by code that cannot be edited");
  }
  const std::set<Span> Dense = findDenseSubscripts();
  for (const auto &[Text, Sharers] : ByText) {
    BufferSet For;
    for (const Subscript *Step : Sharers)
      For |= Step->Buffers & Out.Pitched;
    if (For.empty())
      continue;
    const Subscript &First = *Sharers.front();
    Reading Shared = Readings[&First];
    auto TextOf = [&](const Subscript *Step, const Polynomial &P) {
      return ExprMaterializer(Facts, Step->When.At.In, Text.begin()).integer(P);
    };
    for (const Subscript *Step : Sharers) {
      const Reading &Read = Readings[Step];
      const bool IsAlike =
          TextOf(Step, Read.Parts.Row) == TextOf(&First, Shared.Parts.Row) &&
          TextOf(Step, Read.Parts.Column) ==
              TextOf(&First, Shared.Parts.Column);
      Shared.How =
          IsAlike && (Read.How == Shared.How || Shared.Parts.Width != 0)
              ? std::max(Shared.How, Read.How)
              : Form::Flat;
    }
    if (Shared.How == Form::Proved && Shared.Parts.Row == 0)
      continue;
    if (Dense.contains(Text)) {
      Out.fail(For, First.When.At,
               "shares this subscript with memory that stays dense");
      continue;
    }
    if (Shared.How == Form::Flat || !writeByRow(First, Shared, For)) {
      Shared.How = Form::Flat;
      writeFlat(First, For);
    }
    // Each copy of a template or a helper asks for its own shadows.
    for (const Subscript *Step : drop_begin(Sharers)) {
      Out.Beside.of(Step->Node->base(), Step->When.At, Shadowed::Pitch);
      if (Shared.How == Form::Flat)
        Out.Beside.of(Step->Node->base(), Step->When.At, Shadowed::Width);
    }
    if (Shared.How == Form::Proved)
      continue;
    Out.Checked |= For;
    if (any_of(Steps.All, [&](const Subscript &Later) {
          return is_contained(Sharers, Later.Previous);
        }))
      Out.fail(For, First.When.At,
               "is indexed from this offset pointer, and may leave its row");
  }
}

void RewriteContext::noteNames(const Polynomial &P) {
  P.anyFactor([&](const Expr *Factor) {
    return anyPart(Factor, [&](const Expr *Part) {
      if (Part->K == Expr::Address || Part->K == Expr::Named)
        Named.insert(Part->Id);
      return false;
    });
  });
}

std::string RewriteContext::runtime(StringRef Name, const Site &At,
                                    const BufferSet &For) {
  const Function &In = Arrays.Facts.Prog.Functions[At.In];
  if (In.Unit.IsC)
    fail(For, At, "needs the runtime in a C file, where it has no accessors");
  Edits.include(In.Text.File, "<memshift/pitch.h>", For);
  return runtimeName(Arrays.Facts.Prog, In, Name);
}

void writeAccesses(RewriteContext &Out) { AccessWriter(Out).run(); }

} // namespace memshift::pitch
