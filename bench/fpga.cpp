// nextpnr's figures for whole board designs, and for their arrays alone.
//
//     bench_fpga [WORD]     only the rows whose names have WORD
//
// A build in the cache takes no time, so give it an empty SATLIN_CACHE to measure times.

#include "target/fpga/fpga.hpp"

#include "frontend/machine/construct/universal.hpp"
#include "frontend/machine/construct/universal_tag.hpp"
#include "frontend/machine/files/tag_text.hpp"
#include "satlin/support/error.hpp"
#include "support/beaver.hpp"
#include "support/measure.hpp"

using namespace satlin;
using testing::five_state_beaver;
using testing::machine_net;

namespace {

struct Design {
    std::string name;
    Net net;
    std::string board = "icebreaker";
    std::uint64_t cells = default_cells;
};

std::vector<Design> designs() {
    const Net beaver = machine_net(five_state_beaver);
    const TuringMachine two_states = read_bbchallenge("1RB1LB_1LA1RZ", "machine");
    return {
        {"beaver 5x2", beaver},
        {"beaver 5x2", beaver, "icestick"},
        {"tape, beaver 5x2", beaver, "icebreaker", 1024},
        {"tape, beaver 5x2", beaver, "icebreaker", 4096},
        {"tape, beaver 5x2", beaver, "icebreaker", 57'344},
        {"beaver 2x4", machine_net("1RB2LA1RA1RA_1LB1LA3RB1RZ")},
        {"beaver 3x3", machine_net("1RB2LA1LC_0LA2RB1LB_1RZ1RA1RC")},
        {"Antihydra 6x2", machine_net("1RB1RA_0LC1LE_1LD1LC_1LA0LB_1LF1RE_---0RA")},
        // A blank tape would leave most of its states out of reach, and so out of the logic.
        {"Minsky 7x4",
         UniversalTagSystem(read_tag_system("a->bc b->a c->aaa", "tags", "aaa")).net()},
        {"universal net", UniversalMachine(two_states).net()},
    };
}

std::string figure(const Image& image, const std::string& key) {
    const std::map figures(image.figures.begin(), image.figures.end());
    return std::visit([](const auto& value) { return fmt::format("{}", value); }, figures.at(key));
}

void measure(const Design& design) {
    const Board board = load_board(design.board);
    const Datapath datapath = lower(make_plan(design.net, {.cells = design.cells}));
    const ImageOptions options{datapath.inputs.empty() && datapath.net().halt ? TickSource::clock
                                                                              : TickSource::timer};
    Image image;
    const double cpu = bench::child_seconds([&] { image = build_image(datapath, board, options); });
    const bool is_parallel = figure(image, "form") == "parallel";
    fmt::print(
        "{:>7} {:>5} {:>5} {:>4} {:>6} {:>7} {:>6} {:>5.1f}  {}\n", design.net.neurons.size(),
        is_parallel ? std::to_string(array_logic_cells(datapath, board)) : "-",
        figure(image, "logic_cells"), figure(image, "ram_blocks"), figure(image, "fmax_mhz"),
        figure(image, "clock_mhz"), figure(image, "clocks_per_tick"), cpu, figure(image, "form"));
}

}  // namespace

int main(int argc, char** argv) {
    fmt::print("{:17} {:10} {:>6} {}\n", "", "board", "cells",
               "neurons array whole RAMs   fmax   clock clocks CPU s");
    for (const Design& design : designs()) {
        if (argc > 1 && design.name.find(argv[1]) == std::string::npos) continue;
        fmt::print("{:17} {:10} {:>6} ", design.name, design.board, design.cells);
        try {
            measure(design);
        } catch (const LimitError& error) {
            fmt::print("{}\n", error.what());
        }
        std::fflush(stdout);
    }
}
