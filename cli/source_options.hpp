#pragma once

#include "program.hpp"
#include "satlin/construct/compile.hpp"

namespace satlin::cli {

/// A source as a net, with the machine that it was compiled from, if any.
struct Loaded {
    std::string name;
    std::variant<Net, CompiledMachine> content;
    /// The arguments that load it again, less any word.
    std::vector<std::string> arguments;
    /// Set if the net is a program's.
    std::shared_ptr<const Program> program;

    const CompiledMachine* machine() const { return std::get_if<CompiledMachine>(&content); }
    const Net& net() const {
        return machine() != nullptr ? machine()->net : std::get<Net>(content);
    }
};

/// SRC, and how to turn it into a net.
struct SourceOptions {
    void declare(Options& options, Use command_use = Use::write);
    /// Nothing unless SRC is a Program. Its kind may complete `plan`.
    std::optional<Loaded> load_if_program(PlanOptions& plan) const;
    /// The word may be left for the caller to send on the net's inputs.
    Loaded load(std::optional<bool> streamed = std::nullopt) const;
    /// For a net that is written out: the word goes into its initial state.
    Loaded load_with_word_inside() const;
    /// A machine is compiled as `net` was, going by its names where the options do not say.
    Loaded load_like(const Net& net) const;

    std::string argument;
    std::optional<std::string> input;
    /// The signal file on which a model is calibrated.
    std::optional<std::string> calibration_data;
    std::string construction = "compact";
    bool printed_base = false;
    bool lines = false;
    /// Like `lines`, but no error for a source that is a net.
    bool lines_for_a_machine = false;
    Use use = Use::write;
    Programs programs;
};

/// Throws InputError if the file holds a machine.
Net load_net(const std::string& file);

}  // namespace satlin::cli
