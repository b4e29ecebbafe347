//===- Algorithms.cpp - How far the standard algorithms go ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Api/Algorithms.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace memshift::api {

StringRef rolesOfAlgorithm(StringRef Name, size_t Parameters) {
  const StringRef Roles =
      StringSwitch<StringRef>(Name)
          .Cases(
              {"accumulate",  "reduce",      "all_of",         "any_of",
               "none_of",     "for_each",    "count",          "count_if",
               "find",        "find_if",     "find_if_not",    "adjacent_find",
               "min_element", "max_element", "minmax_element", "is_sorted",
               "lower_bound", "upper_bound", "binary_search",  "equal_range",
               "sort",        "stable_sort", "reverse",        "shuffle",
               "partition",   "unique",      "remove",         "remove_if",
               "replace",     "replace_if",  "make_heap"},
              "fl")
          .Cases({"nth_element", "partial_sort", "rotate"}, "fml")
          .Cases({"fill", "generate", "iota"}, "Fl")
          .Cases({"fill_n", "generate_n"}, "Fn")
          .Cases({"equal", "mismatch", "inner_product", "swap_ranges",
                  "copy_if", "partial_sum", "adjacent_difference",
                  "inclusive_scan", "exclusive_scan"},
                 "flo")
          .Cases({"copy", "move", "reverse_copy"}, "flO")
          .Case("transform", Parameters == 4 ? "flO" : "floo")
          .Case("copy_n", "fnO")
          .Case("for_each_n", "fn")
          .Default("");
  return Roles.size() <= Parameters ? Roles : "";
}

StringRef rolesOfVectorMethod(StringRef Name, size_t Parameters) {
  const StringRef Roles = StringSwitch<StringRef>(Name)
                              .Cases({"vector", "assign"}, "fl")
                              .Case("insert", ".fl")
                              .Default("");
  return Roles.size() < Parameters ? Roles : "";
}

} // namespace memshift::api
