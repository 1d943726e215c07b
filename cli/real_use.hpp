#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "satlin/support/numbers.hpp"

namespace satlin {
class RealNet;
}

namespace satlin::cli {

class Report;

/// What a command and a source with real weights tell each other. How far the weights are read
/// depends on what the net is wanted for.
struct RealUse {
    /// Set by `compile`, which can write the streams themselves.
    bool may_stay_unread = false;
    /// Set by `run --signal`.
    std::optional<std::string> signal;

    /// If they did stay unread. The loaded net is then empty.
    std::shared_ptr<const RealNet> unread;
    /// Once they are read: each weight's name and count of digits.
    std::vector<std::pair<std::string, std::size_t>> digits;
    /// What leaving the other digits out can do to an output, for this many ticks or for ever.
    Rational error;
    std::optional<std::uint64_t> ticks;

    bool is_read() const { return !digits.empty(); }
    /// As in "12 of mu, 9 of nu".
    std::string counts() const;
    /// What a reader of emitted code must know, given that rounding adds at most this error.
    std::string promise(const Rational& rounding) const;
    /// Reports the digits and the accuracy, given that rounding adds at most this error.
    void report(Report& report, const Rational& rounding) const;
};

}  // namespace satlin::cli
