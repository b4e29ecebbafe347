//===- FlowTest.cpp - Tests of the dataflow solver ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Dataflow/Flow.h"
#include "ProgramBuilder.h"
#include "gtest/gtest.h"

namespace memshift {
namespace {

/// The marks that may be the last to have run.
struct LastMarks {
  std::set<char> Marks;

  void join(const LastMarks &Other) {
    Marks.insert(Other.Marks.begin(), Other.Marks.end());
  }
  bool operator==(const LastMarks &) const = default;
};

class MarkFlow : public Flow<LastMarks> {
public:
  using Flow::Flow;

  /// Each mark after those that may come just before it, as in "ab>c". `^` is
  /// the start of `main`, and `$` its end.
  std::string edges() {
    if (const Reached Exit = run(0, {{'^'}}))
      Before['$'] = *Exit;
    std::string Text;
    for (const auto &[Mark, Last] : Before)
      Text.append(Last.Marks.begin(), Last.Marks.end()) += {'>', Mark, ' '};
    Text.pop_back();
    return Text;
  }

private:
  bool step(const Site &At, LastMarks &Now) override {
    if (At.Operation->is(Event::Other)) {
      const char Mark = At.Operation->as<Event>()->Name.front();
      Before[Mark].join(Now);
      Now = {{Mark}};
    }
    return true;
  }
  bool matters(const Stmt &) override { return true; }

  std::map<char, LastMarks> Before;
};

class Solver : public testing::Test, protected ProgramBuilder {
protected:
  static Stmt mark(char Name) { return simple(Event{.Name = {Name}}); }
  static Stmt jump(Stmt::Kind K) { return {.K = K, .LabelId = 0}; }
  static Stmt when(Stmt Then) { return block({std::move(Then)}, Stmt::If); }
  static Stmt loop(Stmt::Repetition Repeats, std::vector<Stmt> Body) {
    Stmt Loop =
        block({{}, mark('t'), block(std::move(Body)), mark('s')}, Stmt::Loop);
    Loop.Repeats = Repeats;
    return Loop;
  }

  std::string edges() const {
    const PointsTo Pointers(Prog, /*IsWhole=*/true);
    return MarkFlow(Prog, Pointers).edges();
  }
  std::string edgesOf(std::vector<Stmt> Body) {
    define(declare(), std::move(Body));
    return edges();
  }
};

TEST_F(Solver, JoinsTheArmsOfABranch) {
  EXPECT_EQ(edgesOf({block({mark('a'), mark('b')}, Stmt::If), when(mark('c'))}),
            "abc>$ ^>a ^>b ab>c");
}

TEST_F(Solver, JoinsABuildThatLacksAStatement) {
  EXPECT_EQ(edgesOf({block({mark('a')}, Stmt::PPConditional)}), "^a>$ ^>a");
}

TEST_F(Solver, FollowsBreakAndContinue) {
  EXPECT_EQ(edgesOf({loop(Stmt::TestFirst,
                          {mark('a'), when(jump(Stmt::Continue)), mark('b'),
                           when(jump(Stmt::Break)), mark('c')})}),
            "bt>$ t>a a>b b>c ac>s ^s>t");
}

TEST_F(Solver, RunsTheBodyOfADoFirst) {
  EXPECT_EQ(edgesOf({loop(Stmt::TestLast, {mark('a')})}), "t>$ ^t>a a>s s>t");
}

TEST_F(Solver, DoesNotLeaveAnEndlessLoop) {
  EXPECT_EQ(edgesOf({loop(Stmt::Forever, {}), mark('a')}), "t>s ^s>t");
}

TEST_F(Solver, FallsThroughCasesAndPastASwitch) {
  EXPECT_EQ(edgesOf({block({block({jump(Stmt::Case), mark('a'),
                                   jump(Stmt::Case), mark('b')})},
                           Stmt::Switch)}),
            "^b>$ ^>a ^a>b");
}

TEST_F(Solver, FollowsAJumpBack) {
  EXPECT_EQ(edgesOf({jump(Stmt::Label), mark('a'), mark('b'),
                     when(jump(Stmt::Goto))}),
            "b>$ ^b>a a>b");
}

TEST_F(Solver, EndsAPathAtExit) {
  EXPECT_EQ(edgesOf({when(block({mark('a'), simple(Event{Event::Exit})}))}),
            "^>$ ^>a");
}

TEST_F(Solver, RunsDestructorsOnAnEarlyReturn) {
  Stmt Cleanup = mark('d');
  Cleanup.IsCleanup = true;
  EXPECT_EQ(edgesOf({mark('a'), when(jump(Stmt::Return)), mark('b'), Cleanup}),
            "ad>$ ^>a a>b ab>d");
}

TEST_F(Solver, GivesAHandlerTheStateOfEachCallThatMayThrow) {
  const Expr *Callee = declare();
  define(declare(),
         {block({block({mark('a'), call(Callee)}), mark('h')}, Stmt::Try)});
  define(Callee, {mark('b'), simple(Event{Event::Throw})});
  EXPECT_EQ(edges(), "h>$ ^>a a>b ab>h");
}

TEST_F(Solver, KeepsTheCallsOfOneFunctionApart) {
  const Expr *Callee = declare();
  define(declare(), {mark('a'), call(Callee), mark('b'), call(Callee)});
  define(Callee, {when(mark('c'))});
  EXPECT_EQ(edges(), "bc>$ ^>a ac>b ab>c");
}

} // namespace
} // namespace memshift
