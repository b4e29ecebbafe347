//===- UnsynchronizedHostAccess.cpp - A wait is missing -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Wording.h"

using namespace llvm;

namespace memshift::lint {

/// The outermost statement that holds the access and starts no work, or null.
static const Stmt *placeForWait(const Analysis &Facts,
                                const MissingWait &Missing) {
  const Function &In = Facts.Prog.Functions[Missing.At.In];
  const Stmt &Own = *Missing.At.Statement;
  if (!In.isEditable() || Missing.IsElsewhere || &Own == Missing.Work.Statement)
    return nullptr;
  for (const Stmt *S : pathTo(Own, In.Body))
    if (S->Text && S->Text.In == Spelling::File && S->K != Stmt::Block &&
        !Facts.mayRun(*S, [&](const Op &O) {
          // The access may be an argument of a launch, or its condition.
          const bool IsLater = S == &Own && Own.Text.Range.contains(O.Loc);
          return !IsLater && (O.as<Launch>() || O.as<LibraryCall>() ||
                              O.is(Event::LaunchGraph) ||
                              (O.as<Transfer>() && !O.as<Transfer>()->Blocks) ||
                              &O == Missing.Work.Operation);
        }))
      return S;
  return nullptr;
}

static std::vector<Finding> check(Context &Shared) {
  const auto &[Facts, All] = Shared.missingWaits();
  std::vector<Finding> Findings;
  for (const MissingWait &Missing : All) {
    if (Missing.K != MissingWait::HostAccess || !Missing.IsFirst)
      continue;
    Finding &Found = Findings.emplace_back(describe(
        Facts, Missing,
        std::string("the host ") + (Missing.Writes ? "writes " : "reads ") +
            eitherName(Facts, Missing.Buffers) +
            " while the device may still be using it",
        Missing.IsElsewhere ? "nothing has waited on the device that runs this"
                            : "nothing has waited for this work"));

    // A file that calls nothing of the runtime may not have its header.
    const unsigned Unit = Facts.Prog.Functions[Missing.At.In].Unit.Index;
    const bool HasRuntime = any_of(Facts.Sites, [&](const Site &At) {
      const Op &O = *At.Operation;
      return Facts.Prog.Functions[At.In].Unit.Index == Unit &&
             (O.as<Launch>() || O.as<Transfer>() ||
              O.is(Event::WaitForStream) ||
              (O.as<Allocate>() && O.as<Allocate>()->Kind != Memory::Host));
    });
    if (const Stmt *Place = HasRuntime ? placeForWait(Facts, Missing) : nullptr)
      Found.Fix = [Place, From = vendorOf(Facts, Missing.Buffers.find_first())](
                      EditSet &Edits) {
        Edits.insertBefore(
            *Place, uncheckedCall(From, "DeviceSynchronize") + "();", {});
      };
  }
  return Findings;
}

extern const Rule UnsynchronizedHostAccess{
    "unsynchronized-host-access",
    "The host uses memory that the device may still be using",
    "A launch or an asynchronous copy returns before it has run, so the host "
    "may see old values or change what the device reads. Without concurrent "
    "managed access the program crashes. Wait for the device, for the work's "
    "stream, or for an event that is recorded after the work.",
    check};

} // namespace memshift::lint
