//===- Preambles.cpp - Precompiled toolkit headers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Preambles.h"
#include "Frontend/Commands/Toolchain.h"
#include "Frontend/Parse/RuntimeWatcher.h"
#include "Frontend/Parse/Shims.h"
#include "Frontend/Parse/SourceFileSystem.h"
#include "Frontend/Parse/SystemHeaders.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Serialization/ASTWriter.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

static constexpr StringLiteral EmptyPath = "/<memshift>/empty";
static constexpr StringLiteral PrecompiledPath = "/<memshift>/prelude.pch";

/// Precompiling takes longer than a parse, and other threads wait for it.
static constexpr unsigned MinUses = 3;
/// With the runtime, it takes as long as this many parses of that save.
static constexpr unsigned MinRuntimeUses = 6;
/// Each takes about 10 MB, and each file may have macros of its own.
static constexpr unsigned MaxHeld = 32;

struct Preambles::Prelude {
  std::shared_ptr<clang::CompilerInvocation> Settings;
  unsigned Expected = 0;
  unsigned Uses = 0;
  bool IsHeld = false;
  std::once_flag Obtained;
  /// Its payload is empty if the prelude does not compile.
  Cache::Hit Precompiled;
  std::once_flag Lexed;
  StringSet<> RuntimeWords;
};

/// The files that have one Invocation.
struct Preambles::Client {
  /// Null if they have none that can be precompiled.
  Prelude *Shared = nullptr;
  std::vector<std::string> UserFolders;
  std::once_flag Checked;
  /// Shows that those folders hide no header of the prelude. Unset if they do.
  std::optional<Record> Unhidden;
};

namespace {

class PrecompileAction : public clang::ASTFrontendAction {
public:
  std::shared_ptr<clang::PCHBuffer> Output =
      std::make_shared<clang::PCHBuffer>();

private:
  clang::TranslationUnitKind getTranslationUnitKind() override {
    return clang::TU_Prefix;
  }

  std::unique_ptr<clang::ASTConsumer>
  CreateASTConsumer(clang::CompilerInstance &Instance, StringRef) override {
    watchSystemHeaders(Instance.getPreprocessor());
    // The cache goes by the headers' contents, so their times must not count.
    return std::make_unique<clang::PCHGenerator>(
        Instance.getPreprocessor(), Instance.getModuleCache(), PrecompiledPath,
        /*isysroot=*/"", Output, Instance.getCodeGenOpts(),
        Instance.getFrontendOpts().ModuleFileExtensions,
        /*AllowASTWithErrors=*/false, /*IncludeTimestamps=*/false);
  }
};

} // namespace

Preambles::Preambles(Cache &Kept) : Kept(Kept) {}
Preambles::~Preambles() = default;

static bool startsWithPrelude(const clang::PreprocessorOptions &Options) {
  return !Options.Includes.empty() && Options.MacroIncludes.empty() &&
         (Options.Includes.front() == CudaPrelude ||
          Options.Includes.front() == "__clang_hip_runtime_wrapper.h");
}

Preambles::Client &Preambles::clientFor(const Invocation &Command,
                                        bool HasRuntime) {
  std::unique_ptr<Client> &Found = Clients[{&Command, HasRuntime}];
  if (Found)
    return *Found;
  Found = std::make_unique<Client>();
  if (!startsWithPrelude(Command.Settings->getPreprocessorOpts()))
    return *Found;

  // Whatever is particular to some files goes, so that more share a prelude.
  auto Settings = Command.forFile(EmptyPath);
  Settings->getFrontendOpts().ProgramAction = clang::frontend::GeneratePCH;
  Settings->getLangOpts().PCHInstantiateTemplates = true;
  Settings->getLangOpts().CompilingPCH = true;
  Settings->getPreprocessorOpts().Includes.resize(1);
  if (HasRuntime)
    Settings->getPreprocessorOpts().Includes.push_back(runtimeIncludeFolder() +
                                                       "/memshift/runtime.h");
  erase_if(Settings->getHeaderSearchOpts().UserEntries, [&](const auto &Entry) {
    if (Entry.Group > clang::frontend::Angled)
      return false;
    Found->UserFolders.push_back(Entry.Path);
    return true;
  });
  std::unique_ptr<Prelude> &Shared =
      ByArguments[join(Settings->getCC1CommandLine(), StringRef("\0", 1))];
  if (!Shared)
    Shared = std::make_unique<Prelude>(std::move(Settings));
  Found->Shared = Shared.get();
  return *Found;
}

void Preambles::expect(const Invocation &Command) {
  const std::scoped_lock Guard(Lock);
  if (Prelude *Wanted = clientFor(Command, /*HasRuntime=*/false).Shared)
    ++Wanted->Expected;
}

static void addFile(vfs::OverlayFileSystem &Disk, StringRef Path,
                    StringRef Bytes) {
  auto Layer = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  Layer->addFileNoOwn(Path, 0, MemoryBufferRef(Bytes, Path));
  Disk.pushOverlay(Layer);
}

