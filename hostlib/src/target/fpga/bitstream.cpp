#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/verilog/dividers.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/cache.hpp"
#include "support/files.hpp"
#include "target/fpga/design.hpp"
#include "target/fpga/flow.hpp"
#include "target/fpga/needs.hpp"
#include "target/link/weights.hpp"

namespace satlin {
namespace {

using namespace fpga;

/// The image with these words after its bitstream, so that one file is all that goes to the flash.
Image with_spram(Image image, const std::vector<std::uint16_t>& words) {
    if (words.empty()) return image;
    std::string bytes = read_bytes(image.file);
    bytes.resize(spram_offset, '\xff');
    for (const std::uint16_t word : words)
        bytes += {static_cast<char>(word >> 8), static_cast<char>(word)};
    const std::filesystem::path alone = image.file;
    image.file = cached("flash", CacheKey().add(bytes),
                        [&](const std::filesystem::path& folder) {
                            write_file(folder / "net.bin", bytes);
                            std::filesystem::copy(alone.parent_path() / "net.pcf", folder);
                        }) /
                 "net.bin";
    return image;
}

/// Tries the parallel array and folded ones, and records why each does not fit.
class Builder {
public:
    Builder(const Datapath& datapath, const Board& board, const ImageOptions& options)
        : datapath_(datapath),
          board_(board),
          options_(options),
          chip_(board),
          wiring_(choose_wiring(datapath, board, options)) {}

    Image build() && {
        if (const std::string cause = lack({.ram_blocks = tail_blocks(datapath_)});
            !cause.empty()) {
            throw LimitError("the net does not fit {}: it {}", board_.name, cause);
        }
        const bool folds_first = options_.lanes || prefers_folding();
        std::optional<Image> image = folds_first ? folded() : parallel();
        if (!image && !options_.lanes) image = folds_first ? parallel() : folded();
        if (image) return std::move(*image);
        throw LimitError("the net does not fit {}:{}{}", board_.name, reasons_, advice());
    }

private:
    /// Many multipliers in logic take minutes to place and give a slow clock. Behind the SPI port
    /// that costs more than a folded array's longer tick.
    bool prefers_folding() const {
        return wiring_.kind == Wiring::Kind::spi && is_heavy_in_multipliers(datapath_, chip_);
    }

    /// A clause that names the resource of which the chip has too little, or nothing.
    std::string lack(const Resources& uses, std::string_view needs = "needs") {
        const auto text = [&](std::string_view what, std::uint64_t used, std::uint64_t there) {
            return fmt::format("{} {} {}, and the board has {}", needs, used, what, there);
        };
        if (uses.ram_blocks > chip_.has.ram_blocks) {
            return text("RAM blocks", uses.ram_blocks, chip_.has.ram_blocks) + fitting_cells(uses);
        }
        if (uses.dsp_blocks > chip_.has.dsp_blocks) {
            return text("DSP blocks", uses.dsp_blocks, chip_.has.dsp_blocks);
        }
        if (uses.logic_cells <= chip_.has.logic_cells) return "";
        return text("logic cells", uses.logic_cells, chip_.has.logic_cells);
    }

    std::string fitting_cells(const Resources& uses) const {
        const std::uint64_t others =
            uses.ram_blocks - std::min(uses.ram_blocks, tail_blocks(datapath_));
        for (std::uint64_t cells = std::bit_floor(datapath_.plan->cells - 1); cells > 1;
             cells /= 2) {
            if (others + tail_blocks(datapath_, cells) > chip_.has.ram_blocks) continue;
            return fmt::format("; the RAM has room for `cells={}`", cells);
        }
        return "";
    }

    std::string advice() const {
        std::string text =
            datapath_.tails.empty()
                ? "\nFewer `cells` or `ticks`, or a larger `error`, make a net smaller."
                : "";
        for (const std::string& name : built_in_boards()) {
            const Board other = load_board(name);
            if (other.kind != Board::Kind::fpga) continue;
            const Resources has = Chip(other).has;
            if (has.logic_cells <= chip_.has.logic_cells) continue;
            text += fmt::format("\n{} has {} logic cells, {} RAM blocks and {} DSP blocks.", name,
                                has.logic_cells, has.ram_blocks, has.dsp_blocks);
        }
        return text + "\nA microcontroller board runs larger nets, more slowly.";
    }

    std::nullopt_t refuse(const std::string& form, const std::string& cause) {
        reasons_ += fmt::format("\n  {}: {}", form, cause);
        return std::nullopt;
    }

