//===- Session.h - A parsed program and its settings ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DRIVER_SESSION_H
#define MEMSHIFT_DRIVER_SESSION_H

#include "Frontend/Commands/CompileJob.h"
#include "Frontend/Loader.h"
#include "Report/Diagnostic.h"
#include "Settings/Settings.h"

namespace memshift {

struct SessionOptions {
  Inputs Given;
  /// Further configurations: other folders for Given.BuildDirectory, and flags
  /// to add to Given.Flags.
  std::vector<std::string> OtherBuildDirectories;
  std::vector<std::string> OtherFlags;
  /// The result goes into one build, so the settings' others do not matter.
  bool IsBuildStep = false;
  /// 0 for one for each core.
  unsigned Threads = 0;
  /// Empty for the nearest .memshift.yaml.
  std::string SettingsPath;
  /// Empty for the folder that MEMSHIFT_CACHE names, if any.
  std::string CacheFolder;
  /// These two are as in Program.
  std::string LinkedWith;
  TrackedMemory Tracks = TrackedMemory::Managed;
  /// As in LinkTarget, for all targets.
  std::string UnseenCallers;
  /// Leave out -DNDEBUG, so that a rewrite suits both builds.
  bool ReadsDebugBuild = true;
  /// Fail if a file that uses the GPU seems to lack its flags.
  bool NeedsAllFlags = true;
  /// An editor's, which all its sessions share. With it, nothing is printed.
  std::shared_ptr<ParseContext> Resident;

  /// Resident, or else a new one.
  llvm::Expected<std::shared_ptr<ParseContext>> context() const;
};

struct Session {
  /// Finds the sources and their settings, and parses them.
  static llvm::Expected<Session> open(const SessionOptions &Options);

  /// Sets Prog from the files as they are now.
  llvm::Error parse();
  /// Call before printing anything.
  void eraseProgress() const;
  /// The files that do not parse, less those that the settings exclude.
  std::vector<UnreadFile> unreadFiles() const;
  /// A warning for each function whose body Clang rejects, likewise.
  std::vector<Diagnostic> unreadFunctions() const;
  /// Makes a Session a ProgramLoader. Changed may bring no error that Prog
  /// lacks.
  llvm::Expected<Program> operator()(llvm::ArrayRef<RewrittenFile> Changed,
                                     View Wanted) const;

  std::vector<CompileJob> Jobs;
  Program Prog;
  Settings Chosen;
  /// From the options.
  std::string UnseenCallers;
  std::shared_ptr<ParseContext> Context;
};

} // namespace memshift

#endif // MEMSHIFT_DRIVER_SESSION_H
