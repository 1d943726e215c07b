#include <fmt/format.h>

#include <random>

#include "backend/engine/datapath.hpp"
#include "backend/host/dense/stream.hpp"
#include "ir/curve.hpp"
#include "ir/datapath/step.hpp"
#include "satlin/engine/host.hpp"
#include "support/random_graph.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using host::DenseNet;
using host::DenseState;
using host::DenseStream;
using host::Job;
using testing::Cell;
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
    for (std::size_t row = 0; row < rows; ++row)
        state.tick(&codes[row * net->inputs()], rows * net->inputs());
    Codes outputs(Lanes * net->outputs());
    state.read_outputs(outputs.data(), net->outputs());
    return outputs;
}

/// All that this processor runs, with native code and without.
std::vector<host::Kernels> all_kernels() {
    std::vector<host::Kernels> all = host::supported_kernels();
    if (all.front().has_native) all.emplace_back(all.front()).has_native = false;
    return all;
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
    for (const host::Kernels& kernels : all_kernels()) {
        CAPTURE(kernels.name, kernels.has_native);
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

std::vector<Job::Kind> kinds_of(const Plan& plan, host::Stage stage = host::Stage::tick) {
    const auto net = DenseNet::make(plan);
    std::vector<Job::Kind> kinds;
    for (const Job& job : net->schedule.jobs[std::size_t(stage)]) kinds.push_back(job.kind);
    return kinds;
}

bool is_narrow(const Plan& plan) {
    const std::vector<Job::Kind> kinds = kinds_of(plan);
    return std::ranges::count(kinds, Job::Kind::wide_sum) == 0 &&
           std::ranges::count(kinds, Job::Kind::exact) == 0;
}

/// As calibration leaves it: each row's weights have 16 bits, and a flag watches the first lets.
Plan calibrated_plan(const testing::GraphShape& shape, std::uint64_t seed) {
    Net net = testing::random_graph(shape, seed);
    for (Let& let : net.lets) {
        Rational largest;
        for (const Term& term : let.form.terms)
            largest = std::max<Rational>(largest, abs(term.weight));
        const Bits places = 15 - bit_length(floor(largest));
        for (Term& term : let.form.terms) term.weight = rounded_down(term.weight, places);
        let.form.normalise();
    }
    const std::size_t first_watcher = net.lets.size();
    const Signal flag = neuron_signal(net.neurons.size());
    Form raised = flag;
    net.layers.push_back({"watchers"});
    for (std::size_t i = 0; i < shape.units; ++i) {
        net.layers.back().rows.push_back(let_signal(net.lets.size()));
        raised += net.layers.back().rows.back();
        net.lets.push_back(
            {fmt::format("w{}", i), 256 * Form(let_signal(i)) - 254, Operation::clamp});
    }
    net.neurons.push_back({"saturated", raised});
    net.outputs.push_back(flag.index);
    net.layers.push_back({"saturated", {flag}});
    Plan plan = truncating_plan(net, 15);
    plan.neurons.back().fraction_bits = 0;
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        if (net.lets[i].operation == Operation::product) plan.lets[i] = {15, LowBits::truncated};
        if (i >= first_watcher) plan.lets[i].fraction_bits = 0;
    }
    return plan;
}

TEST_CASE("dense: step graphs of any width equal the Datapath, with or without their layers") {
    std::mt19937_64 random(9);
    for (const Cell cell : {Cell::relu, Cell::tanh, Cell::gru, Cell::lstm}) {
        for (const auto& [bits, units] : {std::pair(8, 3), {15, 9}, {24, 34}, {40, 5}, {46, 2}}) {
            CAPTURE(cell, bits, units);
            Plan plan = testing::random_graph_plan(
                {.cell = cell, .units = std::size_t(units), .softmax = bits < 24, .bits = bits},
                random());
            // A proved plan's widths vary by row.
            for (auto& [index, let] : plan.lets) let.fraction_bits -= bits == 24 ? index % 7 : 0;
            if (units < 5 || bits == 15) plan.net.layers.clear();
            require_like_datapath(plan, 3, random);
        }
    }
}

TEST_CASE("dense: calibrated step graphs run in 16 bits, and equal the Datapath") {
    std::mt19937_64 random(10);
    for (const Cell cell : {Cell::relu, Cell::gru, Cell::lstm}) {
        for (const std::size_t units : {1, 20, 33, 70}) {
            CAPTURE(cell, units);
            const Plan plan =
                calibrated_plan({cell, units % 7 + 1, units, units % 3 + 1, units == 20}, random());
            REQUIRE(is_narrow(plan));
            require_like_datapath(plan, 3, random);
        }
    }
}

TEST_CASE("dense: the 16-bit sigmoid and product are right at every segment, and at 0 and 1") {
    Net net = with_signals(2, 2, 15);
    net.lets = {{"s", 32 * input_form(0) + input_form(1) / 512 - 16, Operation::curve},
                {"p", input_form(0) + input_form(1), Operation::product}};
    net.neurons[0].form = let_signal(0);
    net.neurons[1].form = let_signal(1);
    net.outputs = {0, 1};
    Plan plan = truncating_plan(net, 15);
    plan.lets[1] = {15, LowBits::truncated};
    REQUIRE(kinds_of(plan, host::Stage::outputs) == std::vector{Job::Kind::narrow_curve,
                                                                Job::Kind::narrow_product,
                                                                Job::Kind::narrow_clamp});
    Codes codes{0, 0, 0, 32768, 32768, 0, 32768, 32768, 32768, 77, 77, 32768, 16384, 1};
    for (int code = 0; code < 32768; code += 3)
        codes.insert(codes.end(), {1.0 * code, code * 77 % 32769 * 1.0});
    const Trace expected = on_datapath(lower(plan), codes);
    for (const host::Kernels& kernels : all_kernels())
        REQUIRE(streamed(DenseNet::make(plan, kernels), codes, 100) == expected);
}

TEST_CASE("dense: a head waits until it is read, and a product that nothing reads costs nothing") {
    Plan plan = calibrated_plan({.cell = Cell::relu, .units = 12}, 1);
    const std::vector<Job::Kind> each_tick = kinds_of(plan);
    CHECK(kinds_of(plan, host::Stage::outputs) == std::vector{Job::Kind::narrow_clamp});
    const Signal product = let_signal(plan.net.lets.size());
    const Signal neuron = neuron_signal(plan.net.neurons.size());
    plan.net.lets.push_back({"p", input_form(0) + input_form(1), Operation::product});
    plan.net.neurons.push_back({"g", product});
    plan.neurons.push_back({.fraction_bits = 30});
    plan.net.layers.insert(plan.net.layers.end(), {{"p", {product}}, {"g", {neuron}}});
    CHECK(kinds_of(plan) == each_tick);
    CHECK(kinds_of(plan, host::Stage::outputs) == std::vector{Job::Kind::narrow_clamp});
    std::mt19937_64 random(11);
    require_like_datapath(plan, 4, random);
}

TEST_CASE("dense: products of signed sums equal the Datapath") {
    std::mt19937_64 random(12);
    Net net = with_signals(2, 2, 9);
    net.lets = {{"a", 5 * input_form(0) - 3 * Form(neuron_signal(0))},
                {"b", input_form(1) / 8 - 2 * Form(neuron_signal(1))},
                {"p", Form(let_signal(0)) + let_signal(1), Operation::product}};
    net.neurons[0].form = Form(let_signal(2)) / 8 + ratio(1, 2);
    net.neurons[1].form = Form(let_signal(0)) / 4 - Form(let_signal(2)) / 16;
    net.outputs = {1};
    Plan plan = truncating_plan(net, 14);
    require_like_datapath(plan, 9, random);
    plan.lets[2] = {12, LowBits::truncated};
    require_like_datapath(plan, 9, random);
}

TEST_CASE("dense: layers of 16-bit codes and weights run in 16 bits, and equal the Datapath") {
    std::mt19937_64 random(7);
    for (const auto& [bits, weight_bits] : {std::pair(1, 3), {4, 15}, {13, 14}, {15, 13}}) {
        for (const std::size_t units : {13, 22, 47, 135}) {
            CAPTURE(bits, units);
            const Plan plan = truncating_plan(layered_net(random, units, weight_bits), bits);
            REQUIRE(is_narrow(plan));
            require_like_datapath(plan, 4, random);
        }
    }
    CHECK_FALSE(is_narrow(truncating_plan(layered_net(random, 20, 10), 16)));
    CHECK_FALSE(is_narrow(truncating_plan(layered_net(random, 20, 18), 10)));
}

TEST_CASE("dense: narrow sums hold the largest codes and weights, and sums past 32 bits") {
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
        CHECK(is_narrow(plan) == (largest <= 32767));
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
    const auto faulty = std::make_shared<DenseNet>(*DenseNet::make(plan));
    faulty->rows.doubt = 0;
    CHECK_FALSE(streamed(faulty, codes, 32) == on_datapath(datapath, codes));
}

TEST_CASE("dense: a row of huge gain is taken again only by itself, and not far below its clamp") {
    std::mt19937_64 random(6);
    Net net = layered_net(random, 40, 30);
    for (Input& input : net.inputs) input.fraction_bits = 0;
    // Its sum is far outside [0, 1] unless the two inputs cancel.
    Form& form = net.neurons[7].form;
    std::erase_if(form.terms,
                  [](const Term& term) { return term.source.kind == Signal::Kind::input; });
    form.bias = ratio(1, 2);
    form += Rational(scaled(1, 40)) * (input_form(0) - input_form(1));
    form.normalise();
    const Plan plan = truncating_plan(net, 24);
    require_like_datapath(plan, 5, random);
    CHECK(HostEngine(plan).path() == HostEngine::Path::dense);

    const auto dense = DenseNet::make(plan);
    const auto doubts_with = [&](const Codes& codes) {
        const Job& job = dense->schedule.jobs[std::size_t(host::Stage::tick)].front();
        host::Cells cells{.wide = host::Doubles(1024),
                          .live_columns = std::vector<host::Strand>(job.columns.size())};
        for (std::size_t i = 0; i < codes.size(); ++i)
            cells.wide[dense->schedule.wide_sources[i][0]] = codes[i];
        job.kernels[0](job, cells, 0);
        return cells.doubts;
    };
    CHECK(doubts_with({1, 1, 0}) == std::vector<std::size_t>{7});
    CHECK(doubts_with({0, 1, 0}).empty());
}

TEST_CASE("dense: cascades equal the Datapath, in blocks of any size") {
    std::mt19937_64 random(4);
    for (std::size_t trial = 0; trial < 24; ++trial) {
        const Net net = cascade_net(random, 1 + trial % 14, trial % 3 == 0 ? 3 : 1);
        const Plan plan = truncating_plan(net, 7 + trial);
        const Codes codes = random_codes(random, net, trial % 4 == 0 ? 1100 : 150);
        const Trace expected = on_datapath(lower(plan), codes);
        for (const host::Kernels& kernels : all_kernels()) {
            const auto dense = DenseNet::make(plan, kernels);
            REQUIRE(DenseStream(dense).is_cascade());
            for (const std::size_t block : {16, 50, 2000}) {
                CAPTURE(trial, kernels.name, block);
                REQUIRE(streamed(dense, codes, block) == expected);
            }
        }
    }
}

TEST_CASE("dense: a sparse Boolean net, which would leave its vectors nearly empty, takes words") {
    std::mt19937_64 random(7);
    Net net = with_signals(1, 1000, 0);
    for (Neuron& neuron : net.neurons) {
        neuron = {neuron.name, input_form(0)};
        for (int i = 0; i < 4; ++i)
            neuron.form += Rational(long(random() % 5) - 2) * Form(neuron_signal(random() % 1000));
        neuron.form.normalise();
    }
    net.outputs = {0};
    CHECK(HostEngine(net, {.cells = 1}).path() == HostEngine::Path::words);
}

TEST_CASE("dense: the host engine takes the path only where it gives the plan's values") {
    std::mt19937_64 random(5);
    Net net = layered_net(random, 20, 30);
    HostEngine host(truncating_plan(net, 24));
    DatapathEngine reference(lower(*host.plan()));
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
    Plan divides = *host.plan();
    divides.net.lets.push_back({"q", input_form(0) + input_form(1), Operation::quotient});
    CHECK_FALSE(DenseNet::make(divides));
    net.halt = 0;
    CHECK(HostEngine(truncating_plan(net, 24)).path() == HostEngine::Path::words);
}

}  // namespace
}  // namespace satlin
