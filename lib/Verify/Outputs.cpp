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

#define TIME_UNITS                                                             \
  "[mun]s(ecs?)?|\xC2\xB5s|\xCE\xBCs|(milli|micro|nano)?sec(ond)?s?|fps|"      \
  "cycles|ticks|[kmgt]?flop/?s(/s)?|[mg]lups|"                                 \
  "([kmgt]i?b|[a-z]{3,})(/s(ec)?| per sec(ond)?)"

static bool namesTime(StringRef Label) {
  static const Regex Word(
      "tim(e|er|ings?)([^a-z]|$)|elapsed|took|duration|latency|bandwidth|"
      "throughput|speed-?up|performance|wall[ _-]?clock|[[(]s[])]|"
      "(^|[^a-z])(" TIME_UNITS ")([^a-z]|$)",
      Regex::IgnoreCase);
  return Word.match(Label);
}

static bool namesResult(StringRef Label) {
  static const Regex Word("error|residual|norm([^a-z]|$)|checksum|result|"
                          "diff([^a-z]|$)|energy|simulated",
                          Regex::IgnoreCase);
  return Word.match(Label);
}

static SmallVector<StringRef> cellsOf(StringRef Row) {
  SmallVector<StringRef> Cells;
  SplitString(Row, Cells, " \t\r,;|");
  return Cells;
}

/// Whether the text around a number says that it is a time, or a speed. Heading
/// is the last line before this one that has words and no number.
static bool isLabelledAsTime(StringRef Line, const Fields &Parts, size_t Index,
                             StringRef Heading) {
  static const Regex Unit("^[[(]?(" TIME_UNITS "|s)([^a-z0-9/]|$)",
                          Regex::IgnoreCase);
  static const Regex TimeOfDay("[0-9]:[0-9][0-9]:[0-9][0-9]");
  const StringRef Before = Parts.Labels[Index];
  const StringRef After = Parts.Labels[Index + 1];
  if (Unit.match(After) ||
      ((Before == ":" || After == ":") && TimeOfDay.match(Line)))
    return true;
  if (namesResult(Before))
    return false;
  if (any_of(ArrayRef(Parts.Labels).take_front(Index + 1), namesTime))
    return true;

  const SmallVector<StringRef> Cells = cellsOf(Line);
  if (const SmallVector<StringRef> Titles = cellsOf(Heading);
      Titles.size() == Cells.size())
    for (const auto [Title, Cell] : zip_equal(Titles, Cells))
      if (Parts.Numbers[Index].data() < Cell.end())
        return namesTime(Title) && !namesResult(Title);
  return none_of(Before, isAlpha) && namesTime(Heading) &&
         !namesResult(Heading);
}

#undef TIME_UNITS

static std::string withoutIgnored(StringRef Line, const Leeway &Allowed) {
  std::string Text = Line.str();
  for (const Regex &Pattern : Allowed.Ignored)
    Text = Pattern.sub("<ignored>", Text);
  return Text;
}

/// Varies says whether the original gives another number at an index.
static Match compareLines(StringRef Original, StringRef Other,
                          StringRef Heading, double Tolerance,
                          function_ref<bool(const Fields &, size_t)> Varies) {
  if (Original == Other)
    return Match::Same;
  const Fields Old(Original);
  const Fields New(Other);
  if (!New.hasLabelsOf(Old) || New.Numbers == Old.Numbers)
    return Match::Different;
  Match Worst = Match::Same;
  for (const auto [Index, Number] : enumerate(Old.Numbers)) {
    if (Number == New.Numbers[Index])
      continue;
    if (Varies(Old, Index) && isLabelledAsTime(Original, Old, Index, Heading))
      Worst = std::max(Worst, Match::Timing);
    else if (isClose(Number, New.Numbers[Index], Tolerance))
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
          count(Texts.Repeated, Texts.Original) != std::ssize(Texts.Repeated)};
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
  using Text = std::optional<StringRef>;
  Text OldRest = Texts.Original;
  Text NewRest = Texts.Rewritten;
  SmallVector<Text> RepeatedRests(Texts.Repeated.begin(), Texts.Repeated.end());
  StringRef Heading;
  for (size_t Line = 1; OldRest || NewRest; ++Line) {
    const Text Old = takeLine(OldRest);
    const Text New = takeLine(NewRest);
    const auto Again = to_vector(map_range(RepeatedRests, takeLine));
    if (Old == New) {
      if (any_of(*Old, isAlpha) && Fields(*Old).Numbers.empty())
        Heading = *Old;
      continue;
    }
    auto Varies = [&](const Fields &First, size_t Index) {
      return any_of(Again, [&](Text Other) {
        const std::string Kept = withoutIgnored(Other.value_or(""), Allowed);
        const Fields Later(Kept);
        return Later.hasLabelsOf(First) &&
               Later.Numbers[Index] != First.Numbers[Index];
      });
    };
    auto MatchWith = [&](Text Other, auto Variation) {
      if (!Old || !Other)
        return Old == Other ? Match::Same : Match::Different;
      return compareLines(withoutIgnored(*Old, Allowed),
                          withoutIgnored(*Other, Allowed), Heading,
                          Allowed.Tolerance, Variation);
    };
    const Match Found = MatchWith(New, Varies);
    if (Found == Match::Same)
      continue;
    auto Shown = [](Text Part, bool IsLast) {
      return !Part || (IsLast && Part->empty()) ? std::nullopt
                                                : std::optional(Part->str());
    };
    const bool IsNoise = any_of(Again, [&](Text Other) {
      return MatchWith(Other, Varies) == Match::Different;
    });
    const bool MayBeTiming = MatchWith(New, [](const Fields &, size_t) {
                               return true;
                             }) != Match::Different;
    (Found == Match::Timing      ? Into.Timings
     : Found == Match::Tolerated ? Into.Tolerated
                                 : Into.Differences)
        .push_back({In.str(), Line, Shown(Old, !OldRest), Shown(New, !NewRest),
                    IsNoise, MayBeTiming});
    // Past the end of one, every line would differ.
    if (Found == Match::Different && (!OldRest || !NewRest))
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
    // Some lines count such events: "out of memory: 0".
    static const Regex Label("^[a-z ]*[:=] *0([^0-9]|$)");
    auto Says = [&](StringRef Phrase) {
      const size_t At = Lower.find(Phrase);
      return At != std::string::npos &&
             !Label.match(StringRef(Lower).substr(At + Phrase.size()));
    };
    if (any_of(Phrases, Says) &&
        none_of(Allowed.Ignored,
                [&](const Regex &Pattern) { return Pattern.match(Line); }))
      return Line;
  }
  return "";
}

} // namespace memshift
