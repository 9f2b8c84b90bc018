use anyhow::Result;
use clap_complete::Shell;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenter completions zsh > ~/.zfunc/_tenter")]
pub struct Args {
    #[arg(required_unless_present = "man")]
    shell: Option<Shell>,
    /// Write the man pages into this folder instead
    #[arg(long, value_name = "DIR", conflicts_with = "shell")]
    man: Option<std::path::PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    if let Some(folder) = &args.man {
        std::fs::create_dir_all(folder)?;
        clap_mangen::generate_to(super::definition().disable_help_subcommand(true), folder)?;
    }
    if let Some(shell) = args.shell {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut super::definition(), "tenter", &mut script);
        super::out::raw(&script);
    }
    Ok(())
}
