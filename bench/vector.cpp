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

double cpu_seconds() {
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

}  // namespace

int main(int argc, char** argv) {
    const unsigned most = argc > 1 ? std::stoul(argv[1]) : 18;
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
        const double host_ended = cpu_seconds();
        ExactEngine exact(run.compiled.net);
        exact.run(for_ever);
        const double exact_ended = cpu_seconds();

        const Integer& models = run.end.registers.front();
        if (models != formula.models() || exact.state() != run.engine->state()) {
            fmt::print("the net is wrong for {} variables\n", variables);
            return 1;
        }
        fmt::print("{:9} {:>8} {:8} {:8} {:8} {:10} {:8.3f} {:8.3f}\n", variables, models.get_str(),
                   run.compiled.net.neurons.size(), run.end.steps, run.engine->ticks(),
                   run.compiled.bits, host_ended - began, exact_ended - host_ended);
        std::fflush(stdout);
    }
}
