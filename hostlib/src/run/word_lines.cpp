#include "satlin/run/word_lines.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "run/pace.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/machine/reading.hpp"
#include "satlin/run/run.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

std::optional<std::size_t> input_named(const Net& net, const std::string& name) {
    const auto found = std::ranges::find(net.inputs, name, &Input::name);
    if (found == net.inputs.end()) return std::nullopt;
    return found - net.inputs.begin();
}

std::optional<std::size_t> output_named(const Net& net, std::string_view name) {
    for (const std::size_t neuron : net.outputs)
        if (net.neurons[neuron].name == name) return neuron;
    return std::nullopt;
}

bool reads_high(const Engine& engine, std::size_t neuron) {
    static const Rational half = ratio(1, 2);
    return engine.value(neuron) >= half;
}

/// Puts a word on an engine's inputs. Setting them costs more than a tick, so the rows are made
/// once and set only when they change.
class WordFeeder {
public:
    WordFeeder(Engine& engine, const WordLines& lines, const Word& word)
        : engine_(engine), lines_(lines), word_(word) {
        for (std::size_t code = 0; code < std::size_t{2} << lines.letter.size(); ++code) {
            State& row = rows_.emplace_back(lines.inputs);
            row[lines.control] = code & 1U;
            for (std::size_t bit = 0; bit < lines.letter.size(); ++bit)
                row[lines.letter[bit]] = code >> (bit + 1) & 1U;
        }
    }

    /// Sets the lines to the current letter, and returns for how many ticks they stay so.
    std::uint64_t present() {
        const std::size_t row = row_at(position_);
        if (row != set_) engine_.set_inputs(rows_[set_ = row]);
        if (lines_.taken || !lines_.halts) return 1;
        if (position_ == word_.size()) return for_ever;
        std::size_t end = position_ + 1;
        while (end < word_.size() && row_at(end) == row) ++end;
        return end - position_;
    }

    bool is_done() const { return position_ == word_.size(); }

    void advance(std::uint64_t letters) {
        position_ += std::min<std::uint64_t>(letters, word_.size() - position_);
        if (lines_.is_cyclic && position_ == word_.size()) position_ = 0;
    }

private:
    std::size_t row_at(std::size_t position) const {
        if (position == word_.size()) return 0;
        return 2 * std::size_t{word_[position]} + (!lines_.is_cyclic || position == 0 ? 1 : 0);
    }

    Engine& engine_;
    const WordLines& lines_;
    const Word& word_;
    /// By twice the letter, plus the control line.
    std::vector<State> rows_;
    std::size_t set_ = SIZE_MAX;
    std::size_t position_ = 0;
};

}  // namespace

std::optional<WordLines> word_lines(const Net& net) {
    WordLines lines{.inputs = net.inputs.size(), .neurons = net.neurons.size()};
    if (const auto only = input_named(net, "D")) {
        lines.letter = {*only};
    } else {
        while (const auto bit = input_named(net, fmt::format("D{}", lines.letter.size())))
            lines.letter.push_back(*bit);
    }
    lines.is_cyclic = !input_named(net, "V");
    const auto control = input_named(net, lines.is_cyclic ? "M" : "V");
    if (!control || lines.letter.empty() || lines.letter.size() + 1 != net.inputs.size() ||
        std::cmp_greater_equal(lines.letter.size(), std::bit_width(max_letters)))
        return std::nullopt;
    lines.control = *control;

    const auto data = output_named(net, "data");
    const auto valid = output_named(net, "valid");
    if (!(data && valid) && (data || valid || net.outputs.size() != 2)) return std::nullopt;
    lines.data = data.value_or(net.outputs[0]);
    lines.valid = valid.value_or(net.outputs[1]);
    if (data) lines.taken = output_named(net, "taken");
    lines.halts = net.halt == lines.valid;
    return lines;
}

void require_sendable(const WordLines& lines, const Word& word) {
    if (word.empty()) throw InputError("the lines cannot carry the empty word");
    if (std::ranges::max(word) >> lines.letter.size() != 0)
        throw InputError("a letter of the word does not fit the net's data lines");
}

std::optional<bool> put_word(Engine& engine, const WordLines& lines, const Word& word,
                             std::uint64_t limit,
                             const std::function<void(std::uint64_t)>& on_progress) {
    require_sendable(lines, word);
    const auto is_high = [&](std::size_t neuron) { return reads_high(engine, neuron); };
    WordFeeder feeder(engine, lines, word);
    Pace pace(engine, on_progress);
    auto* const host = dynamic_cast<HostEngine*>(&engine);
    // A net that has settled will never answer. Checking that reads the whole state, which over a
    // board's link takes a tick's time for each neuron, so it is done at growing intervals.
    const std::uint64_t start = engine.ticks();
    std::uint64_t next_look = start + word.size() + lines.neurons;
    for (std::uint64_t now = start; now < limit;) {
        const std::uint64_t count = std::min(feeder.present(), limit - now);
        const bool waits = count == 1 && feeder.is_done();
        if (const std::uint64_t stop = std::min(next_look, limit - 1);
            waits && host != nullptr && stop > now) {
            constexpr std::uint64_t longest_skip = 1 << 22;  // Progress is reported between skips.
            host->skip_while_low(lines.valid, std::min(stop - now, longest_skip));
            now = engine.ticks();
            if (is_high(lines.valid)) return is_high(lines.data);
        }
        const bool looks = waits && now >= next_look;
        const State before = looks ? engine.state() : State{};
        if (looks) next_look += lines.neurons + (now - start) / 8;
        pace.run_to(now += count);
        const bool runs = engine.status() == Status::running;
        if (lines.halts ? !runs && engine.value(lines.valid) == 1 : is_high(lines.valid))
            return is_high(lines.data);
        if (!runs || (looks && engine.state() == before)) break;
        if (!lines.taken || is_high(*lines.taken)) feeder.advance(count);
    }
    return std::nullopt;
}

std::optional<Answer> ask(Engine& engine, const CompiledMachine& compiled, const Word& word,
                          std::uint64_t limit,
                          const std::function<void(std::uint64_t)>& on_progress) {
    if (compiled.feed != Feed::lines) throw InputError("the net was not built for lines");
    const Net& net = compiled.net;
    const WordLines lines{.letter = {data_line},
                          .control = valid_line,
                          .data = net.outputs[data_line],
                          .valid = net.outputs[valid_line],
                          .inputs = net.inputs.size(),
                          .neurons = net.neurons.size()};
    std::vector<bool> bits = word_bits(compiled.machine, word);
    const std::uint64_t sent = engine.ticks() + bits.size();
    if (!put_word(engine, lines, {bits.begin(), bits.end()}, limit, on_progress).has_value()) {
        // Valid never rises for an empty answer, which shows only as the return to zero.
        const State state = engine.state();
        const bool rests = engine.ticks() > sent && state == State(state.size());
        return rests ? std::optional(Answer{}) : std::nullopt;
    }
    for (bits.clear(); reads_high(engine, lines.valid);) {
        bits.push_back(reads_high(engine, lines.data));
        if (engine.ticks() >= limit || engine.run(1) != Status::running) return std::nullopt;
    }
    return read_answer(compiled.machine, bits);
}

}  // namespace satlin
