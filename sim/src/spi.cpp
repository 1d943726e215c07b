#include "satlin/sim/fpga.hpp"

#include <cmath>

#include "ir/datapath/step.hpp"
#include "satlin/support/error.hpp"
#include "target/fpga/fpga.hpp"

namespace satlin {
namespace {

/// Among the board's inputs, and its lights.
constexpr std::size_t select_pin = 0, mosi_pin = 1, reset_pin = 2, lost_light = 2;

}  // namespace

SpiSampler::SpiSampler(EmulatedFpga& fpga, Datapath datapath, double rate)
    : fpga_(fpga),
      datapath_(std::move(datapath)),
      bits_(spi_transfer_bits(datapath_)),
      period_(fpga.clock_hertz() / rate) {
    if (!(rate > 0) || period_ < spi_clocks_per_sample(bits_, 0))
        throw InputError("transfers of {} bits cannot come {} times a second", bits_, rate);
    fpga_.set("inputs", select_pin, true);
    reset();
}

void SpiSampler::hold(const std::string& role, std::size_t index, bool level) {
    fpga_.set(role, index, level);
    fpga_.wait(spi_level_clocks);
    until_next_turn_ -= spi_level_clocks;
}

void SpiSampler::wait_for_next_turn() {
    const double clocks = std::ceil(until_next_turn_ + period_);
    fpga_.wait(clocks);
    until_next_turn_ += period_ - clocks;
}

void SpiSampler::reset() {
    for (const bool level : {true, false}) hold("inputs", reset_pin, level);
    wait_for_next_turn();
}

Integer SpiSampler::transfer(const Integer& word) {
    Integer answer;
    fpga_.set("inputs", select_pin, false);
    for (Bits i = bits_; i-- > 0;) {
        fpga_.set("inputs", mosi_pin, mpz_tstbit(word.get_mpz_t(), i) != 0);
        hold("strobe", 0, false);
        answer = 2 * answer + (fpga_.get("outputs", 0) ? 1 : 0);
        hold("strobe", 0, true);
    }
    hold("strobe", 0, false);
    fpga_.set("inputs", select_pin, true);
    wait_for_next_turn();
    return answer;
}

std::vector<Rational> SpiSampler::exchange(std::span<const Rational> inputs) {
    const std::vector<Integer> codes = input_codes(datapath_, inputs);
    Integer word;
    for (std::size_t i = codes.size(); i-- > 0;) {
        word <<= datapath_.inputs[i].width;
        word += codes[i];
    }
    word = transfer(word);
    std::vector<Rational> outputs;
    for (const std::size_t neuron : datapath_.net().outputs) {
        const Format& format = datapath_.registers[neuron].format;
        outputs.push_back(scaled(Integer(word % (Integer(1) << format.width)), -format.fraction));
        word >>= format.width;
    }
    return outputs;
}

bool SpiSampler::has_lost_a_sample() const {
    return fpga_.get("leds", lost_light);
}

}  // namespace satlin
