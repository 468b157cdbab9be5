//! Runs the manual. In a `console` block, `$ ` starts a command, the lines after it are its output, and `…` is any text.

use std::fs;

use regex::Regex;

use crate::support::{KMODEL, Sandbox, assert_mentions, project};

fn pages() -> Vec<(String, String)> {
    let paths = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([project("README.md")]);
    paths.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'t>(page: &'t str, language: &str) -> Vec<&'t str> {
    let fenced = Regex::new(&format!(r"(?ms)^```{language}\n(.*?)^```$")).unwrap();
    fenced.captures_iter(page).map(|block| block.get(1).unwrap().as_str()).collect()
}

/// The bundled model, with kmodel in `bin`.
fn bundled() -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    sandbox.sh(&format!("mkdir bin; ln -s '{KMODEL}' bin/kmodel; bin/kmodel init --kubernetes"));
    sandbox
}

#[test]
fn sessions_print_what_the_pages_show() {
    let mut commands = 0;
    for (name, page) in pages() {
        let sandbox = bundled();
        for step in blocks(&page, "console")
            .iter()
            .flat_map(|block| format!("\n{block}").split("\n$ ").skip(1).map(str::to_owned).collect::<Vec<_>>())
        {
            let (command, shown) = match step.split_once("\nEOF") {
                Some((command, shown)) => (format!("{command}\nEOF"), shown),
                None => {
                    step.split_once('\n').map_or((step.clone(), ""), |(command, shown)| (command.to_owned(), shown))
                }
            };
            let printed = sandbox.sh(&format!("PATH=$PWD/bin:$PATH; exec 2>&1; set +e\n{command}\ntrue"));
            let pattern = Regex::new(&format!("(?s)^{}$", regex::escape(shown.trim()).replace('…', ".*"))).unwrap();
            assert!(pattern.is_match(printed.trim()), "{name}: `{command}` printed:\n{printed}");
            commands += 1;
        }
    }
    assert!(commands > 20);
}

#[test]
fn commands_that_need_hosts_and_the_examples_of_help_parse() {
    let mut texts: Vec<String> =
        pages().iter().flat_map(|(_, page)| blocks(page, "sh")).map(|block| block.replace("\\\n", "")).collect();
    texts.extend(
        pages()
            .iter()
            .flat_map(|(_, page)| page.lines().filter(|line| line.starts_with("    kmodel ")).map(str::to_owned)),
    );
    for command in kmodel::cli::grammar().get_subcommands().filter(|command| !command.is_hide_set()) {
        texts.push(
            command.get_after_help().unwrap_or_else(|| panic!("{} has no example", command.get_name())).to_string(),
        );
    }
    for line in texts.iter().flat_map(|text| text.lines()).map(str::trim).filter(|line| line.starts_with("kmodel ")) {
        let words = shlex::split(line)
            .unwrap()
            .into_iter()
            .take_while(|word| !["|", "&&", "||"].contains(&word.as_str()) && !word.starts_with(['>', '<']));
        if let Err(error) = kmodel::cli::grammar().try_get_matches_from(words) {
            assert!(!error.use_stderr(), "`{line}`: {error}");
        }
    }
}

#[test]
fn links_lead_to_pages_and_headings() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    for (name, page) in pages() {
        for found in link.captures_iter(&page) {
            let path = if found[1].is_empty() {
                name.clone().into()
            } else {
                std::path::Path::new(&name).with_file_name(&found[1])
            };
            assert!(path.exists(), "{name} links to {}", &found[0]);
            let Some(anchor) = found.get(2) else { continue };
            let slug = |line: &str| {
                line.trim_start_matches('#')
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
            };
            assert!(
                fs::read_to_string(path)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor.as_str()),
                "{name} links to {}",
                &found[0]
            );
        }
    }
}

#[test]
fn each_shell_completes_node_names() {
    let sandbox = bundled();
    sandbox.write("in-bash", "source <(kmodel completions bash); COMP_WORDS=(kmodel apply -t no); COMP_CWORD=3; _clap_complete_kmodel kmodel no; echo \"${COMPREPLY[@]}\"");
    sandbox.write("in-fish", "kmodel completions fish | source; complete -C 'kmodel apply -t no'");
    // zsh completes only at a terminal. As from a package, the first tab finds the script in `fpath`.
    let at_a_terminal = r#"mkdir functions; kmodel completions zsh >functions/_kmodel
        zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'fpath+=(functions); autoload compinit; compinit -uD'
        zpty -w shell 'accept() { BUFFER="echo \"<\"${BUFFER##* -t }\">\"; exit"; zle .accept-line }; zle -N accept; bindkey ^G accept'
        zpty -wn shell $'kmodel apply -t no\t\a'
        zpty -r shell >screen; sed -n 's/^<\([a-z0-9]*\) *>.*/\1/p' screen"#;
    sandbox.write("in-zsh", at_a_terminal);
    for shell in ["bash", "fish", "zsh"] {
        assert_eq!(sandbox.sh(&format!("PATH=$PWD/bin:$PATH timeout 60 {shell} in-{shell}")), "node01\n", "{shell}");
    }
}

#[test]
fn man_pages_are_written() {
    let sandbox = Sandbox::new(&[]);
    sandbox.ok("manual man");
    assert_mentions(&sandbox.read("man/kmodel-apply.1"), &["dry\\-run"]);
}
