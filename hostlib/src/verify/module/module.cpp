#include "verify/module/module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <random>

#include "satlin/formats/text_file.hpp"
#include "support/scratch_dir.hpp"
#include "support/tools.hpp"
#include "verify/module/bench.hpp"
#include "verify/module/trace.hpp"

namespace satlin {
namespace {

using checking::Circuit;
using checking::shown;

constexpr std::uint64_t default_words = 16;
constexpr std::uint64_t max_module_clocks = 1 << 16;
/// A random run ends with the first word after either of these.
constexpr std::uint64_t tested_words = 512;
constexpr std::uint64_t tested_clocks = 4096;
/// A word that has not come in this many clocks may never come.
constexpr std::uint64_t patience = 64;
/// Clocks count from the end of the first reset, and the checker answers a clock late.
constexpr std::uint64_t extra_frames = 2;
/// Each try at a limit on waits at least doubles the last one's.
constexpr int wait_tries = 5;
/// Tails deeper than this make Yosys slow.
constexpr std::uint64_t slow_capacity = 1024;

/// Merging equal gates across the unrolled clocks pairs the two sides' arithmetic, whatever the
/// latency between them. Plain BMC would have to prove each multiplier by SAT.
constexpr std::string_view unroll_and_solve =
    "strash; frames -i -F {}; orpos; "
    "&get -n; &fraig -y -C 10; &put; iprove; write_cex -n bench.cex";

enum class Pace : std::uint8_t { steady, stalling };

/// The bench's inputs in each clock.
using Run = std::vector<std::string>;

/// What a random run has shown.
struct Trial {
    /// Set if it ends the check.
    std::optional<ModuleResult> result;
    /// The clock in which each word was taken.
    std::vector<std::uint64_t> word_clocks;
    std::uint64_t longest_wait = 0;
};

class ModuleCheck {
public:
    ModuleCheck(const Datapath& datapath, const CheckLimits& limits)
        : datapath_(datapath), limits_(limits) {}

    ModuleResult run(const verilog::UserModule& module, std::optional<std::uint64_t> clocks) {
        if (!checking::write_bench(datapath_, module, folder_.path(), limits_))
            return {out_of_time()};
        if (limits_.keep) limits_.keep("module.aig", read_bytes(folder_.path() / "bench.aig"));
        steady_input_ = place_of_input("steady");
        const Trial steady = try_at_random(Pace::steady, patience);
        if (steady.result) return *steady.result;
        const Trial stalling = try_at_random(Pace::stalling, 4 * steady.longest_wait + patience);
        if (stalling.result) return *stalling.result;

        const std::vector<std::uint64_t>& words = steady.word_clocks;
        // A net may have halted from the start.
        const std::uint64_t least = words.empty() ? 2 : words.front();
        const std::uint64_t enough = words.size() >= default_words
                                         ? words[default_words - 1]
                                         : 2 * (words.empty() ? least : words.back());
        if (clocks && *clocks < least)
            throw InputError("the module's first word needs `clocks={}` or more", least);
        const std::uint64_t wanted = clocks.value_or(std::min(enough, max_module_clocks));
        const std::uint64_t unstalled = prove(Pace::steady, least, wanted);
        // Each clock of free stalls costs far more.
        const std::uint64_t with_stalls = clocks.value_or(2 * least + 2);
        const std::uint64_t stalled =
            found_ ? 0 : prove(Pace::stalling, least, std::min(unstalled, with_stalls));
        const std::string tested =
            fmt::format("It gave {} right words in random runs with stalls and resets.",
                        words.size() + stalling.word_clocks.size());
        if (unstalled == 0 && !found_) {
            return {{Verdict::tested,
                     tested + " ABC proved nothing in its share of the time; it is slow where two "
                              "sides do their arithmetic in different ways."}};
        }
        const std::optional<std::uint64_t> wait =
            bound_waits(steady.longest_wait, unstalled, stalled);
        if (found_) return *found_;

        const auto ticks = std::ranges::upper_bound(words, unstalled) - words.begin();
        ModuleResult result{
            {Verdict::bounded,
             fmt::format(
                 "For all inputs in range, Yosys and ABC proved that '{}' offers only the "
                 "parallel array's words: for {} clocks from reset with no stalls, in "
                 "which a test got {} of them, {}. {} {}",
                 module.top(), unstalled, ticks,
                 stalled == 0
                     ? "but for none with stalls"
                     : fmt::format("and for {} clocks with any stalls and resets", stalled),
                 wait ? fmt::format(
                            "A wait for a word that begins in them lasts at most {} clocks.", *wait)
                      : "They did not prove that every word comes.",
                 tested),
             {},
             {{"clocks", stalled},
              {"clocks_without_stalls", unstalled},
              {"words_inside", checking::most_words_inside}}}};
        if (wait) result.conditions.emplace("longest_wait", *wait);
        return result;
    }

private:
    Circuit load() const { return {folder_.path() / "bench.aag", folder_.path() / "bench.map"}; }

