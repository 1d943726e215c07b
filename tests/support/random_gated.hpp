#pragma once

#include "satlin/model/translate.hpp"

namespace satlin::testing {

/// A few layers of GRU, LSTM, tanh RNN and convolution, with a linear or softmax head, and what to
/// ask of it. Half have recurrent weights small enough to contract, and some of those run for ever.
struct RandomGated {
    Model model;
    ModelOptions options;
    /// Such as "Conv GRU Softmax".
    std::string layers;
};

RandomGated random_gated(std::uint64_t seed);

struct GatedTrial {
    enum class Outcome : std::uint8_t { searched, not_proved, too_wide };

    Outcome outcome = Outcome::not_proved;
    /// The largest of an output's error over its proved bound. Above 1, the bound is false.
    double share_of_bound = 0;
};

/// Plans `made`, and climbs through `tries` input sequences towards the largest distance between
/// its fixed-point outputs and those of `truth` in long doubles.
GatedTrial search_gated(const RandomGated& made, const Model& truth, std::uint64_t seed, int tries);

}  // namespace satlin::testing
