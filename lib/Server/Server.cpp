//===- Server.cpp - The language server -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Server/Server.h"
#include "Frontend/Parse/ParseContext.h"
#include "Server/Actions.h"
#include "Server/Buffers.h"
#include "Server/Worker.h"
#include "Server/Workspace.h"
#include "Support/Crash.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LSP/Transport.h"

using namespace llvm;

namespace memshift {
namespace {

/// LLVM's handlers are not told the id of a request, by which a client cancels
/// it. So this keeps the message that is being handled.
class RecordingInput : public lsp::JSONTransportInput {
public:
  explicit RecordingInput(std::string &Last) : Last(Last) {}

  bool hasError() const override { return File.hasError(); }
  bool isEndOfInput() const override { return File.isEndOfInput(); }
  LogicalResult readDelimitedMessage(std::string &Json) override {
    return File.readDelimitedMessage(Json);
  }
  LogicalResult readStandardMessage(std::string &Json) override {
    const LogicalResult Result = File.readStandardMessage(Json);
    Last = Json;
    return Result;
  }

private:
  lsp::JSONTransportInputOverFile File{stdin};
  std::string &Last;
};

/// The parameters of a message for which LLVM has no type, or too small a one.
struct Untyped {
  /// The member at Keys, as in "window/workDoneProgress", or null.
  const json::Value &at(StringRef Keys) const {
    static const json::Value Missing = nullptr;
    const json::Value *Found = &Whole;
    for (const StringRef Key : split(Keys, '/')) {
      const json::Object *Members = Found->getAsObject();
      Found = Members ? Members->get(Key) : nullptr;
      if (!Found)
        return Missing;
    }
    return *Found;
  }
  ArrayRef<json::Value> listAt(StringRef Keys) const {
    const json::Array *Items = at(Keys).getAsArray();
    return Items ? ArrayRef(Items->data(), Items->size())
                 : ArrayRef<json::Value>();
  }
  friend bool fromJSON(const json::Value &Value, Untyped &Out, json::Path) {
    Out.Whole = Value;
    return true;
  }

  json::Value Whole = nullptr;
};

/// The handlers run on the thread that reads. All else is the worker's.
class Server {
public:
  Server(const SessionOptions &Sources, const LintOptions &Options);

  /// Gives whether the client asked for a shutdown.
  bool run();

private:
  using Answer = Worker::Answer;
  using Replier = Worker::Replier;

  void onInitialize(const Untyped &Params, Replier Reply);
  void onInitialized(const lsp::NoParams &);
  void onShutdown(const lsp::NoParams &, Replier Reply);
  void onCancel(const Untyped &Params) { Thread.cancel(Params.at("id")); }
  void onOpen(const lsp::DidOpenTextDocumentParams &Params);
  void onChange(const lsp::DidChangeTextDocumentParams &Params);
  void onClose(const lsp::DidCloseTextDocumentParams &Params);
  void onDiskChange(const lsp::NoParams &);
  template <Answer (Server::*Compute)(const Untyped &)>
  void onRequest(const Untyped &Params, Replier Reply);

  void refresh();
  Answer hover(const Untyped &Params);
  Answer listActions(const Untyped &Params);
  Answer resolveAction(const Untyped &Params);
  Expected<std::vector<Action>> findActions(const json::Value &Params);
  /// Sets the edit of Shown, and gives the notes on it.
  Expected<std::string> addEdit(const Action &Chosen, json::Object &Shown);

  bool can(StringRef Capability) const { return Client.at(Capability) == true; }
  void notify(StringLiteral Method, const json::Value &Params) {
    Messages.outgoingNotification<json::Value>(Method)(Params);
  }

  const StringRef Version;
  std::string LastMessage;
  lsp::JSONTransport Transport{std::make_unique<RecordingInput>(LastMessage),
                               outs()};
  lsp::MessageHandler Messages{Transport};
  enum : uint8_t { Starting, Serving, ShutDown } Phase = Starting;
  /// Its capabilities. They are set before the worker has any request.
  Untyped Client;

