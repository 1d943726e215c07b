#pragma once

#include <asmjit/x86.h>

#include <functional>
#include <memory>

// asmjit 1.18 changed the style of all its names.
#if ASMJIT_LIBRARY_VERSION >= 0x011200
#define embedLabel embed_label
#define handleError handle_error
#define isLabelBound is_label_bound
#define isPlatformWindows is_platform_windows
#define newLabel new_label
#define setErrorHandler set_error_handler
#endif

namespace satlin::host {

/// Assembles what `write` emits into a System V function that lives as long as the pointer.
/// Null where such code cannot run: on another processor, or if the system forbids it.
std::shared_ptr<void> assemble(const std::function<void(asmjit::x86::Assembler&)>& write);

}  // namespace satlin::host
