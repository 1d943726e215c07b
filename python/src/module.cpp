// satlin._core, which _core.pyi describes. Results cross as JSON.

#include <pybind11/stl.h>

#include "arrays.hpp"
#include "cli/keywords.hpp"

namespace satlin::python {
namespace {

namespace py = pybind11;

/// One call's notes and progress, which another thread polls, and the way to stop it.
class Job : public std::enable_shared_from_this<Job> {
public:
    Context context() {
        const auto on_note = [self = shared_from_this()](const std::string& text) {
            const std::scoped_lock lock(self->guard_);
            self->notes_.push_back(text);
        };
        const auto on_progress = [self = shared_from_this()](const Progress& progress) {
            const std::scoped_lock lock(self->guard_);
            self->progress_ = {std::string(progress.what), progress.done, progress.total};
        };
        return {on_note, on_progress, stop_.get_token()};
    }

    Json poll() {
        const std::scoped_lock lock(guard_);
        return {std::exchange(notes_, {}), progress_};
    }
    void cancel() { stop_.request_stop(); }

private:
    std::mutex guard_;
    std::vector<std::string> notes_;
    std::tuple<std::string, std::uint64_t, std::uint64_t> progress_;
    std::stop_source stop_;
};

py::object loaded(const Json& json) {
    return py::module_::import("json").attr("loads")(
        json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

py::tuple loaded(const Result& result) {
    return py::make_tuple(loaded(result.fields), static_cast<int>(result.outcome));
}

auto without_gil(const auto& work) {
    const py::gil_scoped_release others_run;
    return work();
}

/// Takes arrays to a target: a batch each time, or the next rows of a stream.
struct Feed {
    py::tuple run(Job& job, const py::list& given, bool as_fractions) const {
        const Arrays arrays(given, "the array", model ? &*model : nullptr);
        ArrayResult result = without_gil([&] { return take(job.context(), arrays.signal); });
        const py::list outputs =
            result.outcome == Outcome::limit ? py::list() : arrays.outputs(result, as_fractions);
        return py::make_tuple(outputs, loaded(result));
    }

    bool has_declared_grid() const { return !model || model->has_declared_grid; }

    std::optional<ModelPorts> model;
    std::function<ArrayResult(const Context&, const SignalArray&)> take;
};

/// A source, loaded with its own settings. A call may give others.
class Source {
public:
    Source(Job& job, const std::string& name, const std::optional<std::string>& content,
           const cli::Keywords& keywords, const std::optional<py::list>& calibration) {
        Settings settings = cli::read_keywords("settings", keywords).first;
        if (calibration) {
            settings.calibration_array =
                std::make_shared<SignalArray>(Arrays(*calibration, "calibrate", nullptr).signal);
        }
        own_ = content ? std::make_unique<Compilation>(SourceBytes{name, *content}, settings,
                                                       job.context())
                       : std::make_unique<Compilation>(name, settings, job.context());
    }

    std::string path() const { return own_->source(); }

    bool load(Job& job) {
        is_model_ = keep(job).is_model();
        return is_model_;
    }

    py::tuple describe(Job& job) {
        Json fields;
        const Guarantee promise = without_gil([&] {
            Guarantee made = keep(job).guarantee();
            add_guarantee(fields, made);
            fields["statement"] = to_string(made);
            fields["widest_fraction_bits"] = widest_fraction_bits(*own_->datapath().plan);
            const Net& net = own_->net();
            fields["inputs"] = fields["outputs"] = Json::array();
            for (const Input& input : net.inputs) fields["inputs"].push_back(input.name);
            for (const std::size_t i : net.outputs)
                fields["outputs"].push_back(net.neurons[i].name);
            if (made.kind == Guarantee::Kind::tested)
                fields["outputs"].erase(net.outputs.size() - 1);
            return made;
        });
        py::dict bounds;
        for (const auto& output : promise.outputs)
            bounds[py::str(output.name)] = fraction(output.bound);
        return py::make_tuple(loaded(fields), bounds);
    }

    py::tuple call(Job& job, const std::string& command, const cli::Keywords& keywords) const {
        const auto open = [&](const Settings& settings) { return with(settings, job); };
        return loaded(without_gil([&] { return cli::call(command, path(), keywords, open); }));
    }

    std::unique_ptr<Runner> runner(Job& job, const py::object& warn) {
        ModelRunner made = without_gil([&] { return keep(job).runner(); });
        const bool has_flag = own_->settings().calibrate.has_value();
        return std::make_unique<Runner>(std::move(made), has_flag, warn);
    }

    Feed feed(Job& job, const cli::Keywords& keywords, bool is_stream) const {
        const auto asked = cli::read_keywords("arrays", keywords);
        Compilation fed = with(asked.first, job);
        Feed made;
        if (is_model_) made.model = fed.ports();
        if (is_stream) {
            made.take = [stream = fed.stream(asked.second)](const Context& context,
                                                            const SignalArray& rows) {
                const ContextScope scope(context);
                return stream(rows);
            };
        } else {
            made.take = [fed, request = asked.second](const Context& context,
                                                      const SignalArray& signal) {
                return fed.with(fed.settings(), context).run_array(signal, request);
            };
        }
        return made;
    }

private:
    Compilation& keep(Job& job) { return *own_ = own_->with(own_->settings(), job.context()); }

    /// Adds the one setting that no command has a flag for.
    Compilation with(Settings settings, Job& job) const {
        if (!settings.calibrate) settings.calibration_array = own_->settings().calibration_array;
        return own_->with(std::move(settings), job.context());
    }

    std::unique_ptr<Compilation> own_;
    bool is_model_ = false;
};

void translate(
    std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param): pybind11's
    try {
        if (thrown) std::rethrow_exception(thrown);
    } catch (const Error& error) {
        const py::object raised = py::module_::import("satlin._errors")
                                      .attr("error_from")(loaded(describe(error).fields));
        PyErr_SetObject(py::type::of(raised).ptr(), raised.ptr());
    }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
    using Unlocked = py::call_guard<py::gil_scoped_release>;
    py::register_local_exception_translator(translate);
    module.attr("version") = SATLIN_VERSION;
    module.def("keywords_of", [](const std::string& command) {
        py::dict keywords;
        for (const auto& [name, keyword] : cli::keywords_of(command))
            keywords[py::str(name)] = py::make_tuple(keyword.is_flag, keyword.help);
        return keywords;
    });
    module.def("fraction", [](const std::string& text) { return fraction(Rational(text, 10)); });
    module.def("doctor", [](const cli::Keywords& keywords) {
        return loaded(without_gil([&] { return cli::call("doctor", "", keywords, {}); }));
    });
    py::class_<Job, std::shared_ptr<Job>>(module, "Job")
        .def(py::init())
        .def("poll", [](Job& job) { return loaded(job.poll()); })
        .def("cancel", &Job::cancel, Unlocked());
    py::class_<Runner>(module, "Runner").def("run", &Runner::run).def("reset", &Runner::reset);
    py::class_<Feed>(module, "Feed")
        .def("run", &Feed::run)
        .def("has_declared_grid", &Feed::has_declared_grid);
    py::class_<Source>(module, "Source")
        .def(py::init<Job&, const std::string&, const std::optional<std::string>&,
                      const cli::Keywords&, const std::optional<py::list>&>())
        .def("path", &Source::path)
        .def("load", &Source::load, Unlocked())
        .def("describe", &Source::describe)
        .def("call", &Source::call)
        .def("runner", &Source::runner)
        .def("feed", &Source::feed, Unlocked());
}

}  // namespace satlin::python
