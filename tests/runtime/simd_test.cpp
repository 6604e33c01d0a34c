#include "runtime/simd_checks.h"
#include "runtime/simd_sets.h"
#include "support/catch.h"

namespace ks::test {

void expect(bool holds, const char* what, const char* where, int line) {
  INFO(what << ", at line " << line << " in " << where);
  CHECK(holds);
}

#define KS_TEST_CASES(name, supported)                                                       \
  TEST_CASE("vector operations agree with scalar ones on " #name, "[simd]") {                \
    if (supported) name::check_operations();                                                 \
  }                                                                                          \
  TEST_CASE("memory operations touch only their active lanes on " #name, "[simd]") {         \
    if (supported) name::check_memory();                                                     \
  }                                                                                          \
  TEST_CASE("narrow elements widen exactly and round to nearest even on " #name, "[simd]") { \
    if (supported) name::check_narrow();                                                     \
  }
KS_FOR_EACH_SET(KS_TEST_CASES)

}  // namespace ks::test
