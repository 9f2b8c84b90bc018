//! What each file would become if turns were undone, and why the others stay.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::compare::Change;
use super::entry::{Entry, Why, are_alike};
use super::only_copy;
use super::owner::{Account, Owner, changes_in};
use super::{Checkpoints, Name};

/// Why a file stays as it is. An id is that of another session.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Left {
    Shared(Option<String>),
    ChangedSince,
    /// It cannot go back without taking something else away.
    InTheWay,
    OnlyCopy,
    Either(String),
    Other(Option<String>),
    Uncovered(&'static str),
}

impl Left {
    /// The session's change stays, because someone else's would go with it.
    pub fn is_a_conflict(&self) -> bool {
        matches!(self, Self::Shared(_) | Self::ChangedSince | Self::InTheWay)
    }
}

#[derive(Debug)]
pub struct Wish {
    pub to: Option<Entry>,
    /// The states in which it may be found. `None` stands for any.
    pub accepts: Option<Vec<Option<Entry>>>,
    pub is_probable: bool,
}

#[derive(Debug, Default)]
pub struct Wishes {
    pub files: BTreeMap<Name, Wish>,
    /// What no checkpoint has goes back by its name: from where it is, to where it was.
    pub moves: Vec<(Name, Name, Entry)>,
    pub left: BTreeMap<Name, Left>,
    /// As they were, for those that a file needs again.
    pub folders: HashMap<Name, Entry>,
}

/// Each name's changes, oldest first.
pub fn chains(accounts: &[Account]) -> BTreeMap<&Name, Vec<&(Change, Owner)>> {
    BTreeMap::from_iter(changes_in(accounts).into_group_map_by(|&(change, _)| &change.name))
}

/// Why the step from `now` back to `then` is beyond a checkpoint. A file that has only grown too
/// large or become ignored can be stored as it is replaced.
pub fn gap(then: Option<Entry>, now: Option<Entry>) -> Option<Why> {
    let can_be_stored = |why: &Why| {
        matches!(why, Why::Oversized | Why::Ignored)
            && then.is_some()
            && now.is_some_and(|now| !now.is_folder())
    };
    then.and_then(|then| then.gap()).or_else(|| now?.gap().filter(|why| !can_be_stored(why)))
}

/// Follows one name from the session's first change on.
fn wish_for(chain: &[&(Change, Owner)], is_only_copy: bool) -> Result<Option<Wish>, Left> {
    let (first, last) = (&chain[0].0, &chain[chain.len() - 1].0);
    let is_folder = [first.from, last.to].iter().flatten().all(Entry::is_folder);
    let Some(start) = chain.iter().position(|(_, owner)| !matches!(owner, Owner::Other(_))) else {
        let others = chain.iter().filter_map(|(_, owner)| {
            if let Owner::Other(other) = owner { other.clone() } else { None }
        });
        let is_as_before = are_alike(first.from, last.to);
        return if is_as_before { Ok(None) } else { Err(Left::Other(others.max())) };
    };
    let (own, then) = (&chain[start..], chain[start].0.from);
    if are_alike(then, last.to) && !(is_folder && then.is_some_and(|then| !then.is_listed())) {
        return Ok(None);
    }
    if let Some(why) = gap(then, last.to) {
        return Err(Left::Uncovered(why.words()));
    }
    let mut accepts = vec![then];
    for (change, owner) in own {
        let follows = accepts.iter().any(|seen| are_alike(*seen, change.from));
        match owner {
            Owner::Shared(other) | Owner::Other(other) => return Err(Left::Shared(other.clone())),
            Owner::Either(other) => return Err(Left::Either(other.clone())),
            _ if !is_folder && !follows => return Err(Left::Shared(None)),
            _ => accepts.push(change.to),
        }
    }
    if last.to.is_some() && is_only_copy {
        return Err(Left::OnlyCopy);
    }
    let is_probable = own.iter().all(|(_, owner)| *owner == Owner::Probably);
    Ok(Some(Wish { to: then, accepts: Some(accepts), is_probable }))
}

