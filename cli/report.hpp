#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace satlin::cli {

/// A command's result on standard output: "key: value" lines, or with --json one object.
class Report {
public:
    explicit Report(bool json);
    Report(const Report&) = delete;
    Report& operator=(const Report&) = delete;
    ~Report();

    void text(const std::string& key, const std::string& value);
    void count(const std::string& key, std::uint64_t value);
    void number(const std::string& key, double value);
    void truth(const std::string& key, bool value);
    void files(const std::vector<std::filesystem::path>& paths);

    /// The object, for results with more structure. Null without --json.
    nlohmann::json* json() { return json_.get(); }
    /// A line for people, left out with --json.
    void line(const std::string& text);
    /// One step of a run: a line, or an item of the list `trace`.
    void trace(const std::string& text);
    /// Rows for people, in aligned columns.
    void table(const std::vector<std::vector<std::string>>& rows);

    void finish();

private:
    std::unique_ptr<nlohmann::json> json_;
};

/// Something that the user should know, on standard error.
void note(const std::string& text);

/// Shows on standard error how far a long run has got, and nothing for a short one.
class Progress {
public:
    Progress() = default;
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { erase(); }

    void operator()(std::uint64_t ticks);
    void erase();

private:
    using Clock = std::chrono::steady_clock;

    Clock::time_point last_ = Clock::now();
    std::uint64_t last_ticks_ = 0;
    bool must_erase_ = false;
};

}  // namespace satlin::cli
