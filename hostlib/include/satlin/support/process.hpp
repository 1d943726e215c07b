#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace satlin {

/// A program that satlin starts.
struct Tool {
    /// A name to look for on the PATH, or a path.
    std::string program;
    /// The Debian package to suggest when the program is missing.
    std::string package;
};

struct ProcessOptions {
    /// The working folder; by default the caller's.
    std::filesystem::path folder;
    /// When it passes, the program is killed.
    std::optional<std::chrono::milliseconds> time_limit;
    /// Settings of the form NAME=VALUE, for names that the caller's environment lacks.
    std::vector<std::string> environment;
};

struct ProcessResult {
    /// The exit status, or 128 plus the signal that ended the program.
    int status = 0;
    bool timed_out = false;
    /// Standard output and standard error, in the order written.
    std::string output;
};

/// An absolute path. Throws LimitError, naming the package, if the program is not installed.
std::filesystem::path find_tool(const Tool& tool);

/// Runs the program to its end, with no shell and no standard input.
ProcessResult run_process(const Tool& tool, const std::vector<std::string>& arguments,
                          const ProcessOptions& options = {});

/// The output of a program that must succeed. Throws LimitError, quoting it, otherwise.
std::string run_checked(const Tool& tool, const std::vector<std::string>& arguments,
                        const ProcessOptions& options = {});

}  // namespace satlin
