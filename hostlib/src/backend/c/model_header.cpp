#include <fmt/format.h>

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

// A sample is input_offset + input_step * the net's input, and lies from input_low to input_high.
static const double {name}_input_offset = {input_offset}, {name}_input_step = {input_step};
static const double {name}_input_low = {low}, {name}_input_high = {high};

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

// Takes a tick on a row of INPUTS samples, each rounded to the nearest step. A sample that is out
// of range is a bad input, and so is a row too many.
static inline satlin_status {name}_feed({name}_state *s, const double *row) {{
    {name}_input inputs[{name}_INPUTS];
    if (s->ticks >= {name}_MAX_ROWS) return SATLIN_BAD_INPUT;
    for (uint32_t i = 0; i < {name}_INPUTS; ++i) {{
        if (!(row[i] >= {name}_input_low && row[i] <= {name}_input_high)) return SATLIN_BAD_INPUT;
        inputs[i] = ({name}_input)((row[i] - {name}_input_offset) / {name}_input_step + 0.5);
{onto_grid}    }}
    return {name}_step(s, inputs);
}}

// After a sequence's last row, brings that row's outputs out. Call `init` before the next.
static inline satlin_status {name}_finish({name}_state *s) {{
    {name}_input inputs[{name}_INPUTS];
    for (uint32_t i = 0; i < {name}_INPUTS; ++i) inputs[i] = {first}u;
    return {name}_run(s, inputs, {name}_DELAY);
}}

// Runs a whole sequence of `count` rows, which lie one after another, and gives the last one's
// outputs. All is well if it returns SATLIN_RUNNING.
static inline satlin_status {name}_predict({name}_state *s, const double *rows, size_t count, double *outputs) {{
    satlin_status status = SATLIN_RUNNING;
    {name}_init(s);
    for (size_t t = 0; t < count && status == SATLIN_RUNNING; ++t)
        status = {name}_feed(s, rows + t * {name}_INPUTS);
    if (status == SATLIN_RUNNING) status = {name}_finish(s);
    if (status == SATLIN_RUNNING) {name}_outputs(s, outputs);
    return status;
}}

#endif
)";

/// The nearest double, so that a range's end is the number that the user would write for it.
std::string c_double(const Rational& value) {
    return fmt::format("{:#}", std::strtod(format_decimal(value).c_str(), nullptr));
}

/// Rounding may pass an end of the range that is not on the grid.
std::string onto_grid(const InputGrid& grid) {
    const auto limit = [](char relation, std::int64_t code) {
        return fmt::format("        if (inputs[i] {0} {1}u) inputs[i] = {1}u;\n", relation, code);
    };
    return (grid.first > 0 ? limit('<', grid.first) : "") + limit('>', grid.last);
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
    const Range& range = datapath.plan->input_range;
    const InputGrid grid = input_grid(net.inputs.at(0), range);
    using fmt::arg;
    return {
        layout.prefix + "_model.h",
        fmt::format(model_header_text, arg("name", layout.prefix), arg("delay", ports.delay),
                    arg("promise", promise.empty() ? "" : comment_lines(promise)),
                    arg("output_count", net.outputs.size()),
                    arg("arithmetic", widest > 64 ? "#include \"satlin_arithmetic.h\"\n" : ""),
                    arg("rows", ports.steps ? fmt::format("{}u", *ports.steps) : "UINT64_MAX"),
                    arg("input_offset", c_double(ports.inputs[0].offset)),
                    arg("input_step",
                        c_double(scaled(ports.inputs[0].scale, -net.inputs[0].fraction_bits))),
                    arg("low", c_double(ports.inputs[0].to_user(range.low))),
                    arg("high", c_double(ports.inputs[0].to_user(range.high))),
                    arg("offsets", fmt::join(offsets, ", ")), arg("steps", fmt::join(steps, ", ")),
                    arg("code_type", widest > 32 ? "uint64_t" : "uint32_t"), arg("cases", cases),
                    arg("onto_grid", onto_grid(grid)), arg("first", grid.first))};
}

}  // namespace satlin
