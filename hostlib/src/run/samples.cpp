#include "run/samples.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/interval_union.hpp"
#include "frontend/text/number_text.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

SampleGrid::SampleGrid(Input input, const Range& range, Scaling scaling)
    : input_(std::move(input)),
      scaling_(std::move(scaling)),
      user_range_(scaling_.to_user(input_range_of(input_, range))),
      codes_(input_grid(input_, range)) {
    if (!is_power_of_two(scaling_.scale)) return;
    const Bits places = input_.fraction_bits - lowest_bit(scaling_.scale);
    const Rational origin = scaled(scaling_.offset, places);
    if (places >= 0 && places < 64 && origin.get_den() == 1 && bit_length(origin.get_num()) <= 52)
        lattice_ = {places, origin.get_num().get_si()};
}

SampleGrid::Code SampleGrid::nearest(const Rational& sample) const {
    if (!user_range_.contains(sample)) {
        throw InputError("input '{}' is {}, outside its range {}:{}", input_.name,
                         format_decimal(sample), format_decimal(user_range_.low),
                         format_decimal(user_range_.high));
    }
    const Rational steps = scaled(scaling_.to_net(sample), input_.fraction_bits);
    const std::int64_t code =
        std::clamp<std::int64_t>(floor(steps + ratio(1, 2)).get_si(), codes_.first, codes_.last);
    return {code, above(abs(steps - code))};
}

SampleGrid::Code SampleGrid::nearest(const ShortDecimal& sample) const {
    if (!lattice_) return nearest(sample.exact());
    const auto steps = static_cast<unsigned __int128>(sample.digits) << lattice_->places;
    const unsigned __int128 whole = steps / sample.unit;
    const unsigned __int128 rest = steps - whole * sample.unit;
    const bool is_between = rest != 0;
    const auto size = static_cast<__int128>(whole);
    const __int128 below = (sample.is_negative ? -size - is_between : size) - lattice_->origin;
    // Outside the grid's ends, only the range can say whether the sample is allowed.
    if (below < codes_.first || below + is_between > codes_.last) return nearest(sample.exact());
    const unsigned __int128 past = sample.is_negative && is_between ? sample.unit - rest : rest;
    const unsigned __int128 moved = std::min(rest, sample.unit - rest);
    return {static_cast<std::int64_t>(below) + (2 * past >= sample.unit),
            static_cast<double>(moved) / static_cast<double>(sample.unit)};
}

SampleGrid::Code SampleGrid::nearest(double sample) const {
    const double steps = lattice_ ? std::ldexp(sample, static_cast<int>(lattice_->places)) : 0;
    if (!lattice_ || std::abs(steps) > 0x1p52) return nearest(Rational(sample));
    const double whole = std::floor(steps);
    const bool is_between = whole != steps;
    const std::int64_t below = static_cast<std::int64_t>(whole) - lattice_->origin;
    if (below < codes_.first || below + is_between > codes_.last) return nearest(Rational(sample));
    return {below + (is_between && steps >= whole + 0.5), std::abs(steps - std::round(steps))};
}

std::optional<OutputRule> output_rule(const Scaling& scaling, Bits fraction) {
    if (!is_dyadic(scaling.offset) || !is_dyadic(scaling.scale)) return std::nullopt;
    const Rational step = scaled(scaling.scale, -fraction);
    const Bits places = std::max(fraction_bits(step), fraction_bits(scaling.offset));
    const Rational largest = scaled(abs(scaling.offset) + abs(scaling.scale), places);
    if (places > ShortDyadic::max_places || !largest.get_num().fits_slong_p()) return std::nullopt;
    return OutputRule{scaled(scaling.offset, places).get_num().get_si(),
                      scaled(step, places).get_num().get_si(), places};
}

}  // namespace satlin
