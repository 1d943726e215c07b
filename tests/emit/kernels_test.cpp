#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <set>

#include "ir/input_grid.hpp"
#include "satlin/compilation.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/command.hpp"
#include "support/compiled_c.hpp"
#include "support/files.hpp"
#include "support/random_graph.hpp"
#include "support/scratch_dir.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace satlin::testing;

namespace {

enum BlockStatus { all_well = 0, saturated = 2, clamped = 3, past_horizon = 5 };

struct Subject {
    Datapath datapath;
    ModelPorts ports;
};

Subject filter_of(const std::string& suffix, const std::string& text, const Settings& settings) {
    const ScratchDir dir;
    write_file(dir.path() / ("f" + suffix), text);
    Compilation model(dir.path() / ("f" + suffix), settings);
    return {model.datapath(), model.ports()};
}

Subject pcm_filter(const std::string& suffix, const std::string& text) {
    Settings settings;
    settings.error = 1;
    settings.input_range = {{-32768, 32767}};
    settings.input_bits = 0;
    return filter_of(suffix, text, settings);
}

Subject cells_of(Cell cell, Bits bits) {
    const Datapath datapath = lower(random_graph_plan({.cell = cell, .units = 9, .bits = bits}, 5));
    ModelPorts ports = plain_ports(datapath.net());
    ports.fits_doubles = true;
    ports.has_declared_grid = false;
    return {datapath, ports};
}

std::string loud_taps(int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += fmt::format("{:.9f}\n", std::sin(i + 1.0) / 3 + 0.1);
    return text;
}

const std::string two_sections =
    "0.0004166 0.0008332 0.0004166 1 -1.479674 0.555822\n1 2 1 1 -1.700964 0.7885\n";

/// What the calls on blocks must give, from the host's engine and exact arithmetic.
class Oracle {
public:
    explicit Oracle(const Subject& subject)
        : plan_(*subject.datapath.plan), ports_(subject.ports), engine_(plan_) {}

    /// Noise, runs at either end of the range, and in later blocks all that a type can hold.
    template <typename Sample>
    std::vector<Sample> samples(std::size_t rows, bool misbehaves) {
        std::vector<Sample> all;
        for (std::size_t i = 0; i < rows * ports_.inputs.size(); ++i) {
            const std::size_t input = i % ports_.inputs.size();
            const auto [first, last] = input_grid(plan_.net.inputs[input], plan_.input_range);
            if (random_() % 8 == 0) mood_ = random_() % 4;
            const std::int64_t code =
                mood_ == 0   ? first
                : mood_ == 1 ? last
                             : first + static_cast<std::int64_t>(random_() % (last - first + 1));
            const double value = ports_.inputs[input].to_user(scaled(code, -bits(input))).get_d();
            const bool is_odd = misbehaves && random_() % 3 == 0;
            if constexpr (std::is_same_v<Sample, float>) {
                using Limits = std::numeric_limits<float>;
                const double step = scaled(ports_.inputs[input].scale, -bits(input)).get_d();
                const std::vector<double> odd{Limits::quiet_NaN(),
                                              -Limits::quiet_NaN(),
                                              Limits::infinity(),
                                              -Limits::infinity(),
                                              Limits::max(),
                                              Limits::denorm_min(),
                                              -0.0,
                                              -1e-30,
                                              value + step / 2,
                                              value - step / 2,
                                              value + step / 3,
                                              3 * value};
                all.push_back(static_cast<float>(is_odd ? odd[random_() % odd.size()] : value));
            } else if constexpr (std::is_same_v<Sample, std::int16_t>) {
                all.push_back(static_cast<std::int16_t>(value));
            } else {
                all.push_back(is_odd ? last + 1 : code);
            }
        }
        return all;
    }

    template <typename Sample>
    int process(const std::vector<Sample>& in, std::vector<Sample>& out) {
        status_ = all_well;
        State row;
        for (const Sample sample : in) {
            row.push_back(scaled(code_of(sample, row.size()), -bits(row.size())));
            if (row.size() < ports_.inputs.size()) continue;
            engine_.set_inputs(std::exchange(row, {}));
            engine_.run(1);
            for (std::size_t i = 0; i < ports_.outputs.size(); ++i)
                out.push_back(output<Sample>(i));
        }
        return status_;
    }

private:
    Bits bits(std::size_t input) const { return plan_.net.inputs[input].fraction_bits; }

    template <typename Sample>
    Integer code_of(Sample sample, std::size_t input) {
        const auto [first, last] = input_grid(plan_.net.inputs[input], plan_.input_range);
        const auto value = static_cast<double>(sample);
        Rational place = std::isnan(value) ? 0 : std::clamp(value, -1e30, 1e30);
        if (!std::is_same_v<Sample, std::uint64_t>)
            place = scaled(ports_.inputs[input].to_net(place), bits(input));
        Integer code = std::clamp<Integer>(floor(place + ratio(1, 2)), first, last);
        const Range range = input_range_of(plan_.net.inputs[input], plan_.input_range);
        if (std::isnan(value) || !range.contains(scaled(place, -bits(input))) ||
            (ports_.has_declared_grid && place != code))
            status_ = clamped;
        return code;
    }

