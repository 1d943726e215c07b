#include "backend/c/c.hpp"

#include <dlfcn.h>

#include <fmt/core.h>

#include <set>

#include "backend/c/layout.hpp"
#include "ir/datapath/step.hpp"
#include "satlin/construct/compile.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/support/error.hpp"
#include "support/cache.hpp"
#include "support/engines.hpp"
#include "support/random_graph.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace satlin::testing;

namespace {

// All nets go into one library, through a C++ file that gives each the same interface.
constexpr std::string_view adapter = R"(
#include "{0}.h"
static {0}_state {0}_instance;
extern "C" uint32_t {0}_call(int what, uint32_t a, uint32_t b, const uint64_t* given) {{
    {0}_input inputs[{0}_INPUTS + 1] = {{}};
    {0}_state* s = &{0}_instance;
    for (uint32_t i = 0; given != NULL && i != {0}_INPUTS; ++i) inputs[i] = ({0}_input)given[i];
    switch (what) {{
    case 0: {0}_init(s); return s->status;
    case 1: return {0}_step(s, inputs);
    case 6: {0}_run(s, inputs, a); return (uint32_t)s->ticks;
    case 2: return {0}_word(s, a, b);
    case 3: return (uint32_t){0}_is_live(s, a);
    case 4: return {0}_tail_height(s, a);
    default: return {0}_tail_digit(s, a, b);
    }}
}}
)";
using Call = std::uint32_t(int, std::uint32_t, std::uint32_t, const std::uint64_t*);
enum What { init, take_tick, word, is_live, height, digit, run_ticks };
enum CStatus { running, halted, out_of_space, bad_input, zero_denominator };

/// The nets take turns at the cores' kernels.
Cpu cpu_for(std::size_t net) {
    return static_cast<Cpu>(net % 4);
}

std::vector<Call*> build(const std::vector<Datapath>& datapaths, CForm form) {
    std::vector<EmittedFile> files{{"all.c"}, {"adapter.cpp"}};
    CacheKey key;
    for (std::size_t i = 0; i < datapaths.size(); ++i) {
        const std::string name = fmt::format("net{}", i);
        for (const EmittedFile& file :
             emit_c(datapaths[i], name, {.cpu = cpu_for(i), .form = form})) {
            if (std::ranges::count(files, file.name, &EmittedFile::name) == 0)
                files.push_back(file);
        }
        files[0].text += fmt::format("#include \"{}.c\"\n", name);
        files[1].text += fmt::format(adapter, name);
    }
    for (const EmittedFile& file : files) key.add(file.text);
    const auto folder = cached("c-test", key, [&](const std::filesystem::path& draft) {
        write_files(draft, files);
        run_checked({"cc", "gcc"},
                    {"-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-ftrapv", "-fPIC",
                     "-c", "all.c"},
                    {draft});
        run_checked(
            {"c++", "g++"},
            {"-Wall", "-Werror", "-fPIC", "-shared", "adapter.cpp", "all.o", "-o", "nets.so"},
            {draft});
    });
    void* library = dlopen((folder / "nets.so").c_str(), RTLD_NOW);
    REQUIRE(library != nullptr);
    std::vector<Call*> calls;
    for (std::size_t i = 0; i < datapaths.size(); ++i) {
        calls.push_back(
            reinterpret_cast<Call*>(dlsym(library, fmt::format("net{}_call", i).c_str())));
    }
    return calls;
}

DatapathState read_state(const Datapath& datapath, Call* call) {
    DatapathState state;
    for (std::uint32_t i = 0; i < datapath.registers.size(); ++i) {
        Integer value;
        for (auto n = static_cast<std::uint32_t>(datapath.registers[i].format.width / 32 + 1);
             n-- > 0;) {
            value = (value << 32) + call(word, i, n, nullptr);
        }
        state.registers.push_back(value);
        state.live.push_back(call(is_live, i, 0, nullptr) != 0);
    }
    for (std::uint32_t t = 0; t < datapath.tails.size(); ++t) {
        std::vector<std::uint32_t>& digits = state.tails.emplace_back(call(height, t, 0, nullptr));
        for (std::uint32_t i = 0; i < digits.size(); ++i) digits[i] = call(digit, t, i, nullptr);
    }
    return state;
}

