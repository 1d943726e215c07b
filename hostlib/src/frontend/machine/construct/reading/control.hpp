#pragma once

#include <functional>

#include "frontend/machine/construct/reading/stack_bank.hpp"
#include "satlin/machine/reading.hpp"

namespace satlin::reading {

/// The inputs that carry a letter's number, lowest bit first.
std::vector<Signal> data_inputs(Wiring& wiring, std::size_t letters);

/// A neuron for each line that is a tick behind it, named with `suffix`.
std::vector<Signal> delayed(Wiring& wiring, const std::vector<Signal>& lines,
                            const std::string& suffix);

/// The count of `bits` that differ from those of the letter. It is 0 for any letter.
Form other_letter(const std::vector<Signal>& bits, std::optional<Symbol> letter);

/// A rule, or one of the places that it covers.
struct Case {
    const StackRule* rule = nullptr;
    HeadRule head;
    std::string name;
};

/// The rules that can run. With `by_place`, each has a case for each place that it covers.
std::vector<Case> cases_of(const ReadingMachine& machine, bool by_place);

/// The states and stacks of a machine. It takes a step in each tick in which its head is ready.
class Control {
public:
    /// Each is 0 or 1.
    struct Progress {
        /// The tick before found no rule to apply, in a state that accepts or in one that does not.
        Form accepted;
        Form rejected;
        /// The machine is stepping or waiting, or has just stopped.
        Form busy;
    };

    Control(Wiring& wiring, const ReadingMachine& machine, std::vector<Case> cases);

    const std::vector<Case>& cases() const { return cases_; }
    /// 1 after the tick that applied the case.
    Signal applied(std::size_t index) const { return bank_.taken(index); }
    /// The form that is 0 when the case applies. It exists once `connect` has been called.
    Signal unmet(std::size_t index) const { return unmet_[index]; }

    /// `begun` enters the start state. `head_unmet` must not be 0 unless `ready` is 1, which for
    /// an lr-machine it always is.
    Progress connect(const Form& begun, const Form& ready,
                     const std::function<Form(const HeadRule&)>& head_unmet);

private:
    std::vector<Form> entries(const Form& begun, const Form& ready, Form& waiting);

    Wiring& wiring_;
    const StackMachine& work_;
    bool can_wait_;
    std::vector<Case> cases_;
    StackBank bank_;
    std::vector<Signal> unmet_;
};

Net on_line_net(const ReadingMachine& machine);
Net cyclic_net(const ReadingMachine& machine);
Net compact_reading_net(const ReadingMachine& machine);

}  // namespace satlin::reading
