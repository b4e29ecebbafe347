//===- Preambles.cpp - Precompiled toolkit headers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Preambles.h"
#include "Frontend/Commands/Toolchain.h"
#include "Frontend/Parse/RuntimeWatcher.h"
#include "Frontend/Parse/Shims.h"
#include "Frontend/Parse/Sides.h"
#include "Frontend/Parse/SourceFileSystem.h"
#include "Frontend/Parse/SystemHeaders.h"
#include "Support/Paths.h"
#include "Support/TextFile.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Serialization/ASTWriter.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

static constexpr StringLiteral PreludePath = "/<memshift>/prelude";
static constexpr StringLiteral PrecompiledPath = "/<memshift>/prelude.pch";

/// Precompiling takes longer than a parse, and other threads wait for it.
static constexpr unsigned MinUses = 3;
/// With the runtime, it takes as long as this many parses of that save.
static constexpr unsigned MinRuntimeUses = 6;
/// Each takes about 10 MB, and each file may have macros of its own.
static constexpr unsigned MaxHeld = 32;

struct Preambles::Prelude {
  std::shared_ptr<clang::CompilerInvocation> Settings;
  /// The #includes that follow those of Settings. Only a Draft has any.
  std::string Text;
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

/// The prelude of one file that is being edited.
struct Preambles::Draft {
  Prelude Own;
  Client User;
};

namespace {

class PrecompileAction : public clang::ASTFrontendAction {
public:
  std::shared_ptr<clang::PCHBuffer> Output =
      std::make_shared<clang::PCHBuffer>();
  bool DependsOnSide = false;

private:
  void EndSourceFileAction() override {
    DependsOnSide = dependsOnSide(getCompilerInstance().getPreprocessor());
  }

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
  auto Settings = Command.forFile(PreludePath);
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
  const bool IsDraft = !Wanted.Text.empty();
  if (auto Found = IsDraft ? std::nullopt : Kept.find(Name, Files)) {
    Wanted.Precompiled = std::move(*Found);
    return;
  }

  Dependencies Seen;
  const Repairs None;
  auto Disk = makeSourceFileSystem(Files, Kept.root(), None, Seen);
  addFile(*Disk, PreludePath, Wanted.Text);
  clang::CompilerInstance Instance(Wanted.Settings);
  Instance.setVirtualFileSystem(Disk);
  // This one counts the errors and prints nothing.
  Instance.createDiagnostics(new clang::DiagnosticConsumer);
  PrecompileAction Action;
  // A parse looks for tests of the side only in the headers that it reads
  // itself.
  if (!Instance.ExecuteAction(Action) || !Action.Output->IsComplete ||
      (IsDraft && Action.DependsOnSide))
    return;
  Cache::Hit &Made = Wanted.Precompiled;
  Made.File = MemoryBuffer::getMemBufferCopy(
      {Action.Output->Data.data(), Action.Output->Data.size()});
  Made.Payload = Made.File->getBuffer();
  Made.Records = {Files.record(Seen.Paths)};
  if (!IsDraft)
    Kept.store(Name, {.Inherited = {&Made.Records.front()}}, Files,
               Made.Payload);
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
  return obtainFor(User, Files, Directory);
}

/// The lines such as `#include <vector>` that Text starts with, up to the first
/// whose header IsUsers.
static std::string leadingIncludes(StringRef Text,
                                   function_ref<bool(StringRef)> IsUsers) {
  std::string Lines;
  Text.consume_front(ByteOrderMark);
  for (StringRef Name;;) {
    Text = Text.ltrim();
    if (Text.starts_with("//") || Text.starts_with("/*")) {
      Text = Text.drop_front(2).split(Text[1] == '/' ? "\n" : "*/").second;
      continue;
    }
    if (!Text.consume_front("#include <"))
      return Lines;
    std::tie(Name, Text) = Text.split('>');
    if (Name.contains('\n') || IsUsers(Name))
      return Lines;
    Lines += "#include <" + Name.str() + ">\n";
  }
}

const Preambles::Client *Preambles::prepareDraft(const Invocation &Command,
                                                 const FileCache::Entry &Source,
                                                 FileCache &Files,
                                                 StringRef Directory) {
  std::unique_lock Guard(Lock);
  const Client &Common = clientFor(Command, /*HasRuntime=*/false);
  // The user's `-include` would have to come first.
  if (!Common.Shared ||
      Command.Settings->getPreprocessorOpts().Includes.size() > 1)
    return nullptr;
  const std::string Lines =
      leadingIncludes(Source.Text->getBuffer(), [&](StringRef Name) {
        return any_of(Common.UserFolders, [&](StringRef Folder) {
          return bool(
              Files.look(joinPath(joinPath(Directory, Folder), Name)).Text);
        });
      });
  std::unique_ptr<Draft> &Known = Drafts[Source.RealPath][&Command];
  if (!Known || Known->Own.Text != Lines) {
    Known = std::make_unique<Draft>();
    Known->Own.Settings =
        std::make_shared<clang::CompilerInvocation>(*Common.Shared->Settings);
    Known->Own.Text = Lines;
    Known->User.Shared = &Known->Own;
    Known->User.UserFolders = Common.UserFolders;
    // These lines may be what the user is typing.
    return nullptr;
  }
  Guard.unlock();
  return Lines.empty() ? nullptr : obtainFor(Known->User, Files, Directory);
}

void Preambles::forget(StringRef Path) { Drafts.erase(Path); }

const Preambles::Client *Preambles::obtainFor(Client &User, FileCache &Files,
                                              StringRef Directory) {
  std::call_once(User.Shared->Obtained, [&] { obtain(*User.Shared, Files); });
  const Cache::Hit &Precompiled = User.Shared->Precompiled;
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
                                 const FileCache::Entry &Source) {
  return !Instance.getLangOpts().HIP && Source.Text &&
         Source.Text->getBuffer().contains("#include <memshift/runtime.h>");
}

void Preambles::use(const Invocation &Command, FileCache &Files,
                    clang::CompilerInstance &Instance,
                    vfs::OverlayFileSystem &Disk, Dependencies &Seen,
                    bool IsDraft) {
  const std::string Directory = Disk.getCurrentWorkingDirectory().get();
  const FileCache::Entry &Source =
      Files.look(Instance.getFrontendOpts().Inputs.front().getFile());
  const Client *User =
      IsDraft ? prepareDraft(Command, Source, Files, Directory) : nullptr;
  if (!User && mayPrecompileRuntime(Instance, Source) &&
      (User = prepare(Command, /*HasRuntime=*/true, Files, Directory))) {
    Prelude &Shared = *User->Shared;
    std::call_once(Shared.Lexed, [&] {
      const std::string Folder = runtimeIncludeFolder();
      for (const Record &Each : Shared.Precompiled.Records)
        for (const std::string &Header : Files.filesIn(Each))
          if (StringRef(Header).starts_with(Folder))
            addWords(Files.look(Header).Text->getBuffer(), Shared.RuntimeWords);
    });
    watchRuntime(Instance, Shared.RuntimeWords);
  }
  if (!User)
    User = prepare(Command, /*HasRuntime=*/false, Files, Directory);
  if (!User)
    return;
  const Cache::Hit &Precompiled = User->Shared->Precompiled;
  addFile(Disk, PreludePath, User->Shared->Text);
  addFile(Disk, PrecompiledPath, Precompiled.Payload);
  Instance.getPreprocessorOpts().ImplicitPCHInclude = PrecompiledPath;
  append_range(Seen.Inherited, make_pointer_range(Precompiled.Records));
  Seen.Inherited.push_back(&*User->Unhidden);
}

} // namespace memshift
