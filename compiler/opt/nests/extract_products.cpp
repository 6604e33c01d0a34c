// Each matrix product leaves its nest, by Note [Splitting a nest], and becomes one operation:
//
//   loop n { i: loop m { j:                      z = zeros n, m
//     s = loop.sum p { k: a[i][k] * b[j][k] }    add_product z, a, b transposed
//     yield tanh s } }                     =>    loop n { i: loop m { j: yield tanh z[i][j] } }
//
// An operand that is a plain element is read where it lies. Any other is first made into a tensor.
//
// Several loops may play one part, as those of a double sum do. They count as one where each goes on in memory from
// where the next left off, which only the run may know. Otherwise the outer one repeats the product.
#include <algorithm>
#include <array>
#include <ranges>

#include "ir/product.h"
#include "ir/tensors.h"
#include "ir/walk.h"
#include "opt/nests/find_products.h"
#include "opt/nests/splitter.h"
#include "opt/passes.h"

namespace ksc::opt {
namespace {

using namespace ir;

// An element of a new tensor, at positions that are values of the old nest.
Access element_of(const NestSplitter::Table& table, ValueSpan inner_positions = {}) {
  Access access{table.tensor, {}};
  for (const Inst* loop : table.loops) access.positions.push_back(loop->index());
  append(access.positions, inner_positions);
  return access;
}

// Whether the condition is a kInRange wherever all these loops run.
bool is_range_test(Value condition, const Loops& loops) {
  const Inst* either = def_if(condition, Prim::kOr);
  for (std::size_t side = 0; either != nullptr && side < 2; ++side) {
    const Inst* empty = def_if(either->operands[side], Prim::kLe);
    if (empty != nullptr && empty->operands[1].is_integer(0) &&
        std::ranges::count(loops, empty->operands[0], &Inst::count) > 0)
      return is_range_test(either->operands[1 - side], loops);
  }
  return def_if(condition, Prim::kInRange) != nullptr;
}

// The loops that play each part of a product, from the outside in.
struct Parts {
  Loops rows;
  Loops columns;
  Loops inner;

  Loops all() const {
    Loops loops = rows;
    for (const Loops* more : {&columns, &inner}) loops.insert(loops.end(), more->begin(), more->end());
    return loops;
  }
};

class NestExtractor {
 public:
  NestExtractor(Builder& builder, Rewriter& outside, const Inst& nest, const Dependence& depends)
      : builder_(builder), outside_(outside), nest_(nest), depends_(depends), splitter_(builder, outside, nest) {}

  void run(const std::vector<ProductSite>& sites) {
    walk(nest_, [&](const Inst& inst) {
      if (inst.op == Op::kFreeze) freezes_[inst.operands[0]] = inst.result();
      const bool is_site = std::ranges::count(sites, &inst, &ProductSite::add) > 0;
      for (const Value ref : is_site ? Values() : written_refs(inst)) otherwise_written_.insert(root_of(ref));
    });
    for (const ProductSite& site : sites) {
      builder_.origin = site.path.back().owner->origin;
      builder_.remark(builder_.origin, "done as a matrix product");
      const Access total = site.add != nullptr ? target_of_add(site) : target_of_sum(site);
      for (const ProductTerm& term : site.terms) extract(site.path, term, total);
      site.add != nullptr ? splitter_.drop(*site.add)
                          : splitter_.supply(site.sum, {total.tensor, around(site, site.sum)});
    }
    splitter_.finish();
  }

 private:
  bool is_in_nest(Value value) const { return is_inside(value, nest_); }

  static Loops around(const ProductSite& site, Value value) {
    Loops loops = loops_of(site.path);
    std::erase_if(loops, [&](const Inst* loop) { return !is_inside(value, *loop); });
    return loops;
  }

  NestSplitter::Table zeros_for(Loops loops, ValueSpan row_sizes) {
    Values sizes;
    for (const Inst* loop : loops) sizes.push_back(loop->count());
    append(sizes, row_sizes);
    return {builder_.zeros(Scalar::kFloat, outside_.map_all(sizes)), std::move(loops)};
  }

  Access target_of_sum(const ProductSite& site) { return element_of(zeros_for(around(site, site.sum), {})); }

