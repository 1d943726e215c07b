#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backend/c/layout.hpp"
#include "frontend/text/number_text.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/error.hpp"

namespace satlin::c {
namespace {

constexpr std::string_view model_header_text =
    R"({lead}#ifndef SATLIN_{name}_MODEL_H_
#define SATLIN_{name}_MODEL_H_

#include <float.h>

#include "{name}.h"
{arithmetic}
// A row has OUTPUTS values{flag}.
// They are there DELAY ticks after the row's inputs.
enum {{ {name}_OUTPUTS = {output_count}, {name}_DELAY = {delay} }};
// The most rows in a sequence.
#define {name}_MAX_ROWS {rows}
// The model has outputs for rows FIRST_ROW, FIRST_ROW + ROW_STRIDE and so on, counting from 0.
enum {{ {name}_FIRST_ROW = {first_row}, {name}_ROW_STRIDE = {row_stride} }};

// Wide enough for any output's code.
typedef {code_type} {name}_output;

#ifdef __cplusplus
extern "C" {{
#endif

{calls}
#ifdef __cplusplus
}}
#endif

// Input i is input_offsets[i] + input_steps[i] * its code, and lies from input_lows[i] to input_highs[i].
{input_numbers}
// Output i is output_offset[i] + output_step[i] * output_code(s, i).
static const double {name}_output_offset[] = {{{offsets}}};
static const double {name}_output_step[] = {{{steps}}};

static inline {name}_output {name}_output_code(const {name}_state *s, uint32_t output) {{
    switch (output) {{
{cases}    default: return 0;
    }}
}}

// The guarantee does not hold for the calls below where a double has only 32 bits.
#if DBL_MANT_DIG >= 53

// Reads all OUTPUTS values.
static inline void {name}_outputs(const {name}_state *s, double *outputs) {{
    for (uint32_t i = 0; i < {name}_OUTPUTS; ++i)
        outputs[i] = {name}_output_offset[i] + {name}_output_step[i] * (double){name}_output_code(s, i);
}}

// Turns the next row's samples into codes. {grid_rule}
// A sample out of range gives SATLIN_BAD_INPUT, and a row past MAX_ROWS gives SATLIN_PAST_HORIZON.
static inline satlin_status {name}_encode_(const {name}_state *s, const double *row, {name}_input *inputs) {{
    static const {name}_input first[] = {{{first}}}, last[] = {{{last}}};
    if (s->ticks >= {name}_MAX_ROWS) return SATLIN_PAST_HORIZON;
    for (uint32_t i = 0; i < {name}_INPUTS; ++i) {{
        if (!(row[i] >= {name}_input_lows[i] && row[i] <= {name}_input_highs[i])) return SATLIN_BAD_INPUT;
        const double place = (row[i] - {name}_input_offsets[i]) / {name}_input_steps[i] + 0.5;
        // Rounding may pass an end of the range that is not on the grid.
        inputs[i] = place < first[i] ? first[i] : place >= last[i] ? last[i] : ({name}_input)place;
{grid_check}    }}
    return SATLIN_RUNNING;
}}

// Takes a tick on a row of INPUTS samples, unless they are refused as above.
static inline satlin_status {name}_feed({name}_state *s, const double *row) {{
    {name}_input inputs[{name}_INPUTS];
    const satlin_status status = {name}_encode_(s, row, inputs);
    return status == SATLIN_RUNNING ? {name}_step(s, inputs) : status;
}}

// After a sequence's last row, holds it until its outputs are there. Call `init` before the next.
static inline satlin_status {name}_finish({name}_state *s) {{
    return {finish};
}}

// Runs a whole sequence of `count` rows, which lie one after another, and gives the outputs of the
// last one that has any. Too few rows are a bad input. All is well if it returns SATLIN_RUNNING.
static inline satlin_status {name}_predict({name}_state *s, const double *rows, size_t count, double *outputs) {{
    {name}_input inputs[{name}_INPUTS] = {{0}};
    {name}_init(s);
    if (count < {least_rows}u) return SATLIN_BAD_INPUT;
    const size_t last = count - 1 - (count - 1 - {name}_FIRST_ROW) % {name}_ROW_STRIDE;
    for (size_t t = 0; t < count + {name}_DELAY; ++t) {{
        // The last row is held through the delay, as on the host.
        satlin_status status = t < count ? {name}_encode_(s, rows + t * {name}_INPUTS, inputs) : SATLIN_RUNNING;
        if (status == SATLIN_RUNNING) status = {name}_step(s, inputs);
        if (status != SATLIN_RUNNING) return status;
        if (t == last + {name}_DELAY) {name}_outputs(s, outputs);
    }}
    return SATLIN_RUNNING;
}}

#endif
#endif
)";

/// Offsets and steps are dyadic, so the test is exact. The bound has no room for a near miss.
constexpr std::string_view grid_check_text =
    R"(        if ({0}_input_offsets[i] + {0}_input_steps[i] * (double)inputs[i] != row[i]) return SATLIN_BAD_INPUT;
)";

