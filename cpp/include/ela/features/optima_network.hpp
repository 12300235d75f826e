// The Pareto local optima network of an enumerated space. Its nodes are the solutions with no
// dominating neighbour, numbered in the order of their indices. An edge joins two nodes if either
// is a neighbour of the other. The compressed network merges connected nodes of equal rank.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/features/enumerated_landscape/connected_components.hpp"
#include "ela/features/enumerated_landscape/neighbour_indices.hpp"

namespace ela::detail {

inline constexpr std::size_t max_network_edges = std::size_t{1} << 25;

struct Edge {
    std::uint32_t source;
    std::uint32_t target;
};
using Edges = Buffer<Edge>;

// Calls visit(item) for each of `items`, and checks for an interrupt between blocks.
template <class Items, class Visit>
void for_each_interruptibly(Items& items, const Context& context, const Visit& visit) {
    parallel_for_blocks(context.to_serial(), items.size(), 1 << 18,
                        [&](std::size_t first, std::size_t last, std::size_t /*thread*/) {
                            std::for_each(items.data() + first, items.data() + last, visit);
                        });
}

// A stable counting sort.
inline Edges sort_by_source(const Edges& edges, std::size_t node_count, const Context& context) {
    std::vector<std::uint32_t> offsets(node_count + 1);
    for_each_interruptibly(edges, context, [&](Edge edge) { ++offsets[edge.source + 1]; });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    Edges sorted(edges.size());
    for_each_interruptibly(edges, context,
                           [&](Edge edge) { sorted[offsets[edge.source]++] = edge; });
    return sorted;
}

// Sorts `edges` by source, and merges the equal ones. Returns how many were merged into each.
inline std::vector<std::uint32_t> merge_parallel_edges(Edges& edges, std::size_t node_count,
                                                       const Context& context) {
    const Edges sorted = sort_by_source(edges, node_count, context);
    std::vector<std::uint32_t> weights(edges.size());
    struct LastEdge {
        std::uint32_t source = UINT32_MAX;
        std::uint32_t index = 0;
    };
    std::vector<LastEdge> last_edges(node_count);  // by target
    std::uint32_t count = 0;
    for_each_interruptibly(sorted, context, [&](Edge edge) {
        LastEdge& last = last_edges[edge.target];
        if (last.source != edge.source) {
            last = {edge.source, count};
            edges[count++] = edge;
        }
        ++weights[last.index];
    });
    edges.resize(count);
    weights.resize(count);
    return weights;
}

// The edges between `nodes`, each with source < target and sorted by source, or nothing if there
// are more than max_network_edges.
inline std::optional<Edges> find_edges(const Space& space, const SolutionIndices& nodes,
                                       const Context& context) {
    struct LimitReached : std::exception {};
    // A space that is not regular can list an edge from both ends.
    const std::size_t max_count = max_network_edges * (space.is_regular() ? 1 : 2);
    const RankedBitmap positions(nodes, static_cast<std::size_t>(space.size()));
    Edges edges;
    std::size_t count = 0;
    try {
        for_each_edge(space, nodes, context, [&](std::size_t node, std::uint32_t neighbour) {
            if (count == edges.size()) {
                if (count > max_count) throw LimitReached{};
                edges.resize(std::min(std::max(2 * count, 8 * nodes.size()), max_count + 1));
            }
            // No branch on membership, which is unpredictable.
            edges[count] = {neighbour, static_cast<std::uint32_t>(node)};
            count += std::size_t{positions.contains(neighbour)} & (neighbour != nodes[node]);
        });
    } catch (const LimitReached&) {
        return std::nullopt;
    }
    if (count > max_count) return std::nullopt;
    edges.resize(count);
    for_each_interruptibly(edges, context, [&](Edge& edge) {
        const std::uint32_t other = positions[edge.source];
        edge = {std::min(other, edge.target), std::max(other, edge.target)};
    });
    if (space.is_regular()) return sort_by_source(edges, nodes.size(), context);
    merge_parallel_edges(edges, nodes.size(), context);
    if (edges.size() > max_network_edges) return std::nullopt;
    return edges;
}

struct OptimaNetwork {
    SolutionIndices nodes;
    std::vector<std::uint32_t> ranks;  // by node; 0 only for a Pareto optimum
    Edges edges;                       // as find_edges returns them
    Partition components;
    Partition compressed_nodes;
    Edges compressed_edges;                         // each leads from the higher rank to the lower
    std::vector<std::uint32_t> compressed_weights;  // the edges that each of them merges

