#include "backend/verilog/verilog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "backend/verilog/dividers.hpp"
#include "backend/verilog/verilog_curve.hpp"
#include "backend/verilog/verilog_ports.hpp"
#include "ir/datapath/operations.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/support/context.hpp"

namespace satlin {
namespace {

using verilog::any_of;
using verilog::constant;
using verilog::describe;
using verilog::indent;
using verilog::peek_bits;
using verilog::range;

/// A tail's initial digits as one number, with the bottom digit lowest.
Integer packed_digits(const Tail& tail) {
    std::string binary = "0";
    for (const std::uint32_t digit : tail.init) {
        binary += fmt::format("{:0{}b}", digit >> unstored_bits(tail), stored_bits(tail));
    }
    return Integer(binary, 2);
}

/// A tail's outputs, and the signals that its copies send it.
struct TailWires {
    std::string top, depth, peeked;
    std::vector<std::string> keep, spill, fill, digits;
};

/// Prints the top module: ports, state, shared forms, neurons, tails, control and the peek port.
class TopPrinter {
public:
    TopPrinter(const ParallelArray& array, ArrayNames names, Dividers dividers)
        : datapath_(array.datapath),
          net_(datapath_.net()),
          names_(std::move(names)),
          logic_(array.logic),
          dividers_(datapath_, names_, dividers),
          clocks_(dividers == Dividers::stepped ? stepped_clocks(datapath_) : 1),
          is_read_(net_.slots()) {}

    std::string text(const std::string& promise) && {
        text_ = comment_lines(
            fmt::format("A net of {} neurons as a parallel array, which takes one tick {}. Written "
                        "by satlin. {}",
                        net_.neurons.size(),
                        clocks_ > 1 ? fmt::format("in {} clocks", clocks_) : "a clock", promise));
        print_ports();
        print_state();
        const std::string conditions = verilog::conditions(datapath_, names_);
        text_ += conditions;
        if (!conditions.empty()) no_room_.emplace_back("breaks");
        if (logic_) {
            print("\n");
            comment(
                "The net has few states, so each sum is given as logic that has its clamped value "
                "in all of them.");
        }
        for (std::size_t i = 0; i < net_.lets.size(); ++i) print_let(i);
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) print_neuron(i);
        for (std::size_t i = 0; i < tails_.size(); ++i) print_tail(i);
        print_control();
        print_peek(!conditions.empty());
        print_unused();
        print("endmodule\n\n`default_nettype wire\n");
        return std::move(text_);
    }

private:
    template <typename... Args>
    void print(fmt::format_string<Args...> format, Args&&... args) {
        fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
    }

    template <typename... Args>
    void comment(fmt::format_string<Args...> format, Args&&... args) {
        text_ += comment_lines(fmt::format(format, std::forward<Args>(args)...), indent);
    }

    /// Declares a new wire, named after its role and its owner.
    std::string wire(std::string_view role, const std::string& owner, Bits width = 1) {
        std::string name = names_.identifiers.claim(fmt::format("{}_{}", role, owner));
        print("    wire {}{};\n", range(width), name);
        return name;
    }

    void print_sum(const std::string& name, const Sum& sum) {
        for (const Addend& addend : sum.addends) {
            const Bits top = datapath_.format(addend.source).width + addend.shift;
            if (addend.shift >= 0 && top <= sum.format.width)
                is_read_[net_.slot(addend.source)] = true;
        }
        print("    wire {}{} ={};\n", range(sum.format.width), name,
              verilog::sum_expression(datapath_, sum, [&](Signal s) { return names_.of(s); }));
    }

    void print_logic(const std::string& name, const SumLogic& logic) {
        const auto bit_name = [&](const StateBit& of) {
            const Bits width = datapath_.format(of.signal).width;
            if (of.bit == width) return names_.live_bits[of.signal.index];
            return names_.of(of.signal) + (width == 1 ? "" : fmt::format("[{}]", of.bit));
        };
        print("    wire {}{} ={};\n", range(static_cast<Bits>(logic.size())), name,
              verilog::logic_expression(logic, bit_name));
    }

