// NumPy's .npy format: a magic string, a Python dictionary, and the elements.

#include "frontend/signal/npy.hpp"

#include <endian.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "frontend/signal/signal_files.hpp"
#include "frontend/text/file_kind.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/text_file.hpp"

namespace satlin {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

std::string python_tuple(const std::vector<std::size_t>& shape) {
    return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

/// The header from the value of `key` on.
std::string_view npy_entry(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == header.npos) throw InputError("the array's header has no '{}'", key);
    return trimmed(header.substr(colon + 1));
}

/// An unsigned integer of `size` bytes. Eight bytes must be readable.
std::uint64_t npy_word(const char* bytes, std::size_t size, bool is_big_endian) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    const std::size_t unused = 64 - 8 * size;
    return (is_big_endian ? be64toh(word) : le64toh(word) << unused) >> unused;
}

/// The axes are (rows), (rows, inputs) or (sequences, rows, inputs).
class NpySource final : public SignalSource {
public:
    NpySource(const std::string& file, std::size_t inputs) : array_(file) {
        std::vector<std::size_t> shape = array_.shape();
        if (inputs == 1 && shape.size() == 2 && shape[0] == 1) shape.erase(shape.begin());
        if (inputs == 1 && shape.size() == 1) shape.push_back(1);
        if (shape.size() < 2 || shape.size() > 3 || shape.back() != inputs || inputs == 0) {
            throw InputError(
                "{0}: the array's shape is {1}, but must be (rows, {2}) or (sequences, rows, {2})",
                file, array_.shape_text(), inputs);
        }
        has_sequences = shape.size() == 3;
        length_ = shape[shape.size() - 2];
        rows_ = has_sequences ? shape[0] * length_ : length_;
    }

    bool next(SampleRow& row) override {
        if (line == rows_) return false;
        row.starts_sequence = line % length_ == 0;
        if (row.starts_sequence && has_sequences) sequence = std::to_string(line / length_);
        ++line;
        for (Sample& sample : row.samples) sample = array_.next();
        return true;
    }

private:
    NpyArray array_;
    std::size_t length_ = 0;
    std::size_t rows_ = 0;
};

class NpySink final : public ArraySink {
public:
    NpySink(std::ostream& stream, std::size_t columns, const SignalLayout& layout)
        : ArraySink(columns, layout, false), stream_(stream) {
        write_header({});
    }

private:
    void append(std::span<const double> values) override {
        stream_.write(reinterpret_cast<const char*>(values.data()),
                      static_cast<std::streamsize>(values.size_bytes()));
    }

    void complete(std::size_t sequences, std::size_t rows) override {
        stream_.seekp(0);
        if (layout_.one_result) return write_header({sequences * rows, columns_});
        if (layout_.has_sequences) return write_header({sequences, rows, columns_});
        write_header(columns_ == 1 ? std::vector{rows} : std::vector{rows, columns_});
    }

    /// Always 128 bytes, so that it can be written again once the shape is known.
    void write_header(const std::vector<std::size_t>& shape) {
        const std::string text =
            fmt::format("{{'descr': '{}f8', 'fortran_order': False, 'shape': {}, }}",
                        std::endian::native == std::endian::big ? '>' : '<', python_tuple(shape));
        stream_ << npy_magic << '\1' << '\0' << char{118} << '\0' << fmt::format("{:117}\n", text);
    }

    std::ostream& stream_;
};

}  // namespace

NpyArray::NpyArray(const std::string& file) : file_(open_input(file)) {
    with_position([&] { return Position{file}; }, [this] { read_header(); });
}

std::string NpyArray::shape_text() const {
    return python_tuple(shape_);
}

