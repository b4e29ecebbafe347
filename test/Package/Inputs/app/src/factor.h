#pragma once
constexpr int factor = 2;
#ifndef __clang__
#include "unparsed.h"
#endif
