#include "ir/datapath/step.hpp"
#include "ir/input_grid.hpp"
#include "verify/datapath/read_back.hpp"
#include "verify/symbolic/proofs.hpp"
#include "verify/symbolic/simulator.hpp"

namespace satlin::symbolic {
namespace {

constexpr Bits peeked_bits = 32;

/// One run of the core from power-on, which uses only its ports.
class CoreRun {
public:
    CoreRun(const Design& design, std::mt19937_64& random, std::uint64_t& clocks_left)
        : design_(design),
          datapath_(design.datapath),
          random_(random),
          clocks_left_(clocks_left),
          core_(design.netlist, algebra_, design.limits, &random),
          state_(reset_state(datapath_)),
          patience_(design.shape != nullptr ? 2 * design.shape->rows + 16 : 16) {
        for (const Tail& tail : datapath_.tails) patience_ += tail.init.size();
    }

    std::optional<Counterexample> run(std::uint64_t ticks) && {
        for (const auto& [port, is_input] : design_.netlist.port_is_input) {
            if (is_input) core_.set(port, port == "i_rst" ? high : low);
        }
        clock();
        core_.set("i_rst", low);
        wait_for("o_loading", low);
        while (compare_state() && so_far_.tick < ticks && clocks_left_ > 0 && tick()) continue;
        return found_;
    }

private:
    void clock() {
        core_.clock();
        clocks_left_ -= clocks_left_ > 0 ? 1 : 0;
    }

    /// An undefined value is not taken for a difference.
    void compare(const std::string& name, const Word& have, const Integer& want, Bits fraction = 0,
                 std::optional<std::size_t> neuron = {}) {
        if (found_ || !is_constant(have) || number_of(have) == want) return;
        Counterexample& found = found_.emplace(so_far_);
        found.neuron = name;
        found.expected =
            neuron ? neuron_values(datapath_, state_)[*neuron] : scaled(want, -fraction);
        found.actual = found.expected + scaled(Integer(number_of(have) - want), -fraction);
    }
    void compare(const std::string& port, bool want) {
        compare(port, core_.get(port), want ? 1 : 0);
    }

    void wait_for(const std::string& port, Bit level) {
        for (std::uint64_t k = 0; k < patience_ && core_.bit(port) != level; ++k) clock();
        compare(port, level == high);
    }

    Word peek(std::size_t neuron) {
        const Bits width = datapath_.registers[neuron].format.width;
        Word whole;
        core_.set("i_peek", high);
        core_.set("i_peek_item", word_of(neuron, peeked_bits));
        while (std::ssize(whole) < width) {
            core_.set("i_peek_index", word_of(std::ssize(whole) / peeked_bits, peeked_bits));
            for (int k = 0; k < 3; ++k) clock();
            for (const Bit bit : core_.get("o_peek_data")) whole.push_back(bit);
        }
        core_.set("i_peek", low);
        return slice(whole, 0, width);
    }

    /// Returns whether the run can go on.
    bool compare_state() {
        const Net& net = datapath_.net();
        for (std::size_t i = 0; i < net.neurons.size() && !found_; ++i) {
            compare(net.neurons[i].name, peek(i), state_.registers[i],
                    datapath_.registers[i].format.fraction, i);
        }
        for (std::size_t i = 0; i < net.outputs.size(); ++i) {
            const std::string& port = design_.names.output_ports[i];
            compare(port, core_.get(port), state_.registers[net.outputs[i]],
                    datapath_.registers[net.outputs[i]].format.fraction);
        }
        const bool is_halted = net.halt && (state_.registers[*net.halt] >>
                                            datapath_.registers[*net.halt].format.fraction) != 0;
        compare("o_halted", is_halted);
        compare("o_out_of_space", false);
        compare("o_out_valid", false);
        compare("o_in_ready", !is_halted);
        return !found_ && !is_halted;
    }

    /// Returns whether the tick fitted.
    bool tick() {
        std::vector<Integer> codes;
        if (!datapath_.inputs.empty()) so_far_.signal.emplace_back();
        for (std::size_t i = 0; i < datapath_.inputs.size(); ++i) {
            const auto [first, last] =
                input_grid(datapath_.net().inputs[i], datapath_.plan->input_range);
            const Integer& code = codes.emplace_back(first + random_() % (last - first + 1));
            core_.set(design_.names.input_ports[i], word_of(code, datapath_.inputs[i].width));
            so_far_.signal.back().push_back(scaled(code, -datapath_.inputs[i].fraction));
        }
        ++so_far_.tick;
        bool fits = false;
        try {
            fits = so_far_.tick <= datapath_.plan->horizon().value_or(UINT64_MAX) &&
                   step(datapath_, state_, codes);
        } catch (const FaultError&) {
            fits = false;
        }
        core_.set("i_in_valid", high);
        clock();
        if (!fits) {
            wait_for("o_out_of_space", high);
            return false;
        }
        wait_for("o_out_valid", high);
        for (; random_() % 2 != 0; clock()) compare("o_in_ready", false);
        compare("o_out_valid", true);
        core_.set("i_in_valid", low);
        core_.set("i_out_ready", high);
        clock();
        core_.set("i_out_ready", low);
        return true;
    }

    const Design& design_;
    const Datapath& datapath_;
    std::mt19937_64& random_;
    std::uint64_t& clocks_left_;
    Algebra algebra_;
    Simulator core_;
    DatapathState state_;
    std::uint64_t patience_;
    Counterexample so_far_;
    std::optional<Counterexample> found_;
};

}  // namespace

std::optional<Counterexample> find_difference(const Design& design, std::uint64_t work) {
    constexpr std::uint64_t most_runs = 8;
    std::mt19937_64 random;
    std::uint64_t clocks_left = 1 + work / (design.netlist.cells.size() + 1);
    try {
        for (std::uint64_t run = 0; run < most_runs && clocks_left > 0; ++run) {
            // A short run comes first, as it gives a short counterexample.
            if (auto found =
                    CoreRun(design, random, clocks_left).run(std::uint64_t{4} << (2 * run)))
                return found;
        }
    } catch (const checking::Gap&) {
        return {};
    }
    return {};
}

}  // namespace satlin::symbolic
