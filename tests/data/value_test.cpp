#include "value/value.h"

#include "data/floats.h"
#include "data/json.h"
#include "shorthand.h"
#include "support/catch.h"

namespace ksc::data {
namespace {

using Leaves = std::vector<value::Leaf>;

constexpr std::int64_t operator""_i(unsigned long long n) { return static_cast<std::int64_t>(n); }

void check_leaves(std::string_view json, types::Type type, int float_bits, const Leaves& leaves) {
  CHECK(from_json(json, type, float_bits).leaves == leaves);
  CHECK(to_json({type, float_bits, leaves}) == json);
}

value::Leaf scalar(std::string bytes) { return {.scalars = std::move(bytes)}; }

TEST_CASE("Scalars have their own widths") {
  check_leaves(
      R"([0.5, true, [], -3, "ab"])", tuple(kFloat, kBool, tuple(), kInteger, kString), 32,
      {scalar(bytes_of(0.5F)), scalar("\1"), scalar(""), scalar(bytes_of(-3_i)), scalar(bytes_of(2_i) + "ab")});
  check_leaves("0.5", kFloat, 64, {scalar(bytes_of(0.5))});
}

TEST_CASE("A tensor is its sizes and its flat elements") {
  for (const types::Type type : {matrix(kFloat), vec(vec(kFloat))})
    check_leaves("[[1.0, 2.0], [3.0, 4.0]]", type, 32, {{{2, 2}, true, bytes_of(1.F, 2.F, 3.F, 4.F)}});
  check_leaves("[[1.0], []]", vec(vec(kFloat)), 64, {{{2, 1, 0}, false, bytes_of(1.0)}});
  check_leaves("[[], [], []]", vec(tuple()), 32, {{{3}}});
}

TEST_CASE("A tensor of tuples is a tensor for each leaf") {
  const Leaves pairs = {{{2}, true, bytes_of(1.F, 2.F)}, {{2}, true, bytes_of(7_i, 8_i)}};
  check_leaves("[[1.0, 7], [2.0, 8]]", vec(tuple(kFloat, kInteger)), 32, pairs);
  check_leaves("[[1.0, 7], [2.0, 8]]", vec(types::Type::opaque(tuple(kFloat, kInteger))), 32, pairs);
  check_leaves("[[[true], []], [[false], [7]]]", vec(tuple(vec(kBool), vec(kInteger))), 32,
               {{{2, 1}, true, bytes_of(true, false)}, {{2, 0, 1}, false, bytes_of(7_i)}});
}

TEST_CASE("The Floats of a value are in the order of its text") {
  const value::Value value = from_json("[[1, 7, [2]], [3, 8, []]]", vec(tuple(kFloat, kInteger, vec(kFloat))), 32);
  const std::vector<double> others = {4, 5, 6};
  CHECK(floats_of(value) == std::vector<double>{1, 2, 3});
  CHECK(to_json(with_floats(value, others)) == "[[4.0, 7, [5.0]], [6.0, 8, []]]");
  CHECK(to_json(tangent_with_floats(value, others)) == "[[4.0, [], [5.0]], [6.0, [], []]]");
  CHECK(position_of_float(value, 1) == "[0][2][0]");
}

}  // namespace
}  // namespace ksc::data
