//===- Diagnostic.h - What the tool tells its user --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_REPORT_DIAGNOSTIC_H
#define MEMSHIFT_REPORT_DIAGNOSTIC_H

#include "Model/Source.h"
#include "llvm/ADT/StringRef.h"
#include <cstdint>
#include <string>
#include <vector>

namespace memshift {

struct Note {
  Location Loc;
  std::string Message;
};

enum class Severity : uint8_t { Warning, Note };

/// A message about the user's program.
struct Diagnostic {
  Location Loc;
  /// A stable name for the kind of warning, such as "unseen-code".
  std::string Rule;
  std::string Message;
  std::vector<Note> Notes;
  Severity Level = Severity::Warning;
  /// For a finding about speed, the bytes at stake. 0 if they are not known.
  int64_t Bytes = 0;
};

/// What the user is told about a rule of lint.
struct RuleText {
  llvm::StringRef Name;
  llvm::StringRef Summary;
  llvm::StringRef Help;
  bool IsOnByDefault = true;
};

/// Counts of lint's findings. Only the fixable are among those it reports.
struct Tally {
  unsigned Fixable = 0;
  unsigned Fixed = 0;
  unsigned Suppressed = 0;
  unsigned Baselined = 0;
  unsigned Excluded = 0;
};

enum class Verdict : uint8_t { Converted, Refused, Unchanged };

/// What a rewrite did with one buffer.
struct BufferReport {
  std::string Name;
  /// The allocation.
  Location Loc;
  Verdict Result = Verdict::Unchanged;
  /// "plain" or "tracked" for a converted buffer.
  std::string Style;
  /// Why the buffer was refused, left unchanged, or is not plain.
  std::string Reason;
};

} // namespace memshift

#endif // MEMSHIFT_REPORT_DIAGNOSTIC_H
