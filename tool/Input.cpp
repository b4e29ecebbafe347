//===- Input.cpp - The flags that name a program --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Input.h"
#include "Settings/Size.h"
#include "Support/Failure.h"

using namespace llvm;

namespace memshift {

InputFlags::InputFlags(CommandLine &Line)
    : Line(Line), Paths(cl::Positional, cl::desc("FILE... [-- COMPILER FLAGS]"),
                        Line.Input),
      BuildDirectories(
          "p", cl::value_desc("BUILD"),
          cl::desc("Read BUILD/compile_commands.json; FILEs select from it"),
          Line.Input),
      Configurations("configuration", cl::value_desc("FLAGS"),
                     cl::desc("Also read the program with FLAGS added"),
                     Line.Input),
      Threads("j", cl::value_desc("N"), cl::Prefix,
              cl::desc("Parse N files at once (default: one for each core)"),
              Line.Input),
      SettingsPath("config", cl::value_desc("FILE"),
                   cl::desc("Read the settings from FILE, not .memshift.yaml"),
                   Line.Input),
      CacheFolder("cache", cl::value_desc("DIR"),
                  cl::desc("Keep what was parsed in DIR, for later runs"),
                  Line.Input),
      LinkedWith("cmake-links", cl::Hidden, cl::value_desc("TARGET"),
                 cl::desc("Another target in the program, if any"), Line.Input),
      WholeProgram(
          "whole-program",
          cl::desc("Promise that no code but these files uses the buffers"),
          Line.Input) {}

Error InputFlags::parse() {
  if (Error Err = Line.parse())
    return Err;
  if (Error Err = checkOnePath(SettingsPath, "file"))
    return Err;
  if (Error Err = checkOnePath(CacheFolder, "folder"))
    return Err;
  if (is_contained(BuildDirectories, ""))
    return failure("-p takes a folder");
  for (const StringRef Flags : Configurations)
    if (!Flags.ltrim().starts_with("-"))
      return failure("--configuration takes compiler flags, such as -DDEBUG");
  return Error::success();
}

SessionOptions InputFlags::session() {
  return {.Given = {Paths, buildDirectory(), Line.CompilerFlags},
          .OtherBuildDirectories = {BuildDirectories.begin() +
                                        (BuildDirectories.empty() ? 0 : 1),
                                    BuildDirectories.end()},
          .OtherFlags = Configurations,
          .Threads = Threads,
          .SettingsPath = SettingsPath,
          .CacheFolder = CacheFolder,
          .LinkedWith = LinkedWith,
          .Tracks = Tracks};
}

bool SizeParser::parse(cl::Option &Flag, StringRef /*Name*/, StringRef Text,
                       long long &Bytes) {
  Expected<int64_t> Size = parseSize(Text);
  if (!Size)
    return Flag.error(toString(Size.takeError()));
  Bytes = *Size;
  return false;
}

} // namespace memshift
