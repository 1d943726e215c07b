#pragma once

#include "satlin/datapath/datapath.hpp"
#include "satlin/model/calibrate.hpp"

namespace satlin::testing {

/// A model as the commands lower it.
struct ModelDesign {
    /// It is calibrated if `data` names a signal, and else proved.
    ModelDesign(const std::filesystem::path& file, const ModelOptions& options,
                const std::filesystem::path& data = {})
        : model(load_model(file)) {
        if (!data.empty()) {
            SignalReader reader(data, model.inputs, Columns::by_name_or_order);
            Calibration calibration = calibrate(model, reader, options);
            ports = calibration.made.ports;
            datapath = lower(std::move(calibration.plan));
            return;
        }
        ModelNet made = translate(model, options);
        ports = made.ports;
        datapath = lower(make_plan(made.net, made.budget));
    }

    /// The rows of a signal, in the user's units.
    std::vector<State> rows_of(const std::filesystem::path& signal, std::size_t most) const {
        SignalReader reader(signal, model.inputs, Columns::by_name_or_order);
        std::vector<State> rows;
        for (SignalRow row; rows.size() < most && reader.next(row);) rows.push_back(row.values);
        return rows;
    }

    Model model;
    ModelPorts ports;
    Datapath datapath;
};

}  // namespace satlin::testing
