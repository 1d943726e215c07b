#include <fmt/format.h>

#include <random>

#include "backend/engine/datapath.hpp"
#include "backend/host/dense/stream.hpp"
#include "ir/datapath/step.hpp"
#include "satlin/engine/host.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using host::DenseNet;
using host::DenseState;
using host::DenseStream;
using Codes = std::vector<double>;

/// Below `size` in magnitude, with `bits` places.
Rational random_weight(std::mt19937_64& random, Bits bits, const Rational& size) {
    return rounded_down(size * scaled(static_cast<long>(random()), -63), bits);
}

Net with_signals(std::size_t inputs, std::size_t neurons, Bits input_bits) {
    Net net;
    for (std::size_t i = 0; i < inputs; ++i)
        net.inputs.push_back({fmt::format("u{}", i), input_bits});
    for (std::size_t i = 0; i < neurons; ++i)
        net.neurons.push_back({fmt::format("x{}", i), {}, ratio(i % 3, 4)});
    return net;
}

Form input_form(std::size_t index) {
    return Signal{Signal::Kind::input, static_cast<std::uint32_t>(index)};
}

/// A pruned recurrent layer, a head of nine, and a late copy of the head.
Net layered_net(std::mt19937_64& random, std::size_t units, Bits weight_bits) {
    Net net = with_signals(3, units + 18, 6);
    for (std::size_t i = 0; i < units + 9; ++i) {
        Form& form = net.neurons[i].form;
        form = random_weight(random, weight_bits, ratio(1, 2));
        for (std::size_t j = 0; j < 3 && i < units; ++j)
            form += random_weight(random, weight_bits, 1) * input_form(j);
        for (std::size_t j = 0; j < units; ++j) {
            if (random() % 8 != 0)
                form += random_weight(random, weight_bits, ratio(1, 2)) * Form(neuron_signal(j));
        }
        form.normalise();
    }
    for (std::size_t i = units + 9; i < units + 18; ++i) {
        net.neurons[i].form = neuron_signal(i - 9);
        net.outputs.push_back(i);
    }
    return net;
}

/// Sections of one or two neurons, with and without feedback. A gain above 1 makes them clamp.
Net cascade_net(std::mt19937_64& random, std::size_t neurons, const Rational& gain) {
    Net net = with_signals(2, neurons, 10);
    for (std::size_t first = 0, end = 0; first < neurons; first = end) {
        end = std::min<std::size_t>(neurons, first + 1 + (random() % 3 != 0 ? 1 : 0));
        const std::size_t sources = random() % 8 == 0 ? first : end;
        for (std::size_t i = first; i < end; ++i) {
            Form& form = net.neurons[i].form;
            form = ratio(1, 2);
            for (std::size_t j = 0; j < sources + 2; ++j) {
                if (random() % 4 == 0) continue;
                const Form source = j < 2 ? input_form(j) : neuron_signal(j - 2);
                form += random_weight(random, 40, gain / (sources + 2)) * (source - ratio(1, 2));
            }
            form.normalise();
        }
    }
    net.outputs = {neurons - 1, 0};
    return net;
}

Codes random_codes(std::mt19937_64& random, const Net& net, std::size_t rows) {
    Codes codes;
    for (std::size_t i = 0; i < rows * net.inputs.size(); ++i)
        codes.push_back(random() % ((1U << net.inputs[i % net.inputs.size()].fraction_bits) + 1));
    return codes;
}

struct Trace {
    /// After each tick.
    Codes outputs;
    /// After the last.
    Codes neurons;

    bool operator==(const Trace&) const = default;
};

Trace on_datapath(const Datapath& datapath, std::span<const double> codes) {
    const std::size_t width = datapath.inputs.size();
    DatapathState state = reset_state(datapath);
    Trace trace;
    for (; !codes.empty(); codes = codes.subspan(width)) {
        step(datapath, state, std::vector<Integer>(codes.begin(), codes.begin() + width));
        for (const std::size_t output : datapath.net().outputs)
            trace.outputs.push_back(state.registers[output].get_d());
    }
    for (const Integer& code : state.registers) trace.neurons.push_back(code.get_d());
    return trace;
}

Trace streamed(const std::shared_ptr<const DenseNet>& net, const Codes& codes, std::size_t block) {
    const std::size_t rows = codes.size() / net->inputs();
    DenseState<1> state(net);
    DenseStream stream(net);
    Trace trace{Codes(rows * net->outputs())};
    for (std::size_t row = 0; row < rows; row += block) {
        stream.run(state, &codes[row * net->inputs()], std::min(block, rows - row),
                   &trace.outputs[row * net->outputs()]);
    }
    for (std::size_t i = 0; i < net->rows.neurons.size(); ++i)
        trace.neurons.push_back(state.code(i));
    return trace;
}

