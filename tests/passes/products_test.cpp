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

TEST_CASE("extract-products: a mask that may be dense is no obstacle, and the product stops at its hull") {
  const auto masked = [](const char* test) {
    const std::string opened =
        with(kProduct, "%sum: f = loop.sum %p", std::string(test) + "\n%kept: f = if %sees {\n%sum: f = loop.sum %p");
    return with(with(opened, "yield %sum", "yield %sum\n} { yield 7f }\nyield %kept"), "%b: [.f]", "%b: [.f], %d: i");
  };
  std::vector<Data> calls;
  for (const double shift : {-9, -2, 0, 1, 9}) calls.push_back({sample({4, 3}), sample({6, 3}), shift});
  const auto products = [&](const char* test) {
    return count(after({opt::extract_products}, masked(test), calls), "contract");
  };
  CHECK(products("%last: i = add %i, %d\n%sees: b = le %j, %last") == 1);
  CHECK(products("%gap: i = sub %j, %i\n%sees: b = in_range %gap, 2") == 1);
  CHECK(products("%low: b = lt %j, %d\n%high: b = lt %i, %j\n%sees: b = or %low, %high") == 1);
  CHECK(products("%sees: b = ne %i, %j") == 1);
  CHECK(products("%sees: b = eq %i, %j") == 0);
}

TEST_CASE("extract-products: a product that adds to rows which are looked up is scattered afterwards") {
  const char* const text = R"(func @"f"(%a: [.f], %b: [.f], %rows: [i]) -> ([.f]) {
  %n: i = size %a
  %p: i = size(1) %a
  %m: i = size(1) %b
  %total: &[.f] = zeros 3, %m
  loop %n { (%i: i)
    %at: i = index %rows, %i
    %is_row: b = in_range %at, 3
    check.index %is_row, %at, 3
    %place: &[f] = index %total, %at
    %left: [f] = index %a, %i
    loop %p { (%k: i)
      %x: f = index %left, %k
      %right: [f] = index %b, %k
      loop %m { (%j: i)
        %y: f = index %right, %j
        %term: f = mul %x, %y
        add_to %place, %j, %term
      }
    }
  }
  %c: [.f] = freeze %total
  yield %c
})";
  const std::vector<Data> calls = {{sample({3, 4}), sample({4, 5}), tensor({2, 0, 2})},
                                   {sample({2, 4}), sample({4, 5}), tensor({1, 3})}};
  const std::string scattered = after({opt::extract_products}, text, calls);
  CHECK(count(scattered, "contract") == 1);
  CHECK(scattered.find("contract") < scattered.find("add_to"));
}

// For each row of a, a sum over the exponentials of its products with the rows of b up to a little past its own.
const char* const kMaskedRows = R"(func @"f"(%a: [.f], %b: [.f], %d: i) -> ([f]) {
  %n: i = size %a
  %m: i = size %b
  %p: i = size(1) %a
  %totals: [f] = loop.stack %n { (%i: i)
    %left: [f] = index %a, %i
    %last: i = add %i, %d
    %scores: [f] = loop.stack %m { (%j: i)
      %sees: b = le %j, %last
      %score: f = if %sees {
        %right: [f] = index %b, %j
        %dot: f = loop.sum %p { (%k: i)
          %x: f = index %left, %k
          %y: f = index %right, %k
          %term: f = mul %x, %y
          yield %term
        }
        yield %dot
      } {
        yield -inff
      }
      yield %score
    }
    %weights: [f] = loop.stack %m { (%l: i)
      %z: f = index %scores, %l
      %e: f = exp %z
      yield %e
    }
    %total: f = loop.sum %m { (%r: i)
      %w: f = index %weights, %r
      yield %w
    }
    yield %total
  }
  yield %totals
})";

TEST_CASE("narrow-rows: the loops that do nothing past a mask stop there, and the others read a constant") {
  std::vector<Data> calls;
  for (const double shift : {-200, -1, 3, 200}) calls.push_back({sample({131, 2}), sample({140, 2}), shift});
  const auto whole_rows = [&](const std::string& text) {
    const std::string narrowed = after({cpu::tile_products, cpu::narrow_rows}, text, calls);
    return count(narrowed, "loop.stack %4 ") + count(narrowed, "loop.sum %4 ");
  };
  CHECK(whole_rows(kMaskedRows) == 0);
  CHECK(whole_rows(with(kMaskedRows, "le %j, %last", "le %last, %j")) == 0);
  CHECK(whole_rows(with(kMaskedRows, "yield %w", "%more: f = add %w, 1f\nyield %more")) == 2);
  CHECK(whole_rows(with(kMaskedRows, "-inff", "-9f")) == 3);
}

// Needs: w has as many channels as v.
const char* const kConvolution = R"(func @"f"(%w: [..f], %v: [.f], %n: i) -> ([.f]) {
  %filters: i = size %w
  %channels: i = size(1) %w
  %taps: i = size(2) %w
  %out: [.f] = loop.stack(%n) %filters { (%o: i)
    %filter: [.f] = index %w, %o
    %row: [f] = loop.stack %n { (%x: i)
      %sum: f = loop.sum %channels { (%c: i)
        %weights: [f] = index %filter, %c
        %signal: [f] = index %v, %c
        %part: f = loop.sum %taps { (%d: i)
          %at: i = add %x, %d
          %a: f = index %weights, %d
          %b: f = index %signal, %at
          %term: f = mul %a, %b
          yield %term
        }
        yield %part
      }
      yield %sum
    }
    yield %row
  }
  yield %out
})";

TEST_CASE("unfold-windows: a convolution of several filters is a product for each tile of its windows") {
  const std::vector<Data> calls = {{sample({5, 2, 3}), sample({2, 302}), 300},
                                   {sample({2, 2, 3}), sample({2, 6}), 4},
                                   {sample({4, 0, 3}), sample({0, 6}), 4}};
  const std::string text = after({cpu::unfold_windows}, kConvolution, calls);
  CHECK(count(text, "contract") == 1);
  CHECK(count(text, "tile_start") == 1);
  CHECK(count(after({cpu::unfold_windows}, with(kConvolution, "mul %a", "max %a")), "contract") == 0);
  CHECK(count(after({cpu::unfold_windows}, with(kConvolution, "(%n) %filters", "(%n) 2")), "contract") == 0);
}

}  // namespace
}  // namespace ksc::test
