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
    if (places < 0 || places >= 64 || origin.get_den() != 1 || bit_length(origin.get_num()) > 52)
        return;
    lattice_ = {places, origin.get_num().get_si()};
    gain_ = std::ldexp(1, static_cast<int>(places));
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

// The next two do not branch on a sample's sign or on the way that it rounds, since the processor
// cannot predict those. Outside the grid's ends, only the exact range can say what is allowed.

template <typename Unsigned>
SampleGrid::Code SampleGrid::nearest_step(const ShortDecimal& sample, Unsigned steps) const {
    const auto unit = static_cast<Unsigned>(sample.unit);
    const Unsigned whole = steps / unit;
    if (whole >> 62 != 0) return nearest(sample.exact());
    const Unsigned rest = steps % unit;
    const std::int64_t is_negative = sample.is_negative;
    const std::int64_t is_between = rest != 0;
    const auto code_of = [&](std::int64_t more) {
        return ((static_cast<std::int64_t>(whole) + more) ^ -is_negative) + is_negative -
               lattice_->origin;
    };
    const std::int64_t below = code_of(is_negative & is_between);
    if (below < codes_.first || below + is_between > codes_.last) return nearest(sample.exact());
    // A tie goes up, which for a negative sample is towards zero.
    return {code_of(2 * rest >= unit + is_negative),
            static_cast<double>(std::min(rest, unit - rest)) / static_cast<double>(unit)};
}

SampleGrid::Code SampleGrid::nearest(double sample) const {
    const double steps = sample * gain_;
    if (!lattice_ || std::abs(steps) >= 0x1p52) return nearest(Rational(sample));
    auto whole = static_cast<std::int64_t>(steps);
    whole -= static_cast<double>(whole) > steps;
    const std::int64_t below = whole - lattice_->origin;
    if (below < codes_.first || below + (static_cast<double>(whole) != steps) > codes_.last)
        return nearest(Rational(sample));
    whole += steps >= static_cast<double>(whole) + 0.5;
    return {whole - lattice_->origin, std::abs(steps - static_cast<double>(whole))};
}

SampleGrid::Code SampleGrid::nearest(const ShortDecimal& sample) const {
    if (!lattice_) return nearest(sample.exact());
    const auto steps = static_cast<unsigned __int128>(sample.digits) << lattice_->places;
    if ((steps | sample.unit) >> 63 != 0) return nearest_step(sample, steps);
    return nearest_step(sample, static_cast<std::uint64_t>(steps));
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
