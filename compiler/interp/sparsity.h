// Sparsity patterns, read off a tape whose first nodes are the inputs.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "interp/tape.h"

namespace ksc::interp {

class Sparsity {
 public:
  explicit Sparsity(const Tape& tape) : tape_(tape), visits_(tape.nodes_.size()) {}

  // Each gives the rows and the columns of the entries.
  Datum of_jacobian(const Datum& outputs);
  Datum of_hessian(const Datum& output);

 private:
  using Nodes = std::vector<std::uint32_t>;

  Nodes reach(Nodes pending);
  Nodes inputs_of(Nodes roots);
  void connect(const Nodes& first, const Nodes& second);
  Datum entries() const;

  const Tape& tape_;
  std::vector<std::size_t> visits_;  // For each node, the last search that met it.
  std::size_t searches_ = 0;
  std::set<std::pair<std::uint32_t, std::uint32_t>> entries_;
};

}  // namespace ksc::interp
