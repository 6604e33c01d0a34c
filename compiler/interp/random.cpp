#include "interp/random.h"

#include <array>
#include <cmath>

namespace ksc::interp {

double random_hash(std::int64_t seed) {
  std::uint64_t v = static_cast<std::uint64_t>(seed) * 3935559000370003845U + 2691343689449507681U;
  v ^= v >> 21;
  v ^= v << 37;
  v ^= v >> 4;
  v *= 4768777513237032717U;
  v ^= v << 20;
  v ^= v >> 41;
  v ^= v << 5;
  return static_cast<double>(v) * 0x1p-64;
}

double random_uniform(std::int64_t seed, std::int64_t counter, std::int64_t half, int bits) {
  const auto low = [](auto number) { return static_cast<std::uint32_t>(number); };
  const auto high = [](auto number) { return static_cast<std::uint32_t>(static_cast<std::uint64_t>(number) >> 32); };
  std::array<std::uint32_t, 4> words = {low(counter), high(counter), 0, 0};
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {high(second) ^ words[1] ^ (low(seed) + round * 0x9E3779B9U), low(second),
             high(first) ^ words[3] ^ (high(seed) + round * 0xBB67AE85U), low(first)};
  }
  const std::size_t at = half == 0 ? 0 : 2;
  return std::ldexp(static_cast<double>((std::uint64_t{words[at]} << 32 | words[at + 1]) >> (64 - bits)), -bits);
}

}  // namespace ksc::interp
