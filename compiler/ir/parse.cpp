#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>

#include "ir/keywords.h"
#include "ir/text.h"
#include "support/error.h"

namespace ksc::ir {
namespace {

template <class Enum, class Names>
std::optional<Enum> find_name(const Names& names, std::string_view word) {
  const auto found = std::ranges::find(names, word);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

// Builds the instructions exactly as written, which a Builder would not.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Module parse_module() {
    while (skip_lines(), !rest_.empty()) parse_function();
    module_.entries = {{FunctionId(0), FunctionId(0), module_.functions.front().params}};
    return std::move(module_);
  }

 private:
  void require(bool condition) const {
    if (!condition) throw InternalError("malformed IR at: " + std::string(rest_.substr(0, rest_.find('\n'))));
  }
  void skip(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(characters)));
  }
  void skip_lines() { skip(" \n"); }
  bool sees(std::string_view token) { return skip(" "), rest_.starts_with(token); }
  bool take(std::string_view token) { return sees(token) && (rest_.remove_prefix(token.size()), true); }

  std::string word(std::string_view extras = "_") {
    skip(" ");
    const auto end = std::ranges::find_if(rest_, [&](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) == 0 && extras.find(c) == std::string_view::npos;
    });
    std::string found(rest_.begin(), end);
    rest_.remove_prefix(found.size());
    require(!found.empty());
    return found;
  }

  std::string quoted() {
    constexpr int kHex = 16;
    require(take("\""));
    std::string text;
    while (require(!rest_.empty()), rest_.front() != '"') {
      const bool is_escape = rest_.front() == '\\';
      text += is_escape ? static_cast<char>(std::stoi(std::string(rest_.substr(1, 2)), nullptr, kHex)) : rest_.front();
      rest_.remove_prefix(is_escape ? 3 : 1);
    }
    rest_.remove_prefix(1);
    return text;
  }

  template <class Item>
  auto list(Item item) {
    std::vector<decltype(item())> items;
    if (sees(")") || sees("\n") || sees("{")) return items;
    do items.push_back(item());
    while (take(","));
    return items;
  }

  Type type() {
    Type parsed{.is_ref = take("&"), .is_varying = take("~")};
    for (bool opens = false; (opens = take("[")) || take("."); ++parsed.axes) {
      if (opens && parsed.axes > 0) parsed.boxed |= std::uint64_t{1} << parsed.axes;
    }
    const auto scalar = find_name<Scalar>(kScalarNames, word());
    require(scalar.has_value());
    skip("]");
    return parsed.with_scalar(*scalar);
  }

  Value use() {
    if (sees("\"")) return Value::string(quoted());
    if (take("%")) return values_.at(word());
    const std::string text = word("+-.");
    if (text == "zero") return Value::zero(type());
    if (text == "true" || text == "false") return Value::boolean(text == "true");
    return text.ends_with('f') ? Value::number(std::strtod(text.c_str(), nullptr)) : Value::integer(std::stoll(text));
  }
  Values uses() {
    return list([&] { return use(); });
  }

  Values definitions(Value::Kind kind, Inst* inst, int depth) {
    return list([&] {
      require(take("%"));
      const std::string name = word();
      require(take(":"));
      return values_[name] = function_->new_value(kind, type(), inst, depth);
    });
  }

  FunctionId function_name() {
    const std::string name = quoted();
    const auto [entry, is_new] = functions_.try_emplace(name);
    if (is_new) entry->second = module_.declare({.name = name});
    return entry->second;
  }

  template <class Enum, class Names>
  Enum keyword(const Names& names) {
    const auto found = find_name<Enum>(names, word());
    require(found.has_value());
    return *found;
  }

  Values parenthesized() {
    if (!take("(")) return {};
    const Values values = uses();
    require(take(")"));
    return values;
  }
  int number() {
    const Values values = parenthesized();
    return values.empty() ? 0 : static_cast<int>(values.front().as_integer());
  }

  void parse_loop_form(LoopForm& form) {
    while (take(".")) {
      const std::string name = word();
      if (const auto combine = find_name<Combine>(kCombineNames, name))
        form.outputs.push_back({*combine, parenthesized()});
      if (const auto space = find_name<Space>(kSpaceNames, name)) form.spaces.push_back(*space);
      form.is_conditional |= name == "conditional";
      form.is_staging |= name == "staging";
      form.is_short |= name == "short";
      form.saves_memory |= name == "saving";
      form.is_ordered |= name == "ordered";
      form.level = find_name<Level>(kLevelNames, name).value_or(form.level);
    }
    form.registers = number();
  }

  void parse_attribute(Inst& inst) {
    switch (info(inst.op).attribute) {
      case Attribute::kNone:
      case Attribute::kPrim: return;
      case Attribute::kAxis: inst.axis = number(); return;
      case Attribute::kExternal: inst.external = number(); return;
      case Attribute::kFailure:
        if (take(".")) inst.failure = keyword<Failure>(kFailureNames);
        [[fallthrough]];
      case Attribute::kText:
        for (const Value text : parenthesized()) inst.text = text;
        return;
      case Attribute::kCallee:
      case Attribute::kSpace:
      case Attribute::kFlags:
        while (take(".")) {
          const std::string name = word();
          const auto space = find_name<Space>(kSpaceNames, name);
          const auto bit = find_name<unsigned>(kFlagNames, name);
          require(space || bit);
          if (space) inst.space = *space, inst.room = number();
          if (bit) inst.flags |= 1U << *bit;
        }
        if (info(inst.op).attribute != Attribute::kCallee) return;
        require(take("@"));
        inst.callee = function_name();
    }
  }

  void parse_head(Inst& inst) {
    const std::string name = word();
    const auto prim = find_prim(name);
    const auto op = prim ? Op::kScalar : find_op(name);
    require(op.has_value());
    inst.op = *op;
    inst.prim = prim.value_or(inst.prim);
    if (inst.op == Op::kLoop) parse_loop_form(*(inst.loop = std::make_unique<LoopForm>()));
    parse_attribute(inst);
    inst.operands = uses();
    if (inst.loop) inst.loop->invariant_axes.resize(inst.carried_count());
  }

  void parse_contents(Region& region, int depth) {
    while (skip_lines(), !take("}")) {
      if (take("yield")) {
        region.yields = uses();
        continue;
      }
      Inst& inst = *region.insts.emplace_back(&function_->new_inst({}, {}));
      if (sees("%")) {
        inst.results = definitions(Value::Kind::kResult, &inst, depth);
        require(take("="));
      }
      parse_head(inst);
      while (take("{")) {
        Region& inner = inst.regions.emplace_back();
        if (take("(")) {
          inner.params = definitions(Value::Kind::kParam, &inst, depth + 1);
          require(take(")"));
        }
        parse_contents(inner, depth + 1);
      }
    }
  }

  void parse_function() {
    require(take("func") && take("@"));
    function_ = &module_[function_name()];
    require(take("("));
    function_->body.params = definitions(Value::Kind::kParam, nullptr, 0);
    function_->params = types_of(function_->body.params);
    require(take(")") && take("->") && take("("));
    function_->results = list([&] { return type(); });
    require(take(")") && take("{"));
    parse_contents(function_->body, 0);
    function_->is_defined = true;
  }

  std::string_view rest_;
  Module module_;
  Function* function_ = nullptr;
  std::map<std::string, Value> values_;
  std::map<std::string, FunctionId> functions_;
};

}  // namespace

Module parse(std::string_view text) { return Parser(text).parse_module(); }

}  // namespace ksc::ir
