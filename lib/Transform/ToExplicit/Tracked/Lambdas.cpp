//===- Lambdas.cpp - Tells the runtime which captures hold pointers -------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A lambda is a deep argument, like a marked class. Its captures take the place
// of the marker, and keep their names in its body:
//
//   auto &c_x = memshift::captureInout(x);
//   forAll(n, [=] __device__(int i) { auto &x = memshift::captured(c_x); ...
//   });
//
//===----------------------------------------------------------------------===//

#include "Edit/Layout.h"
#include "Transform/ToExplicit/Text.h"
#include "Transform/ToExplicit/Tracked/RewriteContext.h"

using namespace llvm;

namespace memshift::to_explicit {
namespace {

/// One capture's text, with its operation in each instantiation.
struct SharedCapture {
  SmallVector<Site, 1> Sites;
  BufferSet For;
  bool IsWritten = false;
};

class LambdaWriter {
public:
  explicit LambdaWriter(RewriteContext &Out)
      : Out(Out), Facts(Out.Facts), Prog(Out.Prog) {}

  void run();

private:
  StringRef obstacleTo(const Site &At) const;
  std::string nameInScope(const Site &At, StringRef Stem);
  std::string mark(const SharedCapture &Shared);
  void unwrap(const SharedCapture &Shared, StringRef Marked);
  void writeAliases();

