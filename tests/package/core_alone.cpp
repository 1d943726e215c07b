// Runs a filter with all of satlin::core linked in, and nothing else of satlin.

#include <cmath>

#include "satlin/model/filter.hpp"
#include "satlin/model/runner.hpp"

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    satlin::ModelRunner lowpass(satlin::load_filter(argv[1]));
    const std::vector<double> step(1000, 0.5);
    std::vector<double> response(step.size());
    lowpass.process(step, response);
    return std::abs(response.back() - 0.5) < 1e-3 ? 0 : 1;
}
