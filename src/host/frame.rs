//! Cuts a shell's output into frames.
//!
//! A frame is any bytes, then `\nNONCE TAG STATUS\n`. The nonce is random and lives only in an
//! unexported shell variable, so neither a file's contents nor a command's output can end a frame.

use memchr::memmem::Finder;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Frame {
    pub tag: String,
    pub status: i32,
    pub body: Vec<u8>,
    /// The middle of the body was dropped to stay within the limit.
    pub cut: bool,
}

const LONGEST_TRAILER: usize = 128;

pub(super) struct Frames {
    boundary: Finder<'static>,
    buffer: Vec<u8>,
    /// Where the current frame starts; what is before it has been handed out.
    start: usize,
    /// No boundary starts between `start` and here.
    searched: usize,
    cut: bool,
}

impl Frames {
    pub fn new(nonce: &str) -> Self {
        Self {
            boundary: Finder::new(&format!("\n{nonce} ")).into_owned(),
            buffer: Vec::new(),
            start: 0,
            searched: 0,
            cut: false,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..self.start);
        self.searched -= self.start;
        self.start = 0;
        self.buffer.extend_from_slice(bytes);
    }

    /// The next whole frame. Of a body longer than `limit`, both ends are kept.
    pub fn pop(&mut self, limit: usize) -> Option<Frame> {
        let needle = self.boundary.needle().len();
        let Some(offset) = self.boundary.find(&self.buffer[self.searched..]) else {
            self.searched = self.buffer.len().saturating_sub(needle).max(self.start);
            if self.searched - self.start > limit {
                let dropped = self.start + limit / 2..self.searched - limit / 2;
                self.searched -= dropped.len();
                self.buffer.drain(dropped);
                self.cut = true;
            }
            return None;
        };
        let end = self.searched + offset;
        let rest = &self.buffer[end + needle..];
        let length = memchr::memchr(b'\n', rest).or((rest.len() > LONGEST_TRAILER).then_some(LONGEST_TRAILER))?;
        let trailer = String::from_utf8_lossy(&rest[..length]);
        let (tag, status) = trailer.split_once(' ').unwrap_or_default();
        let mut frame = Frame {
            tag: tag.to_owned(),
            status: status.parse().unwrap_or(-1),
            body: self.buffer[self.start..end].to_vec(),
            cut: std::mem::take(&mut self.cut),
        };
        if frame.body.len() > limit {
            frame.body.drain(limit / 2..frame.body.len() - limit / 2);
            frame.cut = true;
        }
        self.start = end + needle + length + 1;
        self.searched = self.start;
        Some(frame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_survive_any_split_of_the_stream() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let bodies: Vec<Vec<u8>> = (0..4)
                .map(|_| (0..random.usize(..40)).map(|_| random.choice(*b"\nnonc \0").unwrap()).collect())
                .collect();
            let stream: Vec<u8> = bodies.iter().flat_map(|body| [&body[..], b"\nnonce out 7\n"].concat()).collect();
            let mut frames = Frames::new("nonce");
            let mut found = Vec::new();
            for piece in stream.chunks(random.usize(1..30)) {
                frames.push(piece);
                found.extend(std::iter::from_fn(|| frames.pop(100)));
            }
            assert!(found.iter().all(|frame| frame.tag == "out" && frame.status == 7 && !frame.cut));
            assert_eq!(found.into_iter().map(|frame| frame.body).collect::<Vec<_>>(), bodies);
        }
    }

    #[test]
    fn a_flood_keeps_its_ends_in_bounded_memory() {
        let mut frames = Frames::new("nonce");
        frames.push(b"first");
        for _ in 0..1000 {
            frames.push(&[b'.'; 1000]);
            assert_eq!(frames.pop(20), None);
            assert!(frames.buffer.len() < 40);
        }
        frames.push(b"last\nnonce out 0\n");
        let frame = frames.pop(20).unwrap();
        assert_eq!((&frame.body[..], frame.cut), (&b"first...........last"[..], true));
    }
}
