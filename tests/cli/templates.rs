//! Templates: random ones against Jinja2, Tera's side, and the functions ported from formulas.

use std::path::PathBuf;

use fastrand::Rng;

use crate::states::{model, show};
use crate::support::{Run, Sandbox, assert_hides, assert_mentions};

/// What each template renders to as a managed file, or null where that fails.
fn rendered(engine: &str, parameters: &str, templates: &[String]) -> Vec<serde_json::Value> {
    let sandbox = model(parameters, &[]);
    let mut states = String::new();
    for (number, template) in templates.iter().enumerate() {
        sandbox.write(&format!("states/{number}"), template);
        states += &format!("/{number}:\n  file.managed: [source: 'salt://{number}', template: {engine}]\n");
    }
    sandbox.write("states/all.sls", states);
    let chunks = show(&sandbox, "all --files --offline --show-secrets -o json").json();
    chunks.as_array().unwrap().iter().map(|chunk| chunk["__file__"].clone()).collect()
}

fn pick(random: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[random.usize(..choices.len())]
}

/// Fills a pattern's holes: `N` a number, `T` text, `L` a list, `B` a condition, `V` any of them, `S` statements.
fn grow(random: &mut Rng, pattern: &str, depth: u32) -> String {
    let fill = |hole: char| {
        let (leaves, branches): (&[_], &[_]) = match hole {
            'N' => (
                &["0", "2", "7", "-3", "1.5", "n"],
                &[
                    "N + N",
                    "N - N",
                    "N * N",
                    "N // 2",
                    "N % 3",
                    "N / 4",
                    "(N)",
                    "(L)|length",
                    "(N if B else N)",
                    "(N)|int",
                ],
            ),
            'T' => (
                &["''", "'a'", "\"it's\"", "'é\\n'", "'{{'", "'%}'", "t"],
                &[
                    "(V) ~ (V)",
                    "(T) + (T)",
                    "(T)[1:]",
                    "(T) * 2",
                    "'%s' % (V,)",
                    "(T).upper()",
                    "(L)|join(T)",
                    "'<{}>'.format(V)",
                ],
            ),
            'L' => (
                &["[]", "[1, 2]", "l"],
                &["[N, T]", "(L) + (L)", "(L)[::-1]", "(T).split('a')", "{'k': V}.items()|list", "(L)|list"],
            ),
            'B' => (
                &["true", "none", "x is defined"],
                &[
                    "N < N",
                    "N <= N < N",
                    "(V) == (V)",
                    "not B",
                    "B and B",
                    "B or B",
                    "(V) in (L)",
                    "(T) not in (T)",
                    "(V) is string",
                ],
            ),
            'V' => (&["N", "T", "L", "B"], &["N", "T", "L", "B", "(V) or (V)"]),
            'S' => (
                &[
                    "text ",
                    "\n",
                    "{ ",
                    "{{ V }}",
                    " {{- n -}} ",
                    "{% do l.append(N) %}",
                    "{% set n = N %}",
                    "{% set t = T %}",
                    "{{ l }}",
                ],
                &[
                    "SS",
                    "SSS",
                    "{% if B %}S{% elif B %}S{% else %}S{% endif %}",
                    "{% for x in (L)[:3] %}{{ loop.index }}S{% else %}S{% endfor %}",
                    "{% with n = N %}S{% endwith %}",
                    "{% set t %}S{% endset %}",
                    "{% filter upper %}S{% endfilter %}",
                    "{% macro m(a, b=N) %}{{ a }}{{ b }}{% endmacro %}{{ m(V) }}",
                    "{#- note -#} {% raw %}{{ raw }}{% endraw %}",
                ],
            ),
            other => return other.to_string(),
        };
        let choices = if depth == 0 || random.u8(..4) == 0 { leaves } else { branches };
        let chosen = pick(random, choices);
        grow(random, chosen, depth.saturating_sub(1))
    };
    pattern.chars().map(fill).collect()
}

#[test]
fn random_templates_render_as_in_jinja2() {
    const JINJA2: &str = "
import json, sys, jinja2
engine = jinja2.Environment(extensions=['jinja2.ext.do'], undefined=jinja2.StrictUndefined)
json.dump([engine.from_string(text).render() for text in json.load(sys.stdin)], sys.stdout)";
    let mut random = Rng::with_seed(7);
    let pattern = "{% set n = 5 %}{% set t = 'banana' %}{% set l = [3] %}SS{{ V }}{{ n }}{{ t }}{{ l }}";
    let mut templates: Vec<_> = (0..400).map(|_| grow(&mut random, pattern, 3)).collect();
    templates.extend((0..100).map(|_| {
        let words: String =
            (0..12).map(|_| pick(&mut random, &["a", "word", " ", "  ", "-", "--", "é1", "\\n", ","])).collect();
        let (width, long_words, hyphens) = (random.u8(1..12), random.bool(), random.bool());
        format!("{{{{ '{words}'|wordwrap({width}, {long_words}, '|', {hyphens}) }}}}")
    }));
    let venv = std::env::var_os("KMODEL_TEST_VENV").expect("KMODEL_TEST_VENV names Salt's bin folder; see tests/run");
    let mut python = std::process::Command::new(PathBuf::from(venv).join("python"));
    let expected = Run::of(python.args(["-c", JINJA2]), &serde_json::to_string(&templates).unwrap()).exits(0).json();
    for (index, own) in rendered("jinja", "", &templates).iter().enumerate() {
        assert_eq!(*own, expected[index], "{}", templates[index]);
    }
}