  // An accumulator of the nest's own gains an axis for each loop around it.
  Access target_of_add(const ProductSite& site) {
    const Access target = Access::of(*site.add, [&](Value value) { return is_in_nest(value); });
    if (!is_in_nest(target.tensor)) return {outside_.map(target.tensor), target.positions};
    const Value supplied = otherwise_written_.contains(target.tensor) ? target.tensor : freezes_.at(target.tensor);
    if (!splitter_.is_supplied(supplied))
      splitter_.supply(supplied, zeros_for(around(site, target.tensor), target.tensor.def()->operands));
    return element_of(splitter_.table(supplied), target.positions);
  }

  void lift_operands(const Path& path, const ProductTerm& term) {
    splitter_.lift(path, Values{term.left, term.right}, [&](Value value, const Loops& loops) {
      const bool is_operand = (value == term.left || value == term.right) && def_if(value, Op::kIndex) == nullptr;
      // A value that varies in all three loops would take more memory than the product takes time.
      const bool is_cubic =
          std::ranges::all_of(term.loops(), [&](const Inst* loop) { return is_inside(value, *loop); });
      return (is_operand || NestSplitter::is_costly(*value.def())) && !is_cubic &&
             std::ranges::all_of(loops, [&](const Inst* loop) { return depends_(value, *loop); });
    });
  }

  std::optional<Access> find_in_place(Value operand, const Parts& parts) {
    const auto is_open = [&](Value value) { return is_in_nest(value) && !splitter_.is_supplied(value); };
    const Inst* index = is_open(operand) ? def_if(operand, Op::kIndex) : nullptr;
    Access access = index != nullptr ? Access::of(*index, is_open) : Access{operand, {}};
    if (is_open(access.tensor)) return std::nullopt;
    access = is_in_nest(access.tensor) ? element_of(splitter_.frozen_table(access.tensor), access.positions)
                                       : Access{outside_.map(access.tensor), access.positions};
    return access.tensor.type().is_dense() && suits(access, parts) ? std::optional(access) : std::nullopt;
  }

  // Whether it moves by fixed steps, and the loops of each part seem to go through it as one.
  bool suits(const Access& access, const Parts& parts) const {
    const Values& at = access.positions;
    const auto axis_of = [&](const Inst* loop) {
      return std::ranges::find_if(at, [&](Value position) { return depends_(position, *loop); });
    };
    const auto breaks = [&](const Inst* outer, const Inst* inner) {
      const auto axis = axis_of(inner);
      return axis != axis_of(outer) && (axis == at.end() || axis - axis_of(outer) != 1 || *axis != inner->index());
    };
    const auto is_unbroken = [&](const Loops& part) { return std::ranges::adjacent_find(part, breaks) == part.end(); };
    return is_unbroken(parts.rows) && is_unbroken(parts.columns) && is_unbroken(parts.inner) &&
           std::ranges::all_of(at, [&](Value position) { return is_affine(position, parts.all(), nest_, depends_); });
  }

  // A part takes in each loop like its own, if the total allows it and so would operands that were made into tensors.
  Parts find_parts(const Path& path, const ProductTerm& term, const Access& total) const {
    const Loops loops = loops_of(path);
    const auto kind = [&](const Inst* loop) {
      const auto moves = [&](Value value) { return depends_(value, *loop); };
      return std::tuple(moves(term.left), moves(term.right), std::ranges::any_of(total.positions, moves));
    };
    Parts parts{{term.rows}, {term.columns}, {term.inner}};
    for (Loops* part : {&parts.rows, &parts.columns, &parts.inner}) {
      const Loops alone = std::exchange(*part, loops);
      std::erase_if(*part, [&](const Inst* loop) { return kind(loop) != kind(alone.front()); });
      const bool can_join = suits(total, parts) && suits(element_of(table_for(term.left, path)), parts) &&
                            suits(element_of(table_for(term.right, path)), parts);
      if (!can_join) *part = alone;
    }
    return parts;
  }

  NestSplitter::Table table_for(Value operand, const Path& path) const {
    NestSplitter::Table table{{}, loops_of(path)};
    std::erase_if(table.loops, [&](const Inst* loop) { return !depends_(operand, *loop); });
    return table;
  }

