#include <fmt/format.h>

#include <algorithm>

#include "backend/c/c.hpp"
#include "backend/c/layout.hpp"
#include "ir/datapath/step.hpp"
#include "ir/input_grid.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

using c::StateLayout;
using c::Variable;

constexpr std::string_view header_text = R"({lead}#ifndef SATLIN_{name}_H_
#define SATLIN_{name}_H_

#include "satlin_net.h"

#ifdef __cplusplus
extern "C" {{
#endif

enum {{ {name}_INPUTS = {input_count}, {name}_NEURONS = {neuron_count}, {name}_TAILS = {tail_count} }};

// An input or neuron with f fraction bits is its value times 2^f.
{inputs}typedef {input_type} {name}_input;

typedef struct {{
    satlin_status status;
    // The ticks taken since init.
    uint64_t ticks;
{members}}} {name}_state;

// Puts the net at tick 0. Call it first, and again to reset.
void {name}_init({name}_state *s);

// Takes one tick. `inputs` has {name}_INPUTS values, and may be NULL if that is 0.
satlin_status {name}_step({name}_state *s, const {name}_input *inputs);

// Takes up to `count` ticks with these inputs, and stops where `step` would.
satlin_status {name}_run({name}_state *s, const {name}_input *inputs, uint32_t count);

// 32 bits of a neuron, by its number, counting words from the lowest.
uint32_t {name}_word(const {name}_state *s, uint32_t neuron, uint32_t word);
{stacks}
#ifdef __cplusplus
}}
#endif

#endif
)";

constexpr std::string_view stacks_text = R"(
// Whether a tail's digits follow a neuron's last place, and those digits, counting from the bottom.
int {0}_is_live(const {0}_state *s, uint32_t neuron);
uint32_t {0}_tail_height(const {0}_state *s, uint32_t tail);
uint32_t {0}_tail_digit(const {0}_state *s, uint32_t tail, uint32_t place);
)";

constexpr std::string_view net_calls_text = R"(//     {0}_init(&state);
//     {0}_step(&state, inputs);        // one tick
//     {0}_run(&state, inputs, count);  // many, with the same inputs
)";

/// What a user needs first: the calls, the guarantee, the memory and time, and the command.
std::string lead(const StateLayout& layout, const CCost& cost, const std::string& calls) {
    const COptions& options = layout.options;
    const bool is_packed =
        !std::ranges::all_of(layout.kernels.packed, &c::PackedLayer::is_written_out);
    const std::string_view time =
        options.constant_time && options.ports != nullptr
            ? "The time of step, process_i16 and process_codes does not depend on samples in range."
        : options.constant_time ? "Its time does not depend on inputs in range."
        : layout.follows_graph  ? "A call to `run` takes more, to write the neurons once."
        : is_packed             ? "Values that are 0 make it quicker."
                                : "It varies a little with the data.";
    const auto paragraph = [](std::string_view title, const std::string& text) {
        return text.empty() ? "" : comment_lines(fmt::format("{}: {}", title, text));
    };
    return fmt::format(
               "// {}, emitted by satlin. Compile {}.c with -O2.\n//\n//     static {}_state "
               "state;\n{}//\n",
               options.ports != nullptr ? "A model in fixed point" : "A saturated-linear net",
               layout.prefix, layout.prefix, calls) +
           paragraph("Guarantee",
                     options.guarantee != nullptr ? to_string(*options.guarantee) : "") +
           paragraph(
               "Memory",
               fmt::format("{} bytes of state, about {} of stack, and about {} of flash. No heap.",
                           cost.state_bytes, cost.stack_bytes, cost.flash_bytes)) +
           paragraph("Time", fmt::format("about {} instructions a tick on a {} core, which is an "
                                         "estimate and not a bound. {}",
                                         cost.instructions, to_string(options.cpu), time)) +
           paragraph("Command", options.command);
}

std::string group(std::string_view comment, const std::string& members, std::string_view name) {
    if (members.empty()) return "";
    return fmt::format("    // {}\n    struct {{\n{}    }} {};\n", comment, members, name);
}

