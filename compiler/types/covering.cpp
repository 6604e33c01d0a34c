#include "types/covering.h"

#include <algorithm>
#include <functional>
#include <set>

#include "types/function_builder.h"

namespace ksc::types {
namespace {

// Whether code is seen to end, whatever it is given.
class Termination {
 public:
  explicit Termination(const Program& program) : program_(program) {}

  bool ends(ExprId root) {
    bool all = true;
    walk(program_, root, [&](const Expr& expr) {
      if (const auto* call = std::get_if<Call>(&expr.form)) all &= ends(call->callee);
      if (const auto* call = std::get_if<PrimitiveCall>(&expr.form)) all &= call->primitive != Primitive::kWhile;
    });
    return all;
  }

 private:
  bool ends(FunctionId function) {
    // A function that is met again before its answer is known is recursive.
    const auto [entry, is_new] = known_.try_emplace(function, false);
    if (!is_new) return entry->second;
    const auto& definition = program_[function].definition;
    if (const auto* derived = std::get_if<Derived>(&definition)) return entry->second = ends(derived->of);
    const auto* defined = std::get_if<Defined>(&definition);
    return entry->second = defined == nullptr || ends(defined->body);
  }

  const Program& program_;
  std::map<FunctionId, bool> known_;
};

class BodyCoverer {
 public:
  BodyCoverer(Program& program, Termination& termination, const std::function<FunctionId(FunctionId)>& covering_of)
      : program_(program), termination_(termination), covering_of_(covering_of) {}

  Defined cover(const Defined& function) {
    count_ = function.variable_count;
    const ExprId body = copy(function.body);
    return {body, count_};
  }

 private:
  using Locals = std::span<const Local>;

  Type type_of(ExprId id) const { return program_[id].type; }
  ExprId add(Type type, decltype(Expr::form) form) { return add_expr(program_, {at_, type, std::move(form)}); }
  ExprId use(Local variable) { return add(variable.type, Variable{variable.id}); }
  ExprId integer(std::int64_t value) { return add(Type::integer(), Literal{value}); }
  ExprId choose(ExprId condition, ExprId then, ExprId otherwise) {
    return add(type_of(then), If{condition, then, otherwise});
  }
  ExprId builtin(std::string_view name, std::vector<ExprId> operands) {
    const ExprId argument = add_argument(program_, at_, std::move(operands));
    return add_builtin_call(program_, at_, *match_builtin(name, type_of(argument)), argument);
  }
  ExprId covered(ExprId value, ExprId other) {
    return add(type_of(value), PrimitiveCall{Primitive::kCover, add_tuple(program_, at_, {value, other})});
  }
  ExprId unpack(ExprId tuple, const std::function<ExprId(Locals)>& use_parts) {
    return add_unpacking(program_, at_, tuple, count_, use_parts);
  }
  ExprId with(std::vector<ExprId> values, const std::function<ExprId(Locals)>& use_them) {
    return unpack(add_tuple(program_, at_, std::move(values)), use_them);
  }

  bool is_on_integers(ExprId condition) const {
    const auto& form = program_[condition].form;
    if (const auto* variable = std::get_if<Variable>(&form)) return on_integers_.contains(variable->id);
    if (const auto* let = std::get_if<Let>(&form)) return is_on_integers(let->body);
    if (std::holds_alternative<Call>(form)) return false;
    if (const auto* call = std::get_if<PrimitiveCall>(&form)) {
      const Type operands = type_of(call->argument);
      if (operands.holds(Type::Kind::kFloat) || operands.holds(Type::Kind::kLam)) return false;
      if (!operands.holds(Type::Kind::kBool)) return true;
    }
    bool all = true;
    for_each_child(form, [&](ExprId child) { all &= is_on_integers(child); });
    return all;
  }

  ExprId copy(ExprId id) {
    const Expr& expr = program_[id];
    if (const auto* assertion = std::get_if<Assert>(&expr.form)) return copy(assertion->body);
    if (const auto* let = std::get_if<Let>(&expr.form)) {
      for (const Binding& binding : let->bindings) {
        if (type_of(binding.value) == Type::boolean() && is_on_integers(binding.value))
          on_integers_.insert(binding.variables.front());
      }
    }
    auto form = expr.form;
    for_each_child(form, [&](ExprId& child) { child = copy(child); });
    at_ = expr.location;
    if (auto* call = std::get_if<Call>(&form)) call->callee = covering_of_(call->callee);
    if (const auto* call = std::get_if<PrimitiveCall>(&form)) return make_safe(*call, expr.type);
    const auto* old = std::get_if<If>(&expr.form);
    if (old == nullptr || !expr.type.holds(Type::Kind::kFloat) || is_on_integers(old->condition) ||
        !termination_.ends(old->then) || !termination_.ends(old->otherwise))
      return add(expr.type, std::move(form));
    const If branch = std::get<If>(form);
    return with({branch.then, branch.otherwise}, [&](Locals x) {
      return choose(branch.condition, covered(use(x[0]), use(x[1])), covered(use(x[1]), use(x[0])));
    });
  }

