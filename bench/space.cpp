// The precision that the two logarithmic-space examples need, by the length of their word.

#include <fmt/core.h>

#include <ctime>

#include "satlin/construct/reading.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/reading_text.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/run/word_lines.hpp"
#include "satlin/space/curve.hpp"
#include "support/paths.hpp"

namespace {

using namespace satlin;

double seconds_since(std::clock_t start) {
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// `timed` is accepted, and has the longest length.
void measure(const std::string& file, const Word& timed) {
    const auto path = testing::source_dir() / "examples/space" / file;
    const ReadingMachine machine = read_reading_text(read_text_file(path), path).machine;
    const Net net = reading_net(machine);
    fmt::print("{}: {} neurons\n", file, net.neurons.size());
    fmt::print("  length  words  accepted     ticks  to decide  exact  cells  proved\n");
    std::clock_t start = std::clock();
    const Decider decider = line_decider(net, machine.letters);
    for (const CurvePoint& point : precision_curve(decider, doubling_lengths(timed.size()))) {
        fmt::print("{:8}{:7}{:10}{:10}{:11}{:7}{:7}{:8}\n", point.length, point.words,
                   point.accepted, point.ticks, point.bits, point.exact_bits.value_or(0),
                   point.cells.value_or(0), point.proved_bits.value_or(0));
    }
    fmt::print("  the curve took {:.1f} s\n", seconds_since(start));

    HostEngine engine(net);
    start = std::clock();
    const bool accepted = put_word(engine, word_lines(net).value_or(WordLines{}), timed) == true;
    fmt::print("  {} {} letters in {} ticks and {:.4f} s\n\n", accepted ? "accepted" : "rejected",
               timed.size(), engine.ticks(), seconds_since(start));
}

}  // namespace

int main() {
    Word halves(2048, 0);
    halves.resize(4096, 1);
    measure("anbn.stack", halves);
    // The letter changes at nearly every tick, which is the host's worst case.
    Word mirrored(256);
    for (std::size_t i = 0; i < mirrored.size(); ++i)
        mirrored[i] = std::min(i, mirrored.size() - 1 - i) % 2;
    measure("palindrome.stack", mirrored);
}
