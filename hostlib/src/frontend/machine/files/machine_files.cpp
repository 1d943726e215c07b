#include "frontend/machine/files/machine_files.hpp"

namespace satlin {

void check_file_size(const MachineFile& file, std::size_t megabytes) {
    if (file.text.size() <= megabytes << 20) return;
    throw LimitError("{}: the file is past its format's limit of {} MB", file.name, megabytes);
}

void check_rule_count(std::size_t count) {
    if (count <= max_expanded_rules) return;
    throw LimitError("a machine may have at most {} rules once its wildcards are expanded",
                     max_expanded_rules);
}

std::vector<std::string> Notes::finish() && {
    if (count_ > max_kept) kept_.push_back(fmt::format("and {} more", count_ - max_kept));
    return std::move(kept_);
}

}  // namespace satlin