std::uint32_t require_same_as_datapath(const Datapath& datapath, Call* call,
                                       std::mt19937_64& random) {
    DatapathState expected = reset_state(datapath);
    std::uint32_t status = call(init, 0, 0, nullptr);
    for (int tick = 0; tick < 400 && status == running; ++tick) {
        CAPTURE(tick);
        const std::vector<Integer> inputs =
            input_codes(datapath, random_inputs(random, datapath.net()));
        std::vector<std::uint64_t> codes(inputs.size());
        std::transform(inputs.begin(), inputs.end(), codes.begin(),
                       [](const Integer& n) { return n.get_ui(); });
        status = call(take_tick, 0, 0, codes.data());
        if (status == zero_denominator) {
            REQUIRE_THROWS_AS(step(datapath, expected, inputs), FaultError);
        } else {
            REQUIRE(step(datapath, expected, inputs) == (status != out_of_space));
        }
        REQUIRE(read_state(datapath, call) == expected);
    }
    return status;
}

void require_same_in_bursts(const Datapath& datapath, Call* call, std::mt19937_64& random) {
    DatapathState expected = reset_state(datapath);
    const std::optional<std::size_t> halt = datapath.net().halt;
    const std::vector<Integer> inputs =
        input_codes(datapath, random_inputs(random, datapath.net()));
    std::vector<std::uint64_t> codes;
    codes.reserve(inputs.size());
    for (const Integer& input : inputs) codes.push_back(input.get_ui());
    call(init, 0, 0, nullptr);
    std::uint32_t ticks = 0;
    for (const std::uint32_t count : {0, 7, 1, 150}) {
        for (std::uint32_t i = 0; i < count; ++i) {
            if (halt && neuron_values(datapath, expected)[*halt] == 1) break;
            ticks += step(datapath, expected, inputs) ? 1 : 0;
        }
        REQUIRE(call(run_ticks, count, 0, codes.data()) == ticks);
        REQUIRE(read_state(datapath, call) == expected);
    }
}

Net compiled(const std::string& machine, const std::string& input,
             const CompileOptions& options = {}) {
    const Source source = load_source(machine, input);
    return compile(std::get<Machine>(source.content), source.input, options).net;
}

/// Weights have `bits` places and every size up to 4, and a few are 0.
Net dense_net(std::mt19937_64& random, std::uint32_t neurons, std::uint32_t lets, Bits bits) {
    const auto number = [&] {
        return rounded_down(
            scaled(static_cast<long>(random()), -61 - static_cast<Bits>(random() % 6)), bits);
    };
    Net net;
    std::vector<Signal> sources;
    for (std::uint32_t i = 0; i < 3; ++i) {
        net.inputs.push_back({fmt::format("u{}", i), static_cast<Bits>(random() % 14)});
        sources.push_back({Signal::Kind::input, i});
    }
    for (std::uint32_t i = 0; i < neurons; ++i) sources.push_back({Signal::Kind::neuron, i});
    const auto form = [&] {
        Form sum = Rational(number() + scaled(number(), -bits));
        for (const Signal source : sources) {
            if (random() % 8 != 0) sum.terms.push_back({source, number()});
        }
        sum.normalise();
        return sum;
    };
    for (std::uint32_t i = 0; i < lets; ++i) {
        net.lets.push_back({fmt::format("l{}", i), form()});
        if (i % 2 == 1) sources.push_back({Signal::Kind::let, i});
    }
    for (std::uint32_t i = 0; i < neurons; ++i)
        net.neurons.push_back({fmt::format("x{}", i), form()});
    return net;
}

std::size_t kernel_rows(const Datapath& datapath, Cpu cpu = Cpu::cortex_m0) {
    return c::StateLayout(datapath, "net", {cpu}).kernels.formats.size();
}

}  // namespace