void NpyArray::read_header() {
    constexpr std::size_t max_header = 1 << 16;
    const auto read = [this](std::size_t count) {
        std::string bytes(count, '\0');
        bytes.resize(file_.read(bytes.data(), std::ssize(bytes)).gcount());
        return bytes;
    };
    const std::string start = read(8);
    if (!start.starts_with(npy_magic) || start.size() < 8)
        throw InputError("the file is {}, not a NumPy array", file_kind(start + read(256)));
    if (start[6] < 1 || start[6] > 3) throw InputError("the array's format version is unknown");
    const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
    const std::size_t size =
        npy_word(read(length_bytes).append(8, '\0').data(), length_bytes, false);
    const std::string header = read(std::min(size, max_header));
    if (header.size() != size) throw InputError("the array's header is cut short, or too long");
    data_start_ = static_cast<std::streamoff>(start.size() + length_bytes + size);

    std::string_view type = npy_entry(header, "descr");
    type = type.substr(0, type.find(','));
    if (type.size() == 5) kind_ = type[2], item_bytes_ = type[3] - '0';
    if (std::string_view("biuf").find(kind_) == type.npos || !std::has_single_bit(item_bytes_) ||
        item_bytes_ > 8 || (kind_ == 'f' && item_bytes_ < 4)) {
        throw InputError("the array's type is {}, but must be float32, float64 or an integer",
                         in_quotes(type.size() > 2 ? type.substr(1, type.size() - 2) : type));
    }
    is_big_endian_ = type[1] == '>';

    const std::string_view axes = npy_entry(header, "shape");
    if (!axes.starts_with('(')) throw InputError("the array's shape is not a tuple");
    for (const std::string_view axis : split(axes.substr(1, axes.find(')') - 1), ',')) {
        if (trimmed(axis).empty()) continue;
        shape_.push_back(parse_count(trimmed(axis)));
        if (__builtin_mul_overflow(strip_length_, shape_.back(), &strip_length_) ||
            strip_length_ >> 56 != 0)
            throw LimitError("the array is too large");
    }
    const auto long_axes = std::ranges::count_if(shape_, [](std::size_t n) { return n != 1; });
    if (!npy_entry(header, "fortran_order").starts_with("True") || long_axes < 2 ||
        strip_length_ == 0)
        return;
    if (shape_.size() > 2 || shape_[1] > max_header)
        throw InputError("the array is in Fortran order; save numpy.ascontiguousarray of it");
    strips_ = shape_[1];
    strip_length_ = shape_[0];
}

double NpyArray::next() {
    if (block_used_ == block_.size()) refill();
    const double value = block_[block_used_++];
    if (!std::isfinite(value)) throw InputError("'{}' is not a number", value);
    return value;
}

void NpyArray::refill() {
    const std::size_t count = std::min(8192 / strips_ + 1, strip_length_ - items_read_);
    std::string bytes(count * item_bytes_ + 8, '\0');
    block_.resize(count * strips_);
    for (std::size_t strip = 0; strip < strips_; ++strip) {
        const std::size_t offset = (strip * strip_length_ + items_read_) * item_bytes_;
        if (strips_ > 1) file_.seekg(data_start_ + static_cast<std::streamoff>(offset));
        if (count == 0 || !file_.read(bytes.data(), std::ssize(bytes) - 8))
            throw InputError("the file is cut short: it has too few elements for the shape {}",
                             shape_text());
        for (std::size_t i = 0; i < count; ++i)
            block_[i * strips_ + strip] = decode(&bytes[i * item_bytes_]);
    }
    items_read_ += count;
    block_used_ = 0;
    if (items_read_ == strip_length_ && file_.peek() != EOF)
        throw InputError("the file has more than one array of the shape {}", shape_text());
}

double NpyArray::decode(const char* bytes) const {
    const std::uint64_t word = npy_word(bytes, item_bytes_, is_big_endian_);
    if (kind_ == 'f') {
        return item_bytes_ == 8 ? std::bit_cast<double>(word)
                                : std::bit_cast<float>(static_cast<std::uint32_t>(word));
    }
    const std::size_t unused = 64 - 8 * item_bytes_;
    const double value =
        kind_ == 'i' ? static_cast<double>(static_cast<std::int64_t>(word << unused) >> unused)
                     : static_cast<double>(word);
    if (std::abs(value) >= 0x1p53) throw InputError("the array has an integer of over 53 bits");
    return value;
}

std::unique_ptr<SignalSource> open_npy(const std::string& file, std::size_t inputs) {
    return std::make_unique<NpySource>(file, inputs);
}

std::unique_ptr<SignalSink> create_npy(std::ostream& stream, std::size_t columns,
                                       const SignalLayout& layout) {
    return std::make_unique<NpySink>(stream, columns, layout);
}

}  // namespace satlin
