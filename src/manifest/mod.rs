//! Finds the JVMs in Kubernetes and Compose files.
