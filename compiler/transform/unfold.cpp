#include "transform/unfold.h"

#include <algorithm>

#include "ir/tensors.h"
#include "transform/contract.h"
#include "transform/contract_operands.h"
#include "transform/permute.h"
#include "transform/split.h"

namespace ksc::transform {
namespace {

using namespace ir;
using namespace analysis;
using enum Contraction::Operand;

// One term of one site.
class Unfolder {
 public:
  Unfolder(Distribution& from, Contractor& contractor, const Path& path, Convolution convolution, const Access& total)
      : from_(from),
        builder_(from.builder),
        contractor_(contractor),
        path_(path),
        convolution_(std::move(convolution)),
        accesses_{total} {}

  void run(std::int64_t tile_positions) {
    for (const Contraction::Operand which : {kLeft, kRight}) {
      if (which != convolution_.image) accesses_[which] = find_unguarded(from_, path_, operand(which));
    }
    for (Loops* group : {&convolution_.filters, &convolution_.taps, &convolution_.positions}) order_as_stored(*group);
    const Loops& positions = convolution_.positions;
    Value rows = Value::integer(tile_positions);
    for (const Inst* loop : std::span(positions).subspan(1)) rows = ceiling(builder_, rows, from_.count(*loop));
    const Value count = from_.count(*positions.front());
    const Value length = ceiling(builder_, count, ceiling(builder_, count, rows));
    for_each_tile(builder_, count, length, {}, [&](Range tile, ValueSpan) { return run_tile(tile), Iteration(); });
  }

 private:
  Value operand(Contraction::Operand which) const {
    return which == kLeft ? convolution_.term.left : convolution_.term.right;
  }

  // Then they go through a tensor that is not the image as one axis would.
  void order_as_stored(Loops& group) const {
    for (const Contraction::Operand which : {kTotal, kLeft, kRight}) {
      const Values& at = accesses_[which].positions;
      const auto axis_of = [&](const Inst* loop) {
        return std::ranges::find_if(at, [&](Value each) { return from_.analyses.variance().varies(each, *loop); });
      };
      if (which != convolution_.image && axis_of(group.front()) != at.end())
        std::ranges::stable_sort(group, {}, axis_of);
    }
  }

  // The matrix has an axis for each. The last goes along the image's rows.
  Loops loops_of_matrix() const {
    const bool taps_are_last = convolution_.has_channels_last;
    Loops loops = taps_are_last ? convolution_.positions : convolution_.taps;
    std::ranges::copy(taps_are_last ? convolution_.taps : convolution_.positions, std::back_inserter(loops));
    return loops;
  }

  void multiply(Value matrix, Range tile) {
    std::array<Access, 3> accesses = accesses_;
    accesses[convolution_.image] = element_of({matrix, loops_of_matrix()});
    Loops axes;
    Loops last;
    for (const Inst* part : convolution_.term.loops()) {
      for (const Loops* group : {&convolution_.filters, &convolution_.taps, &convolution_.positions}) {
        if (std::ranges::count(*group, part) == 0) continue;
        axes.insert(axes.end(), group->begin(), group->end() - 1);
        last.push_back(group->back());
      }
    }
    axes.insert(axes.end(), last.begin(), last.end());
    Contraction contraction = contractor_.describe(accesses, axes);
    const auto tiled = std::ranges::find(axes, convolution_.positions.front()) - axes.begin();
    Contraction::Axis& axis = contraction.axes[static_cast<std::size_t>(tiled)];
    axis.count = tile.count;
    for (const Contraction::Operand which : {kTotal, kLeft, kRight}) {
      Value& offset = contraction.offsets[which];
      if (which != convolution_.image) offset = builder_.add(offset, builder_.mul(tile.first, axis.strides[which]));
    }
    const bool is_padded = convolution_.image != kTotal && depth_of_branch(path_);
    contractor_.emit(contraction, convolution_.term,
                     !is_padded                    ? 0U
                     : convolution_.image == kLeft ? kGuarded
                                                   : kGuardsRight);
  }

  // Runs `make` for each element of the matrix, and stacks what it gives.
  Values for_each_element(Statement& statement, Range tile, std::span<const Inst* const> loops, Values indices,
                          const std::function<Values(ValueSpan indices)>& make) {
    if (loops.empty()) return make(indices);
    const Inst& loop = *loops.front();
    const auto body = [&](Value index, ValueSpan) {
      statement.set_index(loop, &loop == convolution_.positions.front() ? builder_.add(tile.first, index) : index);
      indices.push_back(index);
      Iteration iteration;
      for (const Value row : for_each_element(statement, tile, loops.subspan(1), indices, make))
        iteration.add(row, {Combine::kStack, sizes_of(loops.subspan(1), tile)});
      return iteration;
    };
    return builder_.loop(sizes_of(loops, tile).front(), {}, body, {.is_staging = true});
  }

  Values sizes_of(std::span<const Inst* const> loops, Range tile) const {
    Values sizes;
    for (const Inst* loop : loops)
      sizes.push_back(loop == convolution_.positions.front() ? tile.count : from_.count(*loop));
    return sizes;
  }

  void run_tile(Range tile) {
    const Loops loops = loops_of_matrix();
    const Access& total = accesses_[kTotal];
    const bool folds_back = convolution_.image == kTotal;
    const Values inputs = folds_back ? total.positions : Values{operand(convolution_.image)};
    Statement statement(from_, path_, inputs);
    for (const Inst* loop : convolution_.filters) statement.set_index(*loop, Value::integer(0));
    if (!folds_back) {
      const auto read = [&](ValueSpan) { return Values{statement.find(inputs.front())}; };
      return multiply(for_each_element(statement, tile, loops, {}, read).front(), tile);
    }
    const Value ref = builder_.zeros(Scalar::kFloat, sizes_of(loops, tile));
    multiply(ref, tile);
    const Value matrix = builder_.freeze(ref);
    for_each_element(statement, tile, loops, {}, [&](ValueSpan indices) {
      statement.run([&](Distribution::Copier& copier) {
        add_at(builder_, total.tensor, copier.map_all(total.positions), index_all(builder_, matrix, indices));
      });
      return Values();
    });
  }

  Distribution& from_;
  Builder& builder_;
  Contractor& contractor_;
  const Path& path_;
  Convolution convolution_;
  std::array<Access, 3> accesses_;  // That of the image is only for a total.
};

}  // namespace

void unfold(Distribution& from, std::span<const ConvolutionSite> sites, std::int64_t tile_positions) {
  std::vector<ProductSite> products;
  std::ranges::transform(sites, std::back_inserter(products), &ConvolutionSite::site);
  Contractor contractor(from, products);
  for (const ConvolutionSite& each : sites) {
    const Path& path = each.site.path;
    from.builder.origin = path.back().owner->origin;
    from.builder.remark(from.builder.origin,
                        "done as a matrix product of its unfolded windows, if it has several filters");
    const bool is_staged = each.terms.front().image != kTotal && depth_of_branch(path);
    contractor.take_out(
        each.site, is_staged ? Contractor::Total::kStaged : Contractor::Total::kInPlace, [&](const Access& total) {
          for (const Convolution& convolution : each.terms) {
            materialize_operands(from, path, convolution.term);
            contractor.if_any(path, [&] { Unfolder(from, contractor, path, convolution, total).run(tile_positions); });
          }
        });
  }
}

}  // namespace ksc::transform
