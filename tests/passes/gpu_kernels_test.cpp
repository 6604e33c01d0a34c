// The passes that make kernels, and place what is in them.
#include "cpu/passes.h"
#include "gpu/passes.h"
#include "harness.h"
#include "nests.h"

namespace ksc::test {
namespace {

TEST_CASE("kernels: an outer loop is the grid, and a team shares the one inside it") {
  const std::string text = after({cpu::bufferize, gpu::make_kernels}, kColumnSums);
  CHECK(count(text, "kernel") == 1);
  CHECK(depth_of(text, "loop.grid") == 1);
  CHECK(depth_of(text, "loop.sum.team") == 2);
  const std::string printing = with(kColumnSums, "yield %x", "print %x\nyield %x");
  CHECK(count(after({cpu::bufferize, gpu::make_kernels}, printing), "grid") == 0);
}

const char* const kBufferedScatter = R"(func @"f"(%x: [f], %to: [i], %width: i) -> ([f]) {
  %n: i = size %x
  %total: &[f] = zeros %n
  loop %n { (%i: i)
    %buffer: &[f] = zeros 2
    %term: f = index %x, %i
    loop 2 { (%j: i)
      add_to %buffer, 0, %term
    }
    %row: [f] = freeze %buffer
    %sum: f = index %row, 0
    %k: i = index %to, %i
    add_to %total, %k, %sum
  }
  %result: [f] = freeze %total
  yield %result
})";

TEST_CASE("place-temporaries: a short buffer is in registers, and any other in a team's scratch") {
  const auto placed = [](const std::string& text) { return after({gpu::make_kernels, gpu::place_temporaries}, text); };
  CHECK(count(placed(kBufferedScatter), "zeros.local 2") == 1);
  CHECK(count(placed(with(kBufferedScatter, "zeros 2", "zeros %width")), "zeros.per_team") == 1);
}

TEST_CASE("mark-atomics: only an addition that two threads may make to one element") {
  const auto marked = [](const std::string& text) {
    return after({gpu::make_kernels, gpu::place_temporaries, gpu::mark_atomics}, text);
  };
  CHECK(count(marked(kBufferedScatter), "add_to.atomic") == 1);
  CHECK(count(marked(with(kBufferedScatter, "%total, %k", "%total, %i")), "atomic") == 0);
}

TEST_CASE("mark-atomics: two halves of a row are apart, unless the second starts too soon") {
  const std::string text = R"(func @"f"(%x: [f], %start: i) -> ([f]) {
  %n: i = size %x
  %length: i = mul %n, 2
  %total: &[f] = zeros %length
  loop %n { (%i: i)
    %term: f = index %x, %i
    add_to %total, %i, %term
    %later: i = add %i, START
    add_to %total, %later, %term
  }
  %result: [f] = freeze %total
  yield %result
})";
  const auto atomics = [&](const std::string& start) {
    return count(after({gpu::make_kernels, gpu::mark_atomics}, with(text, "START", start)), "atomic");
  };
  CHECK(atomics("%n") == 0);
  CHECK(atomics("%start") == 2);
  CHECK(atomics("%n\n%sooner: i = sub %later, 1\nadd_to %total, %sooner, %term") == 3);
}

TEST_CASE("order-additions: the host's tensor gets bins, and a team's temporary one thread") {
  const auto in_order = [](const ir::Unit& unit) {
    unit.module.arithmetic.deterministic = true;
    return gpu::order_additions(unit);
  };
  const auto ordered = [&](const std::string& text) {
    return after({gpu::make_kernels, gpu::place_temporaries, gpu::mark_atomics, in_order}, text);
  };
  CHECK(count(ordered(kBufferedScatter), "add_to.atomic.binned") == 1);
  CHECK(count(ordered(kBufferedScatter), "lone") == 0);
  const std::string wide = ordered(with(kBufferedScatter, "loop 2", "loop %width"));
  CHECK(count(wide, "lone_threads") == 1);
  CHECK(count(wide, "lone_team") == 0);
}

// Each row less its sum, by way of a temporary, with the sums of the columns.
const char* const kCentredRows = R"(func @"f"(%a: [.f]) -> ([.f], [f]) {
  %n: i = size %a
  %m: i = size(1) %a
  %out: &[.f] = allocate %n, %m
  %columns: &[f] = zeros %m
  loop %n { (%i: i)
    %row: [f] = index %a, %i
    %buffer: &[f] = allocate %m
    %sum: f = loop.sum %m { (%j: i)
      %x: f = index %row, %j
      %e: f = exp %x
      store %buffer, %j, %e
      yield %x
    }
    %powers: [f] = freeze %buffer
    %target: &[f] = index %out, %i
    loop %m { (%k: i)
      %y: f = index %row, %k
      %p: f = index %powers, %k
      %centred: f = sub %p, %sum
      store %target, %k, %centred
      add_to %columns, %k, %y
    }
  }
  %result: [.f] = freeze %out
  %sums: [f] = freeze %columns
  yield %result, %sums
})";

