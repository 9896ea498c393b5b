#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "privacy/policy/policy.h"

// The ways to fill a policy. Its names are checked when it becomes a `Rulebook`.

namespace tamis {

/// The keys of a policy file, but for `version`.
std::span<const std::string_view> policy_keys();

/// Lays the settings over `policy`, as flags are. It reads no files, so it is safe on a request.
Policy parse_policy(std::string_view json, Policy policy = {});
Policy read_policy(const std::filesystem::path& path);

/// Lays a flag over the policy: it adds to a list, and replaces anything else. The key is the
/// file's, and the value is written as in these examples.
///
///     only, skip              secret,CREDIT_CARD
///     threshold, action       0.6    or  secret=0.2  or  mask,private_date=keep
///     deny, patterns          Bluebird    or  project=Bluebird
///     allow, allow_patterns   one entry
/// An error names the key, or `spelling` if the user wrote that for it.
void apply_setting(Policy& policy, std::string_view key, std::string_view value,
                   std::string_view spelling = {});

/// The files hold one entry a line.
void apply_allow_file(Policy& policy, const std::filesystem::path& path);
/// Takes `PATH` or `LABEL=PATH`.
void apply_deny_file(Policy& policy, std::string_view labelled_path);

}  // namespace tamis
