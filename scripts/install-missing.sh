#!/bin/sh
# Installs those of its arguments (postgres, chromium, npm) that this machine lacks, through the system's
# package manager. Where it may not, it prints the command to run.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

# These are the places in which internal/localpg looks.
has_postgres() {
	for server in "$(command -v postgres || true)" /usr/lib/postgresql/*/bin/postgres /usr/pgsql-*/bin/postgres \
		/usr/lib/postgresql[0-9]*/bin/postgres /usr/libexec/postgresql[0-9]*/postgres /usr/local/pgsql/bin/postgres \
		/opt/homebrew/opt/postgresql*/bin/postgres /usr/local/opt/postgresql*/bin/postgres \
		/home/linuxbrew/.linuxbrew/opt/postgresql*/bin/postgres /opt/local/lib/postgresql*/bin/postgres \
		/Applications/Postgres.app/Contents/Versions/*/bin/postgres; do
		[ -x "$server" ] || continue
		major=$("$server" --version | sed 's/[^0-9]*\([0-9]*\).*/\1/')
		[ "$major" -lt 15 ] || return 0
	done
	return 1
}

has_chromium() {
	[ -n "${FLAKELINE_TEST_BROWSER:-}" ] || has chromium || has chromium-browser || has google-chrome ||
		[ -d "/Applications/Google Chrome.app" ] || [ -d /Applications/Chromium.app ]
}

has_npm() { has npm; }

# pick prints the second, third or fourth argument, as the first is postgres, chromium or npm.
pick() {
	case $1 in postgres) echo "$2" ;; chromium) echo "$3" ;; *) echo "$4" ;; esac
}

# install_command prints the command that installs $1 here, or nothing if there is no known way.
install_command() {
	if has apt-get; then
		package=$(pick "$1" postgresql chromium npm)
		echo "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y $package"
	elif has dnf; then
		package=$(pick "$1" postgresql-server chromium npm)
		echo "dnf install -y $package"
	elif has pacman; then
		package=$(pick "$1" postgresql chromium npm)
		echo "pacman -S --needed --noconfirm $package"
	elif has brew; then
		package=$(pick "$1" postgresql@17 "--cask google-chrome" node)
		echo "brew install $package"
	fi
}

# sudo may ask for a password only where a person can answer.
can_sudo() { has sudo && { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }; }

for program in "$@"; do
	! "has_$program" || continue
	name=$(pick "$program" "Postgres 15 or later" "Chromium, for the browser tests," "npm, for the browser tests,")
	command=$(install_command "$program")
	if [ -z "$command" ]; then
		echo "$name is missing, and no known package manager is here. Install it, then try again." >&2
		exit 1
	fi
	echo "$name is missing. It is installed with: $command" >&2
	if [ "$(id -u)" = 0 ] || [ "${command%% *}" = brew ]; then
		sh -c "$command"
	elif can_sudo; then
		sudo sh -c "$command"
	else
		printf 'That needs root. Run this, then try again:\n\n    sudo sh -c '\''%s'\''\n\n' "$command" >&2
		exit 1
	fi
	if ! "has_$program"; then
		echo "$name is still missing: this system's package is too old, or lies in an unknown place. Install it by hand, and put it on PATH." >&2
		exit 1
	fi
done
