#include "frontend/signal/csv_rows.hpp"

#include <algorithm>
#include <utility>

#include "satlin/support/error.hpp"

namespace satlin {

CsvRows::CsvRows(char separator) : separator_(separator) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, 1 << 16);
}

void CsvRows::feed(std::string_view block) {
    const auto on_field = [](void* text, std::size_t size, void* self) {
        static_cast<CsvRows*>(self)->end_field({static_cast<const char*>(text), size});
    };
    const auto on_row = [](int terminator, void* self) {
        static_cast<CsvRows*>(self)->end_row(terminator);
    };
    if (open_bytes_ > max_row_bytes)
        throw LimitError("a row may have at most {} bytes", max_row_bytes);
    open_bytes_ += block.size();
    has_quotes_ = has_quotes_ || block.find('"') != block.npos;
    if (block.empty()) {
        csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
        has_open_quote_ = csv_fini(&parser_, on_field, on_row, this) != 0;
    } else if (csv_parse(&parser_, block.data(), block.size(), on_field, on_row, this) !=
               block.size()) {
        throw std::bad_alloc();
    }
}

void CsvRows::clear() {
    if (rows_.empty()) return;
    rows_.clear();
    fields_.erase(fields_.begin(), fields_.begin() + std::exchange(open_first_, 0));
    arenas_[arena_ ^= 1].release();
    for (std::string_view& field : fields_) field = keep(field);
}

std::string_view CsvRows::keep(std::string_view text) {
    auto* const copy = static_cast<char*>(arenas_[arena_].allocate(text.size(), 1));
    return {copy, text.copy(copy, text.size())};
}

void CsvRows::end_field(std::string_view text) {
    if (text.empty() && separator_ == ' ') return;
    const std::size_t column = open_cells_++;
    if (text.empty()) return;
    while (fields_.size() < open_first_ + column) fields_.emplace_back();
    fields_.emplace_back() = keep(text);
    if (has_quotes_) lines_in_quotes_ += std::ranges::count(text, '\n');
}

void CsvRows::end_row(int terminator) {
    const bool followed_return = std::exchange(follows_return_, terminator == '\r');
    if (followed_return && terminator == '\n' && open_cells_ == 0) return;
    Extent& row = rows_.emplace_back();
    row.line = open_line_;
    row.first = std::exchange(open_first_, fields_.size());
    row.size = open_first_ - row.first;
    row.is_empty_cell = std::exchange(open_cells_, 0) == 1 && row.size == 0;
    open_line_ += 1 + std::exchange(lines_in_quotes_, 0);
    open_bytes_ = 0;
}

}  // namespace satlin
