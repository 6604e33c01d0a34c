#include "types/builtins.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "support/word_list.h"

namespace ksc::types {
namespace {

struct FixedBuiltin {
  Primitive primitive;
  Signature signature;
};

using FixedBuiltins = std::unordered_map<std::string_view, std::vector<FixedBuiltin>>;

FixedBuiltins list_fixed_builtins() {
  using enum Primitive;
  const Type real = Type::floating();
  const Type integer = Type::integer();
  const Type boolean = Type::boolean();
  const Type vector = Type::tensor(1, real);
  const auto two = [](Type type) { return Type::tuple({type, type}); };

  FixedBuiltins rows;
  const auto add = [&](Type argument, Type result, std::initializer_list<std::pair<const char*, Primitive>> names) {
    for (const auto& [name, primitive] : names) rows[name].push_back({primitive, {argument, result}});
  };
  // clang-format off
  for (const Type number : {real, integer}) {
    add(two(number), number, {{"add", kAdd}, {"sub", kSub}, {"mul", kMul}, {"div", kDiv}, {"mod", kMod},
                              {"min", kMin}, {"max", kMax}, {"+", kAdd}, {"-", kSub}, {"*", kMul}, {"/", kDiv},
                              {"accumulate", kAccumulate}});
    add(two(number), boolean, {{"lt", kLt}, {"gt", kGt}, {"lte", kLte}, {"gte", kGte},
                               {"<", kLt}, {">", kGt}, {"<=", kLte}, {">=", kGte}});
    add(number, number, {{"neg", kNeg}, {"-", kNeg}, {"abs", kAbs}});
  }
  add(real, real, {{"exp", kExp}, {"expm1", kExpm1}, {"log", kLog}, {"log1p", kLog1p}, {"sqrt", kSqrt},
                   {"sin", kSin}, {"cos", kCos}, {"tan", kTan}, {"asin", kAsin}, {"acos", kAcos}, {"atan", kAtan},
                   {"sinh", kSinh}, {"cosh", kCosh}, {"tanh", kTanh}, {"erf", kErf}, {"erfc", kErfc},
                   {"lgamma", kLgamma}, {"digamma", kDigamma}, {"sigmoid", kSigmoid}, {"softplus", kSoftplus},
                   {"floor", kFloor}});
  // clang-format on
  add(two(real), real, {{"atan2", kAtan2}, {"pow", kPow}, {"$guarded_mul", kGuardedMul}});
  add(Type::tuple({real, integer}), real, {{"pow", kPowInteger}});
  add(two(integer), integer, {{"$same_size", kSameSize}});
  add(two(boolean), boolean, {{"and", kAnd}, {"or", kOr}, {"&&", kAnd}, {"||", kOr}});
  add(Type::index(3), real, {{"$uniform", kUniform}});
  add(Type::tuple({boolean, Type::string(), integer}), integer, {{"$require", kRequire}});
  add(integer, boolean, {{"$is_large", kIsLarge}});
  for (const Type point : {real, vector}) {
    const Type function = Type::lam(vector, point);
    add(Type::tuple({Type::lam(point, point), point}), point, {{"root", kRoot}});
    add(function, function, {{"$covering", kCovering}});
    add(Type::tuple({function, vector}), two(Type::tensor(1, integer)),
        {{"$sparsity", point == real ? kHessianSparsity : kJacobianSparsity}});
  }
  add(boolean, boolean, {{"not", kNot}});
  add(integer, real, {{"to_float", kToFloat}, {"$ranhashdoub", kRanHash}});
  add(real, integer, {{"to_integer", kToInteger}});
  add(vector, real, {{"max", kVecMax}, {"min", kVecMin}});
  add(vector, integer, {{"imax", kVecImax}, {"imin", kVecImin}});
  add(Type::lam(Type::tuple({}), real), real, {{"$BENCH", kBench}});
  return rows;
}

const FixedBuiltins& fixed_builtins() {
  static const FixedBuiltins rows = list_fixed_builtins();
  return rows;
}

std::span<const FixedBuiltin> find_fixed_builtins(std::string_view name) {
  const auto found = fixed_builtins().find(name);
  if (found == fixed_builtins().end()) return {};
  return found->second;
}

bool take_dollar_and_number(std::string_view& text, std::size_t& number) {
  if (!text.starts_with('$')) return false;
  const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), number);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return error == std::errc();
}

