//===- Residency.h - Which side has a buffer's bytes ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The state that is followed through a program, for every command. Explicit
// memory can be valid on both sides, and CopyPlacement.h finds the copies that
// keep it so. Managed pages are on one side, and Migration.h finds where they
// move.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_DATAFLOW_RESIDENCY_H
#define MEMSHIFT_ANALYSIS_DATAFLOW_RESIDENCY_H

namespace memshift {

struct Residency {
  // On every path. A buffer that is not allocated has both.
  bool OnHost = true;
  bool OnDevice = true;
  // On some path.
  bool MayBeLive = false;
  bool MayBeAbsent = true;

  static Residency allocated() {
    return {.OnDevice = false, .MayBeLive = true, .MayBeAbsent = false};
  }

  bool isOn(bool IsDevice) const { return IsDevice ? OnDevice : OnHost; }
  /// All the bytes are brought to a side.
  void bringTo(bool IsDevice) { (IsDevice ? OnDevice : OnHost) = true; }
  /// Some of the bytes are now on that side alone.
  void takeTo(bool IsDevice) { (IsDevice ? OnHost : OnDevice) = false; }

  void join(const Residency &Other) {
    OnHost &= Other.OnHost;
    OnDevice &= Other.OnDevice;
    MayBeLive |= Other.MayBeLive;
    MayBeAbsent |= Other.MayBeAbsent;
  }
  bool operator==(const Residency &) const = default;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_DATAFLOW_RESIDENCY_H
