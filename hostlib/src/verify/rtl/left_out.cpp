#include "verify/rtl/left_out.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <sstream>

namespace satlin::checking {
namespace {

using Tokens = std::vector<std::string_view>;

bool is_among(std::string_view token, std::initializer_list<std::string_view> list) {
    return std::ranges::find(list, token) != list.end();
}

/// A comment that some tools obey.
bool is_pragma(std::string_view comment) {
    std::string text(comment);
    for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    const std::array words{"translate_o", "translate off", "synthesis_o",
                           "full_case",   "parallel_case", "read_comments_as_hdl"};
    return std::ranges::any_of(words, [&](auto word) { return text.find(word) != text.npos; });
}

std::size_t token_length(std::string_view text) {
    const auto through = [&](std::string_view end) {
        return std::min(text.find(end, 2), text.size() - end.size()) + end.size();
    };
    const auto while_so = [&](const auto& holds) -> std::size_t {
        return std::find_if_not(text.begin() + 1, text.end(), holds) - text.begin();
    };
    const auto is_letter = [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '$';
    };
    if (text.starts_with("//")) return through("\n");
    if (text.starts_with("/*")) return through("*/");
    if (text[0] == '\\') return while_so([](unsigned char c) { return std::isspace(c) == 0; });
    if (text[0] == '`' || is_letter(text[0])) return while_so(is_letter);
    if (text[0] == '"') {
        std::size_t at = 1;
        while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
        return std::min(at + 1, text.size());
    }
    for (const std::string_view sign : {"===", "!==", "==?", "!=?", "==", "!=", "<=", ">="}) {
        if (text.starts_with(sign)) return sign.size();
    }
    return 1;
}

/// Without white space, plain comments, and the assertions that are as in the `own` text.
Tokens tokens_of(std::string_view text, std::string_view own = {}) {
    constexpr std::string_view opens = "`ifdef FORMAL\n", closes = "`endif\n";
    own.remove_prefix(std::min(own.find(opens), own.size()));
    const std::string_view assertions = own.substr(0, own.find(closes) + closes.size());
    Tokens tokens;
    while (!text.empty()) {
        if (!assertions.empty() && text.starts_with(assertions)) {
            text.remove_prefix(assertions.size());
            continue;
        }
        const std::string_view token = text.substr(0, token_length(text));
        text.remove_prefix(token.size());
        const bool is_comment = token.starts_with("//") || token.starts_with("/*");
        if (is_comment ? is_pragma(token) : std::isspace(static_cast<unsigned char>(token[0])) == 0)
            tokens.push_back(token);
    }
    return tokens;
}

/// What the tokens start with, if simulators or other tools may read it differently from Yosys.
std::optional<std::string> ambiguity(std::span<const std::string_view> rest) {
    const std::string_view token = rest[0];
    const auto at = [&](std::size_t k) { return k < rest.size() ? rest[k] : ""; };
    if (token.size() > 1 && token[0] == '/') return "a directive in a comment";
    if (token == "#" && (at(1) != "(" || !is_among(at(2), {".", "parameter", ")"})))
        return "a delay, or a parameter with no name";
    if (token == "@" && at(1) != "*" && at(2) != "*" &&
        (at(2) != "posedge" || at(3) != "i_clk" || at(4) != ")"))
        return "a sensitivity list other than * or posedge i_clk";
    if (token == "(" && at(1) == "*" && at(2) != ")") {
        const bool is_hint =
            is_among(at(2), {"keep", "no_rw_check", "ram_style", "rom_style", "use_dsp"});
        if (!is_hint || at(at(3) == "=" ? 5 : 3) != "*") return "an attribute";
    }
    if (is_among(token,
                 {"`default_nettype", "`timescale", "$clog2", "$signed", "$unsigned", "$bits"}))
        return {};
    if (token[0] == '`' || token[0] == '$' ||
        is_among(token, {"===", "!==", "==?", "!=?", "casex", "unique", "unique0", "priority",
                         "bind", "defparam", "specify", "final"}))
        return std::string(token);
    return {};
}

/// The first such thing in a file, with its line.
std::optional<std::string> first_ambiguity(std::string_view text, std::string_view own) {
    const Tokens tokens = tokens_of(text, own);
    bool is_clocked = false;
    std::int64_t depth = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const std::string_view token = tokens[i];
        if (token == "(") ++depth;
        if (token == ")") --depth;
        if (token == "posedge") is_clocked = true;
        if (is_among(token, {"always", "always_comb", "assign", "wire", "localparam", "initial",
                             "function", "endmodule"}))
            is_clocked = false;
        // In a simulator, a blocking assignment races with the other registers.
        const auto found = is_clocked && depth == 0 && token == "="
                               ? "a blocking assignment on a clock edge"
                               : ambiguity(std::span(tokens).subspan(i));
        if (!found) continue;
        const std::string_view before = text.substr(0, token.data() - text.data());
        return fmt::format("{} on line {}", *found, std::ranges::count(before, '\n') + 1);
    }
    return {};
}

/// A module that this file defines, though satlin writes it in another.
std::optional<std::string_view> second_module(const EmittedFile& file,
                                              std::span<const EmittedFile> own) {
    const Tokens tokens = tokens_of(file.text);
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
        if (!is_among(tokens[i], {"module", "macromodule"})) continue;
        std::string_view name =
            tokens[i + (is_among(tokens[i + 1], {"automatic", "static"}) ? 2 : 1)];
        if (name.starts_with('\\')) name.remove_prefix(1);
        const std::string home = fmt::format("{}.sv", name);
        if (home != file.name && find_file(own, home) != nullptr) return name;
    }
    return {};
}