    std::size_t place_of_input(std::string_view wanted, std::size_t wanted_bit = 0) const {
        std::ifstream map = open_input(folder_.path() / "bench.map");
        std::string kind, name;
        for (std::size_t place = 0, bit = 0; map >> kind >> place >> bit >> name;)
            if (kind == "input" && name == wanted && bit == wanted_bit) return place;
        throw LimitError("cannot read the graph that Yosys wrote");
    }

    /// The odds of a 1 change now and then, which gives long stalls and extreme words.
    std::string random_bits(std::size_t count, std::size_t clock) {
        constexpr std::array eighths{4U, 4U, 1U, 7U, 4U, 6U, 2U};
        std::string bits(count, '0');
        for (char& bit : bits)
            bit = random_() % 8 < eighths.at(clock / 48 % eighths.size()) ? '1' : '0';
        return bits;
    }

    /// Once a word is `late`, the inputs are held, so that a state which repeats proves a hang.
    /// A run that is given its `start` ends with the next word.
    Trial try_at_random(Pace pace, std::uint64_t late, const Run& start = {}) {
        report_progress("running the module at random");
        Circuit bench = load();
        bench.power_on(false);
        Trial trial;
        Run inputs;
        std::optional<Circuit> earlier;
        for (std::uint64_t waited = 0;; ++waited) {
            const bool is_given = inputs.size() < start.size();
            inputs.push_back(is_given        ? start[inputs.size()]
                             : waited > late ? std::string(bench.inputs(), '1')
                                             : random_bits(bench.inputs(), inputs.size()));
            inputs.back().at(steady_input_) = pace == Pace::steady ? '1' : '0';
            bench.step(inputs.back());
            if (inputs.size() == 1) continue;
            const bool has_word = shown(bench, "taken") != 0;
            const bool is_done = shown(bench, "stopped") != 0 && shown(bench, "owed") == 0;
            if (shown(bench, "fault") != 0 ||
                (earlier && !is_done && bench.has_state_of(*earlier) && !has_word))
                return {checking::report_run(datapath_, bench, inputs)};
            if (has_word) trial.word_clocks.push_back(inputs.size() - extra_frames);
            if (has_word || is_done) {
                trial.longest_wait = std::max(trial.longest_wait, std::exchange(waited, 0));
                earlier.reset();
                const bool is_enough = !start.empty() || trial.word_clocks.size() == tested_words ||
                                       inputs.size() > tested_clocks;
                if (is_enough && !is_given) return trial;
            }
            if (!is_given && waited > late && std::has_single_bit(waited - late)) earlier = bench;
            if (limits_.expired()) return {ModuleResult{out_of_time()}};
            if (waited < max_module_clocks) continue;
            return {ModuleResult{
                {Verdict::unknown,
                 fmt::format("After {} right words, the module gave none for {} clocks.",
                             trial.word_clocks.size(), waited)}}};
        }
    }

    /// Returns how many clocks were proved, as their number doubles from `least` up to `most`.
    std::uint64_t prove(Pace pace, std::uint64_t least, std::uint64_t most) {
        std::uint64_t proved = 0;
        while (proved < most && !limits_.expired()) {
            const std::uint64_t clocks = std::min(proved == 0 ? least : 2 * proved, most);
            report_progress(fmt::format("proving {} clocks of the module", clocks));
            const std::optional<Run> run = search(pace, clocks + extra_frames);
            if (!run) break;
            if (!run->empty()) {
                Circuit bench = load();
                found_ = checking::report_run(datapath_, bench, *run);
                break;
            }
            proved = clocks;
        }
        return proved;
    }