std::string state_members(const Datapath& datapath, const StateLayout& layout) {
    std::string neurons, lines, live, tails, sums;
    for (std::size_t i = 0; i < layout.registers.size(); ++i) {
        if (layout.is_in_line(i)) continue;
        const Variable& neuron = layout.registers[i];
        neurons +=
            fmt::format("        {}  // {}: {}, {} fraction bits\n", neuron.declaration(), i,
                        comment_text(datapath.net().neurons[i].name), neuron.format.fraction);
        if (datapath.registers[i].copy) live += fmt::format("        uint8_t {};\n", neuron.member);
    }
    for (std::size_t i = 0; i < layout.kernels.lines.size(); ++i) {
        const c::DelayLine& line = layout.kernels.lines[i];
        lines += group(
            fmt::format("The last {} values of {}, which `word` reads.", line.taps.size() - 1,
                        comment_text(datapath.net().name(line.taps.front()))),
            fmt::format("        uint32_t head;\n        int32_t ring[{}];\n", 2 * line.length()),
            fmt::format("line{}", i));
    }
    if (layout.holds_inputs())
        lines += fmt::format("    // The last inputs.\n    {0}_input held[{0}_INPUTS];\n",
                             layout.prefix);
    for (const c::PackedTail& tail : layout.tails) {
        tails += fmt::format(
            "        struct {{\n            uint32_t height;\n            {}\n        }} {};\n",
            layout.follows_graph ? fmt::format("uint32_t top, words[{}];", tail.bytes / 4 - 1)
                                 : fmt::format("uint8_t digits[{}];", tail.bytes),
            tail.member);
    }
    for (const Variable& sum : layout.working_arrays())
        sums += fmt::format("        {}\n", sum.declaration());
    return (layout.follows_graph ? "    // The place in the tick graph.\n    uint32_t node;\n"
                                 : "") +
           group("The neurons, to be read only. An array is one number, lowest word first.",
                 neurons, "x") +
           lines + group("Which neurons go on into a tail.", live, "live") +
           group("The stacks' storage, which tail_height and tail_digit read.", tails, "tails") +
           group("Working space.", sums, "sums");
}

std::string header(const Datapath& datapath, const StateLayout& layout, const std::string& lead) {
    const Net& net = datapath.net();
    std::string inputs;
    for (std::size_t i = 0; i < net.inputs.size(); ++i) {
        inputs += fmt::format("// inputs[{}]: {}, {} fraction bits\n", i,
                              comment_text(net.inputs[i].name), net.inputs[i].fraction_bits);
    }
    using fmt::arg;
    return fmt::format(
        header_text, arg("name", layout.prefix), arg("lead", lead),
        arg("stacks",
            layout.options.ports != nullptr ? "" : fmt::format(stacks_text, layout.prefix)),
        arg("input_count", net.inputs.size()), arg("neuron_count", net.neurons.size()),
        arg("tail_count", layout.tails.size()), arg("inputs", inputs),
        arg("input_type", layout.input_type), arg("members", state_members(datapath, layout)));
}

std::string init_stack(const c::PackedTail& packed) {
    std::vector<std::uint32_t> words{0};
    std::uint32_t top = 0;
    for (std::size_t i = 0; i < packed.init.size(); ++i) {
        top = top << packed.stored_bits | packed.init[i];
        if ((i + 1) * packed.stored_bits % 32 == 0) words.push_back(top);
    }
    return fmt::format(
        "    s->tails.{0}.height = {1}u;\n    s->tails.{0}.top = {2}u;\n"
        "    {{\n{3}    satlin_fill(s->tails.{0}.words, {4}, init, {4});\n    }}\n",
        packed.member, packed.init.size(), top, c::constant_array("init", words, 32), words.size());
}

std::string init_tail(const c::PackedTail& packed) {
    std::string text =
        fmt::format("    s->tails.{}.height = {}u;\n", packed.member, packed.init.size());
    if (packed.init.empty()) return text;
    std::vector<std::uint32_t> bytes((packed.init.size() * packed.stored_bits + 7) / 8);
    for (std::size_t bit = 0; bit < packed.init.size() * packed.stored_bits; ++bit) {
        const std::uint32_t digit = packed.init[bit / packed.stored_bits];
        bytes[bit / 8] |= (digit >> bit % packed.stored_bits & 1) << bit % 8;
    }
    return text + fmt::format(
                      "    {{\n{}    for (size_t i = 0; i < sizeof init; ++i) "
                      "s->tails.{}.digits[i] = init[i];\n    }}\n",
                      c::constant_array("init", bytes), packed.member);
}

