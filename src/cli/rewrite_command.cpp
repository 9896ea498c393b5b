#include <climits>

#include "cli/commands.h"
#include "cli/equipment.h"
#include "cli/reports.h"
#include "cli/terminal.h"
#include "privacy/files/folders.h"

namespace tamis::cli {
namespace {

namespace fs = std::filesystem;

void require_usage(bool condition, const std::string& message) {
  if (!condition) throw UsageError(message);
}

/// One run of `redact`, `detect` or `restore`.
class Run {
 public:
  explicit Run(const Arguments& arguments)
      : arguments_(arguments),
        has_folder_(std::ranges::any_of(arguments.files,
                                        [](auto& path) { return fs::is_directory(path); })),
        has_several_(has_folder_ || arguments.files.size() > 1),
        fills_folder_(arguments.report == Report::text && !arguments.output.empty() &&
                      !arguments.files.empty() &&
                      (has_several_ || fs::is_directory(arguments.output) ||
                       !arguments.output.has_filename())),
        sources_(list_files(arguments.files, arguments.output)),
        input_(arguments.input) {
    check_paths();
    const Task& task = equipment_.emplace(arguments).task();
    workshop_.emplace(task);
    input_.format = task.adapt(input_.format);
    if (has_several_) input_.format.seen_fields = &seen_fields_;
  }

  bool perform() {
    const auto start = std::chrono::steady_clock::now();
    if (fills_folder_) {
      fill_folder();
    } else {
      print();
    }
    if (const int64_t count = workshop_->unknown_placeholders(); count > 0) {
      print_error(count == 1 ? "1 unknown placeholder was left as it is"
                             : fmt::format("{} unknown placeholders were left as they are", count));
    }
    if (arguments_.prints_stats) {
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      const auto tokens = static_cast<double>(equipment_->tokens_read());
      fmt::print(stderr, "{:.0f} tokens in {:.2f} s, {:.0f} a second\n", tokens, time.count(),
                 tokens / time.count());
    }
    return failures_ == 0;
  }

 private:
  /// Before the model is loaded, which may mean a long download.
  void check_paths() {
    const fs::path& output = arguments_.output;
    require_usage(!has_folder_ || arguments_.report != Report::text || fills_folder_,
                  "a folder needs -o, to name the folder for the results");
    for (const fs::path& path : arguments_.files) {
      require(fs::exists(path), "cannot open {}: No such file or directory", path.native());
      require_usage(!fills_folder_ || !fs::is_directory(path) || !is_within(path, output),
                    "the output folder must not be, or hold, an input folder");
    }
    for (const SourceFile& source : sources_) guard_.protect(source.path);
    if (arguments_.files.empty() && !arguments_.text && fs::is_regular_file("/dev/stdin")) {
      guard_.protect("/dev/stdin");
    }
    for (const fs::path& path : arguments_.settings_files) guard_.protect(path);
    if (!arguments_.key_file.empty()) guard_.protect(arguments_.key_file);
    if (!arguments_.map.empty()) {
      require_usage(!fills_folder_ || !is_within(arguments_.map, output),
                    "the map holds the original values: keep it outside the output folder");
      with_context("--map", [&] { guard_.claim(arguments_.map); });
    }
    if (output.empty() && fs::is_regular_file("/dev/stdout")) guard_.claim("/dev/stdout");
    if (!output.empty() && !fills_folder_) guard_.claim(output);
  }

  /// One input's failure is reported, and does not stop the others.
  void attempt(const std::string& name, FunctionRef<void()> work) {
    try {
      work();
    } catch (const Error& error) {
      if (!workshop_->rewriter().abandon()) throw;
      const std::string_view message = error.what();
      const bool is_named = dynamic_cast<const SystemError*>(&error) != nullptr;
      print_error(is_named ? message : fmt::format("{}: {}", name, message));
      ++failures_;
    }
  }

  void read(const SourceFile& source, const DestinationFactory& make_destination) {
    require(!source.is_special, "not a regular file");
    File file = File::open_to_read(source.path);
    rewrite_file(file, input_, workshop_->rewriter(), make_destination);
  }

