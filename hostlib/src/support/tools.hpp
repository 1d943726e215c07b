#pragma once

#include "satlin/support/process.hpp"

/// The programs and libraries that satlin needs at run time, each with its Debian package.
/// `survey_tools` looks for all of them. A board's file names its own flasher.
namespace satlin::tools {

inline const Tool verilator{"verilator", "verilator"};
inline const Tool compiler{"c++", "g++"};
inline const Tool pkg_config{"pkg-config", "pkg-config"};
inline const Tool yosys{"yosys", "yosys"};
inline const Tool abc{"yosys-abc", "yosys"};
inline const Tool nextpnr{"nextpnr-ice40", "nextpnr-ice40"};
inline const Tool icepack{"icepack", "fpga-icestorm"};
inline const Tool icetime{"icetime", "fpga-icestorm"};
inline const Tool iceunpack{"iceunpack", "fpga-icestorm"};
inline const Tool icebox_vlog{"icebox_vlog", "fpga-icestorm"};
inline const Tool python{"python3", "python3"};
inline const Tool dot{"dot", "graphviz"};

/// A program, such as "gcc", of the cross toolchain whose names begin with `prefix`.
Tool cross(const std::string& prefix, const std::string& program);

Tool qemu(const std::string& program);

/// Where Yosys keeps its models of the iCE40's cells. Throws LimitError if Yosys is missing.
std::filesystem::path ice40_cell_models();

/// icestorm's database of a die, such as "5k". Throws LimitError if it is missing.
std::filesystem::path ice40_database(const std::string& die);
inline const std::string ice40_database_package = "fpga-icestorm-chipdb";

/// A library that simulators are linked with.
struct Library {
    /// As pkg-config knows it.
    std::string name;
    std::string package;
};

inline const Library systemc{"systemc", "libsystemc-dev"};
inline const Library unicorn{"unicorn", "libunicorn-dev"};

/// pkg-config's answer to an option such as --libs. Throws LimitError, naming the package, if the
/// library is not installed.
std::string library_setting(const Library& library, const std::string& option);

/// The command that installs these packages.
std::string install_command(const std::vector<std::string>& packages);

/// Throws the LimitError that says how to get what is missing.
[[noreturn]] void refuse_without(const std::string& name, const std::string& package);

/// `text` as one word for a POSIX shell, for commands that are shown to the user.
std::string shell_word(const std::string& text);

}  // namespace satlin::tools
