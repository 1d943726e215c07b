#include "target/fpga/set_clock.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/tools.hpp"

namespace satlin::fpga {
namespace {

/// A logic cell has two rows of its tile, and its table these columns of each.
constexpr int first_table_column = 36, table_columns = 8;

/// What follows `label`, which must be there.
std::size_t after(const std::string& text, const std::string& label, std::size_t from = 0) {
    const std::size_t at = text.find(label, from);
    if (at == text.npos) throw LimitError("cannot set the clock: icestorm has no '{}'", label);
    return at + label.size();
}

struct Place {
    int x = 0;
    int y = 0;
    int cell = 0;
};

Place place_of(const std::map<std::string, std::string>& places, const std::string& prefix) {
    const auto cell = places.lower_bound(prefix);
    Place place;
    if (cell == places.end() || !cell->first.starts_with(prefix) ||
        std::sscanf(cell->second.c_str(), "X%d/Y%d/lc%d", &place.x, &place.y, &place.cell) < 2) {
        throw LimitError("cannot set the clock: nextpnr placed no {}", prefix);
    }
    return place;
}

/// A tile is a heading, and then rows of digits.
void set_bit(std::string& design, const Place& tile, int row, int column, bool level) {
    const std::size_t rows = after(design, fmt::format("_tile {} {}\n", tile.x, tile.y));
    design.at(rows + row * (after(design, "\n", rows) - rows) + column) = level ? '1' : '0';
}

/// The database's tables of bits, without the far longer list of wires that follows them.
std::string bit_tables(const Chip& chip) {
    std::ifstream lines = open_input(tools::ice40_database(chip.die()));
    std::string text;
    for (std::string line; std::getline(lines, line) && !line.starts_with(".net ");)
        text += line + '\n';
    return text;
}

}  // namespace

void set_clock(std::string& design, const std::map<std::string, std::string>& places,
               const Chip& chip, const FpgaClock& clock) {
    const std::string tables = bit_tables(chip);
    const Place pll =
        place_of(places, fmt::format("u_clock.g_{}.u_pll", chip.pll_on_pad ? "pad" : "core"));
    const std::size_t pll_table = after(tables, fmt::format(".extra_cell {} {} PLL", pll.x, pll.y));
    for (const auto& [name, bits, value] :
         {std::tuple{"DIVR", 4, clock.divr}, std::tuple{"DIVF", 7, clock.divf},
          std::tuple{"DIVQ", 3, clock.divq}, std::tuple{"FILTER_RANGE", 3, clock.filter_range}}) {
        for (int i = 0; i < bits; ++i) {
            // A line such as `DIVF_0 10 31 PLLCONFIG_5` leads to one such as `PLL.PLLCONFIG_5
            // B4[2]`.
            Place tile;
            int number = 0, row = 0, column = 0;
            std::sscanf(&tables[after(tables, fmt::format("\n{}_{} ", name, i), pll_table)],
                        "%d %d PLLCONFIG_%d", &tile.x, &tile.y, &number);
            std::sscanf(&tables[after(tables, fmt::format("\nPLL.PLLCONFIG_{} ", number))],
                        "B%d[%d]", &row, &column);
            set_bit(design, tile, row, column, (value >> i & 1) != 0);
        }
    }
    const unsigned levels = (clock.clocks_per_bit - 2) << 1 | (clock.bypass ? 1 : 0);
    for (Bits i = 0; i <= chip.period_bits(); ++i) {
        const Place table = place_of(places, fmt::format("u_clock.g_setting[{}].u_table", i));
        for (int bit = 0; bit < 2 * table_columns; ++bit) {
            set_bit(design, table, 2 * table.cell + bit / table_columns,
                    first_table_column + bit % table_columns, (levels >> i & 1) != 0);
        }
    }
}

}  // namespace satlin::fpga
