#pragma once

#include <CLI/CLI.hpp>

#include "progress_line.hpp"
#include "satlin/compilation.hpp"

namespace satlin::cli {

/// Results on standard output, as text or as one JSON object. Notes, progress and errors on
/// standard error. All have the library's options spelled as flags.
class Console {
public:
    explicit Console(const CLI::App& app) : app_(app) {}

    Context context();
    /// One step of a run: a line, or an item of the list `trace`.
    void trace(const std::string& line);
    void add_trace(Json& fields);
    Outcome print(Result result);
    /// A bound that cannot be met is an answer, not a fault, so a script gets its object.
    Outcome fail(const Error& error);

    bool is_json = false;
    /// If set, this gives a command its Compilation.
    std::function<Compilation(const Settings&)> open;
    /// What the user ran, as a shell would take it.
    std::string command;
    /// Where results go.
    std::FILE* out = stdout;
    /// Fields that text leaves out.
    std::vector<std::string> hidden;
    ProgressLine progress;

private:
    std::string spelled(const std::string& message) const;
    void spell_fields(Json& fields) const;

    const CLI::App& app_;
    Json trace_;
};

/// "--input-bits" for input_bits.
std::string flag_for(std::string name);

}  // namespace satlin::cli
