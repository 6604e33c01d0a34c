#include "types/check_body.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>
#include <vector>

#include "support/overloaded.h"
#include "types/function_builder.h"
#include "types/hints.h"
#include "types/prune.h"

namespace ksc::types {
namespace {

// The variables in scope.
class Variables {
 public:
  Local bind(std::string_view name, Type type) {
    const Local variable{VariableId(count_++), type};
    hidden_.emplace_back(name, std::exchange(visible_[name], variable));
    return variable;
  }

  const Local* find(std::string_view name) const {
    const auto found = visible_.find(name);
    return found != visible_.end() && found->second.id ? &found->second : nullptr;
  }

  bool was_bound(std::string_view name) const { return visible_.contains(name); }
  int count() const { return count_; }
  std::size_t depth() const { return hidden_.size(); }

  void leave_to(std::size_t depth) {
    for (; hidden_.size() > depth; hidden_.pop_back()) visible_[hidden_.back().first] = hidden_.back().second;
  }

  void offer_to(SpellingSuggester& suggester) const {
    for (const auto& [name, previous] : hidden_) {
      if (!name.empty()) suggester.consider(name);
    }
  }

 private:
  std::unordered_map<std::string_view, Local> visible_;
  std::vector<std::pair<std::string_view, Local>> hidden_;  // For each binder, what its name meant before.
  int count_ = 0;
};

class BodyChecker {
 public:
  explicit BodyChecker(Resolver& resolver)
      : resolver_(resolver), program_(resolver.environment().program), diagnostics_(resolver.diagnostics()) {}

  Defined check(std::span<const Parameter> parameters, const syntax::Expr& body) {
    for (const Parameter& parameter : parameters) variables_.bind(parameter.name, parameter.type);
    Defined function{check(body), variables_.count()};
    remove_unused_bindings(program_, function);
    return function;
  }

 private:
  Type type_of(ExprId id) const { return program_[id].type; }
  Location location_of(ExprId id) const { return program_[id].location; }
  ExprId add(Location at, Type type, decltype(Expr::form) form) {
    return add_expr(program_, {at, type, std::move(form)});
  }
  ExprId faulty(Location at) { return add(at, Type(), Dummy{}); }

  void annotate(Location at, Type type, FunctionId callee = {}) {
    if (auto& annotations = resolver_.environment().annotations) annotations->push_back({at, type, callee});
  }

  Local bind(std::string_view name, Location at, Type type) {
    annotate(at, type);
    return variables_.bind(name, type);
  }

  ExprId check(const syntax::Expr& expr) {
    const ExprId id = std::visit([&](const auto& form) { return this->check(form, expr.location); }, expr.form);
    program_.exprs[id.index()].type = limit_weight(type_of(id), expr.location, diagnostics_);
    annotate(expr.location, type_of(id));
    return id;
  }

  std::vector<ExprId> check_all(std::span<const syntax::ExprPtr> exprs) {
    std::vector<ExprId> ids;
    ids.reserve(exprs.size());
    for (const syntax::ExprPtr& expr : exprs) ids.push_back(check(*expr));
    return ids;
  }

  ExprId check(const syntax::Malformed& /*form*/, Location at) { return faulty(at); }

  ExprId check(const syntax::Literal& literal, Location at) {
    return std::visit(Overloaded{
                          [&](syntax::Real real) {
                            return add(at, Type::floating(), Literal{FloatLiteral{real.wide, real.narrow}});
                          },
                          [&](std::int64_t integer) { return add(at, Type::integer(), Literal{integer}); },
                          [&](bool truth) { return add(at, Type::boolean(), Literal{truth}); },
                          [&](const std::string& text) { return add(at, Type::string(), Literal{text}); },
                      },
                      literal.value);
  }

  ExprId check(const syntax::Variable& variable, Location at) {
    if (const Local* found = variables_.find(variable.name)) return add(at, found->type, Variable{found->id});
    report_unknown_variable(variable.name, at);
    return faulty(at);
  }

