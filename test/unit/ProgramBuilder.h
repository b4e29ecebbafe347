//===- ProgramBuilder.h - Programs that no parser has made ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TEST_UNIT_PROGRAMBUILDER_H
#define MEMSHIFT_TEST_UNIT_PROGRAMBUILDER_H

#include "Model/Program.h"

namespace memshift {

/// Builds the model of a program. The first function is `main`.
struct ProgramBuilder {
  /// Gives its address.
  const Expr *variable(Variable::Storage Kind = Variable::Local,
                       Memory Space = Memory::Host) {
    Prog.Variables.push_back({.Kind = Kind, .Space = Space, .Owner = 0});
    return Pool.address(Prog.Variables.size() - 1);
  }
  const Expr *buffer() {
    return variable(Variable::Allocated, Memory::Managed);
  }
  const Expr *load(const Expr *From) { return Pool.loadPointer(From); }

  /// Gives its address. It has a body once it is defined.
  const Expr *declare() {
    Prog.Symbols.emplace_back();
    return Pool.make(
        {.K = Expr::Function, .Id = SymbolId(Prog.Symbols.size() - 1)});
  }
  Function &define(const Expr *Declared, std::vector<Stmt> Body) {
    Prog.Symbols[Declared->Id].Bodies.emplace_back(Prog.Functions.size());
    return Prog.Functions.emplace_back(Function{
        .Symbol = Declared->Id,
        .K = Prog.Functions.empty() ? Function::Main : Function::Ordinary,
        .Text = {0, 0, 1},
        .Body = block(std::move(Body))});
  }

  static Stmt block(std::vector<Stmt> Children, Stmt::Kind K = Stmt::Block) {
    return {.K = K, .Children = std::move(Children)};
  }
  static Stmt simple(auto What) { return {.Ops = {{std::move(What)}}}; }
  static Stmt assign(const Expr *Target, const Expr *Value) {
    return simple(Assign{Target, Value});
  }
  static Stmt call(const Expr *Callee, std::vector<const Expr *> Arguments = {},
                   VariableId Result = NoId) {
    return simple(Call{Callee, std::move(Arguments), Result});
  }

  Program Prog;
  ExprPool Pool;
};

} // namespace memshift

#endif // MEMSHIFT_TEST_UNIT_PROGRAMBUILDER_H
