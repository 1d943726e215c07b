#include "backend/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>
#include <unordered_set>
#include <utility>

#include "frontend/text/text.hpp"

namespace satlin {
namespace {

constexpr std::size_t max_identifier_length = 64;
constexpr std::size_t comment_columns = 100;

constexpr const char* c_words =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await "
    "co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum explicit export extern false float "
    "for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator "
    "or or_eq private protected public register reinterpret_cast requires restrict return short "
    "signed sizeof static static_assert static_cast struct switch template this thread_local throw "
    "true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void "
    "volatile while xor xor_eq "
    // What compilers and their basic headers define.
    "CHAR_BIT EOF I NULL assert errno i386 linux main memcmp memcpy memmove memset noreturn "
    "offsetof std stderr stdin stdout unix unreachable ";

constexpr const char* verilog_words =
    "accept_on alias always always_comb always_ff always_latch assign assume automatic before "
    "begin bind bins binsof bit buf bufif0 bufif1 byte casex casez cell chandle checker clocking "
    "cmos config constraint context cover covergroup coverpoint cross deassign defparam design "
    "disable dist edge end endcase endchecker endclass endclocking endconfig endfunction "
    "endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram endproperty "
    "endsequence endspecify endtable endtask event eventually expect extends final first_match "
    "force foreach forever fork forkjoin function generate genvar global highz0 highz1 iff ifnone "
    "ignore_bins illegal_bins implements implies import incdir include initial inout input inside "
    "instance integer interconnect interface intersect join join_any join_none large let liblist "
    "library local localparam logic longint macromodule mailbox matches medium modport module nand "
    "negedge nettype nexttime nmos nor noshowcancelled notif0 notif1 null output package packed "
    "parameter pmos posedge primitive priority process program property pull0 pull1 pulldown "
    "pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randomize randsequence "
    "rcmos real realtime ref reg reject_on release repeat rnmos rpmos rtran rtranif0 rtranif1 "
    "s_always s_eventually s_nexttime s_until s_until_with scalared semaphore sequence shortint "
    "shortreal showcancelled small soft solve specify specparam string strong strong0 strong1 "
    "super supply0 supply1 sync_accept_on sync_reject_on table tagged task throughout time "
    "timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type unique "
    "unique0 until until_with untyped use uwire var vectored wait wait_order wand weak weak0 weak1 "
    "wildcard wire with within wor wreal xnor";

bool is_reserved(const std::string& word) {
    static const std::unordered_set<std::string> words = [] {
        std::istringstream list(std::string(c_words) + verilog_words);
        return std::unordered_set<std::string>(std::istream_iterator<std::string>(list), {});
    }();
    // The endings of the types and macros in <stdint.h>.
    constexpr std::array endings{"_t", "_MAX", "_MIN", "_WIDTH", "8_C", "16_C", "32_C", "64_C"};
    return words.contains(word) ||
           std::ranges::any_of(endings, [&](const char* end) { return word.ends_with(end); });
}

bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Letters and digits stay, bytes outside ASCII turn to hex, and the rest only separates them.
std::string stem_of(std::string_view text) {
    std::string stem;
    bool gap = false;
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (stem.size() >= max_identifier_length) break;
        if (byte < 0x80 && !is_letter(c) && !is_digit(c)) {
            gap = !stem.empty();
            continue;
        }
        if (std::exchange(gap, false)) stem += '_';
        stem += byte < 0x80 ? std::string(1, c) : fmt::format("{:02x}", byte);
    }
    return stem.empty() || is_digit(stem.front()) ? "n" + stem : stem;
}

/// Whether a synthesis or lint tool would read a comment that starts like this as an order.
bool is_directive(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
    std::string start(text.substr(0, 16));
    for (char& c : start) c = is_letter(c) ? static_cast<char>(c | 0x20) : c;
    constexpr std::array tools{"altera", "ambit",    "cadence",   "exemplar",
                               "pragma", "synopsys", "synthesis", "verilator"};
    return std::ranges::any_of(tools, [&](const char* tool) { return start.starts_with(tool); });
}

}  // namespace

Identifiers::Identifiers(std::initializer_list<std::string_view> taken) {
    for (const std::string_view name : taken) taken_.emplace(name, 1);
}

std::string Identifiers::claim(std::string_view text) {
    std::string stem = stem_of(text);
    const auto [entry, is_new] = taken_.emplace(stem, 1);
    if (is_new && !is_reserved(stem)) return stem;
    for (std::size_t& number = entry->second;;) {
        std::string name = fmt::format("{}_{}", stem, ++number);
        if (taken_.emplace(name, 1).second) return name;
    }
}

SignalNames::SignalNames(const Net& net, Identifiers& identifiers) {
    // Outputs choose first, since users' code depends on their names.
    neurons.resize(net.neurons.size());
    const auto name = [&](std::size_t i) {
        if (neurons[i].empty()) neurons[i] = identifiers.claim(net.neurons[i].name);
    };
    for (const std::size_t output : net.outputs) name(output);
    for (const Input& input : net.inputs) inputs.push_back(identifiers.claim(input.name));
    for (std::size_t i = 0; i < neurons.size(); ++i) name(i);
    for (const Let& let : net.lets) lets.push_back(identifiers.claim(let.name));
}

const std::string& SignalNames::operator[](Signal signal) const {
    if (signal.kind == Signal::Kind::input) return inputs.at(signal.index);
    return (signal.kind == Signal::Kind::neuron ? neurons : lets).at(signal.index);
}

std::string comment_text(std::string_view text) {
    std::string safe = is_directive(text) ? "- " : "";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        const char last = safe.empty() ? ' ' : safe.back();
        // Comment marks are split, and so are trigraphs, one of which is a backslash.
        if ((last == '*' && c == '/') || (last == '/' && c == '*') || (last == '?' && c == '?')) {
            safe += ' ';
        }
        const bool is_plain = byte >= ' ' && byte <= '~' && c != '\\';
        safe += is_plain ? std::string(1, c) : fmt::format("\\x{:02x}", byte);
    }
    return safe;
}

std::string comment_lines(std::string_view text, std::string_view indent) {
    std::string lines;
    std::string lead = fmt::format("{}// ", indent);
    for (bool first = true; first || !text.empty(); first = false) {
        const std::size_t room = comment_columns - std::min(lead.size(), comment_columns / 2);
        std::size_t end = text.size();
        if (end > room) end = std::min(text.substr(0, room + 1).rfind(' '), room);
        lines += lead + comment_text(text.substr(0, end)) + '\n';
        text.remove_prefix(end);
        if (text.starts_with(' ')) text.remove_prefix(1);
        if (first) lead += "    ";
    }
    return lines;
}

}  // namespace satlin
