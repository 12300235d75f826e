// Binds a problem whose objectives and constraints come from Python callables.
//
// A code is the zero-based index of a variable's value among that variable's values. A solution's
// genes are its packed form. Its outputs are its objectives, in the user's signs, followed by any
// further values that the function returns.
#include <algorithm>
#include <cfloat>
#include <cstring>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <variant>

#include "binding_utils.hpp"
#include "ela/problems/evaluation_store.hpp"
#include "ela/problems/problem.hpp"
#include "scalar_functions.hpp"

namespace ela::bindings {
namespace {

// Maps codes of shape (rows, n) to outputs (rows, output count), or to violations (rows,). The
// callable validates the values; only their count is checked here.
using BatchFunction = py::typing::Callable<py::array_t<double>(py::array_t<Value>)>;
using Function = std::variant<std::shared_ptr<ScalarFunction>, BatchFunction>;
using Constraints = std::variant<std::shared_ptr<ScalarConstraints>, BatchFunction>;
using OptionalStore = std::optional<std::shared_ptr<detail::EvaluationStore>>;

class BlackBox final : public Problem {
public:
    // Without `function`, the problem only describes its space and objectives. `output_limits` is
    // empty, or has an interval for each output.
    BlackBox(std::shared_ptr<const Space> space, std::vector<bool> maximise,
             const std::optional<Intervals>& bounds, std::optional<Function> function,
             std::optional<Constraints> constraints, Intervals output_limits, bool has_outcomes,
             const OptionalStore& store)
        : Problem(make_traits(std::move(space), std::move(maximise), bounds, has_outcomes)),
          function_(std::move(function)),
          constraints_(std::move(constraints)),
          output_limits_(std::move(output_limits)),
          output_count_(std::max(m(), output_limits_.size())),
          store_(store.value_or(nullptr)) {}

    void evaluate(std::byte* records, std::size_t count, double* objectives,
                  Outcome* outcomes) const override {
        evaluate_in_batches(
            count, outcomes,
            [&](std::size_t i, std::byte* genes) {
                std::memcpy(genes, records + i * record_bytes(), record_bytes());
            },
            [&](std::size_t i) { return objectives + i * m(); });
    }

    void evaluate_offspring(const Child* offspring, std::size_t count,
                            Outcome* outcomes) const override {
        evaluate_in_batches(
            count, outcomes,
            [&](std::size_t i, std::byte* genes) {
                std::memcpy(genes, offspring[i].record, record_bytes());
            },
            [&](std::size_t i) { return offspring[i].objectives; });
    }

    void evaluate_moves(const std::byte* record, const double* /*objectives*/, const Move* moves,
                        std::size_t count, double* neighbour_objectives,
                        Outcome* outcomes) const override {
        evaluate_in_batches(
            count, outcomes,
            [&](std::size_t i, std::byte* genes) {
                std::memcpy(genes, record, record_bytes());
                space().apply_move(genes, moves[i]);
            },
            [&](std::size_t i) { return neighbour_objectives + i * m(); });
    }

    // Returns each row's violation of `constraints`. The codes must be solutions of the space.
    [[nodiscard]] py::array_t<double> check_constraints(const Array<Value>& codes) const {
        std::vector<double> violations(static_cast<std::size_t>(codes.size()) / n());
        compute_constraint_violations(codes.data(), violations.size(), violations.data());
        return to_array(std::move(violations));
    }

    // Returns each row's violation of `output_limits`; infinity if an output is not finite.
    [[nodiscard]] py::array_t<double> check_outputs(const Array<double>& outputs) const {
        std::vector<double> violations(static_cast<std::size_t>(outputs.size()) / output_count_);
        for (std::size_t i = 0; i < violations.size(); ++i)
            violations[i] = compute_output_violation(outputs.data() + i * output_count_);
        return to_array(std::move(violations));
    }

private:
    static constexpr std::size_t max_batch_values = std::size_t{1} << 23;  // 64 MiB as int64
    static constexpr std::size_t max_spare_values = std::size_t{1} << 16;

    // The scratch memory of one call. Allocating it would cost a call for one solution as much as
    // calling a simple function.
    struct Workspace {
        detail::Records genes;
        std::vector<Value> codes;
        std::vector<double> violations;
        std::vector<std::size_t> indices;  // of the solutions in `genes`
        std::vector<double> outputs;

        explicit Workspace(const Problem& problem) : genes(problem, 0) {}

        void reserve_rows(std::size_t row_count, std::size_t n) {
            if (row_count <= indices.size()) return;
            genes.resize(row_count);
            codes.resize(row_count * n);
            violations.resize(row_count);
            indices.resize(row_count);
        }
    };

