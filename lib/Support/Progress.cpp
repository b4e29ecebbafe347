//===- Progress.cpp - A line that shows a long run is alive ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Progress.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace std::chrono;

namespace memshift {

static constexpr StringLiteral ClearLine = "\r\x1b[K";
static constexpr milliseconds Interval(100);

Progress::Progress(raw_ostream *Terminal, milliseconds Delay)
    : Terminal(Terminal) {
  if (Terminal)
    Painter = std::thread([this, Delay] { keepDrawing(Delay); });
}

Progress::~Progress() {
  erase();
  {
    const std::scoped_lock Guard(Lock);
    HasEnded = true;
  }
  Ending.notify_one();
  if (Painter.joinable())
    Painter.join();
}

raw_ostream *Progress::terminal() {
  return errs().is_displayed() && sys::Process::GetEnv("TERM") != "dumb"
             ? &errs()
             : nullptr;
}

void Progress::begin(StringLiteral NewPhase, size_t NewSteps) {
  const std::scoped_lock Guard(Lock);
  Phase = NewPhase;
  Steps = NewSteps;
  Done = 0;
}

void Progress::step() {
  const std::scoped_lock Guard(Lock);
  ++Done;
}

void Progress::erase() {
  const std::scoped_lock Guard(Lock);
  Phase = {};
  if (std::exchange(IsDrawn, false))
    *Terminal << ClearLine;
}

void Progress::keepDrawing(milliseconds Delay) {
  const steady_clock::time_point Start = steady_clock::now();
  std::unique_lock Guard(Lock);
  for (; !Ending.wait_for(Guard, Delay, [&] { return HasEnded; });
       Delay = Interval) {
    if (Phase.empty())
      continue;
    const std::string Count =
        Steps == 0 ? "" : (" " + Twine(Done) + "/" + Twine(Steps)).str();
    const seconds Spent = duration_cast<seconds>(steady_clock::now() - Start);
    // One write, so that the line does not flicker.
    *Terminal << (ClearLine + Phase + Count + " (" + Twine(Spent.count()) +
                  " s)")
                     .str();
    IsDrawn = true;
  }
}

} // namespace memshift
