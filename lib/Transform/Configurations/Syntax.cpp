//===- Syntax.cpp - What tokens show without a parse ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/Syntax.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace memshift {

bool isControl(StringRef Word) {
  return is_contained({"if", "else", "for", "while", "do", "switch"}, Word);
}

bool isOperand(StringRef Word) {
  return (isIdentifier(Word) && !isControl(Word) &&
          !is_contained({"return", "throw", "sizeof", "and", "or", "not"},
                        Word)) ||
         Word == "]";
}

bool isBasicType(StringRef Word) {
  return is_contained({"char", "short", "int", "long", "unsigned", "float",
                       "double", "half", "__half"},
                      Word) ||
         (Word.ends_with("_t") && !isGpuName(Word));
}

bool isGpuName(StringRef Word) {
  static const Regex Pattern("^(cuda|hip)[A-Z]");
  return Pattern.match(Word);
}

bool reordersWork(StringRef Word, bool IsCalled) {
  static const Regex Confined(
      "^(cuda|hip)((Device|Func|Pointer|Runtime|Driver|Stream|Host)?Get|Peek|"
      "Event|Profiler|"
      "Occupancy|FuncSet|Malloc|Free|Mem|Host|Check|Error|Safe|Assert|"
      "LaunchKernel|DeviceCan|SetDeviceFlags|"
      "(Device|Thread)Set(Limit|CacheConfig|SharedMemConfig)|"
      "(Device|Thread|Stream)(Synchronize|Query)|StreamCreate$)|_t$");
  static const Regex Anywhere(
      "^(cuda|hip)Stream(NonBlocking|PerThread)|_API_PER_THREAD_|"
      "^(cu|hip|roc)[a-z]+_?[Ss]et_?([Ss]tream|[Pp]ointer_?[Mm]ode)|"
      "^cu(Stream(Create|Begin)|Ctx(Set|Push|Create))");
  // Most words are spared the regular expression, which is slow.
  const bool MayMatch = Word.starts_with("cu") || Word.starts_with("hip") ||
                        Word.starts_with("roc") || Word.contains("_API_");
  return (MayMatch && Anywhere.match(Word)) ||
         (IsCalled &&
          (is_contained({"pthread_create", "fork", "longjmp"}, Word) ||
           (isGpuName(Word) && !Confined.match(Word))));
}

bool waits(TokenRange Code) {
  return any_of(Code, [](StringRef Word) {
    return isGpuName(Word) && Word.ends_with("Synchronize");
  });
}

bool offloads(TokenRange Directives) {
  return any_of(zip(Directives, Directives.drop_front(!Directives.empty())),
                [](const auto &Pair) {
                  const auto [Word, Next] = Pair;
                  return (Word == "omp" && Next == "target") ||
                         (Word == "pragma" && Next == "acc");
                });
}

bool holdsNoInteger(TokenRange Code) {
  return all_of(Code, [](StringRef Word) {
    return Word.ends_with("\"") || (Word.size() > 1 && Word.contains('.')) ||
           isBasicType(Word);
  });
}

size_t countReferenceTypes(TokenRange Code) {
  size_t Count = Code.size() > 1 && Code.back() == "&" && Code[0] != "const";
  bool IsAlias = false;
  for (const StringRef Word : Code) {
    IsAlias = Word == "typedef" || Word == "using" ||
              (IsAlias && !is_contained({";", "(", "{", "const"}, Word));
    Count += IsAlias && Word == "&";
  }
  return Count;
}

bool meanTheSame(StringRef Left, StringRef Right) {
  auto Neutral = [](StringRef Word) {
    return isGpuName(Word) ? Word.drop_front(Word[0] == 'c' ? 4 : 3) : Word;
  };
  return Neutral(Left) == Neutral(Right);
}

bool mayQueueWork(StringRef Word, bool IsCalled) {
  static const Regex Harmless("Get|Peek|Query|Synchronize|Event|Profiler|"
                              "Occupancy|Check|Error|Safe|Assert|_t$");
  return Word == "<<<" ||
         (IsCalled && isGpuName(Word) && !Harmless.match(Word));
}

