#include "verify/rtl/miter.hpp"

#include <fmt/format.h>

#include <iterator>
#include <tuple>

#include "backend/verilog/verilog.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/input_grid.hpp"
#include "verify/rtl/expressions.hpp"

namespace satlin::checking {
namespace {

constexpr Bits max_listed_digit_bits = 8;

/// What the copies of one stack ask of its tail.
struct Requests {
    std::vector<std::string> carried, spills, digits, fills;
};

/// The next state is worked out from the array's own registers, which were compared a clock
/// before. By induction that is the same as running the two apart, and is far easier to prove.
class MiterPrinter {
public:
    MiterPrinter(const Datapath& datapath, const ArrayNames& names,
                 const std::vector<symbolic::SumWire>& sums)
        : datapath_(datapath),
          net_(datapath.net()),
          names_(names),
          sums_(sums),
          requests_(datapath.tails.size()) {}

    Miter run() && {
        print("input clock, reset, tick, peek;\ninput [31:0] peek_item, peek_index;\n");
        print("output wrong, resets, takes;\n");
        print("reg started = 0, lost, out_of_space;\nwire tried;\n");
        print("wire a_loading, a_ready, a_halted, a_out_of_space;\nwire [31:0] a_peek_data;\n");
        for (std::size_t i = 0; i < net_.inputs.size(); ++i) print_input(i);
        print_conditions();
        print_array();
        for (std::size_t i = 0; i < net_.lets.size() && sums_.empty(); ++i) print_let(i);
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) print_register(i);
        for (std::size_t t = 0; t < requests_.size(); ++t) print_requests(t);
        print_peek();
        print_control();
        miter_.text =
            fmt::format("module satlin_miter({});\n{}endmodule\n", fmt::join(ports_, ", "), body_);
        return std::move(miter_);
    }

private:
    template <typename... Args>
    void print(fmt::format_string<Args...> format, Args&&... args) {
        fmt::format_to(std::back_inserter(body_), format, std::forward<Args>(args)...);
    }

    void port(std::string_view direction, Bits width, std::string name,
              const std::string& value = "") {
        print("{} [{}:0] {};\n", direction, width - 1, name);
        if (!value.empty()) print("assign {} = {};\n", name, value);
        ports_.push_back(std::move(name));
    }

    /// Yosys leaves constant bits out of a graph's map, so these follow an input until reset.
    void trace(Bits width, std::string name, const std::string& value) {
        port("output", width, std::move(name),
             fmt::format("started ? ({}) : {{{}{{tick}}}}", value, width));
    }

    void compare(Probe probe, Bits width, const std::string& want, const std::string& have) {
        const std::size_t k = miter_.probes.size();
        trace(width, fmt::format("want_{}", k), want);
        trace(width, fmt::format("have_{}", k), have);
        differences_.push_back(fmt::format("({}) != ({})", want, have));
        miter_.probes.push_back(std::move(probe));
    }

    void print_input(std::size_t i) {
        const Bits width = datapath_.inputs[i].width;
        const InputGrid grid = input_grid(net_.inputs[i], datapath_.plan->input_range);
        port("input", width, fmt::format("free_{}", i));
        trace(width, fmt::format("input_{}", i), fmt::format("free_{}", i));
        refusals_.push_back(fmt::format("(input_{0} < {1} || input_{0} > {2})", i,
                                        literal(grid.first, width), literal(grid.last, width)));
        has_conditions_ |= grid.first > 0 || grid.last + 1 < std::int64_t{1} << width;
    }

    /// A tick that breaks a condition is refused, whatever the sums make of it.
    void print_conditions() {
        const std::string outside = either(refusals_);
        std::string too_late = "1'b0";
        if (const std::optional<std::uint64_t> horizon = datapath_.plan->horizon()) {
            const Bits width = bit_length(*horizon | 1);
            print(
                "reg [{}:0] ticks;\nalways @(posedge clock) ticks <= resets ? 0 : ticks + tried;\n",
                width - 1);
            // As the count stops at the horizon, it never has all of its bits before that.
            too_late = fmt::format("((ticks & {0}) == {0})", literal(*horizon, width));
            refusals_.push_back(too_late);
            has_conditions_ = true;
        }
        print(R"(reg [1:0] broken;
always @(posedge clock) broken <= resets ? 0 : broken | (tried ? {{{}, {}}} : 0);
)",
              outside, too_late);
        print("wire allowed = tried && !({});\n", either(refusals_));
    }

