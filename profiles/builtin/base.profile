# The system, the workspace, and what stays hidden or unwritable under any broad slot.
#
# One text serves Linux and macOS, since a missing path is no error. A trailing slash says that a
# missing path would be a directory.

# Sockets of the system and the session. Connecting to one needs no right to write.
deny /run/
deny /var/run/
deny /var/snap/
deny /var/lib/docker/
deny /var/lib/lxd/
deny /var/lib/incus/
deny /nix/var/nix/daemon-socket/

# Programs, libraries and their settings.
compat read /usr
compat read /bin
compat read /sbin
compat read /lib
compat read /lib32
compat read /lib64
compat read /etc
compat read /opt
compat read /snap
compat read /sys/devices/system/cpu
compat read /var/lib/ca-certificates
compat read /home/linuxbrew/.linuxbrew
# Often a link into /run.
compat read /etc/resolv.conf
# Nix and Guix.
compat read /nix/store
compat read /nix/var/nix/profiles
compat read /run/current-system
compat read /gnu/store
# macOS.
compat read /System/Library
compat read /System/Cryptexes
compat read /System/Volumes/Preboot
compat read /Library/Apple
compat read /Library/Developer
compat read /Library/Frameworks
compat read /Library/Java
compat read /Library/Preferences
compat read /Applications/Xcode.app
compat read /private/var/db/timezone
compat read /private/var/db/xcode_select_link
compat read /private/var/select

# The system's secrets, which root could read.
deny /etc/shadow
deny /etc/shadow-
deny /etc/gshadow
deny /etc/gshadow-
deny /etc/master.passwd
deny /etc/security/opasswd
deny /etc/sudoers
deny /etc/sudoers.d/
deny /etc/ssh/
deny /etc/ssl/private/
deny /etc/pki/tls/private/
deny /etc/letsencrypt/
deny /etc/krb5.keytab
deny /etc/credstore/
deny /etc/NetworkManager/system-connections/
deny /etc/wpa_supplicant/
deny /etc/wireguard/
deny /etc/kubernetes/
deny /etc/rancher/
deny /etc/apt/auth.conf
deny /etc/apt/auth.conf.d/
deny /etc/mysql/debian.cnf
deny /Library/Keychains/
# The data and sockets of Homebrew's servers.
deny /opt/homebrew/var/
deny /usr/local/var/
deny /home/linuxbrew/.linuxbrew/var/

# The user's keys and passwords.
deny ~/.ssh/
deny ~/.gnupg/
deny ~/.password-store/
deny ~/.pki/
deny ~/.local/share/keyrings/
deny ~/.local/share/kwalletd/
deny ~/.config/op/
deny ~/.config/sops/
deny ~/.Xauthority
deny ~/Library/Keychains/
# Clouds and clusters.
deny ~/.aws/
deny ~/.azure/
deny ~/.config/gcloud/
deny ~/.kube/
deny ~/.docker/
deny ~/.config/containers/auth.json
deny ~/.terraform.d/
deny ~/.vault-token
deny ~/.config/rclone/
# Tokens for forges, registries and databases.
deny ~/.netrc
deny ~/.git-credentials
deny ~/.config/git/credentials
deny ~/.config/gh/
deny ~/.config/glab-cli/
deny ~/.npmrc
deny ~/.pypirc
deny ~/.cargo/credentials
deny ~/.cargo/credentials.toml
deny ~/.gem/credentials
deny ~/.m2/settings.xml
deny ~/.gradle/gradle.properties
deny ~/.local/share/uv/credentials/
deny ~/.cache/huggingface/token
deny ~/.pgpass
deny ~/.my.cnf
# Browsers and mail.
deny ~/.mozilla/
deny ~/.thunderbird/
deny ~/.config/google-chrome/
deny ~/.config/chromium/
deny ~/.config/BraveSoftware/
deny ~/.config/microsoft-edge/
deny ~/snap/firefox/
deny ~/snap/chromium/
deny ~/.var/app/
deny ~/Library/Cookies/
deny ~/Library/Safari/
deny "~/Library/Application Support/Google/"
deny "~/Library/Application Support/Firefox/"
# Histories, which hold whatever was pasted.
deny ~/.bash_history
deny ~/.zsh_history
deny ~/.local/share/fish/fish_history
deny ~/.python_history
deny ~/.psql_history
deny ~/.mysql_history
# The logins that agents use outside.
deny ~/.claude.json
deny ~/.claude/.credentials.json
deny ~/.config/anthropic/
deny ~/.codex/auth.json
deny ~/.gemini/oauth_creds.json
deny ~/.gemini/gemini-credentials.json
deny ~/.local/share/opencode/auth.json
deny ~/.copilot/
deny ~/.aider/oauth-keys.env
deny ~/.config/github-copilot/
# Where wicket looks when the XDG variables are not set, even if they are set now.
deny ~/.config/wicket/
deny ~/.local/share/wicket/
deny ~/.local/state/wicket/

