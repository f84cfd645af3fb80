//! `predict` against real JVMs: in real containers, and as recorded on simulated hosts.

mod containers;

use serde_json::Value;

use crate::support::{predict_recorded, project};

/// The model's own tests replay every start. This checks the way from flags to JSON on a sample.
#[test]
fn the_command_prints_what_recorded_jvms_chose() {
    let recorded = std::fs::read_to_string(project("tests/recorded/jvms.jsonl")).unwrap();
    let cases = recorded.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let has_flags_for = |case: &Value| {
        let layouts = ["v1", "v2", "v1-parent-limit", "v2-no-v1-controllers"];
        layouts.iter().any(|layout| case["cgroup"] == *layout) && case["address_space"].is_null()
    };
    for case in cases.filter(has_flags_for).step_by(8) {
        let (report, observed) = (predict_recorded(&case).0, &case["observed"]);
        assert_eq!(report["starts"], observed["starts"], "{case}");
        if observed["starts"] == false {
            continue;
        }
        let heap = &report["heap"];
        let fields = [
            (&report["collector"], "collector"),
            (&report["processors"], "processors"),
            (&heap["max_bytes"], "max_heap_bytes"),
            (&heap["initial_bytes"], "initial_heap_bytes"),
            (&heap["reported_max_bytes"], "reported_max_bytes"),
            (&heap["pool_max_bytes"], "pool_max_bytes"),
            (&heap["compressed_oops"], "compressed_oops"),
            (&heap["region_bytes"], "region_bytes"),
        ];
        for (printed, name) in fields {
            assert_eq!(printed, &observed[name], "{name} of {case}");
        }
    }
}
