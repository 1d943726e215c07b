#include "satlin/board/board.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

std::string origin(const Board& board) {
    return board.file.empty() ? board.name : board.file.string();
}

void check_known(const Board& board, std::string_view what, const std::string& key,
                 const std::vector<std::string>& known) {
    if (std::ranges::find(known, key) != known.end()) return;
    throw InputError("{}: the {} '{}' is not one of {}", origin(board), what, key,
                     fmt::join(known, ", "));
}

}  // namespace

const std::vector<Pin>& Board::pins_for(const std::string& role) const {
    static const std::vector<Pin> none;
    const auto found = pins.find(role);
    return found == pins.end() ? none : found->second;
}

const std::string& Board::setting(const std::string& key) const {
    const auto found = settings.find(key);
    if (found == settings.end()) throw InputError("{}: 'settings' lacks '{}'", origin(*this), key);
    return found->second;
}

std::uint64_t Board::count(const std::string& key) const {
    const std::string& text = setting(key);
    Integer value;
    const bool is_hex = text.starts_with("0x");
    if (value.set_str(text.substr(is_hex ? 2 : 0), is_hex ? 16 : 10) != 0 ||
        !value.fits_ulong_p()) {
        throw InputError("{}: '{}' is '{}', which is not a whole number", origin(*this), key, text);
    }
    return value.get_ui();
}

void Board::check(const std::vector<std::string>& roles,
                  const std::vector<std::string>& keys) const {
    for (const auto& entry : settings) check_known(*this, "setting", entry.first, keys);
    std::map<std::string, std::string> uses;
    for (const auto& [role, list] : pins) {
        check_known(*this, "role", role, roles);
        for (const Pin& pin : list) {
            const auto [use, is_new] = uses.emplace(pin.name, role);
            if (is_new) continue;
            throw InputError("{}: pin {} is used twice, in '{}' and in '{}'", origin(*this),
                             pin.name, use->second, role);
        }
    }
}

}  // namespace satlin