    static Traits make_traits(std::shared_ptr<const Space> space, std::vector<bool> maximise,
                              const std::optional<Intervals>& bounds, bool has_outcomes) {
        Traits traits;
        traits.space = std::move(space);
        traits.maximise = std::move(maximise);
        traits.is_thread_safe = false;
        traits.has_outcomes = has_outcomes;
        if (bounds) {
            Bounds& columns = traits.bounds.emplace();
            for (const auto& [lower, upper] : *bounds) {
                columns.lower.push_back(lower);
                columns.upper.push_back(upper);
            }
        }
        return traits;
    }

    // write_genes(i, genes) builds solution i, whose objectives go to get_objectives(i).
    template <class WriteGenes, class GetObjectives>
    void evaluate_in_batches(std::size_t count, Outcome* outcomes, WriteGenes write_genes,
                             GetObjectives get_objectives) const {
        const std::size_t width = n();
        const std::size_t max_rows = std::min(count, max_batch_values / width);
        const py::gil_scoped_acquire gil;
        // The function may evaluate this problem too, or let another thread do so.
        std::unique_ptr<Workspace> workspace =
            spare_workspace_ ? std::move(spare_workspace_) : std::make_unique<Workspace>(*this);
        workspace->reserve_rows(max_rows, width);
        detail::Records& genes = workspace->genes;
        std::vector<Value>& codes = workspace->codes;
        std::vector<double>& violations = workspace->violations;
        std::vector<std::size_t>& indices = workspace->indices;
        for (std::size_t first = 0; first < count; first += max_rows) {
            const std::size_t row_count = std::min(max_rows, count - first);
            for (std::size_t row = 0; row < row_count; ++row) {
                write_genes(first + row, genes[row]);
                space().unpack(genes[row], &codes[row * width]);
            }
            compute_constraint_violations(codes.data(), row_count, violations.data());
            // The rows that satisfy the constraints move to the front.
            std::size_t kept_count = 0;
            for (std::size_t row = 0; row < row_count; ++row) {
                if (violations[row] > 0) {
                    std::fill_n(get_objectives(first + row), m(), std::nan(""));
                    if (outcomes != nullptr) outcomes[first + row] = {violations[row], false};
                    continue;
                }
                if (kept_count < row) {
                    std::copy_n(genes[row], record_bytes(), genes[kept_count]);
                    std::copy_n(&codes[row * width], width, &codes[kept_count * width]);
                }
                indices[kept_count++] = first + row;
            }
            call_function(codes.data(), kept_count, workspace->outputs,
                          [&](std::size_t row, const double* outputs, double seconds) {
                              const double violation = compute_output_violation(outputs);
                              if (store_)
                                  store_->append_row(genes[row], outputs, violation, seconds);
                              const std::size_t i = indices[row];
                              std::copy_n(outputs, m(), get_objectives(i));
                              flip_signs(get_objectives(i), 1);
                              if (outcomes != nullptr) outcomes[i] = {violation, true};
                          });
        }
        if (codes.size() <= max_spare_values) spare_workspace_ = std::move(workspace);
    }

    // Passes each row's index, outputs and duration to `accept_result` as soon as they are known.
    // `scalar_outputs` is scratch memory.
    template <class AcceptResult>
    void call_function(const Value* codes, std::size_t row_count,
                       std::vector<double>& scalar_outputs, AcceptResult accept_result) const {
        if (!function_) detail::throw_input_error("this problem has no function");
        if (const auto* scalar = std::get_if<std::shared_ptr<ScalarFunction>>(&*function_)) {
            for (std::size_t row = 0; row < row_count; ++row) {
                const double start_time = detail::read_clock();
                (*scalar)->compute_outputs(codes + row * n(), scalar_outputs);
                const double end_time = detail::read_clock();
                accept_result(row, scalar_outputs.data(), end_time - start_time);
                if (store_) store_->notify_listener(end_time);
            }
        } else if (row_count > 0) {
            const double start_time = detail::read_clock();
            const Array<double> outputs =
                call_batch(std::get<BatchFunction>(*function_), codes, row_count, output_count_);
            const double end_time = detail::read_clock();
            const double seconds = (end_time - start_time) / static_cast<double>(row_count);
            for (std::size_t row = 0; row < row_count; ++row)
                accept_result(row, outputs.data() + row * output_count_, seconds);
            if (store_) store_->notify_listener(end_time);
        }
    }

