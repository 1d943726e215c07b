#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backend/c/c_model.hpp"
#include "backend/c/layout.hpp"
#include "frontend/text/number_text.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

constexpr std::string_view model_header_text =
    R"(// The net of {name}.h, in its model's own units. Emitted by satlin.
{promise}// Only these functions use floating point, and only to convert.
#ifndef SATLIN_{name}_MODEL_H_
#define SATLIN_{name}_MODEL_H_

#include "{name}.h"
{arithmetic}
// The outputs for a row are there DELAY ticks after its own.
enum {{ {name}_OUTPUTS = {output_count}, {name}_DELAY = {delay} }};
// The most rows in a sequence.
#define {name}_MAX_ROWS {rows}
// The model has outputs for rows FIRST_ROW, FIRST_ROW + ROW_STRIDE and so on, counting from 0.
enum {{ {name}_FIRST_ROW = {first_row}, {name}_ROW_STRIDE = {row_stride} }};

// Input i is input_offsets[i] + input_steps[i] * its code, and lies from input_lows[i] to input_highs[i].
{input_numbers}
// Output i is output_offset[i] + output_step[i] * output_code(s, i).
static const double {name}_output_offset[] = {{{offsets}}};
static const double {name}_output_step[] = {{{steps}}};

static inline {code_type} {name}_output_code(const {name}_state *s, uint32_t output) {{
    switch (output) {{
{cases}    default: return 0;
    }}
}}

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

// After a sequence's last row, brings that row's outputs out. Call `init` before the next.
static inline satlin_status {name}_finish({name}_state *s) {{
    static const {name}_input inputs[] = {{{first}}};
    return {name}_run(s, inputs, {name}_DELAY);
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
{process}
#endif
)";

/// Offsets and steps are dyadic, so the test is exact. The bound has no room for a near miss.
constexpr std::string_view grid_check_text =
    R"(        if ({0}_input_offsets[i] + {0}_input_steps[i] * (double)inputs[i] != row[i]) return SATLIN_BAD_INPUT;
)";

constexpr std::string_view process_text = R"(
// Takes `rows` rows of INPUTS samples, going on from the last call, and writes OUTPUTS values for
// {which}. It stops at the first row that does not give SATLIN_RUNNING.
// {rounding}
static inline satlin_status {name}_process_{suffix}({name}_state *s, const {type} *in, {type} *out, size_t rows) {{
    satlin_status result = s->status;
    for (size_t t = 0; t < rows; ++t) {{
        double row[{name}_INPUTS], values[{name}_OUTPUTS];
        for (uint32_t i = 0; i < {name}_INPUTS; ++i, ++in) row[i] = {sample};
        const satlin_status status = {name}_feed(s, row);
        if (status != SATLIN_RUNNING) return status;
{skip}        {name}_outputs(s, values);
        for (uint32_t i = 0; i < {name}_OUTPUTS; ++i) {{
{saturation}            *out++ = ({type})({value});
        }}
    }}
    return result;
}}
)";

constexpr std::string_view saturation_text =
    R"(            if (values[i] < -32768.5 || values[i] > 32767.5) result = SATLIN_OUT_OF_SPACE;
)";

constexpr std::string_view saturation_comment = R"(
// One that does not fit is saturated, and the bound does not hold for it. The call then finishes the
// block and returns SATLIN_OUT_OF_SPACE, while s->status stays SATLIN_RUNNING and the next goes on.)";

/// The nearest double, so that a range's end is the number that the user would write for it.
std::string c_double(const Rational& value) {
    return fmt::format("{:#}", std::strtod(format_decimal(value).c_str(), nullptr));
}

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

bool takes_16_bit_samples(const Plan& plan, const ModelPorts& ports) {
    for (std::size_t i = 0; i < plan.net.inputs.size(); ++i) {
        const Input& input = plan.net.inputs[i];
        const Range range = ports.inputs[i].to_user(input_range_of(input, plan.input_range));
        if (range.low > -32768 || range.high < 32767) return false;
    }
    return true;
}