  ExprId check(const syntax::Tuple& tuple, Location at) { return add_tuple(program_, at, check_all(tuple.parts)); }

  ExprId check(const syntax::Dummy& dummy, Location at) {
    return add(at, resolver_.types().resolve_data(dummy.type, "a `$dummy`", diagnostics_), Dummy{});
  }

  ExprId check(const syntax::If& branch, Location at) {
    const If checked{check_condition(*branch.condition, "if"), check(*branch.then), check(*branch.otherwise)};
    return add(at, join_branches(checked, at), checked);
  }

  ExprId check(const syntax::Assert& assertion, Location at) {
    const Assert checked{check_condition(*assertion.condition, "assert"), check(*assertion.body)};
    return add(at, forbid_lam(type_of(checked.body), at, "the result of an `assert`", diagnostics_), checked);
  }

  ExprId check(const syntax::Lambda& lambda, Location at) {
    if (lambda.parameter.name.empty() && lambda.parameter.parts.empty())
      return check_lambda(lambda, Type::tuple({}), at);
    if (!lambda.type) return report_untyped(at), check_lambda(lambda, Type(), at);
    return check_lambda(lambda, resolver_.types().resolve_data(*lambda.type, "the parameter of a `lam`", diagnostics_),
                        at);
  }

  ExprId check_lambda(const syntax::Lambda& lambda, Type argument, Location at) {
    const std::size_t outside = variables_.depth();
    Let unpacking;
    const VariableId parameter = bind_nested(lambda.parameter, argument, unpacking.bindings);
    unpacking.body = check(*lambda.body);
    variables_.leave_to(outside);
    const Type result =
        forbid_lam(type_of(unpacking.body), lambda.body->location, "the result of a `lam`", diagnostics_);
    const ExprId body = unpacking.bindings.empty() ? unpacking.body : add(at, result, std::move(unpacking));
    return add(at, Type::lam(argument, result), Lambda{parameter, body});
  }

  // Gives the variable for the whole, and adds the bindings that take it apart.
  VariableId bind_nested(const syntax::Pattern& pattern, Type type, std::vector<Binding>& bindings) {
    const VariableId whole = bind(pattern.name, pattern.location, type).id;
    if (!pattern.name.empty()) return whole;
    const bool fits = can_unpack(type, pattern.parts.size(), pattern.location, {});
    const std::size_t position = bindings.size();
    bindings.push_back({.unpacks = true, .value = add(pattern.location, type, Variable{whole})});
    for (std::size_t k = 0; const syntax::Pattern& part : pattern.parts) {
      const VariableId variable = bind_nested(part, fits ? type.parts()[k++] : Type(), bindings);
      bindings[position].variables.push_back(variable);
    }
    return whole;
  }

  ExprId check(const syntax::Let& let, Location at) {
    const std::size_t outside = variables_.depth();
    Let checked;
    checked.bindings.reserve(let.bindings.size());
    for (const syntax::Binding& binding : let.bindings) checked.bindings.push_back(check_binding(binding));
    checked.body = check(*let.body);
    variables_.leave_to(outside);
    const Type type = type_of(checked.body);
    return add(at, type, std::move(checked));
  }

  ExprId check(const syntax::Call& call, Location at) {
    const auto name = resolver_.interpret(call.callee);
    const Local* variable = name ? variables_.find(name->base) : nullptr;
    if (variable != nullptr && !resolver_.knows(name->base)) {
      // The operands of `(x + 1.0)` would only add confusing errors.
      report_call_of_variable(*name, call.arguments.empty());
      return faulty(at);
    }
    const auto* tuple = call.arguments.size() == 1 ? std::get_if<syntax::Tuple>(&call.arguments[0]->form) : nullptr;
    const bool is_list = tuple != nullptr && tuple->parts.size() != 1;
    const ExprId argument =
        add_argument(program_, at, check_operands(name, is_list ? tuple->parts : call.arguments, at));
    const ExprId id = name ? apply(*name, argument, at) : faulty(at);
    if (resolver_.environment().annotations) {
      const auto* applied = std::get_if<Call>(&program_[id].form);
      annotate(call.callee.location, Type::lam(type_of(argument), type_of(id)),
               applied ? applied->callee : FunctionId());
    }
    return id;
  }

