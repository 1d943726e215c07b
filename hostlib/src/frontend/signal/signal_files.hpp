#pragma once

#include "satlin/formats/signal_csv.hpp"

namespace satlin {

/// Reads one format for a SignalReader, which adds the file and `line` to its errors.
class SignalSource {
public:
    virtual ~SignalSource() = default;
    /// The row has room for a sample of each input.
    virtual bool next(SampleRow& row) = 0;

    std::size_t line = 0;
    bool has_sequences = false;
    std::string sequence;
    std::optional<int> sample_rate;
    std::vector<std::string> notes;
};

/// Errors in opening a file name it.
std::unique_ptr<SignalSource> open_csv(const std::string& file,
                                       const std::vector<std::string>& names, Columns columns);
std::unique_ptr<SignalSource> open_wav(const std::string& file, std::size_t inputs);
std::unique_ptr<SignalSource> open_npy(const std::string& file, std::size_t inputs);

/// Writes one format for a SignalWriter.
class SignalSink {
public:
    virtual ~SignalSink() = default;
    virtual void start_sequence(const std::string& label) = 0;
    virtual void write(std::span<const Rational> values) = 0;
    virtual void write_rows(std::span<const ShortDyadic> values) = 0;
    virtual void finish() {}

    double rounding = 0;
};

/// A format of floats, in which all sequences have one length.
class ArraySink : public SignalSink {
public:
    ArraySink(std::size_t columns, SignalLayout layout, bool is_single);

    void start_sequence(const std::string& label) final;
    void write(std::span<const Rational> values) final;
    void write_rows(std::span<const ShortDyadic> values) final;
    void finish() final;

protected:
    /// Takes whole rows.
    virtual void append(std::span<const double> values) = 0;
    virtual void complete(std::size_t sequences, std::size_t rows) = 0;

    SignalLayout layout_;
    /// The flag `saturated` is not counted.
    std::size_t columns_;

private:
    /// Rounds to the format's floats, and records by how much.
    template <typename Real>
    double nearest(Real value);
    void flush();
    void end_sequence();

    bool is_single_;
    std::vector<double> block_;
    std::size_t sequences_ = 0;
    std::size_t rows_ = 0;
    std::optional<std::size_t> length_;
};

std::unique_ptr<SignalSink> create_wav(std::ostream& stream, std::size_t columns,
                                       const SignalLayout& layout);
std::unique_ptr<SignalSink> create_npy(std::ostream& stream, std::size_t columns,
                                       const SignalLayout& layout);

}  // namespace satlin
