#pragma once

#include <filesystem>

#include "frontend/text/lexer.hpp"
#include "satlin/real/real_net.hpp"

namespace satlin {

/// A stream and its coding, as any file spells them.
struct StreamText {
    std::string kind;
    std::string argument;
    std::optional<std::uint32_t> base;
    /// The default is every digit of the base.
    std::vector<std::uint32_t> digits;

    bool has_code() const { return base || !digits.empty(); }
    /// `file` is the one that names the stream.
    RealWeight open(std::string name, const std::string& file) const;
};

/// KIND [ARGUMENT] [base B] [digits D...]
StreamText take_stream(Lexer& lexer);
std::string format_stream(const StreamText& stream);

/// How a file in `folder` would name the weight's stream. Throws InputError for a callback.
StreamText describe(const RealWeight& weight, const std::filesystem::path& folder);

/// The StreamOrigin::kind of `mixed_digits`.
inline constexpr std::string_view mixed_kind = "weight";

/// The digits of some real weights in turn, each in the fewest bits that hold any digit of its
/// base, highest first. It ends where one of them does.
SymbolStream mixed_digits(const std::vector<RealWeight>& weights);

/// A name, or digits as they are written.
std::string take_name_or_number(Lexer& lexer);

/// Throws the InputError of a reader that meets a real weight, but must return a rational net.
[[noreturn]] void refuse_real_weights();

}  // namespace satlin
