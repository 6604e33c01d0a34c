// Any bytes, as an argument's file. They must give a UserError, or a value that survives being written and read again.
//
// An input is a byte for the format and the Float's width, a type as `take_type` reads it, and then the file.
#include <fmt/core.h>

#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "data/bytes.h"
#include "data/json.h"
#include "data/value_file.h"
#include "data/zip.h"
#include "memory_budget.h"

namespace {

using namespace ksc;
using namespace ksc::data;
using types::Type;

// `F`, `I`, `B` or `S`; a rank from `1` to `3` before the element's type; or a tuple's parts in round brackets.
Type take_type(ByteReader& bytes, int depth = 0) {
  constexpr int kDeepest = 5;
  const char code = bytes.read<char>();
  if (code == 'I') return Type::integer();
  if (code == 'B') return Type::boolean();
  if (code == 'S') return Type::string();
  if (depth < kDeepest && code >= '1' && code <= '3') return Type::tensor(code - '0', take_type(bytes, depth + 1));
  if (depth == kDeepest || code != '(') return Type::floating();
  std::vector<Type> parts;
  while (!bytes.rest().starts_with(')') && parts.size() < 4) parts.push_back(take_type(bytes, depth + 1));
  bytes.take(1);
  return Type::tuple(std::move(parts));
}

// The checksums of a real archive keep most changes from reaching its arrays.
std::string archive_of(std::string_view arrays) {
  std::vector<ZipMember> members;
  while (!arrays.empty()) {
    const std::string_view array = arrays.substr(0, arrays.find("\x93NUMPY", 1));
    members.push_back({fmt::format("arr_{}.npy", members.size()), std::string(array)});
    arrays.remove_prefix(array.size());
  }
  return zip(members);
}

void check_round_trip(const std::string& path, const value::Value& value) {
  const value::Value reread = decode_value_file(path, encode_value_file(path, value), value.type, value.float_bits);
  expect(to_json(reread) == to_json(value), "a value survives its own format");
}

void try_file(ByteReader input) {
  constexpr const char* kPaths[] = {"a.json", "a.npy", "a.npz", "loose arrays.npz"};
  std::string path;
  value::Value value;
  try {
    const auto choice = input.read<std::uint8_t>();
    path = kPaths[choice % 4];
    const int float_bits = (choice & 4) != 0 ? 64 : 32;
    const Type type = take_type(input);
    value = decode_value_file(path, choice % 4 == 3 ? archive_of(input.rest()) : input.rest(), type, float_bits);
  } catch (const UserError&) {
    return;
  }
  check_round_trip(path, value);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const MemoryBudget budget(std::size_t{1} << 20);
    try_file(ByteReader({reinterpret_cast<const char*>(data), size}));
  } catch (const std::bad_alloc&) {
    // A few bytes can rightly describe any number of empty tensors. The driver reports these two as a lack of memory.
  } catch (const std::length_error&) {
  }
  return 0;
}
