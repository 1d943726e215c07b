#pragma once

#include "satlin/datapath/datapath.hpp"
#include "satlin/emit/files.hpp"
#include "satlin/precision/guarantee.hpp"

namespace satlin {

inline constexpr Bits max_c_state_bits = Bits{1} << 33;

/// What the C is tuned for. Each one's code gives the same bits, on any processor.
enum class Cpu : std::uint8_t { generic, cortex_m0, cortex_m4, rv32 };

/// "generic", "cortex-m0", "cortex-m4" or "rv32".
std::string_view to_string(Cpu cpu);
/// Throws InputError unless the name is one of those.
Cpu cpu_named(std::string_view name);

enum class CForm : std::uint8_t {
    fastest,  ///< Follows the Plan's tick graph, if it can, or else uses the core's kernels.
    sums      ///< Writes out each of the Datapath's sums.
};

struct COptions {
    Cpu cpu = Cpu::generic;
    /// No branch or loop depends on the data.
    bool constant_time = false;
    CForm form = CForm::fastest;
    /// Of a model, which also gets NAME_model.h and the calls in its own units.
    const ModelPorts* ports = nullptr;
    /// The header states it, and the calls on blocks report an output that they cannot give in it.
    const Guarantee* guarantee = nullptr;
    /// What the user ran, for the header.
    std::string command;
};

/// C99 with no heap or library calls, which docs/c.md describes: NAME.h, NAME.c, and the headers
/// that all nets share. Throws LimitError past `max_c_state_bits`, and UnmetError if the time
/// cannot be constant as asked.
std::vector<EmittedFile> emit_c(const Datapath& datapath, const std::string& name,
                                const COptions& options = {});

/// Widens a model's guarantee to cover the outputs of `process_i16`, if the ports have room for
/// that, or else of `process_f32`, as far as the bound then stays within `error`.
void cover_sample_rounding(Guarantee& guarantee, const Plan& plan, const ModelPorts& ports,
                           const Rational& error);

/// What `emit_c`'s code takes at -O2. The state's size is exact where each integer is aligned to
/// its own size, and the rest are estimates.
struct CCost {
    std::uint64_t flash_bytes = 0;
    std::uint64_t state_bytes = 0;
    std::uint64_t stack_bytes = 0;
    /// Of a tick that skips no work. It is no bound.
    std::uint64_t instructions = 0;
    /// The part of `flash_bytes` that is tables.
    std::uint64_t constant_bytes = 0;
};

CCost c_cost(const Datapath& datapath, const COptions& options = {});

/// Whether `emit_c` gives the form that follows the graph.
bool c_follows_graph(const Datapath& datapath);

}  // namespace satlin