TEST_CASE("emitted C steps as the Datapath does") {
    std::mt19937_64 random(1);
    const Net beaver = machine_net(five_state_beaver);
    const Net odd_names = read_net_text(
        "satlin 1\ninput \"*/ int\"\nlet s = x/2\nstatus' = sat(s + \"*/ int\"/4)\nx' = sat(1 - "
        "status)\n"
        "inputs' = sat(x)\ncarried0' = sat(inputs)\nUINT32_MAX' = sat(x)\nnet0_INPUTS' = "
        "sat(x)\nSATLIN_HALTED' = sat(x)",
        "net");
    std::vector<Datapath> datapaths{
        lower(make_plan(odd_names, {.cells = 30})),
        lower(make_plan(machine_net("1RB1LB_1LA0LC_1RZ1LD_1RD0RA"))),
        lower(make_plan(beaver, {.cells = 9})),
        lower(make_plan(beaver, {.cells = 100}), Layout::flat),
        lower(make_plan(compiled("1RB3RB---3LA1RA_2LA3RA4LB0LB0LA", "1234012344321"))),
        lower(make_plan(compiled("1RA1RA_1LA1RZ", std::string(67, '1') + "01"), {.cells = 96})),
        lower(make_plan(compiled("1RB1LB_1LA1RZ", "1011", {Method::real_time}))),
        lower(make_plan(compiled("1RB1LB_1LA1RZ", "", {.lines = true}))),
        lower(
            make_plan(compiled("1RB1LB_1LA1RZ", "", {.method = Method::two_level, .lines = true}))),
    };
    for (int trial = 0; trial < 24; ++trial) {
        Net net =
            random_net(random, {.denominator = trial % 2 == 0 ? 8 : 1 << 20, .input_bits = trial});
        if (trial % 8 == 0) net.lets[0].form.terms.at(0).weight += scaled(1, -70);
        datapaths.push_back(lower(trial % 3 == 0 ? make_plan(net, {.cells = 20})
                                                 : truncating_plan(net, 4 * trial)));
        if (trial < 6)
            datapaths.push_back(lower(make_plan(mutated(random, beaver), {.cells = 40})));
    }
    const CForm form = GENERATE(CForm::fastest, CForm::sums);
    // The random nets have no graph, so once is enough for them.
    if (form == CForm::sums)
        std::erase_if(datapaths, [](const Datapath& d) { return !d.plan->graph; });
    const std::vector<Call*> calls = build(datapaths, form);
    std::vector<std::uint32_t> statuses;
    for (std::size_t i = 0; i < datapaths.size(); ++i) {
        CAPTURE(i);
        statuses.push_back(require_same_as_datapath(datapaths[i], calls[i], random));
        require_same_in_bursts(datapaths[i], calls[i], random);
    }
    if (form == CForm::sums) return;
    CHECK_THAT(emit_c(datapaths[2], "net")[1].text, Catch::Contains("goto node1;"));
    CHECK(statuses[1] == halted);
    CHECK(statuses[2] == out_of_space);

    const std::uint64_t too_high = 2;
    calls[0](init, 0, 0, nullptr);
    CHECK(calls[0](take_tick, 0, 0, &too_high) == bad_input);
}

TEST_CASE("the kernels of dense layers in C step as the Datapath does") {
    std::mt19937_64 random(2);
    std::vector<Datapath> datapaths;
    for (std::uint32_t trial = 0; trial < 24; ++trial) {
        const bool has_lets = trial % 3 == 2;
        const Bits bits = has_lets ? 4 + trial / 3 : 4 + 2 * trial;
        Plan plan = truncating_plan(dense_net(random, 14 + trial % 5, has_lets ? 3 : 0, bits),
                                    has_lets ? 12 : 3 + random() % 54);
        for (NeuronPlan& neuron : plan.neurons) {
            if (random() % 4 == 0) neuron.fraction_bits = random() % (neuron.fraction_bits + 1);
        }
        datapaths.push_back(lower(std::move(plan)));
    }
    const std::vector<Call*> calls = build(datapaths, CForm::fastest);
    int in_kernels = 0;
    for (std::size_t i = 0; i < datapaths.size(); ++i) {
        CAPTURE(i);
        in_kernels += kernel_rows(datapaths[i], cpu_for(i)) > 0 ? 1 : 0;
        require_same_as_datapath(datapaths[i], calls[i], random);
    }
    CHECK(in_kernels >= 20);
}

