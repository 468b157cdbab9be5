#!tera|yaml
{% include "kubernetes/parts.tera" %}

{{ <binary name="kubectl" /> }}
{{ <authority path="/etc/kubernetes/pki/ca.crt" name={pillar.kubernetes.authority} /> }}
