#include "base/processors.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <string>

namespace tamis {
namespace {

namespace fs = std::filesystem;

std::optional<double> quota_of_group(const fs::path& group) {
  // No limit reads as "max" in version 2, and as -1 in version 1.
  double allowed = 0;
  double period = 0;
  if (std::ifstream both(group / "cpu.max"); both) {
    both >> allowed >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> allowed;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (allowed <= 0 || period <= 0) return std::nullopt;
  return allowed / period;
}

}  // namespace

std::optional<double> processor_quota(const fs::path& root) {
  std::optional<double> tightest;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string hierarchy;
  std::string controllers;
  std::string path;
  while (getline(memberships, hierarchy, ':') && getline(memberships, controllers, ':') &&
         getline(memberships, path)) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    // A parent's limit binds its children, and a container sees its own group at the mount's top.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of_group(mount / group)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return tightest;
}

int available_processors() {
#if defined(__EMSCRIPTEN__)
  return 1;
#else
  std::array<cpu_set_t, 8> allowed{};  // One set holds only 1,024 CPUs.
  sched_getaffinity(0, sizeof(allowed), allowed.data());
  double count = CPU_COUNT_S(sizeof(allowed), allowed.data());
  if (const auto quota = processor_quota("/")) count = std::min(count, std::ceil(*quota));
  return std::max(1, static_cast<int>(count));
#endif
}

}  // namespace tamis