  static const syntax::Lambda* as_untyped(const syntax::Expr& expr) {
    const auto* lambda = std::get_if<syntax::Lambda>(&expr.form);
    return lambda != nullptr && !lambda->type ? lambda : nullptr;
  }

  // A `lam` with no type comes last, when the other operands, and the results of other `lam`s, show what it takes.
  std::vector<ExprId> check_operands(const std::optional<FunctionName>& name, std::span<const syntax::ExprPtr> written,
                                     Location at) {
    std::vector<ExprId> operands;
    std::vector<Type> types;
    bool is_sound = name && resolver_.knows(name->base);
    for (const syntax::ExprPtr& expr : written) {
      operands.push_back(as_untyped(*expr) != nullptr ? ExprId() : check(*expr));
      types.push_back(operands.back() ? type_of(operands.back()) : Type());
      is_sound &= !operands.back() || !is_faulty(types.back());
    }
    for (std::size_t k = 0; is_sound && k < written.size(); ++k) {
      const Type argument = operands[k] ? Type() : resolver_.find_lambda_argument(*name, types, k);
      if (is_faulty(argument) || argument.holds(Type::Kind::kLam)) continue;
      const std::size_t earlier_errors = diagnostics_.errors().size();
      const syntax::Lambda& lambda = *as_untyped(*written[k]);
      operands[k] = check_lambda(lambda, argument, written[k]->location);
      if (diagnostics_.errors().size() > earlier_errors && !lambda.parameter.name.empty() &&
          argument.is_plain_tuple()) {
        diagnostics_.last().note(lambda.parameter.location,
                                 fmt::format("`{}` gives its `lam` {}", name->base, argument.to_string()));
      }
      types[k] = type_of(operands[k]);
      annotate(written[k]->location, types[k]);
      is_sound = !is_faulty(types[k]);
      k = SIZE_MAX;  // From the start again.
    }
    for (std::size_t k = 0; k < written.size(); ++k) {
      if (operands[k]) continue;
      if (std::exchange(is_sound, false)) report_unsettled(*name, types, written[k]->location, at);
      operands[k] = check_lambda(*as_untyped(*written[k]), Type(), written[k]->location);
    }
    return operands;
  }

  // The built-in `&&` and `||` are branches, where their operands are written out.
  ExprId short_circuit(bool is_and, const std::vector<ExprId>& operands, Location at) {
    ExprId rest = operands.back();
    for (const ExprId operand : operands | std::views::reverse | std::views::drop(1)) {
      const ExprId settled = add(at, Type::boolean(), Literal{!is_and});
      rest = add(at, Type::boolean(), If{operand, is_and ? rest : settled, is_and ? settled : rest});
    }
    return rest;
  }

  ExprId apply(const FunctionName& name, ExprId argument, Location at) {
    if (!resolver_.knows(name.base)) {
      resolver_.report_unknown(name.base, name.location);
      return faulty(at);
    }
    const Callee found = resolver_.find_callee(name, type_of(argument), at);
    const auto* function = std::get_if<FunctionId>(&found);
    const auto* operands = std::get_if<MakeTuple>(&program_[argument].form);
    const auto is_bool = [&](ExprId operand) { return type_of(operand) == Type::boolean(); };
    if ((name.base == "&&" || name.base == "||") && name.derivations.empty() && operands != nullptr &&
        std::ranges::all_of(operands->parts, is_bool) &&
        (function != nullptr ? program_[*function].built_in : std::holds_alternative<BuiltinCall>(found)))
      return short_circuit(name.base == "&&", operands->parts, at);
    return std::visit(Overloaded{
                          [&](std::monostate) { return faulty(at); },
                          [&](FunctionId callee) {
                            return add(at, program_[callee].result, Call{callee, argument});
                          },
                          [&](const BuiltinCall& call) { return add_builtin_call(program_, at, call, argument); },
                      },
                      found);
  }

