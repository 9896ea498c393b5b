#include "cli/command_line.h"

#include <sys/prctl.h>

#include <csignal>

#include "cli/commands.h"
#include "cli/completions.h"
#include "cli/terminal.h"

namespace tamis::cli {
namespace {

bool dispatch(const Arguments& arguments) {
  switch (arguments.command) {
    case Command::serve: return serve(arguments);
    case Command::eval: return evaluate(arguments);
    case Command::generate: return generate(arguments);
    case Command::chat: return chat(arguments);
    case Command::pull: return pull(arguments);
    case Command::kernels: return examine_kernels(arguments);
    case Command::list_ops: return list_operators();
    case Command::completions: return print_completion_script(arguments.shell);
    default: return rewrite(arguments);
  }
}

}  // namespace

int run(int count, const char* const* arguments) {
  std::signal(SIGXFSZ, SIG_IGN);  // Then a limit on file size is an error like a full disk.
  try {
    if (count > 2 && arguments[1] == completion_request) {
      print_candidates({arguments + 2, arguments + count});
      return 0;
    }
    if (names_a_model({arguments, arguments + count})) {
      const std::optional<ModelArguments> parsed = parse_model_arguments(count, arguments);
      return !parsed || examine(*parsed) ? 0 : 1;
    }
    // A core file would hold users' text. A limit on its size does not bind one that goes to a
    // pipe.
    prctl(PR_SET_DUMPABLE, 0);
    const std::optional<Arguments> parsed = parse_arguments(count, arguments);
    return !parsed || dispatch(*parsed) ? 0 : 1;
  } catch (const UsageError& error) {
    print_error(error.what());
    return 2;
  } catch (const std::filesystem::filesystem_error& error) {
    print_error(fmt::format("{}: {}", error.path1().native(), error.code().message()));
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return 1;
}

}  // namespace tamis::cli
