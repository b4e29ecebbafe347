// Moves 20,000 meshes for 200 frames. The host edits one field in each frame.

#pragma once

#include "../Bench.h"

constexpr int meshCount = 20000 / (SHRINK * SHRINK);
constexpr int vertexCount = 96;
constexpr int frames = 200 / SHRINK;

inline int editedIn(int frame) { return frame * 97 % meshCount; }
