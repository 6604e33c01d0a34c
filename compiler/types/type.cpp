#include "types/type.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_set>
#include <utility>

namespace ksc::types {
namespace {

constexpr std::size_t kLongestSpelling = 1000;

constexpr unsigned bit(Type::Kind kind) { return 1U << static_cast<unsigned>(kind); }

std::vector<Type> map_parts(std::span<const Type> parts, Type (Type::*function)() const) {
  std::vector<Type> results;
  results.reserve(parts.size());
  for (const Type part : parts) results.push_back((part.*function)());
  return results;
}

Type find_tangent(Type type) {
  switch (type.kind()) {
    case Type::Kind::kError:
    case Type::Kind::kVariable:
    case Type::Kind::kFloat: return type;
    case Type::Kind::kInteger:
    case Type::Kind::kBool:
    case Type::Kind::kString:
    case Type::Kind::kLam:
    case Type::Kind::kLinearMap: return Type::tuple({});
    case Type::Kind::kTuple:
    case Type::Kind::kTensor:
    case Type::Kind::kOpaque: return type.with_parts(map_parts(type.parts(), &Type::tangent));
  }
  return {};
}

Type find_shape(Type type) {
  if (!type.holds(Type::Kind::kTensor)) return Type::tuple({});
  if (type.is(Type::Kind::kTuple)) return Type::tuple(map_parts(type.parts(), &Type::shape));
  if (type.is(Type::Kind::kOpaque)) return type.element().shape();
  if (!type.is(Type::Kind::kTensor)) return Type::tuple({});
  if (!type.element().holds(Type::Kind::kTensor)) return Type::index(type.rank());
  return Type::tensor(type.rank(), type.element().shape());
}

std::string head_of(Type type) {
  switch (type.kind()) {
    case Type::Kind::kError: return "?";
    case Type::Kind::kInteger: return "Integer";
    case Type::Kind::kFloat: return "Float";
    case Type::Kind::kBool: return "Bool";
    case Type::Kind::kString: return "String";
    case Type::Kind::kVariable: return type.name();
    case Type::Kind::kTuple: return type.is_tangent_record() ? "(Record" : type.is_record() ? type.name() : "(Tuple";
    case Type::Kind::kTensor:
      if (!type.name().empty()) return "(Tensor " + type.name();
      return type.rank() == 1 ? "(Vec" : "(Tensor " + std::to_string(type.rank());
    case Type::Kind::kLam: return "(Lam";
    case Type::Kind::kLinearMap: return "(LM";
    case Type::Kind::kOpaque: return "(Record";
  }
  return {};
}

void spell(Type type, std::string& text) {
  const std::string head = head_of(type);
  text += head;
  if (!head.starts_with('(')) return;
  for (std::size_t k = 0; const Type part : type.parts()) {
    if (text.size() > kLongestSpelling) {
      text += " ...";
      break;
    }
    text += type.is_record() ? " (" + type.fields()[k++] + " : " : " ";
    spell(part, text);
    if (type.is_record()) text += ')';
  }
  text += ')';
}

}  // namespace

struct Type::Node {
  Node(Kind kind, int rank, std::vector<Type> parts, std::vector<std::string> names)
      : kind(kind), rank(rank), parts(std::move(parts)), names(std::move(names)) {
    if (kind == Kind::kTensor && rank == 0) held |= bit(Kind::kVariable);
    for (const Type part : this->parts) {
      held |= part.node_->held;
      weight = static_cast<std::uint32_t>(std::min<std::uint64_t>(std::uint64_t{weight} + part.weight(), UINT32_MAX));
    }
  }

  bool operator==(const Node& other) const {
    return kind == other.kind && rank == other.rank && parts == other.parts && names == other.names;
  }

  struct Hash {
    std::size_t operator()(const Node& node) const {
      std::size_t hash = bit(node.kind) + 1024 * static_cast<std::size_t>(node.rank);
      for (const Type part : node.parts) hash = hash * 1000003 + std::hash<Type>()(part);
      return node.names.empty() ? hash : hash ^ std::hash<std::string>()(node.names.front());
    }
  };

