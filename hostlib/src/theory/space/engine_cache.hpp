#pragma once

#include <map>

#include "satlin/run/run.hpp"

namespace satlin {

/// Engines of one kind, by their size. Making one costs more than a short word's run, so each is
/// reset and used again for as long as the net is the same.
class EngineCache {
public:
    using Make = std::function<std::unique_ptr<Engine>(const Net&, Bits)>;

    explicit EngineCache(Make make) : make_(std::move(make)) {}

    /// An engine from it is good only until the next is asked for.
    EngineFactory of_size(Bits size);

private:
    Make make_;
    Net net_;
    std::map<Bits, std::unique_ptr<Engine>> engines_;
};

}  // namespace satlin
