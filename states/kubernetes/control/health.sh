#!/bin/bash
# Succeeds if this node's control plane works, or cannot yet because etcd waits for more members.
set -e
! /usr/local/lib/health/10-etcd waiting 2>/dev/null || exit 0

ask() { curl --silent --show-error --fail --noproxy '*' --max-time 5 --output /dev/null "$@"; }

ask --cacert /etc/kubernetes/pki/ca.crt https://127.0.0.1:6443/readyz
# The controller manager and the scheduler sign their own loopback certificates.
ask --insecure https://127.0.0.1:10257/healthz
ask --insecure https://127.0.0.1:10259/healthz
