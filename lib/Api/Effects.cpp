//===- Effects.cpp - What a call does besides using memory ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Api/Effects.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace memshift::api {

SideEffect sideEffectOf(const Op &O) {
  const auto *Called = O.as<Event>();
  if (!Called)
    return SideEffect::None;
  StringRef Name = Called->Name;
  if (Name.consume_front("cuda") || Name.consume_front("cu") ||
      Name.consume_front("hip"))
    return StringSwitch<SideEffect>(Name)
        .Cases({"GetDeviceCount", "DeviceGetCount", "Init"},
               SideEffect::ProbesDevices)
        .Cases({"GetDevice", "DeviceGetAttribute"}, SideEffect::DescribesDevice)
        .StartsWith("GetDeviceProperties", SideEffect::DescribesDevice)
        .StartsWith("EventElapsedTime", SideEffect::ReadsEvents)
        .StartsWith("StreamWaitValue", SideEffect::GatesStream)
        .StartsWith("StreamBatchMemOp", SideEffect::GatesStream)
        .StartsWith("WaitExternalSemaphores", SideEffect::GatesStream)
        .StartsWith("LaunchHostFunc", SideEffect::QueuesCallback)
        .StartsWith("StreamAddCallback", SideEffect::QueuesCallback)
        .Default(SideEffect::None);
  Name.consume_front("__builtin_");
  if (Name.ends_with("operator<<") || Name.contains("ostream"))
    return SideEffect::WritesOutput;
  Name.consume_back("_unlocked");
  return StringSwitch<SideEffect>(Name)
      .Cases(
          {"fork", "vfork", "_Fork", "forkpty", "daemon", "clone", "syscall"},
          SideEffect::Forks)
      .Case("std::thread::_M_start_thread", SideEffect::StartsThread)
      .Cases({"printf", "vprintf"}, SideEffect::Prints)
      .Cases({"fprintf", "vfprintf", "dprintf", "wprintf", "fwprintf", "puts",
              "fputs", "putchar", "putc", "fputc", "fwrite", "write", "pwrite",
              "writev", "perror", "system", "std::print", "std::println"},
             SideEffect::WritesOutput)
      .Cases({"setenv", "putenv", "unsetenv", "clearenv"},
             SideEffect::SetsEnvironment)
      .Default(SideEffect::None);
}

} // namespace memshift::api
