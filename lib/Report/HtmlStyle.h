//===- HtmlStyle.h - The look of the page -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_REPORT_HTMLSTYLE_H
#define MEMSHIFT_REPORT_HTMLSTYLE_H

#include "llvm/ADT/StringRef.h"

namespace memshift {

inline constexpr llvm::StringLiteral PageStyle = R"css(
:root {
  color-scheme: light dark;
  --paper: #fff; --shade: #f5f6f8; --rule: #d8dce2; --ink: #1c2128;
  --faint: #5b6470; --host: #0b5cad; --host-lane: #eaf3fc; --device: #17692f;
  --device-lane: #ebf7ee; --bus: #b3440a; --refused: #b3202c; --mark: #fff1b8;
}
@media (prefers-color-scheme: dark) {
  :root {
    --paper: #15181d; --shade: #1d2128; --rule: #383e48; --ink: #e3e7ec;
    --faint: #9ba5b1; --host: #7cb8f5; --host-lane: #172637; --device: #7ed394;
    --device-lane: #172b1e; --bus: #f7a266; --refused: #f78b92; --mark: #55471a;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0; background: var(--paper); color: var(--ink);
  font: 14px/1.45 system-ui, sans-serif;
}
main, aside { padding: 0 20px 20px; min-width: 0; }
aside { background: var(--shade); overflow-x: auto; padding: 0; }
@media screen and (min-width: 1000px) {
  body { display: grid; grid-template-columns: 11fr 9fr; height: 100vh; }
  main, aside { overflow: auto; }
  aside { border-left: 1px solid var(--rule); }
}
h1 { font-size: 20px; margin: 18px 0 4px; }
h2 { font-size: 16px; margin: 0; overflow-wrap: anywhere; }
h2 small, p { color: var(--faint); font-size: 13px; font-weight: normal; }
p { margin: 4px 0 12px; }
a { color: var(--host); text-decoration: none; }
a:hover { text-decoration: underline; }
code, .source { font-family: ui-monospace, monospace; }
table { border-collapse: collapse; }
th { text-align: left; font-weight: normal; color: var(--faint); }
.converted { color: var(--device); font-weight: 600; }
.refused { color: var(--refused); font-weight: 600; }
.unchanged { color: var(--faint); }
.scroll { overflow-x: auto; }

.overview { width: 100%; font-size: 13px; }
.overview th, .overview td {
  padding: 4px 12px 4px 0; border-bottom: 1px solid var(--rule);
}
section { margin-top: 28px; scroll-margin-top: 12px; }
section:target h2 code { background: var(--mark); }
.facts { font-size: 13px; margin-top: 8px; }
.facts th { padding: 1px 16px 1px 0; vertical-align: top; white-space: nowrap; }
.facts td { overflow-wrap: anywhere; }

.timeline { margin-top: 6px; font-size: 12px; width: 100%; }
.timeline th {
  position: sticky; left: 0; width: 1px; padding: 0 10px 0 8px;
  background: var(--paper);
}
.timeline td { padding: 6px 3px; text-align: center; width: 1px; }
.timeline td:last-child { width: auto; padding: 0; }
.timeline .host { --side: var(--host); --lane: var(--host-lane); }
.timeline .device { --side: var(--device); --lane: var(--device-lane); }
.timeline .host > *, .timeline .device > * { background: var(--lane); }
.timeline .host th, .timeline .device th { color: var(--side); height: 40px; }
.timeline .bus td {
  padding: 0 3px; color: var(--bus); font-weight: 600; white-space: nowrap;
}
.timeline .bus th { height: 26px; }
.timeline .loops td { padding: 0 3px; }
.loop {
  display: block; color: var(--faint); white-space: nowrap;
  border: 1px solid var(--faint); border-bottom: 0; border-radius: 6px 6px 0 0;
}
.step {
  display: block; min-width: 76px; padding: 3px 7px; border-radius: 5px;
  border: 1px solid var(--side); background: var(--paper); color: var(--side);
}
.step > * {
  display: block; max-width: 150px; margin: auto; overflow: hidden;
  text-overflow: ellipsis; white-space: nowrap; font-size: 11px;
}
.step b { font-size: 12px; }
.step.write, .step.read-write { background: var(--side); color: var(--paper); }
.step.allocate, .step.free { border: 1px dashed var(--faint); color: var(--faint); }
.step:hover, .step:focus { outline: 2px solid var(--bus); text-decoration: none; }

aside > div { min-width: max-content; }
aside h2 {
  position: sticky; top: 0; padding: 8px 12px; font-size: 13px;
  background: var(--rule);
}
.source { font-size: 12px; width: 100%; margin: 6px 0 12px; tab-size: 4; }
.source th {
  width: 1px; padding: 0 10px; text-align: right; vertical-align: top;
  user-select: none;
}
.source td { padding: 0; white-space: pre; }
.source tr { scroll-margin: 35vh; }
.source tr:target { background: var(--mark); }
.source nav { display: inline; padding: 0 8px; user-select: none; }
.source nav a {
  margin-left: 4px; padding: 0 5px; border-radius: 8px; font-size: 11px;
  background: var(--host-lane); border: 1px solid var(--rule);
}
)css";

} // namespace memshift

#endif // MEMSHIFT_REPORT_HTMLSTYLE_H
