"""A regular package, or the `tests` that conifer's wheel installs would hide this one."""
