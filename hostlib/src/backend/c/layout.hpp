#pragma once

#include <fmt/format.h>

#include <set>

#include "backend/c/kernels.hpp"
#include "backend/names.hpp"

namespace satlin::c {

/// The body of a C function, as it is being written.
class Statements {
protected:
    template <typename... Args>
    void line(fmt::format_string<Args...> format, Args&&... args) {
        text_ += "    " + fmt::format(format, std::forward<Args>(args)...) + '\n';
    }

    std::string text_;
};

/// A number in C: an integer if it has up to 64 bits, or else an array of 32-bit words.
struct Variable {
    /// As an expression in a function whose state is `s`.
    std::string text;
    /// Its member's name, if it is in the state.
    std::string member;
    Format format;
    bool is_wide = false;
    /// Working space at the end of a wide one's array.
    Bits spare_words = 0;

    Bits words() const { return (format.width + 31) / 32; }
    /// "array, words", as the helpers take it.
    std::string array() const;
    /// The least unsigned type that holds it, if it is not wide.
    std::string type() const;
    /// The declaration of its member.
    std::string declaration() const;
};

/// How a tail's digits are packed in bytes. A net that follows its graph keeps the whole stack
/// in words, as satlin_stack_peek says, each digit as its place among the stack's symbols.
struct PackedTail {
    std::string member;
    Bits stored_bits = 1;
    /// Of all but its height.
    std::uint64_t bytes = 1;
    /// As stored at reset, bottom first.
    std::vector<std::uint32_t> init;
};

/// Where everything in a Datapath lives in the emitted C.
struct StateLayout {
    StateLayout(const Datapath& datapath, const std::string& name, COptions asked);

    const Variable& operator[](Signal signal) const;
    /// Of a let or a neuron.
    const Variable& sum_of(Signal target) const;
    bool is_in_line(std::size_t neuron) const { return registers[neuron].member.empty(); }
    /// Whether the state keeps the last inputs, for a model's `finish`.
    bool holds_inputs() const { return options.ports != nullptr && options.ports->delay > 0; }
    /// `value >> shift` clamped, as an expression of that many bits.
    std::string limited(const std::string& value, int word_bits, std::int64_t low,
                        std::int64_t high, Bits shift = 0) const;
    /// Whether any number has more than 64 bits, and so is an array.
    bool has_arrays() const;
    /// The sums and lets that need room in the state.
    std::vector<Variable> working_arrays() const;

    COptions options;
    bool follows_graph = false;
    /// Whether a tick within the horizon can be refused, or be the last.
    bool can_stop = false;
    /// Of the files, types and functions.
    std::string prefix;
    /// The C type of an input, and the width of the widest.
    std::string input_type;
    Bits input_bits = 1;
    std::vector<Variable> inputs;
    std::vector<Variable> registers;
    std::vector<Variable> lets;
    /// By let: what it is before it is clamped, rounded or looked up. Most lets are their own.
    std::vector<Variable> totals;
    /// By neuron. That of a kernel lacks the low bits that its neuron drops.
    std::vector<Variable> sums;
    std::vector<PackedTail> tails;
    Kernels kernels;
    /// The outputs that nothing reads, of a model with one result. A block needs them only from its
    /// last tick. If there are any, `NAME_tick_` is told whether to work them out.
    std::set<Signal> head;

private:
    void place_kernels(const Datapath& datapath);
    void find_head(const Datapath& datapath);
};

CCost cost_of(const Datapath& datapath, const StateLayout& layout);
/// Empty if the code can be written so that its time does not depend on the data.
std::string_view why_time_varies(const Datapath& datapath, const StateLayout& layout);

inline bool gives_every_row(const ModelPorts& ports) {
    return !ports.one_result && ports.delay == 0 && ports.first_row == 0 && ports.row_stride == 1;
}
/// Whether a model's calls on blocks have the tick within their own loops, as `NAME_tick_`.
bool inlines_tick(const StateLayout& layout, const CCost& cost);
/// The definitions of a model's calls on blocks, and their declarations.
struct BlockCalls {
    std::string declarations;
    std::string definitions;
    /// For the header's first lines.
    std::string summary;
    bool has_sections = false;
};
BlockCalls block_calls(const Datapath& datapath, const StateLayout& layout, const CCost& cost);
/// NAME_model.h, which runs the net in its model's units. It begins with `lead`.
std::string model_header(const Datapath& datapath, const StateLayout& layout,
                         const std::string& lead, const BlockCalls& calls);

/// An output of a model is offset + step * its code, which is an expression of `bits` bits.
struct OutputCode {
    OutputCode(const Format& format, const Scaling& scaling);
    OutputCode(const Datapath& datapath, const StateLayout& layout, std::size_t output);

    std::string text;
    Bits bits = 0;
    /// The greatest code.
    Integer last;
    Rational offset;
    Rational step;
};

/// The nearest double, so that a range's end is the number that the user would write for it.
std::string c_double(const Rational& value);

/// The definitions of `step` and `run`, as sums.
std::string sum_run_functions(const Datapath& datapath, const StateLayout& layout,
                              const CCost& cost);

/// For a let that is a product, a quotient or an AND.
bool has_wide_operands(const Datapath& datapath, const Sum& let);
Bits spare_words(const Datapath& datapath, const Sum& let);
std::string operation_statements(const Datapath& datapath, const StateLayout& layout,
                                 std::size_t let);

/// For a let that has a result of its own, once its total is there.
std::string result_statements(const Datapath& datapath, const StateLayout& layout, std::size_t let);
/// Whether each use of a curve has its own copy of the code.
bool inlines_curves(const Datapath& datapath, const COptions& options);
/// A private function for each of the curves' tables.
std::string curve_functions(const Datapath& datapath, const StateLayout& layout);

/// Whether the net has a tick graph that is worth following.
bool can_follow_graph(const Datapath& datapath);
/// The private functions that write the neurons from a node and the stacks.
std::string graph_neuron_functions(const Datapath& datapath, const StateLayout& layout);
/// The definitions of `step` and `run`, as jumps.
std::string graph_run_functions(const Datapath& datapath, const StateLayout& layout);

/// The statements that return if the net has stopped or an input is out of range.
std::string entry_checks(const Datapath& datapath);

/// A function's own table, of the least type that holds the values.
std::string constant_array(std::string_view name, const std::vector<std::uint32_t>& values,
                           Bits least_width = 8);

/// The 32-bit words of a value that is not negative, lowest first; none for 0.
std::vector<std::uint32_t> words_of(const Integer& value);

}  // namespace satlin::c
