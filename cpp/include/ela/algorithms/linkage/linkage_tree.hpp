// Clusters of variables that vary together in a sample of solutions: average-linkage hierarchical
// clustering on normalised mutual information.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "ela/algorithms/linkage/encoding.hpp"
#include "ela/core/bits.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/simd/vector.hpp"

namespace ela::detail::linkage {

struct LinkageTree {
    // The variables [first, first + size) of `variables`.
    struct Cluster {
        std::uint32_t first;
        std::uint32_t size;
    };
    std::vector<Value> variables;
    std::vector<Cluster> clusters;  // by ascending size
};

// Holds the scratch memory that all trees of a run share.
class TreeBuilder {
public:
    static constexpr std::size_t max_sample_size = 256;
    // Bounds the similarity matrix. Longer solutions are split into windows of consecutive
    // variables, and no cluster spans two windows.
    static constexpr std::size_t max_window_size = 2048;

    TreeBuilder(const Encoding& encoding, Rng& rng, const Context& context)
        : encoding_(encoding), rng_(rng), context_(context), entropy_terms_(max_sample_size + 1) {
        for (std::size_t count = 1; count <= max_sample_size; ++count) {
            const auto value = static_cast<double>(count);
            entropy_terms_[count] = value * portable_log(value);
        }
    }

    // `sample` has the genes of 2 to max_sample_size solutions.
    void build_tree(const std::vector<const std::byte*>& sample, LinkageTree& tree) {
        const std::size_t n = encoding_.n();
        tree.variables.resize(n);
        tree.clusters.clear();
        draw_pairs(sample);
        const std::size_t window_count = (n + max_window_size - 1) / max_window_size;
        for (std::size_t window = 0; window < window_count; ++window) {
            context_.check_interrupt();
            const std::size_t first = window * n / window_count;
            // The random order breaks ties between similarities.
            variables_.resize((window + 1) * n / window_count - first);
            std::iota(variables_.begin(), variables_.end(), static_cast<Value>(first));
            rng_.shuffle(variables_.data(), variables_.size());
            compute_indicators(first);
            compute_similarities();
            merge_clusters();
            append_clusters(first, tree);
        }
        rng_.shuffle(tree.clusters.data(), tree.clusters.size());
        std::stable_sort(tree.clusters.begin(), tree.clusters.end(),
                         [](const auto& a, const auto& b) { return a.size < b.size; });
    }

private:
    // The similarity of variables that determine each other is 1, up to rounding.
    static constexpr float perfect_similarity = 0.9999F;
    static constexpr float excluded = -std::numeric_limits<float>::infinity();

    using Vector = SimdVector<float, Baseline>;
    static constexpr std::size_t block_size = 4 * Vector::width;  // divides row_stride_

    struct Node {
        std::uint32_t size = 1;
        std::uint32_t left = 0;  // the children's indices in nodes_, unless `size` is 1
        std::uint32_t right = 0;
        std::uint32_t first = 0;    // in LinkageTree::variables
        bool is_redundant = false;  // it is perfectly linked to the rest of its parent
    };

    // Each observation of the variables is the difference of a pair of solutions, so that the
    // estimate needs no table of values. For bits, one fixed partner loses no information.
    void draw_pairs(const std::vector<const std::byte*>& sample) {
        const std::size_t size = sample.size();
        pairs_.resize(encoding_.is_binary() ? size : std::min(size * size, max_sample_size));
        for (std::size_t row = 0; row < pairs_.size(); ++row) {
            const std::size_t partner = encoding_.is_binary() ? 0 : rng_.draw_below(size);
            pairs_[row] = {sample[row % size], sample[partner]};
        }
        word_count_ = (pairs_.size() + 63) / 64;
    }

