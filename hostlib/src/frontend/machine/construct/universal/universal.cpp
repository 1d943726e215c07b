#include "frontend/machine/construct/universal.hpp"

#include <algorithm>
#include <utility>

#include "frontend/machine/construct/universal/step_program.hpp"
#include "satlin/construct/translation.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

using namespace universal;
using Place = UniversalMachine::Place;

void require_loadable(const TuringMachine& machine) {
    if (machine.tapes != 1 || machine.symbols.size() > 2) {
        throw InputError(
            "the universal net runs machines with 1 tape and 2 symbols, the blank included; this "
            "one has {} and {}",
            machine.tapes, machine.symbols.size());
    }
    if (machine.states.size() > max_universal_states) {
        throw LimitError("the universal net takes at most {} states, and this machine has {}",
                         max_universal_states, machine.states.size());
    }
}

/// Numbers the places that can be reached, and gives each running one its two rows.
class TableBuilder {
public:
    explicit TableBuilder(const TuringMachine& machine)
        : machine_(machine), rules_(2 * machine.states.size()) {
        for (const TuringRule& rule : machine.rules) {
            if (machine.states[rule.from].halts) continue;
            if (std::exchange(rules_[2 * rule.from + rule.read[0]], &rule) != nullptr) {
                throw InputError(
                    "state '{}' has two rules for one symbol, and the universal net does not guess",
                    machine.states[rule.from].name);
            }
        }
        start = number({machine.start});
        // Making a row may add a place.
        while (rows.size() < 2 * running.size()) {
            rows.push_back(row(running[rows.size() / 2], rows.size() % 2 == 1));
        }
    }

    std::vector<Place> running, halted;
    std::vector<Row> rows;
    /// As in Row::next.
    std::size_t start = 0;

private:
    std::size_t number(const Place& place) {
        const bool halts = place.kind == Place::Kind::stuck ||
                           (place.kind == Place::Kind::at && machine_.states[place.state].halts);
        std::vector<Place>& places = halts ? halted : running;
        const auto index =
            static_cast<std::size_t>(std::ranges::find(places, place) - places.begin());
        if (index == places.size()) places.push_back(place);
        return 2 * index + (halts ? 0 : 1);
    }

    Row row(Place place, bool symbol) {
        if (place.kind == Place::Kind::staying) return {symbol, false, number({place.state})};
        const TuringRule* rule = rules_[2 * place.state + (symbol ? 1 : 0)];
        if (rule == nullptr) return {symbol, true, number({place.state, Place::Kind::stuck})};
        const bool stays = rule->move[0] == Move::stay;
        return {rule->write[0] == 1, rule->move[0] != Move::left,
                number({rule->to, stays ? Place::Kind::staying : Place::Kind::at})};
    }

    const TuringMachine& machine_;
    std::vector<const TuringRule*> rules_;
};

Workspace workspace_for(const std::vector<Place>& running, const std::vector<Place>& halted) {
    return {static_cast<int>(index_bits(std::max(running.size(), halted.size())))};
}

DataCells lay_out(const Workspace& workspace, std::size_t place, const Tape& tape) {
    const auto [left, right] = halves(tape);
    DataCells cells{std::vector<bool>(workspace.running()),
                    std::vector<bool>(workspace.scanned() - workspace.running())};
    for (int bit = 0; bit <= workspace.bits; ++bit) cells.right[bit] = (place >> bit & 1) != 0;
    for (const Symbol symbol : left) cells.left.push_back(symbol == 0);
    for (const Symbol symbol : right) cells.right.push_back(symbol == 1);
    return cells;
}

Tape tape_of(const Workspace& workspace, const DataCells& cells) {
    Word left, right;
    for (std::size_t i = workspace.running(); i < cells.left.size(); ++i) {
        left.push_back(cells.left[i] ? 0 : 1);
    }
    for (std::size_t i = workspace.scanned() - workspace.running(); i < cells.right.size(); ++i) {
        right.push_back(cells.right[i] ? 1 : 0);
    }
    return joined(left, right);
}

}  // namespace

UniversalMachine::UniversalMachine(TuringMachine machine, const MachineInput& input)
    : machine_(std::move(machine)) {
    validate(machine_, input);
    require_loadable(std::get<TuringMachine>(machine_));
    const TableBuilder table(std::get<TuringMachine>(machine_));
    running_ = table.running;
    halted_ = table.halted;

    const Workspace workspace = workspace_for(running_, halted_);
    // A machine that starts halted has no rows, and any program will do.
    const Program program =
        step_program(workspace, table.rows.empty() ? std::vector<Row>(1) : table.rows);
    program_length_ = program.size();
    const Tape tape = start_configuration(machine_, input).tapes[0];
    const DataCells cells = lay_out(workspace, table.start, tape);
    net_ = walker_net(program, cells);
    // The walk strays less than a workspace beyond the data, which is on every second cell.
    const std::size_t span = cells.left.size() + cells.right.size() + 2 * workspace.scanned();
    cells_ = std::max(program.size(), 2 * span);
}

std::optional<UniversalMachine::Lap> UniversalMachine::decode(const State& state) const {
    std::optional<DataCells> cells = read_cells(net_, state);
    if (!cells) return std::nullopt;
    const Workspace workspace = workspace_for(running_, halted_);
    cells->right.resize(std::max<std::size_t>(cells->right.size(), workspace.bits + 1));

    std::size_t index = 0;
    for (int bit = workspace.bits; bit > 0; --bit) index = 2 * index + (cells->right[bit] ? 1 : 0);
    const bool halted = !cells->right[0];
    const std::vector<Place>& places = halted ? halted_ : running_;
    if (index >= places.size()) return std::nullopt;

    const bool at_head = places[index].kind == Place::Kind::at;
    Tape tape = tape_of(workspace, *cells);
    if (!at_head) tape = trimmed(std::move(tape.cells), tape.head - 1);
    return Lap{{places[index].state, {std::move(tape)}, {}}, halted, at_head};
}

}  // namespace satlin
