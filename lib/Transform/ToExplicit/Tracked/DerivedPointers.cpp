//===- DerivedPointers.cpp - Offsets that may leave their buffer ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The runtime finds a buffer by a pointer into it, and only the run can tell
// whether `p + k` is one. So the host's steps whose results the runtime may be
// given become `memshift::derived(p + k, p)`. A backward slice from the calls
// of the runtime finds them. Most offsets are in none, since a need names the
// base.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Transform/ToExplicit/Text.h"
#include "Transform/ToExplicit/Tracked/RewriteContext.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::to_explicit {
namespace {

class StepWriter {
public:
  explicit StepWriter(RewriteContext &Out)
      : Out(Out), Facts(Out.Facts), Prog(Out.Prog), Pointers(Facts.Pointers) {}

  void run();

private:
  BufferSet buffersOf(const Expr *Pointer) const {
    return Pointers.buffers(Pointer) & Out.Buffers;
  }
  bool isInSlice(const CellSet &Places) const {
    return any_of(membersOf(Places), [&](CellId Place) {
      return Pointers.overlaps(Slice, Place);
    });
  }
  void addToSlice(const Expr *Pointer);
  void findSlice();
  void forEachFlow(const Site &At, function_ref<void(const Expr *)> Visit);
  StringRef libraryStepOf(const Op &O) const;
  const Op *definitionOf(const Site &At, const Expr *Temporary) const;
  bool hasEffect(const Op &O) const;
  bool mayRunEffect(const Op &O) const;
  bool canRepeatOperands(const Stmt &S, const Op &Called, Span Text) const;
  bool canRepeatCall(const Site &At, const Expr *Result) const;
  std::optional<std::string> baseText(const Site &At, const Spelling &Where,
                                      const Expr *Pointer) const;
  std::optional<std::string> distanceText(const Site &At,
                                          const Expr *Step) const;
  bool wrap(const Site &At, const Spelling &Where, std::string Open,
            std::string Close, const Expr *From);
  bool isOverloaded(const Site &At, const Spelling &Where, bool IsUpdate) const;
  bool writeUpdate(const Site &At, const Expr *Step);
  bool writeStep(const Site &At, const Expr *Step);
  void writeSteps(const Site &At, const Expr *Pointer);
  void writeAdvance(const Site &At, const Call &C);
  void fail(const Site &At, const Expr *Pointer) {
    Out.fail(At, buffersOf(Pointer),
             "is used through an offset that cannot be checked here");
  }

  RewriteContext &Out;
  Analysis &Facts;
  const Program &Prog;
  const PointsTo &Pointers;
  /// The places whose pointers may be given to the runtime.
  CellSet Slice;
};

} // namespace

/// A step from an element to the next cannot pass the end of the buffer.
static bool isOneForward(const Expr *Offset) {
  return Offset->K == Expr::Literal &&
         (Offset->Value == 0 || Offset->Value == 1);
}

void StepWriter::addToSlice(const Expr *Pointer) {
  if (!buffersOf(Pointer).empty())
    for (const Expr *Base : basesOf(Pointer))
      if (Base->K == Expr::Load)
        Slice |= Pointers.targets(Base->base());
}

/// Visits the values that At puts into the slice.
void StepWriter::forEachFlow(const Site &At,
                             function_ref<void(const Expr *)> Visit) {
  const Op &O = *At.Operation;
  if (const auto *Assigned = O.as<Assign>();
      Assigned && Assigned->Value && !buffersOf(Assigned->Value).empty() &&
      isInSlice(Pointers.targets(Assigned->Target)))
    Visit(Assigned->Value);
  if (!O.as<Call>())
    return;
  for (const FunctionId Id : Pointers.callees(O)) {
    const Function &F = Prog.Functions[Id];
    for (const auto [Parameter, Argument] :
         zip(F.Parameters, O.call()->Arguments))
      if (Slice.test(Pointers.cell(Parameter)) && !buffersOf(Argument).empty())
        Visit(Argument);
    if (F.Result != NoId && O.call()->Result != NoId &&
        Slice.test(Pointers.cell(O.call()->Result)))
      Slice.set(Pointers.cell(F.Result));
  }
}

