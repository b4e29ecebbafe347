//===- Explanation.cpp - What is known about each buffer ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Report/Explanation.h"
#include "Report/JsonParts.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace memshift {

/// Of the headings in a buffer's text.
static constexpr unsigned LabelWidth = 13;

StringRef TimelineStep::action() const {
  static constexpr StringLiteral Names[] = {"allocate",   "read",     "write",
                                            "read-write", "prefetch", "free"};
  return Names[Does];
}

std::string Prospect::verdict() const {
  return nameOf(Report.Result).str() +
         (Report.Style.empty() ? "" : " (" + Report.Style + ")");
}

static std::string inUnits(int64_t Bytes) {
  for (const auto &[Shift, Unit] :
       {std::pair(30, "GiB"), {20, "MiB"}, {10, "KiB"}}) {
    const int64_t One = int64_t(1) << Shift;
    if (Bytes >= One)
      return formatv(Bytes % One ? "{0:F1} {1}" : "{0:F0} {1}",
                     double(Bytes) / double(One), Unit);
  }
  return itostr(Bytes) + (Bytes == 1 ? " byte" : " bytes");
}

std::string Explanation::title() const {
  return Holder.empty() ? Name : Name + " (" + Holder + ")";
}

std::string Explanation::summary() const {
  std::string Text = Memory.str() + " memory, size ";
  if (!Bytes)
    return Text + (Size.empty() ? "unknown" : Size);
  return Text + (all_of(Size, isDigit) ? "" : Size + " = ") + inUnits(*Bytes);
}

static std::string usersIn(ArrayRef<TimelineStep> Steps,
                           bool (TimelineStep::*Counts)() const) {
  std::vector<std::string> Users;
  for (const TimelineStep &Step : Steps)
    if (std::string User = Step.By + " (" + Step.side().str() + ")";
        (Step.*Counts)() && !is_contained(Users, User))
      Users.push_back(std::move(User));
  return Users.empty() ? "nothing that is seen" : join(Users, ", ");
}

std::string Explanation::readers() const {
  return usersIn(Steps, &TimelineStep::reads);
}

std::string Explanation::writers() const {
  return usersIn(Steps, &TimelineStep::writes);
}

static std::string placeOf(Location Loc, const SourceMap &Map) {
  const Position Place = Map.position(Loc);
  return Place.Line ? Place.Path + ':' + utostr(Place.Line) : "?";
}

static raw_ostream &startRow(StringRef Label, raw_ostream &OS) {
  return OS << "  " << left_justify(Label, LabelWidth);
}

static void printSteps(ArrayRef<TimelineStep> Steps, const SourceMap &Map,
                       raw_ostream &OS) {
  std::vector<std::string> Places;
  size_t Width = 0;
  for (const TimelineStep &Step : Steps)
    Width = std::max(Width, Places.emplace_back(placeOf(Step.Loc, Map)).size());
  StringRef Label = "steps";
  for (const auto &[Step, Place] : zip_equal(Steps, Places)) {
    startRow(std::exchange(Label, ""), OS)
        << left_justify(Place, Width) << "  " << left_justify(Step.side(), 8)
        << left_justify(Step.action(), 12) << Step.By
        << (Step.Loop ? ", in a loop" : "");
    if (Step.Crosses != TimelineStep::Stays) {
      OS << "; ";
      OS.changeColor(raw_ostream::MAGENTA, /*Bold=*/true)
          << (Step.IsSlight ? "a few pages cross" : "crosses") << " to the "
          << (Step.Crosses == TimelineStep::ToDevice ? "device" : "host");
      OS.resetColor();
    }
    OS << '\n';
  }
}

void printExplanations(ArrayRef<Explanation> Buffers, const SourceMap &Map,
                       raw_ostream &OS) {
  ListSeparator Gap("\n");
  for (const Explanation *Buffer : Map.sorted(Buffers)) {
    OS << Gap;
    OS.changeColor(raw_ostream::SAVEDCOLOR, /*Bold=*/true)
        << placeOf(Buffer->Loc, Map) << ": '" << Buffer->Name << "'";
    if (!Buffer->Holder.empty())
      OS << ", held by '" << Buffer->Holder << "'";
    OS.resetColor() << ": " << Buffer->summary() << '\n';
    startRow("read by", OS) << Buffer->readers() << '\n';
    startRow("written by", OS) << Buffer->writers() << '\n';
    if (Buffer->Escape)
      startRow("escapes", OS) << placeOf(Buffer->Escape->Loc, Map) << ": "
                              << Buffer->Escape->Message << '\n';
    printSteps(Buffer->Steps, Map, OS);
    for (const Prospect &Rewrite : Buffer->Rewrites)
      startRow(Rewrite.Command, OS)
          << Rewrite.verdict() << (Rewrite.Report.Reason.empty() ? "" : ": ")
          << Rewrite.Report.Reason << '\n';
  }
}

static void writeStep(const TimelineStep &Step, const SourceMap &Map,
                      json::OStream &Json) {
  static constexpr StringLiteral Crossings[] = {"", "to-device", "to-host"};
  writePlace(Map.position(Step.Loc), Json);
  Json.attribute("side", Step.side());
  Json.attribute("action", Step.action());
  writeText("by", Step.By, Json);
  Json.attribute("crosses", Crossings[Step.Crosses]);
  Json.attribute("in_loop", bool(Step.Loop));
}

static void writeExplanation(const Explanation &Buffer, const SourceMap &Map,
                             json::OStream &Json) {
  writeText("name", Buffer.Name, Json);
  writePlace(Map.position(Buffer.Loc), Json);
  writeVerdict(Buffer.Rewrites.front().Report, Json);
  writeText("holder", Buffer.Holder, Json);
  Json.attribute("memory", Buffer.Memory);
  writeText("size", Buffer.Size, Json);
  Json.attribute("bytes", Buffer.Bytes);
  if (Buffer.Escape)
    Json.attributeObject("escape", [&] {
      writePlace(Map.position(Buffer.Escape->Loc), Json);
      writeText("message", Buffer.Escape->Message, Json);
    });
  else
    Json.attribute("escape", nullptr);
  Json.attributeArray("steps", [&] {
    for (const TimelineStep &Step : Buffer.Steps)
      Json.object([&] { writeStep(Step, Map, Json); });
  });
  Json.attributeObject("rewrites", [&] {
    for (const Prospect &Rewrite : Buffer.Rewrites)
      Json.attributeObject(Rewrite.Command,
                           [&] { writeVerdict(Rewrite.Report, Json); });
  });
}

void printExplanationsJson(ArrayRef<Explanation> Buffers, const SourceMap &Map,
                           raw_ostream &OS) {
  json::OStream Json(OS, /*IndentSize=*/2);
  Json.object([&] {
    Json.attribute("version", FormatVersion);
    Json.attributeArray("buffers", [&] {
      for (const Explanation *Buffer : Map.sorted(Buffers))
        Json.object([&] { writeExplanation(*Buffer, Map, Json); });
    });
  });
  OS << '\n';
}

} // namespace memshift
