//===- FaultLog.cpp - Which launches faulted ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "FaultLog.h"
#include "Api.h"

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace memshift::sim {

static std::string asJson(const char *Text) {
  if (!Text)
    return "null";
  std::string Json = "\"";
  for (char C : std::string_view(Text)) {
    if (static_cast<unsigned char>(C) < ' ') {
      Json += C < 16 ? "\\u000" : "\\u001";
      Json += "0123456789abcdef"[C % 16];
      continue;
    }
    if (C == '"' || C == '\\')
      Json += '\\';
    Json += C;
  }
  return Json + '"';
}

void logFaults(const char *Kernel, LaunchSite Site, int Device,
               const std::vector<Faults> &PerAllocation) {
  const char *Path = std::getenv("MEMSHIFT_SIM_FAULTS");
  if (PerAllocation.empty() || !Path || !*Path)
    return;
  std::size_t Total = 0;
  std::string List;
  for (const Faults &Each : PerAllocation) {
    Total += Each.FaultedBytes;
    List += List.empty() ? "{" : ", {";
    List += "\"size\": " + std::to_string(Each.AllocationBytes) +
            ", \"bytes\": " + std::to_string(Each.FaultedBytes);
    if (Each.Variable)
      List += ", \"variable\": " + asJson(Each.Variable);
    List += '}';
  }
  // Closed each time, so that a program that crashes leaves what it had done.
  std::FILE *File = std::fopen(Path, "a");
  if (!File)
    fatal("cannot write MEMSHIFT_SIM_FAULTS to '%s'", Path);
  std::fprintf(File,
               "{\"kernel\": %s, \"file\": %s, \"line\": %u, \"device\": %d, "
               "\"bytes\": %zu, \"allocations\": [%s]}\n",
               asJson(Kernel).c_str(), asJson(Site.File).c_str(), Site.Line,
               Device, Total, List.c_str());
  std::fclose(File);
}

} // namespace memshift::sim
