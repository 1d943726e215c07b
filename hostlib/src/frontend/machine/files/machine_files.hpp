#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "satlin/formats/source.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

/// What every reader of machines is given.
struct MachineFile {
    std::string_view text;
    std::string name;
    /// Replaces the file's own input.
    std::optional<std::string> input;
};

Source read_yaml_machine(const MachineFile& file);
Source read_morphett(const MachineFile& file);
Source read_jflap(const MachineFile& file);
Source read_stack_source(const MachineFile& file);

/// Throws LimitError if the file is longer than its format allows.
void check_file_size(const MachineFile& file, std::size_t megabytes);

/// The limit on rules once wildcards are expanded, those that are overridden included.
inline constexpr std::size_t max_expanded_rules = 1'000'000;

/// Throws LimitError if `count` is past that.
void check_rule_count(std::size_t count);

/// Gathers Source::notes, and keeps a file that is wrong all over from flooding the screen.
class Notes {
public:
    /// `where` gives the Position, and is called only for a note that is kept.
    template <typename Where>
    void add(const Where& where, std::string_view what) {
        if (++count_ <= max_kept) kept_.push_back(fmt::format("{}: {}", to_string(where()), what));
    }

    std::vector<std::string> finish() &&;

private:
    static constexpr std::size_t max_kept = 20;

    std::vector<std::string> kept_;
    std::size_t count_ = 0;
};

}  // namespace satlin
