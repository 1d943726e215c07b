#pragma once

#include "satlin/space/curve.hpp"
#include "source_options.hpp"

namespace satlin::cli {

/// Which words to measure a net's precision on.
class CurveRequest {
public:
    void declare(Options& options);

    /// Empty if no length was asked for. Throws InputError if the source takes no words.
    std::vector<CurvePoint> measure(const Loaded& loaded) const;

private:
    std::vector<std::size_t> lengths_;
    std::optional<std::uint64_t> longest_;
    std::optional<std::uint64_t> samples_;
    std::optional<std::uint64_t> seed_;
    std::optional<std::uint64_t> word_ticks_;
    std::optional<std::string> words_path_;
};

void report_curve(Report& report, const Loaded& loaded, const std::vector<CurvePoint>& curve);

}  // namespace satlin::cli