    void print_ports() {
        print(
            R"(`default_nettype none

module {} (
{}{}{});
    /* verilator lint_off PINCONNECTEMPTY */
    wire take;

)",
            names_.module, verilog::control_ports, verilog::signal_ports(datapath_, names_),
            verilog::peek_ports);
    }

    void print_state() {
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
            const Register& neuron = datapath_.registers[i];
            print("    wire {}{};\n", range(neuron.format.width), names_.neurons[i]);
            if (neuron.copy) print("    wire {};\n", names_.live_bits[i]);
        }
        for (const Tail& tail : datapath_.tails) {
            tails_.push_back({.top = wire("top", tail.name, stored_bits(tail))});
        }
        for (std::size_t i = 0; i < net_.outputs.size(); ++i) {
            print("    assign {} = {};\n", names_.output_ports[i], names_.neurons[net_.outputs[i]]);
        }
    }

    void print_let(std::size_t index) {
        const Let& let = net_.lets[index];
        print("\n");
        comment("let {} = {}", format_name(let.name), format_let(net_, let));
        if (logic_) return;
        comment("It has {}.", describe(datapath_.lets[index].result));
        if (let.operation == Operation::quotient) {
            text_ += dividers_.divider(index, no_room_);
        } else if (has_own_result(datapath_.lets[index])) {
            print_result(names_.lets[index], datapath_.lets[index]);
        } else {
            print_sum(names_.lets[index], datapath_.lets[index]);
        }
    }

    /// A clamp, a curve or a rounded product.
    void print_result(const std::string& name, const Sum& let) {
        const std::string total = totals_.emplace_back(names_.identifiers.claim("sum_" + name));
        print_sum(total, let);
        const auto [width, fraction, is_signed] = let.format;
        const Bits dropped = fraction - kept_fraction(let);
        if (let.table) {
            const Bits argument = verilog::argument_width(*let.table, width - fraction);
            print("    wire {}{};\n", range(let.result.width), name);
            print(
                "    {0} #(.ARGUMENT_BITS({1})) {2} (.i_argument({1}'($signed({3}[{4}:{5}]))), "
                ".o_value({6}));\n",
                names_.curve_modules.at(let.table.get()), argument,
                names_.identifiers.claim("u_" + name), total, width - 1, dropped, name);
            return;
        }
        const std::string ends =
            let.operation != Operation::clamp
                ? ""
                : fmt::format("{0}[{1}] ? 0 : |{0}[{2}:{3}] ? {4} : ", total, width - 1, width - 2,
                              fraction, constant(1, let.result.width, let.result.fraction));
        print("    wire {}{} = {}{}[{}+:{}];\n", range(let.result.width), name, ends, total,
              dropped, let.result.width);
    }

    /// The bits at the end of the sum that must be 0.
    Bits checked_bits(const Register& neuron) const {
        if (neuron.low_bits != LowBits::checked) return 0;
        const bool spills = neuron.copy && neuron.copy->move == TailMove::spill;
        return neuron.sum.format.fraction - neuron.format.fraction -
               (spills ? datapath_.tails[neuron.copy->tail].digit_bits : 0);
    }

    void print_neuron(std::size_t index) {
        const Register& neuron = datapath_.registers[index];
        const Format& format = neuron.format;
        const std::string& name = names_.neurons[index];
        print("\n");
        comment("{}' = sat({})", format_name(net_.neurons[index].name),
                format_form(net_, net_.neurons[index].form));
        comment("It has {}. Its sum has {}.", describe(format), describe(neuron.sum.format));
        const std::string sum = names_.identifiers.claim("sum_" + name);
        if (logic_) {
            print_logic(sum, (*logic_)[index]);
        } else {
            print_sum(sum, neuron.sum);
        }

        const Bits checked = checked_bits(neuron);
        const std::string no_room = checked > 0 ? no_room_.emplace_back(wire("no_room", name)) : "";
        const auto [stack_parameters, stack_ports] = connect_to_tail(index);
        print(R"(    {} #(
        .WIDTH({}), .FRACTION({}), .SUM_WIDTH({}), .SUM_FRACTION({}), .CHECKED({}), .INIT({}){}
    ) {} (
        .i_clk, .i_rst, .i_take(take), .i_sum({}), .o_no_room({}), .o_value({}){}
    );
)",
              neuron.copy ? "satlin_stack_neuron" : "satlin_neuron", format.width, format.fraction,
              neuron.sum.format.width, neuron.sum.format.fraction, checked,
              constant(floor(scaled(neuron.init, format.fraction)), format.width), stack_parameters,
              names_.identifiers.claim("u_" + name), sum, no_room, name, stack_ports);
    }

    /// The further parameters and ports of a neuron that is a copy of a stack.
    std::pair<std::string, std::string> connect_to_tail(std::size_t index) {
        const std::optional<Copy>& copy = datapath_.registers[index].copy;
        if (!copy) return {};
        const Tail& tail = datapath_.tails[copy->tail];
        TailWires& wires = tails_[copy->tail];
        const bool spills = copy->move == TailMove::spill;
        const bool fills = copy->move == TailMove::fill;

        const std::string carried = wires.keep.emplace_back(wire("carried", names_.neurons[index]));
        std::string spilled;
        if (fills) wires.fill.push_back(carried);
        if (spills) {
            wires.spill.push_back(carried);
            spilled = wire("spilled", names_.neurons[index], stored_bits(tail));
            wires.digits.push_back(spilled);
        }
        std::vector<std::string> feeders(copy->feeders.size());
        std::ranges::transform(copy->feeders, feeders.begin(),
                               [&](auto i) { return names_.live_bits[i]; });
        return {fmt::format(",\n        .DIGIT_BITS({}), .ZERO_BITS({}), .SPILLS({:d}), "
                            ".FILLS({:d}), .RESTARTS({:d}), .INIT_LIVE({:d})",
                            tail.digit_bits, unstored_bits(tail), spills, fills, copy->restarts,
                            copy->initially_live),
                fmt::format(",\n        .i_fed({}), .o_live({}),"
                            "\n        .o_carried({}), .i_top({}), .o_spilled({})",
                            any_of(feeders), names_.live_bits[index], carried, wires.top, spilled)};
    }

    void print_tail(std::size_t index) {
        const Tail& tail = datapath_.tails[index];
        TailWires& wires = tails_[index];
        const Bits width = stored_bits(tail);
        print("\n");
        comment("The tail of stack {}: digits of {} bits, with {} in RAM.", format_name(tail.name),
                tail.digit_bits, width);
        loading_.push_back(wire("loading", tail.name));
        no_room_.push_back(wire("no_room", tail.name));
        wires.depth = wire("depth", tail.name, peek_bits);
        wires.peeked = wire("peeked", tail.name, width);
        const std::string init =
            tail.init.empty()
                ? ""
                : fmt::format(", .INIT_DIGITS({}),\n        .INIT({})", tail.init.size(),
                              constant(packed_digits(tail), width * tail.init.size()));
        print(R"(    satlin_tail #(
        .WIDTH({}), .CAPACITY({}){}
    ) {} (
        .i_clk, .i_rst, .o_loading({}), .i_take(take), .o_no_room({}),
        .i_keep({}),
        .i_spill({}), .i_digit({}),
        .i_fill({}), .o_top({}),
        .o_peek_depth({}), .i_peek, .i_peek_index, .o_peek_digit({})
    );
)",
              width, tail.capacity, init, names_.tail_instances[index], loading_.back(),
              no_room_.back(), any_of(wires.keep), any_of(wires.spill), any_of(wires.digits),
              any_of(wires.fill), wires.top, wires.depth, wires.peeked);
    }

    /// A register is at most 1, so its integer bit tells whether it is 1.
    std::string halted() const {
        if (!net_.halt) return "1'b0";
        const Format& format = datapath_.registers[*net_.halt].format;
        const std::string& name = names_.neurons[*net_.halt];
        if (format.width == format.fraction) return "1'b0";
        return format.width == 1 ? name : fmt::format("{}[{}]", name, format.fraction);
    }

    void print_control() {
        print(R"(
    assign o_halted = {};
    assign o_loading = {};
    satlin_control u_control (
        .i_clk, .i_rst, .i_tick, .o_ready, .i_hold(o_halted || o_loading || i_peek{}),
        .i_no_room({}),
        .o_take(take), .o_out_of_space
    );
)",
              halted(), any_of(loading_), dividers_.busy(), any_of(no_room_));
        text_ += dividers_.fault_register();
    }

    void print_peek(bool has_conditions) {
        print(R"(
    // A neuron is read in words of 32 bits, with the lowest at index 0. Each tail has two items:
    // its depth, and its digits, with the bottom one at index 0.
    always_ff @(posedge i_clk) if (i_peek) case (i_peek_item)
)");
        std::size_t item = 0;
        const auto print_item = [&](const std::string& word) {
            print("        {}: o_peek_data <= {};\n", item++, word);
        };
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
            const Register& neuron = datapath_.registers[i];
            const std::string& name = names_.neurons[i];
            const bool is_wide = neuron.format.width + (neuron.copy ? 1 : 0) > peek_bits;
            print_item(fmt::format(
                "32'({}{})",
                neuron.copy ? fmt::format("{{{}, {}}}", names_.live_bits[i], name) : name,
                is_wide ? " >> (i_peek_index * 32)" : ""));
        }
        for (std::size_t i = 0; i < tails_.size(); ++i) {
            print_item(tails_[i].depth);
            print_item(
                fmt::format("32'({}) << {}", tails_[i].peeked, unstored_bits(datapath_.tails[i])));
        }
        if (has_conditions) print("        32'hffffffff: o_peek_data <= 32'(broken);\n");
        print("        default: o_peek_data <= 0;\n    endcase\n");
    }

    /// Tells lint that signals which no sum reads in full are meant to be so.
    void print_unused() {
        std::vector<std::string> unused{"1'b0", "i_peek_index"};
        for (std::size_t i = 0; i < net_.inputs.size(); ++i) {
            if (!is_read_[i]) unused.push_back("|" + names_.input_ports[i]);
        }
        for (std::size_t i = 0; i < net_.lets.size() && !logic_; ++i) {
            if (!is_read_[net_.slot(let_signal(i))]) unused.push_back("|" + names_.lets[i]);
        }
        for (const std::string& total : totals_) unused.push_back("|" + total);
        print("\n    wire unused = &{{{}}};\n", verilog::wrapped(unused, ","));
    }

    const Datapath& datapath_;
    const Net& net_;
    ArrayNames names_;
    const std::optional<std::vector<SumLogic>>& logic_;
    DividerPrinter dividers_;
    const std::uint64_t clocks_;
    std::vector<TailWires> tails_;
    std::vector<std::string> loading_;
    std::vector<std::string> no_room_;
    /// The sums of which a let's result reads only a part.
    std::vector<std::string> totals_;
    /// By slot: whether some sum reads all of the signal's bits.
    std::vector<bool> is_read_;
    std::string text_;
};

}  // namespace