std::string placed(const std::string& text, const std::vector<Data>& calls = {{sample({3, 5})}}) {
  return after({gpu::make_kernels, gpu::keep_totals, gpu::stage_steps, gpu::stage_rows, gpu::place_temporaries,
                gpu::mark_atomics, gpu::pack_accesses, gpu::place_barriers},
               text, calls);
}

TEST_CASE("keep-totals: a vector that every row adds to takes no atomic addition") {
  CHECK(count(placed(kCentredRows), "merge") == 1);
  CHECK(count(placed(kCentredRows), "atomic") == 0);
  CHECK(count(placed(with(kCentredRows, "add_to %columns, %k", "add_to %columns, 0")), "atomic") == 1);
}

TEST_CASE("stage-rows: a row is staged only if it is read again") {
  CHECK(count(placed(kCentredRows), "stage.sliced") == 1);
  CHECK(count(placed(with(kCentredRows, "index %row, %k", "index %powers, %k")), "stage") == 0);
}

TEST_CASE("place-temporaries: a slice takes the room of one that is last read as it is made") {
  CHECK(count(placed(kCentredRows), "allocate.sliced(3)") == 1);
  const std::string read_twice = with(kCentredRows, "%buffer: &[f] = allocate %m", R"(%top: f = loop.max %m { (%q: i)
      %z: f = index %row, %q
      yield %z
    }
    %buffer: &[f] = allocate %m)");
  const std::string text =
      placed(with(with(read_twice, "index %row, %k", "index %powers, %k"), "exp %x", "sub %x, %top"));
  CHECK(count(text, "stage.sliced(2)") == 1);
  CHECK(count(text, "allocate.sliced(2)") == 1);
}

TEST_CASE("pack-accesses: an access that cannot be packed interleaves a kernel with slices") {
  CHECK(count(placed(kCentredRows), "store.packed") == 2);
  CHECK(count(placed(kCentredRows), "interleaved") == 0);
  const std::string text = placed(with(kCentredRows, "store %target, %k, %centred", R"(%last: i = sub %m, 1
      %back: i = sub %last, %k
      store %target, %back, %centred)"));
  CHECK(count(text, "store.packed") == 1);
  CHECK(count(text, "kernel.interleaved") == 1);
}

TEST_CASE("place-barriers: there are none until a thread reads another's element") {
  CHECK(count(placed(kCentredRows), "barrier") == 0);
  // One after the writes, and one before the next row's.
  CHECK(count(placed(with(kCentredRows, "index %powers, %k", "index %powers, 0")), "barrier") == 2);
}

TEST_CASE("stage-results: a row that two loops write to goes out once") {
  const auto staged = [](const std::string& text) {
    return after({gpu::make_kernels, gpu::stage_results}, text, {{sample({3, 5})}});
  };
  CHECK(count(staged(kCentredRows), "stage") == 0);
  const std::string text =
      staged(with(kCentredRows, "%powers: [f] = freeze %buffer\n    %target: &[f] = index %out, %i",
                  R"(%powers: [f] = freeze %buffer
    %target: &[f] = index %out, %i
    loop %m { (%c: i)
      store %target, %c, 1f
    })"));
  CHECK(count(text, "stage.overwrites") == 1);
  CHECK(count(text, "unstage") == 1);
}

TEST_CASE("stage-steps: a light recurrence moves its rows a tile at a time") {
  const std::string text = R"(func @"f"(%a: [.f]) -> ([.f]) {
  %n: i = size %a
  %m: i = size(1) %a
  %out: &[.f] = allocate %n, %m
  loop %n { (%i: i)
    %row: [f] = index %a, %i
    %target: &[f] = index %out, %i
    %last: f = loop %m, 0f { (%t: i, %state: f)
      %x: f = index %row, %t
      %next: f = add %state, %x
      store %target, %t, %next
      yield %next
    }
  }
  %result: [.f] = freeze %out
  yield %result
})";
  const std::string staged = placed(text, {{sample({2, 130})}});
  CHECK(count(staged, " = stage") == 2);
  CHECK(count(staged, "overwrites") == 1);
  CHECK(count(staged, "unstage") == 1);
  const std::string heavy =
      with(text, "%next: f = add %state, %x",
           "%a1: f = lgamma %x\n%a2: f = tan %a1\n%a3: f = pow %a2, %x\n%next: f = atan2 %state, %a3");
  CHECK(count(placed(heavy, {}), "stage") == 0);
}

TEST_CASE("describe-kernels: it remarks on each loop and temporary") {
  const auto describe = [](const ir::Unit& unit) {
    gpu::describe_kernels(unit);
    std::string all;
    for (const ir::Remark& remark : unit.module.remarks) all += remark.text + '\n';
    CHECK(count(all, "a thread for each iteration") == 1);
    CHECK(count(all, "runs in order") == 1);
    CHECK(count(all, "lives in registers") == 1);
    return false;
  };
  after({gpu::make_kernels, gpu::place_temporaries, describe}, kBufferedScatter);
}

}  // namespace
}  // namespace ksc::test
