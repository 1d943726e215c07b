// Section 5. A step passes through the levels z1, z4, z3, z2 and back to z1, and the three levels
// that it is not in are zero.

#include <fmt/core.h>

#include "frontend/machine/construct/paper/core.hpp"

namespace satlin::paper {
namespace {

class FourLevels {
public:
    explicit FourLevels(const Site& site)
        : site_(site),
          net_(site.net),
          machine_(site.machine),
          control_(site.machine, {}, !site.feed) {}

    Core build() && {
        declare_configuration();
        add_readings();
        add_products();
        add_next_configuration();
        add_counter();
        return std::move(core_);
    }

private:
    // Level z1. The start state is the zero vector.
    void declare_configuration() {
        for (std::size_t i = 0; i < machine_.stacks; ++i) {
            core_.copies.push_back({net_.neuron(fmt::format("q{}", i + 1))});
        }
        core_.layout.stacks = core_.copies;
        core_.layout.states.resize(machine_.states.size());
        for (StateId k = 0; k < machine_.states.size(); ++k) {
            if (k != machine_.start) core_.layout.states[k] = {net_.neuron(fmt::format("x{}", k))};
        }
        y1_ = net_.neuron("y1");
        y2_ = net_.neuron("y2");
        y3_ = net_.neuron("y3");
        y4_ = net_.neuron("y4");
        core_.layout.stepped = y1_;
    }

    // 1 while z1 holds the configuration.
    Form at_z1() const { return site_.feed ? Form(y1_) : 1 - y2_ - y3_ - y4_; }

    // Level z4. The paper has 1 for at_z1, which starts a run on empty stacks in each idle level.
    void add_readings() {
        Form in_start = at_z1();
        for (const std::vector<Signal>& x : core_.layout.states) in_start -= sum(x);
        for (StateId k = 0; k < machine_.states.size(); ++k) {
            const Form x = k == machine_.start ? in_start : sum(core_.layout.states[k]);
            states_.push_back(net_.neuron(fmt::format("x{}_z4", k), sat(x)));
        }
        for (std::size_t i = 0; i < machine_.stacks; ++i) {
            const Signal q = core_.copies[i].back();
            tops_.emplace_back(net_.neuron(fmt::format("t{}_z4", i + 1), sat(site_.code.top(q))));
            nonempty_.emplace_back(
                net_.neuron(fmt::format("e{}_z4", i + 1), sat(site_.code.nonempty(q))));
            core_.copies[i].push_back(net_.neuron(fmt::format("q{}_z4", i + 1), sat(q)));
        }
    }

    // Level z3.
    void add_products() {
        detectors_ = add_detectors(site_, control_, states_, nonempty_, tops_);
        for (std::size_t i = 0; i < machine_.stacks; ++i) {
            tops_[i] = net_.neuron(fmt::format("t{}_z3", i + 1), sat(tops_[i]));
            const Signal q = core_.copies[i].back();
            core_.copies[i].push_back(net_.neuron(fmt::format("q{}_z3", i + 1), sat(q)));
        }
        core_.halted =
            sum_over_halting(machine_, [&](StateId k) { return detectors_.at(control_.bare(k)); });
        core_.result = core_.copies.front().back();
    }

    // Level z2, which is Equations 8 and 9, and its sums back into z1.
    void add_next_configuration() {
        const Transitions step = control_.transitions(detectors_);
        std::vector<Form> entered(machine_.states.size());
        entered[machine_.start] = y2_;
        for (StateId k = 0; k < machine_.states.size(); ++k) {
            if (k == machine_.start) continue;
            entered[k] = net_.neuron(fmt::format("x{}_z2", k), sat(step.enters[k]));
            entered[machine_.start] -= entered[k];
            net_.update(core_.layout.states[k].front(), sat(entered[k]));
        }
        core_.halts_next = sum_over_halting(machine_, [&](StateId k) { return entered[k]; });
        for (std::size_t i = 0; i < machine_.stacks; ++i) {
            std::vector<Signal>& copies = core_.copies[i];
            const PerOp<Form> next = site_.code.next(copies.back(), tops_[i]);
            Form q = site_.word(i);
            for (std::size_t j = 0; j < next.size(); ++j) {
                copies.push_back(
                    net_.neuron(sub_stack_name("q", i, j), sat(next[j] + step.performs[i][j] - 1)));
                q += copies.back();
            }
            net_.update(copies.front(), sat(q));
        }
    }

    // With a feed the counter is a ring, whose one pulse enters with the word and ends on halting.
    void add_counter() {
        net_.update(y4_, sat(at_z1()));
        net_.update(y3_, sat(y4_));
        net_.update(y2_, sat(site_.feed ? y3_ - core_.halted : Form(y3_)));
        net_.update(y1_, sat(y2_ + site_.go()));
    }

    const Site& site_;
    NetBuilder& net_;
    const StackMachine& machine_;
    Control control_;
    Core core_;
    Signal y1_, y2_, y3_, y4_;
    std::vector<Signal> states_;
    std::vector<Form> tops_, nonempty_;
    std::map<Product, Form> detectors_;
};

}  // namespace

Core four_level_core(const Site& site) {
    return FourLevels(site).build();
}

}  // namespace satlin::paper
