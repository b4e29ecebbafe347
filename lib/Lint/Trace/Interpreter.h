//===- Interpreter.h - The symbolic run that makes a Trace ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Runs each root, and the functions and kernels that it calls, on one state
// that forks at a branch and is joined after it. Unlike a Flow it seeks no
// fixed point: a loop makes its first turns with their real values, so that
// what they do is known to happen, then one that stands for all the rest, and
// the last if its counter is known.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_TRACE_INTERPRETER_H
#define MEMSHIFT_LINT_TRACE_INTERPRETER_H

#include "Analysis/Dataflow/CallContexts.h"
#include "Lint/Trace/Store.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace memshift::lint {

class Interpreter {
public:
  Interpreter(Analysis &Facts, Trace &Out);

  void runRoots();

private:
  /// Unset where control does not reach.
  using Reached = std::optional<State>;

  /// Where a jump leads, with the paths that have taken it.
  struct Target {
    size_t Scopes = 0;
    Meeting Where;
    Reached Arrived;
  };
  struct Scope {
    const Stmt *Cleanup = nullptr;
    /// The variables that were first named in it.
    llvm::SmallVector<Block *> Locals;
  };
  struct Frame {
    FunctionId Function = NoId;
    /// The host's call or launch that is under way.
    const ContextPoint *Caller = nullptr;
    unsigned Start = 0;
    Target Returned, Broken, Continued;
    std::map<const Stmt *, Reached> Cases;
    std::map<unsigned, Reached> Labels;
    /// The labels that the run has come to.
    std::set<unsigned> Passed;
    /// How many jumps have been taken.
    unsigned Jumps = 0;
    Site At;
    /// The integers that the calls of the current statement have returned.
    llvm::SmallVector<std::pair<Location, const Expr *>, 2> Results;
  };
  struct Launched {
    const ContextPoint *When = nullptr;
    const Guard *Under = nullptr;
    unsigned Number = 0;
    /// By Coordinate::encode.
    std::array<const Expr *, 12> Coordinates = {};
    /// The kernel's variables, and the records that it gets by value.
    llvm::SmallPtrSet<const Block *, 8> Own;
    /// The argument that gives it each block.
    std::map<const Block *, const Expr *> Given;
  };
  /// A Doubt about every block.
  static constexpr unsigned Always = ~0U;

  // Control.cpp
  Value call(FunctionId F, llvm::ArrayRef<Value> Arguments,
             const ContextPoint *Caller);
  void destroyGlobals();
  void run(const Stmt &S);
  void runOps(const Stmt &S);
  void runIn(const Stmt *Cleanup, llvm::function_ref<void()> Body);
  void runIf(const Stmt &S);
  void runSwitch(const Stmt &S);
  void runLoop(const Stmt &S);
  void runTurns(const Stmt &S);
  void runLastTurn(const Stmt &S, const Guard *Under, int64_t Earlier);
  void runAnyTurn(const Stmt &S);
  VariableId sweptBy(const Stmt &Loop);
  void runBody(const Stmt &Loop);
  bool passTest(const Stmt &Loop, bool IsFirst, unsigned Doubt);
  void noteSeries(const Stmt &Loop, size_t FirstBlock,
                  std::optional<unsigned> Turns);
  void jump(Target &To, const Stmt &S);
  void perhaps(unsigned Doubt, llvm::function_ref<void()> Body);
  void join(Reached &Into, Reached From, Meeting Where = {});
  void guess(unsigned Doubt) {
    Now->Under = Values.assume(nullptr, true, Now->Under, Doubt);
  }

  // Values.cpp
  Value evaluate(const Expr *E);
  const Expr *number(const Expr *E);
  const Expr *unknownNumber(const Expr *E);
  const Expr *condition(const Expr *E);
  const Expr *conjunction(llvm::ArrayRef<Inequality> Tests);
  Value load(const Expr *E);
  void store(const Expr *Place, Value New) {
    store(evaluate(Place), New, Pointers.targets(Place));
  }
  void store(const Value &Place, const Value &New, const CellSet &Cells);
  void set(VariableId Var, const Value &New);
  void keep(Block &Holder, const Slot &New);
  void fill(Block &Holder);
  void overwrite(const Expr *Pointer, const Expr *Size, bool MovesPointers);
  void forget(const CellSet &Cells, const Block *Written = nullptr);
  Block &name(VariableId Var);
  Block &newBlock(Block::Kind K, const IdSet &Objects);
  std::optional<Memory> spaceOf(VariableId Object, Block::Kind K) const;

  // Containers.cpp
  void sizeVector(const Call &C);
  bool countOwners(const Function &F);

  // Operations.cpp
  void apply(const Op &O);
  void assign(const Op &O, const Assign &A);
  void access(const Op &O, const Access &A);
  void invoke(const Op &O, llvm::ArrayRef<Value> Arguments);
  void expose(const Expr *Pointer);
  void launch(const Op &O, const Launch &L);
  void allocate(const Allocate &A);
  void reallocate(const Allocate &Made, const Op &Freed);
  void release(const Expr *Pointer, std::optional<Memory> Takes);
  void transfer(const Transfer &T);
  void happen(const Op &O, const Event &E);
  void skip(const Op &O);
  bool admits(FunctionId F);
  bool isSmall(FunctionId F);
  bool concernsGpu(const Op &O);
  llvm::SmallVector<FunctionId, 1> calleesOf(const Op &O);
  llvm::SmallVector<Value> argumentsOf(const Call &C);
  const ContextPoint *here();
  Use &record(Use::Kind K, const Expr *Pointer, Mode How,
              const Expr *Bytes = nullptr);

  Analysis &Facts;
  const Program &Prog;
  const PointsTo &Pointers;
  Trace &Out;
  Numbers &Values;
  ContextBudget Budget;
  /// What allocates, frees, copies or launches; and what has any such pointer.
  const MayExecute UsesRuntime;
  const MayExecute ConcernsGpu;
  const VariableId NullObject;
  /// The objects that Memory::Host does not describe: those of memshift's
  /// runtime, and those that device code allocates.
  IdSet Unplaced;
  bool MayRegister = false;
  bool HasCallbacks = false;

  Reached Now;
  Frame Here;
  std::optional<Launched> Kernel;
  std::vector<Scope> Scopes;
  /// The functions that are running, from the root on.
  llvm::SmallVector<FunctionId> Stack;
  /// Those that threads start with.
  llvm::SetVector<FunctionId> Spawned;
  /// The destructors of globals and of static locals.
  std::vector<Site> AtExit;
  unsigned Clock = 0;
  unsigned RootStart = 0;
  unsigned GraphLaunched = 0;
  /// The turns that the loops around this point make, multiplied.
  unsigned Repeats = 1;
  /// An operation that an earlier one has seen to, as in a swap.
  const Op *Done = nullptr;

  llvm::DenseMap<VariableId, Block *> Variables;
  llvm::DenseSet<const Block *> InScope;
  /// By their objects, the blocks that have held any value: the traced ones,
  /// then the Untraced.
  llvm::DenseMap<VariableId, std::array<llvm::SmallSetVector<Block *, 1>, 2>>
      Filled;
  /// The allocated blocks that are not the host's.
  std::vector<Block *> OfGpu;
  std::set<std::pair<Location, const ContextPoint *>> Seen;
  llvm::DenseMap<const IdSet *, bool> HasGpuObject;
  llvm::DenseMap<FunctionId, bool> Small;
};

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_TRACE_INTERPRETER_H
