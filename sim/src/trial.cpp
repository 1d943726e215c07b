#include "sim/src/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "satlin/sim/fpga.hpp"
#include "satlin/support/error.hpp"
#include "sim/src/unicorn.hpp"
#include "target/mcu/settings.hpp"

namespace satlin {
namespace {

/// A board with a person in front of it. Pins go by their role and place in the board's file.
class BoardOnDesk {
public:
    virtual ~BoardOnDesk() = default;

    /// Lets `frame` pass.
    virtual void advance() = 0;
    /// Bit 0 holds the first button down, and bit 1 the second.
    virtual void press(unsigned buttons) = 0;
    virtual void set(const std::string& role, std::size_t index, bool level) = 0;
    /// From 0 to 1, since it may be the mean of PWM.
    virtual double output(std::size_t index) const = 0;
    virtual std::vector<std::string> lights() const = 0;

    /// In seconds: from one picture to the next, and how long a press or a release must last.
    double frame = 0, touch = 0;
};

class MicrocontrollerOnDesk final : public BoardOnDesk {
public:
    MicrocontrollerOnDesk(const Board& board, const Image& image, std::uint64_t rate)
        : board_(board), emulator_(board, image), buttons_(buttons_of(board)) {
        frame = 0.02;
        touch = 0.06;
        for (const std::vector<Light>& row : lights_of(board)) {
            std::vector<Lamp>& lamps = lamps_.emplace_back();
            for (const Light& light : row) lamps.push_back({light});
        }
        chip_.skip = chip_.hz / 10 / std::max<std::uint64_t>(rate, 2'000);
        chip_.read_pins = [this] { return driven_; };
        chip_.write_pins = [this](sim::Pins levels) {
            count_light();
            levels_ = levels;
        };
    }

    void advance() override {
        for (std::vector<Lamp>& row : lamps_)
            for (Lamp& lamp : row) lamp.lit_cycles = 0;
        for (end_ += frame_cycles(); chip_.cycles() < end_;) emulator_.run(1'000);
        count_light();
    }

    void press(unsigned buttons) override {
        chip_.grounded = 0;
        for (std::size_t i = 0; i < buttons_.size(); ++i)
            chip_.grounded |= sim::Pins{buttons >> i & 1} << buttons_[i].pin;
    }

    void set(const std::string& role, std::size_t index, bool level) override {
        const Pin& pin = board_.pins_for(role).at(index);
        const sim::Pins mask = sim::Pins{1} << number_of(pin);
        driven_ = level != pin.inverted ? driven_ | mask : driven_ & ~mask;
        chip_.voltage[number_of(pin)] = level != pin.inverted ? 1 : 0;
    }

    double output(std::size_t index) const override {
        const Pin& pin = board_.pins_for("outputs").at(index);
        const double level = is_high(number_of(pin)) ? 1 : chip_.duty[number_of(pin)];
        return pin.inverted ? 1 - level : level;
    }

    /// A scanned light is on for a fifth of the time, and one that only flickers is not seen.
    std::vector<std::string> lights() const override {
        std::vector<std::string> rows;
        for (const std::vector<Lamp>& row : lamps_) {
            std::vector<std::string> marks;
            marks.reserve(row.size());
            for (const auto& [light, lit_cycles] : row) {
                marks.push_back(light.name + (light.name.empty() ? "" : " ") +
                                (lit_cycles > frame_cycles() / 20 ? "#" : "."));
            }
            rows.push_back(fmt::to_string(fmt::join(marks, " ")));
        }
        return rows;
    }

private:
    struct Lamp {
        Light light;
        std::uint64_t lit_cycles = 0;
    };

    std::uint64_t frame_cycles() const {
        return std::llround(frame * static_cast<double>(chip_.hz));
    }
    std::uint8_t number_of(const Pin& pin) const {
        return chip_pin(board_, gpio_number(board_, pin));
    }
    bool is_high(std::uint8_t pin) const { return (levels_ >> pin & 1) != 0; }

    void count_light() {
        const std::uint64_t passed = chip_.cycles() - std::exchange(counted_, chip_.cycles());
        for (std::vector<Lamp>& row : lamps_) {
            for (auto& [light, lit_cycles] : row) {
                if ((!light.anode || is_high(*light.anode)) &&
                    (!light.cathode || !is_high(*light.cathode)))
                    lit_cycles += passed;
            }
        }
    }

    const Board& board_;
    UnicornBoard emulator_;
    sim::RunningChip& chip_ = emulator_.chip();
    std::vector<Button> buttons_;
    std::vector<std::vector<Lamp>> lamps_;
    sim::Pins driven_ = 0, levels_ = 0;
    std::uint64_t end_ = 0, counted_ = 0;
};

class FpgaOnDesk final : public BoardOnDesk {
public:
    FpgaOnDesk(const Board& board, const Image& image) : fpga_(board, image) {
        frame = 0.002;
        // The design looks at its buttons at least 64 times a second.
        touch = 0.016;
    }

    void advance() override { fpga_.wait(std::llround(frame * fpga_.clock_hertz())); }

    void press(unsigned buttons) override {
        for (const std::size_t i : {0, 1}) fpga_.set("buttons", i, (buttons >> i & 1) != 0);
    }

    void set(const std::string& role, std::size_t index, bool level) override {
        if (fpga_.uses(role, index)) fpga_.set(role, index, level);
    }

    double output(std::size_t index) const override { return fpga_.get("outputs", index) ? 1 : 0; }

    std::vector<std::string> lights() const override {
        std::vector<char> marks;
        for (std::size_t i = 0; fpga_.uses("leds", i); ++i)
            marks.push_back(fpga_.get("leds", i) ? '#' : '.');
        return {fmt::to_string(fmt::join(marks, " "))};
    }

private:
    EmulatedFpga fpga_;
};

class Trial {
public:
    Trial(const Board& board, const Image& image, const Net& net, const TrialRequest& request)
        : board_(board),
          net_(net),
          request_(request),
          inputs_(std::min({net.inputs.size(), board.pins_for("inputs").size(), std::size_t{9}})),
          has_strobe_(request.setup.tick == "strobe") {
        const std::map figures(image.figures.begin(), image.figures.end());
        has_buttons_ = figures.contains("buttons");
        if (board.kind == Board::Kind::microcontroller) {
            desk_ = std::make_unique<MicrocontrollerOnDesk>(board, image,
                                                            request.setup.rate.value_or(0));
        } else if (figures.contains("max_sck_hz")) {
            throw InputError("this net takes its samples by SPI, which cannot be worked by hand");
        } else {
            desk_ = std::make_unique<FpgaOnDesk>(board, image);
        }
        for (std::size_t i = 0; i < inputs_.size(); ++i) desk_->set("inputs", i, false);
        if (has_strobe_) desk_->set("strobe", 0, false);
    }

    TrialEnding run() {
        wait(desk_->touch);
        for (std::optional<char> key; (key = request_.next_key()) != 'q';) {
            if (!key || !obey(*key)) wait(desk_->frame);
        }
        return state();
    }

private:
    /// False if the key does nothing on this board.
    bool obey(char key) {
        const unsigned buttons = key == 'a' ? 1 : key == 'b' ? 2 : key == '\n' ? 3 : 0;
        const auto input = static_cast<std::size_t>(key - '1');
        if (buttons != 0 && has_buttons_) {
            for (const unsigned down : {buttons, 0U}) {
                desk_->press(down);
                wait(desk_->touch);
            }
        } else if (input < inputs_.size()) {
            inputs_[input].flip();
            desk_->set("inputs", input, inputs_[input]);
            wait(desk_->frame);
        } else if (key == 's' && has_strobe_) {
            for (const bool level : {true, false}) {
                desk_->set("strobe", 0, level);
                wait(desk_->frame);
            }
        } else if (key == '.') {
            wait(0.1);
        } else {
            return false;
        }
        return true;
    }

    void wait(double seconds) {
        for (long left = std::lround(seconds / desk_->frame); left > 0; --left) {
            desk_->advance();
            ++frames_;
            const TrialEnding now = state();
            request_.show(
                fmt::format("{}, emulated: {:.2f} s\n\n    {}\n\n{}\n{}\n", board_.title,
                            now.seconds, fmt::join(now.lights, "\n    "), now.lines, keys()),
                now.seconds);
        }
    }

    TrialEnding state() const {
        std::vector<std::string> lines;
        for (std::size_t i = 0; i < inputs_.size(); ++i)
            lines.push_back(fmt::format("{} {:d}", net_.inputs[i].name, inputs_[i]));
        for (std::size_t i = 0;
             i < std::min(net_.outputs.size(), board_.pins_for("outputs").size()); ++i)
            lines.push_back(
                fmt::format("{} {:.3g}", net_.neurons[net_.outputs[i]].name, desk_->output(i)));
        return {std::round(static_cast<double>(frames_) * desk_->frame * 1000) / 1000,
                desk_->lights(), fmt::to_string(fmt::join(lines, ", "))};
    }

    std::string keys() const {
        std::string text = has_buttons_ ? "a, b: a button   Enter: both   " : "";
        if (inputs_.size() == 1) text += "1: the input   ";
        if (inputs_.size() > 1) text += fmt::format("1-{}: an input   ", inputs_.size());
        return text + (has_strobe_ ? "s: the strobe   " : "") + "q: quit";
    }

    const Board& board_;
    const Net& net_;
    const TrialRequest& request_;
    std::vector<bool> inputs_;
    bool has_strobe_, has_buttons_ = false;
    std::unique_ptr<BoardOnDesk> desk_;
    std::uint64_t frames_ = 0;
};

}  // namespace

TrialEnding try_board(const Board& board, const Image& image, const Net& net,
                      const TrialRequest& request) {
    if (!request.show || !request.next_key) throw InputError("a trial needs a screen and keys");
    return Trial(board, image, net, request).run();
}

}  // namespace satlin
