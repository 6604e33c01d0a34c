// The values of a running program. They are immutable, so a copy shares whatever is on the heap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "support/error.h"

namespace ksc::interp {

struct Instruction;
class Tape;

class Datum {
 public:
  // A Float of the language is a kFloat, a kTracked or a kMissing. Kinds from kString on live on the heap.
  enum class Kind : std::uint8_t {
    kUnit,
    kFloat,
    kInteger,
    kBool,
    kString,
    kTuple,
    kTensor,
    kClosure,
    kTracked,
    kMissing
  };

  Datum() = default;  // The empty tuple.
  static Datum floating(double number) { return {Kind::kFloat, {.number = number}}; }
  static Datum integer(std::int64_t number) { return {Kind::kInteger, {.integer = number}}; }
  static Datum boolean(bool truth) { return {Kind::kBool, {.integer = truth}}; }
  static Datum tuple(std::vector<Datum> parts);
  static Datum pair(Datum first, Datum second);
  static Datum tensor(std::vector<std::int64_t> sizes, std::vector<Datum> elements);
  static Datum vec(std::vector<Datum> elements);
  template <class T>
  static Datum make(T contents) {
    return {T::kKind, {.shared = new Box<T>(std::move(contents))}};
  }

  Datum(const Datum& other) : kind_(other.kind_), payload_(other.payload_) {
    if (on_heap()) ++payload_.shared->owners;
  }
  Datum(Datum&& other) noexcept : kind_(std::exchange(other.kind_, Kind::kUnit)), payload_(other.payload_) {}
  Datum& operator=(Datum other) noexcept {
    std::swap(kind_, other.kind_);
    std::swap(payload_, other.payload_);
    return *this;
  }
  ~Datum() {
    if (on_heap()) release(payload_.shared);
  }

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool is_shared() const { return on_heap() && payload_.shared->owners > 1; }
  bool is_float() const { return is(Kind::kFloat) || is(Kind::kTracked) || is(Kind::kMissing); }

  // Of any Float, without its derivatives. Throws the error of a missing one.
  double number() const { return is(Kind::kFloat) ? payload_.number : number_on_heap(); }
  std::int64_t integer() const { return payload_.integer; }
  bool boolean() const { return payload_.integer != 0; }
  // The parts of a tuple, or the elements of a tensor in row-major order. Anything else has none.
  std::span<const Datum> items() const;
  const Datum& operator[](std::size_t position) const { return items()[position]; }
  const std::vector<std::int64_t>& sizes() const;
  // A tuple or tensor like this one, with other items.
  Datum with_items(std::vector<Datum> items) const;
  // A tensor like this one but for one element. See Note [Versions].
  Datum with_element(std::size_t position, Datum element) const;
  template <class T>
  const T& as() const {
    return static_cast<const Box<T>*>(payload_.shared)->contents;
  }

 private:
  struct Shared {
    virtual ~Shared() = default;
    std::size_t owners = 1;
  };
  template <class T>
  struct Box final : Shared {
    explicit Box(T value) : contents(std::move(value)) {}
    T contents;
  };
  union Payload {
    std::int64_t integer;
    double number;
    Shared* shared;
  };

  Datum(Kind kind, Payload payload) : kind_(kind), payload_(payload) {}
  bool on_heap() const { return kind_ >= Kind::kString; }
  double number_on_heap() const;
  static void release(Shared* shared);

  Kind kind_ = Kind::kUnit;
  Payload payload_ = {};
};

using Sizes = std::vector<std::int64_t>;

struct String {
  static constexpr auto kKind = Datum::Kind::kString;
  std::string text;
};

struct Tuple {
  static constexpr auto kKind = Datum::Kind::kTuple;
  std::vector<Datum> parts;
};

// Note [Versions]
//
// A tensor that is updated hands its elements to the new version, and keeps only how it differs. If it is read again
// after all, it makes them anew. So a span of a tensor's items lasts only until the program next runs.
struct Tensor {
  static constexpr auto kKind = Datum::Kind::kTensor;
  struct Difference {
    Datum newer;
    std::size_t position;
    Datum element;

    ~Difference();
  };

  Sizes sizes;
  mutable std::vector<Datum> elements;
  mutable std::unique_ptr<Difference> difference{};
  std::size_t handovers = 0;  // Since the elements were last copied.

  void restore() const;
};

// A lambda never outlives the call that made it, so it reads that call's variables where they are.
struct Closure {
  static constexpr auto kKind = Datum::Kind::kClosure;
  const Instruction* code;
  std::size_t variables;  // Where they start on the machine's stack.
};

// One running derivative. An inner one is deeper than any that its argument depends on, which keeps them apart.
struct Level {
  int depth = 0;         // 0 for a constant.
  Tape* tape = nullptr;  // Null in forward mode.
};

// A Float that depends on the argument of a running derivative. Its parts belong to shallower levels.
struct Tracked {
  static constexpr auto kKind = Datum::Kind::kTracked;
  Level level;
  Datum primal;
  Datum tangent;           // Forward mode.
  std::uint32_t node = 0;  // Reverse mode: its place on the tape.
};

// A Float from an external function. It spreads through arithmetic, and is an error only once it is looked at.
struct Missing {
  static constexpr auto kKind = Datum::Kind::kMissing;
  UserError error;
};

inline std::span<const Datum> Datum::items() const {
  if (is(Kind::kTuple)) return as<Tuple>().parts;
  if (!is(Kind::kTensor)) return {};
  if (as<Tensor>().difference) as<Tensor>().restore();
  return as<Tensor>().elements;
}

inline const Sizes& Datum::sizes() const { return as<Tensor>().sizes; }

inline Level level_of(const Datum& x) { return x.is(Datum::Kind::kTracked) ? x.as<Tracked>().level : Level(); }

// x as the levels outside this one see it.
inline const Datum& primal_at(Level level, const Datum& x) {
  return level_of(x).depth == level.depth ? x.as<Tracked>().primal : x;
}

// The tuple or tensor whose item k is `item_at(k)`.
template <class ItemAt>
Datum rebuild(const Datum& like, const ItemAt& item_at) {
  const std::size_t count = like.items().size();
  std::vector<Datum> items;
  items.reserve(count);
  for (std::size_t k = 0; k < count; ++k) items.push_back(item_at(k));
  return like.with_items(std::move(items));
}

// Replaces everything that is not a tuple with parts or a tensor.
template <class Replace>
Datum map_leaves(const Datum& datum, const Replace& replace) {
  if (!datum.is(Datum::Kind::kTuple) && !datum.is(Datum::Kind::kTensor)) return replace(datum);
  return rebuild(datum, [&](std::size_t k) { return map_leaves(datum[k], replace); });
}

template <class Replace>
Datum map_floats(const Datum& datum, const Replace& replace) {
  return map_leaves(datum, [&](const Datum& leaf) { return leaf.is_float() ? replace(leaf) : leaf; });
}

}  // namespace ksc::interp
