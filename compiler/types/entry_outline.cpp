#include "types/entry_outline.h"

#include <utility>
#include <vector>

#include "types/entry_builder.h"
#include "types/environment.h"

namespace ksc::types {
namespace {

using Kind = Type::Kind;
using Writer = EntryBuilder::Writer;

ExprId outline(EntryBuilder& body, const Writer& value, Type type) {
  if (type.is(Kind::kOpaque))
    return outline(
        body, [&] { return body.retype(value(), type.element()); }, type.element());
  if (type.is(Kind::kTensor))
    return body.map(value, [&](const Writer& element) { return outline(body, element, type.element()); });
  if (!type.is(Kind::kTuple)) return body.one();
  std::vector<ExprId> parts;
  for (const Type part : type.parts()) {
    const ExprId each = outline(
        body, [&] { return body.part(value(), parts.size()); }, part);
    parts.push_back(each);
  }
  return body.tuple(std::move(parts));
}

}  // namespace

Entry outline_entry(Module& module, const Entry& entry) {
  Program& program = module.environment().program;
  EntryBuilder body(program, entry, program[entry.function].parameters);
  const Local result = body.bind(body.call(add_value_of(program, entry.function), body.argument()));
  return body.finish_entry(outline(
      body, [&] { return body.use(result); }, result.type));
}

}  // namespace ksc::types
