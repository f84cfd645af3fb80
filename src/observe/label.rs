//! Text from a JVM, made fit for a label.

const MAX_CHARS: usize = 128;

/// `text`, cut short and with its control characters written as escapes.
pub fn bounded(text: &str) -> String {
    let escaped = text.chars().flat_map(|c| {
        let escape = c.is_control().then(|| c.escape_default());
        escape.into_iter().flatten().chain((!c.is_control()).then_some(c))
    });
    escaped.take(MAX_CHARS).collect()
}
