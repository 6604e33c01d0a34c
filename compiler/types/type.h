#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace ksc::types {

// A type of the source language. Types are interned: a copy is a pointer, and equality is structural.
class Type {
 public:
  enum class Kind : std::uint8_t {
    kError,  // Stands for a type that could not be found, and silences follow-on errors.
    kInteger,
    kFloat,
    kBool,
    kString,
    kTuple,  // Also a record, which is a tuple with names.
    kTensor,
    kLam,
    kLinearMap,
    kOpaque,    // What a generated [suffwdpass f] leaves for its reverse pass. Its value is that of `element()`.
    kVariable,  // Only in the header of a generic `def`.
  };

  Type();  // The error type.
  static Type integer();
  static Type floating();
  static Type boolean();
  static Type string();
  static Type tuple(std::vector<Type> parts);
  static Type tensor(int rank, Type element);
  static Type lam(Type argument, Type result);
  static Type linear_map(Type argument, Type result);
  static Type opaque(Type contents);
  static Type record(std::string name, std::vector<std::string> fields, std::vector<Type> parts);
  static Type variable(std::string name);
  // A tensor whose rank is a variable, which stands for its index type.
  static Type tensor(std::string variable, Type element);
  // Integer for rank 1, else a tuple of Integers.
  static Type index(int rank);

  Kind kind() const;
  bool is(Kind kind) const { return this->kind() == kind; }
  std::span<const Type> parts() const;  // Tuple.
  int rank() const;                     // Tensor. It also marks a tangent record.
  Type element() const;                 // Tensor, Opaque.
  Type argument() const;                // Lam, LinearMap.
  Type result() const;                  // Lam, LinearMap.

  const std::string& name() const;  // Of a record or a variable, or of a tensor's rank. Otherwise empty.
  std::span<const std::string> fields() const;
  bool is_record() const { return !fields().empty(); }
  bool is_plain_tuple() const { return is(Kind::kTuple) && !is_record(); }
  // A record that no program has declared. It has the name of the one whose tangent it is.
  bool is_tangent_record() const { return is_record() && rank() > 0; }
  Type with_parts(std::vector<Type> parts) const;

  bool holds(Kind kind) const;  // Whether it is of that kind, or has a part that is.
  Type tangent() const;
  Type shape() const;
  std::string to_string() const;  // As a program spells it. A very long one is cut short with "...".
  // How many types it is written with, itself included. Sharing makes this exponential in a program's size, so it
  // saturates.
  std::uint32_t weight() const;

  friend bool operator==(Type, Type) = default;

 private:
  friend struct std::hash<Type>;
  struct Node;
  static Type intern(Kind kind, int rank, std::vector<Type> parts, std::vector<std::string> names = {});
  template <Kind Leaf>
  static Type leaf();
  explicit Type(const Node* node) : node_(node) {}
  const Node* node_;
};

// Whether they differ only where one has a record and the other a tuple of its fields, as tangents may.
bool is_same_tangent(Type a, Type b);
// With a tuple for each tangent record, which is how a program spells one.
Type as_spelled(Type type);

}  // namespace ksc::types

template <>
struct std::hash<ksc::types::Type> {
  std::size_t operator()(ksc::types::Type type) const noexcept { return std::hash<const void*>()(type.node_); }
};
