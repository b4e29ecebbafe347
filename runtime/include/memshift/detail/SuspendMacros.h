//===- SuspendMacros.h - Hides macros from the runtime ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Programs have macros of these names: X11, for one, defines Status. Each
// public header includes this file after the vendor's, and RestoreMacros.h at
// its end.
//
//===----------------------------------------------------------------------===//

#pragma push_macro("address")
#undef address
#pragma push_macro("Array")
#undef Array
#pragma push_macro("at")
#undef at
#pragma push_macro("Byte")
#undef Byte
#pragma push_macro("Bytes")
#undef Bytes
#pragma push_macro("check")
#undef check
#pragma push_macro("column")
#undef column
#pragma push_macro("copy")
#undef copy
#pragma push_macro("Device")
#undef Device
#pragma push_macro("Element")
#undef Element
#pragma push_macro("Event")
#undef Event
#pragma push_macro("fill")
#undef fill
#pragma push_macro("Graph")
#undef Graph
#pragma push_macro("greater")
#undef greater
#pragma push_macro("in")
#undef in
#pragma push_macro("Item")
#undef Item
#pragma push_macro("Length")
#undef Length
#pragma push_macro("lesser")
#undef lesser
#pragma push_macro("Lock")
#undef Lock
#pragma push_macro("Mutex")
#undef Mutex
#pragma push_macro("Number")
#undef Number
#pragma push_macro("Offset")
#undef Offset
#pragma push_macro("prefetch")
#undef prefetch
#pragma push_macro("Range")
#undef Range
#pragma push_macro("roundUp")
#undef roundUp
#pragma push_macro("row")
#undef row
#pragma push_macro("Status")
#undef Status
#pragma push_macro("Stream")
#undef Stream
#pragma push_macro("Thread")
#undef Thread
#pragma push_macro("Type")
#undef Type
#pragma push_macro("Value")
#undef Value