  Workspace Files;
  /// The last diagnostics for each URI.
  std::map<std::string, json::Value> Published;
  Worker Thread;
};

} // namespace

static Error protocolError(lsp::ErrorCode Code, const Twine &Message) {
  return make_error<lsp::LSPError>(asUtf8(Message.str()), Code);
}

template <typename T> static Expected<T> decode(const json::Value &Params) {
  return lsp::MessageHandler::parse<T>(Params, "the parameters of a",
                                       "request");
}

Server::Server(const SessionOptions &Sources, const LintOptions &Options)
    : Version(Options.Version), Files(Sources, Options),
      Thread([this] { refresh(); }, Sources.Resident->IsCancelled) {
  Messages.method("initialize", this, &Server::onInitialize);
  Messages.notification("initialized", this, &Server::onInitialized);
  Messages.method("shutdown", this, &Server::onShutdown);
  Messages.notification("$/cancelRequest", this, &Server::onCancel);
  Messages.notification("textDocument/didOpen", this, &Server::onOpen);
  Messages.notification("textDocument/didChange", this, &Server::onChange);
  Messages.notification("textDocument/didClose", this, &Server::onClose);
  Messages.notification("textDocument/didSave", this, &Server::onDiskChange);
  Messages.notification("workspace/didChangeWatchedFiles", this,
                        &Server::onDiskChange);
  Messages.method("textDocument/hover", this,
                  &Server::onRequest<&Server::hover>);
  Messages.method("textDocument/codeAction", this,
                  &Server::onRequest<&Server::listActions>);
  Messages.method("codeAction/resolve", this,
                  &Server::onRequest<&Server::resolveAction>);
}

bool Server::run() {
  // The only error is the end of the input, which is the client's way to go.
  consumeError(Transport.run(Messages));
  return Phase == ShutDown;
}

void Server::onInitialize(const Untyped &Params, Replier Reply) {
  if (Phase != Starting)
    return Reply(protocolError(lsp::ErrorCode::InvalidRequest,
                               "the server is initialized already"));
  Phase = Serving;
  Client = {Params.at("capabilities")};
  std::vector<json::Value> Folders = {Params.at("rootUri")};
  for (const json::Value &Folder : Params.listAt("workspaceFolders"))
    Folders.push_back(Untyped{Folder}.at("uri"));
  Thread.post([this, Folders = std::move(Folders)] {
    for (const json::Value &Folder : Folders)
      if (const auto Uri = expectedToOptional(decode<lsp::URIForFile>(Folder)))
        Files.Roots.push_back(realPathOf(*Uri));
  });
  Reply(json::Object{
      {"serverInfo", json::Object{{"name", "memshift"}, {"version", Version}}},
      {"capabilities",
       json::Object{
           {"textDocumentSync",
            json::Object{{"openClose", true},
                         {"change", int(lsp::TextDocumentSyncKind::Full)},
                         {"save", true}}},
           {"hoverProvider", true},
           {"codeActionProvider",
            json::Object{{"codeActionKinds",
                          json::Array{"quickfix", "refactor.rewrite"}},
                         {"resolveProvider", true}}}}}});
}

void Server::onInitialized(const lsp::NoParams &) {
  if (!can("workspace/didChangeWatchedFiles/dynamicRegistration"))
    return;
  json::Array Watchers;
  for (const StringRef Pattern :
       {"**/compile_commands.json", "**/.memshift.yaml",
        "**/*.{c,cc,cpp,cxx,cu,hip,h,hh,hpp,hxx,cuh}"})
    Watchers.push_back(json::Object{{"globPattern", Pattern}});
  json::Object Registration{
      {"id", "files"},
      {"method", "workspace/didChangeWatchedFiles"},
      {"registerOptions", json::Object{{"watchers", std::move(Watchers)}}}};
  Messages.outgoingRequest<json::Value, lsp::NoParams>(
      "client/registerCapability",
      [](const json::Value &, Expected<lsp::NoParams> Result) {
        consumeError(Result.takeError());
      })(json::Object{{"registrations", json::Array{std::move(Registration)}}},
         "watch");
}

void Server::onShutdown(const lsp::NoParams &, Replier Reply) {
  Phase = ShutDown;
  Thread.windDown();
  Thread.post([Reply = std::move(Reply)]() mutable { Reply(nullptr); });
}

void Server::onOpen(const lsp::DidOpenTextDocumentParams &Params) {
  Thread.post([this, Item = Params.textDocument] {
    Files.put({Item.uri, Item.text, Item.version});
  });
}

void Server::onChange(const lsp::DidChangeTextDocumentParams &Params) {
  Thread.postChange([this, Params] {
    const auto &[Uri, NewVersion] = Params.textDocument;
    const Document *Old = Files.documents().find(realPathOf(Uri));
    std::string Text = Old ? Old->Text : "";
    for (const auto &Event : Params.contentChanges) {
      const size_t Begin = Event.range ? offsetAt(Text, Event.range->start) : 0;
      const size_t End =
          Event.range ? offsetAt(Text, Event.range->end) : Text.size();
      Text.replace(Begin, std::max(Begin, End) - Begin, Event.text);
    }
    Files.put({Uri, std::move(Text), NewVersion});
  });
}

void Server::onClose(const lsp::DidCloseTextDocumentParams &Params) {
  Thread.post([this, Uri = Params.textDocument.uri] { Files.close(Uri); });
}

void Server::onDiskChange(const lsp::NoParams &) {
  Thread.post([this] { Files.invalidate(); });
}

template <Worker::Answer (Server::*Compute)(const Untyped &)>
void Server::onRequest(const Untyped &Params, Replier Reply) {
  if (Phase != Serving)
    return Reply(protocolError(Phase == Starting
                                   ? lsp::ErrorCode::ServerNotInitialized
                                   : lsp::ErrorCode::InvalidRequest,
                               "the server is not serving"));
  Thread.postRequest(
      Untyped{cantFail(json::parse(LastMessage))}.at("id"),
      [this, Params]() -> Answer {
        std::optional<Answer> Result;
        if (runRecoverably([&] { Result.emplace((this->*Compute)(Params)); }))
          return std::move(*Result);
        Files.abandon();
        return protocolError(lsp::ErrorCode::InternalError,
                             "memshift crashed; please report this");
      },
      std::move(Reply));
}

void Server::refresh() {
  if (!Files.refresh())
    return;
  std::map<std::string, json::Value> Current;
  for (auto &[Path, Diagnostics] : Files.diagnostics()) {
    const std::string Uri = Files.documents().uriOf(Path);
    json::Object Params{{"uri", Uri}, {"diagnostics", std::move(Diagnostics)}};
    if (const Document *File = Files.documents().find(Path))
      Params["version"] = File->Version;
    Current.emplace(Uri, std::move(Params));
  }
  static constexpr StringLiteral Publish = "textDocument/publishDiagnostics";
  for (const std::string &Uri : make_first_range(Published))
    if (!Current.contains(Uri))
      notify(Publish,
             json::Object{{"uri", Uri}, {"diagnostics", json::Array()}});
  for (const auto &[Uri, Params] : Current)
    if (const auto Old = Published.find(Uri);
        Old == Published.end() || Old->second != Params)
      notify(Publish, Params);
  Published = std::move(Current);
}

Worker::Answer Server::hover(const Untyped &Params) {
  auto Place = decode<lsp::TextDocumentPositionParams>(Params.Whole);
  if (!Place)
    return Place.takeError();
  const std::string Path = realPathOf(Place->textDocument.uri);
  Project *Owner = Files.projectOf(Path);
  if (!Owner)
    return nullptr;
  return json::Value(hoverAt(
      *Owner, Path, offsetAt(Owner->Editor.find(Path)->Text, Place->position)));
}

/// Params are those of `textDocument/codeAction`.
Expected<std::vector<Action>> Server::findActions(const json::Value &Params) {
  const Untyped Given{Params};
  auto Uri = decode<lsp::URIForFile>(Given.at("textDocument/uri"));
  if (!Uri)
    return Uri.takeError();
  auto Range = decode<lsp::Range>(Given.at("range"));
  if (!Range)
    return Range.takeError();
  const std::string Path = realPathOf(*Uri);
  const Project *Owner = Files.projectOf(Path);
  if (!Owner)
    return std::vector<Action>();
  const StringRef Text = Owner->Editor.find(Path)->Text;
  const unsigned Begin = offsetAt(Text, Range->start);
  const unsigned End = offsetAt(Text, Range->end);
  return actionsAt(*Owner, {Owner->fileOf(Path), Begin, std::max(Begin, End)});
}

Expected<std::string> Server::addEdit(const Action &Chosen,
                                      json::Object &Shown) {
  Expected<Change> Made = Chosen.Make();
  if (!Made)
    return Made.takeError();
  Answer Edit =
      Files.documents().editOf(Made->Files, Made->Changed,
                               can("workspace/workspaceEdit/documentChanges"));
  if (!Edit)
    return Edit.takeError();
  Shown["edit"] = std::move(*Edit);
  return Made->Notes;
}

/// An editor asks each time that the cursor moves. So an edit is made only when
/// the user has chosen it, if the client can ask for it then.
Worker::Answer Server::listActions(const Untyped &Params) {
  Expected<std::vector<Action>> Actions = findActions(Params.Whole);
  if (!Actions)
    return Actions.takeError();
  const bool Resolves = is_contained(
      Client.listAt("textDocument/codeAction/resolveSupport/properties"),
      json::Value("edit"));
  const ArrayRef<json::Value> Only = Params.listAt("context/only");
  json::Array List;
  for (const Action &Each : *Actions) {
    if (!Only.empty() && !is_contained(Only, json::Value(Each.Kind)) &&
        !is_contained(Only, json::Value(Each.Kind.split('.').first)))
      continue;
    json::Object Shown{{"title", asUtf8(Each.Title)}, {"kind", Each.Kind}};
    if (Each.Mends)
      Shown["diagnostics"] = json::Array{*Each.Mends};
    if (Resolves) {
      Shown["data"] = json::Object{{"textDocument", Params.at("textDocument")},
                                   {"range", Params.at("range")},
                                   {"offset", Each.Offset}};
    } else if (Error Err = addEdit(Each, Shown).takeError()) {
      Shown["disabled"] =
          json::Object{{"reason", asUtf8(toString(std::move(Err)))}};
      if (!can("textDocument/codeAction/disabledSupport"))
        continue;
    }
    List.push_back(std::move(Shown));
  }
  return List;
}

Worker::Answer Server::resolveAction(const Untyped &Params) {
  Expected<std::vector<Action>> Actions = findActions(Params.at("data"));
  if (!Actions)
    return Actions.takeError();
  const auto Chosen = find_if(*Actions, [&](const Action &Each) {
    return Params.at("title") == asUtf8(Each.Title) &&
           Params.at("data/offset") == Each.Offset;
  });
  if (Chosen == Actions->end())
    return protocolError(lsp::ErrorCode::ContentModified,
                         "the text has changed since this was offered");
  json::Object Shown = *Params.Whole.getAsObject();
  Expected<std::string> Notes = addEdit(*Chosen, Shown);
  if (!Notes)
    return protocolError(lsp::ErrorCode::RequestFailed,
                         toString(Notes.takeError()));
  if (!Notes->empty())
    notify("window/showMessage",
           lsp::ShowMessageParams(lsp::MessageType::Info, asUtf8(*Notes)));
  return Shown;
}

Expected<bool> serve(SessionOptions Sources, const LintOptions &Options) {
  if (Error Err = Sources.context().moveInto(Sources.Resident))
    return Err;
  Sources.Resident->Precompiled.expectEdits();
  Sources.Resident->AllowsDrafts = true;
  // Clang is most likely to crash on half-typed text.
  recoverFromCrashes();
  return Server(Sources, Options).run();
}

} // namespace memshift
