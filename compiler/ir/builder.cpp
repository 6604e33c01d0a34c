// Instructions without regions. Those with regions are in builder_regions.cpp.
#include "ir/builder.h"

#include <algorithm>
#include <bit>
#include <iterator>

#include "ir/walk.h"

namespace ksc::ir {
namespace {

// Its lower half, which picks the bucket, goes up with the operands' ids. So the table is gone through about in order.
std::size_t hash_of(const Attributes& attributes, ValueSpan operands) {
  constexpr std::size_t kMixer = 0x9E3779B97F4A7C15;
  std::size_t hash = static_cast<std::size_t>(attributes.op) << 16 | static_cast<std::size_t>(attributes.prim) << 8 |
                     static_cast<std::size_t>(attributes.axis);
  auto place = static_cast<std::uint32_t>(attributes.prim);
  for (std::uint32_t weight = 0; const Value operand : operands) {
    hash = (hash * kMixer ^ hash >> 31) + operand.id();
    place += static_cast<std::uint32_t>(operand.id()) * (weight += 1 + weight / 2);
  }
  return hash * kMixer >> 32 << 32 | place;
}

Type result_type(Prim prim, ValueSpan operands) {
  if (prim == Prim::kLanes) return kInt;
  const Type model = prim == Prim::kFirstLane ? operands.front().type() : operands.back().type();
  const Type type = info(prim).result ? model.with_scalar(*info(prim).result) : model;
  if (info(prim).kind == PrimKind::kToLanes) return type.as_varying();
  return info(prim).kind == PrimKind::kFromLanes ? type.as_varying(false) : type;
}

// Also once it has left a loop, as `count <= 0 or condition`.
bool equates_sizes(Value condition) {
  if (const Inst* either = def_if(condition, Prim::kOr)) return std::ranges::any_of(either->operands, equates_sizes);
  const Inst* equal = def_if(condition, Prim::kEq);
  return equal != nullptr && std::ranges::all_of(equal->operands, [](Value value) {
           return value.is_constant() || def_if(value, Op::kSize) != nullptr;
         });
}

// An `assert` is how a program says that a parameter is a 3-vector, or as long as another.
void assume_stated_sizes(Facts& facts, Value condition) {
  if (const Inst* both = def_if(condition, Prim::kAnd)) {
    for (const Value side : both->operands) assume_stated_sizes(facts, side);
  }
  if (equates_sizes(condition)) facts.assume_checked(condition);
}

}  // namespace

Builder::Builder(Module& module, Function& function) : module_(module), function_(function) {
  origin.location = function.location;
  for (const Type type : function.params) {
    function.body.params.push_back(function.new_value(Value::Kind::kParam, type, nullptr, 0));
  }
}

void Builder::finish(ValueSpan results) {
  for (std::size_t k = 0; k < results.size(); ++k)
    function_.body.yields.push_back(convert(results[k], function_.results[k]));
  function_.body.insts = std::move(blocks_.front().insts);
  function_.is_defined = true;
}

void Builder::remark(Origin where, std::string text, bool is_warning) {
  if (is_warning || !where.only_copies) module_.remarks.push_back({where, std::move(text), is_warning});
}

int Builder::place_for(const Inst& inst) const {
  if (!is_speculatable(inst) || (!hoists && inst.op != Op::kSize)) return depth();
  int lowest = 0;
  for (const Value operand : inst.operands) lowest = std::max(lowest, operand.depth());
  if (inst.op == Op::kSize) return lowest;
  // Sizes are often sums of other sizes, and must be visible outside a branch to be known there.
  const bool leaves_branches = inst.op == Op::kScalar && info(inst.prim).cost <= 1 && !inst.operands.empty() &&
                               inst.operands.back().type() == kInt;
  int place = depth();
  for (int level = depth(); level > lowest; --level) {
    const Kind kind = blocks_[static_cast<std::size_t>(level)].kind;
    if (kind == Kind::kBarrier) break;
    if (kind == Kind::kLoop || leaves_branches) place = level - 1;
  }
  return place;
}

void Builder::append(Inst& inst, std::span<const Type> results, int depth) {
  for (const Type type : results) inst.results.push_back(function_.new_value(Value::Kind::kResult, type, &inst, depth));
  blocks_[static_cast<std::size_t>(depth)].insts.push_back(&inst);
}

Values Builder::emit(const Attributes& attributes, Values operands, std::span<const Type> results) {
  for (Value& operand : operands) operand = facts_.canonical(operand);
  if (const Inst* pack = attributes.op == Op::kUnpack ? def_if(operands[0], Op::kPack) : nullptr) return pack->operands;
  // A store may since have put another box in that place.
  const bool finds_box = attributes.op == Op::kIndex && operands[0].type().is_ref && operands[0].type().rank() == 1 &&
                         is_mutable(operands[0]);
  Shared* shared = has(attributes.op, kPure) && !finds_box ? &shared_[hash_of(attributes, operands)] : nullptr;
  if (const Inst* twin = shared != nullptr && scopes_.holds(shared->stamp) ? shared->inst : nullptr) {
    const bool same_types = std::ranges::equal(twin->results, results, {}, &Value::type);
    if (attributes == *twin && operands == twin->operands && same_types) return twin->results;
  }
  Inst& inst = function_.new_inst(attributes, origin);
  inst.operands = std::move(operands);
  const int place = place_for(inst);
  append(inst, results, place);
  if (shared != nullptr) *shared = {&inst, scopes_.stamp(place)};
  return inst.results;
}

Value Builder::emit(const Attributes& attributes, Values operands, Type result) {
  const Value first = operands.empty() ? Value() : operands.front();
  const Value value = emit(attributes, std::move(operands), std::span(&result, 1)).front();
  const bool keeps_shape = attributes.op == Op::kStopGradient || attributes.op == Op::kRebox ||
                           attributes.op == Op::kFreeze || attributes.op == Op::kZerosLike ||
                           attributes.op == Op::kThaw;
  if (keeps_shape && result.is_tensor()) known_sizes_[value] = outer_sizes(first, value.depth());
  return facts_.canonical(value);
}

void Builder::define(Value placeholder, Value value) {
  Inst& copy = enclose({.op = Op::kScalar, .prim = Prim::kCopy}, {convert(value, placeholder.type())});
  copy.results = {placeholder};
  blocks_.back().insts.push_back(&copy);
}

Value Builder::number(double value) const {
  return Value::number(module_.arithmetic.float_bits == 32 ? static_cast<float>(value) : value);
}

Value Builder::scalar(Prim prim, Values operands) {
  for (Value& operand : operands) operand = facts_.canonical(operand);
  if (is_commutative(prim)) {
    const auto order = [](Value value) { return value.is_constant() ? UINT64_MAX : value.id(); };
    if (order(operands[1]) < order(operands[0])) std::swap(operands[0], operands[1]);
  }
  if (const Value folded = fold(prim, operands)) return facts_.canonical(folded);
  const Type type = result_type(prim, operands);
  return emit({.op = Op::kScalar, .prim = prim}, std::move(operands), type);
}

Value Builder::known_size(Value tensor, int axis) const {
  if (tensor.is_constant()) return Value::integer(0);
  if (const auto known = known_sizes_.find(tensor); known != known_sizes_.end()) {
    if (const Value size = known->second[static_cast<std::size_t>(axis)]) return size;
  }
  if (const Inst* segment = def_if(tensor, Op::kSegment)) return segment->operands[3 + static_cast<std::size_t>(axis)];
  const Inst* row = def_if(tensor, Op::kIndex);
  return row != nullptr ? known_size(row->operands[0], axis + 1) : Value();
}

Value Builder::size(Value tensor, int axis) {
  if (const Value known = known_size(tensor, axis)) return facts_.canonical(known);
  const Inst* row = def_if(tensor, Op::kIndex);
  if (row != nullptr && row->operands[0].type().rank() > 1) return size(row->operands[0], axis + 1);
  // A reverse pass mutes the accumulators that it does not refill, and could not ask one for its size.
  if (const Inst* zeros = def_if(tensor, Op::kZerosLike)) return size(zeros->operands[0], axis);
  return emit({.op = Op::kSize, .axis = axis}, {tensor}, kInt);
}

Values Builder::sizes(Value tensor) {
  Values all;
  for (int axis = 0; axis < tensor.type().rank(); ++axis) all.push_back(size(tensor, axis));
  return all;
}

// A size of the tensor that is defined at that depth or outside it, else null.
Value Builder::outer_size(Value tensor, int axis, int depth) {
  Value found = known_size(tensor, axis);
  const Inst* row = def_if(tensor, Op::kIndex);
  if (!found && row != nullptr) return outer_size(row->operands[0], axis + 1, depth);
  if (!found && axis < tensor.type().rank() && tensor.depth() <= this->depth()) found = size(tensor, axis);
  if (found) found = facts_.canonical(found);
  return found && found.depth() <= depth ? found : Value();
}

Values Builder::outer_sizes(Value tensor, int depth) {
  Values all;
  for (int axis = 0; axis < tensor.type().axes; ++axis) all.push_back(outer_size(tensor, axis, depth));
  return all;
}

Value Builder::index(Value tensor, Value position) {
  position = facts_.canonical(position);
  // Such code follows a check that fails, or adds to a reference that discards.
  if (tensor.is_constant() || tensor.type().row() == kUnit) return Value::zero(tensor.type().row().loaded());
  if (const Inst* rebox = def_if(tensor, Op::kRebox)) return index(rebox->operands[0], position);
  if (const Inst* rows = def_if(tensor, Op::kLiteral); rows != nullptr && position.is_constant()) {
    const auto at = static_cast<std::size_t>(position.as_integer());
    if (at < rows->operands.size()) return rows->operands[at];
  }
  return emit({.op = Op::kIndex}, {tensor, position}, tensor.type().row().loaded());
}

Value Builder::set(Value tensor, Values positions, Value element, unsigned flags) {
  if (tensor.is_constant() || element.type() == kUnit) return tensor;
  // Putting back a row in which one element has changed is a change to that element.
  if (const Inst* inner = flags == 0 ? def_if(without_rebox(element), Op::kSet) : nullptr) {
    Value row = tensor;
    for (const Value position : positions) row = index(row, position);
    if (row == without_rebox(inner->operands[0])) {
      ir::append(positions, positions_of(*inner));
      return set(without_rebox(tensor), std::move(positions), inner->operands[1], inner->flags);
    }
  }
  const auto count = static_cast<int>(positions.size());
  Type type = tensor.type();
  type.boxed |= element.type().boxed << count;
  Type slot = type;
  for (int axis = 0; axis < count; ++axis) slot = slot.row();
  tensor = convert(tensor, type);
  positions.insert(positions.begin(), {tensor, convert(element, slot)});
  const Value updated = emit({.op = Op::kSet, .flags = flags}, std::move(positions), type);
  Values known = outer_sizes(tensor, updated.depth());
  if (const std::uint64_t replaced = type.boxed >> count)
    std::fill(known.begin() + count + std::countr_zero(replaced), known.end(), Value());
  known_sizes_[updated] = std::move(known);
  return updated;
}

Value Builder::convert(Value value, Type type) {
  if (value.type() == type) return value;
  if (value.is_constant()) return Value::zero(type);
  if (const Inst* rebox = def_if(value, Op::kRebox)) return convert(rebox->operands[0], type);
  return emit({.op = Op::kRebox}, {value}, type);
}

Value Builder::zeros(Scalar scalar, Values sizes) {
  const Value ref = emit({.op = Op::kZeros}, sizes, Type{scalar, static_cast<std::uint8_t>(sizes.size()), true});
  known_sizes_[ref] = std::move(sizes);
  return ref;
}

Value Builder::zeros_like(Value tensor) {
  Values all = outer_sizes(tensor, depth());
  if (std::ranges::count(all, Value()) == 0) return zeros(tensor.type().scalar, std::move(all));
  if (tensor.type().is_dense()) return zeros(tensor.type().scalar, sizes(tensor));
  return emit({.op = Op::kZerosLike}, {tensor}, tensor.type().as_ref());
}

Value Builder::thaw(Value tensor) {
  return tensor.is_constant() ? zeros_like(tensor) : emit({.op = Op::kThaw}, {tensor}, tensor.type().as_ref());
}

Value Builder::allocate(Type type, Values sizes, Op op) {
  const Value ref = emit({.op = op}, sizes, type.as_ref());
  sizes.resize(type.axes);
  known_sizes_[ref] = std::move(sizes);
  return ref;
}

void Builder::add_to(Value ref, Value position, Value addend) {
  const bool adds_nothing = addend == Value::zero(addend.type());
  if (!ref.is_constant() && !adds_nothing) emit({.op = Op::kAddTo}, {ref, position, addend}, std::span<Type>());
}

void Builder::store(Value ref, Value position, Value element) {
  if (ref.is_constant()) return;
  const Type type = ref.type().row().as_ref(false).loaded();
  emit({.op = Op::kStore}, {ref, position, convert(element, type)}, std::span<Type>());
}

Value Builder::freeze(Value ref) {
  if (ref.is_constant()) return Value::zero(ref.type().as_ref(false));
  return emit({.op = Op::kFreeze}, {ref}, ref.type().as_ref(false));
}

void Builder::check(Value condition, Failure failure, Values details, Value text) {
  condition = facts_.canonical(condition);
  // The condition may have left a branch in which more is known.
  if (const Inst* range = def_if(condition, Prim::kInRange); range != nullptr && condition.depth() < depth())
    condition = in_range(range->operands[0], range->operands[1]);
  if (condition.is_boolean(true)) return;
  details.insert(details.begin(), condition);
  emit({.op = Op::kCheck, .failure = failure, .text = text}, std::move(details), std::span<Type>());
  if (failure != Failure::kAssert) return facts_.assume_checked(condition);
  facts_.assume(condition, true);
  assume_stated_sizes(facts_, condition);
}

Values Builder::call(FunctionId callee, ValueSpan arguments) {
  const Function& function = module_[callee];
  Values converted;
  for (std::size_t k = 0; k < arguments.size(); ++k) converted.push_back(convert(arguments[k], function.params[k]));
  return emit({.op = Op::kCall, .callee = callee}, std::move(converted), function.results);
}

}  // namespace ksc::ir
