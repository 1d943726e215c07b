#include "backend/host/word_sums.hpp"

#include "backend/host/native_code.hpp"

namespace satlin::host {
namespace {

namespace x86 = asmjit::x86;
using Uint128 = unsigned __int128;

/// A partial sum may wrap although the total fits, so sums are taken without a sign.
template <typename Word>
using Unsigned = std::conditional_t<sizeof(Word) == 8, std::uint64_t, Uint128>;

constexpr std::uint64_t calls_before_compiling = 500;
/// Past this, straight-line code no longer fits the processor's caches.
constexpr std::size_t max_compiled_weights = 20'000;

void add_product(x86::Assembler& code, const x86::Mem& source, std::int64_t weight) {
    if (weight == 1 || weight == -1) {
        weight == 1 ? code.add(x86::rax, source) : code.sub(x86::rax, source);
        return;
    }
    if (weight == static_cast<std::int32_t>(weight)) {
        code.imul(x86::rcx, source, weight);
    } else {
        code.mov(x86::rcx, weight);
        code.imul(x86::rcx, source);
    }
    code.add(x86::rax, x86::rcx);
}

}  // namespace

template <typename Word>
Word to_word(const Integer& value) {
    const Uint128 low = mpz_getlimbn(value.get_mpz_t(), 0);
    const Uint128 high = mpz_getlimbn(value.get_mpz_t(), 1);
    const Uint128 magnitude = high << 64 | low;
    return static_cast<Word>(value < 0 ? -magnitude : magnitude);
}

void assign(Integer& target, Int128 value) {
    static_assert(GMP_LIMB_BITS == 64);
    const Uint128 magnitude = value < 0 ? -static_cast<Uint128>(value) : value;
    mp_limb_t* limbs = mpz_limbs_write(target.get_mpz_t(), 2);
    limbs[0] = static_cast<mp_limb_t>(magnitude);
    limbs[1] = static_cast<mp_limb_t>(magnitude >> 64);
    mpz_limbs_finish(target.get_mpz_t(), value < 0 ? -2 : 2);
}

template <typename Word>
WordSums<Word>::WordSums(const Datapath& datapath)
    : first_let_(datapath.net().slot(let_signal(0))), lets_(datapath.lets.size()) {
    const auto add_row = [&](const Sum& sum) {
        for (const Addend& addend : sum.addends) {
            sources_.push_back(datapath.net().slot(addend.source));
            weights_.push_back(to_word<Word>(addend.multiplier << addend.shift));
        }
        rows_.push_back({to_word<Word>(sum.constant << sum.constant_shift), sources_.size()});
    };
    for (const Sum& let : datapath.lets) add_row(let);
    for (const Register& neuron : datapath.registers) add_row(neuron.sum);
}

template <typename Word>
void WordSums<Word>::interpret(Word* signals, Word* sums) {
    const std::uint32_t* const sources = sources_.data();
    const Word* const weights = weights_.data();
    std::size_t term = 0;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
        Unsigned<Word> sum = rows_[row].constant;
        for (const std::size_t end = rows_[row].end; term < end; ++term) {
            sum += static_cast<Unsigned<Word>>(weights[term]) * signals[sources[term]];
        }
        (row < lets_ ? signals[first_let_ + row] : sums[row - lets_]) = static_cast<Word>(sum);
    }
    if (++calls_ == calls_before_compiling && weights_.size() <= max_compiled_weights) compile();
}

template <typename Word>
void WordSums<Word>::compile() {
    if constexpr (sizeof(Word) == 8) {
        const auto word = [](const x86::Gp& array, std::size_t index) {
            return x86::qword_ptr(array, static_cast<int>(8 * index));
        };
        code_ = assemble([&](x86::Assembler& code) {
            std::size_t term = 0;
            for (std::size_t row = 0; row < rows_.size(); ++row) {
                code.mov(x86::rax, rows_[row].constant);
                for (; term < rows_[row].end; ++term) {
                    add_product(code, word(x86::rdi, sources_[term]), weights_[term]);
                }
                code.mov(
                    row < lets_ ? word(x86::rdi, first_let_ + row) : word(x86::rsi, row - lets_),
                    x86::rax);
            }
            code.ret();
        });
        native_ = reinterpret_cast<decltype(native_)>(code_.get());
    }
}

template std::int64_t to_word(const Integer&);
template Int128 to_word(const Integer&);
template class WordSums<std::int64_t>;
template class WordSums<Int128>;

}  // namespace satlin::host
