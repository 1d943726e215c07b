#pragma once

#include <random>

#include "satlin/check/verdict.hpp"
#include "verify/symbolic/algebra.hpp"
#include "verify/symbolic/netlist.hpp"

namespace satlin::symbolic {

/// All that a netlist remembers. Copies share a memory until one of them writes it.
struct Snapshot {
    Word flip_flops;
    std::vector<std::shared_ptr<Contents>> memories;

    /// Keeps only what the other has too. Returns whether anything was lost.
    bool widen(const Snapshot& other);
};

/// Runs a netlist on symbolic bits, from power-on with everything unknown but the memories'
/// initial contents. Whatever it cannot follow becomes unknown.
class Simulator {
public:
    /// With `random`, state that is unknown is drawn from it, so that a run is a real one.
    Simulator(const Netlist& netlist, Algebra& algebra, const CheckLimits& limits,
              std::mt19937_64* random = nullptr);

    /// Sets the bits of a wire that are ports or flip-flops. Throws InputError for another width.
    void set(const std::string& wire, const Word& value);
    /// Holds a wire at a value, whatever drives it.
    void force(const std::string& wire, const Word& value);
    /// These take one bit, and give it to all of the wire's.
    void set(const std::string& wire, Bit level) { set(wire, filled(wire, level)); }
    void force(const std::string& wire, Bit level) { force(wire, filled(wire, level)); }
    Word get(const std::string& wire);
    /// Unknown unless the wire has one bit.
    Bit bit(const std::string& wire);

    Word word(std::size_t memory, std::uint64_t address);
    void set_word(std::size_t memory, std::uint64_t address, Word value);

    /// Throws Gap once the time is up.
    void clock();

    /// The state's bits that are constant wherever `care` holds. The others are unknown.
    Snapshot constants(Bit care = high);
    void restore(const Snapshot& snapshot);

private:
    Word filled(const std::string& wire, Bit level) const;
    Word read(const Nets& nets) const;
    void write(std::uint32_t net, Bit value);
    void settle();
    Word evaluate(const Netlist::Cell& cell);
    Word read_memory(std::size_t memory, const Word& address);
    void replace(std::size_t memory, std::shared_ptr<Contents> contents);

    const Netlist& netlist_;
    Algebra& algebra_;
    const CheckLimits& limits_;
    std::mt19937_64* random_;
    /// By net.
    Word values_;
    std::vector<bool> is_forced_;
    /// By cell: an input has changed since it was last evaluated.
    std::vector<char> is_stale_;
    std::vector<std::shared_ptr<Contents>> memories_;
    std::vector<std::vector<std::size_t>> read_ports_;
};

}  // namespace satlin::symbolic