    // Sets distances_ for the window that starts at the variable `first`. A distance is the
    // absolute difference of an ordered variable; otherwise 1 if the values differ, or 0.
    void compute_distances(std::size_t first) {
        const std::size_t size = variables_.size();
        std::vector<Value> limits(size);
        for (std::size_t i = 0; i < size; ++i)
            limits[i] = encoding_.is_ordered(first + i) ? std::numeric_limits<Value>::max() : 1;
        std::vector<Value> values(encoding_.n());
        std::vector<Value> partner_values(encoding_.n());
        distances_.resize(pairs_.size() * size);
        for (std::size_t row = 0; row < pairs_.size(); ++row) {
            encoding_.unpack(pairs_[row].first, values.data());
            if (row == 0 || pairs_[row].second != pairs_[row - 1].second)
                encoding_.unpack(pairs_[row].second, partner_values.data());
            for (std::size_t i = 0; i < size; ++i) {
                const Value a = values[first + i];
                const Value b = partner_values[first + i];
                distances_[row * size + i] =
                    std::min(static_cast<Value>(a > b ? a - b : b - a), limits[i]);
            }
        }
    }

    // Sets a bit for each variable and pair: whether the distance exceeds the variable's mean. The
    // inner loops run over consecutive variables, so that they vectorise.
    void compute_indicators(std::size_t first) {
        compute_distances(first);
        const std::size_t size = variables_.size();
        const std::size_t row_count = pairs_.size();
        std::vector<std::uint32_t> sums(size);
        for (std::size_t row = 0; row < row_count; ++row) {
            for (std::size_t i = 0; i < size; ++i) sums[i] += distances_[row * size + i];
        }
        std::vector<Value> means(size);  // rounded down
        for (std::size_t i = 0; i < size; ++i)
            means[i] = static_cast<Value>(sums[i] / static_cast<std::uint32_t>(row_count));
        indicators_.assign(size * word_count_, 0);
        std::vector<std::uint16_t> chunks(size);  // the bits of up to 16 rows
        for (std::size_t row = 0; row < row_count; ++row) {
            const auto bit = static_cast<std::uint16_t>(1U << (row % 16));
            for (std::size_t i = 0; i < size; ++i)
                chunks[i] |= distances_[row * size + i] > means[i] ? bit : 0;
            if (row % 16 < 15 && row + 1 < row_count) continue;
            for (std::size_t i = 0; i < size; ++i) {
                indicators_[i * word_count_ + row / 64] |=
                    std::uint64_t{std::exchange(chunks[variables_[i] - first], 0)}
                    << (row % 64 / 16 * 16);
            }
        }
    }

    // The mutual information of two indicators over their joint entropy; 0 if both are constant.
    void compute_similarities() {
        const std::size_t size = variables_.size();
        // An odd number of cache lines spreads a column over all sets of the processor's cache.
        row_stride_ = round_up(size, block_size) | block_size;
        similarities_.resize(size * row_stride_);
        std::vector<std::size_t> one_counts(size);
        std::vector<double> entropies(size);
        dispatch([&, size, stride = row_stride_, total = pairs_.size(),
                  word_count = word_count_](auto /*isa*/) {
            const double* terms = entropy_terms_.data();
            const auto count_common_bits = [&](std::size_t i, std::size_t j) {
                const std::uint64_t* first = &indicators_[i * word_count];
                const std::uint64_t* second = &indicators_[j * word_count];
                std::size_t count = count_bits(*first & *second);
                for (std::size_t word = 1; word < word_count; ++word)
                    count += count_bits(first[word] & second[word]);
                return count;
            };
            for (std::size_t i = 0; i < size; ++i) {
                const std::size_t a = one_counts[i] = count_common_bits(i, i);
                entropies[i] = terms[total] - terms[a] - terms[total - a];
                similarities_[i * stride + i] = -1;
                for (std::size_t j = 0; j < i; ++j) {
                    const std::size_t both = count_common_bits(i, j);
                    const std::size_t b = one_counts[j];
                    const double joint = terms[total] - terms[both] - terms[a - both] -
                                         terms[b - both] - terms[total + both - a - b];
                    const double sum = entropies[i] + entropies[j];
                    similarities_[i * stride + j] = similarities_[j * stride + i] =
                        joint > 0 ? static_cast<float>(sum / joint - 1) : 0;
                }
            }
        });
    }

