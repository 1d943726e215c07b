#include "backend/host/native_code.hpp"

#include "satlin/support/error.hpp"

namespace satlin::host {
namespace {

struct Thrower : asmjit::ErrorHandler {
    void handleError(asmjit::Error, const char* message, asmjit::BaseEmitter*) override {
        throw LimitError("cannot make native code: {}", message);
    }
};

}  // namespace

std::shared_ptr<void> assemble(const std::function<void(asmjit::x86::Assembler&)>& write) {
    const auto runtime = std::make_shared<asmjit::JitRuntime>();
    if (runtime->arch() != asmjit::Arch::kX64 || runtime->environment().isPlatformWindows()) {
        return nullptr;
    }
    Thrower thrower;
    asmjit::CodeHolder code;
    code.init(runtime->environment());
    code.setErrorHandler(&thrower);
    asmjit::x86::Assembler assembler(&code);
    write(assembler);
    void* function = nullptr;
    if (runtime->add(&function, &code) != asmjit::kErrorOk) return nullptr;
    return {runtime, function};
}

}  // namespace satlin::host
