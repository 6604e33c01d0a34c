#include "data/json.h"

#include <bit>
#include <cmath>
#include <random>

#include "shorthand.h"
#include "support/catch.h"

namespace ksc::data {
namespace {

std::string reprint(std::string_view text, types::Type type, int float_bits = 32) {
  return to_json(from_json(text, type, float_bits));
}

TEST_CASE("JSON holds every kind of value") {
  const std::string text = R"([1.5, -9223372036854775808, true, "a \"NaN\" é", [], [[1.0], []], [[1, 2], [3, 4]]])";
  CHECK(reprint(text, tuple(kFloat, kInteger, kBool, kString, tuple(), vec(vec(kFloat)), matrix(kInteger))) == text);
  CHECK(reprint("[[], []]", matrix(kFloat)) == "[[], []]");
  CHECK(reprint("[]", matrix(kFloat)) == "[]");
  CHECK(reprint("[1, 2.0]", tuple(kFloat, kInteger)) == "[1.0, 2]");
}

TEST_CASE("JSON spells the special Floats as Python does") {
  CHECK(reprint("[NaN,Infinity,-Infinity,-0.0,1e39]", vec(kFloat)) == "[NaN, Infinity, -Infinity, -0.0, Infinity]");
}

TEST_CASE("Minus zero keeps its sign without a fraction") {
  CHECK(reprint(R"([-0, [-0, 1e-0, -0e0, -0.5], -0, "-0"])", tuple(kFloat, vec(kFloat), kInteger, kString)) ==
        R"([-0.0, [-0.0, 1.0, -0.0, -0.5], 0, "-0"])");
}

TEST_CASE("Floats print with few digits, and read back exactly") {
  CHECK(reprint("0.1", kFloat, 32) == "0.1");
  CHECK(reprint("0.123456789012", kFloat, 32) == "0.12345679");
  CHECK(reprint("0.123456789012", kFloat, 64) == "0.123456789012");
  // Grisu2, which JSON libraries use, gives these more digits.
  CHECK(reprint("1.6657999", kFloat, 32) == "1.6657999");
  CHECK(reprint("1e23", kFloat, 64) == "1e+23");

  std::mt19937 random;
  std::vector<float> samples = {7.038531e-26F, 1e-45F, 3.4028235e38F};
  while (samples.size() < 2000) samples.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(random())));
  for (const float x : samples) {
    if (!std::isnan(x)) REQUIRE(from_json(float_to_json(x, 32), kFloat, 32).leaves[0].scalars == bytes_of(x));
  }
}

TEST_CASE("JSON of the wrong type is refused, with its place") {
  const auto why = [](std::string_view text, types::Type type) { return refusal([&] { from_json(text, type, 32); }); };
  CHECK(why("[[1], [true]]", vec(vec(kFloat))) == "expected a number at [1][0], but found true");
  CHECK(why("[NaN, null]", vec(kFloat)) == "expected a number at [1], but found null");
  CHECK(why("NaN", kInteger) == "expected an Integer, but found NaN");
  CHECK(why("1.5", kInteger) == "expected an Integer, but found 1.5");
  CHECK(why("9223372036854775808", kInteger) == "expected an Integer of 64 bits, but found 9223372036854775808");
  CHECK(why("-9223372036854775809", kInteger).starts_with("expected an Integer"));
  CHECK(why("[1]", tuple(kFloat, kFloat)) == "expected an array of length 2, but found an array of length 1");
  CHECK(why("[[1], []]", matrix(kFloat)).starts_with("expected an array of length 1, like the rows before it at [1]"));
  CHECK(why("[1,", vec(kFloat)).starts_with("not valid JSON"));
  CHECK(why(std::string(100'000, '[') + std::string(100'000, ']'), vec(kFloat)).starts_with("expected a number"));
}

}  // namespace
}  // namespace ksc::data
