// Note [Layout]
//
// An author's line breaks say what belongs together, so they stay. Indentation follows from the breaks alone. A pass
// writes a declaration and adds breaks where it needs them, and passes repeat until one adds none. A second run starts
// from those same breaks, and so changes nothing.
//
// The arguments of a call line up under the first. But a `lam` that ends a chain of calls *hangs*: its body is indented
// from the *anchor*, where that chain starts.
//
//   (add (index i v)          (sum (build n (lam i
//        (index j v))           (index i v))))
#include "format/layout.h"

#include <algorithm>
#include <utility>

#include "support/utf8.h"

namespace ksc::format {
namespace {

constexpr std::size_t kLineWidth = 120;
constexpr std::size_t kStep = 2;
// Items that would line up beyond this go below their head instead.
constexpr std::size_t kLastAlignment = 72;
// Without a limit, the text of a deep nest would be quadratic in its depth.
constexpr std::size_t kDeepestIndent = 100;
// Arguments that are all this short share lines.
constexpr std::size_t kShortArgument = 24;
constexpr std::size_t kLongestSeparator = 4;

bool has_body(const Node& list) {
  return list.shape == Shape::kDeclaration || list.shape == Shape::kLet || list.shape == Shape::kAssert ||
         list.shape == Shape::kLam;
}

bool lets_last_item_hang(const Node& list) {
  return list.shape == Shape::kCall || list.shape == Shape::kBinding || list.shape == Shape::kLam;
}

bool has_break_between_items(const Node& list) { return std::ranges::any_of(list.items, &Node::starts_line); }

// A short string, as stands between the items of a `print`. It stays on the line where the item before it ends.
bool is_separator(const Node& item) {
  return item.text.starts_with('"') && item.width <= kLongestSeparator && !item.starts_line() && item.comments.empty();
}

// The columns that must follow an item on its last line, if `tail` must follow the list.
std::size_t tail_of(const Node& list, std::size_t position, std::size_t tail) {
  const std::size_t count = list.items.size();
  const bool has_separator = position + 1 < count && is_separator(list.items[position + 1]);
  const bool ends_list = position + (has_separator ? 2 : 1) == count && list.last_comments.empty();
  return (has_separator ? 1 + list.items[position + 1].width : 0) + (ends_list ? 1 + tail : 0);
}

bool is_long(const Node& item) { return item.shape != Shape::kLeaf && item.width > kShortArgument; }

// Whether the last item would hide the others if it hung.
bool has_weighty_items(const Node& list) {
  const bool ends_in_lam = list.items.back().shape == Shape::kLam;
  const auto is_weighty = [&](const Node& item) {
    return item.shape == Shape::kLam || (!ends_in_lam && is_long(item));
  };
  return std::any_of(list.items.begin(), list.items.end() - 1, is_weighty);
}

// A call such as `iterate`, with a `lam` after its first argument that stands as a body does.
bool is_block(const Node& list) {
  const auto is_body = [&](const Node& item) {
    if (item.shape != Shape::kLam) return false;
    return !item.is_one_line || (item.starts_line() && &item == &list.items.back() && !has_weighty_items(list));
  };
  return list.shape == Shape::kCall && list.items.size() > 2 &&
         std::any_of(list.items.begin() + 2, list.items.end(), is_body);
}

class Layout {
 public:
  std::string write_file(Node& file) {
    for (Node& declaration : file.items) {
      write_comments(declaration.comments, 0);
      separate(declaration.gap, 0);
      const std::size_t start = text_.size();
      do {
        text_.resize(start);
        column_ = 0;
        measure(declaration);
        has_added_break_ = false;
        write(declaration, 0, 0);
      } while (has_added_break_);
    }
    write_comments(file.last_comments, 0);
    separate(Gap::kLine, 0);
    return std::move(text_);
  }

 private:
  void measure(Node& node) {
    const bool is_leaf = node.shape == Shape::kLeaf;
    node.width = is_leaf ? count_characters(node.text) : 1;
    node.hang_width = 0;
    node.is_one_line = true;
    if (is_leaf) return;

    bool is_first = true;
    const auto extend = [&](Gap gap, std::size_t width, bool is_one_line) {
      node.is_one_line &= gap == Gap::kSpace;
      if (node.is_one_line) node.width += (std::exchange(is_first, false) ? 0 : 1) + width;
      node.is_one_line &= is_one_line;
    };
    // No break can shorten a comment that ends a line, so it does not count.
    const auto extend_by_comments = [&](const std::vector<Comment>& comments) {
      for (const Comment& comment : comments) {
        const bool is_inline = !comment.ends_line() && comment.text.find('\n') == std::string_view::npos;
        extend(is_inline ? comment.gap : Gap::kLine, count_characters(comment.text), true);
      }
    };
    for (Node& item : node.items) {
      measure(item);
      extend_by_comments(item.comments);
      if (&item == &node.items.back() && node.is_one_line && lets_last_item_hang(node)) {
        if (node.shape == Shape::kLam) {
          node.hang_width = node.width;
        } else if (item.hang_width > 0 && !item.starts_line()) {
          node.hang_width = node.width + 1 + item.hang_width;
        }
      }
      extend(item.gap, item.width, item.is_one_line);
    }
    extend_by_comments(node.last_comments);
    if (node.is_one_line) ++node.width;
  }

  static bool fits(const Node& node, std::size_t column, std::size_t tail) {
    return column + node.width + (node.is_one_line ? tail : 0) <= kLineWidth;
  }

  static bool can_hang(const Node& node, std::size_t column) {
    return node.hang_width > 0 && column + node.hang_width <= kLineWidth;
  }