std::string init_line(const c::DelayLine& line, std::size_t number, const DatapathState& start) {
    std::vector<std::uint32_t> codes(line.length());
    for (std::size_t i = 0; i < codes.size(); ++i)
        codes[i] = start.registers[line.taps[std::min(i + 1, line.taps.size() - 1)].index].get_ui();
    const bool is_level = std::ranges::count(codes, codes[0]) == std::ssize(codes);
    return fmt::format(
        "    s->line{0}.head = 0;\n    for (size_t i = 0; i < {1}; ++i) {{\n{2}"
        "        s->line{0}.ring[i] = s->line{0}.ring[i + {1}] = (int32_t){3} - {4};\n    }}\n",
        number, codes.size(), is_level ? "" : c::constant_array("init", codes),
        is_level ? std::to_string(codes[0]) : "init[i]", line.centre);
}

std::string init_function(const Datapath& datapath, const StateLayout& layout) {
    const DatapathState start = reset_state(datapath);
    std::string text = fmt::format("void {0}_init({0}_state *s) {{\n", layout.prefix);
    for (std::size_t i = 0; i < layout.registers.size(); ++i) {
        if (layout.is_in_line(i)) continue;
        const Variable& neuron = layout.registers[i];
        const std::vector<std::uint32_t> words = c::words_of(start.registers[i]);
        if (!neuron.is_wide) {
            text += fmt::format("    {} = {}u;\n", neuron.text, start.registers[i].get_str());
        } else if (words.empty()) {
            text += fmt::format("    satlin_fill({}, NULL, 0);\n", neuron.array());
        } else {
            text += fmt::format("    {{\n{}    satlin_fill({}, init, {});\n    }}\n",
                                c::constant_array("init", words, 32), neuron.array(), words.size());
        }
        if (datapath.registers[i].copy)
            text += fmt::format("    s->live.{} = {};\n", neuron.member, int{start.live[i]});
    }
    for (const c::PackedTail& tail : layout.tails)
        text += layout.follows_graph ? init_stack(tail) : init_tail(tail);
    for (std::size_t i = 0; i < layout.kernels.lines.size(); ++i)
        text += init_line(layout.kernels.lines[i], i, start);
    for (std::size_t i = 0; layout.holds_inputs() && i < layout.inputs.size(); ++i) {
        text += fmt::format("    s->held[{}] = {}u;\n", i,
                            input_grid(datapath.net().inputs[i], datapath.plan->input_range).first);
    }
    if (layout.follows_graph) text += "    s->node = 0;\n";
    text += "    s->ticks = 0;\n";
    const bool halted = is_halted(datapath.net(), datapath.net().initial_state());
    return text + fmt::format("    s->status = SATLIN_{};\n}}\n", halted ? "HALTED" : "RUNNING");
}

std::string read_functions(const Datapath& datapath, const StateLayout& layout) {
    std::string words, live, heights, digits;
    const auto add = [](std::string& cases, std::size_t number, const std::string& value) {
        cases += fmt::format("    case {}: return {};\n", number, value);
    };
    for (std::size_t i = 0; i < layout.kernels.lines.size(); ++i) {
        const auto& [taps, centre] = layout.kernels.lines[i];
        for (std::size_t tap = 1; tap < taps.size(); ++tap)
            words += fmt::format("{}case {}:", tap % 8 == 1 ? (tap == 1 ? "    " : "\n    ") : " ",
                                 taps[tap].index);
        words += fmt::format(
            "\n        return word < 1 ? (uint32_t)(s->line{0}.ring[s->line{0}.head + neuron - "
            "{1}] + {2}) : 0;\n",
            i, taps[1].index, centre);
    }
    for (std::size_t i = 0; i < layout.registers.size(); ++i) {
        if (layout.is_in_line(i)) continue;
        const Variable& neuron = layout.registers[i];
        const std::string word = neuron.is_wide ? neuron.text + "[word]"
                                 : neuron.words() == 1
                                     ? neuron.text
                                     : fmt::format("(uint32_t)({} >> 32 * word)", neuron.text);
        add(words, i, fmt::format("word < {} ? {} : 0", neuron.words(), word));
        if (datapath.registers[i].copy) add(live, i, "s->live." + neuron.member);
    }
    for (std::size_t t = 0; t < layout.tails.size(); ++t) {
        const std::string tail = "s->tails." + layout.tails[t].member;
        if (layout.follows_graph) {
            const std::uint64_t window = datapath.plan->cells - datapath.tails[t].capacity;
            add(heights, t, fmt::format("{0}.height > {1} ? {0}.height - {1} : 0", tail, window));
            add(digits, t,
                fmt::format("place < {0}_tail_height(s, {1}) ? {0}_digit{1}_(s, {2}.height - 1 - "
                            "place) : 0",
                            layout.prefix, t, tail));
            continue;
        }
        add(heights, t, tail + ".height");
        add(digits, t,
            fmt::format("place < {0}.height ? satlin_tail_get({0}.digits, {1}, place) << {2} : 0",
                        tail, layout.tails[t].stored_bits, datapath.tails[t].zero_bits));
    }
    const auto function = [&](std::string_view type, std::string_view name, std::string_view key,
                              std::string_view extra, const std::string& cases) {
        return fmt::format(
            "\n{0} {1}_{2}(const {1}_state *s, uint32_t {3}{4}) {{\n    (void)s{5};\n    switch "
            "({3}) {{\n{6}    default: return 0;\n    }}\n}}\n",
            type, layout.prefix, name, key,
            extra.empty() ? "" : fmt::format(", uint32_t {}", extra),
            extra.empty() ? "" : fmt::format(", (void){}", extra), cases);
    };
    std::string text = function("uint32_t", "word", "neuron", "word", words);
    if (layout.options.ports != nullptr) return text;
    return text + function("int", "is_live", "neuron", "", live) +
           function("uint32_t", "tail_height", "tail", "", heights) +
           function("uint32_t", "tail_digit", "tail", "place", digits);
}

}  // namespace

