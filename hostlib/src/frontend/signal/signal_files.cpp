#include "frontend/signal/signal_files.hpp"

#include <csv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "frontend/text/number_text.hpp"
#include "frontend/text/text.hpp"
#include "satlin/support/context.hpp"

namespace satlin {
namespace {

constexpr std::size_t array_block_values = 4096;
constexpr std::size_t csv_block_bytes = 1 << 16;

std::string suffix_of(const std::filesystem::path& path) {
    return lower_case(path.extension().string());
}

/// The text as a field that a spreadsheet shows, and does not run as a formula.
std::string csv_text_field(std::string text) {
    if (text.find_first_of("=+-@\t\r") == 0 && !parse_short_decimal(text)) text.insert(0, "'");
    if (text.find_first_of(",;\" \t\r\n") == text.npos) return text;
    std::string field(csv_write(nullptr, 0, text.data(), text.size()), '\0');
    csv_write(field.data(), field.size(), text.data(), text.size());
    return field;
}

class CsvSink final : public SignalSink {
public:
    CsvSink(std::ostream& stream, const std::vector<std::string>& names, bool has_sequences)
        : stream_(stream), columns_(names.size()) {
        if (has_sequences) stream_ << "sequence,";
        for (const std::string& name : names)
            stream_ << (&name == names.data() ? "" : ",") << csv_text_field(name);
        stream_ << '\n';
    }

    void start_sequence(const std::string& label) override { label_ = csv_text_field(label) + ','; }

    void write(std::span<const Rational> values) override {
        text_ = label_;
        for (const Rational& value : values) {
            if (&value != values.data()) text_ += ',';
            text_ += format_decimal(value);
        }
        stream_ << text_ << '\n';
    }

