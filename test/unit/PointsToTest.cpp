//===- PointsToTest.cpp - Tests of points-to analysis and the call graph --===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Core/ModAnalysis.h"
#include "ProgramBuilder.h"
#include "gtest/gtest.h"

namespace memshift {
namespace {

class Pointers : public testing::Test, protected ProgramBuilder {
protected:
  PointsTo solve() const { return {Prog, /*IsWhole=*/true}; }

  const Expr *Main = declare();
  const Expr *A = buffer();
  const Expr *B = buffer();
  const Expr *P = variable();
  const Expr *Q = variable();
  const Expr *Record = variable();
};

TEST_F(Pointers, FlowOneWayInAnyOrder) {
  define(Main, {assign(Q, load(P)), assign(Q, B), assign(P, A)});
  const PointsTo Solved = solve();
  EXPECT_EQ(Solved.buffers(load(P)), setOf(A->Id));
  EXPECT_EQ(Solved.buffers(load(Q)), setOf(A->Id) | setOf(B->Id));
}

TEST_F(Pointers, FieldsAreToldApartUnlessTheOffsetIsUnknown) {
  define(Main, {assign(Pool.field(load(P), 0), A),
                assign(Pool.field(load(P), 8), B), assign(P, Record)});
  const PointsTo Solved = solve();
  EXPECT_EQ(Solved.buffers(load(Pool.field(Record, 8))), setOf(B->Id));
  EXPECT_EQ(Solved.buffers(load(Pool.field(Record, Expr::AnyOffset))),
            setOf(A->Id) | setOf(B->Id));
  EXPECT_TRUE(Solved.mayBeNull(load(Pool.field(Record, 8))));
  EXPECT_FALSE(Solved.mayBeNull(load(P)));
}

TEST_F(Pointers, AStoreAtAnUnknownOffsetReachesEveryField) {
  define(Main, {assign(P, load(Pool.field(Record, 16))),
                assign(Pool.field(Record, Expr::AnyOffset), A)});
  EXPECT_EQ(solve().buffers(load(P)), setOf(A->Id));
}

TEST_F(Pointers, ACycleOfOffsetsEnds) {
  define(Main, {assign(P, Record), assign(P, Pool.field(load(P), 8)),
                assign(load(P), A)});
  EXPECT_EQ(solve().buffers(load(Pool.field(Record, 1 << 20))), setOf(A->Id));
}

TEST_F(Pointers, ACallThroughAPointerIsResolved) {
  const Expr *Identity = declare();
  const Expr *Parameter = variable(Variable::Parameter);
  const Expr *Result = variable();
  define(Main, {call(load(P), {A}, Q->Id), assign(P, Identity)});
  Function &Callee = define(Identity, {assign(Result, load(Parameter))});
  Callee.Parameters = {Parameter->Id};
  Callee.Result = Result->Id;
  const PointsTo Solved = solve();
  EXPECT_EQ(Solved.buffers(load(Q)), setOf(A->Id));
  EXPECT_EQ(Solved.callers(1).size(), 1U);
  EXPECT_EQ(Solved.roots().size(), 1U);
  EXPECT_EQ(Solved.escapeOf(A->Id), nullptr);
}

TEST_F(Pointers, CalleesComeFirstAndCyclesAreOneComponent) {
  const Expr *Even = declare();
  const Expr *Odd = declare();
  define(Main, {call(Even)});
  define(Even, {call(Odd)});
  define(Odd, {call(Even)});
  define(declare(), {});
  const PointsTo Solved = solve();
  EXPECT_EQ(Solved.componentOf(1), Solved.componentOf(2));
  EXPECT_LT(Solved.componentOf(1), Solved.componentOf(0));
  EXPECT_TRUE(Solved.components()[Solved.componentOf(1)].IsRecursive);
  EXPECT_EQ(Solved.roots().back().K, Root::Unreached);
  EXPECT_TRUE(Solved.sitesIn(3).empty());
}

TEST_F(Pointers, ACallChangesOnlyTheTemporariesThatItCanReach) {
  const Expr *Constructor = declare();
  const Expr *This = variable(Variable::Parameter);
  const Expr *Global = variable(Variable::Global);
  define(Main, {call(Constructor, {P}), call(Constructor, {Q}),
                assign(Global, Record)});
  define(Constructor, {assign(load(This), Pool.literal(1)),
                       assign(load(Global), Pool.literal(1))})
      .Parameters = {This->Id};
  const PointsTo Solved = solve();
  ModAnalysis Mods(Prog, Solved);
  const ModSet &First = Mods.in(Prog.Functions[0].Body.Children[0]);
  EXPECT_TRUE(Mods.changesIndirectly(First, P->Id));
  EXPECT_FALSE(Mods.changesIndirectly(First, Q->Id));
  EXPECT_TRUE(Mods.changesIndirectly(First, Record->Id));
}

TEST_F(Pointers, UnseenCodeGetsAllThatItsArgumentsLeadTo) {
  define(Main, {call(declare(), {P}), assign(P, Record),
                assign(Pool.field(Record, 8), A), assign(Q, B)});
  const PointsTo Solved = solve();
  EXPECT_NE(Solved.escapeOf(A->Id), nullptr);
  EXPECT_EQ(Solved.escapeOf(B->Id), nullptr);
  EXPECT_TRUE(Solved.mayBeUnseen(load(Record)));
  EXPECT_FALSE(Solved.mayBeUnseen(load(Q)));
}

TEST_F(Pointers, APointerThatIsReadAsANumberEscapes) {
  define(Main, {simple(Access{P, Mode::Read, Pool.literal(8)}),
                assign(P, load(Q)), assign(Q, A)});
  EXPECT_NE(solve().escapeOf(A->Id), nullptr);
}

TEST_F(Pointers, OnlyThePointersInARangeEscapeWithIt) {
  define(Main,
         {simple(Escape{.Pointer = Record, .HeldBytes = 16}),
          assign(Pool.field(Record, 8), A), assign(Pool.field(Record, 16), B)});
  const PointsTo Solved = solve();
  EXPECT_NE(Solved.escapeOf(A->Id), nullptr);
  EXPECT_EQ(Solved.escapeOf(B->Id), nullptr);
}

TEST_F(Pointers, UnseenCodeMaySwitchALibraryThatWasCalledEarlier) {
  define(Main, {simple(Escape{.Pointer = A, .Library = "cublas"})});
  EXPECT_EQ(solve().escapeOf(A->Id), nullptr);
  Prog.Functions[0].Body.Children.push_back(call(declare()));
  EXPECT_NE(solve().escapeOf(A->Id), nullptr);
}

} // namespace
} // namespace memshift