void StepWriter::findSlice() {
  for (const Expr *Root : Out.Roots)
    addToSlice(Root);
  CellSet Followed;
  for (const Site &At : Facts.Sites) {
    // The other copies go by the addresses of the bytes that they move.
    const auto *Moved = At.Operation->as<Transfer>();
    if (Moved && !dropInFor(*Moved).empty())
      continue;
    for (const Operand &Given : At.Operation->operands())
      addToSlice(Given.Pointer);
    if (const auto *Captured = At.Operation->as<CaptureOp>();
        Captured && Captured->Closure == NoId)
      addToSlice(Captured->Value.Pointer);
  }
  auto Follow = [&](const ArgumentClosure &Value) {
    if (Value.Given)
      Followed |= Pointers.targets(Value.Given->Pointer);
    else if (Value.Variable != NoId)
      Followed.set(Pointers.cell(Value.Variable));
  };
  for_each(Out.Given.Closures, Follow);
  for (const CapturedPointer &Captured : Out.Given.CapturedPointers)
    Follow(Captured.Value);
  Slice |= Pointers.filled(Pointers.reachable(Followed));

  for (CellSet Before; Before != Slice;) {
    Before = Slice;
    for (const Site &At : Facts.Sites)
      forEachFlow(At, [&](const Expr *Value) { addToSlice(Value); });
  }
}

/// "advance", "next" or "prev", if O calls that function of the library. Its
/// other functions promise to stay within their ranges.
StringRef StepWriter::libraryStepOf(const Op &O) const {
  if (!O.as<Call>() || O.call()->Arguments.size() != 2 ||
      Pointers.callees(O).size() != 1)
    return "";
  const Function &F = Prog.Functions[Pointers.callees(O).front()];
  const StringRef Name = Prog.nameOf(F);
  return !F.Text && is_contained({"advance", "next", "prev"}, Name) ? Name : "";
}

/// The call of the statement whose result is Temporary, or null.
const Op *StepWriter::definitionOf(const Site &At,
                                   const Expr *Temporary) const {
  for (const Op &O : At.Statement->Ops)
    if (O.as<Call>() && O.call()->Result != NoId &&
        O.call()->Result == Temporary->loadedVariable())
      return &O;
  return nullptr;
}

/// Whether O itself does more than to find a value.
bool StepWriter::hasEffect(const Op &O) const {
  if (const auto *Assigned = O.as<Assign>())
    return Assigned->Target->K != Expr::Address ||
           !Prog.Variables[Assigned->Target->Id].isAutomatic();
  return O.as<Access>()
             ? writes(O.as<Access>()->How)
             : !O.as<Compare>() && (!O.as<Call>() || Pointers.isOpaque(O));
}

bool StepWriter::mayRunEffect(const Op &O) const {
  return hasEffect(O) || any_of(Pointers.callees(O), [&](FunctionId F) {
           return Facts.mayRun(
               F, [&](const Op &Inner) { return hasEffect(Inner); });
         });
}

/// Whether the object and the arguments of Called, whose text is in Text, can
/// be evaluated twice. Those of `views[k++].data()` cannot.
bool StepWriter::canRepeatOperands(const Stmt &S, const Op &Called,
                                   Span Text) const {
  return Called.call()->IsPure &&
         none_of(ArrayRef(S.Ops.data(), &Called), [&](const Op &O) {
           const auto *Assigned = O.as<Assign>();
           if (!Assigned)
             return Text.contains(O.Loc) && mayRunEffect(O);
           // An assignment has only the place of its statement.
           const Expr *Place = basesOf(Assigned->Target).front();
           return !Assigned->IsDeclaration &&
                  (Place->K != Expr::Address ||
                   !Prog.Variables[Place->Id].Name.empty());
         });
}

/// Whether Result comes from an accessor, such as `v.data()`.
bool StepWriter::canRepeatCall(const Site &At, const Expr *Result) const {
  const Op *Called = definitionOf(At, Result);
  return Called && !mayRunEffect(*Called) &&
         canRepeatOperands(*At.Statement, *Called, Result->Where.Range);
}

/// Text, to stand beside Where, for the pointer that Pointer is an offset from.
std::optional<std::string> StepWriter::baseText(const Site &At,
                                                const Spelling &Where,
                                                const Expr *Pointer) const {
  const auto Bases = basesOf(Pointer);
  if (Bases.size() != 1)
    return std::nullopt;
  const Expr *Base = Bases.front();
  if (Where.In != Spelling::MacroBody) {
    ExprMaterializer Names(Facts, At.In, Where.Range.begin());
    Names.rename(Out.Mirrors);
    if (std::optional<std::string> Named = Names.pointer(Base))
      return Named;
  }
  const VariableId Var = Base->loadedVariable();
  const bool IsNamed = Var != NoId && !Prog.Variables[Var].Name.empty();
  if (Base->Where && Where.Range.contains(Base->Where.Range.begin()) &&
      !Base->has(Expr::IsReference) && (IsNamed || canRepeatCall(At, Base)))
    return Out.text(Base->Where.Range);
  return std::nullopt;
}

