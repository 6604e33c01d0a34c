// The passes that reshape nests for a GPU, before there are kernels.
#include "cpu/passes.h"
#include "gpu/passes.h"
#include "harness.h"
#include "nests.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

TEST_CASE("copy-literals: rows that are alike become one tensor, unless a loop would copy them again and again") {
  const std::string text = R"(func @"f"(%a: [f], %b: [f], %k: i) -> (f) {
  %both: [[f]] = literal %a, SECOND
  %row: [f] = index %both, %k
  %x: f = index %row, 0
  yield %x
})";
  const std::vector<Data> calls = {{sample({3}), sample({2}), 1}};
  CHECK(count(after({gpu::copy_literals}, with(text, "SECOND", "%a"), calls), "[.f] = literal") == 1);
  CHECK(count(after({gpu::copy_literals}, with(text, "SECOND", "%b"), calls), "[[f]] = literal") == 1);
}

// For each of a batch, the largest score of each row.
const char* const kScores = R"(func @"f"(%batch: [..f], %keys: [.f]) -> ([.f]) {
  %h: i = size %batch
  %n: i = size(1) %batch
  %d: i = size(2) %batch
  %m: i = size %keys
  %all: [.f] = loop.stack(%n) %h { (%b: i)
    %queries: [.f] = index %batch, %b
    %tops: [f] = loop.stack %n { (%i: i)
      %query: [f] = index %queries, %i
      %top: f = loop.max %m { (%j: i)
        %key: [f] = index %keys, %j
        %score: f = loop.sum %d { (%k: i)
          %x: f = index %query, %k
          %y: f = index %key, %k
          %term: f = mul %x, %y
          yield %term
        }
        yield %score
      }
      yield %top
    }
    yield %tops
  }
  yield %all
})";

TEST_CASE("tile-scores: only rows that take a maximum are tiled") {
  const std::vector<Data> calls = {{sample({2, 3, 2}), sample({4, 2})}};
  CHECK(count(after({gpu::tile_scores}, kScores, calls), "saving") == 1);
  CHECK(count(after({gpu::tile_scores}, with(kScores, "loop.max", "loop.sum"), calls), "saving") == 0);
}

TEST_CASE("lift-tiles: the loop over the tiles goes outside the batch") {
  CHECK(depth_of(after({gpu::tile_scores, gpu::lift_tiles}, kScores, {{sample({2, 3, 2}), sample({4, 2})}}),
                 "saving") == 0);
}

TEST_CASE("recompute-points: a temporary that is read at one place is not made") {
  const std::string text = R"(func @"f"(%a: [.f], %at: i) -> (f) {
  %n: i = size %a
  %m: i = size(1) %a
  %total: f = loop.sum %n { (%i: i)
    %row: [f] = index %a, %i
    %powers: [f], %sum: f = loop.stack.sum %m { (%j: i)
      %x: f = index %row, %j
      %e: f = exp %x
      yield %e, %e
    }
    %picked: f = index %powers, %at
    %share: f = div %picked, %sum
    yield %share
  }
  yield %total
})";
  CHECK(count(after({gpu::recompute_points}, text, {{sample({3, 4}), 2}}), "stack") == 0);
}

const char* const kPairs = R"(func @"f"(%x: [f], %y: [.f]) -> ([.f]) {
  %n: i = size %x
  %m: i = size %y
  %slopes: &[.f] = zeros %m, 2
  loop %n { (%i: i)
    %a: f = index %x, %i
    loop %m { (%j: i)
      %point: [f] = index %y, %j
      %slope: &[f] = index %slopes, %j
      loop 2 { (%d: i)
        %b: f = index %point, %d
        %term: f = mul %a, %b
        add_to %slope, %d, %term
      }
    }
  }
  %result: [.f] = freeze %slopes
  yield %result
})";

TEST_CASE("unroll-additions: each coordinate gets an addition of its own") {
  const std::string text = after({gpu::unroll_additions}, kPairs, {{sample({3}), sample({4, 2})}});
  CHECK(count(text, "add_to") == 2);
  CHECK(count(text, "loop") == 2);
}

