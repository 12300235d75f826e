// Binds the dominance filters, epsilon, IGD+, attainment functions and the archive. Objectives are
// maximised, except where bit j of a `minimise_mask` marks objective j as minimised.
#include <algorithm>
#include <array>
#include <numeric>
#include <string_view>

#include "binding_utils.hpp"
#include "ela/pareto/attainment.hpp"
#include "ela/pareto/epsilon.hpp"
#include "ela/pareto/igd_plus.hpp"
#include "ela/pareto/nondominated.hpp"
#include "ela/pareto/ranks.hpp"
#include "ela/pareto/stream_archive.hpp"
#include "ela/pareto/supported.hpp"

namespace ela::bindings {
namespace {

using detail::BoundedPoints;
using detail::EpsilonReference;
using detail::StreamArchive;
using detail::throw_input_error;

// Throws an error that names the argument, the first invalid value and the `requirement`.
template <class IsValid>
void validate_values(Points points, std::string_view name, IsValid is_valid,
                     const char* requirement) {
    const double* invalid = std::find_if_not(points.data, points[points.count], is_valid);
    if (invalid == points[points.count]) return;
    const auto index = static_cast<std::size_t>(invalid - points.data);
    const std::string value = std::isnan(*invalid)   ? "NaN"
                              : std::isinf(*invalid) ? "infinite"
                                                     : detail::concat_to_string(*invalid + 0.0);
    throw_input_error(name, ": row ", index / points.m, ", column ", index % points.m, " is ",
                      value, "; ", requirement);
}

void require_finite(Points points, std::string_view name) {
    validate_values(
        points, name, [](double x) { return std::isfinite(x); }, "every value must be finite");
}

// False if a value is not finite, and also if a sum overflows. It takes one addition per SIMD
// vector, so it runs at the speed of the cache.
bool has_finite_sum(Points points) {
    return detail::dispatch([data = points.data, end = points[points.count]](auto isa) {
        using Vector = detail::SimdVector<double, decltype(isa)>;
        std::array<Vector, 8> sums{};
        const double* values = data;
        double total = 0;
        // A load across two cache lines takes twice as long.
        while (values != end && reinterpret_cast<std::uintptr_t>(values) % sizeof(Vector) != 0)
            total += *values++;
        while (static_cast<std::size_t>(end - values) >= sums.size() * Vector::width) {
#pragma GCC unroll 8
            for (Vector& sum : sums)
                sum = sum + Vector::load(std::exchange(values, values + Vector::width));
        }
        const Vector sum = std::accumulate(sums.begin(), sums.end(), Vector{});
        for (std::size_t lane = 0; lane < Vector::width; ++lane) total += sum.raw[lane];
        return std::isfinite(std::accumulate(values, end, total));
    });
}

BoundedPoints to_bounded_points(const FloatArray& array, std::uint64_t minimise_mask,
                                std::string_view name) {
    const BoundedPoints points(to_points(array), minimise_mask);
    if (!points.is_finite()) require_finite(points.original, name);
    return points;
}

Points to_finite_points(const FloatArray& array, std::string_view name) {
    const Points points = to_points(array);
    detail::validate_shape(points);
    if (!has_finite_sum(points)) require_finite(points, name);
    return points;
}

// Returns `array` itself if no objective is minimised.
FloatArray negate_minimised(const FloatArray& array, std::uint64_t minimise_mask,
                            std::string_view name) {
    const Points points = to_finite_points(array, name);
    if (minimise_mask == 0) return array;
    Array<double> result({points.count, points.m});
    detail::negate_columns(points, minimise_mask, result.mutable_data());
    return py::reinterpret_steal<FloatArray>(result.release());
}

py::array_t<bool> flag_nondominated(const FloatArray& array, std::size_t thread_count) {
    const Points points = to_points(array);
    py::array_t<bool> result(static_cast<py::ssize_t>(points.count));
    run_interruptible(thread_count, [&, flags = result.mutable_data()](const Context& context) {
        std::fill_n(flags, points.count, false);
        NonDominated filter;
        for (const std::uint32_t row : filter(points, context)) flags[row] = true;
    });
    return result;
}

py::array_t<std::int64_t> compute_ranks(const FloatArray& array, double max_seconds,
                                        std::size_t thread_count) {
    const Points points = to_points(array);
    if (detail::estimate_ranks_seconds(points.count, points.m) > max_seconds) {
        throw_input_error("ranking ", points.count, " points in ", points.m,
                          " objectives would take more than ", max_seconds,
                          " seconds; rank a sample, or raise max_seconds");
    }
    py::array_t<std::int64_t> result(static_cast<py::ssize_t>(points.count));
    run_interruptible(thread_count, [&, output = result.mutable_data()](const Context& context) {
        const std::vector<std::uint32_t> point_ranks = ranks(points, context);
        std::copy(point_ranks.begin(), point_ranks.end(), output);
    });
    return result;
}

py::array_t<bool> flag_supported(const FloatArray& array, std::size_t thread_count) {
    const Points points = to_points(array);
    py::array_t<bool> result(static_cast<py::ssize_t>(points.count));
    run_interruptible(thread_count, [&, flags = result.mutable_data()](const Context& context) {
        NonDominated filter;
        detail::SupportedClassifier classifier;
        const std::vector<std::uint32_t>& rows = filter(points, context);
        const auto& is_supported =
            classifier({detail::select_rows(points, rows), points.m}, context);
        std::fill_n(flags, points.count, false);
        for (std::size_t i = 0; i < rows.size(); ++i) flags[rows[i]] = is_supported[i] != 0;
    });
    return result;
}

// Validates an argument of the epsilon indicator. Positivity must be checked here, because after
// negation a minimised objective cannot be told from a negative one.
BoundedPoints to_epsilon_points(const FloatArray& array, std::uint64_t minimise_mask,
                                bool multiplicative, std::string_view name) {
    const BoundedPoints points = to_bounded_points(array, minimise_mask, name);
    if (multiplicative && !points.has_signs(minimise_mask)) {
        validate_values(
            points.original, name, [](double x) { return x > 0; },
            "the multiplicative epsilon needs positive values, the additive one does not");
    }
    return points;
}

double compute_epsilon(const FloatArray& array, const FloatArray& reference_array,
                       std::uint64_t minimise_mask, bool multiplicative) {
    const BoundedPoints reference =
        to_epsilon_points(reference_array, minimise_mask, multiplicative, "reference");
    const BoundedPoints points = to_epsilon_points(array, minimise_mask, multiplicative, "points");
    return run_interruptible(1, [&](const Context& context) {
        return detail::compute_epsilon(points, reference, multiplicative, context);
    });
}

EpsilonReference make_epsilon_reference(const FloatArray& array, std::uint64_t minimise_mask,
                                        bool multiplicative) {
    const BoundedPoints points =
        to_epsilon_points(array, minimise_mask, multiplicative, "reference");
    return run_interruptible(
        1, [&](const Context& context) { return EpsilonReference(points, context); });
}

double compute_epsilon_to_reference(const EpsilonReference& reference, const FloatArray& array,
                                    std::uint64_t minimise_mask, bool multiplicative) {
    const BoundedPoints points = to_epsilon_points(array, minimise_mask, multiplicative, "points");
    return run_interruptible(1, [&](const Context& context) {
        return reference.compute_epsilon(points, multiplicative, context);
    });
}

double compute_igd_plus(const FloatArray& array, const FloatArray& reference_array,
                        std::uint64_t minimise_mask, std::size_t thread_count) {
    const BoundedPoints reference = to_bounded_points(reference_array, minimise_mask, "reference");
    const Points points = to_finite_points(array, "points");
    return run_interruptible(thread_count, [&](const Context& context) {
        return detail::compute_igd_plus(points, reference, context);
    });
}

// The runs' fronts as finite, maximised points. Errors call run i `name[i]`.
class MaximisedFronts {
public:
    std::vector<Points> views;

