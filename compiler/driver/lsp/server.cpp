// `ksc lsp`: the Language Server Protocol's requests, and the order in which they are served.
//
// Waiting messages come before all else, so that a burst of edits is checked once. Then errors are published, and then
// the optimiser's remarks are found, by a job that the next edit stops.
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <list>

#include "driver/commands/commands.h"
#include "driver/lsp/answers.h"
#include "driver/lsp/channel.h"
#include "driver/system/background.h"
#include "support/error.h"

namespace ksc::driver::lsp {
namespace {

enum class Failure : int {
  kParse = -32700,
  kInvalidRequest = -32600,
  kUnknownMethod = -32601,
  kInvalidParams = -32602,
  kInternal = -32603,
  kNotInitialized = -32002,
  kCancelled = -32800,
  kContentModified = -32801,
};

constexpr std::string_view kCapabilities = R"({
  "textDocumentSync": {"openClose": true, "change": 1, "save": true},
  "hoverProvider": true,
  "definitionProvider": true,
  "completionProvider": {"triggerCharacters": ["(", "[", "."]},
  "documentSymbolProvider": true,
  "documentFormattingProvider": true,
  "inlayHintProvider": true
})";

constexpr std::pair<std::string_view, Json (*)(const Question&)> kQuestions[] = {
    {"textDocument/hover", hover},           {"textDocument/definition", definition},
    {"textDocument/completion", completion}, {"textDocument/documentSymbol", document_symbols},
    {"textDocument/formatting", formatting},
};

// A message about a file that is not text may quote it.
std::string to_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

void send(Json message) {
  message["jsonrpc"] = "2.0";
  send_message(to_text(message));
}

void reply(const Json& id, Json result) {
  Json message{{"id", id}};
  message["result"] = std::move(result);
  send(std::move(message));
}

void refuse(const Json& id, Failure failure, std::string_view reason) {
  send({{"id", id}, {"error", {{"code", static_cast<int>(failure)}, {"message", reason}}}});
}

void notify(std::string_view method, Json params) { send({{"method", method}, {"params", std::move(params)}}); }

// For a fault that no request is waiting to hear of.
void log_error(std::string_view text) { notify("window/logMessage", {{"type", 1}, {"message", text}}); }

std::string uri_in(const Json& params) { return params.at("textDocument").at("uri"); }

class Server {
 public:
  void run() {
    while (!has_exited_) {
      if (const auto message = inbox_.take()) {
        receive(*message);
        drop_waiting([&](const Waiting& request) { return is_outdated(request); }, Failure::kContentModified);
        continue;
      }
      Document* unpublished = workspace_.find_unpublished();
      const bool has_work = unpublished != nullptr || (!waiting_.empty() && !job_);
      std::array<pollfd, 2> inputs = {{{STDIN_FILENO, POLLIN}, {job_ ? job_->descriptor() : -1, POLLIN}}};
      poll(inputs.data(), inputs.size(), has_work ? 0 : -1);
      if (inputs[0].revents != 0) {
        has_exited_ = !inbox_.fill();
      } else if (unpublished != nullptr) {
        publish(*unpublished);
      } else if (inputs[1].revents != 0) {
        collect_hints();
      } else if (has_work) {
        start_hints();
      }
    }
    if (state_ != State::kShutDown) throw UserError("the editor has left without a `shutdown` request");
  }

 private:
  enum class State : std::uint8_t { kNew, kRunning, kShutDown };

  // A request for inlay hints.
  struct Waiting {
    Json id;
    std::string uri;
    std::size_t first_line, last_line;
  };

  void receive(const std::string& body) {
    Json message = Json::parse(body, nullptr, false);
    if (message.is_discarded()) return refuse(nullptr, Failure::kParse, "the message is not JSON");
    if (!message.is_object()) return refuse(nullptr, Failure::kInvalidRequest, "the message is not an object");
    const Json& id = message["id"];
    const auto fail = [&](Failure failure, const char* reason) {
      id.is_null() ? log_error(reason) : refuse(id, failure, reason);
    };
    if (!message["method"].is_string()) return fail(Failure::kInvalidRequest, "the message has no method");
    try {
      const std::string method = message["method"];
      id.is_null() ? take_notice(method, message["params"]) : answer(id, method, message["params"]);
    } catch (const Json::exception& error) {
      fail(Failure::kInvalidParams, error.what());
    } catch (const std::exception& error) {
      fail(Failure::kInternal, error.what());
    }
  }