std::optional<BuiltinCall> match_selector(Selector selector, Type argument) {
  if (!argument.is(Type::Kind::kTuple) || argument.parts().size() != selector.count) return std::nullopt;
  if (selector.part < 1 || selector.part > selector.count) return std::nullopt;
  return BuiltinCall{Primitive::kGet, argument.parts()[selector.part - 1], static_cast<int>(selector.part - 1)};
}

std::optional<BuiltinCall> match_field(std::string_view field, Type argument) {
  const auto found = std::ranges::find(argument.fields(), field);
  if (found == argument.fields().end()) return std::nullopt;
  const auto part = found - argument.fields().begin();
  return BuiltinCall{Primitive::kGet, argument.parts()[static_cast<std::size_t>(part)], static_cast<int>(part)};
}

}  // namespace

std::optional<std::string_view> parse_field(std::string_view name) {
  return name.size() > 1 && name.starts_with('.') ? std::optional(name.substr(1)) : std::nullopt;
}

std::size_t GenericBuiltin::operand_count() const {
  return static_cast<std::size_t>(std::ranges::count(usage.substr(0, usage.find(", where")), ',')) + 1;
}

const GenericBuiltin* find_generic_builtin(std::string_view name) {
  for (const GenericBuiltin& builtin : generic_builtins()) {
    if (builtin.name == name) return &builtin;
  }
  return nullptr;
}

std::optional<Selector> parse_selector(std::string_view name) {
  if (!name.starts_with("get")) return std::nullopt;
  name.remove_prefix(3);
  Selector selector;
  if (!take_dollar_and_number(name, selector.part) || !take_dollar_and_number(name, selector.count) || !name.empty()) {
    return std::nullopt;
  }
  return selector;
}

std::optional<BuiltinCall> match_builtin(std::string_view name, Type argument) {
  for (const FixedBuiltin& builtin : find_fixed_builtins(name)) {
    if (builtin.signature.argument == argument) return BuiltinCall{builtin.primitive, builtin.signature.result};
  }
  if (const auto selector = parse_selector(name)) return match_selector(*selector, argument);
  if (const auto field = parse_field(name)) return match_field(*field, argument);
  const GenericBuiltin* generic = find_generic_builtin(name);
  if (generic == nullptr) return std::nullopt;
  const Type result = generic->result(argument);
  if (result.holds(Type::Kind::kError) || (generic->primitive && result.holds(Type::Kind::kLam))) return std::nullopt;
  return BuiltinCall{generic->primitive, result};
}

std::vector<Signature> builtin_signatures(std::string_view name) {
  std::vector<Signature> signatures;
  for (const FixedBuiltin& builtin : find_fixed_builtins(name)) signatures.push_back(builtin.signature);
  return signatures;
}

std::vector<std::string_view> builtin_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, overloads] : fixed_builtins()) names.push_back(name);
  for (const GenericBuiltin& builtin : generic_builtins()) names.push_back(builtin.name);
  return names;
}

bool is_builtin(std::string_view name) {
  return fixed_builtins().contains(name) || find_generic_builtin(name) != nullptr || parse_selector(name) ||
         parse_field(name);
}

// Programs for Knossos declare the functions that they use of these, and may include a header that defines some.
bool outranks_headers(std::string_view name) {
  constexpr std::string_view kNames =
      " $BENCH $ranhashdoub abs acos add and asin atan atan2 attention bool_to_float checkpoint concat conv2d cos cosh"
      " cross_entropy digamma div dot erf erfc exp expm1 floor gather gelu gt gte imax imin layer_norm lgamma linear"
      " log log1p logsumexp lt lte matmul max mean mean_squared_error min mod mul mymul neg not or pi pow reshape"
      " revpow rows scan scatter_add self_attention sigmoid sin sinh slice softmax softmax_rows softplus sqrt"
      " stop_gradient sub swish tan tanh to_float to_integer transpose ";
  return lists_word(kNames, name) || is_reserved_for_primitive(name);
}

bool is_reserved_for_primitive(std::string_view name) {
  const GenericBuiltin* generic = find_generic_builtin(name);
  return generic != nullptr ? generic->standing == GenericBuiltin::Name::kReserved : parse_selector(name).has_value();
}

}  // namespace ksc::types
