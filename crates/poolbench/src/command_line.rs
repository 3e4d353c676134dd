//! The command line as a result records it, and the passwords that must not get that far.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory};
use poolbench_spec::{DatabaseUrl, Override, mask_passwords};

use crate::cli::Cli;
use crate::error::CommandError;

/// Refuses a password where no URL belongs, before any message can quote that argument.
pub(crate) fn refuse_misplaced_passwords() -> Result<(), CommandError> {
    let words: Vec<_> = std::env::args_os().map(|it| it.to_string_lossy().into_owned()).collect();
    for (place, pair) in (1..).zip(words.windows(2)) {
        let joined = pair[1].split_once('=').filter(|(option, _)| option.starts_with("--"));
        let is_misplaced = match joined.unwrap_or((&pair[0], &pair[1])) {
            ("--url" | "--launcher", _) => false,
            ("--set", setting) => setting
                .split('=')
                .next()
                .is_some_and(|key| looks_like_address(key) || key.contains("://")),
            _ => looks_like_address(&pair[1]),
        };
        if is_misplaced {
            return Err(CommandError::usage(format!(
                "argument {place} looks like a database's address; give that with --url"
            )));
        }
    }
    Ok(())
}

/// `user:password@host`, or a password among other parameters.
fn looks_like_address(text: &str) -> bool {
    let has_login = text.split_once(':').is_some_and(|(_, rest)| rest.contains('@'));
    has_login || text.contains(['?', ' ', ';']) && mask_passwords(text) != text
}

/// The words of this run's command, rebuilt from what was parsed and without passwords.
pub(crate) struct CommandLine {
    pub verb: String,
    /// The words of each argument and option that was given, by its name.
    given: Vec<(String, Vec<String>)>,
}

impl CommandLine {
    pub fn of_this_run() -> Self {
        let mut cli = Cli::command();
        let matches = cli.get_matches_mut();
        let (verb, matches) = matches.subcommand().expect("a verb is required");
        let mut arguments: Vec<&Arg> =
            cli.find_subcommand(verb).into_iter().flat_map(|verb| verb.get_arguments()).collect();
        arguments.retain(|it| matches.value_source(name(it)) == Some(ValueSource::CommandLine));
        arguments.sort_by_key(|argument| matches.index_of(name(argument)));
        let given = arguments.into_iter().map(|it| (name(it).into(), words(it, matches)));
        Self { verb: verb.into(), given: given.collect() }
    }

    pub fn words(self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let wanted = self.given.into_iter().filter(|(name, _)| is_wanted(name));
        wanted.flat_map(|(_, words)| words).collect()
    }
}

fn name(argument: &Arg) -> &str {
    argument.get_id().as_str()
}

fn words(argument: &Arg, matches: &ArgMatches) -> Vec<String> {
    let option = argument.get_long().map(|long| format!("--{long}"));
    if !argument.get_action().takes_values() {
        return Vec::from_iter(option);
    }
    let mut words = Vec::new();
    for occurrence in matches.get_raw_occurrences(name(argument)).into_iter().flatten() {
        let values = occurrence.map(|value| recorded(name(argument), &value.to_string_lossy()));
        match &option {
            Some(option) => words.extend([option.clone(), Vec::from_iter(values).join(",")]),
            None => words.extend(values),
        }
    }
    words
}

fn recorded(name: &str, text: &str) -> String {
    match name {
        "url" => text.parse::<DatabaseUrl>().map(|url| url.to_string()).unwrap_or_default(),
        "set" => text.parse::<Override>().ok().and_then(|it| it.masked()).unwrap_or(text.into()),
        "launcher" => mask_passwords(text),
        _ => text.into(),
    }
}
