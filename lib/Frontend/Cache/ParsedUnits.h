//===- ParsedUnits.h - The facts that this run has read ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_CACHE_PARSEDUNITS_H
#define MEMSHIFT_FRONTEND_CACHE_PARSEDUNITS_H

#include "Frontend/Cache/FileCache.h"
#include "Frontend/Parse/Parser.h"
#include <memory>

namespace memshift {

/// A rewrite or an editor loads its program many times, each with a few files
/// changed. This spares the other units a scan and a parse, with or without a
/// Cache. Thread-safe.
class ParsedUnits {
public:
  struct Version {
    Record Read;
    bool IsConverted = false;
    /// Serialized. Empty if Parsed has errors.
    std::string Facts;
    ParseResult Parsed;
  };

  /// A version of Unit whose files are as in Files, or null.
  std::shared_ptr<const Version> find(llvm::StringRef Unit, bool IsConverted,
                                      FileCache &Files);
  /// A version that was read with no overlay takes the place of all others.
  void add(llvm::StringRef Unit, Version Added, const FileCache &Files);
  /// Tells apart the overlays that differ in a file which Unit includes.
  std::string describeOverlay(llvm::StringRef Unit, FileCache &Files);

private:
  using History = std::vector<std::shared_ptr<const Version>>;
  History versionsOf(llvm::StringRef Unit);

  std::mutex Lock;
  llvm::StringMap<History> Versions;
};

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_CACHE_PARSEDUNITS_H
