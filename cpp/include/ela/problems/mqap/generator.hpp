// Knowles and Corne's uniform and real-like generators of mQAP instances. Random numbers are drawn
// in the authors' order, including those that they discard, so their files can be reproduced.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ela/core/portable_math.hpp"
#include "ela/core/random.hpp"
#include "ela/io/ascii.hpp"
#include "ela/problems/family.hpp"

namespace ela::detail::qap {

// Generates one instance. It keeps references to `parameters` and `context`.
class Generator {
public:
    Generator(const Parameters& parameters, std::uint64_t seed, const Context& context)
        : parameters_(parameters),
          context_(context),
          n_(parameters.get_size("n")),
          m_(parameters.get_size("m")),
          rho_(parameters.get_real("rho")),
          // 'q' is an arbitrary tag of the random stream.
          rng_(derive_seed(seed, {'q'})) {
        validate_sizes(n_, m_, 2);
        validate_matrix_size(m_ + 1, n_);
        require_range("rho", rho_, -1, 1);
        if (is_second_choice("stream", "pyela", "knowles-corne")) {
            require_range("the seed of that stream", seed, std::uint64_t{0},
                          park_miller_modulus - 1);
            park_miller_state_ = (seed ^ 123459876) % park_miller_modulus;
            if (park_miller_state_ == 0)
                throw_input_error("that stream cannot start from the seed ", seed);
        }
    }

    InstanceData generate_data() && {
        const bool is_real_like = is_second_choice("kind", "uniform", "real-like");
        data_.parameters = {{{"kind", is_real_like ? "real-like" : "uniform"}, {"rho", rho_}}};
        distances_ = data_.add_array("distances", Tensor::make_zeros({n_, n_})).values.data();
        flows_ = data_.add_array("flows", Tensor::make_zeros({m_, n_, n_})).values.data();
        if (is_real_like) {
            generate_real_like_distances();
            generate_real_like_flows();
        } else {
            generate_uniform_matrices();
        }
        return std::move(data_);
    }

    // The letters in parentheses are the names in the headers of the published files.
    static std::vector<GeneratorOption> list_real_like_options() {
        return {{"overlap", "real-like: fraction of flows that depend on the first matrix", 1.0},
                {"min_exponent", "real-like: flows start at 10 to this power (A)", -5.0},
                {"max_exponent", "real-like: flows end at 10 to this power (B)", 5.0},
                {"spread", "real-like: maximum distance of a cluster from the centre (M)", 0.0},
                {"cluster_size", "real-like: maximum locations per cluster (K)", std::int64_t{1}},
                {"radius", "real-like: radius of a cluster", 100.0}};
    }

private:
    static constexpr std::uint64_t park_miller_modulus = 2147483647;

    // Whether the parameter `name` is `second` rather than `first`; throws if it is neither. Letter
    // case is ignored, and _ equals -.
    [[nodiscard]] bool is_second_choice(const char* name, const char* first,
                                        const char* second) const {
        std::string value = parameters_.get_string(name);
        std::replace(value.begin(), value.end(), '_', '-');
        if (!equals_ignore_case(value, first) && !equals_ignore_case(value, second)) {
            throw_input_error(name, " must be '", first, "' or '", second, "', got '",
                              parameters_.get_string(name), "'");
        }
        return equals_ignore_case(value, second);
    }

    [[nodiscard]] double get_real_in_range(const char* name, double low, double high) const {
        require_range(name, parameters_.get_real(name), low, high);
        return parameters_.get_real(name);
    }

    // Draws from [0, 1) with the selected random stream.
    double draw_uniform() {
        if (park_miller_state_ == 0) return rng_.draw_uniform();
        park_miller_state_ = park_miller_state_ * 16807 % park_miller_modulus;
        return static_cast<double>(park_miller_state_) / park_miller_modulus;
    }

    // Draws from a normal distribution with this `mean` and the standard deviation 1 − √|rho|,
    // truncated to [0, 1), and reflects the result if rho < 0. For rho = 0 the draw is uniform.
    double draw_correlated(double mean) {
        const double sigma = 1 - std::sqrt(std::abs(rho_));
        double value = mean;
        if (rho_ == 0) {
            value = draw_uniform();
        } else if (sigma > 0.01) {
            const auto compute_density = [&](double z) {
                return portable_exp(-std::min(z * z / 2, 700.0));
            };
            do value = draw_uniform();
            while (draw_uniform() > compute_density((value - mean) / sigma));
        } else if (sigma > 0) {
            // The same distribution; the rejection sampling above would need 1 / sigma draws.
            do value = mean + sigma * rng_.draw_normal_pair().first;
            while (value < 0 || value >= 1);
        }
        return rho_ < 0 ? std::min(1 - value, 1 - 0x1p-53) : value;
    }