/// The elements from the base to Step, for a base that can be evaluated only
/// once, as in `allocate() + halo`.
std::optional<std::string> StepWriter::distanceText(const Site &At,
                                                    const Expr *Step) const {
  Polynomial Sum;
  for (const Expr *Part = Step; Part->isDerived(); Part = Part->base()) {
    if (Part->K != Expr::Index || Part->Value != Step->Value ||
        Part->has(Expr::IsArray) ||
        !Facts.Mods.isInvariant(Part->Operands[1],
                                Facts.Mods.in(At.Statement->Ops)))
      return std::nullopt;
    const std::optional<Polynomial> Offset = Polynomial::of(Part->Operands[1]);
    if (!Offset)
      return std::nullopt;
    Sum = Sum + *Offset;
  }
  if (Prog.Functions[At.In].Unit.IsC || Step->Where.In == Spelling::MacroBody)
    return std::nullopt;
  return ExprMaterializer(Facts, At.In, Step->Where.Range.begin())
      .integer(Sum, /*KeepSign=*/true);
}

/// Gives whether the function can call the runtime.
bool StepWriter::wrap(const Site &At, const Spelling &Where, std::string Open,
                      std::string Close, const Expr *From) {
  const Function &F = Prog.Functions[At.In];
  const BufferSet For = buffersOf(From);
  Out.Edits.wrap(Where.Range, std::move(Open), std::move(Close), For);
  includeHostRuntime(F, Where.Range.File, For, Out.Edits);
  return F.takesHostAcquires() || F.isInitializer();
}

/// Whether another instance of the template calls a class's operator for the
/// step at Where. Its `+=` need not do what its `+` does, and `derived` would
/// copy a reference that the user's `+` returns.
bool StepWriter::isOverloaded(const Site &At, const Spelling &Where,
                              bool IsUpdate) const {
  const Function &F = Prog.Functions[At.In];
  auto IsOperator = [&](FunctionId Id) {
    const Function &Callee = Prog.Functions[Id];
    const StringRef Name = Prog.nameOf(Callee);
    return IsUpdate
               ? Name == "operator+=" || Name == "operator-="
               : Callee.Text && (Name == "operator+" || Name == "operator-");
  };
  return F.IsTemplate && any_of(Facts.Sites, [&](const Site &Other) {
           const Op &O = *Other.Operation;
           return Other.In != At.In && O.as<Call>() &&
                  Prog.Functions[Other.In].Text == F.Text &&
                  (Where.In != Spelling::File || Where.Range.contains(O.Loc)) &&
                  any_of(Pointers.callees(O), IsOperator);
         });
}

/// `p += k` becomes `p = derived(p + k, p)`.
bool StepWriter::writeUpdate(const Site &At, const Expr *Step) {
  const Span Whole = Step->Where.Range;
  const StringRef Text = Prog.text(Whole);
  const size_t Equals = Text.find('=');
  if (Equals == StringRef::npos || Equals == 0)
    return false;
  const StringRef Left = Text.take_front(Equals - 1).rtrim();
  const StringRef Right = Text.drop_front(Equals + 1).ltrim();
  const char Sign = Text[Equals - 1];
  const std::optional<std::string> From = baseText(At, Step->Where, Step);
  if (!From || (Sign != '+' && Sign != '-') || Left.contains("++") ||
      Left.contains("--"))
    return false;
  // `+=` evaluates its right side first, and `+` need not.
  const Span Count{Whole.File, unsigned(Whole.End - Right.size()), Whole.End};
  // An assignment has only the place of its statement.
  const bool Assigns =
      Right.contains('=') || Right.contains("++") || Right.contains("--");
  for (const Op &O : At.Statement->Ops)
    if (&O < At.Operation &&
        (O.as<Assign>() ? Assigns : Count.contains(O.Loc)) &&
        !Facts.Mods.isInvariant(Step->base(), Facts.Mods.in(ArrayRef(O))) &&
        Facts.Mods.isInvariant(Step->base(), {}))
      return false;
  const unsigned Operator = Whole.Begin + Equals - 1;
  Out.Edits.replace({Whole.File, Operator, Operator + 2}, "=", buffersOf(Step));
  const bool IsOperand = asOperand(Right) == Right;
  return wrap(At, {Count},
              runtimeName(Prog, Prog.Functions[At.In], "derived") + '(' +
                  *From + ' ' + Sign + (IsOperand ? " " : " ("),
              (IsOperand ? ", " : "), ") + *From + ')', Step);
}

