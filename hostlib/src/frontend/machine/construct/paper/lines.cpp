#include "frontend/machine/construct/paper/lines.hpp"

namespace satlin::paper {

Lines::Lines(NetBuilder& net)
    : data_(net.input("D")),
      valid_(net.input("V")),
      feed_{net.neuron("in_go"), net.neuron("in_word")} {}

void Lines::connect(const Site& site, Core& core) const {
    core.halted = site.net.let("halted", core.halted);
    add_encoder(site, core, add_decoder(site, core));
}

// The paper's y1 to y5 are in_stack, in_valid, in_go, in_word and running.
void Lines::add_encoder(const Site& site, Core& core, const Form& sending) const {
    NetBuilder& net = site.net;
    const Signal stack = net.neuron("in_stack"), running = net.neuron("running");
    const Signal listens = net.let("listens", valid_ - feed_.go - running - sending);
    const Signal was_valid = net.neuron("in_valid", sat(listens));
    net.update(stack, sat(site.code.pushed(stack, data_) + listens - 1));
    net.update(feed_.go, sat(was_valid - valid_));
    net.update(feed_.word, sat(stack + was_valid - valid_ - 1));
    net.update(running, sat(running + feed_.go - core.halted));
    core.copies.front().insert(core.copies.front().begin(), {stack, feed_.word});
}

// The paper's z5 to z10 are out_word, out_word_top, out_rest_top, out_rest, valid and data.
Form Lines::add_decoder(const Site& site, Core& core) {
    NetBuilder& net = site.net;
    const CantorCode& code = site.code;
    const Signal go = net.neuron("out_go", sat(core.halted));
    const Form taken = core.result + core.halted - 1;
    const Signal word = net.neuron("out_word", sat(taken));
    const Signal word_top = net.neuron("out_word_top", sat(code.top(taken)));

    const Signal rest = net.neuron("out_rest"), rest_top = net.neuron("out_rest_top");
    const Signal popped = net.let("out_popped", code.popped(word + rest, word_top + rest_top));
    net.update(rest, sat(popped));
    net.update(rest_top, sat(code.top(popped)));

    net.output(net.neuron("data", sat(word_top + rest_top)));
    const Signal valid = net.neuron("valid", sat(code.nonempty(word + rest)));
    net.output(valid);
    core.copies.front().insert(core.copies.front().end(), {word, rest});
    return go + valid;
}

}  // namespace satlin::paper
