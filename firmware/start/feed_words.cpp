// The program that feeds words to a net on another chip. `satlin build` writes tables.hpp.

#include "core/feeder.hpp"
#include "tables.hpp"

extern "C" void satlin_main() {
    using namespace satlin::firmware;
    board::start();
    for (Feeder feeder(config);;) feeder.poll();
}
