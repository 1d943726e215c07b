// Certifies seeded random sources, and then alters each certificate and asks the verifier again.
// It first times the two commands on the corpus's models, if no FIRST_SEED is given.
// Usage: certificates [SOURCES [ALTERATIONS_OF_EACH [FIRST_SEED]]]

#include <fmt/core.h>

#include <ctime>

#include "support/certificate_trials.hpp"
#include "support/measure.hpp"
#include "support/paths.hpp"
#include "support/scratch_dir.hpp"

namespace {

void time_commands(const std::string& model, std::vector<std::string> options) {
    using namespace satlin;
    const std::filesystem::path file = testing::shared_dir() / "models" / model;
    if (!exists(file)) return fmt::print("{}: skipped, since the corpus is absent\n", model);
    const ScratchDir folder;
    const std::string proof = folder.path() / "proof.json";
    options.insert(options.begin(), {"check", file, "--certificate", proof});
    Tool tool = testing::satlin_tool();
    const double to_write = bench::child_seconds([&] { run_checked(tool, options); });
    tool.program += "-verify";
    const double to_verify = bench::child_seconds([&] { run_checked(tool, {proof}); });
    fmt::print("{}: check --certificate {:.2f} s, satlin-verify {:.2f} s\n", model, to_write,
               to_verify);
}

void time_corpus() {
    time_commands("ellip8_bandpass.sos", {});
    for (const char* model :
         {"digits_rnn32.onnx", "gated/digits_gru32.onnx", "gated/digits_lstm32.onnx"})
        time_commands(model, {"--error=0.01"});
    time_commands("gated/motions_lstm16_stable.onnx",
                  {"--error=0.01", "--input-bits=8",
                   "--input-range=-22.5:29.5,-28:25,-25.25:20,-19:35,-21.25:18.25,-24.75:14"});
}

}  // namespace

int main(int argc, char** argv) {
    using namespace satlin::testing;
    const std::uint64_t sources = argc > 1 ? std::stoul(argv[1]) : 120;
    const int alterations = argc > 2 ? std::stoi(argv[2]) : 6;
    const std::uint64_t first = argc > 3 ? std::stoul(argv[3]) : 0;
    if (argc <= 3) time_corpus();
    std::array<int, certificate_families.size()> proved{};
    std::array<int, certificate_families.size()> certified{};
    // By whether the claim is false, and whether it is accepted.
    std::array<std::array<int, 2>, 2> altered{};
    for (std::uint64_t seed = first; seed < first + sources; ++seed) {
        const std::size_t family = seed % proved.size();
        satlin::Json certificate;
        try {
            certificate = random_certificate(seed);
            if (certificate.is_null()) continue;
            ++certified[family];
        } catch (const satlin::Error& error) {
            fmt::print("seed {} ({}): {}\n", seed, certificate_families[family], error.what());
        }
        ++proved[family];
        std::mt19937_64 random(seed);
        for (int i = 0; i < alterations && !certificate.is_null(); ++i) {
            const auto [is_false, is_accepted] = alter(certificate, random);
            ++altered[is_false ? 1 : 0][is_accepted ? 1 : 0];
            if (is_false && is_accepted) fmt::print("seed {}: a false claim is accepted\n", seed);
        }
        std::fflush(stdout);
    }
    for (std::size_t family = 0; family < proved.size(); ++family) {
        fmt::print("{}: {} certified of {} with a proved bound\n", certificate_families[family],
                   certified[family], proved[family]);
    }
    fmt::print("altered, and shown false by a run: {} refused, {} accepted\n", altered[1][0],
               altered[1][1]);
    fmt::print("altered, and not shown false: {} refused, {} accepted; {:.0f} s of CPU\n",
               altered[0][0], altered[0][1], static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
    return altered[1][1] == 0 ? 0 : 1;
}
