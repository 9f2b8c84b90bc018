//! Collects a script's output within a limit, and passes its lines to the log.

use std::collections::VecDeque;

/// Half of the 1 MiB that a run may log: one half for each end.
const HALF: usize = 512 << 10;
/// A line costs at least this much, since each gets a prefix in the log.
const LINE_COST: usize = 8;
const STREAMS: [&str; 2] = ["out", "err"];

#[derive(Debug, Default)]
struct Stream {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
    /// How much of `head` is in the log.
    logged: usize,
}

#[derive(Debug, Default)]
pub struct Output {
    streams: [Stream; 2],
    spent: usize,
}

/// A line for the log, with the name of its stream.
pub type OutputLine<'a> = (&'static str, &'a [u8]);

/// Whether one of [`Output::into_texts`] lacks its middle.
pub fn is_cut(text: &str) -> bool {
    text.len() > 2 * HALF && text.contains(" bytes cut …]\n")
}

impl Output {
    /// Takes a chunk, and returns the lines that are now complete and still within the first half.
    pub fn push(&mut self, index: usize, chunk: &[u8]) -> Vec<OutputLine<'_>> {
        let stream = &mut self.streams[index];
        let (head, rest) = chunk.split_at(chunk.len().min(HALF - stream.head.len()));
        stream.head.extend_from_slice(head);
        stream.tail.extend(rest);
        let excess = stream.tail.len().saturating_sub(HALF);
        stream.tail.drain(..excess);
        stream.dropped += excess;
        let mut lines = Vec::new();
        if head.contains(&b'\n') {
            for line in stream.head[stream.logged..].split_inclusive(|byte| *byte == b'\n') {
                if self.spent + line.len() > HALF || !line.ends_with(b"\n") {
                    break;
                }
                self.spent += line.len().max(LINE_COST);
                stream.logged += line.len();
                lines.push((STREAMS[index], line));
            }
        }
        lines
    }

    /// Passes on what the log still lacks, or as much of its two ends as the limit leaves.
    pub fn finish(&mut self, mut log: impl FnMut(&[OutputLine])) {
        let waiting = self
            .streams
            .iter()
            .filter(|stream| stream.logged < stream.head.len() + stream.tail.len())
            .count();
        let share = (2 * HALF).saturating_sub(self.spent) / waiting.max(1);
        for (stream, name) in self.streams.iter_mut().zip(STREAMS) {
            let rest = [&stream.head[stream.logged..], stream.tail.make_contiguous()].concat();
            let cost: usize = rest
                .split_inclusive(|byte| *byte == b'\n')
                .map(|line| line.len().max(LINE_COST))
                .sum();
            let fits = stream.dropped == 0 && cost <= share;
            // If no line got through while it ran, the start is still to be logged too.
            let start = if fits {
                rest.len()
            } else if stream.logged == 0 {
                rest.len().min(share / LINE_COST / 2)
            } else {
                0
            };
            let end =
                (rest.len() - start).min(share / 2).min(rest.len() * (share / 2) / cost.max(1));
            let cut = format!("[… {} bytes cut …]", rest.len() - start - end + stream.dropped);
            let lines = |part| {
                <[u8]>::split_inclusive(part, |byte| *byte == b'\n').map(move |line| (name, line))
            };
            let gap = (!fits).then_some((name, cut.as_bytes()));
            log(&lines(&rest[..start])
                .chain(gap)
                .chain(lines(&rest[rest.len() - end..]))
                .collect::<Vec<_>>());
        }
    }

    /// Stdout and stderr.
    pub fn into_texts(self) -> [String; 2] {
        self.streams.map(|Stream { mut head, tail, dropped, .. }| {
            if dropped > 0 {
                head.extend(format!("\n[… {dropped} bytes cut …]\n").bytes());
            }
            head.extend(tail);
            String::from_utf8_lossy(&head).into_owned()
        })
    }
}
