// The parts of the examples' programs that need no generated header.
#include <cstdio>

#include "command_line.h"
#include "networks.h"
#include "support/catch.h"
#include "text.h"

namespace {

using namespace models;

Text text_of(const std::string& bytes, Int piece_length) {
  std::FILE* const file = std::fopen("text.txt", "wb");
  REQUIRE(file != nullptr);
  std::fwrite(bytes.data(), 1, bytes.size(), file);
  std::fclose(file);
  return {"text.txt", piece_length};
}

Int count_weights(const auto& net) {
  std::size_t count = 0;
  const float* end = net.weights.data();
  for_each_tensor(net.slots, argument(net.slots, net.weights), [&](const auto& slot, auto tensor) {
    CHECK(tensor[tensor.size() - 1] == net.weights[slot.offset + tensor.size() - 1]);
    end = std::max(end, net.weights.data() + slot.offset + tensor.size());
    count += tensor.size();
  });
  CHECK(end <= net.weights.end());
  return static_cast<Int>(count);
}

}  // namespace

TEST_CASE("a text's tokens are its characters") {
  const Text text = text_of("aéb€éa", 6);
  CHECK(text.characters == std::vector<std::string>{"a", "é", "b", "€"});
  CHECK(text.tokens == std::vector<Int>{0, 1, 2, 3, 1, 0});
  std::mt19937 random;
  const auto pieces = text.random_pieces(2, random);
  CHECK(std::vector(pieces.begin() + 6, pieces.end()) == text.tokens);
}

TEST_CASE("a text that cannot be trained on is refused") {
  CHECK_THROWS_WITH(Text("absent.txt", 3), "cannot read absent.txt: No such file or directory");
  CHECK_THROWS_WITH(Text(".", 3), "cannot read .: Is a directory");
  CHECK_THROWS_WITH(text_of("", 3), "text.txt is empty");
  CHECK_THROWS_WITH(text_of("éé", 3), "text.txt is too short: training needs 3 characters, and it has 2");
}

TEST_CASE("a count is a positive whole number") {
  CHECK(parse_count("N", "12") == 12);
  for (const char* text : {"", "0", "-1", "1.5", "x", "99999999999999999999"}) CHECK_THROWS(parse_count("N", text));
}

TEST_CASE("the networks have their standard sizes") {
  std::mt19937 random;
  CHECK(count_weights(make_mlp(random)) == 2 * 128 + 129 * 128 + 129);
  CHECK(count_weights(make_kan(random)) == 10 * (40 + 40 * 40 + 40));
  CHECK(count_weights(make_kan_with_base(random)) == 11 * (40 + 40 * 40 + 40));
  CHECK(count_weights(make_gpt({.vocabulary = 65}, random)) == 818'241);
  CHECK(count_weights(make_vit(*vit_size("tiny"), random)) == 5'728'936);
}