bool StepWriter::writeStep(const Site &At, const Expr *Step) {
  const Function &F = Prog.Functions[At.In];
  std::optional<std::string> From = baseText(At, Step->Where, Step);
  const StringRef Name = From ? "derived" : "derivedBy";
  if (!From)
    From = distanceText(At, Step);
  if (!From)
    return false;
  Spelling Where = Step->Where;
  bool IsObject = Step->has(Expr::IsSubscript);
  if (IsObject &&
      StringRef(Prog.Files[Where.Range.File].Text)
          .take_front(Where.Range.Begin)
          .ends_with("&") &&
      !Step->has(Expr::IsArray)) {
    --Where.Range.Begin;
    IsObject = false;
  }
  const std::string Address = IsObject ? "&" : "";
  // C has no templates to keep the type. `__typeof__` evaluates an operand such
  // as `rows[i++]` if the rows have a variable length, but not an arm of `?:`.
  const std::string Cast = F.Unit.IsC ? "(__typeof__(0 ? " + Address +
                                            Out.text(Where.Range) + " : 0))"
                                      : "";
  return wrap(At, Where,
              (IsObject ? "(*" : "") + Cast + runtimeName(Prog, F, Name) + '(' +
                  Address,
              ", " + *From + (IsObject ? "))" : ")"), Step);
}

/// Whether Step is in an operand of device work, as `a + n` is in `top =
/// thrust::max_element(device, a, a + n)`. It will step from the device's copy.
static bool isInOperand(const Stmt &S, const Expr *Step) {
  return Step->Where && any_of(S.Ops, [&](const Op &O) {
           return O.as<LibraryCall>() &&
                  any_of(O.operands(), [&](const Operand &Given) {
                    return Given.Text.Range.contains(Step->Where.Range.begin());
                  });
         });
}

void StepWriter::writeSteps(const Site &At, const Expr *Pointer) {
  if (buffersOf(Pointer).empty() || isInOperand(*At.Statement, Pointer))
    return;
  if (Pointer->K == Expr::Select) {
    for (const Expr *Choice : Pointer->Operands)
      writeSteps(At, Choice);
    return;
  }
  // An element that is bound to a reference, or whose member is named, exists.
  if (!Pointer->isDerived() || Pointer->has(Expr::IsReference))
    return;
  // A step with no text is `++p`, `--p`, or a library's search.
  if (Pointer->K != Expr::Index || !Pointer->Where ||
      isOneForward(Pointer->Operands[1]))
    return writeSteps(At, Pointer->base());
  const auto *Assigned = At.Operation->as<Assign>();
  const bool IsUpdate = Assigned && Pointer->base()->K == Expr::Load &&
                        Pointer->base()->base() == Assigned->Target;
  if (isOverloaded(At, Pointer->Where, IsUpdate) ||
      !(IsUpdate ? writeUpdate(At, Pointer) : writeStep(At, Pointer)))
    fail(At, Pointer);
}

/// The check goes before the count, whose type must stay as it is.
void StepWriter::writeAdvance(const Site &At, const Call &C) {
  const StringRef Name = libraryStepOf(*At.Operation);
  const Expr *Moved = Name == "advance"
                          ? Facts.Uses.pool().loadPointer(C.Arguments[0])
                          : C.Arguments[0];
  if (buffersOf(Moved).empty() || C.Spelled.size() < 2 ||
      !(Name == "advance"
            ? isInSlice(Pointers.targets(C.Arguments[0]))
            : C.Result != NoId && Slice.test(Pointers.cell(C.Result))))
    return;
  if (!C.Spelled[0] || !C.Spelled[1] || C.Spelled[0].In != C.Spelled[1].In ||
      !canRepeatOperands(*At.Statement, *At.Operation, C.Spelled[0].Range))
    return fail(At, Moved);
  const std::string From = asOperand(Out.text(C.Spelled[0].Range));
  const std::string Check =
      runtimeName(Prog, Prog.Functions[At.In], "derived") + '(' + From +
      (Name == "prev" ? " - " : " + ") +
      asOperand(Out.text(C.Spelled[1].Range)) + ", " + From + ')';
  if (!wrap(At, C.Spelled[1], "((void)" + Check + ", ", ")", Moved))
    fail(At, Moved);
}

void StepWriter::run() {
  findSlice();
  for (const Site &At : Facts.Sites) {
    const Function &F = Prog.Functions[At.In];
    if ((!F.Text && !F.isInitializer()) || F.Unit.IsDevicePass ||
        F.Runs == Function::Kernel || F.Runs == Function::Device)
      continue;
    forEachFlow(At, [&](const Expr *Value) { writeSteps(At, Value); });
    if (!libraryStepOf(*At.Operation).empty())
      writeAdvance(At, *At.Operation->call());
  }
}

void writeDerivedPointers(RewriteContext &Out) { StepWriter(Out).run(); }

} // namespace memshift::to_explicit
