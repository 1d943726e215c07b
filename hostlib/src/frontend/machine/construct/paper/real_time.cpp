// Sections 6.2 and 6.3. The main level has no clamp, so it is lets, and a step is one tick.
//
// A detector multiplies "noisy" readings by adding them: each is in [1, M] if true, and if false
// is so far below 0 that it cancels the readings of all the other stacks.

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "frontend/machine/construct/paper/core.hpp"

namespace satlin::paper {
namespace {

struct Detector {
    Signal neuron;
    const Product* product = nullptr;
    /// The sub-stack that each reading is taken from, one base-4 digit for each stack read.
    std::size_t sub_stacks = 0;
};

/// The whole hidden level. A gate cannot multiply by the guess line as well as by a detector, so a
/// machine that guesses has a bank for each value of the line, and the other bank is zero.
struct Bank {
    std::optional<bool> guess;
    std::string suffix;
    std::vector<PerOp<Signal>> q, t;
    std::vector<Detector> detectors;
};

/// A bank's part of the main level.
struct MainLevel {
    std::vector<Signal> x;
    std::vector<PerOp<Signal>> noisy_top, noisy_nonempty;
};

bool halts_on_guess(const StackMachine& machine, bool guess) {
    return std::ranges::any_of(machine.rules, [&](const StackRule& rule) {
        return rule.guess == guess && !machine.states[rule.from].halts &&
               machine.states[rule.to].halts;
    });
}

class RealTime {
public:
    explicit RealTime(const Site& site)
        : site_(site),
          net_(site.net),
          machine_(site.machine),
          control_(site.machine, {.copies = stack_ops.size(), .guess_is_factor = false},
                   !site.feed),
          c_(site.code.gap() / 2 + 1) {}

    Core build() && {
        core_.layout.states.resize(machine_.states.size());
        core_.layout.stacks.resize(machine_.stacks);
        core_.layout.starts_bare = true;
        std::vector<Bank> banks;
        if (site_.guess) {
            banks.push_back(declare_bank(false, "_if0"));
            banks.push_back(declare_bank(true, "_if1"));
        } else {
            banks.push_back(declare_bank(std::nullopt, ""));
        }
        add_sums(banks);
        for (const Bank& bank : banks) update_detectors(bank, add_main_level(bank));

        if (site_.guess) {
            core_.halts_next += halts_on_guess(machine_, false) ? -*site_.guess : *site_.guess - 1;
        }
        core_.halted = sum_over_halting(machine_, [&](StateId k) { return in_state(k); });
        core_.copies = core_.layout.stacks;
        return std::move(core_);
    }

private:
    Form in_state(StateId k) const { return sum(core_.layout.states[k]); }

    Bank declare_bank(std::optional<bool> guess, const std::string& suffix) {
        const std::vector<PerOp<Signal>> each_stack(machine_.stacks);
        Bank bank{guess, suffix, each_stack, each_stack, {}};
        for (std::size_t i = 0; i < machine_.stacks; ++i) {
            for (std::size_t j = 0; j < stack_ops.size(); ++j) {
                bank.q[i][j] = net_.neuron(sub_stack_name("q", i, j) + suffix);
                bank.t[i][j] = net_.neuron(sub_stack_name("t", i, j) + suffix);
                core_.layout.stacks[i].push_back(bank.q[i][j]);
                core_.layout.flags.push_back({bank.t[i][j], {{Reading::top, bank.q[i][j]}}});
            }
        }
        for (const Product& product : control_.products()) declare_detectors(bank, product);
        return bank;
    }

    // Calls visit(stack, sub-stack, reading) for each stack that the detector reads.
    template <typename Visit>
    static void for_each_factor(const Detector& detector, const Visit& visit) {
        std::size_t digits = detector.sub_stacks;
        for (std::size_t i = 0; i < detector.product->readings.size(); ++i) {
            if (detector.product->readings[i] == Reading::none) continue;
            visit(i, digits % stack_ops.size(), detector.product->readings[i]);
            digits /= stack_ops.size();
        }
    }

    // A state's bare product sorts first, so its neuron exists before the others need it.
    void declare_detectors(Bank& bank, const Product& product) {
        std::vector<Signal>& marks = core_.layout.states[product.state];
        const std::size_t degree = product.degree();
        for (std::size_t choice = 0; choice < std::size_t{1} << 2 * degree; ++choice) {
            Detector detector{{}, &product, choice};
            std::string name = detector_name(product) + (degree > 0 ? "_" : "");
            std::vector<Flag::Condition> conditions;
            if (degree > 0) conditions.push_back({Reading::nonempty, marks.back()});
            for_each_factor(detector, [&](std::size_t i, std::size_t j, Reading reading) {
                name += "k01p"[j];
                conditions.push_back({reading, bank.q[i][j]});
            });
            detector.neuron = net_.neuron(name + bank.suffix);
            if (degree == 0) {
                marks.push_back(detector.neuron);
            } else {
                core_.layout.flags.push_back({detector.neuron, std::move(conditions)});
            }
            products_[product] += detector.neuron;
            bank.detectors.push_back(detector);
        }
    }

