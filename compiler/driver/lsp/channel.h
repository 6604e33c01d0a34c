// The Language Server Protocol's framing of messages, on standard input and output.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ksc::driver::lsp {

class Inbox {
 public:
  // Reads what has arrived, and waits if nothing has. False at the end of the input.
  bool fill();
  // The body of the next message, if all of it is here. A faulty header is a UserError.
  std::optional<std::string> take();

 private:
  std::string bytes_;
};

void send_message(std::string_view body);

}  // namespace ksc::driver::lsp