bool onlyReadsArguments(StringRef Word) {
  static const Regex Reader(
      "^(f?printf|f?puts|putchar|assert|static_assert|sizeof|return|exit|"
      "[mc]alloc|to_string|f?(min|max|abs)f?|(sqrt|pow|log|exp|ceil|floor)f?|"
      "int|long|unsigned|size_t|float|double|dim3|size|length|empty|c_str|"
      "count)$|^(nvtx|roctx)|"
      "^(cuda|hip)(Event[^D]|Stream(Synchronize|Query)|GetError)");
  return isControl(Word) || Reader.match(Word);
}

bool isBalanced(TokenRange Code) {
  for (size_t At = 0; At < Code.size(); ++At)
    if (is_contained({")", "]", "}"}, Code[At]) ||
        (At = closerOf(Code, At)) == Code.size())
      return false;
  return true;
}

bool startsStatement(TokenRange Before) {
  for (size_t At = 0; At < Before.size(); ++At) {
    if (!isControl(Before[At]))
      return false;
    if (At + 1 < Before.size() && Before[At + 1] == "(" &&
        (At = closerOf(Before, At + 1)) == Before.size())
      return false;
  }
  return true;
}

bool isStreamOfLaunch(TokenRange Before) {
  Before = Before.drop_until([](StringRef Word) { return Word == "<<<"; });
  unsigned Commas = 0;
  for (size_t At = 0; At < Before.size(); At = closerOf(Before, At) + 1)
    Commas += Before[At] == ",";
  return Commas == 3 && !is_contained(Before, ">>>");
}

bool isCalled(TokenRange Code, size_t At) {
  return At + 1 < Code.size() && Code[At + 1] == "(";
}

bool isPlace(TokenRange Code) {
  Code = Code.drop_while([](StringRef Word) { return Word == "*"; });
  size_t At = 1;
  while (At < Code.size() && is_contained({"[", ".", "->"}, Code[At]))
    At = Code[At] == "[" ? closerOf(Code, At) + 1 : At + 2;
  return At == Code.size() && isIdentifier(Code[0]);
}

size_t endOfStatement(TokenRange Code, size_t At) {
  for (; At < Code.size(); ++At) {
    const bool Ends = Code[At] == ";" || Code[At] == "{";
    At = closerOf(Code, At);
    if (Ends && (At + 1 >= Code.size() || Code[At + 1] != "else"))
      break;
  }
  return std::min(At + 1, Code.size());
}

bool isAssignment(StringRef Token) {
  return is_contained({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
                       "<<=", ">>=", "++", "--"},
                      Token);
}

std::vector<TokenRange> splitArguments(TokenRange List) {
  std::vector<TokenRange> Arguments;
  size_t Begin = 0;
  int Depth = 0;
  for (const auto [Index, Word] : enumerate(List)) {
    Depth += (Word == "(") - (Word == ")");
    if (Word == "," && Depth == 0) {
      Arguments.push_back(List.slice(Begin, Index - Begin));
      Begin = Index + 1;
    }
  }
  Arguments.push_back(List.drop_front(Begin));
  return Arguments;
}

bool isCall(TokenRange Code) {
  if (is_contained(Code, "<<<") || is_contained(Code, ";"))
    return true;
  if (Code.size() > 2 && Code[1] == "=")
    Code = Code.drop_front(2);
  const size_t Open = find(Code, "(") - Code.begin();
  return Open > 0 && closerOf(Code, Open) + 1 == Code.size() &&
         all_of(Code.take_front(Open), [](StringRef Word) {
           return isIdentifier(Word) ||
                  is_contained({"::", ".", "->", "<", ">"}, Word);
         });
}

bool isSwitch(TokenRange Code) {
  return Code.size() == 1 && is_contained({"0", "1", "true", "false"}, Code[0]);
}

} // namespace memshift