ParallelArray::ParallelArray(const Datapath& source) : datapath(source) {
    array_size(datapath);
    report_progress("reducing the sums to logic");
    logic = reduce_to_logic(datapath);
}

std::vector<EmittedFile> ParallelArray::files(const std::string& name, const std::string& promise,
                                              Dividers dividers) const {
    report_progress("writing the RTL");
    const ArrayNames names(datapath, name);
    std::vector<EmittedFile> files{
        {names.module + ".sv", TopPrinter(*this, names, dividers).text(promise)},
        library_file("rtl/satlin_control.sv"),
        library_file("rtl/satlin_neuron.sv")};
    if (!verilog::conditions(datapath, names).empty())
        files.push_back(library_file("rtl/satlin_conditions.sv"));
    if (!names.fault_port.empty()) files.push_back(library_file("rtl/satlin_divider.sv"));
    if (!names.curve_modules.empty()) files.push_back(library_file("rtl/satlin_curve.sv"));
    for (const CurveTable* table : tables_of(datapath))
        files.push_back(verilog::curve_module(*table, names.curve_modules.at(table)));
    if (!datapath.tails.empty()) {
        files.push_back(library_file("rtl/satlin_stack_neuron.sv"));
        files.push_back(library_file("rtl/satlin_tail.sv"));
        files.push_back(library_file("rtl/satlin_tail_loader.sv"));
        files.push_back(library_file("rtl/satlin_tail_ram.sv"));
    }
    std::ranges::move(emit_systemc(datapath, names, files), std::back_inserter(files));
    return files;
}

}  // namespace satlin