TEST_CASE("separate-sums: the other side of a sum over pairs becomes a sum") {
  const auto reshaped = [](const std::string& text, const Data& call) {
    return after({gpu::unroll_additions, gpu::separate_sums, opt::lift_adds}, text, {call});
  };
  CHECK(depth_of(reshaped(kPairs, {sample({3}), sample({4, 2})}), "add_to") == 1);
  // Data for each pair would be read twice.
  const std::string per_pair =
      with(kPairs, "%point: [f] = index %y, %j", "%k: i = mul %i, %j\n%point: [f] = index %y, %k");
  CHECK(depth_of(reshaped(per_pair, {sample({2}), sample({4, 2})}), "add_to") == 2);
}

TEST_CASE("band-columns: each band is reduced apart, whatever the number of rows") {
  const std::vector<Data> calls = {{sample({0, 0})}, {sample({5, 3})}, {sample({200, 2})}, {sample({700, 1})}};
  CHECK(count(after({gpu::band_columns}, kColumnSums, calls), "loop.sum.short") == 1);
  CHECK(count(after({gpu::band_columns}, with(kColumnSums, "loop.sum", "loop.max"), calls), "loop.max") == 2);
  CHECK(count(after({gpu::band_columns}, kRowSums), "short") == 0);
}

TEST_CASE("clear-only-gaps: an accumulator is cleared only if the loop turns out not to cover it") {
  const std::string text = R"(func @"f"(%v: [f], %length: i) -> ([f]) {
  %n: i = size %v
  %last: i = sub %n, 1
  %sums: &[f] = zeros %length
  loop %n { (%i: i)
    %x: f = index %v, %i
    %back: i = sub %last, %i
    add_to %sums, %back, %x
  }
  %result: [f] = freeze %sums
  yield %result
})";
  const std::string stored = after({cpu::clear_only_gaps}, text, {{sample({3}), 3}, {sample({3}), 5}});
  CHECK(count(stored, "add_to") == 0);
  CHECK(depth_of(stored, "clear") == 1);
}

TEST_CASE("pass-cells: an entry takes and gives numbers in vectors") {
  const auto with_cells = [](const ir::Unit& unit) {
    unit.module.storage = {.cell_params = {1}, .gives_cells = true};
    return gpu::pass_cells(unit);
  };
  const std::string text = after({with_cells}, R"(func @"f"(%a: f, %k: i, %b: f) -> (f, i) {
  %c: f = sub %a, %b
  yield %c, %k
})");
  CHECK(results_of(text, {5, 7, tensor({3})}) == Data{tensor({2}), tensor({7})});
}

const char* const kTransposed = R"(func @"f"(%a: [.f]) -> ([.f], f) {
  %n: i = size %a
  %m: i = size(1) %a
  %out: &[.f] = allocate %m, %n
  %total: f = loop.sum %n { (%i: i)
    %row: [f] = index %a, %i
    %sum: f = loop.sum %m { (%j: i)
      %x: f = index %row, %j
      %column: &[f] = index %out, %j
      store %column, %i, %x
      yield %x
    }
    yield %sum
  }
  %result: [.f] = freeze %out
  yield %result, %total
})";

TEST_CASE("orient-nests: a transpose passes through a tile") {
  CHECK(count(after({gpu::orient_nests}, kTransposed, {{sample({33, 2})}, {sample({1, 40})}}), "allocate 32, 33") == 1);
}

TEST_CASE("orient-nests: a nest that only goes down columns is turned round") {
  const std::string text =
      with(kTransposed, "%x: f = index %row, %j", "%other: [f] = index %a, %j\n%x: f = index %other, %i");
  const std::string turned = after({gpu::orient_nests}, text, {{sample({3, 3})}});
  CHECK(count(turned, "allocate") == 1);
  CHECK(depth_of(turned, "&[f] = index") == 1);
}

TEST_CASE("measure-sizes: a loop whose temporaries are as long as its data says becomes a kernel") {
  const std::string text = R"(func @"f"(%lengths: [i]) -> (f) {
  %n: i = size %lengths
  %total: f = loop.sum %n { (%i: i)
    %length: i = index %lengths, %i
    %buffer: &[f] = zeros %length
    loop %length { (%j: i)
      add_to %buffer, 0, 1f
    }
    %row: [f] = freeze %buffer
    %x: f = index %row, 0
    yield %x
  }
  yield %total
})";
  CHECK(count(after({gpu::make_kernels}, text), "grid") == 0);
  CHECK(count(after({gpu::measure_sizes, gpu::make_kernels}, text, {{tensor({2, 5, 1})}}), "grid") == 2);
}

}  // namespace
}  // namespace ksc::test
