//! The containers of a Compose file.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::container::{Container, Resources};
use super::dotenv::{self, Entry};
use super::text::{File, Text};
use super::variables::{Interpolation, Variables};
use super::yaml::Node;
use super::{ALLOW, Problem, quantity, shell};

pub fn is_project(document: &Node<'_>) -> bool {
    document.get("services").is_some_and(|services| !services.entries().is_empty())
}

pub fn containers(
    document: &Node<'_>,
    open: &dyn Fn(&Path) -> Option<File>,
    each: &mut dyn FnMut(Result<Container, Problem>),
) {
    let mut project = Project {
        folder: Path::new(&document.file.name).parent().unwrap_or(Path::new("")),
        open,
        env_files: RefCell::default(),
        dotenv: Variables::default(),
        has_defaulted: Cell::new(false),
    };
    let mut dotenv = Variables::default();
    project.load(".env", &mut dotenv);
    project.dotenv = dotenv;
    for (name, service) in document.get("services").map_or(&[][..], Node::entries) {
        each(project.container(name, service));
    }
}

struct Project<'a> {
    folder: &'a Path,
    open: &'a dyn Fn(&Path) -> Option<File>,
    env_files: RefCell<HashMap<String, Option<Rc<[Entry]>>>>,
    /// What `${...}` refers to. jvmfit's own environment is not that of the deployment.
    dotenv: Variables,
    /// Whether the service at hand refers to a name that `dotenv` lacks.
    has_defaulted: Cell<bool>,
}

impl Project<'_> {
    fn container(&self, name: &Node<'_>, service: &Node<'_>) -> Result<Container, Problem> {
        self.has_defaulted.set(false);
        let mut variables = self.variables(service);
        let is_partial = service.get("extends").is_some()
            || (service.get("image").is_none() && service.get("build").is_none());
        if service.get("extends").is_some() {
            let unread = Text::unknown("The service extends another.", RESOLVE);
            variables.unread = unread.failure().cloned();
        }
        let text = |node: &Node<'_>| self.interpolate(&node.text(), None, &variables);
        let words = |key| match service.get(key).map(|node| (node, node.items())) {
            Some((_, Some(items))) => items.iter().map(text).collect(),
            Some((node, None)) => shell::split(&text(node)),
            None => Vec::new(),
        };
        let labels = pairs(service.get("labels"), &text);
        let allowed = labels.into_iter().filter_map(|(label, ids)| ids.filter(|_| label == ALLOW));
        let name_text = name.as_str().unwrap_or_default();
        let mut container = Container {
            place: name.place(),
            workload: name_text.to_owned(),
            name: name_text.to_owned(),
            image: service.get("image").map(text).unwrap_or_default(),
            entrypoint: words("entrypoint"),
            args: words("command"),
            is_init: false,
            resources: resources(service, &text, is_partial),
            allowed: allowed.collect(),
            assumptions: Vec::new(),
            variables,
        };
        if self.has_defaulted.get() {
            let assumption = "What .env does not set is not set when Compose runs either.";
            container.assumptions.push(assumption.to_owned());
        }
        Ok(container)
    }

    /// Each `env_file` in order, then `environment`.
    fn variables(&self, service: &Node<'_>) -> Variables {
        let mut variables = Variables::default();
        let files =
            service.get("env_file").map(|it| it.items().unwrap_or(std::slice::from_ref(it)));
        for file in files.unwrap_or_default() {
            let path = self.interpolate(&file.get("path").unwrap_or(file).text(), None, &variables);
            if !self.load(&path, &mut variables) && file.str_at("required") != Some("false") {
                let why = format!("The env_file {} cannot be read.", &*path);
                variables.unread = Text::unknown(why, "Put it in place.").failure().cloned();
            }
        }
        let text = |node: &Node<'_>| self.interpolate(&node.text(), None, &variables);
        for (name, value) in pairs(service.get("environment"), &text) {
            variables.export(&name, value.unwrap_or_else(|| self.passed_through(&name)));
        }
        variables
    }

    /// Adds the entries of an env file, and says whether it could be read.
    fn load(&self, path: &str, variables: &mut Variables) -> bool {
        let read = || Some(dotenv::parse(&Rc::new((self.open)(&self.folder.join(path))?)).into());
        let entries =
            self.env_files.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone();
        for Entry { name, value, is_literal } in entries.as_deref().unwrap_or_default() {
            let value = match value {
                Some(value) if *is_literal => value.clone(),
                Some(value) => self.interpolate(value, Some(variables), variables),
                None => self.passed_through(name),
            };
            variables.export(name, value);
        }
        entries.is_some()
    }

    fn passed_through(&self, name: &str) -> Text {
        self.dotenv.value(name).cloned().unwrap_or_else(|| unset(name))
    }

    /// An env file may also refer to its `earlier` entries. `payer` bounds the expansion.
    fn interpolate(&self, text: &Text, earlier: Option<&Variables>, payer: &Variables) -> Text {
        let lookup = |name: &str| {
            let value = self.dotenv.value(name).or_else(|| earlier?.value(name));
            self.has_defaulted.set(self.has_defaulted.get() || value.is_none());
            value.filter(|value| payer.spend(value.len())).cloned()
        };
        Interpolation { lookup: &lookup, unset: &unset }.all(text)
    }
}

const RESOLVE: &str = "Run `docker compose config | jvmfit check -`.";

fn unset(name: &str) -> Text {
    Text::unknown(format!("${{{name}}} is not in .env and has no default."), RESOLVE)
}

/// The entries of a map, or of a list of `NAME=value`.
fn pairs(node: Option<&Node<'_>>, text: &dyn Fn(&Node<'_>) -> Text) -> Vec<(String, Option<Text>)> {
    let from_item = |item: Text| match item.assignment() {
        Some((name, value)) => (name.to_owned(), Some(value)),
        None => (item.to_string(), None),
    };
    let from_entry = |(name, value): &(Node<'_>, Node<'_>)| {
        (name.as_str().unwrap_or_default().to_owned(), value.as_str().map(|_| text(value)))
    };
    match node.and_then(Node::items) {
        Some(items) => items.iter().map(text).map(from_item).collect(),
        None => node.map_or(&[][..], Node::entries).iter().map(from_entry).collect(),
    }
}

fn resources(service: &Node<'_>, text: &dyn Fn(&Node<'_>) -> Text, is_partial: bool) -> Resources {
    const DEPLOYED: &str = "deploy.resources.limits.memory";
    let key = if service.at(DEPLOYED).is_some() { DEPLOYED } else { "mem_limit" };
    let number = |path| Some(text(service.at(path)?).trim().parse::<f64>().ok());
    let period = number("cpu_period").unwrap_or(Some(100_000.0));
    let quota = || Some(number("cpu_quota")?.zip(period).map(|(quota, period)| quota / period));
    Resources {
        memory: service.at(key).map(|node| (text(node), node.place())),
        key,
        read_size: quantity::docker_memory,
        example: "512m or 1.5g",
        is_partial,
        cpus: number("deploy.resources.limits.cpus").or_else(|| number("cpus")).or_else(quota),
        cpu_shares: number("cpu_shares").flatten().map(|it| it as u64).filter(|it| *it > 0),
    }
}
