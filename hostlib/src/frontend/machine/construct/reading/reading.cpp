#include "satlin/construct/reading.hpp"

#include "frontend/machine/construct/reading/control.hpp"
#include "satlin/construct/translation.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

Net reading_net(const ReadingMachine& machine) {
    validate(machine);
    if (machine.is_compact) return reading::compact_reading_net(machine);
    constexpr std::size_t most_copies = 100'000;
    if (machine.heads.size() * machine.work.stacks > most_copies)
        throw LimitError("the rules times the stacks may be at most {}", most_copies);
    return machine.reading == Reading::off_line ? reading::cyclic_net(machine)
                                                : reading::on_line_net(machine);
}

/// A step is at most two of the plain machine's, each of which pops a stack at most once.
std::uint64_t compact_reading_ticks(const ReadingMachine& machine, std::uint64_t steps,
                                    std::size_t length) {
    const std::uint64_t stacks = machine.work.stacks + 2 * index_bits(machine.letters.size()) + 1;
    return 2 * (stacks + 4) * (steps + length + 2);
}

std::uint64_t reading_ticks(Reading reading, std::uint64_t steps, std::size_t length) {
    if (reading == Reading::lr) return std::max<std::uint64_t>(steps + 1, length) + 2;
    if (reading == Reading::on_line) return 3 * steps + length + 6;
    return steps * (4 * length + 6) + 4;
}

}  // namespace satlin
