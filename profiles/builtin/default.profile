# For any command: the base profile, and the toolchains installed under the home.
#
# Each path here is also linked from the private home, where the tool looks for it. Only the parts
# that hold programs are named, so a tool's cache and tokens beside them are the run's own.

include base

compat read ~/bin
compat read ~/.local/bin
compat read ~/.nix-profile
compat read ~/.terminfo

# Python.
compat read ~/.local/lib
compat read ~/.pyenv
compat read ~/.local/pipx/venvs
compat read ~/.local/pipx/shared
compat read ~/.local/share/pipx/venvs
compat read ~/.local/share/pipx/shared
compat read ~/.local/share/uv/python
compat read ~/.local/share/uv/tools
compat read ~/miniconda3
compat read ~/miniforge3
compat read ~/anaconda3
# uvx writes to its tool directory even for a tool that it only runs.
compat env UV_TOOL_DIR=$STATE/.local/share/uv/own-tools
compat env PYENV_ROOT
compat env PYENV_VERSION
compat env VIRTUAL_ENV
compat env CONDA_PREFIX

# JavaScript.
compat read ~/.nvm
compat read ~/.npm-global
compat read ~/.volta
compat read ~/.local/share/fnm
compat read ~/.local/state/fnm_multishells
compat read ~/.local/share/pnpm/pnpm
compat read ~/.local/share/pnpm/.tools
compat read ~/.local/share/pnpm/global
compat read ~/.bun/bin
compat read ~/.bun/install/global
compat read ~/.deno/bin
deny ~/.nvm/.npmrc
compat env NVM_DIR

# Rust. CARGO_HOME is not passed on, so the registry cache goes to the private home.
compat read ~/.cargo/bin
compat read ~/.rustup
compat env RUSTUP_HOME
compat env RUSTUP_TOOLCHAIN

# Go. The same goes for GOPATH and the module cache.
compat read ~/go/bin
compat read ~/sdk
compat env GOROOT

# Java, Ruby and Haskell.
compat read ~/.sdkman/candidates
compat read ~/.rbenv
compat read ~/.ghcup
compat env JAVA_HOME

# Version managers for many languages.
compat read ~/.asdf
compat read ~/.tool-versions
compat read ~/.local/share/mise
compat read ~/.config/mise/config.toml
