//===- CompileCommands.cpp - Reads compile_commands.json ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Commands/CompileCommands.h"
#include "Frontend/Commands/CompilerFlags.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Support/TextFile.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

std::string CompileCommand::output() const {
  for (const auto [Flag, Value] : zip(Arguments, drop_begin(Arguments)))
    if (Flag == "-o")
      return realPath(joinPath(Directory, Value));
  return "";
}

static bool isLauncher(StringRef Program) {
  return is_contained({"ccache", "sccache", "distcc", "icecc"},
                      sys::path::stem(Program));
}

// NOLINTNEXTLINE(misc-use-internal-linkage): llvm::json finds it by ADL.
bool fromJSON(const json::Value &Entry, CompileCommand &Command,
              json::Path Place) {
  json::ObjectMapper Fields(Entry, Place);
  std::string Line;
  if (!Fields || !Fields.map("file", Command.File) ||
      !Fields.map("directory", Command.Directory) ||
      !Fields.mapOptional("arguments", Command.Arguments) ||
      !Fields.mapOptional("command", Line))
    return false;
  if (Command.Arguments.empty())
    Command.Arguments = splitCommand(Line);
  auto Driver = find_if_not(Command.Arguments, isLauncher);
  if (Driver == Command.Arguments.end()) {
    Place.report("expected a command or arguments");
    return false;
  }
  Command.Driver = *Driver;
  Command.Arguments.erase(Command.Arguments.begin(), Driver + 1);
  return true;
}

Expected<std::vector<CompileCommand>> readCompileCommands(StringRef Path) {
  std::string File = sys::fs::is_regular_file(Path)
                         ? Path.str()
                         : joinPath(Path, "compile_commands.json");
  Expected<std::string> Text =
      readText(File, "write it with 'cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON' "
                     "or 'bear -- make'");
  if (!Text)
    return Text.takeError();
  if (!json::isUTF8(*Text))
    return failure("'" + File +
                   "' is not UTF-8, as JSON must be; save it as UTF-8");
  auto Commands = json::parse<std::vector<CompileCommand>>(*Text, "entries");
  if (!Commands)
    return failure("'" + File + "' is not a compilation database: " +
                   toString(Commands.takeError()) + "; generate it again");
  std::string Folder = sys::path::parent_path(realPath(File)).str();
  for (CompileCommand &Command : *Commands) {
    Command.Directory = realPath(joinPath(Folder, Command.Directory));
    Command.File = joinPath(Command.Directory, Command.File);
  }
  return Commands;
}

} // namespace memshift