    template <typename Sample>
    Sample output(std::size_t i) {
        const std::size_t neuron = plan_.net.outputs[i];
        const Rational value = ports_.outputs[i].to_user(engine_.value(neuron));
        if constexpr (std::is_same_v<Sample, float>) {
            return static_cast<float>(value.get_d());
        } else if constexpr (std::is_same_v<Sample, std::int16_t>) {
            const std::int64_t whole = floor(value + ratio(1, 2)).get_si();
            if (whole != static_cast<std::int16_t>(whole))
                status_ = std::max<int>(status_, saturated);
            return static_cast<std::int16_t>(std::clamp<std::int64_t>(whole, -32768, 32767));
        } else {
            return scaled(engine_.value(neuron), plan_.neurons[neuron].fraction_bits)
                .get_num()
                .get_ui();
        }
    }

    const Plan& plan_;
    const ModelPorts& ports_;
    HostEngine engine_;
    std::mt19937_64 random_{1};
    std::uint64_t mood_ = 2;
    int status_ = all_well;
};

/// The calls take turns on one state. Returns their statuses, with -1 for any that was wrong.
std::set<int> statuses_of(const Subject& subject, CompiledC& code) {
    Oracle oracle(subject);
    std::set<int> statuses;
    const auto compare = [&]<typename Sample>(Sample, std::size_t rows, bool misbehaves) {
        const std::vector<Sample> in = oracle.samples<Sample>(rows, misbehaves);
        std::vector<Sample> expected, found;
        code.outputs = rows * subject.ports.outputs.size();
        const int status = oracle.process(in, expected);
        const bool is_right =
            code.process(std::span(in), found, rows) == status && found == expected;
        statuses.insert(is_right ? status : -1);
    };
    for (const std::size_t rows : {1, 0, 2, 61, 7, 40}) {
        if (subject.ports.inputs[0].offset == -32768) compare(std::int16_t{}, rows, false);
        compare(float{}, rows, rows > 5);
        compare(std::uint64_t{}, rows, rows == 7);
    }
    return statuses;
}

std::vector<EmittedFile> files_for(const Subject& subject, Cpu cpu, bool constant_time = false) {
    return emit_c(subject.datapath, "net",
                  {.cpu = cpu, .constant_time = constant_time, .ports = &subject.ports});
}

/// `kernels` has a word that the C must hold for a Cortex-M4, and one for a Cortex-M0.
void check_every_cpu(const Subject& subject, std::pair<const char*, const char*> kernels) {
    for (const Cpu cpu : {Cpu::generic, Cpu::cortex_m0, Cpu::cortex_m4, Cpu::rv32}) {
        const std::vector<EmittedFile> files = files_for(subject, cpu);
        const bool is_arm = cpu == Cpu::cortex_m0 || cpu == Cpu::cortex_m4;
        CAPTURE(to_string(cpu), kernels.first);
        if (is_arm)
            CHECK(files[1].text.find(cpu == Cpu::cortex_m4 ? kernels.first : kernels.second) !=
                  std::string::npos);
        for (const std::optional<Cpu> core : {std::optional<Cpu>(), std::optional(cpu)}) {
            if (core && !is_arm) continue;
            CAPTURE(core.has_value());
            CompiledC code(files, core);
            const std::set<int> statuses = statuses_of(subject, code);
            CHECK(!statuses.contains(-1));
            CHECK((statuses.contains(all_well) && statuses.contains(clamped)));
        }
    }
}

}  // namespace

TEST_CASE("every core's C gives the host's bits for filters on 16-bit samples") {
    check_every_cpu(pcm_filter(".sos", two_sections), {"SATLIN_DIRECT", "satlin_mac"});
    check_every_cpu(
        pcm_filter(".ss",
                   "A = [0.9 0.31 0; -0.31 0.9 0; 0 0 -0.7]\nB = [1; 0.3; 1]\nC = [0.11 0.07 0.9]"),
        {"SATLIN_COUPLED", "satlin_mac"});
    check_every_cpu(pcm_filter(".fir", loud_taps(22)), {"SATLIN_WORDS", "SATLIN_QUADS"});
}

TEST_CASE("every core's C gives the host's bits for filters on floats") {
    check_every_cpu(filter_of(".tf", "0.1 0.3 0.3 0.1\n1 -0.58 0.42 -0.056\n", {}),
                    {"satlin_sum", "satlin_mac"});
    Settings fine;
    fine.error = scaled(1, -38);
    check_every_cpu(filter_of(".sos", two_sections, fine), {"satlin_mac64", "satlin_"});
    fine.error = scaled(1, -34);
    check_every_cpu(filter_of(".fir", loud_taps(5), fine), {"satlin_read64", "satlin_read64"});
}

TEST_CASE("every core's C gives the host's bits for gated cells") {
    check_every_cpu(cells_of(Cell::lstm, 15), {"SATLIN_PAIRS", "SATLIN_QUADS"});
    check_every_cpu(cells_of(Cell::relu, 22), {"SATLIN_WORDS", "satlin_weigh"});
}

