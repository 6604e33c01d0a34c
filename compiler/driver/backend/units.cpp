#include "driver/backend/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "driver/backend/cache.h"
#include "driver/system/process.h"
#include "support/files.h"

namespace ksc::driver {
namespace {

namespace fs = std::filesystem;

// One run of the compiler.
struct Task {
  CxxJob job;
  std::string key{};  // Only for what all programs share.
  std::vector<std::string> headers{};
};

class Build {
 public:
  Build(const CxxCompiler& compiler, const CxxJob& whole, Progress& progress)
      : compiler_(compiler), whole_(whole), folder_(whole.source.parent_path()), progress_(progress) {
    std::ranges::remove_copy(whole.flags, std::back_inserter(flags_), "-shared");
    key_.add(compiler.identity()).add(runtime_include_dir().string());
    for (const std::string& flag : flags_) key_.add(flag);
  }

  // GCC looks for it beside the source before it looks for the header, and ignores one that does not suit it.
  void precompile(const std::string& header) {
    Task task{job(folder_ / "prebuilt.h", header + ".gch", "-xc++-header"), key_for(header)};
    fs::create_directories(task.job.output.parent_path());
    if (const std::optional<Cache::Entry> entry = cache_.find(task.key)) {
      std::error_code only_slower;
      fs::create_symlink(fs::absolute(entry->file), task.job.output, only_slower);
      precompiled_ = entry->headers;
    } else {
      write_file(task.job.source, fmt::format("#include <{}>\n", header));
      run({&task, 1});
      precompiled_ = task.headers;
    }
  }

  void add_unit(int number) {
    objects_.push_back(folder_ / fmt::format("unit{}.o", number));
    tasks_.push_back({job(whole_.source, objects_.back(), "-c")});
    tasks_.back().job.flags.push_back(fmt::format("-DKS_UNIT={}", number));
  }

  void add_prebuilt(const std::string& source) {
    const fs::path stem = folder_ / fmt::format("prebuilt{}", objects_.size());
    Task task{job(stem.string() + ".cpp", stem.string() + ".o", "-c"), key_for(source)};
    objects_.push_back(task.job.output);
    std::error_code evicted;
    if (const auto entry = cache_.find(task.key); entry && fs::copy_file(entry->file, task.job.output, evicted)) {
      headers_.insert(entry->headers.begin(), entry->headers.end());
    } else {
      write_file(task.job.source, source);
      tasks_.push_back(std::move(task));
    }
  }

  std::vector<std::string> finish() {
    run(tasks_);
    compiler_.link({objects_.front(), whole_.output, whole_.flags, {objects_.begin() + 1, objects_.end()}});
    return {headers_.begin(), headers_.end()};
  }

 private:
  std::string key_for(std::string_view source) const { return CacheKey(key_).add(source).text(); }

  CxxJob job(const fs::path& source, const fs::path& output, const std::string& mode) const {
    CxxJob made{source, folder_ / output, flags_};
    made.flags.push_back(mode);
    return made;
  }

  void run(std::span<Task> tasks) {
    progress_.planned += static_cast<int>(tasks.size());
    const auto started = fs::file_time_type::clock::now();
    run_on_all_cores(tasks.size(), [&](std::size_t k) {
      tasks[k].headers = compiler_.compile(tasks[k].job);
      ++progress_.finished;
    });
    for (Task& task : tasks) {
      // GCC does not list what it read in precompiled form.
      task.headers.insert(task.headers.end(), precompiled_.begin(), precompiled_.end());
      headers_.insert(task.headers.begin(), task.headers.end());
      if (!task.key.empty()) cache_.store(task.key, task.job.output, task.headers, started);
    }
  }

  const CxxCompiler& compiler_;
  const CxxJob& whole_;
  const fs::path folder_;
  Progress& progress_;
  const Cache cache_ = Cache::for_runtime();
  std::vector<std::string> flags_;
  CacheKey key_;
  std::vector<std::string> precompiled_;
  std::vector<Task> tasks_;
  std::vector<std::string> objects_;
  std::set<std::string> headers_;
};

}  // namespace

std::vector<std::string> compile_units(const CxxCompiler& compiler, const CxxJob& whole, const codegen::Units& units,
                                       Progress& progress) {
  Build build(compiler, whole, progress);
  build.precompile(units.opening);
  for (int number = 0; number < units.count; ++number) build.add_unit(number);
  for (const std::string& source : units.prebuilt) build.add_prebuilt(source);
  return build.finish();
}

}  // namespace ksc::driver