    void compute_constraint_violations(const Value* codes, std::size_t row_count,
                                       double* violations) const {
        if (!constraints_ || row_count == 0) return;
        if (const auto* scalar = std::get_if<std::shared_ptr<ScalarConstraints>>(&*constraints_)) {
            std::vector<double> values;
            for (std::size_t row = 0; row < row_count; ++row)
                violations[row] = (*scalar)->compute_violation(codes + row * n(), values);
        } else {
            std::copy_n(
                call_batch(std::get<BatchFunction>(*constraints_), codes, row_count, 1).data(),
                row_count, violations);
        }
        // An infinite violation would mean a failed evaluation.
        for (std::size_t row = 0; row < row_count; ++row)
            violations[row] = std::min(violations[row], DBL_MAX);
    }

    double compute_output_violation(const double* outputs) const {
        double violation = 0;
        for (std::size_t j = 0; j < output_count_; ++j) {
            if (!std::isfinite(outputs[j])) return std::numeric_limits<double>::infinity();
            if (output_limits_.empty()) continue;
            const auto& [lower, upper] = output_limits_[j];
            violation += std::max({lower - outputs[j], outputs[j] - upper, 0.0});
        }
        return std::min(violation, DBL_MAX);
    }

    Array<double> call_batch(const BatchFunction& function, const Value* codes,
                             std::size_t row_count, std::size_t column_count) const {
        py::array_t<Value> array({row_count, n()});
        std::copy_n(codes, row_count * n(), array.mutable_data());
        auto values = function(array).cast<Array<double>>();
        if (static_cast<std::size_t>(values.size()) != row_count * column_count) {
            detail::throw_input_error("expected ", row_count * column_count, " values, got ",
                                      values.size());
        }
        return values;
    }

    std::optional<Function> function_;
    std::optional<Constraints> constraints_;
    Intervals output_limits_;
    std::size_t output_count_;
    std::shared_ptr<detail::EvaluationStore> store_;  // gets each call of function_; may be null
    mutable std::unique_ptr<Workspace> spare_workspace_;  // guarded by the GIL
};

void register_scalar_functions(py::module_& module) {
    py::classh<ArgumentBuilder>(module, "ArgumentBuilder", "Converts codes to an argument.")
        .def(py::init<std::size_t, std::optional<AnyFunction>,
                      std::vector<std::pair<py::str, AnySequence>>>(),
             py::arg("n"), py::arg("decode"), py::arg("variables"),
             "Pass ``decode(codes)``, a dict by the (name, values) pairs, or else the codes.");
    py::classh<ScalarFunction>(module, "ScalarFunction", "A function of one solution.")
        .def(py::init<AnyFunction, ArgumentBuilder, std::vector<py::str>, bool, Intervals,
                      AnyFunction, std::optional<AnyFunction>>(),
             py::arg("function"), py::arg("arguments"), py::arg("output_names"),
             py::arg("accepts_sequence"), py::arg("output_bounds"), py::arg("convert_output"),
             py::arg("handle_exception"),
             "Wrap ``function``; unusual results go to ``convert_output(result, codes)``.");
    py::classh<ScalarConstraints>(module, "ScalarConstraints", "Constraints on one solution.")
        .def(py::init<AnyFunction, ArgumentBuilder, AnyFunction>(), py::arg("function"),
             py::arg("arguments"), py::arg("convert_output"),
             "Wrap ``function``; unusual results go to ``convert_output(result, codes)``.");
}

}  // namespace

void register_black_box(py::module_& module) {
    module.def(
        "is_all_below",
        [](const Array<double>& values, double limit) {
            return std::all_of(values.data(), values.data() + values.size(),
                               [=](double value) { return std::abs(value) < limit; });
        },
        py::arg("values"), py::arg("limit"),
        "Return whether every magnitude is less than ``limit``, which that of NaN is not.");
    register_scalar_functions(module);
    py::classh<BlackBox, Problem>(module, "BlackBox", "A problem that a Python callable evaluates.")
        .def(py::init<std::shared_ptr<const Space>, std::vector<bool>,
                      const std::optional<Intervals>&, std::optional<Function>,
                      std::optional<Constraints>, Intervals, bool, const OptionalStore&>(),
             py::arg("space"), py::arg("maximise"), py::arg("bounds"), py::arg("function"),
             py::arg("constraints") = py::none(), py::arg("output_limits") = Intervals(),
             py::arg("has_outcomes") = false, py::arg("store") = py::none(),
             "Wrap ``function`` and ``constraints``; a plain callable gets a batch of codes.")
        .def("check_constraints", &BlackBox::check_constraints, py::arg("codes"),
             "Return each solution's violation of ``constraints``.")
        .def("check_outputs", &BlackBox::check_outputs, py::arg("outputs"),
             "Return each row's violation of ``output_limits``; infinity if it is not finite.");
}

}  // namespace ela::bindings
