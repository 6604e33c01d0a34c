// The loop transformations themselves, with no policy to choose for them.
#include <algorithm>

#include "cpu/passes.h"
#include "harness.h"
#include "ir/text.h"
#include "nests.h"
#include "transform/fuse.h"
#include "transform/peel.h"
#include "transform/permute.h"
#include "transform/permute_fold.h"
#include "transform/skew.h"
#include "transform/speculate.h"
#include "transform/stage.h"
#include "transform/tile.h"
#include "transform/unroll_and_jam.h"

namespace ksc::test {
namespace {

using namespace ir;
using namespace transform;

// A pass that does that to each outermost loop.
template <void (*Transform)(Rewriter&, const Inst&)>
bool on_loops(const Unit& unit) {
  struct Pass : Rewriter {
    using Rewriter::Rewriter;
    void visit(const Inst& inst) override { inst.loop&& builder.depth() == 0 ? Transform(*this, inst) : copy(inst); }
  };
  return rewrite_where<Pass>(unit, is_loop);
}

// One that takes out the first statement of that kind inside a nest.
template <Op Kind, void (*TakeOut)(Distribution&, const Path&)>
bool on_statement(const Unit& unit) {
  return distribute(unit, [](const analysis::Analyses& analyses) {
    Plan plan;
    analysis::for_each_statement(analyses.function, [&](const Path& path) {
      if (plan.empty() && path.back().child != nullptr && path.back().child->op == Kind)
        plan[path.front().owner] = {[=](Distribution& from) { TakeOut(from, path); }};
    });
    return plan;
  });
}

const std::vector<Data> kMatrices = {{sample({0, 0})}, {sample({2, 3})}, {sample({3, 1})}, {sample({7, 5})}};

const char* const kRunningSum = R"(func @"f"(%v: [f]) -> (f, [f]) {
  %n: i = size %v
  %last: f, %all: [f] = loop.stack %n, 1f { (%i: i, %so_far: f)
    %x: f = index %v, %i
    %half: f = mul %so_far, 0.5f
    %next: f = add %half, %x
    yield %next, %next
  }
  yield %last, %all
})";
const std::vector<Data> kVectors = {{sample({0})}, {sample({2})}, {sample({3})}, {sample({8})}};

void split_by_three(Rewriter& rewriter, const Inst& loop) { split(rewriter, loop, Value::integer(3)); }

TEST_CASE("split: stacks, totals and states pass through the tiles") {
  CHECK(depth_of(after({on_loops<split_by_three>}, kRowSums, kMatrices), "exp") == 3);
  CHECK(depth_of(after({on_loops<split_by_three>}, kRunningSum, kVectors), "0.5f") == 2);
}

void peel_half(Rewriter& rewriter, const Inst& loop) {
  Pieces pieces(rewriter, loop);
  peel(rewriter, pieces, rewriter.builder.div(pieces.count(), Value::integer(2)),
       [&](Range range, ValueSpan state) { return pieces.run(range, state); });
}

TEST_CASE("peel: the second loop goes on from the first") {
  CHECK(count(after({on_loops<peel_half>}, kRowSums, kMatrices), "exp") == 2);
  CHECK(count(after({on_loops<peel_half>}, kRunningSum, kVectors), "0.5f") == 2);
}

void jam_three(Rewriter& rewriter, const Inst& loop) { unroll_and_jam(rewriter, loop, 3); }

TEST_CASE("unroll and jam: inner loops of one count become one, and others stay apart") {
  const std::string text = after({cpu::bufferize, on_loops<jam_three>}, kRowSums, kMatrices);
  CHECK(count(text, "loop.sum.sum.sum") == 1);
  CHECK(count(text, "exp") == 4);
  const std::string triangle = with(kRowSums, "loop.sum %m", "loop.sum %i");
  const std::string apart = after({cpu::bufferize, on_loops<jam_three>}, triangle, {{sample({7, 7})}});
  CHECK(count(apart, "loop.sum.sum") == 0);
  CHECK(count(apart, "exp") == 4);
}

bool fuse_all(const Unit& unit) {
  struct Pass : Fuser {
    using Fuser::Fuser;
    Values splice(const Region& region, ValueSpan arguments) override {
      if (builder.depth() > 0) return Fuser::splice(region, arguments);
      bind_all(region.params, arguments);
      rewrite(*region.insts.front());
      fuse(std::span(region.insts).subspan(1));
      return map_all(region.yields);
    }
  };
  return rewrite_where<Pass>(unit, is_loop);
}

TEST_CASE("fuse: a later loop takes its element from the same iteration") {
  const std::string text = after({fuse_all}, R"(func @"f"(%v: [f]) -> ([f], f) {
  %n: i = size %v
  %w: [f] = loop.stack %n { (%i: i)
    %x: f = index %v, %i
    %y: f = sin %x
    yield %y
  }
  %top: f = loop.max %n { (%j: i)
    %z: f = index %w, %j
    yield %z
  }
  yield %w, %top
})",
                                 kVectors);
  CHECK(count(text, "loop.stack.max") == 1);
  CHECK(count(text, "index") == 1);
}

void store_inner_loop(Distribution& from, const Path& path) {
  const Path whole = {{path.front().owner, path.front().region, nullptr}};
  from.materialize(whole, path.front().child->results);
}

TEST_CASE("distribute: a costly value is found once, in a nest of its own") {
  const std::string text = after({on_statement<Op::kLoop, store_inner_loop>}, kRowSums, kMatrices);
  CHECK(count(text, "exp") == 1);
  CHECK(count(text, "loop") == 3);
  CHECK(text.find("exp") < text.rfind("loop"));
}

