#include <algorithm>
#include <set>
#include <utility>

#include "verify/datapath/read_back.hpp"
#include "verify/symbolic/folded_run.hpp"
#include "verify/symbolic/proofs.hpp"

namespace satlin::symbolic {
namespace {

using checking::Gap;

constexpr Bits port_bits = 32;

/// The array's control state between ticks: the RAM bank that holds the neurons, and its status.
struct Rest {
    Bit bank = low;
    Bit halted = low;
    Bit refused = low;

    auto operator<=>(const Rest&) const = default;
};

/// An induction over ticks. The array's control does not depend on its data, so a tick is one run
/// of the real netlist, on a symbolic state and symbolic inputs.
///
/// The invariant has a case for each Rest: the array holds the Datapath's state, and has some
/// constants in its other flip-flops and words. Those are found by widening to a fixed point.
class FoldedProof {
public:
    explicit FoldedProof(const Design& design)
        : design_(design),
          datapath_(design.datapath),
          held_(Held::any(algebra_, datapath_)),
          inputs_(any_inputs(algebra_)),
          run_(design, algebra_) {}

    void prove(std::span<const WeightWrite> weights) {
        write(weights);
        load();
        const Outcome outcome = outcome_of(algebra_, datapath_, held_, inputs_);
        while (!changed_.empty()) {
            const Rest rest = changed_.extract(changed_.begin()).value();
            while (wait(rest, low) || wait(rest, high)) changed_.erase(rest);
            if (rest.halted == high || rest.refused == high) continue;
            tick(rest, outcome);
            for (const std::size_t reason : {0, 1}) refuse(rest, reason);
        }
        for (const auto& [rest, snapshot] : rests_) peek_all(rest);
    }

private:
    std::vector<Word> any_inputs(Algebra& algebra) const {
        std::vector<Word> inputs;
        inputs.reserve(datapath_.inputs.size());
        for (const Format& input : datapath_.inputs)
            inputs.push_back(algebra.variables(input.width));
        return inputs;
    }

    /// Loads the program through the write port. The memories must have the same at power-on.
    void write(std::span<const WeightWrite> weights) {
        const Snapshot at_power_on = run_.simulator.constants();
        Snapshot blank = at_power_on;
        for (std::size_t m = 0; m < blank.memories.size(); ++m) {
            if (!design_.netlist.memories[m].writes.empty())
                blank.memories[m] = std::make_shared<Contents>();
        }
        run_.simulator.restore(blank);
        run_.when = "during a write";
        run_.force("i_rst", unknown);
        run_.force("i_write", high);
        for (const auto& [address, data] : weights) {
            run_.force("i_write_address", word_of(address, port_bits));
            run_.force("i_write_data", word_of(data, port_bits / 2));
            run_.expect("o_ready", low);
            run_.simulator.clock();
        }
        // The program must stay in the memories, whatever the array does next.
        run_.disturb();
        run_.force("i_rst", unknown);
        Snapshot written = run_.simulator.constants();
        written.flip_flops = at_power_on.flip_flops;
        do {
            run_.simulator.restore(written);
            run_.simulator.clock();
        } while (written.widen(run_.simulator.constants()));
        run_.simulator.restore(written);
        if (!design_.shape->uses_spram && written.widen(at_power_on))
            throw Gap("the weights' file and the memories' contents at power-on differ");
    }

    void load() {
        run_.when = "while the array loads";
        const std::size_t tails = datapath_.tails.size();
        run_.force("i_rst", high);
        for (std::size_t t = 0; t < tails; ++t) run_.expect(FoldedRun::tail(t, "i_rst"), high);
        run_.simulator.clock();
        run_.disturb();
        std::vector<std::size_t> loaded(tails);
        for (std::size_t clocks = 0; clocks == 0 || run_.get("o_busy") != Word{low}; ++clocks) {
            expect_working(run_, high, clocks);
            for (std::size_t t = 0; t < tails; ++t) {
                run_.force(FoldedRun::tail(t, "full"),
                           loaded[t] == datapath_.tails[t].capacity ? high : low);
            }
            for (std::size_t t = 0; t < tails; ++t) load_digit(t, loaded[t]);
            run_.simulator.clock();
        }
        run_.when = "after loading";
        for (std::size_t t = 0; t < tails; ++t) {
            if (loaded[t] != datapath_.tails[t].init.size())
                throw Gap("stack '{}' is not loaded", datapath_.tails[t].name);
        }
        const Held start = Held::at_reset(datapath_);
        Rest rest{.bank = run_.get("u_array.bank") == Word{high} ? high : low};
        if (const std::optional<std::size_t> halt = datapath_.net().halt)
            rest.halted = datapath_.registers[*halt].init == 1 ? high : low;
        arrive(run_, rest, start, high);
    }

