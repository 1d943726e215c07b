// Every command on generated sources of three sizes, each ten times the last. An argument picks the
// rows whose titles contain it.

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <random>

#include "support/files.hpp"
#include "support/measure.hpp"
#include "support/paths.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;

namespace {

using Words = std::vector<std::string>;
using Random = std::mt19937_64;

constexpr std::chrono::seconds patience{60};

/// A Morphett program of four symbols that never halts.
std::string machine(Random& random, int states) {
    std::string text;
    for (int rule = 0; rule < 4 * states; ++rule) {
        text += fmt::format("{} {} {} {} {}\n", rule / 4, "_abc"[rule % 4], "_abc"[random() % 4],
                            "lr"[random() % 2], random() % states);
    }
    return text;
}

/// Each neuron reads the input and `reads` others, with weights of `unit` times -2 to 2.
std::string equations(Random& random, int neurons, int reads, std::string_view unit,
                      std::string_view input) {
    std::string text = fmt::format("satlin 1\ninput {}\noutput x0\n", input);
    for (int i = 0; i < neurons; ++i) {
        text += fmt::format("x{}' = sat({}*u", i, unit);
        for (int j = 0; j < reads; ++j) {
            text += fmt::format(" {} {}*{}*x{}", "+-"[random() % 2], 1 + random() % 2, unit,
                                reads == neurons ? j : random() % neurons);
        }
        text += ")\n";
    }
    return text;
}

std::string signal(Random& random, std::string_view column, int rows) {
    std::string text = fmt::format("{}\n", column);
    for (int i = 0; i < rows; ++i) text += fmt::format("{}\n", random() % 2);
    return text;
}

struct Family {
    std::string title;
    /// The file's name, which stands for SRC.
    std::string file;
    int least;
    std::function<std::string(Random&, int)> text;
    /// Those of every command but `compile`.
    Words options;
    /// Those of `run`.
    Words run_options;
};

std::vector<Family> families() {
    const Words on_signal{"--signal", "u.csv", "-o", "out.csv"};
    return {
        {"machine, states", "m.txt", 10, machine, {}, {"--ticks", "1000000"}},
        {"sorting machine, input symbols",
         "w.txt",
         300,
         [](Random& random, int length) {
             std::string text =
                 "0 a a r 0\n0 b b r 1\n1 b b r 1\n1 a b l 2\n2 b a l 3\n3 _ _ r 0\n"
                 "3 * * * 0\n0 _ _ * halt\n1 _ _ * halt\n;$INITIAL_TAPE: ";
             for (int i = 0; i < length; ++i) text += "ab"[random() % 2];
             return text + "\n";
         },
         {},
         {"--ticks", "1000000"}},
        {"Boolean net, neurons",
         "b.net",
         300,
         [](Random& random, int neurons) { return equations(random, neurons, 4, "1", "u"); },
         {},
         on_signal},
        {"sparse rounded net, neurons",
         "s.net",
         100,
         [](Random& random, int neurons) { return equations(random, neurons, 4, "1/9", "u:8"); },
         {"--error", "1e-3"},
         on_signal},
        {"dense rounded net, weights",
         "d.net",
         1000,
         [](Random& random, int weights) {
             const int neurons = static_cast<int>(std::sqrt(weights));
             return equations(random, neurons, neurons, fmt::format("1/{}", 2 * neurons + 1),
                              "u:8");
         },
         {"--error", "1e-3"},
         on_signal},
        {"exact growing net, neurons",
         "g.net",
         30,
         [](Random& random, int neurons) { return equations(random, neurons, 3, "1/4", "u"); },
         {"--ticks", "100"},
         on_signal},
        {"second-order net, neurons",
         "p.net",
         100,
         [](Random& random, int neurons) {
             std::string text = "satlin 1\ninput u\noutput x0\n";
             for (int i = 0; i < neurons; ++i) {
                 text += fmt::format("x{}' = sat(and(x{}*x{} + u/4 + 1/8, 1 - 2^-16))\n", i,
                                     random() % neurons, random() % neurons);
             }
             return text;
         },
         {},
         on_signal},
    };
}

/// Processor time, with the exit status if that is not 0.
std::string timed(const Words& arguments, const std::filesystem::path& folder) {
    ProcessResult result;
    const auto run = [&] {
        result = run_process(testing::satlin_tool(), arguments, {folder, patience});
    };
    const std::string time = fmt::format("{:.3f}", bench::child_seconds(run));
    if (result.timed_out) return ">" + time;
    return result.status == 0 ? time : fmt::format("{} ({})", time, result.status);
}

void sweep(const Family& family) {
    const std::vector<Words> commands{{"compile", "-o", "out.json"},
                                      {"analyze"},
                                      {"run"},
                                      {"check"},
                                      {"emit", "--to", "c", "-o", "c"},
                                      {"emit", "--to", "verilog", "-o", "rtl"},
                                      {"report", "-o", "page.html"}};
    for (int size = family.least; size <= 100 * family.least; size *= 10) {
        Random random(size);
        const ScratchDir folder;
        write_file(folder.path() / family.file, family.text(random, size));
        write_file(folder.path() / "u.csv", signal(random, "u", 1000));
        fmt::print("{:<32}{:>7}", family.title, size);
        for (Words arguments : commands) {
            const auto add = [&](const Words& more) {
                arguments.insert(arguments.end(), more.begin(), more.end());
            };
            add({family.file});
            if (arguments[0] != "compile") add(family.options);
            if (arguments[0] == "run") add(family.run_options);
            fmt::print("{:>12}", timed(arguments, folder.path()));
            std::fflush(stdout);
        }
        fmt::print("\n");
    }
}

}  // namespace

int main(int argc, char** argv) {
    fmt::print(
        "{:<39}{:>12}\n", "Processor seconds (exit status)",
        fmt::join(Words{"compile", "analyze", "run", "check", "emit c", "verilog", "report"}, ""));
    for (const Family& family : families()) {
        if (argc < 2 || family.title.find(argv[1]) != std::string::npos) sweep(family);
    }
}