const std::vector<Data> kWindows = {{sample({5}), sample({3}), sample({7})},
                                    {sample({2}), sample({4}), sample({9})},
                                    {sample({0}), sample({3}), sample({2})}};

void swap_loops(Distribution& from, const Path& path) { permute(from, path, {path[1].owner, path[0].owner}); }

TEST_CASE("permute: an addition gets its loops the other way round, with their checks") {
  std::vector<Data> calls = kWindows;
  calls.push_back({sample({5}), sample({3}), sample({6})});
  const std::string text = after({on_statement<Op::kAddTo, swap_loops>}, kReversedWindow, calls);
  CHECK(text.find("loop %4") < text.find("loop %3"));
  CHECK(count(text, "check") == 2);
}

void swap_sums(Rewriter& rewriter, const Inst& loop) {
  Loops order = nested_sums(loop);
  std::ranges::reverse(order);
  permute_nest(rewriter, nested_sums(loop), order);
}

TEST_CASE("permute: a perfect nest of sums takes any order") {
  const std::string sums = R"(func @"f"(%a: [.f]) -> (f) {
  %n: i = size %a
  %m: i = size(1) %a
  %total: f = loop.sum %n { (%i: i)
    %row: [f] = index %a, %i
    %sum: f = loop.sum %m { (%j: i)
      %x: f = index %row, %j
      yield %x
    }
    yield %sum
  }
  yield %total
})";
  const std::string text = after({on_loops<swap_sums>}, sums, kMatrices);
  CHECK(text.find("loop.sum %2") < text.find("loop.sum %1"));
  const Module triangle = parse(with(sums, "loop.sum %m", "loop.sum %i"));
  CHECK(nested_sums(*triangle.functions[0].body.insts.back()).size() == 1);
}

void move_fold_out(Distribution& from, const Path& path) {
  REQUIRE(can_permute_fold(path.front(), from.analyses));
  permute_fold(from, path.front());
}

TEST_CASE("permute: a fold moves outside a parallel loop") {
  const std::string text = after({on_statement<Op::kLoop, move_fold_out>}, kLayers,
                                 {{sample({3, 2}), sample({0, 2, 2})}, {sample({3, 2}), sample({4, 2, 2})}});
  CHECK(depth_of(text, "= loop %") == 0);
}

void tile_by_two(Distribution& from, const Path& path) { tile_sum(from, path, Value::integer(2)); }

TEST_CASE("tile: the tiles of a sum go outside its nest") {
  const std::string text = after({on_statement<Op::kLoop, tile_by_two>}, kColumnSums, kMatrices);
  CHECK(depth_of(text, "tile_start") == 1);
  CHECK(depth_of(text, "loop.sum") == 2);
}

void gather(Distribution& from, const Path& path) { skew(from, path, find_skew(path)); }

TEST_CASE("skew: a scatter becomes a gather") {
  const std::string text = after({on_statement<Op::kAddTo, gather>}, kReversedWindow, kWindows);
  CHECK(depth_of(text, "add_to") == 3);
  const Module strided = parse(with(kReversedWindow, "add %x, %d", "mul %x, %d"));
  analysis::for_each_statement(strided.functions[0], [](const Path& path) {
    if (path.back().child != nullptr && path.back().child->op == Op::kAddTo) CHECK(find_skew(path).empty());
  });
}

TEST_CASE("speculate: an element that does not exist is the filler, and nothing is checked") {
  Module module = parse(R"(func @"f"(%v: [f], %i: i) -> (f) {
  %n: i = size %v
  %inside: b = in_range %i, %n
  check.index %inside, %i, %n
  %x: f = index %v, %i
  %y: f = add %x, 1f
  yield %y
})");
  const Region& body = module.functions[0].body;
  replace_body(module, FunctionId(0), [&](Builder& builder) {
    const auto known = [&](Value old) {
      return old.is_constant() ? old : old.def() != nullptr ? Value() : builder.params()[old == body.params[0] ? 0 : 1];
    };
    return Values{speculate(builder, body.yields[0], known, builder.number(10))};
  });
  CHECK(evaluate(module, {tensor({2, 3}), 1}) == Data{4});
  CHECK(evaluate(module, {tensor({2, 3}), 2}) == Data{11});
}

TEST_CASE("stage: rows a fixed way apart move a register at a time, and others are gathered") {
  const auto staged = [](bool is_strided) {
    Module module = parse("func @\"f\"(%a: [.f], %stride: i) -> () {\n}\n");
    replace_body(module, FunctionId(0), [&](Builder& builder) {
      const Value first = is_strided ? Value::integer(0) : builder.scalar(Prim::kIota, {Value::integer(0)});
      const LaneRows rows{builder.params()[0], Value::boolean(true), first, builder.params()[1]};
      const Value buffer =
          builder.allocate(kFloat.stacked(true).stacked(true), {Value::integer(5), Value::integer(32)});
      stage(builder, Op::kLoadRows, std::array{rows, rows}, Value::integer(5), buffer);
      return Values();
    });
    return to_string(module);
  };
  CHECK(count(staged(true), "load_rows") == 2);
  CHECK(count(staged(true), "loop") == 0);
  CHECK(count(staged(false), "store_lanes") == 2);
  CHECK(depth_of(staged(false), "store_lanes") == 1);
}

}  // namespace
}  // namespace ksc::test