    void load_digit(std::size_t t, std::size_t& loaded) {
        const Tail& tail = datapath_.tails[t];
        const auto wire = [&](std::string_view name) { return FoldedRun::tail(t, name); };
        if (run_.get(wire("i_take")) == Word{low}) return;
        const bool spills = run_.get(wire("i_spill")) != Word{low} && loaded < tail.init.size();
        Move move{high, spills ? high : low, low, Word(stored_bits(tail))};
        if (spills) {
            const std::uint32_t digit = tail.init[tail.init.size() - 1 - loaded];
            move.digit = word_of(digit >> unstored_bits(tail), stored_bits(tail));
            loaded += loaded > 0 || digit != 0 ? 1 : 0;
        }
        expect_move(run_, t, move, high, high);
    }

    static void expect_move(FoldedRun& run, std::size_t t, const Move& move, Bit taken, Bit care) {
        run.expect(FoldedRun::tail(t, "i_take"), taken, care);
        care = run.logic.both(care, taken);
        run.expect(FoldedRun::tail(t, "i_peek"), low, care);
        run.expect(FoldedRun::tail(t, "i_keep"), move.keep, care);
        run.expect(FoldedRun::tail(t, "i_spill"), move.spill, care);
        run.expect(FoldedRun::tail(t, "i_fill"), move.fill, care);
        run.expect(FoldedRun::tail(t, "i_digit"), move.digit, run.logic.both(care, move.spill));
    }

    void expect_working(FoldedRun& run, Bit loading, std::size_t clocks) const {
        if (clocks > 2 * design_.shape->rows + 16)
            throw Gap("the array does not finish {}", run.when);
        run.expect("o_busy", high);
        run.expect("o_loading", loading);
        for (const char* flag : {"o_ready", "o_halted", "o_out_of_space"}) run.expect(flag, low);
        for (std::size_t t = 0; t < datapath_.tails.size(); ++t)
            run.expect(FoldedRun::tail(t, "i_rst"), low);
    }

    void expect_tails_still(FoldedRun& run) const {
        for (std::size_t t = 0; t < datapath_.tails.size(); ++t) {
            run.expect(FoldedRun::tail(t, "i_rst"), low);
            run.expect(FoldedRun::tail(t, "i_take"), low);
        }
    }

    /// The state's constant bits. A flag may be a bit of a sum, which the simulator would not
    /// recognise as constant, so the flags are tested here.
    Snapshot constants(FoldedRun& run, Bit care) const {
        std::map<std::string, Word> flags;
        for (const char* flag :
             {"o_halted", "o_out_of_space", "u_array.will_halt", "u_array.lost_bits"})
            flags[design_.array + flag] = run.get(flag);
        for (const auto& [wire, value] : flags) {
            for (const Bit level : {low, high}) {
                if (run.logic.agree(value, {level}, care)) run.simulator.set(wire, level);
            }
        }
        Snapshot found = run.simulator.constants(care);
        for (const auto& [wire, value] : flags) run.simulator.set(wire, value);
        return found;
    }

    /// Where `care` holds, the array must now be at this rest. Returns whether its case grew.
    bool arrive(FoldedRun& run, const Rest& rest, const Held& held, Bit care,
                const Word& fits = {}) {
        if (care == low) return false;
        run.expect("o_halted", rest.halted, care);
        run.expect("o_out_of_space", rest.refused, care);
        run.expect(held, rest.bank, care, fits);
        const Snapshot found = constants(run, care);
        const auto [known, is_new] = rests_.try_emplace(rest, found);
        if (!is_new && !known->second.widen(found)) return false;
        changed_.insert(rest);
        return true;
    }

