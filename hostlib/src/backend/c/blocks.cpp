#include <fmt/format.h>

#include <algorithm>

#include "backend/c/kernel_text.hpp"
#include "backend/c/samples.hpp"

namespace satlin::c {
namespace {

/// Past this, a call for each tick costs little beside the tick, and copies of it cost much flash.
constexpr std::uint64_t most_inlined_instructions = 800;

class BlockWriter {
public:
    BlockWriter(const Datapath& datapath, const StateLayout& layout, const CCost& cost)
        : datapath_(datapath),
          layout_(layout),
          ports_(*layout.options.ports),
          name_(layout.prefix),
          cost_(cost) {}

    BlockCalls write() && {
        calls_.summary = fmt::format("//     {}_init(&state);\n", name_);
        calls_.declarations = comment_lines(fmt::format(
            "Each of these takes `rows` rows of INPUTS samples, going on from the last call, and "
            "writes OUTPUTS values for {}.{} A sample out of range is clamped, and NaN is taken as "
            "the value nearest to 0.{} The call then finishes the block and returns "
            "SATLIN_BAD_INPUT, and the next goes on. Rows past MAX_ROWS are not taken, and give "
            "SATLIN_PAST_HORIZON.",
            ports_.one_result ? "the last row" : "each row that has outputs",
            ports_.delay > 0 ? " They come DELAY rows late. The call that takes the last of "
                               "MAX_ROWS writes all that are left, so `out` needs room for DELAY "
                               "more rows."
                             : "",
            ports_.has_declared_grid ? " A sample off the declared grid is rounded." : ""));
        for (const Samples& samples : sample_types(datapath_, layout_)) add(samples);
        return std::move(calls_);
    }

private:
    /// Whether the call that takes the last row goes on through the delay, holding that row.
    bool drains() const { return ports_.delay > 0 && ports_.steps; }

    /// The rows that the call may take.
    std::string count_rows() const {
        const std::optional<std::uint64_t> horizon = datapath_.plan->horizon();
        if (!ports_.steps && !horizon) return "    const size_t count = rows;\n";
        return fmt::format(
            "    const uint64_t left = s->ticks < {0}u ? {0}u - s->ticks : 0;\n"
            "    const size_t count = rows < left ? rows : (size_t)left;\n",
            ports_.steps.value_or(horizon.value_or(0)));
    }

    /// A copy of the neurons that no pointer reaches can stay in registers.
    std::string inlined_loop(const Samples& samples) const {
        const bool copies = layout_.kernels.lines.empty();
        std::string load, save;
        for (std::size_t i = 0; copies && i < layout_.registers.size(); ++i) {
            load += fmt::format("    own.x.{0} = s->x.{0};\n", layout_.registers[i].member);
            save += fmt::format("    kept->x.{0} = own.x.{0};\n", layout_.registers[i].member);
        }
        if (copies)
            load =
                fmt::format("    {}_state own, *const kept = s;\n{}    s = &own;\n", name_, load);
        return fmt::format(
            "    const {0} *const end = in + count * {1}_INPUTS;\n    s->ticks += count;\n{2}"
            "    while (in != end) {{\n{3}        {1}_tick_(s, inputs);\n{4}    }}\n{5}",
            samples.in_type, name_, load, samples.read, samples.write, save);
    }

    std::string stepping_loop(const Samples& samples) const {
        const std::uint64_t first = ports_.first_row + ports_.delay;
        std::string skip;
        if (ports_.one_result) {
            skip = "        if (t + 1 < ticks || count < rows) continue;\n";
        } else if (first > 0 || ports_.row_stride > 1) {
            skip = fmt::format(
                "        if (s->ticks <= {0}u || (s->ticks - 1 - {0}u) % {1}_ROW_STRIDE != 0) "
                "continue;\n",
                first, name_);
        }
        return fmt::format(
            "    const size_t ticks = count{}{};\n    for (size_t t = 0; t < ticks; ++t) {{\n{}"
            "        {}\n{}{}    }}\n",
            drains() ? " + " : "",
            drains() ? fmt::format("(count > 0 && count == left ? {}_DELAY : 0)", name_) : "",
            drains() ? fmt::format("        if (t < count) {{\n{}        }}\n", samples.read)
                     : samples.read,
            layout_.head.empty()
                ? fmt::format("if ({}_step(s, inputs) != SATLIN_RUNNING) return s->status;", name_)
                : fmt::format("{}_tick_(s, inputs, t + 1 == ticks);\n        ++s->ticks;", name_),
            skip, samples.write);
    }

    void add(const Samples& samples) {
        const std::string function = fmt::format("{}_process_{}", name_, samples.suffix);
        const std::string head =
            fmt::format("satlin_status {}({}_state *s, const {} *in, {} *out, size_t rows)",
                        function, name_, samples.in_type, samples.out_type);
        calls_.summary +=
            fmt::format("//     {}(&state, in, out, rows);  // {}\n", function, samples.summary);
        calls_.declarations += fmt::format("\n{}{};\n", comment_lines(samples.comment), head);
        std::string loop =
            inlines_tick(layout_, cost_) ? inlined_loop(samples) : stepping_loop(samples);
        if (const auto sections =
                samples.may_round ? sections_text(datapath_, layout_) : std::nullopt) {
            calls_.has_sections = true;
            calls_.definitions += sections->kernel;
            loop = fmt::format("#ifdef SATLIN_ARMV7EM\n{}#else\n{}#endif\n", sections->loop, loop);
        }
        // A compiler cannot see that a call which drains has read a row first, and would warn.
        calls_.definitions += fmt::format(
            R"(
{0} {{
{1}    {2}_input inputs[{2}_INPUTS]{5};
    uint32_t moved = 0, spilled = 0;
    if (s->status != SATLIN_RUNNING) return s->status;
{3}{4}    if (count < rows) return SATLIN_PAST_HORIZON;
    return satlin_block_status(moved, spilled);
}}
)",
            head, samples.tables, name_, count_rows(), loop, drains() ? " = {0}" : "");
    }

    const Datapath& datapath_;
    const StateLayout& layout_;
    const ModelPorts& ports_;
    const std::string& name_;
    const CCost& cost_;
    BlockCalls calls_;
};

}  // namespace

bool inlines_tick(const StateLayout& layout, const CCost& cost) {
    const ModelPorts* const ports = layout.options.ports;
    return ports != nullptr && gives_every_row(*ports) && !layout.can_stop &&
           !layout.follows_graph && cost.instructions <= most_inlined_instructions &&
           !layout.has_arrays();
}

BlockCalls block_calls(const Datapath& datapath, const StateLayout& layout, const CCost& cost) {
    return BlockWriter(datapath, layout, cost).write();
}

}  // namespace satlin::c
