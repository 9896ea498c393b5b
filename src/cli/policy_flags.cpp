#include "cli/policy_flags.h"

#include "cli/arguments.h"
#include "privacy/policy/settings.h"

namespace tamis::cli {
namespace {

constexpr PolicyFlag flags[] = {
    {"--preset", "loose|standard|strict", "preset",
     "How readily doubtful text is masked; standard by default"},
    {"--only", "LABEL,...", "only", "Find only these labels or types"},
    {"--skip", "LABEL,...", "skip", "Do not find these labels or types"},
    {"--threshold", "[LABEL=]SCORE", "threshold", "The least score that counts, from 0 to 1"},
    {"--allow", "TEXT", "allow", "A value to leave alone"},
    {"--allow-pattern", "REGEX", "allow_patterns", "Leave alone the values that match"},
    {"--deny", "[LABEL=]TEXT", "deny", "A word or phrase to mask always"},
    {"--pattern", "[LABEL=]REGEX", "patterns", "Mask whatever matches"},
    {"--action", "[LABEL=]placeholder|numbered|mask|remove|hash|encrypt|keep", "action",
     "What takes a finding's place; placeholder by default"},
    {"--mask-character", "CHARACTER", "mask_character", "For the action mask; * by default"},
    {"--output-mode", "typed|redacted", "output_mode",
     "redacted writes <REDACTED> for every label"},
};

}  // namespace

std::span<const PolicyFlag> policy_flags() { return flags; }

Policy make_policy(const PolicyWords& words, std::vector<std::filesystem::path>& files_read) {
  Policy policy = words.file.empty() ? Policy() : read_policy(files_read.emplace_back(words.file));
  for (const PolicyFlag& flag : flags) {
    if (!words.settings.contains(flag.key)) continue;
    for (const std::string& value : words.settings.at(flag.key)) {
      try {
        apply_setting(policy, flag.key, value, flag.flag);
      } catch (const Error& error) {
        throw UsageError(error.what());
      }
    }
  }
  for (const std::string& file : words.allow_files) {
    apply_allow_file(policy, files_read.emplace_back(file));
  }
  for (const std::string& file : words.deny_files) {
    apply_deny_file(policy, file);
    files_read.emplace_back(file.substr(file.find('=') + 1));
  }
  return policy;
}

std::unique_ptr<Rulebook> make_rulebook(const Policy& policy, const LabelSet& labels) {
  try {
    return std::make_unique<Rulebook>(policy, labels);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace tamis::cli