    MaximisedFronts(const std::vector<FloatArray>& arrays, std::uint64_t minimise_mask,
                    std::string_view name) {
        std::size_t value_count = 0;
        for (const FloatArray& array : arrays) {
            const Points points = views.emplace_back(to_points(array));
            detail::validate_shape(points);
            if (!has_finite_sum(points))
                require_finite(points, detail::concat_to_string(name, "[", views.size() - 1, "]"));
            value_count += points.count * points.m;
        }
        if (minimise_mask == 0) return;
        double* values = detail::ensure_capacity(values_, value_count);
        for (Points& points : views) {
            detail::negate_columns(points, minimise_mask, values);
            points.data = std::exchange(values, values + points.count * points.m);
        }
    }

private:
    detail::Buffer<double> values_;
};

// Negates minimised objective j without producing -0.
double restore_sign(double value, std::uint64_t minimise_mask, std::size_t j) {
    return (minimise_mask >> j & 1) != 0 ? 0 - value : value;
}

std::vector<py::array_t<double>> compute_attainment_surfaces(const std::vector<FloatArray>& arrays,
                                                             const std::vector<std::size_t>& levels,
                                                             std::uint64_t minimise_mask) {
    const MaximisedFronts fronts(arrays, minimise_mask, "fronts");
    auto surfaces = run_interruptible(1, [&](const Context& context) {
        return ela::compute_attainment_surfaces(fronts.views, levels, context);
    });
    std::vector<py::array_t<double>> results;
    for (std::vector<double>& surface : surfaces) {
        const std::size_t count = surface.size() / 2;
        double* values = results.emplace_back(std::vector<std::size_t>{count, 2}).mutable_data();
        for (std::size_t i = 0; i < 2 * count; i += 2) {
            values[i] = restore_sign(surface[i], minimise_mask, 0);
            values[i + 1] = restore_sign(surface[i + 1], minimise_mask, 1);
        }
        std::vector<double>().swap(surface);
    }
    return results;
}

py::array_t<double> compute_attainment_differences(const std::vector<FloatArray>& first_arrays,
                                                   const std::vector<FloatArray>& second_arrays,
                                                   std::uint64_t minimise_mask) {
    const MaximisedFronts first(first_arrays, minimise_mask, "first");
    const MaximisedFronts second(second_arrays, minimise_mask, "second");
    const auto rectangles = run_interruptible(1, [&](const Context& context) {
        return ela::compute_attainment_differences(first.views, second.views, context);
    });
    py::array_t<double> result({rectangles.size(), std::size_t{5}});
    double* row = result.mutable_data();
    for (const AttainmentRectangle& rectangle : rectangles) {
        std::tie(row[0], row[2]) = std::minmax({restore_sign(rectangle.x_low, minimise_mask, 0),
                                                restore_sign(rectangle.x_high, minimise_mask, 0)});
        std::tie(row[1], row[3]) = std::minmax({restore_sign(rectangle.y_low, minimise_mask, 1),
                                                restore_sign(rectangle.y_high, minimise_mask, 1)});
        row[4] = rectangle.difference;
        row += 5;
    }
    return result;
}

py::array_t<bool> insert_points(StreamArchive& archive, const FloatArray& array,
                                std::uint64_t minimise_mask) {
    const Points points = to_finite_points(array, "points");
    py::array_t<bool> result(static_cast<py::ssize_t>(points.count));
    run_interruptible(1, [&, accepted = result.mutable_data()](const Context& context) {
        archive.insert_points(points, minimise_mask, accepted, context);
    });
    return result;
}

std::pair<py::array_t<double>, py::array_t<std::int64_t>> get_members(
    const StreamArchive& archive) {
    auto [values, insertion_indices] = archive.get_members();
    return {to_array(std::move(values), {archive.size(), archive.m()}),
            to_array(std::move(insertion_indices))};
}

void restore_members(StreamArchive& archive, const FloatArray& array,
                     const Array<std::int64_t>& indices, std::int64_t insertion_count) {
    const Points points = to_finite_points(array, "points");
    archive.restore_members(
        {{points.data, points[points.count]}, {indices.data(), indices.data() + indices.size()}},
        insertion_count);
}

void register_epsilon(py::module_& module) {
    module.def("compute_epsilon", &compute_epsilon, py::arg("points"), py::arg("reference"),
               py::arg("minimise_mask"), py::arg("multiplicative"),
               "Return the epsilon indicator of ``points`` against ``reference``.");
    py::class_<EpsilonReference>(module, "EpsilonReference",
                                 "A reference set, indexed for repeated epsilon computations.")
        .def(py::init(&make_epsilon_reference), py::arg("reference"), py::arg("minimise_mask"),
             py::arg("multiplicative"), "Validate and index the reference set.")
        .def("compute_epsilon", &compute_epsilon_to_reference, py::arg("points"),
             py::arg("minimise_mask"), py::arg("multiplicative"),
             "Return the epsilon indicator of ``points``; the mask must be the constructor's.");
}

void register_archive(py::module_& module) {
    py::class_<StreamArchive>(module, "Archive", "An unbounded set of non-dominated points.")
        .def(py::init<std::size_t, bool>(), py::arg("m"), py::arg("replaces_equal"),
             "Create an empty archive; with ``replaces_equal`` a point replaces an equal member.")
        .def("__len__", &StreamArchive::size, "Return the number of members.")
        .def_property_readonly("insertion_count", &StreamArchive::get_insertion_count,
                               "The number of points passed to ``insert_points``, accepted or not.")
        .def("insert_points", &insert_points, py::arg("points"), py::arg("minimise_mask"),
             "Validate the points, insert them in order, and return whether each was accepted.")
        .def("get_members", &get_members,
             "Return the members' points and insertion indices, oldest first.")
        .def("restore_members", &restore_members, py::arg("points"), py::arg("insertion_indices"),
             py::arg("insertion_count"), "Fill a new archive with a result of ``get_members``.");
}

}  // namespace

void register_pareto(py::module_& module) {
    module.def("negate_minimised", &negate_minimised, py::arg("points"), py::arg("minimise_mask"),
               py::arg("name"),
               "Validate ``points``, called ``name`` in errors, and negate the masked columns.");
    module.def("flag_nondominated", &flag_nondominated, py::arg("points"), py::arg("thread_count"),
               "Return whether each maximised point is non-dominated.");
    module.def("compute_ranks", &compute_ranks, py::arg("points"), py::arg("max_seconds"),
               py::arg("thread_count"), "Return the non-dominated rank of each maximised point.");
    module.def("flag_supported", &flag_supported, py::arg("points"), py::arg("thread_count"),
               "Return whether each maximised point is non-dominated and optimal for a weighted "
               "sum.");
    module.def("compute_igd_plus", &compute_igd_plus, py::arg("points"), py::arg("reference"),
               py::arg("minimise_mask"), py::arg("thread_count"),
               "Return the IGD+ indicator of ``points`` against ``reference``.");
    module.def(
        "compute_attainment_surfaces", &compute_attainment_surfaces, py::arg("fronts"),
        py::arg("levels"), py::arg("minimise_mask"),
        "Return the best points that k fronts attain, for each k of the ascending ``levels``.");
    module.def("compute_attainment_differences", &compute_attainment_differences, py::arg("first"),
               py::arg("second"), py::arg("minimise_mask"),
               "Return a row (x_low, y_low, x_high, y_high, difference) per rectangle.");
    register_epsilon(module);
    register_archive(module);
}

}  // namespace ela::bindings