/// Each lane's last outputs, with all else skipped.
template <std::size_t Lanes>
Codes last_outputs(const std::shared_ptr<const DenseNet>& net, const Codes& codes,
                   std::size_t rows) {
    DenseState<Lanes> state(net);
    for (std::size_t row = 0; row < rows; ++row) {
        state.tick(&codes[row * net->inputs()], rows * net->inputs(),
                   host::phase_before_end(rows - 1 - row));
    }
    Codes outputs(Lanes * net->outputs());
    state.read_outputs(outputs.data());
    return outputs;
}

void require_like_datapath(const Plan& plan, std::size_t rows, std::mt19937_64& random) {
    const Datapath datapath = lower(plan, Layout::flat);
    const Codes codes = random_codes(random, plan.net, rows * host::batch_lanes);
    const std::size_t size = rows * plan.net.inputs.size();
    const std::size_t outputs = plan.net.outputs.size();
    std::vector<Trace> traces;
    Codes last;
    for (std::size_t lane = 0; lane < host::batch_lanes; ++lane) {
        const Trace& trace =
            traces.emplace_back(on_datapath(datapath, {&codes[lane * size], size}));
        last.insert(last.end(), trace.outputs.end() - outputs, trace.outputs.end());
    }
    for (const host::Kernels& kernels : host::supported_kernels()) {
        CAPTURE(kernels.vector_size);
        const auto net = DenseNet::make(plan, kernels);
        REQUIRE(net);
        REQUIRE(streamed(net, Codes(codes.begin(), codes.begin() + size), 3) == traces.front());
        REQUIRE(last_outputs<1>(net, codes, rows) == Codes(last.begin(), last.begin() + outputs));
        REQUIRE(last_outputs<host::batch_lanes>(net, codes, rows) == last);
    }
}

TEST_CASE("dense: layers of any size and width equal the Datapath, alone and in batches") {
    std::mt19937_64 random(1);
    // Sums that are exact in doubles, that seldom are in doubt, that often are, and that always
    // are.
    for (const Bits bits : {12, 28, 42, 52}) {
        for (const std::size_t units : {1, 4, 7, 17, 33, 47, 70}) {
            CAPTURE(bits, units);
            require_like_datapath(truncating_plan(layered_net(random, units, bits + 8), bits), 5,
                                  random);
        }
    }
    require_like_datapath(truncating_plan(layered_net(random, 5, 30), 20), 70, random);
}

std::size_t paired_blocks(const Plan& plan) {
    return std::ranges::count_if(DenseNet::make(plan)->layout.blocks,
                                 [](const host::Block& block) { return block.paired.has_value(); });
}

TEST_CASE("dense: layers of 16-bit codes and weights go in pairs, and equal the Datapath") {
    std::mt19937_64 random(7);
    for (const auto& [bits, weight_bits] : {std::pair(1, 3), {4, 15}, {13, 14}, {15, 13}}) {
        for (const std::size_t units : {13, 22, 47, 135}) {
            CAPTURE(bits, units);
            const Plan plan = truncating_plan(layered_net(random, units, weight_bits), bits);
            REQUIRE(paired_blocks(plan) > 0);
            require_like_datapath(plan, 4, random);
        }
    }
    CHECK(paired_blocks(truncating_plan(layered_net(random, 20, 10), 16)) == 0);
    CHECK(paired_blocks(truncating_plan(layered_net(random, 20, 18), 10)) == 0);
}

TEST_CASE("dense: pairs hold the largest codes and weights, and sums past 32 bits") {
    std::mt19937_64 random(8);
    // Every neuron starts at 1. The weights have one sign, and the last case's need 17 bits.
    for (const int largest : {32767, -32767, 32769}) {
        Net net = with_signals(1, 64, 15);
        for (std::size_t i = 0; i < 64; ++i) {
            Form form = ratio(1, 2) + scaled(1, -15) * input_form(0);
            for (std::size_t j = 0; j < 64; ++j) {
                const Rational weight = scaled(j % 16 == 1 ? largest : largest / 999, -15);
                form += weight * (Form(neuron_signal(j)) - 1);
            }
            form.normalise();
            net.neurons[i].form = form;
            net.neurons[i].init = 1;
            net.outputs.push_back(i);
        }
        const Plan plan = truncating_plan(net, 15);
        CAPTURE(largest);
        CHECK(paired_blocks(plan) == (largest <= 32767 ? 2 : 0));
        require_like_datapath(plan, 1, random);
    }
}

