//! The sessions as lines of text: a table where there is room, else a card for each.
//! Only the terminal's own colours are used, and none of them says anything that the text does not.

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::diff::totals;
use crate::event::{State, Time};
use crate::service::sessions::SessionInfo;
use crate::text::{fit, one_line, short_duration};

/// Under this many columns, a table would leave no room for what an agent asks.
const TABLE_WIDTH: usize = 78;
/// From this many, the task has a column. Under that, it has a line of its own.
const TASK_COLUMN_WIDTH: usize = 130;
/// The selection bar, the dot of an unseen stop and the state's mark.
const GUTTER: usize = 5;
const STATUS_WIDTH: usize = " interrupted ".len();
const AGE_WIDTH: usize = 5;
const LONGEST_TEXT: usize = 300;

/// Someone else's text, harmless and at most `width` wide.
pub fn clean(words: &str, width: usize) -> String {
    fit(&one_line(words, LONGEST_TEXT), width)
}

/// The spans, cut or padded to just `width`.
pub fn fitted(spans: Vec<Span<'static>>, width: usize) -> Vec<Span<'static>> {
    let mut left = width;
    let mut cut: Vec<Span> = Vec::new();
    for span in spans {
        let shown = fit(&span.content, left);
        let is_cut = shown != span.content;
        left = left.saturating_sub(shown.width());
        cut.push(span.content(shown));
        if is_cut {
            break;
        }
    }
    cut.push(" ".repeat(left).into());
    cut
}

pub fn colour_of(state: State) -> Style {
    match state {
        State::Permission | State::Question => Style::new().yellow(),
        State::Api | State::Lost | State::GaveUp => Style::new().red(),
        State::Finished => Style::new().green(),
        State::Checking | State::Working | State::Background => Style::new().cyan(),
        State::Interrupted | State::Ready => Style::new(),
        State::Ended => Style::new().dim(),
    }
}

struct Card<'a> {
    session: &'a SessionInfo,
    is_selected: bool,
    now: Time,
}

impl Card<'_> {
    fn is_unseen(&self) -> bool {
        !self.session.row.seen && !self.session.stale
    }

    fn colour(&self) -> Style {
        if self.session.stale { Style::new().dim() } else { colour_of(self.session.row.state()) }
    }

    fn text_style(&self) -> Style {
        match self.session.row.state() {
            state if self.session.stale || state == State::Ended => Style::new().dim(),
            _ if self.is_unseen() => Style::new().bold(),
            _ => Style::new(),
        }
    }

    fn bar(&self) -> Span<'static> {
        if self.is_selected { "▌".blue() } else { " ".into() }
    }

    fn gutter(&self) -> Vec<Span<'static>> {
        let mark = if self.session.stale { "·" } else { self.session.row.state().mark() };
        let dot = if self.is_unseen() { "●" } else { " " };
        vec![self.bar(), Span::styled(format!("{dot} {mark} "), self.colour().bold())]
    }

    fn place(&self) -> Vec<Span<'static>> {
        let style =
            if self.is_selected { self.text_style().underlined() } else { self.text_style() };
        let branch = self.session.details().branch.as_deref();
        std::iter::once(Span::styled(clean(&self.session.project(), LONGEST_TEXT), style))
            .chain(branch.map(|branch| format!(" {}", clean(branch, LONGEST_TEXT)).dim()))
            .collect()
    }

    fn status(&self) -> Span<'static> {
        let style = if self.is_unseen() { self.colour().bold().reversed() } else { self.colour() };
        Span::styled(format!(" {} ", clean(self.session.status(), STATUS_WIDTH - 2)), style)
    }

    fn age(&self) -> Span<'static> {
        let age = short_duration(self.now.since(self.session.row.began()));
        format!("{:>AGE_WIDTH$}", if self.session.stale { "" } else { &age }).into()
    }

    /// What is unusual about the session.
    fn flags(&self) -> Vec<Span<'static>> {
        let (SessionInfo { row, stale, .. }, details) = (self.session, self.session.details());
        let silent = details.silent_since.as_deref().and_then(Time::parse);
        let next = details.callbacks.iter().min_by_key(|callback| (callback.paused, &callback.due));
        let flags = [
            silent.map(|since| {
                format!("[silent {}] ", short_duration(self.now.since(since))).red().bold()
            }),
            row.is_unguarded().then(|| "[unguarded] ".magenta().bold()),
            row.has_no_gate().then(|| if details.off { "[off] " } else { "[no gates] " }.magenta()),
            (row.blocked > 0).then(|| format!("[{} blocked] ", row.blocked).red()),
            details.changes.as_ref().map(|changes| format!("[{}] ", totals(changes)).cyan()),
            next.map(|callback| format!("[↻ {}] ", callback.when(self.now)).blue()),
            details.muted.then(|| "[muted] ".dim()),
        ];
        flags.into_iter().flatten().filter(|_| !stale).collect()
    }

    fn detail(&self) -> Span<'static> {
        let row = &self.session.row;
        let was = self.session.stale.then(|| format!("was {}", row.state_word()));
        let words = was.as_ref().unwrap_or(&row.detail);
        Span::styled(clean(words, LONGEST_TEXT), self.text_style())
    }

    fn task(&self) -> Vec<Span<'static>> {
        self.session.row.task.iter().map(|task| clean(task, LONGEST_TEXT).italic()).collect()
    }

    /// A further line of this session.
    fn below(&self, spans: Vec<Span<'static>>, width: usize) -> Vec<Span<'static>> {
        let indent = vec![self.bar(), " ".repeat(GUTTER - 1).into()];
        [indent, fitted(spans, width.saturating_sub(GUTTER + 1))].concat()
    }

    fn card(&self, width: usize) -> Vec<Line<'static>> {
        let room = width.saturating_sub(GUTTER + 1);
        let below = |spans| self.below(spans, width);
        let head =
            [self.gutter(), fitted(self.place(), room.saturating_sub(AGE_WIDTH)), vec![self.age()]];
        let status =
            below(vec![format!("{} ", clean(self.session.agent(), 10)).into(), self.status()]);
        let extras = [self.task(), self.flags(), vec![self.detail()]]
            .into_iter()
            .filter(|spans| width_of(spans) > 0);
        [head.concat(), status].into_iter().chain(extras.map(below)).map(Line::from).collect()
    }
}