#[test]
fn damaged_templates_never_crash() {
    let mut random = Rng::with_seed(8);
    let damage = |_| {
        let mut text: Vec<char> = grow(&mut random, "SSS", 2).chars().collect();
        let at = random.usize(..text.len());
        let piece = pick(&mut random, &["", "é", "{%", "}}", "'", "\\", "(", "{% break %}", "{% load_yaml %}", " as "]);
        text.splice(at..(at + random.usize(..4)).min(text.len()), piece.chars());
        text.into_iter().collect()
    };
    let results = rendered("jinja", "", &(0..400).map(damage).collect::<Vec<_>>());
    assert!(results.iter().any(|text| text.is_null()) && results.iter().any(|text| text.is_string()));
}

fn assert_renders(engine: &str, parameters: &str, cases: &[(&str, &str)]) {
    let templates: Vec<_> = cases.iter().map(|(template, _)| (*template).to_owned()).collect();
    for (text, (template, expected)) in rendered(engine, parameters, &templates).iter().zip(cases) {
        assert_eq!(text, expected, "{template}");
    }
}

#[test]
fn python_2_idioms_work() {
    assert_renders(
        "jinja",
        "",
        &[
            ("{{ {'a': 1}.keys()[0] }} {{ {'a': 1}.values() + [2] }} {{ {'a': 1}.itervalues()|list }}", "a [1, 2] [1]"),
            ("{{ {}.get('mode', 0600) }} {{ 'é'.encode('utf8') }} {{ range(2) + [5] }}", "600 é [0, 1, 5]"),
        ],
    );
}

#[test]
fn the_functions_that_formulas_bring_as_python_are_ported() {
    let output =
        "{'file': {'/var/log/a.log': {'enabled': true}, '/var/log/b': {'enabled': true}, '/c': {'enabled': false} } }";
    assert_renders(
        "jinja",
        "",
        &[
            ("{{ salt['linux_hosts.fqdn_sort_filter'](['a.example.com', 'a', 'a']) }}", "['a', 'a.example.com']"),
            ("{{ salt['linux_netlink.ls']('eth') }}", "['eth0']"),
            (&format!("{{{{ salt['rsyslog_util.syslog_file_match']({output}) }}}}"), r"{'/var/log': 'a\\.log|b'}"),
            ("{{ salt['netutils.parse_ip_ranges']('10.0.0.255-10.0.1.0', 2) }}", "['10.0.0.255', '10.0.1.0']"),
            ("{{ salt['netutils.parse_network_ranges']('10.0.0.0/24-10.0.1.0/24') }}", "['10.0.0.1', '10.0.1.1']"),
        ],
    );
}

#[test]
fn tera_has_the_same_calls_and_filters() {
    assert_renders(
        "tera",
        "site: {ports: [80, 443], net: 10.0.0.0/24}",
        &[
            (
                "{{ pillar_get(key='site:ports:1') }} {{ grains_get(key='x', default='d') }} {{ grains.os }}",
                "443 d Debian",
            ),
            ("{{ pillar.site.ports | json }} {{ pillar.site.net | network_address(index=10) }}", "[80, 443] 10.0.0.10"),
            ("{{ 'a1' | regex_replace(rgx='[0-9]', val='<>') }} {{ pkg_version_cmp(args=['1.10', '1.9']) }}", "a<> 1"),
        ],
    );
}

#[test]
fn lint_finds_what_jinja_files_lack_in_any_branch_and_leaves_tera_files_alone() {
    let sandbox = Sandbox::new(&[
        ("nodes/n.yml", "applications: [old, new]"),
        ("classes/none.yml", ""),
        ("states/old/init.sls", "/a: {file.managed: [source: 'salt://old/a', template: jinja]}"),
        ("states/old/a", "{% if false %}{{ 1|json_query }}{{ salt['sdb.get']('x') }}{% endif %}"),
        ("states/new/init.sls", "/b: {file.managed: [source: 'salt://new/b', template: tera]}"),
        ("states/new/b", "{% if false %}{{ pillar | keys }}{% endif %}"),
    ]);
    let run = sandbox.run("lint");
    let report = run.stdout + &run.stderr;
    assert_mentions(&report, &["json_query", "sdb.get"]);
    assert_hides(&report, &["keys"]);
}

#[test]
fn a_fault_in_a_tera_state_names_its_line() {
    let sandbox = model("", &[("states/a.sls", "#!tera|yaml\na: test.nop\nb: {{ pillar.missing }}\n")]);
    assert_mentions(&show(&sandbox, "a").exits(1).stderr, &["states/a.sls:3", "missing"]);
}
