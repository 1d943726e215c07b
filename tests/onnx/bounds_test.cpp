// A share of bench/gated_bounds.cpp.

#include "support/random_gated.hpp"
#include "support/testing.hpp"

namespace satlin::testing {
namespace {

TEST_CASE("onnx: no input is found on which a random gated model passes its proved bound") {
    int searched = 0;
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        const RandomGated made = random_gated(seed);
        CAPTURE(seed, made.layers);
        const GatedTrial trial = search_gated(made, made.model, seed, 40);
        CHECK(trial.share_of_bound <= 1);
        searched += trial.outcome == GatedTrial::Outcome::searched ? 1 : 0;
    }
    CHECK(searched >= 25);
}

TEST_CASE("onnx: the search finds a model that is just outside the bound") {
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
        const RandomGated made = random_gated(seed);
        Model other = made.model;
        Unit& output = other.units[other.outputs[0]];
        output.form.terms.push_back({model_input(0), 16 * made.options.error});
        const GatedTrial trial = search_gated(made, other, seed, 40);
        if (trial.outcome == GatedTrial::Outcome::searched && output.kind == UnitKind::sum) {
            CHECK(trial.share_of_bound > 1);
            return;
        }
    }
    FAIL("no model was searched");
}

}  // namespace
}  // namespace satlin::testing
