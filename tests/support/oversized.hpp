#pragma once

#include <fmt/core.h>

#include <functional>

#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/scratch_dir.hpp"

namespace satlin::testing {

/// A file that is past one of the stated limits.
struct Oversized {
    std::string limit;
    std::string file;
    std::function<std::string()> text;
    /// The command, which the file follows.
    std::vector<std::string> arguments{"analyze"};
    /// If not 0, the file goes on with zeros to this size.
    std::uintmax_t size = 0;

    void write_in(const std::filesystem::path& folder) const {
        write_file(folder / file, text());
        if (size != 0) std::filesystem::resize_file(folder / file, size);
    }

    /// Runs the command with a cap on its address space.
    ProcessResult run_in(const std::filesystem::path& folder, std::size_t megabytes = 512) const {
        std::vector<std::string> words{fmt::format("--as={}", megabytes << 20),
                                       satlin_tool().program};
        words.insert(words.end(), arguments.begin(), arguments.end());
        words.push_back(file);
        return run_process({"prlimit", "util-linux"}, words, {folder});
    }
};

/// Each line has its number in place of {0}.
inline std::string numbered_lines(std::size_t count, std::string_view line) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i) text += fmt::format(fmt::runtime(line), i);
    return text;
}

inline std::vector<Oversized> oversized_files() {
    const auto text = [](const std::string& whole) { return [whole] { return whole; }; };
    const auto net = [&](const std::string& body) { return text("satlin 1\n" + body); };
    const auto lines = [](const std::string& head, std::size_t count, std::string_view line) {
        return [=] { return head + numbered_lines(count, line); };
    };
    const auto filled = [](const std::string& head, std::size_t count, char filler) {
        return [=] { return head + std::string(count, filler); };
    };
    const std::vector<std::string> run{"run"};
    const std::vector<std::string> on_signal{"run", source_dir() / "examples/stack_top.net", "-o",
                                             "out.csv", "--signal"};
    constexpr std::uintmax_t gigabyte = 1 << 30;
    return {
        {"A net file's size", "f.net", net(""), run, gigabyte},
        {"A YAML file's size", "f.yaml", filled("table:\n#", 9 << 20, '-')},
        {"An ONNX file's size", "f.onnx", text(""), {"analyze"}, 4 * gigabyte},
        {"A signal's row", "f.csv", filled("D,V\n", 17 << 20, '1'), on_signal},
        {"Parentheses", "f.net", filled("satlin 1\nx' = sat", 1'000'000, '(')},
        {"Nesting in JSON", "f.json", filled("", 1'000'000, '[')},
        {"Nesting in YAML", "f.yaml", filled("table: ", 1'000'000, '[')},
        {"A number's length", "f.net",
         filled("satlin 1\nx' = sat(x)\ninit x = 0.", 17'000'000, '1')},
        {"An exponent", "f.net", net("x' = sat(x*1e-999999999)")},
        {"All numbers together", "f.net", lines("satlin 1\n", 10'000, "x{0}' = sat(2^99999)\n")},
        {"Neurons in equations", "f.net", lines("satlin 1\n", 2'000'001, "x{0}'=sat(0)\n")},
        {"Neurons in JSON", "f.json",
         [] {
             return R"({"satlin": 1, "neurons": [)" +
                    numbered_lines(2'000'000, R"({{"name":"{0}"}},)") + R"({"name":"last"}]})";
         }},
        {"A machine's rules", "f.txt", lines("", 1'000'001, "{0} _ 1 r 0\n")},
        {"A filter's sections", "f.sos", lines("", 1'000'000, "1,0,0,1,0,0\n")},
        {"A value's bits", "f.net", net("p' = sat(p*p)\ninit p = 1/2"), run},
        {"A dense value's bits", "f.net", net("p' = sat(p*p)\nq' = sat(1 - p)\ninit p = 1/2"), run},
        {"A register's bits in hardware",
         "f.net",
         net("x' = sat(x/2 + 1/4)"),
         {"emit", "--to", "verilog", "-o", "rtl", "--cells", "2^30"}},
    };
}

}  // namespace satlin::testing
