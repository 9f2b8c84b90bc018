//! One frame of the board as lines of text, for the demo.

use anstyle::{Ansi256Color, Effects, Style};
use anyhow::Result;
use itertools::Itertools;
use ratatui::backend::TestBackend;
use ratatui::buffer::Cell;
use ratatui::style::{Color, Modifier};

use super::draw;
use super::model::Model;
use crate::config::Env;
use crate::event::Time;
use crate::service::hosts::Hosts;
use crate::service::sessions::overview;

const COLUMNS: u16 = 80;
const ROWS: u16 = 18;

pub fn picture(env: &Env, hosts: &Hosts) -> Result<String> {
    let mut model = Model { overview: overview::first(env, hosts)?, ..Model::default() };
    let mut terminal = ratatui::Terminal::new(TestBackend::new(COLUMNS, ROWS))?;
    let frame = terminal.draw(|frame| draw::board(frame, &mut model, Time::now()))?;
    let line = |cells: &[Cell]| {
        let runs = cells.chunk_by(|one, next| style_of(one) == style_of(next));
        let run = |cells: &[Cell]| {
            let style = style_of(&cells[0]);
            format!("{style}{}{style:#}", cells.iter().map(Cell::symbol).join(""))
        };
        runs.map(run).join("").trim_end().to_owned()
    };
    Ok(frame.buffer.content.chunks(COLUMNS.into()).map(line).join("\n"))
}

fn style_of(cell: &Cell) -> Style {
    const COLOURS: [Color; 6] =
        [Color::Red, Color::Green, Color::Yellow, Color::Blue, Color::Magenta, Color::Cyan];
    const EFFECTS: [(Modifier, Effects); 3] = [
        (Modifier::BOLD, Effects::BOLD),
        (Modifier::DIM, Effects::DIMMED),
        (Modifier::REVERSED, Effects::INVERT),
    ];
    let colour = COLOURS.iter().zip(1..).find(|(colour, _)| **colour == cell.fg);
    let style = Style::new().fg_color(colour.map(|(_, number)| Ansi256Color(number).into()));
    let effects = EFFECTS.iter().filter(|(modifier, _)| cell.modifier.contains(*modifier));
    effects.fold(style, |style, (_, effect)| style | *effect)
}
