#pragma once

#include <asmjit/x86.h>

#include <functional>
#include <memory>

namespace satlin::host {

/// Assembles what `write` emits into a System V function that lives as long as the pointer.
/// Null where such code cannot run: on another processor, or if the system forbids it.
std::shared_ptr<void> assemble(const std::function<void(asmjit::x86::Assembler&)>& write);

}  // namespace satlin::host
