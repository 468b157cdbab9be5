# shellcheck shell=sh disable=SC2154,SC2329,SC2317
# What every open shell knows. The controller sets k_nonce, which ends a frame,
# k_eof, which ends a command's output, and the short k_mark, which ends a name.
# Builtins are preferred throughout: on a run without changes, forks are most of the cost.
for k_path in /usr/local/sbin /usr/local/bin /usr/sbin /usr/bin /sbin /bin; do
    case :$PATH: in *:$k_path:*) ;; *) PATH=$PATH:$k_path ;; esac
done
export LC_ALL=C PATH
# At a lower level, bash takes itself for the login shell and reads ~/.bashrc before each command.
export SHLVL=1
umask 022
k_tmp='' k_lock_file='' k_stop='' k_size=%s

# Gives a command its own process group, so that its `kill 0` does not reach this shell.
# shellcheck disable=SC2034
command -v setsid >/dev/null && k_apart=setsid || k_apart=''

# A shell runs a trap only after the running command, so that command always finishes.
trap 'k_leave' EXIT
# A signal may also cut the exit trap short, as when a complaint about half a request finds no reader.
trap 'k_leave; exit 1' HUP PIPE TERM
trap 'k_stop=1' USR1

k_leave() {
    [ -z "$k_tmp$k_lock_file" ] || rm -rf -- "$k_tmp" "$k_lock_file"
}

# Failing to write means that the controller is gone, and then nothing more may start.
k_frame() {
    printf '\n%s %s %s\n' "$k_nonce" "$1" "$2" || exit 1
}

