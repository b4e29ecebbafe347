//===- RewriteContext.h - One try at the edits for the tracked buffers ----===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_REWRITECONTEXT_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_REWRITECONTEXT_H

#include "Edit/Edit.h"
#include "Transform/ToExplicit/DeepCopy.h"
#include "Transform/ToExplicit/Legality.h"
#include "Transform/ToExplicit/Ranges/KernelRanges.h"

namespace memshift {
class StreamActivity;
struct AcquirePlacement;
} // namespace memshift

namespace memshift::to_explicit {

struct RewriteContext {
  Analysis &Facts;
  const DeepCopies &Given;
  const KernelRanges &Ranges;
  const StreamActivity &Activities;
  const BufferSet &Buffers;
  /// Those that a kernel uses while its stream may be captured.
  const BufferSet &Recorded;
  EditSet &Edits;
  /// Those whose host needs have failed in a Refined form.
  const BufferSet &Simple;

  const Program &Prog = Facts.Prog;
  /// The buffers for which an edit could not be made.
  Refusals Failed;
  /// The name that the runtime is given for each buffer, if any.
  std::map<BufferId, std::string> Names;
  /// The host's name for each __managed__ variable, and where it is put.
  std::map<VariableId, std::string> Mirrors;
  std::map<Span, std::pair<std::string, BufferId>> Renamed;
  /// The statements that the device's needs were put before.
  std::vector<std::pair<Site, BufferSet>> Announced;
  /// The pointers by which the host's needs find their buffers.
  std::vector<const Expr *> Roots;
  /// The buffers with a host need for rows or a member, or through a getter.
  BufferSet Refined;
  /// As in AcquirePlacement.
  BufferSet Bounding;
  /// The private fields whose classes need a method to give them.
  std::map<std::pair<std::string, uint64_t>, BufferSet> AddedGetters;

  void fail(const Site &At, const BufferSet &For, llvm::StringRef Reason) {
    refuse(Failed, For, "cannot-edit",
           {Facts.Pointers.locate(At), Reason.str()});
  }
  /// The text of Range, as it will be with the Renamed.
  std::string text(Span Range) const;
};

/// A call that readies a value for the device, such as `memshift::in(a, s)`.
struct DeviceNeed {
  Mode How = Mode::None;
  /// Empty for the default stream.
  std::string Stream;
  bool IsDeep = false;
  bool StoresPointers = false;
  std::vector<std::string> WrittenFields;
  /// The names of the buffers that a deep value leads to, and that stay valid
  /// on the host.
  std::set<std::string> OnlyRead;
  /// "first, count", or empty for the whole buffer.
  std::string Part;

  static DeviceNeed of(const ArgumentClosure &Value, std::string Stream);
  /// Makes this serve Other as well.
  void join(const DeviceNeed &Other);
  /// The text that goes before and after that of the value.
  std::pair<std::string, std::string>
  around(const Program &Prog, const Function &In, llvm::StringRef Value) const;
  std::string call(const Program &Prog, const Function &In,
                   llvm::StringRef Value) const;
};

inline constexpr llvm::StringLiteral AnyStream = "memshift::anyStream";

// ManagedVariables.cpp
void nameMirrors(RewriteContext &Out);
/// Comes after the edits that drop text.
void writeMirrors(RewriteContext &Out);

// DeviceUses.cpp
void writeDeviceUses(RewriteContext &Out);

// Iterators.cpp
void writeIterators(RewriteContext &Out);

// Lambdas.cpp
void writeLambdas(RewriteContext &Out);

// FieldMarkers.cpp
void writeMarkers(RewriteContext &Out);
void writeGetters(RewriteContext &Out);

// HostAcquires.cpp
void writeHostNeeds(RewriteContext &Out);

// NamedAcquires.cpp
/// Serves the Unplaced, and takes out the other needs that this makes idle.
void writeNamedNeeds(RewriteContext &Out, AcquirePlacement &Placed);

// DerivedPointers.cpp
/// Comes after the host's needs.
void writeDerivedPointers(RewriteContext &Out);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_REWRITECONTEXT_H