  void finish_inputs() {
    workshop_->rewriter().flush();
    progress_.erase();
    // Only now, since in a pipe the command that makes the map may start later than this one.
    require(arguments_.map.empty() || fs::exists(arguments_.map),
            "cannot open {}: No such file or directory", arguments_.map.native());
    if (has_several_ && failures_ == 0) require_fields_seen(input_.format.fields, seen_fields_);
  }

  void show_progress() {
    int64_t total = 0;
    for (const SourceFile& source : sources_) {
      std::error_code unknown;
      const auto size = static_cast<int64_t>(fs::file_size(source.path, unknown));
      total += unknown ? 0 : size;
    }
    input_.on_read = [this, total, done = int64_t{0}](int64_t bytes) mutable {
      progress_.show("Reading", done += bytes, total);
    };
  }

  /// Every result goes to one stream.
  void print() {
    const auto stream =
        std::make_shared<OutputStream>(arguments_.output, equipment_->growing_map());
    stream->flush();  // A file that cannot be written fails now, not after the work.
    if (!arguments_.output.empty() && !sources_.empty()) show_progress();
    input_.on_quiet = [&] { stream->flush(); };
    std::string file;
    const auto report = [&](const Storage& storage) {
      return make_report(arguments_, file, storage, stream);
    };

    if (arguments_.text) {
      std::error_code ignored;
      if (fs::exists(*arguments_.text, ignored))
        print_error(
            "the text is also a path, which was not opened: to read it, write -f before it");
      attempt("the text",
              [&] { rewrite_text(*arguments_.text, input_, workshop_->rewriter(), report); });
    } else if (arguments_.files.empty()) {
      File input = File::standard_input();
      if (input.is_terminal()) print_error("type or paste the text, and end it with Ctrl-D");
      attempt(input.name(), [&] { rewrite_file(input, input_, workshop_->rewriter(), report); });
    }
    for (const SourceFile& source : sources_) {
      if (has_several_) file = source.path;
      attempt(source.path, [&] { read(source, report); });
    }
    finish_inputs();

    const bool prints_text =
        arguments_.report == Report::text || arguments_.report == Report::review;
    if (arguments_.text && prints_text && arguments_.output.empty() && failures_ == 0)
      stream->write("\n");
    if (failures_ == 0 || arguments_.output.empty()) stream->commit();
  }

  void fill_folder() {
    const std::vector<fs::path> names = rewrite_names(sources_, workshop_->rewriter());
    // Names are output too.
    if (PlaceholderMap* map = equipment_->growing_map()) map->save();
    fs::create_directories(arguments_.output);
    show_progress();
    for (size_t index = 0; index < sources_.size(); ++index) {
      const fs::path target = arguments_.output / names[index];
      attempt(sources_[index].path, [&] {
        guard_.claim(target);
        require(std::ranges::all_of(names[index],
                                    [](auto& part) { return part.native().size() <= NAME_MAX; }),
                "its name would grow too long");
        read(sources_[index], [&](const Storage& storage) {
          fs::create_directories(target.parent_path());
          auto stream = std::make_shared<OutputStream>(target, equipment_->growing_map());
          return std::make_unique<EncodedDestination>(std::move(stream), storage, true);
        });
      });
    }
    finish_inputs();

    fmt::print(stderr, "{} of {} files written\n", std::ssize(sources_) - failures_,
               sources_.size());
    for (const auto& [label, count] : workshop_->counts()) {
      fmt::print(stderr, "{:>9} {}\n", count, printable(label));
    }
  }

  const Arguments& arguments_;
  bool has_folder_;
  bool has_several_;
  bool fills_folder_;
  std::vector<SourceFile> sources_;
  InputOptions input_;
  std::set<std::string> seen_fields_;
  OverwriteGuard guard_;
  ProgressBar progress_;
  std::optional<Equipment> equipment_;
  std::optional<Workshop> workshop_;
  int64_t failures_ = 0;
};

}  // namespace

bool rewrite(const Arguments& arguments) { return Run(arguments).perform(); }

}  // namespace tamis::cli
