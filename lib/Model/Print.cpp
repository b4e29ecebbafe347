//===- Print.cpp - The facts as text, for --dump-model --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Model/Print.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace memshift {
namespace {

class Printer {
public:
  Printer(const Program &Prog, raw_ostream &OS) : Prog(Prog), OS(OS) {}

  void print(const Function &F) {
    OS << (F.Runs == Function::Kernel ? "kernel " : "function ")
       << Prog.nameOf(F) << '(';
    interleaveComma(F.Parameters, OS, [&](VariableId V) { printVariable(V); });
    OS << ")\n";
    print(F.Body, 1);
  }

  void printExpr(const Expr *E) { print(E); }

private:
  void printVariable(VariableId Id) {
    const std::string &Name = Prog.Variables[Id].Name;
    if (Name.empty())
      OS << '%' << Id;
    OS << Name;
  }

  void print(const Expr *E) {
    static constexpr StringLiteral Stamps[] = {"",     "store", "join",
                                               "turn", "byte",  "untraced"};
    printUnstamped(E);
    if (E->Stamped != Stamp::None)
      OS << '@' << Stamps[unsigned(E->Stamped)] << E->Value;
  }

  void printUnstamped(const Expr *E) {
    static constexpr StringLiteral Names[] = {
        "?",     "null",     "outside",  "",          "",       "&",
        "",      "load",     "field",    "index",     "cast",   "select",
        "add",   "subtract", "multiply", "",          "thread", "not",
        "and",   "or",       "equal",    "not-equal", "less",   "less-or-equal",
        "status"};
    static_assert(std::size(Names) == Expr::Status + 1);
    if (E->loadedVariable() != NoId)
      return printVariable(E->loadedVariable());
    OS << Names[E->K];
    if (E->K == Expr::Literal)
      OS << E->Value;
    else if (E->K == Expr::Address)
      printVariable(E->Id);
    else if (E->K == Expr::Function)
      OS << Prog.Symbols[E->Id].Name;
    else if (E->K != Expr::Unknown && E->K != Expr::Status)
      OS << (E->K == Expr::Field ? "." : "") << E->Text;
    if (E->K != Expr::Named && !E->Operands.empty())
      print(E->Operands);
  }

  void print(ArrayRef<const Expr *> List) {
    OS << '(';
    interleaveComma(List, OS, [&](const Expr *E) { print(E); });
    OS << ')';
  }

  void print(const Op &O) {
    static constexpr StringLiteral Names[] = {
        "assign",   "",     "call",   "launch",  "allocate", "free",
        "transfer", "hint", "escape", "compare", "",         "library-call",
        "capture"};
    static constexpr StringLiteral Modes[] = {"", "read", "write", "overwrite"};
    static constexpr StringLiteral Events[] = {"wait-for-device",
                                               "wait-for-stream",
                                               "wait-for-event",
                                               "record-event",
                                               "stream-waits-for-event",
                                               "query",
                                               "query-concurrent-access",
                                               "set-device",
                                               "reset-device",
                                               "free-on-stream",
                                               "create-stream",
                                               "begin-capture",
                                               "end-capture",
                                               "instantiate-graph",
                                               "launch-graph",
                                               "edit-graph",
                                               "join-thread",
                                               "system-fence",
                                               "get-last-error",
                                               "load-symbols",
                                               "runtime-call",
                                               "exit",
                                               "throw",
                                               "hidden-jump",
                                               "other"};
    OS << (O.IsConditional ? "maybe " : "") << Names[O.What.index()];
    if (const auto *A = O.as<Access>())
      OS << Modes[unsigned(A->How)];
    if (const auto *E = O.as<Event>())
      OS << (E->IsOpaque ? "opaque" : Events[E->K])
         << (E->Name.empty() ? "" : " ") << E->Name;
    else
      print(O.pointers());
    printDetails(O);
  }

  void printDetails(const Op &O) {
    static constexpr StringLiteral Spaces[] = {"host", "pinned", "device",
                                               "managed"};
    static constexpr StringLiteral Uses[] = {"",          "dropped", "assigned",
                                             "passed",    "tested",  "compared",
                                             "sequenced", "chained"};
    if (const auto *Made = O.as<Allocate>())
      OS << ' ' << Spaces[unsigned(Made->Kind)];
    if (const auto *Moved = O.as<Transfer>(); Moved && Moved->Direction) {
      OS << ' ';
      print(Moved->Direction);
    }
    if (const auto *Escaped = O.as<Escape>())
      OS << ": " << Escaped->Reason;
    if (O.call() && O.call()->Result != NoId) {
      OS << " -> ";
      printVariable(O.call()->Result);
    }
    const CallText *Text = O.as<Free>() ? &O.as<Free>()->Call : O.text();
    if (!Text || Text->Result.K == ResultUse::Other)
      return;
    OS << " [" << Uses[Text->Result.K];
    if (Text->Result.Name)
      OS << " to " << Prog.text(Text->Result.Name);
    OS << ']';
  }

  void print(const Stmt &S, unsigned Depth) {
    static constexpr StringLiteral Names[] = {
        "",        "block", "if",   "configured", "loop",     "switch", "case",
        "default", "label", "goto", "break",      "continue", "return", "try"};
    if (S.K != Stmt::Simple) {
      OS.indent(2 * Depth++) << Names[S.K];
      if (const Expr *Value = S.K == Stmt::If ? S.Condition : S.Returned) {
        OS << ' ';
        print(Value);
      }
      OS << '\n';
    }
    for (const Op &O : S.Ops) {
      OS.indent(2 * Depth);
      print(O);
      OS << '\n';
    }
    for (const Stmt &Child : S.Children)
      print(Child, Depth);
  }

  const Program &Prog;
  raw_ostream &OS;
};

} // namespace

void print(const Program &Prog, const Expr *E, raw_ostream &OS) {
  Printer(Prog, OS).printExpr(E);
}

void print(const Program &Prog, raw_ostream &OS) {
  for (const Function &F : Prog.Functions)
    Printer(Prog, OS).print(F);
}

} // namespace memshift