  ExprId check_condition(const syntax::Expr& condition, std::string_view keyword) {
    const ExprId id = check(condition);
    if (conflict(type_of(id), Type::boolean())) {
      diagnostics_.error(condition.location, fmt::format("the condition of an `{}` must be Bool, but this is {}",
                                                         keyword, type_of(id).to_string()));
    }
    return id;
  }

  Type join_branches(const If& branch, Location at) {
    const Type then = type_of(branch.then);
    const Type otherwise = type_of(branch.otherwise);
    if (!conflict(then, otherwise)) {
      return forbid_lam(is_faulty(then) ? otherwise : then, at, "the result of an `if`", diagnostics_);
    }
    Diagnostic& error = diagnostics_.error(at, fmt::format("the branches of this `if` have different types: {} and {}",
                                                           then.to_string(), otherwise.to_string()));
    error.note(location_of(branch.then), fmt::format("this is {}", then.to_string()))
        .note(location_of(branch.otherwise), fmt::format("this is {}", otherwise.to_string()));
    hint_conversion(error, Type::floating(), then == Type::floating() ? otherwise : then);
    return {};
  }

  Binding check_binding(const syntax::Binding& binding) {
    if (is_two_bindings_misread(binding)) {
      const auto& call = std::get<syntax::Call>(binding.value->form);
      resolver_.report_unknown(call.callee.words.front().text, call.callee.location)
          .note(binding.pattern, "this is read as a pattern, and what follows it as a call")
          .help("for two bindings, nest two `let`s");
      variables_.bind(call.callee.words.front().text, Type());
      return bind_pattern(binding, faulty(binding.value->location));
    }
    return bind_pattern(binding, check(*binding.value));
  }

  // In `(let ((a b) (c 1.0)) ...)`, c is called.
  bool is_two_bindings_misread(const syntax::Binding& binding) const {
    const auto* call = std::get_if<syntax::Call>(&binding.value->form);
    return binding.looks_like_two && call != nullptr && call->callee.words.size() == 1 &&
           !resolver_.knows(call->callee.words.front().text) && variables_.find(binding.names.back().text) != nullptr;
  }

  Binding bind_pattern(const syntax::Binding& binding, ExprId value) {
    const Type type = type_of(value);
    const std::size_t count = binding.names.size();
    const bool fits = !binding.unpacks || can_unpack(type, count, binding.pattern, binding.value->location);

    Binding checked{.unpacks = binding.unpacks, .value = value};
    for (std::size_t i = 0; i < count; ++i) {
      const Type part = binding.unpacks && fits ? type.parts()[i] : type;
      checked.variables.push_back(bind(binding.names[i].text, binding.names[i].location, fits ? part : Type()).id);
    }
    return checked;
  }

  // Reports why not. `value` is where the value is written, if anywhere.
  bool can_unpack(Type type, std::size_t count, Location pattern, Location value) {
    if (type.is(Type::Kind::kTuple) && type.parts().size() == count) return true;
    if (is_faulty(type)) return false;
    const std::string found =
        type.is(Type::Kind::kTuple) ? fmt::format("has {}", type.parts().size()) : "is not a tuple";
    Diagnostic& error = diagnostics_.error(
        pattern, fmt::format("this pattern takes apart a tuple of {}, but the value {}", count, found));
    error.note(value, fmt::format("{} is {}", value.file ? "this" : "it", type.to_string()));
    if (count == 1 && !value.file) error.help("a `lam` of one variable needs no brackets: (lam x ...)");
    return false;
  }