void Preambles::obtain(Prelude &Wanted, FileCache &Files) {
  // Clang writes absolute paths into the result, so no part is movable.
  Cache::Key Name = Kept.key("prelude");
  for (const std::string &Argument : Wanted.Settings->getCC1CommandLine())
    Name.add(Argument);
  if (std::optional<Cache::Hit> Found = Kept.find(Name, Files)) {
    Wanted.Precompiled = std::move(*Found);
    return;
  }

  Dependencies Seen;
  const Repairs None;
  auto Disk = makeSourceFileSystem(Files, Kept.root(), None, Seen);
  addFile(*Disk, EmptyPath, "");
  clang::CompilerInstance Instance(Wanted.Settings);
  Instance.setVirtualFileSystem(Disk);
  // This one counts the errors and prints nothing.
  Instance.createDiagnostics(new clang::DiagnosticConsumer);
  PrecompileAction Action;
  if (!Instance.ExecuteAction(Action) || !Action.Output->IsComplete)
    return;
  Cache::Hit &Made = Wanted.Precompiled;
  Made.File = MemoryBuffer::getMemBufferCopy(
      {Action.Output->Data.data(), Action.Output->Data.size()});
  Made.Payload = Made.File->getBuffer();
  Made.Records = {Files.record(Seen.Paths)};
  Kept.store(Name, {.Inherited = {&Made.Records.front()}}, Files, Made.Payload);
}

/// Whether an #include could find a file in Folder in place of Header.
static bool isHidden(StringRef Header, StringRef Folder,
                     vfs::FileSystem &Disk) {
  for (size_t At = 0; (At = Header.find('/', At + 1)) != StringRef::npos;) {
    // Most names start with a folder that is not there, which is less to check.
    const StringRef Name = Header.substr(At);
    if (Disk.exists(Folder + Name.take_front(Name.find('/', 1))) &&
        Disk.exists(Folder + Name))
      return true;
  }
  return false;
}

const Preambles::Client *Preambles::prepare(const Invocation &Command,
                                            bool HasRuntime, FileCache &Files,
                                            StringRef Directory) {
  std::unique_lock Guard(Lock);
  Client &User = clientFor(Command, HasRuntime);
  Prelude *Wanted = User.Shared;
  if (!Wanted)
    return nullptr;
  const unsigned Uses = std::max(++Wanted->Uses, Wanted->Expected);
  // A cache is named for the sake of later runs.
  const bool Pays = HasRuntime ? Uses >= MinRuntimeUses
                               : Kept.isOn() || ExpectsEdits || Uses >= MinUses;
  if (!Wanted->IsHeld && (!Pays || Held == MaxHeld))
    return nullptr;
  Held += !std::exchange(Wanted->IsHeld, true);
  Guard.unlock();

  std::call_once(Wanted->Obtained, [&] { obtain(*Wanted, Files); });
  const Cache::Hit &Precompiled = Wanted->Precompiled;
  if (Precompiled.Payload.empty())
    return nullptr;
  std::call_once(User.Checked, [&] {
    Dependencies Probed;
    const Repairs None;
    auto Probe = makeSourceFileSystem(Files, Directory, None, Probed);
    for (const Record &Each : Precompiled.Records)
      for (const std::string &Header : Files.filesIn(Each))
        for (const std::string &Folder : User.UserFolders)
          if (isHidden(Header, Folder, *Probe))
            return;
    User.Unhidden = Files.record(Probed.Paths);
  });
  return User.Unhidden ? &User : nullptr;
}

/// HIP's prelude lacks the vendor's header, on which the user's macros bear.
static bool mayPrecompileRuntime(const clang::CompilerInstance &Instance,
                                 FileCache &Files) {
  const auto &Text =
      Files.look(Instance.getFrontendOpts().Inputs.front().getFile()).Text;
  return !Instance.getLangOpts().HIP && Text &&
         Text->getBuffer().contains("#include <memshift/runtime.h>");
}

void Preambles::use(const Invocation &Command, FileCache &Files,
                    clang::CompilerInstance &Instance,
                    vfs::OverlayFileSystem &Disk, Dependencies &Seen) {
  const std::string Directory = Disk.getCurrentWorkingDirectory().get();
  const Client *User =
      mayPrecompileRuntime(Instance, Files)
          ? prepare(Command, /*HasRuntime=*/true, Files, Directory)
          : nullptr;
  if (User) {
    Prelude &Shared = *User->Shared;
    std::call_once(Shared.Lexed, [&] {
      const std::string Folder = runtimeIncludeFolder();
      for (const Record &Each : Shared.Precompiled.Records)
        for (const std::string &Header : Files.filesIn(Each))
          if (StringRef(Header).starts_with(Folder))
            addWords(Files.look(Header).Text->getBuffer(), Shared.RuntimeWords);
    });
    watchRuntime(Instance, Shared.RuntimeWords);
  } else {
    User = prepare(Command, /*HasRuntime=*/false, Files, Directory);
  }
  if (!User)
    return;
  const Cache::Hit &Precompiled = User->Shared->Precompiled;
  addFile(Disk, EmptyPath, "");
  addFile(Disk, PrecompiledPath, Precompiled.Payload);
  Instance.getPreprocessorOpts().ImplicitPCHInclude = PrecompiledPath;
  append_range(Seen.Inherited, make_pointer_range(Precompiled.Records));
  Seen.Inherited.push_back(&*User->Unhidden);
}

} // namespace memshift
