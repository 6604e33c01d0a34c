// The only file that includes CLI11, which is slow to compile.
#include "driver/command_line.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <filesystem>
#include <memory>
#include <optional>

#include "driver/backend/toolchain.h"
#include "driver/system/process.h"
#include "support/spelling.h"

namespace ksc::driver {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// CLI11 would split `[1, 2]` into two values, take `-Infinity` for an option, and end the command at `++`. A mark in
// front hides them from it.
constexpr char kShield = '\x1f';

std::string shield(const std::string& word) {
  return word.starts_with('[') || word == "-Infinity" || word == "++" ? kShield + word : word;
}

std::string unshield(std::string text) {
  std::erase(text, kShield);
  return text;
}

// Keeps a footer as written. Newer versions of CLI11 would wrap it, and an example cut in two cannot be pasted.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(36); }

  std::string make_footer(const CLI::App* /*app*/) const override { return ""; }

  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    return fmt::format("{}\n{}\n", Formatter::make_help(app, std::move(name), mode), app->get_footer());
  }
};

// Gives the help or the version, if the user asked for that instead.
std::optional<Print> parse(CLI::App& app, const Words& arguments) {
  for (CLI::Option* option : app.get_options()) option->transform(unshield);
  for (CLI::App* command : app.get_subcommands({})) {
    for (CLI::Option* option : command->get_options()) option->transform(unshield);
  }
  Words reversed;
  std::transform(arguments.rbegin(), arguments.rend(), std::back_inserter(reversed), shield);
  try {
    app.parse(reversed);
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    return Print{app.help()};
  } catch (const CLI::CallForVersion& version) {
    return Print{fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& error) {
    throw UsageError(unshield(error.what()));
  }
}

// An option that takes one value each time it is given.
CLI::Option* add_repeated(CLI::App& app, const char* name, const char* value_name, Words& values, const char* help) {
  return app.add_option(name, values, help)->allow_extra_args(false)->type_name(value_name);
}

// The first choice is the default.
template <class Choice>
void add_choice(CLI::App& app, const char* name, Choice& choice, std::vector<std::pair<std::string, Choice>> choices,
                const char* help) {
  Words words;
  for (const auto& entry : choices) words.push_back(entry.first);
  const std::string menu = fmt::format("{}", fmt::join(words, "|"));
  const auto choose = [&choice, choices, name, menu](const std::string& word) {
    const auto chosen = std::ranges::find(choices, word, &std::pair<std::string, Choice>::first);
    if (chosen == choices.end()) throw UsageError(fmt::format("`{}` is not supported: {} takes {}", word, name, menu));
    choice = chosen->second;
  };
  choice = choices[0].second;
  app.add_option_function<std::string>(name, choose, fmt::format("{} (default: {})", help, words[0]))->type_name(menu);
}

std::string refuse_unknown_pass(const std::string& name) {
  const std::vector<std::string_view> passes = pipeline::pass_names();
  if (std::ranges::find(passes, name) != passes.end()) return {};
  return fmt::format("there is no pass `{}`; the passes are {}", name, fmt::join(passes, ", "));
}

void add_compile_options(CLI::App& app, pipeline::CompileOptions& options, int default_float_bits = 32) {
  std::vector<std::pair<std::string, int>> widths = {{"32", 32}, {"64", 64}};
  if (default_float_bits == 64) std::ranges::reverse(widths);
  add_choice(app, "--float", options.float_bits, widths, "The bits in a Float");
  app.add_flag("--strict-float", options.strict_float,
               "Round every operation as written: no fused multiply-add, no reciprocals");
  app.add_flag("--deterministic", options.deterministic,
               "On a GPU, give the same bits on every run even where threads add to one element");
  app.add_flag("--tf32", options.tf32, "On a GPU, let matrix products round their factors to TF32");
  add_choice(app, "--checkpoint", options.checkpoint,
             {{"auto", pipeline::Checkpoint::kAuto},
              {"store", pipeline::Checkpoint::kStore},
              {"recompute", pipeline::Checkpoint::kRecompute}},
             "What the reverse pass keeps");
  add_choice(app, "--optimize", options.optimize,
             {{"both", pipeline::Optimize::kBoth},
              {"before-ad", pipeline::Optimize::kBeforeAd},
              {"after-ad", pipeline::Optimize::kAfterAd},
              {"none", pipeline::Optimize::kNone}},
             "When the optimiser runs");
  add_repeated(app, "--include", "H.h", options.includes, "A header that gives `edef`s their bodies");
  app.add_flag("--debug-nans", options.debug_nans, "Stop at the first operation that makes a NaN, and name its line");

  const char* group = "Looking inside the compiler";
  add_repeated(app, "--dump", "PASS", options.dump_after, "Print the IR after a pass")
      ->check(refuse_unknown_pass)
      ->group(group);
  add_repeated(app, "--skip", "PASS", options.skip, "Leave out an optional pass")
      ->check(refuse_unknown_pass)
      ->group(group);
  app.add_flag("--time-passes", options.time_passes, "Print the time of each pass")->group(group);
  app.add_flag("--count-operations", options.count_operations,
               "Print the operations and the memory traffic of each call")
      ->group(group);
  options.verify = environment("KSC_VERIFY_IR") == "1";
}

void add_machine(CLI::App& app, pipeline::Machine& machine, const char* help) {
  add_choice(
      app, "--backend", machine,
      {{"cpp", pipeline::Machine::kCpu}, {"cuda", pipeline::Machine::kCuda}, {"cuda-sim", pipeline::Machine::kCudaSim}},
      help);
}

void add_run_options(CLI::App& app, RunOptions& options, int default_float_bits = 32) {
  constexpr int kMostThreads = 4096;
  add_choice(
      app, "--backend", options.backend,
      {{"cpp", Backend::kCpp}, {"interp", Backend::kInterp}, {"cuda", Backend::kCuda}, {"cuda-sim", Backend::kCudaSim}},
      "Compile through C++, interpret, run on a GPU, or run the GPU's code on the CPU");
  app.add_option("--threads", options.threads, "The number of threads (default: OpenMP's)")
      ->type_name("N")
      ->check(CLI::Range(1, kMostThreads).description(""));
  add_compile_options(app, options.compile, default_float_bits);
}

Words split_at_commas(const std::string& list) {
  Words items;
  for (const std::string& item : CLI::detail::split(list, ',')) items.push_back(CLI::detail::trim_copy(item));
  return items;
}

void append_wrt(EntryRequest& request, const std::string& list) {
  for (const std::string& name : split_at_commas(list)) {
    if (name.empty()) throw UsageError("--wrt takes names of parameters, as in `--wrt a,b`");
    request.wrt.push_back(name);
  }
}

data::AxisSizes parse_sizes(const std::string& list) {
  data::AxisSizes sizes;
  for (const std::string& digits : split_at_commas(list)) {
    const char* end = digits.data() + digits.size();
    const auto parsed = std::from_chars(digits.data(), end, sizes.emplace_back());
    if (parsed.ec != std::errc() || parsed.ptr != end || sizes.back() < 0) {
      throw UsageError(fmt::format("--size takes a size, or one for each axis as in `100,20`, but got `{}`", list));
    }
  }
  return sizes;
}

// Options with a value that `take` sees at once, so that they keep their order among each other.
CLI::Option* add_ordered(CLI::App& app, const char* name, const char* value_name,
                         const std::function<void(const std::string&)>& take, const char* help) {
  return app.add_option_function<std::string>(name, take, help)->trigger_on_parse()->type_name(value_name);
}

void add_files(CLI::App& app, Words& files) {
  app.add_option("FILE", files, "The .ks files, which form one program")->required()->type_name("");
}

void add_function(CLI::App& app, std::string& file, EntryRequest& function) {
  app.add_option("FILE", file, "The .ks file")->required()->type_name("");
  app.add_option("NAME", function.name, "A function as a program writes it: f, '[rev f]', '[f Float]'")
      ->required()
      ->type_name("");
  add_ordered(
      app, "--wrt", "a,b", [&](const std::string& list) { append_wrt(function, list); },
      "Differentiate by these parameters only");
}

void add_target(CLI::App& app, Target& target, int default_float_bits = 32) {
  add_function(app, target.file, target.function);
  app.add_option("ARG", target.arguments, "For each parameter, JSON text or a .json, .npy or .npz file")->type_name("");
  add_run_options(app, target.options, default_float_bits);
}

void define(CLI::App& app, Check& check) { add_files(app, check.files); }

void define(CLI::App& app, Run& run) {
  add_files(app, run.files);
  add_run_options(app, run.options);
  run.options.exits_on_deep_recursion = true;
}

void define(CLI::App& app, Call& call) {
  app.add_option("-o,--output", call.output, "Write the result to a .json, .npy or .npz file")->type_name("FILE");
  add_target(app, call.target);
  call.target.options.exits_on_deep_recursion = true;
}

void define(CLI::App& app, Build& build) {
  add_files(app, build.files);
  app.add_option("-o,--output", build.output, "A C++ header X.h, a CUDA header X.cuh, or a library X.so with X_c.h")
      ->required()
      ->type_name("OUT");
  add_ordered(
      app, "--export", "NAME", [&](const std::string& name) { build.exports.push_back({name}); },
      "A function to export, or NAME=identifier (default: each def and gdef)");
  const auto restrict_last_export = [&](const std::string& list) {
    if (build.exports.empty()) throw UsageError("--wrt applies to the --export before it, but there is none");
    append_wrt(build.exports.back(), list);
  };
  add_ordered(app, "--wrt", "a,b", restrict_last_export, "Differentiate the export before it by these parameters only");
  app.add_option("--namespace", build.name_space, "The namespace, or prefix in C (default: OUT's stem)")
      ->type_name("N");
  app.add_option("--depfile", build.depfile, "Also write a Makefile rule that lists the sources and their imports")
      ->type_name("FILE");
  add_machine(app, build.options.machine, "What a library is for");
  add_compile_options(app, build.options);
}

void define(CLI::App& app, Gradcheck& gradcheck) {
  add_ordered(
      app, "--size", "N[,M...]", [&](const std::string& list) { gradcheck.sizes = parse_sizes(list); },
      "The size of each axis of the random inputs (default: 5)");
  app.add_option("--seed", gradcheck.seed, "Picks other random inputs and directions")->type_name("N");
  add_target(app, gradcheck.target, 64);
  app.get_option("--size")->excludes("ARG");
}

void define(CLI::App& app, Bench& bench) {
  add_ordered(
      app, "--size", "N[,M...]", [&](const std::string& list) { bench.rows.push_back(parse_sizes(list)); },
      "The size of each axis of the random inputs; repeat it for more rows");
  app.add_option("--seconds", bench.seconds, "How long to repeat each call (default: 0.25)")
      ->type_name("S")
      ->check(CLI::Range(0.0, 3600.0).description(""));
  app.add_flag("--profile", bench.target.options.compile.marks_origins, "Also print the time of each source line");
  app.add_option("--plot", bench.plot, "Also draw time against size (default sizes: a sweep)")->type_name("FILE.svg");
  add_target(app, bench.target);
  app.get_option("--plot")->excludes("ARG");
  app.get_option("--size")->excludes("ARG");
}

void define(CLI::App& app, Explain& explain) {
  add_function(app, explain.file, explain.function);
  add_machine(app, explain.options.machine, "Whose schedule to explain");
  add_compile_options(app, explain.options);
}

void define(CLI::App& app, Format& format) {
  app.add_option("FILE", format.paths, "A .ks file, a folder of them, or - for standard input")
      ->required()
      ->type_name("");
  app.add_flag("--check", format.only_checks, "Write nothing, and fail if a file would change");
}

void define(CLI::App& app, LanguageServer&) {
  app.add_flag("--stdio")->description("Talk on standard input and output, as it always does");
}

void define(CLI::App& app, Bind& bind) {
  app.add_option("--path", bind.path)->required();
  app.add_option("--name", bind.function.name);
  add_repeated(app, "--wrt", "a", bind.function.wrt, "");
  add_repeated(app, "--then", "STEP", bind.steps, "");
  app.add_option("--split", bind.split)->needs("--name");
  app.add_option("--library", bind.library)->needs("--name");
  app.add_flag("--sizes", bind.wants_sizes)->needs("--name");
  app.add_flag("--explain", bind.wants_report)->needs("--name");
  app.add_flag("--dense", bind.is_dense);
  app.add_option("--terminal", bind.terminal);
  add_choice(
      app, "--results", bind.options.results,
      {{"new", codegen::CResults::kNew}, {"into", codegen::CResults::kInto}, {"copied", codegen::CResults::kCopied}},
      "");
  app.add_flag("--snapshot", bind.reads_snapshot);
  add_choice(app, "--elements", bind.options.storage.elements,
             {{"float", ir::Scalar::kFloat}, {"float16", ir::Scalar::kFloat16}, {"bfloat16", ir::Scalar::kBFloat16}},
             "");
  app.add_option("--cell", bind.options.storage.cell_params)->allow_extra_args(false);
  app.add_option("--architecture", bind.options.architecture);
  add_machine(app, bind.options.machine, "");
  add_compile_options(app, bind.options);
}

class Commands {
 public:
  Commands(CLI::App& app, const Words& arguments) : app_(app), arguments_(arguments) {}

  template <class Fields>
  void add(const char* name, const char* summary, const char* example) {
    CLI::App* command = app_.add_subcommand(name, summary)->group("Commands");
    // Defining every command's options would take a good part of a cached run's time.
    if (std::ranges::count(arguments_, name) == 0) return;
    const auto fields = std::make_shared<Fields>();
    define(*command, *fields);
    command->footer(fmt::format("Example:\n  {}", example))->callback([this, fields] { chosen_ = std::move(*fields); });
  }

  const std::optional<Command>& chosen() const { return chosen_; }

 private:
  CLI::App& app_;
  const Words& arguments_;
  std::optional<Command> chosen_;
};

void refuse_unknown_command(CLI::App& app, const std::string& word) {
  SpellingSuggester suggester(word);
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_name() == word) return;
    suggester.consider(command->get_name());
  }
  std::string suggestion = suggester.best().value_or("");
  if (word.ends_with(".ks")) suggestion = "run " + word;
  throw UsageError(fmt::format("there is no command `{}`{}", word,
                               suggestion.empty() ? "" : fmt::format("; did you mean `ksc {}`?", suggestion)));
}

