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

// Each column times its sum.
const char* const kScaledColumns = R"(func @"f"(%a: [.f]) -> ([.f]) {
  %n: i = size %a
  %m: i = size(1) %a
  %out: &[.f] = zeros %n, %m
  loop %m { (%j: i)
    %sum: f = loop.sum %n { (%i: i)
      %row: [f] = index %a, %i
      %x: f = index %row, %j
      yield %x
    }
    loop %n { (%k: i)
      %other: [f] = index %a, %k
      %y: f = index %other, %j
      %term: f = mul %y, %sum
      %target: &[f] = index %out, %k
      add_to %target, %j, %term
    }
  }
  %result: [.f] = freeze %out
  yield %result
})";

TEST_CASE("turn-columns: an addition goes along rows, and its column's sum is found once") {
  const std::string text = after({gpu::turn_columns}, kScaledColumns, {{sample({3, 2})}, {sample({1, 5})}});
  CHECK(depth_of(text, "&[f] = index") == 1);
  CHECK(count(text, "loop.sum") == 1);
  CHECK(count(text, "loop.stack") == 1);
}

TEST_CASE("join-rows: rows that may be longer than their loop are cleared together") {
  const std::string text = R"(func @"f"(%a: [.f], %length: i) -> ([.f]) {
  %n: i = size %a
  %m: i = size(1) %a
  %all: [.f] = loop.stack(%length) %n { (%i: i)
    %row: [f] = index %a, %i
    %sums: &[f] = zeros %length
    loop %m { (%j: i)
      %x: f = index %row, %j
      add_to %sums, %j, %x
    }
    %done: [f] = freeze %sums
    yield %done
  }
  yield %all
})";
  CHECK(depth_of(after({gpu::join_rows}, text, {{sample({2, 3}), 3}, {sample({2, 3}), 5}}), "zeros") == 0);
  CHECK(depth_of(after({gpu::join_rows}, with(text, "%sums, %j", "%sums, 0")), "zeros") == 1);
}

// The sum of each matrix, less 1.
const char* const kMatrixSums = R"(func @"f"(%all: [..f]) -> ([f]) {
  %count: i = size %all
  %n: i = size(1) %all
  %m: i = size(2) %all
  %sums: [f] = loop.stack %count { (%b: i)
    %a: [.f] = index %all, %b
    %sum: f = loop.sum %n { (%i: i)
      %row: [f] = index %a, %i
      %part: f = loop.sum %m { (%j: i)
        %x: f = index %row, %j
        yield %x
      }
      yield %part
    }
    %less: f = sub %sum, 1f
    yield %less
  }
  yield %sums
})";

TEST_CASE("coalesce-axes: a nest over a whole matrix becomes one loop, unless it needs an index") {
  CHECK(count(after({cpu::bufferize, gpu::coalesce_axes}, kMatrixSums), "loop.sum") == 1);
  const std::string weighted = with(kMatrixSums, "yield %x", "%w: f = to_float %i\n%y: f = mul %w, %x\nyield %y");
  CHECK(count(after({cpu::bufferize, gpu::coalesce_axes}, weighted), "loop.sum") == 2);
  const std::string square = with(kMatrixSums, "loop.sum %m", "loop.sum %n");
  CHECK(count(after({cpu::bufferize, gpu::coalesce_axes}, square), "loop.sum") == 2);
}

TEST_CASE("kernels: a team goes along the rows of its matrix if they are long, and else takes one each") {
  const std::string text = after({cpu::bufferize, gpu::make_kernels}, kMatrixSums);
  CHECK(count(text, "loop.sum.team") == 2);
  CHECK(depth_of(text, "loop.sum.team") == 4);
}

TEST_CASE("jam-pairs: several sums share the loads of the other side, unless each has its own data") {
  const std::string text = R"(func @"f"(%x: [f], %y: [f]) -> (f) {
  %n: i = size %x
  %m: i = size %y
  %total: f = loop.sum %n { (%i: i)
    %a: f = index %x, %i
    %sum: f = loop.sum %m { (%j: i)
      %b: f = index %y, %j
      %term: f = max %a, %b
      yield %term
    }
    %square: f = mul %sum, %sum
    yield %square
  }
  yield %total
})";
  CHECK(count(after({gpu::jam_pairs}, text, {{sample({9}), sample({3})}}), "loop.sum.sum.sum.sum") == 1);
  CHECK(count(after({gpu::jam_pairs}, with(text, "%b: f = index %y, %j", "%k: i = mul %i, %j\n%b: f = index %y, %k")),
              "loop") == 2);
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
