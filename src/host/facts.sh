# shellcheck shell=sh
# Prints one fact a line, as SOURCE:TEXT.
grep -s '' /etc/os-release /usr/lib/os-release /etc/machine-id /proc/1/comm /proc/self/status /proc/meminfo \
    /proc/sys/kernel/hostname /proc/sys/kernel/ostype /proc/sys/kernel/osrelease /proc/sys/kernel/version \
    /sys/class/net/*/address /sys/class/dmi/id/sys_vendor /sys/class/dmi/id/product_name \
    /sys/devices/system/cpu/online /run/systemd/container /etc/hosts /etc/resolv.conf /sys/fs/selinux/enforce
grep -sH -m 4 -E '^(model name|flags|Features)' /proc/cpuinfo
printf 'home:%s\nshell:%s\npath:%s\nuser:%s\ncwd:%s\n' "$HOME" "$SHELL" "$PATH" "${USER:-$LOGNAME}" "$PWD"
printf machine:
uname -m
# The packages need not be of the kernel's architecture.
printf dpkg:
dpkg --print-architecture 2>/dev/null || echo
for tool in apt-get dnf yum apk useradd; do
    ! command -v $tool >/dev/null || echo "tool:$tool"
done
[ ! -e /.dockerenv ] || echo /run/systemd/container:docker
if [ -d /run/systemd/system ]; then
    # The library's name gives the version without starting a process.
    printf 'systemd:%s\n' /usr/lib*/systemd/libsystemd-shared-*.so /usr/lib/*/systemd/libsystemd-shared-*.so \
        /lib/systemd/libsystemd-shared-*.so
fi
for volume in /dev/mapper/*-*; do
    [ ! -e "$volume" ] || echo "volume:${volume##*/}"
done
ip -o address 2>/dev/null
# The name service is asked only if the hosts file has no answer, because it may hang.
read -r name </proc/sys/kernel/hostname
while read -r line; do
    case " ${line%%#*} " in *[[:space:]]"$name"[[:space:]]*) exit 0 ;; esac
done </etc/hosts
printf resolved:
timeout 2 getent hosts "$name"
exit 0