impl Wishes {
    /// For the changes that the session made.
    pub fn of(accounts: &[Account]) -> Self {
        let (mut wishes, chains, only_copies) =
            (Self::default(), chains(accounts), only_copy::names(accounts));
        for (name, chain) in &chains {
            wishes.note_folder(chain.iter().map(|(change, _)| change));
            match wish_for(chain, only_copies.contains(name)) {
                Ok(wish) => wishes.files.extend(wish.map(|wish| ((*name).clone(), wish))),
                Err(why) => drop(wishes.left.insert((*name).clone(), why)),
            }
        }
        let unseen = accounts.iter().flat_map(|account| &account.unseen);
        wishes.left.extend(unseen.map(|(name, why)| (name.clone(), Left::Uncovered(why.words()))));
        let own = chains.values().filter(|chain| chain.iter().all(|(_, owner)| owner.is_own()));
        wishes.find_moves(own.map(|chain| (&chain[0].0, &chain[chain.len() - 1].0)));
        wishes
    }

    fn note_folder<'a>(&mut self, mut chain: impl Iterator<Item = &'a Change>) {
        let folder = |it: &Change| Some((it.name.clone(), it.from.filter(Entry::is_folder)?));
        self.folders.extend(chain.find_map(folder));
    }

    /// Finds what was left out and has moved with its folder. `ends` has each name's first and last
    /// change.
    fn find_moves<'a>(&mut self, ends: impl Iterator<Item = (&'a Change, &'a Change)>) {
        let (mut gone, mut come) = (Vec::new(), HashMap::new());
        for (first, last) in ends {
            match (first.from, last.to) {
                (Some(then), None) if then.gap().is_some() => gone.push((&first.name, then)),
                (None, Some(now)) if now.gap().is_some() => {
                    come.insert((now.stat.identity(), last.name.last_part()), &last.name);
                }
                _ => {}
            }
        }
        for (name, then) in gone {
            let is_inside =
                self.moves.last().is_some_and(|(_, outer, _)| name.within(outer).is_some());
            if !is_inside && let Some(now) = come.get(&(then.stat.identity(), name.last_part())) {
                self.left.retain(|left, _| left.within(now).or(left.within(name)).is_none());
                self.moves.push(((*now).clone(), name.clone(), then));
            }
        }
    }
}

impl Checkpoints<'_> {
    /// For all that has changed at or below `paths` since the checkpoint `before`, whoever changed
    /// it.
    pub(super) fn wishes_by_path(
        &self,
        paths: &[Name],
        before: u64,
        accounts: &[Account],
    ) -> Wishes {
        let (differences, mut wishes, of_turns) =
            (self.differences_since(before), Wishes::default(), Wishes::of(accounts).left);
        let is_meant = |name: &Name| paths.iter().any(|path| name.within(path).is_some());
        let moved_in: HashSet<Name> = differences.iter().flat_map(only_copy::moved_in).collect();
        let changes = differences.iter().flat_map(|difference| &difference.changes);
        let chains = BTreeMap::from_iter(changes.into_group_map_by(|change| &change.name));
        for (&name, chain) in &chains {
            wishes.note_folder(chain.iter().copied());
            let (then, now) = (chain[0].from, chain[chain.len() - 1].to);
            let is_only_copy = || {
                now.is_some()
                    && (moved_in.contains(name) || of_turns.get(name) == Some(&Left::OnlyCopy))
            };
            let left = match gap(then, now) {
                _ if !is_meant(name) || are_alike(then, now) => continue,
                Some(why) => Left::Uncovered(why.words()),
                // The user who names that very file has looked at it.
                None if is_only_copy() && !paths.contains(name) => Left::OnlyCopy,
                None => {
                    let wish = Wish { to: then, accepts: None, is_probable: false };
                    wishes.files.insert(name.clone(), wish);
                    continue;
                }
            };
            wishes.left.insert(name.clone(), left);
        }
        let meant = chains.iter().filter(|(name, _)| is_meant(name));
        wishes.find_moves(meant.map(|(_, chain)| (chain[0], chain[chain.len() - 1])));
        for path in paths.iter().filter(|path| !wishes.files.contains_key(*path)) {
            let why = self.listing.get(&path.0).map_or_else(Some, |node| node?.entry.gap());
            wishes.left.extend(why.map(|why| (path.clone(), Left::Uncovered(why.words()))));
        }
        wishes
    }
}
