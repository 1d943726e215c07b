#pragma once

#include "satlin/net/net.hpp"

namespace satlin {

/// The net's layers in the order in which a tick works them out: lets, and then neurons. They are
/// the importer's if it gave any. Otherwise a layer is a run of rows with one operation that do not
/// read each other, and that either all have few terms or read much the same sources.
std::vector<Layer> layers_of(const Net& net);

/// The form of a let or a neuron.
inline const Form& form_of(const Net& net, Signal row) {
    return row.kind == Signal::Kind::let ? net.lets[row.index].form : net.neurons[row.index].form;
}

}  // namespace satlin
