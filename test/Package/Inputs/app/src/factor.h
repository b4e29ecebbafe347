#pragma once
constexpr int factor = 2;
#ifdef __GCC_IEC_559
#include "unparsed.h"
#endif
