//! What a JVM is given, from `java`'s own arguments or from what a start script would pass on.

use std::sync::Arc;

use super::command::Start;
use super::image::{Image, Product, holds_size};
use super::text::Text;
use crate::facts::Failure;
use crate::jvm::{Invocation, Jdk, Launch, Source};

/// The variables that `java` reads by itself.
const READ_BY_JAVA: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
/// The launcher's options whose operand is a path or a name, so that it need not be known.
const WITH_OPERAND: &[&str] = &[
    "-jar",
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "-m",
    "--module",
    "--add-modules",
    "--add-opens",
    "--add-exports",
];

#[derive(Default)]
pub struct Options {
    invocation: Invocation,
    /// Whether the manifest shows `java`'s own command line.
    is_visible: bool,
    /// Each argument and variable, as the source that the JVM's findings will name.
    pub texts: Vec<(Source, Text)>,
    /// The causes of `invocation.unseen`.
    failures: Vec<Failure>,
    pub assumptions: Vec<String>,
}

impl Options {
    /// `None` if nothing says that `start` is a JVM.
    pub fn of(start: &Start, image: &Image<'_>) -> Option<Self> {
        let product = image.product(&start.variables);
        let is_set = |name: &&str| start.variables.exported(name).is_some();
        let passed: Vec<&str> = product.variables.iter().copied().filter(is_set).collect();
        let has_options = !passed.is_empty()
            || READ_BY_JAVA.iter().any(is_set)
            || start.args.iter().any(|arg| sizes_heap(arg));
        if !start.is_java && (image.lacks_java() || !(image.has_java() || has_options)) {
            return None;
        }
        let mut options = Self { is_visible: start.is_java, ..Self::default() };
        if start.is_java {
            options.add_args(&start.args);
        } else {
            options.add_passed(start, &passed);
        }
        let unpassed = passed.iter().filter(|name| start.is_java && !holds_size(name));
        for name in READ_BY_JAVA.iter().chain(unpassed) {
            start
                .variables
                .exported(name)
                .into_iter()
                .for_each(|it| options.add_variable(name, it));
        }
        options.allow_for_unread(start, product, &passed);
        Some(options)
    }

    fn add_args(&mut self, args: &[Text]) {
        for arg in args {
            let index = self.invocation.args.len();
            let is_operand =
                self.invocation.args.last().is_some_and(|it| WITH_OPERAND.contains(&&**it));
            if let Some(failure) = hidden_option(arg).filter(|_| !is_operand) {
                self.add_gap(Source::CommandLine { index }, failure);
                continue;
            }
            let variable = arg.variable().cloned();
            let source = variable
                .map_or(Source::CommandLine { index }, |variable| Source::Environment { variable });
            self.texts.push((source, arg.clone()));
            self.invocation.args.push(arg.to_string());
        }
    }

    fn add_passed(&mut self, start: &Start, passed: &[&str]) {
        for &name in passed {
            let Some(value) = start.variables.exported(name) else { continue };
            let args: Vec<Text> = match value.place(0).filter(|_| holds_size(name)) {
                Some(_) if !value.ends_with(char::is_alphabetic) && value.failure().is_none() => {
                    continue;
                }
                Some(place) => {
                    let mut option = Text::written("-Xmx", place.clone()).in_variable(name);
                    option.push(value);
                    vec![option]
                }
                None => value.words().filter_map(as_script_passes).collect(),
            };
            self.add_args(&args);
        }
        if start.args.iter().any(|arg| sizes_heap(arg)) {
            let why = "The image's entrypoint may or may not pass its arguments to the JVM.";
            self.add_gap_at(self.invocation.args.len(), why, "Write the whole `java` command.");
        }
        self.assumptions.push(match passed {
            [] => "The image's start script adds no memory option.".to_owned(),
            _ => format!(
                "The image's start script passes on {}, and overrides none of it.",
                passed.join(" and ")
            ),
        });
    }

    fn add_variable(&mut self, name: &str, value: &Text) {
        let source = Source::Environment { variable: name.into() };
        match value.words().find_map(|word| hidden_option(&word).cloned()) {
            Some(failure) if READ_BY_JAVA.contains(&name) => self.add_gap(source, &failure),
            Some(_) => {}
            None => {
                self.invocation.env.push((name.to_owned(), value.to_string()));
                self.texts.push((source, value.clone()));
            }
        }
    }

