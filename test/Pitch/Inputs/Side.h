// Has no include guard.
#define SIDE 8
