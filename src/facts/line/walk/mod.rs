//! Walks a parsed line in the order in which a shell would run it.

mod command;
mod files;
mod redirects;

pub use files::is_stream;

use std::ops::Range;
use std::path::{Path, PathBuf};

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, CompoundCommand, ExtendedTestExpr,
};

use self::redirects::redirects_only_errors;
use super::variables::{Kind, MAX_VALUES, Value, Variables};
use super::word::Word;
use super::{ParsedLine, Start, Target, Touch, limits, parse};
use crate::event::Effect;
use crate::facts::programs::Programs;
use crate::facts::special::masks::Shows;
use crate::facts::usage::Naming;

/// What a command reads from a pipe, a heredoc or a substitution.
#[derive(Default, Clone)]
struct Stdin {
    text: Option<String>,
    file: Option<Word>,
    /// It is nothing but the names of these files.
    names: Option<Naming>,
    /// The commands that make it, by their place in the line.
    from: Range<usize>,
}

#[derive(Default, Clone)]
struct Cwd {
    /// The last one that could be told.
    path: PathBuf,
    certain: bool,
}

/// Each step gives `None` where the line does not parse or passes a limit.
#[derive(Default)]
pub struct Walker {
    pub(super) line: ParsedLine,
    folder: Cwd,
    home: Option<PathBuf>,
    stdin: Stdin,
    /// What the last command printed, where that can be told.
    pub(super) stdout: Option<String>,
    shows: Shows,
    pub(super) variables: Variables,
    pub(super) has_functions: bool,
    /// How many words so far have an expansion left as written.
    pub(super) unknown_words: usize,
    /// The files whose names the last command printed, and those that the next one is given.
    names: Option<Naming>,
    fed: Option<Naming>,
    programs: Programs,
    /// The commands run on another machine or in a container.
    is_elsewhere: bool,
    depth: usize,
    word_bytes: usize,
    openers: usize,
}

impl Walker {
    pub fn new(Start { cwd, home, tmpdir, programs }: Start) -> Self {
        let tmpdir = tmpdir.map(|folder| ("TMPDIR".to_owned(), Value::one(&folder, Kind::Text)));
        Self {
            programs,
            home,
            folder: Cwd { path: cwd, certain: true },
            variables: Some(tmpdir.into_iter().collect()),
            ..Self::default()
        }
    }

    pub fn finish(mut self, text: &str) -> Option<ParsedLine> {
        self.openers = limits::openers(text);
        self.script(text)?;
        Some(self.line)
    }

    pub(super) fn script(&mut self, text: &str) -> Option<()> {
        self.spend(text.len())?;
        limits::fits_within(text, self.openers).then_some(())?;
        let program = parse::program(text)?;
        self.nested(|walker| {
            program.complete_commands.iter().try_for_each(|list| walker.list(list))
        })
    }