    /// A source that cannot be read could override anything, but one beside a stated heap most
    /// likely holds passwords. Only where no heap is stated does it make the heap unknown.
    fn allow_for_unread(&mut self, start: &Start, product: &Product, passed: &[&str]) {
        let is_stated = |texts: &[(Source, Text)], is_wanted: fn(&str) -> bool| {
            texts.iter().flat_map(|(_, text)| text.split_ascii_whitespace()).any(is_wanted)
        };
        // The script's own -Xmx would beat a percentage, and all of JAVA_TOOL_OPTIONS.
        let is_replaced = passed.iter().any(|name| name.ends_with("_HEAP_OPTS"))
            || is_stated(&self.texts[..self.invocation.args.len()], |it| it.starts_with("-Xmx"));
        if !start.is_java && product.sizes_heap && !is_replaced && self.failures.is_empty() {
            let cure = match product.variables.iter().find(|name| !holds_size(name)) {
                Some(name) => format!("Set -Xmx in {name}."),
                None => "Run `jvmfit explain` beside it.".to_owned(),
            };
            self.assumptions.clear();
            self.add_gap_at(0, "The image's start script sizes the heap.", &cure);
        } else if let Some(unread) = &start.variables.unread {
            match is_stated(&self.texts, sizes_heap) {
                true => self
                    .assumptions
                    .push(format!("{} It is taken to set no memory option.", unread.why)),
                false => self.add_gap_at(0, &unread.why, &unread.cure),
            }
        }
    }

    fn add_gap_at(&mut self, index: usize, why: &str, cure: &str) {
        let failure = Failure { why: why.to_owned(), cure: cure.to_owned() };
        self.add_gap(Source::CommandLine { index }, &failure);
    }

    fn add_gap(&mut self, source: Source, failure: &Failure) {
        self.invocation.unseen.push((source, failure.why.clone()));
        self.failures.push(failure.clone());
    }

    pub fn launch(&self, jdk: Jdk) -> Launch {
        let in_image = "An options file is in the image, where it cannot be read.";
        let mut launch = Launch::parse(jdk, &self.invocation, &mut |_| Err(in_image.to_owned()));
        if !self.is_visible {
            launch.strays.clear();
        }
        // Name the variable that an argument was written in.
        let sources = launch.settings.iter_mut().map(|it| &mut it.source);
        let sources = sources.chain(launch.defects.iter_mut().map(|it| &mut it.source));
        for source in sources.chain(launch.strays.iter_mut().map(|it| &mut it.source)) {
            if let Source::CommandLine { index } = *source {
                *source = self.texts[index].0.clone();
            }
        }
        launch
    }

    /// Why each gap in `launches` is there. What follows the main class leaves none.
    pub fn failures(&self, launches: &Arc<[Launch]>) -> Vec<Failure> {
        const MAX_SHOWN: usize = 8;
        let mut failures: Vec<Failure> = Vec::new();
        for gap in launches.iter().flat_map(|launch| launch.gaps.iter().take(MAX_SHOWN)) {
            let own = self.failures.iter().find(|failure| failure.why == gap.why).cloned();
            let cure = "Write the memory options after it, on the command line.".to_owned();
            let failure = own.unwrap_or_else(|| Failure { why: gap.why.clone(), cure });
            if !failures.contains(&failure) {
                failures.push(failure);
            }
        }
        failures
    }
}

fn sizes_heap(word: &str) -> bool {
    ["-Xmx", "-XX:MaxHeapSize", "-XX:MaxRAM"].iter().any(|start| word.starts_with(start))
}

/// Why `word` may be a memory option that cannot be read. `-Dpassword=$(SECRET)` cannot be one.
fn hidden_option(word: &Text) -> Option<&Failure> {
    let is_path = ["Path=", "File=", "-XX:On"].iter().any(|part| word.contains(part));
    let is_tuning = ["-Xm", "-Xss", "-XX:"].iter().any(|start| word.starts_with(start));
    word.failure().filter(|_| word.starts_unknown() || (is_tuning && !is_path))
}

/// Some scripts `eval` their variables and some do not, so quotes are forgiven and `$` is unknown.
/// A word that is no JVM option is dropped: it would pass for the main class.
fn as_script_passes(word: Text) -> Option<Text> {
    let start = word.len() - word.trim_start_matches(['"', '\'', '\\']).len();
    let word = word.part(start..word.trim_end_matches(['"', '\'', '\\']).len().max(start));
    let mut option = word.part(0..word.find(['$', '`']).unwrap_or(word.len()));
    if option.len() < word.len() {
        let why = "An option holds a $ that only the image's start script could expand.";
        option.push(&Text::unknown(why, "Write the value out; Kubernetes expands only $(NAME)."));
    }
    (option.starts_with("-X") || option.starts_with('@') || option.starts_unknown())
        .then_some(option)
}
