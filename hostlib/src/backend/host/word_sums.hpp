#pragma once

#include <memory>

#include "satlin/datapath/datapath.hpp"

namespace satlin::host {

using Int128 = __int128;

/// The low bits of a value, in two's complement.
template <typename Word>
Word to_word(const Integer& value);

void assign(Integer& target, Int128 value);

/// A flat Datapath's sums in machine words.
template <typename Word>
class WordSums {
public:
    explicit WordSums(const Datapath& datapath);

    /// Reads the inputs and neurons in `signals`, which is by slot. Writes its lets, and each
    /// neuron's sum to `sums`.
    void compute(Word* signals, Word* sums) {
        if (native_ != nullptr) return native_(signals, sums);
        interpret(signals, sums);
    }

private:
    struct Row {
        Word constant;
        std::size_t end;
    };

    void interpret(Word* signals, Word* sums);
    void compile();

    std::size_t first_let_;
    std::size_t lets_;
    /// The lets, and then the neurons.
    std::vector<Row> rows_;
    std::vector<std::uint32_t> sources_;
    std::vector<Word> weights_;
    std::uint64_t calls_ = 0;
    std::shared_ptr<void> code_;
    void (*native_)(Word*, Word*) = nullptr;
};

}  // namespace satlin::host
