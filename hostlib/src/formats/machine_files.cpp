#include "formats/machine_files.hpp"

namespace satlin {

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
