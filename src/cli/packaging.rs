//! What a package installs beside the binary.

use std::path::PathBuf;

use clap_complete::env::Shells;

use super::{Context, Outcome, Status, grammar};

#[derive(clap::Subcommand, Debug)]
pub enum Command {
    /// Print the script with which a shell completes commands and node names
    #[command(after_help = "Examples:\n  source <(kmodel completions bash)\n  kmodel completions fish | source")]
    Completions {
        #[arg(value_parser = ["bash", "zsh", "fish"])]
        shell: String,
    },
    /// Write the man pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
}

pub fn run(context: &Context, command: &Command) -> Outcome {
    match command {
        Command::Completions { shell } => {
            let (shells, mut script) = (Shells::builtins(), Vec::new());
            let shell = shells.completer(shell).expect("only known shells are accepted");
            shell.write_registration("COMPLETE", "kmodel", "kmodel", "kmodel", &mut script)?;
            context.ui.print(&String::from_utf8_lossy(&script))?;
            // zsh runs a file of its `fpath` as the first completion, which would otherwise only register the function.
            if shell.name() == "zsh" {
                context
                    .ui
                    .print("if [[ $funcstack[1] == _kmodel ]]; then _clap_dynamic_completer_kmodel \"$@\"; fi\n")?;
            }
        }
        Command::Manual { folder } => {
            std::fs::create_dir_all(folder)?;
            clap_mangen::generate_to(grammar(), folder)?;
        }
    }
    Ok(Status::Success)
}
