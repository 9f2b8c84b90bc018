//! The files and the input that a command gets from its redirects.

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect,
};

use super::{Stdin, Walker};
use crate::event::Effect;
use crate::facts::line::variables::Kind;
use crate::facts::line::{Mention, Word, parse, resolve};
use crate::facts::usage::Naming;

impl Walker {
    pub(super) fn redirects(&mut self, redirects: Option<&ast::RedirectList>) -> Option<()> {
        redirects.iter().flat_map(|list| &list.0).try_for_each(|redirect| self.redirect(redirect))
    }

    pub(super) fn redirect(&mut self, redirect: &IoRedirect) -> Option<()> {
        let data = match redirect {
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                parse::ends_as_in_bash(here).then_some(())?;
                self.expanding_text(&here.doc.value)?
            }
            IoRedirect::HereDocument(_, here) => Word::literal(&here.doc.value),
            IoRedirect::HereString(_, word) => self.word(&word.value)?,
            IoRedirect::OutputAndError(target, appends) => {
                return self.redirect_file(
                    target,
                    if *appends { Effect::Write } else { Effect::Overwrite },
                );
            }
            IoRedirect::File(_, kind, target) => {
                let effect = match kind {
                    IoFileRedirectKind::Read | IoFileRedirectKind::DuplicateInput => Effect::Read,
                    IoFileRedirectKind::Append | IoFileRedirectKind::ReadAndWrite => Effect::Write,
                    _ => Effect::Overwrite,
                };
                let writes = effect.writes();
                return match target {
                    IoFileRedirectTarget::Fd(_) => Some(()),
                    IoFileRedirectTarget::Duplicate(word) if is_descriptor(&word.value) => Some(()),
                    IoFileRedirectTarget::Filename(word)
                    | IoFileRedirectTarget::Duplicate(word) => self.redirect_file(word, effect),
                    IoFileRedirectTarget::ProcessSubstitution(_, subshell) => {
                        let from = self.process_substitution(subshell)?;
                        self.line.has_hidden_state |= writes;
                        if !writes {
                            self.stdin =
                                Stdin { text: self.stdout.take(), from, ..Stdin::default() };
                        }
                        Some(())
                    }
                };
            }
        };
        self.stdin = Stdin { text: Some(data.text), from: data.substitutions, ..Stdin::default() };
        Some(())
    }

    fn redirect_file(&mut self, target: &ast::Word, effect: Effect) -> Option<()> {
        let word = self.word(&target.value)?;
        let (writes, folder) = (effect.writes(), self.folder.path.clone());
        let is_known = self.knows_its_folder();
        self.note_naming(effect, &Naming::File(word.clone()), (&folder, is_known), None);
        if !writes {
            let names = Some(Naming::Listed(word.clone()));
            self.stdin = Stdin { file: Some(word.clone()), names, ..Stdin::default() };
        }
        let is_placed = self.folder.certain || word.text.starts_with('/');
        if writes {
            self.line.writes.push(if is_placed && !word.unknown {
                resolve(&folder, &word.text).to_string_lossy().into_owned()
            } else {
                word.text.clone()
            });
        }
        match &word.values {
            Some(values) if is_placed => {
                let files = values.iter().filter(|value| value.kind == Kind::Text);
                self.line
                    .mentions
                    .extend(files.map(|value| Mention::Redirect(resolve(&folder, &value.text))));
                if word.glob || word.unknown || word.text.contains("..") {
                    self.mention(&word);
                }
            }
            Some(_) => self.mention(&word),
            None => self.mark_word_unsure(&word),
        }
        Some(())
    }

    /// Corrects what has been noted of a command's redirects and substitutions, from `first` on.
    pub(super) fn weigh_redirects(&mut self, argv: &[Word], first: usize) {
        let (name, touched) =
            (argv.first().map_or("", |word| &word.text), &mut self.line.touched[first..]);
        // A heredoc that `cat` writes is an edit, and what `export` is given is shown to nobody.
        let (from, to) = match name {
            "cat" if argv.len() == 1 && self.stdin.text.is_some() => {
                (Effect::Overwrite, Effect::Write)
            }
            "export" if argv.len() > 1 && touched.iter().all(|touch| !touch.effect.writes()) => {
                (Effect::Read, Effect::Name)
            }
            _ => return,
        };
        touched.iter_mut().filter(|touch| touch.effect == from).for_each(|touch| touch.effect = to);
    }
}

/// Whether it is a simple command whose input and output are the pipes around it.
pub fn redirects_only_errors(command: &ast::Command) -> bool {
    let ast::Command::Simple(simple) = command else { return false };
    let is_plain = |item: &Item| {
        matches!(item, Item::Word(_) | Item::AssignmentWord(..))
            || matches!(item, Item::IoRedirect(IoRedirect::File(Some(2), ..)))
    };
    simple.prefix.is_none() && simple.suffix.iter().flat_map(|suffix| &suffix.0).all(is_plain)
}

/// The `1` of `2>&1` or the `-` of `>&-`. Anything else after `>&` names a file.
fn is_descriptor(word: &str) -> bool {
    word.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit())
}
