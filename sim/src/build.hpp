#pragma once

#include <filesystem>

#include "backend/verilog/user_module.hpp"
#include "harness/model.hpp"
#include "satlin/board/image.hpp"
#include "satlin/sim/rtl_engine.hpp"

namespace satlin::sim {

/// `system` is SystemC, with a microcontroller beside the array.
enum class Simulator : std::uint8_t { verilator, systemc, system };

/// The top module's name in every build. The harness depends on it.
inline constexpr const char* top_module = "net";

/// Returns a shared library, in the cache, that makes the array's Model. Its probes are the
/// variables at `probe_paths` below the top module, such as "q" or "u_tail_left.top".
std::filesystem::path build_model(const Datapath& datapath, Simulator simulator,
                                  const std::vector<std::string>& probe_paths,
                                  const SimOptions& options);

/// The same for a FoldedModel of this shape, under Verilator. Its rows start blank, so one build
/// serves every net whose ports have the same names.
std::filesystem::path build_model(const Datapath& datapath, const FoldedShape& shape,
                                  const SimOptions& options);

/// The same for a user's module, as a WordPortModel. Throws InputError if Verilator refuses it, or
/// its ports are not the core's.
std::filesystem::path build_module(const Datapath& datapath, const verilog::UserModule& module,
                                   const SimOptions& options);

/// The same for a Chip. The files are the netlist, the modules that it needs, and glue.hpp.
std::filesystem::path build_netlist(std::vector<EmittedFile> files);

/// The same for the Chip that a bitstream configures.
std::filesystem::path build_chip(const Board& board, const Image& image);

/// The same for a RunningChip, which serves every chip and image.
std::filesystem::path build_microcontroller();

/// A function in such a library. The library stays loaded, since SystemC and thread-local
/// destructors may point into it.
void* load_symbol(const std::filesystem::path& library, const char* name);

inline auto* model_maker(const std::filesystem::path& library) {
    return reinterpret_cast<decltype(&satlin_make_model)>(
        load_symbol(library, "satlin_make_model"));
}

}  // namespace satlin::sim