/// A list for each of the numbers, and one number too where all inputs have the same.
std::string input_numbers(const Plan& plan, const ModelPorts& ports, const std::string& name) {
    std::array<std::vector<std::string>, 4> lists;
    for (std::size_t i = 0; i < plan.net.inputs.size(); ++i) {
        const Input& input = plan.net.inputs[i];
        const Range range = ports.inputs[i].to_user(input_range_of(input, plan.input_range));
        const std::array<Rational, 4> numbers{ports.inputs[i].offset,
                                              scaled(ports.inputs[i].scale, -input.fraction_bits),
                                              range.low, range.high};
        for (std::size_t k = 0; k < lists.size(); ++k) lists[k].push_back(c_double(numbers[k]));
    }
    constexpr std::array words{"offset", "step", "low", "high"};
    std::string text;
    for (std::size_t k = 0; k < lists.size(); ++k) {
        text += fmt::format("static const double {}_input_{}s[] = {{{}}};\n", name, words[k],
                            fmt::join(lists[k], ", "));
        if (std::ranges::count(lists[k], lists[k].at(0)) == std::ssize(lists[k]))
            text +=
                fmt::format("static const double {}_input_{} = {};\n", name, words[k], lists[k][0]);
    }
    return text;
}

}  // namespace

std::string c_double(const Rational& value) {
    return fmt::format("{:#}", std::strtod(format_decimal(value).c_str(), nullptr));
}

OutputCode::OutputCode(const Format& format, const Scaling& scaling)
    // Only the top 64 bits of an array are read, which is more than a double holds.
    : bits(std::min<Bits>(format.width, 64)), offset(scaling.offset) {
    const Bits fraction = format.fraction - (format.width - bits);
    last = std::min<Integer>((Integer(1) << bits) - 1, Integer(1) << fraction);
    step = scaled(scaling.scale, -fraction);
}

OutputCode::OutputCode(const Datapath& datapath, const StateLayout& layout, std::size_t output)
    : OutputCode(datapath.registers[datapath.net().outputs[output]].format,
                 layout.options.ports->outputs[output]) {
    const Variable& neuron = layout.registers[datapath.net().outputs[output]];
    text = neuron.is_wide
               ? fmt::format("satlin_bits_at({}, {})", neuron.array(), neuron.format.width - bits)
               : neuron.text;
}

std::string model_header(const Datapath& datapath, const StateLayout& layout,
                         const std::string& lead, const BlockCalls& calls) {
    const ModelPorts& ports = *layout.options.ports;
    if (!ports.fits_doubles) {
        throw UnmetError(
            "the outputs' proved range is too wide for doubles to hold them within the error; "
            "`calibrate` takes ranges from data, or give a narrower `input_range`");
    }
    const Net& net = datapath.net();
    std::vector<std::string> offsets, steps;
    std::string cases;
    Bits widest = 0;
    for (std::size_t i = 0; i < net.outputs.size(); ++i) {
        const OutputCode code(datapath, layout, i);
        cases += fmt::format("    case {}: return {};\n", i, code.text);
        offsets.push_back(c_double(code.offset));
        steps.push_back(c_double(code.step));
        widest = std::max(widest, datapath.registers[net.outputs[i]].format.width);
    }
    std::vector<std::string> first, last;
    for (const Input& input : net.inputs) {
        const InputGrid grid = input_grid(input, datapath.plan->input_range);
        first.push_back(fmt::format("{}u", grid.first));
        last.push_back(fmt::format("{}u", grid.last));
    }
    const Guarantee* const guarantee = layout.options.guarantee;
    const std::string flag =
        guarantee != nullptr && guarantee->kind == Guarantee::Kind::tested
            ? fmt::format(
                  ": the model's {}, and then the flag `saturated`, which is 1 once a\n"
                  "// value has left its calibrated range",
                  net.outputs.size() - 1)
            : "";
    using fmt::arg;
    return fmt::format(
        model_header_text, arg("flag", flag), arg("name", layout.prefix), arg("delay", ports.delay),
        arg("lead", lead),
        arg("finish", layout.holds_inputs()
                          ? fmt::format("{0}_run(s, s->held, {0}_DELAY)", layout.prefix)
                          : "s->status"),
        arg("grid_rule", ports.has_declared_grid
                             ? "One off the declared grid gives SATLIN_BAD_INPUT."
                             : "Each is rounded to the nearest step."),
        arg("grid_check",
            ports.has_declared_grid ? fmt::format(grid_check_text, layout.prefix) : ""),
        arg("least_rows",
            ports.misreads_short_sequences ? ports.least_rows() : ports.first_row + 1),
        arg("output_count", net.outputs.size()),
        arg("arithmetic", widest > 64 ? "#include \"satlin_arithmetic.h\"\n" : ""),
        arg("rows", ports.steps ? fmt::format("{}u", *ports.steps) : "UINT64_MAX"),
        arg("first_row", ports.first_row), arg("row_stride", ports.row_stride),
        arg("input_numbers", input_numbers(*datapath.plan, ports, layout.prefix)),
        arg("calls", calls.declarations), arg("offsets", fmt::join(offsets, ", ")),
        arg("steps", fmt::join(steps, ", ")),
        arg("code_type", widest > 32 ? "uint64_t" : "uint32_t"), arg("cases", cases),
        arg("first", fmt::join(first, ", ")), arg("last", fmt::join(last, ", ")));
}

}  // namespace satlin::c
