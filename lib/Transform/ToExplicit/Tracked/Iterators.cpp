//===- Iterators.cpp - Pointers in Thrust iterators -----------------------===//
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

class IteratorWriter {
public:
  explicit IteratorWriter(RewriteContext &Out)
      : Out(Out), Facts(Out.Facts), Prog(Out.Prog) {}

  void run();

private:
  /// The edit of one pointer, for all that share that text.
  struct Replacement {
    Site At;
    DeviceNeed Need;
    BufferSet For;
    /// The address outlives the statement, so its copy must not be evicted.
    bool IsKept = false;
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
  std::map<Span, Replacement> Replacements;
};

} // namespace

/// The device's address must stay in Block and in what that calls, and the
/// host must not use it.
std::string IteratorWriter::checkReach(const CapturedPointer &Lent,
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
      return "is put in an iterator that outlives its block";
  }
  const bool IsUsed = any_of(Facts.Sites, [&](const Site &Other) {
    const Op &O = *Other.Operation;
    return Out.Given.RunByHost.test(Other.In) && !O.as<Assign>() && !O.call() &&
           !O.as<CaptureOp>() && any_of(O.pointers(), [&](const Expr *Pointer) {
             return Pointers.capturesOf(Pointer).test(Token);
           });
  });
  return IsUsed ? "is put in an iterator that both sides use" : "";
}

std::string IteratorWriter::announce(const CapturedPointer &Lent,
                                     const Site &User, const Stmt &Block,
                                     const DeviceNeed &Need,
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
    return "is put in an iterator that is used later, where the "
           "pointer cannot be named";
  Out.Edits.insertJustBefore(
      S, Need.call(Prog, Prog.Functions[At.In], *Pointer) + ';', For);
  return "";
}

std::string IteratorWriter::write(const CapturedPointer &Lent,
                                  const BufferSet &For) {
  const Site &At = Lent.Value.At;
  const CaptureOp &L = *At.Operation->as<CaptureOp>();
  const Function &F = Prog.Functions[At.In];
  if (For.intersects(Out.Recorded))
    return "is put in an iterator, and used in a stream capture";
  if (!F.isEditable() || !At.Statement->Text || !L.Value.Text ||
      L.Value.Text.In == Spelling::MacroBody)
    return "is put in an iterator whose text cannot be edited";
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
  Replacement Made{At, {}, For, IsKept};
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
        Wrong = "is put in an iterator for another device";
      else if (&S == At.Statement)
        Made.Need = Need;
      else
        Wrong = announce(Lent, Out.Announced.back().first, Block, Need, For);
    });

  Replacement &Shared =
      Replacements.try_emplace(L.Value.Text.Range, Made).first->second;
  Shared.Need.join(Made.Need);
  Shared.For |= For;
  return Wrong;
}

void IteratorWriter::run() {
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

  for (const auto &[Where, Made] : Replacements) {
    const Function &F = Prog.Functions[Made.At.In];
    auto [Open, Close] = Made.Need.around(Prog, F, "");
    if (Made.IsKept && Made.Need.How != Mode::None) {
      Open = runtimeName(Prog, F, "address") + '(' + Open;
      Close += ')';
    }
    Out.Edits.wrap(Where, Open, Close, Made.For);
    includeRuntime(Where.File, Made.For, Out.Edits);
  }
}

void writeIterators(RewriteContext &Out) { IteratorWriter(Out).run(); }

} // namespace memshift::to_explicit
