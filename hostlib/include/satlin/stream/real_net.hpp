#pragma once

#include "satlin/net/net.hpp"
#include "satlin/stream/symbol_stream.hpp"

namespace satlin {

/// How a stream is written as a number: symbol s is the digit `digits[s]` in `base`.
struct DigitCode {
    std::uint32_t base = 2;
    std::vector<std::uint32_t> digits{0, 1};

    bool operator==(const DigitCode&) const = default;
};

/// The Cantor codings of Balcazar et al., their delta_3 and delta_4.
inline const DigitCode cantor_base_3{3, {0, 2}};
inline const DigitCode cantor_base_4{4, {1, 3}};

/// The number 0.d1 d2 ... in [0, 1].
struct RealWeight {
    std::string name;
    SymbolStream stream;
    DigitCode code;

    /// Throws InputError unless the code has a distinct digit below its base for each symbol.
    void validate() const;
    /// The first digits, as a number. Any that the stream lacks are taken to be its first symbol's.
    Rational padded_prefix(std::size_t count) const;
    /// The most that the digits after the first `count` can add.
    Rational tail(std::size_t count) const;
    /// A number that is exact in binary, from the prefix up to the prefix plus the tail: the prefix
    /// itself if that is. Throws InputError if the stream is too short.
    Rational truncated(std::size_t count) const;
};

/// How many digits are read of each real weight.
using DigitCounts = std::vector<std::size_t>;

/// A net some of whose constants are real. It cannot be run until their digits are read:
///
///     NetBuilder net;
///     const Signal mu = net.let("mu", 0), x = net.neuron("x");
///     net.update(x, sat(net.product(mu, x) + ratio(1, 4)));
///     const RealNet real(std::move(net).build(), {{"mu", sqrt_stream(2)}});
class RealNet {
public:
    /// Each weight takes the place of the let that has its name, which must be just 0.
    RealNet(Net outline, std::vector<RealWeight> weights);

    const std::vector<RealWeight>& weights() const { return weights_; }
    /// The names and the wiring, with 0 where each real weight goes. It is not for running.
    const Net& outline() const { return outline_; }
    /// The real weight that a let of the outline stands for, if any.
    std::optional<std::size_t> weight_at(std::size_t let) const { return weight_at_.at(let); }

    /// The net with each weight `truncated`. Constants are folded, so that `mu*x` is a plain weight
    /// on x. Its inputs and neurons are the outline's.
    Net truncated(const DigitCounts& counts) const;
    /// Whether that net is, because every product and quotient is by a constant and there is no
    /// AND.
    bool is_first_order() const;
    /// Whether it has an AND, or divides by something other than a constant.
    bool has_jumps() const;

private:
    Net outline_;
    std::vector<RealWeight> weights_;
    std::vector<std::optional<std::size_t>> weight_at_;
};

}  // namespace satlin
