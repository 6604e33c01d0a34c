// The graph that a traced function builds in place of tangents, and the entries of the matrices that it describes.
#pragma once

#include <algorithm>
#include <vector>

#include "ks/detail/boxes.h"
#include "ks/detail/record.h"

namespace ks::detail {

struct Node {
  enum class Kind : unsigned char { kInput, kSum, kProduct };

  Record left;
  Record right;
  Int input : 48;
  Kind kind : 8;
  mutable Int number = -1;  // Its place in the graph that is being read.
};

inline constexpr const char* kInPattern = "a sparsity pattern";

inline Record join_nodes(const Record& a, const Record& b) {
  if (&a.fields<Node>() == &b.fields<Node>()) return a;
  return Record::summable(Node{a, b, 0, Node::Kind::kSum}, join_nodes, kInPattern);
}

inline Record input_node(Int position) {
  return Record::summable(Node{{}, {}, position, Node::Kind::kInput}, join_nodes, kInPattern);
}

inline Record interact(const Record& a, const Record& b) {
  return is_empty(a) || is_empty(b) ? a + b
                                    : Record::summable(Node{a, b, 0, Node::Kind::kProduct}, join_nodes, kInPattern);
}

// The nodes that some outputs reach, each after its operands.
class Graph {
 public:
  using Inputs = std::vector<Int>;

  Graph() = default;
  Graph(const Graph&) = delete;
  ~Graph() {
    for (const Vertex& vertex : vertices_) vertex.node->number = -1;
  }

  // Gives its number, or -1 for the zero node.
  Int add(const Record& output) {
    if (is_empty(output)) return -1;
    for (std::vector pending = {&output.fields<Node>()}; !pending.empty();) {
      const Node* node = pending.back();
      const std::size_t waiting = pending.size();
      for (const Record* operand : {&node->left, &node->right}) {
        if (node->kind != Node::Kind::kInput && operand->fields<Node>().number < 0)
          pending.push_back(&operand->fields<Node>());
      }
      if (pending.size() > waiting) continue;
      pending.pop_back();
      if (node->number < 0) append(*node);
    }
    return output.fields<Node>().number;
  }

  // Those that it depends on, in order.
  void find_inputs(Int root, Inputs& inputs) {
    inputs.clear();
    ++searches_;
    for (pending_.assign(root < 0 ? 0 : 1, root); !pending_.empty();) {
      Vertex& vertex = vertices_[static_cast<std::size_t>(pending_.back())];
      pending_.pop_back();
      if (vertex.search == searches_) continue;
      vertex.search = searches_;
      inputs.insert(inputs.end(), listed_.begin() + vertex.first, listed_.begin() + vertex.end);
      if (vertex.first == vertex.end)
        pending_.insert(pending_.end(), {number(vertex.node->left), number(vertex.node->right)});
    }
    sort_distinct(inputs);
  }

  template <class Visit>
  void for_each_product(const Visit& visit) const {
    for (const Vertex& vertex : vertices_) {
      if (vertex.node->kind == Node::Kind::kProduct) visit(number(vertex.node->left), number(vertex.node->right));
    }
  }

  static void sort_distinct(Inputs& inputs) {
    std::sort(inputs.begin(), inputs.end());
    inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
  }

 private:
  // A node with few inputs lists them, so that a long chain of such nodes is not searched again for each output.
  // Lists for all would be quadratic in the length of a sum.
  static constexpr Int kMostListed = 64;

  struct Vertex {
    const Node* node;
    Int first = 0;
    Int end = 0;
    Int search = 0;
  };

  static Int number(const Record& node) { return node.fields<Node>().number; }

  void append(const Node& node) {
    Vertex vertex{&node};
    merged_.assign(node.kind == Node::Kind::kInput ? 1 : 0, node.input);
    if (node.kind != Node::Kind::kInput) {
      const Vertex& a = vertices_[static_cast<std::size_t>(number(node.left))];
      const Vertex& b = vertices_[static_cast<std::size_t>(number(node.right))];
      const auto list = listed_.begin();
      if (a.first < a.end && b.first < b.end)
        std::set_union(list + a.first, list + a.end, list + b.first, list + b.end, std::back_inserter(merged_));
      for (const Vertex* same : {&a, &b}) {
        if (same->end - same->first == std::ssize(merged_)) vertex = {&node, same->first, same->end};
      }
    }
    if (vertex.first == vertex.end && std::ssize(merged_) <= kMostListed) {
      vertex = {&node, std::ssize(listed_), std::ssize(listed_) + std::ssize(merged_)};
      listed_.insert(listed_.end(), merged_.begin(), merged_.end());
    }
    node.number = std::ssize(vertices_);
    vertices_.push_back(vertex);
  }

  std::vector<Vertex> vertices_;
  Inputs listed_;
  Inputs merged_;
  std::vector<Int> pending_;
  Int searches_ = 0;
};

template <class Indices>
struct Entries {
  Indices rows;
  Indices columns;
};

template <class Indices>
Entries<Indices> list_entries(const std::vector<Graph::Inputs>& rows, const char* where) {
  Int count = 0;
  for (const Graph::Inputs& row : rows) count += std::ssize(row);
  Entries<Indices> entries{allocate_as<Indices>({count}, where), allocate_as<Indices>({count}, where)};
  Int* row_of = entries.rows.write();
  Int* column_of = entries.columns.write();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    row_of = std::fill_n(row_of, rows[i].size(), static_cast<Int>(i));
    column_of = std::copy(rows[i].begin(), rows[i].end(), column_of);
  }
  return entries;
}

template <class Indices, class Nodes>
Entries<Indices> jacobian_entries(const Nodes& outputs, const char* where) {
  Graph graph;
  std::vector<Graph::Inputs> rows(static_cast<std::size_t>(outputs.size[0]));
  for (std::size_t i = 0; i < rows.size(); ++i) graph.find_inputs(graph.add(outputs.at(static_cast<Int>(i))), rows[i]);
  return list_entries<Indices>(rows, where);
}

template <class Indices, class Nodes>
Entries<Indices> hessian_entries(const Nodes& outputs, const char* where) {
  Graph graph;
  graph.add(outputs.at(0));
  std::vector<Graph::Inputs> rows;
  const auto connect = [&](const Graph::Inputs& firsts, const Graph::Inputs& seconds) {
    rows.resize(std::max(rows.size(), static_cast<std::size_t>(firsts.back()) + 1));
    for (const Int first : firsts) {
      Graph::Inputs& row = rows[static_cast<std::size_t>(first)];
      // Repeats go before the row grows, and it then gets room enough for that to happen seldom.
      if (row.size() + seconds.size() > row.capacity()) {
        Graph::sort_distinct(row);
        row.reserve(2 * (row.size() + seconds.size()));
      }
      row.insert(row.end(), seconds.begin(), seconds.end());
    }
  };
  Graph::Inputs left;
  Graph::Inputs right;
  graph.for_each_product([&](Int a, Int b) {
    graph.find_inputs(a, left);
    graph.find_inputs(b, right);
    connect(left, right);
    if (a != b) connect(right, left);
  });
  for (Graph::Inputs& row : rows) Graph::sort_distinct(row);
  return list_entries<Indices>(rows, where);
}

}  // namespace ks::detail
