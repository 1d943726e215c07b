// The library through which satlin reaches Unicorn, which it does not link.
#include "microcontroller.hpp"

satlin::sim::RunningChip* satlin_start_chip(const satlin::sim::LoadedChip& chip) {
    return new satlin::sim::Microcontroller(chip);
}
