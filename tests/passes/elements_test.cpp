// Tensors whose elements are narrower than the arithmetic.
#include "cpu/passes.h"
#include "harness.h"

namespace ksc::test {
namespace {

template <std::size_t Kept = 0>
bool narrow(const ir::Unit& unit) {
  unit.module.storage = {ir::Scalar::kBFloat16, Kept, Kept};
  return cpu::narrow_elements(unit);
}

bool narrow_for_gpu(const ir::Unit& unit) { return narrow({unit.module, unit.graph, unit.functions, kGpuTarget}); }

constexpr const char* kScaledRows = R"(func @"f"(%m: [.f], %w: [f]) -> ([.f]) {
  %rows: i = size %m
  %columns: i = size %w
  %scaled: [.f] = loop.stack(%columns) %rows { (%i: i)
    %row: [f] = index %m, %i
    %products: [f] = loop.stack %columns { (%j: i)
      %x: f = index %row, %j
      %scale: f = index FACTORS, %j
      %y: f = mul %x, %scale
      yield %y
    }
    yield %products
  }
  yield %scaled
})";

const std::vector<Data> kCalls = {{sample({2, 3}), sample({3})}};

TEST_CASE("narrow-elements: what is only loaded or only stored is not copied") {
  const std::string text = after({cpu::bufferize, narrow}, with(kScaledRows, "FACTORS", "%row"), kCalls);
  CHECK(count(text, "allocate") == 1);
  CHECK(count(text, "&[.bf16] = allocate") == 1);
  CHECK(count(text, "[f]") + count(text, "[.f]") == 0);
  CHECK(count(text, ": bf16") == 0);
}

TEST_CASE("narrow-elements: what a loop loads again and again is widened once, unless on a GPU") {
  const std::string source = with(kScaledRows, "FACTORS", "%w");
  const std::string text = after({cpu::bufferize, narrow}, source, kCalls);
  CHECK(count(text, "allocate") == 2);
  CHECK(depth_of(text, "&[f] = allocate") == 0);
  CHECK(count(after({cpu::bufferize, narrow_for_gpu}, source, kCalls), "allocate") == 1);
}

TEST_CASE("narrow-elements: a GPU multiplies two parameters as they are") {
  const std::string source = R"(func @"f"(%a: [f], %b: [f]) -> ([f]) {
  %n: i = size %a
  %total: &[f] = zeros 1
  contract %total, %a, %b, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, %n, 0, 1, 1
  %result: [f] = freeze %total
  yield %result
})";
  CHECK(count(after({narrow_for_gpu}, source), "&[f] = allocate") == 0);
  CHECK(count(after({narrow_for_gpu}, with(source, "contract", "contract.guarded")), "&[f] = allocate") == 2);
  CHECK(count(after({narrow}, source), "&[f] = allocate") == 2);
}

constexpr const char* kTwoResults = R"(func @"f"(%v: [f], %other: [f]) -> (f, [f], [f]) {
  %n: i = size %v
  %squares: [f] = loop.stack %n { (%i: i)
    %x: f = index %v, %i
    %y: f = mul %x, %x
    yield %y
  }
  %sum: f = loop.sum %n { (%j: i)
    %term: f = index TERMS, %j
    yield %term
  }
  yield %sum, %squares, LAST
})";

TEST_CASE("narrow-elements: a result that is also read is rounded only in a copy") {
  const std::string text = after({cpu::bufferize, narrow}, with(with(kTwoResults, "TERMS", "%squares"), "LAST", "%v"),
                                 {{sample({3}), sample({3})}});
  CHECK(count(text, "-> (f, [bf16], [bf16])") == 1);
  CHECK(depth_of(text, "&[f] = allocate") == 0);
  CHECK(text.find("mul") < text.find("&[bf16] = allocate"));
}

TEST_CASE("narrow-elements: kept tensors stay wide, even one that is also a result") {
  const std::string text =
      after({cpu::bufferize, narrow<1>}, with(with(kTwoResults, "TERMS", "%v"), "LAST", "%squares"),
            {{sample({3}), sample({3})}});
  CHECK(count(text, ": [f]) -> (f, [bf16], [f])") == 1);
  CHECK(count(text, "&[f] = allocate") == 1);
  CHECK(count(text, "&[bf16] = allocate") == 1);
}

TEST_CASE("narrow-elements: an accumulator adds in 32 bits") {
  const std::string text = after({narrow}, R"(func @"f"(%v: [f]) -> ([f]) {
  %n: i = size %v
  %total: &[f] = zeros 1
  loop %n { (%i: i)
    %x: f = index %v, %i
    add_to %total, 0, %x
    yield
  }
  %result: [f] = freeze %total
  yield %result
})",
                                 {{sample({3})}});
  CHECK(count(text, "&[f] = zeros") == 1);
  CHECK(count(text, "&[bf16] = allocate") == 1);
}

TEST_CASE("narrow-elements: with 32-bit elements it does nothing") {
  const std::string source = with(kScaledRows, "FACTORS", "%w");
  CHECK(after({cpu::bufferize, cpu::narrow_elements}, source) == after({cpu::bufferize}, source));
}

}  // namespace
}  // namespace ksc::test
