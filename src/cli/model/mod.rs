//! `intentgate model`

mod download;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use self::download::Hub;
use super::{Common, output};
use crate::diagnostics::{Localize, Message, messages};
use crate::model::encoder::{self, Encoder, base};

/// The subfolder of the model folder for downloads. It survives an interruption, so that they can resume.
const DOWNLOADS: &str = ".download";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch the base models, and write the encoder where intentgate will find it
    Install(InstallArgs),
}

#[derive(clap::Args)]
pub struct InstallArgs {
    /// Write it here instead, to copy it to a host with no internet
    dir: Option<PathBuf>,
    /// Take bert-base-chinese's model.safetensors and tokenizer.json from this folder, and
    /// e5-small-v2's from english/ in it. Otherwise they come from Hugging Face, or the mirror in HF_ENDPOINT
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
}

pub fn run(Command::Install(args): &Command, common: &Common) -> Result<ExitCode> {
    let Some(dir) = &args.dir else {
        return install_for_use(args, common);
    };
    let dir = install(dir, args, common)?;
    common.say(&messages::how_to_use_the_model())?;
    let setting = toml::Value::from(&*dir.to_string_lossy());
    writeln!(io::stdout(), "\n[model]\ndir = {setting}")?;
    Ok(ExitCode::SUCCESS)
}

/// Installs the encoder where these settings look for it.
fn install_for_use(args: &InstallArgs, common: &Common) -> Result<ExitCode> {
    let settings = common.settings()?.model;
    let dir = settings.dir.or_else(encoder::default_dir);
    let dir = dir.ok_or_else(|| common.error(&messages::no_place_for_the_model()))?;
    install(&dir, args, common)?;
    common.say(&if settings.enabled {
        messages::model_is_in_use()
    } else {
        messages::model_is_switched_off()
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Returns the folder's absolute path.
fn install(dir: &Path, args: &InstallArgs, common: &Common) -> Result<PathBuf> {
    let dir = std::path::absolute(dir)?;
    let shown = dir.display().to_string();
    let downloads = dir.join(DOWNLOADS);
    if args.from.is_none() {
        encoder::create_readable_dir(&dir).with_context(|| shown.clone())?;
        download(&downloads, common)?;
    }
    eprintln!("{}", messages::converting_the_model().text(common.lang));
    encoder::write_folder(args.from.as_deref().unwrap_or(&downloads), &dir)
        .map_err(|error| common.error(&messages::model_not_written(Message::of_error(&error))))?;
    if args.from.is_none() {
        fs::remove_dir_all(&downloads)?;
    }
    let trial = Encoder::load(&dir, 1).and_then(|encoder| {
        encoder.scores("你好")?;
        encoder.scores("hello")?;
        Ok(encoder.reads("hello"))
    });
    let reads_english =
        trial.with_context(|| messages::model_does_not_work(&shown).localize(common.lang))?;
    if !reads_english {
        output::warn_that(
            &messages::model_lacks_english(base::ENGLISH.name),
            common.lang,
        );
    }
    common.say(&messages::wrote_file(&shown))?;
    Ok(dir)
}

fn download(downloads: &Path, common: &Common) -> Result<()> {
    let hub = Hub::from_environment(common.lang)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    for base in base::ALL {
        let dir = downloads.join(base.folder);
        fs::create_dir_all(&dir).with_context(|| dir.display().to_string())?;
        for file in [&base.tokenizer, &base.weights] {
            let failure = || messages::download_failed(file.name, base.name).localize(common.lang);
            runtime
                .block_on(hub.fetch(base, file, &dir))
                .with_context(failure)?;
        }
    }
    Ok(())
}