fn width_of(spans: &[Span]) -> usize {
    spans.iter().map(Span::width).sum()
}

pub struct List {
    /// The names of the columns, if it is a table.
    pub heading: Option<Line<'static>>,
    /// The lines of each session.
    pub items: Vec<Vec<Line<'static>>>,
}

pub fn lay_out(sessions: &[&SessionInfo], selected: usize, width: usize, now: Time) -> List {
    let items: Vec<Card> = (sessions.iter().enumerate())
        .map(|(place, session)| Card { session, is_selected: place == selected, now })
        .collect();
    if width < TABLE_WIDTH {
        return List { heading: None, items: items.iter().map(|item| item.card(width)).collect() };
    }
    let widest = |measure: &dyn Fn(&Card) -> usize| items.iter().map(measure).max().unwrap_or(0);
    let place = widest(&|item| width_of(&item.place())).clamp("PROJECT".len(), width / 4);
    let agent = widest(&|item| item.session.agent().width()).clamp("AGENT".len(), 10);
    let task = match widest(&|item| width_of(&item.task())).min(width / 4) {
        task if task > 0 && width >= TASK_COLUMN_WIDTH => task.max("TASK".len()),
        _ => 0,
    };
    let widths = [GUTTER, place, 2, task, task.min(2), agent, 1, STATUS_WIDTH, AGE_WIDTH, 2];
    let rest = width.saturating_sub(widths.iter().sum::<usize>() + 1);
    let line = |[gutter, place, task, agent, status, age, doing]: [Vec<Span<'static>>; 7]| {
        let cells =
            [gutter, place, vec![], task, vec![], agent, vec![], status, age, vec![], doing];
        let sized = cells.into_iter().zip(widths.into_iter().chain([rest]));
        sized.flat_map(|(spans, width)| fitted(spans, width)).collect::<Line>()
    };
    let row = |item: &Card| {
        let agent = vec![clean(item.session.agent(), agent).into()];
        let doing = [item.flags(), vec![item.detail()]].concat();
        let (status, age) = (vec![item.status()], vec![item.age()]);
        let first = line([item.gutter(), item.place(), item.task(), agent, status, age, doing]);
        let second = (task == 0 && item.session.row.task.is_some())
            .then(|| item.below(item.task(), width).into());
        std::iter::once(first).chain(second).collect()
    };
    let names = ["", "PROJECT", "TASK", "AGENT", " STATUS", "  FOR", "DOING"];
    let heading = Some(line(names.map(|name| vec![name.dim()])));
    List { heading, items: items.iter().map(row).collect() }
}