TEST_CASE("a block of a model with one result gives its last row, and stops at the last of all") {
    Subject subject = cells_of(Cell::relu, 22);
    subject.ports.one_result = true;
    subject.ports.steps = 9;
    const Cpu cpu = GENERATE(Cpu::cortex_m0, Cpu::cortex_m4);
    const std::vector<EmittedFile> files = files_for(subject, cpu);
    CHECK_THAT(files[1].text, Catch::Contains("if (is_last)"));
    CompiledC code(files, std::nullopt);
    code.outputs = subject.ports.outputs.size();
    Oracle oracle(subject);
    std::vector<float> in, expected, found;
    for (const std::size_t rows : {1, 5, 3}) {
        in = oracle.samples<float>(rows, false);
        oracle.process(in, expected);
        found.clear();
        CHECK(code.process(std::span<const float>(in), found, rows) == all_well);
        CHECK(std::ranges::equal(found, std::span(expected).last(code.outputs)));
    }
    CHECK(code.process(std::span<const float>(in), found, 1) == past_horizon);
}

TEST_CASE("the comparison of C with the host sees a wrong weight, and saturated outputs") {
    const Subject subject = pcm_filter(".fir", loud_taps(22));
    std::vector<EmittedFile> files = files_for(subject, Cpu::generic);
    CompiledC right(files_for(subject, Cpu::rv32), Cpu::rv32);
    CHECK(statuses_of(subject, right) == std::set<int>{all_well, saturated, clamped});
    std::string& text = files[1].text;
    text.insert(text.find(", {", text.find("rows[] = {")) + 3, "1 + ");
    CompiledC wrong(files, std::nullopt);
    CHECK(statuses_of(subject, wrong).contains(-1));
}

TEST_CASE("C in constant time takes the same instructions for any data") {
    const Cpu cpu = GENERATE(Cpu::cortex_m0, Cpu::cortex_m4);
    const auto counts_of = [&](const Subject& subject, bool constant_time) {
        CompiledC code(files_for(subject, cpu, constant_time), cpu);
        CHECK(!statuses_of(subject, code).contains(-1));
        Oracle oracle(subject);
        std::set<std::uint64_t> counts;
        const auto count = [&]<typename Sample>(Sample) {
            const std::vector<Sample> in = oracle.samples<Sample>(3, true);
            std::vector<Sample> out;
            code.instructions = code.outputs = 0;
            code.process(std::span(in), out, 3);
            counts.insert(code.instructions);
        };
        for (int block = 0; block < 40; ++block)
            subject.ports.inputs[0].offset == -32768 ? count(std::int16_t{})
                                                     : count(std::uint64_t{});
        return counts.size();
    };
    CHECK(counts_of(pcm_filter(".fir", loud_taps(22)), true) == 1);
    CHECK(counts_of(cells_of(Cell::gru, 15), true) == 1);
    if (cpu != Cpu::cortex_m0) return;
    CHECK(counts_of(cells_of(Cell::relu, 22), true) == 1);
    CHECK(counts_of(cells_of(Cell::relu, 22), false) > 1);
    CHECK_THROWS_AS(files_for(cells_of(Cell::gru, 24), cpu, true), UnmetError);
}

TEST_CASE("a large layer of wide numbers gets a table on every core") {
    const Datapath datapath =
        lower(random_graph_plan({.cell = Cell::relu, .units = 30, .bits = 30}, 5));
    for (const Cpu cpu : {Cpu::cortex_m0, Cpu::rv32}) {
        CAPTURE(to_string(cpu));
        // Only the two rows of the output layer, which comes last, may be written out.
        const std::string text = emit_c(datapath, "net", {cpu})[1].text;
        const std::size_t outputs = text.find(" y0_ =");
        REQUIRE(outputs != text.npos);
        CHECK(text.find("satlin_mac") > outputs);
    }
}

TEST_CASE("emit says what C takes on its core, and its header leads with that") {
    const ScratchDir dir;
    write_file(dir.path() / "f.sos", two_sections);
    const auto emit = [&](const std::string& cpu) {
        return command_json(
            {"emit", dir.path() / "f.sos", "--to", "c", "--cpu", cpu, "-o", dir.path() / cpu});
    };
    const auto slow = emit("cortex-m0"), quick = emit("cortex-m4");
    CHECK(quick["cpu"] == "cortex-m4");
    CHECK(quick["instructions_per_step"] < slow["instructions_per_step"]);
    CHECK(quick["flash_bytes"] > 0);
    CHECK(quick["ram_bytes"] > 0);
    const std::string header = read_text_file(dir.path() / "cortex-m4/f_model.h");
    for (const char* part : {"f_process_f32(", "Guarantee: ", "Memory: ", "Time: ", "an estimate",
                             "Command: satlin emit"})
        CHECK(header.find(part) < header.find("#ifndef"));
    CHECK_THAT(read_text_file(dir.path() / "cortex-m4/f.h"), !Catch::Contains("tail_digit"));
    CHECK_THROWS_AS(cpu_named("m4"), InputError);
}
