#include "satlin/real/real_net.hpp"

#include <algorithm>
#include <random>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

using Symbols = std::vector<std::uint8_t>;

/// For a sequence that is cheapest to make a whole prefix at a time.
SymbolStream::Source in_doubling_prefixes(std::function<Symbols(std::size_t count)> make) {
    return [make = std::move(make), known = Symbols()](std::size_t index) mutable {
        if (index >= known.size()) known = make(std::max<std::size_t>(64, 2 * index));
        return known[index];
    };
}

Symbols spelled_word(const std::string& text, std::uint32_t symbols) {
    Symbols word;
    for (const char character : text) {
        const std::optional<std::uint8_t> symbol = spelled_symbol(character, symbols);
        if (!symbol) throw InputError("a period's symbols must be below {}", symbols);
        word.push_back(*symbol);
    }
    return word;
}

}  // namespace

struct SymbolStream::Shared {
    /// Null once it has ended.
    Source source;
    std::uint32_t symbols = 2;
    StreamOrigin origin;
    Symbols known;
};

SymbolStream::SymbolStream(Source source, std::uint32_t symbols, StreamOrigin origin)
    : shared_(std::make_shared<Shared>(Shared{std::move(source), symbols, std::move(origin)})) {
    if (symbols < 2 || symbols > max_stream_symbols) {
        throw InputError("a stream has from 2 to {} symbols", max_stream_symbols);
    }
}

std::size_t SymbolStream::available(std::size_t count) const {
    if (count > max_stream_bits) {
        throw LimitError("at most {} digits of a stream can be read", max_stream_bits);
    }
    auto& [source, symbols, origin, known] = *shared_;
    while (known.size() < count && source) {
        const std::optional<std::uint32_t> symbol = source(known.size());
        if (!symbol) {
            source = nullptr;
        } else if (*symbol < symbols) {
            known.push_back(static_cast<std::uint8_t>(*symbol));
        } else {
            throw InputError("a stream of {} symbols gave the symbol {}", symbols, *symbol);
        }
    }
    return std::min(count, known.size());
}

void SymbolStream::require(std::size_t count, std::string_view user) const {
    const std::size_t found = available(count);
    if (found == count) return;
    throw InputError("{} needs {} digit{}, but {} has only {}", user, count, count == 1 ? "" : "s",
                     origin().is_file ? origin().argument : "the stream", found);
}

std::uint32_t SymbolStream::at(std::size_t index) const {
    require(index + 1, "the run");
    return shared_->known[index];
}

std::uint32_t SymbolStream::symbols() const {
    return shared_->symbols;
}

const StreamOrigin& SymbolStream::origin() const {
    return shared_->origin;
}

SymbolStream sqrt_stream(const Integer& square, std::uint32_t symbols) {
    if (square < 0) throw InputError("a negative number has no square root");
    const auto make = [square, symbols](std::size_t count) {
        Integer unit;
        mpz_ui_pow_ui(unit.get_mpz_t(), symbols, count);
        // The added unit is a leading 1, which keeps the zeros after the point.
        const Integer digits = Integer(sqrt(square * unit * unit)) % unit + unit;
        return spelled_word(digits.get_str(static_cast<int>(symbols)).substr(1), symbols);
    };
    return SymbolStream(in_doubling_prefixes(make), symbols, {"sqrt", square.get_str()});
}

SymbolStream prime_stream(std::uint32_t symbols) {
    const auto sieve = [](std::size_t count) {
        Symbols is_prime(count, 1);
        is_prime[0] = 0;
        for (std::size_t n = 2; n * n <= count; ++n) {
            if (is_prime[n - 1] == 0) continue;
            for (std::size_t multiple = n * n; multiple <= count; multiple += n) {
                is_prime[multiple - 1] = 0;
            }
        }
        return is_prime;
    };
    return SymbolStream(in_doubling_prefixes(sieve), symbols, {"primes"});
}

SymbolStream random_stream(std::uint64_t seed, std::uint32_t symbols) {
    auto draw = [random = std::mt19937_64(seed), symbols](std::size_t /*index*/) mutable {
        return static_cast<std::uint32_t>(random() % symbols);
    };
    return SymbolStream(draw, symbols, {"random", std::to_string(seed)});
}

SymbolStream periodic_stream(const std::string& word, std::uint32_t symbols) {
    if (word.empty()) throw InputError("a period cannot be empty");
    auto repeat = [period = spelled_word(word, symbols)](std::size_t index) {
        return period[index % period.size()];
    };
    return SymbolStream(std::move(repeat), symbols, {"periodic", word});
}

SymbolStream finite_stream(Symbols word, std::uint32_t symbols, StreamOrigin origin) {
    auto look_up = [word = std::move(word)](std::size_t index) -> std::optional<std::uint32_t> {
        if (index >= word.size()) return std::nullopt;
        return word[index];
    };
    return SymbolStream(std::move(look_up), symbols, std::move(origin));
}

std::optional<std::uint8_t> spelled_symbol(char character, std::uint32_t symbols) {
    std::uint32_t symbol = symbols;
    if (character >= '0' && character <= '9') symbol = character - '0';
    if (character >= 'a' && character <= 'z') symbol = character - 'a' + 10;
    if (character >= 'A' && character <= 'Z') symbol = character - 'A' + 10;
    if (symbol >= symbols) return std::nullopt;
    return static_cast<std::uint8_t>(symbol);
}

}  // namespace satlin
