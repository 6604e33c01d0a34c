#include "driver/lsp/channel.h"

#include <fmt/core.h>
#include <strings.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>

#include "driver/system/background.h"
#include "support/error.h"

namespace ksc::driver::lsp {
namespace {

constexpr std::string_view kLengthField = "Content-Length:";

std::size_t find_length(std::string_view header) {
  for (; !header.empty(); header.remove_prefix(header.find('\n') + 1)) {
    if (strncasecmp(header.data(), kLengthField.data(), kLengthField.size()) != 0) continue;
    std::size_t length = 0;
    const char* digits = header.data() + header.find_first_not_of(' ', kLengthField.size());
    if (std::from_chars(digits, header.data() + header.size(), length).ec == std::errc()) return length;
  }
  throw UserError("a message has no Content-Length; `ksc lsp` is for an editor to start");
}

}  // namespace

bool Inbox::fill() { return read_some(STDIN_FILENO, bytes_); }

std::optional<std::string> Inbox::take() {
  constexpr std::string_view kEndOfHeader = "\r\n\r\n";
  const std::size_t header = bytes_.find(kEndOfHeader);
  if (header == std::string::npos) return std::nullopt;
  const std::size_t start = header + kEndOfHeader.size();
  const std::size_t length = find_length(std::string_view(bytes_).substr(0, start));
  if (bytes_.size() - start < length) return std::nullopt;
  std::string body = bytes_.substr(start, length);
  bytes_.erase(0, start + length);
  return body;
}

void send_message(std::string_view body) {
  fmt::print("{} {}\r\n\r\n{}", kLengthField, body.size(), body);
  std::fflush(stdout);
}

}  // namespace ksc::driver::lsp
