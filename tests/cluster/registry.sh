# shellcheck shell=bash disable=SC2154
# A private image registry with its own authority and a password, on the fleet's hub.

registry=$hub:5000

start_registry() {
    mkdir registry
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=registry \
        -addext "subjectAltName=IP:$hub" -keyout registry/key.pem -out registry/ca.pem 2>/dev/null
    perl -e 'print "puller:", crypt(<STDIN>, q($2b$04$) . "O" x 22), "\n"' <registry-password >registry/users
    echo "user = puller:$(<registry-password)" >registry/curlrc
    cat >registry/config.yml <<END
version: 0.1
storage: {filesystem: {rootdirectory: $PWD/registry/data}}
http: {addr: "$registry", tls: {certificate: $PWD/registry/ca.pem, key: $PWD/registry/key.pem}}
auth: {htpasswd: {realm: test, path: $PWD/registry/users}}
END
    background registry "$tools/usr/bin/docker-registry" serve registry/config.yml
    eventually 20 ask_registry "https://$registry/v2/"
}

ask_registry() { curl --silent --show-error --fail --cacert registry/ca.pem --config registry/curlrc "$@"; }

digest() { echo "sha256:$(sha256sum <"$1" | head -c64)"; }

# push_blob REPOSITORY FILE MEDIA_TYPE: prints the blob's descriptor.
push_blob() {
    local place
    place=$(ask_registry -X POST -w '%header{location}' "https://$registry/v2/$1/blobs/uploads/")
    ask_registry --upload-file "$2" "$place&digest=$(digest "$2")"
    echo "{\"mediaType\": \"application/vnd.oci.image.$3\", \"digest\": \"$(digest "$2")\", \"size\": $(stat -c%s "$2")}"
}

# push_image REPOSITORY:TAG ENTRYPOINT PROGRAM: an image of one program and the libraries that it needs.
push_image() {
    local name=${1%:*} root layer config
    root=$(mktemp -d registry/root.XXXXXX)
    install -D "$3" "$root/bin/${3##*/}"
    { ldd "$3" 2>/dev/null || true; } | { grep -o '/[^ ]*' || true; } | xargs -r cp --parents --dereference -t "$root"
    chmod -R a+rX "$root"
    tar -C "$root" -cf registry/layer .
    echo "{\"architecture\": \"amd64\", \"os\": \"linux\", \"config\": {\"Entrypoint\": $2, \"Env\": [\"PATH=/bin\"]},
        \"rootfs\": {\"type\": \"layers\", \"diff_ids\": [\"$(digest registry/layer)\"]}}" >registry/config
    layer=$(push_blob "$name" registry/layer layer.v1.tar)
    config=$(push_blob "$name" registry/config config.v1+json)
    ask_registry -X PUT -H 'Content-Type: application/vnd.oci.image.manifest.v1+json' \
        --data "{\"schemaVersion\": 2, \"config\": $config, \"layers\": [$layer]}" "https://$registry/v2/$name/manifests/${1##*:}"
}