    void write_rows(std::span<const ShortDyadic> values) override {
        text_.resize(std::max(text_.size(),
                              label_.size() + columns_ * ShortDyadic::max_text + csv_block_bytes));
        char* end = text_.data();
        for (std::size_t first = 0; first < values.size(); first += columns_) {
            end = std::ranges::copy(label_, end).out;
            for (const ShortDyadic value : values.subspan(first, columns_)) {
                end = write_decimal(end, value);
                *end++ = ',';
            }
            end[-1] = '\n';
            if (end < &text_[csv_block_bytes] && first + columns_ < values.size()) continue;
            stream_.write(text_.data(), end - text_.data());
            end = text_.data();
        }
    }

private:
    std::ostream& stream_;
    std::size_t columns_;
    std::string label_;
    std::string text_;
};

}  // namespace

SignalReader::SignalReader(const std::filesystem::path& path, const std::vector<std::string>& names,
                           Columns columns)
    : file_(path == "-" ? "standard input" : path.string()),
      source_(suffix_of(path) == ".wav"   ? open_wav(path, names.size())
              : suffix_of(path) == ".npy" ? open_npy(path, names.size())
                                          : open_csv(path, names, columns)) {
    samples_.samples.resize(names.size());
}
SignalReader::SignalReader(SignalReader&&) noexcept = default;
SignalReader& SignalReader::operator=(SignalReader&&) noexcept = default;
SignalReader::~SignalReader() = default;

bool SignalReader::next(SampleRow& row) {
    row.samples.resize(samples_.samples.size());
    const bool is_read =
        with_position([this] { return position(); }, [&] { return source_->next(row); });
    row.line = source_->line;
    return is_read;
}

bool SignalReader::next(SignalRow& row) {
    if (!next(samples_)) return false;
    row.values.clear();
    for (const Sample& sample : samples_.samples) {
        if (const auto* const decimal = std::get_if<ShortDecimal>(&sample)) {
            row.values.push_back(decimal->exact());
        } else if (const double* const real = std::get_if<double>(&sample)) {
            row.values.emplace_back(*real);
        } else {
            row.values.push_back(std::get<Rational>(sample));
        }
    }
    row.starts_sequence = samples_.starts_sequence;
    row.sequence = sequence();
    return true;
}

Position SignalReader::position() const {
    return {file_, source_->line};
}

bool SignalReader::has_sequences() const {
    return source_->has_sequences;
}

const std::string& SignalReader::sequence() const {
    return source_->sequence;
}

std::optional<int> SignalReader::sample_rate() const {
    return source_->sample_rate;
}

const std::vector<std::string>& SignalReader::notes() const {
    return source_->notes;
}

ArraySink::ArraySink(std::size_t columns, SignalLayout layout, bool is_single)
    : layout_(std::move(layout)),
      columns_(columns - (layout_.has_flag ? 1 : 0)),
      is_single_(is_single) {}

void ArraySink::start_sequence(const std::string& /*label*/) {
    if (sequences_++ > 0) end_sequence();
}

void ArraySink::write(std::span<const Rational> values) {
    for (const Rational& value : values.first(columns_)) {
        const double head = value.get_d();
        if (!std::isfinite(head)) throw InputError("{}: an output is too large", layout_.file);
        block_.push_back(nearest(static_cast<long double>(head) + Rational(value - head).get_d()));
    }
    ++rows_;
    if (block_.size() >= array_block_values) flush();
}

void ArraySink::write_rows(std::span<const ShortDyadic> values) {
    const std::size_t stride = columns_ + (layout_.has_flag ? 1 : 0);
    for (std::size_t first = 0; first < values.size(); first += stride, ++rows_) {
        for (const ShortDyadic value : values.subspan(first, columns_)) {
            const auto step = std::bit_cast<double>((1023 - value.places) << 52);
            // Long doubles hold any numerator, but are slow.
            const bool fits_double = std::abs(value.numerator) >> 53 == 0;
            block_.push_back(fits_double
                                 ? nearest(static_cast<double>(value.numerator) * step)
                                 : nearest(static_cast<long double>(value.numerator) * step));
        }
    }
    if (block_.size() >= array_block_values) flush();
}

void ArraySink::finish() {
    end_sequence();
    flush();
    complete(layout_.has_sequences ? sequences_ : 1, length_.value_or(0));
    if (is_single_ && !layout_.sample_rate) {
        note(fmt::format(
            "{}: no sample rate is known, so the file says {} Hz; `sample_rate` gives it",
            layout_.file, default_sample_rate));
    }
    if (rounding > 0) {
        note(fmt::format("{}: its {}-bit floats round outputs by up to {:.2g}; CSV is exact",
                         layout_.file, is_single_ ? 32 : 64, rounding));
    }
}

template <typename Real>
double ArraySink::nearest(Real value) {
    const double kept = is_single_ ? static_cast<float>(value) : static_cast<double>(value);
    if (!std::isfinite(kept)) throw InputError("{}: an output is too large", layout_.file);
    rounding = std::max(rounding, static_cast<double>(std::abs(value - kept)));
    return kept;
}

void ArraySink::flush() {
    append(block_);
    block_.clear();
}

void ArraySink::end_sequence() {
    if (length_ && rows_ != *length_) {
        throw InputError("{}: the sequences have {} and {} rows, and only CSV holds both",
                         layout_.file, *length_, rows_);
    }
    length_ = std::exchange(rows_, 0);
}

SignalWriter::SignalWriter(std::ostream& stream, const std::vector<std::string>& names,
                           const SignalLayout& layout) {
    constexpr std::array<std::string_view, 21> other_formats{
        ".aif",     ".aiff", ".bin", ".flac", ".gz",  ".h5",   ".hdf5",
        ".json",    ".m4a",  ".mat", ".mp3",  ".npz", ".ods",  ".ogg",
        ".parquet", ".pcm",  ".pt",  ".raw",  ".xls", ".xlsx", ".zip"};
    const std::string suffix = suffix_of(layout.file);
    if (std::ranges::count(other_formats, suffix) > 0) {
        throw InputError("{}: a signal is written as CSV, .wav or .npy, not as {}", layout.file,
                         suffix);
    }
    if (suffix != ".wav" && suffix != ".npy") {
        sink_ = std::make_unique<CsvSink>(stream, names, layout.has_sequences);
        return;
    }
    if (names.size() <= (layout.has_flag ? 1 : 0))
        throw InputError("{}: there are no outputs to write", layout.file);
    if (stream.tellp() != 0)
        throw InputError("{}: {} needs a file of its own; a pipe takes CSV", layout.file, suffix);
    sink_ = (suffix == ".wav" ? create_wav : create_npy)(stream, names.size(), layout);
}

SignalWriter::~SignalWriter() = default;

void SignalWriter::start_sequence(const std::string& label) {
    sink_->start_sequence(label);
}

void SignalWriter::write(std::span<const Rational> values) {
    sink_->write(values);
}

void SignalWriter::write_rows(std::span<const ShortDyadic> values) {
    sink_->write_rows(values);
}

void SignalWriter::finish() {
    sink_->finish();
}

double SignalWriter::rounding() const {
    return sink_->rounding;
}

}  // namespace satlin