    pub(super) fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.depth < limits::MAX_NESTING).then_some(())?;
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    /// A `cd` or an assignment inside has no effect outside.
    pub(super) fn subshell(&mut self, walk: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let outside = (self.folder.clone(), self.variables.clone(), self.has_functions);
        walk(self)?;
        (self.folder, self.variables, self.has_functions) = outside;
        Some(())
    }

    pub(super) fn mark_unsure(&mut self, why: &str) {
        self.line.unsure.get_or_insert_with(|| why.to_owned());
    }

    /// The line sets or computes something that cannot be followed.
    pub(super) fn note_computed(&mut self) {
        (self.line.dynamic, self.line.has_hidden_state) = (true, true);
    }

    fn mark_word_unsure(&mut self, word: &Word) {
        self.mark_unsure(&format!(
            "`{}` is known only at run time",
            crate::text::one_line(&word.text, 60)
        ));
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Option<()> {
        self.word_bytes += bytes;
        (self.word_bytes <= limits::MAX_WORD_BYTES).then_some(())
    }

    pub(super) fn variable(&self, name: &str) -> Option<String> {
        let path = match name {
            "HOME" => self.home.as_deref(),
            "PWD" => self.cwd(),
            _ => None,
        };
        path?.to_str().map(str::to_owned)
    }

    fn cwd(&self) -> Option<&Path> {
        self.folder.certain.then_some(&self.folder.path)
    }

    fn knows_its_folder(&self) -> bool {
        (self.folder.certain || self.folder.path.starts_with(super::FRESH)) && !self.is_elsewhere
    }

    fn list(&mut self, list: &ast::CompoundList) -> Option<()> {
        for ast::CompoundListItem(pipelines, separator) in &list.0 {
            let walk = |walker: &mut Self| {
                walker.pipeline(&pipelines.first)?;
                walker.maybe(|walker| {
                    pipelines.iter().skip(1).try_for_each(|(_, each)| walker.pipeline(each))
                })
            };
            match separator {
                ast::SeparatorOperator::Async => self.subshell(walk)?,
                ast::SeparatorOperator::Sequence => walk(self)?,
            }
        }
        Some(())
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> Option<()> {
        // From here on, the files that were read have reached the pipe whole, and nothing else.
        let mut unshown = self.line.touched.len();
        if let [command] = pipeline.seq.as_slice() {
            return self.stage(command, &mut unshown);
        }
        let outer = self.stdin.clone();
        let first = self.line.commands.len();
        for command in &pipeline.seq {
            self.subshell(|walker| walker.stage(command, &mut unshown))?;
            let (text, names) = (self.stdout.clone(), self.names.take());
            self.stdin = Stdin { text, names, file: None, from: first..self.line.commands.len() };
        }
        self.stdin = outer;
        Some(())
    }

    /// One command of a pipeline, which may drop the values in what those before it have read.
    fn stage(&mut self, command: &ast::Command, unshown: &mut usize) -> Option<()> {
        let before = self.line.invocations.len();
        self.command(command)?;
        let is_alone = self.line.invocations.len() == before + 1 && redirects_only_errors(command);
        if is_alone && self.shows == Shows::WholeLines {
            return Some(());
        }
        if is_alone && self.shows == Shows::Names {
            for Touch { effect, target, .. } in &mut self.line.touched[*unshown..] {
                if let (Effect::Read, Target::File(path)) = (*effect, &*target) {
                    *target = Target::NamesIn(path.clone());
                }
            }
        }
        *unshown = self.line.touched.len();
        Some(())
    }

    fn command(&mut self, command: &ast::Command) -> Option<()> {
        let outer = self.stdin.clone();
        self.spend(outer.text.as_ref().map_or(0, String::len))?;
        (self.stdout, self.names) = (None, None);
        match command {
            ast::Command::Simple(simple) => self.simple(simple)?,
            ast::Command::Compound(compound, redirects) => {
                self.redirects(redirects.as_ref())?;
                self.compound(compound)?;
                self.names = None;
            }
            ast::Command::Function(function) => {
                self.note_computed();
                self.note_function();
                self.redirects(function.body.1.as_ref())?;
                self.subshell(|walker| walker.compound(&function.body.0))?;
            }
            ast::Command::ExtendedTest(test, redirects) => {
                // Its operands are evaluated as arithmetic, which can run what they hold.
                self.note_computed();
                self.redirects(redirects.as_ref())?;
                self.test(&test.expr)?;
            }
        }
        self.stdin = outer;
        Some(())
    }

    fn compound(&mut self, compound: &CompoundCommand) -> Option<()> {
        match compound {
            CompoundCommand::BraceGroup(_)
            | CompoundCommand::Subshell(_)
            | CompoundCommand::IfClause(_) => {}
            CompoundCommand::ForClause(_) => self.line.dynamic = true,
            _ => self.note_computed(),
        }
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(subshell) => {
                self.subshell(|walker| walker.list(&subshell.list))
            }
            CompoundCommand::Coprocess(coprocess) => {
                self.subshell(|walker| walker.command(&coprocess.body))
            }
            CompoundCommand::Arithmetic(sum) => self.expanding_text(&sum.expr.value).map(drop),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => self
                .repeatedly(|walker| {
                    walker.list(&clause.0).and_then(|()| walker.list(&clause.1.list))
                }),
            CompoundCommand::ArithmeticForClause(clause) => {
                for sum in
                    [&clause.initializer, &clause.condition, &clause.updater].into_iter().flatten()
                {
                    self.expanding_text(&sum.value)?;
                }
                self.repeatedly(|walker| walker.list(&clause.body.list))
            }
            CompoundCommand::ForClause(clause) => {
                let mut values = clause.values.as_ref().map(|_| Vec::new());
                for value in clause.values.iter().flatten() {
                    for word in self.argument(&value.value)? {
                        self.mention(&word);
                        values =
                            values.zip(word.values).map(|(before, more)| [before, more].concat());
                        values.take_if(|values| values.len() > MAX_VALUES);
                    }
                }
                self.set(&clause.variable_name, values);
                self.repeatedly(|walker| walker.list(&clause.body.list))
            }
            CompoundCommand::CaseClause(clause) => {
                self.word(&clause.value.value)?;
                clause.cases.iter().try_for_each(|case| {
                    case.patterns
                        .iter()
                        .try_for_each(|pattern| self.word(&pattern.value).map(drop))?;
                    case.cmd.iter().try_for_each(|list| self.maybe(|walker| walker.list(list)))
                })
            }
            CompoundCommand::IfClause(clause) => {
                let elses =
                    clause.elses.iter().flatten().flat_map(|e| e.condition.iter().chain([&e.body]));
                [&clause.condition, &clause.then]
                    .into_iter()
                    .chain(elses)
                    .try_for_each(|list| self.maybe(|walker| walker.list(list)))
            }
        }
    }

    fn test(&mut self, test: &ExtendedTestExpr) -> Option<()> {
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.test(left)?;
                self.test(right)
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                self.test(inner)
            }
            ExtendedTestExpr::UnaryTest(_, word) => self.word(&word.value).map(drop),
            ExtendedTestExpr::BinaryTest(_, left, right) => {
                self.word(&left.value)?;
                self.word(&right.value).map(drop)
            }
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand) -> Option<()> {
        let (mut argv, mut for_this_command) = (Vec::new(), Vec::new());
        let first = self.line.touched.len();
        for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            if let Item::AssignmentWord(_, assignment) = item {
                self.line.dynamic = true;
                self.line.has_hidden_state |= simple.word_or_name.is_some();
                let word = self.word(&with_home(&assignment.value))?;
                if simple.word_or_name.is_none() {
                    self.assign(&word, true);
                } else {
                    for_this_command.push(word);
                }
                self.note_assignment(&assignment.value);
            } else {
                argv.extend(self.item(item)?);
            }
        }
        if let Some(name) = &simple.word_or_name {
            argv.extend(self.argument(&name.value)?);
        }
        for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
            argv.extend(self.item(item)?);
        }
        for word in &for_this_command {
            self.assign(word, false);
        }
        self.weigh_redirects(&argv, first);
        self.run(&argv)
    }

    fn note_assignment(&mut self, assignment: &str) {
        if assignment.starts_with("HOME=") {
            self.home = None;
        }
    }

    fn item(&mut self, item: &Item) -> Option<Vec<Word>> {
        match item {
            Item::IoRedirect(redirect) => self.redirect(redirect).map(|()| Vec::new()),
            Item::Word(word) => self.argument(&word.value),
            Item::AssignmentWord(_, word) => {
                self.note_assignment(&word.value);
                self.argument(&with_home(&word.value))
            }
            Item::ProcessSubstitution(kind, subshell) => {
                let substitutions = self.process_substitution(subshell)?;
                Some(vec![Word {
                    text: format!("{kind}{subshell}"),
                    unknown: true,
                    values: Some(Value::one("/dev/fd/0", Kind::Fresh)),
                    substitutions,
                    ..Word::default()
                }])
            }
        }
    }

    fn process_substitution(&mut self, subshell: &ast::SubshellCommand) -> Option<Range<usize>> {
        self.line.dynamic = true;
        let first = self.line.commands.len();
        self.subshell(|walker| walker.nested(|walker| walker.list(&subshell.list)))?;
        Some(first..self.line.commands.len())
    }
}

/// The parser leaves the `~` of `NAME=~/file` as text.
fn with_home(assignment: &str) -> String {
    match assignment.split_once('=').and_then(|(name, it)| Some((name, it.strip_prefix("~/")?))) {
        Some((name, rest)) => format!("{name}=\"$HOME\"/{rest}"),
        None => assignment.to_owned(),
    }
}
