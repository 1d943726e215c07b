#include "theory/space/engine_cache.hpp"

namespace satlin {
namespace {

constexpr std::size_t most_cached_engines = 32;

class BorrowedEngine final : public Engine {
public:
    explicit BorrowedEngine(Engine& engine) : engine_(engine) { engine_.reset(); }

    void reset() override { engine_.reset(); }
    void set_inputs(std::span<const Rational> inputs) override { engine_.set_inputs(inputs); }
    Status run(std::uint64_t count) override { return engine_.run(count); }
    Status status() const override { return engine_.status(); }
    std::uint64_t ticks() const override { return engine_.ticks(); }
    State state() const override { return engine_.state(); }
    Rational value(std::size_t neuron) const override { return engine_.value(neuron); }

private:
    Engine& engine_;
};

}  // namespace

EngineFactory EngineCache::of_size(Bits size) {
    return [this, size](const Net& net) {
        if (net != net_ || engines_.size() > most_cached_engines) {
            engines_.clear();
            net_ = net;
        }
        std::unique_ptr<Engine>& engine = engines_[size];
        if (!engine) engine = make_(net, size);
        return std::make_unique<BorrowedEngine>(*engine);
    };
}

}  // namespace satlin
