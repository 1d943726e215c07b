#include <fmt/format.h>

#include "backend/verilog/verilog_ports.hpp"

namespace satlin {
namespace {

constexpr std::string_view header =
    R"(// The array in {0}.sv as a SystemC module, with the same ports. Written by satlin.
#pragma once

#include <cstdint>

#include "V{0}.h"

/// A port is a `bool` if it has 1 bit, a `uint32_t` up to 32, a `uint64_t` up to 64, and an
/// `sc_bv` beyond. Every port must be bound.
class {0}_array : public V{0} {{
public:
    using V{0}::V{0};

    /// A port's value is its integer divided by 2 to this power.
    struct fraction_bits {{
{1}    }};

    /// Values for `i_peek_item`.
    struct peek_item {{
{2}    }};
}};
)";

constexpr std::string_view cmake =
    R"(# Defines the library {0}_array, which has the header {0}_array.hpp. Written by satlin.
find_package(verilator REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SYSTEMC REQUIRED IMPORTED_TARGET systemc)

add_library({0}_array STATIC)
verilate({0}_array SYSTEMC TOP_MODULE {0} PREFIX V{0} SOURCES{1})
target_include_directories({0}_array PUBLIC "${{CMAKE_CURRENT_LIST_DIR}}")
target_link_libraries({0}_array PUBLIC PkgConfig::SYSTEMC)
# Debian's SystemC was built as C++17, and links with other dialects only if they claim to be that.
target_compile_definitions({0}_array PUBLIC SC_CPLUSPLUS=201703L)
)";

std::string member(const std::string& name, std::uint64_t value) {
    return fmt::format("        static constexpr std::uint32_t {} = {};\n", name, value);
}

std::string fraction_members(const Datapath& datapath, const ArrayNames& names) {
    std::string members;
    const verilog::SignalPorts ports(datapath, names);
    for (const verilog::SignalPort& port : ports.inputs)
        members += member(port.name, port.fraction);
    for (const verilog::SignalPort& port : ports.outputs)
        members += member(port.name, port.fraction);
    return members;
}

/// The prefixes keep the net's names clear of SystemC's macros and the C library's.
std::string item_members(const Datapath& datapath) {
    Identifiers identifiers;
    std::string members;
    std::size_t item = 0;
    for (const Neuron& neuron : datapath.net().neurons) {
        members += member(identifiers.claim("neuron_" + neuron.name), item++);
    }
    for (const Tail& tail : datapath.tails) {
        members += member(identifiers.claim("depth_" + tail.name), item++);
        members += member(identifiers.claim("digits_" + tail.name), item++);
    }
    return members;
}

}  // namespace

std::vector<EmittedFile> emit_systemc(const Datapath& datapath, const ArrayNames& names,
                                      std::span<const EmittedFile> verilog) {
    std::string sources;
    for (const EmittedFile& file : verilog) {
        sources += fmt::format("\n  \"${{CMAKE_CURRENT_LIST_DIR}}/{}\"", file.name);
    }
    return {{names.module + "_array.hpp",
             fmt::format(header, names.module, fraction_members(datapath, names),
                         item_members(datapath))},
            {names.module + "_array.cmake", fmt::format(cmake, names.module, sources)}};
}

}  // namespace satlin
