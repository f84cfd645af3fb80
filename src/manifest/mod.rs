//! Finds the JVMs that Kubernetes and Compose files declare.
//!
//! `kubernetes` and `compose` each give `Container`s. `command` follows a container's command to
//! `java` or to a start script, and `options` works out what the JVM is then given.

mod command;
mod compose;
mod config_maps;
mod container;
mod dotenv;
mod excerpt;
mod image;
mod kubernetes;
mod options;
mod quantity;
mod shell;
mod text;
mod variables;
mod yaml;

use std::path::Path;
use std::rc::Rc;

pub use container::Jvm;
pub use excerpt::Places;
pub use text::File;

use crate::jvm::Jdk;

/// The annotation or label that lists the findings to allow for one workload.
pub const ALLOW: &str = "jvmfit.allow";

const UNRENDERED: &str =
    "this looks like an unrendered Helm template: run `helm template . | jvmfit check -`";

/// Why some of the input could not be checked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub file: String,
    pub line: Option<u32>,
    pub message: String,
}

/// Hands `each` every JVM and problem in `files`. `jdk` is for images whose tag does not tell, and
/// `open` gives the env files that Compose files name.
pub fn read(
    files: &[Rc<File>],
    jdk: Option<Jdk>,
    open: &dyn Fn(&Path) -> Option<File>,
    each: &mut dyn FnMut(Result<Jvm, Problem>),
) {
    // A ConfigMap may come after the workload that uses it.
    let mut config_maps = config_maps::ConfigMaps::default();
    let mut documents = Vec::new();
    for file in files {
        let parsed = yaml::parse(file, |document| {
            kubernetes::for_each_object(&document, "", &mut |kind, object| match kind {
                "ConfigMap" => config_maps.add(object),
                "" if compose::is_project(object) => documents.push((None, object.clone())),
                _ => documents
                    .extend(kubernetes::Kind::named(kind).map(|it| (Some(it), object.clone()))),
            });
        });
        if let Err(problem) = parsed {
            each(Err(problem));
        }
    }
    let mut take = |container: Result<container::Container, Problem>| match container
        .and_then(|container| container.jvms(jdk))
    {
        Ok(jvms) => jvms.into_iter().for_each(|jvm| each(Ok(jvm))),
        Err(problem) => each(Err(problem)),
    };
    for (kind, document) in documents {
        match kind {
            Some(kind) => kubernetes::containers(kind, &document, &config_maps, &mut take),
            None => compose::containers(&document, open, &mut take),
        }
    }
}

#[cfg(test)]
mod properties;
