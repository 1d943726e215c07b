// Files that others wrote: ONNX's own test cases, exporters' models, and weights in other files.

#include "frontend/onnx/import.hpp"
#include "onnx/onnx_file.hpp"
#include "satlin/formats/text_file.hpp"

namespace satlin::model_tests {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using namespace std::string_literals;
using onnx_import::Role;

onnx::TensorProto tensor_in(const fs::path& folder, const char* kind, int index) {
    onnx::TensorProto tensor;
    REQUIRE(tensor.ParseFromString(read_bytes(folder / fmt::format("{}_{}.pb", kind, index))));
    return tensor;
}

/// By position in the batch, the tensor's rows.
std::vector<Signals> sequences_of(const onnx::TensorProto& proto, const onnx_import::Shape& shape) {
    onnx::ModelProto holder;
    *holder.mutable_graph()->add_initializer() = proto;
    const onnx_import::Tensor tensor =
        onnx_import::parse_graph(holder.SerializeAsString(), {}).constants.at(proto.name());
    REQUIRE(onnx_import::lengths_of(shape) == onnx_import::lengths_of(tensor.shape));
    std::vector<Signals> sequences;
    onnx_import::for_each_position(tensor.shape, [&](const Dims& position) {
        std::map<Role, std::size_t> at;
        for (std::size_t i = 0; i < shape.size(); ++i) at[shape[i].role] = position[i];
        sequences.resize(std::max(sequences.size(), at[Role::batch] + 1));
        Signals& rows = sequences[at[Role::batch]];
        rows.resize(std::max(rows.size(), at[Role::time] + 1));
        rows[at[Role::time]].push_back(onnx_import::element_at(tensor, position).bias.get_d());
    });
    return sequences;
}

/// With its first input as the signal and the others as weights. False if it is refused.
bool check_case(onnx::ModelProto proto, const fs::path& data, int output) {
    onnx::GraphProto& graph = *proto.mutable_graph();
    for (int i = 1; exists(data / fmt::format("input_{}.pb", i)); ++i) {
        onnx::TensorProto& weights = *graph.add_initializer() = tensor_in(data, "input", i);
        weights.set_name(graph.input(i).name());
    }
    // An empty tensor is no signal.
    if (std::ranges::count(tensor_in(data, "input", 0).dims(), 0) > 0) return false;
    onnx_import::Imported made;
    try {
        made = onnx_import::import_graph(onnx_import::parse_graph(proto.SerializeAsString(), {}),
                                         {.outputs = {graph.output(output).name()}});
    } catch (const Error&) {
        return false;
    }
    const testing::ModelStepper stepper(made.model);
    Values found, expected;
    for (const Signals& rows : sequences_of(tensor_in(data, "input", 0), made.input))
        std::ranges::copy(flattened(stepper.run(rows)), std::back_inserter(found));
    for (const Signals& rows : sequences_of(tensor_in(data, "output", output), made.outputs[0]))
        std::ranges::copy(flattened(rows), std::back_inserter(expected));
    CHECK_THAT(found, Catch::Matchers::Approx(expected).epsilon(1e-4).margin(1e-5));
    return true;
}

TEST_CASE("onnx: each of ONNX's own cases passes or is refused") {
    const fs::path root = "/usr/share/libonnx-testdata/data";
    if (!exists(root)) {
        WARN("SKIPPED: libonnx-testdata is not installed");
        return;
    }
    std::set<std::string> passed;
    std::size_t cases = 0, right = 0;
    for (const auto& entry : fs::recursive_directory_iterator(root)) {
        const fs::path data = entry.path().parent_path() / "test_data_set_0";
        // The few large pictures would take minutes.
        if (entry.path().filename() != "model.onnx" || !exists(data / "input_0.pb") ||
            file_size(data / "input_0.pb") > 20'000)
            continue;
        CAPTURE(entry.path());
        onnx::ModelProto proto;
        REQUIRE(proto.ParseFromString(read_bytes(entry.path())));
        bool is_read = true;
        for (const auto& input : proto.graph().input()) is_read &= input.type().has_tensor_type();
        for (int i = 0; is_read && i < proto.graph().output_size(); ++i)
            is_read = check_case(proto, data, i);
        ++cases;
        if (!is_read) continue;
        ++right;
        for (const auto& node : proto.graph().node()) passed.insert(node.op_type());
    }
    CAPTURE(cases, right);
    CHECK(right >= 270);
    for (const char* op : {"Add",
                           "AveragePool",
                           "BatchNormalization",
                           "Clip",
                           "Concat",
                           "Conv",
                           "Div",
                           "Expand",
                           "Flatten",
                           "GRU",
                           "Gather",
                           "Gemm",
                           "GlobalAveragePool",
                           "GlobalMaxPool",
                           "HardSigmoid",
                           "LSTM",
                           "LeakyRelu",
                           "MatMul",
                           "MaxPool",
                           "Mul",
                           "PRelu",
                           "Pad",
                           "RNN",
                           "ReduceMax",
                           "ReduceMean",
                           "ReduceSum",
                           "Reshape",
                           "Slice",
                           "Softmax",
                           "Split",
                           "Tile"}) {
        CAPTURE(op);
        CHECK(passed.contains(op));
    }
}

TEST_CASE("onnx: trained models give PyTorch's scores, however they were exported") {
    if (!testing::have_shared()) return;
    const fs::path folder = testing::shared_dir() / "models";
    const std::string name = GENERATE("digits_gru32", "digits_lstm32", "vowels_gru16",
                                      "motions_lstm16", "motions_conv_gru16");
    const std::string data = name.substr(0, name.find('_'));
    // With another first title, the sequences' numbers are kept.
    const std::string table = "n" + read_text_file(folder / "gated" / (data + "_test.csv"));
    std::map<double, Signals> sequences;
    for (const Values& row : parse_rows(table))
        sequences[row[0]].emplace_back(row.begin() + 1, row.end());
    Signals scores = parse_rows(read_text_file(folder / "gated" / (name + "_scores.csv")));
    std::vector<Model> models{load_model(folder / "gated" / (name + ".onnx"))};
    if (data == "digits")
        models.push_back(load_model(folder / "exporters" / (name + "_unrolled.onnx")));
    for (int i = 0; i < 10; ++i) {
        scores[i].pop_back();
        for (const Model& model : models) {
            CHECK(distance(stepped(model, sequences[i]), {scores[i]}) < 1e-6);
            CHECK(model.units.size() == models[0].units.size());
        }
    }
}

TEST_CASE("onnx: weights in another file are read only from beside the model") {
    const ScratchDir scratch;
    const fs::path folder = scratch.path() / "model";
    create_directory(folder);
    const float numbers[] = {9, 2, -3};
    for (const fs::path& place : {scratch.path(), folder})
        write_file(place / "m.data",
                   std::string(reinterpret_cast<const char*>(numbers), sizeof numbers));
    create_symlink(scratch.path() / "m.data", folder / "link");
    const auto read = [&](const std::string& location, const std::string& offset) {
        OnnxFile file({1, 2});
        onnx::TensorProto& weights = file.constant({2}, onnx::TensorProto::FLOAT);
        weights.set_data_location(onnx::TensorProto::EXTERNAL);
        for (const auto& [key, value] : {std::pair("location", location), {"offset", offset}}) {
            weights.add_external_data()->set_key(key);
            weights.mutable_external_data()->rbegin()->set_value(value);
        }
        file.node("MatMul", {"x", weights.name()}, {"y"});
        write_file(folder / "m.onnx", file.bytes());
        return load_model(folder / "m.onnx");
    };
    CHECK(stepped(read("m.data", "4"), {{1, 10}}) == Signals{{-28}});
    CHECK_THROWS_WITH(read("m.data", "8"), Contains("does not fill its shape"));
    CHECK_THROWS_WITH(read("other.data", "0"), Contains("other.data") && Contains("missing"));
    for (const std::string& location :
         {"../m.data"s, "link"s, (scratch.path() / "m.data").string()})
        CHECK_THROWS_WITH(read(location, "4"), Contains("is not beside the model"));
}

TEST_CASE("onnx: scikit-learn's scaler and linear models") {
    OnnxFile file({-1, 2});
    const auto add_floats = [&](const std::string& name, const std::vector<float>& values) {
        file.attribute(name).mutable_floats()->Add(values.begin(), values.end());
    };
    file.node("ai.onnx.ml.Scaler", {"x"}, {"scaled"});
    add_floats("offset", {1, 2});
    add_floats("scale", {2});
    const auto add_weights = [&] {
        add_floats("coefficients", {1, 0, 0, 1, 1, -1});
        add_floats("intercepts", {0, 0.5, 0});
    };
    file.node("ai.onnx.ml.LinearRegressor", {"scaled"}, {"linear"}).attribute("targets").set_i(3);
    add_weights();
    file.node("ai.onnx.ml.LinearClassifier", {"scaled"}, {"label", "scores"});
    add_weights();
    file.attribute("post_transform").set_s("SOFTMAX");
    onnx::AttributeProto& labels = file.attribute("classlabels_strings");
    for (const char* label : {"a", "b", "c"}) labels.add_strings(label);
    file.node("ai.onnx.ml.Normalizer", {"scores"}, {"shares"}).attribute("norm").set_s("L1");
    file.node("ai.onnx.ml.ZipMap", {"shares"}, {"y"});

    CHECK(stepped(file.read({.outputs = {"linear"}}), {{2, 1}}) == Signals{{2, -1.5, 4}});
    const double total = std::exp(2) + std::exp(-1.5) + std::exp(4);
    CHECK(distance(stepped(file.read(), {{2, 1}}),
                   {{std::exp(2) / total, std::exp(-1.5) / total, std::exp(4) / total}}) < 1e-12);
    CHECK_THROWS_WITH(file.read({.outputs = {"label"}}), Contains("choose its scores"));
}

}  // namespace
}  // namespace satlin::model_tests
