#pragma once

#include <algorithm>
#include <functional>

#include "backend/host/dense/stream.hpp"
#include "run/converter.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

/// Runs a recursive filter on many stretches of samples side by side, since in one stretch each
/// tick must wait for the last. They are separate sequences, or the parts of one long signal.
class FilterBatch {
public:
    FilterBatch(const std::shared_ptr<const host::DenseNet>& net, const Converter& converter)
        : stream_(net, lanes), converter_(converter), state_(net->rows.neurons.size() * lanes) {}

    /// Runs `count` sequences of `length` rows from `start`, and returns how many samples it
    /// rounded.
    template <typename Value>
    std::uint64_t run(host::DenseState<1>& start, const Value* samples, std::size_t first,
                      std::size_t count, std::size_t length, Value* outputs) {
        for (std::size_t i = 0; i < state_.size(); i += lanes)
            std::fill_n(&state_[i], lanes, start.code(i / lanes));
        return run_from(0, samples, first, count, length, outputs);
    }

    /// Takes `state` through as much of one signal as it can, and returns how many rows that is.
    ///
    /// A filter forgets: two runs on the same samples soon have the same codes, and from then on
    /// for ever. So each part starts where a run on the end of the part before it finishes. If the
    /// whole of each part then finishes there too, all the starts were right, by induction.
    template <typename Value>
    std::size_t split(host::DenseState<1>& state, const Value* samples, std::size_t rows,
                      Value* outputs, std::uint64_t& rounded) {
        if (std::less()(samples, outputs + rows) && std::less()(outputs, samples + rows)) return 0;
        std::size_t done = 0;
        while (rows - done >= lanes * warm_up_) {
            const std::size_t length = std::min((rows - done) / lanes, 16 * warm_up_);
            for (std::size_t i = 0; i < state_.size(); i += lanes)
                std::fill_n(&state_[i], lanes, state.code(i / lanes));
            try {
                run_from(length - warm_up_, samples, done, lanes, length, outputs + done);
                std::shift_right(state_.begin(), state_.end(), 1);
                for (std::size_t i = 0; i < state_.size(); i += lanes)
                    state_[i] = state.code(i / lanes);
                const host::Doubles starts = state_;
                const std::uint64_t count =
                    run_from(0, samples, done, lanes, length, outputs + done);
                if (!joins(starts)) {
                    warm_up_ *= 2;
                    continue;
                }
                rounded += count;
            } catch (const InputError&) {
                // A run from the start finds the earliest bad sample.
                break;
            }
            for (std::size_t i = 0; i < state_.size(); i += lanes)
                state.set_code(i / lanes, state_[i + lanes - 1]);
            done += lanes * length;
        }
        return done;
    }

private:
    static constexpr std::size_t lanes = host::batch_lanes;
    static constexpr std::size_t piece_rows = 1024;
    /// Not a power of two, so that the lanes do not share the cache's sets.
    static constexpr std::size_t stride = piece_rows + 8;

    bool joins(const host::Doubles& starts) const {
        for (std::size_t i = 1; i < state_.size(); ++i)
            if (i % lanes != 0 && starts[i] != state_[i - 1]) return false;
        return true;
    }

    template <typename Value>
    std::uint64_t run_from(std::size_t row, const Value* samples, std::size_t first,
                           std::size_t count, std::size_t length, Value* outputs) {
        std::uint64_t rounded = 0;
        for (; row < length; row += piece_rows) {
            const std::size_t rows = std::min(piece_rows, length - row);
            for (std::size_t lane = 0; lane < count; ++lane)
                rounded += converter_.admit(samples, first + lane * length + row, rows,
                                            &codes_[lane * stride]);
            // Idle lanes must have inputs in range too.
            for (std::size_t lane = count; lane < lanes; ++lane)
                std::copy_n(codes_.data(), rows, &codes_[lane * stride]);
            stream_.run_batch(state_, codes_.data(), stride, rows);
            for (std::size_t lane = 0; lane < count; ++lane)
                converter_.deliver(&codes_[lane * stride], rows, outputs + lane * length + row);
        }
        return rounded;
    }

    host::DenseStream stream_;
    const Converter& converter_;
    /// By neuron, and then by lane.
    host::Doubles state_;
    host::Doubles codes_ = host::Doubles(lanes * stride);
    /// The rows that the filter is taken to need to forget. It grows whenever they were too few.
    std::size_t warm_up_ = 256;
};

}  // namespace satlin