    std::optional<Image> attempt(const std::string& form, const Array& array,
                                 std::uint64_t clocks_per_tick) {
        const Outcome outcome = implement(board_design(datapath_, array, board_, wiring_), chip_,
                                          form, !array.shape.empty() && chip_.has.dsp_blocks > 0);
        if (outcome.clock) return with_spram(image_of(outcome, form, clocks_per_tick), array.spram);
        if (const std::string cause = lack(outcome.uses); !cause.empty())
            return refuse(form, cause);
        if (outcome.most_hertz == 0) {
            return refuse(form, fmt::format("nextpnr cannot place its {} logic cells in {}",
                                            outcome.uses.logic_cells, chip_.has.logic_cells));
        }
        return refuse(form,
                      fmt::format("misses timing: it reaches {:.1f} MHz, and the board has no "
                                  "clock that slow at which its UART works",
                                  outcome.most_hertz / 1e6));
    }

    Image image_of(const Outcome& outcome, const std::string& form,
                   std::uint64_t clocks_per_tick) const {
        if (wiring_.interval > 0 &&
            wiring_.interval * outcome.clock->clocks_per_bit < clocks_per_tick) {
            throw LimitError("the array keeps up with `rate={}` at most",
                             chip_.baud / (clocks_per_tick / outcome.clock->clocks_per_bit + 1));
        }
        Image image{outcome.folder / "net.bin",
                    {outcome.folder / "net.pcf", outcome.folder / "net.log"},
                    {{"form", form},
                     {"pins", wiring_.describe(chip_.baud)},
                     {"logic_cells", outcome.uses.logic_cells},
                     {"ram_blocks", outcome.uses.ram_blocks},
                     {"dsp_blocks", outcome.uses.dsp_blocks},
                     {"fmax_mhz", std::round(outcome.most_hertz / 1e4) / 100},
                     {"clock_mhz", outcome.clock->hertz / 1e6},
                     {"clocks_per_tick", clocks_per_tick}}};
        image.pin_notes = wiring_.notes;
        if (const std::string wires = wiring_.pin_list(datapath_.net(), board_); !wires.empty())
            image.figures.emplace_back("wires", wires);
        if (wiring_.has_buttons) {
            image.figures.emplace_back(
                "buttons",
                fmt::format(
                    "1 enters a 0, 2 enters a 1, and {} the word",
                    board_.pins_for("buttons").size() > 2 ? "3 sends" : "both together send"));
        }
        if (wiring_.kind == Wiring::Kind::spi) {
            const auto hertz = static_cast<std::uint64_t>(outcome.clock->hertz);
            image.figures.emplace_back("max_sck_hz", hertz / (2 * spi_level_clocks));
            const std::uint64_t most = hertz / wiring_.clocks_per_sample(clocks_per_tick);
            if (most < options_.rate.value_or(0))
                throw LimitError("the array keeps up with `rate={}` at most", most);
            image.figures.emplace_back("max_sample_rate", most);
        }
        return image;
    }

    std::optional<Image> parallel() {
        const std::string form = "parallel";
        const std::uint64_t estimate =
            std::max(adder_cells(datapath_), multiplier_cells(datapath_));
        std::optional<ParallelArray> array;
        try {
            array.emplace(datapath_);
        } catch (const LimitError& error) {
            return refuse(form, error.what());
        }
        // Synthesis would take minutes to find that such a net is too large.
        if (estimate > chip_.has.logic_cells && !array->logic)
            return refuse(form, lack({estimate}, "needs about"));
        return attempt(form, {array->files(array_module, {}, Dividers::stepped)},
                       stepped_clocks(datapath_));
    }

    std::optional<Image> attempt_folded(const FoldedArray& array) {
        const std::size_t lanes = array.shape.lanes;
        const std::string form = fmt::format("folded, {} lane{}", lanes, lanes == 1 ? "" : "s") +
                                 (array.shape.uses_spram ? ", SPRAM" : "");
        if (const std::string cause = lack(folded_resources(array.shape, chip_), "needs about");
            !cause.empty()) {
            return refuse(form, cause);
        }
        return attempt(form,
                       {emit_folded(datapath_, array, array_module), shape_words(array.shape),
                        spram_image(array)},
                       array.clocks_per_tick);
    }

    std::optional<Image> folded() {
        FoldedArray array;
        try {
            array = options_.lanes ? fold_for(datapath_, *options_.lanes, chip_)
                                   : best_fold(datapath_, chip_);
        } catch (const LimitError& error) {
            return refuse("folded", error.what());
        }
        std::optional<Image> image = attempt_folded(array);
        if (image || options_.lanes || array.shape.lanes == 1) return image;
        return attempt_folded(fold_for(datapath_, 1, chip_));
    }

    const Datapath& datapath_;
    const Board& board_;
    const ImageOptions& options_;
    const Chip chip_;
    const Wiring wiring_;
    std::string reasons_;
};

}  // namespace

Image build_bitstream(const Datapath& datapath, const Board& board, const ImageOptions& options) {
    return Builder(datapath, board, options).build();
}

std::uint64_t array_logic_cells(const Datapath& datapath, const Board& board) {
    return pack_array(ParallelArray(datapath).files(array_module, {}, Dividers::stepped),
                      array_module, Chip(board))
        .logic_cells;
}

}  // namespace satlin
