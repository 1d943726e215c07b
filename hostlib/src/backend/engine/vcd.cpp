#include "backend/engine/vcd.hpp"

#include <fmt/core.h>

namespace satlin {
namespace {

constexpr Bits vector_bits = vcd_fraction_bits + 2;

/// The short code of a variable: a letter for its scope, and a number.
std::string code(char scope, std::size_t index) {
    return fmt::format("{}{:x}", scope, index);
}

/// The name, with %xx for each byte that a viewer would take for a separator, a scope, a range or
/// a keyword. Distinct names stay distinct.
std::string reference(std::string_view name) {
    constexpr std::string_view special = "$%.:[\\]/";
    std::string text;
    for (const char c : name) {
        const bool is_plain = c > ' ' && c <= '~' && special.find(c) == std::string_view::npos;
        text +=
            is_plain ? std::string(1, c) : fmt::format("%{:02x}", static_cast<unsigned char>(c));
    }
    return text;
}

std::string binary(const Rational& value) {
    const Rational places = scaled(value, vcd_fraction_bits);
    return Integer(2 * floor(places) + (places.get_den() == 1 ? 0 : 1)).get_str(2);
}

}  // namespace

VcdEngine::VcdEngine(std::unique_ptr<Engine> engine, const Net& net, std::ostream& out,
                     const Rational& first_input)
    // The last values start at -1, which no signal has, so all are written at time 0.
    : engine_(std::move(engine)),
      out_(out),
      inputs_(net.inputs.size(), -1),
      state_(net.neurons.size(), -1) {
    write_header(net);
    write_state();
    write_inputs(std::vector(inputs_.size(), first_input));
}

void VcdEngine::reset() {
    engine_->reset();
    write_state();
}

void VcdEngine::set_inputs(std::span<const Rational> inputs) {
    engine_->set_inputs(inputs);
    write_inputs(inputs);
}

Status VcdEngine::run(std::uint64_t count) {
    for (; count > 0 && status() == Status::running; --count) {
        const std::uint64_t before = ticks();
        engine_->run(1);
        if (ticks() > before) write_state();
    }
    return status();
}

void VcdEngine::write_header(const Net& net) {
    const auto write_scope = [&](std::string_view scope, const auto& signals,
                                 std::string_view type) {
        if (signals.empty()) return;
        out_ << fmt::format("$scope module {} $end\n", scope);
        for (std::size_t i = 0; i < signals.size(); ++i) {
            out_ << fmt::format("$var {} {} {} $end\n", type, code(scope.front(), i),
                                reference(signals[i].name));
        }
        out_ << "$upscope $end\n";
    };
    out_ << "$version satlin $end\n$timescale 1ns $end\n"
            "$scope module net $end\n$var integer 64 t tick $end\n";
    write_scope("inputs", net.inputs, "real 64");
    write_scope("neurons", net.neurons, "real 64");
    write_scope("bits", net.neurons, fmt::format("wire {}", vector_bits));
    out_ << "$upscope $end\n$enddefinitions $end\n";
}

void VcdEngine::write_inputs(std::span<const Rational> inputs) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
        if (inputs[i] == inputs_[i]) continue;
        inputs_[i] = inputs[i];
        out_ << fmt::format("r{} {}\n", inputs[i].get_d(), code('i', i));
    }
}

void VcdEngine::write_state() {
    State state = engine_->state();
    out_ << fmt::format("#{}\nb{:b} t\n", time_++, ticks());
    for (std::size_t i = 0; i < state.size(); ++i) {
        if (state[i] == state_[i]) continue;
        out_ << fmt::format("r{} {}\nb{} {}\n", state[i].get_d(), code('n', i), binary(state[i]),
                            code('b', i));
    }
    state_ = std::move(state);
}

}  // namespace satlin
