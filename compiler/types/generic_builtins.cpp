// The typing rule of each generic primitive. Every helper is total: where a type has the wrong form it gives the error
// type, which spreads to the result.
#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "syntax/size_limits.h"
#include "types/builtins.h"

namespace ksc::types {
namespace {

using Kind = Type::Kind;

Type when(bool fits, Type result) { return fits ? result : Type(); }
Type element_of(Type tensor) { return tensor.is(Kind::kTensor) ? tensor.element() : Type(); }
Type index_of(Type tensor) { return tensor.is(Kind::kTensor) ? Type::index(tensor.rank()) : Type(); }
Type element_of_vec(Type vec) { return when(index_of(vec) == Type::integer(), element_of(vec)); }
Type applied(Type lam, Type argument) {
  return lam.is(Kind::kLam) && as_spelled(lam.argument()) == as_spelled(argument) ? lam.result() : Type();
}
Type vec(Type element) { return Type::tensor(1, element); }
Type pair(Type first, Type second) { return Type::tuple({first, second}); }

// The tensor whose index type is `index`.
Type tensor_over(Type index, Type element) {
  const auto rank = static_cast<int>(index.is(Kind::kTuple) ? index.parts().size() : 1);
  return rank >= 1 && rank <= syntax::kMaxRank && index == Type::index(rank) ? Type::tensor(rank, element) : Type();
}

bool is_index(Type type) { return tensor_over(type, type).is(Kind::kTensor); }
bool is_data(Type type) { return !type.holds(Kind::kLam) && !type.holds(Kind::kOpaque); }
Type numeric(Type type) { return when(is_data(type) && !type.holds(Kind::kBool) && !type.holds(Kind::kString), type); }

// `type` with each scalar replaced by the empty tuple.
Type skeleton(Type type) {
  if (type.is(Kind::kTensor)) return Type::tensor(type.rank(), skeleton(type.element()));
  std::vector<Type> parts;
  for (const Type part : type.parts()) parts.push_back(skeleton(part));
  return Type::tuple(std::move(parts));
}

// Makes a rule for a tuple out of a rule for its parts.
template <class... Parts>
Type spread(Type argument, Type (*rule)(Parts...)) {
  if (!argument.is_plain_tuple() || argument.parts().size() != sizeof...(Parts)) return {};
  std::array<Type, sizeof...(Parts)> parts;
  std::copy(argument.parts().begin(), argument.parts().end(), parts.begin());
  return std::apply(rule, parts);
}

template <auto Rule>
Type of_parts(Type argument) {
  return spread(argument, Rule);
}

Type same(Type x) { return x; }
Type build(Type n, Type f) { return tensor_over(n, applied(f, n)); }
Type index_into(Type i, Type t) { return when(i == index_of(t), element_of(t)); }
Type sum(Type t) { return numeric(element_of(t)); }
Type sumbuild(Type n, Type f) { return sum(build(n, f)); }
Type stepped(Type f, Type argument, Type state) {
  return when(as_spelled(applied(f, argument)) == as_spelled(state), state);
}
Type fold(Type f, Type a, Type v) { return stepped(f, pair(a, element_of_vec(v)), a); }
Type iterate(Type n, Type f, Type a) { return when(n == Type::integer(), fold(f, a, vec(n))); }
Type repeat_while(Type c, Type f, Type a) { return when(applied(c, a) == Type::boolean(), stepped(f, a, a)); }
Type set(Type i, Type x, Type t) { return when(as_spelled(index_into(i, t)) == as_spelled(x), t); }
Type add_at(Type i, Type x, Type t) { return numeric(set(i, x, t)); }
Type scan(Type f, Type a, Type v) { return vec(fold(f, a, v)); }
Type map(Type f, Type t) { return tensor_over(index_of(t), applied(f, element_of(t))); }
Type map2(Type f, Type t, Type u) {
  return when(index_of(t) == index_of(u), tensor_over(index_of(t), applied(f, pair(element_of(t), element_of(u)))));
}
Type delta(Type i, Type j, Type x) { return when(is_index(i) && i == j, x); }
Type delta_vec(Type n, Type i, Type x) { return when(n == i, tensor_over(n, x)); }
Type diag(Type r, Type c, Type f) { return when(r == Type::integer() && c == r, vec(build(r, f))); }
Type gather(Type t, Type indices) { return when(t.is(Kind::kTensor) && indices == vec(Type::integer()), t); }
Type scatter_add(Type n, Type indices, Type values) {
  return when(n == Type::integer() && indices == vec(n), vec(numeric(element_of_vec(values))));
}
Type slice(Type start, Type count, Type t) { return when(start == index_of(t) && count == start, t); }
Type reshape(Type n, Type t) { return tensor_over(n, element_of(t)); }
Type shape(Type x) { return when(is_data(x), x.shape()); }
Type compare(Type a, Type b) { return when(a == b && is_data(a), Type::boolean()); }
Type ts_add(Type x, Type dx) { return when(is_data(x) && is_same_tangent(dx, x.tangent()), x); }
Type ts_scale(Type k, Type x) { return when(k == Type::floating(), numeric(x)); }
Type ts_dot(Type x, Type y) { return when(is_same_tangent(numeric(x), y), Type::floating()); }
Type print(Type items) { return when(is_data(items), Type::integer()); }
Type trace(Type x) { return when(is_data(x), x); }
Type check(Type f, Type r, Type s, Type ds, Type dt) {
  const bool fits = is_same_tangent(applied(f, s).tangent(), dt) && is_same_tangent(applied(r, pair(s, dt)), ds) &&
                    is_same_tangent(ds, s.tangent());
  return when(fits && is_data(s) && is_data(dt), Type::floating());
}
Type grad(Type f, Type x) { return when(applied(f, x) == Type::floating(), x.tangent()); }
Type value_and_grad(Type f, Type x) { return when(grad(f, x) != Type(), pair(Type::floating(), x.tangent())); }
Type jvp(Type f, Type x, Type dx) { return when(is_same_tangent(dx, x.tangent()), applied(f, x).tangent()); }
Type vjp(Type f, Type x, Type dy) { return when(is_same_tangent(dy, applied(f, x).tangent()), x.tangent()); }

Type vec_init(Type items) {
  const auto parts = items.parts();
  const bool is_list = items.is_plain_tuple() && !parts.empty() &&
                       std::all_of(parts.begin(), parts.end(), [&](Type part) { return part == parts.front(); });
  return vec(is_list ? parts.front() : items);
}

Type unzip(Type t) {
  if (!element_of(t).is(Kind::kTuple)) return {};
  std::vector<Type> tensors;
  for (const Type part : t.element().parts()) tensors.push_back(Type::tensor(t.rank(), part));
  return Type::tuple(std::move(tensors));
}

// The tensor with the sizes of `s` that (index, value) pairs of type `entry` add up to.
Type sparse_target(Type s, Type entry) {
  const Type target = of_parts<tensor_over>(entry);
  return when(skeleton(target) == s, numeric(target));
}

Type build_from_sparse(Type s, Type n, Type f) { return sparse_target(s, element_of(build(n, f))); }

Type build_from_sparse_tupled(Type ss, Type n, Type f) {
  const Type entries = element_of(build(n, f));
  if (!ss.is(Kind::kTuple) || !entries.is(Kind::kTuple) || ss.parts().size() != entries.parts().size()) return {};
  std::vector<Type> targets;
  for (std::size_t k = 0; k < ss.parts().size(); ++k)
    targets.push_back(sparse_target(ss.parts()[k], entries.parts()[k]));
  return Type::tuple(std::move(targets));
}

// What a primitive's `lam`s take. An operand that is missing gives the error type.
using Operands = std::span<const Type>;
Type at(Operands x, std::size_t position) { return position < x.size() ? x[position] : Type(); }
template <std::size_t Position>
Type operand(Operands x, std::size_t) {
  return at(x, Position);
}
Type step_of_fold(Operands x, std::size_t) { return pair(at(x, 1), element_of(at(x, 2))); }
Type step_of_iterate(Operands x, std::size_t) { return pair(at(x, 2), Type::integer()); }
Type element(Operands x, std::size_t) { return element_of(at(x, 1)); }
Type elements(Operands x, std::size_t) { return pair(element_of(at(x, 1)), element_of(at(x, 2))); }
Type point_of_check(Operands x, std::size_t position) { return position == 0 ? at(x, 2) : pair(at(x, 2), at(x, 4)); }

using enum Primitive;
using enum GenericBuiltin::Name;

// In a usage, Ix is an index type and (Ten T) is a tensor with that index type.
constexpr auto kGenericBuiltins = std::to_array<GenericBuiltin>({
    {"build", kBuild, of_parts<build>, "Ix, (Lam Ix T)", kReserved, operand<0>},
    {"index", kIndex, of_parts<index_into>, "Ix, (Ten T)"},
    {"size", kSize, index_of, "(Ten T)"},
    {"sum", kSum, sum, "(Ten T), where T is made of numbers"},
    {"sumbuild", kSumBuild, of_parts<sumbuild>, "Ix, (Lam Ix T), where T is made of numbers", kReserved, operand<0>},
    {"fold", kFold, of_parts<fold>, "(Lam (Tuple A X) A), A, (Vec X)", kReserved, step_of_fold},
    {"map", kMap, of_parts<map>, "(Lam S T), (Ten S)", kReserved, element},
    {"map2", kMap2, of_parts<map2>, "(Lam (Tuple R S) T), (Ten R), (Ten S)", kReserved, elements},
    {"Vec_init", kVecInit, vec_init, "T, T, ..."},
    {"constVec", kConstVec, of_parts<tensor_over>, "Ix, T"},
    {"delta", kDelta, of_parts<delta>, "Ix, Ix, T"},
    {"deltaVec", kDeltaVec, of_parts<delta_vec>, "Ix, Ix, T"},
    {"diag", kDiag, of_parts<diag>, "Integer, Integer, (Lam Integer T)", kReserved, operand<0>},
    {"unzip", kUnzip, unzip, "(Ten (Tuple A B ...))"},
    {"buildFromSparse", kBuildFromSparse, of_parts<build_from_sparse>,
     "(Ten Z), Jx, (Lam Jx (Tuple Ix T)), where Z is T with (Tuple) for each number, and Jx is any index type",
     kReserved, operand<1>},
    {"buildFromSparseTupled", kBuildFromSparseTupled, of_parts<build_from_sparse_tupled>,
     "(Tuple (Ten Z)...), Jx, (Lam Jx (Tuple (Tuple Ix T)...)), each part as for `buildFromSparse`", kReserved,
     operand<1>},
    {"shape", kShape, shape, "T"},
    {"eq", kEq, of_parts<compare>, "T, T"},
    {"ne", kNe, of_parts<compare>, "T, T"},
    {"ts_add", kTsAdd, of_parts<ts_add>, "T and the tangent type of T"},
    {"ts_scale", kTsScale, of_parts<ts_scale>, "Float, T, where T is made of numbers"},
    {"ts_neg", kTsNeg, numeric, "T, made of numbers"},
    {"ts_dot", kTsDot, of_parts<ts_dot>, "T, T, made of numbers"},
    {"print", kPrint, print, "any values"},
    {"$trace", kTrace, trace, "T"},
    {"$inline", std::nullopt, same, "T"},
    {"$copydown", std::nullopt, same, "T"},
    {"$check", kCheck, of_parts<check>, "(Lam S T), (Lam (Tuple S dT) dS), S, dS, dT", kReserved, point_of_check},
    {"call", kCall, of_parts<applied>, "(Lam S T), S", kReserved, operand<1>},
    {"scan", kScan, of_parts<scan>, "(Lam (Tuple A X) A), A, (Vec X)", kHideable, step_of_fold},
    {"iterate", kIterate, of_parts<iterate>, "Integer, (Lam (Tuple A Integer) A), A", kHideable, step_of_iterate},
    {"while", kWhile, of_parts<repeat_while>, "(Lam A Bool), (Lam A A), A", kHideable, operand<2>},
    {"set", kSet, of_parts<set>, "Ix, T, (Ten T)", kHideable},
    {"add_at", kAddAt, of_parts<add_at>, "Ix, T, (Ten T), where T is made of numbers", kHideable},
    {"==", kEq, of_parts<compare>, "T, T", kHideable},
    {"!=", kNe, of_parts<compare>, "T, T", kHideable},
    {"grad", kGrad, of_parts<grad>, "(Lam S Float), S", kHideable, operand<1>},
    {"value_and_grad", kValueAndGrad, of_parts<value_and_grad>, "(Lam S Float), S", kHideable, operand<1>},
    {"jvp", kJvp, of_parts<jvp>, "(Lam S T), S, dS", kHideable, operand<1>},
    {"vjp", kVjp, of_parts<vjp>, "(Lam S T), S, dT", kHideable, operand<1>},
    {"$value_of", kValueOf, of_parts<applied>, "(Lam S T), S", kHideable, operand<1>},
    {"gather", kGather, of_parts<gather>, "(Ten T), (Vec Integer)", kHideable},
    {"scatter_add", kScatterAdd, of_parts<scatter_add>, "Integer, (Vec Integer), (Vec T), where T is made of numbers",
     kHideable},
    {"slice", kSlice, of_parts<slice>, "Ix, Ix, (Ten T)", kHideable},
    {"reshape", kReshape, of_parts<reshape>, "Ix and a tensor of any rank", kHideable},
    {"stop_gradient", kStopGradient, same, "T", kHideable},
    {"checkpoint", kCheckpoint, same, "T", kHideable},
});

}  // namespace

std::span<const GenericBuiltin> generic_builtins() { return kGenericBuiltins; }

}  // namespace ksc::types
