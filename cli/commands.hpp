#pragma once

#include "console.hpp"
#include "options.hpp"

namespace satlin::cli {

/// Does a command's work, once its options are parsed.
using Action = std::function<Result()>;

struct Command {
    const char* name;
    const char* summary;
    Action (*declare)(Options&, Console&);
};

extern const std::vector<Command> commands;

/// SRC and its Settings, declared in groups that commands share.
class SourceOptions {
public:
    /// SRC, the precision that a model's net depends on, and the options of each kind of source.
    static SourceOptions& declare(Options& options,
                                  const std::string& ticks_help =
                                      "How many ticks, or rows of a model, to cover (default an "
                                      "ONNX file's length, or for ever)");
    SourceOptions& with_inputs(Options& options, const std::string& ticks_help);
    SourceOptions& with_cells(Options& options);
    SourceOptions& with_layout(Options& options);

    Compilation compile(Console& console) const {
        return console.open ? console.open(settings)
                            : Compilation(source, settings, console.context());
    }

    std::string source;
    Settings settings;
};

void declare_board_setup(Options& options, BoardSetup& setup);
void declare_word_sample(Options& options, WordSample& sample);
void declare_build(Options& options, BuildRequest& request);
/// Where a run goes, what watches it there, and how much room it has.
void declare_target(Options& options, RunRequest& request, SourceOptions& source);

}  // namespace satlin::cli