    std::size_t sink_count = 0;      // compressed nodes without an outgoing edge
    std::size_t reaching_count = 0;  // nodes whose component has a Pareto optimum
    std::uint64_t distance_sum = 0;  // from those nodes to their nearest Pareto optimum

    OptimaNetwork(SolutionIndices indices, std::vector<std::uint32_t> node_ranks,
                  Edges sorted_edges, const Context& context)
        : nodes(std::move(indices)), ranks(std::move(node_ranks)), edges(std::move(sorted_edges)) {
        find_partitions(context);
        compress_edges(context);
        measure_distances(context);
    }

    template <class Count>
    [[nodiscard]] double to_node_fraction(Count count) const {
        return static_cast<double>(count) / static_cast<double>(nodes.size());
    }

private:
    void find_partitions(const Context& context) {
        DisjointSets connected(nodes.size());
        DisjointSets merged(nodes.size());
        for_each_interruptibly(edges, context, [&](Edge edge) {
            connected.merge_sets(edge.source, edge.target);
            if (ranks[edge.source] == ranks[edge.target])
                merged.merge_sets(edge.source, edge.target);
        });
        components = std::move(connected).to_partition();
        compressed_nodes = std::move(merged).to_partition();
    }

    void compress_edges(const Context& context) {
        const std::vector<std::uint32_t>& labels = compressed_nodes.labels;
        Edges directed(edges.size());
        std::size_t count = 0;
        for_each_interruptibly(edges, context, [&](Edge edge) {
            const std::uint32_t ends[] = {labels[edge.source], labels[edge.target]};
            const std::size_t source_end = ranks[edge.target] > ranks[edge.source] ? 1 : 0;
            directed[count] = {ends[source_end], ends[1 - source_end]};
            count += ends[0] != ends[1] ? 1 : 0;
        });
        directed.resize(count);
        compressed_weights = merge_parallel_edges(directed, compressed_nodes.sizes.size(), context);
        sink_count = compressed_nodes.sizes.size();
        for (std::size_t i = 0; i < directed.size(); ++i)
            sink_count -= i == 0 || directed[i].source != directed[i - 1].source ? 1 : 0;
        compressed_edges = std::move(directed);
    }

    // A breadth-first search from all Pareto optima.
    void measure_distances(const Context& context) {
        // The neighbours of node i are those from offsets[i] up to offsets[i + 1].
        std::vector<std::uint32_t> offsets(nodes.size() + 2);
        for_each_interruptibly(edges, context, [&](Edge edge) {
            ++offsets[edge.source + 2];
            ++offsets[edge.target + 2];
        });
        std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
        Buffer<std::uint32_t> neighbours(2 * edges.size());
        for_each_interruptibly(edges, context, [&](Edge edge) {
            neighbours[offsets[edge.source + 1]++] = edge.target;
            neighbours[offsets[edge.target + 1]++] = edge.source;
        });
        std::vector<std::uint8_t> is_unvisited(nodes.size(), 1);
        Buffer<std::uint32_t> queue(nodes.size() + 1);
        std::size_t count = 0;
        const auto enqueue = [&](std::uint32_t node) {
            queue[count] = node;
            count += std::exchange(is_unvisited[node], 0);
        };
        for (std::uint32_t node = 0; node < nodes.size(); ++node) {
            if (ranks[node] == 0) enqueue(node);
        }
        for (std::size_t next = 0, distance = 0; next < count; ++distance) {
            distance_sum += distance * (count - next);
            for (const std::size_t level_end = count; next < level_end; ++next) {
                if (next % 4096 == 0) context.check_interrupt();
                if (next + 16 < count) {
                    __builtin_prefetch(&offsets[queue[next + 16]]);
                    __builtin_prefetch(neighbours.data() + offsets[queue[next + 8]]);
                }
                const std::uint32_t node = queue[next];
                std::for_each(neighbours.data() + offsets[node],
                              neighbours.data() + offsets[node + 1], enqueue);
            }
        }
        reaching_count = count;
    }
};

}  // namespace ela::detail
