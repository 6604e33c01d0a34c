#include "analysis/convolutions.h"

#include <algorithm>

#include "analysis/speculation.h"

namespace ksc::analysis {
namespace {

using namespace ir;
using enum Contraction::Operand;

// The loops whose indices are added to each other on the way to an element.
struct Window {
  Loops loops;
  bool slides_along_rows = false;
};

class WindowFinder {
 public:
  explicit WindowFinder(Loops around) : around_(std::move(around)) {}

  Window find(ValueSpan element) {
    window_ = {};
    seen_.clear();
    for (const Value value : element) search(value, value.type() == kInt);
    return window_;
  }

 private:
  void search(Value value, bool is_last_axis) {
    constexpr std::size_t kMostValues = 64;
    const Inst* def = value.def();
    if (def == nullptr || def->loop || seen_.size() == kMostValues || !seen_.insert(value).second) return;
    if (value.type() == kInt && is_sliding(value, around_)) {
      for (const Inst* loop : around_) {
        if (constant_step(affine(value), *loop) != 0) window_.loops.push_back(loop);
      }
      window_.slides_along_rows |= is_last_axis;
      return;
    }
    const bool loads = def->op == Op::kIndex && value.type() == kFloat;
    for (const Value part : ingredients_of(value)) search(part, part.type() == kInt && (loads || is_last_axis));
  }

  const Loops around_;
  Window window_;
  ValueSet seen_;
};

class Finder {
 public:
  Finder(const Analyses& analyses, const ProductSite& site)
      : analyses_(analyses), variance_(analyses.variance()), site_(site) {}

  std::optional<ConvolutionSite> find() {
    std::vector<Convolution> terms;
    std::vector<Window> windows;
    std::size_t first = site_.path.size();
    for (const ProductTerm& term : site_.terms) {
      const std::optional<Window> window = find_image(terms.emplace_back(Convolution{term}));
      const std::optional<std::size_t> level = window ? outermost_level(terms.back(), *window) : std::nullopt;
      if (!level) return std::nullopt;
      windows.push_back(*window);
      first = std::min(first, *level);
    }
    site_.path.erase(site_.path.begin(), site_.path.begin() + static_cast<std::ptrdiff_t>(first));
    if (!analyses_.is_permutable(site_.path)) return std::nullopt;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      if (!assign_loops(terms[k], windows[k]) || !can_take_out(terms[k])) return std::nullopt;
    }
    return ConvolutionSite{site_, terms};
  }

 private:
  bool varies(const ProductTerm& term, Contraction::Operand which, const Inst& loop) const {
    return which == kTotal ? site_.moves_in(loop, variance_)
                           : variance_.varies(which == kLeft ? term.left : term.right, loop);
  }

  // Nothing unless just one of the three has a window.
  std::optional<Window> find_image(Convolution& convolution) const {
    WindowFinder finder(loops_of(site_.path));
    const Window windows[] = {site_.add != nullptr ? finder.find(ValueSpan(site_.add->operands).first(2)) : Window(),
                              finder.find({&convolution.term.left, 1}), finder.find({&convolution.term.right, 1})};
    const auto slides = [](const Window& window) { return !window.loops.empty(); };
    if (std::ranges::count_if(windows, slides) != 1) return std::nullopt;
    const Window* window = std::ranges::find_if(windows, slides);
    convolution.image = static_cast<Contraction::Operand>(window - windows);
    convolution.has_channels_last = !window->slides_along_rows;
    return *window;
  }

  // How far out the path must go to hold the whole window, a loop over filters and all of a sum.
  std::optional<std::size_t> outermost_level(const Convolution& convolution, Window window) const {
    bool has_filters = false;
    for (std::size_t level = site_.path.size(); level-- > 0;) {
      if (!site_.path[level].is_loop()) continue;
      const Inst& loop = *site_.path[level].owner;
      std::erase(window.loops, &loop);
      has_filters |= !varies(convolution.term, convolution.image, loop);
      if (has_filters && window.loops.empty() && (!site_.sum || is_inside(site_.sum, loop))) return level;
    }
    return std::nullopt;
  }

