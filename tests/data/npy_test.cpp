#include "data/npy.h"

#include <fmt/core.h>

#include "data/json.h"
#include "data/npz.h"
#include "data/zip.h"
#include "shorthand.h"
#include "support/catch.h"

namespace ksc::data {
namespace {

using namespace std::string_literals;

std::string npy(std::string_view dtype, std::string_view shape, const std::string& items, bool fortran = false) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", dtype, fortran ? "True" : "False", shape);
  return "\x93NUMPY\1\0"s + bytes_of(static_cast<std::uint16_t>(header.size())) + header + items;
}

std::string read(const std::string& file, types::Type type) { return to_json(from_npy(file, type, 64)); }
std::string why(const std::string& file, types::Type type) {
  return refusal([&] { from_npy(file, type, 64); });
}

TEST_CASE("Arrays of any numeric dtype and byte order are read") {
  CHECK(read(npy("<f4", "(2,)", bytes_of(1.5F, -2.F)), vec(kFloat)) == "[1.5, -2.0]");
  CHECK(read(npy(">f8", "()", "\x3f\xf8\0\0\0\0\0\0"s), kFloat) == "1.5");
  CHECK(read(npy(">f2", "(4,)", "\xbe\0\0\1\x7c\0\x7e\0"s), vec(kFloat)) ==
        "[-1.5, 5.960464477539063e-08, Infinity, NaN]");
  CHECK(read(npy(">i2", "(2,)", "\xff\xfe\1\0"s), vec(kInteger)) == "[-2, 256]");
  CHECK(read(npy("|u1", "(1,)", "\xff"), vec(kFloat)) == "[255.0]");
  CHECK(read(npy("<f8", "(1,)", bytes_of(3.0)), vec(kInteger)) == "[3]");
  CHECK(read(npy("|b1", "(2,)", "\1\0"s), vec(kBool)) == "[true, false]");
}

TEST_CASE("Arrays in either order fill any nesting of tensors") {
  const std::string items = "\1\2\3\4\5\6";
  for (const types::Type type : {matrix(kInteger), vec(vec(kInteger))}) {
    CHECK(read(npy("|i1", "(2, 3)", items), type) == "[[1, 2, 3], [4, 5, 6]]");
    CHECK(read(npy("|i1", "(2, 3)", items, true), type) == "[[1, 3, 5], [2, 4, 6]]");
    CHECK(read(npy("|i1", "(2, 0)", ""), type) == "[[], []]");
  }
  CHECK(read(npy("|i1", "(2, 2, 2)", items + "\7\10", true), vec(matrix(kInteger))) ==
        "[[[1, 5], [3, 7]], [[2, 6], [4, 8]]]");
}

TEST_CASE("Arrays that do not fit are refused") {
  CHECK(why(npy("<f8", "(1,)", bytes_of(0.5)), vec(kInteger)) == "the array holds 0.5, which is not of type Integer");
  CHECK(why(npy("<u8", "()", bytes_of(UINT64_MAX)), kInteger).starts_with("the array holds 18446744073709551615"));
  CHECK(why(npy("|i1", "(1, 1)", "\1"), vec(kFloat)).ends_with("rank 1, but this one has shape (1, 1)"));
  CHECK(why(npy("<c8", "()", bytes_of(0.0)), kFloat).starts_with("the array's dtype is `<c8`"));
  CHECK(why(npy("<f8", "(1000000000000,)", ""), vec(kFloat)).ends_with("but the file holds 0"));
  CHECK(why(npy("<f8", "(4294967296, 4294967296)", ""), matrix(kFloat)) == "the array's shape overflows");
  CHECK(why(npy("<f8", "(4294967296, 4294967296, 0)", ""), matrix(vec(kFloat))) == "the array's shape overflows");
  CHECK(why("1, 2", vec(kFloat)).starts_with("not a .npy file"));
}

TEST_CASE("An array is written as NumPy writes it") {
  const std::string dictionary = "{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }";
  CHECK(to_npy(from_json("[1, 2]", vec(kFloat), 32)) ==
        "\x93NUMPY\1\0\x76\0"s + dictionary + std::string(117 - dictionary.size(), ' ') + '\n' + bytes_of(1.F, 2.F));
  const types::Type ragged = vec(vec(kFloat));
  CHECK(refusal([&] { to_npy(from_json("[[1], []]", ragged, 32)); }).starts_with("a ragged tensor"));
}

TEST_CASE("An archive holds an array for each leaf") {
  const types::Type type = tuple(kFloat, tuple(), tuple(vec(tuple(kInteger, kBool)), vec(tuple())));
  const value::Value value = from_json("[1, [], [[[7, true], [8, false]], [[], [], []]]]", type, 32);
  const std::string archive = to_npz(value);
  std::vector<ZipMember> members = unzip(archive);
  REQUIRE(members.size() == 5);
  CHECK(members[2].name == "arr_2.npy");
  CHECK(read(members[2].contents, vec(kInteger)) == "[7, 8]");
  CHECK(from_npz(archive, type, 32) == value);

  std::swap(members[0], members[2]);
  CHECK(from_npz(zip(members), type, 32) == value);
  members[3].contents = npy("|b1", "(1,)", "\1");
  CHECK(refusal([&] { from_npz(zip(members), type, 32); }).ends_with("differ in size: (2) and (1)"));
  members[3].name = "weight.npy";
  CHECK(refusal([&] { from_npz(zip(members), type, 32); }).starts_with("only some of the arrays have names"));
}

TEST_CASE("A damaged archive is refused or still right") {
  const types::Type type = tuple(vec(kFloat), kInteger);
  const value::Value value = from_json("[[1, 2], 3]", type, 32);
  const std::string archive = to_npz(value);
  for (std::size_t at = 0; at < archive.size(); ++at) {
    std::string flipped = archive;
    flipped[at] ^= '\x80';
    for (const std::string& damaged : {archive.substr(0, at), flipped}) {
      refusal([&] {
        const value::Value read_back = from_npz(damaged, type, 32);
        REQUIRE(read_back == value);
      });
    }
  }
}

}  // namespace
}  // namespace ksc::data
