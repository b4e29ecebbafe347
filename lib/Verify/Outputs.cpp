//===- Outputs.cpp - Compares what two programs wrote ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Verify/Outputs.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace memshift {
namespace {

/// A line, as its numbers and the text around them.
struct Fields {
  explicit Fields(StringRef Line);

  /// Padding changes with a number's width, so it does not count.
  bool hasLabelsOf(const Fields &Other) const { return Labels == Other.Labels; }

  SmallVector<StringRef> Numbers;
  /// Trimmed. One comes before each number, and one after the last.
  SmallVector<StringRef> Labels;
};

/// How two lines compare, from the best to the worst.
enum class Match : uint8_t { Same, Timing, Tolerated, Different };

} // namespace

/// The length of the decimal number that Text starts with, or 0.
static size_t numberLength(StringRef Text) {
  StringRef Rest = Text;
  auto SkipDigits = [](StringRef &From) {
    const size_t Count = From.take_while(isDigit).size();
    From = From.drop_front(Count);
    return Count > 0;
  };
  Rest.consume_front("-");
  if (!SkipDigits(Rest))
    return 0;
  if (StringRef Next = Rest; Next.consume_front(".") && SkipDigits(Next))
    Rest = Next;
  if (StringRef Next = Rest; Next.consume_front_insensitive("e")) {
    if (!Next.consume_front("-"))
      Next.consume_front("+");
    if (SkipDigits(Next))
      Rest = Next;
  }
  return Text.size() - Rest.size();
}

Fields::Fields(StringRef Line) {
  size_t Start = 0;
  for (size_t At = 0; At < Line.size(); ++At) {
    // Digits in a name or in a hexadecimal number are text.
    if (At > 0 &&
        (isAlnum(Line[At - 1]) || is_contained({'_', '.'}, Line[At - 1])))
      continue;
    if (const size_t Length = numberLength(Line.drop_front(At))) {
      Labels.push_back(Line.slice(Start, At).trim());
      Numbers.push_back(Line.substr(At, Length));
      Start = At += Length;
    }
  }
  Labels.push_back(Line.drop_front(Start).trim());
}

static bool isClose(StringRef A, StringRef B, double Tolerance) {
  double X = 0;
  double Y = 0;
  const bool IsFloat = A.find_first_of(".eE") != StringRef::npos ||
                       B.find_first_of(".eE") != StringRef::npos;
  return Tolerance > 0 && IsFloat && to_float(A, X) && to_float(B, Y) &&
         std::isfinite(X) && std::isfinite(Y) &&
         std::abs(X - Y) <= Tolerance * std::max(std::abs(X), std::abs(Y));
}

/// Before and After are the text around a number. A clock that is too coarse to
/// vary gets by only if both leave no doubt.
static bool isTiming(StringRef Before, StringRef After, bool Varies) {
#define FINE_UNITS                                                             \
  "[mun]s(ecs?)?|\xC2\xB5s|\xCE\xBCs|(milli|micro|nano)sec(ond)?s?|"           \
  "[kmgt]i?(b|bytes?)/s(ec)?|[kmgt]flop/?s(/s)?"
  static const Regex FineUnit("^[[(]?(" FINE_UNITS ")([^a-z0-9/]|$)",
                              Regex::IgnoreCase);
  static const Regex Unit("^[[(]?(" FINE_UNITS
                          "|s|sec(ond)?s?|fps|cycles|ticks)([^a-z0-9/]|$)",
                          Regex::IgnoreCase);
  static const Regex Label("(^|[^a-z])(" FINE_UNITS
                           "|sec(ond)?s?|(run)?time|elapsed|took|bandwidth|"
                           "throughput|speed-?up|fps)[^a-z]*(s[^a-z]+)?$",
                           Regex::IgnoreCase);
#undef FINE_UNITS
  static const Regex Clocked(
      "(elapsed|took|bandwidth|throughput|wall[ _-]?clock|"
      "(elapsed|wall|kernel|[cg]pu|host|device|execution|run|copy|transfer)"
      "[ _]?time)[^a-z]*$",
      Regex::IgnoreCase);
  if (Varies)
    return Unit.match(After) || Label.match(Before);
  return FineUnit.match(After) && Clocked.match(Before) &&
         !Before.contains_insensitive("simul") &&
         !Before.contains_insensitive("model");
}

static std::string withoutIgnored(StringRef Line, const Leeway &Allowed) {
  std::string Text = Line.str();
  for (const Regex &Pattern : Allowed.Ignored)
    Text = Pattern.sub("<ignored>", Text);
  return Text;
}

