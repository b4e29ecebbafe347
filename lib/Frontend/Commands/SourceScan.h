//===- SourceScan.h - A first look at a source file -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_COMMANDS_SOURCESCAN_H
#define MEMSHIFT_FRONTEND_COMMANDS_SOURCESCAN_H

#include "Frontend/Commands/CompileJob.h"
#include <string>
#include <vector>

namespace memshift {

class FileCache;

/// What a file and the user's headers show before their language is known.
struct SourceScan {
  /// A kernel, a launch or something else that needs a GPU compiler.
  bool HasDeviceCode = false;
  bool UsesCuda = false;
  bool UsesHip = false;
  /// These two are guesses, which only bear on speed.
  bool UsesTextures = false;
  bool UsesSmallFloats = false;
  /// The headers and sources it includes. Only the part of a name that the
  /// #include spells can hold symbolic links.
  std::vector<std::string> Included;
};

/// Preprocesses Job without any system header, which takes milliseconds and,
/// unlike a search of the text, follows the user's #if and macros.
SourceScan scanSource(const CompileJob &Job, ParseContext &Context,
                      FileCache &Files);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_COMMANDS_SOURCESCAN_H
