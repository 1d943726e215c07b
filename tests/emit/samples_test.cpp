// The one bound that satlin reports must hold of what the emitted C's calls on blocks give.

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "satlin/formats/text_file.hpp"
#include "support/command.hpp"
#include "support/compiled_c.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "support/testing.hpp"

namespace satlin::sample_tests {

using namespace satlin::testing;
using Reference = std::function<long double(long double)>;

constexpr int too_coarse = 2;
const std::string section = "0.2 0.4 0.2 1 -0.9 0.7\n";
const std::string clamped_gain =
    "satlin 1\ninput x\ny' = clamp(2.7*x, -3000000.3, 3000000.7)\noutput y\n";

Reference section_in_long_doubles() {
    return [first = 0.0L, second = 0.0L](long double x) mutable {
        const long double y = 0.2L * x + first;
        first = 0.4L * x + 0.9L * y + second;
        second = 0.2L * x - 0.7L * y;
        return y;
    };
}

/// The input that drives the section furthest, and then noise of every size.
std::vector<long double> hard_input(long double peak) {
    std::vector<long double> input(100);
    const Reference impulse = section_in_long_doubles();
    for (int t = 0; t < 100; ++t) input[t] = std::copysign(peak, impulse(t == 0 ? 1 : 0));
    std::ranges::reverse(input);
    std::mt19937 random(1);
    std::uniform_real_distribution<long double> noise(-peak, peak);
    for (int t = 0; t < 2000; ++t) input.push_back(std::ldexp(noise(random), -t / 100));
    return input;
}

struct Trial {
    Trial(const std::string& file, const std::string& text, std::vector<std::string> options) {
        write_file(dir.path() / file, text);
        options.insert(options.begin(), {"analyze", dir.path() / file});
        bound = command_json(options)["error_bound"];
        options.front() = "emit";
        options.insert(options.end(), {"--to", "c", "--name", "net", "-o", dir.path()});
        const auto emitted = command_json(options);
        CHECK(emitted["error_bound"] == bound);
        for (const auto& path : emitted["files"]) {
            const std::filesystem::path name = path.get<std::string>();
            files.push_back({name.filename(), read_text_file(name)});
        }
    }

    /// Finds the largest error of the outputs that were not reported, and counts the others.
    template <typename Sample>
    void run(const Reference& reference, const std::vector<long double>& input) {
        CompiledC code(files, std::nullopt);
        code.outputs = 1;
        worst = reported = 0;
        for (const long double value : input) {
            const auto sample = static_cast<Sample>(value);
            std::vector<Sample> out;
            const int status = code.process(std::span(&sample, 1), out, 1);
            const long double error = std::abs(out.at(0) - reference(sample));
            REQUIRE((status == 0 || status == too_coarse));
            if (status == 0) worst = std::max(worst, error);
            if (status != 0) ++reported;
        }
        CHECK(worst <= bound);
    }

    ScratchDir dir;
    std::vector<EmittedFile> files;
    double bound = 0;
    long double worst = 0;
    int reported = 0;
};

TEST_CASE("the bound covers the rounding of outputs to floats") {
    // The design rounds nothing, so floats give all of the error.
    Trial wide("gain.fir", "0.75\n", {"--input-bits", "24", "--error", "2^-26"});
    CHECK(wide.bound == 0x1p-26);
    for (const long double peak : {0.625L, 1.0L}) {
        std::vector<long double> input = hard_input(peak);
        for (long double& value : input) value = std::ldexp(std::round(std::ldexp(value, 24)), -24);
        wide.run<float>([](long double x) { return 0.75L * x; }, input);
        CHECK(wide.worst == wide.bound);
        // From 1/2 on, floats are 2^-24 apart.
        CHECK(wide.reported == std::ranges::count_if(input, [](long double x) {
                  return std::abs(0.75L * x) >= 0.5L;
              }));
    }

    Trial filter("f.sos", section, {"--error", "2^-23"});
    filter.run<float>(section_in_long_doubles(), hard_input(1));
    CHECK(filter.bound <= 0x1p-23);
    CHECK(filter.reported < 1000);
}

TEST_CASE("an output that its type cannot hold within the bound is reported") {
    Trial gain("gain.eq", clamped_gain,
               {"--input-range", "-8388608:8388607", "--input-bits", "0", "--error", "0.01"});
    const Reference reference = [](long double x) {
        return std::clamp(2.7L * x, -3000000.3L, 3000000.7L);
    };
    std::vector<long double> input = hard_input(8388607);
    for (long double& value : input) value = std::round(value);
    gain.run<float>(reference, input);
    CHECK(gain.bound <= 0.01);
    CHECK((gain.reported > 100 && gain.reported < 1700));
    gain.run<std::int16_t>(reference, hard_input(10000));
    CHECK(gain.reported > 1000);
}

TEST_CASE("the bound covers the rounding of outputs to 16 bits, unless the error forbids it") {
    using Words = std::vector<std::string>;
    Words options = GENERATE(Words{"--input-bits", "0"}, Words{"--error", "1"},
                             Words{"--input-bits", "0", "--error", "0.25"});
    const bool has_room = options.back() != "0.25";
    options.emplace_back("--input-range=-32768:32767");
    Trial filter("f.sos", section, options);
    filter.run<std::int16_t>(section_in_long_doubles(), hard_input(8000));
    CHECK((filter.reported == 0) == has_room);
    CHECK((filter.worst > 0.49) == has_room);
}

TEST_CASE("an exact output that is always between two integers is reported") {
    Trial halves("halves.eq", "satlin 1\ninput x\ny' = clamp(x + 0.5, -0.5, 65535.5)\noutput y\n",
                 {"--input-range", "-65536:65536", "--input-bits", "0", "--error", "0"});
    halves.run<std::int16_t>([](long double x) { return x + 0.5L; }, {0, 1, 2, 3, 1000});
    CHECK(halves.reported == 5);
}

TEST_CASE("constant time is refused where 16-bit outputs would need the compiler's library") {
    const ScratchDir dir;
    write_file(dir.path() / "gain.eq",
               "satlin 1\ninput x\ny' = clamp(2.7*x, -30000.3, 30000.7)\noutput y\n");
    const ProcessResult result =
        command({"emit", dir.path() / "gain.eq", "--input-range", "-32768:32767", "--input-bits",
                 "0", "--error", "1", "--to", "c", "--constant-time", "-o", dir.path() / "c"});
    CHECK(result.status != 0);
    CHECK_THAT(result.output, Catch::Contains("converts them to 16-bit samples"));
}

}  // namespace satlin::sample_tests
