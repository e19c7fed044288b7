//! What follows an edit to the settings, or to a file that they name.

use anyhow::{Result, anyhow, bail};
use jiff::Timestamp;
use tracing::info;
use xxhash_rust::xxh3::xxh3_64;

use super::rules::{RuleFiles, compile};
use super::{Reloader, unless_it_panics};
use crate::bounds::{Heartbeat, STALL_TIMEOUT};
use crate::diagnostics::{Diagnostics, messages};
use crate::engine::Runtime;
use crate::engine::guard::Compiled;
use crate::monitoring::log;
use crate::revisions::{Content, Keeper, Note, Reading, Wake, Watched};
use crate::settings::{Configuration, Purpose, Settings, Sources};

/// The settings as they are on disk, or why they can't be read.
type Saved = Result<Configuration, String>;

impl Content for Saved {
    fn fingerprint(&self) -> u64 {
        match self {
            Ok(configuration) => configuration.fingerprint(),
            Err(cause) => xxh3_64(cause.as_bytes()),
        }
    }
}

pub struct SettingsFiles {
    watched: Watched<Saved>,
    reading: Reading<Saved>,
}

impl SettingsFiles {
    /// The files are few and small, so a timer does for them: certificates can be anywhere, and are
    /// often replaced through links.
    pub fn start(
        mut sources: Sources,
        purpose: Purpose,
        wake: Wake,
    ) -> Result<(Self, Configuration)> {
        let read = move |_: &Heartbeat| -> Saved {
            Configuration::read(&mut sources, purpose).map_err(|error| format!("{error:#}"))
        };
        let watched = Watched::start(Vec::new(), wake, read)?;
        let this = Self {
            reading: watched.latest(),
            watched,
        };
        let configuration = this.configuration()?;
        Ok((this, configuration))
    }

    /// Takes the latest reading, and returns whether it is another than before.
    pub fn has_changed(&mut self) -> bool {
        let before = std::mem::replace(&mut self.reading, self.watched.latest());
        !before.is_same_as(&self.reading)
    }

    pub fn read_again(&self) {
        self.watched.read_again();
    }

    fn configuration(&self) -> Result<Configuration> {
        let Reading::Settled(saved) = &self.reading else {
            let cause = messages::no_answer_from_disk(STALL_TIMEOUT.as_secs());
            bail!("the settings, or a file that they name: {cause}");
        };
        Saved::clone(saved).map_err(|cause| anyhow!(cause))
    }
}

/// The rules to go with new settings.
enum NewRules {
    /// The settings that bear on rules are as they were.
    Same,
    OnDisk(Compiled),
    /// Those on disk are refused, so these are the last good ones, compiled again.
    LastGood(Compiled, Diagnostics),
}

impl Reloader {
    pub(super) fn reload_settings(&mut self) {
        let applied = unless_it_panics(|| self.apply_settings());
        let applied = applied.unwrap_or_else(|| Err(anyhow!("{}", messages::loading_crashed())));
        self.engine.metrics.settings_reloaded(applied.is_ok());
        self.status.settings_refusal = applied.err().map(|error| format!("{error:#}"));
    }

    /// Changes nothing unless all of it works.
    fn apply_settings(&mut self) -> Result<()> {
        let mut configuration = self.settings.configuration()?;
        let new_rules = self.rules_for(&configuration.settings)?;
        let rules = match &new_rules {
            NewRules::Same => self.runtime.rules.clone(),
            NewRules::OnDisk(compiled) | NewRules::LastGood(compiled, _) => compiled.rules.clone(),
        };
        let earlier = Some(&*self.runtime);
        let metrics = &self.engine.metrics;

        let as_saved = configuration.clone();
        let pending = configuration.keep_fixed_settings_of(&self.runtime.configuration);
        if !pending.is_empty() {
            // What is saved must also do for the restart that it asks for.
            Runtime::build(as_saved, rules.clone(), earlier, metrics)?;
        }
        let runtime = Runtime::build(configuration, rules, earlier, metrics)?;
        let state_dir = runtime.settings().state.dir.as_deref();
        let has_new_state_dir = state_dir != self.rules.state_dir();
        let new_keeper = state_dir
            .filter(|_| has_new_state_dir)
            .map(Keeper::start)
            .transpose()?;
        runtime.start()?;

        log::configure(&runtime.settings().log);
        self.engine
            .recent
            .shrink_to(runtime.settings().admin.recent_decisions);
        self.engine
            .traffic
            .shrink_to(runtime.settings().rules.trial_questions);
        if has_new_state_dir {
            self.rules.keeper = new_keeper;
            if let Some(keeper) = &self.rules.keeper {
                keeper.keep(
                    self.rules.serving.snapshot.clone(),
                    Note::new(&self.rules.files.dirs, None),
                );
                keeper.set_holds(&self.rules.guard.holds);
            }
        }
        self.adopt(new_rules);
        self.replace_runtime(runtime);
        self.status.pending_restart = pending;
        self.status.settings_loaded_at = Timestamp::now();
        info!("settings loaded");
        Ok(())
    }

    fn rules_for(&mut self, settings: &Settings) -> Result<NewRules> {
        let options = &settings.rule_options();
        self.wanted_rules
            .take_if(|files| files.dirs != options.dirs);
        if *options == self.runtime.settings().rule_options() {
            return Ok(NewRules::Same);
        }
        let has_same_dirs = options.dirs == self.rules.files.dirs;
        if !has_same_dirs && self.wanted_rules.is_none() {
            self.wanted_rules = Some(RuleFiles::start(&options.dirs, self.wake.clone())?);
        }
        let files = self.wanted_rules.as_ref().unwrap_or(&self.rules.files);
        let on_disk = files
            .snapshot()
            .and_then(|snapshot| compile(&mut self.rules.loader, snapshot, options));
        let refusal = match on_disk.and_then(|edit| self.rules.admit(edit, has_same_dirs, settings))
        {
            Ok(compiled) => return Ok(NewRules::OnDisk(compiled)),
            Err(refusal) => refusal,
        };
        // A rule that was broken already is no reason to refuse, say, a mode being switched off.
        if has_same_dirs
            && self.status.rules_refusal.is_some()
            && let Ok(compiled) = compile(
                &mut self.rules.loader,
                self.rules.serving.snapshot.clone(),
                options,
            )
        {
            return Ok(NewRules::LastGood(compiled, refusal));
        }
        bail!("the rules don't load with these settings\n{refusal}")
    }

    fn adopt(&mut self, new_rules: NewRules) {
        match new_rules {
            NewRules::Same => {}
            NewRules::LastGood(compiled, refusal) => {
                self.rules.serving = compiled;
                self.status.rules_refusal = Some(refusal);
            }
            NewRules::OnDisk(compiled) => {
                if let Some(files) = self.wanted_rules.take() {
                    self.rules.files = files;
                }
                self.serve_from_disk(compiled);
            }
        }
    }
}
