#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontend/signal/signal_files.hpp"
#include "satlin/formats/signal_array.hpp"

namespace satlin {
namespace {

class MemorySource final : public SignalSource {
public:
    MemorySource(const SignalArray& array, std::size_t inputs) : array_(array) {
        const std::size_t rows = std::reduce(array.lengths.begin(), array.lengths.end());
        if (std::ranges::count(array.lengths, 0U) > 0)
            throw InputError("{}: a sequence has no rows", array.name);
        if (array.samples.size() != rows * inputs) {
            throw InputError("{}: there are {} samples in {} rows, but a row must have {}",
                             array.name, array.samples.size(), rows, inputs);
        }
        has_sequences = true;
    }

    bool next(SampleRow& row) override {
        row.starts_sequence = rows_left_ == 0;
        if (row.starts_sequence) {
            if (sequences_ == array_.lengths.size()) return false;
            sequence = std::to_string(sequences_);
            rows_left_ = array_.lengths[sequences_++];
        }
        --rows_left_;
        const double* next = array_.samples.data() + line++ * row.samples.size();
        for (Sample& sample : row.samples) {
            if (!std::isfinite(*next)) throw InputError("{} is not a finite number", *next);
            sample = *next++;
        }
        return true;
    }

private:
    const SignalArray& array_;
    std::size_t sequences_ = 0;
    std::size_t rows_left_ = 0;
};

}  // namespace

SignalReader::SignalReader(const SignalArray& array, std::size_t inputs)
    : file_(array.name), source_(std::make_unique<MemorySource>(array, inputs)) {
    samples_.samples.resize(inputs);
}

}  // namespace satlin