  void report_untyped(Location at) {
    diagnostics_.error(at, "this `lam` needs a type, as it is not passed straight to a function")
        .help("write (lam (x : Float) ...)");
  }

  void report_unsettled(const FunctionName& name, std::span<const Type> operands, Location lambda, Location call) {
    std::vector<Type> shown(operands.begin(), operands.end());
    std::ranges::replace(shown, Type(), Type::lam(Type(), Type()));
    const Type argument = shown.size() == 1 ? shown.front() : Type::tuple(shown);
    const auto fits = [&](const Signature& overload) {
      TypeBindings bindings;
      return match(overload.argument, argument, bindings);
    };
    if (std::ranges::none_of(resolver_.environment().functions.signatures(resolver_.scope(), name.base), fits))
      return resolver_.report_no_overload(name.base, argument, call);
    diagnostics_.error(lambda, fmt::format("the other arguments of `{}` do not show what this `lam` takes", name.base))
        .help("write (lam (x : Float) ...)");
  }

  void report_call_of_variable(const FunctionName& name, bool has_no_operands) {
    Diagnostic& error = diagnostics_.error(name.location, fmt::format("`{}` is a variable, not a function", name.base));
    const Type type = variables_.find(name.base)->type;
    if (type.is(Type::Kind::kLam)) {
      error.help(fmt::format("a `lam` is applied by (call {} ...)", name.base));
    } else if (has_no_operands) {
      error.help("brackets always mean a call, so remove this pair");
    } else if (type.is(Type::Kind::kTensor)) {
      error.help(fmt::format("an element is (index i {})", name.base));
    } else {
      error.help(fmt::format("the function comes first, as in (add {} y)", name.base));
    }
  }

  void report_unknown_variable(std::string_view name, Location at) {
    Diagnostic& error = diagnostics_.error(at, fmt::format("unknown variable `{}`", name));
    if (!wants_hints(diagnostics_) || hint_accidental_name(error, name)) return;
    if (variables_.was_bound(name)) {
      error.note(fmt::format("`{}` is bound earlier in this function, but that `let` or `lam` has ended", name));
    } else if (resolver_.environment().functions.find_declared(resolver_.scope(), name, Type::tuple({}))) {
      error.help(fmt::format("`{0}` is a function; call it as ({0})", name));
    } else if (resolver_.knows(name)) {
      error.help(fmt::format("`{0}` is a function; to pass it, write (lam x ({0} x))", name));
    } else {
      SpellingSuggester suggester(name);
      variables_.offer_to(suggester);
      suggester.consider("true");
      suggester.consider("false");
      hint_spelling(error, suggester);
    }
  }

  Resolver& resolver_;
  Program& program_;
  Diagnostics& diagnostics_;
  Variables variables_;
};

// The expression that gives a body its value.
const syntax::Expr& final_value(const syntax::Expr& body) {
  if (const auto* let = std::get_if<syntax::Let>(&body.form)) return final_value(*let->body);
  if (const auto* assertion = std::get_if<syntax::Assert>(&body.form)) return final_value(*assertion->body);
  return body;
}

}  // namespace

Defined check_def(Resolver& resolver, const syntax::Def& def, std::string_view name,
                  std::span<const Parameter> parameters, Type result) {
  const Defined body = check_body(resolver, parameters, *def.body);
  const Type type = resolver.environment().program[body.body].type;
  if (!conflict(type, result)) return body;
  Diagnostic& error = resolver.diagnostics().error(
      final_value(*def.body).location,
      fmt::format("`{}` must return {}, but this is {}", name, result.to_string(), type.to_string()));
  error.note(def.result.location, "the result type is declared here");
  hint_conversion(error, result, type);
  return body;
}

Defined check_body(Resolver& resolver, std::span<const Parameter> parameters, const syntax::Expr& body) {
  return BodyChecker(resolver).check(parameters, body);
}

}  // namespace ksc::types