Command parse_current(const Words& arguments) {
  CLI::App app("ksc differentiates Knossos programs and compiles them to C++ or CUDA.", "ksc");
  app.formatter(std::make_shared<HelpFormatter>());
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", "ksc " KSC_VERSION, "Print the version");
  const CLI::Option* include_dir =
      app.add_flag("--include-dir")->description("Print the folder of the runtime headers");

  Commands commands(app, arguments);
  commands.add<Run>("run", "Run main", "ksc run hello.ks");
  commands.add<Check>("check", "Check syntax and types", "ksc check activations.ks");
  commands.add<Call>("call", "Call a function and print its result as JSON",
                     "ksc call activations.ks '[rev vgelu]' '[0.5, -1]' '[1, 1]'");
  commands.add<Build>("build", "Write a C++ or CUDA header, or a library for C",
                      "ksc build activations.ks -o activations.h --export vgelu --export '[rev vgelu]'");
  commands.add<Gradcheck>("gradcheck", "Compare forward mode, reverse mode and finite differences",
                          "ksc gradcheck activations.ks vgelu '[0.5, -1]'");
  commands.add<Bench>("bench", "Time a function and its reverse derivative",
                      "ksc bench activations.ks vgelu --size 16 --size 65536");
  commands.add<Explain>("explain", "Say what was fused, vectorised, threaded, stored or recomputed",
                        "ksc explain activations.ks '[rev vgelu]'");
  commands.add<Format>("fmt", "Lay out source files in the standard way, in place", "ksc fmt --check activations.ks");
  commands.add<LanguageServer>("lsp", "Serve an editor, by the Language Server Protocol", "ksc lsp");
  if (!arguments.empty() && arguments[0] == "bind") commands.add<Bind>("bind", "Serve the Python package", "");
  app.footer(
      "Example:\n  ksc call activations.ks '[grad gelu]' 0.5\n\n"
      "`ksc COMMAND --help` lists a command's options.\n"
      "`ksc --generate-cpp --help` shows the command line of the original Knossos, which works too.");

  if (!arguments.empty() && !arguments[0].starts_with('-')) refuse_unknown_command(app, arguments[0]);
  if (std::optional<Print> help = parse(app, arguments)) return *help;
  if (*include_dir) return Print{runtime_include_dir().string() + '\n'};
  if (!commands.chosen()) throw UsageError("a command is needed");
  return *commands.chosen();
}

