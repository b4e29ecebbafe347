//===- Explanation.h - What is known about each buffer ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_REPORT_EXPLANATION_H
#define MEMSHIFT_REPORT_EXPLANATION_H

#include "Report/Diagnostic.h"
#include "Report/SourceMap.h"
#include "llvm/Support/raw_ostream.h"
#include <optional>

namespace memshift {

/// One thing that happens to a buffer.
struct TimelineStep {
  enum Action : uint8_t { Allocate, Read, Write, ReadWrite, Prefetch, Free };
  enum Crossing : uint8_t { Stays, ToDevice, ToHost };

  Location Loc;
  bool IsOnDevice = false;
  Action Does = Allocate;
  /// The function, the kernel or the library call.
  std::string By;
  Crossing Crosses = Stays;
  /// Only the pages of a few elements cross.
  bool IsSlight = false;
  /// The outermost loop around it that does more than compute on the host.
  Location Loop;

  bool reads() const { return Does == Read || Does == ReadWrite; }
  bool writes() const { return Does == Write || Does == ReadWrite; }
  llvm::StringRef side() const { return IsOnDevice ? "device" : "host"; }
  llvm::StringRef action() const;
};

/// What one rewrite would do with a buffer.
struct Prospect {
  llvm::StringRef Command;
  BufferReport Report;

  /// "converted (plain)".
  std::string verdict() const;
};

struct Explanation {
  std::string Name;
  /// The allocation.
  Location Loc;
  /// "managed", "device", "pinned", "host" or "tracked".
  llvm::StringRef Memory;
  /// The variable that tells it from others with this name and place, if any.
  std::string Holder;
  /// As the source spells it. Empty if it does not.
  std::string Size;
  std::optional<int64_t> Bytes;
  /// Set if code that is not seen can reach it, so that Steps may lack some.
  std::optional<Note> Escape;
  /// In the order of a run, with each loop and each branch taken once.
  std::vector<TimelineStep> Steps;
  /// The first is the rewrite that converts this kind of memory.
  std::vector<Prospect> Rewrites;

  /// Name, or "Name (Holder)".
  std::string title() const;
  /// "managed memory, size n * sizeof(float) = 4 KiB".
  std::string summary() const;
  /// "main (host), scale (device)", or "nothing that is seen".
  std::string readers() const;
  std::string writers() const;
};

void printExplanations(llvm::ArrayRef<Explanation> Buffers,
                       const SourceMap &Map, llvm::raw_ostream &OS);

/// Prints the object that docs/migration.md describes.
void printExplanationsJson(llvm::ArrayRef<Explanation> Buffers,
                           const SourceMap &Map, llvm::raw_ostream &OS);

} // namespace memshift

#endif // MEMSHIFT_REPORT_EXPLANATION_H
