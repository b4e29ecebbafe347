//===- Captures.cpp - Pointers in lambdas and Thrust iterators ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The runtime cannot look inside these, so they are given the device's address
// from the start. Each statement that may run one has a need before it.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Transform/ToExplicit/Text.h"
#include "Transform/ToExplicit/Tracked/RewriteContext.h"

using namespace llvm;

namespace memshift::to_explicit {
namespace {

class LoanWriter {
public:
  explicit LoanWriter(RewriteContext &Out)
      : Out(Out), Facts(Out.Facts), Prog(Out.Prog) {}

  void run();

private:
  /// The edit of one value in one statement, for all that share that text.
  struct Replacement {
    Site At;
    DeviceNeed Need;
    BufferSet For;
    std::set<Span> Mentions;
  };

  /// Each of these gives what is wrong, or "".
  std::string checkReach(const CapturedPointer &Lent, const Stmt &Block) const;
  std::string write(const CapturedPointer &Lent, const BufferSet &For);
  std::string announce(const CapturedPointer &Lent, const Site &User,
                       const Stmt &Block, const DeviceNeed &Need,
                       const BufferSet &For);

  RewriteContext &Out;
  Analysis &Facts;
  const Program &Prog;
  /// By the statement and the name, or by the text alone.
  std::map<std::pair<Span, std::string>, Replacement> Replacements;
};

} // namespace

/// The device's address must stay in Block and in what that calls, and the
/// host must not use it.
std::string LoanWriter::checkReach(const CapturedPointer &Lent,
                                   const Stmt &Block) const {
  const Site &At = Lent.Value.At;
  const VariableId Token = At.Operation->as<CaptureOp>()->Token;
  const PointsTo &Pointers = Facts.Pointers;
  const IdSet Inside = Pointers.closure(At.In);
  const ModSet Later = Facts.Mods.from(*At.Statement, Block);
  for (const VariableId Id : Pointers.holders(Token)) {
    const Variable &V = Prog.Variables[Id];
    const bool IsOnDevice = V.Space != Memory::Host;
    if (!IsOnDevice &&
        (!V.isAutomatic() || (V.Owner != NoId && !Inside.test(V.Owner)) ||
         (V.Owner == At.In && !V.Name.empty() && !Later.declares(Id))))
      return "is put in a lambda or an iterator that outlives its block";
  }
  bool IsUsed = false;
  // Only its own body can take a pointer out of a lambda.
  bool IsTakenOut = At.Operation->as<CaptureOp>()->Closure == NoId;
  for (const Site &Other : Facts.Sites) {
    const Op &O = *Other.Operation;
    if (!Out.Given.RunByHost.test(Other.In))
      continue;
    for (const Expr *Pointer : O.pointers()) {
      IsUsed |= !O.as<Assign>() && !O.call() && !O.as<CaptureOp>() &&
                Pointers.capturesOf(Pointer).test(Token);
      IsTakenOut =
          IsTakenOut || anyPart(Pointer, [&](const Expr *Part) {
            return Part->has(Expr::IsCapture) &&
                   Pointers.capturesIn(Pointers.widen(Pointers.targets(Part)))
                       .test(Token);
          });
    }
  }
  return IsUsed && IsTakenOut ? "is put in a lambda that runs on both sides"
                              : "";
}

std::string LoanWriter::announce(const CapturedPointer &Lent, const Site &User,
                                 const Stmt &Block, const DeviceNeed &Need,
                                 const BufferSet &For) {
  const Site &At = Lent.Value.At;
  const Stmt &S = *User.Statement;
  const auto Bases = basesOf(Lent.Value.Given->Pointer);
  ExprMaterializer Names(Facts, At.In, S.Text.Range.begin());
  Names.rename(Out.Mirrors);
  const std::optional<std::string> Pointer =
      S.Text && Bases.size() == 1 ? Names.pointer(Bases.front()) : std::nullopt;
  if (Lent.Value.IsDeep || Facts.SwitchesDevice || Facts.HasOpaqueCalls ||
      !Pointer || !Names.guards().empty() ||
      !Facts.Mods.isInvariant(Bases.front(),
                              Facts.Mods.from(*At.Statement, Block)))
    return "is put in a lambda or an iterator that is used later, where the "
           "pointer cannot be named";
  Out.Edits.insertJustBefore(
      S, Need.call(Prog, Prog.Functions[At.In], *Pointer) + ';', For);
  return "";
}

/// Whether the statement changes a variable before the lambda at At captures
/// it, as `pick(p) && run([=] { p[0] = 1; })` may.
static bool changesBeforeCapture(Analysis &Facts, const Site &At) {
  const PointsTo &Pointers = Facts.Pointers;
  const ArrayRef<Op> Earlier(At.Statement->Ops.data(), At.Operation);
  CellSet Slots;
  for (const Expr *Slot : At.Operation->as<CaptureOp>()->Slots)
    Slots |= Pointers.targets(Slot);
  // The whole of a record is captured, and not only its pointers.
  CellSet Captured;
  for (const Op &O : Earlier)
    if (const auto *Copied = O.as<Assign>();
        Copied && Copied->Value &&
        Pointers.targets(Copied->Target).intersects(Slots))
      anyPart(Copied->Value, [&](const Expr *Part) {
        if (Part->K == Expr::Load)
          Captured |= Pointers.widen(Pointers.targets(Part->base()));
        return false;
      });
  return Facts.Mods.changes(Facts.Mods.in(Earlier), Captured);
}

std::string LoanWriter::write(const CapturedPointer &Lent,
                              const BufferSet &For) {
  const Site &At = Lent.Value.At;
  const CaptureOp &L = *At.Operation->as<CaptureOp>();
  const Function &F = Prog.Functions[At.In];
  if (!L.Obstacle.empty())
    return L.Obstacle;
  if (For.intersects(Out.Recorded))
    return "is put in a lambda or an iterator, and used in a stream capture";
  auto IsSpelled = [](const Spelling &Text) {
    return Text && Text.In != Spelling::MacroBody;
  };
  if (!F.isEditable() || !At.Statement->Text ||
      !(L.Name.empty() ? IsSpelled(L.Value.Text)
                       : all_of(L.Mentions, IsSpelled)))
    return "is put in a lambda or an iterator whose text cannot be edited";
  // The device's pointer is declared ahead of the statement.
  if (!L.Name.empty() && changesBeforeCapture(Facts, At))
    return "is put in a lambda by a statement that first changes '" + L.Name +
           "'";
  const Stmt &Block = *Facts.Values.parentOf(*At.Statement);
  if (std::string Wrong = checkReach(Lent, Block); !Wrong.empty())
    return Wrong;

  // A need that is ahead of its launch cannot be tied to any other stream.
  const bool IsDefault =
      !Prog.HasPerThreadStreams && all_of(Lent.Users, [](const Op *User) {
        return User->stream()->IsDefault;
      });
  const DeviceNeed Need =
      DeviceNeed::of(Lent.Value, IsDefault ? "" : AnyStream.str());
  MayExecute Using(Facts.Pointers,
                   [&](const Op &O) { return is_contained(Lent.Users, &O); });
  MayExecute Switching(Facts.Pointers,
                       [](const Op &O) { return O.is(Event::SetDevice); });
  // If no variable here takes it, it is gone when its statement ends.
  const bool IsKept =
      any_of(Facts.Pointers.holders(L.Token), [&](VariableId Id) {
        return Prog.Variables[Id].Owner == At.In &&
               !Prog.Variables[Id].Name.empty();
      });
  Replacement Made{At, {}, For};
  std::string Wrong;
  for (const Stmt &Next :
       ArrayRef(At.Statement,
                IsKept ? &Block.Children.back() + 1 : At.Statement + 1))
    forEachStmt(Next, [&](const Stmt &S) {
      const auto User =
          find_if(S.Ops, [&](const Op &O) { return Using.in(O); });
      if (User == S.Ops.end() || !Wrong.empty() ||
          (!IsKept && &S != At.Statement))
        return;
      Out.Announced.emplace_back(Site{At.In, &S, &*User}, For);
      if (Facts.SwitchesDevice && Switching.in(S))
        Wrong = "is put in a lambda or an iterator for another device";
      else if (&S == At.Statement)
        Made.Need = Need;
      else
        Wrong = announce(Lent, Out.Announced.back().first, Block, Need, For);
    });

  const Span Key =
      L.Name.empty() ? L.Value.Text.Range : At.Statement->Text.Range;
  Replacement &Shared =
      Replacements.try_emplace({Key, L.Name}, Made).first->second;
  Shared.Need.join(Made.Need);
  Shared.For |= For;
  for (const Spelling &Text : L.Mentions)
    Shared.Mentions.insert(Text.Range);
  return Wrong;
}

/// No later case may jump past a declaration, so there it comes with braces.
static Stmt placeForDeclaration(const Analysis &Facts, const Site &At) {
  const Stmt &S = *At.Statement;
  const bool IsInCase =
      any_of(Facts.Values.parentOf(S)->Children, [](const Stmt &Other) {
        return Other.K == Stmt::Case || Other.K == Stmt::Default;
      });
  const bool Declares = any_of(Facts.localsOf(At.In), [&](VariableId Id) {
    return S.Text.Range.contains(Facts.Prog.Variables[Id].Loc);
  });
  return {.Text = S.Text,
          .Lead = S.Lead,
          .IsBare = S.IsBare || (IsInCase && !Declares)};
}

void LoanWriter::run() {
  for (const CapturedPointer &Lent : Out.Given.CapturedPointers) {
    const PointsTo &Pointers = Facts.Pointers;
    const BufferSet For = Pointers.buffersIn(Pointers.reachable(
                              Pointers.targets(Lent.Value.Given->Pointer))) &
                          Out.Buffers;
    if (const std::string Wrong = For.empty() ? "" : write(Lent, For);
        !Wrong.empty())
      refuse(Out.Failed, For, "pointer-in-memory",
             {Pointers.locate(Lent.Value.At), Wrong});
  }

  std::map<Span, std::set<std::string>> Taken;
  for (const auto &[Key, Made] : Replacements) {
    const auto &[Where, Name] = Key;
    const Function &F = Prog.Functions[Made.At.In];
    includeRuntime(Where.File, Made.For, Out.Edits);
    if (Name.empty()) {
      const auto [Open, Close] = Made.Need.around(Prog, F, "");
      Out.Edits.wrap(Where, Open, Close, Made.For);
      continue;
    }
    // nvcc allows no `[a = ...]` in a lambda that is __host__ __device__.
    const std::string Shadow = unusedName(Facts, "d_" + Name, Taken[F.Text]);
    Out.Edits.insertJustBefore(placeForDeclaration(Facts, Made.At),
                               "auto " + Shadow + " = " +
                                   Made.Need.call(Prog, F, Name) + ';',
                               Made.For);
    for (const Span Mention : Made.Mentions)
      Out.Edits.replace(Mention, Shadow, Made.For);
  }
}

void writeLoans(RewriteContext &Out) { LoanWriter(Out).run(); }

} // namespace memshift::to_explicit