  // The loops that it does not vary in stand at their first iteration, whose checks are all that it can rely on.
  Access make_tensor(Value operand, const Path& path) {
    const NestSplitter::Slice slice = splitter_.slice(path, {&operand, 1});
    NestSplitter::Table table = table_for(operand, path);
    NestSplitter::Copier copier(splitter_, &slice);
    const std::function<Value(std::size_t, Values)> from = [&](std::size_t k, Values sizes) {
      if (k == path.size()) return copier.map(operand);
      const Inst& loop = *path[k].owner;
      const auto at = [&](Value index) {
        copier.bind(loop.index(), index);
        copier.replay(path[k]);
        return from(k + 1, sizes);
      };
      if (!depends_(operand, loop)) return at(Value::integer(0));
      sizes.erase(sizes.begin());
      const auto body = [&](Value index, ValueSpan) { return Iteration{{}, {at(index)}, {{Combine::kStack, sizes}}}; };
      return builder_.loop(outside_.map(loop.count()), {}, body).front();
    };
    Values sizes;
    for (const Inst* loop : table.loops) sizes.push_back(outside_.map(loop->count()));
    table.tensor = from(0, sizes);
    return element_of(table);
  }

  // Whether it varies in every loop that a check on the path does.
  bool meets_all_checks(Value operand, const Path& path) const {
    Loops others;
    return std::ranges::all_of(path, [&](const Level& level) {
      if (!depends_(operand, *level.owner)) others.push_back(level.owner);
      return std::ranges::all_of(level.before_child(), [&](const Inst* inst) {
        const auto varies = [&](const Inst* loop) { return depends_(inst->operands[0], *loop); };
        return inst->op != Op::kCheck || std::ranges::none_of(others, varies);
      });
    });
  }

  // A check of an index that was looked up tells other code only that its tensor is not empty. If there are no others,
  // this checks as much instead.
  bool replace_checks(const Path& path) {
    for (const Level& level : path) {
      for (const Inst* check : level.before_child()) {
        if (check->op != Op::kCheck) continue;
        if (check->failure != Failure::kIndex || def_if(check->operands[1], Op::kIndex) == nullptr ||
            is_in_nest(check->operands[2]))
          return false;
        if (!is_range_test(check->operands[0], loops_of(path))) return false;
        const Values details = {Value::integer(0), outside_.map(check->operands[2])};
        const Origin outer = std::exchange(builder_.origin, check->origin);
        builder_.check(builder_.in_range(details[0], details[1]), Failure::kIndex, details);
        builder_.origin = outer;
      }
    }
    return true;
  }

  Value value_at(Value position, const ValueMap<Value>& indices) {
    if (!is_in_nest(position)) return outside_.map(position);
    if (position.def() == nullptr) return indices.contains(position) ? indices.at(position) : Value::integer(0);
    Values operands;
    for (const Value operand : position.def()->operands) operands.push_back(value_at(operand, indices));
    return builder_.scalar(position.def()->prim, std::move(operands));
  }

  // Takes the rows that stay the same throughout a product, which shows threads what is theirs alone.
  Access take_rows(Access access, const Parts& parts, const ValueMap<Value>& indices) {
    const auto is_fixed = [&](Value position) {
      return std::ranges::none_of(parts.all(), [&](const Inst* loop) { return depends_(position, *loop); });
    };
    for (Values& at = access.positions; at.size() > 1 && is_fixed(at.front()); at.erase(at.begin()))
      access.tensor = builder_.index(access.tensor, value_at(at.front(), indices));
    return access;
  }

  Value offset(const Access& access, const ValueMap<Value>& indices) {
    Value flat = Value::integer(0);
    for (int axis = 0; const Value position : access.positions)
      flat = builder_.add(builder_.mul(flat, builder_.size(access.tensor, axis++)), value_at(position, indices));
    return flat;
  }

  Value stride(const Access& access, const Inst& loop, ValueMap<Value> indices) {
    const Value first = offset(access, indices);
    indices[loop.index()] = Value::integer(1);
    return builder_.sub(offset(access, indices), first);
  }

  // How often each loop repeats the product.
  using Repeats = std::vector<std::pair<const Inst*, Value>>;

  // The size of a part, in which its loops count for as long as they go on from each other in all three matrices.
  Value join(const Loops& part, std::span<const Access> matrices, const ValueMap<Value>& indices, Repeats& repeats) {
    Value size = outside_.map(part.back()->count());
    Value goes_on = Value::boolean(true);
    for (const Inst* loop : part | std::views::reverse | std::views::drop(1)) {
      for (const Access& matrix : matrices) {
        const Value extent = builder_.mul(size, stride(matrix, *part.back(), indices));
        goes_on = builder_.both(goes_on, builder_.eq(stride(matrix, *loop, indices), extent));
      }
      const Value count = outside_.map(loop->count());
      size = builder_.select(goes_on, builder_.mul(size, count), size);
      repeats.emplace_back(loop, builder_.select(goes_on, Value::integer(1), count));
    }
    return size;
  }

