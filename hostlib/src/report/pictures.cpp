#include "report/pictures.hpp"

#include <algorithm>

#include "satlin/net/stack_code.hpp"

namespace satlin::page {
namespace {

constexpr std::int64_t most_columns = 600;
constexpr std::size_t most_strips = 8;
/// A column that stands for several cells is as dark as they are full, in this many shades.
constexpr std::int64_t shades = 8;

Symbol cell_at(const Tape& tape, std::int64_t place) {
    return place >= 0 && place < std::ssize(tape.cells) ? tape.cells[place] : 0;
}

/// A trimmed tape does not say where it lies, but one step changes only the cell under the head.
std::int64_t head_move(const Tape& before, const Tape& after) {
    for (const std::int64_t move : {0, 1, -1}) {
        const std::int64_t shift = after.head - move - before.head;
        const std::int64_t end =
            std::max(std::ssize(before.cells), std::ssize(after.cells) - shift);
        std::int64_t place = std::min<std::int64_t>(0, -shift);
        while (place < end &&
               (place == before.head || cell_at(before, place) == cell_at(after, place + shift)))
            ++place;
        if (place >= end) return move;
    }
    return 0;
}

/// Leaves symbol 0 for the space above the top.
Tape as_stack(Word stack) {
    for (Symbol& symbol : stack) ++symbol;
    return {std::move(stack)};
}

std::vector<std::string> after_a_space(std::vector<std::string> symbols) {
    symbols.insert(symbols.begin(), "");
    return symbols;
}

/// A column's commonest symbol but the blank, and its shade.
std::pair<Symbol, std::int64_t> column_of(const Tape& tape, std::int64_t first, std::int64_t cells,
                                          std::vector<std::int64_t>& counts) {
    const std::int64_t begin = std::max<std::int64_t>(first, 0);
    const std::int64_t end = std::min(first + cells, std::ssize(tape.cells));
    Symbol commonest = 0;
    std::int64_t filled = 0;
    for (std::int64_t place = begin; place < end; ++place) {
        const Symbol symbol = tape.cells[place];
        if (symbol == 0) continue;
        ++filled;
        if (++counts.at(symbol) > counts[commonest]) commonest = symbol;
    }
    for (std::int64_t place = begin; place < end; ++place) counts[tape.cells[place]] = 0;
    return {commonest, (filled * shades + cells - 1) / cells};
}

/// Runs of like columns, each as its length, its symbol and its shade.
std::vector<std::int64_t> column_runs(const Tape& tape, std::int64_t first, std::int64_t cells,
                                      std::int64_t columns, std::vector<std::int64_t>& counts) {
    std::vector<std::int64_t> runs;
    for (std::int64_t column = 0; column < columns; ++column) {
        const auto [symbol, shade] = column_of(tape, first + column * cells, cells, counts);
        const std::size_t size = runs.size();
        if (size > 0 && runs[size - 2] == symbol && runs[size - 1] == shade) {
            ++runs[size - 3];
        } else {
            runs.insert(runs.end(), {1, symbol, shade});
        }
    }
    return runs;
}

}  // namespace

Pictures::Pictures(const Study& study) : net_(study.plan.net) {
    const CompiledMachine* compiled = study.machine;
    // A streamed net's configuration has its own word in it, which a signal replaces.
    if (compiled != nullptr && compiled->feed != Feed::lines &&
        !(compiled->feed == Feed::stream && study.options.stimulus)) {
        machine_ = compiled;
        add_machine_strips();
    } else if (study.plan.exact) {
        for (const StackClaim& claim : net_.stacks) {
            if (strips_.size() == most_strips) break;
            std::vector<std::string> digits;
            for (const std::uint32_t digit : claim.digits) digits.push_back(std::to_string(digit));
            strips_.push_back({"Stack " + claim.name, after_a_space(digits)});
            claims_.push_back(without_lets(net_, claim.value));
        }
    }
}

void Pictures::add_machine_strips() {
    const Machine& machine = machine_->machine;
    const Configuration start = start_configuration(machine, machine_->input);
    const auto title = [](const std::string& noun, std::size_t index, std::size_t count) {
        return count == 1 ? noun : fmt::format("{} {}", noun, index + 1);
    };
    for (std::size_t t = 0; t < start.tapes.size(); ++t)
        strips_.push_back({title("Tape", t, start.tapes.size()), symbols_of(machine), true});
    const auto* automaton = std::get_if<Automaton>(&machine);
    for (std::size_t s = 0; s < start.stacks.size(); ++s) {
        if (automaton == nullptr) {
            strips_.push_back(
                {title("Stack", s, start.stacks.size()), after_a_space(symbols_of(machine))});
        } else if (s == 0) {
            strips_.push_back({"Unread input", after_a_space(automaton->symbols)});
        } else {
            strips_.push_back({"Stack", after_a_space(automaton->stack_symbols)});
        }
    }
    strips_.resize(std::min(strips_.size(), most_strips));
}

std::optional<Pictures::Row> Pictures::claimed_stacks(const State& state,
                                                      std::uint64_t tick) const {
    Row row{tick};
    for (std::size_t s = 0; s < claims_.size(); ++s) {
        Rational value = claims_[s].bias;
        for (const auto& [source, weight] : claims_[s].terms) {
            if (source.kind != Signal::Kind::neuron) return std::nullopt;
            if (state[source.index] != 0) value += weight * state[source.index];
        }
        const StackClaim& claim = net_.stacks[s];
        std::optional<Digits> digits = stack_digits(value, claim.base);
        if (!digits) return std::nullopt;
        for (std::uint32_t& digit : *digits) {
            const auto found = std::ranges::lower_bound(claim.digits, digit);
            if (found == claim.digits.end() || *found != digit) return std::nullopt;
            digit = found - claim.digits.begin();
        }
        row.contents.push_back(as_stack(std::move(*digits)));
    }
    return row;
}

std::string Pictures::add(std::size_t frame, const State& state, std::uint64_t tick) {
    if (machine_ == nullptr) {
        if (std::optional<Row> row = claimed_stacks(state, tick)) rows_[frame] = std::move(*row);
        return "";
    }
    std::optional<Snapshot> snapshot = machine_->decode(state, tick);
    if (!snapshot) return "";
    Row& row = rows_[frame] = {snapshot->steps, std::move(snapshot->configuration.tapes)};
    for (Word& stack : snapshot->configuration.stacks)
        row.contents.push_back(as_stack(std::move(stack)));
    const bool has_verdict = snapshot->halted && is_recogniser(machine_->machine);
    return fmt::format("state {}{}", snapshot->state,
                       !has_verdict         ? ""
                       : snapshot->accepted ? ", accepted"
                                            : ", not accepted");
}

json Pictures::draw_strip(std::size_t strip, const std::vector<const Row*>& rows) const {
    const auto& [title, symbols, is_tape] = strips_[strip];
    const bool has_every_step = std::ranges::adjacent_find(rows, [](const Row* a, const Row* b) {
                                    return b->step != a->step && b->step != a->step + 1;
                                }) == rows.end();
    // Where each row's first cell lies.
    std::vector<std::int64_t> offsets;
    std::int64_t low = is_tape ? 0 : -1;
    std::int64_t high = 0;
    for (std::size_t r = 0; r < rows.size(); ++r) {
        const Tape& tape = rows[r]->contents.at(strip);
        std::int64_t offset = is_tape ? 0 : -std::ssize(tape.cells);
        if (is_tape && has_every_step && r > 0) {
            const Tape& before = rows[r - 1]->contents[strip];
            offset = offsets.back() + before.head + head_move(before, tape) - tape.head;
        }
        offsets.push_back(offset);
        low = std::min({low, offset, offset + tape.head});
        high =
            std::max({high, offset + std::ssize(tape.cells), is_tape ? offset + tape.head + 1 : 0});
    }
    const std::int64_t cells = (high - low + most_columns - 1) / most_columns;
    const std::int64_t columns = (high - low + cells - 1) / cells;
    json drawn{{"title", title},           {"symbols", symbols},     {"columns", columns},
               {"cells", high - low},      {"cellsInColumn", cells}, {"shades", shades},
               {"inPlace", has_every_step}};
    std::vector<std::int64_t> counts(symbols.size());
    for (std::size_t r = 0; r < rows.size(); ++r) {
        const Tape& tape = rows[r]->contents[strip];
        drawn["rows"].push_back(column_runs(tape, low - offsets[r], cells, columns, counts));
        if (is_tape) drawn["heads"].push_back((offsets[r] + tape.head - low) / cells);
    }
    return drawn;
}

json Pictures::draw(const std::string& title, const std::vector<std::size_t>& frames) const {
    json picture{{"title", title}};
    std::vector<const Row*> rows;
    for (const std::size_t frame : frames) {
        const auto found = rows_.find(frame);
        if (found == rows_.end()) continue;
        rows.push_back(&found->second);
        picture["frames"].push_back(frame);
    }
    if (rows.empty() || strips_.empty()) return nullptr;
    for (std::size_t strip = 0; strip < strips_.size(); ++strip)
        picture["strips"].push_back(draw_strip(strip, rows));
    return picture;
}

}  // namespace satlin::page
