#pragma once

#include "run/program/program.hpp"
#include "satlin/run/signal.hpp"

namespace satlin {

/// Null unless the source is a filter or a trained network.
std::unique_ptr<Program> load_model_program(const LoadRequest& request);
/// Takes any source that no other front end has. With `LoadRequest::like`, a machine that is to
/// be run has those weights.
std::unique_ptr<Program> load_net_or_machine(const LoadRequest& request);

/// Throws InputError if the file holds anything but a net.
Net load_net(const std::string& file);

/// Writes a net's inputs in the user's units, for the rows that reach the outputs. The name of
/// any `file` picks the format.
void write_signal(std::ostream& out, const Net& net, std::vector<State> signal,
                  const ModelPorts& ports, const std::string& file = {});

/// Opens a signal for a program's net, so that a bad file is refused before an engine is built.
class SignalFeed {
public:
    SignalFeed(const Program& program, const std::string& file);
    SignalFeed(const Program& program, const SignalArray& array);

    /// Tells the user of rows that were not run.
    SignalResult run(Engine& engine, std::ostream& output, SignalOptions options = {});

    /// With the grid that the user declared.
    const Net net;

private:
    const Program& program_;
    SignalReader reader_;
};

}  // namespace satlin