  RewriteContext &Out;
  Analysis &Facts;
  const Program &Prog;
  /// The names that were declared, by the function and the block.
  std::map<std::pair<Span, Span>, std::set<std::string>> Taken;
  /// The statements that begin a lambda's body, by its opening brace.
  std::map<Span, std::pair<SmallVector<std::string>, BufferSet>> Aliases;
};

} // namespace

static const CaptureOp &captureAt(const Site &At) {
  return *At.Operation->as<CaptureOp>();
}

static bool isThis(const CaptureOp &Capture) {
  return Capture.Name == "this" || Capture.Name == "*this";
}

/// Whether the lambda whose body opens at Brace has code that only the device's
/// pass reads, as under `#ifdef __CUDA_ARCH__`. Its Mentions are not known.
static bool hasDeviceOnlyCode(const Analysis &Facts, Location Brace) {
  std::set<std::pair<Location, size_t>> OnHost;
  std::set<std::pair<Location, size_t>> OnDevice;
  for (const FunctionId Id : Facts.Index.functionsAt(Brace)) {
    const Function &F = Facts.Prog.Functions[Id];
    forEachOp(F.Body, [&](const Op &O) {
      (F.Unit.IsDevicePass ? OnDevice : OnHost).emplace(O.Loc, O.What.index());
    });
  }
  return !std::ranges::includes(OnHost, OnDevice);
}

StringRef LambdaWriter::obstacleTo(const Site &At) const {
  const CaptureOp &Capture = captureAt(At);
  if (Capture.Obstacle.empty() &&
      (isThis(Capture) || Capture.Opening.In == Spelling::MacroBody) &&
      hasDeviceOnlyCode(Facts, Capture.Opening.Range.begin()))
    return "is captured by a lambda whose body differs on the device";
  if (!Capture.Obstacle.empty() || Capture.Value.Text)
    return Capture.Obstacle;
  const Stmt *S = statementAround(Facts, *At.Statement);
  // Under a directive, the name may stand for a thread's own copy.
  if (!S || S->Text.Range.contains(Capture.Declared) ||
      (S->IsParallel && S->Lead != S->Text.Range.Begin))
    return "is captured by a lambda that no declaration can be put before";
  return "";
}

std::string LambdaWriter::nameInScope(const Site &At, StringRef Stem) {
  const Stmt *Block = statementAround(Facts, *At.Statement);
  if (Block)
    Block = Facts.Values.parentOf(*Block);
  while (Block && (Block->K != Stmt::Block || !Block->Text))
    Block = Facts.Values.parentOf(*Block);
  return unusedName(
      Facts, Stem,
      Taken[{Prog.Functions[At.In].Text, Block ? Block->Text.Range : Span()}]);
}

/// No later case may jump past a declaration, so there it comes with braces.
static Stmt placeForDeclaration(const Analysis &Facts, const Site &At) {
  const Stmt &S = *statementAround(Facts, *At.Statement);
  const bool IsInCase =
      any_of(Facts.Values.parentOf(S)->Children, [](const Stmt &Other) {
        return Other.K == Stmt::Case || Other.K == Stmt::Default;
      });
  const bool Declares = any_of(Facts.localsOf(At.In), [&](VariableId Id) {
    return S.Text.Range.contains(Facts.Prog.Variables[Id].Loc);
  });
  return {.Text = S.Text,
          .Lead = S.Lead,
          .IsBare = S.IsBare || (IsInCase && !Declares)};
}

/// Gives the name that the lambda now captures.
std::string LambdaWriter::mark(const SharedCapture &Shared) {
  const Site &At = Shared.Sites.front();
  const CaptureOp &Capture = captureAt(At);
  const std::string Marked =
      nameInScope(At, "c_" + (isThis(Capture) ? "self" : Capture.Name));
  const std::string Call =
      Shared.IsWritten ? "memshift::captureInout(" : "memshift::captureIn(";
  // nvcc allows no `[a = ...]` in a lambda that is __host__ __device__.
  if (Capture.Value.Text)
    Out.Edits.wrap(Capture.Value.Text.Range, Call, ")", Shared.For);
  else
    Out.Edits.insertJustBefore(placeForDeclaration(Facts, At),
                               (Capture.Name == "this" ? "auto " : "auto &") +
                                   Marked + " = " + Call + Capture.Name + ");",
                               Shared.For);
  // `[=, *this]` becomes `[=]`.
  if (Capture.Listed)
    Out.Edits.replace(Capture.Listed,
                      Prog.text(Capture.Listed).starts_with(",") ? "" : Marked,
                      Shared.For);
  includeRuntime(At.Operation->Loc.File, Shared.For, Out.Edits);
  return Marked;
}

/// Lets the lambda's body find its variable in the capture that is Marked.
void LambdaWriter::unwrap(const SharedCapture &Shared, StringRef Marked) {
  const CaptureOp &Capture = captureAt(Shared.Sites.front());
  std::string Value = "memshift::captured(" + Marked.str() + ')';
  if (Capture.Name == "*this")
    Value = '&' + Value;
  // A macro's body serves lambdas with other captures too.
  if (Capture.Opening.In != Spelling::MacroBody) {
    auto &[Lines, For] = Aliases[Capture.Opening.Range];
    For |= Shared.For;
    if (!isThis(Capture))
      return Lines.push_back("auto &" + Capture.Name + " = " + Value + ';');
    std::set<std::string> InBody;
    const std::string Self = unusedName(Facts, "self", InBody);
    Lines.push_back("auto *" + Self + " = " + Value + ';');
    Value = Self;
  } else if (Capture.Name == "*this") {
    Value = '(' + Value + ')';
  }
  for (const Site &At : Shared.Sites)
    for (const Spelling &Mention : captureAt(At).Mentions) {
      const StringRef Old = Prog.text(Mention.Range);
      const bool IsMember = isThis(Capture) && Old != "this";
      Out.Edits.replace(Mention.Range,
                        IsMember ? Value + "->" + Old.str() : Value,
                        Shared.For);
    }
}

void LambdaWriter::writeAliases() {
  for (const auto &[Brace, Entry] : Aliases) {
    const StringRef File = Prog.Files[Brace.File].Text;
    const Layout Text(File);
    const bool OnOwnLines = Text.endsLine(Brace.End);
    const size_t Body = File.find_first_not_of("\r\n", Text.lineEnd(Brace.End));
    const std::string Gap =
        OnOwnLines ? (Text.newline() + Text.indentation(Body)).str() : " ";
    // The brace is replaced, so that nothing else comes before these.
    const Span Old{Brace.File, Brace.Begin,
                   OnOwnLines ? unsigned(Text.lineEnd(Brace.End)) : Brace.End};
    std::string New = Prog.text(Old).str();
    for (const std::string &Line : Entry.first)
      New += Gap + Line;
    Out.Edits.replace(Old, New, Entry.second);
  }
}

void LambdaWriter::run() {
  auto Unclaimed = Out.Given.Captures;
  std::map<std::tuple<Location, Span, std::string>, SharedCapture> ByText;
  Facts.forEach<CaptureOp>([&](const Site &At, const CaptureOp &Capture) {
    if (Capture.Closure == NoId)
      return;
    SharedCapture &Shared =
        ByText[{At.Operation->Loc, Capture.Opening.Range, Capture.Name}];
    Shared.Sites.push_back(At);
    const std::pair Member(Capture.Closure, Capture.Value.Pointer->Value);
    Unclaimed.erase(Member);
    if (const auto Used = Out.Given.Captures.find(Member);
        Used != Out.Given.Captures.end()) {
      Shared.For |= Used->second.Buffers & Out.Buffers;
      Shared.IsWritten |= !Used->second.Written.empty();
    }
  });
  for (const ArgumentClosure &Used : make_second_range(Unclaimed))
    refuse(Out.Failed, Used.Buffers & Out.Buffers, "pointer-in-memory",
           {Facts.Pointers.locate(Used.At),
            "is captured by a lambda whose text cannot be edited"});

  for (const SharedCapture &Shared : make_second_range(ByText)) {
    if (Shared.For.empty())
      continue;
    const auto *Stuck = find_if(
        Shared.Sites, [&](const Site &At) { return !obstacleTo(At).empty(); });
    if (Stuck == Shared.Sites.end())
      unwrap(Shared, mark(Shared));
    else
      refuse(Out.Failed, Shared.For, "pointer-in-memory",
             {Facts.Pointers.locate(*Stuck), obstacleTo(*Stuck).str()});
  }
  writeAliases();
}

void writeLambdas(RewriteContext &Out) { LambdaWriter(Out).run(); }

} // namespace memshift::to_explicit