  void add_break(Node& node) {
    if (node.starts_line() || !node.may_start_line) return;
    node.gap = Gap::kLine;
    has_added_break_ = true;
  }

  void add_breaks(Node& list, std::size_t first) {
    for (std::size_t k = first; k < list.items.size(); ++k) {
      if (list.shape != Shape::kCall || !is_separator(list.items[k])) add_break(list.items[k]);
    }
  }

  // Those that the list needs as a whole.
  void add_breaks_of_shape(Node& list, std::size_t tail) {
    if (column_ >= kDeepestIndent) return;
    const bool is_too_long = !fits(list, column_, tail);
    const bool takes_lines = is_too_long || !list.is_one_line;
    if (list.shape == Shape::kLam) {
      if (is_too_long || (takes_lines && list.items.back().hang_width == 0)) add_break(list.items.back());
    } else if (has_body(list)) {
      if (takes_lines) add_breaks(list, list.first_of_body);
    } else if (list.shape == Shape::kIf) {
      if (takes_lines) add_breaks(list, 2);
    } else if (list.shape == Shape::kBindings) {
      if (is_too_long) add_breaks(list, 1);
    } else if (list.shape == Shape::kCall && is_too_long && !has_break_between_items(list) &&
               (!can_hang(list, column_) || has_weighty_items(list))) {
      if (std::ranges::any_of(list.items, is_long)) add_breaks(list, 2);
    }
  }

  // Whether an item that would start at this column had better start a line, at `indent`.
  static bool should_move(const Node& list, std::size_t position, std::size_t column, std::size_t indent,
                          std::size_t tail) {
    const Node& item = list.items[position];
    if (indent >= std::min(column, kDeepestIndent) || fits(item, column, tail)) return false;
    if (position + 1 == list.items.size() && can_hang(item, column)) return false;
    const bool is_beside_head = list.shape == Shape::kDeclaration || list.shape == Shape::kPhrase ||
                                (position == 1 && (list.shape == Shape::kCall || list.shape == Shape::kBinding));
    if (!is_beside_head) return true;
    return item.shape == Shape::kLeaf ? fits(item, indent, tail) : column > kLastAlignment;
  }

  // Where the items go that start lines, unless they line up under the first argument.
  static std::size_t indent_of(const Node& list, std::size_t bracket, std::size_t anchor) {
    if (list.shape == Shape::kCall || list.shape == Shape::kLam) return anchor + kStep;
    return bracket + (has_body(list) || list.shape == Shape::kIf || list.shape == Shape::kPhrase ? kStep : 1);
  }

  void write(Node& node, std::size_t anchor, std::size_t tail) {
    if (node.shape == Shape::kLeaf) return put(node.text);
    add_breaks_of_shape(node, tail);
    const std::size_t bracket = column_;
    const std::size_t first_line = line_;
    const bool is_a_block = is_block(node);
    // If they hung, the arguments after a `lam` would seem to be those of the call around.
    if (is_a_block && node.items.back().shape != Shape::kLam) anchor = bracket;
    const bool lines_up = node.shape == Shape::kIf || (node.shape == Shape::kCall && !is_a_block);
    std::size_t indent = indent_of(node, bracket, anchor);
    put(node.text.substr(0, 1));
    is_after_bracket_ = true;

    bool follows_lines = false;
    for (std::size_t k = 0; k < node.items.size(); ++k) {
      Node& item = node.items[k];
      const bool is_last = k + 1 == node.items.size();
      const std::size_t item_tail = tail_of(node, k, tail);
      // A chain of `let`s is one list of bindings, and does not drift to the right.
      if (is_last && node.shape == Shape::kLet && item.shape == Shape::kLet) indent = bracket;
      if (node.shape == Shape::kDeclaration) indent = bracket + (k < node.first_of_body ? 2 * kStep : kStep);
      write_comments(item.comments, indent);
      if ((follows_lines && !is_separator(item)) || should_move(node, k, column_ + 1, indent, item_tail))
        add_break(item);
      separate(item.gap, indent);
      if (k == 1 && line_ == first_line && lines_up) indent = column_;
      const std::size_t item_line = line_;
      const bool hangs = is_last ? lets_last_item_hang(node) : is_a_block && item.shape == Shape::kLam;
      write(item, hangs && line_ == first_line ? anchor : column_, item_tail);
      follows_lines = line_ != item_line || (follows_lines && is_separator(item));
    }

    write_comments(node.last_comments, indent);
    if (!node.last_comments.empty() && node.last_comments.back().ends_line()) separate(Gap::kLine, indent);
    put(node.text.substr(node.text.size() - 1));
  }

  void write_comments(const std::vector<Comment>& comments, std::size_t indent) {
    for (const Comment& comment : comments) {
      separate(comment.gap, indent);
      put(comment.text);
    }
  }

  void separate(Gap gap, std::size_t indent) {
    if (text_.empty()) return;
    if (gap == Gap::kSpace) return put(is_after_bracket_ ? "" : " ");
    put(gap == Gap::kLine ? "\n" : "\n\n");
    put(std::string(std::min(indent, kDeepestIndent), ' '));
  }

  void put(std::string_view text) {
    text_ += text;
    is_after_bracket_ = false;
    if (const auto end = text.rfind('\n'); end != std::string_view::npos) {
      ++line_;
      column_ = 0;
      text.remove_prefix(end + 1);
    }
    column_ += count_characters(text);
  }

  std::string text_;
  std::size_t line_ = 0;  // It only tells one line from another.
  std::size_t column_ = 0;
  bool is_after_bracket_ = false;
  bool has_added_break_ = false;
};

}  // namespace

std::string lay_out(Node file) { return Layout().write_file(file); }

}  // namespace ksc::format
