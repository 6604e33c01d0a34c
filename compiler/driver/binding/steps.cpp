#include "driver/binding/steps.h"

#include <span>
#include <sstream>
#include <vector>

#include "codegen/c_signature.h"

namespace ksc::driver {
namespace {

std::string next_field(std::istream& fields, char separator) {
  std::string field;
  std::getline(fields, field, separator);
  return field;
}

std::vector<bool> read_flags(const std::string& digits) {
  std::vector<bool> flags;
  for (const char digit : digits) flags.push_back(digit == '1');
  return flags;
}

// Python has no number for a leaf that carries nothing.
void read_depths(std::istream& numbers, std::span<const codegen::CLeaf> leaves, std::vector<int>& depths) {
  for (const codegen::CLeaf& leaf : leaves)
    depths.push_back(leaf.is_dropped ? types::EntryBatch::kShared : std::stoi(next_field(numbers, ',')));
}

types::EntryBatch read_batch(std::istream& fields, const codegen::CSignature& signature) {
  types::EntryBatch batch;
  std::istringstream parameters(next_field(fields, ':'));
  for (const auto& leaves : signature.parameters) read_depths(parameters, leaves, batch.parameters);
  read_depths(fields, signature.result, batch.results);
  return batch;
}

}  // namespace

void take_step(Compilation& compilation, const std::string& step) {
  std::istringstream fields(step);
  const std::string word = next_field(fields, ':');
  if (word == "outline") {
    compilation.outline_last();
  } else if (word == "map") {
    const types::Entry& entry = compilation.entries().back();
    compilation.batch_last(read_batch(fields, codegen::c_signature(compilation.program()[entry.function], entry)));
  } else {
    compilation.derive_last({word == "fwd" ? types::Derivation::kFwd : types::Derivation::kRev,
                             read_flags(next_field(fields, ':')), read_flags(next_field(fields, ':'))});
  }
}

}  // namespace ksc::driver