std::string process_functions(const Plan& plan, const ModelPorts& ports, const std::string& name) {
    if (ports.delay > 0) return "";
    const std::string skip = ports.one_result ? "        if (t + 1 < rows) continue;\n"
                             : ports.first_row == 0 && ports.row_stride == 1
                                 ? ""
                                 : fmt::format(
                                       "        if (s->ticks <= {0}_FIRST_ROW || (s->ticks - 1 - "
                                       "{0}_FIRST_ROW) % {0}_ROW_STRIDE != 0) continue;\n",
                                       name);
    const auto function = [&](const char* suffix, const char* type, const std::string& sample,
                              const char* value, const std::string& rounding,
                              std::string_view saturation = "") {
        using fmt::arg;
        return fmt::format(process_text, arg("name", name), arg("suffix", suffix),
                           arg("type", type),
                           arg("which", ports.one_result ? "the last" : "each that has outputs"),
                           arg("rounding", rounding), arg("sample", sample), arg("skip", skip),
                           arg("value", value), arg("saturation", saturation));
    };
    std::string text = function(
        "f32", "float",
        fmt::format(
            "\n            *in == (float){0}_input_lows[i] ? {0}_input_lows[i] :\n"
            "            *in == (float){0}_input_highs[i] ? {0}_input_highs[i] : (double)*in",
            name),
        "values[i]",
        "A float has 24 bits, so it may move a value by one part in 2^24 more than the bound.");
    if (!takes_16_bit_samples(plan, ports)) return text;
    return text +
           function("i16", "int16_t", "*in",
                    "\n            values[i] <= -32768 ? -32768 : values[i] >= 32767 ? 32767 : "
                    "(int32_t)(values[i] + 32768.5) - 32768",
                    fmt::format("Outputs are rounded, which {}.{}",
                                ports.has_room_for_integers ? "the bound covers"
                                                            : "adds up to 1/2 to their error",
                                saturation_comment),
                    saturation_text);
}

}  // namespace

EmittedFile emit_c_model(const Datapath& datapath, const ModelPorts& ports, const std::string& name,
                         const std::string& promise) {
    if (!ports.fits_doubles) {
        throw UnmetError(
            "the outputs' proved range is too wide for doubles to hold them within the error; "
            "`calibrate` takes ranges from data, or give a narrower `input_range`");
    }
    const c::StateLayout layout(datapath, name, CForm::sums);
    const Net& net = datapath.net();
    std::vector<std::string> offsets, steps;
    std::string cases;
    Bits widest = 0;
    for (std::size_t i = 0; i < net.outputs.size(); ++i) {
        const c::Variable& neuron = layout.registers[net.outputs[i]];
        // A double holds fewer bits than are left of an array.
        const Bits dropped = std::max<Bits>(0, neuron.format.width - 64);
        const std::string code =
            neuron.is_wide ? fmt::format("satlin_bits_at({}, {})", neuron.array(), dropped)
                           : neuron.text;
        cases += fmt::format("    case {}: return {};\n", i, code);
        offsets.push_back(c_double(ports.outputs[i].offset));
        steps.push_back(c_double(scaled(ports.outputs[i].scale, dropped - neuron.format.fraction)));
        widest = std::max(widest, neuron.format.width);
    }
    std::vector<std::string> first, last;
    for (const Input& input : net.inputs) {
        const InputGrid grid = input_grid(input, datapath.plan->input_range);
        first.push_back(fmt::format("{}u", grid.first));
        last.push_back(fmt::format("{}u", grid.last));
    }
    // Padding at the end comes after the file's own length, and nowhere else.
    const std::uint64_t least_rows =
        ports.fixed_length && ports.delay > 0 ? ports.steps.value_or(1) : ports.first_row + 1;
    using fmt::arg;
    return {
        layout.prefix + "_model.h",
        fmt::format(model_header_text, arg("name", layout.prefix), arg("delay", ports.delay),
                    arg("promise", promise.empty() ? "" : comment_lines(promise)),
                    arg("grid_rule", ports.has_declared_grid
                                         ? "One off the declared grid gives SATLIN_BAD_INPUT."
                                         : "Each is rounded to the nearest step."),
                    arg("grid_check",
                        ports.has_declared_grid ? fmt::format(grid_check_text, layout.prefix) : ""),
                    arg("least_rows", least_rows), arg("output_count", net.outputs.size()),
                    arg("arithmetic", widest > 64 ? "#include \"satlin_arithmetic.h\"\n" : ""),
                    arg("rows", ports.steps ? fmt::format("{}u", *ports.steps) : "UINT64_MAX"),
                    arg("first_row", ports.first_row), arg("row_stride", ports.row_stride),
                    arg("input_numbers", input_numbers(*datapath.plan, ports, layout.prefix)),
                    arg("process", process_functions(*datapath.plan, ports, layout.prefix)),
                    arg("offsets", fmt::join(offsets, ", ")), arg("steps", fmt::join(steps, ", ")),
                    arg("code_type", widest > 32 ? "uint64_t" : "uint32_t"), arg("cases", cases),
                    arg("first", fmt::join(first, ", ")), arg("last", fmt::join(last, ", ")))};
}

}  // namespace satlin
