//! The `file` functions.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::lab::{Lab, with_each_shell};

with_each_shell!(
    files_folders_and_links,
    edits,
    comments_in_a_latin_1_file,
    copies_and_moves,
    recurse_and_clean,
    sources_of_any_size_and_place,
    any_bytes_stay_data,
    a_failed_write_leaves_the_old_file,
);

const LISTING: &str = "cd /srv; find . -mindepth 1 | sort | xargs stat -c '%n %a %U:%G'";

fn files_folders_and_links(lab: &Lab) {
    lab.parameters("{motd: hello, mode: 0640}");
    lab.write("states/t.j2", "{{ grains.id }} {{ port }}\n");
    lab.sh(
        "cd /srv; mkdir -p old/deep; echo x >kept; chown daemon:adm kept; chmod 604 kept; echo x >seed; ln -s kept via",
    );
    lab.converges(
        "
/srv/a/b:
  file.directory: [{makedirs: true}, {user: daemon}, {group: adm}, {mode: 2750}]
/srv/a/b/t:
  file.managed: [{source: [salt://none, salt://t.j2]}, {template: jinja}, {context: {port: 80}}, {mode: {{ pillar.mode }}}]
/srv/c/motd:
  file.managed: [{contents_pillar: motd}, {makedirs: true}, {mode: 600}]
/srv/via:
  file.managed: [{contents: new}]
/srv/seed:
  file.managed: [{contents: new}, {replace: false}, {mode: '0444'}]
/srv/never:
  file.managed: [{contents: new}, {create: false}]
/srv/link:
  file.symlink: [{target: a/b/t}]
/srv/data.json:
  file.serialize: [{dataset: {b: [1], a: é}}, {serializer: json}]
/srv/old: file.absent
there: {file.exists: [{name: /srv/link}]}
gone: {file.missing: [{name: /srv/old/deep}]}
",
    );
    let expected = "./a 2750 daemon:adm\n./a/b 2750 daemon:adm\n./a/b/t 640 root:adm\n./c 700 root:root\n\
        ./c/motd 600 root:root\n./data.json 644 root:root\n./kept 604 daemon:adm\n./link 777 root:root\n\
        ./seed 444 root:root\n./via 777 root:root";
    assert_eq!(lab.sh(LISTING), expected);
    assert_eq!(
        lab.sh("cd /srv; cat link c/motd kept seed data.json"),
        "host001 80\nhello\nnew\nx\n{\n  \"a\": \"é\",\n  \"b\": [\n    1\n  ]\n}"
    );
    let drift = "cd /srv; chown root a/b; chmod 666 c/motd; echo y >>a/b/t; ln -sfn /etc link; mkdir old; : >data.json";
    assert_eq!(lab.repairs(drift).ids("changed").len(), 6);
    assert_eq!(lab.sh(LISTING), expected);
}

fn edits(lab: &Lab) {
    let spoil = r"printf 'port 22\n  debug yes\nold\nend' >/srv/conf; chmod 640 /srv/conf";
    lab.sh(spoil);
    lab.converges(
        r"
a: {file.replace: [{name: /srv/conf}, {pattern: '^(port) \d+$'}, {repl: '\1 2222'}]}
b: {file.line: [{name: /srv/conf}, {mode: replace}, {match: debug}, {content: debug no}]}
c: {file.line: [{name: /srv/conf}, {mode: delete}, {match: ^old}]}
d: {file.line: [{name: /srv/conf}, {mode: ensure}, {after: ^port}, {content: next}]}
e: {file.append: [{name: /srv/conf}, {text: [last, end]}]}
f: {file.prepend: [{name: /srv/conf}, {text: '# first'}]}
g:
  file.blockreplace:
    [{name: /srv/conf}, {marker_start: '# <'}, {marker_end: '# >'}, {content: inside}, {append_if_not_found: true}]
",
    );
    let expected = "# first\nport 2222\nnext\n  debug no\nend\nlast\n# <\ninside\n# >\n640\n640";
    let state = "cd /srv; cat conf; stat -c %a conf conf.bak";
    assert_eq!(lab.sh(state), expected);
    assert_eq!(lab.repairs(spoil).ids("changed").len(), 7);
    assert_eq!(lab.sh(state), expected);
}

fn comments_in_a_latin_1_file(lab: &Lab) {
    let spoil = r"printf 'caf\351\r\non\r\n on\r\n#off\r\n' >/srv/conf; rm -f /srv/stamp";
    lab.sh(spoil);
    lab.converges(
        "a: {file.comment: [name: /srv/conf, regex: ^on$]}\nb: {file.uncomment: [name: /srv/conf, regex: 'off']}\n\
         /srv/stamp: {file.touch: [onchanges: [a]]}",
    );
    assert_eq!(lab.repairs(spoil).ids("changed").len(), 3);
    lab.sh(r"printf 'caf\351\r\n#on\r\n on\r\noff\r\n' | cmp - /srv/conf");
}

fn copies_and_moves(lab: &Lab) {
    lab.sh("cd /srv; mkdir -p tree/sub; echo a >tree/sub/a; echo b >b; chmod 640 b; echo c >obstacle");
    lab.converges(
        "
/srv/tree2: {file.copy: [{source: /srv/tree}, {user: daemon}]}
/srv/tree2/sub/a: {file.append: [{text: more}]}
/srv/x/moved: {file.rename: [{source: /srv/b}, {makedirs: true}]}
/srv/copied: {file.copy: [{source: /srv/x/moved}, {force: true}]}
/srv/obstacle: {file.symlink: [{target: tree}, {backupname: aside}]}
",
    );
    assert_eq!(lab.sh("cd /srv; cat tree2/sub/a copied aside obstacle/sub/a; test ! -e b"), "a\nmore\nb\nc\na");
    assert_eq!(lab.sh("cd /srv; stat -c '%a %U' copied tree2/sub/a"), "640 root\n644 daemon");
    assert_eq!(lab.repairs("cd /srv; echo z >copied; rm -r tree2 x; echo b >b").ids("changed").len(), 4);
}

fn recurse_and_clean(lab: &Lab) {
    lab.write("states/site/index", "{{ name }}\n");
    lab.write("states/site/css/a", "a\n");
    lab.sh("cd /srv; mkdir -p site/junk d/sub outside; touch site/junk/j site/x.keep d/sub/f d/stray outside/o; ln -s ../outside site/l");
    lab.converges(
        "
/srv/site:
  file.recurse:
    [{source: salt://site}, {template: jinja}, {clean: true}, {exclude_pat: '*.keep'}, {file_mode: 640}, {dir_mode: 750}]
/srv/d:
  file.directory: [{clean: true}, {user: daemon}, {dir_mode: 700}, {file_mode: 600}, {recurse: [user, mode]}]
/srv/d/sub/f: {file.managed: [{replace: false}]}
",
    );
    let expected = "./d 700 daemon:root\n./d/sub 700 daemon:root\n./d/sub/f 600 daemon:root\n./outside 755 root:root\n\
        ./outside/o 644 root:root\n./site 750 root:root\n./site/css 750 root:root\n./site/css/a 640 root:root\n\
        ./site/index 640 root:root\n./site/x.keep 644 root:root";
    assert_eq!(lab.sh(LISTING), expected);
    assert_eq!(lab.sh("cat /srv/site/index"), "/srv/site/index");
    lab.repairs("cd /srv; rm -r site/css; touch site/.new d/..x; chown root d/sub/f");
    assert_eq!(lab.sh(LISTING), expected);

    lab.sh("chmod 6755 /srv/d/sub/f");
    lab.converges("/srv/d: {file.directory: [user: root, recurse: [user]]}");
    assert_eq!(lab.sh("stat -c '%a %U' /srv/d/sub/f"), "755 root");
}

fn sources_of_any_size_and_place(lab: &Lab) {
    let mut random = fastrand::Rng::with_seed(4);
    let [small, large] = [3000, 700_000].map(|size| (0..size).map(|_| random.u8(..)).collect::<Vec<_>>());
    let [small_sum, large_sum] = [&small, &large].map(|bytes| hex::encode(Sha256::digest(bytes)));
    lab.write("states/small", &small);
    lab.write("states/large", &large);
    lab.write("share/large", &large);
    lab.write("share/SUMS", format!("{small_sum}  small\n{large_sum}  large\n"));
    let server = lab.serve();
    let fetched = format!(
        "/srv/3: {{file.managed: [{{source: 'http://10.77.0.1:8000/large'}}, {{source_hash: sha256={large_sum}}}]}}\n"
    );
    lab.converges(&format!(
        "/srv/1: {{file.managed: [source: salt://small]}}\n/srv/2: {{file.managed: [source: salt://large]}}\n{fetched}\
         /srv/4: {{file.managed: [source: 'http://10.77.0.1:8000/large', source_hash: 'http://10.77.0.1:8000/SUMS']}}\n\
         /srv/5: {{file.managed: [source: /srv/2]}}\n"
    ));
    lab.repairs("echo >>/srv/1; echo >>/srv/2; echo >>/srv/3");
    assert_eq!(lab.sh("sha256sum /srv/* | cut -c-64 | uniq"), format!("{small_sum}\n{large_sum}"));

    lab.states(&fetched.replace(&large_sum, &small_sum));
    lab.as_foretold(1).says(&format!("is {large_sum}, not {small_sum}"));
    drop(server);
    lab.states(&fetched);
    lab.apply(&["--exit-code"]).exits(0);
}

fn any_bytes_stay_data(lab: &Lab) {
    let names =
        ["it's", "\"q\"", "a\nb", "$(touch pwned)", "`touch pwned`", "-rf", "*", "a\\n", "é ü", "%s", " ", "end\n"];
    let mut states = serde_json::Map::new();
    for name in names {
        let (folder, file) = (format!("/srv/{name}"), format!("/srv/{name}/{name}"));
        states.insert(folder.clone(), json!({"file.directory": [{"user": "daemon"}, {"clean": true}]}));
        states.insert(file.clone(), json!({"file.managed": [{"contents": name}, {"mode": 600}]}));
        states.insert(format!("{file}.link"), json!({"file.symlink": [{"target": name}]}));
        states.insert(format!("{file}.copy"), json!({"file.copy": [{"source": file}]}));
    }
    lab.converges(&format!("#!yaml\n{}", json!(states)));
    lab.repairs(
        r#"for folder in /srv/*; do touch "$folder/$(printf 'x\ny')" "$folder/-x"; chown root "$folder"; done"#,
    );
    assert_eq!(lab.sh("find /srv -mindepth 2 -exec echo -n . ';'").len(), 3 * names.len());
    assert_eq!(lab.sh("cat /srv/?\\(*/*.link; find /root /srv -name pwned"), "$(touch pwned)");
}

fn a_failed_write_leaves_the_old_file(lab: &Lab) {
    lab.sh(
        "mkdir /srv/full; mount -t tmpfs -o size=64k tmpfs /srv/full; echo old | tee /srv/full/a /srv/full/b /srv/c",
    );
    lab.write("states/medium", vec![b'x'; 100_000]);
    lab.write("states/large", vec![b'x'; 900_000]);
    lab.states(
        "
/srv/full/a: {file.managed: [source: salt://medium]}
/srv/full/b: {file.managed: [source: salt://large]}
/srv/c: {file.managed: [contents: bad, check_cmd: grep -q good]}
/srv/d: {file.managed: [contents: good, mode: 640, check_cmd: 'stat -c %a >/srv/mode']}
",
    );
    assert_eq!(
        lab.apply(&[]).exits(1).says("check_cmd refused").ids("failed"),
        ["/srv/full/a", "/srv/full/b", "/srv/c"]
    );
    assert_eq!(lab.sh("cd /srv; cat full/a full/b c d mode; find . -name '.kmodel*'"), "old\nold\nold\ngood\n640");
}

#[test]
fn the_root_folder_and_relative_paths_are_never_removed() {
    let lab = Lab::new(1);
    lab.sh("ln -s / /srv/top");
    for (state, complaint) in [
        ("file.absent: [name: /]", "root directory"),
        ("file.absent: [name: //.]", "root directory"),
        ("file.absent: [name: /srv/..]", "must not end in `..`"),
        ("file.absent: [name: '']", "name"),
        ("file.absent: [name: srv]", "absolute path"),
        ("file.directory: [name: /, clean: true]", "root directory"),
        ("file.directory: [name: /srv/top, clean: true]", "root directory"),
    ] {
        lab.states(&format!("a: {{{state}}}"));
        lab.apply(&["--dry-run"]).exits(1).says(complaint);
    }
}

#[test]
fn clean_keeps_what_is_managed_through_a_link() {
    let lab = Lab::new(1);
    lab.sh("cd /srv; mkdir real; ln -s real link; touch real/stray");
    lab.converges("/srv/link/f: file.managed\n/srv/real: {file.directory: [clean: true]}");
    assert_eq!(lab.sh("ls /srv/real"), "f");
}

#[test]
fn a_wrong_checksum_or_a_map_for_contents_writes_nothing() {
    let lab = Lab::new(1);
    lab.states(&format!("/srv/a: {{file.managed: [source: /etc/passwd, source_hash: md5={}]}}", "0".repeat(32)));
    lab.as_foretold(1).says("does not match `source_hash`");
    lab.states("/srv/a: {file.managed: [contents: {a: 1}]}");
    lab.apply(&[]).exits(1).says("holds a map");
    assert_eq!(lab.sh("ls /srv"), "");
}
