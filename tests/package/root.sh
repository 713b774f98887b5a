# shellcheck shell=sh
# A minimal Debian or Ubuntu system in a directory, from the machine's own apt sources.
# SUITE picks another release than the machine's.

# shellcheck source=/dev/null
host_suite=$(. /etc/os-release && echo "${VERSION_CODENAME:-}")
suite=${SUITE:-$host_suite}

require_root() {
    [ "$(id -u)" = 0 ] && return
    echo "$0: making and entering a system needs root" >&2
    exit 1
}

# Usage: apt_setting NAME
apt_setting() {
    apt-config dump --format '%v%n' "$1" | sed 1q
}

# shellcheck disable=SC2016 # apt's own notation
apt_mirror() {
    apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $host_suite" \
        'Component: main' 'Created-By: Packages' | sed 1q | grep . && return
    echo "$0: apt has no source for $host_suite" >&2
    return 1
}

# Usage: root_make DIRECTORY [DEBOOTSTRAP_OPTION...]
root_make() (
    root=$1
    shift
    mirror=$(apt_mirror)
    # GitHub's machines name a file that lists mirrors, which debootstrap cannot read.
    case $mirror in
    mirror+file:*)
        list=${mirror#mirror+file:}
        mirror=$(awk '/^[a-z]/ { print $1; exit }' "${list%/}")
        ;;
    esac
    for scheme in http https; do
        proxy=$(apt_setting "Acquire::$scheme::Proxy")
        [ -z "$proxy" ] || export "${scheme}_proxy=$proxy"
    done
    # It does not wait for the disk, since the system is thrown away.
    mkdir -p "$root/etc/dpkg/dpkg.cfg.d"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/throwaway"
    if ! unshare --mount debootstrap --variant=minbase "$@" "$suite" "$root" "$mirror" \
        >"$root.log" 2>&1; then
        cat "$root.log" >&2
        exit 1
    fi
    apt-config dump | grep -E '^Acquire::(https?::Proxy|Check-|Languages)' \
        >"$root/etc/apt/apt.conf.d/host" || true
    cp /etc/hosts "$root/etc/hosts"
    printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
    chmod +x "$root/usr/sbin/policy-rc.d"
)

# Usage: root_run DIRECTORY SCRIPT
# User namespaces cannot be made under chroot, hence pivot_root. The mounts, and every process,
# end with the script.
# shellcheck disable=SC2016 # for the inner shell
root_run() {
    env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive \
        ${http_proxy:+http_proxy="$http_proxy"} ${https_proxy:+https_proxy="$https_proxy"} \
        ${WICKET_TEST_MAY_SKIP:+WICKET_TEST_MAY_SKIP=1} \
        unshare --mount --pid --kill-child sh -ec '
            mount --bind "$1" "$1"
            cd "$1"
            mount -t proc proc proc
            mount -t sysfs -o ro sysfs sys
            mount --rbind /dev dev
            pivot_root . mnt
            umount --lazy /mnt
            cd /root
            # This shell stays, as process 1, to collect orphans.
            sh -ec "$2" || exit' sh "$1" "$2"
}