Command parse_legacy(const Words& arguments) {
  CLI::App app("The command line of the original Knossos.", "ksc");
  app.formatter(std::make_shared<HelpFormatter>());
  Legacy legacy;
  CLI::Option* generate = app.add_flag("--generate-cpp")->description("Write the C++ file");
  CLI::Option* run =
      app.add_flag("--compile-and-run")->description("Write it, compile it and run it")->excludes(generate);
  add_repeated(app, "--ks-source-file", "A.ks", legacy.files, "A part of the program")->required();
  app.add_option("--ks-output-file", legacy.ir_output, "Where to write the IR's text")->type_name("OUT.kso");
  app.add_option("--cpp-output-file", legacy.cpp_output, "Where to write the C++")->required()->type_name("OUT.cpp");
  Words headers;
  add_repeated(app, "--cpp-include", "H.h", headers, "As --include; prelude.h needs no file");
  app.add_option("--c++", legacy.cxx, "The C++ compiler (default: $CXX)")->type_name("COMPILER")->needs(run);
  run->needs(app.add_option("--exe-output-file", legacy.executable, "Where to write the executable")
                 ->type_name("OUT.exe")
                 ->needs(run));
  CLI::Option* all = app.add_flag("--all-defs")->description("Keep every definition (the default)");
  CLI::Option* prune =
      app.add_flag("--remove-unused")->description("Keep only what the --used names reach")->excludes(all);
  prune->needs(add_repeated(app, "--used", "NAME", legacy.used, "A function to keep")->needs(prune));
  add_compile_options(app, legacy.options);
  app.footer(
      "Example:\n  ksc --generate-cpp --ks-source-file a.ks --ks-output-file a.kso --cpp-output-file a.cpp --all-defs");

  if (std::optional<Print> help = parse(app, arguments)) return *help;
  std::erase_if(headers, [](const std::string& header) { return fs::path(header).filename() == "prelude.h"; });
  legacy.options.includes.insert(legacy.options.includes.end(), headers.begin(), headers.end());
  return legacy;
}

}  // namespace

Command parse_command_line(const Words& arguments) {
  const bool is_legacy = std::ranges::any_of(
      arguments, [](const std::string& word) { return word == "--generate-cpp" || word == "--compile-and-run"; });
  return is_legacy ? parse_legacy(arguments) : parse_current(arguments);
}

}  // namespace ksc::driver
