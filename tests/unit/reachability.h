#pragma once

#include <span>
#include <vector>

#include "base/containers/digraph.h"

namespace inlinegrind {

/// Whether one or more edges lead from the first vertex to the second, by Warshall's algorithm.
inline std::vector<std::vector<bool>> reachability(size_t vertices, std::span<const Edge> edges) {
  std::vector reaches(vertices, std::vector<bool>(vertices));
  for (const Edge& edge : edges) reaches[edge.from][edge.to] = true;
  for (size_t via = 0; via < vertices; ++via) {
    for (std::vector<bool>& from : reaches) {
      for (size_t to = 0; from[via] && to < vertices; ++to) from[to] = from[to] || reaches[via][to];
    }
  }
  return reaches;
}

}  // namespace inlinegrind