# Sets k_now to hundredths of a second since boot.
k_clock() {
    read -r k_now _ </proc/uptime
    k_now=$((${k_now%.*} * 100 + 1${k_now#*.} - 100))
}

# Runs a script in a subshell: one frame for its output, one for its errors.
k_ask() {
    { k_errors=$({ eval "$1"; } 2>&1 >&4 4>&-); } 4>&1
    k_frame out $?
    printf %s "$k_errors"
    k_frame err 0
}

# Runs a script whose output may be endless, or stay open in a daemon that it leaves behind.
# dd passes on at most 16 MB without buffering, sed stops at the end mark, and cat drains the
# rest for as long as anything writes, so that nothing dies of a closed pipe.
k_capture() {
    {
        k_status=$({
            {
                (eval "$1") 2>&1 4>&- 5>&-
                echo $? >&4
                printf '\n%s\n\n' "$k_eof"
            } | {
                sh -c 'dd bs=512 count=32768; (printf "\n[the rest is left out]\n"); exec cat >/dev/null' \
                    <&3 2>/dev/null 3<&- 4>&- 5>&- &
            } 3<&0 | sed -n "/^$k_eof\$/q;p" >&5
        } 4>&1)
    } 5>&1
    return "${k_status:-1}"
}

# As k_capture for script $2, which is killed after $1 seconds. k_late says whether it was.
k_timed() {
    k_clock
    k_late=$((k_now + $1 * 100))
    k_capture "$2"
    k_clock
    k_late=$((k_status == 137 && k_now >= k_late))
    [ $k_late = 0 ] || echo "killed after $1 seconds"
    return "${k_status:-1}"
}

# Makes k_tmp, a private file in the folder $1, which is removed if the run ends first.
k_stage() {
    k_tmp=$(mktemp "$1/.kmodel.XXXXXX")
}

# Puts k_tmp in the place of $1, in one step.
k_commit() {
    mv -f -- "$k_tmp" "$1" && k_tmp='' &&
        if [ -e /sys/fs/selinux/enforce ]; then restorecon -- "$1" 2>/dev/null || :; fi
}

k_folder() {
    [ -d "$1" ] || { mkdir -p -- "$1" && chmod 700 -- "$1"; }
}

k_discard() {
    [ -z "$k_tmp" ] || rm -rf -- "$k_tmp"
    k_tmp=''
}

# Copies $1 bytes of the control channel to k_tmp. All of them are consumed even on a full
# disk, because the shell would take what is left for commands.
k_receive() {
    k_frame ready 0
    { head -c "$1" || kill $$; } | { cat >"$k_tmp" || ! cat >/dev/null; } &&
        [ "$(wc -c <"$k_tmp")" -eq "$1" ]
}

# Sets k_id to what tells process $1 from any other that has had its number.
k_identify() {
    { read -r k_boot </proc/sys/kernel/random/boot_id && read -r k_id <"/proc/$1/stat"; } 2>/dev/null || return
    # shellcheck disable=SC2086
    set -- ${k_id##*) }
    k_id=$k_boot.${20}
    [ "$1" != Z ]
}

# Notes in the lock file since when this shell has waited for its controller; 0 while it works.
k_lease() {
    [ -z "$k_lock_file" ] || printf '%16s' "$1" 1<>"$k_lock_file"
}

k_finish() {
    k_clock
    k_lease "$k_now"
    k_frame end 0
}

# Takes the lock in folder $1 for holder $2, or prints who has it and returns 3. Each run
# announces itself and then looks for others, so two never both proceed and none goes stale.
# A holder whose controller has been silent for $3 hundredths of a second is ended.
k_lock() {
    k_folder "$1" || return 1
    k_lock_file=$1/lock1.$$
    k_identify $$ && printf '%16s %s %s\n' 0 "$k_id" "$2" >"$k_lock_file" || return 1
    k_clock
    for k_other in "$1"/lock1.*; do
        if ! k_identify "${k_other##*.}"; then
            rm -f -- "$k_other"
        elif ! read -r k_since k_its_id k_holder <"$k_other" || [ "$k_holder" = "$2" ]; then
            continue
        elif [ "$k_its_id" != "$k_id" ]; then
            rm -f -- "$k_other"
        else
            [ "$k_since" -eq 0 ] || [ $((k_now - k_since)) -lt "$3" ] || kill "${k_other##*.}"
            printf %s "$k_holder"
            k_unlock
            return 3
        fi
    done
}

# Prints the names in one of kmodel's folders.
k_marks() {
    for k_path in "$k_home/$1"/*; do
        [ ! -e "$k_path" ] || echo "${k_path##*/}"
    done
    k_frame marks 0
}

k_unlock() {
    [ -z "$k_lock_file" ] || rm -f -- "$k_lock_file"
    k_lock_file=''
}

# A pipeline has been read whole before it starts, which frees the channel for one more line.
# Anything but "next" stops the pipeline before its next step.
k_listen() {
    k_stop=''
    { { k_line=''; read -r k_line <&3; [ "$k_line" = next ] || kill -USR1 $$; } >/dev/null 2>&1 & } 3<&0
    k_listener=$!
    k_clock
    k_first=$k_now k_last=$k_now
    k_frame listening 0
}

k_unlisten() {
    wait "$k_listener" || wait "$k_listener"
}

# Starts step $1. After a slow step the pipeline ends instead, and the controller has to ask
# again: a host that was cut off in silence must not work on alone.
k_begin() {
    k_clock
    [ -z "$k_stop" ] && [ $((k_now - k_last)) -lt 100 ] && [ $((k_now - k_first)) -lt 1000 ] || return
    k_last=$k_now
    k_frame begin "$1"
}

k_end() {
    k_discard
    k_frame ran "$1"
    return "$1"
}

# Describes paths without following links: stat's frame, the links' names, their targets, and
# the folders that this user may not enter.
k_stat() {
    stat -c "%f %u %g $k_size %n$k_mark" -- "$@" 2>/dev/null
    k_frame stat $?
    k_closed=''
    for k_path; do
        if [ -L "$k_path" ]; then
            set -- "$@" "$k_path"
            printf '%s\0' "$k_path"
        elif [ -d "$k_path" ] && [ ! -x "$k_path" ]; then
            k_closed=$k_closed$k_path$k_mark
        fi
        shift
    done
    k_frame links 0
    # Only GNU readlink takes several names.
    [ $# -eq 0 ] || readlink -z -- "$@" 2>/dev/null || for k_path; do
        readlink -n -- "$k_path"
        printf '\0'
    done
    k_frame targets 0
    printf %s "$k_closed"
    k_frame closed 0
}

# Prints for each path whether it is a readable file, and then the checksums of those that are.
k_digest() {
    k_found=''
    for k_path; do
        if [ -f "$k_path" ] && [ ! -L "$k_path" ] && [ -r "$k_path" ]; then
            set -- "$@" "$k_path"
            k_found=${k_found}y
        else
            k_found=${k_found}n
        fi
        shift
    done
    printf %s "$k_found"
    k_frame files 0
    [ $# -eq 0 ] || sha256sum -- "$@" 2>&1 | cut -c-65
    k_frame sums 0
}

# Prints the entries of the database $1 for the keys that follow, and perhaps others.
# busybox has no getent, and Alpine's takes no `--` and stops at the first key that it lacks.
k_accounts() {
    { POSIXLY_CORRECT=1 getent "$@" || cat "/etc/$1"; } 2>/dev/null
}

# Prints every path under the folder $1, without following links.
k_tree() {
    for k_path in "$1"/* "$1"/.[!.]* "$1"/..?*; do
        [ -e "$k_path" ] || [ -L "$k_path" ] || continue
        printf '%s\0' "$k_path"
        [ -L "$k_path" ] || [ ! -d "$k_path" ] || k_tree "$k_path"
    done
}