    /// Puts the array at a rest, and returns what it holds.
    Held begin(FoldedRun& run, const Rest& rest, Held held) const {
        run.simulator.restore(rests_.at(rest));
        run.disturb();
        if (rest.refused == high) {
            held.ticks.clear();
            held.broken = run.get("broken");
            for (Bit& bit : held.broken) bit = bit <= high ? bit : run.logic.variable();
        }
        run.assume(held, rest.bank);
        return held;
    }

    /// A clock with no tick tried. Returns whether the rest's case grew.
    bool wait(const Rest& rest, Bit peeks) {
        run_.when = "between ticks";
        const Held held = begin(run_, rest, held_);
        const Bit ready =
            rest.halted == high || rest.refused == high ? low : algebra_.invert(peeks);
        run_.force("i_peek", peeks);
        run_.force("i_tick", ready == high ? low : unknown);
        const Word shown = algebra_.variables(port_bits);
        run_.simulator.set(design_.array + "u_array.o_peek_data", shown);
        run_.expect("o_ready", ready);
        run_.expect("o_busy", low);
        run_.expect("o_loading", low);
        run_.expect("o_halted", rest.halted);
        run_.expect("o_out_of_space", rest.refused);
        run_.expect(held, rest.bank, high);
        expect_tails_still(run_);
        run_.simulator.clock();
        run_.expect("u_array.o_peek_data", shown, algebra_.invert(peeks));
        run_.disturb();
        return arrive(run_, rest, held, high);
    }

    /// The clock in which a tick is tried.
    void start_tick(FoldedRun& run, const Rest& rest, const Held& held,
                    const std::vector<Word>& inputs) const {
        begin(run, rest, held);
        run.force("i_tick", high);
        run.force("i_peek", low);
        for (std::size_t i = 0; i < inputs.size(); ++i)
            run.force(design_.names.input_ports[i], inputs[i]);
        expect_tails_still(run);
        run.simulator.clock();
        run.disturb();
    }

    /// The tails are still until the last clock, in which `moves` checks each.
    void finish_tick(FoldedRun& run, const Held& held,
                     const std::function<void(std::size_t)>& moves) const {
        for (std::size_t t = 0; t < held.tops.size(); ++t) {
            run.force(FoldedRun::tail(t, "o_top"), held.tops[t]);
            run.force(FoldedRun::tail(t, "full"), held.full[t]);
            // The last digit spilled is a variable, not `unknown`, so that a spill can replace it.
            run.simulator.set(design_.array + FoldedRun::tail(t, "i_digit"),
                              run.logic.variables(std::ssize(held.tops[t])));
        }
        const std::vector<std::size_t>& outputs = datapath_.net().outputs;
        for (std::size_t clocks = 0;; ++clocks) {
            expect_working(run, low, clocks);
            for (std::size_t i = 0; i < outputs.size(); ++i)
                run.expect(design_.names.output_ports[i], held.registers[outputs[i]]);
            const bool is_last = run.get("u_array.finishing") == Word{high};
            if (!is_last) expect_tails_still(run);
            for (std::size_t t = 0; is_last && t < held.tops.size(); ++t) moves(t);
            run.simulator.clock();
            if (is_last) return run.disturb();
        }
    }

    /// A tick that breaks no condition.
    void tick(const Rest& rest, const Outcome& outcome) {
        run_.when = "in a tick";
        const Bit allowed =
            algebra_.choose(algebra_.any(broken_conditions(algebra_, datapath_, held_, inputs_)),
                            low, outcome.one_copy);
        start_tick(run_, rest, held_, inputs_);
        // Where the tick is allowed, this loses nothing.
        run_.expect("broken", Word{low, low}, allowed);
        run_.simulator.set(design_.array + "broken", low);
        finish_tick(run_, held_, [&](std::size_t t) {
            expect_move(run_, t, outcome.moves[t], outcome.taken, allowed);
        });
        run_.when = "after a tick";
        const Bit taken = algebra_.both(allowed, outcome.taken);
        for (const Bit halted : {low, high}) {
            arrive(run_, {high - rest.bank, halted}, outcome.next,
                   algebra_.choose(algebra_.differ(outcome.halts, halted), low, taken),
                   outcome.fits);
        }
        Held kept = held_;
        kept.ticks.clear();
        arrive(run_, {rest.bank, low, high}, kept, algebra_.choose(outcome.taken, low, allowed));
    }