  void repeat(std::span<const Repeats::value_type> repeats, ValueMap<Value>& indices,
              const std::function<void()>& body) {
    if (repeats.empty()) return body();
    const auto once = [&](Value index) {
      indices[repeats.front().first->index()] = index;
      repeat(repeats.subspan(1), indices, body);
    };
    const Value count = repeats.front().second;
    count.is_integer(1) ? once(Value::integer(0)) : for_each(builder_, count, once);
  }

  // `indices` are those of the loops that play no part.
  void emit(const ProductTerm& term, const Parts& parts, std::array<Access, 3> matrices, ValueMap<Value> indices) {
    for (Access& access : matrices) access = take_rows(access, parts, indices);
    Repeats repeats;
    Product product{.rows = join(parts.rows, matrices, indices, repeats),
                    .columns = join(parts.columns, matrices, indices, repeats),
                    .inner = join(parts.inner, matrices, indices, repeats),
                    .is_negated = term.is_negated,
                    .is_guarded = term.is_guarded};
    const ValueMap<Value> first = indices;
    const auto matrix = [&](const Access& access, const Loops& rows, const Loops& columns) {
      return Matrix{access.tensor, offset(access, indices), stride(access, *rows.back(), first),
                    stride(access, *columns.back(), first)};
    };
    repeat(repeats, indices, [&] {
      product.total = matrix(matrices[0], parts.rows, parts.columns);
      product.left = matrix(matrices[1], parts.rows, parts.inner);
      product.right = matrix(matrices[2], parts.inner, parts.columns);
      builder_.emit(product.attributes(), product.operands(), std::span<Type>());
    });
  }

  void extract(const Path& path, const ProductTerm& term, const Access& total) {
    lift_operands(path, term);
    const Parts parts = find_parts(path, term, total);
    Repeats batch;
    Value runs = Value::boolean(true);
    for (const Inst* loop : loops_of(path)) {
      runs = builder_.both(runs, builder_.is_positive(outside_.map(loop->count())));
      if (std::ranges::count(parts.all(), loop) == 0) batch.emplace_back(loop, outside_.map(loop->count()));
    }
    builder_.when(runs, [&] {
      // Checks run only in a tensor's making, and an operand that is read in place may rely on them.
      const Value checker = replace_checks(path) ? Value() : meets_all_checks(term.left, path) ? term.left : term.right;
      const bool is_checked = !checker || meets_all_checks(checker, path);
      const auto find = [&](Value operand) {
        const std::optional<Access> in_place =
            is_checked && operand != checker ? find_in_place(operand, parts) : std::nullopt;
        return in_place ? *in_place : make_tensor(operand, path);
      };
      const std::array matrices = {total, find(term.left), find(term.right)};
      ValueMap<Value> indices;
      repeat(batch, indices, [&] { emit(term, parts, matrices, indices); });
    });
  }

  Builder& builder_;
  Rewriter& outside_;
  const Inst& nest_;
  const Dependence& depends_;
  NestSplitter splitter_;
  ValueMap<Value> freezes_;
  ValueSet otherwise_written_;
};

class ProductExtractor : public Rewriter {
 public:
  ProductExtractor(Builder& target, const ProductSites& sites, const Dependence& depends)
      : Rewriter(target), sites_(sites), depends_(depends) {
    builder.hoists = true;
  }

 private:
  void visit(const Inst& inst) override {
    const auto found = sites_.find(&inst);
    found == sites_.end() ? copy(inst) : NestExtractor(builder, *this, inst, depends_).run(found->second);
  }

  const ProductSites& sites_;
  const Dependence& depends_;
};

bool extract(const Unit& unit, Reach reach) {
  bool changed = false;
  for (const FunctionId id : allows_products(unit.module) ? unit.functions : std::vector<FunctionId>()) {
    const ProductSites sites = find_products(unit.module[id], reach);
    if (!sites.empty()) rewrite_function<ProductExtractor>(unit.module, id, sites, Dependence(unit.module[id]));
    changed |= !sites.empty();
  }
  return changed;
}

}  // namespace

bool extract_products(const Unit& unit) { return extract(unit, Reach::kOneProduct); }
bool extract_batches_of_products(const Unit& unit) { return extract(unit, Reach::kBatches); }

}  // namespace ksc::opt
