// Builds a function that is to take the place of an entry.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "types/function_builder.h"

namespace ksc::types {

class EntryBuilder : public FunctionBuilder {
 public:
  // An expression can be used only once, so a value is passed as the way to write it.
  using Writer = std::function<ExprId()>;

  EntryBuilder(Program& program, const Entry& entry, std::vector<Parameter> parameters)
      : FunctionBuilder(program, entry.name, program[entry.function].location, std::move(parameters)),
        program_(program),
        entry_(entry) {}

  Type type_of(ExprId value) const { return program_[value].type; }
  ExprId retype(ExprId value, Type type) {
    return type_of(value) == type ? value : primitive(Primitive::kRetype, value, type);
  }
  ExprId index(ExprId position, ExprId tensor) {
    return primitive(Primitive::kIndex, tuple({position, tensor}), type_of(tensor).element());
  }
  ExprId size(ExprId tensor) { return primitive(Primitive::kSize, tensor, Type::index(type_of(tensor).rank())); }
  ExprId zero() {
    return add_expr(program_, {program_[entry_.function].location, Type::integer(), Literal{std::int64_t{0}}});
  }

  ExprId build(ExprId sizes, const std::function<ExprId(Local)>& element) {
    const Type position = type_of(sizes);
    const int rank = position.is(Type::Kind::kTuple) ? static_cast<int>(position.parts().size()) : 1;
    const ExprId lam = lambda(position, element);
    return primitive(Primitive::kBuild, tuple({sizes, lam}), Type::tensor(rank, type_of(lam).result()));
  }
  ExprId map(const Writer& tensor, const std::function<ExprId(const Writer&)>& element) {
    return build(size(tensor()), [&](Local i) { return element([&] { return index(use(i), tensor()); }); });
  }

  // It is not built in: with no user's call above it, errors belong at the entry.
  Entry finish_entry(ExprId result) {
    Entry made = entry_;
    made.function = finish(result);
    program_.functions[made.function.index()].built_in = false;
    return made;
  }

 private:
  Program& program_;
  const Entry& entry_;
};

}  // namespace ksc::types