  void answer(const Json& id, const std::string& method, const Json& params) {
    if (state_ == State::kShutDown) return refuse(id, Failure::kInvalidRequest, "the server has shut down");
    if (method == "initialize") {
      state_ = State::kRunning;
      return reply(id, {{"capabilities", Json::parse(kCapabilities)}, {"serverInfo", {{"name", "ksc"}}}});
    }
    if (state_ == State::kNew) return refuse(id, Failure::kNotInitialized, "`initialize` must come first");
    if (method == "shutdown") {
      state_ = State::kShutDown;
      drop_waiting([](const Waiting&) { return true; }, Failure::kCancelled);
      return reply(id, nullptr);
    }
    if (method == "textDocument/inlayHint") return ask_for_hints(id, params);
    for (const auto& [name, find_answer] : kQuestions) {
      if (name != method) continue;
      Document* document = workspace_.find(uri_in(params));
      return reply(id, document != nullptr ? find_answer({workspace_, *document, params}) : Json());
    }
    refuse(id, Failure::kUnknownMethod, fmt::format("ksc does not serve `{}`", method));
  }

  void take_notice(const std::string& method, const Json& params) {
    if (method == "exit") has_exited_ = true;
    if (state_ != State::kRunning) return;
    if (method == "$/cancelRequest") {
      drop_waiting([&](const Waiting& request) { return request.id == params.at("id"); }, Failure::kCancelled);
    } else if (method == "textDocument/didOpen" || method == "textDocument/didChange") {
      const Json& document = params.at("textDocument");
      const Json& changes = method.ends_with("Open") ? Json::array({document}) : params.at("contentChanges");
      for (const Json& change : changes) {
        if (change.contains("range")) throw UserError("ksc takes the whole text of a file with each change");
        workspace_.set_text(uri_in(params), document.at("version"), change.at("text"));
      }
    } else if (method == "textDocument/didClose") {
      workspace_.close(uri_in(params));
      notify("textDocument/publishDiagnostics", {{"uri", uri_in(params)}, {"diagnostics", Json::array()}});
    } else if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") {
      workspace_.notice_changes_on_disk();
    }
  }

  bool is_outdated(const Waiting& request) {
    const Document* document = workspace_.find(request.uri);
    return document == nullptr || !document->analysis;
  }

  void publish(Document& document) {
    document.has_new_errors = false;
    try {
      notify("textDocument/publishDiagnostics", {{"uri", document.uri},
                                                 {"version", document.version},
                                                 {"diagnostics", diagnostics({workspace_, document, {}})}});
    } catch (const std::exception& error) {
      log_error(fmt::format("cannot check {}: {}", document.uri, error.what()));
    }
  }

  void ask_for_hints(const Json& id, const Json& params) {
    const Json& range = params.at("range");
    const Waiting request{id, uri_in(params), range.at("start").at("line"), range.at("end").at("line")};
    Document* document = workspace_.find(request.uri);
    if (document == nullptr || !workspace_.analyse(*document).errors().empty()) return reply(id, Json::array());
    document->hints ? give_hints(request, *document->hints) : waiting_.push_back(request);
  }

  static void give_hints(const Waiting& request, const std::string& hints) {
    Json wanted = Json::array();
    if (const Json all = Json::parse(hints, nullptr, false); all.is_array()) {
      for (const Json& hint : all) {
        const std::size_t line = hint.at("position").at("line");
        if (request.first_line <= line && line <= request.last_line) wanted.push_back(hint);
      }
    }
    reply(request.id, std::move(wanted));
  }

  // The job is always for the file of the first request that waits.
  void start_hints() {
    editor::Analysis& analysis = *workspace_.find(waiting_.front().uri)->analysis;
    try {
      job_.emplace([&] { return to_text(inlay_hints(analysis)); });
    } catch (const std::system_error& error) {
      log_error(error.what());
      finish_hints("");
    }
  }

  void collect_hints() {
    if (const auto hints = job_->collect()) finish_hints(*hints);
  }

  void finish_hints(const std::string& hints) {
    job_.reset();
    Document& document = *workspace_.find(waiting_.front().uri);
    document.hints = hints;
    waiting_.remove_if([&](const Waiting& request) {
      if (request.uri == document.uri) give_hints(request, hints);
      return request.uri == document.uri;
    });
  }

  template <class Predicate>
  void drop_waiting(const Predicate& is_dropped, Failure failure) {
    if (waiting_.empty()) return;
    const std::string served = waiting_.front().uri;
    waiting_.remove_if([&](const Waiting& request) {
      if (!is_dropped(request)) return false;
      refuse(request.id, failure, "the hints are no longer wanted");
      return true;
    });
    if (waiting_.empty() || waiting_.front().uri != served) job_.reset();
  }

  Inbox inbox_;
  Workspace workspace_;
  State state_ = State::kNew;
  bool has_exited_ = false;
  std::list<Waiting> waiting_;
  std::optional<BackgroundJob> job_;
};

}  // namespace
}  // namespace ksc::driver::lsp

namespace ksc::driver {

void execute(const LanguageServer&, Sources&) { lsp::Server().run(); }

}  // namespace ksc::driver
