// The passes that make contractions of loops, and prepare for them.
#include "cpu/passes.h"
#include "harness.h"
#include "nests.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

const std::vector<Data> kOperands = {{sample({3, 4}), sample({2, 4})}, {sample({2, 0}), sample({3, 0})}};

bool extract_for_gpu(const ir::Unit& unit) {
  return opt::extract_products({unit.module, unit.graph, unit.functions, kGpuTarget});
}

TEST_CASE("extract-products: a product becomes one operation, and a near miss does not") {
  const std::string text = after({opt::extract_products}, kProduct, kOperands);
  CHECK(count(text, "contract") == 1);
  CHECK(count(text, "loop.sum") == 0);
  CHECK(count(after({opt::extract_products}, with(kProduct, "mul %x", "max %x")), "contract") == 0);
  CHECK(count(after({opt::extract_products}, with(kProduct, "loop.sum %p", "loop.sum 4")), "contract") == 0);
}

TEST_CASE("extract-products: a flat operand is read in place, by a stride that is a size") {
  const std::string flat = with(with(with(kProduct, "%b: [.f]", "%b: [f], %m: i"), "%m: i = size %b\n", ""),
                                "%right: [f] = index %b, %j\n", "");
  const std::string text = after(
      {opt::extract_products},
      with(flat, "%y: f = index %right, %k", "%first: i = mul %k, %m\n%at: i = add %first, %j\n%y: f = index %b, %at"),
      {{sample({3, 4}), sample({8}), 2}});
  CHECK(count(text, "contract") == 1);
  CHECK(count(text, "loop") == 0);
}

TEST_CASE("extract-products: for a GPU, a loop around a product is a batch axis") {
  std::string batch = with(kProduct, "(%a: [.f], %b: [.f]) -> ([.f])", "(%as: [..f], %bs: [..f]) -> ([..f])");
  batch = with(with(with(batch, "size %a\n", "size(1) %as\n"), "size %b\n", "size(1) %bs\n"), "size(1) %a\n",
               "size(2) %as\n%h: i = size %as\n%cs: [..f] = loop.stack(%n, %m) %h { (%e: i)\n"
               "%a: [.f] = index %as, %e\n%b: [.f] = index %bs, %e\n");
  batch = with(batch, "yield %c\n", "yield %c\n}\nyield %cs\n");
  const std::vector<Data> calls = {{sample({2, 3, 4}), sample({2, 5, 4})}};
  CHECK(count(after({extract_for_gpu}, batch, calls), "loop") == 0);
  CHECK(depth_of(after({opt::extract_products}, batch, calls), "contract") == 2);
}

TEST_CASE("store-products: a contraction that covers its total need not have it cleared") {
  const std::string text = after({opt::extract_products, cpu::store_products}, kProduct, kOperands);
  CHECK(count(text, "zeros") == 0);
  CHECK(count(text, "contract.overwrites") == 2);
  const std::string twice = with(kProduct, "yield %term", "%both: f = add %term, %term\nyield %both");
  CHECK(count(after({opt::extract_products, cpu::store_products}, twice, kOperands), "overwrites") == 2);
}

TEST_CASE("tile-products: the outermost loop around a product is split, unless it is short") {
  const std::vector<Data> calls = {{sample({300, 2}), sample({2, 2})}};
  CHECK(count(after({cpu::tile_products}, kProduct, calls), "tile_start") == 1);
  CHECK(count(after({cpu::tile_products}, with(kProduct, "(%m) %n", "(%m) 100"), calls), "tile_start") == 0);
}

TEST_CASE("block-products: a sum is tiled if an operand would be stored along all of it") {
  CHECK(count(after({cpu::block_products}, kProduct), "tile_start") == 0);
  const std::string computed = with(kProduct, "%y: f = index %right, %k", "%s: i = mul %j, %k\n%y: f = to_float %s");
  CHECK(depth_of(after({cpu::block_products}, computed, kOperands), "tile_start") == 1);
}

TEST_CASE("batch-folds: a fold leaves the loop over samples, if its steps then make products") {
  const std::vector<Data> calls = {{sample({3, 2}), sample({4, 2, 2})}};
  CHECK(depth_of(after({opt::batch_folds}, kLayers, calls), "= loop %") == 0);
  CHECK(depth_of(after({opt::batch_folds}, with(kLayers, "loop %depth", "loop %i"), calls), "= loop %") == 1);
}

}  // namespace
}  // namespace ksc::test
