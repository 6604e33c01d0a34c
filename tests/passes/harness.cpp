#include "harness.h"

#include <span>

#include "ad/differentiate.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "opt/passes.h"

namespace ksc::test {
namespace {

void run(ir::Pass pass, ir::Module& module) {
  for (const ir::Pass step : {pass, opt::remove_dead_code}) {
    const ir::CallGraph graph(module);
    step({module, graph, graph.functions()});
    ir::verify(module);
  }
}

void take_derivatives(ir::Module& module) {
  const std::string text = ir::to_string(module);
  if (count(text, "forward @") + count(text, "reverse @") > 0) run(differentiate, module);
}

Datum sample_from(std::span<const int> sizes, int& seed) {
  if (sizes.empty()) return std::sin(seed += 2);
  Data rows;
  while (std::ssize(rows) < sizes[0]) rows.push_back(sample_from(sizes.subspan(1), seed));
  return Datum(rows);
}

}  // namespace

std::string after(std::initializer_list<ir::Pass> passes, const std::string& text, const std::vector<Data>& calls) {
  ir::Module module = ir::parse(text);
  ir::verify(module);
  for (const ir::Pass pass : passes) run(pass, module);
  const std::string result = ir::to_string(module);
  if (!calls.empty()) take_derivatives(module);
  for (const Data& arguments : calls) {
    CAPTURE(result, arguments);
    CHECK(evaluate(module, arguments) == results_of(text, arguments));
  }
  UNSCOPED_INFO(result);  // Shown if the caller's next assertion fails.
  return result;
}

Data results_of(const std::string& text, const Data& arguments) {
  ir::Module module = ir::parse(text);
  take_derivatives(module);
  return evaluate(module, arguments);
}

bool differentiate(const ir::Unit& unit) {
  ad::differentiate(unit.module, {});
  const ir::CallGraph graph(unit.module);
  opt::simplify({unit.module, graph, graph.functions()});
  return true;
}

int count(std::string_view text, std::string_view word) {
  int found = 0;
  for (auto at = text.find(word); at != text.npos; at = text.find(word, at + 1)) ++found;
  return found;
}

int depth_of(std::string_view text, std::string_view word) {
  REQUIRE(count(text, word) > 0);
  const std::string_view line = text.substr(text.rfind('\n', text.find(word)) + 1);
  return static_cast<int>(line.find_first_not_of(' ')) / 2 - 1;
}

std::string with(std::string text, std::string_view hole, std::string_view filling) {
  REQUIRE(count(text, hole) > 0);
  for (auto at = text.find(hole); at != text.npos; at = text.find(hole, at + filling.size()))
    text.replace(at, hole.size(), filling);
  return text;
}

Datum sample(std::initializer_list<int> sizes) {
  int seed = 0;
  return sample_from(sizes, seed);
}

}  // namespace ksc::test
