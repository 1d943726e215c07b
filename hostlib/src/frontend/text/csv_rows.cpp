#include "frontend/text/csv_rows.hpp"

#include <algorithm>
#include <utility>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

void check_row_size(std::size_t bytes) {
    if (bytes > max_row_bytes) throw LimitError("a row may have at most {} bytes", max_row_bytes);
}

}  // namespace

bool LineReader::refill() {
    buffer_.erase(0, std::exchange(start_, 0));
    if (file_.sgetc() == EOF) return false;
    const std::size_t size = buffer_.size();
    const std::streamsize ready = std::max<std::streamsize>(file_.in_avail(), 1);
    buffer_.resize(size + ready);
    buffer_.resize(size + file_.sgetn(&buffer_[size], ready));
    return true;
}

bool LineReader::next(std::string_view& line) {
    if (start_ == buffer_.size() && !refill()) return false;
    if (std::exchange(follows_return_, false) && buffer_[start_] == '\n') {
        ++start_;
        return next(line);
    }
    std::size_t size = 0;
    while (true) {
        const auto first = buffer_.begin() + start_;
        const auto end = std::find_if(first + size, buffer_.end(),
                                      [](char c) { return c == '\n' || c == '\r'; });
        check_row_size(size = end - first);
        if (end != buffer_.end()) break;
        if (!refill()) buffer_ += '\n';
    }
    follows_return_ = std::exchange(buffer_[start_ + size], '\n') == '\r';
    line = {&buffer_[start_], size + 1};
    start_ += size + 1;
    return true;
}

CsvRows::CsvRows(char separator) {
    csv_init(&parser_, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, 1 << 16);
}

bool CsvRows::feed(std::string_view line) {
    if (complete_) count_ = filled_ = row_bytes_ = 0;
    complete_ = false;
    check_row_size(row_bytes_ += line.size());
    return csv_parse(&parser_, line.data(), line.size(), end_field, end_row, this) == line.size();
}

void CsvRows::end_field(void* text, std::size_t size, void* self) {
    CsvRows& rows = *static_cast<CsvRows*>(self);
    const std::size_t place = rows.count_++;
    if (size == 0) return;
    if (rows.fields_.size() <= place) rows.fields_.resize(place + 1);
    while (rows.filled_ < place) rows.fields_[rows.filled_++].clear();
    rows.fields_[rows.filled_++].assign(static_cast<const char*>(text), size);
}

void CsvRows::end_row(int /*terminator*/, void* self) {
    static_cast<CsvRows*>(self)->complete_ = true;
}

std::string csv_text_field(std::string text) {
    if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
    if (text.find_first_of(",;\" \t\r\n") == text.npos) return text;
    std::string field(csv_write(nullptr, 0, text.data(), text.size()), '\0');
    csv_write(field.data(), field.size(), text.data(), text.size());
    return field;
}

}  // namespace satlin