TEST_CASE("dense: sparse nets with lets equal the Datapath") {
    std::mt19937_64 random(2);
    for (std::size_t trial = 0; trial < 30; ++trial) {
        const Net net = testing::random_net(
            random, {1 + trial % 4, trial % 3, 1 + trial, 1 << (trial % 20), 5});
        require_like_datapath(truncating_plan(net, 20 + trial), 6, random);
    }
}

TEST_CASE("dense: a sum that doubles put on the wrong side of a place is taken again") {
    // With u = 1 the sums are just below 1/2 and exactly 1/2, which no double tells apart.
    Net net = with_signals(1, 2, 0);
    const Rational speck = scaled(1, -70);
    net.neurons[0].form = ratio(1, 2) - speck * input_form(0);
    net.neurons[1].form = Rational(ratio(1, 2) - speck) + speck * input_form(0);
    net.outputs = {0, 1};
    const Plan plan = truncating_plan(net, 8);
    std::mt19937_64 random(3);
    require_like_datapath(plan, 4, random);

    const Datapath datapath = lower(plan);
    const Codes codes = random_codes(random, net, 32);
    CHECK(streamed(DenseNet::make(plan), codes, 32) == on_datapath(datapath, codes));
    host::DenseRows trusting = host::dense_rows(datapath).value_or(host::DenseRows());
    trusting.doubt = trusting.neurons[0].doubt = trusting.neurons[1].doubt = 0;
    const auto faulty =
        std::make_shared<DenseNet>(datapath, trusting, host::supported_kernels()[0]);
    CHECK_FALSE(streamed(faulty, codes, 32) == on_datapath(datapath, codes));
}

TEST_CASE("dense: cascades equal the Datapath, in blocks of any size") {
    std::mt19937_64 random(4);
    for (std::size_t trial = 0; trial < 24; ++trial) {
        const Net net = cascade_net(random, 1 + trial % 14, trial % 3 == 0 ? 3 : 1);
        const Plan plan = truncating_plan(net, 7 + trial);
        const Codes codes = random_codes(random, net, trial % 4 == 0 ? 1100 : 150);
        const Trace expected = on_datapath(lower(plan), codes);
        for (const host::Kernels& kernels : host::supported_kernels()) {
            const auto dense = DenseNet::make(plan, kernels);
            REQUIRE(DenseStream(dense).is_cascade());
            for (const std::size_t block : {16, 50, 2000}) {
                CAPTURE(trial, kernels.vector_size, block);
                REQUIRE(streamed(dense, codes, block) == expected);
            }
        }
    }
}

TEST_CASE("dense: the host engine takes the path only where it gives the plan's values") {
    std::mt19937_64 random(5);
    Net net = layered_net(random, 20, 30);
    HostEngine host(truncating_plan(net, 24));
    DatapathEngine reference(lower(*host.plan()));
    REQUIRE(host.dense() != nullptr);
    REQUIRE(host.path() == HostEngine::Path::dense);
    for (std::uint64_t i = 0; i < 12; ++i) {
        const std::vector<Rational> inputs = testing::random_inputs(random, net);
        for (Engine* engine : std::vector<Engine*>{&host, &reference}) {
            if (i == 7) engine->reset();
            engine->set_inputs(inputs);
            engine->run(i % 3);
        }
        REQUIRE(host.state() == reference.state());
        REQUIRE(host.ticks() == reference.ticks());
    }

    CHECK(HostEngine(truncating_plan(net, 53)).path() == HostEngine::Path::words);
    Plan checked = *host.plan();
    checked.neurons[0].low_bits = LowBits::checked;
    CHECK(HostEngine(checked).path() == HostEngine::Path::words);
    Plan higher = *host.plan();
    higher.net.lets.push_back({"p", input_form(0) + input_form(1), Operation::product});
    CHECK_FALSE(DenseNet::make(higher));
    net.halt = 0;
    CHECK(HostEngine(truncating_plan(net, 24)).path() == HostEngine::Path::words);
}

TEST_CASE("dense: a small net ticks in words, and takes its inputs along if blocks are wanted") {
    std::mt19937_64 random(6);
    const Net net = layered_net(random, 2, 2);
    const std::vector<Rational> inputs = testing::random_inputs(random, net);
    HostEngine words(truncating_plan(net, 12));
    HostEngine moved(*words.plan());
    REQUIRE(words.path() == HostEngine::Path::words);
    words.set_inputs(inputs);
    moved.set_inputs(inputs);
    REQUIRE(moved.dense() != nullptr);
    words.run(5);
    moved.run(5);
    CHECK(words.dense() == nullptr);
    CHECK(words.state() == moved.state());
}

}  // namespace
}  // namespace satlin
