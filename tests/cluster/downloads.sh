# shellcheck shell=bash
# Fetches, once, what the cluster's hosts would get from the internet.

cache=/var/tmp/kmodel-fleet/cluster
programs=$cache/programs/bin
tools=$cache/tools

fetch_programs() {
    [[ ! -x $programs/coredns ]] || return 0
    command -v micromamba >/dev/null || die "micromamba is needed, to install Kubernetes and etcd from conda-forge"
    micromamba create --yes --quiet --prefix "${programs%/bin}" --channel conda-forge --override-channels \
        kubernetes-{server,node,client}=1.34 etcd coredns
}

# The hosts run Debian 12 whatever this machine runs, so debootstrap picks their packages.
fetch_packages() {
    [[ ! -d $tools ]] || return 0
    local debs=$cache/debian/var/cache/apt/archives name
    rm -rf --one-file-system "$cache/debian" "$tools.new"
    debootstrap --download-only --variant=minbase \
        --include=haproxy,keepalived,containerd,runc,iptables,conntrack,containernetworking-plugins,docker-registry,busybox-static \
        bookworm "$cache/debian" >"$cache/debian.log" || die "debootstrap failed: see $cache/debian.log"
    mkdir -p "$cache/share"
    for name in "$debs"/*.deb; do ln -f "$name" "$cache/share/$(basename "$name" | tr -d %)"; done
    (cd "$cache/share" && apt-ftparchive packages . >Packages)
    for name in containernetworking-plugins docker-registry busybox-static; do
        dpkg-deb --extract "$debs/$name"_*.deb "$tools.new"
    done
    mv "$tools.new" "$tools"
}

# A web server's folder, laid out like the projects' own release pages.
build_mirror() {
    [[ ! -d $cache/mirror ]] || return 0
    local new=$cache/mirror.new name
    mkdir -p "$new"
    for name in kubectl kubelet kube-{apiserver,controller-manager,scheduler,proxy}; do
        ln -sf "$programs/$name" "$new/$name"
        sha256sum <"$new/$name" | head -c64 >"$new/$name.sha256"
    done
    tar -C "$programs" --transform 's,^,etcd/,' -czf "$new/etcd-test-linux-amd64.tar.gz" etcd etcdctl
    name=cni-plugins-linux-amd64-test.tgz
    tar -C "$tools/usr/lib/cni" -czf "$new/$name" ./{bridge,host-local,loopback,portmap}
    (cd "$new" && sha256sum etcd-* >SHA256SUMS && sha256sum "$name" >"$name.sha256")
    mv "$new" "$cache/mirror"
}

download() {
    mkdir -p "$cache"
    fetch_programs
    fetch_packages
    build_mirror
}