    /// A module that hangs offers no wrong word, so this proves a limit on each wait that begins in
    /// the proved clocks. A longer wait is followed to its end, since the latency is free.
    std::optional<std::uint64_t> bound_waits(std::uint64_t limit, std::uint64_t unstalled,
                                             std::uint64_t stalled) {
        for (const auto& [pace, clocks] :
             {std::pair(Pace::steady, unstalled), {Pace::stalling, stalled}}) {
            for (int tries = 0; clocks > 0; ++tries) {
                if (found_ || tries == wait_tries || limit >> checking::wait_limit_bits != 0)
                    return {};
                report_progress("proving that the module's words come");
                const std::optional<Run> run = search(pace, clocks + limit + extra_frames, limit);
                if (!run) return {};
                if (run->empty()) break;
                const Trial rest = try_at_random(pace, 0, *run);
                if (rest.result) found_ = rest.result;
                limit = std::max(2 * limit, rest.longest_wait);
            }
        }
        return limit;
    }

    /// A run that ends with a fault or, given a limit, with a longer wait. It is empty if there is
    /// none in so many frames, and absent if ABC cannot tell in its share of the time.
    std::optional<Run> search(Pace pace, std::uint64_t frames,
                              std::optional<std::uint64_t> limit = {}) {
        if (limits_.expired()) return {};
        std::vector<std::pair<std::size_t, char>> ties{
            {steady_input_, pace == Pace::steady ? '1' : '0'}};
        std::string script =
            fmt::format("read {}; logic; cof steady {}; ",
                        limit ? "late.aig; scleanup" : "bench.aig", ties[0].second);
        for (Bits bit = 0; limit && bit < checking::wait_limit_bits; ++bit) {
            ties.emplace_back(place_of_input("not_limit", bit),
                              (*limit >> bit) % 2 == 0 ? '1' : '0');
            script += fmt::format("cof not_limit[{}] {}; ", bit, ties.back().second);
        }
        std::optional<std::chrono::milliseconds> share = limits_.time_left();
        if (share) share = *share / 8 + std::chrono::milliseconds(1);
        const ProcessResult abc =
            run_process(tools::abc, {"-s", "-c", script + fmt::format(unroll_and_solve, frames)},
                        {folder_.path(), share});
        if (abc.output.find("UNSATISFIABLE") != std::string::npos) return Run{};
        if (abc.timed_out || abc.output.find("SATISFIABLE") == std::string::npos) return {};

        // ABC lists the unrolled graph's inputs in order, as NAME=BIT.
        Circuit bench = load();
        Run run;
        const std::string text = read_text_file(folder_.path() / "bench.cex");
        for (std::size_t at = 0; (at = text.find('=', at)) != std::string::npos;) {
            if (run.empty() || run.back().size() == bench.inputs()) run.emplace_back();
            run.back() += text[++at];
        }
        bench.power_on(false);
        for (std::size_t i = 0; i < run.size() && run.size() == frames; ++i) {
            for (const auto& [place, level] : ties) run[i].at(place) = level;
            bench.step(run[i]);
            if (bench.value(limit ? "late" : "wrong") == 0) continue;
            run.resize(i + 1);
            return run;
        }
        throw LimitError("yosys-abc reported a fault in the module, but its run does not show one");
    }

    const Datapath& datapath_;
    const CheckLimits& limits_;
    ScratchDir folder_;
    std::size_t steady_input_ = 0;
    std::mt19937_64 random_;
    std::optional<ModuleResult> found_;
};

}  // namespace

ModuleResult check_module(const Datapath& datapath, const verilog::UserModule& module,
                          const CheckLimits& limits, std::optional<std::uint64_t> clocks) {
    if (clocks > max_module_clocks)
        throw InputError("`clocks` can be at most {}", max_module_clocks);
    if (std::ranges::any_of(datapath.tails,
                            [](const Tail& tail) { return tail.capacity > slow_capacity; }))
        note("every cell of a stack becomes gates in this check; `cells` sets how many there are");
    return limits.expired() ? ModuleResult{out_of_time()}
                            : ModuleCheck(datapath, limits).run(module, clocks);
}

}  // namespace satlin
