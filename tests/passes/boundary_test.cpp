// A function as two passes, against its whole reverse derivative.
#include "ad/boundary.h"

#include "harness.h"
#include "ir/text.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

// The sine of each row's product with x, where `CONDITION` holds.
const std::string kLayer = R"(func @"layer"(%w: [.f], %x: [f]) -> ([f]) {
  %n: i = size %w
  %k: i = size(1) %w
  %y: [f] = loop.stack %n { (%i: i)
    %row: [f] = index %w, %i
    %corner: f = index %row, 0
    %first: f = exp %corner
    %is_taken: b = CONDITION
    %element: f = if %is_taken {
      %sum: f = loop.REDUCE %k { (%j: i)
        %a: f = index %row, %j
        %b: f = index %x, %j
        %term: f = mul %a, %b
        yield %term
      }
      %sine: f = sin %sum
      yield %sine
    } {
      yield %first
    }
    yield %element
  }
  yield %y
}
)";

const std::string kTwoLayers = R"(func @"f"(%w: [.f], %x: [f]) -> ([f]) {
  %h: [f] = call @"layer" %w, %x
  %y: [f] = call @"layer" %w, %h
  yield %y
}
)";

std::string layer(std::string_view condition = "lt 0, %i", std::string_view reduce = "sum") {
  return with(with(kLayer, "CONDITION", condition), "REDUCE", reduce);
}

std::size_t sums_in(const std::string& text) {
  ir::Module module = ir::parse(text);
  return ad::find_sums(module, module.entries.front().fast).size();
}

void run(ir::Module& module, std::initializer_list<ir::Pass> passes) {
  for (const ir::Pass pass : passes) {
    const ir::CallGraph graph(module);
    pass({module, graph, graph.functions()});
  }
}

// The forward or the reverse pass, which keeps the first `count` sums.
ir::Module pass_of(const std::string& text, std::size_t count, bool is_reverse) {
  ir::Module module = ir::parse(text);
  const ir::FunctionId function = module.entries.front().fast;
  std::vector<ad::Sum> kept = ad::find_sums(module, function);
  kept.resize(count);
  const ir::FunctionId pass = is_reverse ? ad::define_reverse_pass(module, function, kept, {true, true}, {true})
                                         : ad::define_forward_pass(module, function, kept);
  module.entries = {{pass, pass, module[pass].params}};
  run(module, {differentiate, opt::erase_derivative_marks, opt::inline_calls, opt::prune_signatures});
  return module;
}

TEST_CASE("boundary: any choice of sums gives the same derivative, through calls and branches") {
  const std::string text = kTwoLayers + layer();
  REQUIRE(sums_in(text) == 2);
  const Data arguments = {sample({3, 3}), sample({3})};
  std::vector<Data> gradients;
  for (std::size_t count = 0; count <= 2; ++count) {
    Data results = evaluate(pass_of(text, count, false), arguments);
    CHECK(results.front() == results_of(text, arguments).front());
    results.front() = tensor({1, -2, 3});
    results.insert(results.begin(), arguments.begin(), arguments.end());
    gradients.push_back(evaluate(pass_of(text, count, true), results));
    CHECK(gradients.back().size() == 2);
    CHECK(gradients.back() == gradients.front());
  }
}

TEST_CASE("boundary: the reverse pass computes no sum that was kept") {
  const std::string text = kTwoLayers + layer();
  CHECK(count(ir::to_string(pass_of(text, 0, true)), "loop.sum") > 0);
  const ir::Module module = pass_of(text, 2, true);
  CHECK(count(ir::to_string(module), "loop.sum") == 0);
  CHECK(ad::find_read(module[module.entries.front().fast], 2) == std::vector{true, true});
}

TEST_CASE("boundary: nothing is kept that rounding could set apart from what is recomputed") {
  CHECK(sums_in(layer()) == 1);
  CHECK(sums_in(layer("lt 0f, %first")) == 0);
  CHECK(sums_in(layer("lt 0, %i", "max")) == 0);
}

}  // namespace
}  // namespace ksc::test
