//===- Workspace.cpp - The open files and their programs ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Server/Workspace.h"
#include "Frontend/Parse/ParseContext.h"
#include "Server/ProgramFinder.h"

using namespace llvm;

namespace memshift {

void Workspace::put(Document File) {
  const std::string Path = realPathOf(File.Uri);
  Sources.Resident->Unsaved[Path] = File.Text;
  Editor.Open[Path] = std::move(File);
  ++Revision;
  // The file may have gained its first line of CUDA.
  if (const auto Home = Homes.find(Path); Home != Homes.end() && !Home->second)
    Homes.erase(Home);
}

void Workspace::close(const lsp::URIForFile &Uri) {
  // The real path may be another by now, if a link has changed.
  const auto Found = find_if(
      Editor.Open, [&](const auto &Entry) { return Entry.second.Uri == Uri; });
  if (Found == Editor.Open.end())
    return;
  Sources.Resident->Unsaved.erase(Found->first);
  Sources.Resident->Precompiled.forget(Found->first);
  Homes.erase(Found->first);
  Editor.Open.erase(Found);
  ++Revision;
}

void Workspace::invalidate() {
  Homes.clear();
  for (const std::unique_ptr<Project> &Each : Projects)
    Each->invalidate();
}

void Workspace::abandon() {
  for (const std::unique_ptr<Project> &Each : Projects)
    Each->abandon();
}

Project *Workspace::findProject(const std::optional<Inputs> &Given) {
  if (!Given)
    return nullptr;
  for (const std::unique_ptr<Project> &Each : Projects)
    if (const Inputs &Own = Each->Sources.Given;
        Own.Paths == Given->Paths &&
        Own.BuildDirectory == Given->BuildDirectory)
      return Each.get();
  SessionOptions Own = Sources;
  Own.Given = *Given;
  return Projects
      .emplace_back(std::make_unique<Project>(std::move(Own), Options, Editor))
      .get();
}

bool Workspace::refresh() {
  ParseContext &Context = *Sources.Resident;
  ProgramFinder Finder(Sources.Given, Roots, Context);
  for (const std::string &Path : make_first_range(Editor.Open)) {
    if (Homes.contains(Path))
      continue;
    const std::optional<Inputs> Given = Finder.find(Path);
    Context.Shown.erase();
    if (Context.IsCancelled)
      return false;
    Homes[Path] = findProject(Given);
  }
  std::erase_if(Projects, [&](const std::unique_ptr<Project> &Each) {
    return !is_contained(make_second_range(Homes), Each.get());
  });
  for (const std::unique_ptr<Project> &Each : Projects)
    if (!Context.IsCancelled)
      Each->check(Revision);
  return !Context.IsCancelled;
}

DiagnosticsByPath Workspace::diagnostics() const {
  DiagnosticsByPath All;
  for (const auto &[Path, Home] : Homes) {
    All.try_emplace(Path);
    if (Home)
      Home->addFailure(All[Path]);
  }
  for (const std::unique_ptr<Project> &Each : Projects)
    Each->addDiagnostics(All);
  return All;
}

Project *Workspace::projectOf(StringRef Path) const {
  const auto Home = Homes.find(Path);
  if (Home == Homes.end())
    return nullptr;
  if (Home->second)
    return Home->second->fileOf(Path) == NoId ? nullptr : Home->second;
  // A header may lie far from the sources that include it.
  for (const std::unique_ptr<Project> &Each : Projects)
    if (Each->fileOf(Path) != NoId)
      return Each.get();
  return nullptr;
}

} // namespace memshift
