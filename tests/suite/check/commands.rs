//! Wrappers and shell scripts. A real shell and a real JVM say what a script does.

use std::process::Command;

use serde_json::{Value, json};

use super::{assert_unknown, env, flagged, heap, jvms, only_jvm, pod};
use crate::support::{GIB, JDK_17, Jdk, MIB};

const VARIABLES: &[(&str, &str)] =
    &[("JAVA_OPTS", " -Xms32m  -Xmx200m "), ("N", "300"), ("EMPTY", "")];

fn with_script(script: &str) -> Value {
    pod(json!({"command": ["/bin/sh", "-c"], "args": [script], "env": env(VARIABLES)}))
}

#[test]
fn a_script_gives_the_heap_that_a_real_shell_and_jvm_give() {
    let Some(jdk) = Jdk::installed(JDK_17) else { return };
    let scripts = [
        "exec java $JAVA_OPTS MAIN",
        "java \"$JAVA_OPTS\" MAIN",
        "java ${JAVA_OPTS}-Xmx${N}m MAIN 2>&1 | cat",
        "java '-Xmx${N}m' MAIN",
        "java -Xmx\"$N\"m -Dname='a b; -Xmx1g' -Dq=\\\" MAIN",
        "java ${EMPTY:--Xmx120m} ${EMPTY--Xmx1g} ${UNSET:+-Xmx1g} MAIN",
        "java -Xmx${UNSET:-${N}m} MAIN",
        "cd / && JAVA_OPTS=\"$JAVA_OPTS -Xmx140m\" && exec java $JAVA_OPTS MAIN",
        "N=160 java -Xmx${N}m MAIN",
        "COPY=$JAVA_OPTS; java $COPY MAIN",
        "_JAVA_OPTIONS=-Xmx180m; java -Xmx100m MAIN",
        "_JAVA_OPTIONS=-Xmx180m; export _JAVA_OPTIONS; java -Xmx100m MAIN",
        "exec env _JAVA_OPTIONS=-Xmx220m nice -n 1 java -Xmx100m MAIN",
        "set -e # java -Xmx1g\necho java -Xmx1g >/dev/null\njava \\\n  -Xmx240m </dev/null \\\n  MAIN\n",
        "cat >/dev/null <<'END'\njava -Xmx1g Other\nit's\nEND\njava -Xmx260m MAIN",
        "if true; then OTHER=1; fi; export N=280; sh -ec 'java -Xmx${N}m MAIN'",
        "java -cp `pwd`:$(echo a) -Dhost=\"$(echo \"x y\")\" -Xmx320m MAIN",
    ];
    for script in scripts {
        let script = script.replace("MAIN", "-XX:+UseSerialGC -XX:+PrintFlagsFinal -version");
        let path = format!("{}:/usr/bin:/bin", jdk.home.join("bin").display());
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &script]).env_clear().envs(VARIABLES.iter().copied()).env("PATH", path);
        let flags = String::from_utf8(shell.output().unwrap().stdout).unwrap();
        let line = flags.lines().find(|line| line.contains(" MaxHeapSize "));
        let real = line.map(|line| line.split_whitespace().nth(3).unwrap().parse().unwrap());
        let jvm = only_jvm(with_script(&script));
        assert_eq!((heap(&jvm), &jvm["starts"]), (real, &json!(real.is_some())), "{script}");
    }
}

#[test]
fn what_only_a_running_script_knows_is_unknown() {
    let cases = [
        ("java -Xmx$(( N * 8 ))m Main", "computes"),
        ("java -Xmx2g $(cat /etc/options) Main", "computes"),
        ("java -Xmx2g $FROM_IMAGE -jar app.jar", "$FROM_IMAGE"),
        ("java -Xmx2g @/etc/options Main", "options file"),
        ("if [ -f /big ]; then N=4000; fi; java -Xmx${N}m Main", "on a condition"),
        ("[ -f /big ] && N=4000; java -Xmx${N}m Main", "on a condition"),
        (". /etc/env.sh; java $JAVA_OPTS -jar app.jar", "other code"),
    ];
    for (script, cause) in cases {
        let mut pod = with_script(script);
        pod["spec"]["containers"][0]["image"] = json!("eclipse-temurin:21");
        assert_unknown(&only_jvm(pod), cause);
    }
    let overridden = with_script("java $FROM_IMAGE -Xmx2g -jar $JAR \"$@\"");
    assert_eq!(flagged(&only_jvm(overridden)), ["heap-exceeds-limit"]);
}

#[test]
fn sees_through_wrappers() {
    let cases = [
        json!({"command": ["/sbin/tini", "-g", "--"], "args": ["java", "-Xmx2g", "Main"]}),
        json!({"command": ["dumb-init", "gosu", "app", "/opt/jdk/bin/java", "-Xmx2g", "Main"]}),
        json!({"command": ["./wait-for-it.sh", "db:5432", "--", "java", "-Xmx2g", "Main"]}),
        json!({"command": ["bash", "-euo", "pipefail", "-c", "$JAVA_HOME/bin/java -Xmx2g Main"]}),
        json!({"command": ["exec", "wait-for", "db:5432", "--", "java", "-Xmx2g", "Main"]}),
        json!({"command": ["numactl", "--interleave", "all", "java", "-Xmx2g", "Main"]}),
        json!({"args": ["java", "-Xmx2g", "Main"]}),
        json!({"args": ["-Xmx2g", "-jar", "app.jar"]}),
        json!({"command": ["sh", "-c", "java -version; JAVA_OPTS=-Xmx2g exec /app/start.sh"]}),
    ];
    for fields in cases {
        assert_eq!(heap(&only_jvm(pod(fields.clone()))), Some(2 * GIB), "{fields}");
    }
}

#[test]
fn a_variable_is_unread_only_where_the_whole_command_is_in_sight() {
    assert_eq!(flagged(&only_jvm(with_script("java -jar app.jar"))), ["env-not-read"; 2]);
    let found = jvms(with_script("java -Xmx100m -jar install.jar && catalina.sh run"));
    assert_eq!(Vec::from_iter(found.iter().map(heap)), [Some(100 * MIB), Some(200 * MIB)]);
    assert!(found.iter().all(|jvm| flagged(jvm).is_empty()));
}
