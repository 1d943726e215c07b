// Debian's AsmJit is a static library that was compiled for programs, and it expects `stderr` to be
// in the same image. The linker's --wrap points it at this copy.

#include <cstdio>

extern "C" {
extern std::FILE* __real_stderr;
std::FILE* __wrap_stderr = __real_stderr;
}
