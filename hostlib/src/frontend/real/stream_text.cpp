#include "frontend/real/stream_text.hpp"

#include <fmt/format.h>

#include <numeric>

#include "frontend/text/own_format.hpp"
#include "frontend/text/text.hpp"
#include "satlin/construct/translation.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/real_files.hpp"
#include "support/files.hpp"

namespace satlin {
namespace {

std::string lower_extension(const std::filesystem::path& path) {
    return lower_case(path.extension().string());
}

/// Whether some line starts with "real". This spares an ordinary net from being parsed twice.
bool may_declare_real(std::string_view text) {
    for (std::size_t at = text.find("real"); at != text.npos; at = text.find("real", at + 1)) {
        const std::size_t line = text.rfind('\n', at) + 1;
        if (split_words(text.substr(line, at - line)).empty()) return true;
        at = std::min(text.find('\n', at), text.size());
    }
    return false;
}

}  // namespace

RealWeight StreamText::open(std::string name, const std::string& file) const {
    DigitCode code{base.value_or(2), digits};
    if (digits.empty()) {
        if (code.base > max_stream_symbols) {
            throw InputError("a base above {} needs a list of digits", max_stream_symbols);
        }
        code.digits.resize(code.base);
        std::iota(code.digits.begin(), code.digits.end(), 0);
    }
    const auto symbols = static_cast<std::uint32_t>(code.digits.size());
    if (symbols < 2) throw InputError("a real weight needs at least two digits");
    RealWeight weight{
        std::move(name),
        open_stream(kind, argument, symbols, std::filesystem::path(file).parent_path()),
        std::move(code)};
    weight.validate();
    return weight;
}

SymbolStream mixed_digits(const std::vector<RealWeight>& weights) {
    std::vector<std::pair<RealWeight, std::uint32_t>> round;
    for (const RealWeight& weight : weights)
        for (std::uint32_t bit = index_bits(weight.code.base); bit-- > 0;)
            round.emplace_back(weight, bit);
    return SymbolStream(
        [round](std::size_t index) -> std::optional<std::uint32_t> {
            const auto& [weight, bit] = round[index % round.size()];
            const std::size_t place = index / round.size();
            if (weight.stream.available(place + 1) <= place) return std::nullopt;
            return weight.code.digits[weight.stream.at(place)] >> bit & 1;
        },
        2, {std::string(mixed_kind)});
}

std::string take_name_or_number(Lexer& lexer) {
    const bool is_number = lexer.peek().kind == Lexer::Kind::number;
    return is_number ? std::string(lexer.take().text) : lexer.take_name();
}

StreamText take_stream(Lexer& lexer) {
    const std::size_t start = lexer.peek().offset;
    if (!lexer.at_name()) lexer.fail_expected("a stream, such as file \"digits.txt\" or sqrt 2");
    StreamText stream{lexer.take_name()};
    if (stream.kind != "primes" && !lexer.at_end()) {
        const bool is_bracketed = lexer.take_if("(");
        stream.argument = take_name_or_number(lexer);
        if (is_bracketed) lexer.expect(")");
    }
    if (lexer.take_if("base")) stream.base = lexer.take_count();
    if (lexer.take_if("digits")) {
        do {
            stream.digits.push_back(lexer.take_count());
        } while (lexer.take_if(",") || !lexer.at_end());
    }
    if (!lexer.at_end()) {
        lexer.fail_expected("base, digits or the end of the line (a path goes in double quotes)");
    }
    lexer.blame(start);
    return stream;
}

std::string format_stream(const StreamText& stream) {
    std::string text = stream.kind;
    if (!stream.argument.empty()) {
        text += ' ';
        text += is_whole_number(stream.argument) ? stream.argument : format_name(stream.argument);
    }
    return fmt::format("{} base {} digits {}", text, stream.base.value_or(2),
                       fmt::join(stream.digits, " "));
}

StreamText describe(const RealWeight& weight, const std::filesystem::path& folder) {
    const auto& [kind, argument, is_file] = weight.stream.origin();
    if (kind.empty()) {
        throw InputError("the digits of '{}' come from a callback, so no file can name them",
                         weight.name);
    }
    return {kind,
            is_file ? std::filesystem::proximate(argument, folder.empty() ? "." : folder).string()
                    : argument,
            weight.code.base, weight.code.digits};
}

void refuse_real_weights() {
    throw InputError(
        "a net with real weights cannot be used here, or come through a pipe; compile it with "
        "`ticks` or `digits` for one that is rational");
}

std::optional<RealNet> read_if_real_net(std::string_view text, const std::string& file) {
    const std::string extension = lower_extension(file);
    std::optional<RealNet> net;
    if (extension == ".json" || (extension != ".net" && trimmed(text).starts_with('{'))) {
        if (text.find("\"reals\"") != text.npos) net = read_real_net_json(text, file);
    } else if ((extension == ".net" || own_format(text) == "1") && may_declare_real(text)) {
        net = read_real_net_text(text, file);
    }
    if (net && net->weights().empty()) net.reset();
    return net;
}

void save_net(const RealNet& net, const std::filesystem::path& path) {
    const std::string extension = lower_extension(path);
    if (extension == ".net") return write_file(path, write_net_text(net, path.parent_path()));
    if (extension == ".json") return write_file(path, write_net_json(net, path.parent_path()));
    throw InputError("{}: a net's file must end in .net or .json", path.string());
}

}  // namespace satlin
