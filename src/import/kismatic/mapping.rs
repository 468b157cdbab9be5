//! Maps a plan onto the bundled classes.

use crate::import::derive::{Derived, Fields, field};
use crate::import::{literal, tree};
use crate::model::settings::KMODEL_FILE;
use crate::problem::{Problem, Problems};
use crate::record;
use crate::value::Value;
use crate::yaml::{self, Dialect};

const API_PORT: i64 = 6443;

/// The parameters that are a field of the plan as it stands.
const REFERENCES: [(&str, &str); 18] = [
    ("kubernetes:name", "cluster:name"),
    ("kubernetes:offline", "cluster:disconnected_installation"),
    ("kubernetes:network:pod_range", "cluster:networking:pod_cidr_block"),
    ("kubernetes:network:service_range", "cluster:networking:service_cidr_block"),
    ("kubernetes:apiserver:options", "cluster:kube_apiserver:option_overrides"),
    ("kubernetes:controller_manager:options", "cluster:kube_controller_manager:option_overrides"),
    ("kubernetes:scheduler:options", "cluster:kube_scheduler:option_overrides"),
    ("kubernetes:proxy:options", "cluster:kube_proxy:option_overrides"),
    ("kubernetes:kubelet:options", "cluster:kubelet:option_overrides"),
    ("kubernetes:addons:dns:replicas", "add_ons:dns:options:replicas"),
    ("linux:update_hosts_file", "cluster:networking:update_hosts_files"),
    ("linux:proxy:http", "cluster:networking:http_proxy"),
    ("linux:proxy:https", "cluster:networking:https_proxy"),
    ("containerd:registry:username", "docker_registry:username"),
    ("containerd:registry:password", "docker_registry:password"),
    ("kmodel:ssh:user", "cluster:ssh:user"),
    ("kmodel:ssh:port", "cluster:ssh:ssh_port"),
    ("kmodel:ssh:key", "cluster:ssh:ssh_key"),
];

const CALICO_REFERENCES: [(&str, &str); 4] = [
    ("kubernetes:cni:calico:mode", "add_ons:cni:options:calico:mode"),
    ("kubernetes:cni:calico:log_level", "add_ons:cni:options:calico:log_level"),
    ("kubernetes:cni:calico:workload_mtu", "add_ons:cni:options:calico:workload_mtu"),
    ("kubernetes:cni:calico:tunnel_mtu", "add_ons:cni:options:calico:felix_input_mtu"),
];

pub fn derive(plan: &Fields<'_>, derived: &mut Derived) -> Result<(), Problems> {
    let has_calico = has_calico(plan, &mut derived.warnings);
    let references = REFERENCES.iter().chain(CALICO_REFERENCES.iter().filter(|_| has_calico));
    let (api_host, api_port) = api_address(plan);
    let is_off = |path: &str| Value::from(!plan.read(path).is_truthy());
    let computed = [
        ("kubernetes:api:host", api_host),
        ("kubernetes:api:port", api_port),
        ("kubernetes:api:names", api_names(plan)),
        ("kubernetes:cni:provider", if has_calico { "calico" } else { "none" }.into()),
        ("kubernetes:addons:dns:enabled", is_off("add_ons:dns:disable")),
        ("linux:install_packages", is_off("cluster:disable_package_installation")),
        ("linux:proxy:bypass", list(split(&plan.read("cluster:networking:no_proxy")))),
        ("containerd:registry:server", plan.refer("docker_registry:server")),
        ("kmodel:ssh:sudo", (plan.read("cluster:ssh:user").as_str() != Some("root")).into()),
        ("kmodel:pki:authorities", authorities(plan)),
    ];
    derived.parameters = tree(references.map(|(to, from)| (*to, plan.refer(from))).chain(computed));
    derived.bases = vec!["system.kubernetes".to_owned()];
    derived.stages = bundled_stages()?;
    // Its file is read once, into the cluster's own class.
    plan.refer("docker_registry:CA");
    let shares = shares(plan).map(|shares| derived.add_class("nfs", tree([("linux:nfs", shares)])));
    super::nodes::derive(plan, shares, derived)
}

fn has_calico(plan: &Fields<'_>, warnings: &mut Problems) -> bool {
    let (provider, is_disabled) = (plan.read("add_ons:cni:provider"), plan.read("add_ons:cni:disable").is_truthy());
    if let Some(name @ ("weave" | "contiv")) = provider.as_str().filter(|_| !is_disabled) {
        let advice = "install it yourself, or set kubernetes:cni:provider";
        let problem = Problem::warning(format!("{name} is not bundled, so the cluster has no pod network: {advice}"));
        warnings.push(problem.at(provider.span(), "here"));
    }
    !is_disabled && matches!(provider.as_str(), Some("calico") | None)
}

fn api_address(plan: &Fields<'_>) -> (Value, Value) {
    let balancer = plan.read("master:load_balancer");
    match balancer.as_str().and_then(|text| text.rsplit_once(':')) {
        Some((host, port)) => {
            (Value::from(host).at(balancer.span()), Value::from(port.parse::<i64>().ok()).at(balancer.span()))
        }
        None => (plan.refer("master:load_balanced_fqdn"), API_PORT.into()),
    }
}

/// Kismatic's certificate also names the address by which each master is reached from outside.
fn api_names(plan: &Fields<'_>) -> Value {
    let named = ["master:load_balanced_short_name", "cluster:certificates:apiserver_cert_extra_sans"];
    let masters = plan.items("master:nodes", &["ip", "internalip"]);
    let outer =
        masters.iter().filter(|master| !field(master, "internalip").is_null()).map(|master| field(master, "ip"));
    list(named.iter().flat_map(|path| split(&plan.read(path))).chain(outer).collect())
}

fn split(text: &Value) -> Vec<Value> {
    let words = text.as_str().unwrap_or_default().split(',').map(str::trim).filter(|word| !word.is_empty());
    words.map(|word| literal::value(&Value::from(word).at(text.span()))).collect()
}

fn list(items: Vec<Value>) -> Value {
    (!items.is_empty()).then_some(items).into()
}

fn authorities(plan: &Fields<'_>) -> Value {
    let name = plan.read("cluster:name");
    Value::map(["kubernetes", "etcd", "front-proxy"].map(|purpose| {
        let authority = record! {
            "common_name" => literal::value(&format!("{name} {purpose}").into()),
            "lifetime" => plan.refer("cluster:certificates:ca_expiry"),
            "certificate_lifetime" => plan.refer("cluster:certificates:expiry"),
        };
        (format!("{name}-{purpose}"), authority)
    }))
}

/// `mount_path` is the share's path on its server, often `/`, so it must not be the mount point.
fn shares(plan: &Fields<'_>) -> Option<Value> {
    let volumes = plan.items("nfs:nfs_volume", &["nfs_host", "mount_path"]);
    let share = |volume: &Value| {
        let (host, path) = (field(volume, "nfs_host"), field(volume, "mount_path"));
        let mount_point = format!("/mnt/nfs/{host}{path}").trim_end_matches('/').to_owned();
        (mount_point, literal::value(&record! { "host" => host, "path" => path }))
    };
    (!volumes.is_empty()).then(|| Value::map(volumes.iter().map(share)))
}

fn bundled_stages() -> Result<Vec<Value>, Problem> {
    let settings = crate::bundle::files().into_iter().find(|(path, _)| path == KMODEL_FILE).unwrap_or_default().1;
    // A stage may not name a class that the model lacks.
    let settings = settings.replace(" or C@service.keepalived", "");
    Ok(field(&yaml::load_text(&settings, Dialect::Model)?, "stages").one_or_many().to_vec())
}
