#pragma once

#include <memory>

#include "backend/c/c.hpp"

struct uc_struct;

namespace satlin::testing {

/// A model's emitted C, named "net", compiled at -O2 for this computer or for an emulated core.
class CompiledC {
public:
    /// With no core it runs natively. The generic core is emulated as a Cortex-M4.
    CompiledC(std::vector<EmittedFile> files, std::optional<Cpu> core);

    /// Each returns the satlin_status. Outputs are appended. Codes have 64 bits, and are narrowed
    /// and widened within the call, so its count of instructions says little.
    void init() { call(Call::init, nullptr, 0, nullptr, 0, 0); }
    int process(std::span<const float> in, std::vector<float>& out, std::size_t rows) {
        return process(Call::f32, in, out, rows);
    }
    int process(std::span<const std::int16_t> in, std::vector<std::int16_t>& out,
                std::size_t rows) {
        return process(Call::i16, in, out, rows);
    }
    int process(std::span<const std::uint64_t> in, std::vector<std::uint64_t>& out,
                std::size_t rows) {
        return process(Call::codes, in, out, rows);
    }

    /// Adds to `cycles` from now on, which is slower. A cycle is an instruction, a load or store of
    /// a register, or half of the refill after a jump: a Cortex-M with no wait states.
    void count_cycles();

    /// How many outputs the next calls write.
    std::size_t outputs = 0;
    /// Of all calls on an emulated core.
    std::uint64_t instructions = 0;
    std::uint64_t cycles = 0;
    std::uint64_t flash_bytes = 0;

private:
    enum class Call : std::uint32_t { init, f32, i16, codes };
    using Entry = int(Call, const void*, void*, std::uint32_t);

    template <typename Sample>
    int process(Call what, std::span<const Sample> in, std::vector<Sample>& out, std::size_t rows) {
        out.resize(out.size() + outputs);
        return call(what, in.data(), in.size_bytes(), out.data() + out.size() - outputs,
                    outputs * sizeof(Sample), rows);
    }
    int call(Call what, const void* in, std::size_t in_bytes, void* out, std::size_t out_bytes,
             std::size_t rows);
    void load(const std::string& image);

    Entry* native_ = nullptr;
    std::shared_ptr<uc_struct> core_;
    Cpu cpu_ = Cpu::generic;
    std::uint64_t next_address_ = 0;
};

}  // namespace satlin::testing