    // The first active column that has the maximum of `row`, or `preferred` if that ties with it.
    [[nodiscard]] std::uint32_t find_most_similar(const float* row, std::uint32_t preferred) const {
        const auto load_vector = [&](std::size_t i) {
            return Vector::load(row + i) + Vector::load(&column_offsets_[i]);
        };
        constexpr std::size_t width = Vector::width;
        Vector maxima = Vector::broadcast(excluded);
        for (std::size_t i = 0; i < row_stride_; i += block_size) {
            const Vector low = elementwise_max(load_vector(i), load_vector(i + width));
            const Vector high =
                elementwise_max(load_vector(i + 2 * width), load_vector(i + 3 * width));
            maxima = elementwise_max(maxima, elementwise_max(low, high));
        }
        const float maximum = reduce_max(maxima);
        if (maximum <= row[preferred]) return preferred;
        for (std::size_t i = 0;; i += width) {
            const auto mask = compare_greater_equal(load_vector(i), Vector::broadcast(maximum));
            if (mask != 0) return static_cast<std::uint32_t>(i + find_lowest_bit(mask));
        }
    }

    // The nearest-neighbour chain algorithm, in O(size²). A merged cluster reuses a child's row.
    void merge_clusters() {
        const std::size_t size = variables_.size();
        nodes_.assign(size, Node{});
        std::vector<std::uint32_t> active_rows(size);
        std::iota(active_rows.begin(), active_rows.end(), 0U);
        std::vector<std::uint32_t> row_nodes = active_rows;
        column_offsets_.assign(size, 0);
        column_offsets_.resize(row_stride_, excluded);
        std::vector<std::uint32_t> chain;
        while (active_rows.size() > 1) {
            if (chain.empty()) chain.push_back(active_rows[rng_.draw_below(active_rows.size())]);
            const std::uint32_t a = chain.back();
            float* row = &similarities_[a * row_stride_];
            const std::uint32_t previous = chain[chain.size() - (chain.size() > 1 ? 2 : 1)];
            const std::uint32_t b = find_most_similar(row, previous);
            if (b != previous) {
                chain.push_back(b);
                continue;
            }
            chain.resize(chain.size() - 2);
            Node& left = nodes_[row_nodes[a]];
            Node& right = nodes_[row_nodes[b]];
            left.is_redundant = right.is_redundant = row[b] > perfect_similarity;
            const Node parent{left.size + right.size, row_nodes[a], row_nodes[b]};
            const float share = static_cast<float>(right.size) / static_cast<float>(parent.size);
            active_rows.erase(std::lower_bound(active_rows.begin(), active_rows.end(), b));
            column_offsets_[b] = excluded;
            const float* other_row = &similarities_[b * row_stride_];
            // This form never rounds above both terms, which could put a cycle in the chain.
            for (std::size_t i = 0; i < size; ++i) row[i] += share * (other_row[i] - row[i]);
            row[a] = -1;
            for (const std::uint32_t other : active_rows)
                similarities_[other * row_stride_ + a] = row[other];
            row_nodes[a] = static_cast<std::uint32_t>(nodes_.size());
            nodes_.push_back(parent);
        }
    }

    // Orders the window's variables from the index `first` on, so that each node is a range.
    void append_clusters(std::size_t first, LinkageTree& tree) {
        nodes_.back().first = static_cast<std::uint32_t>(first);
        for (std::size_t i = nodes_.size(); i-- > 0;) {
            const Node& node = nodes_[i];
            if (node.size == 1) {
                tree.variables[node.first] = variables_[i];
            } else {
                nodes_[node.left].first = node.first;
                nodes_[node.right].first = node.first + nodes_[node.left].size;
            }
            if (!node.is_redundant && node.size < encoding_.n())
                tree.clusters.push_back({node.first, node.size});
        }
    }

    const Encoding& encoding_;
    Rng& rng_;
    const Context& context_;
    std::vector<double> entropy_terms_;  // count · log(count), by count
    std::vector<std::pair<const std::byte*, const std::byte*>> pairs_;
    std::vector<Value> distances_;  // a row per pair, and a column per variable of the window
    std::size_t word_count_ = 0;    // per variable in indicators_
    std::vector<Value> variables_;  // of the current window
    std::vector<std::uint64_t> indicators_;
    std::size_t row_stride_ = 0;  // of similarities_
    std::vector<float> similarities_;
    std::vector<float> column_offsets_;  // 0 for an active cluster, and otherwise `excluded`
    std::vector<Node> nodes_;            // the leaves in the order of variables_, then each merge
};

}  // namespace ela::detail::linkage