  bool assign_loops(Convolution& convolution, const Window& window) const {
    std::array<Loops, 3> lacks;  // The loops that each tensor does not vary in.
    for (const Inst* loop : loops_of(site_.path)) {
      std::vector<Contraction::Operand> still = {kTotal, kLeft, kRight};
      std::erase_if(still, [&](Contraction::Operand which) { return varies(convolution.term, which, *loop); });
      if (still.size() != 1) return false;
      lacks[still.front()].push_back(loop);
    }
    const auto slides = [&](const Inst* loop) { return std::ranges::count(window.loops, loop) > 0; };
    convolution.filters = lacks[convolution.image];
    Loops& taps = convolution.taps = lacks[(convolution.image + 1) % 3];
    Loops& positions = convolution.positions = lacks[(convolution.image + 2) % 3];
    if (std::ranges::none_of(taps, slides) || std::ranges::none_of(positions, slides)) return false;
    // The taps have the channels. Without any, they are taken to be the inner loops.
    const auto rank = [&](const Loops& loops) {
      return std::pair(!std::ranges::all_of(loops, slides), loops.front()->index().depth());
    };
    if (rank(taps) < rank(positions)) std::swap(taps, positions);
    convolution.term.rows = lacks[kRight].back();
    convolution.term.columns = lacks[kLeft].back();
    convolution.term.inner = lacks[kTotal].back();
    return true;
  }

  // The image's element is found for each tap and position, through the branches. The other operands ignore those.
  bool can_take_out(const Convolution& convolution) const {
    const Path& path = site_.path;
    const Inst& nest = *path.front().owner;
    const std::optional<int> branch = depth_of_branch(path);
    Values others;
    if (convolution.image != kLeft) others.push_back(convolution.term.left);
    if (convolution.image != kRight) others.push_back(convolution.term.right);
    const auto is_for_image = [&](Value condition) {
      return variance_.varying_loops({&condition, 1}, convolution.filters).empty();
    };
    const auto is_tested = [&](const Enclosure& around) {
      return around.is_loop() || is_for_image(around.owner->operands[0]);
    };
    const auto is_run = [&](const Inst* check) {
      const auto meets = [&](Value operand) { return meets_check(operand, *check, path, variance_); };
      return is_for_image(check->operands[0]) || (!branch && std::ranges::any_of(others, meets));
    };
    if (!std::ranges::all_of(path, is_tested) || !std::ranges::all_of(checks_on(path), is_run)) return false;
    if (site_.add == nullptr) return !branch;
    const Access target = Access::of(*site_.add, nest);
    if (!can_leave(target, nest) || (convolution.image != kTotal && !target.is_affine(nest))) return false;
    // The zeros of the padding have to guard the product, which only a reverse pass allows.
    return !branch ||
           (target.tensor.depth() <= *branch && (convolution.image == kTotal || site_.add->origin.in_reverse_pass) &&
            std::ranges::all_of(others, [&](Value operand) { return can_speculate(operand, *branch); }));
  }

  const Analyses& analyses_;
  const Variance& variance_;
  ProductSite site_;
};

}  // namespace

ConvolutionSites find_convolutions(const Analyses& analyses) {
  ConvolutionSites sites;
  for_each_sum_of_products(analyses, [&](const ProductSite& site) {
    if (std::optional<ConvolutionSite> found = Finder(analyses, site).find())
      sites[found->site.path.front().owner].push_back(std::move(*found));
  });
  return sites;
}

std::optional<int> depth_of_branch(const Path& path) {
  const auto branch = std::ranges::find_if_not(path, &Enclosure::is_loop);
  return branch == path.end() ? std::nullopt : std::optional(std::prev(branch)->owner->index().depth());
}

}  // namespace ksc::analysis