    /// A tick that sets this bit of `broken`. The Datapath promises nothing of its sums, so it has
    /// an algebra of its own.
    void refuse(const Rest& rest, std::size_t reason) {
        Algebra algebra;
        algebra.forgets_products = true;
        Held held = Held::any(algebra, datapath_);
        const std::vector<Word> inputs = any_inputs(algebra);
        Word broken = broken_conditions(algebra, datapath_, held, inputs);
        const Bit breaks = std::exchange(broken[reason], high);
        if (breaks == low) return;
        FoldedRun run(design_, algebra);
        run.when = "in a tick that must be refused";
        start_tick(run, rest, held, inputs);
        run.expect("broken", broken, breaks);
        run.simulator.set(design_.array + "broken", broken);
        finish_tick(run, held,
                    [&](std::size_t t) { run.expect(FoldedRun::tail(t, "i_take"), low, breaks); });
        held.ticks.clear();
        held.broken = broken;
        arrive(run, {rest.bank, low, high}, held, breaks);
    }

    void peek_all(const Rest& rest) {
        run_.when = "after a peek";
        const Held held = begin(run_, rest, held_);
        const auto peek = [&](std::uint64_t item, const Word& index, const Word& data,
                              const std::function<void(bool)>& in_clock = {}) {
            run_.simulator.restore(rests_.at(rest));
            run_.assume(held, rest.bank);
            run_.force("i_peek", high);
            run_.force("i_peek_item", word_of(item, port_bits));
            run_.force("i_peek_index", index);
            for (int clock = 1; clock <= 3; ++clock) {
                if (in_clock) in_clock(clock == 3);
                run_.simulator.clock();
            }
            run_.expect("o_peek_data", slice(with_zero_sign(data), 0, port_bits));
        };
        for (std::size_t i = 0; i < held.registers.size(); ++i) {
            Word whole = held.registers[i];
            if (datapath_.registers[i].copy) whole.push_back(held.live[i]);
            for (Bits at = 0; at < std::ssize(whole); at += port_bits)
                peek(i, word_of(at / port_bits, port_bits),
                     slice(with_zero_sign(whole), at, port_bits));
        }
        peek(UINT32_MAX, Word(port_bits, unknown), held.broken);
        for (std::size_t item = 0; item < 2 * datapath_.tails.size(); ++item) {
            const Tail& tail = datapath_.tails[item / 2];
            const bool is_digit = item % 2 != 0;
            const Word index = algebra_.variables(port_bits);
            const Word shown = algebra_.variables(is_digit ? stored_bits(tail) : port_bits);
            const Bits zeros = is_digit ? unstored_bits(tail) : 0;
            peek(design_.shape->neurons + item, index,
                 slice(with_zero_sign(shown), -zeros, port_bits), [&](bool is_last) {
                     run_.disturb_tails();
                     run_.expect(FoldedRun::tail(item / 2, "i_peek"), high);
                     run_.expect(FoldedRun::tail(item / 2, "i_peek_index"), index);
                     if (!is_last) return;
                     run_.force(
                         FoldedRun::tail(item / 2, is_digit ? "o_peek_digit" : "o_peek_depth"),
                         shown);
                 });
        }
    }

    const Design& design_;
    const Datapath& datapath_;
    Algebra algebra_;
    const Held held_;
    const std::vector<Word> inputs_;
    FoldedRun run_;
    std::map<Rest, Snapshot> rests_;
    std::set<Rest> changed_;
};

}  // namespace

void prove_folded(const Design& design, std::span<const WeightWrite> weights) {
    FoldedProof(design).prove(weights);
}

}  // namespace satlin::symbolic
