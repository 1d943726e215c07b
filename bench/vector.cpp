// One vector net counts the models of random formulas, with three literals a clause and two clauses
// a variable. The argument is the most variables.

#include <fmt/core.h>

#include <ctime>

#include "satlin/engine/exact.hpp"
#include "satlin/vector/run.hpp"
#include "satlin/vector/text.hpp"
#include "support/formulas.hpp"
#include "support/paths.hpp"

using namespace satlin;

namespace {

constexpr unsigned most_for_exact = 14;

double cpu_seconds() {
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

std::string exact_time(const Net& net) {
    const double began = cpu_seconds();
    ExactEngine(net).run(for_ever);
    return fmt::format("{:.3f}", cpu_seconds() - began);
}

}  // namespace

int main(int argc, char** argv) {
    const unsigned most = argc > 1 ? std::stoul(argv[1]) : 20;
    const VectorProgram program =
        load_vector_file(testing::source_dir() / "examples/vector/count_models.vec").program;
    std::mt19937_64 random(1);
    fmt::print("{:>9} {:>8} {:>8} {:>8} {:>8} {:>10} {:>8} {:>8}\n", "variables", "models",
               "neurons", "steps", "ticks", "bits", "host s", "exact s");
    for (unsigned variables = 4; variables <= most; variables += 2) {
        const testing::Formula formula = testing::random_formula(variables, 2 * variables, random);
        // The host's time includes the attempts with shorter registers.
        const double began = cpu_seconds();
        const VectorRun run = run_vector(program, formula.encoded(), start_on_host);
        const double host_time = cpu_seconds() - began;
        const Integer& models = run.end.registers.front();
        if (models != formula.models()) {
            fmt::print("the net is wrong for {} variables\n", variables);
            return 1;
        }
        fmt::print("{:9} {:>8} {:8} {:8} {:8} {:10} {:8.3f} {:>8}\n", variables, models.get_str(),
                   run.compiled.net.neurons.size(), run.end.steps, run.engine->ticks(),
                   run.compiled.bits, host_time,
                   variables <= most_for_exact ? exact_time(run.compiled.net) : "");
        std::fflush(stdout);
    }
}
