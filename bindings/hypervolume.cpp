// Binds the exact hypervolume, its estimate and its contributions. All objectives are maximised.
#include "ela/pareto/hypervolume.hpp"

#include "binding_utils.hpp"
#include "ela/pareto/contributions.hpp"
#include "ela/pareto/nondominated.hpp"

namespace ela::bindings {
namespace {

const double* get_reference_values(const FloatArray& reference_point, std::size_t m) {
    if (!Array<double>::check_(reference_point) ||
        static_cast<std::size_t>(reference_point.size()) != m)
        detail::throw_input_error("ref must have ", m, " values, one per objective");
    return static_cast<const double*>(reference_point.data());
}

double require_finite_volume(double volume) {
    if (!std::isfinite(volume)) {
        detail::throw_input_error(
            "the hypervolume is too large for a float; scale the objectives down");
    }
    return volume;
}

double compute_hypervolume(const FloatArray& array, const FloatArray& reference_point,
                           double max_seconds, std::size_t thread_count) {
    const Points points = to_points(array);
    const double* reference = get_reference_values(reference_point, points.m);
    return require_finite_volume(run_interruptible(thread_count, [&](const Context& context) {
        detail::HypervolumeCalculator calculator;
        // The prediction from the shape alone can be ten times too low, so well below the limit a
        // second prediction samples the points.
        if (detail::estimate_hypervolume_seconds(points.count, points.m) > max_seconds / 30 &&
            calculator.estimate_seconds(points, reference, context) > max_seconds) {
            detail::throw_input_error(
                "the exact hypervolume of these ", points.count, " points in ", points.m,
                " objectives is expected to take more than ", max_seconds,
                " seconds; use pyela.indicators.estimate_hypervolume, or raise max_seconds");
        }
        return calculator(points, reference, context);
    }));
}

double estimate_hypervolume(const FloatArray& array, const FloatArray& reference_point,
                            std::size_t sample_count, std::uint64_t seed,
                            std::size_t thread_count) {
    const Points points = to_points(array);
    const double* reference = get_reference_values(reference_point, points.m);
    return require_finite_volume(run_interruptible(thread_count, [&](const Context& context) {
        const std::vector<double> front =
            detail::select_rows(points, NonDominated()(points, context));
        Rng rng(seed);
        return detail::estimate_hypervolume({front, points.m}, reference, sample_count, rng,
                                            context);
    }));
}

py::array_t<double> compute_hypervolume_contributions(const FloatArray& array,
                                                      const FloatArray& reference_point,
                                                      bool ignore_dominated, double max_seconds,
                                                      std::size_t thread_count) {
    const Points points = to_points(array);
    const double* reference = get_reference_values(reference_point, points.m);
    const std::vector<double> contributions =
        run_interruptible(thread_count, [&](const Context& context) {
            return detail::compute_hypervolume_contributions(points, reference, ignore_dominated,
                                                             max_seconds, context);
        });
    return py::array_t<double>(static_cast<py::ssize_t>(points.count), contributions.data());
}

}  // namespace

void register_hypervolume(py::module_& module) {
    module.def("compute_hypervolume", &compute_hypervolume, py::arg("points"),
               py::arg("reference_point"), py::arg("max_seconds"), py::arg("thread_count"),
               "Return the exact hypervolume of maximised points.");
    module.def("compute_hypervolume_contributions", &compute_hypervolume_contributions,
               py::arg("points"), py::arg("reference_point"), py::arg("ignore_dominated"),
               py::arg("max_seconds"), py::arg("thread_count"),
               "Return the hypervolume contribution of each maximised point.");
    module.def("estimate_hypervolume", &estimate_hypervolume, py::arg("points"),
               py::arg("reference_point"), py::arg("sample_count"), py::arg("seed"),
               py::arg("thread_count"),
               "Return a Monte Carlo estimate of the hypervolume of maximised points.");
}

}  // namespace ela::bindings