    /// All that the check knows of the array: its ports, its registers' wires and its tails' ports.
    void print_array() {
        std::vector<std::string> pins{
            ".i_clk(clock), .i_rst(resets), .i_tick(tick), .i_peek(peek), .i_peek_item(peek_item)",
            ".i_peek_index(peek_index), .o_loading(a_loading), .o_ready(a_ready)",
            ".o_halted(a_halted), .o_out_of_space(a_out_of_space), .o_peek_data(a_peek_data)"};
        const auto read = [&](const std::string& theirs, const std::string& ours, Bits width) {
            print("wire [{}:0] {};\n", width - 1, ours);
            pins.push_back(fmt::format(".\\{} ({})", theirs, ours));
            return theirs;
        };
        for (std::size_t i = 0; i < net_.inputs.size(); ++i) {
            pins.push_back(fmt::format(".{}(input_{})", names_.input_ports[i], i));
        }
        if (has_conditions_) miter_.inner_wires.push_back(read("broken", "a_broken", 2));
        if (!names_.fault_port.empty()) read(names_.fault_port, "a_faulted", 1);
        for (std::size_t i = 0; i < net_.outputs.size(); ++i) {
            read(names_.output_ports[i], fmt::format("output_{}", i),
                 datapath_.registers[net_.outputs[i]].format.width);
        }
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
            const Register& neuron = datapath_.registers[i];
            miter_.inner_wires.push_back(
                read(names_.neurons[i], wire_of(neuron_signal(i)), neuron.format.width));
            if (!sums_.empty())
                miter_.inner_wires.push_back(
                    read(sums_[i].name, given_sum(i), neuron.sum.format.width));
            if (neuron.copy)
                miter_.inner_wires.push_back(
                    read(names_.live_bits[i], fmt::format("live_{}", i), 1));
        }
        for (std::size_t t = 0; t < requests_.size(); ++t) {
            const Bits digit = stored_bits(datapath_.tails[t]);
            for (const auto& [theirs, ours, width] : {std::tuple("i_take", "asked_take", Bits{1}),
                                                      {"i_keep", "asked_keep", 1},
                                                      {"i_spill", "asked_spill", 1},
                                                      {"i_digit", "asked_digit", digit},
                                                      {"i_fill", "asked_fill", 1},
                                                      {"o_top", "shown_top", digit},
                                                      {"i_rst", "asked_reset", 1},
                                                      {"i_peek", "asked_peek", 1},
                                                      {"i_peek_index", "asked_index", 32},
                                                      {"o_peek_depth", "shown_depth", 32},
                                                      {"o_peek_digit", "shown_digit", digit},
                                                      {"o_no_room", "shown_no_room", 1},
                                                      {"o_loading", "shown_loading", 1}}) {
                miter_.inner_wires.push_back(read(names_.tail_instances[t] + "." + theirs,
                                                  fmt::format("{}_{}", ours, t), width));
            }
        }
        print("{} array({});\n", names_.module, fmt::join(pins, ",\n  "));
    }

    /// The proof replaces each `given_` sum with a free input. A sum that is only wiring gets
    /// another name, since replacing it would also replace the registers that it is wired to.
    std::string given_sum(std::size_t i) const {
        return fmt::format("{}_{}", sums_[i].has_logic ? "given" : "wired", i);
    }

    void print_sum(const std::string& name, const Sum& sum) {
        print("wire [{}:0] {} = {};\n", sum.format.width - 1, name, sum_text(datapath_, sum));
    }

    void print_let(std::size_t i) {
        const Sum& let = datapath_.lets[i];
        const std::string name = wire_of(let_signal(i));
        if (has_own_result(let)) {
            print_sum(name + "_total", let);
            body_ += result_wires(let, name);
            return;
        }
        if (let.operation != Operation::quotient) return print_sum(name, let);
        body_ += quotient_wires(datapath_, let, name);
        faults_.push_back(fmt::format("({}_bottom == 0 && !({}))", name, either(refusals_)));
        refusals_.push_back(fmt::format("({}_bottom == 0)", name));
        if (let.low_bits == LowBits::checked)
            refusals_.push_back(fmt::format("({}_rest0 != 0)", name));
    }

    void print_register(std::size_t i) {
        const Register& neuron = datapath_.registers[i];
        const auto [width, fraction, is_signed] = neuron.format;
        const Format& sum = neuron.sum.format;
        print("wire [{}:0] sum_{} = {};\n", sum.width - 1, i,
              sums_.empty() ? sum_text(datapath_, neuron.sum) : given_sum(i));
        print("wire negative_{0} = sum_{0}[{1}];\n", i, sum.width - 1);
        // A register with no integer bit is promised that no sum reaches 1.
        print(
            "wire [{1}:0] clamped_{0} = negative_{0} ? 0 : {2:d} && (sum_{0} >> {3}) != 0 ? {4}'d1 "
            "<< {3} : sum_{0};\n",
            i, sum.width - 1, width > fraction, sum.fraction, sum.width);
        const Bits dropped = sum.fraction - fraction;
        std::string next = fmt::format("clamped_{} >> {}", i, dropped);
        if (neuron.low_bits == LowBits::checked && dropped > 0) {
            refusals_.push_back(fmt::format("clamped_{}[{}:0] != 0", i, dropped - 1));
        }
        if (neuron.copy) next += print_copy(i, *neuron.copy, dropped);
        print_state(fmt::format("next_{}", i), width, floor(scaled(neuron.init, fraction)), next);
        compare({net_.neurons[i].name, fraction, i}, width, fmt::format("next_{}", i),
                wire_of(neuron_signal(i)));
    }

    void print_state(const std::string& name, Bits width, const Integer& init,
                     const std::string& next) {
        print(
            "reg [{0}:0] {1};\nalways @(posedge clock) if (resets) {1} <= {2}; else if (takes) {1} "
            "<= {3};\n",
            width - 1, name, literal(init, width), next);
    }

    /// Returns what a fill adds to the register's next value.
    std::string print_copy(std::size_t i, const Copy& copy, Bits dropped) {
        std::vector<std::string> feeders;
        feeders.reserve(copy.feeders.size());
        for (const std::size_t feeder : copy.feeders)
            feeders.push_back(fmt::format("live_{}", feeder));
        const std::string carried = fmt::format("carried_{}", i);
        print("wire {} = ({}) && !negative_{};\n", carried, either(feeders), i);
        print_state(fmt::format("next_live_{}", i), 1, copy.initially_live ? 1 : 0,
                    fmt::format("{0} || ({1:d} && !negative_{2} && sum_{2} != 0)", carried,
                                copy.restarts, i));
        compare({net_.neurons[i].name + " (live bit)"}, 1, fmt::format("next_live_{}", i),
                fmt::format("live_{}", i));

        const Tail& tail = datapath_.tails[copy.tail];
        Requests& requests = requests_[copy.tail];
        requests.carried.push_back(carried);
        if (copy.move == TailMove::spill) {
            requests.spills.push_back(carried);
            requests.digits.push_back(fmt::format("({} ? sum_{}[{} -: {}] : 1'b0)", carried, i,
                                                  dropped - 1, stored_bits(tail)));
        }
        if (copy.move != TailMove::fill) return "";
        requests.fills.push_back(carried);
        return fmt::format(" | ({} ? shown_top_{} : 1'b0) << {}", carried, copy.tail,
                           tail.digit_bits - stored_bits(tail));
    }

    /// The word that a peek must give is a register here too, which is soon seen to be the same.
    void print_peek() {
        std::vector<std::string> items;
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
            const Register& neuron = datapath_.registers[i];
            const std::string live = neuron.copy ? fmt::format("live_{}, ", i) : "";
            const bool is_wide = neuron.format.width + (neuron.copy ? 1 : 0) > 32;
            items.push_back(fmt::format("{{{}register_{}}}{}", live, i,
                                        is_wide ? " >> (peek_index * 32)" : ""));
        }
        for (std::size_t t = 0; t < requests_.size(); ++t) {
            items.push_back(fmt::format("shown_depth_{}", t));
            items.push_back(
                fmt::format("shown_digit_{} << {}", t, unstored_bits(datapath_.tails[t])));
        }
        print("reg [31:0] peeked;\nalways @(posedge clock) if (!peek) peeked <= a_peek_data;\n");
        print("else case (peek_item)\n");
        for (std::size_t i = 0; i < items.size(); ++i) print("  {}: peeked <= {};\n", i, items[i]);
        if (has_conditions_) print("  32'hffffffff: peeked <= a_broken;\n");
        print("  default: peeked <= 0;\nendcase\n");
        if (has_conditions_) compare({"broken"}, 2, "broken", "a_broken");
        compare({"o_peek_data"}, 32, "peeked", "a_peek_data");
    }

    /// A wrong request is reported a clock late, so that a neuron which it spoils is named first.
    void print_requests(std::size_t t) {
        const Requests& requests = requests_[t];
        print(R"(reg wrong_move_{0};
always @(posedge clock) wrong_move_{0} <= asked_reset_{0} != resets || asked_peek_{0} != peek
  || asked_index_{0} != peek_index || !resets && (asked_take_{0} != takes || allowed && (asked_keep_{0} != ({1})
  || asked_spill_{0} != ({2}) || asked_fill_{0} != ({3}) || asked_spill_{0} && asked_digit_{0} != ({4})));
)",
              t, either(requests.carried), either(requests.spills), either(requests.fills),
              either(requests.digits));
        compare({datapath_.tails[t].name + " (wrong move of its tail)"}, 1, "0",
                fmt::format("wrong_move_{0}", t));
        refusals_.push_back(fmt::format("shown_no_room_{}", t));
        print_digits_held(t);
        // The Datapath promises that only one copy is carried.
        for (std::size_t i = 0; i < requests.carried.size(); ++i) {
            for (std::size_t j = 0; j < i; ++j) {
                losses_.push_back(
                    fmt::format("({} && {})", requests.carried[i], requests.carried[j]));
            }
        }
    }

    /// A stack shows only digits that it was given, which the array's logic may rely on.
    void print_digits_held(std::size_t t) {
        const Tail& tail = datapath_.tails[t];
        const Bits width = stored_bits(tail);
        if (width > max_listed_digit_bits) return;
        Integer held = 1;
        for (const std::uint32_t digit : tail.init)
            mpz_setbit(held.get_mpz_t(), digit >> (tail.digit_bits - width));
        print(R"(reg [{1}-1:0] held_{0};
always @(posedge clock) if (resets) held_{0} <= {2};
  else if (takes && asked_spill_{0}) held_{0} <= held_{0} | {1}'d1 << asked_digit_{0};
)",
              t, 1 << width, literal(held, 1 << width));
        losses_.push_back(fmt::format("!held_{0}[shown_top_{0}]", t));
    }

    std::string any_tail(std::string_view wire) const {
        std::vector<std::string> wires(requests_.size());
        for (std::size_t t = 0; t < wires.size(); ++t) wires[t] = fmt::format("{}_{}", wire, t);
        return either(wires);
    }

    void print_control() {
        const Format halt = net_.halt ? datapath_.registers[*net_.halt].format : Format{1, 1};
        print("wire halted = {};\n",
              halt.width > halt.fraction
                  ? fmt::format("register_{}[{}]", net_.halt.value_or(0), halt.fraction)
                  : "1'b0");
        print(R"(wire loading = {};
wire ready = !loading && !halted && !out_of_space && !peek;
wire refuses = {};
assign resets = reset || !started;
assign tried = tick && ready;
assign takes = tried && !refuses;
always @(posedge clock) begin
  started <= 1;
  out_of_space <= !resets && (out_of_space || tried && refuses);
  lost <= !resets && (lost || allowed && ({}));
end
)",
              any_tail("shown_loading"), either(refusals_), either(losses_));
        for (std::size_t i = 0; i < net_.outputs.size(); ++i) {
            const Format& format = datapath_.registers[net_.outputs[i]].format;
            compare({names_.output_ports[i], format.fraction}, format.width,
                    wire_of(neuron_signal(net_.outputs[i])), fmt::format("output_{}", i));
        }
        for (const std::string flag : {"loading", "halted", "out_of_space", "ready"}) {
            compare({"o_" + flag}, 1, flag, "a_" + flag);
        }
        if (!faults_.empty()) {
            print(
                "reg faulted;\nalways @(posedge clock) faulted <= !resets && (faulted || tried && "
                "({}));\n",
                either(faults_));
            compare({names_.fault_port}, 1, "faulted", "a_faulted");
        }
        print("assign wrong = started && !lost && ({});\n", either(differences_));
    }

    const Datapath& datapath_;
    const Net& net_;
    const ArrayNames& names_;
    const std::vector<symbolic::SumWire>& sums_;
    bool has_conditions_ = false;
    std::vector<Requests> requests_;
    /// Conditions: the tick is out of space; it faults; it breaks a promise; a probe differs.
    std::vector<std::string> refusals_, faults_, losses_, differences_;
    std::vector<std::string> ports_{"clock",      "reset", "tick",   "peek", "peek_item",
                                    "peek_index", "wrong", "resets", "takes"};
    std::string body_;
    Miter miter_;
};

}  // namespace

Miter make_miter(const Datapath& datapath, const ArrayNames& names,
                 const std::vector<symbolic::SumWire>& sums) {
    return MiterPrinter(datapath, names, sums).run();
}

}  // namespace satlin::checking