/// The opening comment has the guarantee's text, which `own` files lack, so it is not compared.
std::string_view without_title(std::string_view text) {
    while (text.starts_with("// ") && !is_pragma(text.substr(0, token_length(text))))
        text.remove_prefix(token_length(text));
    return text;
}

/// Whether a folded array has the memories and the parameters of the `own` one.
bool has_sizes_of(const std::string& array, const std::string& own) {
    std::istringstream lines(own);
    for (std::string line; std::getline(lines >> std::ws, line);) {
        const bool is_memory = line.starts_with("logic") && line.ends_with("];");
        const bool is_parameter = line[0] == '.' && line[1] >= 'A' && line[1] <= 'Z';
        if ((is_memory || is_parameter) && array.find(line) == array.npos) return false;
    }
    return true;
}

}  // namespace

const EmittedFile* find_file(std::span<const EmittedFile> files, const std::string& name) {
    const auto found = std::ranges::find(files, name, &EmittedFile::name);
    return found == files.end() ? nullptr : &*found;
}

std::map<std::string, std::string> left_out(std::span<const EmittedFile> own,
                                            std::span<const EmittedFile> files,
                                            const std::set<std::string>& were_read) {
    constexpr std::string_view shape = "_shape.json";
    std::map<std::string, std::string> why;
    for (const EmittedFile& file : own) {
        if (find_file(files, file.name) == nullptr) why[file.name] = "is missing";
        if (!file.name.ends_with(shape)) continue;
        const std::string array = file.name.substr(0, file.name.size() - shape.size()) + ".sv";
        const EmittedFile *theirs = find_file(files, array), *ours = find_file(own, array);
        if (theirs != nullptr && ours != nullptr && !has_sizes_of(theirs->text, ours->text))
            why[file.name] = "gives other sizes than " + array;
    }
    for (const EmittedFile& file : files) {
        // The proof itself reads these.
        if (file.name.ends_with(".weights") || file.name.ends_with(shape)) continue;
        const EmittedFile* emitted = find_file(own, file.name);
        const std::string_view text = emitted != nullptr ? emitted->text : std::string_view();
        if (emitted != nullptr && without_title(file.text) == without_title(text)) continue;
        if (were_read.contains(file.name)) {
            if (const std::optional<std::string> found = first_ambiguity(file.text, text))
                why[file.name] =
                    fmt::format("has {}, which other tools may not read as Yosys does", *found);
        } else if (emitted != nullptr) {
            why[file.name] = "is not used by the core, and is not as satlin writes it";
        }
        if (!file.name.ends_with(".sv") && !file.name.ends_with(".v")) continue;
        if (const std::optional<std::string_view> module = second_module(file, own))
            why[file.name] = fmt::format("defines the module {} a second time", *module);
    }
    return why;
}

}  // namespace satlin::checking
