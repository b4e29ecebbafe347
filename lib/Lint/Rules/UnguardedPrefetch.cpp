//===- UnguardedPrefetch.cpp - A hint that some systems reject ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Pages/CapabilityChecks.h"
#include "Lint/Context.h"
#include "Lint/Wording.h"

using namespace llvm;

namespace memshift::lint {

/// The same in cudaMemoryAdvise and hipMemoryAdvise.
static constexpr int64_t SetPreferredLocation = 3;
static constexpr int64_t SetAccessedBy = 5;
static constexpr int64_t LocationTypeDevice = 1;

static bool needsPaging(ValueNumbering &Values, const Site &At,
                        const Hint &Given) {
  if (Given.Says == Hint::Implied)
    return false;
  if (Given.K == Hint::Prefetch)
    return true;
  const std::optional<int64_t> Advice = Values.constant(Given.Advised, {At});
  if (Advice != SetPreferredLocation && Advice != SetAccessedBy)
    return false;
  if (Given.Says == Hint::Numbered)
    return Values.constant(Given.Place, {At}) != -1;
  return constantValue(Values.field(Given.Place, 0, {At}))
             .value_or(LocationTypeDevice) == LocationTypeDevice;
}

namespace {

class Guards {
public:
  explicit Guards(const Analysis &Facts) : Facts(Facts), Tests(Facts) {}

  bool cover(const Site &At);

private:
  bool neverEnds(const Stmt &S, bool ByJump, unsigned Depth = 0) const;
  bool choosesDevices(const Stmt &Loop) const;
  bool bailsOut(const Stmt &S, bool ByJump);
  bool callsBailOut(const Stmt &S);

  const Analysis &Facts;
  CapabilityChecks Tests;
  std::map<FunctionId, bool> ByCallers;
  std::map<FunctionId, bool> Stops;
};

} // namespace

/// Whether S is sure to end the program or throw or, if ByJump, to jump away.
bool Guards::neverEnds(const Stmt &S, bool ByJump, unsigned Depth) const {
  if (is_contained({Stmt::Return, Stmt::Goto, Stmt::Break, Stmt::Continue},
                   S.K))
    return ByJump;
  auto Ends = [&](const Op &O) {
    return O.is(Event::Exit) || O.is(Event::Throw) ||
           (Depth < 2 && any_of(
                             Facts.Pointers.callees(O),
                             [&](FunctionId F) {
                               return neverEnds(Facts.Prog.Functions[F].Body,
                                                false, Depth + 1);
                             }));
  };
  return any_of(S.Ops,
                [&](const Op &O) { return !O.IsConditional && Ends(O); }) ||
         ((S.K == Stmt::Block || (S.K == Stmt::Loop && !S.isLoop())) &&
          any_of(S.Children, [&](const Stmt &Child) {
            return neverEnds(Child, ByJump, Depth);
          }));
}

bool Guards::callsBailOut(const Stmt &S) {
  for (const Op &O : S.Ops)
    for (const FunctionId F : Facts.Pointers.callees(O)) {
      const auto [Entry, IsNew] = Stops.try_emplace(F);
      if (IsNew)
        Entry->second = bailsOut(Facts.Prog.Functions[F].Body, false);
      if (Entry->second)
        return true;
    }
  return false;
}

/// A loop that asks each device and notes the answers, as in `if (ok)
/// usable.push_back(id);`, has chosen those that the program goes on with.
bool Guards::choosesDevices(const Stmt &Loop) const {
  return anyStmt(Loop,
                 [&](const Stmt &S) {
                   return S.K == Stmt::If && Tests.isTest(S) &&
                          (mayLeave(S) || Facts.mayRun(S, [](const Op &O) {
                            return O.as<Assign>();
                          }));
                 }) &&
         Facts.mayRun(
             Loop,
             [](const Op &O) { return O.is(Event::QueryConcurrentAccess); }) &&
         !Facts.mayRun(Loop, [](const Op &O) { return O.as<Hint>(); });
}

/// Whether S has a test, one outcome of which never reaches what follows S.
bool Guards::bailsOut(const Stmt &S, bool ByJump) {
  if (Tests.isTest(S)) {
    for (const auto [Index, Arm] : enumerate(S.Children))
      if (neverEnds(Arm, ByJump) && !Tests.isTakenWithout(S, Index == 0))
        return true;
    if (any_of(S.Ops, [](const Op &O) { return O.is(Event::Exit); }))
      return true;
  }
  if (S.isLoop() && choosesDevices(S))
    return true;
  return callsBailOut(S) || any_of(S.Children, [&](const Stmt &Child) {
           return bailsOut(Child, ByJump);
         });
}

bool Guards::cover(const Site &At) {
  if (At.Operation->IsConditional && Tests.isTest(*At.Statement))
    return true;
  const auto Path = pathTo(*At.Statement, Facts.Prog.Functions[At.In].Body);
  for (const auto [Outer, Inner] : zip(Path, drop_begin(Path))) {
    if (Outer->K == Stmt::If || Outer->K == Stmt::Switch) {
      if (Tests.isTest(*Outer) &&
          !Tests.isTakenWithout(*Outer, Inner - Outer->Children.data()))
        return true;
    } else if (std::any_of(Outer->Children.data(), Inner,
                           [&](const Stmt &S) { return bailsOut(S, true); })) {
      return true;
    }
  }
  // A recursive call is as guarded as the others.
  const auto [Entry, IsNew] = ByCallers.try_emplace(At.In, true);
  const ArrayRef<Site> Callers = Facts.Pointers.callers(At.In);
  if (IsNew)
    Entry->second = !Callers.empty() && all_of(Callers, [&](const Site &Call) {
      return cover(Call);
    });
  return Entry->second;
}

static std::vector<Finding> check(Context &Shared) {
  Analysis &Facts = Shared.Facts;
  Guards Guarded(Facts);
  std::vector<Finding> Findings;
  Facts.forEach<Hint>([&](const Site &At, const Hint &Given) {
    if (!needsPaging(Facts.Values, At, Given) || Guarded.cover(At))
      return;
    Finding &Found = Findings.emplace_back();
    Found.Loc = Facts.Pointers.locate(At);
    Found.Message = std::string(Given.K == Hint::Prefetch ? "this prefetch"
                                                          : "this advice") +
                    " needs concurrentManagedAccess, which nothing has tested";
    noteAllocations(Facts, Facts.Pointers.buffers(Given.Pointer), Found);
  });
  return Findings;
}

extern const Rule UnguardedPrefetch{
    "unguarded-prefetch",
    "A prefetch or advice runs without a test that the device supports it",
    "Where concurrentManagedAccess is 0, as on Windows, WSL and Jetson, the "
    "call fails and sets the last error, which the next check of a launch then "
    "reports. Test the attribute first, or call memshift::prefetch.",
    check};

} // namespace memshift::lint