    // At most one term of each of these sums is not 0.
    void add_sums(const std::vector<Bank>& banks) {
        for (auto& [product, detectors] : products_) {
            if (detectors.terms.size() == 1) continue;
            detectors = net_.let("sum_" + detector_name(product), std::move(detectors));
        }
        Form none = 1;
        for (StateId k = 0; k < machine_.states.size(); ++k) none -= in_state(k);
        const Signal stateless = net_.let("stateless", std::move(none));
        starts_ = site_.feed ? site_.go() : Form(stateless);
        for (std::size_t i = 0; i < machine_.stacks; ++i) {
            Form tops;
            for (const Bank& bank : banks) tops += sum(bank.t[i]);
            const Signal q =
                net_.let(fmt::format("q{}", i + 1), sum(core_.layout.stacks[i]) + site_.word(i));
            // Before the first step no top has been read. Taking it as 1 keeps the pop shut.
            const Signal t = net_.let(fmt::format("t{}", i + 1), tops + stateless);
            next_.push_back(site_.code.next(q, t));
            if (i == 0) core_.result = q;
        }
    }

    // Equations 24 to 26. The first tick keeps the stacks and enters the start state.
    MainLevel add_main_level(const Bank& bank) {
        Form shut;
        if (site_.guess) shut = bank.guess == true ? 1 - *site_.guess : Form(*site_.guess);
        Transitions step = control_.transitions(products_, bank.guess);
        step.enters[machine_.start] += starts_;
        core_.halts_next += sum_over_halting(machine_, [&](StateId k) { return step.enters[k]; });

        const std::vector<PerOp<Signal>> each_stack(machine_.stacks);
        MainLevel main{{}, each_stack, each_stack};
        for (StateId k = 0; k < machine_.states.size(); ++k) {
            main.x.push_back(net_.let(fmt::format("X{}{}", k, bank.suffix), step.enters[k] - shut));
        }
        for (std::size_t i = 0; i < machine_.stacks; ++i) {
            step.performs[i][keep] += starts_;
            for (std::size_t j = 0; j < stack_ops.size(); ++j) {
                const auto let = [&](std::string_view letter, Form form) {
                    return net_.let(sub_stack_name(letter, i, j) + bank.suffix, std::move(form));
                };
                const Signal noisy = let("Q", next_[i][j] + step.performs[i][j] - 1 - shut);
                main.noisy_top[i][j] = let("T", c_ * site_.code.top(noisy));
                main.noisy_nonempty[i][j] = let("E", site_.code.nonempty(noisy));
                net_.update(bank.q[i][j], sat(noisy));
                net_.update(bank.t[i][j], sat(main.noisy_top[i][j]));
            }
        }
        return main;
    }

    // Lemma 6.2, with at most one reading of each stack. M is 2c.
    void update_detectors(const Bank& bank, const MainLevel& main) {
        for (const Detector& detector : bank.detectors) {
            const Signal x = main.x[detector.product->state];
            const std::size_t degree = detector.product->degree();
            Form all = degree == 0 ? Form(x) : degree * 2 * c_ * (x - 1);
            for_each_factor(detector, [&](std::size_t i, std::size_t j, Reading reading) {
                all += reading == Reading::top ? main.noisy_top[i][j] : main.noisy_nonempty[i][j];
            });
            net_.update(detector.neuron, sat(std::move(all)));
        }
    }

    const Site& site_;
    NetBuilder& net_;
    const StackMachine& machine_;
    Control control_;
    std::uint32_t c_;
    Core core_;
    std::map<Product, Form> products_;
    Form starts_;
    std::vector<PerOp<Form>> next_;
};

}  // namespace

CantorCode real_time_code(std::size_t stacks, bool printed_base) {
    const auto p = static_cast<std::uint32_t>(std::min(stacks, max_paper_stacks));
    const std::uint32_t base = printed_base ? 10 * p * p : std::bit_ceil(2 * p * (p + 1));
    const std::uint32_t gap = printed_base ? 4 * p : 2 * p;
    return {base, base - 1 - gap, base - 1};
}

bool can_halt_in_real_time(const StackMachine& machine) {
    return !halts_on_guess(machine, false) || !halts_on_guess(machine, true);
}

Core real_time_core(const Site& site) {
    return RealTime(site).build();
}

}  // namespace satlin::paper
