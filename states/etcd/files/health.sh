#!/bin/bash
# With no argument, succeeds if this etcd member is as well as it can be.
#   waiting       is it one of the first members of a new cluster, which cannot elect a leader yet?
#   may-restart   would the others keep their quorum without it?
self={{ pillar.linux.address | quote }}
# In the order in which an apply reaches them.
members=({% for member in pillar.etcd.members | dictsort(case_sensitive=true) %} {{ member[1] | quote }}{% endfor %} )
size={{ pillar.etcd.members | length }}
quorum=$((size / 2 + 1))

listens() { timeout 2 bash -c ": </dev/tcp/$1/2380" 2>/dev/null; }

healthy() {
    env -u https_proxy /usr/local/bin/etcdctl --endpoints "https://$1:2379" --command-timeout 3s \
        --cacert /etc/etcd/ca.crt --cert /etc/etcd/member.crt --key /etc/etcd/member.key endpoint health
}

# Prints how many of the other members pass a test.
others() {
    local member count=0
    for member in "${members[@]}"; do
        if [[ $member != "$self" ]] && "$1" "$member" &>/dev/null; then ((count += 1)); fi
    done
    echo "$count"
}

waiting() {
    [[ " ${members[*]:0:quorum-1} " == *" $self "* ]] && listens "$self" && (($(others listens) + 1 < quorum))
}

case ${1:-} in
waiting) waiting ;;
may-restart)
    # Fewer than three members never have one to spare, and one that is unwell is no loss.
    ((size < 3 || $(others healthy) >= quorum)) || ! healthy "$self" &>/dev/null ||
        { echo "restarting this member would cost etcd its quorum: repair the others first" >&2 && exit 1; }
    ;;
*) waiting || healthy "$self" ;;
esac
