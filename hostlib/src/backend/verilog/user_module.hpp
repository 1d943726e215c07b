#pragma once

#include <filesystem>
#include <span>

#include "backend/verilog/checker.hpp"
#include "satlin/support/error.hpp"

namespace satlin::verilog {

/// A port, as a tool has elaborated it.
struct ModulePort {
    std::string name;
    /// "input", "output" or "inout".
    std::string direction;
    Bits width = 1;
};

/// The ports that a user's module may leave out, and has not.
struct OptionalPorts {
    bool has_halted = false;
    bool has_out_of_space = false;
    /// Those of the peek and write ports, which are to be tied low.
    std::vector<ModulePort> idle_inputs;
};

/// A user's RTL that stands in for a core. Tools read it where it is.
class UserModule {
public:
    /// A name that ends in .f is a list of files, each relative to the list. The top is by default
    /// named after the first file, and is NAME_core if that is NAME.f. Throws InputError.
    UserModule(std::span<const std::string> names, const std::optional<std::string>& top);

    const std::string& top() const { return top_; }
    /// Absolute, as are the folders, in which a tool is to look for included files.
    std::vector<std::string> paths() const;
    std::vector<std::string> folders() const;

    /// Throws InputError, with the file and the line, unless the ports are those of the core.
    OptionalPorts match_ports(std::span<const ModulePort> ports, const Datapath& datapath) const;

    /// The first error in Yosys's or Verilator's output, as a sentence with its file and line.
    InputError explain(std::string_view tool, std::string_view output) const;
    /// The first place in these files that a tool's text cites, or else the top module's.
    Position place_cited(std::string_view text) const;

private:
    struct File {
        /// As the user would name it, and as the tools are given it.
        std::string name, path;
        std::string text;
    };

    void add(const std::filesystem::path& name);
    void add_list(const std::filesystem::path& list);
    /// Where the identifier first stands in the top module or, failing that, in any file.
    Position place_of(std::string_view identifier) const;
    std::vector<std::string> module_names() const;

    std::vector<File> files_;
    std::string top_;
};

}  // namespace satlin::verilog