  Kind kind;
  int rank;
  std::vector<Type> parts;
  std::vector<std::string> names;  // Its own, and then those of its fields.
  unsigned held = bit(kind);
  std::uint32_t weight = 1;
  // Found on first use.
  mutable std::atomic<const Node*> tangent = nullptr;
  mutable std::atomic<const Node*> shape = nullptr;
};

Type Type::intern(Kind kind, int rank, std::vector<Type> parts, std::vector<std::string> names) {
  static std::mutex mutex;
  static auto& nodes = *new std::unordered_set<Node, Node::Hash>;  // Never freed, so that exit is quick.
  const std::lock_guard lock(mutex);
  return Type(&*nodes.emplace(kind, rank, std::move(parts), std::move(names)).first);
}

template <Type::Kind Leaf>
Type Type::leaf() {
  static const Type type = intern(Leaf, 0, {});
  return type;
}

Type::Type() : Type(leaf<Kind::kError>()) {}
Type Type::integer() { return leaf<Kind::kInteger>(); }
Type Type::floating() { return leaf<Kind::kFloat>(); }
Type Type::boolean() { return leaf<Kind::kBool>(); }
Type Type::string() { return leaf<Kind::kString>(); }
Type Type::tuple(std::vector<Type> parts) { return intern(Kind::kTuple, 0, std::move(parts)); }
Type Type::tensor(int rank, Type element) { return intern(Kind::kTensor, rank, {element}); }
Type Type::lam(Type argument, Type result) { return intern(Kind::kLam, 0, {argument, result}); }
Type Type::linear_map(Type argument, Type result) { return intern(Kind::kLinearMap, 0, {argument, result}); }
Type Type::opaque(Type contents) { return intern(Kind::kOpaque, 0, {contents}); }
Type Type::record(std::string name, std::vector<std::string> fields, std::vector<Type> parts) {
  fields.insert(fields.begin(), std::move(name));
  return intern(Kind::kTuple, 0, std::move(parts), std::move(fields));
}
Type Type::variable(std::string name) { return intern(Kind::kVariable, 0, {}, {std::move(name)}); }
Type Type::tensor(std::string variable, Type element) {
  return intern(Kind::kTensor, 0, {element}, {std::move(variable)});
}
Type Type::with_parts(std::vector<Type> parts) const { return intern(kind(), rank(), std::move(parts), node_->names); }
Type Type::index(int rank) { return rank == 1 ? integer() : tuple(std::vector<Type>(rank, integer())); }

Type::Kind Type::kind() const { return node_->kind; }
std::span<const Type> Type::parts() const { return node_->parts; }
int Type::rank() const { return node_->rank; }
Type Type::element() const { return node_->parts.front(); }
Type Type::argument() const { return node_->parts.front(); }
Type Type::result() const { return node_->parts.back(); }
const std::string& Type::name() const {
  static const std::string kNone;
  return node_->names.empty() ? kNone : node_->names.front();
}
std::span<const std::string> Type::fields() const {
  return std::span(node_->names).subspan(node_->names.empty() ? 0 : 1);
}
bool Type::holds(Kind kind) const { return (node_->held & bit(kind)) != 0; }
std::uint32_t Type::weight() const { return node_->weight; }

Type Type::tangent() const {
  if (node_->tangent != nullptr) return Type(node_->tangent);
  Type found = find_tangent(*this);
  if (is_record() && found != *this) found = intern(Kind::kTuple, 1, found.node_->parts, node_->names);
  node_->tangent = found.node_;
  return found;
}

Type Type::shape() const {
  if (node_->shape == nullptr) node_->shape = find_shape(*this).node_;
  return Type(node_->shape);
}

std::string Type::to_string() const {
  std::string text;
  spell(*this, text);
  return text;
}

bool is_same_tangent(Type a, Type b) {
  if (a == b) return true;
  const bool are_alike = a.is(Type::Kind::kTuple) ? !a.is_record() || !b.is_record() : a.rank() == b.rank();
  return a.kind() == b.kind() && are_alike && std::ranges::equal(a.parts(), b.parts(), is_same_tangent);
}

Type as_spelled(Type type) {
  if (!type.holds(Type::Kind::kTuple) || (type.is_record() && !type.is_tangent_record())) return type;
  std::vector<Type> parts;
  for (const Type part : type.parts()) parts.push_back(as_spelled(part));
  return type.is_record() ? Type::tuple(std::move(parts)) : type.with_parts(std::move(parts));
}

}  // namespace ksc::types
