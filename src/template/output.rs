//! What a template wrote, and which part of which template wrote each piece.

use crate::source::Span;
use std::ops::Range;

#[derive(Debug)]
pub struct Output {
    pub text: String,
    pieces: Vec<Piece>,
}

#[derive(Debug)]
struct Piece {
    start: usize,
    origin: Span,
    /// The piece is a copy of `origin`, byte for byte.
    verbatim: bool,
}

impl Output {
    pub fn new(text: String) -> Output {
        Output { text, pieces: Vec::new() }
    }

    /// Says where the text from `start` on came from. Call it in order.
    pub fn attribute(&mut self, start: usize, origin: Span, verbatim: bool) {
        self.pieces.push(Piece { start, origin, verbatim });
    }

    /// The template's text behind a range of the output.
    pub fn origin(&self, range: Range<usize>) -> Span {
        let piece_at = |offset| self.pieces[..self.pieces.partition_point(|piece| piece.start <= offset)].last();
        let (Some(first), Some(last)) = (piece_at(range.start), piece_at(range.end.saturating_sub(1).max(range.start)))
        else {
            return Span::NONE;
        };
        let Some(source) = first.origin.source() else { return Span::NONE };
        let within = |piece: &Piece, offset: usize| {
            (piece.origin.range().start + offset - piece.start).min(piece.origin.range().end)
        };
        let start = if first.verbatim { within(first, range.start) } else { first.origin.range().start };
        let end = if last.verbatim { within(last, range.end) } else { last.origin.range().end };
        let runs_on = last.origin.in_same_source(first.origin) && end >= start;
        source.span(start..if runs_on { end } else { first.origin.range().end })
    }

    /// The number and the text of the output's line at `offset`.
    pub fn line_at(&self, offset: usize) -> (usize, &str) {
        let before = self.text.get(..offset).unwrap_or(&self.text);
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        (before.matches('\n').count() + 1, self.text[start..].lines().next().unwrap_or_default())
    }
}