bool c_follows_graph(const Datapath& datapath) {
    return c::can_follow_graph(datapath);
}

CCost c_cost(const Datapath& datapath, const COptions& options) {
    return c::cost_of(datapath, StateLayout(datapath, "net", options));
}

std::vector<EmittedFile> emit_c(const Datapath& datapath, const std::string& name,
                                const COptions& options) {
    const StateLayout layout(datapath, name, options);
    const std::string_view obstacle =
        options.constant_time ? c::why_time_varies(datapath, layout) : "";
    if (!obstacle.empty()) throw UnmetError("this net cannot have `constant_time`: {}", obstacle);
    const CCost cost = c::cost_of(datapath, layout);
    const bool is_model = options.ports != nullptr;
    const c::BlockCalls blocks =
        is_model ? c::block_calls(datapath, layout, cost) : c::BlockCalls{};
    const std::string ticks =
        layout.follows_graph
            ? c::graph_neuron_functions(datapath, layout) + c::graph_run_functions(datapath, layout)
            : c::curve_functions(datapath, layout) + c::sum_run_functions(datapath, layout, cost);
    const c::Kernels& kernels = layout.kernels;
    std::vector<std::string> helpers{"satlin_arithmetic.h"};
    if (!kernels.dense.empty() || !kernels.long_sums.empty())
        helpers.emplace_back("satlin_dense.h");
    if (!kernels.packed.empty()) helpers.emplace_back("satlin_packed.h");
    if (!datapath.net().is_first_order()) helpers.emplace_back("satlin_operations.h");
    if (is_model) helpers.emplace_back("satlin_samples.h");
    if (blocks.has_sections) helpers.emplace_back("satlin_sections.h");
    const std::string source =
        fmt::format("#include \"{}{}.h\"\n\n#include \"{}\"\n\n{}\n{}{}{}", layout.prefix,
                    is_model ? "_model" : "", fmt::join(helpers, "\"\n#include \""),
                    init_function(datapath, layout), ticks, blocks.definitions,
                    read_functions(datapath, layout));
    std::string calls = fmt::format(net_calls_text, layout.prefix);
    if (is_model)
        calls += fmt::format("//\n// {}_model.h has the calls in the model's own units.\n",
                             layout.prefix);
    std::vector<EmittedFile> files{
        {layout.prefix + ".h", header(datapath, layout, lead(layout, cost, calls))},
        {layout.prefix + ".c", source},
        library_file("firmware/net/satlin_net.h")};
    for (const std::string& helper : helpers)
        files.push_back(library_file("firmware/net/" + helper));
    if (is_model) {
        files.push_back(
            {layout.prefix + "_model.h",
             c::model_header(datapath, layout, lead(layout, cost, blocks.summary), blocks)});
    }
    return files;
}

}  // namespace satlin