static Match compareLines(StringRef Original, StringRef Other,
                          StringRef Repeated, const Leeway &Allowed) {
  if (Original == Other)
    return Match::Same;
  const std::string Texts[] = {withoutIgnored(Original, Allowed),
                               withoutIgnored(Other, Allowed),
                               withoutIgnored(Repeated, Allowed)};
  if (Texts[0] == Texts[1])
    return Match::Same;
  const Fields Old(Texts[0]);
  const Fields New(Texts[1]);
  const Fields Again(Texts[2]);
  if (!New.hasLabelsOf(Old) || New.Numbers == Old.Numbers)
    return Match::Different;
  Match Worst = Match::Same;
  for (const auto [Index, Number] : enumerate(Old.Numbers)) {
    if (Number == New.Numbers[Index])
      continue;
    const bool Varies =
        Again.hasLabelsOf(Old) && Again.Numbers[Index] != Number;
    if (isTiming(Old.Labels[Index], Old.Labels[Index + 1], Varies))
      Worst = std::max(Worst, Match::Timing);
    else if (isClose(Number, New.Numbers[Index], Allowed.Tolerance))
      Worst = Match::Tolerated;
    else
      return Match::Different;
  }
  return Worst;
}

static Difference compareBytes(StringRef In, const Outputs &Texts) {
  const size_t At = std::ranges::mismatch(Texts.Original, Texts.Rewritten).in1 -
                    Texts.Original.begin();
  auto Describe = [&](StringRef Bytes) -> std::string {
    if (At == Bytes.size())
      return formatv("{0} bytes", At);
    return formatv("{0} bytes, with {1} at offset {2}", Bytes.size(),
                   toHex(Bytes.substr(At, 8)), At);
  };
  return {In.str(), 0, Describe(Texts.Original), Describe(Texts.Rewritten),
          Texts.Repeated != Texts.Original};
}

/// Unset past the end. A line end is followed by a line, if only an empty one.
static std::optional<StringRef> takeLine(std::optional<StringRef> &Text) {
  if (!Text)
    return std::nullopt;
  const auto [Line, Rest] = Text->split('\n');
  Text = Line.size() == Text->size() ? std::nullopt : std::optional(Rest);
  return Line;
}

void compareOutputs(StringRef In, const Outputs &Texts, const Leeway &Allowed,
                    Verification &Into) {
  if (Texts.Original == Texts.Rewritten)
    return;
  if (Texts.Original.contains('\0') || Texts.Rewritten.contains('\0')) {
    Into.Differences.push_back(compareBytes(In, Texts));
    return;
  }
  std::optional<StringRef> Rests[] = {Texts.Original, Texts.Rewritten,
                                      Texts.Repeated};
  for (size_t Line = 1; Rests[0] || Rests[1]; ++Line) {
    const std::optional<StringRef> Old = takeLine(Rests[0]);
    const std::optional<StringRef> New = takeLine(Rests[1]);
    const std::optional<StringRef> Again = takeLine(Rests[2]);
    auto MatchWith = [&](std::optional<StringRef> Other) {
      if (!Old || !Other)
        return Old == Other ? Match::Same : Match::Different;
      return compareLines(*Old, *Other, Again.value_or(*Old), Allowed);
    };
    const Match Found = MatchWith(New);
    if (Found == Match::Same)
      continue;
    auto Shown = [](std::optional<StringRef> Text, bool IsLast) {
      return !Text || (IsLast && Text->empty()) ? std::nullopt
                                                : std::optional(Text->str());
    };
    (Found == Match::Timing      ? Into.Timings
     : Found == Match::Tolerated ? Into.Tolerated
                                 : Into.Differences)
        .push_back({In.str(), Line, Shown(Old, !Rests[0]),
                    Shown(New, !Rests[1]),
                    MatchWith(Again) == Match::Different});
    // Past the end of one, every line would differ.
    if (Found == Match::Different && (!Rests[0] || !Rests[1]))
      return;
  }
}

StringRef findComplaint(StringRef Output, const Leeway &Allowed) {
  static constexpr StringLiteral Phrases[] = {"-capable device is detected",
                                              "driver version is insufficient",
                                              "no kernel image",
                                              "invalid device",
                                              "busy or unavailable",
                                              "illegal memory access",
                                              "launch failure",
                                              "out of memory",
                                              "errornodevice",
                                              "errorinsufficientdriver",
                                              "errornokernelimage",
                                              "errornobinaryforgpu",
                                              "errorinvaliddevice",
                                              "errorillegaladdress",
                                              "errormemoryallocation",
                                              "erroroutofmemory",
                                              "no such file",
                                              "not open",
                                              "can't open",
                                              "couldn't open",
                                              "unable to open",
                                              "failed to open",
                                              "error opening"};
  for (const StringRef Line : split(Output, '\n')) {
    const std::string Lower = Line.lower();
    if ((StringRef(Lower).ltrim().starts_with("usage:") ||
         any_of(Phrases,
                [&](StringRef Phrase) {
                  return StringRef(Lower).contains(Phrase);
                })) &&
        none_of(Allowed.Ignored,
                [&](const Regex &Pattern) { return Pattern.match(Line); }))
      return Line;
  }
  return "";
}

} // namespace memshift
