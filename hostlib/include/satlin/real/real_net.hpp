#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "satlin/net/net.hpp"
#include "satlin/support/numbers.hpp"

namespace satlin {

/// No real weight is read to more bits than this.
inline constexpr Bits max_stream_bits = Bits{1} << 24;
/// A file spells a stream's symbols with 0 to 9 and a to z.
inline constexpr std::uint32_t max_stream_symbols = 36;

/// Where a stream comes from, as a file says it: `sqrt` and `2`. A callback has no kind.
struct StreamOrigin {
    std::string kind;
    std::string argument;
    /// Whether the argument is a path.
    bool is_file = false;
};

/// A sequence of symbols 0, 1, ..., which may end. It is read on demand, and copies share what has
/// been read, so they belong to one thread.
class SymbolStream {
public:
    /// Gives the symbol at an index. It is called with 0, 1, 2 and so on, once each, until it gives
    /// nothing.
    using Source = std::function<std::optional<std::uint32_t>(std::size_t index)>;

    explicit SymbolStream(Source source, std::uint32_t symbols = 2, StreamOrigin origin = {});

    /// Reads on to `count` symbols, and returns how many of those there are.
    std::size_t available(std::size_t count) const;
    /// Throws InputError unless there are `count`. The message starts "`user` needs".
    void require(std::size_t count, std::string_view user) const;
    /// Counts from 0. Throws InputError past the end.
    std::uint32_t at(std::size_t index) const;

    std::uint32_t symbols() const;
    const StreamOrigin& origin() const;

private:
    struct Shared;
    std::shared_ptr<Shared> shared_;
};

/// The digits after the point of the square root of a whole number, in base `symbols`.
SymbolStream sqrt_stream(const Integer& square, std::uint32_t symbols = 2);
/// The nth symbol, counting from 1, is 1 if n is prime and otherwise 0.
SymbolStream prime_stream(std::uint32_t symbols = 2);
/// The outputs of std::mt19937_64 modulo `symbols`, which are the same on every computer.
SymbolStream random_stream(std::uint64_t seed, std::uint32_t symbols = 2);
/// A word of the characters 0 to 9 and a to z, over and over.
SymbolStream periodic_stream(const std::string& word, std::uint32_t symbols = 2);
/// A stream that ends after these symbols.
SymbolStream finite_stream(std::vector<std::uint8_t> word, std::uint32_t symbols = 2,
                           StreamOrigin origin = {});

/// The symbol that a character 0 to 9 or a to z, in either case, spells if it is below `symbols`.
std::optional<std::uint8_t> spelled_symbol(char character, std::uint32_t symbols);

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
    /// The first digits, as a number. A stream that is too short is padded with the symbol 0.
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
    /// Whether the net has an AND, or divides by something other than a constant. One tick can then
    /// turn a small change of a weight into a large change of a neuron.
    bool has_jumps() const;

private:
    Net outline_;
    std::vector<RealWeight> weights_;
    std::vector<std::optional<std::size_t>> weight_at_;
};

/// The longest word whose digit lies within `max_stream_bits`.
inline constexpr std::size_t max_recognised_length = 22;

/// A set of words of 0s and 1s.
struct Language {
    /// The characteristic sequence: a symbol for each word, in the order of `word_number`.
    SymbolStream members;
    /// Nothing is known of longer words.
    std::optional<std::size_t> longest;

    /// Looks the word up, with no net. Throws InputError if it is beyond the table.
    bool contains(std::string_view word) const;
    /// Throws InputError unless the table has the words numbered up to `words`.
    void require_words(std::size_t words) const;
};

/// Numbers the words by length and then by value, from 1 for the empty word. In binary the number
/// is a 1 followed by the word. Throws InputError for other characters, and LimitError past
/// `max_recognised_length`.
std::size_t word_number(std::string_view word);
std::string numbered_word(std::size_t number);
/// The length of the word that has this number.
std::size_t word_length(std::size_t number);
/// The number of the last word of this length. Throws LimitError as `word_number` does.
std::size_t words_up_to(std::size_t length);

}  // namespace satlin
