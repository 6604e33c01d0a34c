// The running of passes.
#include "harness.h"
#include "ir/text.h"
#include "nests.h"
#include "opt/passes.h"
#include "pipeline/runner.h"
#include "support/error.h"

namespace ksc::test {
namespace {

using namespace pipeline;

std::vector<ir::Remark> remarks_of(ir::Pass pass, bool verifies) {
  ir::Module module = ir::parse(kRowSums);
  const Step steps[] = {{"a pass", pass}};
  Runner(module, {.verify = verifies}, {{"remove-dead-code", opt::remove_dead_code}, steps}).improve_loops();
  return module.remarks;
}

TEST_CASE("a pipeline that stops short says so, and under the verifier fails") {
  const ir::Pass is_never_done = [](const ir::Unit&) { return true; };
  CHECK(remarks_of(opt::hoist_invariants, true).empty());
  const std::vector<ir::Remark> remarks = remarks_of(is_never_done, false);
  REQUIRE(remarks.size() == 1);
  CHECK(remarks.front().is_warning);
  CHECK(count(remarks.front().text, "stopped short") == 1);
  CHECK_THROWS_AS(remarks_of(is_never_done, true), InternalError);
}

}  // namespace
}  // namespace ksc::test
