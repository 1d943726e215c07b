// The lines are held for a tick, and the machine reads the held copy.

#include "frontend/machine/construct/reading/control.hpp"

namespace satlin::reading {

Net on_line_net(const ReadingMachine& machine) {
    Wiring wiring;
    NetBuilder& net = wiring.net;
    const std::vector<Signal> lines = data_inputs(wiring, machine.letters.size());
    const Signal present = net.input("V");
    const Signal data = wiring.neuron("data");
    const Signal valid = wiring.neuron("valid");
    std::optional<Signal> taken;
    if (machine.reading == Reading::on_line) taken = wiring.neuron("taken");
    const std::vector<Signal> letter = delayed(wiring, lines, "_held");
    const Signal on_letter = wiring.neuron("V_held", present);
    const Signal begun = wiring.neuron("begun");
    Control control(wiring, machine, cases_of(machine, false));

    // After a move, one tick raises `taken` and the next takes in the new letter.
    Form moved;
    for (std::size_t c = 0; c < control.cases().size(); ++c)
        if (control.cases()[c].head.move == Move::right) moved += control.applied(c);
    const Form ready = taken ? wiring.let("ready", 1 - moved - *taken) : Form(1);
    const Control::Progress progress = control.connect(begun, ready, [&](const HeadRule& head) {
        Form unmet = 1 - ready + other_letter(letter, head.letter);
        if (head.place) unmet += head.place == HeadPlace::letter ? 1 - on_letter : Form(on_letter);
        return unmet;
    });

    // An early verdict waits for the end of the word, or else the rest would start a new word.
    const Signal will_accept = wiring.neuron("will_accept");
    const Signal will_reject = wiring.neuron("will_reject");
    const Form yes = progress.accepted + will_accept;
    const Form no = progress.rejected + will_reject;
    net.update(will_accept, sat(yes + on_letter - 1));
    net.update(will_reject, sat(no + on_letter - 1));
    net.update(data, sat(yes - on_letter));
    net.update(valid, sat(yes + no - on_letter));
    net.update(begun, sat(present - begun - progress.busy - will_accept - will_reject - valid));
    net.output(data);
    net.output(valid);
    if (taken) {
        net.update(*taken, sat(moved + will_accept + will_reject + on_letter - 1));
        net.output(*taken);
    }
    return std::move(net).build();
}

}  // namespace satlin::reading
