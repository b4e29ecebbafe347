//===- Progress.h - A line that shows a long run is alive -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SUPPORT_PROGRESS_H
#define MEMSHIFT_SUPPORT_PROGRESS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace memshift {

/// Keeps a line such as "Parsing 12/340" up to date, once a run has lasted for
/// Delay. Thread-safe.
class Progress {
public:
  /// With no Terminal, it shows nothing.
  explicit Progress(llvm::raw_ostream *Terminal,
                    std::chrono::milliseconds Delay = std::chrono::seconds(2));
  ~Progress();

  /// Standard error, if that is a terminal that can erase a line.
  static llvm::raw_ostream *terminal();

  /// A Phase with no Steps is shown without a count.
  void begin(llvm::StringLiteral Phase, size_t Steps = 0);
  void step();
  /// Clears the line for messages. It stays away until the next phase.
  void erase();

private:
  void keepDrawing(std::chrono::milliseconds Delay);

  llvm::raw_ostream *Terminal;
  std::mutex Lock;
  std::condition_variable Ending;
  llvm::StringRef Phase;
  size_t Steps = 0;
  size_t Done = 0;
  bool IsDrawn = false;
  bool HasEnded = false;
  std::thread Painter;
};

} // namespace memshift

#endif // MEMSHIFT_SUPPORT_PROGRESS_H
