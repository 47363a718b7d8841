//! Keeps the start and the end of a flood.

use std::collections::VecDeque;

/// How many bytes are kept of the start, and again of the end.
pub(crate) const KEPT: usize = 1 << 20;

pub(crate) struct HeadAndTail<T> {
    pub head: Vec<T>,
    pub tail: VecDeque<T>,
    head_bytes: usize,
    tail_bytes: usize,
}

impl<T> Default for HeadAndTail<T> {
    fn default() -> Self {
        Self { head: Vec::new(), tail: VecDeque::new(), head_bytes: 0, tail_bytes: 0 }
    }
}

impl<T> HeadAndTail<T> {
    pub(crate) fn is_head_full(&self) -> bool {
        self.head_bytes >= KEPT
    }

    /// Hands `cut` the items that no longer fit.
    pub(crate) fn push(&mut self, item: T, weight: fn(&T) -> usize, mut cut: impl FnMut(T)) {
        if !self.is_head_full() {
            self.head_bytes += weight(&item);
            return self.head.push(item);
        }
        self.tail_bytes += weight(&item);
        self.tail.push_back(item);
        while self.tail_bytes > KEPT
            && let Some(oldest) = self.tail.pop_front()
        {
            self.tail_bytes -= weight(&oldest);
            cut(oldest);
        }
    }

    /// Empties the tail. The head takes no more, so that there is only one cut.
    pub(crate) fn cut_tail(&mut self) -> VecDeque<T> {
        (self.head_bytes, self.tail_bytes) = (KEPT, 0);
        std::mem::take(&mut self.tail)
    }
}
