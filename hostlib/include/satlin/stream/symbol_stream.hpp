#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "satlin/support/numbers.hpp"

namespace satlin {

/// No real weight is read to more bits than this.
inline constexpr Bits max_stream_bits = Bits{1} << 24;
/// As many as a file can spell with 0 to 9 and a to z.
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
    /// Is called with 0, 1, 2 and so on, once each, until it gives nothing.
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
/// These symbols, and then the end.
SymbolStream finite_stream(std::vector<std::uint8_t> word, std::uint32_t symbols = 2,
                           StreamOrigin origin = {});

/// The symbol that a character 0 to 9 or a to z, in either case, spells if it is below `symbols`.
std::optional<std::uint8_t> spelled_symbol(char character, std::uint32_t symbols);

}  // namespace satlin
