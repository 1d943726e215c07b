#include "target/mcu/firmware.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "backend/c/c.hpp"
#include "ir/tick_graph.hpp"
#include "satlin/support/error.hpp"
#include "target/mcu/compile.hpp"
#include "target/mcu/firmware_tables.hpp"
#include "target/mcu/settings.hpp"

namespace satlin {
namespace {

/// For a net that follows its tick graph: the value in each node of each output that has a pin.
std::string node_tables(const Datapath& datapath, const firmware::Config& config,
                        bool follows_graph) {
    std::map<std::uint32_t, std::vector<Integer>> tables;
    for (const firmware::OutputLine& output : config.outputs) {
        if (!follows_graph || output.wire.kind == firmware::Wire::absent || output.width > 8 ||
            datapath.registers[output.neuron].copy || tables.contains(output.neuron))
            continue;
        for (const TickGraph::Node& node : datapath.plan->graph->nodes) {
            Integer& code = tables[output.neuron].emplace_back();
            for (const auto& [neuron, value] : node.values) {
                if (neuron == output.neuron)
                    code = scaled(to_rational(value), output.fraction).get_num();
            }
        }
    }
    std::string cases;
    for (const auto& [neuron, codes] : tables) {
        cases += fmt::format("    static constexpr uint8_t codes{0}[] = {{", neuron);
        for (const Integer& code : codes) cases += code.get_str() + ",";
        cases += fmt::format(
            "}};\n    if (neuron == {0}) return value = codes{0}[state.node], true;\n", neuron);
    }
    return fmt::format(
        "constexpr bool follows_graph = {};\n\n"
        "inline bool read_from_node(const net_state& state, uint32_t neuron, uint32_t& value) {{\n"
        "{}    return false;\n}}\n",
        follows_graph, cases);
}

CompiledFirmware compile_net(const Datapath& datapath, const Board& board,
                             const FirmwareTables& tables) {
    std::vector<EmittedFile> files = emit_c(datapath, "net", {cpu_of(board)});
    const bool follows_graph = c_follows_graph(datapath);
    if (follows_graph) {
        std::ranges::find(files, "net.c", &EmittedFile::name)->name = "net.inc";
        files.push_back(library_file("firmware/start/graph_net.c"));
    }
    files.push_back({"nodes.hpp", node_tables(datapath, tables.config(), follows_graph)});
    files.push_back(library_file("firmware/start/run_net.cpp"));
    files.push_back({"tables.hpp", tables.source()});
    return compile_firmware(board, files);
}

std::uint64_t state_bytes(const Datapath& datapath, const Board& board) {
    return c_cost(datapath, {cpu_of(board)}).state_bytes;
}

Datapath with_cells(const Datapath& datapath, std::uint64_t cells) {
    const Plan& plan = *datapath.plan;
    if (datapath.tails.empty()) {
        return lower(make_plan(plan.net, {cells, plan.ticks, {}, plan.input_range}), Layout::flat);
    }
    // Only the tails depend on the cells, so the proof need not be made again.
    Plan resized = plan;
    resized.cells = cells;
    return lower(std::move(resized));
}

/// The fewest cells that hold each stack's window, and its first contents.
std::uint64_t least_cells(const Datapath& datapath) {
    std::uint64_t least = 1;
    for (const Tail& tail : datapath.tails) {
        least = std::max(least, datapath.plan->cells - tail.capacity +
                                    std::max<std::size_t>(tail.init.size(), 1));
    }
    return least;
}

/// The most cells, below `too_many`, whose state fits in `bytes`. 0 if there are none.
std::uint64_t most_cells_in(const Datapath& datapath, const Board& board, std::uint64_t bytes,
                            std::uint64_t too_many) {
    std::uint64_t best = 0;
    for (std::uint64_t low = least_cells(datapath); low < too_many;) {
        const std::uint64_t cells = low + (too_many - low) / 2;
        try {
            if (state_bytes(with_cells(datapath, cells), board) > bytes) {
                too_many = cells;
                continue;
            }
            best = cells;
        } catch (const UnmetError&) {
            // They are too few to hold the initial state.
        }
        low = cells + 1;
    }
    return best;
}

/// What to do about an image that needs too much RAM. It names a number of cells only once that
/// image has been built.
std::string ram_advice(const Datapath& datapath, const Board& board, const ImageOptions& options) {
    const std::uint64_t ram = board.count("ram_bytes");
    // The first build shows what the rest of the firmware takes, and the second seldom differs.
    for (std::uint64_t rest = 0, cells = datapath.plan->cells;
         datapath.plan->exact && rest < ram;) {
        cells = most_cells_in(datapath, board, ram - rest, cells);
        if (cells == 0) break;
        const Datapath smaller = with_cells(datapath, cells);
        const std::uint64_t needed =
            compile_net(smaller, board, {smaller, board, options}).ram_bytes();
        if (needed <= ram) return fmt::format("the most that fits is `cells={}`", cells);
        rest = needed - state_bytes(smaller, board);
    }
    return "use a smaller net or a larger board";
}

void check_flash(const CompiledFirmware& compiled, const Board& board) {
    if (compiled.flash_bytes <= board.count("flash_bytes")) return;
    throw LimitError(
        "the image needs {} bytes of flash, and {} has {}; use a smaller net or a larger board",
        compiled.flash_bytes, board.name, board.count("flash_bytes"));
}

Image image_of(const CompiledFirmware& compiled, const Board& board, const FirmwareTables& tables,
               bool has_rate) {
    Image image{compiled.folder / "net.elf",
                {compiled.folder / "net.hex", compiled.folder / "net.bin"},
                {{"flash_bytes", compiled.flash_bytes},
                 {"ram_bytes", compiled.ram_bytes()},
                 {"stack_bytes", compiled.stack_bytes}}};
    image.pin_notes = tables.pin_notes();
    if (board.settings.contains("uf2_family"))
        image.companions.front() = std::exchange(image.file, compiled.folder / "net.uf2");
    if (has_rate) image.figures.emplace_back("rate", std::uint64_t{tables.config().pace.rate});
    if (!tables.pin_list().empty()) image.figures.emplace_back("pins", tables.pin_list());
    if (const std::vector<Button> buttons = buttons_of(board); !buttons.empty()) {
        image.figures.emplace_back(
            "buttons",
            tables.config().inputs.count > firmware::valid_line
                ? fmt::format("{} enters a 0, {} enters a 1, and both together send the word",
                              buttons[0].name, buttons[1].name)
                : fmt::format("{} and {} together reset the net", buttons[0].name,
                              buttons[1].name));
    }
    return image;
}

}  // namespace

Image build_firmware(const Datapath& datapath, const Board& board, const ImageOptions& options) {
    const FirmwareTables tables(datapath, board, options);
    const std::uint64_t ram = board.count("ram_bytes");
    std::uint64_t needed = state_bytes(datapath, board);
    const bool state_fits = needed <= ram;
    if (state_fits) {
        const CompiledFirmware compiled = compile_net(datapath, board, tables);
        check_flash(compiled, board);
        needed = compiled.ram_bytes();
        if (needed <= ram)
            return image_of(compiled, board, tables, options.tick == TickSource::timer);
    }
    throw LimitError("the image needs {}{} bytes of RAM with its stack, and {} has {}; {}",
                     state_fits ? "" : "over ", needed, board.name, ram,
                     ram_advice(datapath, board, options));
}

std::uint64_t room_for_state(const Board& board) {
    constexpr std::uint64_t room_for_the_rest = 2'200;
    return std::max(board.count("ram_bytes"), room_for_the_rest) - room_for_the_rest;
}

Datapath with_cells_that_fit(Datapath datapath, std::uint64_t state_bytes) {
    const auto grows = [](const NeuronPlan& neuron) { return neuron.growth != Growth::none; };
    if (!datapath.plan->exact || std::ranges::none_of(datapath.plan->neurons, grows))
        return datapath;
    const auto fits = [&](const Datapath& candidate) {
        return c_cost(candidate).state_bytes <= state_bytes;
    };
    if (fits(datapath)) return datapath;
    try {
        for (std::uint64_t cells = datapath.plan->cells / 2; cells >= least_cells(datapath);
             cells /= 2) {
            if (Datapath smaller = with_cells(datapath, cells); fits(smaller)) return smaller;
        }
    } catch (const UnmetError&) {
        // Too few to hold the initial state, so the build will say what is short.
    }
    return datapath;
}

Image build_feeder(const Board& board, const ImageOptions& options, std::uint64_t patience) {
    const FirmwareTables tables(board, options, patience);
    const CompiledFirmware compiled = compile_firmware(
        board, {library_file("firmware/start/feed_words.cpp"), {"tables.hpp", tables.source()}});
    check_flash(compiled, board);
    if (compiled.ram_bytes() > board.count("ram_bytes")) {
        throw LimitError("a feeder needs {} bytes of RAM, and {} has {}", compiled.ram_bytes(),
                         board.name, board.count("ram_bytes"));
    }
    return image_of(compiled, board, tables, true);
}

}  // namespace satlin
