// The neurons' values at a sample of the run's ticks.

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "frontend/text/number_text.hpp"
#include "report/pictures.hpp"

namespace satlin::page {
namespace {

/// The rows of a picture. There are two or three times as many frames.
constexpr std::uint64_t most_rows = 256;
constexpr std::uint64_t fewest_rows = 12;
/// For all of a picture's rows: the values that are written, and the neurons and digits read.
constexpr std::uint64_t values_written = 100'000;
constexpr std::uint64_t values_read = 1'500'000;
constexpr std::uint64_t bits_read = 40'000'000;
/// A script's numbers hold such a fraction's parts exactly.
constexpr Bits most_exact_bits = 52;

/// "p/q", or a decimal near the value, a space and the value's fraction bits.
std::string value_text(const Rational& value) {
    const Bits bits = fraction_bits(value);
    if (bits <= most_exact_bits) return format_fraction(value);
    std::array<char, 48> nearby{};
    gmp_snprintf(nearby.data(), nearby.size(), "%.12Fg", mpf_class(value, 64).get_mpf_t());
    return fmt::format("{} {}", nearby.data(), bits);
}

/// A number stands for that many zeros.
json sparse_values(const State& values) {
    json list = json::array();
    std::size_t zeros = 0;
    for (const Rational& value : values) {
        if (value == 0) {
            ++zeros;
            continue;
        }
        if (zeros > 0) list.push_back(std::exchange(zeros, 0));
        list.push_back(value_text(value));
    }
    return list;
}

std::uint64_t affordable_rows(const Plan& plan, const State& last) {
    std::uint64_t bits = 1;
    std::uint64_t written = 1 + plan.net.inputs.size();
    for (const Rational& value : last) {
        bits += fraction_bits(value);
        // Without a tick graph, one state says little about how many zeros the others have.
        if (value != 0 || !plan.graph) ++written;
    }
    const std::uint64_t rows =
        std::min({values_written / written, values_read / (last.size() + 1), bits_read / bits});
    return std::clamp(rows, fewest_rows, most_rows);
}

/// A stride that is prime does not keep time with the short cycles of a run.
std::uint64_t prime_above(std::uint64_t number) {
    Integer prime = number;
    mpz_nextprime(prime.get_mpz_t(), prime.get_mpz_t());
    return prime.get_ui();
}

/// Which times to show. Pictures' rows fall on the ends of a machine's steps.
struct Sampling {
    Sampling(const Study& study, std::uint64_t rows) {
        const std::uint64_t length = study.recording.length;
        const CompiledMachine* machine = study.machine;
        const auto time_of = [&](std::uint64_t step) {
            return std::min(length, machine != nullptr ? machine->tick_after(step) : step);
        };
        const std::uint64_t steps = machine != nullptr ? machine->steps_at(length) : length;
        const std::uint64_t stride = steps <= 2 * rows ? 1 : prime_above(steps / rows);
        for (std::uint64_t step = 0; step < steps; step += stride) whole.push_back(time_of(step));
        if (time_of(steps) < length) whole.push_back(time_of(steps));
        whole.push_back(length);
        for (std::uint64_t step = 0; stride > 1 && step < rows; ++step)
            start.push_back(time_of(step));

        all.insert(whole.begin(), whole.end());
        all.insert(start.begin(), start.end());
        for (std::uint64_t time = 0; time < std::min(length, rows); ++time) all.insert(time);
        // These fill the gap between the first ticks and the first stride, on a log scale.
        const double factor = rows == most_rows ? 1.25 : 2;
        for (double time = 1; time < static_cast<double>(whole[whole.size() > 1 ? 1 : 0]);
             time = std::ceil(time * factor))
            all.insert(static_cast<std::uint64_t>(time));
    }

    std::vector<std::size_t> frames_of(const std::vector<std::uint64_t>& times) const {
        std::vector<std::size_t> frames(times.size());
        std::ranges::transform(times, frames.begin(), [&](std::uint64_t time) {
            return std::distance(all.begin(), all.find(time));
        });
        return frames;
    }

    /// Evenly over the run and, if that skips steps, each of the first.
    std::vector<std::uint64_t> whole;
    std::vector<std::uint64_t> start;
    std::set<std::uint64_t> all;
};

}  // namespace

Timeline timeline_section(const Study& study, Engine& engine) {
    const Sampling sampling(study, affordable_rows(study.plan, engine.state()));
    Timeline timeline;
    Pictures pictures(study);
    Playback playback(study.recording, engine);
    for (const std::uint64_t time : sampling.all) {
        playback.run_to(time);
        const State state = engine.state();
        Bits& bits = timeline.bits_in_use[engine.ticks()];
        for (const Rational& value : state) {
            if (value != 0) bits = std::max(bits, fraction_bits(value));
        }
        const std::string caption = pictures.add(timeline.frames.size(), state, engine.ticks());
        timeline.frames.push_back({{"time", time},
                                   {"tick", engine.ticks()},
                                   {"resets", playback.resets()},
                                   {"caption", caption},
                                   {"inputs", sparse_values(playback.inputs())},
                                   {"neurons", sparse_values(state)}});
    }
    const auto add_picture = [&](const std::string& title, const auto& times) {
        const std::vector<std::size_t> frames = sampling.frames_of(times);
        if (!frames.empty()) timeline.spans.push_back(frames);
        const json picture = pictures.draw(title, frames);
        if (!picture.is_null()) timeline.pictures.push_back(picture);
    };
    add_picture("Whole run", sampling.whole);
    add_picture("First steps", sampling.start);
    return timeline;
}

}  // namespace satlin::page
