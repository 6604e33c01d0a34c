#include "target/tuning.h"

namespace ksc {

const Tuning tuning{};

}  // namespace ksc
