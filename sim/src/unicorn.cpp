#include "sim/src/unicorn.hpp"

#include "build.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

sim::LoadedChip chip_with(const Board& board, const Image& image) {
    const auto word = [&](const char* key) { return static_cast<std::uint32_t>(board.count(key)); };
    return {board.setting("chip"), read_bytes(image.companions.back()),
            word("flash_start"),   word("ram_start"),
            word("ram_bytes"),     board.baud};
}

UnicornBoard::UnicornBoard(const Board& board, const Image& image) {
    const sim::LoadedChip loaded = chip_with(board, image);
    void* const start = sim::load_symbol(sim::build_microcontroller(), "satlin_start_chip");
    try {
        chip_.reset(reinterpret_cast<decltype(&satlin_start_chip)>(start)(loaded));
    } catch (const std::runtime_error& error) {
        throw InputError("{}: {}", board.name, error.what());
    }
    // Nearly all of a run's time would go into waiting for the wire.
    chip_->byte_time = 0;
}

void UnicornBoard::run(std::uint64_t instructions) {
    try {
        chip_->run(instructions);
    } catch (const std::runtime_error& error) {
        throw LimitError("the emulated board has stopped: {}", error.what());
    }
}

void UnicornBoard::send(std::span<const std::uint8_t> bytes) {
    chip_->incoming.insert(chip_->incoming.end(), bytes.begin(), bytes.end());
}

std::optional<std::uint8_t> UnicornBoard::receive(std::chrono::milliseconds patience) {
    // A busy net looks at the link seldom, so the slices grow.
    const std::uint64_t end = chip_->cycles() + chip_->hz / 1000 * patience.count();
    for (std::uint64_t slice = 2'000; chip_->outgoing.empty(); slice += slice / 4) {
        if (chip_->cycles() >= end) return {};
        run(slice);
    }
    const std::uint8_t byte = chip_->outgoing.front();
    chip_->outgoing.pop_front();
    return byte;
}

}  // namespace satlin