TEST_CASE("a delay line in a ring steps as the Datapath does, from any start") {
    std::string text = "satlin 1\ninput u\nd0' = sat(u/4 + y/2)\n", sum = "1/2";
    for (int i = 1; i < 18; ++i) {
        text += fmt::format("d{0}' = sat(d{1})\ninit d{0} = {0}/32\n", i, i - 1);
        sum += fmt::format(" {} {}*d{}/4096", i % 2 == 0 ? '+' : '-', 37 * i, i);
    }
    const Net net = read_net_text(text + "y' = sat(" + sum + ")\noutput y", "f");
    std::vector<Datapath> datapaths;
    for (const Bits bits : {9, 16, 30, 24}) datapaths.push_back(lower(truncating_plan(net, bits)));
    const std::vector<Call*> calls = build(datapaths, CForm::fastest);
    std::mt19937_64 random(4);
    for (std::size_t i = 0; i < datapaths.size(); ++i) {
        CHECK_THAT(emit_c(datapaths[i], "net")[0].text, Catch::Contains("} line0;"));
        CHECK(require_same_as_datapath(datapaths[i], calls[i], random) == running);
    }
}

TEST_CASE("higher-order C equals the Datapath, in words and in arrays") {
    std::mt19937_64 random(8);
    std::vector<Datapath> datapaths;
    for (const Bits bits : {3, 13, 31, 32, 100}) {
        for (int i = 0; i < 6; ++i) {
            const Net net = random_higher_order_net(random, {.lets = 4, .neurons = 3});
            const Budget budget{.cells = static_cast<std::uint64_t>(bits), .error = 0};
            datapaths.push_back(lower(i < 4 ? truncating_plan(net, bits) : make_plan(net, budget)));
        }
    }
    for (const std::string step : {"1/8", "2^-70"}) {
        const std::string text =
            fmt::format("satlin 1\nx' = sat(x - x/x*{0})\ninit x = 3*{0}", step);
        datapaths.push_back(
            lower(make_plan(read_net_text(text, "f"), {.cells = step == "1/8" ? 8 : 80})));
    }
    const std::vector<Call*> calls = build(datapaths, CForm::fastest);
    std::set<std::uint32_t> ends;
    for (std::size_t i = 0; i < datapaths.size(); ++i) {
        CAPTURE(i, write_net_text(datapaths[i].net()));
        ends.insert(require_same_as_datapath(datapaths[i], calls[i], random));
    }
    CHECK(ends == std::set<std::uint32_t>{running, out_of_space, zero_denominator});
}

TEST_CASE("clamps, curves and rounded products in C equal the Datapath, at any width") {
    std::mt19937_64 random(9);
    std::vector<Datapath> datapaths;
    for (const Bits bits : {4, 15, 24, 33, 48}) {
        for (const Cell cell : {Cell::relu, Cell::tanh, Cell::gru, Cell::lstm}) {
            const GraphShape shape{
                .cell = cell, .units = 3, .softmax = cell == Cell::gru, .bits = bits};
            datapaths.push_back(lower(random_graph_plan(shape, bits)));
        }
    }
    for (const Bits bits : {7, 30, 70}) {
        Plan plan =
            truncating_plan(random_higher_order_net(random, {.lets = 8, .neurons = 3}), bits);
        for (std::size_t i = 0; i < plan.net.lets.size(); ++i) {
            Operation& operation = plan.net.lets[i].operation;
            if (operation == Operation::sum && i % 2 == 1) operation = Operation::clamp;
            if (operation == Operation::quotient) operation = Operation::product;
            if (operation == Operation::product || operation == Operation::clamp)
                plan.lets[i] = {bits, LowBits::truncated};
        }
        datapaths.push_back(lower(std::move(plan)));
    }
    const std::vector<Call*> calls = build(datapaths, CForm::fastest);
    for (std::size_t i = 0; i < datapaths.size(); ++i) {
        CAPTURE(i);
        CHECK(require_same_as_datapath(datapaths[i], calls[i], random) == running);
    }
}

TEST_CASE("gates have a kernel in C, and a product that nothing reads changes no kernel") {
    CHECK(kernel_rows(lower(random_graph_plan({.cell = Cell::lstm, .units = 16}, 1))) >= 64);
    std::mt19937_64 random(3);
    Net net = dense_net(random, 16, 3, 12);
    const std::size_t rows = kernel_rows(lower(truncating_plan(net, 20)));
    CHECK(rows >= 16);
    Form operands = let_signal(2);
    operands.terms.push_back({let_signal(2), 1});
    net.lets.push_back({"unread", operands, Operation::product});
    CHECK(kernel_rows(lower(truncating_plan(net, 20))) == rows);
}
