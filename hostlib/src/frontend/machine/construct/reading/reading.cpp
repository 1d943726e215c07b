#include "satlin/construct/reading.hpp"

#include "frontend/machine/construct/reading/control.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

Net reading_net(const ReadingMachine& machine) {
    validate(machine);
    constexpr std::size_t most_copies = 100'000;
    if (machine.heads.size() * machine.work.stacks > most_copies)
        throw LimitError("the rules times the stacks may be at most {}", most_copies);
    return machine.reading == Reading::off_line ? reading::cyclic_net(machine)
                                                : reading::on_line_net(machine);
}

std::uint64_t reading_ticks(Reading reading, std::uint64_t steps, std::size_t length) {
    if (reading == Reading::lr) return std::max<std::uint64_t>(steps + 1, length) + 2;
    if (reading == Reading::on_line) return 3 * steps + length + 6;
    return steps * (4 * length + 6) + 4;
}

}  // namespace satlin