  ExprId make_safe(const PrimitiveCall& call, Type result) {
    const Primitive primitive = call.primitive;
    if (primitive == Primitive::kIndex)
      return unpack(call.argument, [&](Locals x) { return safe_index(x[0], x[1], result); });
    if (primitive == Primitive::kSet || primitive == Primitive::kAddAt) {
      return unpack(call.argument, [&](Locals x) {
        const ExprId update =
            add(result, PrimitiveCall{primitive, add_tuple(program_, at_, {use(x[0]), use(x[1]), use(x[2])})});
        return choose(fits([&] { return use(x[0]); }, x[2]), update, use(x[2]));
      });
    }
    if (primitive == Primitive::kToInteger) {
      return with({call.argument}, [&](Locals x) {
        const ExprId limit = add(Type::floating(), Literal{FloatLiteral{0x1p62, 0x1p62F}});
        return choose(builtin("lt", {builtin("abs", {use(x[0])}), limit}), builtin("to_integer", {use(x[0])}),
                      integer(0));
      });
    }
    if (primitive != Primitive::kVecMax && primitive != Primitive::kVecMin) return add(result, call);
    // Any element may be the extreme one elsewhere.
    return with({call.argument}, [&](Locals v) {
      return covered(add(result, PrimitiveCall{primitive, use(v[0])}), builtin("sum", {use(v[0])}));
    });
  }

  ExprId fits(const std::function<ExprId()>& position, Local tensor) {
    const int rank = tensor.type.rank();
    const auto along = [&](ExprId whole, int axis) {
      return rank == 1 ? whole : add(Type::integer(), PrimitiveCall{Primitive::kGet, whole, axis});
    };
    ExprId all = add(Type::boolean(), Literal{true});
    for (int axis = 0; axis < rank; ++axis) {
      const ExprId is_below = builtin("lt", {along(position(), axis), along(builtin("size", {use(tensor)}), axis)});
      all = builtin("and", {all, builtin("and", {builtin("gte", {along(position(), axis), integer(0)}), is_below})});
    }
    return all;
  }

  // Out of range it gives zeros. But a row must have a size that fits its fellows, so then it gives the first.
  ExprId safe_index(Local index, Local tensor, Type element) {
    const auto element_at = [&](const std::function<ExprId()>& position, ExprId otherwise) {
      return choose(fits(position, tensor), builtin("index", {position(), use(tensor)}), otherwise);
    };
    ExprId fallback = add(element, Dummy{});
    if (element.holds(Type::Kind::kTensor)) fallback = element_at([&] { return add(index.type, Dummy{}); }, fallback);
    return element_at([&] { return use(index); }, fallback);
  }

  Program& program_;
  Termination& termination_;
  const std::function<FunctionId(FunctionId)>& covering_of_;
  std::set<VariableId> on_integers_;
  int count_ = 0;
  Location at_;
};

}  // namespace

void cover_branches(Program& program, std::vector<FunctionId> sources, std::map<FunctionId, FunctionId>& coverings) {
  // All of the result of a function with rules, or from C++, is taken to depend on all of its argument.
  const std::function<FunctionId(FunctionId)> covering_of = [&](FunctionId source) {
    const Function& function = program[source];
    const Rules& rules = function.rules;
    if (rules.forward || rules.reverse || rules.reverse_pass || std::holds_alternative<External>(function.definition))
      return source;
    FunctionId& id = coverings[source];
    if (!id) sources.push_back(source), id = add_function(program, function);
    return id;
  };
  Termination termination(program);
  while (!sources.empty()) {
    const FunctionId source = sources.back();
    sources.pop_back();
    auto definition = program[source].definition;
    if (auto* derived = std::get_if<Derived>(&definition)) derived->of = covering_of(derived->of);
    if (auto* defined = std::get_if<Defined>(&definition))
      *defined = BodyCoverer(program, termination, covering_of).cover(*defined);
    program.functions[coverings.at(source).index()].definition = definition;
  }
}

}  // namespace ksc::types
