#include "interp/algebra.h"

#include <algorithm>

#include "interp/float_operations.h"
#include "interp/indexing.h"
#include "interp/integer_operations.h"

namespace ksc::interp {
namespace {

using types::Type;
using Kind = Datum::Kind;

template <class Combine>
Datum zip_leaves(const Datum& a, const Datum& b, const Combine& combine) {
  if (a.is(Kind::kTensor)) {
    check_same_sizes(a, b);
  } else if (!a.is(Kind::kTuple)) {
    return combine(a, b);
  }
  return rebuild(a, [&](std::size_t k) { return zip_leaves(a[k], b[k], combine); });
}

Datum as_float(const Context& context, const Datum& integer) {
  return Datum::floating(context.to_float(integer.integer()));
}

void add_products(Context& context, const Datum& a, const Datum& b, Datum& total) {
  if (a.is_float()) {
    total = compute(context, kAccumulate, total, compute(context, kMul, a, b));
  } else if (a.is(Kind::kInteger) && b.is(Kind::kInteger)) {
    add_products(context, as_float(context, a), as_float(context, b), total);
  } else if (a.is(Kind::kTensor)) {
    check_same_sizes(a, b);
  }
  for (std::size_t k = 0; k < a.items().size(); ++k) add_products(context, a[k], b[k], total);
}

}  // namespace

Datum dummy(Type type) {
  switch (type.kind()) {
    case Type::Kind::kInteger: return Datum::integer(0);
    case Type::Kind::kFloat: return Datum::floating(0);
    case Type::Kind::kBool: return Datum::boolean(false);
    case Type::Kind::kString: return Datum::make(String());
    case Type::Kind::kTensor: return Datum::tensor(Sizes(type.rank()), {});
    case Type::Kind::kOpaque: return dummy(type.element());
    case Type::Kind::kTuple: {
      std::vector<Datum> parts;
      for (const Type part : type.parts()) parts.push_back(dummy(part));
      return Datum::tuple(std::move(parts));
    }
    case Type::Kind::kError:
    case Type::Kind::kLam:
    case Type::Kind::kVariable:
    case Type::Kind::kLinearMap: break;
  }
  throw InternalError("a dummy of a type that has no data");
}

Datum zero_like(const Datum& x) {
  return map_leaves(x, [](const Datum& leaf) {
    if (leaf.is(Kind::kInteger)) return Datum::integer(0);
    if (leaf.is(Kind::kBool)) return Datum::boolean(false);
    if (leaf.is(Kind::kString)) return Datum::make(String());
    return zero_tangent(leaf);
  });
}

Datum zero_tangent(const Datum& x) {
  return map_leaves(x, [](const Datum& leaf) { return leaf.is_float() ? Datum::floating(0) : Datum(); });
}

Datum zero_with_sizes_of(Type type, const Datum& pattern) {
  if (!type.holds(Type::Kind::kTensor)) return dummy(type);
  return rebuild(pattern, [&](std::size_t k) {
    return zero_with_sizes_of(type.is(Type::Kind::kTuple) ? type.parts()[k] : type.element(), pattern[k]);
  });
}

Datum shape(Type type, const Datum& x) {
  if (!type.holds(Type::Kind::kTensor)) return {};
  if (type.is(Type::Kind::kOpaque)) return shape(type.element(), x);
  if (type.is(Type::Kind::kTuple)) return rebuild(x, [&](std::size_t k) { return shape(type.parts()[k], x[k]); });
  if (!type.element().holds(Type::Kind::kTensor)) return from_sizes(x.sizes());
  return rebuild(x, [&](std::size_t k) { return shape(type.element(), x[k]); });
}

Datum without_derivatives(const Datum& x) {
  return map_leaves(x, [](const Datum& leaf) {
    return leaf.is(Kind::kTracked) ? without_derivatives(leaf.as<Tracked>().primal) : leaf;
  });
}

bool equal(const Datum& a, const Datum& b) {
  if (a.is(Kind::kInteger) || a.is(Kind::kBool)) return a.integer() == b.integer();
  if (a.is_float()) return a.number() == b.number();
  if (a.is(Kind::kString)) return a.as<String>().text == b.as<String>().text;
  if (a.is(Kind::kTensor) && a.sizes() != b.sizes()) return false;
  return std::ranges::equal(a.items(), b.items(), equal);
}

Datum add_tangent(Context& context, const Datum& x, const Datum& dx) {
  return zip_leaves(x, dx,
                    [&](const Datum& a, const Datum& b) { return a.is_float() ? compute(context, kAdd, a, b) : a; });
}

Datum scale(Context& context, const Datum& factor, const Datum& x) {
  return map_leaves(x, [&](const Datum& leaf) {
    if (leaf.is_float()) return compute(context, kMul, factor, leaf);
    if (!leaf.is(Kind::kInteger)) return leaf;
    return Datum::integer(integers::truncate(compute(context, kMul, factor, as_float(context, leaf)).number()));
  });
}

Datum negate(Context& context, const Datum& x) {
  return map_leaves(x, [&](const Datum& leaf) {
    if (leaf.is_float()) return compute(context, kNeg, leaf);
    return leaf.is(Kind::kInteger) ? Datum::integer(integers::negate(leaf.integer())) : leaf;
  });
}

Datum dot(Context& context, const Datum& a, const Datum& b) {
  Datum total = Datum::floating(0);
  add_products(context, a, b, total);
  return round_total(context, total);
}

Datum cover(Context& context, const Datum& value, const Datum& other) {
  if (value.is_float()) return compute(context, kCover, value, other);
  if (value.items().empty()) return value;
  return rebuild(value, [&](std::size_t k) {
    if (value.is(Kind::kTuple)) return cover(context, value[k], other[k]);
    const Datum index = index_at(value.sizes(), k);
    return is_in_range(other.sizes(), index) ? cover(context, value[k], other[position_of(other.sizes(), index)])
                                             : value[k];
  });
}

Datum accumulate(Context& context, const Datum& total, const Datum& term) {
  return zip_leaves(total, term, [&](const Datum& a, const Datum& b) {
    if (a.is_float()) return compute(context, kAccumulate, a, b);
    return a.is(Kind::kInteger) ? Datum::integer(integers::add(a.integer(), b.integer())) : a;
  });
}

Datum round_totals(const Context& context, const Datum& total) {
  return map_floats(total, [&](const Datum& x) { return round_total(context, x); });
}

void Sum::add(const Datum& term) {
  if (std::exchange(empty_, false)) total_ = zero_like(term);
  total_ = accumulate(context_, total_, term);
}

Datum Sum::total(Type type) const { return empty_ ? dummy(type) : round_totals(context_, total_); }

}  // namespace ksc::interp