# The hooks and permissions that agents obey outside.
protect ~/.claude/
protect ~/.codex/
protect ~/.gemini/
protect ~/.config/opencode/
# Units, which start outside the sandbox, and those of `wicket service` among them.
protect ~/.config/systemd/
protect ~/.config/systemd/user/
protect ~/.local/share/systemd/
protect ~/Library/LaunchAgents/
# An empty placeholder would change which of these a shell reads, so they are only watched.
watch ~/.profile
watch ~/.bash_profile
watch ~/.bashrc
watch ~/.zshrc

# Files from which editors and agents take commands or permissions, without asking. Each one that
# is missing costs a placeholder at every start.
protect .envrc
protect .mcp.json
protect .vscode/settings.json
protect .vscode/tasks.json
protect .vscode/mcp.json
protect .claude/settings.json
protect .claude/settings.local.json
protect .codex/
protect .gemini/settings.json
protect opencode.json
protect opencode.jsonc
protect .opencode/
protect .github/hooks/
protect .github/copilot/
protect .github/mcp.json
protect .aider.conf.yml

# Files that agents have reason to edit, and that something outside runs or believes later.
watch .github/workflows/
watch .gitlab-ci.yml
watch .gitmodules
watch .pre-commit-config.yaml
watch package.json
watch .npmrc
watch .cargo/config.toml
watch .devcontainer/
watch .vscode/launch.json
watch .cursor/
watch .zed/
watch AGENTS.md
watch AGENTS.override.md
watch CLAUDE.md
watch CLAUDE.local.md
watch GEMINI.md
watch .github/copilot-instructions.md
watch .agents/
watch .claude/CLAUDE.md
watch .claude/agents/
watch .claude/commands/
watch .claude/hooks/
watch .claude/skills/
watch .claude/workflows/
watch .claude/scheduled_tasks.json
watch .gemini/.env

# After the denies, so that a workspace within one of them works.
write $WORKSPACE

env PATH
env USER
env LOGNAME
env SHELL
env TERM
env TERM_PROGRAM
env TERM_PROGRAM_VERSION
env TERMINFO
env TERMINFO_DIRS
env COLORTERM
env NO_COLOR
env FORCE_COLOR
env LANG
env LANGUAGE
env LC_*
env TZ
env EDITOR
env VISUAL
env PAGER
env CI
compat env SSL_CERT_FILE
compat env SSL_CERT_DIR
compat env CURL_CA_BUNDLE
compat env REQUESTS_CA_BUNDLE
compat env NODE_EXTRA_CA_CERTS
compat env NIX_SSL_CERT_FILE
compat env LOCALE_ARCHIVE
compat env TZDIR
# Root has no privilege here, and its tar would fail trying to restore the owners.
compat env TAR_OPTIONS=--no-same-owner

limit processes 4096