    // Calls visit(i, j) for all i ≠ j. Both orders are visited, as in the authors' code, so the
    // second draw for a symmetric pair overwrites the first.
    template <class Visit>
    void for_each_pair(Visit visit) {
        for (std::size_t i = 0; i < n_; ++i) {
            context_.check_interrupt();
            for (std::size_t j = 0; j < n_; ++j) {
                if (i != j) visit(i, j);
            }
        }
    }

    // Sets the elements [i][j] and [j][i] of matrix k to floor(value).
    void set_symmetric(double* matrices, std::size_t k, std::size_t i, std::size_t j,
                       double value) const {
        matrices[(k * n_ + i) * n_ + j] = matrices[(k * n_ + j) * n_ + i] = std::floor(value);
    }

    // Distances and flows are integers from 1 to 100.
    void generate_uniform_matrices() {
        for (const GeneratorOption& option : list_real_like_options()) {
            if (*parameters_.find(option.name) != option.default_value)
                throw_input_error(option.name, " applies to the kind 'real-like' only");
        }
        const auto to_integer = [](double value) { return 1 + std::floor(100 * value); };
        for_each_pair([&](auto i, auto j) {
            set_symmetric(distances_, 0, i, j, to_integer(draw_uniform()));
        });
        for_each_pair([&](auto i, auto j) {
            const double first = draw_uniform();
            set_symmetric(flows_, 0, i, j, to_integer(first));
            for (std::size_t k = 1; k < m_; ++k) {
                draw_uniform();  // discarded
                set_symmetric(flows_, k, i, j, to_integer(draw_correlated(first)));
            }
        });
    }

    // Draws an integer vector (x, y) with a uniform angle and a uniform length below `radius`.
    std::pair<double, double> draw_offset(double radius) {
        const double angle = 2 * pi * draw_uniform();
        const double length = std::floor(radius * draw_uniform());
        return {std::trunc(length * portable_sin(angle + pi / 2)),
                std::trunc(length * portable_sin(angle))};
    }

    // Euclidean distances between locations that are drawn in clusters.
    void generate_real_like_distances() {
        const double max_centre_distance = get_real_in_range("spread", 0, 1e6);
        const double radius = get_real_in_range("radius", 0, 1e6);
        const std::size_t max_cluster_size = parameters_.get_size("cluster_size");
        require_range("cluster_size", max_cluster_size, std::size_t{1}, max_variables);
        std::vector<std::pair<double, double>> points;
        while (points.size() < n_) {
            const auto centre = draw_offset(max_centre_distance);
            auto remaining = 1 + static_cast<std::size_t>(static_cast<double>(max_cluster_size) *
                                                          draw_uniform());
            for (; remaining > 0 && points.size() < n_; --remaining) {
                const auto offset = draw_offset(radius);
                points.emplace_back(centre.first + offset.first, centre.second + offset.second);
            }
        }
        for_each_pair([&](auto i, auto j) {
            const double x = points[i].first - points[j].first;
            const double y = points[i].second - points[j].second;
            set_symmetric(distances_, 0, i, j, std::sqrt(x * x + y * y));
        });
    }

    // Log-uniform flows. With the probability `overlap`, a flow is correlated with that of the
    // first matrix; otherwise it is non-zero only if that one is zero.
    void generate_real_like_flows() {
        const double overlap = get_real_in_range("overlap", 0, 1);
        const double high = get_real_in_range("max_exponent", 0, 9);
        const double low = get_real_in_range("min_exponent", -100, high);
        const auto compute_exp10 = [](double exponent) {
            return portable_exp(exponent * 2.302585092994046);
        };
        for_each_pair([&](auto i, auto j) {
            const double first = draw_uniform();
            set_symmetric(flows_, 0, i, j, compute_exp10((high - low) * first + low));
            for (std::size_t k = 1; k < m_; ++k) {
                if (draw_uniform() > overlap) {
                    set_symmetric(
                        flows_, k, i, j,
                        flows_[i * n_ + j] == 0 ? compute_exp10(high * draw_uniform()) : 0);
                } else {
                    draw_uniform();  // discarded
                    set_symmetric(flows_, k, i, j,
                                  compute_exp10((high - low) * draw_correlated(first) + low));
                }
            }
        });
    }

    const Parameters& parameters_;
    const Context& context_;
    std::size_t n_;
    std::size_t m_;
    double rho_;
    Rng rng_;
    std::uint64_t park_miller_state_ = 0;  // the authors' random stream; 0 selects `rng_`
    InstanceData data_;
    double* distances_ = nullptr;  // these two point into `data_`
    double* flows_ = nullptr;
};

}  // namespace ela::detail::qap
