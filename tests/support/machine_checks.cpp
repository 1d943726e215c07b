#include "support/machine_checks.hpp"

#include "satlin/engine/exact.hpp"

namespace satlin {

std::ostream& operator<<(std::ostream& out, const Snapshot& snapshot) {
    out << snapshot.steps << " steps, " << snapshot.state << ", '" << snapshot.tape << "'";
    for (const Tape& tape : snapshot.configuration.tapes) out << ", head " << tape.head;
    return out << (snapshot.halted ? ", halted" : "") << (snapshot.accepted ? ", accepted" : "");
}

std::unique_ptr<Engine> testing::exact_engine(const Net& net) {
    return std::make_unique<ExactEngine>(net);
}

}  // namespace satlin
