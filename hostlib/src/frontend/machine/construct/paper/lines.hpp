#pragma once

#include "frontend/machine/construct/paper/core.hpp"

namespace satlin::paper {

/// Section 7's encoder and decoder. Each takes the first stack over in turn, so that it lives in
/// one neuron at a time, and each returns to zero by itself once it has passed the stack on.
class Lines {
public:
    /// Declares the inputs D and V, and the neurons that feed a core.
    explicit Lines(NetBuilder& net);

    const Feed& feed() const { return feed_; }

    /// Adds the equations and the outputs, and adds to the copies of the core's first stack.
    void connect(const Site& site, Core& core) const;

private:
    /// Returns a sum that is 1 while the decoder is at work.
    static Form add_decoder(const Site& site, Core& core);
    void add_encoder(const Site& site, Core& core, const Form& sending) const;

    Signal data_;
    Signal valid_;
    Feed feed_;
};

}  // namespace satlin::paper
